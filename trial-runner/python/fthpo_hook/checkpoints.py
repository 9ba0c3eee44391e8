"""Pausing a Trainer so that it resumes exactly as if it had gone on.

checkpoint/epoch-E/ holds the Trainer's own checkpoint, and each rank's pickle of what that leaves
out: the counters of callbacks, and the generators as they were when the epoch's order was drawn.
"""

from __future__ import annotations

import numbers
import pickle
import sys
import time
from pathlib import Path
from typing import Any

from . import folders, ranks, runner, seeding, trial
from .arguments import assign

# What makes the Trainer write everything, and leave the script's own checkpoints alone.
FULL_SAVE = {"save_only_model": False, "save_total_limit": None, "save_strategy": "no"}
# Loading is watched for random draws over this many steps.
WATCHED_STEPS = 20
# One that none of PyTorch's own loaders has.
LOADER_PRIORITY = 15


def _folder(epoch: float) -> Path:
    return trial.CHECKPOINTS / f"epoch-{epoch!r}"


def _is_counter(value: Any) -> bool:
    if isinstance(value, list):
        return all(isinstance(item, numbers.Number) for item in value)
    return isinstance(value, numbers.Number)


def _stateful_callbacks(trainer: Any) -> list[Any]:
    """The script's own, and early stopping. restore_callback_states_from_checkpoint would do the
    last alone, and only since 4.41."""
    return [
        callback
        for callback in trainer.callback_handler.callbacks
        if hasattr(callback, "early_stopping_patience")
        or not type(callback).__module__.startswith(("transformers.", __package__))
    ]


def _let_cpu_ranks_load() -> None:
    """Transformers 4 loads a CPU rank's optimiser onto "cpu:0", which PyTorch doesn't know."""
    sys.modules["torch"].serialization.register_package(
        LOADER_PRIORITY,
        lambda _storage: None,
        lambda storage, place: storage if place.startswith("cpu:") else None,
    )


class Checkpoints:
    def __init__(self, trainer: Any) -> None:
        self.trainer = trainer
        self.epoch_start_random = b""
        self.random_before_loading = b""
        self.watched_steps = 0
        self.loading_is_random = False
        found = sorted(_folder(trial.FROM_EPOCH).glob("checkpoint-*"))
        self.resumed_from: Path | None = found[0] if found and trial.FROM_EPOCH > 0 else None
        self.is_restored = self.resumed_from is None
        if self.resumed_from:
            _let_cpu_ranks_load()

    def on_epoch_begin(self) -> None:
        if not self.is_restored:
            self._restore()
        self.epoch_start_random = seeding.capture()
        self.random_before_loading = b""

    def before_loading(self) -> None:
        if self.watched_steps < WATCHED_STEPS:
            self.random_before_loading = seeding.capture()

    def after_loading(self) -> None:
        if self.random_before_loading:
            self.loading_is_random |= seeding.capture() != self.random_before_loading
            self.random_before_loading = b""
            self.watched_steps += 1

    def can_resume(self, *, at_epoch_end: bool) -> bool:
        """Inside an epoch, a batch that was loaded ahead is lost, with its random draws."""
        args = self.trainer.args
        if getattr(args, "dataloader_persistent_workers", False) or args.auto_find_batch_size:
            return False
        if at_epoch_end:
            return True
        loading_is_plain = self.watched_steps > 0 and not self.loading_is_random
        return loading_is_plain and args.dataloader_num_workers == 0 and not args.ignore_data_skip

    def save(self, epoch: float) -> None:
        started_s = time.monotonic()
        folders.publish(_folder(epoch), self._write)
        if not ranks.leads():
            return
        runner.send("notes", checkpoint_epoch=epoch, save_s=time.monotonic() - started_s)
        for older in set(trial.CHECKPOINTS.iterdir()) - {_folder(epoch)}:
            folders.remove(older)

    def _write(self, folder: Path) -> None:
        args = self.trainer.args
        settings = {name: value for name, value in FULL_SAVE.items() if hasattr(args, name)}
        settings["output_dir"] = str(folder)
        before = {name: getattr(args, name) for name in settings}
        assign(args, **settings)
        try:
            self.trainer._save_checkpoint(self.trainer.model_wrapped, None)
        finally:
            assign(args, **before)
        counters = [
            {name: value for name, value in vars(callback).items() if _is_counter(value)}
            for callback in _stateful_callbacks(self.trainer)
        ]
        extras = pickle.dumps((counters, self.epoch_start_random))
        (folder / f"rank-{ranks.rank()}.pickle").write_bytes(extras)

    def _restore(self) -> None:
        """After on_train_begin, in which callbacks reset themselves."""
        self.is_restored = True
        extras = _folder(trial.FROM_EPOCH) / f"rank-{ranks.rank()}.pickle"
        counters, epoch_start_random = pickle.loads(extras.read_bytes())
        for callback, values in zip(_stateful_callbacks(self.trainer), counters):
            vars(callback).update(values)
        state = self.trainer.state
        if state.best_model_checkpoint and not Path(state.best_model_checkpoint).exists():
            state.best_model_checkpoint = None  # It couldn't win, so it was deleted meanwhile.
        # The Trainer puts its own record of the generators in place once the order is drawn.
        if trial.FROM_EPOCH.is_integer():
            self.trainer._load_rng_state(str(self.resumed_from))
        else:
            seeding.restore(epoch_start_random)
