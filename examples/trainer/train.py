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
DATA = Path(__file__).resolve().parent.parent / "quickstart"
FILES = {split: str(DATA / f"{split}.csv") for split in ("train", "validation")}


def accuracy(prediction: EvalPrediction) -> dict[str, float]:
    return {"accuracy": (prediction.predictions.argmax(-1) == prediction.label_ids).mean()}


(args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
tokenizer = AutoTokenizer.from_pretrained(MODEL)
with args.main_process_first():
    rows = load_dataset("csv", data_files=FILES)
    teams = sorted(rows["train"].unique("team"))
    rows = rows.map(
        lambda row: {
            **tokenizer(row["message"], truncation=True),
            "label": teams.index(row["team"]),
        }
    )

trainer = Trainer(
    model=AutoModelForSequenceClassification.from_pretrained(
        MODEL, id2label=dict(enumerate(teams))
    ),
    args=args,
    train_dataset=rows["train"],
    eval_dataset=rows["validation"],
    processing_class=tokenizer,
    compute_metrics=accuracy,
)
trainer.train()
