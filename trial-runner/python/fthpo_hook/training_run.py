"""One call of Trainer.train(), followed as a callback."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from . import effects, folders, ranks, reporting, saving, schedule, trial
from .checkpoints import Checkpoints
from .divergence import DivergenceWatch


def _ignore(*_args: Any, **_kwargs: Any) -> None:
    pass


class TrainingRun:
    """Gathers a step's evaluations, and reports them once the Trainer has dealt with them."""

    def __init__(self, trainer: Any) -> None:
        self.trainer = trainer
        self.checkpoints = Checkpoints(trainer)
        self.divergence = DivergenceWatch()
        self.progress = reporting.Progress()
        self.is_training = False
        self.epoch_has_ended = False
        self.epochs: float | None = None
        self.has_objective = False
        self.evaluated_step = -1
        self.metrics: dict[str, float] = {}
        self.step_loss: Any = None
        self.losses: list[float] = []
        self.report_is_due = False

    def __getattr__(self, name: str) -> Any:
        """Stands in for TrainerCallback, whose events differ between versions."""
        if name.startswith("on_"):
            return _ignore
        raise AttributeError(name)

    def on_train_begin(self, args: Any, state: Any, _control: Any, **given: Any) -> None:
        loader = given["train_dataloader"]
        if not self.checkpoints.resumed_from:
            effects.check_training(self.trainer, loader)
        self.is_training = True
        self.epochs = _planned_epochs(args, state, loader)

    def on_epoch_begin(self, *_args: Any, **_given: Any) -> None:
        self.epoch_has_ended = False
        self.checkpoints.on_epoch_begin()

    def on_step_begin(self, *_args: Any, **_given: Any) -> None:
        self.checkpoints.after_loading()

    def on_step_end(self, args: Any, state: Any, control: Any, **_given: Any) -> None:
        self.progress.show(state.global_step, state.max_steps)
        if self.trainer.eval_dataset is not None:
            schedule.after_step(args, state, control)
        elif trial.EVALUATIONS:
            self.report_is_due = schedule.is_spread_point(state.global_step, state.max_steps)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **_given: Any) -> None:
        self.epoch_has_ended = True
        if self.trainer.eval_dataset is not None:
            is_evaluated = self.evaluated_step == state.global_step
            schedule.after_epoch(args, control, is_evaluated=is_evaluated)
        elif not trial.EVALUATIONS:
            self.report_is_due = True

    def on_train_end(self, *_args: Any, **_given: Any) -> None:
        self.is_training = False
        # Then the script reports the objective by itself, most likely of these weights.
        if not self.has_objective and not self.checkpoints.resumed_from:
            self._keep_weights()

    def add_loss(self, loss: Any) -> None:
        self.step_loss = loss if self.step_loss is None else self.step_loss + loss

    def add_evaluation(self, metrics: dict[str, float], *, of_own_set: bool) -> None:
        self.metrics.update(metrics)
        self.report_is_due = True
        if of_own_set:
            self.evaluated_step = self.trainer.state.global_step

    def check_step(self, gradient_norm: float) -> None:
        if self.step_loss is None:
            return
        loss, self.step_loss = float(self.step_loss), None
        scaler = getattr(self.trainer.accelerator, "scaler", None)
        if self.divergence.check(
            self.trainer.state.global_step,
            {"training loss": loss, "gradient norm": gradient_norm},
            loss_is_scaled=self.trainer.args.fp16 or scaler is not None,
        ):
            self.losses.append(loss)

    def conclude_step(self) -> None:
        """An epoch's last step waits for the epoch's end, whose callbacks a pause must not skip."""
        epoch = float(self.trainer.state.epoch or 0)
        if self.report_is_due and (self.epoch_has_ended or not epoch.is_integer()):
            self._report(epoch)
        self.checkpoints.before_loading()

    def _take_metrics(self) -> dict[str, float]:
        metrics, losses = self.metrics, [loss for own in ranks.gather(self.losses) for loss in own]
        self.metrics, self.losses, self.report_is_due = {}, [], False
        if losses:
            name = "loss" if trial.OBJECTIVE == "loss" else "train_loss"
            metrics.setdefault(name, math.fsum(losses) / len(losses))
        return metrics

    def _report(self, epoch: float) -> None:
        metrics = self._take_metrics()
        self.has_objective |= trial.OBJECTIVE in metrics
        resumable = (
            self.epochs is not None
            and not self.trainer.control.should_training_stop
            and epoch.is_integer() == self.epoch_has_ended
            and self.checkpoints.can_resume(at_epoch_end=self.epoch_has_ended)
        )
        length = {} if self.epochs is None else {"epochs": self.epochs}
        verdict = reporting.report(epoch, metrics, resumable=resumable, **length)
        if verdict.keep:
            self._keep_weights()
        if verdict.action == "pause" or verdict.checkpoint:
            self.checkpoints.save(epoch)
        reporting.halt_if_told(verdict)

    def _keep_weights(self) -> None:
        def write(folder: Path) -> None:
            self.trainer.save_model(str(folder))
            saving.add_tokenizer(folder)

        folders.publish(trial.MODEL, write)


def _planned_epochs(args: Any, state: Any, loader: Any) -> float | None:
    """None for a stream of unknown length."""
    try:
        steps_per_epoch = math.ceil(len(loader) / args.gradient_accumulation_steps)
    except TypeError:
        return None
    return float(state.max_steps / steps_per_epoch if args.max_steps > 0 else args.num_train_epochs)
