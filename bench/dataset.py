"""Records that repeat, and a dataset far larger than its memory budget."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cshogi
import numpy as np
from numpy.typing import NDArray

from bench import data
from bench.harness import ONE_THREAD, Bench, judged
from bench.measure import empty

HCPE = cshogi.HuffmanCodedPosAndEval
CHUNK = 1_000_000
REPEATED_SHARE = 10


def different_positions(folder: Path) -> NDArray[Any]:
    records = np.fromfile(data.positions(folder), HCPE)
    firsts = np.unique(np.ascontiguousarray(records["hcp"]).view("V32"), return_index=True)[1]
    return records[np.sort(firsts)]


def different_records(folder: Path, count: int) -> Iterator[NDArray[Any]]:
    """The same positions again and again, each time with another score."""
    base = different_positions(folder)
    for turn, start in enumerate(range(0, count, len(base))):
        chunk = base[: count - start].copy()
        chunk["eval"] = turn + np.arange(len(chunk)) % 500 - 250
        yield chunk


def with_repeats(folder: Path, count: int) -> Path:
    """The last tenth repeats the first."""
    path = folder / f"repeats-{count}.hcpe"
    if not path.exists():
        repeated = count // REPEATED_SHARE
        with path.with_suffix(".new").open("wb") as file:
            for part in (count - repeated, repeated):
                for chunk in different_records(folder, part):
                    chunk.tofile(file)
        path.with_suffix(".new").rename(path)
    return path


def unordered_sum(chunks: Iterator[NDArray[Any]]) -> tuple[int, int]:
    """The count, and a checksum that does not depend on the order."""
    count = total = 0
    for chunk in chunks:
        mixed = np.zeros(len(chunk), np.uint64)
        rows = chunk.view(np.uint8).reshape(len(chunk), -1)
        for start in (0, 8, 16, 24, 30):
            word = np.ascontiguousarray(rows[:, start : start + 8]).view(np.uint64).ravel()
            mixed = (mixed ^ word) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
        count, total = count + len(chunk), (total + int(mixed.sum())) % 2**64
    return count, total


def bench_large(bench: Bench) -> None:
    count = 100 * CHUNK
    source, target = with_repeats(bench.folder, count), bench.outputs / "out.hcpe"
    options = ("--dedupe", "--shuffle", "--memory", "512M", "--temp-dir", bench.outputs)
    start = time.perf_counter()
    peak = bench.shardvet.peak_mebibytes("clean", source, "-o", target, *options, *ONE_THREAD)
    seconds = time.perf_counter() - start
    written = np.memmap(target, HCPE, "r")
    found = unordered_sum(written[at : at + CHUNK] for at in range(0, len(written), CHUNK))
    expected = unordered_sum(different_records(bench.folder, count - count // REPEATED_SHARE))
    print("\ndedupe and shuffle 100 M hcpe records with --memory 512M, one thread")
    print(f"  {seconds:.0f} s, peak {peak:.0f} MiB{judged('under 512', peak < 512)}")
    print(f"  {found[0]:,} written{judged('each different record once', found == expected)}")
    empty(bench.outputs)
