"""The rules of the Stockfish and bullet formats, each where it fires and where it stays quiet."""

import random
import struct
from dataclasses import replace

import chess
import numpy as np
import pytest

from scripts.chess_games import bin_record, bullet_record, move_code, stem, to_bin, to_binpack
from tests.e2e.chess_support import FORMATS, WRITERS, content, entries, entry
from tests.e2e.support import found, read, report, simd_levels, write

ALL = tuple(WRITERS)
STOCKFISH = ALL[:3]
WITH_KINGS = ALL[1:]  # A .bin always has two.
WITH_STATE = ("a.bin", "a.plain", "a.bullet.txt")
QUIET = "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1"
OVERFULL = "rnbqkbnr/pppppppp/8/8/8/N7/PPPPPPPP/RNBQKBNR w - - 0 1"
FAULTS = [
    ("king-square", "error", WITH_KINGS, entry("8/8/8/8/8/8/4P3/4K3 w - - 0 1", "e2e3")),
    ("king-square", "error", WITH_KINGS, entry("4k3/8/8/8/8/8/4P3/K3K3 w - - 0 1", "e2e3")),
    ("piece-count", "error", ALL, entry(OVERFULL, "e2e3")),
    ("piece-count", "error", ALL, entry("4k3/8/8/8/8/P7/PPPPPPPP/4K3 w - - 0 1", "e2e3")),
    ("piece-count", "error", ALL, entry("qq2k3/pppppppp/8/8/8/8/4P3/4K3 w - - 0 1", "e2e3")),
    ("piece-count", "error", ALL, entry("4k3/8/8/8/8/8/PPPPPPPP/NNN1K3 w - - 0 1", "e2e3")),
    ("pawn-rank", "error", ALL, entry("4k3/8/8/8/8/8/4P3/P3K3 w - - 0 1", "e2e3")),
    ("pawn-rank", "error", ALL, entry("p3k3/8/8/8/8/8/4P3/4K3 w - - 0 1", "e2e3")),
    ("king-capturable", "error", ALL, entry("4k3/8/8/1B6/8/8/4P3/4K3 w - - 0 1", "e2e3")),
    ("king-capturable", "error", ALL, entry("8/p7/8/8/8/8/4k3/4K3 b - - 0 1", "e2e3")),
    ("castling-rights", "error", WITH_STATE, entry("4k3/8/8/8/8/8/4P3/4K3 w K - 0 1", "e2e3")),
    ("castling-rights", "error", ALL[:3], entry("r7/4k3/8/8/8/8/4P3/4K3 w q - 0 1", "e2e3")),
    ("castling-rights", "error", ALL[:3], entry("4k3/8/8/8/8/8/4P3/5K1R w K - 0 1", "e2e3")),
    ("en-passant", "error", WITH_STATE, entry("4k3/8/8/8/8/8/4P3/4K3 w - d6 0 1", "e2e3")),
    ("en-passant", "error", ALL[:3], entry("4k3/8/8/8/3P4/8/4P3/4K3 w - d3 0 1", "e2e3")),
    ("en-passant", "error", ALL[:3], entry("4k3/3n4/8/3p4/8/8/4P3/4K3 w - d6 0 1", "e2e3")),
    ("move-illegal", "error", STOCKFISH, entry(QUIET, "e2e5")),
    ("move-illegal", "error", STOCKFISH, entry("4k3/4r3/8/8/8/8/4N3/4K3 w - - 0 1", "e2c3")),
    ("move-illegal", "error", STOCKFISH, entry("4k3/P7/8/8/8/8/8/4K3 w - - 0 1", "a7a8")),
    ("move-illegal", "error", STOCKFISH, entry("4kr2/8/8/8/8/8/8/4K2R w K - 0 1", "e1g1")),
    ("move-illegal", "error", STOCKFISH, entry("4k3/8/8/r2pP2K/8/8/8/8 w - d6 0 1", "e5d6")),
    ("move-missing", "error", STOCKFISH, entry(QUIET)),
    ("result-range", "error", ALL, entry(QUIET, "e2e3", result=7)),
    ("score-range", "error", STOCKFISH, entry(QUIET, "e2e3", score=32001)),
    ("score-range", "error", STOCKFISH, entry(QUIET, "e2e3", score=-32002)),
    ("too-many-checkers", "warning", ALL, entry("4k3/4r3/8/b7/7b/8/8/4K3 w - - 0 1", "e1f1")),
    ("clock-range", "warning", STOCKFISH, entry("4k3/8/8/8/8/8/4P3/4K3 w - - 101 1", "e2e3")),
    ("no-legal-move", "warning", ALL[3:], entry("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1")),
    ("no-legal-move", "warning", ALL[3:], entry("R6k/6pp/8/8/8/8/8/K7 b - - 0 1")),
    ("bare-kings", "warning", ALL, entry("4k3/8/8/8/8/8/8/4K3 w - - 0 1", "e1e2")),
    ("ply-mismatch", "warning", STOCKFISH, entry(QUIET, "e2e3", ply=7)),
    ("ply-mismatch", "warning", STOCKFISH, entry("4k3/8/8/8/8/8/4P3/4K3 w - - 9 1", "e2e3", ply=8)),
    ("ply-range", "warning", ALL[:2], entry(QUIET, "e2e3", ply=16384)),
]  # fmt: skip
ORDINARY = [
    entry(QUIET, "e2e4", score=32000, result=-1),
    entry(QUIET, "e2e4", score=-32000),
    entry(QUIET, "e2e4", score=32002, ply=16382),
    entry("4k3/8/8/8/8/8/4P3/4K3 w - - 100 1", "e2e3"),
    entry("4k3/8/8/3p4/8/8/4P3/4K3 w - d6 0 1", "e2e3"),
    entry("4k3/4r3/8/8/7b/8/8/4K3 w - - 0 1", "e1f1"),
    entry("7k/6pp/8/8/8/8/QQQQQQ2/QQQRRK2 w - - 0 1", "f1g1"),
    entry("nrbkqbrn/pppppppp/8/8/8/8/PPPPPPPP/BBRKNNQR b - - 0 1", "a7a6"),
    entry("1r2k3/8/8/8/8/8/8/R3K3 w Q - 0 1", "e1c1"),
]


