"""Usage: benchmark PART PROGRAM WORK GIGABYTES

Prints one part of the GPU benchmark. It does not fail if a target is missed.
"""

import shutil
import sys
from pathlib import Path

from bench.data import POSITIONS_FILE
from bench.gpu import time_check, time_features, time_plain_shards
from bench.harness import GB, Bench
from bench.measure import Program
from scripts.gpu_check.programs import ROOT

PARTS = {"check": time_check, "features": time_features, "shards": time_plain_shards}
ROUNDS = 3


def main() -> None:
    part, program, work, gigabytes = sys.argv[1:]
    folder = Path(work, "bench")
    folder.mkdir(exist_ok=True)
    # scripts/bench plays a million positions with cshogi, which a GPU host may lack.
    shutil.copyfile(ROOT / "tests/data/games.hcpe", folder / POSITIONS_FILE)
    size = int(float(gigabytes) * GB)
    PARTS[part](Bench(Program(Path(program)), folder, ROUNDS, size, size))


if __name__ == "__main__":
    main()
