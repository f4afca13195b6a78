"""Seeded chess games, and writers of the Stockfish and bullet formats that share no code with
shardvet. They write whatever they are given, so that faults can be planted."""

import random
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import chess

NORMAL, PROMOTION, EN_PASSANT, CASTLING = range(4)
VALUES = (0, 100, 300, 300, 500, 900, 0)
CORNERS = (chess.H1, chess.A1, chess.H8, chess.A8)


@dataclass(frozen=True)
class Entry:
    board: chess.Board
    move: chess.Move
    score: int = 0
    ply: int = 0
    result: int = 0


def material(board: chess.Board) -> int:
    return sum(
        VALUES[piece.piece_type] * (1 if piece.color == board.turn else -1)
        for piece in board.piece_map().values()
    )


def play_game(rng: random.Random) -> list[Entry]:
    board = chess.Board()
    plies = []
    for _ in range(rng.randrange(60, 180)):
        moves = list(board.legal_moves)
        if not moves or board.halfmove_clock > 90 or board.occupied == board.kings:
            break
        special = [move for move in moves if kind_of(board, move) != NORMAL]
        move = rng.choice(special if special and rng.random() < 0.6 else moves)
        plies.append((board.copy(stack=False), move, material(board) + rng.randrange(-60, 60)))
        board.push(move)
        board.ep_square = board.ep_square if board.has_legal_en_passant() else None
    lead = material(board)
    result = (lead > 200) - (lead < -200)
    return [
        Entry(before, move, score, ply, result if before.turn == board.turn else -result)
        for ply, (before, move, score) in enumerate(plies)
    ]


def play(games: int, seed: int) -> list[list[Entry]]:
    rng = random.Random(seed)
    return [play_game(rng) for _ in range(games)]


def kind_of(board: chess.Board, move: chess.Move) -> int:
    piece = board.piece_type_at(move.from_square)
    if move.promotion:
        return PROMOTION
    if piece == chess.PAWN and move.to_square == board.ep_square:
        return EN_PASSANT
    is_leap = abs(move.to_square - move.from_square) == 2
    return CASTLING if piece == chess.KING and is_leap else NORMAL


def parts_of(board: chess.Board, move: chess.Move) -> tuple[int, int, int, int]:
    """From, to, promotion and kind. Castling goes to the rook."""
    kind, to = kind_of(board, move), move.to_square
    if kind == CASTLING:
        to = to & 56 | (7 if to > move.from_square else 0)
    return move.from_square, to, move.promotion - chess.KNIGHT if move.promotion else 0, kind


def move_code(board: chess.Board, move: chess.Move) -> int:
    start, to, promotion, kind = parts_of(board, move)
    return to | start << 6 | promotion << 12 | kind << 14


def bin_record(entry: Entry) -> bytes:
    board = entry.board
    fields = [(int(not board.turn), 1)]
    fields += [(board.king(colour) or 0, 6) for colour in (chess.WHITE, chess.BLACK)]
    for square in chess.SQUARES:
        piece = board.piece_at(square ^ 56)
        if not piece:
            fields.append((0, 1))
        elif piece.piece_type != chess.KING:
            fields += [(1, 1), (piece.piece_type - 1, 3), (int(not piece.color), 1)]
    fields += [(board.castling_rights >> corner & 1, 1) for corner in CORNERS]
    fields += [(0, 1)] if board.ep_square is None else [(1, 1), (board.ep_square, 6)]
    clock = board.halfmove_clock
    fields += [(clock & 63, 6), (board.fullmove_number, 16), (clock >> 6, 1)]
    bits = 0
    for value, width in reversed(fields):
        bits = bits << width | value
    targets = (entry.score, move_code(board, entry.move), entry.ply, entry.result, 255)
    return bits.to_bytes(32, "little") + struct.pack("<hHHbB", *targets)


def to_bin(entries: Iterable[Entry]) -> bytes:
    return b"".join(map(bin_record, entries))


def to_plain(entries: Iterable[Entry]) -> bytes:
    return "".join(
        f"fen {raw_fen(e.board)}\nmove {e.move.uci()}\nscore {e.score}\nply {e.ply}\n"
        f"result {e.result}\ne\n"
        for e in entries
    ).encode()


