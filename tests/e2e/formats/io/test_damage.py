"""Input that is cut, damaged, or not data at all."""

import gzip
import lzma
import random

import numpy as np
import pytest

from scripts.selfplay import to_psv
from tests.e2e.support import (
    DATA,
    found,
    good,
    read,
    refusal,
    report,
    run,
    snapshot,
    spoiled,
    write,
    zstd,
)

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"4d" * 32 + b"\nsize 12345\n"


def flipped(content, offset):
    damaged = bytearray(content)
    damaged[offset] ^= 0x10
    return bytes(damaged)


NOT_DATA = [
    (b"", "empty-file", "empty"),
    (gzip.compress(b""), "empty-file", "decompressed"),
    (random.Random(1).randbytes(38 * 40 * 100), "unknown-format", "no known format"),
    (bytes(100000), "unknown-format", "zeros"),
    (b"<!DOCTYPE html>\n<html><body>Quota exceeded</body></html>\n", "unknown-format", "HTML"),
    (LFS, "unknown-format", "git lfs pull"),
    (gzip.compress(gzip.compress(good().tobytes())), "unknown-format", "twice"),
]


@pytest.mark.parametrize(("content", "rule", "words"), NOT_DATA, ids=[case[2] for case in NOT_DATA])
def test_a_file_that_is_not_data(content, rule, words):
    write("data/a.hcpe", content)
    document = report("check", "data/a.hcpe", status=1)
    assert found(document) == [(None, rule)]
    assert words in document["findings"][0]["message"]

    before = snapshot()
    report("convert", "data/a.hcpe", "-o", "out", "--max-bad", "100%", status=1)
    assert snapshot() == before
    assert words in refusal("check", write("notes", content))

    write("data/b.hcpe", good())
    document = report("check", "data", status=1)
    assert (document["records"], document["bad"]) == (1001, 1)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_torn_tail_is_a_finding_and_the_records_before_it_are_kept(pack):
    whole = good(20000).tobytes()
    write("torn.hcpe", pack(whole + whole[:17]))
    document = report("clean", "torn.hcpe", "-o", "out.hcpe", "--rejects", "rejects")
    assert found(document) == [(20000, "truncated")]
    assert document["findings"][0]["offset"] == len(whole)
    assert [document[key] for key in ("records", "bad", "written", "lost_bytes")] == [
        20001,
        1,
        20000,
        17,
    ]
    assert (read("out.hcpe"), read("rejects")) == (whole, whole[:17])
    assert report("check", "torn.hcpe", status=1)["bad"] == 1
    assert report("check", "torn.hcpe", "--ignore", "truncated")["filtered"] == 1


def test_a_file_shorter_than_one_record():
    assert found(report("check", write("a.hcpe", good(1).tobytes()[:20]), status=1)) == [
        (0, "truncated")
    ]


