"""Each rule about a record's content, where it fires and at the nearest case where it must not."""

import csv

import cshogi
import numpy as np
import pytest

from scripts.selfplay import to_psv
from tests.e2e.support import (
    DATA,
    HCPE,
    PSV,
    boards,
    found,
    good,
    record,
    report,
    simd_levels,
    write,
)

START = cshogi.STARTING_SFEN


def opening(**fields):
    records = record(START, "7g7f")
    for name, value in fields.items():
        records[name] = value
    return records


def bare(board, move="5i5h", hands="-"):
    """Gives White in hand whatever is not on the board or in Black's hand."""
    full = {"r": 2, "b": 2, "g": 4, "s": 4, "n": 4, "l": 4, "p": 18}
    left = {kind: count - (board + hands).lower().count(kind) for kind, count in full.items()}
    white = "".join(f"{count if count > 1 else ''}{kind}" for kind, count in left.items() if count)
    return record(f"{board} b {hands.strip('-')}{white} 1", move)


def with_bits(records, start, bits):
    """Overwrites the packed position from stream bit `start` on."""
    field = records.dtype.names[0]
    stream = np.unpackbits(records[field][0], bitorder="little")
    stream[start : start + len(bits)] = [int(bit) for bit in bits]
    records[field][0] = np.packbits(stream, bitorder="little")
    return records


def with_hand(sfen, tokens):
    return with_bits(record(sfen, "5i5h"), 256 - len(tokens), tokens)


def psv(**fields):
    records = to_psv(opening())
    for name, value in fields.items():
        records[name] = value
    return records


HOLDS_GOLD_AND_ROOK = "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B7/LNS1KGSNL b RG 1"
HOLDS_LANCE = "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/1NSGKGSNL b L 1"
LANCE_HANDICAP = "lnsgkgsn1/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1"
HCP_GOLD, HCP_ROOK, PSFEN_ROOK = "11100", "1111110", "1111100"

FIRES = [
    ("king-square", "error", with_bits(opening(), 1, "1000101")),
    ("king-square", "error", np.zeros(1, HCPE)),
    ("position-code", "error", with_hand(HOLDS_LANCE, "10011")),
    ("piece-count", "error", with_hand(HOLDS_LANCE, "11000")),
    ("dead-piece", "error", bare("P3k4/9/9/9/9/9/9/9/4K4")),
    ("dead-piece", "error", bare("4k4/8N/9/9/9/9/9/9/4K4")),
    ("dead-piece", "error", bare("4k4/9/9/9/9/9/9/9/l3K4")),
    ("nifu", "error", bare("4k4/9/P8/9/9/9/9/9/P3K4")),
    ("nifu", "error", bare("4k3p/9/9/9/9/9/9/8p/4K4")),
    ("king-capturable", "error", bare("4k4/9/9/9/4L4/9/9/9/4K4")),
    ("too-many-checkers", "error", bare("4k4/9/9/9/b3r4/9/5n3/9/4K4", "5i4i")),
    ("handicap", "error", record(LANCE_HANDICAP, "3c3d")),
    ("handicap", "warning", to_psv(record(LANCE_HANDICAP, "3c3d"))),
    ("hand-order", "warning", with_hand(HOLDS_GOLD_AND_ROOK, HCP_ROOK + HCP_GOLD)),
    *[("move-missing", "error", opening(bestMove16=move)) for move in (0, 129, 258, 387)],
    ("move-missing", "warning", psv(move=0)),
    ("move-range", "error", opening(bestMove16=88 << 7 | 40)),
    ("move-range", "error", opening(bestMove16=60 << 7 | 81)),
    ("move-range", "error", psv(move=1 << 14 | 8 << 7 | 40)),
    ("move-range", "error", psv(move=81 << 7 | 40)),
    ("move-illegal", "error", record(START, "7g7e")),
    ("move-illegal", "error", bare("4k4/9/9/9/p8/K8/9/9/9", "P*7f", "P")),
    ("move-illegal", "error", bare("7nk/7p1/9/7N1/9/9/9/9/4K4", "P*1b", "P")),
    ("result-range", "error", opening(gameResult=3)),
    ("result-range", "error", psv(game_result=2)),
    ("result-range", "error", psv(game_result=-2)),
    *[("result-flags", "warning", opening(gameResult=r)) for r in (1 | 32, 1 | 4 | 8, 8, 1 | 16)],
    ("score-range", "warning", opening(eval=-32768)),
    ("score-marker", "warning", psv(score=32001)),
    ("score-marker", "warning", psv(score=32002)),
    ("score-result", "warning", opening(eval=30000, gameResult=cshogi.WHITE_WIN)),
    ("score-result", "warning", psv(score=-30000, game_result=1)),
]

QUIET = {
    "king-square": bare("8k/9/9/9/9/9/9/9/K8", "9i9h"),
    "position-code, piece-count": with_hand(HOLDS_LANCE, "10000"),
    "dead-piece": bare("+P3k4/L8/8N/9/9/9/n8/8p/4K4"),
    "nifu": bare("4k4/9/+P8/9/p8/9/9/9/P3K4"),
    "king-capturable": bare("4k4/4p4/9/9/4L4/9/9/9/4K4"),
    "too-many-checkers": bare("4k4/9/9/9/b3r4/9/9/9/4K4", "5i4i"),
    "handicap, move-missing, move-range": opening(),
    "hand-order": with_hand(HOLDS_GOLD_AND_ROOK, HCP_GOLD + HCP_ROOK),
    "hand-order, older psv": with_bits(
        to_psv(record(HOLDS_GOLD_AND_ROOK, "5i5h")), 256 - 12, PSFEN_ROOK + HCP_GOLD
    ),
    "move-illegal": bare("8k/7p1/9/7N1/9/9/9/9/4K4", "P*1b", "P"),
    "result-range": psv(game_result=-1),
    "result-flags, repetition": opening(gameResult=4),
    "result-flags, perpetual check": opening(gameResult=2 | 4),
    "result-flags, declaration": opening(gameResult=1 | 8),
    "result-flags, move limit": opening(gameResult=16),
    "score-range": opening(eval=-32767, gameResult=cshogi.WHITE_WIN),
    "score-marker, hcpe": opening(eval=32001),
    "score-marker, mate": psv(score=32000),
    "score-result": opening(eval=29999, gameResult=cshogi.WHITE_WIN),
    "score-result, draw": opening(eval=30000, gameResult=cshogi.DRAW),
    "padding": opening(dummy=0xCC),
}


