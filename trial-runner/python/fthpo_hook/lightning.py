"""Adapts PyTorch Lightning, under either of its package names. Its trials stop, but don't pause."""

from __future__ import annotations

import importlib
import math
from pathlib import Path
from typing import Any

from . import folders, redirects, reporting, runner, seeding, trial
from .divergence import DivergenceWatch
from .patching import Method, replace_argument, wrap, wrap_family


class Reporter:
    """A callback. It reports a validation when the next step is about to start, by when the
    script's own hooks have logged all that they will for it."""

    def __init__(self, package: str) -> None:
        self.package = package
        self.divergence = DivergenceWatch()
        self.progress = reporting.Progress()
        self.epoch = 0.0
        self.report_is_due = False
        self.has_objective = False

    def __reduce__(self) -> tuple[Any, ...]:
        """The spawning strategies pickle callbacks, and this one's class has no importable name."""
        return new_reporter, (self.package,)

    def on_train_batch_start(self, trainer: Any, *_args: Any) -> None:
        self._report_if_due(trainer)

    def on_before_backward(self, trainer: Any, _module: Any, loss: Any) -> None:
        self.divergence.check(
            trainer.global_step,
            {"training loss": float(loss.detach().sum())},
            loss_is_scaled="16" in str(trainer.precision) and "bf" not in str(trainer.precision),
        )

    def on_train_batch_end(
        self, trainer: Any, _module: Any, _outputs: Any, _batch: Any, index: int
    ) -> None:
        self.epoch = trainer.current_epoch + (index + 1) / _batches_per_epoch(trainer, index)
        steps = _planned_epochs(trainer) * trainer.num_training_batches
        steps /= trainer.accumulate_grad_batches
        self.progress.show(trainer.global_step, math.ceil(steps) if math.isfinite(steps) else 0)

    def on_validation_end(self, trainer: Any, _module: Any) -> None:
        self.report_is_due |= not trainer.sanity_checking

    def on_train_epoch_end(self, trainer: Any, _module: Any) -> None:
        self.report_is_due |= not trainer.enable_validation

    def on_train_epoch_start(self, trainer: Any, _module: Any) -> None:
        self._report_if_due(trainer)

    def on_train_end(self, trainer: Any, _module: Any) -> None:
        self._report_if_due(trainer)
        if not self.has_objective:
            _keep_weights(trainer)

    def _report_if_due(self, trainer: Any) -> None:
        if not self.report_is_due:
            return
        self.report_is_due = False
        metrics = reporting.numbers_in(trainer.callback_metrics)
        self.has_objective |= trial.OBJECTIVE in metrics
        epochs = _planned_epochs(trainer)
        length = {"epochs": epochs} if math.isfinite(epochs) else {}
        verdict = reporting.report(self.epoch, metrics, **length)
        if verdict.keep:
            _keep_weights(trainer)
        reporting.halt_if_told(verdict)


def _batches_per_epoch(trainer: Any, index: int) -> float:
    """A stream has no length, so its position is put between 0 and 1 as the steps go by."""
    if math.isfinite(trainer.num_training_batches):
        return float(trainer.num_training_batches)
    return float(max(trainer.max_steps * trainer.accumulate_grad_batches, 0) or index + 1000)


def _planned_epochs(trainer: Any) -> float:
    """Infinite where it isn't known."""
    limits = [math.inf]
    if trainer.max_epochs and trainer.max_epochs > 0:
        limits.append(trainer.max_epochs)
    if trainer.max_steps > 0 and math.isfinite(trainer.num_training_batches):
        steps_per_epoch = math.ceil(trainer.num_training_batches / trainer.accumulate_grad_batches)
        limits.append(trainer.max_steps / steps_per_epoch)
    return min(limits)


def _keep_weights(trainer: Any) -> None:
    def write(folder: Path) -> None:
        trainer.save_checkpoint(str(folder / "model.ckpt"), weights_only=True)

    folders.publish(trial.MODEL, write)


def new_reporter(package: str) -> Any:
    callback = importlib.import_module(package).Callback
    return type("FthpoReporter", (Reporter, callback), {})(package)


def _init(original: Method, trainer: Any, /, *args: Any, **kwargs: Any) -> None:
    if not redirects.is_own(kwargs.get("default_root_dir") or "."):
        kwargs["default_root_dir"] = str(trial.OUTPUT)
    original(trainer, *args, **kwargs)


def _confine_checkpoints(trainer: Any) -> None:
    for callback in trainer.checkpoint_callbacks:
        if hasattr(callback, "dirpath"):
            callback.dirpath = redirects.for_writing(
                callback.dirpath or str(trial.OUTPUT / "checkpoints")
            )


def _check_start(kwargs: dict[str, Any]) -> None:
    if trial.APPLIES_PARAMS:
        runner.refuse(
            "{{trainer}} sets Hugging Face TrainingArguments, and this script uses Lightning. "
            "Pass the parameters with {{args}} or {{overrides}}."
        )
    reporting.begin_run("Call fit() once, and leave tuning to the search.")
    if kwargs.pop("ckpt_path", None):
        runner.say("Each trial starts fresh, so ckpt_path is ignored.")


def _assess(original: Method, trainer: Any, /, *args: Any, **kwargs: Any) -> Any:
    """validate() and test(), which stand outside training."""
    if "ckpt_path" in kwargs:
        kwargs["ckpt_path"] = redirects.for_reading(kwargs["ckpt_path"])
    results = original(trainer, *args, **kwargs)
    metrics = {name: value for result in results or [] for name, value in result.items()}
    reporting.report_unranked(trainer.current_epoch, reporting.numbers_in(metrics))
    return results


def _save_checkpoint(original: Method, trainer: Any, /, *args: Any, **kwargs: Any) -> Any:
    args = replace_argument(args, kwargs, "filepath", redirects.for_writing)
    return original(trainer, *args, **kwargs)


def _load_checkpoint(original: Method, module: Any, /, *args: Any, **kwargs: Any) -> Any:
    args = replace_argument(args, kwargs, "checkpoint_path", redirects.for_reading)
    return original(module, *args, **kwargs)


def install(package: Any) -> None:
    def fit(original: Method, trainer: Any, /, *args: Any, **kwargs: Any) -> Any:
        _check_start(kwargs)
        _confine_checkpoints(trainer)
        reporter = new_reporter(package.__name__)
        trainer.callbacks.insert(0, reporter)
        try:
            return original(trainer, *args, **kwargs)
        finally:
            trainer.callbacks.remove(reporter)

    seeding.seed_all()
    wrap_family(
        package.Trainer,
        {
            "__init__": _init,
            "fit": fit,
            "validate": _assess,
            "test": _assess,
            "save_checkpoint": _save_checkpoint,
        },
    )
    wrap(
        importlib.import_module(f"{package.__name__}.core.module"),
        "_load_from_checkpoint",
        _load_checkpoint,
    )
