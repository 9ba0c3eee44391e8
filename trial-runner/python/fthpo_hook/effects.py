"""Checks that the searched settings reach the training, so that trials really differ."""

from __future__ import annotations

import contextlib
import dataclasses
import difflib
import math
import os
import sys
from pathlib import Path
from typing import Any, NoReturn

from . import runner, trial
from .arguments import searched_settings

# A setting, and where an optimiser's parameter group holds it.
OPTIMIZER_KEYS: dict[str, tuple[str, int | None]] = {
    "learning_rate": ("lr", None),
    "weight_decay": ("weight_decay", None),
    "adam_beta1": ("betas", 0),
    "adam_beta2": ("betas", 1),
    "adam_epsilon": ("eps", None),
}
RENAME = "If the script uses it in some other way, give the parameter another name."


def _same(searched: Any, used: Any) -> bool:
    used = getattr(used, "value", used)  # An enum's.
    with contextlib.suppress(TypeError, ValueError):
        return math.isclose(float(searched), float(used), rel_tol=1e-6)
    return str(searched).lower() == str(used).lower()


def _no_effect(name: str, cause: str, remedy: str) -> NoReturn:
    runner.refuse(f"searching {name} has no effect: {cause}. {remedy}")


def _check_field(name: str, used: Any) -> None:
    searched = trial.PARAMS[name]
    if any(isinstance(value, (list, tuple, dict)) for value in (searched, used)):
        return  # The arguments reshape these.
    if name != "output_dir" and not _same(searched, used):
        _no_effect(
            name,
            f"the Trainer has {used}, whatever the trial's value",
            "Remove the line that changes it after the arguments are built."
            if trial.APPLIES_PARAMS
            else "Pass it on to TrainingArguments, or put {{trainer}} in the command. " + RENAME,
        )


def _reaches_script(value: Any) -> bool:
    """Whether a parameter may have come by another placeholder, or by FTHPO_PARAMS."""
    words = [part for word in sys.argv[1:] for part in (word, word.rpartition("=")[2])]
    words += [text for name, text in os.environ.items() if not name.startswith("FTHPO_")]
    if isinstance(value, (list, dict)) or any(_same(value, word) for word in words):
        return True
    script = Path(getattr(sys.modules["__main__"], "__file__", ""))
    return script.is_file() and b"FTHPO_PARAMS" in script.read_bytes()


def _check_unknown(args: Any, name: str) -> None:
    if _reaches_script(trial.PARAMS[name]):
        return
    nearest = difflib.get_close_matches(name, [field.name for field in dataclasses.fields(args)], 1)
    _no_effect(
        name,
        f"{type(args).__name__} has no such setting for {{{{trainer}}}} to set",
        f"Did you mean {nearest[0]}?" if nearest else f"Pass it to the script as {{{{{name}}}}}.",
    )


def check_arguments(args: Any) -> None:
    settings = searched_settings(args)
    for name in trial.PARAMS:
        if name not in settings:
            if trial.APPLIES_PARAMS:
                _check_unknown(args, name)
        elif settings[name] == name:
            _check_field(name, getattr(args, name))
    if "num_train_epochs" in settings and args.max_steps > 0:
        _no_effect("num_train_epochs", "max_steps overrides it", "Remove one of the two.")


def _optimizer_values(optimizer: Any, key: str, index: int | None) -> list[Any]:
    """A scheduler has changed `lr` by now, and put the original in `initial_lr`."""
    groups = optimizer.param_groups
    values = [group.get(f"initial_{key}", group[key]) for group in groups if key in group]
    if key == "lr":  # A cyclic schedule has it as its peak.
        values += [group["max_lr"] for group in groups if "max_lr" in group]
    if key == "lr" and len(groups) > 1:  # Each group may have a multiple of the rate.
        values.append(optimizer.defaults.get(key))
    return [value if index is None else value[index] for value in values]


def _check_optimizer(optimizer: Any) -> None:
    for name in sorted(OPTIMIZER_KEYS.keys() & trial.PARAMS.keys()):
        if name.startswith("adam_") and "optim" in trial.PARAMS:
            continue  # It applies to only some of the optimisers that are searched.
        used = _optimizer_values(optimizer, *OPTIMIZER_KEYS[name])
        if used and not any(_same(trial.PARAMS[name], value) for value in used):
            _no_effect(
                name,
                f"the script's optimizer has {used[0]}, whatever the trial's value",
                f"Build it from the TrainingArguments' {name}, or let the Trainer build it. "
                + RENAME,
            )


def _check_batch_size(args: Any, loader: Any) -> None:
    name = "per_device_train_batch_size"
    used = getattr(getattr(loader, "batch_sampler", None), "batch_size", None)
    # A trainer that generates loads several steps' examples at once.
    expected = args.train_batch_size * (getattr(args, "steps_per_generation", None) or 1)
    if name in trial.PARAMS and used is not None and used != expected:
        _no_effect(
            name,
            f"the script's data loader has batches of {used}, whatever the trial's value",
            f"Build it from the TrainingArguments' {name}.",
        )


def _check_warmup(args: Any, scheduler: Any, steps: int) -> None:
    """Transformers' own schedules are partial functions, which show their settings."""
    function = (getattr(scheduler, "lr_lambdas", None) or [None])[0]
    used = getattr(function, "keywords", {}).get("num_warmup_steps")
    if used is None or "lr_scheduler_type" in trial.PARAMS:
        return
    ratio = trial.PARAMS.get("warmup_ratio")
    name = "warmup_steps" if "warmup_steps" in trial.PARAMS else "warmup_ratio"
    if name not in trial.PARAMS:
        return
    expected = ratio * steps if ratio is not None else args.get_warmup_steps(steps)
    # A script that works the steps out by itself may round, or count them, a little otherwise.
    if abs(used - expected) > 1 + 0.1 * expected:
        _no_effect(
            name,
            f"the schedule warms up for {used} steps, whatever the trial's value",
            "Remove the script's own warm-up, or build its scheduler from this setting.",
        )


def check_training(trainer: Any, loader: Any) -> None:
    """Looks at the real optimiser, scheduler and loader, which a script may bring itself."""
    optimizer = getattr(trainer.optimizer, "optimizer", trainer.optimizer)
    # DeepSpeed checks its own configuration against the arguments.
    if not trainer.args.deepspeed and "Dummy" not in type(optimizer).__name__:
        _check_optimizer(optimizer)
    if not trainer.args.auto_find_batch_size:
        _check_batch_size(trainer.args, loader)
    _check_warmup(trainer.args, trainer.lr_scheduler, trainer.state.max_steps)
