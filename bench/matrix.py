"""Measures every chosen command on every chosen case."""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass

from bench.cases import WHOLE_DATASET
from bench.commands import COMMANDS, Comparison, Subject
from bench.harness import MB
from bench.inputs import Case, Input, NoInputError, Store, files_of
from bench.measure import empty
from bench.table import SERIAL_TARGET, Row
from bench.timing import Step, Timing, time_steps

# A large input is this many times the size of the small one.
SIZE_RATIO = 200


def chosen(
    families: dict[str, list[Case]], only: set[str]
) -> Iterator[tuple[str, Case, list[str]]]:
    """`only` names formats, cases and commands. Where it names none of a kind, all count."""
    commands, names = only & COMMANDS.keys(), only - COMMANDS.keys()
    for family, cases in families.items():
        for case in cases:
            if names and not names & {case.name, case.format}:
                continue
            offered = {*case.commands, *(commands & {*WHOLE_DATASET} if case.name in names else ())}
            if wanted := [name for name in COMMANDS if name in offered & (commands or offered)]:
                yield family, case, wanted


@dataclass(frozen=True)
class Outcome:
    """One comparison at one size."""

    comparison: Comparison
    timings: dict[Step, Timing]

    def cost(self, *steps: Step) -> float:
        """The cost of one record."""
        timings = [self.timings[step] for step in steps]
        return sum(float(getattr(t, self.comparison.cost)) / max(t.records, 1) for t in timings)

    def ratio(self, step: Step | None) -> float | None:
        if step is None or self.failure:
            return None
        return self.cost(*self.comparison.peer) / self.cost(step)

    @property
    def failure(self) -> str:
        return max(self.timings[step].failure for step in self.comparison.steps)


def make_row(case: Case, source: Input, large: Outcome, small: Outcome) -> Row:
    comparison = large.comparison
    row = Row(case.name, case.format, comparison.command, source.origin, comparison.peer_name)
    row.problem = large.failure or small.failure
    ours = comparison.program or comparison.python
    if row.problem or not ours:
        return row
    timing = large.timings[ours]
    row.input_bytes = sum(file.stat().st_size for file in files_of(source.path))
    row.records, row.cpu_seconds = timing.records, timing.cpu
    if comparison.cost != "written_bytes":
        row.rate, row.peer_rate = 1 / large.cost(ours), 1 / large.cost(*comparison.peer)
    row.program, row.python = large.ratio(comparison.program), large.ratio(comparison.python)
    row.small_program = small.ratio(small.comparison.program)
    row.small_python = small.ratio(small.comparison.python)
    row.target = comparison.target if timing.cpu >= comparison.least_seconds else None
    row.two_processes = large.ratio(comparison.two_processes)
    if comparison.writes and row.target and row.two_processes:
        row.target = min(row.target, row.two_processes)
    if comparison.has_serial_share:
        row.has_serial_share, row.serial_share = True, timing.serial_share
        row.serial_target = None if case.is_compressed else SERIAL_TARGET
    return row


@dataclass(frozen=True)
class Matrix:
    store: Store
    rounds: int
    size_factor: float

    def outcomes(self, subject: Subject, commands: list[str]) -> dict[str, list[Outcome] | str]:
        """For each command, its outcomes, or why it could not be prepared."""
        empty(subject.scratch)
        prepared: dict[str, list[Comparison]] = {}
        problems: dict[str, list[Outcome] | str] = {}
        for command in commands:
            try:
                prepared[command] = COMMANDS[command](subject)
            except RuntimeError as error:
                problems[command] = str(error)
        steps = [step for group in prepared.values() for each in group for step in each.steps]
        timings = time_steps(steps, self.rounds, subject.outputs)
        empty(subject.scratch)
        return problems | {
            command: [Outcome(each, timings) for each in group]
            for command, group in prepared.items()
        }

    def rows_of(self, family: str, case: Case, commands: list[str]) -> list[Row]:
        size = int(case.megabytes * MB * self.size_factor)
        try:
            sources = [self.store.get(case, size // SIZE_RATIO), self.store.get(case, size)]
        except (NoInputError, RuntimeError) as error:
            return [Row(case.name, case.format, "all", "missing", problem=str(error))]
        scratch, program = self.store.folder / "scratch", self.store.program
        # The small input goes first, so that the peers have been imported when it counts.
        small, large = (
            self.outcomes(
                Subject(program, case, family, s.path, sources[0].path, scratch), commands
            )
            for s in sources
        )
        rows = []
        for command in commands:
            larger, smaller = large[command], small[command]
            if isinstance(larger, str) or isinstance(smaller, str):
                problem = larger if isinstance(larger, str) else str(smaller)
                rows.append(
                    Row(case.name, case.format, command, sources[1].origin, problem=problem)
                )
            else:
                pairs = zip(larger, smaller, strict=True)
                rows += [make_row(case, sources[1], *pair) for pair in pairs]
        return rows

    def run(self, families: dict[str, list[Case]], only: set[str]) -> list[Row]:
        rows = []
        for family, case, commands in chosen(families, only):
            start = time.perf_counter()
            rows += self.rows_of(family, case, commands)
            print(f"{case.name} took {time.perf_counter() - start:.1f} s", file=sys.stderr)
        return rows
