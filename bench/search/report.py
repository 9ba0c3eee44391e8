"""Turns the JSON lines of search-quality and optuna_peer.py into tables, and a plot of regret."""

from __future__ import annotations

import argparse
import json
import math
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

Run = dict[str, Any]
Groups = dict[str, list[Run]]
FUNCTIONS = ("branin", "hartmann-3", "hartmann-6")
# `auto`'s constants were chosen without these tables.
HELD_OUT = ("lora-zh-en", "nmt-sw-en", "DOG", "TEX_ALOT", "IRNN64", "patch32_LSTM128")
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#666666")
LEFT, TOP, WIDTH, HEIGHT = 56, 16, 440, 280
MOST_EPOCHS, MOST_REGRET = 200, 0.7


def regret_at(run: Run, spent: int) -> float:
    return float(run["regret"][min(spent, len(run["regret"])) - 1])


def mean_and_error(runs: list[Run], spent: int) -> tuple[float, float]:
    """The error is that of the mean over seeds, each averaged over the problems."""
    by_seed: dict[int, list[float]] = defaultdict(list)
    for run in runs:
        by_seed[run["seed"]].append(regret_at(run, spent))
    means = [statistics.fmean(values) for values in by_seed.values()]
    error = statistics.stdev(means) / math.sqrt(len(means)) if len(means) > 1 else math.nan
    return statistics.fmean(means), error


def mean_cell(runs: list[Run], spent: int) -> str:
    return "{:.3f} ± {:.3f}".format(*mean_and_error(runs, spent))


def median_cell(runs: list[Run], problem: str, spent: int) -> str:
    values = sorted(regret_at(run, spent) for run in runs if run["problem"] == problem)
    low, high = values[len(values) // 4], values[3 * len(values) // 4]
    return f"{statistics.median(values):.2g} ({low:.1g} to {high:.1g})"


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    if rows:
        lines = [heads, ["---"] * len(heads), *rows]
        print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n")


def print_means(title: str, groups: Groups) -> None:
    budgets = (25, 50, 100, 200)
    rows = [[name, *(mean_cell(runs, n) for n in budgets)] for name, runs in groups.items()]
    print_table([title, *(f"{n} epochs" for n in budgets)], rows)


def print_spent(groups: Groups) -> None:
    """Of searches that a budget of trials ended."""

    def spent(runs: list[Run]) -> str:
        return f"{statistics.fmean(len(run['regret']) for run in runs):.0f}"

    rows = [
        [name, spent(runs), mean_cell(runs, MOST_EPOCHS), mean_cell(held_out(runs), MOST_EPOCHS)]
        for name, runs in groups.items()
    ]
    print_table(["A budget of trials", "Epochs trained", "Regret", "Held-out regret"], rows)


def held_out(runs: list[Run]) -> list[Run]:
    return [run for run in runs if any(part in run["problem"] for part in HELD_OUT)]


def print_medians(groups: Groups) -> None:
    for spent in (20, 50):
        rows = [
            [name, *(median_cell(runs, problem, spent) for problem in FUNCTIONS)]
            for name, runs in groups.items()
        ]
        print_table([f"After {spent} trials", *(name.capitalize() for name in FUNCTIONS)], rows)


def point(spent: float, regret: float) -> tuple[float, float]:
    height = HEIGHT * (1 - min(regret, MOST_REGRET) / MOST_REGRET)
    return round(LEFT + WIDTH * spent / MOST_EPOCHS, 1), round(TOP + height, 1)


def label(x: float, y: float, text: str, anchor: str, colour: str = "#333") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{text}</text>'


def axes() -> list[str]:
    parts = [label(LEFT + WIDTH / 2, TOP + HEIGHT + 38, "Epochs trained", "middle")]
    parts.append(
        f'<g transform="rotate(-90)">{label(-TOP - HEIGHT / 2, 16, "Mean regret", "middle")}</g>'
    )
    for tenth in range(round(MOST_REGRET * 10) + 1):
        x, y = point(0, tenth / 10)
        parts.append(f'<path d="M{x} {y}h{WIDTH}" stroke="#ddd"/>')
        parts.append(label(x - 6, y + 4, f"{tenth / 10:g}", "end"))
    for spent in range(0, MOST_EPOCHS + 1, 50):
        parts.append(label(point(spent, 0)[0], TOP + HEIGHT + 18, str(spent), "middle"))
    return parts


def curve(runs: list[Run], colour: str) -> str:
    """The mean as a line, in a band of one standard error."""
    stats = [(n, *mean_and_error(runs, n)) for n in range(5, MOST_EPOCHS + 1, 5)]
    stats = [row for row in stats if row[1] <= MOST_REGRET]

    def path(errors: int) -> list[str]:
        return ["{},{}".format(*point(n, mean + errors * error)) for n, mean, error in stats]

    band, line = " ".join(path(1) + path(-1)[::-1]), " ".join(path(0))
    return (
        f'<polygon points="{band}" fill="{colour}" opacity=".15"/>'
        f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>'
    )


def plot(groups: Groups) -> str:
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 520 344" width="650" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="520" height="344" fill="#fff"/>',
        *axes(),
    ]
    for index, ((name, runs), colour) in enumerate(zip(groups.items(), COLOURS, strict=False)):
        parts.append(curve(runs, colour))
        parts.append(label(LEFT + WIDTH - 6, TOP + 16 + 20 * index, name, "end", colour))
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--plot", type=Path, help="write the tables' regret, one slot, as SVG")
    options = parser.parse_args()
    tables: Groups = defaultdict(list)
    synthetic: Groups = defaultdict(list)
    functions: Groups = defaultdict(list)
    by_trials: Groups = defaultdict(list)
    for file in options.files:
        for run in map(json.loads, file.read_text().splitlines()):
            name = run["method"] + (f", {run['slots']} at once" if run["slots"] > 1 else "")
            if run["trials"]:
                by_trials[f"{name}, {run['trials']} of {run['epochs']} epochs"].append(run)
                continue
            curves = synthetic if run["problem"].startswith("synthetic") else tables
            (functions if run["problem"] in FUNCTIONS else curves)[name].append(run)
    print_means("Real curves", tables)
    print_means("Held-out curves", {name: held_out(runs) for name, runs in tables.items()})
    print_means("Synthetic curves", synthetic)
    print_spent(by_trials)
    print_medians(functions)
    if options.plot:
        alone = {name: runs for name, runs in tables.items() if runs[0]["slots"] == 1}
        options.plot.write_text(plot(alone))


if __name__ == "__main__":
    main()
