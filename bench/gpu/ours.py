"""Times fthpo's own trainer, with this program in the trial runner's place."""

import json
import os
import socket
import subprocess
import time
from pathlib import Path

from workload import CLASSES, LEARNING_RATE, Row, write_examples, write_model

VERDICT = b'{"action": "continue", "keep": false, "checkpoint": false}\n'


def prepare(row: Row, trainer: Path, folder: Path) -> None:
    examples = row.examples()
    write_model(row, folder / "model")
    write_examples(examples, folder / "train.jsonl")
    write_examples(examples[:CLASSES], folder / "validation.jsonl")
    settings = {
        "model": str(folder / "model"),
        "train": "train.jsonl",
        "validation": "validation.jsonl",
        "text": "text",
        "label": "label",
        "max_length": row.max_length,
        "per_device_train_batch_size": row.batch,
        "learning_rate": LEARNING_RATE,
        "num_train_epochs": 2,
    }
    request = {"settings": settings, "space": {}, "workdir": str(folder), "seed": 0}
    (folder / "finetune.json").write_text(json.dumps(request | {"weights": True}))
    done = subprocess.run([trainer, "prepare", folder], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stdout + done.stderr)


def report_times_s(listener: socket.socket) -> list[float]:
    times_s = []
    with listener.accept()[0] as connection, connection.makefile() as lines:
        for message in map(json.loads, lines):
            if message["type"] == "failure":
                raise RuntimeError(message["message"])
            if message["type"] == "report":
                times_s.append(time.perf_counter())
                connection.sendall(VERDICT)
    return times_s


def step_ms(row: Row, trainer: Path, folder: Path, device: str) -> float:
    """From the first epoch's report to the second's, so a small evaluation counts against it."""
    prepare(row, trainer, folder)
    environment = os.environ | {
        "FTHPO_SOCKET": str(folder / "socket"),
        "FTHPO_TRIAL_DIR": str(folder),
        "FTHPO_PARAMS": "{}",
        "CUDA_VISIBLE_DEVICES": os.getenv("CUDA_VISIBLE_DEVICES", "0") if device == "cuda" else "",
    }
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(environment["FTHPO_SOCKET"])
        listener.listen()
        listener.settimeout(60)
        command = [trainer, Path("train"), folder]
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT
        ):
            first_s, second_s = report_times_s(listener)
    return (second_s - first_s) * 1000 / row.steps
