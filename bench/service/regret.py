"""Replays recorded curves and test functions with bench/search, and prints its tables."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.setting import Setting, output_of

from service.daemon_rows import CORES

SEARCH = Path(__file__).parent.parent / "search"


def commands(setting: Setting) -> list[list[object]]:
    ours: list[object] = [setting.build / "bench/search/search-quality", "--label=fthpo auto"]
    peer: list[object] = [sys.executable, SEARCH / "optuna_peer.py"]
    curves, functions = setting.data / "curves", SEARCH / "functions.json"
    curve_sides = [ours, peer, *setting.size([[*peer, "--method=random-halving"]], [])]
    function_sides = [ours, peer, *setting.size([[*peer, "--method=gp"]], [])]
    runs = [[*side, functions] for side in function_sides] + [
        [*side, curves, f"--slots={slots}"]
        for slots in setting.size([1, 4], [4])
        for side in curve_sides
    ]
    return [[*run, f"--seeds={setting.size(30, 1)}"] for run in runs]


def print_regret(setting: Setting) -> None:
    file = setting.folder / "runs.jsonl"
    with ThreadPoolExecutor(CORES) as pool:
        file.write_text("".join(pool.map(lambda run: output_of(*run), commands(setting))))
    print("\n" + output_of(sys.executable, SEARCH / "report.py", file), flush=True)
