"""Leela Zero's chunks. The games come from the plain board in scripts/go_games.py."""

import csv
import gzip
import random
import struct
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest

from scripts.go_games import Position, play
from tests.e2e.arrays import assert_same, converted, manifest, messages, shards
from tests.e2e.go import all_findings, assert_quiet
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
    snapshot,
    tar_of,
    without_run,
    write,
)

REAL = CORPUS / "go/leelazero"
COLUMNS = "ABCDEFGHJKLMNOPQRST"
PASS = 361


@dataclass(frozen=True)
class Record:
    position: Position
    shares: dict
    result: int

    @property
    def bits(self):
        bits = np.zeros((16, 361), np.uint8)
        for age, stones in enumerate(self.position.boards):
            for (x, y), colour in stones.items():
                bits[age + 8 * (colour != self.position.mover), 19 * y + x] = 1
        return bits

    @property
    def policy(self):
        return np.array([self.shares.get(move, 0) for move in range(362)], np.float32)

    @property
    def turn(self):
        return int(self.position.mover == -1)

    def lines(self):
        planes = [np.packbits(bits[:360]).tobytes().hex() + str(bits[360]) for bits in self.bits]
        policy = " ".join(f"{self.shares.get(move, 0):g}" for move in range(362))
        return [*planes, str(self.turn), policy, str(self.result)]

    def binary(self):
        start = struct.pack("<I", 1) + self.policy.tobytes() + np.packbits(self.bits).tobytes()
        return start + bytes([self.turn, self.result == 1])


def recorded(position, *moves):
    indices = [19 * y + x for x, y in moves] or [PASS]
    return Record(position, dict.fromkeys(indices, float(f"{1 / len(indices):g}")), position.mover)


@cache
def game(seed=0, plies=300):
    rng = random.Random(seed)
    return [recorded(p, *p.some_legal_moves(rng, 7)) for p in play(rng, 19, 19, plies)]


@cache
def game_lines():
    return [record.lines() for record in game()]


def good(count=30):
    return [list(lines) for lines in game_lines()[:count]]


def joined(records):
    return "".join(f"{line}\n" for lines in records for line in lines).encode()


def chunk(records, path="a.0.gz"):
    return write(path, gzip.compress(joined(records), 1))


def after(*moves):
    position = Position(19, 19, ({},))
    for move in moves:
        position = position.after(move)
    return position


def names(bits):
    return [f"{COLUMNS[point % 19]}{point // 19 + 1}" for point in np.flatnonzero(bits)]


def test_both_forms_give_the_same_shards():
    records = game()
    binary = write("b.gz", gzip.compress(b"".join(record.binary() for record in records), 1))
    for source in (chunk(good(300)), write("plain.txt", joined(good(300))), binary):
        document = report("check", source)
        assert_quiet(document)
        assert document["inputs"][0]["format"] == "leelazero"
        tensors = converted(source)
        assert_same(tensors["planes"], np.packbits([record.bits for record in records], axis=2))
        assert_same(tensors["policy"], np.array([record.policy for record in records]))
        assert_same(tensors["turn"], np.array([record.turn for record in records], np.uint8))
        assert_same(tensors["result"], np.array([record.result for record in records], np.int8))
    assert manifest()["domain"] == "leelazero"


def test_show():
    source = chunk([recorded(after((0, 0), (18, 18), (8, 2)), (3, 3)).lines()])
    fields = report("show", source, "--record", 0)["fields"]
    assert (fields["own"], fields["opponent"]) == (["T19"], ["A1", "J3"])
    assert (fields["turn"], fields["policy"], fields["result"]) == ("White", [["D4", 1]], "loss")
    lines = fields["picture"].split("\n")
    assert (lines[1].split()[-1], lines[19].split()[:2]) == ("X", ["1", "O"])
    converted(source)
    assert report("show", "out", "--record", 0)["fields"] == fields


# Black has just taken a ko at (2, 1).
KO = after((1, 0), (2, 0), (0, 1), (3, 1), (1, 2), (2, 2), (9, 9), (1, 1), (2, 1))
# White dies alone at (0, 0), and with its stone at (18, 0).
TRAPS = after((1, 0), (17, 0), (0, 1), None, (16, 0), None, (17, 1), None, (18, 1))


def with_stones(position, age, stones):
    boards = [*position.boards]
    boards[age] = boards[age] | stones
    return recorded(replace(position, boards=tuple(boards)))


def with_line(index, line):
    lines = recorded(KO).lines()
    lines[index] = line
    return lines


def with_shares(shares):
    return Record(KO, shares, 1).lines()


