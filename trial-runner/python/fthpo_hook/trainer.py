"""Adapts transformers.Trainer and its subclasses."""

from __future__ import annotations

import contextlib
from typing import Any, Mapping

from . import arguments, effects, redirects, reporting, runner, saving, trial
from .patching import Method, replace_argument, wrap, wrap_family
from .training_run import TrainingRun


def _callbacks(trainer: Any) -> list[Any]:
    callbacks: list[Any] = trainer.callback_handler.callbacks
    return callbacks


def _run_of(trainer: Any) -> TrainingRun | None:
    return next((run for run in _callbacks(trainer) if isinstance(run, TrainingRun)), None)


def _init(original: Method, trainer: Any, /, *args: Any, **kwargs: Any) -> None:
    """Arguments may have been changed since they were built, or loaded from a file."""
    given = kwargs.get("args", args[1] if len(args) > 1 else None)
    if given is not None:
        arguments.confine(given)
    original(trainer, *args, **kwargs)


def _check_start(trainer: Any) -> None:
    reporting.begin_run("Train once; `confirm` in the spec repeats the best trials with new seeds.")
    if trainer.eval_dataset is None and trial.OBJECTIVE.startswith("eval_"):
        runner.fail(
            "no_metric",
            f"the objective {trial.OBJECTIVE} needs an evaluation set, and the Trainer has none. "
            "Pass it eval_dataset, or rank by train_loss.",
        )
    arguments.confine(trainer.args)
    effects.check_arguments(trainer.args)


def _train(original: Method, trainer: Any, /, *args: Any, **kwargs: Any) -> Any:
    _check_start(trainer)
    saving.Script.has_trained = True
    run = TrainingRun(trainer)
    own = run.checkpoints.resumed_from

    def choose_checkpoint(asked: Any) -> str | None:
        if asked and not own:
            runner.say("Each trial starts fresh, so resume_from_checkpoint is ignored.")
        return str(own) if own else None

    if own or args or "resume_from_checkpoint" in kwargs:
        args = replace_argument(args, kwargs, "resume_from_checkpoint", choose_checkpoint)
    if own:
        arguments.assign(trainer.args, eval_on_start=False)
    # After the callback that follows the script's schedule, and before the script's own.
    _callbacks(trainer).insert(1, run)
    try:
        return original(trainer, *args, **kwargs)
    finally:
        _callbacks(trainer).remove(run)


def _search(_original: Method, /, *_args: Any, **_kwargs: Any) -> None:
    runner.refuse(
        "the script calls hyperparameter_search(), and a trial can't hold a search of its own. "
        "Call train() in its place, and move the ranges to the spec's space."
    )


def _training_step(original: Method, trainer: Any, /, *args: Any, **kwargs: Any) -> Any:
    loss = original(trainer, *args, **kwargs)
    run = _run_of(trainer)
    if run:
        run.add_loss(loss.detach().float())
    return loss


def _after_step(original: Method, trainer: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Around the Trainer's logging, evaluating and saving, after each step and each epoch."""
    run = _run_of(trainer)
    if not run:
        return original(trainer, *args, **kwargs)
    gradient_norm = 0.0
    with contextlib.suppress(TypeError, IndexError):  # Passed since 4.38, and not always.
        gradient_norm = float(args[1])
    run.check_step(gradient_norm)
    result = original(trainer, *args, **kwargs)
    run.conclude_step()
    return result


def _record(trainer: Any, metrics: dict[str, float], dataset: Any) -> None:
    """A score ranks the trial only if it comes from training, and not from some other data."""
    run, own = _run_of(trainer), trainer.eval_dataset
    of_own_set = dataset is None or dataset is own or own is None or isinstance(own, dict)
    can_rank = of_own_set or trial.OBJECTIVE not in metrics
    if run and run.is_training and trainer.state.global_step > 0 and can_rank:
        run.add_evaluation(metrics, of_own_set=of_own_set)
    else:
        reporting.report_unranked(trainer.state.epoch or 0, metrics)


def _evaluate(original: Method, trainer: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Subclasses add metrics to the result or only to the log, so both are read."""
    logged = len(trainer.state.log_history)
    result = original(trainer, *args, **kwargs)
    metrics = {}
    for values in [*trainer.state.log_history[logged:], result]:
        metrics.update(reporting.numbers_in(values) if isinstance(values, Mapping) else {})
    metrics.pop("step", None)
    _record(trainer, metrics, args[0] if args else kwargs.get("eval_dataset"))
    return result


def _predict(original: Method, trainer: Any, /, *args: Any, **kwargs: Any) -> Any:
    result = original(trainer, *args, **kwargs)
    metrics = reporting.numbers_in(getattr(result, "metrics", None) or {})
    if not _run_of(trainer) and any(name.endswith("_loss") for name in metrics):
        reporting.report_unranked(trainer.state.epoch or 0, metrics)
    return result


def _save_model(original: Method, trainer: Any, /, *args: Any, **kwargs: Any) -> Any:
    if args or "output_dir" in kwargs:
        args = replace_argument(args, kwargs, "output_dir", redirects.for_writing)
    return original(trainer, *args, **kwargs)


def install(module: Any) -> None:
    wrap(module.Trainer, "__init__", _init)
    wrap_family(
        module.Trainer,
        {
            "train": _train,
            "hyperparameter_search": _search,
            "training_step": _training_step,
            "_maybe_log_save_evaluate": _after_step,
            "evaluate": _evaluate,
            "predict": _predict,
            "save_model": _save_model,
            "push_to_hub": saving.skip_push,
        },
    )
