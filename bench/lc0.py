"""Lc0 chunks beside a Python loop that only inflates and unpacks them."""

import gzip
import io
import struct
import tarfile
from functools import partial
from pathlib import Path

import chess

from bench.harness import ONE_THREAD, Bench, judged
from bench.measure import Work
from scripts.lc0_chunks import as_version, encode, play

V6 = struct.Struct("<2I7432s832s8B15fI2H2f")
GAMES, PLIES = 20, 120


def games() -> list[bytes]:
    played = (play(seed, PLIES, chess.STARTING_FEN, "") for seed in range(GAMES))
    return [as_version(encode(game, seed, 1), 6).tobytes() for seed, game in enumerate(played)]


def make_tar(path: Path, games: list[bytes], count: int) -> Path:
    chunks = [gzip.compress(game, 6) for game in games]
    with tarfile.open(path, "w", format=tarfile.GNU_FORMAT) as archive:
        for index in range(count):
            member = tarfile.TarInfo(f"run/training.{index}.gz")
            member.size = len(chunks[index % len(chunks)])
            archive.addfile(member, io.BytesIO(chunks[index % len(chunks)]))
    return path


def unpack(path: Path) -> int:
    records = 0
    with tarfile.open(path) as archive:
        for member in archive:
            if chunk := archive.extractfile(member):
                records += sum(1 for _ in V6.iter_unpack(gzip.decompress(chunk.read())))
    return records


def bench_lc0(bench: Bench) -> None:
    played = games()
    small = make_tar(bench.folder / "lc0-small.tar", played, 300)
    source = make_tar(bench.folder / "lc0.tar", played, 2000)
    works: dict[str, Work] = {
        "gzip and struct, no checks": partial(unpack, small),
        "check": bench.shardvet.work("check", source, *ONE_THREAD),
        "check, two threads": bench.shardvet.work("check", source, "--threads", 2),
        "to shards": bench.shardvet.work("convert", source, "-o", bench.outputs / "o", *ONE_THREAD),
        "clean to a tar": bench.shardvet.work(
            "clean", small, "-o", bench.outputs / "out.tar", *ONE_THREAD
        ),
    }
    bench.compare("Lc0 V6 in a tar, one thread", works, {"check": 3}, ("k records/s", 1e-3))

    huge = bench.folder / "lc0-huge.gz"
    with gzip.open(huge, "wb", 1) as chunk:
        chunk.writelines(played * 50)
    many = make_tar(bench.folder / "lc0-many.tar", [game[: 2 * V6.size] for game in played], 50000)
    for name, path in (("one chunk of 1 GB", huge), ("a tar of 50,000 chunks", many)):
        peak = bench.shardvet.peak_mebibytes("check", path, *ONE_THREAD)
        print(f"  {name:<28}{peak:8.1f} MiB{judged('under 128', peak < 128)}", flush=True)
