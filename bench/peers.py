"""What people run today: Python loops over cshogi. Each returns how many records it read."""

import os
import struct
from pathlib import Path

import cshogi
import cshogi.CSA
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


def replay(source: Path) -> int:
    """Checks every played move and candidate of an hcpe3 file."""
    content = source.read_bytes()
    board = cshogi.Board()
    is_legal, widen = board.is_legal, board.move_from_move16
    at = records = 0
    while at < len(content):
        board.set_hcp(np.frombuffer(content, np.uint8, 32, at).copy())
        (plies,) = struct.unpack_from("<H", content, at + 32)
        at += 36
        for _ in range(plies):
            played, _, count = struct.unpack_from("<HhH", content, at)
            listed = struct.unpack_from(f"<{2 * count}H", content, at + 6)
            at += 6 + 4 * count
            for move in (played, *listed[::2]):
                if not is_legal(widen(move)):
                    raise ValueError("the benchmark's data has an illegal move")
            board.push_move16(played)
        records += plies
    return records


def csa_to_hcpe(source: Path, target: Path) -> int:
    board = cshogi.Board()
    written = 0
    with target.open("wb") as file:
        for game in cshogi.CSA.Parser.parse_file(str(source)):
            moves = game.moves
            records = np.zeros(len(moves), cshogi.HuffmanCodedPosAndEval)
            board.set_sfen(game.sfen)
            for move, position in zip(moves, records["hcp"], strict=True):
                if not board.is_legal(move):
                    raise ValueError("the benchmark's data has an illegal move")
                board.to_hcp(position)
                board.push(move)
            records["bestMove16"] = [cshogi.move16(move) for move in moves]
            records["eval"] = game.scores
            records["eval"][1::2] *= -1
            records["gameResult"] = game.win
            records.tofile(file)
            written += len(records)
        os.fsync(file.fileno())
    return written
