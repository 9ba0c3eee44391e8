"""Times fthpo's own trainer on a row."""

import os
from pathlib import Path

from harness import direct
from workload import CLASSES, LEARNING_RATE, Row, write_examples, write_model


def step_ms(row: Row, trainer: Path, folder: Path, device: str) -> float:
    """Of the second epoch, with its small evaluation, before which the GPU may still be busy."""
    examples = row.examples()
    write_model(row, folder / "model")
    write_examples(examples, folder / "train.jsonl")
    write_examples(examples[:CLASSES], folder / "validation.jsonl")
    settings = {
        "model": str(folder / "model"),
        "train": "train.jsonl",
        "validation": "validation.jsonl",
        "max_length": row.max_length,
        "per_device_train_batch_size": row.batch,
        "learning_rate": LEARNING_RATE,
        "num_train_epochs": 2,
    }
    gpus = os.getenv("CUDA_VISIBLE_DEVICES", "0") if device == "cuda" else ""
    second = direct.train(trainer, settings, folder, gpus).epochs[1]
    return float(second["train_s"] + second["evaluate_s"]) * 1000 / row.steps
