"""Makes TrainingArguments this trial's own, before anything is derived from them."""

from __future__ import annotations

import dataclasses
from typing import Any

from . import redirects, saving, seeding, trial
from .patching import Method, wrap_family


def assign(args: Any, **values: Any) -> None:
    """Some 4.x releases freeze the arguments."""
    for name, value in values.items():
        object.__setattr__(args, name, value)


def searched_settings(args: Any) -> dict[str, str]:
    """Maps each parameter that is a training setting to the field that holds it."""
    fields = {field.name: field.name for field in dataclasses.fields(args)}
    if "warmup_ratio" not in fields:  # Since version 5, warmup_steps takes a ratio too.
        fields["warmup_ratio"] = "warmup_steps"
    return {name: fields[name] for name in trial.PARAMS if name in fields}


def _apply_params(args: Any) -> None:
    settings = searched_settings(args)
    if "warmup_ratio" in settings and "warmup_steps" not in settings:
        assign(args, warmup_steps=0)
    assign(args, **{field: trial.PARAMS[name] for name, field in settings.items()})


def confine(args: Any) -> None:
    """Leaves the arguments no way to touch the user's files or the Hub."""
    if not args.output_dir or not redirects.is_own(args.output_dir):
        if args.output_dir:
            redirects.record(args.output_dir, trial.OUTPUT)
        assign(args, output_dir=str(trial.OUTPUT))
    logging_dir = getattr(args, "logging_dir", None)
    if logging_dir and not redirects.is_own(logging_dir):
        assign(args, logging_dir=str(trial.OUTPUT / "runs"))
    if args.push_to_hub:
        saving.skip_push()
    assign(args, push_to_hub=False, seed=trial.SEED)


def _post_init(original: Method, args: Any, /, *more: Any) -> None:
    if trial.APPLIES_PARAMS:
        _apply_params(args)
    confine(args)
    if hasattr(args, "overwrite_output_dir"):  # Or a resumed trial's own files would stop it.
        assign(args, overwrite_output_dir=True)
    if not args.save_total_limit:  # The Trainer still keeps the best checkpoint too.
        assign(args, save_total_limit=1)
    original(args, *more)
    seeding.seed_all()


def install(module: Any) -> None:
    wrap_family(module.TrainingArguments, {"__post_init__": _post_init})
