"""Times steps in turns, so that a noisy machine slows them alike."""

import resource
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.inputs import files_of
from bench.measure import empty

# The first round may pay for memory that the machine has not used yet, so it never counts alone.
LEAST_ROUNDS = 2
# After those, a step gets no further round once it has taken this long in all.
ENOUGH_SECONDS = 1.0
STEP_ERRORS = (RuntimeError, ValueError, OSError, ImportError, subprocess.CalledProcessError)


@dataclass(frozen=True)
class Step:
    """Steps of one name are the same, and are timed once for all rows that use them."""

    name: str
    # Returns shardvet's report, or at least its "records".
    run: Callable[[], dict[str, Any]] = field(compare=False)


@dataclass
class Timing:
    """Each time is that of the best round."""

    records: int = 0
    cpu: float = float("inf")
    wall: float = float("inf")
    written_bytes: int = 0
    serial_share: float | None = None
    spent: float = 0
    failure: str = ""


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def serial_share(report: dict[str, Any]) -> float | None:
    run = report.get("run", {})
    if "serial_seconds" not in run or not run.get("cpu_seconds"):
        return None
    return float(run["serial_seconds"] / run["cpu_seconds"])


def time_round(step: Step, timing: Timing, outputs: Path) -> None:
    children, own, start = children_cpu(), time.process_time(), time.perf_counter()
    report = step.run()
    wall, own = time.perf_counter() - start, time.process_time() - own
    # If the step starts a program, this process only waits for it and reads its report.
    # A call of the Python package may start the HDF5 plug-in, whose time then counts too.
    children = children_cpu() - children
    cpu = children if children > own else children + own
    if cpu < timing.cpu:
        timing.cpu, timing.serial_share = cpu, serial_share(report)
    timing.wall = min(timing.wall, wall)
    timing.spent += wall
    timing.records = report["records"]
    timing.written_bytes = sum(file.stat().st_size for file in files_of(outputs))


def time_steps(steps: Iterable[Step], rounds: int, outputs: Path) -> dict[Step, Timing]:
    timings = {step: Timing() for step in steps}
    for done in range(rounds):
        for step, timing in timings.items():
            if timing.failure or (done >= LEAST_ROUNDS and timing.spent > ENOUGH_SECONDS):
                continue
            empty(outputs)
            try:
                time_round(step, timing, outputs)
            except STEP_ERRORS as error:
                timing.failure = str(error)[:200]
    empty(outputs)
    return timings
