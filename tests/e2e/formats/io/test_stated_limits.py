"""The limits of docs/usage.md, each just below and just above, under every command."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from tests.e2e.arrays import manifest, npz, shards
from tests.e2e.support import good, refusal, report, run, tar_of, write, zip_of

COMMANDS = (["check"], ["clean", "-o", "cleaned/", "--force"], ["convert", "-o", "out", "--force"])


def assert_read(path, records, *options):
    for command in COMMANDS:
        document = report(*command, path, *options)
        assert (document["records"], document["bad"]) == (records, 0)
    assert manifest()["records"] == records
    assert run("show", path, "--record", 0, *options).returncode == 0


def assert_stopped(path, words, *options):
    """Each command refuses the job, or fails the data, and says why."""
    for command in COMMANDS:
        result = run(*command, path, *options, "--max-bad", 0)
        assert result.returncode != 0
        assert words in (result.stdout + result.stderr).decode()


@pytest.mark.slow
def test_class_names():
    def table(count):
        rows = "".join(f"id{i:06},{i}\n" for i in range(count))
        return write("t.csv", f"label,x\n{rows}".encode())

    assert_read(table(262144), 262144)
    assert np.array_equal(shards()["label"], np.arange(262144))
    assert "more than 262144 different names" in refusal("convert", table(262145), "-o", "s")
    assert report("check", "t.csv")["records"] == 262145
    assert report("clean", "t.csv", "-o", "u.csv")["written"] == 262145
    write("names", "".join(f"id{i:06}\n" for i in range(262145)).encode())
    assert_read("t.csv", 262145, "--class-names", "names")
    assert np.array_equal(shards()["label"], np.arange(262145))


def test_class_numbers_beyond_those_that_are_counted():
    labels = np.random.default_rng(0).permutation(262145)
    assert_read(npz("a.npz", x=labels / 2, y=labels), 262145, "--classes", 262145)
    assert np.array_equal(shards()["label"], labels)
    assert_stopped("a.npz", "label 262144 is outside", "--classes", 262144)


def test_fields_of_a_record():
    arrays = {f"f{i}": np.full(3, i) for i in range(4095)}
    assert_stopped(npz("a.npz", **arrays, pair=np.zeros(3, "i4,i4")), "more than 4096")
    arrays["f4095"] = np.full(3, 4095)
    assert_read(npz("a.npz", **arrays), 3)
    assert {name: values.tolist() for name, values in shards().items()} == {
        name: values.tolist() for name, values in arrays.items()
    }


@pytest.mark.parametrize("name", ["a.npz", "a.safetensors"])
def test_arrays_in_a_file(name):
    def save(count, last=1.0):
        arrays = {f"t{i:04}": np.ones(2) for i in range(count - 2)}
        arrays |= {"x": np.ones((3, 2)), "u": np.array([1.0, last])}
        return npz(name, **arrays) if name.endswith("npz") else save_file(arrays, name) or name

    assert_read(save(4096), 3)
    assert_stopped(save(4096, np.nan), "NaN")
    assert_stopped(save(4097), "more than 4096")


def test_dimensions():
    assert_read(npz("a.npz", x=np.ones((2,) * 8)), 2)
    assert_stopped(npz("a.npz", x=np.ones((2,) * 9)), "dimensions")


def test_headers():
    def npy(whole_size):
        size = whole_size - 12
        header = b"{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }".ljust(size - 1)
        start = b"\x93NUMPY\2\0" + struct.pack("<I", size)
        return write("a.npy", start + header + b"\n" + np.ones(2).tobytes())

    def safetensors(size):
        header = json.dumps({"x": {"dtype": "U8", "shape": [2], "data_offsets": [0, 2]}})
        return write("a.safetensors", struct.pack("<Q", size) + header.ljust(size).encode() + b"12")

    for save, limit in ((npy, 1 << 20), (safetensors, 16 << 20)):
        assert_read(save(limit), 2)
        assert_stopped(save(limit + 1), "limit")


def test_nested_folders():
    write("d/" * 65 + "a.hcpe", good(9))
    assert_read("d", 9)
    write("e/" * 66 + "a.hcpe", good(9))
    assert_stopped("e", "more than 64 deep")


def test_nested_archives():
    content = zip_of({"b.tar": tar_of({"a.zip": zip_of({"a.hcpe": good(9).tobytes()})})})
    assert_read(write("c.zip", content), 9)
    assert_stopped(write("d.tar", tar_of({"c.zip": content})), "more than 3 deep")


def test_splits():
    def table(count):
        rows = "".join(f"{i},{i % 2},train{i % count}\n" for i in range(10 * count))
        return write("t.csv", f"x,label,split\n{rows}".encode())

    def shares(count):
        return ",".join(f"s{i}={1 / count}" for i in range(count))

    write("a.hcpe", good(5000))
    for command in COMMANDS[1:]:
        assert len(report(*command, "a.hcpe", "--split", shares(64))["split"]) == 64
        assert "64 names" in refusal(*command, "a.hcpe", "--split", shares(65))
    assert report("convert", table(64), "-o", "s")["written"] == 640
    assert len(list(Path("s").glob("*/manifest.json"))) == 64
    assert "more than 64 splits" in refusal("convert", table(65), "-o", "t")
    assert report("check", "t.csv")["records"] == 650


def test_threads_and_ignored_labels():
    assert_read(write("a.hcpe", good(9)), 9, "--threads", 1024)
    assert "1 to 1024" in refusal("check", "a.hcpe", "--threads", 1025)
    npz("a.npz", x=np.ones((9, 2)), y=np.arange(9) - 8)
    ignored = [f"--ignore-label={-i}" for i in range(1, 10)]
    assert_read("a.npz", 9, *ignored[:8])
    assert "at most 8" in refusal("check", "a.npz", *ignored)


def test_moves_of_a_game():
    def game(count):
        moves = ("2h3h 8b7b 3h2h 7b8b " * (count // 4 + 1)).split()[:count]
        return write("a.usi", ("position startpos moves " + " ".join(moves) + "\n").encode())

    assert_read(game(65535), 65535)
    assert_stopped(game(65536), "65,535")


@pytest.mark.parametrize(
    ("name", "line", "limit"),
    [
        ("a.usi", "position startpos moves 7g7f", 16 << 20),
        ("a.bullet.txt", "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1 | 10 | 0.5", 64 << 10),
    ],
)
def test_lines_of_text(name, line, limit):
    def padded(size):
        return write(name, (f"{line}\n" * 20 + line.ljust(size) + "\n").encode())

    assert_read(padded(limit - 1), 21)
    assert_stopped(padded(limit + 1), "iB")


def test_names_in_an_archive():
    def archive(size):
        name = ("d" * 99 + "/") * 40 + "a.hcpe".rjust(size - 4000, "a")
        return write("a.tar", tar_of({"b.hcpe": good(9).tobytes(), name: good(9).tobytes()}))

    assert report("check", archive(4096))["records"] == 18
    assert report("convert", "a.tar", "-o", "out")["written"] == 18
    assert report("clean", "a.tar", "-o", "b.hcpe")["written"] == 18
    assert_stopped(archive(4097), "name")
