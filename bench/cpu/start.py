"""The rows of what comes before training: tokenising, and the whole wait for the first step."""

import json
import struct
import subprocess
import time
from collections.abc import Iterator

from harness.daemon import new_daemon
from harness.examples import Settings, write_files
from harness.setting import Setting
from harness.table import Line, faster

from cpu import workloads
from cpu.sides import run_peer
from cpu.workloads import MINILM, ROBERTA, T5

TOKENIZERS = {"WordPiece": MINILM, "byte-level BPE": ROBERTA, "Unigram": T5}
POLL_GAP_S = 0.005


def our_encoding_s(setting: Setting, source: str, texts: list[str]) -> float:
    probe = setting.build / "tests/tokenizers/model-probe"
    folder = subprocess.check_output([probe, "fetch", source], text=True).splitlines()[0]
    framed = b"".join(struct.pack("<I", len(data)) + data for data in map(str.encode, texts))
    done = subprocess.run([probe, "encode", folder], input=framed, capture_output=True, check=True)
    return float(json.loads(done.stderr)["encode_s"])


def peer_encoding_s(source: str, texts: list[str]) -> float:
    tokenizer = workloads.load_tokenizer(source).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    start_s = time.process_time()
    encoded = tokenizer.encode_batch_fast(texts, add_special_tokens=False)
    seconds = time.process_time() - start_s
    del encoded
    return seconds


def tokenising(setting: Setting) -> Iterator[Line]:
    texts = [
        example[key]
        for name in ("esnli", "banking77", "pubmedqa")
        for example in workloads.shuffled_examples(setting, name)[: setting.size(None, 100)]
        for key in ("text", "text_pair")
        if key in example
    ]
    for kind, model in TOKENIZERS.items():
        source = workloads.model_source(setting, model)
        work = f"Tokenising, CPU time: {kind}, {len(texts):,} texts"
        peer_s = peer_encoding_s(source, texts)
        yield faster(work, our_encoding_s(setting, source, texts), peer_s, 1)


def our_first_step_s(setting: Setting, settings: Settings) -> float:
    """A trial sends its facts just before its first step."""
    with new_daemon(setting) as daemon:
        start_s = time.perf_counter()
        name = daemon.submit({"finetune": settings, "space": {}})
        while True:
            trials = daemon.get(f"searches/{name}/trials")["trials"]
            if trials and "micro_batch" in (trials[0]["facts"] or {}):
                return time.perf_counter() - start_s
            if daemon.get(f"searches/{name}")["state"] == "failed":
                raise RuntimeError(daemon.command("status", name))
            time.sleep(POLL_GAP_S)


def first_step(setting: Setting) -> Iterator[Line]:
    examples = workloads.shuffled_examples(setting, "esnli")
    settings = write_files(setting.folder, examples, examples[:1])
    settings |= {"model": workloads.model_source(setting, MINILM), "max_steps": 1}
    run_peer(settings)  # downloads the model, and brings every file into the page cache
    started_at = time.time()
    peer_s = run_peer(settings)["first_step_at"] - started_at
    work = f"Submission to first step, from no daemon: MiniLM, {len(examples):,} esnli rows"
    yield faster(work, our_first_step_s(setting, settings), peer_s, 10)
