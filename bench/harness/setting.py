"""Where a row finds its programs and data, and how it runs a program."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

Size = TypeVar("Size")


@dataclass(frozen=True)
class Setting:
    build: Path
    data: Path
    folder: Path
    """Empty, and deleted after the row."""
    toy: bool
    search: str | None

    def size(self, real: Size, toy: Size) -> Size:
        return toy if self.toy else real


def output_of(*command: object, env: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, env=env, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(words)[:200]} failed:\n{done.stderr[-3000:]}")
    return done.stdout


def python_result(module: str, *arguments: object) -> Any:
    """The JSON on the last line that the module prints, in a process of its own."""
    return json.loads(output_of(sys.executable, "-m", module, *arguments).splitlines()[-1])
