"""Scripts that can't make a fair trial. The first argument names the mistake."""

import sys

import tiny
import torch
from transformers import Trainer

mistake = sys.argv[1]
model = tiny.classifier()
if mistake == "broken_weights":
    model.classifier.bias.data[0] = float("nan")
own_optimizer = torch.optim.AdamW(model.parameters(), lr=0.5)
trainer = Trainer(
    model=model,
    args=tiny.arguments(num_train_epochs=1),
    train_dataset=tiny.rows(16, 1),
    eval_dataset=None if mistake == "no_evaluation_set" else tiny.rows(8, 2),
    optimizers=(own_optimizer if mistake == "own_optimizer" else None, None),
)
try:
    if mistake == "own_search":
        trainer.hyperparameter_search()
    trainer.train()
    trainer.train()
finally:
    print("the script went on")
