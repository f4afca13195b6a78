"""Times whole processes and peers, in turns, so that a noisy machine slows them alike."""

import importlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Does the work once, and returns the number of records.
Work = Callable[[], int]


@dataclass(frozen=True)
class Program:
    path: Path

    def command(self, *arguments: object) -> list[str]:
        return [str(self.path), *map(str, arguments), "--json"]

    def can(self, *arguments: object) -> bool:
        return (
            subprocess.run(self.command(*arguments), capture_output=True, check=False).returncode
            == 0
        )

    def report(self, *arguments: object) -> dict[str, Any]:
        """The JSON report of a run that must succeed."""
        done = subprocess.run(self.command(*arguments), stdout=subprocess.PIPE, check=False)
        report: dict[str, Any] = json.loads(done.stdout or "{}")
        if done.returncode != 0:
            cause = report.get("message") or report.get("reason") or f"status {done.returncode}"
            raise RuntimeError(f"shardvet {arguments[0]} did not pass: {cause}")
        return report

    def work(self, *arguments: object) -> Work:
        return lambda: self.report(*arguments)["records"]

    def package(self) -> Any:
        """The Python package that was built beside the program."""
        folder = str(self.path.parent / "python")
        if folder not in sys.path:
            sys.path.insert(0, folder)
        return importlib.import_module("shardvet")

    def peak_mebibytes(self, *arguments: object) -> float:
        """By GNU time, as a child of Python would inherit Python's own peak."""
        with tempfile.NamedTemporaryFile("r") as result:
            subprocess.run(
                ["time", "-f", "%M", "-o", result.name, *self.command(*arguments)],
                stdout=subprocess.DEVNULL,
                check=True,
            )
            return int(result.read()) / 1024


def empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)


def best_rates(works: Mapping[str, Work], rounds: int, outputs: Path) -> dict[str, float]:
    """Records a second, in each one's best round. `outputs` is emptied before every turn."""
    rates = dict.fromkeys(works, 0.0)
    for _ in range(rounds):
        for name, work in works.items():
            empty(outputs)
            start = time.perf_counter()
            records = work()
            rates[name] = max(rates[name], records / (time.perf_counter() - start))
    empty(outputs)
    return rates
