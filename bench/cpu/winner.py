"""The row that trains a finished search's winner again, with fthpo and with the Trainer."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.daemon import new_daemon
from harness.examples import Settings, read_examples, write_files
from harness.setting import Setting, output_of
from harness.table import Line, faster

from cpu.sides import run_peer

# What the Trainer can't be given, as it would then train on other rows.
SAMPLING_KEYS = {"max_train_samples", "max_eval_samples"}
FILE_KEYS = {"test", "label", "target", "header", "validation_share"}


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
