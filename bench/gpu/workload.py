"""The rows of the GPU benchmark, and the models and texts that every side trains on."""

import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
PAD_ID, CLS_ID, SEP_ID = 0, 2, 3
CLASSES = 3
LEARNING_RATE = 2e-5

BASE = {
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "intermediate_size": 3072,
}
TINY = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "vocab_size": 300,
}
ARCHITECTURES: dict[str, dict[str, Any]] = {
    "bert": {"model_type": "bert", "vocab_size": 30522},
    "deberta": {
        "model_type": "deberta-v2",
        "vocab_size": 128100,
        "type_vocab_size": 0,
        "relative_attention": True,
        "position_biased_input": False,
        "position_buckets": 256,
        "pos_att_type": ["p2c", "c2p"],
        "norm_rel_ebd": "layer_norm",
        "share_att_key": True,
    },
}


@dataclass(frozen=True)
class Example:
    ids: list[int]
    label: int


@dataclass(frozen=True)
class Row:
    architecture: str
    long: bool
    batch: int
    tiny: bool = False
    """A toy size that only shows that the benchmark works."""

    @property
    def name(self) -> str:
        return f"{self.architecture}-{'long' if self.long else 'short'}-{self.batch}"

    @property
    def steps(self) -> int:
        """Of one epoch. Every side warms up for one, and is timed on the next."""
        return 2 if self.tiny else 40 if self.long else 200

    @property
    def max_length(self) -> int:
        return (512 if self.long else 128) // (8 if self.tiny else 1)

    @property
    def config(self) -> dict[str, Any]:
        config = BASE | ARCHITECTURES[self.architecture] | (TINY if self.tiny else {})
        return config | {"pooler_hidden_size": config["hidden_size"]}

    @property
    def used_words(self) -> int:
        return min(30000, int(self.config["vocab_size"]))

    def examples(self) -> list[Example]:
        """Short texts have 38 tokens on average, with the long tail of real sentence pairs."""
        draw = random.Random(0)
        words = range(len(SPECIAL_TOKENS), self.used_words)

        def example(index: int) -> Example:
            length = self.max_length if self.long else round(draw.lognormvariate(3.55, 0.45))
            body = draw.choices(words, k=max(1, min(length, self.max_length) - 2))
            return Example([CLS_ID, *body, SEP_ID], index % CLASSES)

        return [example(index) for index in range(self.steps * self.batch)]

    def new_model(self) -> Any:
        import torch
        import transformers

        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(**self.config, num_labels=CLASSES)
        classifier: Any = transformers.AutoModelForSequenceClassification
        return classifier.from_config(config)


ROWS = [
    Row(architecture, long, batch)
    for long, batch in [(False, 16), (False, 32), (True, 32)]
    for architecture in ARCHITECTURES
]


def write_model(row: Row, folder: Path) -> None:
    """Random weights, and a vocabulary in which the word w123 is token 123."""
    row.new_model().save_pretrained(folder)
    words = [f"w{token}" for token in range(len(SPECIAL_TOKENS), row.used_words)]
    (folder / "vocab.txt").write_text("\n".join(SPECIAL_TOKENS + words) + "\n")
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer"}')


def write_examples(examples: list[Example], path: Path) -> None:
    with path.open("w") as file:
        for example in examples:
            text = " ".join(f"w{token}" for token in example.ids[1:-1])
            print(json.dumps({"text": text, "label": f"class {example.label}"}), file=file)