def raw_fen(board: chess.Board) -> str:
    """With the rights and the en-passant square as they are set, even if they are impossible."""
    rights = "".join(
        c for c, s in zip("KQkq", CORNERS, strict=True) if board.castling_rights >> s & 1
    )
    passed = "-" if board.ep_square is None else chess.square_name(board.ep_square)
    counters = f"{board.halfmove_clock} {board.fullmove_number}"
    return f"{board.board_fen()} {'w' if board.turn else 'b'} {rights or '-'} {passed} {counters}"


def nibbles(codes: Iterable[int]) -> bytes:
    return (sum(code << 4 * i for i, code in enumerate(codes)) % 2**128).to_bytes(16, "little")


def bullet_record(entry: Entry) -> bytes:
    board = entry.board if entry.board.turn else entry.board.mirror()
    pieces = [piece for _, piece in sorted(board.piece_map().items())]
    codes = nibbles(piece.piece_type - 1 + 8 * (not piece.color) for piece in pieces)
    kings = (board.king(chess.WHITE) or 0, (board.king(chess.BLACK) or 0) ^ 56)
    return struct.pack("<Q16shBBB3x", board.occupied, codes, entry.score, entry.result + 1, *kings)


def to_bullet(entries: Iterable[Entry]) -> bytes:
    return b"".join(map(bullet_record, entries))


def to_bullet_text(entries: Iterable[Entry]) -> bytes:
    signed = ((e, 1 if e.board.turn else -1) for e in entries)
    return "".join(
        f"{raw_fen(e.board)} | {sign * e.score} | {(sign * e.result + 1) / 2}\n"
        for e, sign in signed
    ).encode()


def zigzag(value: int) -> int:
    value = (value + 32768) % 65536 - 32768
    return 2 * value if value >= 0 else -2 * value - 1


def stem_code(board: chess.Board, square: int, piece: chess.Piece) -> int:
    if piece.piece_type == chess.PAWN and square ^ 8 == board.ep_square:
        return 12
    if piece.piece_type == chess.ROOK and board.castling_rights >> square & 1:
        return 13 if piece.color else 14
    if piece.piece_type == chess.KING and not piece.color and not board.turn:
        return 15
    return 2 * (piece.piece_type - 1) + (not piece.color)


def stem(entry: Entry, following: int = 0) -> bytes:
    board = entry.board
    codes = nibbles(stem_code(board, *item) for item in sorted(board.piece_map().items()))
    start, to, promotion, kind = parts_of(board, entry.move)
    move = (0, 1, 3, 2)[kind] << 14 | start << 8 | to << 2 | promotion
    ply = min(zigzag(entry.result), 3) << 14 | entry.ply
    numbers = (move, zigzag(entry.score), ply, board.halfmove_clock, following)
    return struct.pack(">Q16s5H", board.occupied, codes, *numbers)


def index_bits(index: int, choices: int) -> str:
    return format(index, f"0{(choices - 1).bit_length()}b") if choices > 1 else ""


def choices_of(board: chess.Board, start: int) -> list[chess.Move]:
    moves = [
        move
        for move in board.pseudo_legal_moves
        if move.from_square == start and kind_of(board, move) != CASTLING
    ]
    moves.sort(key=lambda move: (move.to_square, move.promotion or 0))
    if board.piece_type_at(start) == chess.KING:
        rights = board.castling_rights >> (start & 56)
        moves += [
            chess.Move(start, start + step) for step, bit in ((-2, 1), (2, 128)) if rights & bit
        ]
    return moves


def movetext(entry: Entry, last_score: int) -> str:
    board, start = entry.board, entry.move.from_square
    own = list(chess.SquareSet(board.occupied_co[board.turn]))
    choices = choices_of(board, start)
    code = zigzag(entry.score + last_score)
    groups = max(1, (code.bit_length() + 3) // 4)
    return (
        index_bits(own.index(start), len(own))
        + index_bits(choices.index(entry.move), len(choices))
        + "".join(f"{int(i + 1 < groups)}{code >> 4 * i & 15:04b}" for i in range(groups))
    )


def packed_bits(bits: str) -> bytes:
    return bytes(int(bits[i : i + 8].ljust(8, "0"), 2) for i in range(0, len(bits), 8))


def chain(entries: Sequence[Entry]) -> bytes:
    bits = "".join(movetext(entries[i], entries[i - 1].score) for i in range(1, len(entries)))
    return stem(entries[0], len(entries) - 1) + packed_bits(bits)


def block(payload: bytes) -> bytes:
    return b"BINP" + struct.pack("<I", len(payload)) + payload


def to_binpack(chains: Iterable[Sequence[Entry]]) -> bytes:
    """One block."""
    return block(b"".join(map(chain, chains)))
