"""The processes of one distributed trial. Rank 0, the leader, speaks for them all."""

from __future__ import annotations

import os
import sys
from types import TracebackType
from typing import Any, TypeVar

T = TypeVar("T")


def _distributed() -> Any:
    module: Any = sys.modules.get("torch.distributed")
    return module if module and module.is_available() and module.is_initialized() else None


def rank() -> int:
    group = _distributed()
    if group:
        return int(group.get_rank())
    return int(os.environ.get("RANK", "0")) if "LOCAL_RANK" in os.environ else 0


def leads() -> bool:
    return rank() == 0


def gather(value: T) -> list[T]:
    """Every rank's value, the leader's first. Every rank must call it, so it is a barrier too."""
    group = _distributed()
    if not group:
        return [value]
    values = [value] * group.get_world_size()
    group.all_gather_object(values, value)
    return values


def barrier() -> None:
    gather(None)


def _share_threads() -> None:
    threads = int(os.environ.get("FTHPO_THREADS", "1"))
    share = max(1, threads // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        if os.environ.get(name) == str(threads):
            os.environ[name] = str(share)


def _send_exception(error: BaseException, frames: TracebackType | None) -> None:
    import traceback

    from . import runner

    text = "".join(traceback.format_exception(type(error), error, frames))
    runner.send("exception", traceback=text)


def prepare_rank() -> None:
    """Ranks share one stderr, where tracebacks mix, so each also sends its own to the runner."""
    _share_threads()
    show = sys.excepthook

    def on_exception(
        kind: type[BaseException], error: BaseException, frames: TracebackType | None
    ) -> None:
        try:
            _send_exception(error, frames)
        finally:
            show(kind, error, frames)

    sys.excepthook = on_exception
