"""KataGo's npz. The rows come from the plain board in scripts/go_games.py, or from the engine."""

import csv
import json
import random
import struct
import zipfile
import zlib
from functools import cache

import numpy as np
import pytest

from scripts.go_games import Position, katago_rows, play
from tests.e2e.arrays import assert_same, converted, manifest, messages, npy, shards
from tests.e2e.go import all_findings, assert_quiet
from tests.e2e.support import (
    CORPUS,
    DATA,
    found,
    needs_corpus,
    read,
    refusal,
    report,
    tar_of,
    text,
    without_run,
    write,
    zip_of,
)

PLANES, INPUTS, POLICY = "binaryInputNCHWPacked", "globalInputNC", "policyTargetsNCMove"
TARGETS, SCORES, VALUES = "globalTargetsNC", "scoreDistrN", "valueTargetsNCHW"
Q = "qValueTargetsNCMove"
REAL = CORPUS / "go/katago"
SIDE = 9

# X is to move. It dies alone at (0, 0) and with its stone at (7, 0), and captures at (0, 5).
DIAGRAM = """
.O...OX.
O.....OO
........
...XX...
X.......
.O......
OX......
"""


def diagram():
    marks = {(x, y): m for y, line in enumerate(DIAGRAM.split()) for x, m in enumerate(line)}
    stones = {point: 1 if mark == "X" else -1 for point, mark in marks.items() if mark != "."}
    return Position(8, 7, (stones,), ((1, 5), (4, 3), None, (3, 3), (1, 0)))


def at(x, y):
    return y * SIDE + x


@cache
def played():
    return katago_rows(play(random.Random(0), 9, 9, 60), SIDE)


def good(count=60):
    return {name: array[np.arange(count) % 60] for name, array in played().items()}


def saved(arrays, path="a.npz"):
    return write(path, zip_of({f"{name}.npy": npy(array) for name, array in arrays.items()}))


def saved_by_engine(arrays, path="a.npz"):
    def member(array):
        shape = ",".join(map(str, array.shape))
        header = f"{{'descr':'{array.dtype.str}','fortran_order':False,'shape':({shape})}}"
        start = b"\x93NUMPY\1\0" + struct.pack("<H", 246) + header.ljust(245).encode() + b"\n"
        return start + array.tobytes()

    return write(path, zip_of({name: member(array) for name, array in arrays.items()}))


