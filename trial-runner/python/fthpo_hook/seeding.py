"""The global random generators of Python, NumPy and PyTorch."""

from __future__ import annotations

import pickle
import random
import sys
from typing import Any

from . import trial
from .imports import when_imported


def seed_all() -> None:
    random.seed(trial.SEED)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(trial.SEED)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(trial.SEED)


def seed_from_start(_library: Any) -> None:
    """Many scripts split their data and build their model before anything sets a seed."""
    when_imported("torch", lambda _torch: seed_all())


def capture() -> bytes:
    """The generators that loading data draws from. Equal states give equal bytes."""
    numpy, torch = sys.modules["numpy"], sys.modules["torch"]
    states = (random.getstate(), numpy.random.get_state(), torch.get_rng_state().numpy())
    return pickle.dumps(states)


def restore(captured: bytes) -> None:
    numpy, torch = sys.modules["numpy"], sys.modules["torch"]
    python_state, numpy_state, torch_state = pickle.loads(captured)
    random.setstate(python_state)
    numpy.random.set_state(numpy_state)
    torch.set_rng_state(torch.from_numpy(torch_state))
