"""One run of each side on the same settings, and the floor under both."""

import json
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import direct
from harness.direct import Timings
from harness.examples import Example, Settings
from harness.setting import Setting, output_of, python_result

from cpu.workloads import target_counts, token_counts

FLOOR_STEPS = 2


def has_bf16() -> bool:
    return bool(re.search(r"\b(\w+_)?bf16\b", Path("/proc/cpuinfo").read_text()))


def run_peer(settings: Settings) -> Any:
    return python_result("cpu.peer", json.dumps(settings))


def peer_timings(settings: Settings, seconds: Callable[[Timings], float]) -> Timings:
    """In the precision for which `seconds` is least."""
    precisions = [False, True] if has_bf16() else [False]
    runs = [run_peer(settings | {"bf16": bf16}) for bf16 in precisions]
    return min((Timings(run["epochs"], run["peak_mib"]) for run in runs), key=seconds)


def our_timings(setting: Setting, settings: Settings) -> Timings:
    with tempfile.TemporaryDirectory(dir=setting.folder) as folder:
        return direct.train(setting.build / "fthpo-trainer", settings, Path(folder))


def floor_s(
    setting: Setting, source: str, rows: list[Example], batches: int, *options: str
) -> float:
    """For the mean one of that many batches."""
    import transformers

    config: Any = transformers.AutoConfig.from_pretrained(source)
    widths = (getattr(config, name, 0) for name in ("intermediate_size", "hidden_dim", "d_ff"))
    sizes = {
        "hidden": config.hidden_size,
        "intermediate": max(widths),
        "layers": config.num_hidden_layers,
        "tokens": sum(token_counts(source, rows)) // batches,
        "steps": FLOOR_STEPS,
    }
    if config.is_encoder_decoder:
        targets = sum(target_counts(source, rows)) // batches
        sizes |= {"targets": targets, "vocabulary": config.vocab_size}
    else:
        sizes["texts"] = len(rows) // batches
    flags = (f"--{name}={size}" for name, size in sizes.items())
    timed = json.loads(output_of(setting.build / "bench/floor", *flags, *options))
    return float(timed["step_ms"]) / 1000
