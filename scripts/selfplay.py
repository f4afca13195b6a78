"""Seeded self-play by cshogi, for the samples, the tests and the benchmark."""

import random

import cshogi
import numpy as np
from numpy.typing import NDArray

Records = NDArray[np.void]

MOST_PLIES = 256
MATE_SCORE = 30000
# By piece type, from the empty square to the dragon.
PIECE_VALUES = (0, 90, 315, 405, 495, 855, 990, 540, 0, 540, 540, 540, 540, 945, 1395)
PROMOTED = 8


def choose_move(board: cshogi.Board, rng: random.Random) -> int:
    """Mates if it can and likes to capture, so that hands fill and games end."""
    mate: int = 0 if board.is_check() else board.mate_move_in_1ply()
    if mate:
        return mate
    moves: list[int] = list(board.legal_moves)
    captures = [move for move in moves if cshogi.move_cap(move)]
    return rng.choice(captures if captures and rng.random() < 0.5 else moves)


def material_gain(move: int) -> int:
    taken: int = cshogi.move_cap(move)
    return PIECE_VALUES[taken] + PIECE_VALUES[taken % PROMOTED]


def play_game(rng: random.Random) -> Records:
    """One game as hcpe records, scored by the material won."""
    board = cshogi.Board()
    records = np.zeros(MOST_PLIES, cshogi.HuffmanCodedPosAndEval)
    positions, scores, moves = records["hcp"], records["eval"], records["bestMove16"]
    advantage = 0
    for ply in range(MOST_PLIES):
        move = choose_move(board, rng)
        board.to_hcp(positions[ply])
        scores[ply] = advantage
        moves[ply] = cshogi.move16(move)
        advantage = -(advantage + material_gain(move))
        board.push(move)
        if board.is_game_over():
            scores[ply] = MATE_SCORE
            records["gameResult"] = (
                cshogi.WHITE_WIN if board.turn == cshogi.BLACK else cshogi.BLACK_WIN
            )
            return records[: ply + 1]
    return records


def play(count: int, seed: int) -> Records:
    """`count` hcpe records, in the order of play."""
    rng = random.Random(seed)
    games = []
    played = 0
    while played < count:
        games.append(play_game(rng))
        played += len(games[-1])
    return np.concatenate(games)[:count]


def copy_targets(hcpe: Records, psv: Records) -> None:
    """Copies scores and results; hcpe names the winner, and psv the mover's result."""
    winner = hcpe["gameResult"] & 3
    mover = (hcpe["hcp"][:, 0] & 1) + cshogi.BLACK_WIN
    psv["game_result"] = np.where(winner == cshogi.DRAW, 0, np.where(winner == mover, 1, -1))
    psv["score"] = hcpe["eval"]


def to_psv(hcpe: Records) -> Records:
    board = cshogi.Board()
    psv = np.zeros(len(hcpe), cshogi.PackedSfenValue)
    for position, packed in zip(hcpe["hcp"], psv["sfen"], strict=True):
        board.set_hcp(position)
        board.to_psfen(packed)
    psv["move"] = [cshogi.move16_to_psv(move) for move in hcpe["bestMove16"].tolist()]
    copy_targets(hcpe, psv)
    return psv
