"""Holds every kind of state that a pause could lose, and stops early by itself after epoch 3."""

import os
import sys

import tiny
import torch
from transformers import EarlyStoppingCallback, Trainer, TrainerCallback

RANKS = int(os.environ.get("WORLD_SIZE", "1"))
ROWS = 48 * RANKS


class ShuffledTrainer(Trainer):
    def _get_train_sampler(self, *_):
        return torch.utils.data.WeightedRandomSampler(torch.ones(ROWS), ROWS)


class Nudge(TrainerCallback):
    def on_train_begin(self, *_, **__):
        self.count = 0

    def on_epoch_end(self, *_, model, **__):
        self.count += 1
        model.classifier.bias.data[0] += 0.01 * self.count


(ShuffledTrainer if "own_sampler" in sys.argv else Trainer)(
    model=tiny.classifier(),
    args=tiny.arguments(
        num_train_epochs=5,
        learning_rate=0.01,
        per_device_train_batch_size=4,
        gradient_accumulation_steps=2,
        eval_strategy="steps",
        eval_steps=3,
        save_strategy="no",
        save_only_model=True,
        metric_for_best_model="loss",
        ddp_backend="gloo" if RANKS > 1 else None,
    ),
    train_dataset=tiny.rows(ROWS, 1),
    eval_dataset=tiny.rows(16, 2),
    callbacks=[EarlyStoppingCallback(5, early_stopping_threshold=9), Nudge()],
).train()
print("the tail ran")
