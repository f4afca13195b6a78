"""What clean and convert write."""

import gzip
import subprocess

import cshogi
import numpy as np
import pytest

from scripts.selfplay import to_psv
from tests.e2e.support import (
    DATA,
    HCPE,
    PSV,
    found,
    good,
    read,
    refusal,
    report,
    simd_levels,
    snapshot,
    spoiled,
    write,
)


@pytest.mark.parametrize(
    ("source", "target"), [("games.psv", "games.hcpe"), ("games.hcpe", "games.psv")]
)
def test_dlshogis_own_conversion_byte_for_byte(source, target):
    for simd in simd_levels():
        report("convert", DATA / source, "-o", target, "--simd", simd, "--force")
        assert read(target) == read(DATA / target)


def test_cshogis_conversion_byte_for_byte_handicaps_too():
    records = np.concatenate([good(40000), np.fromfile(DATA / "handicap.hcpe", HCPE)])
    write("a.hcpe", records)
    for simd in simd_levels():
        options = ("--simd", simd, "--warn", "handicap", "--force")
        report("convert", "a.hcpe", "-o", "b.bin", *options)
        report("convert", "b.bin", "-o", "c", "--to", "hcpe", *options)
        report("convert", "b.bin", "-o", "d.hcp", *options)
        assert read("b.bin") == to_psv(records).tobytes()
        assert read("c") == records.tobytes()
        assert read("d.hcp") == records["hcp"].tobytes()


def test_the_older_hand_order_is_read_as_cshogi_reads_it():
    report("convert", DATA / "ordinary_nnue.psv", "-o", "out.hcpe", "--ignore", "move-missing")
    board = cshogi.Board()
    expected = np.zeros((1000, 32), np.uint8)
    for packed, position in zip(
        np.fromfile(DATA / "ordinary_nnue.psv", PSV)["sfen"], expected, strict=True
    ):
        board.set_psfen(packed)
        board.to_hcp(position)
    assert np.array_equal(np.fromfile("out.hcpe", HCPE)["hcp"], expected)


def test_clean_keeps_and_rejects_the_very_bytes():
    bad = [0, 1, 13796, 13797, 29999]
    records = spoiled(30000, bad)
    records["dummy"] = np.arange(30000) % 251
    document = report("clean", write("a.hcpe", records), "-o", "b.hcpe", "--rejects", "c.hcpe")
    assert (document["bad"], document["written"]) == (5, 29995)
    assert read("b.hcpe") == np.delete(records, bad).tobytes()
    assert read("c.hcpe") == records[bad].tobytes()


def test_hcpe2_flags_survive_or_their_loss_is_told():
    records = good()
    records["gameResult"] |= np.where(records["gameResult"] == cshogi.DRAW, 16, 8).astype(np.int8)
    write("a.hcpe2", records)
    report("convert", "a.hcpe2", "-o", "shards")
    assert report("convert", "shards", "-o", "b.hcpe")["notes"] == []
    assert read("b.hcpe") == records.tobytes()
    assert "result flags" in report("convert", "a.hcpe2", "-o", "c.psv")["notes"][0]
    assert read("c.psv") == to_psv(records).tobytes()


def test_the_targets_severities_apply_too():
    write("a.psv", to_psv(spoiled(100, [7])))
    assert report("clean", "a.psv", "-o", "b.psv")["written"] == 100
    document = report("convert", "a.psv", "-o", "c.hcpe")
    assert (found(document), document["written"]) == ([(7, "move-missing")], 99)


def test_what_cannot_be_decoded_or_encoded_is_never_written():
    records = good(100)
    records["hcp"][3] = 0
    records["bestMove16"][5] = 127 << 7
    options = ("--ignore", "king-square,move-range")
    cleaned = report("clean", write("a.hcpe", records), "-o", "b.hcpe", *options)
    converted = report("convert", "a.hcpe", "-o", "c.psv", *options)
    assert (cleaned["written"], cleaned["filtered"]) == (99, 1)
    assert (converted["written"], converted["filtered"]) == (98, 2)
    assert read("c.psv") == to_psv(np.delete(records, [3, 5])).tobytes()


