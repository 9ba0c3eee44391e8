"""Milliseconds a training step on one GPU: fthpo, its PyTorch peers and the hardware's floor."""

import argparse
import dataclasses
import gc
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path

import floor
import ours
import peers
import torch
import transformers
from workload import ROWS, Row

SIDES = ["fthpo", "trainer", "compile", "floor"]
HEADINGS = [
    "Row",
    *(f"{side}, ms" for side in SIDES),
    "trainer / fthpo",
    "compile / fthpo",
    "floor / fthpo",
]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/gpu-check --bench", description=__doc__)
    names = [row.name for row in ROWS]
    parser.add_argument("--build", type=Path, required=True, help="the build folder")
    parser.add_argument("--row", action="append", choices=names, help="default: all")
    parser.add_argument("--side", action="append", choices=SIDES, help="default: all")
    parser.add_argument("--rehearse", action="store_true", help="toy sizes on the CPU: no result")
    return parser.parse_args()


def attempt(measure: Callable[[], float]) -> float | None:
    """One side's failure is printed, and leaves the others' figures standing."""
    try:
        return measure()
    except Exception:
        traceback.print_exc()
        return None
    finally:
        torch.compiler.reset()
        gc.collect()
        torch.cuda.empty_cache()


def measure_row(row: Row, sides: list[str], build: Path, device: str) -> dict[str, float | None]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measures: dict[str, Callable[[], float]] = {
            "fthpo": lambda: ours.step_ms(row, build / "fthpo-trainer", folder, device),
            "trainer": lambda: peers.trainer_step_ms(row, folder / "trainer", device),
            "compile": lambda: peers.compiled_step_ms(row, device),
            "floor": lambda: floor.step_ms(row, device),
        }
        return {side: attempt(measures[side]) for side in sides}


def cells(times_ms: dict[str, float | None]) -> list[str]:
    figures = [times_ms.get(side) for side in SIDES]
    own, *others = figures
    figures += [other / own if other and own else None for other in others]
    return [f"{figure:.2f}" if figure else "not measured" for figure in figures]


def print_line(texts: list[str]) -> None:
    print(f"| {' | '.join(texts)} |", flush=True)


def main() -> int:
    arguments = parse_arguments()
    device = "cpu" if arguments.rehearse else "cuda"
    if device == "cuda" and not torch.cuda.is_available():
        sys.exit("This PyTorch sees no GPU. Set PYTHON to one whose PyTorch is built for CUDA.")
    machine = torch.cuda.get_device_name() if device == "cuda" else "A rehearsal on the CPU"
    print(f"{machine}; PyTorch {torch.__version__}, Transformers {transformers.__version__}\n")
    print_line(HEADINGS)
    print_line(["---"] * len(HEADINGS))
    failed = False
    for row in ROWS:
        if not arguments.row or row.name in arguments.row:
            sized = dataclasses.replace(row, tiny=arguments.rehearse)
            times_ms = measure_row(
                sized, arguments.side or SIDES, arguments.build.resolve(), device
            )
            print_line([row.name, *cells(times_ms)])
            failed |= None in times_ms.values()
    return failed


if __name__ == "__main__":
    sys.exit(int(main()))
