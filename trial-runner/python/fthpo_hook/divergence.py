"""Ends a trial whose numbers have stopped being finite."""

from __future__ import annotations

import math

from . import runner

# Loss scaling starts at 2**16 and halves at each skipped step, so by now it can't be the cause.
SKIPPED_STEPS_LIMIT = 50


class DivergenceWatch:
    def __init__(self) -> None:
        self.skipped_steps = 0

    def check(self, step: int, values: dict[str, float], *, loss_is_scaled: bool) -> bool:
        """True for a sound step; False for one that fp16's loss scaling skips."""
        name = next((name for name, value in values.items() if not math.isfinite(value)), None)
        self.skipped_steps = self.skipped_steps + 1 if name else 0
        if name and (not loss_is_scaled or self.skipped_steps >= SKIPPED_STEPS_LIMIT):
            runner.say(f"At step {step} the {name} is {values[name]}.")
            runner.fail("diverged", f"the {name} is no longer finite")
        return name is None
