"""Chess entries for tests, and files of them in each format."""

from functools import cache
from itertools import chain

import chess

from scripts import chess_games
from scripts.chess_games import Entry

WRITERS = {
    "a.bin": chess_games.to_bin,
    "a.plain": chess_games.to_plain,
    "a.binpack": lambda entries: chess_games.to_binpack([entry] for entry in entries),
    "a.bf": chess_games.to_bullet,
    "a.bullet.txt": chess_games.to_bullet_text,
}
FORMATS = dict(
    zip(WRITERS, ("chess-bin", "chess-plain", "binpack", "bullet", "bullet-text"), strict=True)
)


@cache
def games():
    return chess_games.play(24, seed=1)


@cache
def entries():
    return list(chain.from_iterable(games()))


@cache
def content(name):
    return chess_games.to_binpack(games()) if name == "a.binpack" else WRITERS[name](entries())


def entry(fen, move="0000", **fields):
    """At ply 200 or 201, and with the rights and the en-passant square just as they are spelt."""
    board = chess.Board(fen)
    rights = zip("KQkq", chess_games.CORNERS, strict=True)
    board.castling_rights = sum(1 << square for name, square in rights if name in fen.split()[2])
    return Entry(board, chess.Move.from_uci(move), **({"ply": 200 + (not board.turn)} | fields))
