"""Tables as people save them: recognising them, framing their rows, and cleaning them."""

import csv
import gzip
import io
import random

import numpy as np
import pandas as pd
import pytest

from tests.e2e.support import found, read, refusal, report, run, write
from tests.e2e.tables import as_text, converted, digit_rows, has_note, messages, table

NAMES = ["猫", "表示ソフト", 'ポチ, "2"\n号']
HEADER = ["身長", "weight", "label"]
ROWS = [[i * 1.25 - 3, 1000 + 37 * i, NAMES[i % 3]] for i in range(12)]
PLAIN = as_text([HEADER, *ROWS])
GERMAN = [[str(a).replace(".", ","), f"{b:,}".replace(",", "."), name] for a, b, name in ROWS]
FORMS = {
    "plain": PLAIN.encode(),
    "bom": as_text([HEADER, *ROWS], quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "crlf": as_text([HEADER, *ROWS], lineterminator="\r\n").encode(),
    "cr": as_text([HEADER, *ROWS], lineterminator="\r", quoting=csv.QUOTE_NONNUMERIC).encode(),
    "no final newline": PLAIN[:-1].encode(),
    "tabs": as_text([HEADER, *ROWS], "\t").encode(),
    "pipes": as_text([HEADER, *ROWS], "|").encode(),
    "decimal commas": as_text([HEADER, *GERMAN], ";").encode(),
    "quoted decimal commas": as_text([HEADER, *GERMAN]).encode(),
    "thousands": as_text([HEADER, *([a, f"{b:,}", name] for a, b, name in ROWS)]).encode(),
    "titles": ("Survey, 2024\n\n" + PLAIN).encode(),
    "padded titles": ("Survey,,\nRows,12,\n,,\n" + PLAIN).encode(),
    "sep line": ("sep=;\n" + as_text([HEADER, *ROWS], ";")).encode(),
    "blank rows": as_text([[], HEADER, [], *ROWS[:5], [" "], [""] * 3, *ROWS[5:], []]).encode(),
    "trailing delimiters": as_text([[*row, ""] for row in [HEADER, *ROWS]]).encode(),
    "trailing delimiters below": as_text([HEADER, *([*row, ""] for row in ROWS)]).encode(),
    "full-width digits": PLAIN.replace("1037", "\uff11\uff10\uff13\uff17").encode(),
    "utf-16": as_text([HEADER, *ROWS], "\t", lineterminator="\r\n").encode("utf-16"),
    "utf-16-be": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "utf-32": PLAIN.encode("utf-32"),
    "gzip": gzip.compress(PLAIN.encode()),
}


def assert_rows(shards, rows=ROWS):
    assert shards["columns"] == HEADER[:2]
    assert shards["data"].tolist() == [row[:2] for row in rows]
    assert [shards["class_names"][i] for i in shards["label"]] == [row[2] for row in rows]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_records(form):
    assert found(report("check", write("t.csv", FORMS[form]))) == []
    assert_rows(converted("t.csv"))
    assert_rows(converted("-", input=FORMS[form]))
    report("clean", "t.csv", write("u.csv", FORMS[form]), "-o", "twice.csv")
    assert_rows(converted("twice.csv"), ROWS * 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
def test_clean_keeps_the_files_own_bytes(encoding):
    bad = [1, "x", "猫"]
    write("t.csv", as_text([HEADER, bad, *ROWS], lineterminator="\r\n").encode(encoding))
    assert report("clean", "t.csv", "-o", "out.csv", "--rejects", "rejects")["bad"] == 1
    assert read("out.csv") == as_text([HEADER, *ROWS], lineterminator="\r\n").encode(encoding)
    assert pd.read_csv("out.csv", encoding=encoding).to_numpy().tolist() == ROWS
    assert read("rejects").decode(encoding) == "1,x,猫\r\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16be"])
@pytest.mark.parametrize(("cut", "row"), [(1, 11), (-1, 12)])
def test_half_a_utf16_character_is_a_torn_row(encoding, cut, row):
    whole = PLAIN.encode(encoding)
    write("t.csv", whole[:-cut] if cut > 0 else whole + b"7")
    document = report("clean", "t.csv", "-o", "out.csv", "--encoding", encoding)
    assert found(document) == [(row, "truncated")]
    assert pd.read_csv("out.csv", encoding=encoding).to_numpy().tolist() == ROWS[:row]


@pytest.mark.parametrize(("form", "cause"), [("tabs", "delimiter"), ("utf-32", "encoding")])
def test_unlike_tables_are_not_joined(form, cause):
    inputs = write("a.csv", FORMS["plain"]), write("b.csv", FORMS[form])
    assert cause in refusal("clean", *inputs, "-o", "out.csv")
    report("clean", *inputs, "-o", "out/")
    assert read("out/b.csv") == FORMS[form]


