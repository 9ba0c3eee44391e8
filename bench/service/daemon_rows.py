"""The rows of the daemon: empty trials, a very large search, and many clients."""

import json
import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness.daemon import Daemon, new_daemon
from harness.memory import peak_mib, resident_mib
from harness.setting import Setting, output_of, python_result
from harness.table import Line, figure, higher_rate, within

from service.browser import new_browser

CORES = len(os.sched_getaffinity(0))
REPORTS = 5
CALLS = REPORTS + 2
REPEATS = 5
VIEW_LIMIT_MS = 100
MEMORY_LIMIT_MIB = 50
FLAT_MEMORY_RATIO = 1.1
EMPTY_SEARCH = {
    "objective": "loss",
    "space": {"x": {"uniform": [-1, 1]}},
    "sampler": "random",
    "early_stopping": "none",
}
REPORTING_SCRIPT = 'for e in 1 2 3 4 5; do echo "fthpo: epoch=$e loss={{x}}"; done'


def drive(daemon: Daemon, name: str, **options: int) -> Any:
    environment = {"FTHPO_URL": daemon.url, "FTHPO_TOKEN": daemon.token}
    flags = (f"--{key}={value}" for key, value in options.items())
    client = daemon.build / "bench/service-client"
    return json.loads(output_of(client, name, *flags, env=environment))


def check_complete(daemon: Daemon, name: str, trials: int) -> None:
    search = daemon.get(f"searches/{name}")
    if search["counts"] != {"completed": trials} or search["epochs_trained"] != trials * REPORTS:
        raise RuntimeError(f"Some of {trials} trials or their reports are missing: {search}")


def fill(daemon: Daemon, trials: int, clients: int, sampler: str = "random") -> tuple[str, float]:
    """Runs an external search to its end. Returns its name, and the trials a second."""
    budget = {"external": True, "trials": trials, "parallel": clients, "sampler": sampler}
    name = daemon.submit(EMPTY_SEARCH | budget)
    seconds = drive(daemon, name, clients=clients, reports=REPORTS)["seconds"]
    check_complete(daemon, name, trials)
    return name, trials / seconds


def command_rate(daemon: Daemon, trials: int, sampler: str) -> float:
    budget = {"command": REPORTING_SCRIPT, "trials": trials, "parallel": CORES, "sampler": sampler}
    search = daemon.complete(EMPTY_SEARCH | budget)
    check_complete(daemon, search["name"], trials)
    return float(trials / (search["ended_at"] - search["created_at"]))


def syncs_per_s(folder: Path) -> float:
    """Of one page, written over in place: the least that a durable commit can cost."""
    page, times_s = bytes(4096), []
    with (folder / "synced").open("wb") as file:
        for _ in range(500):
            start_s = time.perf_counter()
            os.pwrite(file.fileno(), page, 0)
            os.fdatasync(file.fileno())
            times_s.append(time.perf_counter() - start_s)
    return 1 / statistics.median(times_s)


def empty_trials(setting: Setting) -> Iterator[Line]:
    trials = setting.size(200, 8) * CORES
    for sampler, at_once in [("random", CORES), ("auto", CORES), ("random", 8 * CORES)]:
        name = f"{sampler}-{at_once}"
        database = setting.folder / f"{name}.db"
        peer = python_result("service.optuna_trials", database, sampler, trials // at_once, at_once)
        label = "default samplers" if sampler == "auto" else sampler
        work = f"{trials} empty trials, {REPORTS} reports each, {at_once} at once, {label}"
        most = at_once * syncs_per_s(setting.folder) / CALLS
        with new_daemon(setting, name) as daemon:
            if at_once == CORES:
                rate = command_rate(daemon, trials, sampler)
                yield higher_rate(f"{work}: `command`", rate, peer, 5)
            rate = fill(daemon, trials, at_once, sampler)[1]
            yield higher_rate(f"{work}: `external`", rate, peer, 30, most)


def timed_ms(action: Callable[..., object], *arguments: str) -> Callable[[], float]:
    def measure() -> float:
        start_s = time.perf_counter()
        action(*arguments)
        return (time.perf_counter() - start_s) * 1000

    return measure


def view_lines(views: dict[str, Callable[[], float]], size: str) -> Iterator[Line]:
    for work, measure in views.items():
        times_ms = [measure() for _ in range(REPEATS)]
        work = f"{work}, {size} (slowest of {REPEATS}: {figure(max(times_ms), 'ms')})"
        yield within(work, statistics.median(times_ms), VIEW_LIMIT_MS, "ms")


def large_search(setting: Setting) -> Iterator[Line]:
    trials = setting.size(100_000, 2000)
    size = f"{trials:,} trials"
    with new_daemon(setting) as daemon:
        name, rate = fill(daemon, trials, clients=32)
        yield Line(f"Storing {size} from 32 clients", figure(rate, "a second"))
        page, link = f"searches/{name}/trials", daemon.command("open", name, "--print").split()[0]
        views = {
            "`fthpo status`": timed_ms(daemon.command, "status"),
            "`fthpo status SEARCH --top 20`": timed_ms(daemon.command, "status", name, "--top=20"),
            "The API's first 100 trials": timed_ms(daemon.read, page),
            "The API's last 100 trials": timed_ms(daemon.read, f"{page}?offset={trials - 100}"),
        }
        yield from view_lines(views, size)
        with new_browser(setting.folder) as browser:
            ranking = "[data-key='card Ranking'] tbody tr"
            view = {"The page's first view in Chromium": lambda: browser.shown_ms(link, ranking)}
            yield from view_lines(view, size)
            icon_ms = [browser.shown_ms(f"{daemon.url}/icon.svg", "svg") for _ in range(REPEATS)]
            yield Line("Chromium showing the icon alone", figure(statistics.median(icon_ms), "ms"))
        pid = daemon.get("machine")["pid"]
        work = f"The daemon's resident memory, {size} (peak: {figure(peak_mib(pid), 'MiB')})"
        yield within(work, resident_mib(pid), MEMORY_LIMIT_MIB, "MiB")


def many_clients(setting: Setting) -> Iterator[Line]:
    clients, seconds = 256, setting.size(60, 4)
    with new_daemon(setting) as daemon, ThreadPoolExecutor() as pool:
        name = daemon.submit(
            EMPTY_SEARCH | {"external": True, "trials": 10**7, "parallel": clients}
        )
        pid = daemon.get("machine")["pid"]
        idle_mib = resident_mib(pid)
        running = pool.submit(drive, daemon, name, clients=clients, reports=100, seconds=seconds)
        time.sleep(seconds / 6)
        early_mib = resident_mib(pid)
        time.sleep(seconds * 4.9 / 6)
        late_mib, load = resident_mib(pid), running.result()
    work = f"{clients} clients for {seconds} s"
    yield Line(f"{work}: errors", str(load["errors"]), goal="0", met=load["errors"] == 0)
    yield Line(f"{work}: reports", figure(load["reports"] / load["seconds"], "a second"))
    delays = ", ".join(figure(load[key], "ms") for key in ("median_ms", "p99_ms"))
    yield Line(f"{work}: a report's delay, median and 99th percentile", delays)
    sizes = ", ".join(figure(size, "MiB") for size in (idle_mib, early_mib, late_mib))
    work += f": resident memory idle, after {seconds / 6:.0f} s and at the end"
    yield Line(work, sizes, goal="flat", met=late_mib <= early_mib * FLAT_MEMORY_RATIO)