def among_good(records):
    around = to_psv(good(70)) if records.dtype == PSV else good(70)
    return write("records", np.concatenate([around[:40], records, around[40:]]))


@pytest.mark.parametrize(("rule", "severity", "records"), FIRES, ids=[case[0] for case in FIRES])
def test_fires(rule, severity, records):
    path = among_good(records)
    for simd in simd_levels():
        document = report("check", path, "--simd", simd, status=int(severity == "error"))
        assert found(document) == [(40, rule)]
        assert document["findings"][0]["severity"] == severity
        assert (document["bad"], document["warned"]) == (severity == "error", severity == "warning")
    assert found(report("check", path, "--ignore", rule)) == []
    assert report("check", path, "--warn", rule)["rules"] == {rule: {"errors": 0, "warnings": 1}}
    assert report("check", path, "--deny", rule, status=1)["bad"] == 1
    assert report("check", path, "--deny", "warnings", status=1)["bad"] == 1


@pytest.mark.parametrize("case", QUIET)
def test_stays_quiet(case):
    path = among_good(QUIET[case])
    for simd in simd_levels():
        assert found(report("check", path, "--simd", simd, "--deny", "warnings")) == []


def test_padding_can_be_switched_on():
    path = among_good(opening(dummy=0xCC))
    assert found(report("check", path, "--warn", "padding")) == [(40, "padding")]


def test_the_table_of_33_cases():
    with (DATA / "rules.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    bad = [int(row["record"]) for row in rows if row["class"] != "ok"]
    for simd in simd_levels():
        document = report("check", DATA / "rules.hcpe", "--simd", simd, status=1)
        assert document["records"] == len(rows) == 33
        assert [finding["record"] for finding in document["findings"]] == bad


def test_handicap_says_why_it_is_an_error_and_what_helps():
    message = report("check", DATA / "handicap.hcpe", status=1)["findings"][0]["message"]
    assert "dlshogi's loader aborts" in message
    assert "--warn handicap" in message


def test_bare_positions_are_checked_too():
    positions = np.concatenate(
        [good(20), bare("P3k4/9/9/9/9/9/9/9/4K4"), record(LANCE_HANDICAP, "3c3d")]
    )
    document = report("check", write("openings", positions["hcp"]), status=1)
    assert found(document) == [(20, "dead-piece"), (21, "handicap")]
    assert (document["bad"], document["warned"]) == (1, 1)


def test_score_sign():
    records = good(5000)
    assert found(report("check", write("right.hcpe", records))) == []
    records["eval"] = -records["eval"].clip(-20000, 20000)
    assert found(report("check", write("wrong.hcpe", records), status=1)) == [(None, "score-sign")]
    assert report("check", "wrong.hcpe", "--warn", "score-sign")
    for i, part in enumerate(np.split(records, 10)):
        write(f"small/{i}.hcpe", part)
    assert found(report("check", "small", status=1)) == [(None, "score-sign")]
    records["eval"] = 0
    assert found(report("check", write("no-scores.hcpe", records))) == []


@pytest.mark.parametrize(("turn", "side"), [(cshogi.BLACK, "Black"), (cshogi.WHITE, "White")])
def test_scores_with_the_wrong_sign_for_one_side(turn, side):
    records = np.fromfile(DATA / "games.hcpe", HCPE)
    records["eval"] = records["eval"].clip(-20000, 20000)
    records["eval"][[board.turn == turn for board in boards(records)]] *= -1
    (finding,) = report("check", write("a.hcpe", records), status=1)["findings"]
    assert finding["rule"] == "score-sign"
    assert f"when {side} is to move" in finding["message"]


def test_a_few_upsets_are_no_wrong_sign():
    for start in range(0, 38000, 400):
        write(f"in/{start}.hcpe", good(1400, start))
    assert report("check", "in")["bad"] == 0


def test_a_constant_result_fails_where_the_scores_contradict_it():
    records = good(20000)
    decisive = (records["gameResult"] == cshogi.BLACK_WIN) & (abs(records["eval"]) > 2000)
    document = report("check", write("wins.hcpe", np.tile(records[decisive], 3)))
    assert document["rules"] == {"result-constant": {"errors": 0, "warnings": 1}}
    for result in range(3):
        records["gameResult"] = result
        document = report("check", write("a.hcpe", records), "--ignore", "score-result", status=1)
        assert found(document) == [(None, "result-constant")]


def test_a_rule_named_outright_beats_deny_warnings_and_the_last_word_wins():
    path = among_good(psv(move=0))
    assert report("check", path, "--warn", "move-missing", "--deny", "warnings")["warned"] == 1
    assert (
        report("check", path, "--deny", "nifu,move-missing", "--ignore", "move-missing")["bad"] == 0
    )
