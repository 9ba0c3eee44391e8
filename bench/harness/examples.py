"""Reads and writes labelled texts. Settings are those of a spec's `finetune` block."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Settings = dict[str, Any]
Example = dict[str, Any]
"""`text`, any `text_pair`, and `label` or `target`, as in a winner's predictions."""


def read_records(path: Path, has_header: bool) -> list[dict[Any, Any]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        if path.suffix == ".jsonl":
            return [json.loads(line) for line in file]
        dialect = "excel-tab" if path.suffix == ".tsv" else "excel"
        if has_header:
            return list(csv.DictReader(file, dialect=dialect))
        return [dict(enumerate(row, 1)) for row in csv.reader(file, dialect)]


def read_examples(path: Path | str, settings: Settings) -> list[Example]:
    text = settings.get("text", "text")
    texts = text if isinstance(text, list) else [text]
    answer = "target" if "target" in settings else "label"
    columns = dict(zip(["text", "text_pair"], texts)) | {answer: settings.get(answer, answer)}
    records = read_records(Path(path), settings.get("header", True))
    return [{name: record[column] for name, column in columns.items()} for record in records]


def write_files(folder: Path, train: list[Example], validation: list[Example]) -> Settings:
    """Returns the settings that name the files and their columns."""
    answer = "target" if "target" in train[0] else "label"
    return {
        "train": write_examples(folder / "train.jsonl", train),
        "validation": write_examples(folder / "validation.jsonl", validation),
        "text": ["text", "text_pair"] if "text_pair" in train[0] else "text",
        answer: answer,
    }


def write_examples(path: Path, examples: Iterable[Example]) -> str:
    path.write_text("".join(json.dumps(example) + "\n" for example in examples))
    return str(path)


def encode_inputs(tokenizer: Any, examples: list[Example], settings: Settings) -> Any:
    texts = [settings.get("prefix", "") + example["text"] for example in examples]
    pairs = [example["text_pair"] for example in examples] if "text_pair" in examples[0] else None
    return tokenizer(texts, pairs, truncation=True, max_length=settings.get("max_length", 512))