@pytest.mark.parametrize(
    ("rule", "words", "lines"),
    [
        ("non-finite", "NaN", with_shares({PASS: 1, 50: np.nan})),
        ("non-finite", "+Inf", with_shares({PASS: np.inf})),
        ("policy-range", "-0.5 at N3", with_shares({PASS: 1, 50: -0.5, 51: 0.5})),
        ("policy-range", "2 at pass", with_shares({PASS: 2})),
        ("policy-sum", "0.998", with_shares({PASS: 0.998})),
        ("policy-sum", "to 0,", with_shares({})),
        ("stone-overlap", "B1", with_line(0, "4" + "0" * 90)),
        ("stone-overlap", "B1 7 plies ago", with_line(7, "4" + "0" * 90)),
        ("no-liberty", "A1", with_stones(TRAPS, 0, {(0, 0): -1}).lines()),
        (
            "no-liberty",
            "A1 has no liberty 3 plies ago",
            with_stones(TRAPS, 3, {(0, 0): -1}).lines(),
        ),
        ("policy-illegal", "K10, where a stone", recorded(KO, (9, 9)).lines()),
        ("policy-illegal", "B2, which the ko", recorded(KO, (1, 1)).lines()),
        ("policy-illegal", "A1, which is suicide", recorded(TRAPS, (0, 0)).lines()),
        ("policy-illegal", "T1, which is suicide", recorded(TRAPS, (18, 0)).lines()),
        ("history-jump", "1 ply ago", with_stones(KO, 0, {(7, 7): 1}).lines()),
        ("history-jump", "1 ply ago", with_stones(KO, 0, {(7, 7): -1}).lines()),
        ("history-jump", "1 ply ago", recorded(replace(after((3, 3), (4, 4)), mover=-1)).lines()),
        ("history-jump", "7 plies ago", with_stones(KO, 7, {(7, 7): 1}).lines()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_found_at_its_record_in_the_source_and_in_shards(rule, words, lines):
    source = chunk([*good(3), lines, *good(2)])
    status = int(rule != "history-jump")
    document = report("check", source, status=status)
    assert found(document) == [(3, rule)]
    assert messages(document).startswith("line 58: ")
    assert words in messages(document)
    report("convert", source, "-o", "out", "--ignore", rule)
    assert found(report("check", "out", "--warn", rule)) == [(3, rule)]


def test_ordinary_records_are_quiet():
    handicap = Position(19, 19, ({(3, 3): 1, (15, 15): 1},), mover=-1)
    retaken = KO.after((12, 12)).after((13, 13))
    games = [
        [recorded(p) for p in (handicap, handicap.after(None), handicap.after(None).after(None))],
        [recorded(after(), (3, 3))],
        [recorded(after(), (3, 3))],
        [recorded(handicap, (4, 4))],
        [recorded(retaken, (1, 1))],
        [Record(TRAPS, {PASS: 0.999937, 50: 6.25e-05}, 1)],
    ]
    records = [record.lines() for records in games for record in records]
    assert_quiet(report("check", chunk(good(20) + records + good(20))))


def test_legal_moves_are_the_plain_boards():
    rng = random.Random(5)
    trials = [
        (position, point)
        for position in play(rng, 19, 19, 600)[400::40]
        for point in position.points()
        if point not in position.stones
        and all(near in position.stones for near in position.neighbours(point))
    ]
    verdicts = [position.verdict(point) for position, point in trials]
    assert {"legal", "suicide", "group suicide"} <= set(verdicts)
    source = write("a.0", b"".join(recorded(*trial).binary() for trial in trials))
    findings = all_findings(source, "--ignore", "game-sequence")
    expected = [(i, "policy-illegal") for i, verdict in enumerate(verdicts) if verdict != "legal"]
    assert found(findings) == expected


def test_a_game_must_go_on_from_record_to_record():
    records = good(300)
    records[0][18] = "-1"
    records[50][16] = "1"
    records[100][7] = records[100][5]
    records[100][15] = records[100][13]
    records[239][18] = "1"
    records.insert(280, records[280])
    del records[260]
    source = chunk(records)
    document = report("check", source, "--ignore", "history-jump", "--threads", 1)
    assert found(document) == [
        (index, "game-sequence") for index in (1, 50, 51, 100, 239, 240, 260, 280)
    ]
    assert document["bad"] == 0
    other = report("check", source, "--ignore", "history-jump", "--threads", 3)
    assert without_run(other) == without_run(document)


def spliced(start, end, *lines):
    record = good(11)[10]
    record[start:end] = lines
    return record


@pytest.mark.parametrize(
    ("rule", "words", "lines"),
    [
        *(("syntax", "line", spliced(i, i + 1)) for i in (0, 15, 16, 17, 18)),
        *(("syntax", "line", spliced(i, i, good(11)[10][i])) for i in (0, 9, 16, 17)),
        ("syntax", "ends after 7", spliced(7, 19)),
        ("syntax", "line 194: ", spliced(3, 4, "g" + "0" * 90)),
        ("syntax", "is not a plane", spliced(3, 4, "0" * 90 + "8")),
        ("syntax", "is not a plane", spliced(0, 1, "0" * 90)),
        ("syntax", "is not a plane", spliced(15, 16, "0" * 40, "0" * 50)),
        ("syntax", "line 207: ", spliced(16, 17, "2")),
        ("syntax", "361 numbers", spliced(17, 18, "0 " * 360 + "1")),
        ("syntax", "363 numbers", spliced(17, 18, "0 " * 362 + "1")),
        ("syntax", '"0,5"', spliced(17, 18, "0 " * 360 + "0,5 0,5")),
        ("syntax", "is not a result", spliced(18, 19, "B+R")),
        ("result-range", 'line 209: "0"', spliced(18, 19, "0")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_line_costs_one_record(rule, words, lines):
    records = good()
    document = report("clean", chunk([*records[:10], lines, *records[11:]]), "-o", "out.0.gz")
    assert (document["records"], found(document)) == (30, [(10, rule)])
    assert words in messages(document)
    assert gzip.decompress(read("out.0.gz")) == joined(records[:10] + records[11:])


def test_damaged_neighbours_count_singly_and_rubble_is_a_gap():
    records = good()
    del records[4][2], records[5][18], records[6][0]
    records[20] = ["rubble"] * 5000
    records[25].append("")
    document = report("check", chunk(records), status=1)
    assert found(document) == [*((i, "syntax") for i in (4, 5, 6)), (20, "gap"), (26, "syntax")]
    assert (document["records"], document["lost_bytes"]) == (31, 35000)


def test_line_ends_may_differ():
    content = joined(good())
    write("in/a.txt", content[:-1])
    write("in/b.txt", content.replace(b"\n", b"\r\n"))
    assert_quiet(report("clean", "in", "-o", "out.gz"))
    assert gzip.decompress(read("out.gz")).replace(b"\r", b"") == 2 * content


def test_binary_records_are_checked_and_found_again():
    records = [record.binary() for record in game()[:30]]
    kept = b"".join(record for i, record in enumerate(records) if i not in (0, 5, 8, 12, 29))
    records[0] = b"\2" + records[0][1:]
    records[5] = records[5][:-2] + b"\7\0"
    records[8] = records[8][:-1] + b"\2"
    records[12] = records[12][:900] + records[12][1000:]
    records[29] = records[29][:500]
    source = write("a.0.gz", gzip.compress(b"".join(records)))
    document = report("clean", source, "-o", "out.gz", "--max-bad", 5)
    rules = ["syntax", "syntax", "result-range", "gap", "truncated"]
    assert found(document) == list(zip((0, 5, 8, 12, 29), rules, strict=True))
    assert gzip.decompress(read("out.gz")) == kept
    both = ("out.gz", chunk(good(), "text.gz"))
    assert "cannot follow binary" in refusal("clean", *both, "-o", "both.gz")


def test_a_folder_is_cleaned_chunk_by_chunk_and_ruined_ones_are_findings():
    content = read(chunk(good(100), "in/good.0.gz"))
    write("in/cut.0.gz", content[: len(content) // 2])
    write("in/empty.0.gz", b"")
    write("in/flipped.0.gz", content[:-6] + bytes([content[-6] ^ 1]) + content[-5:])
    write("in/nothing.0.gz", gzip.compress(b""))
    write("in/stub.0.gz", content[:12])
    write("in/torn.0.gz", gzip.compress(joined(good(2))[:-500]))
    write("in/zeros.0.gz", bytes(5000))
    write("in/syslog.2.gz", gzip.compress(b"started\n"))
    document = report("clean", "in", "-o", "out", "--max-bad", 7)
    assert {f["member"].split(".")[0]: f["rule"] for f in document["findings"]} == {
        "cut": "truncated",
        "empty": "empty-file",
        "flipped": "checksum",
        "nothing": "empty-file",
        "stub": "truncated",
        "torn": "truncated",
        "zeros": "unknown-format",
    }
    assert document["skipped"] == 1
    chunks = {name: gzip.decompress(data) for name, data in snapshot("out").items() if "gz" in name}
    assert chunks.keys() == {"good.0.gz", "cut.0.gz", "torn.0.gz"}
    assert (chunks["good.0.gz"], chunks["torn.0.gz"]) == (joined(good(100)), joined(good(1)))
    assert chunks["cut.0.gz"] == joined(good(document["written"] - 101))
    assert_quiet(report("check", "out"))


def test_pipes_and_archives_are_read():
    content = read(chunk(good()))
    assert report("convert", "-", "-o", "out", input=content)["written"] == 30
    archive = write("a.tar", tar_of({"a.0.gz": content, "b.0": joined(good())}))
    assert report("check", archive)["records"] == 60


def test_a_chunk_with_a_ruined_start_is_still_read():
    chunk([["rubble"] * 100, *good(5)], "in/text.0.gz")
    binary = b"".join(record.binary() for record in game()[:6])
    write("in/binary.0.gz", gzip.compress(binary[700:]))
    document = report("check", "in", status=1)
    assert (document["records"], found(document)) == (12, [(0, "gap"), (0, "gap")])


def test_sai_is_another_format():
    records = good()
    for lines in records:
        lines[16] += " 7.5 5e1f0a 12"
    document = report("check", chunk(records), status=1)
    assert found(document) == [(None, "unknown-format")]
    assert "SAI" in messages(document)


def test_version_1_shards_open_whole():
    report("clean", DATA / "version-1/leelazero", "-o", "out")
    assert manifest()["domain"] == "leelazero"
    assert_same(shards()["planes"][0], np.packbits(recorded(KO).bits, axis=1))


@needs_corpus
@pytest.mark.parametrize(("name", "count"), [("selfplay.0.gz", 295), ("supervised.0.gz", 326)])
def test_real_chunks(name, count):
    source = REAL / name
    document = report("clean", source, "-o", "same.0.gz")
    assert_quiet(document)
    assert document["records"] == count
    assert gzip.decompress(read("same.0.gz")) == gzip.decompress(read(source))
    tensors = converted(source)
    assert_quiet(report("check", "out"))

    rows = csv.DictReader((REAL / "truth.tsv").read_text().splitlines(), delimiter="\t")
    rows = [row for row in rows if row["file"] == name]
    assert len(rows) == 12
    for row in rows:
        index = int(row["record"])
        fields = report("show", source, "--record", index)["fields"]
        bits = np.unpackbits(tensors["planes"][index], axis=1)
        for ours, theirs, plane in (("own", "own_stones", 0), ("opponent", "opp_stones", 8)):
            assert fields[ours] == names(bits[plane])
            assert set(fields[ours]) == set(row[theirs].replace(",", " ").split()) - {"-"}
        assert fields["turn"][0] == "BW"[tensors["turn"][index]] == row["to_move"]
        assert fields["policy"][0] == [row["first_argmax"], pytest.approx(float(row["max_prob"]))]
        assert tensors["policy"][index].max() == np.float32(row["max_prob"])
        assert tensors["result"][index] == int(row["result"])
        assert fields["result"] == {"1": "win", "-1": "loss"}[row["result"]]


@pytest.mark.parametrize("option", ["game-sequence", "warnings"])
def test_a_game_ends_at_its_hole_where_holes_are_errors(option):
    records = good(300) + good(30) + good(30)
    records[100][18] = "7"  # Its game goes on into the next batch.
    records[310][3] = "nonsense"
    records.insert(340, records[340])  # Dropping a repeat leaves no hole.
    source = chunk(records)
    for threads in (1, 3):
        output = f"out{threads}"
        document = report("clean", source, "-o", output, "--deny", option, "--threads", threads)
        assert (document["bad"], document["filtered"]) == (3, 199 + 19)
        assert any("ends there" in note for note in document["notes"])
        assert read(output) == joined(good(100) + good(10) + good(30))
    assert_quiet(report("check", output, "--deny", option))
    assert report("convert", source, "-o", "shards", "--deny", option)["filtered"] == 0


def test_only_a_pure_gzip_that_loses_nothing_is_copied():
    content = joined(good(300)) * 3
    write("a.0.gz", named_gzip(content))
    for output in ("b.0.gz", "plain"):
        report("clean", "a.0.gz", "-o", output, "--threads", 3)
    assert (read("b.0.gz"), read("plain")) == (read("a.0.gz"), content)
    report("clean", "a.0.gz", "b.0.gz", "-o", "both.gz")
    assert only_member(read("both.gz")) == content * 2
    bad = joined([[*good(1)[0][:-1], "7"]])
    for packed in (
        *impure_gzips(content).values(),
        *map(named_gzip, (content[:-1], content + content[:100], content + bad, bad + content)),
    ):
        report("clean", write("a.0.gz", packed), "-o", "b.0.gz", "--force")
        assert only_member(read("b.0.gz")) == content
        assert b"original" not in read("b.0.gz")[:20]
    report("clean", write("a.0.gz", named_gzip(content)), "-o", "once.gz", "--dedupe")
    assert only_member(read("once.gz")) == joined(good(300))
