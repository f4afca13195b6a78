"""Lc0 chunks, against a writer of our own over python-chess and against the real writers' files."""

import csv
import gzip
import hashlib
import io
import json
import random
import tarfile
import zlib
from functools import cache
from pathlib import Path

import chess
import numpy as np
import pytest
import xxhash
from safetensors.numpy import load_file

from scripts.lc0_chunks import MOVES, as_version, encode, layout, play, slot
from tests.e2e.support import (
    CORPUS,
    DATA,
    found,
    impure_gzips,
    named_gzip,
    needs_corpus,
    only_member,
    read,
    refusal,
    report,
    run,
    simd_levels,
    tar_of,
    without_run,
    write,
    zstd,
)

REAL = CORPUS / "chess/lc0"
USUAL = chess.STARTING_FEN
CHESS960 = "1r2k1r1/pppppppp/8/8/8/8/PPPPPPPP/RK5R w HAgb - 0 1"
PAWNLESS = "8/2k5/1r6/8/8/5BN1/4K3/8 b - - 0 1"
RACE = "r3k3/1P1p1pP1/8/2P1P3/1p1p4/8/P1P3p1/4K2R w Hq - 0 1"
DIALECTS = [(3, 1), (4, 1), (5, 1), (5, 3), (7, 1), (7, 5)] + [
    (6, input_format) for input_format in (1, 2, 3, 4, 5, 132, 133)
]
SHUFFLING = "g1f3 g8f6 f3g1 f6g8 b1c3 b8c6 g1f3 g8f6 c3b1 c6b8 f3g1 f6g8"


@cache
def boards_of(seed=1, plies=40, fen=USUAL, opening=""):
    return play(seed, plies, fen, opening)


@cache
def encoded(input_format, seed, *rest, **options):
    return encode(boards_of(seed, *rest, **options), seed, input_format)


def game(version=6, input_format=1, seed=1, **options):
    return as_version(encoded(input_format, seed, **options), version)


def games(count, version=6, input_format=1):
    """Of 40 records each. From 13 on they make more than one batch."""
    return np.concatenate([game(version, input_format, 1 + i % 3) for i in range(count)])


def packed(records):
    return gzip.compress(records if isinstance(records, bytes) else records.tobytes(), 1)


def checked(records, *options):
    path = write("chunk", records)
    first, *others = [
        json.loads(run("check", path, "--json", "--simd", simd, *options).stdout)
        for simd in simd_levels()
    ]
    assert all({**other, "run": 0} == {**first, "run": 0} for other in others)
    return first


def errors(document):
    return [(f["record"], f["rule"]) for f in document["findings"] if f["severity"] == "error"]


def one_member(content):
    inflater = zlib.decompressobj(31)
    plain = inflater.decompress(content)
    assert inflater.eof
    assert not inflater.unused_data
    return plain


def members_of(path):
    with tarfile.open(path, "r:") as archive:
        return {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}


def tensors_of(folder):
    return load_file(Path(folder) / "shard-00000.safetensors")


def test_the_writer_has_the_published_moves_and_sizes():
    digest = hashlib.sha256("".join(name + "\n" for name in MOVES).encode()).hexdigest()
    assert digest == "eb2483cf8f53bb000dd6ca437c4ecd383b391bb5fee468b6c30f7f167fb591c5"
    assert [layout(version).itemsize for version in range(3, 8)] == [8276, 8292, 8308, 8356, 8396]


