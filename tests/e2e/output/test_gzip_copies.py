"""`clean` copies a gzip of records that loses nothing, and otherwise compresses what it keeps."""

import gzip

import numpy as np
import pytest

from tests.e2e import games
from tests.e2e.support import good, read, report, run, spoiled, write

COUNT = 100_000


def named_gzip(content):
    """shardvet never writes the time that this has in its header."""
    return gzip.compress(content, 1, mtime=1234)


@pytest.mark.parametrize("kind", ["hcpe", "hcpe3", "pack"])
def test_a_sound_file_is_copied(kind):
    content = good(COUNT).tobytes() if kind == "hcpe" else games.as_bytes(kind, games.some(60)) * 30
    stored = named_gzip(content)
    report("clean", write(f"a.{kind}.gz", stored), "-o", f"b.{kind}.gz")
    assert read(f"b.{kind}.gz") == stored


@pytest.mark.parametrize("bad", [[0], [50_000], [COUNT - 1], range(10_000, 45_000)])
def test_a_file_that_loses_records_is_the_same_at_any_thread_count(bad):
    records = spoiled(COUNT, bad)
    write("a.hcpe.gz", named_gzip(records.tobytes()))
    for threads in (1, 4):
        report(
            "clean", "a.hcpe.gz", "-o", f"{threads}.gz", "--threads", threads, "--max-bad", "50%"
        )
    assert gzip.decompress(read("1.gz")) == np.delete(records, bad).tobytes()
    assert read("4.gz") == read("1.gz")


@pytest.mark.parametrize("form", ["torn", "garbage", "members", "filter"])
def test_nothing_but_the_kept_records_is_copied(form):
    records = good(COUNT)
    content = records.tobytes()
    stored = {
        "torn": named_gzip(content + content[:5]),
        "garbage": named_gzip(content) + b"garbage",
        "members": named_gzip(content[:2_000_000]) + named_gzip(content[2_000_000:]),
        "filter": named_gzip(content),
    }[form]
    options = ["--max-score", 500] if form == "filter" else []
    run("clean", write("a.hcpe.gz", stored), "-o", "b.hcpe.gz", *options)
    kept = records[abs(records["eval"]) <= 500] if options else records
    assert gzip.decompress(read("b.hcpe.gz")) == kept.tobytes()
    assert read("b.hcpe.gz")[4:8] == bytes(4)


def test_copied_and_changed_files_share_an_output():
    parts = [good(40_000), spoiled(40_000, [39_000]), good(7), spoiled(40_000, [20_000])]
    for number, records in enumerate(parts):
        write(f"in/{number}.hcpe.gz", named_gzip(records.tobytes()))
    kept = [records[records["bestMove16"] != 0].tobytes() for records in parts]
    report("clean", "in", "-o", "all.hcpe.gz", "--threads", 4)
    assert gzip.decompress(read("all.hcpe.gz")) == b"".join(kept)
    report("clean", "in", "-o", "out", "--threads", 4)
    assert [gzip.decompress(read(f"out/{number}.hcpe.gz")) for number in range(4)] == kept
    assert read("out/2.hcpe.gz") == read("in/2.hcpe.gz")
