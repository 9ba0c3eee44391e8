"""Gives each trial its own Hydra folder. The default is named by the second, so trials share it."""

from __future__ import annotations

from typing import Any

from .patching import Method, wrap

# An interpolation, so that no character in the path needs Hydra's quoting.
RUN_FOLDER = "hydra.run.dir=${oc.env:FTHPO_TRIAL_DIR}/output/hydra"


def _run(original: Method, hydra: Any, /, *args: Any, **kwargs: Any) -> Any:
    overrides = kwargs.get("overrides", [])
    if not any(override.lstrip("+").startswith("hydra.run.dir=") for override in overrides):
        kwargs["overrides"] = [*overrides, RUN_FOLDER]
    return original(hydra, *args, **kwargs)


def install(module: Any) -> None:
    wrap(module.Hydra, "run", _run)
