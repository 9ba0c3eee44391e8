"""For each task, what Transformers needs: the model, the labels, the padding and the score."""

from typing import Any

import numpy as np
import torch
import transformers
from harness.examples import Example, Settings, encode_inputs


class Task:
    trainer_class: Any = transformers.Trainer
    arguments_class: Any = transformers.TrainingArguments
    model_class: Any = transformers.AutoModelForSequenceClassification
    collator_class: Any = transformers.DataCollatorWithPadding
    metric = "eval_loss"

    def __init__(self, settings: Settings, examples: list[Example]) -> None:
        self.settings = settings
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(settings["model"])
        self.head: dict[str, Any] = {}
        self.arguments: dict[str, Any] = {}

    def labels(self, examples: list[Example]) -> list[Any]:
        raise NotImplementedError

    def score(self, predicted: Any) -> dict[str, float]:
        return {}

    def new_model(self) -> Any:
        name = self.settings["model"]
        return self.model_class.from_pretrained(name, dtype=torch.float32, **self.head)

    def encode(self, examples: list[Example]) -> list[dict[str, Any]]:
        columns = dict(encode_inputs(self.tokenizer, examples, self.settings))
        columns["labels"] = self.labels(examples)
        return [dict(zip(columns, values)) for values in zip(*columns.values())]


class Classification(Task):
    metric = "eval_accuracy"

    def __init__(self, settings: Settings, examples: list[Example]) -> None:
        super().__init__(settings, examples)
        names = settings.get("label_names") or sorted({str(one["label"]) for one in examples})
        self.classes = {name: index for index, name in enumerate(names)}
        self.head = {"num_labels": len(names), "ignore_mismatched_sizes": True}

    def labels(self, examples: list[Example]) -> list[Any]:
        return [self.classes[str(example["label"])] for example in examples]

    def score(self, predicted: Any) -> dict[str, float]:
        right = predicted.predictions.argmax(-1) == predicted.label_ids
        return {"accuracy": float(right.mean())}


class Regression(Task):
    metric = "eval_pearson"

    def __init__(self, settings: Settings, examples: list[Example]) -> None:
        super().__init__(settings, examples)
        self.head = {"num_labels": 1, "ignore_mismatched_sizes": True}

    def labels(self, examples: list[Example]) -> list[Any]:
        return [float(example["label"]) for example in examples]

    def score(self, predicted: Any) -> dict[str, float]:
        values, labels = predicted.predictions.ravel(), predicted.label_ids
        return {
            "pearson": float(np.corrcoef(values, labels)[0, 1]),
            "mse": float(np.mean((values - labels) ** 2)),
        }


class TextToText(Task):
    """Generates, so that the time is counted, but scores only the loss."""

    trainer_class = transformers.Seq2SeqTrainer
    arguments_class = transformers.Seq2SeqTrainingArguments
    model_class = transformers.AutoModelForSeq2SeqLM
    collator_class = transformers.DataCollatorForSeq2Seq

    def __init__(self, settings: Settings, examples: list[Example]) -> None:
        super().__init__(settings, examples)
        self.arguments = {"predict_with_generate": True}

    def labels(self, examples: list[Example]) -> list[Any]:
        targets = [example["target"] for example in examples]
        return list(self.tokenizer(text_target=targets)["input_ids"])


def task_for(settings: Settings, examples: list[Example]) -> Task:
    if "target" in settings:
        return TextToText(settings, examples)
    is_regression = settings.get("problem_type") == "regression"
    return (Regression if is_regression else Classification)(settings, examples)
