"""Arrays, a pixel table and photographs, made once and kept in the work folder."""

from pathlib import Path

import numpy as np
from PIL import Image

SEED = 1
ROW = (3, 32, 32)
ROW_BYTES = 4 * 3 * 32 * 32
BLOCK_ROWS = 4096
PHOTO_SIZE = (500, 375)


def npy_of_size(folder: Path, size: int) -> Path:
    """float32 pictures of normal noise: one block of them, repeated."""
    path = folder / f"{size}.npy"
    count = size // ROW_BYTES
    if path.exists() and path.stat().st_size > count * ROW_BYTES:
        return path
    block = np.random.default_rng(SEED).standard_normal((BLOCK_ROWS, *ROW), np.float32)
    with path.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (count, *ROW)}
        np.lib.format.write_array_header_1_0(file, header)
        for done in range(0, count, BLOCK_ROWS):
            block[: count - done].tofile(file)
    return path


def pixel_table(folder: Path, rows: int = 60_000) -> Path:
    """Laid out as Kaggle's, with half of the pixels 0, as in Fashion-MNIST."""
    path = folder / "pixels.csv"
    if not path.exists():
        rng = np.random.default_rng(SEED)
        lit = np.repeat(rng.random((rows, 784 // 7)) < 0.5, 7, axis=1)
        table = np.column_stack([rng.integers(0, 10, rows), rng.integers(1, 256, lit.shape) * lit])
        header = ",".join(["label", *(f"pixel{i}" for i in range(1, 785))])
        np.savetxt(path.with_suffix(".tmp"), table, "%d", ",", header=header, comments="")
        path.with_suffix(".tmp").rename(path)
    return path


def photographs(folder: Path, count: int = 1000) -> Path:
    """Shapes at every scale with grain, which at this quality take about 60 kB each."""
    root = folder / "photographs"
    rng = np.random.default_rng(SEED)
    for index in range(count):
        path = root / str(index % 10) / f"{index}.jpg"
        if path.exists():
            continue
        pixels = np.full((*PHOTO_SIZE[::-1], 3), 128.0)
        for cells, strength, channels in ((4, 70, 3), (20, 40, 3), (100, 25, 1), (400, 12, 1)):
            grid = rng.integers(0, 256, (cells, cells, channels), np.uint8).repeat(3 // channels, 2)
            layer = Image.fromarray(grid).resize(PHOTO_SIZE, Image.Resampling.BICUBIC)
            pixels += (np.asarray(layer) / 128 - 1) * strength
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=90)
    return root
