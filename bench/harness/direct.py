"""Runs fthpo-trainer with this program in the trial runner's place, to time its phases."""

import json
import os
import socket
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.examples import Settings
from harness.memory import peak_mib

CONNECT_TIMEOUT_S = 60
POLL_GAP_S = 0.01


@dataclass
class Timings:
    epochs: list[dict[str, Any]] = field(default_factory=list)
    """Each one's `train_s`, `evaluate_s` and `metrics`."""
    peak_mib: float = 0


def prepare(trainer: Path, settings: Settings, folder: Path) -> None:
    request = {"settings": settings, "space": {}, "workdir": str(folder), "seed": 0}
    (folder / "finetune.json").write_text(json.dumps(request | {"weights": True}))
    done = subprocess.run([trainer, "prepare", folder], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stdout + done.stderr)


def verdict(report: dict[str, Any]) -> bytes:
    """Only the last weights are saved, so that saving counts in the peak memory and in no time."""
    keep = report["epoch"] == report["epochs"]
    return json.dumps({"action": "continue", "keep": keep, "checkpoint": False}).encode() + b"\n"


def follow(connection: socket.socket, pid: int) -> Timings:
    """Progress is always sent when its text changes, as it does around each evaluation."""
    timings = Timings()
    began_s: dict[str, float] = {}
    for message in map(json.loads, connection.makefile()):
        now_s = time.perf_counter()
        if message["type"] == "failure":
            raise RuntimeError(message["message"])
        if message["type"] == "progress":
            began_s.setdefault(message.get("message") or "training", now_s)
        if message["type"] == "report":
            train_s = began_s["evaluating"] - began_s.pop("training")
            times = {"train_s": train_s, "evaluate_s": now_s - began_s.pop("evaluating")}
            timings.epochs.append(times | {"metrics": message["metrics"]})
            timings.peak_mib = peak_mib(pid)
            began_s["training"] = time.perf_counter()
            connection.sendall(verdict(message))
            if message["epoch"] == message["epochs"]:
                return timings
    raise RuntimeError("fthpo-trainer ended before its last report")


def train(trainer: Path, settings: Settings, folder: Path, gpus: str = "") -> Timings:
    prepare(trainer, settings, folder)
    environment = os.environ | {
        "FTHPO_SOCKET": str(folder / "socket"),
        "FTHPO_TRIAL_DIR": str(folder),
        "FTHPO_PARAMS": "{}",
        "CUDA_VISIBLE_DEVICES": gpus,
    }
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(environment["FTHPO_SOCKET"])
        listener.listen()
        listener.settimeout(CONNECT_TIMEOUT_S)
        command = [trainer, Path("train"), folder]
        child = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
        with child, listener.accept()[0] as connection:
            timings = follow(connection, child.pid)
            while child.poll() is None:
                timings.peak_mib = max(timings.peak_mib, peak_mib(child.pid))
                time.sleep(POLL_GAP_S)
    return timings
