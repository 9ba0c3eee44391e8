"""Keeps what a trial saves inside its own folder, away from the user's files and other trials'."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import reporting, trial

_moved: dict[Path, Path] = {}
_saved: set[Path | None] = set()


def _within(path: Path, folder: Path) -> bool:
    return path == folder or folder in path.parents


def _resolve(path: Any) -> Path:
    return Path(os.path.realpath(os.path.expanduser(os.fsdecode(path))))


def _is_scratch(path: Path) -> bool:
    """In a folder from `tempfile`, whose maker reads it back by other means than ours."""
    temp = _resolve(tempfile.gettempdir())
    return any(
        folder.parent == temp
        and re.fullmatch(r"tmp\w{8}", folder.name)
        and not _within(Path.cwd(), folder)
        and not _within(trial.FOLDER, folder)
        for folder in (path, *path.parents)
    )


def _make_folder_on_demand(event: str, details: tuple[Any, ...]) -> None:
    """A script may write files of its own into a folder that a moved save would have made."""
    if event == "open" and isinstance(details[0], (str, Path)) and details[2] & os.O_CREAT:
        folder = _resolve(details[0]).parent
        if any(_within(source, folder) for source in _moved):
            folder.mkdir(parents=True, exist_ok=True)


def record(path: Any, target: Path) -> None:
    if not _moved:
        sys.addaudithook(_make_folder_on_demand)
    _moved[_resolve(path)] = target


def is_own(path: Any) -> bool:
    return _within(_resolve(path), trial.FOLDER)


def _moved_to(path: Path) -> Path | None:
    for source in (path, *path.parents):
        if source in _moved:
            return _moved[source] / path.relative_to(source)
    return None


def _new_place(path: Path) -> Path:
    here = Path.cwd()
    return trial.OUTPUT / path.relative_to(here if _within(path, here) else path.anchor)


def for_writing(path: Any) -> Any:
    """Where to save what the script wants saved at `path`."""
    if not isinstance(path, (str, os.PathLike)) or _is_scratch(_resolve(path)):
        return path
    if is_own(path):
        _saved.add(_resolve(path))
        return path
    target = _moved_to(_resolve(path)) or _new_place(_resolve(path))
    record(path, target)
    _saved.add(target)
    reporting.warn(
        "save_redirected",
        f"The script saves to {path}, where trials would overwrite each other and your files. "
        f"Each saves to {target.relative_to(trial.FOLDER)} in its own folder instead, "
        "beside the model folder that `fthpo best` shows.",
    )
    return str(target)


def for_reading(path: Any) -> Any:
    """Where what the script saved at `path` really is."""
    target = _moved_to(_resolve(path)) if _moved and isinstance(path, (str, os.PathLike)) else None
    return str(target) if target in _saved else path
