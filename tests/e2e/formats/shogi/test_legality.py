"""Out of all 65,536 values, we accept exactly cshogi's legal moves."""

import json
import subprocess
from pathlib import Path

import cshogi
import numpy as np
import pytest

from scripts.games import Game, Ply
from scripts.selfplay import to_psv
from tests.e2e.support import BUILD, HCPE, PSV, SANITIZED, boards, good, report, simd_levels, write

SHARE = 10 if SANITIZED else 1


def bars_a_pawn_drop_mate(board):
    ahead = board.king_square(1 - board.turn) + (1 if board.turn == cshogi.BLACK else -1)
    drop = 81 << 7 | ahead
    pseudo_legal = {cshogi.move16(move) for move in board.pseudo_legal_moves}
    if drop in pseudo_legal or not 0 <= ahead < 81 or board.is_check():
        return False
    drops = [move & 127 for move in pseudo_legal if move >> 7 == 81]
    return board.piece(ahead) == cshogi.NONE and any(to // 9 == ahead // 9 for to in drops)


@pytest.fixture(scope="module")
def positions():
    pool = good(40000)
    traits = np.array(
        [
            (b.is_check(), any(b.pieces_in_hand[b.turn]), bars_a_pawn_drop_mate(b))
            for b in boards(pool)
        ]
    )
    rng = np.random.default_rng(1)
    mates = pool[traits[:, 2]]
    assert len(mates) >= 10
    in_check = rng.choice(pool[traits[:, 0]], 900 // SHARE, replace=False)
    with_hand = rng.choice(pool[traits[:, 1]], 900 // SHARE, replace=False)
    return np.concatenate([mates, in_check, with_hand, rng.choice(pool, 300 // SHARE)])


def legal_moves(board, name):
    moves = map(cshogi.move16, board.legal_moves)
    return sorted(map(cshogi.move16_to_psv, moves) if name == "psv" else moves)


@pytest.mark.parametrize("name", ["hcpe", "psv"])
@pytest.mark.slow
def test_every_kernel_in_thousands_of_positions(positions, name):
    records = to_psv(positions) if name == "psv" else positions
    output = subprocess.check_output(
        [BUILD / "tests/accepted_moves", name], input=records.tobytes()
    )
    for board, line in zip(boards(positions), output.splitlines(), strict=True):
        assert list(map(int, line.split())) == legal_moves(board, name), board.sfen()


@pytest.mark.parametrize(
    ("name", "dtype", "field"), [("hcpe", HCPE, "bestMove16"), ("psv", PSV, "move")]
)
def test_clean_keeps_exactly_the_legal_moves(positions, name, dtype, field):
    chosen = positions[:: len(positions) // 3]
    records = np.repeat(to_psv(chosen) if name == "psv" else chosen, 65536)
    records[field] = np.tile(np.arange(65536), len(chosen))
    expected = [move for board in boards(chosen) for move in legal_moves(board, name)]
    write("all", records)
    for simd in simd_levels():
        report(
            "clean",
            "all",
            "-o",
            simd,
            "--simd",
            simd,
            "--max-bad",
            "100%",
            "--deny",
            "move-missing",
        )
        assert np.fromfile(simd, dtype)[field].tolist() == expected


def test_the_replay_tells_pawn_drops_that_mate_from_those_that_only_check(positions):
    games, expected = [], []
    for board in boards(positions):
        ahead = board.king_square(1 - board.turn) + (1 if board.turn == cshogi.BLACK else -1)
        drop, legal = 81 << 7 | ahead, legal_moves(board, "hcpe")
        others = [move for move in legal if move != drop][:4]
        if 0 <= ahead < 81 and len(others) == 4:
            ply = Ply(others[0], 0, [(move, 1) for move in [*others, drop]])
            games.append(Game(board.sfen(), [ply], cshogi.BLACK_WIN))
            expected.append(drop in legal)
    Path("drops.hcpe3").write_bytes(b"".join(game.hcpe3() for game in games))
    assert sum(expected) >= 10
    for simd in simd_levels():
        report("check", "drops.hcpe3", "--simd", simd, "--findings", simd, status=1)
        findings = map(json.loads, Path(simd).read_text().splitlines())
        bad = {f["record"] for f in findings if f["rule"] == "candidate-illegal"}
        assert [index not in bad for index in range(len(games))] == expected
