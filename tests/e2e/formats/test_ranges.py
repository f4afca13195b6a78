"""Workers cut a large plain file in parallel, and must find what one thread finds in a pipe."""

import gzip
import io
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest

from tests.e2e import games
from tests.e2e.arrays import shards
from tests.e2e.formats.arrays.test_tfrecord import framed
from tests.e2e.support import read, report, without_run, write

MANY = ("--threads", 8)
START = "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b - 1"


@dataclass(frozen=True)
class Units:
    """`unit` gives the bytes of a sound or a bad unit, which has `records` records."""

    name: str
    count: int
    unit: Callable
    records: int = 1
    head: bytes = b""
    tail: bytes = b""
    lines: int = 0  # How many lines a unit of text has.

    def content(self, bad=(), without=()):
        kept = (index for index in range(self.count) if index not in without)
        return self.head + b"".join(self.unit(index, index in bad) for index in kept) + self.tail


@cache
def binary_game(kind, is_bad):
    game = games.of_moves("7g7f 3c3d 2g2f 8c8d 2f2e 8d8e 6i7h 4a3b 2e2d 2c2d")
    if is_bad:
        game.plies[9].move = game.plies[1].move
    return games.as_bytes(kind, [game])


def usi(index, is_bad):
    return f"# {index}\nstartpos moves 7g7f {'3c3e' if is_bad else '3c3d'}\n".encode()


def csa(index, is_bad):
    move = "-3335FU" if is_bad else "-3334FU"
    return f"V2.2\nN+{index}\nPI\n+\n+7776FU\n{move}\n%TORYO\n".encode()


def plain(index, is_bad):
    move = "7g7e" if is_bad else "7g7f"
    return f"sfen {START}\nmove {move}\nscore {index % 99}\nply 1\nresult 0\ne\n".encode()


def row(index, is_bad):
    return f"{index / 8},{'x' if is_bad else index % 7},{index % 3}\r\n"


def long_row(index, is_bad):
    """The second line of its cell leads a guess astray."""
    return f'{index / 8},{"x" if is_bad else index % 7},"one\n{"two " * 20}",{index % 3}\n'.encode()


def example(index, is_bad):
    content = b"".join(framed([{"x": [index, 7], "label": [index % 3]}]))
    return content[:-1] + bytes([content[-1] ^ is_bad])


def sample(index, is_bad):
    """Every third key needs a pax header, and every hundredth text is a tar's header."""
    key = f"{'k' * 100 * (index % 3 == 0)}{index}"
    text = tarfile.TarInfo("a.cls").tobuf() if index % 100 == 99 else b"text"
    content = io.BytesIO()
    for name, data in (("cls", b"x" if is_bad else b"%d" % (index % 3)), ("txt", text)):
        member = tarfile.TarInfo(f"{key}.{name}")
        member.size = len(data)
        content.write(member.tobuf() + data.ljust(512, b"\0"))
    return content.getvalue()


HEADER = "a,b,label\r\n"
UNITS = {
    "hcpe3": Units("a.hcpe3", 20_000, lambda _, is_bad: binary_game("hcpe3", is_bad), 10),
    "pack": Units("a.pack", 20_000, lambda _, is_bad: binary_game("pack", is_bad), 10),
    "usi": Units("a.usi", 50_000, usi, 2, lines=2),
    "csa": Units("a.csa", 50_000, csa, 2, lines=7),
    "plain": Units("a.plain", 50_000, plain, lines=6),
    "csv": Units("a.csv", 150_000, lambda *u: row(*u).encode(), head=HEADER.encode(), lines=1),
    "utf-16": Units(
        "a.csv", 150_000, lambda *u: row(*u).encode("utf-16le"), 1, HEADER.encode("utf-16"), lines=1
    ),
    "long cells": Units("a.csv", 100_000, long_row, head=b"a,b,note,label\n", lines=2),
    "tfrecord": Units("a.tfrecord", 25_000, example),
    "webdataset": Units("a.tar", 5000, sample, tail=bytes(1024)),
}


