"""An ordinary Trainer script. It knows nothing of fthpo, and runs by itself too."""

from pathlib import Path

from datasets import load_dataset
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    EvalPrediction,
    HfArgumentParser,
    Trainer,
    TrainingArguments,
)

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DATA = Path(__file__).resolve().parent.parent / "quickstart" / "tickets.csv"


def accuracy(prediction: EvalPrediction) -> dict[str, float]:
    return {"accuracy": (prediction.predictions.argmax(-1) == prediction.label_ids).mean()}


(args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
tokenizer = AutoTokenizer.from_pretrained(MODEL)
with args.main_process_first():
    rows = load_dataset("csv", data_files=str(DATA), split="train").class_encode_column("label")
    rows = rows.map(lambda batch: tokenizer(batch["text"], truncation=True), batched=True)
    splits = rows.train_test_split(test_size=0.2, seed=0)

labels = dict(enumerate(rows.features["label"].names))
trainer = Trainer(
    model=AutoModelForSequenceClassification.from_pretrained(MODEL, id2label=labels),
    args=args,
    train_dataset=splits["train"],
    eval_dataset=splits["test"],
    processing_class=tokenizer,
    compute_metrics=accuracy,
)
trainer.train()
