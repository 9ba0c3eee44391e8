"""Reports, progress and warnings, once for all ranks; and obeying the verdict."""

from __future__ import annotations

import contextlib
import time
from typing import Any, Mapping, NamedTuple

from . import ranks, runner

PROGRESS_INTERVAL_S = 0.25

_warned: set[str] = set()


class Verdict(NamedTuple):
    action: str = "continue"
    keep: bool = False
    checkpoint: bool = False


def numbers_in(values: Mapping[Any, Any]) -> dict[str, float]:
    """The values that are one number each, be it Python's, NumPy's or a tensor's."""
    numbers = {}
    for name, value in values.items():
        if name != "epoch" and not isinstance(value, (str, bytes)):
            with contextlib.suppress(TypeError, ValueError, RuntimeError):
                numbers[str(name)] = float(value)
    return numbers


def begin_run(advice: str) -> None:
    """Refuses a trial's second training run, even one in another process."""
    if ranks.leads() and not runner.ask("begin")["first"]:
        runner.refuse(
            f"the command trains a second time, and two runs can't share a curve. {advice}"
        )


def report(epoch: float, metrics: dict[str, float], **details: Any) -> Verdict:
    """Every rank must call this, and each gets the same verdict."""
    answer = runner.ask("report", epoch=epoch, metrics=metrics, **details) if ranks.leads() else {}
    answer = ranks.gather(answer)[0]
    return Verdict(**{name: answer[name] for name in Verdict._fields if name in answer})


def report_unranked(epoch: float, metrics: dict[str, float]) -> None:
    if metrics and ranks.leads():
        runner.ask("report", epoch=epoch, metrics=metrics, ranked=False)


def halt_if_told(verdict: Verdict) -> None:
    if verdict.action == "continue":
        return
    if ranks.leads():
        runner.say(f"The search {'paused' if verdict.action == 'pause' else 'stopped'} this trial.")
    ranks.barrier()
    runner.await_end(ask_for_it=ranks.leads())


def warn(kind: str, message: str) -> None:
    if kind not in _warned and ranks.leads():
        _warned.add(kind)
        runner.say(message)
        runner.send("notes", warning={"kind": kind, "message": message})


class Progress:
    def __init__(self) -> None:
        self.due_s = 0.0

    def show(self, step: int, steps: float) -> None:
        if time.monotonic() >= self.due_s and ranks.leads():
            self.due_s = time.monotonic() + PROGRESS_INTERVAL_S
            runner.send("progress", step=step, steps=steps if 0 < steps < 2**53 else None)
