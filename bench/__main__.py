"""Prints shardvet beside its peers. docs/speed.md gives the method."""

import argparse
import os
import re
from functools import partial
from pathlib import Path

from bench import array_data, array_peers, game_data, peers
from bench.dataset import bench_dedupe, bench_large
from bench.go import bench_katago
from bench.gpu import bench_gpu, bench_gpu_loader
from bench.harness import GB, MB, ONE_THREAD, Bench, judged
from bench.lc0 import bench_lc0
from bench.loader import bench_features
from bench.measure import Program, Work, empty
from bench.rescue import bench_rescue
from bench.scale import bench_scale
from bench.stockfish import bench_stockfish

PEER_SIZE = 10 * MB


def bench_check(bench: Bench) -> None:
    source, small = bench.hcpe(bench.size), bench.hcpe(PEER_SIZE)
    works: dict[str, Work] = {"cshogi loop": lambda: peers.check(small)}
    for simd in ("avx512", "avx2", "portable"):
        if bench.shardvet.can("check", small, "--simd", simd):
            file = bench.hcpe(bench.size // 10) if simd == "portable" else source
            works[simd] = bench.shardvet.work("check", file, *ONE_THREAD, "--simd", simd)
    bench.compare("check hcpe, one thread", works, {"avx512": 20, "avx2": 10})


def bench_threads(bench: Bench) -> None:
    check = ("check", bench.hcpe(bench.size), "--device", "cpu", "--threads")
    works = {
        "two processes": bench.shardvet.work(*check, 1, copies=2),
        "two threads": bench.shardvet.work(*check, 2),
        "one thread": bench.shardvet.work(*check, 1),
    }
    bench.compare("check hcpe, scaling", works, {})


def bench_convert(bench: Bench) -> None:
    source, small = bench.hcpe(bench.size), bench.hcpe(PEER_SIZE)
    psv = bench.outputs / "out.psv"
    works: dict[str, Work] = {
        "cshogi loop, to psv": lambda: peers.convert(small, psv),
        "to psv": bench.shardvet.work("convert", source, "-o", psv, *ONE_THREAD),
        "to shards": bench.shardvet.work(
            "convert", source, "-o", bench.outputs / "shards", *ONE_THREAD
        ),
    }
    bench.compare("convert hcpe, one thread, synced to disk", works, {"to psv": 15})


def bench_hcpe3(bench: Bench) -> None:
    small = game_data.repeated(bench.folder, "hcpe3", 1)
    source = game_data.repeated(bench.folder, "hcpe3", 20)
    works: dict[str, Work] = {
        "cshogi replay": partial(peers.replay, small),
        "check": bench.shardvet.work("check", source, *ONE_THREAD),
    }
    bench.compare("check hcpe3, one thread", works, {"check": 30})


def bench_csa(bench: Bench) -> None:
    small = game_data.repeated(bench.folder, "csa", 1)
    source = game_data.repeated(bench.folder, "csa", 20)
    hcpe = bench.outputs / "out.hcpe"
    works: dict[str, Work] = {
        "cshogi script": partial(peers.csa_to_hcpe, small, hcpe),
        "convert": bench.shardvet.work("convert", source, "-o", hcpe, *ONE_THREAD),
    }
    bench.compare("CSA to hcpe, one thread, synced to disk", works, {"convert": 5})


def bench_npy(bench: Bench) -> None:
    source = array_data.npy_of_size(bench.folder, bench.size)
    ours = {
        simd: bench.shardvet.work("check", source, *ONE_THREAD, "--simd", simd)
        for simd in ("avx512", "avx2")
        if bench.shardvet.can("check", source, "--simd", simd)
    }
    for name, peer, target in (
        ("numpy.load and checks", array_peers.load_whole, 2.5),
        ("NumPy in 512 KiB chunks", array_peers.load_in_chunks, 1),
    ):
        works: dict[str, Work] = {name: partial(peer, source), **ours}
        unit = ("GB/s", array_data.ROW_BYTES / GB)
        bench.compare("check float32 npy, one thread", works, dict.fromkeys(ours, target), unit)


def bench_csv(bench: Bench) -> None:
    source = array_data.pixel_table(bench.folder)
    works: dict[str, Work] = {
        "pandas.read_csv": partial(array_peers.read_table, source),
        "check": bench.shardvet.work("check", source, *ONE_THREAD),
    }
    unit = ("MB/s", source.stat().st_size / MB / works["check"]())
    # pandas may start threads of its own.
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cpus)})
    bench.compare("check pixel CSV, one core", works, {"check": 4}, unit)
    os.sched_setaffinity(0, cpus)


def bench_jpeg(bench: Bench) -> None:
    root = array_data.photographs(bench.folder)
    works: dict[str, Work] = {
        "Pillow's load": partial(array_peers.load_images, root),
        "check": bench.shardvet.work("check", root, *ONE_THREAD),
        "check --stats": bench.shardvet.work("check", root, "--stats", *ONE_THREAD),
    }
    bench.compare("check 500x375 JPEG, one thread", works, {"check": 1.4}, ("images/s", 1))


def bench_memory(bench: Bench) -> None:
    print("\npeak memory, one thread")
    psv, shards = bench.outputs / "out.psv", bench.outputs / "shards"
    for size in (bench.size, bench.large_size):
        hcpe, npy = bench.hcpe(size), array_data.npy_of_size(bench.folder, size)
        jobs: dict[str, tuple[int, list[object]]] = {
            "check hcpe": (128, ["check", hcpe]),
            "hcpe to psv": (512, ["convert", hcpe, "-o", psv]),
            "hcpe to shards": (512, ["convert", hcpe, "-o", shards]),
            "check npy": (128, ["check", npy]),
            "npy to shards": (512, ["convert", npy, "-o", shards]),
        }
        for name, (limit, arguments) in jobs.items():
            empty(bench.outputs)
            peak = bench.shardvet.peak_mebibytes(*arguments, *ONE_THREAD)
            verdict = judged(f"under {limit}", peak < limit)
            print(f"  {name:<20}{size / GB:5g} GB{peak:8.1f} MiB{verdict}", flush=True)
    empty(bench.outputs)


PARTS = {
    "check": bench_check,
    "threads": bench_threads,
    "convert": bench_convert,
    "hcpe3": bench_hcpe3,
    "csa": bench_csa,
    "rescue": bench_rescue,
    "stockfish": bench_stockfish,
    "lc0": bench_lc0,
    "katago": bench_katago,
    "npy": bench_npy,
    "csv": bench_csv,
    "jpeg": bench_jpeg,
    "dedupe": bench_dedupe,
    "large": bench_large,
    "memory": bench_memory,
    "scale": bench_scale,
    "features": bench_features,
    "gpu": bench_gpu,
    "gpu-loader": bench_gpu_loader,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated")
    parser.add_argument("--program", type=Path, default=Path("build/shardvet"))
    parser.add_argument(
        "--folder", type=Path, default=Path("build/bench"), help="needs 65 GB, or 80 with a GPU"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--gigabytes", type=float, default=1, help="memory also takes ten times this"
    )
    arguments = parser.parse_args()

    size = int(arguments.gigabytes * GB)
    bench = Bench(
        Program(arguments.program.resolve()), arguments.folder, arguments.rounds, size, 10 * size
    )
    empty(bench.outputs)
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{cpu[1] if cpu else 'unknown CPU'}, {len(os.sched_getaffinity(0))} cores")
    for name in arguments.only or PARTS:
        PARTS[name](bench)


if __name__ == "__main__":
    main()
