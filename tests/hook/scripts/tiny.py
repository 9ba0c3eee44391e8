"""What the test scripts share: a task and a model small enough to train in a moment."""

import torch
from transformers import BertConfig, BertForSequenceClassification, TrainingArguments

SIZES = {
    "vocab_size": 25,
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}


def rows(count, seed):
    """The label says whether the first token is odd."""
    generator = torch.Generator().manual_seed(seed)
    tokens = torch.randint(5, 13, (count, 4), generator=generator)
    return [{"input_ids": ids.tolist(), "labels": int(ids[0]) % 2} for ids in tokens]


def classifier(**settings):
    return BertForSequenceClassification(BertConfig(**SIZES, **settings))


def arguments(kind=TrainingArguments, **settings):
    quiet = {"output_dir": "out", "use_cpu": True, "report_to": "none", "disable_tqdm": True}
    return kind(**{"num_train_epochs": 2, **quiet, **settings})


def accuracy(prediction):
    return {"accuracy": (prediction.predictions.argmax(-1) == prediction.label_ids).mean()}
