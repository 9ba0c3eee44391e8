"""Prints how many empty trials a second Optuna stores in SQLite, from several processes."""

import argparse
import multiprocessing
import time

import optuna
from optuna.samplers import RandomSampler, TPESampler

REPORTS = 5
SAMPLERS = {"random": RandomSampler, "auto": TPESampler}


def objective(trial: optuna.Trial) -> float:
    x = trial.suggest_float("x", -1, 1)
    for epoch in range(1, REPORTS + 1):
        trial.report(x * x + 1 / epoch, epoch)
    return x * x + 1 / REPORTS


def work(storage: str, sampler: str, trials: int) -> None:
    study = optuna.load_study(study_name="bench", storage=storage, sampler=SAMPLERS[sampler]())
    study.optimize(objective, n_trials=trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", help="a file to create")
    parser.add_argument("sampler", choices=SAMPLERS)
    parser.add_argument("trials", type=int, help="of each process")
    parser.add_argument("processes", type=int)
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage, processes = f"sqlite:///{options.database}", options.processes
    optuna.create_study(study_name="bench", storage=storage)
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        start_s = time.perf_counter()
        pool.starmap(work, [(storage, options.sampler, options.trials)] * processes)
        print(options.trials * processes / (time.perf_counter() - start_s))


if __name__ == "__main__":
    main()
