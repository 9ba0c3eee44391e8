"""Compares fthpo's token ids with Transformers' on real tokenizers, and the CPU time of both.

Usage: check_tokenizers.py BUILD_DIR DATA_DIR [NAME...]

It encodes every field of the CSV, TSV and JSON Lines files under DATA_DIR, awkward texts, and
every Unicode character. It needs the Hub. Names choose among the tokenizers.
"""

import csv
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import unicodedata
from pathlib import Path

from tokenizer_cases import EDGE_TEXTS, make_deberta, random_texts

os.environ["TOKENIZERS_PARALLELISM"] = "false"

# Each model, with the files that stand in for its tokenizer.json in a second, shorter check.
MODELS = {
    "sentence-transformers/all-MiniLM-L6-v2": [],
    "google-bert/bert-base-uncased": ["vocab.txt"],
    "google-bert/bert-base-cased": ["vocab.txt"],
    "google-bert/bert-base-multilingual-cased": [],
    "distilbert/distilbert-base-uncased": [],
    "FacebookAI/roberta-base": ["vocab.json", "merges.txt"],
    "FacebookAI/xlm-roberta-base": ["sentencepiece.bpe.model"],
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": [],
    "google-t5/t5-small": ["spiece.model"],
    "google/flan-t5-small": [],
}
SAMPLE_STEP = 20


def probe(*arguments, texts=()):
    framed = b"".join(struct.pack("<I", len(data)) + data for data in map(str.encode, texts))
    program = Path(sys.argv[1]) / "tests/tokenizers/model-probe"
    ran = subprocess.run([program, *arguments], input=framed, capture_output=True, check=False)
    if ran.returncode:
        sys.exit(ran.stderr.decode())
    return ran.stdout.decode().split("\n")[:-1], ran.stderr


def numbers(lines):
    return [list(map(int, line.split())) for line in lines]


def read_rows(path):
    with path.open(newline="") as file:
        if path.suffix == ".jsonl":
            return [json.loads(line).values() for line in file]
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


def data_texts(folder):
    paths = [p for p in sorted(folder.rglob("*")) if p.suffix in (".csv", ".tsv", ".jsonl")]
    return list(dict.fromkeys(field for path in paths for row in read_rows(path) for field in row))


def character_texts():
    """Each assigned character inside a word, four to a text."""
    every = [chr(code) for code in range(0x110000)]
    assigned = [c for c in every if unicodedata.category(c) not in ("Cn", "Co", "Cs")]
    words = [f"a{c}b" for c in assigned]
    return [" ".join(words[start : start + 4]) for start in range(0, len(words), 4)]


def differences(what, texts, ours, theirs):
    wrong = [(t, a, b) for t, a, b in zip(texts, ours, theirs, strict=True) if a != b]
    print(f"  {what}: {len(texts) - len(wrong)} of {len(texts)} match", flush=True)
    for text, a, b in wrong[:2]:
        print(f"    {text!a:.200}\n      fthpo {a!a:.200}\n      Transformers {b!a:.200}")
    return len(wrong)


def check_ids(what, folder, reference, texts, timed=False):
    lines, times = probe("encode", folder, texts=texts)
    start_s = time.process_time()
    encoded = reference.backend_tokenizer.encode_batch_fast(texts, add_special_tokens=False)
    if timed:
        ours_s, theirs_s = json.loads(times)["encode_s"], time.process_time() - start_s
        print(f"  CPU seconds to encode: fthpo {ours_s:.3f}, tokenizers {theirs_s:.3f}")
    return differences(what, texts, numbers(lines), [one.ids for one in encoded])


def check_pairs(folder, reference, texts, max_length):
    pairs = list(zip(texts[::2], texts[1::2], strict=False))
    ours = numbers(probe("pairs", folder, str(max_length), texts=texts)[0])
    theirs = reference(pairs, truncation=True, max_length=max_length, return_token_type_ids=True)
    return differences(
        f"pairs cut to {max_length}",
        pairs,
        list(zip(ours[::2], ours[1::2], strict=True)),
        list(zip(theirs["input_ids"], theirs["token_type_ids"], strict=True)),
    )


def check_decoding(folder, reference, texts):
    ours = [json.loads(line) for line in probe("decode", folder, texts=texts)[0]]
    ids = reference(texts, add_special_tokens=False)["input_ids"]
    return differences(
        "decoded", texts, ours, reference.batch_decode(ids, skip_special_tokens=True)
    )


def check(name, folder, texts, characters):
    from transformers import AutoTokenizer

    print(name)
    start_s = time.process_time()
    reference = AutoTokenizer.from_pretrained(folder, model_max_length=10**9)
    theirs_s = time.process_time() - start_s
    ours_s = json.loads(probe("encode", folder)[1])["load_s"]
    print(f"  CPU seconds to load: fthpo {ours_s:.3f}, Transformers {theirs_s:.3f}")
    reference.backend_tokenizer.no_truncation()
    reference.backend_tokenizer.no_padding()
    awkward = EDGE_TEXTS + random_texts(3000, seed=1)
    sample = texts[:: max(1, len(texts) // 1000)] + awkward[:1000]
    return (
        check_ids("data", folder, reference, texts, timed=True)
        + check_ids("awkward", folder, reference, [*awkward, "nul\0inside"])
        + check_ids("characters", folder, reference, characters)
        + check_decoding(folder, reference, sample)
        + sum(check_pairs(folder, reference, sample, length) for length in (15, 32))
    )


def without_tokenizer_json(model, files, source, folder):
    from huggingface_hub import hf_hub_download

    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("tokenizer.json", "model*"))
    for name in files:
        shutil.copy(hf_hub_download(model, name), folder)
    return folder


def saved_copy(source, folder):
    """What a winner's folder holds, which is what both sides then load."""
    folder.mkdir()
    probe("copy", source, folder)
    shutil.copy(source / "config.json", folder)
    return folder


def folders(scratch, texts, wanted):
    """Each tokenizer's name and folder, and whether it gets every text."""
    for index, (model, files) in enumerate(MODELS.items()):
        if wanted(model):
            source = Path(probe("fetch", model)[0][0])
            yield model, saved_copy(source, scratch / f"saved-{index}"), True
        if files and wanted(f"{model} from {files[0]}"):
            source = Path(probe("fetch", model)[0][0])
            folder = without_tokenizer_json(model, files, source, scratch / f"plain-{index}")
            yield f"{model} from {files[0]}", folder, False
    if wanted("deberta-v3 layout"):
        yield (
            "deberta-v3 layout",
            make_deberta(scratch / "deberta", texts[::SAMPLE_STEP], 4000),
            True,
        )
    if wanted("scratch"):
        (scratch / "learned").mkdir()
        probe("learn", scratch / "learned", "8000", texts=texts[::SAMPLE_STEP])
        yield "scratch", scratch / "learned", False


def main():
    texts, characters = data_texts(Path(sys.argv[2])), character_texts()

    def wanted(name):
        return any(part in name for part in sys.argv[3:] or [""])

    wrong = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name, folder, whole in folders(Path(scratch), texts, wanted):
            step = 1 if whole else SAMPLE_STEP
            wrong += check(name, folder, texts[::step], characters[::step])
    sys.exit(f"{wrong} differences" if wrong else 0)


if __name__ == "__main__":
    main()
