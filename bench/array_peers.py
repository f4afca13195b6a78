"""What people run today: NumPy, pandas and Pillow. Each returns how many records it read."""

from pathlib import Path

import numpy as np
import numpy.typing as npt
import pandas as pd
from PIL import Image

CHUNK_BYTES = 512 * 1024


def check_values(values: npt.NDArray[np.float32]) -> None:
    if not (np.isfinite(values).all() and values.min() < values.max()):
        raise ValueError("the benchmark's array is not sound")


def load_whole(source: Path) -> int:
    values = np.load(source)
    check_values(values)
    return len(values)


def load_in_chunks(source: Path) -> int:
    chunk = np.empty(CHUNK_BYTES // 4, np.float32)
    with source.open("rb", buffering=0) as file:
        np.lib.format.read_magic(file)
        shape = np.lib.format.read_array_header_1_0(file)[0]
        while size := file.readinto(chunk.data):
            check_values(chunk[: size // 4])
    return int(shape[0])


def read_table(source: Path) -> int:
    return len(pd.read_csv(source))


def load_images(root: Path) -> int:
    paths = sorted(root.rglob("*.jpg"))
    for path in paths:
        with Image.open(path) as image:
            image.load()
    return len(paths)
