"""The gate watches what the search leaves in self-play data."""

import math

import numpy as np
import pytest

from scripts import chess_records, own_games
from tests.e2e import games
from tests.e2e.baseline.test_baseline import drift, keep
from tests.e2e.support import report, write


def hcpe3(change=lambda candidates: candidates, first=0):
    chosen = games.some(60)[first::2]
    for ply in (ply for game in chosen for ply in game.plies):
        ply.candidates = change([(m, 800 >> min(i, 9)) for i, (m, _) in enumerate(ply.candidates)])
    return write("a.hcpe3", games.as_bytes("hcpe3", chosen))


@pytest.mark.parametrize(
    ("change", "measures"),
    [
        (lambda candidates: candidates, set()),
        (lambda candidates: [], {"samples", "candidates"}),
        (lambda candidates: [(move, 5) for move, _ in candidates], {"entropy"}),
        (lambda candidates: candidates[:1], {"candidates", "entropy"}),
    ],
    ids=["same", "none", "flat", "one-hot"],
)
def test_hcpe3(change, measures):
    keep(hcpe3())
    assert set(drift(hcpe3(change, first=1))) == measures


def test_min_records_counts_training_samples():
    assert report("check", hcpe3(), "--min-records=100")["verdict"] == "pass"
    document = report("check", hcpe3(lambda candidates: []), "--min-records=100", status=1)
    assert "training samples" in document["reason"]


def test_arrays():
    arrays = own_games.play(20000)
    np.savez("a.npz", **arrays)
    policy = report("check", "a.npz")["stats"]["arrays"]["policy"]
    entropy = -(arrays["pi"] * np.log(arrays["pi"] + 1e-30)).sum(1).mean()
    assert math.isclose(policy["entropy"]["mean"], entropy, rel_tol=0.03)
    assert math.isclose(
        policy["candidates"]["mean"], arrays["legal_moves"].sum(1).mean(), rel_tol=0.03
    )
    keep("a.npz")
    other = own_games.play(20000, seed=2)
    np.savez("a.npz", **other)
    assert drift("a.npz") == {}
    np.savez("a.npz", **other | {"pi": np.eye(7, dtype="f4")[other["action"]]})
    assert {"candidates", "entropy"} <= set(drift("a.npz"))
    np.savez("a.npz", **other | {"game_id": np.arange(20000) // 5})
    assert "length" in drift("a.npz")


def test_games_that_end_early():
    played = chess_records.play(20, 1)
    keep(write("a.vf", b"".join(game.viriformat() for game in played) * 5))
    assert drift("a.vf") == {}
    for game in played:
        del game.moves[30:], game.scores[30:]
    assert "length" in drift(write("a.vf", b"".join(game.viriformat() for game in played) * 5))