@pytest.mark.parametrize(("version", "input_format"), DIALECTS)
def test_every_dialect_passes_and_comes_back_from_shards(version, input_format):
    parts = [game(version, input_format, fen=fen) for fen in (USUAL, CHESS960, PAWNLESS, RACE)]
    parts.append(game(version, input_format, 2, plies=16, opening=SHUFFLING))
    records = np.concatenate(parts)
    document = report("convert", write("in.gz", packed(records)), "-o", "shards")
    assert (document["records"], document["games"], found(document)) == (len(records), 5, [])
    stats = document["stats"]["lc0"]
    assert stats["version"] == {str(version): len(records)}
    assert stats["input_format"] == {str(input_format): len(records)}
    assert stats["result"]["win"] == stats["turn"]["white"] > 0
    if version > 3:
        assert stats["score"]["max"] == pytest.approx(1e4 * records["root_q"].max(), abs=1)

    tensors = tensors_of("shards")
    assert list(np.bincount(tensors["game"])) == [len(part) for part in parts]
    for name in set(tensors) & set(records.dtype.names):
        assert np.array_equal(tensors[name], records[name].astype(tensors[name].dtype)), name
    counts = np.diff(tensors["policy_offsets"])
    assert list(counts[:40]) == [board.legal_moves.count() for board in boards_of(1, fen=USUAL)]
    rows = np.repeat(np.arange(len(records)), counts)
    expected = records["policy"][rows, tensors["policy_indices"]]
    assert np.array_equal(tensors["policy_probabilities"], expected)

    assert report("convert", "shards", "-o", "back.gz")["stats"] == document["stats"]
    assert gzip.decompress(read("back.gz")) == records.tobytes()


@pytest.mark.parametrize(("input_format", "fen"), [(1, RACE), (2, CHESS960), (133, PAWNLESS)])
def test_show_gives_real_colours(input_format, fen):
    write("in", game(6, input_format, fen=fen))
    report("convert", "in", "-o", "shards")
    for index in (0, 5, 12):
        board = boards_of(1, fen=fen)[index]
        fields = report("show", "in", "--record", index)["fields"]
        assert fields == report("show", "shards", "--record", index)["fields"]
        assert chess.Board(fields["fen"], chess960=True).epd() == board.epd()
        assert {move for move, _ in fields["policy"]} >= {fields["played_move"]}
        assert len(fields["policy"]) == board.legal_moves.count()
        assert fields["picture"]
        if not board.is_castling(board.peek()):
            assert fields["played_move"] == board.peek().uci()


def put(field, value, *place):
    def change(record):
        if place:
            record[field][place] = value
        else:
            record[field] = value

    return change


def legal(record):
    return np.flatnonzero(record["policy"] >= 0)


def in_policy(value, choose):
    return lambda record: put("policy", value, choose(record))(record)


def unvisited(record):
    named = (record["played_idx"], record["best_idx"])
    return next(i for i in np.flatnonzero(record["policy"] == 0) if i not in named)


def scale_policy(factor):
    def change(record):
        record["policy"][record["policy"] > 0] *= factor

    return change


def weigh_illegal_move(record):
    record["policy"][[MOVES["a1h8"], record["policy"].argmax()]] = record["policy"].max() / 2


def toggle(field, bits):
    return lambda record: put(field, record[field] ^ bits)(record)


def play_another(record):
    record["played_idx"] = next(i for i in legal(record) if i != record["played_idx"])


def swap_slots(record):
    record["planes"][26:52] = np.roll(record["planes"][26:52], 13, axis=0)


