"""Seeded games of chess and Chess960, and writers of PGN, viriformat and marlinformat that share no
code with shardvet. Scores and results are White's."""

import random
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import chess
import chess.pgn

from scripts.chess_games import material, nibbles

RESULTS = {1: "1-0", 0: "1/2-1/2", -1: "0-1"}
CASTLING_ROOK = 6


@dataclass
class Record:
    start: chess.Board
    moves: list[chess.Move]
    scores: list[int]
    result: int

    def plies(self) -> Iterator[tuple[chess.Board, chess.Move, int]]:
        board = self.start.copy()
        for move, score in zip(self.moves, self.scores, strict=True):
            yield board.copy(stack=False), move, score
            board.push(move)

    def pgn(self, **tags: str) -> bytes:
        """The comments are those of fastchess."""
        game = chess.pgn.Game.from_board(self.start)
        game.headers.update(Result=RESULTS[self.result], **tags)
        node: chess.pgn.GameNode = game
        for board, move, score in self.plies():
            pawns = (score if board.turn else -score) / 100
            node = node.add_variation(move, comment=f"{pawns:+.2f}/9 0.012s")
        return game.accept(chess.pgn.StringExporter()).encode() + b"\n\n"

    def viriformat(self) -> bytes:
        entries = (struct.pack("<Hh", move_word(b, move), score) for b, move, score in self.plies())
        return b"".join([marlin_record(self.start, 0, self.result), *entries, bytes(4)])

    def marlinformat(self) -> bytes:
        return b"".join(marlin_record(b, score, self.result) for b, _, score in self.plies())


def marlin_record(board: chess.Board, score: int, result: int) -> bytes:
    codes = (
        (CASTLING_ROOK if board.castling_rights >> square & 1 else piece.piece_type - 1)
        + 8 * (not piece.color)
        for square, piece in sorted(board.piece_map().items())
    )
    passed = board.ep_square if board.ep_square and board.has_legal_en_passant() else 64
    state = (128 * (not board.turn) + passed, board.halfmove_clock, board.fullmove_number)
    return struct.pack("<Q16sBBHhBx", board.occupied, nibbles(codes), *state, score, result + 1)


def move_word(board: chess.Board, move: chess.Move) -> int:
    """The board must be one of Chess960, on which the king castles by taking its rook."""
    kind = 3 if move.promotion else 2 * board.is_castling(move) + board.is_en_passant(move)
    promotion = move.promotion - chess.KNIGHT if move.promotion else 0
    return move.from_square | move.to_square << 6 | promotion << 12 | kind << 14


def play_record(rng: random.Random, is_960: bool) -> Record:
    start = chess.Board.from_chess960_pos(rng.randrange(960) if is_960 else 518)
    board, record = start.copy(), Record(start, [], [], 0)
    for _ in range(rng.randrange(60, 180)):
        moves = list(board.legal_moves)
        if not moves or board.halfmove_clock > 90 or board.occupied == board.kings:
            break
        special = [
            m for m in moves if m.promotion or board.is_castling(m) or board.is_en_passant(m)
        ]
        record.moves.append(rng.choice(special if special and rng.random() < 0.6 else moves))
        record.scores.append((material(board) + rng.randrange(-30, 30)) * (1 if board.turn else -1))
        board.push(record.moves[-1])
    lead = record.scores[-1]
    results = {"1-0": 1, "0-1": -1, "1/2-1/2": 0, "*": (lead > 300) - (lead < -300)}
    record.result = results[board.result()]
    return record


def play(count: int, seed: int, is_960: bool = False) -> list[Record]:
    rng = random.Random(seed)
    return [play_record(rng, is_960) for _ in range(count)]
