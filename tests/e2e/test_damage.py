"""Input that is cut, damaged, or not data at all."""

import gzip
import io
import random
import tarfile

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
)
from tests.e2e.test_inputs import zstd

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"4d" * 32 + b"\nsize 12345\n"


def tar_of(content):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        member = tarfile.TarInfo("a.hcpe")
        member.size = len(content)
        tar.addfile(member, io.BytesIO(content))
    return archive.getvalue()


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
    (tar_of(good().tobytes()), "unknown-format", "tar"),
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


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_a_stream_without_its_checksum_does_not_pass(pack):
    document = report("check", write("a.hcpe", pack(good().tobytes())[:-3]), status=1)
    assert list(document["rules"]) == ["truncated"]


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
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


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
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


def test_what_could_not_be_read_weighs_by_its_bytes():
    write("data/a.hcpe", good(1000))
    write("data/b.hcpe", LFS)
    assert report("clean", "data", "-o", "small.hcpe")["written"] == 1000
    write("data/b.hcpe", random.Random(1).randbytes(38000))
    assert "50%" in report("clean", "data", "-o", "large.hcpe", status=1)["reason"]


def test_a_stray_byte_gets_a_hint():
    whole = good(3000).tobytes()
    document = report("check", write("a.hcpe", whole[:3800] + b"x" + whole[3800:]), status=1)
    assert "stray or missing byte" in document["notes"][0]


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
