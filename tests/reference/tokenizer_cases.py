"""Texts and small tokenizers that the tokenizer checks and fixtures share."""

import io
import json
import random
import tempfile
from pathlib import Path

import sentencepiece
from sentencepiece import sentencepiece_model_pb2

EDGE_TEXTS = [
    "",
    " ",
    " \t\r\n ",
    "Hello, world!",
    "  Two spaces lead,   three follow a comma, and one trails. ",
    "It's what they've said: I'm sure you'll see, we'd go, DON'T.",
    "line one\nline two\r\n\r\nline\tthree\n",
    "Café, naïve, Ångström, İstanbul, STRAẞE, ΟΔΟΣ, ǅ",
    "Cafe\u0301 and a\u0323\u0308, \u0301 alone",
    "😀 👍🏽 👩\u200d👩\u200d👧 🇸🇪🇫🇮 ❤\ufe0f 1\ufe0f\u20e3 🫠",
    "中文没有空格。日本語のテキスト、ｶﾞｷﾞ。한국어 문장 \u1112\u1161\u11ab 𠀀",
    "مرحبا بِالعالم، שָׁלוֹם नमस्ते ภาษาไทย Привет",
    "bell\x07 delete\x7f next\x85line form\x0cfeed \x1c\x1f soft\u00adhyphen \ufffd",
    "\ufeffmark zero\u200bwidth no\u00a0break wide\u3000space \u2028 \u180e \ue000",
    "ﬁne \uff26\uff35\uff2c\uff2c ½ x² ™ … „quoted“ — ¿qué? \u00b4 ¨",
    "3.14159 1,000,000 $5 50% a+b=c <tag> user@example.org C:\\dir ~`^|",
    "[CLS] a [MASK] b[SEP]c [mask] [UNK][UNK] [PAD",
    "<s> a <mask> b</s>c  <mask>  <unk><unk> <pad> <extra_id_0> x<extra_id_12>",
    "▁marked ▁▁ twice▁ ##piece Ġ",
    "NewWord, a newword and renewwords; x <tail>  y",
    "wait . what ? no , it 's ' fine ' n't",
    "a" * 100 + " " + "a" * 101,
    "ab" * 90,
]

PROSE = """\
The search tries many settings and keeps the model that scores best on the validation rows.
A tokenizer cuts each text into pieces, and a model learns one vector for every piece it knows.
It's what they've said: I'm sure you'll see that small batches train slowly, and we'd not wait.
Hello, world! Two lines lead, three follow, and one trails behind the other words in this line.
Café owners in İstanbul and Zürich wrote naïve reviews; 3.14 or 1,000 of them cost $5 each.
中文没有空格。日本語のテキスト。Привет, мир! 😀 aaaa abab ababab fine full""".splitlines()


def random_texts(count, seed):
    """Short mixtures of the edge texts' words and characters."""
    draw = random.Random(seed)
    parts = [word for text in EDGE_TEXTS[:-2] for word in text.split(" ")]
    parts += [*"".join(EDGE_TEXTS[:-2]), *" " * 200]
    return ["".join(draw.choices(parts, k=draw.randint(1, 12))) for _ in range(count)]


def write_json(path, value):
    path.write_text(json.dumps(value, ensure_ascii=False, separators=(",", ":")) + "\n")


def model_folder(path, model_type, **tokenizer_config):
    path.mkdir(parents=True)
    write_json(path / "config.json", {"model_type": model_type})
    if tokenizer_config:
        write_json(path / "tokenizer_config.json", tokenizer_config)
    return path


def train_sentencepiece(path, texts, size, rules=None, **options):
    """`rules` maps texts to their replacements; without it the map is SentencePiece's NFKC."""
    model = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch:
        if rules:
            table = Path(scratch) / "rules.tsv"
            codes = [[" ".join(f"{ord(c):X}" for c in side) for side in r] for r in rules.items()]
            table.write_text("".join("\t".join(row) + "\n" for row in codes))
            options["normalization_rule_tsv"] = str(table)
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=model,
            vocab_size=size,
            hard_vocab_limit=False,
            num_threads=1,
            minloglevel=2,
            **options,
        )
    proto = sentencepiece_model_pb2.ModelProto.FromString(model.getvalue())
    proto.normalizer_spec.ClearField("normalization_rule_tsv")
    path.write_bytes(proto.SerializeToString())


def make_deberta(path, texts, size, rules=None, **config):
    """DeBERTa-v3's published layout: spm.model alone, with [MASK] added after its pieces."""
    model_folder(path, "deberta-v2", **{"do_lower_case": False, "vocab_type": "spm", **config})
    ids = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3}
    names = {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
    train_sentencepiece(path / "spm.model", texts, size, rules, **ids, **names)
    return path