FAULTS = [
    (6, 1, put("version", 9), "unknown-version", "version is 9"),
    (6, 1, put("input_format", 6), "unknown-version", "input format 6"),
    (6, 1, put("version", 5), "mixed-versions", "says V5"),
    (6, 3, put("input_format", 4), "mixed-versions", "input format 4"),
    (4, 1, put("best_q", np.nan), "non-finite", "best_q"),
    (5, 1, put("plies_left", np.inf), "non-finite", "plies_left"),
    (6, 1, put("orig_d", np.nan), "non-finite", "orig_d"),
    (7, 1, put("d_st", np.nan), "non-finite", "d_st"),
    (7, 1, put("reserved", np.inf, 7), "non-finite", "reserved"),
    (6, 1, put("policy", np.uint32(0xFFFFFFFF).view("f4"), 1857), "non-finite", "entry 1857"),
    (3, 1, put("policy", np.nan, 0), "non-finite", "entry 0"),
    (6, 1, put("root_q", 1.5), "target-range", "root_q is 1.5"),
    (6, 1, put("played_d", -0.25), "target-range", "played_d"),
    (6, 1, put("result_d", 0.5), "target-range", "result_d is 0.5"),
    (5, 1, put("best_m", -1), "target-range", "best_m"),
    (3, 1, put("result", 2), "result-range", "is 2"),
    (6, 1, put("played_idx", 1858), "move-range", "played_idx"),
    (7, 1, put("next_played_idx", 2000), "move-range", "next_played_idx"),
    (6, 1, put("best_idx", MOVES["a1h8"]), "move-illegal", "best move"),
    (6, 5, put("played_idx", MOVES["a1h8"]), "move-illegal", "played move"),
    (6, 1, put("policy", -0.5, 1800), "policy-range", "-0.5"),
    (6, 1, in_policy(1.5, unvisited), "policy-range", "1.5"),
    (6, 1, scale_policy(0.99), "policy-sum", "0.99"),
    (3, 1, scale_policy(0), "policy-sum", "up to 0"),
    (6, 1, in_policy(-1, unvisited), "policy-illegal", "lacks 1 legal"),
    (6, 3, put("policy", 0, MOVES["a1h8"]), "policy-illegal", "lists 1 illegal"),
    (3, 1, weigh_illegal_move, "policy-illegal", "lists 1 illegal"),
    (6, 1, put("planes", 0, 11), "king-square", "kings"),
    (6, 1, put("planes", 255, 4, 1), "position-code", "several planes"),
    (6, 1, put("stm_or_ep", 2), "position-code", "side to move"),
    (6, 1, put("castling", 2, 2), "castling-rights", "0x02"),
    (6, 2, put("castling", 0x81, 3), "castling-rights", "0x81"),
    (6, 3, put("stm_or_ep", 3), "en-passant", "several files"),
    (6, 3, put("stm_or_ep", 16), "en-passant", "passed over"),
    (6, 1, put("invariance_info", 1), "transform-mismatch", "must be 0"),
    (6, 1, put("planes", 1, 38, 0), "repetition-plane", "slot 2"),
    (6, 1, swap_slots, "history-mismatch", "slot 2"),
    (6, 1, put("planes", 0, slice(39, 52)), "history-mismatch", "slot 4"),
    (6, 3, put("planes", 1, 100, 0), "history-mismatch", "slot 7"),
    (6, 1, play_another, "game-broken", "played move"),
    (6, 5, play_another, "game-broken", "played move"),
    (3, 1, toggle("rule50", 32), "game-broken", "clock"),
    (6, 3, toggle("rule50", 32), "game-broken", "clock"),
    (6, 1, toggle("stm_or_ep", 1), "game-broken", "side to move"),
    (5, 3, toggle("invariance_info", 128), "game-broken", "side to move"),
    (6, 1, put("castling", 0, 3), "game-broken", "castling rights"),
]


@pytest.mark.parametrize(("version", "input_format", "change", "rule", "words"), FAULTS)
def test_a_fault_is_found_at_its_record_and_dropped_alone(
    version, input_format, change, rule, words
):
    records = game(version, input_format, opening=SHUFFLING)
    change(records[9])
    document = report("clean", write("in", records), "-o", "out")
    assert (found(document), document["games"]) == ([(9, rule)], 1)
    assert words in document["findings"][0]["message"]
    assert document["findings"][0]["offset"] == 9 * records.itemsize
    assert read("out") == np.delete(records, 9).tobytes()
    assert found(report("check", "out")) == [(9, "game-sequence")]


@pytest.mark.parametrize(
    ("fen", "rule", "is_error"),
    [
        ("4k3/8/8/8/8/8/8/P3K3 w - - 0 1", "pawn-rank", True),
        ("4k3/8/8/8/8/P7/PPPPPPPP/4K3 w - - 0 1", "piece-count", True),
        ("4k3/8/8/8/8/8/4R3/K7 w - - 0 1", "king-capturable", True),
        ("4k3/4r3/8/b7/8/5n2/8/4K3 w - - 0 1", "too-many-checkers", False),
        ("4k3/8/8/8/8/8/8/4K3 w - - 0 1", "bare-kings", False),
        ("4k3/8/8/8/8/8/8/R3K3 w - - 100 1", "clock-range", False),
    ],
)
def test_the_rules_of_positions(fen, rule, is_error):
    document = checked(game(plies=1, fen=fen))
    assert (0, rule) in found(document)
    assert document["bad"] == is_error


def test_a_position_without_a_move():
    records = game(3, plies=1, fen=PAWNLESS)
    records["planes"][0, :13] = slot(chess.Board("8/8/8/8/8/1q6/2k5/K7 w - - 0 1"), False, True, 0)
    assert (0, "no-legal-move") in found(checked(records))


