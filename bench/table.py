"""The rows of the matrix: their verdicts, their order, and how they are printed."""

from dataclasses import asdict, dataclass
from typing import Any

SERIAL_TARGET = 0.05
HEADINGS = (
    *("Input", "Command", "Data", "Records/s", "Compared with", "Its records/s"),
    *("Program", "Python", "Target", "Serial share", "Small: program", "Small: Python"),
)


@dataclass
class Row:
    """A ratio is the peer's cost divided by shardvet's, so more is better."""

    case: str
    format: str
    command: str
    origin: str
    peer: str = ""
    problem: str = ""
    input_bytes: int | None = None
    records: int | None = None
    cpu_seconds: float | None = None
    rate: float | None = None
    peer_rate: float | None = None
    program: float | None = None
    python: float | None = None
    small_program: float | None = None
    small_python: float | None = None
    two_processes: float | None = None
    target: float | None = None
    has_serial_share: bool = False
    serial_share: float | None = None
    serial_target: float | None = None

    @property
    def ratio(self) -> float:
        """The worse of the two ratios on the large input."""
        return min((r for r in (self.program, self.python) if r is not None), default=0)

    @property
    def met(self) -> bool | None:
        return None if self.target is None else self.ratio >= self.target

    @property
    def serial_met(self) -> bool | None:
        if self.serial_share is None or self.serial_target is None:
            return None
        return self.serial_share < self.serial_target

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"met": self.met, "serial_met": self.serial_met}

    def cells(self) -> list[str]:
        if self.problem:
            return [self.case, self.command, self.origin, "FAILED", *[""] * (len(HEADINGS) - 4)]
        peer = self.peer
        if self.two_processes:
            peer += f"; two processes get {times(self.two_processes)}"
        serial = "n/a" if self.has_serial_share else ""
        if self.serial_share is not None:
            serial = f"{self.serial_share:.1%}{verdict(self.serial_met)}"
        return [
            *(self.case, self.command, self.origin, rate(self.rate), peer, rate(self.peer_rate)),
            *(times(self.program), times(self.python), times(self.target) + verdict(self.met)),
            *(serial, times(self.small_program), times(self.small_python)),
        ]


def verdict(met: bool | None) -> str:
    return {None: "", True: " met", False: " MISSED"}[met]


def times(ratio: float | None) -> str:
    if ratio is None:
        return ""
    return f"{ratio:.{3 if ratio < 0.1 else 2 if ratio < 10 else 0}f}x"


def rate(value: float | None) -> str:
    if value is None:
        return ""
    scale, prefix = next(
        unit
        for unit in ((1e9, " G"), (1e6, " M"), (1e3, " k"), (1, ""))
        if value >= unit[0] or unit[0] == 1
    )
    return f"{value / scale:.{1 if value < 100 * scale else 0}f}{prefix}"


def worst_first(rows: list[Row]) -> list[Row]:
    """Failures, then the rows with a target by their share of it, then the others by ratio."""
    return sorted(rows, key=lambda r: (not r.problem, r.target is None, r.ratio / (r.target or 1)))


def summary(rows: list[Row]) -> list[str]:
    lines = [f"{row.case}, {row.command}: FAILED: {row.problem}" for row in rows if row.problem]
    for name, verdicts in (
        ("speed targets", [row.met for row in rows]),
        (f"targets of a serial share under {SERIAL_TARGET:.0%}", [row.serial_met for row in rows]),
    ):
        if judged := [met for met in verdicts if met is not None]:
            lines.append(f"{sum(judged)} of {len(judged)} {name} are met.")
    return lines


def as_text(rows: list[Row]) -> str:
    table = [list(HEADINGS), *(row.cells() for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)
    return "\n".join([*lines, "", *summary(rows)])


def as_markdown(rows: list[Row]) -> str:
    table = [list(HEADINGS), ["---"] * len(HEADINGS), *(row.cells() for row in rows)]
    return "\n".join([*(f"| {' | '.join(cells)} |" for cells in table), "", *summary(rows)])
