"""A MarkupLM classifier. With --stale true its optimiser holds another copy of the model."""

import sys

import tiny
import torch
from transformers import MarkupLMConfig, MarkupLMForSequenceClassification, Trainer

config = MarkupLMConfig(**tiny.SIZES, max_depth=2, xpath_unit_hidden_size=4)
model = MarkupLMForSequenceClassification(config)
optimized = MarkupLMForSequenceClassification(config) if sys.argv[-1] == "true" else model
Trainer(
    model=model,
    args=tiny.arguments(num_train_epochs=10),
    train_dataset=tiny.rows(64, 1),
    eval_dataset=tiny.rows(32, 2),
    compute_metrics=tiny.accuracy,
    optimizers=(torch.optim.AdamW(optimized.parameters(), lr=0.01), None),
).train()
