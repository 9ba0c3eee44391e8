"""The lines of the Markdown table."""

from collections.abc import Iterable
from dataclasses import dataclass

HEADINGS = ["Work", "fthpo", "Peer", "Ratio", "Goal", "Result", "Share of floor"]


@dataclass(frozen=True)
class Line:
    work: str
    ours: str
    peer: str = ""
    ratio: str = ""
    goal: str = ""
    met: bool | None = None
    floor_share: float | None = None

    def cells(self) -> list[str]:
        result = {True: "met", False: "**missed**", None: ""}[self.met]
        share = f"{self.floor_share:.0%}" if self.floor_share else ""
        return [self.work, self.ours, self.peer, self.ratio, self.goal, result, share]


def figure(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def faster(
    work: str, ours_s: float, peer_s: float, goal: float, floor_s: float | None = None
) -> Line:
    scale, unit = (1000, "ms") if ours_s < 1 else (1, "s")
    ours, peer = (figure(seconds * scale, unit) for seconds in (ours_s, peer_s))
    ratio = peer_s / ours_s
    share = floor_s / ours_s if floor_s else None
    return Line(work, ours, peer, f"{ratio:.2f}x", f"{goal:g}x", ratio >= goal, share)


def higher_rate(
    work: str, ours_per_s: float, peer_per_s: float, goal: float, most_per_s: float | None = None
) -> Line:
    ours, peer = (figure(rate, "a second") for rate in (ours_per_s, peer_per_s))
    ratio = ours_per_s / peer_per_s
    share = ours_per_s / most_per_s if most_per_s else None
    return Line(work, ours, peer, f"{ratio:.1f}x", f"{goal:g}x", ratio >= goal, share)


def smaller(work: str, ours_mib: float, peer_mib: float, goal: float) -> Line:
    ours, peer = (figure(size, "MiB") for size in (ours_mib, peer_mib))
    ratio = ours_mib / peer_mib
    return Line(work, ours, peer, f"{ratio:.2f}", f"{goal:g}", ratio <= goal)


def within(work: str, value: float, limit: float, unit: str) -> Line:
    return Line(work, figure(value, unit), goal=f"{limit:g} {unit}", met=value <= limit)


def print_cells(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_headings() -> None:
    print_cells(HEADINGS)
    print_cells("---" for _ in HEADINGS)
