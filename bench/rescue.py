"""How much survives when bytes are inserted or removed, and how much of that is altered."""

import random
import subprocess
import time
from collections.abc import Iterator

import numpy as np

from bench.game_data import shogi_games
from bench.harness import MB, ONE_THREAD, Bench
from scripts import selfplay

GAMES = 1000
EDITS = 10_000
EDITS_IN_A_FILE = 100
MOST_BYTES = 37
SEED = 1


def units_of(kind: str) -> list[bytes]:
    """Records, or whole games."""
    if kind in ("hcpe3", "pack"):
        return [getattr(game, kind)() for game in shogi_games(GAMES)]
    records = np.concatenate([game.hcpe() for game in shogi_games(GAMES)[:100]])
    return [record.tobytes() for record in (selfplay.to_psv(records) if kind == "psv" else records)]


def edited(units: list[bytes], rng: random.Random) -> bytes:
    """The edits lie far enough apart for records to resume between them."""
    content = bytearray(b"".join(units))
    starts = np.cumsum([0, *map(len, units)]).tolist()
    step = len(units) // EDITS_IN_A_FILE
    for first in reversed(range(0, step * EDITS_IN_A_FILE, step)):
        at = rng.randrange(starts[first], starts[first + step // 2])
        size = rng.randint(1, MOST_BYTES)
        if rng.random() < 0.5:
            content[at:at] = rng.randbytes(size)
        else:
            del content[at : at + size]
    return bytes(content)


def split(kind: str, content: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(content):
        end = at + {"hcpe": 38, "psv": 40, "hcpe3": 36, "pack": 1 if content[at] else 35}[kind]
        if kind == "hcpe3":
            for _ in range(int.from_bytes(content[at + 32 : at + 34], "little")):
                end += 6 + 4 * int.from_bytes(content[end + 4 : end + 6], "little")
        elif kind == "pack":
            while content[end : end + 2] not in (b"\0\0", b"\x81\0", b"\2\1"):
                end += 4
            end += 3
        yield content[at:end]
        at = end


def bench_rescue(bench: Bench) -> None:
    print(f"\nrescue after {EDITS} edits of 1 to {MOST_BYTES} bytes")
    rng = random.Random(SEED)
    for kind in ("hcpe", "psv", "hcpe3", "pack"):
        units = units_of(kind)
        originals = set(units)
        source, target = bench.outputs / f"in.{kind}", bench.outputs / f"out.{kind}"
        clean = bench.shardvet.work("clean", source, "-o", target, "--force", "--max-bad", "100%")
        altered = lost = 0
        for _ in range(EDITS // EDITS_IN_A_FILE):
            source.write_bytes(edited(units, rng))
            clean()
            intact = [unit in originals for unit in split(kind, target.read_bytes())]
            altered += intact.count(False)
            lost += len(units) - intact.count(True)
        print(f"  {kind:<6}{lost / EDITS:5.2f} lost an edit, {altered:4} altered ones kept", end="")
        for size in (10 * MB, 100 * MB):
            source.write_bytes(rng.randbytes(size))
            check = bench.shardvet.command("check", source, "--format", kind, *ONE_THREAD)
            start = time.perf_counter()
            subprocess.run(check, capture_output=True, check=False)
            print(f"; {size // MB} MB of garbage {time.perf_counter() - start:.2f} s", end="")
        print(flush=True)
