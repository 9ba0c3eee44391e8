"""Measures fthpo and its peers on the same data, cores and settings, and prints Markdown."""

import argparse
import importlib.metadata
import re
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from cpu import searches, sides, start, steps, winner
from cpu.steps import Training
from cpu.workloads import BERT, DEBERTA, DISTILBERT, MINILM, ROBERTA, T5, XLM_ROBERTA
from harness.setting import Setting
from harness.table import Line, print_cells, print_headings
from service import daemon_rows, regret

ROOT = Path(__file__).resolve().parent.parent
PEERS = ["torch", "transformers", "tokenizers", "optuna"]


@dataclass(frozen=True)
class Row:
    minutes: float
    """Roughly, on two AVX2 cores."""
    about: str
    measure: Callable[[Setting], Iterable[Line] | None]
    """Returns None where it prints tables of its own."""
    is_default: bool = True


def training(minutes: float, row: Training, is_default: bool = True) -> Row:
    about = f"A step and peak memory: {row.model.name}, {row.set_name}, batch {row.batch}"
    return Row(minutes, about, row.measure, is_default)


ROWS = {
    "esnli-16": training(0.6, Training(MINILM, "esnli", 16, steps=20)),
    "esnli-64": training(0.5, Training(MINILM, "esnli", 64)),
    "esnli-128": training(0.6, Training(MINILM, "esnli", 128, steps=2)),
    "banking77-16": training(0.5, Training(MINILM, "banking77", 16, steps=20)),
    "banking77-64": training(0.5, Training(MINILM, "banking77", 64)),
    "banking77-128": training(0.6, Training(MINILM, "banking77", 128, steps=2)),
    "bert": training(0.8, Training(BERT, "esnli")),
    "distilbert": training(0.5, Training(DISTILBERT, "esnli")),
    "roberta": training(0.9, Training(ROBERTA, "esnli")),
    "xlm-roberta": training(1.2, Training(XLM_ROBERTA, "esnli")),
    "deberta": training(1.1, Training(DEBERTA, "esnli")),
    "t5": training(0.7, Training(T5, "e2e-nlg")),
    "bert-128": training(1.7, Training(BERT, "banking77", 128, steps=1), False),
    "distilbert-128": training(0.9, Training(DISTILBERT, "banking77", 128, steps=1), False),
    "roberta-128": training(1.6, Training(ROBERTA, "banking77", 128, steps=1), False),
    "xlm-roberta-128": training(1.9, Training(XLM_ROBERTA, "banking77", 128, steps=1), False),
    "deberta-128": training(2.5, Training(DEBERTA, "banking77", 128, steps=1), False),
    "t5-128": training(1.8, Training(T5, "e2e-nlg", 128, steps=1), False),
    "long": training(1.2, Training(MINILM, "pubmedqa", steps=2)),
    "evaluation": Row(0.4, "Evaluation: MiniLM, 512 rows of esnli", steps.evaluation),
    "generation": Row(1, "T5-small, greedy and with 4 beams", steps.generation),
    "tokenising": Row(0.1, "WordPiece, BPE and Unigram against `tokenizers`", start.tokenising),
    "first-step": Row(0.2, "From submission to the first step", start.first_step),
    "trials": Row(0.6, "Empty trials a second, against Optuna", daemon_rows.empty_trials),
    "large": Row(1, "Status, the API and the page at 100,000 trials", daemon_rows.large_search),
    "load": Row(1, "256 clients report for a minute", daemon_rows.many_clients),
    "regret": Row(20, "Regret on recorded curves and test functions", regret.print_regret, False),
    "searches": Row(80, "20-trial searches against the Trainer's", searches.real_searches, False),
    "winner": Row(5, "The Trainer with the settings that won --search", winner.winner, False),
}


def row_list() -> str:
    lines = [
        f"  {name:16}{row.minutes:5g}{' ' if row.is_default else '*'} {row.about}"
        for name, row in ROWS.items()
    ]
    return "\n".join(["rows, with their minutes on two cores (* runs only when named):", *lines])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "scripts/bench",
        description=__doc__,
        epilog=row_list(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "--data", type=Path, default=ROOT.parent / "shared/data", help="the data sets' folder"
    )
    parser.add_argument("--search", help="for `winner`: a finished search in FTHPO_HOME")
    parser.add_argument("--rehearse", action="store_true", help="toy sizes: no result")
    arguments = parser.parse_args()
    for name in set(arguments.rows) - ROWS.keys():
        parser.error(f"there is no row {name}; --help lists them")
    return arguments


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cpu = f"{model[1] if model else 'CPU'}, {daemon_rows.CORES} cores"
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in PEERS)
    return f"{cpu}, {'with' if sides.has_bf16() else 'no'} bf16; {versions}"


def run_row(name: str, arguments: argparse.Namespace) -> bool:
    """A row's failure is printed, and the others still run."""
    build, data, start_s = arguments.build.resolve(), arguments.data.resolve(), time.monotonic()
    try:
        with tempfile.TemporaryDirectory() as folder:
            setting = Setting(build, data, Path(folder), arguments.rehearse, arguments.search)
            for line in ROWS[name].measure(setting) or []:
                print_cells(line.cells())
    except Exception:
        traceback.print_exc()
        print_cells(Line(f"`{name}`", "failed").cells())
        return False
    print(f"{name} took {time.monotonic() - start_s:.0f} s", file=sys.stderr)
    return True


def main() -> int:
    arguments = parse_arguments()
    names = arguments.rows or [name for name, row in ROWS.items() if row.is_default]
    print("A rehearsal, whose figures mean nothing. " * arguments.rehearse + describe_machine())
    print()
    print_headings()
    passed = [run_row(name, arguments) for name in sorted(names, key=lambda name: name == "regret")]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