def flip(plane, point):
    def change(row):
        row[PLANES][plane, point // 8] ^= 0x80 >> point % 8

    return change


def put(name, index, value):
    def change(row):
        row[name][index] = value

    return change


def bins(*pairs):
    return [put(SCORES, ..., 0), *(put(SCORES, index, weight) for index, weight in pairs)]


ENCORE = [put(INPUTS, 9, 1), put(INPUTS, 12, 1)]
SECOND_ENCORE = [*ENCORE, put(INPUTS, 13, 1)]
NO_OWNER = [put(TARGETS, [20, 27], 0), put(VALUES, slice(2), 0), *bins((140, 50), (141, 50))]
FAULTS = [
    ("non-finite", "NaN", put(INPUTS, 5, np.nan)),
    ("non-finite", "+Inf", put(TARGETS, 0, np.inf)),
    ("non-finite", "NaN", put(TARGETS, 60, np.nan)),
    ("policy-sum", "channel 0", put(POLICY, 0, 0)),
    ("policy-sum", "channel 1", put(POLICY, 1, 0), put(TARGETS, 28, 0)),
    ("off-board", "no point", put(PLANES, 0, 0)),
    ("off-board", "no rectangle", flip(0, at(2, 2))),
    ("off-board", "no rectangle", flip(0, at(0, 8))),
    ("off-board", "plane 17 is set at point 8 (x 8, y 0)", flip(17, at(8, 0))),
    ("off-board", "plane 1 ", flip(1, at(0, 7))),
    ("off-board", "after its last", flip(21, 87)),
    ("off-board", "value plane 3", put(VALUES, (3, 8, 8), 1)),
    ("off-board", "Q channel 2", put(Q, (2, at(8, 3)), 4)),
    ("policy-illegal", "channel 0", put(POLICY, (0, at(8, 3)), 4)),
    ("policy-illegal", "channel 1", put(POLICY, 1, 1)),
    ("stone-overlap", "(x 1, y 0)", flip(1, at(1, 0))),
    ("stone-overlap", "plane 18", flip(18, at(2, 2)), flip(19, at(2, 2))),
    ("stone-overlap", "plane 20", *SECOND_ENCORE, flip(20, 3), flip(21, 3)),
    ("no-liberty", "(x 0, y 0)", flip(1, 0)),
    ("no-liberty", "(x 6, y 0)", flip(1, at(7, 0))),
    ("feature-mismatch", "plane 3", flip(3, at(6, 0))),
    ("feature-mismatch", "plane 4", flip(4, at(3, 3))),
    ("feature-mismatch", "plane 5", flip(5, at(2, 2))),
    ("feature-mismatch", "ko ban", flip(6, at(3, 3))),
    ("feature-mismatch", "is empty", *ENCORE, flip(7, at(2, 2))),
    ("feature-mismatch", "plane 7", flip(7, at(0, 6))),
    ("feature-mismatch", "plane 8", flip(8, 2)),
    ("feature-mismatch", "ladder", flip(14, at(3, 3))),
    ("feature-mismatch", "plane 21", *ENCORE, flip(21, at(1, 0))),
    ("feature-mismatch", "input 8", put(INPUTS, 8, 0.5)),
    ("feature-mismatch", "input 18", put(INPUTS, 18, 0.6)),
    ("feature-mismatch", "input 5", put(INPUTS, 5, 4), put(TARGETS, 47, 80)),
    *(("feature-mismatch", f"input {i}", put(INPUTS, i, 1)) for i in (7, 11, 13, 16)),
    ("feature-mismatch", "input 7", put(INPUTS, 6, 1)),
    ("history-mismatch", "2 moves for one turn 1 ply ago", flip(9, 2)),
    ("history-mismatch", "2 moves for one turn 2 plies ago", put(INPUTS, 1, 1)),
    ("history-mismatch", "4 plies ago, and none", put(INPUTS, 2, 0)),
    ("policy-range", "-1 at pass", put(POLICY, (1, 81), -1)),
    ("policy-illegal", "stone", put(POLICY, (0, at(3, 3)), 1)),
    ("policy-illegal", "stone", *ENCORE, put(POLICY, (0, at(0, 6)), 1)),
    ("policy-illegal", "stone", *ENCORE, flip(7, at(1, 0)), put(POLICY, (0, at(1, 0)), 1)),
    ("policy-illegal", "ko", flip(6, at(0, 5)), put(POLICY, (0, at(0, 5)), 1)),
    ("policy-illegal", "suicide", put(INPUTS, 8, 1), put(POLICY, (0, 0), 1)),
    ("policy-illegal", "suicide", put(POLICY, (0, at(7, 0)), 1)),
    ("target-range", "target 4 is 1.5", put(TARGETS, [4, 5], [1.5, -0.5])),
    ("target-range", "target 16 on", put(TARGETS, 18, 0.001)),
    *(
        ("target-range", f"target {column} is", put(TARGETS, column, value))
        for column, value in {
            3: 422,
            19: -500,
            22: -1,
            23: 1,
            24: 2,
            25: -1,
            26: 0.5,
            28: 2,
        }.items()
    ),
    *(
        ("target-range", f"target {column} is", put(TARGETS, column, value))
        for column, value in {29: -1, 35: -1, 36: 2, 41: 0.5, 43: 2**20, 47: 3, 51: 1.5}.items()
    ),
    *(("target-range", f"target {c} is", put(TARGETS, c, 4.5)) for c in (48, 52, 55, 57, 62, 63)),
    ("target-range", "target 21", put(TARGETS, 29, 0)),
    ("target-range", "target 20", *NO_OWNER, put(TARGETS, 20, 1)),
    ("target-range", "target 38", put(TARGETS, 37, 0)),
    ("target-range", "holds -1", *bins((3, 101), (4, -1))),
    ("target-range", "add up to 99", *bins((3, 99))),
    ("target-range", "not all in the next", *bins((3, 50), (5, 50))),
    ("target-range", "give 0.5", *bins((141, 100)), put(TARGETS, 20, 0.52)),
    ("target-range", "bins give -140.5", *bins((0, 100))),
    ("target-range", "bins give 0.5, though", *NO_OWNER, *bins((141, 100))),
    ("target-range", "plane 2 has 2", put(VALUES, (2, 2, 2), 2)),
    ("target-range", "plane 4 has -121", put(VALUES, (4, 2, 2), -121)),
    ("target-range", "unowned", put(VALUES, (1, 2, 2), 1)),
    ("target-range", "plane 4", put(TARGETS, 34, 0)),
    ("target-range", "-32001", put(Q, (..., 81), [-32001, 0, 1])),
    ("target-range", "channel 2 has -1", put(Q, (2, 81), -1)),
    ("target-range", "no visits", put(Q, (1, 81), 60)),
    ("zero-weight", "is 0", put(TARGETS, 25, 0)),
]
ORDINARY = [
    [],
    [put(POLICY, 1, 1), put(TARGETS, 28, 0)],
    [put(POLICY, 0, 1), put(TARGETS, 26, 0)],
    [put(POLICY, (0, at(0, 5)), 30000)],
    [*ENCORE, flip(7, at(0, 6)), put(POLICY, (0, at(0, 6)), 1)],
    [*ENCORE, flip(6, at(0, 5)), put(POLICY, (0, at(0, 5)), 1)],
    [*SECOND_ENCORE, flip(20, 3), flip(21, 4)],
    [put(INPUTS, 8, 1), put(POLICY, (0, at(7, 0)), 1)],
    [put(POLICY, (1, at(3, 3)), 1)],
    [put(TARGETS, slice(3), [0.3, 0.3, 0.4])],
    [put(TARGETS, slice(3), [0, 0, 1])],
    NO_OWNER,
    [put(TARGETS, 47, -3.3), put(INPUTS, 5, -0.165)],
    [put(TARGETS, 47, 150), put(INPUTS, 5, (56 + 20) / 20)],
    [put(TARGETS, 20, 0.3), *bins((140, 20), (141, 80))],
    [put(TARGETS, 20, 200), *bins((281, 100))],
    [put(TARGETS, 20, -200), *bins((0, 100))],
    [flip(9, at(1, 5)), flip(9, at(2, 2))],
    [put(PLANES, slice(9, 14), 0), put(INPUTS, slice(5), 0)],
    [flip(15, at(2, 2)), flip(16, at(2, 2)), flip(18, at(1, 0))],
    [put(INPUTS, [6, 7, 10, 11, 15, 16, 18], [1, -0.5, 1, 1, 1, -1.4, -0.5])],
    [put(Q, ..., 0)],
    [put(Q, (2, at(2, 2)), 9), put(POLICY, (0, at(2, 2)), 0)],
]


def changed(cases):
    one = katago_rows([diagram()], SIDE)
    arrays = {name: array.repeat(len(cases), axis=0) for name, array in one.items()}
    for index, changes in enumerate(cases):
        for change in changes:
            change({name: array[index] for name, array in arrays.items()})
    return arrays


def test_each_fault_is_found_at_its_row_in_the_source_and_in_shards():
    source = saved(changed([changes for _, _, *changes in FAULTS] + [[]]))
    findings = all_findings(source)
    assert found(findings) == [(i, case[0]) for i, case in enumerate(FAULTS)]
    for finding, (rule, words, *_) in zip(findings["findings"], FAULTS, strict=True):
        assert words in finding["message"]
        assert finding["severity"] == ("warning" if rule == "zero-weight" else "error")

    rules = ",".join({case[0] for case in FAULTS})
    report("convert", source, "-o", "out", "--ignore", rules)
    again = all_findings("out", "--warn", rules)
    assert messages(again) == messages(findings)


def test_ordinary_rows_are_quiet():
    assert_quiet(report("check", saved(changed(ORDINARY))))


@pytest.mark.parametrize(
    ("side", "width", "height"), [(2, 2, 2), (7, 7, 5), (8, 8, 8), (19, 19, 19), (52, 52, 3)]
)
def test_liberties_and_legal_moves_are_the_plain_boards(side, width, height):
    rng = random.Random(side)
    positions = play(rng, width, height, 2 * width * height)
    positions = rng.sample(positions, min(len(positions), 25))
    arrays = katago_rows(positions, side)
    assert_quiet(report("check", saved(arrays)))

    trials = [
        (index, point, position.verdict(point))
        for index, position in enumerate(positions)
        for point in position.points()
        if sum(near not in position.stones for near in position.neighbours(point)) == 0
        and (point not in position.stones or rng.random() < 0.02)
    ]
    arrays = {name: array[[trial[0] for trial in trials]] for name, array in arrays.items()}
    expected = []
    for row, (_, (x, y), verdict) in enumerate(trials):
        arrays[POLICY][row, 0, y * side + x] = 1
        arrays[INPUTS][row, 8] = row % 2
        if verdict in ("occupied", "suicide") or (verdict == "group suicide" and row % 2 == 0):
            expected.append((row, "policy-illegal"))
    assert found(all_findings(saved(arrays))) == expected


@pytest.mark.parametrize("save", [saved, saved_by_engine])
def test_clean_keeps_the_writers_layout(save):
    arrays = good(700)
    arrays[POLICY][[5, 650], 0] = 0
    source = save(arrays)
    for threads in (1, 3):
        document = report("clean", source, "-o", f"{threads}.npz", "--threads", threads)
        assert found(document) == [(5, "policy-sum"), (650, "policy-sum")]
        assert document["inputs"][0]["format"] == "katago"
    assert read("1.npz") == read("3.npz")
    members = zipfile.ZipFile("1.npz").infolist()
    assert [member.filename for member in members] == zipfile.ZipFile(source).namelist()
    assert {member.compress_type for member in members} == {zipfile.ZIP_DEFLATED}
    for name, array in np.load("1.npz").items():
        assert_same(array, np.delete(arrays[name], [5, 650], axis=0))
    assert_quiet(report("check", "1.npz"))


def test_files_of_both_writers_join_and_convert():
    sources = saved(good(10), "in/a.npz"), saved_by_engine(good(20), "in/b.npz")
    report("clean", *sources, "-o", "joined.npz")
    tensors = converted("in")
    assert tensors.keys() == played().keys()
    for name, array in np.load("joined.npz").items():
        assert_same(array, np.concatenate([good(10)[name], good(20)[name]]))
        assert_same(tensors[name], array)
    assert manifest()["domain"] == "katago"
    assert "keep its types" in refusal("convert", "in", "-o", "half", "--dtype", "float16")


def test_pipes_and_archives_are_read():
    content = read(saved_by_engine(good()))
    assert report("clean", "-", "-o", "out.npz", input=content)["written"] == 60
    document = report("check", write("day.tar", tar_of({"tdata/a.npz": content})))
    assert (document["records"], document["inputs"][0]["format"]) == (60, "katago")


def test_show_draws_the_board():
    source = saved(changed([[]]))
    fields = report("show", source, "--record", 0)["fields"]
    assert ["".join(line.split()[1:]) for line in fields["picture"].split("\n")[1:8]] == (
        DIAGRAM.split()
    )
    assert (fields["width"], fields["height"], fields["last_move"]) == (8, 7, at(1, 5))
    assert fields["own"] == [at(6, 0), at(3, 3), at(4, 3), at(0, 4), at(1, 6)]
    converted(source)
    assert report("show", "out", "--record", 0)["fields"] == fields
    assert "X is to move" in text("show", source, "--record", 0)


def widened(arrays, version=3):
    targets = np.pad(arrays[TARGETS], ((0, 0), (0, 16)))
    targets[:, 63] = version
    return arrays | {TARGETS: targets}


def test_every_release_is_read():
    arrays = good(4)
    metadata = {"metadataInputNC": np.ones((4, 192), np.float32)}
    saved(widened(arrays) | metadata, "in/3.npz")
    saved(arrays, "in/2.npz")
    del arrays[Q]
    arrays[TARGETS][:, 63] = 1
    saved(arrays, "in/1.npz")
    arrays[TARGETS][:, 55:59], arrays[TARGETS][:, 63] = -7.25, 0
    saved(arrays, "in/0.npz")
    assert_quiet(report("check", "in"))
    assert "schema-mismatch" in report("convert", "in", "-o", "out", status=1)["rules"]
    saved(widened(arrays), "in/wide.npz")
    document = report("convert", "in/0.npz", "in/wide.npz", "-o", "out", status=1)
    assert "80 here, and float32 64 in in/0.npz; give the files of each shape" in messages(document)

    for planes, inputs, columns in ((22, 14, 56), (13, 12, 64), (22, 16, 64)):
        old = arrays | {
            PLANES: np.full((4, planes, 11), 255, np.uint8),
            INPUTS: np.full((4, inputs), 7, np.float32),
            TARGETS: np.full((4, columns), 7, np.float32),
            VALUES: arrays[VALUES][:, :1],
            "selfBonusScoreN": np.zeros((4, 61), np.int8),
        }
        old[TARGETS][2, 0] = np.nan
        document = report("check", saved(old), status=1)
        assert found(document) == [(2, "non-finite")]
        assert "older encoding" in document["notes"][0]
        assert report("show", "a.npz", "--record", 0)["fields"][INPUTS]["shape"] == [inputs]


def test_wide_rows_have_their_own_columns_and_may_mix_versions():
    arrays = widened(good(700))
    arrays[TARGETS][699, 63] = 2
    arrays[TARGETS][1, 64:69] = 1, 0.3, -8, 40, 1
    arrays[TARGETS][[2, 3], [64, 79]] = 2
    document = report("check", saved(arrays), status=1)
    assert found(document) == [(2, "target-range"), (3, "target-range"), (None, "mixed-versions")]
    assert document["rules"]["mixed-versions"] == {"errors": 0, "warnings": 1}


@pytest.mark.parametrize(
    ("rule", "words", "name", "change"),
    [
        ("schema-mismatch", "is missing", SCORES, None),
        ("schema-mismatch", "is missing", VALUES, None),
        ("schema-mismatch", "does not belong", "extra", lambda _: np.zeros(60)),
        ("schema-mismatch", "no array of rows", "extra", lambda _: np.zeros(())),
        ("schema-mismatch", "float64", TARGETS, lambda a: a.astype(np.float64)),
        ("schema-mismatch", "not int16 2x82", POLICY, lambda a: a[:, :, :81]),
        ("schema-mismatch", "21 input planes", PLANES, lambda a: a[:, :21]),
        ("schema-mismatch", "60 global targets", TARGETS, lambda a: a[:, :60]),
        ("schema-mismatch", "sides from 2", VALUES, lambda a: a[:, 0, 0]),
        ("count-mismatch", "has 59", Q, lambda a: a[1:]),
    ],
)
def test_a_file_of_another_layout_is_refused_whole(rule, words, name, change):
    arrays = good()
    if change:
        arrays[name] = change(arrays.get(name))
    else:
        del arrays[name]
    document = report("check", saved(arrays), status=1)
    assert (document["records"], found(document)) == (1, [(0, rule)])
    assert words in messages(document)


def test_a_fork_is_read_as_plain_arrays_on_request():
    arrays = good()
    arrays[PLANES][:] = 255
    source = saved_by_engine(arrays)
    assert report("check", source, "--format", "katago", status=1)["bad"] == 60
    assert report("check", source, "--format", "npz")["inputs"][0]["format"] == "npz"
    converted(source, "--format", "npz")
    assert "domain" not in manifest()


def test_ruined_files_among_good_ones_are_findings():
    content = read(saved_by_engine(good(), "in/good.npz"))
    write("in/cut.npz", content[:-300])
    write("in/empty.npz", b"")
    write("in/flipped.npz", content[:200] + bytes([content[200] ^ 4]) + content[201:])
    saved(good(0), "in/no-rows.npz")
    document = report("clean", "in", "-o", "out", "--max-bad", "90%")
    assert [(f["member"], f["rule"], f["severity"]) for f in document["findings"]] == [
        ("cut.npz", "truncated", "error"),
        ("empty.npz", "empty-file", "error"),
        ("flipped.npz", "checksum", "error"),
        ("no-rows.npz", "empty-file", "warning"),
    ]
    assert (document["written"], document["skipped"]) == (60, 0)
    assert report("check", "out")["records"] == 60


def test_damage_in_a_large_member_fails_the_dataset():
    arrays = katago_rows(play(random.Random(0), 19, 19, 12), 19)
    source = saved({name: array[np.arange(2000) % 12] for name, array in arrays.items()})
    documents = [without_run(report("check", source, "--threads", n)) for n in (1, 3)]
    assert documents[0] == documents[1]
    assert documents[0]["records"] == 2000
    member = zipfile.ZipFile(source).getinfo(f"{Q}.npy")
    assert member.file_size > 4 * 2**20
    content = bytearray(read(source))
    content[member.header_offset + member.compress_size // 2] ^= 1
    document = report("clean", write("b.npz", bytes(content)), "-o", "out.npz", status=1)
    assert document["rules"]["checksum"]["errors"] == 1
    assert "as a whole" in document["reason"]


def test_a_manifest_must_fit_its_domain():
    converted(saved(good(2)))
    for domain, words in (("leelazero", '"planes" is missing'), ("hex", "does not know")):
        write("out/manifest.json", json.dumps(manifest() | {"domain": domain}).encode())
        assert words in messages(report("check", "out", status=1))


def test_version_1_shards_open_whole():
    report("clean", DATA / "version-1/katago", "-o", "out")
    assert manifest()["domain"] == "katago"
    assert shards().keys() == played().keys()
    assert report("show", "out", "--record", 0)["fields"]["own"] == [6, 30, 31, 36, 55]


@needs_corpus
@pytest.mark.parametrize(
    ("name", "count"),
    [("benchmark_data_1024", 1024), ("selfplay_len9", 676), ("selfplay_len19", 521)],
)
def test_real_files(name, count):
    source = REAL / f"{name}.npz"
    document = report("check", source)
    assert_quiet(document)
    assert document["records"] == count
    tensors = converted(source)
    assert_quiet(report("check", "out"))
    for key, array in np.load(source).items():
        assert_same(tensors[key], array)

    rows = csv.DictReader((REAL / "truth.tsv").read_text().splitlines(), delimiter="\t")
    rows = [row for row in rows if row["file"] == source.name]
    assert len(rows) == 20
    for row in rows:
        fields = report("show", source, "--record", row["row"])["fields"]
        assert fields["game_id"] == row["game_hash"]
        passed = tensors[INPUTS][int(row["row"]), 0] == 1
        assert passed == (fields.get("last_move") == tensors[POLICY].shape[2] - 1)
        ours = {
            **{
                key: fields[key]
                for key in ("width", "height", "policy_sum", "win", "loss", "score")
            },
            "own_stones": len(fields["own"]),
            "opp_stones": len(fields["opponent"]),
            "last_move_index": -1 if passed else fields.get("last_move", -1),
            "policy_first_argmax": fields["policy"][0][0],
            "noresult": fields["no_result"],
            "self_komi": fields["komi"],
            "turn": fields["ply"],
        }
        assert ours == pytest.approx({key: float(row[key]) for key in ours}, rel=1e-5)


def test_a_table_beside_the_files_is_no_data():
    saved(good(4), "in/a.npz")
    write("in/index.tsv", b"file\trow\n" + b"a.npz\t1\n" * 9)
    assert report("convert", "in", "-o", "out")["records"] == 4


def empty_block(is_complete):
    """Deflate blocks of no data. The first has codes for byte 0 and for its end alone."""

    def number(value, width):
        return f"{value:0{width}b}"[::-1]

    order = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1]
    bits = "0" + number(2, 2) + number(0, 5) + number(1, 5) + number(len(order) - 4, 4)
    bits += "".join(number({0: 1, 1: 2, 2: 2}.get(symbol, 0), 3) for symbol in order)
    bits += ("10" if is_complete else "11") + "0" * 255 + "10" * 3
    bits += ("1" if is_complete else "0") + "000"
    return np.packbits([int(bit) for bit in bits], bitorder="little").tobytes() + b"\0\0\xff\xff"


def with_leading_block(arrays, name, block):
    """An npz that ends with that array, whose deflated data starts with the block."""
    saved({key: arrays[key] for key in sorted(arrays, key=name.__eq__)})
    member = zipfile.ZipFile("a.npz").infolist()[-1]
    content = bytearray(read("a.npz"))
    entry = content.rindex(b"PK\1\2")
    (directory,) = struct.unpack_from("<I", content, len(content) - 6)
    struct.pack_into("<I", content, entry + 20, member.compress_size + len(block))
    struct.pack_into("<I", content, len(content) - 6, directory + len(block))
    start = directory - member.compress_size
    return bytes(content[:start] + block + content[start:])


@pytest.mark.parametrize("rows", [4, 2000])
def test_a_huffman_table_with_gaps_is_refused_as_numpy_does(rows):
    arrays = katago_rows(play(random.Random(0), 19, 19, 4), 19)
    arrays = {name: array[np.arange(rows) % 4] for name, array in arrays.items()}
    for is_complete in (True, False):
        write("a.npz", with_leading_block(arrays, Q, empty_block(is_complete)))
        document = report("check", "a.npz", status=int(not is_complete))
        assert ("checksum" in document["rules"]) != is_complete
    with pytest.raises(zlib.error):
        np.load("a.npz")[Q]
