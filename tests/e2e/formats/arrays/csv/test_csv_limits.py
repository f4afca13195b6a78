"""The limits in docs/usage.md, just below and just above, for each command."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.e2e.support import found, read, report, write
from tests.e2e.tables import converted, has_note, load, messages, table

LONGEST_ROW = 16 << 20
MOST_COLUMNS = 1 << 20


def assert_each_command(head, rows, bad, *options):
    """`bad` maps records to rules. Returns the shards of the other records."""
    write("t.csv", head + b"".join(rows))
    options = ["t.csv", *options]
    documents = [
        report("check", *options, status=int(bool(bad))),
        report("clean", *options, "-o", "out.csv", "--max-bad", "100%"),
        report("convert", *options, "-o", "out", "--max-bad", "100%"),
    ]
    for document in documents:
        assert (found(document), document["records"]) == (list(bad.items()), len(rows))
    assert read("out.csv") == head + b"".join(r for i, r in enumerate(rows) if i not in bad)
    return load("out")


@pytest.mark.slow
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("record", [0, 20, 39])
@pytest.mark.parametrize("excess", [0, 1])
def test_the_size_of_a_row(excess, record, line_end):
    rows = [b"%d,k" % (i % 7) + line_end for i in range(40)]
    rows[record] = b"9,".ljust(LONGEST_ROW + excess, b"k") + line_end
    if record == 39:
        rows[record] = rows[record].rstrip()
    bad = {record: "too-large"} if excess else {}
    shards = assert_each_command(b"x,key" + line_end, rows, bad, "--id", "key")
    assert shards["id"].size == 39 + (0 if excess else LONGEST_ROW - 2)


@pytest.mark.slow
def test_the_most_columns():
    values = np.random.default_rng(0).integers(-4, 5, (4, MOST_COLUMNS))
    rows = [",".join(map(str, row)).encode() + b"\n" for row in values.tolist()]
    rows[3] = b"1," + rows[3]
    shards = assert_each_command(b"", rows, {3: "row-length"}, "--label", "none")
    assert np.array_equal(shards["data"], values[:3])


@pytest.mark.parametrize("command", [["check"], ["clean", "-o", "o.csv"], ["convert", "-o", "o"]])
def test_one_column_too_many(command):
    write("t.csv", (b"1," * MOST_COLUMNS + b"1\n") * 2)
    document = report(*command, "t.csv", status=1)
    assert found(document) == [(None, "bad-header")]
    assert "1,048,576 columns" in messages(document)[0]


@pytest.mark.parametrize(("texts", "is_numeric"), [(10, True), (66, True), (67, False)])
def test_a_column_is_numeric_if_a_third_of_it_is(texts, is_numeric):
    rows = [b"1,%s\n" % (b"k%d" % i if i >= 100 - texts else b"2") for i in range(100)]
    document = report("check", write("t.csv", b"x,n\n" + b"".join(rows)), status=int(is_numeric))
    assert document["bad"] == texts * is_numeric
    assert ("text-column" in document["rules"]) != is_numeric
    assert has_note(document, "--columns can leave it out") == (texts == 66)
    assert_each_command(b"x,n\n", rows, {}, "--id", "n")


@pytest.mark.parametrize("record", [0, 1099])
def test_one_identifier_that_is_no_number_makes_them_all_text(record):
    rows = [b"%d,1\n" % (10000 + i) for i in range(1100)]
    rows[record] = b"k" + rows[record][1:]
    assert assert_each_command(b"key,x\n", rows, {}, "--id", "key")["id"].dtype == np.uint8
    options = ["--id", "key", "--expect", "id:dtype=int64"]
    Path("out.csv").unlink()
    shutil.rmtree("out")
    shards = assert_each_command(b"key,x\n", rows, {record: "wrong-type"}, *options)
    assert shards["id"].dtype == np.int64


@pytest.mark.parametrize(("width", "is_picture"), [(49, 0), (64, 1), (511, 0), (512, 1)])
def test_the_fewest_unnamed_pixels(width, is_picture):
    values = np.random.default_rng(0).integers(0, 256, (8, width))
    shards = converted(table("t.csv", values), "--label", "none")
    assert shards["data"].dtype == (np.uint8 if is_picture else np.float64)
    assert np.array_equal(shards["data"].reshape(values.shape), values)


def test_a_table_has_one_header_row():
    rows = [b"cm,kg\n", *(b"%d,5\n" % (i % 7) for i in range(20))]
    assert_each_command(b"height,weight\n", rows, {0: "wrong-type"})
