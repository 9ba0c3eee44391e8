"""The metric function raises a TypeError, from inside a handler."""

import tiny
from transformers import Trainer


def compute_metrics(prediction):
    try:
        return {"accuracy": {}["accuracy"]}
    except KeyError:
        return {"accuracy": float(prediction)}


Trainer(
    model=tiny.classifier(),
    args=tiny.arguments(),
    train_dataset=tiny.rows(16, 1),
    eval_dataset=tiny.rows(8, 2),
    compute_metrics=compute_metrics,
).train()