def among_good(name, record):
    write_all = WRITERS[name]
    return write(name, write_all(entries()[:5]) + record + write_all(entries()[5:70]))


@pytest.mark.parametrize(("rule", "severity", "names", "faulty"), FAULTS)
def test_a_planted_fault_is_found_at_its_record(rule, severity, names, faulty):
    for name in names:
        write(name, WRITERS[name]([*entries()[:5], faulty, *entries()[5:70]]))
    for simd in simd_levels():
        document = report("check", *names, "--simd", simd, status=int(severity == "error"))
        assert [
            (f["path"], f["record"], f["rule"], f["severity"]) for f in document["findings"]
        ] == [(name, 5, rule, severity) for name in names]
        assert all(len(finding["message"]) > 10 for finding in document["findings"])


@pytest.mark.parametrize("name", ALL)
def test_ordinary_data_is_known_by_content_and_has_no_finding(name):
    document = report("check", write("data", content(name) + WRITERS[name](ORDINARY)))
    assert document["inputs"][0]["format"] == FORMATS[name]
    assert (document["records"], found(document)) == (len(entries()) + len(ORDINARY), [])


def edited(record, offset, value):
    return record[:offset] + bytes([value]) + record[offset + 1 :]


def test_faults_in_the_bits():
    sample = entry(QUIET, "e2e3")
    as_bin, as_bullet = bin_record(sample), bullet_record(sample)
    pawn = 13 + 51  # Of e2's own bit: six ranks and four files, less a king.
    bad_type = int.from_bytes(as_bin, "little") | 7 << pawn + 1
    two_passing = bytearray(stem(entry("4k3/8/8/2pPp3/8/8/8/4K3 w - c6 0 1", "e1e2")))
    two_passing[9] = two_passing[9] & 0x0F | 0xC0
    for name, record, rule in (
        ("a.bin", bad_type.to_bytes(40, "little"), "position-code"),
        ("a.bin", bytes(40), "king-square"),
        ("a.bin", edited(as_bin, 31, 128), "unused-bits"),
        ("a.bin", edited(as_bin, 35, as_bin[35] | 0x80), "move-illegal"),
        ("a.bin", edited(as_bin, 35, as_bin[35] | 0x10), "move-illegal"),
        ("a.bin", edited(as_bin, 39, 77), None),
        ("a.bf", edited(as_bullet, 8, 0x65), "position-code"),
        ("a.bf", edited(as_bullet, 9, 0x1D), "unused-bits"),
        ("a.bf", edited(as_bullet, 27, 200), "king-mismatch"),
        ("a.bf", edited(as_bullet, 28, chess.E8), "king-mismatch"),
        ("a.bf", edited(as_bullet, 26, 255), "result-range"),
        ("a.bf", edited(as_bullet, 30, 9), None),
        ("a.bf", bullet_record(replace(sample, score=-32768)), None),
        ("a.binpack", b"BINP\x22\0\0\0" + bytes(two_passing), "en-passant"),
    ):
        document = report("check", among_good(name, record), "--max-bad", 1)
        assert found(document) == [(5, rule)] * (rule is not None), rule


