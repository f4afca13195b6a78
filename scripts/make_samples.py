"""Writes samples/: python -m scripts.make_samples [FOLDER]"""

import sys
from pathlib import Path

import cshogi

from scripts import selfplay

RECORDS = 2000
SEED = 2019
STORED_BEFORE_ITS_MOVE = (421, 1377)
STALE_MOVE = 958


def raced_selfplay() -> selfplay.Records:
    """As a race leaves it: two moves that were never written, and one left from the ply before."""
    records = selfplay.play(RECORDS, SEED)
    moves = records["bestMove16"]
    moves[list(STORED_BEFORE_ITS_MOVE)] = cshogi.MOVE_NONE
    moves[STALE_MOVE] = moves[STALE_MOVE - 1]
    return records


if __name__ == "__main__":
    raced_selfplay().tofile(Path(sys.argv[1] if len(sys.argv) > 1 else "samples") / "selfplay.hcpe")
