"""KataGo's npz beside NumPy, on rows from made-up games that compress about as real ones do."""

import random
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from bench.harness import ONE_THREAD, Bench, judged
from bench.measure import Work
from scripts import go_games

DISTINCT_ROWS = 1024
SHUFFLED_ROWS = 70 * DISTINCT_ROWS
SMALL_FILES = 30
MOST_MEBIBYTES = 128


def katago_files(folder: Path) -> tuple[Path, Path]:
    """One file as the shuffler writes it, and a folder of small ones."""
    large, small = folder / "katago.npz", folder / "katago"
    if not large.exists():
        rng = random.Random(1)
        positions = [
            p for _ in range(32) for p in go_games.play(rng, 19, 19, rng.randint(120, 320))
        ]
        rows = go_games.katago_rows(rng.sample(positions, DISTINCT_ROWS), 19, seed=1)
        # Deflate looks back 32 KiB, so it seldom sees that rows come again.
        shuffler = np.random.default_rng(1)
        order = np.concatenate([shuffler.permutation(DISTINCT_ROWS) for _ in range(70)])
        small.mkdir(parents=True, exist_ok=True)
        for index, part in enumerate(np.split(order, 70)[:SMALL_FILES]):
            save(small / f"{index}.npz", rows, part)
        save(large, rows, order)
    return large, small


def save(path: Path, rows: dict[str, npt.NDArray[Any]], order: npt.NDArray[np.int64]) -> None:
    arrays: dict[str, Any] = {name: array[order] for name, array in rows.items()}
    np.savez_compressed(path, **arrays)


def load_and_check(*paths: Path) -> int:
    """What a careful user would write. It knows nothing of liberties or legal moves."""
    count = 0
    for path in paths:
        with np.load(path) as file:
            arrays = dict(file)
        planes = arrays["binaryInputNCHWPacked"]
        policy, targets = arrays["policyTargetsNCMove"], arrays["globalTargetsNC"]
        if not (
            np.isfinite(arrays["globalInputNC"]).all()
            and np.isfinite(targets).all()
            and not (planes[:, 1] & planes[:, 2]).any()
            and not (planes & ~planes[:, :1]).any()
            and policy.min() >= 0
            and (policy.sum(axis=2) > 0).all()
            and np.allclose(targets[:, :3].sum(axis=1), 1)
            and (arrays["scoreDistrN"].sum(axis=1) == 100).all()
            and np.abs(arrays["valueTargetsNCHW"]).max() <= 120
        ):
            raise ValueError("the benchmark's rows are not sound")
        count += len(targets)
    return count


def bench_katago(bench: Bench) -> None:
    large, small = katago_files(bench.folder)
    for title, source, files in (
        (f"a shuffled file of {SHUFFLED_ROWS:,} rows", large, [large]),
        (f"{SMALL_FILES} files of {DISTINCT_ROWS:,} rows", small, sorted(small.iterdir())),
    ):
        works: dict[str, Work] = {
            "numpy.load and checks": partial(load_and_check, *files),
            "check, one thread": bench.shardvet.work("check", source, *ONE_THREAD),
            "check, two threads": bench.shardvet.work(
                "check", source, "--device", "cpu", "--threads", 2
            ),
        }
        bench.compare(f"check KataGo, {title}", works, {"check, one thread": 2}, ("k rows/s", 1e-3))
        peak = bench.shardvet.peak_mebibytes("check", source, *ONE_THREAD)
        verdict = judged(f"under {MOST_MEBIBYTES}", peak < MOST_MEBIBYTES)
        print(f"  {'peak memory':<28}{peak:8.1f} MiB{verdict}", flush=True)
