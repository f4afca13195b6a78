"""Seeded self-play arrays of a game with seven moves, as a home-made AlphaZero writes them."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def play(count: int, seed: int = 1, moves: int = 7, side: int = 6) -> Arrays:
    rng = np.random.default_rng(seed)
    legal = rng.random((count, moves)) < 0.7
    action = rng.integers(0, moves, count)
    legal[np.arange(count), action] = True
    visits = rng.integers(1, 20, (count, moves)) ** 2 * legal
    return {
        "obs": rng.integers(0, 2, (count, 2, side, side), dtype="u1"),
        "legal_moves": legal,
        "pi": (visits / visits.sum(1, keepdims=True)).astype("f4"),
        "z": rng.integers(-1, 2, count).astype("f4"),
        "action": action,
        "game_id": np.arange(count) // 20,
    }


def as_records(arrays: Arrays, order: Literal["<", ">"] = "<", align: bool = False) -> NDArray[Any]:
    fields = [(n, a.dtype.newbyteorder(order), a.shape[1:]) for n, a in arrays.items()]
    records = np.zeros(len(arrays["z"]), np.dtype(fields, align=align))
    for name, array in arrays.items():
        records[name] = array
    return records


def struct_option(arrays: Arrays) -> str:
    """The value of --struct that describes `as_records`."""
    return ",".join(
        f"{name}:{array.dtype}{list(array.shape[1:]) or ''}" for name, array in arrays.items()
    )
