"""The loader: dlshogi's features on one thread; with PyTorch and a GPU, on the device."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

import cshogi
import cshogi.dlshogi
import numpy as np

from bench.harness import GB, MB, Bench, judged
from bench.measure import Work, best_rates


def shards_of(bench: Bench, size: int) -> Path:
    folder = bench.folder / f"shards-{size}"
    if not folder.exists():
        bench.shardvet.work("convert", bench.hcpe(size), "-o", folder)()
    return folder


def epoch(bench: Bench, folder: Path, batch_size: int, **options: Any) -> Work:
    sys.path.insert(0, str(bench.shardvet.path.parent / "python"))
    import shardvet

    loader = shardvet.Loader(folder, batch_size, **options)
    return lambda: sum(batch["label"].shape[0] for batch in loader)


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
    folder = shards_of(bench, 20 * MB)
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cpus)})
    print("\ndlshogi's features, shuffled, worker and consumer on one core, M positions/s")
    for size in (32, 256, 1024):
        works: dict[str, Work] = {
            "cshogi": partial(cshogi_features, bench.hcpe(2 * MB), size),
            "memset alone": partial(fill_with_zeros, size),
            "loader": epoch(bench, folder, size, shuffle=True, features="dlshogi", threads=1),
        }
        rates = best_rates(works, bench.rounds, bench.outputs)
        figures = "".join(f"  {name} {rate / 1e6:.2f}" for name, rate in rates.items())
        print(
            f"  batches of {size:<5}{figures}{judged('0.6', rates['loader'] >= 0.6e6)}", flush=True
        )
    os.sched_setaffinity(0, cpus)


def load_with_safetensors(folder: Path) -> int:
    import torch
    from safetensors.torch import load_file

    files = sorted(folder.glob("*.safetensors"))
    records = sum(len(load_file(file, device="cuda")["label"]) for file in files)
    torch.cuda.synchronize()
    return records


def bench_gpu_loader(bench: Bench) -> None:
    if not bench.shardvet.can("check", bench.hcpe(MB), "--device", "cuda"):
        print("\nloader to the device: SKIPPED, as there is no usable GPU")
        return
    folder = shards_of(bench, 2 * bench.size)
    features = epoch(
        bench, folder, 4096, device="cuda", shuffle=True, features="dlshogi", memory="8G"
    )
    rate = best_rates({"loader": features}, bench.rounds, bench.outputs)["loader"]
    print(f"\ndlshogi's features on the device: {rate / 1e6:.1f} M/s{judged('20', rate >= 20e6)}")
    works: dict[str, Work] = {
        "safetensors.torch.load_file": partial(load_with_safetensors, folder),
        "loader": epoch(bench, folder, 65536, device="cuda"),
    }
    size = sum(file.stat().st_size for file in folder.iterdir())
    unit = ("GB/s", size / GB / works["loader"]())
    bench.compare("plain shards to the device", works, {"loader": 3}, unit)
