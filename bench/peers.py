"""What people run today: Python loops over cshogi. Each returns how many records it read."""

import os
from pathlib import Path

import cshogi
import numpy as np

from scripts import selfplay


def check(source: Path) -> int:
    records = np.fromfile(source, cshogi.HuffmanCodedPosAndEval)
    board = cshogi.Board()
    for position, move in zip(records["hcp"], records["bestMove16"].tolist(), strict=True):
        board.set_hcp(position)
        if not board.is_legal(board.move_from_move16(move)):
            raise ValueError("the benchmark's data has an illegal move")
    return len(records)


def convert(source: Path, target: Path) -> int:
    """Checks each move, converts to psv and syncs the file, as shardvet does."""
    records = np.fromfile(source, cshogi.HuffmanCodedPosAndEval)
    psv = np.zeros(len(records), cshogi.PackedSfenValue)
    board = cshogi.Board()
    moves = []
    for position, move, packed in zip(
        records["hcp"], records["bestMove16"].tolist(), psv["sfen"], strict=True
    ):
        board.set_hcp(position)
        if not board.is_legal(board.move_from_move16(move)):
            raise ValueError("the benchmark's data has an illegal move")
        board.to_psfen(packed)
        moves.append(cshogi.move16_to_psv(move))
    psv["move"] = moves
    selfplay.copy_targets(records, psv)
    with target.open("wb") as file:
        psv.tofile(file)
        os.fsync(file.fileno())
    return len(records)
