"""Writes a folder so that a crash never leaves half of it under its name."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Callable

from . import ranks


def remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _put_in_place(staged: Path, folder: Path) -> None:
    for path in [*staged.rglob("*"), staged]:
        _sync(path)
    old = folder.with_name(folder.name + ".old")
    remove(old)
    if folder.exists():
        folder.rename(old)  # The runner puts it back if the trial is killed before the next line.
    staged.rename(folder)
    _sync(folder.parent)
    remove(old)


def publish(folder: Path, write: Callable[[Path], None]) -> None:
    """Replaces `folder` by what `write` puts in an empty one. Every rank must call this."""
    staged = folder.with_name(folder.name + ".new")
    if ranks.leads():
        remove(staged)
        staged.mkdir(parents=True)
    ranks.barrier()
    write(staged)
    ranks.barrier()
    if ranks.leads():
        _put_in_place(staged, folder)
