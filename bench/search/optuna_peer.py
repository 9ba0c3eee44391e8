"""Replays the problems of search-quality with Optuna, and prints the same JSON lines."""

from __future__ import annotations

import argparse
import json
import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import optuna
from optuna.pruners import BasePruner, MedianPruner, NopPruner, SuccessiveHalvingPruner
from optuna.samplers import BaseSampler, GPSampler, RandomSampler, TPESampler
from optuna.study import StudyDirection
from optuna.trial import Trial, TrialState

Params = dict[str, Any]
TOTAL_EPOCHS = 200
FUNCTION_TRIALS = 50
METHODS: dict[str, tuple[Callable[..., BaseSampler], Callable[[], BasePruner]]] = {
    "default": (TPESampler, MedianPruner),
    "random-halving": (RandomSampler, SuccessiveHalvingPruner),
    "gp": (GPSampler, NopPruner),
}


@dataclass
class Problem:
    name: str
    space: dict[str, dict[str, list[Any]]]
    direction: Literal["minimize", "maximize"]
    budget: int
    curve: Callable[[Params], list[float]]
    regret: Callable[[float], float]


def place(form: dict[str, list[Any]], value: Any) -> float:
    """Where a value lies on its axis; two different words are always at least 1 apart."""
    ((kind, values),) = form.items()
    if kind == "choice":
        return values.index(value) / (1 if isinstance(value, str) else max(len(values) - 1, 1))
    scale: Callable[[float], float] = math.log if kind == "loguniform" else float
    return (scale(value) - scale(values[0])) / (scale(values[1]) - scale(values[0]))


def table_problem(path: Path, epochs: int) -> Problem:
    table = json.loads(path.read_text())
    space, sign = table["space"], -1 if table["direction"] == "maximize" else 1

    def locate(params: Params) -> list[float]:
        return [place(form, params[name]) for name, form in space.items()]

    places = np.array([locate(row["params"]) for row in table["rows"]])
    curves = np.array([row["curve"] for row in table["rows"]], dtype=float)
    curves = curves[:, np.arange(1, epochs + 1) * curves.shape[1] // epochs - 1]
    losses = np.where(np.isnan(curves), np.inf, sign * curves).min(axis=1)
    best, typical = float(losses.min()), float(np.median(losses))

    def curve(params: Params) -> list[float]:
        distances = np.minimum((places - locate(params)) ** 2, 1).sum(axis=1)
        return [float(value) for value in curves[distances.argmin()]]

    def regret(value: float) -> float:
        return min((sign * value - best) / (typical - best), 1)

    return Problem(path.stem, space, table["direction"], TOTAL_EPOCHS, curve, regret)


def function_problems(path: Path) -> Iterator[Problem]:
    def problem(name: str, function: dict[str, Any]) -> Problem:
        def curve(params: Params) -> list[float]:
            unit = np.array(list(params.values()))
            if "centres" not in function:
                x, y = 15 * unit[0] - 5, 15 * unit[1]
                bowl = (y - 5.1 * x**2 / (4 * math.pi**2) + 5 * x / math.pi - 6) ** 2
                return [float(bowl + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x) + 10)]
            apart = function["steepness"] * (unit - np.array(function["centres"])) ** 2
            return [float(-np.dot(function["depths"], np.exp(-apart.sum(axis=1))))]

        space = {f"x{i}": {"uniform": [0, 1]} for i in range(function["axes"])}
        least = float(function["least"])
        return Problem(name, space, "minimize", FUNCTION_TRIALS, curve, lambda value: value - least)

    for name, function in json.loads(path.read_text()).items():
        yield problem(name, function)


def suggest(trial: Trial, problem: Problem) -> Params:
    return {
        name: trial.suggest_categorical(name, values)
        if kind == "choice"
        else trial.suggest_float(name, values[0], values[1], log=kind == "loguniform")
        for name, form in problem.space.items()
        for kind, values in form.items()
    }


def report(study: optuna.Study, trial: Trial, curve: list[float], epoch: int) -> bool:
    """Whether the trial has ended."""
    if math.isnan(curve[epoch - 1]):
        study.tell(trial, state=TrialState.FAIL)
    elif epoch == len(curve):
        study.tell(trial, (max if study.direction == StudyDirection.MAXIMIZE else min)(curve))
    else:
        trial.report(curve[epoch - 1], epoch)
        if not trial.should_prune():
            return False
        study.tell(trial, state=TrialState.PRUNED)
    return True


def train(study: optuna.Study, problem: Problem, trials: int) -> Iterator[float]:
    """One slot: each epoch's value, given just before Optuna is told of it."""
    while not trials or len(study.get_trials(deepcopy=False)) < trials:
        trial = study.ask()
        curve = problem.curve(suggest(trial, problem))
        for epoch, value in enumerate(curve, 1):
            yield value
            if report(study, trial, curve, epoch):
                break


def replay(problem: Problem, method: str, seed: int, slots: int, trials: int) -> list[float]:
    """With `trials`, which needs one slot, the search ends after that many."""
    sampler, pruner = METHODS[method]
    own_seed = seed + 1000 * (zlib.crc32(problem.name.encode()) % 100000)
    study = optuna.create_study(
        direction=problem.direction, sampler=sampler(seed=own_seed), pruner=pruner()
    )
    running = [train(study, problem, trials) for _ in range(slots)]
    regrets = [1.0 if problem.budget == TOTAL_EPOCHS else math.inf]
    for turn in range(problem.budget):
        value = next(running[turn % slots], None)
        if value is None:
            break
        regrets.append(
            regrets[-1] if math.isnan(value) else min(regrets[-1], problem.regret(value))
        )
    return regrets[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", type=Path, help="functions.json, or a folder of tables")
    parser.add_argument("--method", choices=METHODS, default="default")
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--slots", type=int, default=1)
    parser.add_argument("--trials", type=int, default=0, help="a budget, within 200 epochs")
    parser.add_argument("--epochs", type=int, default=10, help="points kept of a table's curves")
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    path = options.problems
    tables = (table_problem(file, options.epochs) for file in sorted(path.glob("*.json")))
    for problem in tables if path.is_dir() else function_problems(path):
        for seed in range(options.seeds):
            run = {
                "method": f"Optuna {options.method}",
                "problem": problem.name,
                "slots": options.slots,
                "seed": seed,
                "trials": options.trials,
                "epochs": options.epochs,
                "regret": replay(problem, options.method, seed, options.slots, options.trials),
            }
            print(json.dumps(run), flush=True)


if __name__ == "__main__":
    main()
