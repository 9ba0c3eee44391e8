"""Trains with Hugging Face's Trainer, and prints its scores, times and peak memory as JSON.

It pads each batch to its longest text, uses fused AdamW, and neither saves nor logs.
"""

import argparse
import dataclasses
import json
import os
import sys
import tempfile
import time
from typing import Any

import transformers
from harness.examples import Settings, read_examples
from harness.memory import peak_mib

from cpu.peer_tasks import Task, task_for

DATA_KEYS = {"model", "train", "validation", "text", "label", "target", "header", "prefix"}
TASK_KEYS = {"label_names", "problem_type", "max_length", "space", "trials"}
FIXED_ARGUMENTS = {
    "use_cpu": True,
    "optim": "adamw_torch_fused",
    "per_device_eval_batch_size": 32,
    "eval_strategy": "epoch",
    "save_strategy": "no",
    "logging_strategy": "no",
    "report_to": [],
    "disable_tqdm": True,
    "dataloader_pin_memory": False,
}


class Clock(transformers.TrainerCallback):
    def __init__(self) -> None:
        self.first_step_at = 0.0
        self.began_s = self.ended_s = 0.0
        self.epochs: list[dict[str, Any]] = []

    def on_step_begin(self, *_: Any, **__: Any) -> None:
        self.first_step_at = self.first_step_at or time.time()

    def on_epoch_begin(self, *_: Any, **__: Any) -> None:
        self.began_s = time.perf_counter()

    def on_epoch_end(self, *_: Any, **__: Any) -> None:
        self.ended_s = time.perf_counter()

    def on_evaluate(self, *_: Any, **details: Any) -> None:
        train_s, evaluate_s = self.ended_s - self.began_s, time.perf_counter() - self.ended_s
        self.epochs.append(
            {"train_s": train_s, "evaluate_s": evaluate_s, "metrics": dict(details["metrics"])}
        )


def training_arguments(task: Task, folder: str) -> Any:
    given = {key: value for key, value in task.settings.items() if key not in DATA_KEYS | TASK_KEYS}
    if "warmup_ratio" in given:  # Transformers 5 takes a ratio as warmup_steps
        given.setdefault("warmup_steps", given.pop("warmup_ratio"))
    unknown = given.keys() - {field.name for field in dataclasses.fields(task.arguments_class)}
    if unknown:
        sys.exit(f"The Trainer has no setting {', '.join(sorted(unknown))}; leave it out.")
    return task.arguments_class(folder, **FIXED_ARGUMENTS | task.arguments | given)


def new_trainer(settings: Settings, folder: str) -> tuple[Any, Task]:
    train, validation = (read_examples(settings[key], settings) for key in ("train", "validation"))
    task = task_for(settings, train + validation)
    arguments = training_arguments(task, folder)
    transformers.set_seed(arguments.seed)
    trainer = task.trainer_class(
        args=arguments,
        data_collator=task.collator_class(task.tokenizer),
        train_dataset=task.encode(train),
        eval_dataset=task.encode(validation),
        compute_metrics=task.score,
        **{"model_init": task.new_model} if "space" in settings else {"model": task.new_model()},
    )
    trainer.remove_callback(transformers.PrinterCallback)
    return trainer, task


def train(settings: Settings, folder: str) -> dict[str, Any]:
    trainer, clock = new_trainer(settings, folder)[0], Clock()
    trainer.add_callback(clock)
    trainer.train()
    return {"epochs": clock.epochs, "first_step_at": clock.first_step_at}


def suggest(trial: Any, name: str, values: dict[str, list[Any]]) -> Any:
    if "choice" in values:
        return trial.suggest_categorical(name, values["choice"])
    return trial.suggest_float(name, *values["loguniform"], log=True)


def search(settings: Settings, folder: str) -> dict[str, Any]:
    """With Optuna's default sampler and pruner."""
    trainer, task = new_trainer(settings, folder)
    space, clock = settings["space"], Clock()
    trainer.add_callback(clock)
    best = trainer.hyperparameter_search(
        hp_space=lambda trial: {name: suggest(trial, name, space[name]) for name in space},
        compute_objective=lambda metrics: metrics[task.metric],
        n_trials=settings["trials"],
        direction="maximize",
        backend="optuna",
    )
    return {"params": best.hyperparameters, "objective": best.objective, "epochs": clock.epochs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "settings",
        type=json.loads,
        help="a spec's `finetune` block as JSON, with `validation`; "
        "with `space` and `trials` in it too, it runs hyperparameter_search",
    )
    settings = parser.parse_args().settings
    with tempfile.TemporaryDirectory() as folder:
        result = (search if "space" in settings else train)(settings, folder)
    print(json.dumps(result | {"peak_mib": peak_mib(os.getpid()), "cpu_s": time.process_time()}))


if __name__ == "__main__":
    main()
