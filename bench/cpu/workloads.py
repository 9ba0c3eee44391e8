"""The data sets and models of the CPU rows."""

import random
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.examples import Example, Settings, encode_inputs, read_examples
from harness.setting import Setting

DRAWS = 200

SETS: dict[str, tuple[str, Settings]] = {
    "esnli": ("esnli/dev.csv", {"text": ["premise", "hypothesis"]}),
    "banking77": ("banking77/train.csv", {"label": "category"}),
    "pubmedqa": (
        "pubmedqa/pqal.jsonl",
        {"text": ["question", "context"], "label": "final_decision"},
    ),
    "stsb": ("stsb/stsb-en-train.csv", {"header": False, "text": [1, 2], "label": 3}),
    "e2e-nlg": ("e2e-nlg/devset.csv", {"text": "mr", "target": "ref"}),
}


@dataclass(frozen=True)
class Model:
    name: str
    hub_name: str | None
    """None for DeBERTa-v3-base's shape, with random weights."""
    is_base: bool = False


MINILM = Model("MiniLM", "sentence-transformers/all-MiniLM-L6-v2")
BERT = Model("BERT-base", "google-bert/bert-base-uncased", is_base=True)
DISTILBERT = Model("DistilBERT", "distilbert/distilbert-base-uncased", is_base=True)
ROBERTA = Model("RoBERTa-base", "FacebookAI/roberta-base", is_base=True)
XLM_ROBERTA = Model("XLM-RoBERTa-base", "FacebookAI/xlm-roberta-base", is_base=True)
DEBERTA = Model("DeBERTa-v3-base (random weights)", None, is_base=True)
T5 = Model("T5-small", "google-t5/t5-small")


def shuffled_examples(setting: Setting, name: str) -> list[Example]:
    file, columns = SETS[name]
    examples = read_examples(setting.data / file, columns)
    random.Random(0).shuffle(examples)
    return examples


def task_settings(name: str, examples: list[Example]) -> Settings:
    """What a few of the set's rows would not show."""
    if "target" in examples[0]:
        return {"generation_max_length": 2}
    if name == "stsb":
        return {"problem_type": "regression"}
    names = sorted({example["label"] for example in examples})
    return {"problem_type": "single_label_classification", "label_names": names}


def load_tokenizer(source: str) -> Any:
    import transformers

    return transformers.AutoTokenizer.from_pretrained(source)


def write_deberta(folder: Path, tiny: bool) -> None:
    """The GPU rows' model, with BERT's tokenizer so that it can read real texts."""
    from workload import Row

    model = Row("deberta", long=False, batch=1, tiny=tiny).new_model()
    tokenizer = load_tokenizer(str(BERT.hub_name))
    if tiny:
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def model_source(setting: Setting, model: Model) -> str:
    if model.hub_name:
        return model.hub_name
    write_deberta(setting.folder / "deberta", setting.toy)
    return str(setting.folder / "deberta")


def token_counts(source: str, examples: list[Example]) -> list[int]:
    """Of each input."""
    return [len(ids) for ids in encode_inputs(load_tokenizer(source), examples, {})["input_ids"]]


def target_counts(source: str, examples: list[Example]) -> list[int]:
    return token_counts(source, [{"text": example["target"]} for example in examples])


def step_tokens(lengths: list[int], batch: int) -> tuple[float, float]:
    """A batch's mean tokens, without and with padding."""
    longest = [max(lengths[first : first + batch]) for first in range(0, len(lengths), batch)]
    return sum(lengths) / len(longest), batch * statistics.fmean(longest)


def typical_rows(source: str, examples: list[Example], batch: int, steps: int) -> list[Example]:
    """Of many random draws, the one whose tokens and padding are nearest to the mean of all."""
    sides = [token_counts(source, examples)]
    if "target" in examples[0]:
        sides.append(target_counts(source, examples))
    chance = random.Random(0)
    draws = [chance.sample(range(len(examples)), batch * steps) for _ in range(DRAWS)]

    def shape(rows: list[int]) -> list[float]:
        return [size for side in sides for size in step_tokens([side[row] for row in rows], batch)]

    means = [statistics.fmean(values) for values in zip(*map(shape, draws))]

    def distance(rows: list[int]) -> float:
        return sum(abs(value / mean - 1) for value, mean in zip(shape(rows), means))

    return [examples[row] for row in min(draws, key=distance)]
