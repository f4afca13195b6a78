"""Whole games in each format, made once and kept in the work folder."""

from functools import cache
from pathlib import Path

import cshogi

from scripts import games

GAMES = 1000
MOST_CANDIDATES = 60
SEED = 1


@cache
def played() -> list[games.Game]:
    return games.play(GAMES, SEED, MOST_CANDIDATES)


def as_csa(game: games.Game) -> bytes:
    """As floodgate logs a game, with a time and a score for each move."""
    lines = ["V2.2", "N+black", "N-white", "PI", "+"]
    board = cshogi.Board()
    for index, ply in enumerate(game.plies):
        move = cshogi.move_to_csa(board.push_move16(ply.move))
        sign, score = ("-", -ply.score) if index % 2 else ("+", ply.score)
        lines += [sign + move, "T1", f"'** {score}"]
    return "\n".join([*lines, "%TORYO" if game.result else "%JISHOGI", ""]).encode()


def repeated(folder: Path, kind: str, times: int) -> Path:
    path = folder / f"games-{times}.{kind}"
    if not path.exists():
        if kind == "csa":
            content = b"/\n".join([*map(as_csa, played())] * times)
        else:
            content = b"".join(game.hcpe3() for game in played()) * times
        path.with_suffix(".tmp").write_bytes(content)
        path.with_suffix(".tmp").rename(path)
    return path
