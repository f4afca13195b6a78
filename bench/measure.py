"""Times whole processes and peers, in turns, so that a noisy machine slows them alike."""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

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

    def work(self, *arguments: object, copies: int = 1) -> Work:
        def run() -> int:
            command = self.command(*arguments)
            processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(copies)]
            reports = [json.loads(process.communicate()[0]) for process in processes]
            if any(report["verdict"] != "pass" for report in reports):
                raise RuntimeError(f"{' '.join(command)} did not pass")
            return sum(report["records"] for report in reports)

        return run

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