def test_ambiguous_numbers():
    rows = [["a", "b"], ["1,234", 1], ["5,678", 2]]
    document = report("check", table("t.csv", rows), status=1)
    assert found(document) == [(0, "wrong-type"), (1, "wrong-type")]
    assert "thousands" in messages(document)[0]
    assert has_note(report("check", table("t.csv", rows, delimiter=";")), "1,234")
    assert converted("t.csv")["data"].tolist() == [[1.234, 1], [5.678, 2]]
    assert converted(write("t.csv", b"1,5;2,5\n3,5;4\n"))["data"].tolist() == [[1.5, 2.5], [3.5, 4]]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("record", [0, 4, 12])
def test_an_unclosed_quote_costs_one_row(quoting, record):
    before, after = (as_text(rows, quoting=quoting) for rows in (ROWS[:record], ROWS[record:]))
    write("t.csv", (as_text([HEADER]) + before + '1,2,"cut\n' + after).encode())
    document = report("check", "t.csv", status=1)
    assert (found(document), document["records"]) == ([(record, "record-corrupt")], 13)
    assert messages(document)[0].startswith(f"line {before.count(chr(10)) + 2}: ")


def test_quotes_that_are_only_text():
    write("t.tsv", b'text\tx\tlabel\n"Hi," she said\t1\t0\n5" disk\t2\t1\n\t3\t0\n')
    assert converted("t.tsv", "--columns", "x")["data"].tolist() == [[1], [2], [3]]


def test_an_endless_line_costs_one_record():
    head = b"a,b\n" + b"1,2\n" * 20
    document = report("check", write("t.csv", head + b"7" * (17 << 20) + b"\n3,4\n5\n"), status=1)
    assert found(document) == [(20, "too-large"), (22, "row-length")]
    assert document["lost_bytes"] == 17 << 20
    assert messages(document)[1].startswith("line 24: ")
    document = report("check", write("t.csv", b"7" * (17 << 20)), status=1)
    assert found(document) == [(None, "bad-header")]


def test_rows_across_reads():
    generator = random.Random(5)
    keys = ["k" + "".join(generator.choices('x,"\n', k=60)) + "k" for _ in range(12000)]
    content = as_text(
        [["key", "x"], *([key, i] for i, key in enumerate(keys))], lineterminator="\r\n"
    )
    for encoding in "utf-8", "utf-16":
        shards = converted(write("t.csv", content.encode(encoding)), "--id", "key")
        assert shards["id"].tobytes().decode() == "".join(keys)


def test_a_cut_gzip_keeps_its_whole_rows():
    packed = gzip.compress(as_text(digit_rows(100)).encode())
    document = report("check", write("d.csv.gz", packed[: len(packed) // 2]), status=1)
    assert found(document) == [(document["records"] - 1, "truncated")]
    assert 40 < document["records"] < 60


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"<!DOCTYPE html>\n<html>a,b</html>\n", "HTML"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 1\n", "Git LFS"),
        (random.Random(1).randbytes(5000), "no known format"),
        (b"\n \n,,\n", "blank"),
    ],
    ids=["html", "lfs", "junk", "blank"],
)
def test_what_is_no_table(content, words):
    assert words in messages(report("check", write("t.csv", content), status=1))[0]


def test_other_names():
    assert report("check", write("data.txt", FORMS["tabs"]))["inputs"][0]["format"] == "csv"
    assert report("check", "data.txt", "--format", "tsv")["records"] == 12
    assert found(report("check", write("a.hcpe", FORMS["plain"]), status=1)) == [
        (None, "unknown-format")
    ]
    write("folder/README", FORMS["plain"])
    write("folder/t.csv", FORMS["plain"])
    assert report("check", "folder")["skipped"] == 1
    assert "text" in refusal("check", write("notes.txt", b"Well, then.\nSo, no.\n"))
    objects = write("notes.txt", b'{"x": [1, 2, 3]}\n{"x": [4, 5, 6]}\n')
    assert report("check", objects)["inputs"][0]["format"] == "jsonl"


def test_a_first_row_is_kept_unless_it_is_a_header():
    for values in np.arange(24).reshape(4, 6), np.array([[1, 2], [5, 2]]), np.array([[7]]):
        assert np.array_equal(converted(table("t.csv", values))["data"], values)
    for second, records in ([4, 9], 1), ([2015, 2021], 2):
        table("t.csv", [["country", 2019, 2020], ["Chile", *second]])
        assert report("check", "t.csv")["records"] == records
    frame = pd.DataFrame([[0.5, 1.5], [2.5, 3.5]])
    frame.to_csv(text := io.StringIO(), index=False)
    assert np.array_equal(converted(write("t.csv", text.getvalue().encode()))["data"], frame)
    assert run("check", table("t.csv", [HEADER])).returncode == 1


@pytest.mark.parametrize("width", [2, 3, 4, 12])
@pytest.mark.parametrize("index", [False, True])
def test_the_header_that_pandas_numbers_is_no_record(width, index):
    values = np.random.default_rng(width).integers(0, 3, (60, width))
    values[[0, 9], :4] = range(min(width, 4))
    pd.DataFrame(values).to_csv("t.csv", index=index)
    document = report("check", "t.csv")
    assert document["records"] == len(pd.read_csv("t.csv"))
    assert has_note(document, "taken as the header")
    assert np.array_equal(converted("t.csv")["data"], values)
