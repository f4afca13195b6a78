"""Formats told by content; compression, folders and pipes."""

import gzip
import os
import pickle
import threading

import numpy as np
import pytest

from scripts.selfplay import to_psv
from tests.e2e.support import found, good, read, refusal, report, spoiled, write, zstd


def in_format(name, count):
    records = good(count, start=30)
    return {"hcpe": records, "psv": to_psv(records), "hcp": records["hcp"]}[name].tobytes()


def inputs(document):
    return [(entry["path"], entry["format"], entry["records"]) for entry in document["inputs"]]


@pytest.mark.parametrize("name", ["hcpe", "psv", "hcp"])
@pytest.mark.parametrize("count", [2, 20, 380])
def test_content_decides_whatever_the_name(name, count):
    paths = [
        write(f"data{end}", in_format(name, count)) for end in ("", ".hcpe", ".psv", ".bin", ".gz")
    ]
    assert inputs(report("check", *paths)) == [(str(path), name, count) for path in paths]


@pytest.mark.parametrize("name", ["hcpe", "psv", "hcp"])
def test_one_record_is_enough(name):
    assert inputs(report("check", write("data", in_format(name, 1)))) == [("data", name, 1)]


@pytest.mark.parametrize("name", ["hcpe", "psv", "hcp"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd])
def test_files_and_pipes_plain_and_compressed(name, pack):
    content = in_format(name, 20000)
    packed = pack(content[:100001]) + pack(content[100001:])
    assert inputs(report("clean", write("data", packed), "-o", "a")) == [("data", name, 20000)]
    assert inputs(report("clean", "-", "-o", "b", input=packed)) == [("-", name, 20000)]
    assert read("a") == read("b") == content


def test_standard_input_may_be_a_file_that_is_partly_read():
    with write("data", spoiled(100, [50])).open("rb", buffering=0) as file:
        file.seek(10 * 38)
        assert found(report("check", "-", stdin=file, status=1)) == [(40, "move-missing")]


def test_a_named_pipe():
    os.mkfifo("pipe")
    writer = threading.Thread(target=write, args=("pipe", good()))
    writer.start()
    assert report("convert", "pipe", "-o", "out")["written"] == 1000
    writer.join()


def test_a_file_of_mostly_bad_records_is_still_recognised():
    records = good(3000)
    records["hcp"][np.arange(3000) % 10 < 8] = 0xFF
    document = report("check", write("data", records), status=1)
    assert (document["inputs"][0]["format"], document["bad"]) == ("hcpe", 2400)


def test_a_zeroed_start_does_not_hide_the_format():
    document = report("check", write("data.hcpe", bytes(38 * 5000) + good().tobytes()), status=1)
    assert (document["records"], document["bad"]) == (6000, 5000)


def test_format_overrides_detection():
    document = report("check", write("data.psv", to_psv(good(380))), "--format", "hcpe", status=1)
    assert inputs(document) == [("data.psv", "hcpe", 400)]
    assert "--format" in document["notes"][0]
    assert report("check", write("data", good()), "--format", "hcpe2")["records"] == 1000


@pytest.fixture
def folder():
    write("data/b.hcpe", spoiled(30, [4]))
    write("data/a/deep/x.psv.gz", gzip.compress(in_format("psv", 20)))
    write("data/nameless", good(10))
    write("data/README.md", b"Self-play of the third generation.\n")
    write("data/._b.hcpe", b"\0\5\26\7 resource fork")
    write("data/.git/objects/z.hcpe", b"")


@pytest.mark.usefixtures("folder")
class TestFolders:
    def test_data_is_read_in_order_and_the_rest_is_skipped(self):
        document = report("check", "data", status=1)
        assert inputs(document) == [
            ("data/a/deep/x.psv.gz", "psv", 20),
            ("data/b.hcpe", "hcpe", 30),
            ("data/nameless", "hcpe", 10),
        ]
        assert document["skipped"] == 2
        finding = document["findings"][0]
        assert (finding["path"], finding["member"], finding["record"]) == (
            "data/b.hcpe",
            "b.hcpe",
            4,
        )

    @pytest.mark.parametrize(
        ("options", "records"),
        [
            (["--include", "*.gz"], 20),
            (["--include", "**/*.gz", "--include", "nameless"], 30),
            (["--include", "a/"], 20),
            (["--exclude", "deep"], 40),
            (["--exclude", "data/a"], 40),
            (["--include", "data/b.hcpe"], 30),
            (["--exclude", "./a/*", "--exclude", "b.*"], 10),
            (["--include", "*.*", "--exclude", "*.hcpe"], 20),
            (["--format", "hcpe", "--exclude", "a"], 40),
        ],
    )
    def test_globs(self, options, records):
        assert report("check", "data", "--max-bad", 1, *options)["records"] == records

    def test_links_are_followed_but_not_in_circles(self):
        os.symlink("..", "data/a/up")
        os.symlink(write("elsewhere/c.hcpe", good(5)).parent.resolve(), "data/more")
        assert report("check", "data", status=1)["records"] == 65

    def test_what_cannot_be_read_under_a_data_name_is_a_finding(self):
        os.symlink("gone", "data/link.hcpe")
        os.mkfifo("data/pipe.hcpe")
        os.mkfifo("data/control")
        assert found(report("check", "data", status=1))[1:] == [(None, "unreadable")] * 2

    def test_nothing_to_check_is_no_pass(self):
        assert "no file of a known format" in refusal("check", "data", "--include", "*.md")


def test_many_small_files_keep_their_order():
    for i in range(600):
        write(f"data/{i:03}.hcpe", good(5, start=5 * i))
    assert report("clean", "data", "-o", "all.hcpe", "--threads", 7)["written"] == 3000
    assert read("all.hcpe") == good(3000).tobytes()


def test_folders_nested_past_the_limit_are_refused():
    write("d/" * 70 + "a.hcpe", good(1))
    assert "64 deep" in refusal("check", "d")


def test_missing_inputs_are_refused_before_any_work():
    write("a.hcpe", good())
    assert (
        refusal("clean", "a.hcpe", "b.hcpe", "-o", "c.hcpe") == "b.hcpe: No such file or directory"
    )
    assert "only once" in refusal("check", "-", "-")


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.bf", "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1 | 10 | 0.5"),
        ("a.hcpe", "position startpos moves 7g7f"),
        ("a.bin", "position startpos moves 7g7f"),
        ("a.binpack", "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1 | 10 | 0.5"),
    ],
)
def test_text_named_as_a_binary_format_fails(name, line):
    write(name, f"{line}\n".encode() * 50)
    assert found(report("check", name, status=1)) == [(None, "wrong-format")]
    report("clean", name, "-o", "out/", status=1)
    report("clean", name, "-o", f"b{name}", status=1)
    assert report("convert", name, "-o", "shards")["written"] == 50
    for other in ("a.txt", "a.data", "a"):
        assert report("check", write(other, read(name)))["records"] == 50


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_a_pickle_of_boards_is_no_chess(protocol):
    rng = np.random.default_rng(0)
    boards = [(rng.integers(-1, 2, (8, 8)), [0.0] * 60 + [0.25] * 4, 1) for _ in range(300)]
    path = write("a.examples", pickle.dumps(boards, protocol))
    assert "pickle" in refusal("check", path)
