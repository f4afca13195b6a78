"""The fastest tools that read arrays, tables and images, as `Peer.run` wants them.

polars, simplejpeg and OpenCV are imported late, because the tests' environment lacks them.
"""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.inputs import files_of

CHUNK_BYTES = 512 * 1024
BATCH_SIZE = 256
SIDE = 224
GUARDED_ROWS = 1024

Batches = list[tuple[NDArray[Any], NDArray[Any]]]


def tool(command: str, source: Path, outputs: Path) -> None:
    """Runs the command on all files of the input."""
    arguments = [*command.split(), *map(str, files_of(source))]
    subprocess.run(arguments, stdout=subprocess.DEVNULL, check=True)


def compress(command: str, source: Path, outputs: Path) -> None:
    with (outputs / "out.gz").open("wb") as file:
        subprocess.run([*command.split(), source], stdout=file, check=True)


def copy(source: Path, outputs: Path) -> None:
    subprocess.run(["cp", "-r", "--reflink=never", source, outputs], check=True)


def extremes(dtype: str, source: Path, outputs: Path) -> None:
    """The minimum and the maximum show any NaN too. Chunks that fit in the cache are fastest."""
    chunk = np.empty(CHUNK_BYTES, np.uint8).view(dtype)
    for path in files_of(source):
        with path.open("rb", buffering=0) as file:
            while count := file.readinto(chunk.data) // chunk.itemsize:
                chunk[:count].min()
                chunk[:count].max()


def batches_in_memory(source: Path, rows: int | None) -> Batches:
    """Rows of 784 floats, each with a class. Without `rows`, there is one batch."""
    values = np.load(source).ravel()
    x = values[: len(values) // 784 * 784].reshape(-1, 784)
    y = np.arange(len(x)) % 10
    step = rows or len(x)
    return [(x[at : at + step], y[at : at + step]) for at in range(0, len(x), step)]


def check_batches(batches: Batches) -> None:
    for x, y in batches:
        if not (np.isfinite(x).all() and y.min() >= 0 and y.max() < 10):
            raise RuntimeError("a batch is bad")


def load_npz(source: Path, outputs: Path) -> None:
    for path in files_of(source):
        with np.load(path) as file:
            for array in file.values():
                array.min()
                array.max()


def read_table(source: Path, outputs: Path) -> int:
    os.environ["POLARS_MAX_THREADS"] = "1"
    import polars

    return len(polars.read_csv(source))


def decode_jpeg(source: Path, outputs: Path) -> None:
    """At 1/8 scale, which reads every coefficient and skips most other work."""
    import simplejpeg

    for path in files_of(source):
        simplejpeg.decode_jpeg(path.read_bytes(), min_height=1, min_width=1)


def write_resized(pictures: Any, outputs: Path) -> None:
    import cv2

    cv2.setNumThreads(1)
    with (outputs / "out").open("wb") as file:
        file.writelines(cv2.resize(picture, (SIDE, SIDE)).data for picture in pictures)


def resize_floats(source: Path, outputs: Path) -> None:
    write_resized(np.load(source, mmap_mode="r"), outputs)


def resize_jpeg(source: Path, outputs: Path) -> None:
    from simplejpeg import decode_jpeg

    contents = (path.read_bytes() for path in files_of(source))
    write_resized((decode_jpeg(c, min_height=SIDE, min_width=SIDE) for c in contents), outputs)


def mapped_tensors(shard: Path) -> list[NDArray[np.uint8]]:
    """Each tensor as rows of bytes."""
    content = np.asarray(np.memmap(shard, np.uint8, "r"))
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header = json.loads(content[8:start].tobytes())
    header.pop("__metadata__", None)
    return [
        content[start:][slice(*tensor["data_offsets"])].reshape(tensor["shape"][0], -1)
        for tensor in header.values()
        if all(tensor["shape"])
    ]


def mapped_epoch(shuffle: bool, records: int, shards: Path, outputs: Path) -> int:
    """Copies batches out of mapped shards, and verifies nothing. It shuffles within a shard."""
    files = sorted(shards.rglob("*.safetensors"))
    total = sum(file.stat().st_size for file in files)
    for file in files:
        batches = max(1, records * file.stat().st_size // total // BATCH_SIZE)
        orders: dict[int, NDArray[np.int64]] = {}
        for tensor in mapped_tensors(file):
            rows, step = len(tensor), -(-len(tensor) // batches)
            if shuffle and rows not in orders:
                orders[rows] = np.random.default_rng(0).permutation(rows)
            for at in range(0, rows, step):
                if shuffle:
                    tensor.take(orders[rows][at : at + step], axis=0)
                else:
                    tensor[at : at + step].copy()
    return records
