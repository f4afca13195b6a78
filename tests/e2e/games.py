"""Games for the tests, and their bytes."""

import copy
from functools import cache

import cshogi
import numpy as np

from scripts import games
from scripts.games import Game, Ply


@cache
def played():
    return games.play(60, seed=2)


def some(count=10):
    return copy.deepcopy(played()[:count])


def of_moves(usi, sfen=cshogi.STARTING_SFEN, result=cshogi.BLACK_WIN):
    board, game = cshogi.Board(sfen), Game(sfen, result=result)
    for word in usi.split():
        move = cshogi.move16(board.push_usi(word))
        game.plies.append(Ply(move, 0, [(move, 1)]))
    return game


def as_bytes(kind, chosen):
    return b"".join(bytes(getattr(game, kind)()) for game in chosen)


def positions(chosen):
    return np.concatenate([game.hcpe() for game in chosen])


def plies_in(chosen):
    return sum(len(game.plies) for game in chosen)