def test_a_transform_that_was_left_out():
    records = game(6, 2, plies=1, fen=PAWNLESS)
    records["input_format"], records["stm_or_ep"] = 3, 0
    assert found(checked(records)) == [(0, "transform-mismatch")]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (put("invariance_info", 64), [(9, "placeholder")]),
        (put("policy_kld", np.inf), [(9, "kld-range")]),
        (put("plies_left", 3), [(9, "game-sequence"), (10, "game-sequence")]),
        (put("result_q", 0.5), [(9, "game-sequence"), (10, "game-sequence")]),
    ],
)
def test_what_is_odd_is_kept(change, expected):
    records = game()
    change(records[9])
    document = checked(records)
    assert (found(document), document["bad"], document["games"]) == (expected, 0, 1)


def upgraded(old):
    records = np.zeros(len(old), layout(6))
    for name in old.dtype.names:
        records[name] = old[name]
    records["version"], records["input_format"] = 6, 1
    records["result_q"], records["result"] = old["result"], 0
    records["orig_q"] = records["orig_d"] = records["orig_m"] = np.nan
    return records


def with_nan_marks(records):
    records["policy"].view("u4")[records["policy"] < 0] = 0xFFFFFFFF
    return records


def with_filled_history(records):
    for ply, record in enumerate(records[:7]):
        slots = record["planes"].reshape(8, 13, 8)
        slots[ply + 1 :] = slots[ply]
    return records


def as_human_game(records):
    records["policy"] = np.minimum(records["policy"], 0)
    records["policy"][range(len(records)), records["played_idx"]] = 1
    records["best_d"] = records["root_d"] = records["plies_left"] = records["policy_kld"] = 0
    return records