def test_a_cut_gzip_keeps_its_whole_records():
    whole = good(20000).tobytes()
    cut = gzip.compress(whole)[:-50000]
    recoverable = gzip.zlib.decompressobj(31).decompress(cut)
    document = report("clean", write("a.hcpe.gz", cut), "-o", "out.hcpe")
    assert found(document) == [(len(recoverable) // 38, "truncated")]
    assert read("out.hcpe") == whole[: len(recoverable) // 38 * 38]


@pytest.mark.parametrize("pack", [gzip.compress, zstd, lzma.compress])
def test_a_stream_without_its_checksum_does_not_pass(pack):
    document = report("check", write("a.hcpe", pack(good().tobytes())[:-3]), status=1)
    assert list(document["rules"]) == ["truncated"]


@pytest.mark.parametrize("pack", [gzip.compress, zstd, lzma.compress])
def test_a_small_damaged_member_is_dropped_whole(pack):
    parts = [good(1000, start).tobytes() for start in (0, 1000, 2000)]
    members = [pack(part) for part in parts]
    write("a.hcpe", members[0] + flipped(members[1], 5000) + members[2])
    assert report("clean", "a.hcpe", "-o", "out.hcpe", status=1)["written"] == 0
    document = report("clean", "a.hcpe", "-o", "out.hcpe", "--max-bad", "40%")
    assert found(document) == [(1000, "checksum")]
    assert read("out.hcpe") == parts[0] + parts[2]


def test_a_large_damaged_member_fails_the_dataset():
    write("a.hcpe.gz", flipped(gzip.compress(good(150000).tobytes(), 1), -6))
    before = snapshot()
    document = report("clean", "a.hcpe.gz", "-o", "out.hcpe", "--max-bad", "100%", status=1)
    assert found(document) == [(None, "checksum")]
    assert snapshot() == before


def test_zero_padding_after_gzip_is_fine_and_anything_else_is_not():
    packed = gzip.compress(good().tobytes())
    assert found(report("check", write("a.gz", packed + bytes(512)))) == []
    assert found(report("check", write("b.gz", packed + good(2).tobytes()), status=1)) == [
        (1000, "unreadable")
    ]


@pytest.mark.parametrize("pack", [gzip.compress, zstd, lzma.compress])
def test_no_damage_to_compressed_data_lets_altered_records_through(pack):
    whole = good(300).tobytes()
    packed = pack(whole)
    rng = random.Random(1)
    write("in/sound.hcpe", packed)
    for i in range(200):
        place = rng.randrange(len(packed))
        write(f"in/{i}.hcpe", packed[:place] if i % 2 else flipped(packed, place))
    document = report("clean", "in", "-o", "out", "--max-bad", "100%")
    kept = snapshot("out")
    for entry in document["inputs"]:
        content = kept.get(entry["path"].removeprefix("in/"), b"")
        assert whole.startswith(content)
        assert entry["bad"] > 0 or content == whole


def in_members(pack, content, size):
    return [pack(content[at : at + size]) for at in range(0, len(content), size)]


@pytest.mark.parametrize("pack", [gzip.compress, zstd, lzma.compress])
@pytest.mark.parametrize("lost", [0, 3])
@pytest.mark.parametrize("place", [2000, -6])
def test_records_are_found_again_after_a_member_that_split_one(pack, lost, place):
    whole = good(5000).tobytes()
    members = in_members(pack, whole, 10001)
    members[lost] = flipped(members[lost], place)
    document = report("clean", write("data", b"".join(members)), "-o", "out")
    assert found(document) == [(lost * 10001 // 38, "checksum")]
    assert (
        read("out") == whole[: lost * 10001 // 38 * 38] + whole[-(-(lost + 1) * 10001 // 38) * 38 :]
    )


@pytest.mark.parametrize("pack", [gzip.compress, zstd, lzma.compress])
def test_a_damaged_header_costs_its_own_member_alone(pack):
    members = in_members(pack, good(1000).tobytes(), 3800)
    for bit in range(8 * 14):
        damaged = bytearray(members[5])
        damaged[bit // 8] ^= 1 << bit % 8
        write(f"in/{bit}.hcpe", b"".join([*members[:5], damaged, *members[6:]]))
    for entry in report("check", "in", status=1)["inputs"]:
        assert (entry["records"] - entry["bad"], entry["bad"]) in ((1000, 0), (1000, 1), (900, 1))


def test_bytes_that_a_cut_leaves_undecoded_are_lost():
    packed = zstd(good(5000).tobytes())
    document = report("clean", write("a.hcpe.zst", packed[:-10]), "-o", "out", status=1)
    assert document["lost_bytes"] > len(packed) // 4


@pytest.mark.parametrize("pack", [gzip.compress, zstd, lzma.compress])
def test_a_zeroed_member_is_a_finding(pack):
    member = pack(good(2000).tobytes())
    for rest, records in ((member, 4001), (b"", 2001)):
        document = report("check", write("a.hcpe", member + bytes(len(member)) + rest), status=1)
        assert (found(document), document["records"]) == ([(2000, "unreadable")], records)
        assert document["lost_bytes"] == len(member)


@pytest.mark.parametrize("zeros", [800, 600000])
def test_the_zeros_of_an_unfinished_download_invent_no_record(zeros):
    whole = good(2000).tobytes()
    packed = gzip.compress(whole)
    for cut in range(20000, 20040):
        write(f"in/{cut}.hcpe", packed[:cut] + bytes(zeros))
    assert list(report("clean", "in", "-o", "out", "--max-bad", "100%")["rules"]) == ["truncated"]
    assert all(whole.startswith(read(f"out/{cut}.hcpe")) for cut in range(20000, 20040))


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: gzip.compress(content, 0), zstd])
def test_zeros_that_belong_to_the_stream_are_read(pack):
    content = good(100).tobytes() + bytes(38 * 150000)
    document = report("check", write("a.hcpe", pack(content) + pack(b"")), status=1)
    assert (document["records"], list(document["rules"])) == (150100, ["king-square"])


def test_data_in_a_compression_that_is_not_read_is_not_skipped():
    write("data/a.hcpe", good())
    write("data/b.hcpe.lz4", b"\x04\x22\x4d\x18" + bytes(range(256)))
    assert report("check", "data", status=1)["findings"][0]["path"] == "data/b.hcpe.lz4"


def test_forgiven_records_that_cannot_be_written_weigh_in_the_gate():
    records = good(100)
    records["hcp"][50:] = 0
    report("check", write("a.hcpe", records), "--ignore", "king-square")
    assert (
        "50%" in report("clean", "a.hcpe", "-o", "b", "--ignore", "king-square", status=1)["reason"]
    )


@pytest.mark.parametrize(("drop_shift", "name"), [(0, "Apery"), (1, "rshogi")])
def test_moves_in_another_encoding_get_a_hint(drop_shift, name):
    records = to_psv(good())
    moves = good()["bestMove16"]
    records["move"] = moves + (moves >> 7 & 127 > 80) * (drop_shift << 7)
    assert name in report("check", write("a.psv", records), status=1)["notes"][0]
    records["move"] = to_psv(good())["move"]
    records["move"][::10] = records["move"][1::10]
    assert report("check", write("b.psv", records), status=1)["notes"] == []


def test_what_could_not_be_read_weighs_by_its_bytes():
    write("data/a.hcpe", good(1000))
    write("data/b.hcpe", LFS)
    assert report("clean", "data", "-o", "small.hcpe")["written"] == 1000
    write("data/b.hcpe", random.Random(1).randbytes(38000))
    assert "50%" in report("clean", "data", "-o", "large.hcpe", status=1)["reason"]


def test_value_only_data_gets_a_hint():
    document = report("convert", DATA / "ordinary_nnue.psv", "-o", "out.hcpe", status=1)
    assert any(
        "value-only" in note and "--ignore move-missing" in note for note in document["notes"]
    )
    assert report("check", DATA / "ordinary_nnue.psv")["notes"] == []
    assert report("check", write("few.hcpe", spoiled(100, range(10))), status=1)["notes"] == []


def test_random_damage_never_crashes_and_what_is_written_passes():
    rng = np.random.default_rng(1)
    for name, records in (("a.hcpe", good(20000)), ("a.psv", to_psv(good(20000)))):
        content = records.view(np.uint8)
        content[rng.integers(len(content), size=20000)] ^= (
            1 << rng.integers(8, size=20000)
        ).astype(np.uint8)
        write(f"in/{name}", content)
    for output in ("out.hcpe", "out.psv", "out.hcp", "shards"):
        assert (
            run(
                "convert", "in", "-o", output, "--max-bad", "100%", "--findings", "/dev/null"
            ).returncode
            == 0
        )
        assert 10000 < report("check", output)["records"] < 30000
