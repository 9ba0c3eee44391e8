"""The rows of whole searches, and of what their winners score."""

import json
import math
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.daemon import new_daemon
from harness.examples import Settings, read_examples, write_files
from harness.setting import Setting, output_of
from harness.table import Line, faster

from cpu import workloads
from cpu.sides import our_timings, run_peer

METRICS = {"esnli": "eval_accuracy", "banking77": "eval_accuracy", "stsb": "eval_pearson"}
SPACE = {
    "learning_rate": {"loguniform": [1e-6, 1e-4]},
    "per_device_train_batch_size": {"choice": [16, 32, 64, 128]},
}
# What the Trainer can't be given, as it would then train on other rows.
SAMPLING_KEYS = {"max_train_samples", "max_eval_samples"}
FILE_KEYS = {"test", "label", "target", "header", "validation_share"}


def scores_line(work: str, ours: list[float], peer: list[float]) -> Line:
    """Level means no lower than the peer by two standard errors of the difference."""
    sides = [(statistics.fmean(side), statistics.stdev(side)) for side in (ours, peer)]
    error = math.hypot(*(spread for _, spread in sides)) / math.sqrt(len(ours))
    cells = [f"{mean:.4f} ± {spread:.4f}" for mean, spread in sides]
    met = sides[0][0] >= sides[1][0] - 2 * error
    return Line(work, cells[0], cells[1], goal="level", met=met)


def search_set(setting: Setting, name: str) -> Iterator[Line]:
    examples = workloads.shuffled_examples(setting, name)
    rows, trials = setting.size(1000, 20), setting.size(20, 2)
    train, validation = examples[: rows * 8 // 10], examples[rows * 8 // 10 : rows]
    task = workloads.task_settings(name, examples) | {"model": workloads.MINILM.hub_name}
    task |= setting.size({}, {"num_train_epochs": 1})
    settings = task | write_files(setting.folder, train, validation)
    budget = {"space": SPACE, "trials": trials}
    with new_daemon(setting, name) as daemon:
        start_s = time.perf_counter()
        ours = daemon.complete(budget | {"finetune": settings, "objective": METRICS[name]})
        ours_s = time.perf_counter() - start_s
    start_s = time.perf_counter()
    peer = run_peer(settings | budget)
    work = f"A {trials}-trial search: MiniLM, {rows:,} rows of {name}"
    yield faster(work, ours_s, time.perf_counter() - start_s, 10)
    held_out = task | write_files(setting.folder, train, examples[rows : 2 * rows])
    yield held_out_line(setting, name, held_out | ours["best"]["params"], held_out | peer["params"])


def held_out_line(setting: Setting, name: str, ours: Settings, peer: Settings) -> Line:
    seeds = [{"seed": seed} for seed in range(setting.size(3, 2))]
    metric = METRICS[name]
    return scores_line(
        f"The winner's {metric} on held-out rows of {name}, {len(seeds)} seeds",
        [our_timings(setting, ours | seed).epochs[-1]["metrics"][metric] for seed in seeds],
        [run_peer(peer | seed)["epochs"][-1]["metrics"][metric] for seed in seeds],
    )


def real_searches(setting: Setting) -> Iterator[Line]:
    for name in setting.size(list(METRICS), ["stsb"]):
        yield from search_set(setting, name)


def winner_settings(search: Any, folder: Path) -> Settings:
    """The winner's predictions show which rows an automatic split held out."""
    given = search["spec"]["finetune"] | search["best"]["params"]
    if given.keys() & SAMPLING_KEYS:
        raise RuntimeError(f"Choose a search without {' or '.join(sorted(SAMPLING_KEYS))}.")
    workdir = Path(search["spec"]["workdir"])
    train = read_examples(workdir / given["train"], given)
    predictions = (Path(search["best"]["model_dir"]) / "predictions.jsonl").read_text()
    lines = predictions.split("\n")[:-1]
    validation = [{key: row[key] for key in train[0]} for row in map(json.loads, lines)]
    if "validation" not in given:
        held = {(row["text"], row.get("text_pair")) for row in validation}
        train = [row for row in train if (row["text"], row.get("text_pair")) not in held]
    settings = {key: value for key, value in given.items() if key not in FILE_KEYS}
    return {"seed": search["best"]["seed"], **settings, **write_files(folder, train, validation)}


def winner(setting: Setting) -> Iterator[Line]:
    """Asks the user's own daemon, that of FTHPO_HOME."""
    if not setting.search:
        raise RuntimeError("Name a finished search with --search.")
    search = json.loads(output_of(setting.build / "fthpo", "status", setting.search, "--json"))
    best, objective = search["best"], search["objective"]
    settings = winner_settings(search, setting.folder)
    start_s = time.perf_counter()
    epochs = run_peer(settings)["epochs"]
    peer_s = time.perf_counter() - start_s
    with new_daemon(setting) as daemon:
        start_s = time.perf_counter()
        again = daemon.complete({"finetune": settings, "space": {}, "objective": objective})
        ours_s = time.perf_counter() - start_s
    scores = [epoch["metrics"][objective["metric"]] for epoch in epochs]
    pick = max if objective["direction"] == "maximize" else min
    score = scores[-1] if objective["over"] == "last" else pick(scores)
    params = ", ".join(f"{name} {value}" for name, value in best["params"].items())
    work = f"The winner of {search['name']} ({params})"
    yield Line(f"{work}: {objective['metric']}", f"{best['objective']:.4f}", f"{score:.4f}")
    yield Line(f"{work}: trained again on every core", f"{again['best']['objective']:.4f}")
    yield faster(f"{work}: time of that", ours_s, peer_s, 1)
