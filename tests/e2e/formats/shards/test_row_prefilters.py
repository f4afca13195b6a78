"""The vector prefilters of rows, held to the portable rules on thousands of forged rows."""

import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from scripts import chess_games
from tests.e2e import chess_support, games
from tests.e2e.formats.shards.test_shards import forge
from tests.e2e.support import good, read, report, simd_levels, without_run, write

SOURCES = {
    "a.hcpe": lambda: good(8000).tobytes(),
    "a.hcpe3": lambda: games.as_bytes("hcpe3", games.some(20)),
    "a.bin": lambda: chess_games.to_bin(chess_support.entries()),
    "a.bf": lambda: chess_games.to_bullet(chess_support.entries()),
}
SHOGI_RULES = {"position-code", "king-square", "piece-count", "handicap", "nifu", "move-illegal"}
CHESS_RULES = {"position-code", "king-square", "king-capturable", "result-range"}


def damage(rng, name, values):
    """Changes one value in some rows: to one from elsewhere, by one bit, or to anything."""
    rows = values.reshape(len(values), -1)
    share = {"board": 0.4, "hands": 0.1, "move": 0.1}.get(name, 0.02)
    for row in rng.choice(rows.shape[0], int(share * len(rows)), replace=False):
        place, other = rng.integers(rows.shape[1], size=2)
        how = rng.integers(4)
        if how == 0:
            rows[row, place] = rng.choice(rows[:, other])
        elif how == 1 and rows.shape[1] > 1:
            rows[row, [place, other]] = rows[row, [other, place]]
        else:
            stored = rows[row, place : place + 1].view(np.uint8)
            stored[rng.integers(len(stored))] ^= (
                1 << rng.integers(8) if how == 2 else rng.integers(256)
            )
    return values


@pytest.mark.parametrize("source", SOURCES)
def test_every_simd_level_finds_the_same_faults(source):
    stats = report("convert", write(source, SOURCES[source]()), "-o", "shards")["stats"]
    for level in simd_levels():
        assert report("check", "shards", "--simd", level)["stats"] == stats

    rng = np.random.default_rng(17)
    for name, values in sorted(load_file("shards/shard-00000.safetensors").items()):
        if not name.startswith("policy"):
            forge(name, slice(None), damage(rng, name, values.copy()))
    results = []
    for level in simd_levels():
        document = report("check", "shards", "--simd", level, "--findings", "found", status=1)
        results.append((without_run(document), read("found")))
        Path("found").unlink()
    assert all(result == results[0] for result in results)
    rules = {json.loads(line)["rule"] for line in results[0][1].splitlines()}
    assert rules >= (SHOGI_RULES if "hcpe" in source else CHESS_RULES)