@pytest.mark.parametrize("name", STOCKFISH)
def test_a_file_without_moves_or_plies_lacks_them_and_no_more(name):
    bare = [replace(e, move=chess.Move.null(), ply=1) for e in entries()[:300]]
    write(name, WRITERS[name](bare))
    assert found(report("check", name)) == []
    assert "needs ply numbers" in report("check", name, "--min-ply", 3, status=2)["message"]
    write("b.bin", content("a.bin"))
    assert (
        "only one of them has moves"
        in report("convert", name, "b.bin", "-o", "c.bin", status=2)["message"]
    )
    report("convert", name, "b.bin", "-o", "shards")
    assert found(report("check", "shards")) == []
    assert report("convert", "shards", "-o", "c.bin", "--max-bad", 300)["bad"] == 300
    assert read("c.bin") == content("a.bin")


@pytest.mark.parametrize("name", STOCKFISH)
def test_damage_does_not_decide_whether_a_file_has_moves_or_plies(name):
    bare = [replace(e, move=chess.Move.null(), ply=0) for e in entries()[:300]]
    illegal = entry(QUIET, "e2e5")
    for at in (0, 7):
        write(name, WRITERS[name]([*bare[:at], illegal, *bare[at:]]))
        assert found(report("check", name, status=1)) == [(at, "move-illegal")]
        assert found(report("check", name, "--ignore", "move-illegal")) == []
    write(name, WRITERS[name]([*bare[:7], entry(QUIET), *bare[7:]]))
    assert found(report("check", name)) == []
    write(name, WRITERS[name]([illegal, bare[0], illegal]))
    assert (1, "move-missing") in found(report("check", name, status=1))
    write(name, WRITERS[name]([*bare[:3], entries()[9]]))
    assert (1, "move-missing") in found(report("check", name, status=1))


def test_lost_bytes_do_not_give_a_file_moves():
    whole = to_bin(replace(e, move=chess.Move.null(), ply=0) for e in entries())
    write("a.bin", whole[:4003] + whole[4010:])
    assert [rule for _, rule in found(report("check", "a.bin", status=1))] == ["gap"]


def test_lost_bytes_do_not_take_a_files_moves():
    for lost in range(1, 40):
        write(f"in/{lost}.bin", content("a.bin")[lost:8000])
        write(f"in/0{lost}.bin", bin_record(entry(QUIET)) + content("a.bin")[lost:8000])
    document = report("clean", "in", "-o", "out/", "--format", "chess-bin", "--max-bad", "100%")
    assert document["written"] > 78 * 190
    assert report("check", "out")["stats"]["chess"]["moves"] == document["written"]


def test_moves_that_begin_late_in_a_file_fail_it():
    write("a.bin", bin_record(entry(QUIET)) * 7000 + content("a.bin"))
    assert found(report("check", "a.bin", "--format", "chess-bin", status=1)) == [
        (None, "move-missing")
    ]


def test_scores_of_the_wrong_sign():
    write("a.bin", to_bin(replace(e, score=-e.score) for e in entries()))
    assert found(report("check", "a.bin", status=1)) == [(None, "score-sign")]


def test_the_moves_accepted_are_those_of_the_chess_package():
    special = [e for e in entries() if move_code(e.board, e.move) >> 14 or e.board.is_check()]
    chosen = special[:120] + random.Random(1).sample(entries(), 120)
    records, legal = [], []
    for number, sample in enumerate(chosen):
        board = sample.board
        codes = [
            high << 12 | start << 6 | to
            for start in chess.SquareSet(board.occupied_co[board.turn])
            for high in {chess.PAWN: (0, 4, 7, 8), chess.KING: (0, 12)}.get(
                board.piece_type_at(start), (0,)
            )
            for to in chess.SQUARES
        ]
        rows = np.tile(np.frombuffer(bin_record(sample), "<u2"), (len(codes), 1))
        rows[:, 16], rows[:, 17] = number, codes
        records.append(rows)
        legal += sorted(
            {(number, move_code(board, move)) for move in board.legal_moves}
            & {(number, code) for code in codes}
        )
    write("all.bin", np.concatenate(records))
    for simd in simd_levels():
        options = ("--format", "chess-bin", "--max-bad", "100%", "--simd", simd, "--force")
        report("clean", "all.bin", "-o", "legal.bin", *options)
        assert sorted(struct.iter_unpack("<32xHH4x", read("legal.bin"))) == legal


def test_a_chain_is_held_to_the_rules_at_every_entry():
    pinned = entry("4k3/4r3/8/8/8/8/4N2P/4K3 b - - 0 1", "e7e6")
    after = entry("4k3/8/4r3/8/8/8/4N2P/4K3 w - - 1 2", "e2c3", ply=202)
    spoilt = entry("4k3/8/4r3/8/8/2N5/7P/4K3 b - - 2 2", "e8d8", ply=203)
    write("a.binpack", to_binpack([[pinned, after, spoilt], entries()[:20]]))
    document = report("clean", "a.binpack", "-o", "b.binpack")
    assert (found(document), document["filtered"]) == ([(1, "move-illegal")], 1)
    assert "e2c3 leaves the king in check" in document["findings"][0]["message"]
    assert read("b.binpack") == to_binpack([[pinned], entries()[:20]])
