"""Writes Lc0 chunks of every version and input format, with python-chess for the rules."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

import chess
import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]

FLIP, MIRROR, TRANSPOSE, BLACK_MOVES = 1, 2, 4, 128
NO_MOVE = 65535

# Each with the version that brought it.
FIELDS: list[tuple[int, str, str]] = [
    (3, "version", "<u4"),
    (5, "input_format", "<u4"),
    (3, "policy", "(1858,)<f4"),
    (3, "planes", "(104,8)u1"),
    (3, "castling", "(4,)u1"),
    *((3, name, "u1") for name in ("stm_or_ep", "rule50", "invariance_info")),
    (3, "result", "i1"),
    *((4, name, "<f4") for name in ("root_q", "best_q", "root_d", "best_d")),
    *((5, name, "<f4") for name in ("root_m", "best_m", "plies_left")),
    *((6, name, "<f4") for name in ("result_q", "result_d")),
    *((6, f"{name}_{part}", "<f4") for name in ("played", "orig") for part in "qdm"),
    (6, "visits", "<u4"),
    *((6, name, "<u2") for name in ("played_idx", "best_idx")),
    *((6, name, "<f4") for name in ("policy_kld", "q_st")),
    (7, "d_st", "<f4"),
    *((7, name, "<u2") for name in ("opp_played_idx", "next_played_idx")),
    (7, "reserved", "(8,)<f4"),
]


def layout(version: int) -> np.dtype[Any]:
    return np.dtype([(name, dtype) for since, name, dtype in FIELDS if since <= version])


def all_move_names() -> Iterator[str]:
    for origin in chess.SQUARES:
        for target in chess.SQUARES:
            files, ranks = abs(origin % 8 - target % 8), abs(origin // 8 - target // 8)
            if origin != target and (files * ranks in (0, 2) or files == ranks):
                yield chess.SQUARE_NAMES[origin] + chess.SQUARE_NAMES[target]
    for file in range(8):
        for to in range(max(file - 1, 0), min(file + 2, 8)):
            yield from (f"{chess.FILE_NAMES[file]}7{chess.FILE_NAMES[to]}8{p}" for p in "qrb")


MOVES = {name: index for index, name in enumerate(all_move_names())}


def turned(square: int, transform: int) -> int:
    square ^= (7 if transform & FLIP else 0) ^ (56 if transform & MIRROR else 0)
    return chess.square(7 - square // 8, 7 - square % 8) if transform & TRANSPOSE else square


def seen(squares: int, mover: chess.Color, transform: int) -> int:
    squares = squares if mover else chess.flip_vertical(squares)
    if not transform:
        return squares
    return sum(1 << turned(square, transform) for square in chess.SquareSet(squares))


def choose_transform(board: chess.Board) -> int:
    king = seen(board.kings & board.occupied_co[board.turn], board.turn, 0).bit_length() - 1
    transform = FLIP if king % 8 < 4 else 0
    if board.castling_rights or board.pawns:
        return 0 if board.castling_rights else transform
    transform |= MIRROR if king >= 32 else 0
    diagonal = sum(divmod(turned(king, transform), 8))
    sets = [board.occupied, board.occupied_co[board.turn], board.kings, board.queens]
    sets += [board.rooks, board.knights, board.bishops]
    plain, other = ([seen(s, board.turn, transform | t) for s in sets] for t in (0, TRANSPOSE))
    return transform | (TRANSPOSE if diagonal > 7 or (diagonal == 7 and other < plain) else 0)


def move_index(board: chess.Board, move: chess.Move, transform: int = 0) -> int:
    """The board is in Chess960 mode, where the king castles by taking its rook."""
    squares = (move.from_square, move.to_square)
    name = "".join(
        chess.SQUARE_NAMES[turned(s ^ 56 * (not board.turn), transform)] for s in squares
    )
    return MOVES[name + move.uci()[4:].replace("n", "")]


def history(boards: Sequence[chess.Board], repeats: Sequence[bool], input_format: int) -> list[int]:
    """The plies that the last of the boards has in its slots."""
    plies = [len(boards) - 1]
    for ply in reversed(range(len(boards) - 1)):
        if input_format >= 3 and (
            boards[ply + 1].halfmove_clock == 0
            or boards[ply].castling_rights != boards[-1].castling_rights
            or boards[ply].has_pseudo_legal_en_passant()
        ):
            break
        if input_format not in (5, 133) or repeats[ply]:
            plies.append(ply)
        if len(plies) == 8:
            break
    return plies


def slot(board: chess.Board, repeats: bool, mover: chess.Color, transform: int) -> Records:
    sets = [
        seen(board.pieces_mask(piece, side), mover, transform)
        for side in (mover, not mover)
        for piece in chess.PIECE_TYPES
    ]
    words = np.array([*sets, repeats * chess.BB_ALL], "<u8")
    return np.packbits(np.unpackbits(words.view("u1"), bitorder="little")).reshape(13, 8)


def put_state(record: Any, board: chess.Board, input_format: int, transform: int) -> None:
    for index, side in enumerate((board.turn, not board.turn)):
        for rook in chess.SquareSet(board.castling_rights & board.occupied_co[side]):
            is_king_side = rook > (board.king(side) or 0)
            record["castling"][2 * index + is_king_side] = 1 if input_format == 1 else 1 << rook % 8
    record["rule50"] = board.halfmove_clock
    if input_format < 3:
        record["stm_or_ep"] = not board.turn
        return
    record["invariance_info"] = transform | (0 if board.turn else BLACK_MOVES)
    if board.ep_square and board.has_pseudo_legal_en_passant():
        record["stm_or_ep"] = 1 << turned(board.ep_square, transform) % 8


def put_search(record: Any, board: chess.Board, move: chess.Move, rng: random.Random) -> None:
    transform = int(record["invariance_info"]) & 7
    indices = [move_index(board, legal, transform) for legal in board.legal_moves]
    visits = np.array([int(rng.random() ** 6 * 100) for _ in indices])
    best = rng.randrange(len(indices))
    visits[best] += 1
    record["policy"] = -1
    record["policy"][indices] = visits / visits.sum()
    record["visits"], record["policy_kld"] = visits.sum(), rng.random()
    record["played_idx"], record["best_idx"] = move_index(board, move, transform), indices[best]
    for name in ("root", "best", "played", "orig"):
        record[f"{name}_q"] = 0.2 * record["result_q"] + rng.uniform(-0.3, 0.3)
        record[f"{name}_d"], record[f"{name}_m"] = rng.uniform(0, 0.4), rng.uniform(0, 99)


def as_version(records: Records, version: int) -> Records:
    """Of V7 records, those that the writer of a version would have given."""
    older = np.zeros(len(records), layout(version))
    for name in older.dtype.names or ():
        older[name] = records[name]
    older["version"] = version
    if version < 6:
        older["result"] = records["result_q"]
    if version == 3:
        older["policy"] = np.maximum(older["policy"], 0)
    return older


def play(seed: int, plies: int, fen: str, opening: str) -> list[chess.Board]:
    """The positions of a random game that is fond of rare moves. Each holds its move."""
    rng, board = random.Random(seed), chess.Board(fen, chess960=True)
    boards: list[chess.Board] = []
    forced = opening.split()
    while len(boards) < plies and (moves := list(board.legal_moves)):
        rare = [m for m in moves if m.promotion or board.is_castling(m) or board.is_en_passant(m)]
        move = rng.choice(rare if rare and rng.random() < 0.5 else moves)
        boards.append(board.copy(stack=False))
        board.push(chess.Move.from_uci(forced.pop(0)) if forced else move)
        boards[-1].move_stack = [board.peek()]
    return boards


def encode(boards: Sequence[chess.Board], seed: int, input_format: int) -> Records:
    """A game that White wins, as V7."""
    rng = random.Random(seed)
    records = np.zeros(len(boards), layout(7))
    records["input_format"] = input_format
    records["plies_left"] = np.arange(len(boards))[::-1] + rng.uniform(0, 9)
    keys = [
        (b.occupied_co[chess.BLACK], b.occupied, b.pawns, b.rooks, b.kings, b.turn) for b in boards
    ]
    repeats = [key in keys[:ply] for ply, key in enumerate(keys)]
    slots: dict[tuple[int, bool, int], Records] = {}
    for ply, (record, board) in enumerate(zip(records, boards, strict=True)):
        transform = choose_transform(board) if input_format >= 3 else 0
        for index, past in enumerate(history(boards[: ply + 1], repeats, input_format)):
            key = (past, board.turn, transform)
            if key not in slots:
                slots[key] = slot(boards[past], repeats[past], board.turn, transform)
            record["planes"][13 * index : 13 * index + 13] = slots[key]
        record["result_q"] = 1 if board.turn else -1
        put_state(record, board, input_format, transform)
        put_search(record, board, board.peek(), rng)
    later = np.append(records["played_idx"], [NO_MOVE] * 2)
    records["opp_played_idx"], records["next_played_idx"] = later[1:-1], later[2:]
    return records
