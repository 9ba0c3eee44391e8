"""The row that prints bench/search's tables of regret."""

import os
import sys
from pathlib import Path

from harness.setting import Setting, output_of

SCRIPT = Path(__file__).parent.parent / "search/run"


def print_regret(setting: Setting) -> None:
    """A rehearsal has one seed and leaves Optuna out."""
    environment = os.environ | {"BUILD": str(setting.build)} | setting.size({}, {"SEEDS": "1"})
    python = setting.size(sys.executable, "")
    print("\n" + output_of(SCRIPT, setting.data / "curves", python, env=environment), flush=True)
