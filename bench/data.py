"""Large files of varied positions, made once and kept in the work folder."""

from pathlib import Path

import numpy as np

DISTINCT_RECORDS = 1_000_000
SEED = 1
POSITIONS_FILE = "positions.hcpe"
HCPE_SIZE = 38


def positions(folder: Path) -> Path:
    """Shuffled self-play, far too varied for a branch predictor or a cache to learn."""
    path = folder / POSITIONS_FILE
    if not path.exists():
        # Imported late, as it needs cshogi, and scripts/gpu-check brings the file itself.
        from scripts import selfplay

        records = np.random.default_rng(SEED).permutation(selfplay.play(DISTINCT_RECORDS, SEED))
        records.tofile(path.with_suffix(".tmp"))
        path.with_suffix(".tmp").rename(path)
    return path


def hcpe_of_size(folder: Path, size: int) -> Path:
    """The same positions in a new order each time round, up to `size` bytes."""
    path = folder / f"{size}.hcpe"
    record = np.dtype((np.void, HCPE_SIZE))
    count = size // record.itemsize
    if path.exists() and path.stat().st_size == count * record.itemsize:
        return path
    records = np.fromfile(positions(folder), record)
    rng = np.random.default_rng(SEED)
    with path.open("wb") as file:
        for done in range(0, count, len(records)):
            records[rng.permutation(len(records))[: count - done]].tofile(file)
    return path
