"""The rows of whole searches, and of what their winners score on other rows."""

import math
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from harness.daemon import new_daemon
from harness.examples import Settings, write_files
from harness.setting import Setting
from harness.table import Line, faster

from cpu import workloads
from cpu.sides import our_timings, run_peer

METRICS = {"esnli": "eval_accuracy", "banking77": "eval_accuracy", "stsb": "eval_pearson"}
SPACE = {
    "learning_rate": {"loguniform": [1e-6, 1e-4]},
    "per_device_train_batch_size": {"choice": [16, 32, 64, 128]},
}


@dataclass(frozen=True)
class Contest:
    name: str
    rows: int
    budget: dict[str, Any]
    searched: Settings
    held_out: Settings
    seeds: int


@dataclass(frozen=True)
class Outcome:
    seconds: float
    epochs: float
    params: Settings
    scores: list[float]


def new_contest(setting: Setting, name: str) -> Contest:
    examples, rows = workloads.shuffled_examples(setting, name), setting.size(1000, 20)
    task = workloads.task_settings(name, examples) | {"model": workloads.MINILM.hub_name}
    task |= setting.size({}, {"num_train_epochs": 1})
    cut = rows * 8 // 10

    def judged_on(part: str, start: int, end: int) -> Settings:
        folder = setting.folder / f"{name}-{part}"
        folder.mkdir()
        return task | write_files(folder, examples[:cut], examples[start:end])

    budget = {"space": SPACE, "trials": setting.size(20, 2)}
    searched, held_out = judged_on("searched", cut, rows), judged_on("held-out", rows, 2 * rows)
    return Contest(name, rows, budget, searched, held_out, setting.size(3, 2))


def held_out_scores(
    contest: Contest, params: Settings, train: Callable[[Settings], list[Any]]
) -> list[float]:
    runs = (train(contest.held_out | params | {"seed": seed}) for seed in range(contest.seeds))
    return [epochs[-1]["metrics"][METRICS[contest.name]] for epochs in runs]


def peer_outcome(contest: Contest) -> Outcome:
    start_s = time.perf_counter()
    search = run_peer(contest.searched | contest.budget)
    seconds = time.perf_counter() - start_s
    scores = held_out_scores(contest, search["params"], lambda given: run_peer(given)["epochs"])
    outcome = Outcome(seconds, len(search["epochs"]), search["params"], scores)
    print(f"The Trainer on {contest.name}: {outcome}", file=sys.stderr, flush=True)
    return outcome


def our_outcome(setting: Setting, contest: Contest) -> Outcome:
    spec = contest.budget | {"finetune": contest.searched, "objective": METRICS[contest.name]}
    with new_daemon(setting, contest.name) as daemon:
        start_s = time.perf_counter()
        search = daemon.complete(spec)
        seconds = time.perf_counter() - start_s
        trials = daemon.get(f"searches/{search['name']}/trials")["trials"]
    epochs = sum(trial["epochs"][-1]["epoch"] for trial in trials if trial["epochs"])
    params = search["best"]["params"]
    scores = held_out_scores(contest, params, lambda given: our_timings(setting, given).epochs)
    return Outcome(seconds, epochs, params, scores)


def scores_line(work: str, ours: list[float], peer: list[float]) -> Line:
    """Level means less than one standard error of the difference below the peer."""
    means = [statistics.fmean(side) for side in (ours, peer)]
    errors = [statistics.stdev(side) / math.sqrt(len(side)) for side in (ours, peer)]
    cells = [f"{mean:.3f} ± {error:.3f}" for mean, error in zip(means, errors)]
    met = means[0] >= means[1] - math.hypot(*errors)
    return Line(work, cells[0], cells[1], goal="level", met=met)


def describe(outcome: Outcome) -> str:
    rate, batch = (outcome.params[name] for name in SPACE)
    return f"{outcome.epochs:.3g}; {rate:.2g}, {batch}"


def lines(contest: Contest, ours: Outcome, peer: Outcome) -> Iterator[Line]:
    name, trials = contest.name, contest.budget["trials"]
    work = f"A {trials}-trial search: MiniLM, {contest.rows:,} rows of {name}"
    yield faster(work, ours.seconds, peer.seconds, 10)
    yield Line("Its epochs; its winner's rate and batch", describe(ours), describe(peer))
    work = f"The winner's {METRICS[name]} on other rows, {contest.seeds} seeds"
    yield scores_line(work, ours.scores, peer.scores)


def real_searches(setting: Setting) -> Iterator[Line]:
    contests = [new_contest(setting, name) for name in setting.size(list(METRICS), ["stsb"])]
    peers = [peer_outcome(contest) for contest in contests]
    for contest, peer in zip(contests, peers):
        yield from lines(contest, our_outcome(setting, contest), peer)
