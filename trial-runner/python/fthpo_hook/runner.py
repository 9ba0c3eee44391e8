"""This process's connection to the runner (docs/protocols.md)."""

from __future__ import annotations

import contextlib
import functools
import io
import json
import os
import signal
import socket
import sys
from typing import Any, NoReturn


@functools.lru_cache(maxsize=None)
def _connection(_pid: int) -> io.BufferedRWPair:
    """One for each process, since a fork must not share its parent's."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(None)
        connection.connect(os.environ["FTHPO_SOCKET"].replace("@", "\0", 1))
        return connection.makefile("rwb")


def send(message_type: str, **members: Any) -> None:
    stream = _connection(os.getpid())
    stream.write(json.dumps({"type": message_type, **members}).encode() + b"\n")
    stream.flush()


def _read_line() -> bytes:
    return _connection(os.getpid()).readline()


def ask(message_type: str, **members: Any) -> dict[str, Any]:
    send(message_type, **members)
    line = _read_line()
    if not line:
        raise ConnectionError("fthpo's runner has gone, so the trial can't report")
    answer: dict[str, Any] = json.loads(line)
    return answer


def say(text: str) -> None:
    """Writes a line to the trial's log."""
    print(f"[fthpo] {text}", file=sys.stderr, flush=True)


def await_end(*, ask_for_it: bool) -> NoReturn:
    """Waits for the runner to end the whole command.

    Exiting would run the script's `finally` blocks, and whatever its shell has next.
    """
    with contextlib.suppress(ValueError):  # Only the main thread may set a handler.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with contextlib.suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
        if ask_for_it:
            send("halted")
        _read_line()
    os._exit(1)


def fail(kind: str, message: str) -> NoReturn:
    say(message)
    send("failure", kind=kind, message=message)
    await_end(ask_for_it=True)


def refuse(message: str) -> NoReturn:
    """Fails the trial for something in the script that every other trial would meet too."""
    fail("exception", message)