@cache
def spoiled(kind):
    units = UNITS[kind]
    bad = [units.count * part // 7 for part in range(1, 7)] + [units.count - 1]
    return units, bad, units.content(set(bad))


@pytest.mark.parametrize("kind", UNITS)
def test_threads_number_records_lines_and_games_from_the_start_of_the_file(kind):
    units, bad, content = spoiled(kind)
    document = report("check", write(units.name, content), *MANY, status=1)
    assert document["records"] == units.count * units.records
    errors = [finding for finding in document["findings"] if finding["severity"] == "error"]
    assert [finding["record"] // units.records for finding in errors] == bad
    if units.records > 1:
        assert [finding["game"] for finding in errors] == bad
    if units.lines:
        first_line = 2 if units.head else 1
        assert [(finding["line"] - first_line) // units.lines for finding in errors] == bad


@pytest.mark.parametrize("kind", [kind for kind in UNITS if kind != "csa"])
def test_workers_clean_a_file_to_its_sound_units(kind):
    units, bad, content = spoiled(kind)
    report("clean", write(units.name, content), "-o", f"out{units.name[1:]}", *MANY)
    assert read(f"out{units.name[1:]}") == units.content(without=set(bad))


def test_workers_put_separators_only_where_games_are_dropped():
    units, bad, content = spoiled("csa")
    report("clean", write("a.csa", content), "-o", "out.csa", *MANY)
    kept = (b"/\n" if index in bad else csa(index, False) for index in range(units.count - 1))
    assert read("out.csa") == b"".join(kept)


@pytest.mark.parametrize("kind", UNITS)
@pytest.mark.parametrize("lost", [0, 1, 3000])
def test_workers_find_what_a_pipe_gives(kind, lost):
    units, _, content = spoiled(kind)
    at = len(content) // 3
    content = content[:at] + content[at + lost : -1500 if lost else None]
    options = ("-", "--max-bad", "0")
    piped = report("check", *options, "--threads", 1, input=content, status=1)
    with open(write(units.name, content), "rb") as file:
        parallel = report("check", *options, *MANY, stdin=file, status=1)
    for key in ("records", "bad", "lost_bytes", "findings", "stats"):
        assert parallel[key] == piped[key]


def test_workers_convert_rows_in_order_as_from_a_compressed_file():
    units, bad, content = spoiled("csv")
    report("convert", write("a.csv", content), "-o", "out", *MANY)
    kept = np.delete(np.arange(units.count), bad)
    assert np.array_equal(shards()["data"], np.stack([kept / 8, kept % 7], axis=1))
    report("convert", write("b.csv.gz", gzip.compress(content, 1)), "-o", "other")
    assert np.array_equal(shards("other")["data"], shards()["data"])


def test_a_late_ply_line_is_required_of_all_records_after_it_on_any_thread():
    records = [plain(index, False) for index in range(20_000)]
    bare = [record.replace(b"ply 1\n", b"") for record in records]
    write("a.plain", b"".join(bare[:9000] + records[:1] + bare[:11_000]))
    assert report("check", "a.plain", *MANY, status=1)["bad"] == 11_000


def test_a_late_decimal_comma_binds_all_rows_after_it_on_any_thread():
    rows = [f"{index};{index % 7};{index % 3}\n" for index in range(100_000)]
    rows[40_000], rows[90_000] = "1,5;2;0\n", "1.5;2;0\n"
    write("a.csv", "".join(["a;b;label\n", *rows]).encode())
    document = report("check", "a.csv", *MANY, status=1)
    assert [finding["record"] for finding in document["findings"]] == [90_000]


def test_a_late_field_of_no_known_kind_is_reported_on_any_thread():
    units = [sample(index, False) for index in range(4000)]
    units.insert(3001, tarfile.TarInfo(f"{'k' * 100}3000.odd").tobuf())
    document = report("check", write("a.tar", b"".join(units) + bytes(1024)), *MANY)
    assert "unchecked" in [finding["rule"] for finding in document["findings"]]
    assert without_run(report("check", "a.tar", "--threads", 1)) == without_run(document)