def test_compressed_output():
    write("a.hcpe", good(30000))
    report("clean", "a.hcpe", "-o", "b.hcpe.gz")
    report("convert", "a.hcpe", "-o", "c.psv.zst")
    assert gzip.decompress(read("b.hcpe.gz")) == read("a.hcpe")
    assert subprocess.check_output(["zstd", "-dc", "c.psv.zst"]) == to_psv(good(30000)).tobytes()


@pytest.mark.parametrize("bad", [[], [5, 20000]])
def test_compressed_findings_and_rejects(bad):
    records = spoiled(30000, bad)
    report(
        "check",
        write("a.hcpe", records),
        "--findings",
        "f.gz",
        "--rejects",
        "r.zst",
        "--max-bad",
        2,
    )
    assert len(subprocess.check_output(["gzip", "-dc", "f.gz"]).splitlines()) == len(bad)
    assert subprocess.check_output(["zstd", "-dc", "r.zst"]) == records[bad].tobytes()


def test_a_folder_is_mirrored():
    write("data/x/a.hcpe", spoiled(50, [49]))
    write("data/b.psv.gz", gzip.compress(to_psv(good(30)).tobytes()))
    write("data/c.hcpe", spoiled(1, [0]))
    write("data/notes.txt", b"nothing to see\n")
    report("clean", "data", "-o", "clean")
    assert set(snapshot("clean")) == {"x", "x/a.hcpe", "b.psv.gz", ".shardvet-files"}
    assert read("clean/x/a.hcpe") == good(49).tobytes()
    assert gzip.decompress(read("clean/b.psv.gz")) == to_psv(good(30)).tobytes()
    assert report("check", "clean")["skipped"] == 0
    report("convert", "data", "-o", "psv/", "--to", "psv")
    assert read("psv/x/a.psv") == to_psv(good(49)).tobytes()


def test_inputs_of_several_formats_convert_to_one_file():
    write("a.hcpe", good(10))
    write("b.psv", to_psv(good(10, start=10)))
    report("convert", "a.hcpe", "b.psv", "-o", "c.hcpe")
    assert read("c.hcpe") == good(20).tobytes()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("clean a.hcpe b.psv -o c.hcpe", "one file cannot hold both"),
        ("clean a.hcpe -o c.psv", "convert changes it"),
        ("convert c.hcp -o d.hcpe", "fields that it lacks"),
        ("convert a.hcpe -o d.json", "--to"),
        ("convert a.hcpe -o d.gz", "--to"),
        ("clean a.hcpe -o d.hcpe.7z", ".gz, .zst, .xz and .bz2 only"),
        ("convert a.hcpe -o d.psv.lz4", ".gz, .zst, .xz and .bz2 only"),
        ("check a.hcpe --rejects d.lz4", ".gz, .zst, .xz and .bz2 only"),
        ("clean a.hcpe x/a.hcpe -o d/", "both become a.hcpe"),
        ("clean a.hcpe -o -", "standard output"),
        ("convert a.hcpe -o d --shard-size 4k", "at least"),
    ],
)
def test_requests_that_make_no_sense(arguments, words):
    write("a.hcpe", good(10))
    write("x/a.hcpe", good(10))
    write("b.psv", to_psv(good(10)))
    write("c.hcp", good(10)["hcp"])
    assert words in refusal(*arguments.split())


@pytest.mark.parametrize(
    ("command", "bad", "gate", "status"),
    [
        ("check", 0, None, 0), ("check", 1, None, 1), ("check", 3, "3", 0), ("check", 4, "3", 1),
        ("check", 7, "7%", 0), ("check", 7, "6.9%", 1), ("check", 1, "0%", 1),
        ("clean", 10, None, 0), ("clean", 11, None, 1), ("convert", 11, None, 1),
        ("clean", 99, "100%", 0), ("clean", 100, "100%", 1), ("convert", 1, "0", 1),
    ],
)  # fmt: skip
def test_the_gate(command, bad, gate, status):
    write("a.hcpe", spoiled(100, range(bad)))
    options = (["--max-bad", gate] if gate else []) + (["-o", "out"] if command != "check" else [])
    document = report(command, "a.hcpe", *options, status=status)
    wrote = command != "check" and status == 0
    assert (document["bad"], document["written"]) == (bad, (100 - bad) * wrote)
    assert ("out" in snapshot()) == wrote
