"""Writes samples/: python -m scripts.make_samples [FOLDER]"""

import sys
from pathlib import Path

import cshogi
import numpy as np
import numpy.typing as npt

from scripts import selfplay

RECORDS = 2000
SEED = 2019
STORED_BEFORE_ITS_MOVE = (421, 1377)
STALE_MOVE = 958

PICTURES = 200
CLASSES = 4
OUT_OF_RANGE = 57
DIVIDED_BY_ZERO = 140


def raced_selfplay() -> selfplay.Records:
    """As a race leaves it: two moves that were never written, and one left from the ply before."""
    records = selfplay.play(RECORDS, SEED)
    moves = records["bestMove16"]
    moves[list(STORED_BEFORE_ITS_MOVE)] = cshogi.MOVE_NONE
    moves[STALE_MOVE] = moves[STALE_MOVE - 1]
    return records


def rings() -> dict[str, npt.NDArray[np.generic]]:
    """Small pictures whose class is their ring's size, with one label too high and one NaN."""
    rng = np.random.default_rng(SEED)
    labels = rng.permutation(np.arange(PICTURES) % CLASSES)
    distance = np.hypot(*np.mgrid[-7.5:8, -7.5:8])
    images = (np.abs(distance - 1.5 * (labels[:, None, None] + 1)) < 1).astype(np.float16)
    labels[OUT_OF_RANGE] = CLASSES
    images[DIVIDED_BY_ZERO, 3, 12] = np.nan
    return {"images": images, "labels": labels}


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "samples")
    raced_selfplay().tofile(folder / "selfplay.hcpe")
    arrays = rings()
    np.savez_compressed(folder / "rings.npz", images=arrays["images"], labels=arrays["labels"])
