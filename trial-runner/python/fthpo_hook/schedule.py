"""When a Trainer evaluates."""

from __future__ import annotations

from typing import Any

from . import trial


def _has_own_schedule(args: Any) -> bool:
    strategy = getattr(args, "eval_strategy", None) or args.evaluation_strategy
    return bool(strategy != "no")


def _decide(args: Any, control: Any, evaluates: bool) -> None:
    # The best model can be loaded at the end only if each evaluation had its checkpoint.
    if args.load_best_model_at_end and evaluates != control.should_evaluate:
        control.should_save = evaluates
    control.should_evaluate = evaluates


def is_spread_point(step: int, steps: int) -> bool:
    """Whether one of the spec's `evaluations` falls on this step."""
    return step * trial.EVALUATIONS // steps > (step - 1) * trial.EVALUATIONS // steps


def after_step(args: Any, state: Any, control: Any) -> None:
    if trial.EVALUATIONS:
        _decide(args, control, is_spread_point(state.global_step, state.max_steps))


def after_epoch(args: Any, control: Any, *, is_evaluated: bool) -> None:
    """The last weights are always evaluated, even where a schedule by steps misses them."""
    if control.should_training_stop and not is_evaluated:
        _decide(args, control, True)
    elif trial.EVALUATIONS:
        _decide(args, control, False)
    elif not _has_own_schedule(args) and not is_evaluated:
        _decide(args, control, True)
