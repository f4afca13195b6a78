"""The loader: dlshogi's features on one thread."""

import os
from functools import partial
from pathlib import Path

import cshogi
import cshogi.dlshogi
import numpy as np

from bench.harness import MB, Bench, judged
from bench.measure import Work, best_rates


def cshogi_features(source: Path, batch_size: int) -> int:
    records = np.fromfile(source, cshogi.HuffmanCodedPosAndEval)
    first = np.zeros((batch_size, 62, 9, 9), np.float32)
    second = np.zeros((batch_size, 57, 9, 9), np.float32)
    board = cshogi.Board()
    for index, position in enumerate(records["hcp"]):
        board.set_hcp(position)
        cshogi.dlshogi.make_input_features(
            board, first[index % batch_size], second[index % batch_size]
        )
    return len(records)


def fill_with_zeros(batch_size: int) -> int:
    """What the memory allows."""
    rounds = 100_000 // batch_size
    batches = np.ones((3, batch_size, 38556), np.uint8)
    for index in range(rounds):
        batches[index % 3].fill(0)
    return rounds * batch_size


def bench_features(bench: Bench) -> None:
    folder = bench.shards(20 * MB)
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cpus)})
    print("\ndlshogi's features, shuffled, worker and consumer on one core, M positions/s")
    for size in (32, 256, 1024):
        works: dict[str, Work] = {
            "cshogi": partial(cshogi_features, bench.hcpe(2 * MB), size),
            "memset alone": partial(fill_with_zeros, size),
            "loader": bench.epoch(folder, size, shuffle=True, features="dlshogi", threads=1),
        }
        rates = best_rates(works, bench.rounds, bench.outputs)
        figures = "".join(f"  {name} {rate / 1e6:.2f}" for name, rate in rates.items())
        print(
            f"  batches of {size:<5}{figures}{judged('0.6', rates['loader'] >= 0.6e6)}", flush=True
        )
    os.sched_setaffinity(0, cpus)
