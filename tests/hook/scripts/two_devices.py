"""A multi-label loss whose weights are left on another device. `meta` stands in for a GPU."""

import tiny
import torch
from transformers import Trainer

LABEL_WEIGHTS = torch.ones(3, device="meta")


class WeightedTrainer(Trainer):
    def compute_loss(self, model, inputs, **_):
        labels = inputs.pop("labels")
        logits = model(**inputs).logits
        losses = torch.nn.BCEWithLogitsLoss(reduction="none")(logits, labels)
        return (losses * LABEL_WEIGHTS).mean()


rows = [{**row, "labels": [float(row["labels"]), 0.0, 1.0]} for row in tiny.rows(16, 1)]
WeightedTrainer(
    model=tiny.classifier(num_labels=3, problem_type="multi_label_classification"),
    args=tiny.arguments(),
    train_dataset=rows,
    eval_dataset=rows,
).train()
