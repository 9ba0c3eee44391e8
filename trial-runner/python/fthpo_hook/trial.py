"""What the runner's environment variables say about this trial."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

PARAMS: dict[str, Any] = json.loads(os.environ.get("FTHPO_PARAMS", "{}"))
APPLIES_PARAMS = "FTHPO_APPLY_PARAMS" in os.environ
OBJECTIVE = os.environ.get("FTHPO_OBJECTIVE", "")
EVALUATIONS = int(os.environ.get("FTHPO_EVALUATIONS", "0"))
FROM_EPOCH = float(os.environ.get("FTHPO_FROM_EPOCH", "0"))

# A searched seed is the one to train with. NumPy takes 32 bits.
_seed = PARAMS.get("seed")
SEED = (_seed if isinstance(_seed, int) else int(os.environ.get("FTHPO_SEED", "0"))) % 2**32

FOLDER = Path(os.environ["FTHPO_TRIAL_DIR"]).resolve()
OUTPUT = FOLDER / "output"
MODEL = FOLDER / "model"
CHECKPOINTS = FOLDER / "checkpoint"
