"""The least that a Trainer script can be. scripts/check-packages runs it under each install."""

import tiny
from transformers import Trainer

Trainer(
    model=tiny.classifier(),
    args=tiny.arguments(),
    train_dataset=tiny.rows(32, 1),
    eval_dataset=tiny.rows(16, 2),
).train()
