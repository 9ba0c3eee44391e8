"""Scores trials' saved models in Transformers: score_saved.py ROWS TRIAL/settings.json..."""

import json
import sys
from pathlib import Path

import torch
import transformers as hf
from write_references import encode


def load(kind, folder):
    model, report = kind.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values()), f"{folder} didn't load cleanly: {report}"
    return model, hf.AutoTokenizer.from_pretrained(folder)


def share(matches):
    return sum(matches) / len(matches)


def score_classifier(folder, rows, settings):
    model, tokenizer = load(hf.AutoModelForSequenceClassification, folder)
    has_classes = model.config.problem_type == "single_label_classification"
    examples = [encode(tokenizer, row, settings) for row in rows]
    for example in examples if has_classes else []:
        example["labels"] = model.config.label2id[str(example["labels"])]
    batch = hf.DataCollatorWithPadding(tokenizer)(examples)
    output = model(**batch)
    scores = {"eval_loss": output.loss.item()}
    if has_classes:
        scores["eval_accuracy"] = share((output.logits.argmax(1) == batch["labels"]).tolist())
    return scores


def score_generator(folder, rows, settings):
    model, tokenizer = load(hf.AutoModelForSeq2SeqLM, folder)
    batch = hf.DataCollatorForSeq2Seq(tokenizer)([encode(tokenizer, row, settings) for row in rows])
    outputs = model.generate(batch["input_ids"], attention_mask=batch["attention_mask"])
    texts = tokenizer.batch_decode(outputs, skip_special_tokens=True)
    saved = (folder / "predictions.jsonl").read_text().splitlines()
    assert texts == [json.loads(line)["prediction"] for line in saved], f"{folder}: {texts}"
    return {"eval_loss": model(**batch).loss.item()}


if __name__ == "__main__":
    rows = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    scores = {}
    for path in map(Path, sys.argv[2:]):
        settings = json.loads(path.read_text())
        score = score_generator if "target" in settings else score_classifier
        with torch.no_grad():
            scores[path.parent.name] = score(path.parent / "model", rows, settings)
    print(json.dumps(scores))
