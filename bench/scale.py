"""Inputs of great number, whose time and memory must stay in proportion."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np

from bench.harness import MB, ONE_THREAD, Bench, judged
from bench.measure import empty

RECORD_SIZE = 38
MOVE_OFFSET = 34


def measure(
    bench: Bench, title: str, source: Path, expected: tuple[int, int], *more: object
) -> None:
    """`expected` counts the records, and the bad ones."""
    peak = bench.outputs / "peak"
    command = bench.shardvet.command("check", source, *ONE_THREAD, *more)
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "-qf", "%M %U", "-o", str(peak), *command], stdout=subprocess.PIPE, check=False
    )
    seconds = time.perf_counter() - start
    report = json.loads(done.stdout)
    verdict = judged("right counts", (report["records"], report["bad"]) == expected)
    kibibytes, own = map(float, peak.read_text().split())
    times = f"{seconds:7.1f} s,{own:6.1f} in user code"
    print(f"  {title:<36}{times}{kibibytes / 1024:8.0f} MiB{verdict}", flush=True)


def many_files(bench: Bench) -> None:
    folder = bench.outputs / "files"
    record = bench.hcpe(MB).read_bytes()[:RECORD_SIZE]
    made = 0
    for count in (100_000, 1_000_000):
        for index in range(made, count):
            if index % 1000 == 0:
                (folder / str(index // 1000)).mkdir(parents=True)
            (folder / str(index // 1000) / f"{index}.hcpe").write_bytes(record)
        made = count
        measure(bench, f"{count:,} files of one record", folder, (count, 0))
    shutil.rmtree(folder)


def all_bad(bench: Bench) -> None:
    path = bench.outputs / "bad.hcpe"
    for size in (38 * MB, 380 * MB):
        records = np.fromfile(bench.hcpe(bench.size), np.uint8, size).reshape(-1, RECORD_SIZE)
        records[:, MOVE_OFFSET : MOVE_OFFSET + 2] = (79, 0)  # No piece moves from 1a to 9h.
        records.tofile(path)
        measure(bench, f"{len(records):,} records, all bad", path, (len(records),) * 2)


def past_32_bits(bench: Bench) -> None:
    count = 2**32 + 5
    path = bench.outputs / "labels.npy"
    labels = np.lib.format.open_memmap(path, "w+", np.uint8, (count,))
    labels[-3:] = (1, 99, 1)
    del labels
    measure(bench, f"{count:,} labels, one bad", path, (count, 1), "--classes", 2)


def bench_scale(bench: Bench) -> None:
    print("\ncheck at scale, one thread")
    for part in (many_files, all_bad, past_32_bits):
        part(bench)
        empty(bench.outputs)
