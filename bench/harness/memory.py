"""A process's memory, from /proc: getrusage would count that of the parent that forked it."""

import re
from pathlib import Path


def status_mib(pid: int, key: str) -> float:
    """0 for a process that has ended and is yet to be waited for."""
    found = re.search(rf"{key}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def peak_mib(pid: int) -> float:
    return status_mib(pid, "VmHWM")


def resident_mib(pid: int) -> float:
    return status_mib(pid, "VmRSS")
