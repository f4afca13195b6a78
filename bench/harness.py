"""What the parts outside the matrix are given. This needs NumPy alone, for scripts/gpu-check."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import data
from bench.measure import Program, Work, best_rates

MB = 10**6
GB = 10**9
ONE_THREAD = ("--device", "cpu", "--threads", 1)


@dataclass(frozen=True)
class Bench:
    shardvet: Program
    folder: Path
    rounds: int
    size: int
    large_size: int

    @property
    def outputs(self) -> Path:
        return self.folder / "outputs"

    def hcpe(self, size: int) -> Path:
        return data.hcpe_of_size(self.folder, size)

    def shards(self, hcpe_size: int) -> Path:
        folder = self.folder / f"shards-{hcpe_size}"
        if not folder.exists():
            self.shardvet.work("convert", self.hcpe(hcpe_size), "-o", folder)()
        return folder

    def epoch(self, folder: Path, batch_size: int, **options: Any) -> Work:
        loader = self.shardvet.package().Loader(folder, batch_size, **options)
        return lambda: sum(batch["label"].shape[0] for batch in loader)

    def compare(
        self,
        title: str,
        works: dict[str, Work],
        targets: dict[str, float],
        unit: tuple[str, float] = ("M records/s", 1e-6),
    ) -> None:
        """Ratios are to the first of the works."""
        rates = best_rates(works, self.rounds, self.outputs)
        baseline = next(iter(rates.values()))
        print(f"\n{title}")
        for name, rate in rates.items():
            ratio = rate / baseline
            verdict = judged(f"{targets[name]}x", ratio >= targets[name]) if name in targets else ""
            print(f"  {name:<28}{rate * unit[1]:8.2f} {unit[0]}{ratio:8.2f}x{verdict}", flush=True)


def judged(target: str, met: bool) -> str:
    return f"   target {target}: {'met' if met else 'MISSED'}"