ORDINARY = {
    "NaN marks": lambda: with_nan_marks(game(4)),
    "upgraded V3": lambda: upgraded(game(3)),
    "upgraded V4": lambda: upgraded(with_nan_marks(game(4))),
    "upgraded V5": lambda: upgraded(game(5)),
    "opening book": lambda: game()[11:],
    "filled history": lambda: with_filled_history(game(fen=RACE)),
    "human game": lambda: as_human_game(game()),
    "en passant at once": lambda: game(fen="4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 1", opening="e5d6"),
    "pinned en passant": lambda: game(6, 3, fen="7k/3p4/8/K3P2r/8/8/8/8 b - - 0 1", opening="d7d5"),
    "inner rook castles": lambda: game(fen="4k3/p7/8/8/8/8/8/RR2K3 w B - 0 1", opening="e1b1"),
    "outer rook moves": lambda: game(fen="4k3/p7/8/8/8/8/8/RR2K3 w B - 0 1", opening="a1a2"),
    "inner rook moves": lambda: game(fen="4k3/p7/8/8/8/8/8/RR2K3 w B - 0 1", opening="b1b2"),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_data_has_no_finding(name):
    records = ORDINARY[name]()
    assert found(report("convert", write("in", records), "-o", "shards")) == []
    assert found(report("convert", "shards", "--to", "lc0", "-o", "back")) == []
    assert read("back") == records.tobytes()


@pytest.mark.parametrize(("version", "input_format"), [(3, 1), (6, 1), (6, 5)])
def test_an_intruder_is_blamed_alone(version, input_format):
    records, other = game(version, input_format), game(version, input_format, 2)
    inserted = np.insert(records, 20, other[30])
    records[20] = other[20]
    for chunk in (inserted, records):
        document = checked(chunk)
        assert (found(document), document["games"]) == ([(20, "game-broken")], 1)


@pytest.mark.parametrize("input_format", [1, 3])
def test_a_board_from_another_move_is_blamed_and_not_the_move(input_format):
    records = game(6, input_format, opening="e2e4 e7e5 g1f3 b8c6 f1b5 a7a6")
    sibling = game(6, input_format, opening="e2e4 e7e5 g1f3 b8c6 f1c4 a7a6")
    records[5] = sibling[5]
    assert found(checked(records)) == [(5, "game-broken")]


def test_a_move_that_was_not_transposed_with_a_symmetrical_board():
    records = game(6, 3, fen="8/8/8/3K4/8/8/r7/5k2 w - - 0 1", opening="d5c5")
    assert records["invariance_info"][0] == 7
    records["played_idx"][0] = MOVES["e4f4"]
    document = checked(records[:5])
    assert (found(document), document["bad"]) == ([(0, "game-sequence")], 0)


def test_the_ends_of_a_game_and_a_writer_that_always_errs():
    records = game(opening=SHUFFLING)
    records["rule50"][[0, -1]] += 7
    assert errors(checked(records)) == [(0, "game-broken"), (39, "game-broken")]
    records = game()
    for record in records:
        play_another(record)
    assert errors(checked(records)) == [(index, "game-broken") for index in range(39)]


@pytest.mark.parametrize(("version", "input_format"), [(4, 1), (6, 1), (6, 3)])
def test_records_in_any_order_or_selection_gain_no_error(version, input_format):
    rng = np.random.default_rng(1)
    openings = ("e2e4 e7e5 g1f3", "e2e4 e7e5 b1c3", "e2e4 c7c5", SHUFFLING)
    parts = [
        game(version, input_format, 4 + i, plies=14, opening=o) for i, o in enumerate(openings)
    ]
    records = np.concatenate(parts * 12)
    assert found(checked(rng.permutation(games(3, version, input_format)))) == []
    assert errors(checked(rng.permutation(records))) == []
    assert errors(checked(records[rng.random(len(records)) < 0.8])) == []


@pytest.mark.parametrize("shift", [0, 1, 2, 3])
def test_findings_do_not_depend_on_batches(shift):
    records = games(15)
    play_another(records[508])
    records[512]["rule50"] += 9
    records[516] = game(seed=2)[3]
    expected = [(index - shift, "game-broken") for index in (508, 512, 516)]
    write("in", records[shift:])
    one, many = (report("clean", "in", "-o", f"{n}.gz", "--threads", n) for n in (1, 3))
    assert (found(one), one["games"]) == (expected, 15)
    assert without_run(one) == without_run(many)
    assert read("1.gz") == read("3.gz")
    assert one_member(read("1.gz")) == np.delete(records, [508, 512, 516])[shift:].tobytes()


def test_cleaning_is_done_in_one_pass():
    rng = random.Random(1)
    records = games(20)
    changes = [play_another, toggle("rule50", 8), toggle("stm_or_ep", 1), put("root_q", 2)]
    for index in rng.sample(range(len(records)), 120):
        rng.choice(changes)(records[index])
    for _ in range(20):
        records = np.insert(records, rng.randrange(len(records)), rng.choice(games(3)))
    assert report("clean", write("in", records), "-o", "out", "--max-bad", "50%")["bad"] > 100
    assert report("check", "out")["bad"] == 0


def test_folders_and_tars_keep_their_chunks():
    chunks = {"run/training.1.gz": game(), "run/game_000002.gz": game(3), "big.gz": games(14)}
    spoiled = game(5)
    spoiled["best_q"][7] = 2
    stored = {name: packed(records) for name, records in (chunks | {"bad.gz": spoiled}).items()}
    litter = {"LICENSE": b"Some words.\n", "run/._training.1.gz": b"\0\5\26\7" + bytes(99)}
    write("in.tar", tar_of(stored | litter))
    expected = {n: r.tobytes() for n, r in (chunks | {"bad.gz": np.delete(spoiled, 7)}).items()}

    document = report("clean", "in.tar", "-o", "out")
    assert (document["bad"], document["skipped"], document["games"]) == (1, 2, 17)
    assert {name: one_member(read(Path("out", name))) for name in expected} == expected
    for command in ("clean", "convert"):
        report(command, "in.tar", "-o", f"{command}.tar")
        assert {n: one_member(c) for n, c in members_of(f"{command}.tar").items()} == expected
    assert report("check", "clean.tar")["games"] == 17
    report("convert", "in.tar", "--to", "lc0", "-o", "again/")
    assert all(read(f"again/{name}") == read(f"out/{name}") for name in expected)
    assert read("out/LICENSE") == litter["LICENSE"]
    assert "write a folder or a .tar" in refusal("clean", "in.tar", "-o", "all.gz")
    write("other/big.gz", packed(game()))
    assert "both become big.gz" in refusal("clean", "out/big.gz", "other/big.gz", "-o", "two.tar")


@pytest.mark.parametrize("command", ["clean", "convert"])
def test_chunks_are_joined(command):
    paths = [write(f"training.{seed}.gz", packed(game(seed=seed))) for seed in (1, 2, 3)]
    for name in ("all.gz", "all.zst"):
        report(command, *paths, "-o", name)
        document = report("check", name)
        assert (document["records"], document["games"], found(document)) == (120, 3, [])
    assert gzip.decompress(read("all.gz")) == games(3).tobytes()
    other = write("other.gz", packed(game(6, 2)))
    assert "input format 2" in refusal(command, *paths, other, "-o", "mixed.gz")


def test_shards_become_a_chunk_a_game():
    parts = [game(), game(3), game(7, 5), game()]
    paths = [write(f"{index}.gz", packed(part)) for index, part in enumerate(parts)]
    report("convert", *paths, "-o", "shards", "--shard-records", 25)
    expected = {f"shards/training.{i}.gz": part.tobytes() for i, part in enumerate(parts)}
    report("convert", "shards", "-o", "out.tar")
    assert {n: one_member(c) for n, c in members_of("out.tar").items()} == expected
    report("convert", "shards", "--to", "lc0", "-o", "out/")
    assert {name: one_member(read(Path("out", name))) for name in expected} == expected


def test_shards_are_held_to_the_rules_of_records():
    records = game()
    put("policy", 0, MOVES["a1h8"])(records[3])
    report("convert", write("in", records), "-o", "shards", "--warn", "policy-illegal")
    document = report("check", "shards", "--deny", "policy-illegal", status=1)
    assert found(document) == [(3, "policy-illegal")]


@pytest.mark.parametrize(
    ("name", "value", "rule"),
    [
        ("policy_indices", 1858, "policy-range"),
        ("policy_indices", 1857, "policy-range"),
        ("illegal_mark", 3, "policy-range"),
        ("version", 8, "unknown-version"),
    ],
)
def test_a_forged_row_is_never_decoded(name, value, rule):
    report("convert", write("in", game()), "-o", "shards")
    path, manifest = "shards/shard-00000.safetensors", json.loads(read("shards/manifest.json"))
    content, tensor = bytearray(read(path)), tensors_of("shards")[name].copy()
    size = int.from_bytes(content[:8], "little")
    start, end = (8 + size + at for at in json.loads(content[8 : 8 + size])[name]["data_offsets"])
    tensor[0] = value
    content[start:end] = tensor.tobytes()
    manifest["shards"][0]["xxh3"]["tensors"][name] = xxhash.xxh3_64_hexdigest(tensor.tobytes())
    write(path, bytes(content))
    write("shards/manifest.json", json.dumps(manifest).encode())
    document = report("convert", "shards", "-o", "out.gz", "--warn", rule)
    assert (found(document), document["written"]) == ([(0, rule)], 39)


def test_shards_of_the_first_release_open_whole():
    document = report("check", DATA / "version-1/lc0")
    assert (document["records"], found(document)) == (6, [])


def test_cut_and_empty_chunks_are_findings():
    whole = packed(game())
    write("in/training.1.gz", whole)
    write("in/training.2.gz", whole[:-4])
    write("in/training.3.gz", b"")
    write("in/game_4.gz", packed(b""))
    write("in/game_5.gz", whole[:5])
    write("in/game_6.gz", packed(game().tobytes()[:-1]))
    write("in/game_7.gz", whole[:-8] + bytes(4) + whole[-4:])
    write("in/notes.gz", packed(b"Nothing to learn from.\n"))
    document = report("check", "in", status=1)
    assert document["skipped"] == 1
    assert {Path(f["path"]).name: f["rule"] for f in document["findings"]} == {
        "training.2.gz": "truncated",
        "training.3.gz": "empty-file",
        "game_4.gz": "empty-file",
        "game_5.gz": "truncated",
        "game_6.gz": "truncated",
        "game_7.gz": "checksum",
    }


def test_reading_goes_on_after_a_gap_another_version_and_a_lost_member():
    first, last = game().tobytes(), game(seed=2).tobytes()
    write("gap", first[:-1000] + last)
    assert found(report("clean", "gap", "-o", "out", "--rejects", "rest")) == [(39, "gap")]
    assert (read("out"), read("rest")) == (first[:-8356] + last, first[-8356:-1000])
    document = checked(first + game(5)[:2].tobytes() + last)
    assert found(document) == [(40, "mixed-versions"), (41, "mixed-versions")]
    document = checked(packed(first) + packed(first)[:-8] + b"damaged!" + packed(last))
    assert (found(document), document["records"]) == ([(40, "checksum")], 81)


@pytest.mark.parametrize("version", [3, 6])
def test_content_tells_the_format(version):
    plain = game(version).tobytes()
    for content in (plain, packed(plain), zstd(plain)):
        assert report("check", "-", input=content)["records"] == 40
    for damage in (b"\xaa" * 4, bytes(9000), random.Random(1).randbytes(5000)):
        document = checked(packed(damage + plain[len(damage) :]))
        assert (document["inputs"][0]["format"], document["records"]) == ("lc0", 40)
        assert {record for record, _ in found(document)} <= {0, 1}
        assert document["bad"]
    assert found(checked(packed(plain)[:-4] + bytes([1, 2, 3, 4]))) == [(None, "checksum")]


@needs_corpus
@pytest.mark.parametrize(
    ("name", "records", "bad", "warned"),
    [
        ("v3", 400, 0, 0),
        ("v4_nan_illegal", 114, 0, 0),
        ("v5", 315, 0, 0),
        ("v6_f1_mate", 137, 0, 0),
        ("v6_f1_chess960_nan_orig", 133, 0, 0),
        ("v6_f1_fen_ep_start", 197, 0, 0),
        ("v6_f2_chess960", 131, 0, 0),
        ("v6_f3_ep", 328, 0, 0),
        ("v6_f3_pawnless", 69, 0, 0),
        ("v6_f5_pawnless", 108, 0, 0),
        ("v6_f1_deblundered", 133, 0, 4),
        ("BAD_v6_f5_transpose_policy", 116, 52, 1),
    ],
)
def test_the_real_writers(name, records, bad, warned):
    path = REAL / f"{name}.gz"
    document = report("convert", path, "-o", "shards", "--max-bad", bad)
    counts = [document[key] for key in ("records", "bad", "warned", "games")]
    assert counts == [records, bad, warned, 1]
    report("convert", "shards", "-o", "back.gz")
    assert report("check", "back.gz")["games"] == 1
    if bad:
        assert document["rules"]["policy-illegal"]["errors"] == bad
    else:
        assert one_member(read("back.gz")) == gzip.decompress(read(path))


@needs_corpus
def test_real_records_decode_as_python_chess_has_them():
    document = report("check", REAL / "public_v6_sample.tar")
    assert [document[key] for key in ("records", "games", "skipped", "warned")] == [324, 4, 7, 0]
    for name, content in members_of(REAL / "public_v6_sample.tar").items():
        write(Path(name).name, content)
    tensors = {}
    truth = csv.DictReader(io.StringIO(read(REAL / "truth.tsv").decode()), delimiter="\t")
    for number, row in enumerate(truth):
        name, index = row["file"], int(row["record"])
        path = Path(name) if name.startswith("training") else REAL / name
        if name not in tensors:
            report("convert", path, "-o", f"{name}.shards")
            tensors[name] = tensors_of(f"{name}.shards")
        shard = tensors[name]
        entries = slice(*shard["policy_offsets"][index : index + 2])
        policy = dict(
            zip(*(shard[f"policy_{n}"][entries] for n in ("indices", "probabilities")), strict=True)
        )
        assert len(policy) == int(row["legal_moves"])
        assert policy[int(row["played_idx"])] == pytest.approx(float(row["p_played"]), rel=1e-5)
        assert shard["invariance_info"][index] == int(row["invariance"])
        for key in ("played_idx", "best_idx", "visits", "best_q", "result_q", "plies_left"):
            assert shard[key][index] == pytest.approx(float(row[key]), rel=1e-5)
        if number % 13 == 0:
            fields = report("show", path, "--record", index)["fields"]
            board = chess.Board(row["fen"], chess960=True)
            assert chess.Board(fields["fen"], chess960=True).fen() == board.fen()
            for key in ("played_move", "best_move"):
                castles = board.is_castling(chess.Move.from_uci(row[key]))
                assert fields[key][: 2 if castles else 5] == row[key][: 2 if castles else 5]


@pytest.mark.parametrize("option", ["game-sequence", "warnings"])
def test_a_game_ends_at_its_hole_where_holes_are_errors(option):
    records = games(15)
    for index in (9, 40, 500):  # A first record leaves no hole, and a batch ends at 512.
        put("root_q", 7)(records[index])
    source = write("in", records)
    kept = np.delete(records, [*range(9, 41), *range(500, 520)])
    for threads in (1, 3):
        output = f"out{threads}"
        document = report("clean", source, "-o", output, "--deny", option, "--threads", threads)
        assert (document["bad"], document["filtered"]) == (3, 49)
        assert any("ends there" in note for note in document["notes"])
        assert read(output) == kept.tobytes()
    assert found(report("check", output, "--deny", option)) == []
    assert report("convert", source, "-o", "shards", "--deny", option)["filtered"] == 0
    document = report("convert", "shards", "-o", "back.gz", "--deny", option)
    assert gzip.decompress(read("back.gz")) == kept.tobytes()
    assert any("ends there" in note for note in document["notes"])


def test_a_table_beside_chunks_is_no_data():
    write("in/a.gz", packed(game()))
    write("in/index.tsv", b"file\tply\n" + b"a.gz\t1\n" * 9)
    assert report("convert", "in", "-o", "out")["records"] == 40


def test_a_sound_chunk_is_copied_as_it_is():
    chunks = {f"training.{seed}.gz": named_gzip(game(seed=seed).tobytes()) for seed in (1, 2)}
    write("a.tar", tar_of(chunks))
    for output in ("out/", "out.tar", "out.gz"):
        report("clean", "a.tar", "-o", output)
    assert {name: read(f"out/{name}") for name in chunks} == chunks
    assert read("out.gz") == b"".join(chunks.values())
    with tarfile.open("out.tar") as archive:
        assert {m.name: archive.extractfile(m).read() for m in archive} == chunks


def test_a_chunk_that_changes_is_not_copied():
    records = game()
    content = records.tobytes()
    spoiled = records.copy()
    spoiled["root_q"][-1] = 2
    for packed_chunk, options, expected in (
        *((impure, (), content) for impure in impure_gzips(content).values()),
        (named_gzip(content + content[:100]), (), content),
        (named_gzip(spoiled.tobytes()), (), records[:-1].tobytes()),
        (named_gzip(content * 2), ("--dedupe",), content),
    ):
        write("a.gz", packed_chunk)
        report("clean", "a.gz", "-o", "b.gz", "--force", "--max-bad", "100%", *options)
        assert only_member(read("b.gz")) == expected
        assert b"original" not in read("b.gz")[:20]
    write("a.gz", named_gzip(games(3).tobytes()))
    report("clean", "a.gz", "-o", "plain")
    assert read("plain") == games(3).tobytes()
    report("clean", "a.gz", "-o", "mixed.gz", "--shuffle", "--seed", 1)
    assert gzip.decompress(read("mixed.gz")) != read("plain")


@pytest.mark.parametrize("output", ["out/", "out.tar", "out.gz"])
def test_clean_reports_chunks_that_only_start_well_as_check_does(output):
    sound = packed(game())
    wrong_checksum = sound[:-8] + bytes(4) + sound[-4:]
    chunks = (wrong_checksum, sound, sound[:-50], wrong_checksum + sound)
    for number, chunk in enumerate(chunks):
        write(f"in/training.{number}.gz", chunk)
    write("in/other.gz", wrong_checksum)
    expected = report("check", "in", status=1)
    cleaned = report("clean", "in", "-o", output, "--max-bad", "100%")
    for key in ("findings", "records", "bad", "skipped", "dataset"):
        assert cleaned[key] == expected[key]
    assert [i["format"] for i in cleaned["inputs"]] == [i["format"] for i in expected["inputs"]]
    assert report("check", output)["records"] == cleaned["written"] > 80
