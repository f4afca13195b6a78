"""Peak memory, which must not grow with the input."""

import gzip
import io
from pathlib import Path

import numpy as np
from PIL import Image

from bench import array_data, game_data
from bench.cases import NPY
from bench.harness import GB, ONE_THREAD, Bench, judged
from bench.inputs import Order, Store
from bench.measure import empty

CHECK_LIMIT = 128
CONVERT_LIMIT = 512
PICTURE_LIMIT = 1024  # The default of --memory.


def show(bench: Bench, title: str, limit: int | None, *arguments: object) -> None:
    peak = bench.shardvet.peak_mebibytes(*arguments)
    verdict = judged(f"under {limit}", peak < limit) if limit else ""
    print(f"  {title:<44}{peak:8.1f} MiB{verdict}", flush=True)


def large_files(bench: Bench, store: Store) -> None:
    for size in (bench.size, bench.large_size):
        for source, outputs in (
            (bench.hcpe(size), ("out.psv", "shards")),
            (store.get(NPY, size).path, ("shards",)),
        ):
            name = f"{size / GB:g} GB of {source.suffix}"
            show(bench, f"check {name}", CHECK_LIMIT, "check", source, *ONE_THREAD)
            for output in outputs:
                arguments = ("convert", source, "-o", bench.outputs / output, *ONE_THREAD)
                show(bench, f"convert {name} to {output}", CONVERT_LIMIT, *arguments)
                empty(bench.outputs)


def huge_lc0_chunk(order: Order) -> Path:
    games = b"".join(game_data.lc0_game(seed, 120) for seed in range(4))
    with gzip.open(order.folder / "huge.gz", "wb", 1) as chunk:
        chunk.writelines([games] * order.count(len(games)))
    return order.folder / "huge.gz"


def many_lc0_chunks(order: Order) -> Path:
    chunk = gzip.compress(game_data.lc0_game(0, 2))
    chunks = {f"run/training.{index}.gz": chunk for index in range(50_000)}
    return game_data.write_tar(order.folder / "many.tar", chunks)


def shuffled_katago_file(order: Order) -> Path:
    """Deflate looks back 32 KiB, so it seldom sees that rows come again."""
    rows = np.random.default_rng(1).integers(0, 1024, order.count(14_000))
    arrays = {name: array[rows] for name, array in game_data.katago_rows(1024).items()}
    np.savez_compressed(order.folder / "shuffled.npz", **arrays)
    return order.folder / "shuffled.npz"


def large_photographs(order: Order) -> Path:
    image = Image.open(io.BytesIO(array_data.made_up_photograph(0))).resize((8000, 6000))
    return order.copies("{label}/{index}.jpg", [array_data.encoded(image, "JPEG")], least=32)


def bench_memory(bench: Bench) -> None:
    print("\npeak memory, on one thread unless stated")
    store = Store(bench.shardvet, bench.folder, None)
    large_files(bench, store)
    for title, make in (
        (f"check one Lc0 chunk of {bench.size / GB:g} GB", huge_lc0_chunk),
        ("check a tar of 50,000 Lc0 chunks", many_lc0_chunks),
        ("check one shuffled KataGo file", shuffled_katago_file),
    ):
        source = make(Order(store, bench.outputs, bench.size))
        show(bench, title, CHECK_LIMIT, "check", source, *ONE_THREAD)
    source = large_photographs(Order(store, bench.outputs, 0))
    for title, arguments in (
        ("check 48-megapixel JPEG, --stats", ("check", "--stats")),
        (
            "convert it, --resize",
            ("convert", "-o", bench.outputs / "shards", "--resize", "224x224"),
        ),
    ):
        show(bench, f"{title}, 16 threads", PICTURE_LIMIT, *arguments, source, "--threads", 16)
    empty(bench.outputs)
