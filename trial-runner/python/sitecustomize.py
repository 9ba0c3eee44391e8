"""Python runs this at start-up, because the runner puts this folder on a trial's PYTHONPATH.

Every Python program in the trial pays for it, old interpreters too, so it does next to nothing.
"""

import os
import sys


def run_shadowed_sitecustomize() -> None:
    """Runs the module that would have been found without this one."""
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != folder]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


if "FTHPO_SOCKET" in os.environ and sys.hexversion >= 0x03080000:
    __import__("fthpo_hook")
run_shadowed_sitecustomize()
