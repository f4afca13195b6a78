"""Tables of pixels and of features: their layouts, their columns and their faults."""

import csv
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.e2e.support import found, read, refusal, report, without_run, write
from tests.e2e.tables import (
    PIXEL_NAMES,
    converted,
    digit_rows,
    digits,
    has_note,
    load,
    messages,
    table,
)

CORPUS = Path(os.environ.get("SHARDVET_CORPUS") or "no-corpus").resolve() / "images/csv"
HEADER = ["label", *PIXEL_NAMES]


def assert_digits(shards, count=30):
    labels, pixels = digits(count)
    assert shards["data"].dtype == np.uint8
    assert np.array_equal(shards["data"], pixels.reshape(-1, 28, 28))
    assert np.array_equal(shards["label"], labels)


def features(count=40):
    random = np.random.default_rng(2)
    values = random.normal(0, 50, (count, 3)).round(4)
    return pd.DataFrame(values, columns=["a", "b", "c"]).assign(label=np.arange(count) % 3)


def feature_rows(count=40):
    return [["a", "b", "c", "label"], *features(count).astype(object).to_numpy().tolist()]


@pytest.mark.skipif(not CORPUS.is_dir(), reason="SHARDVET_CORPUS names no corpus")
def test_real_files():
    for name, header in ("fashion-mnist_test.csv", 0), ("mnist_train_100.csv", None):
        values = pd.read_csv(CORPUS / name, header=header).to_numpy()
        assert found(report("check", CORPUS / name)) == []
        shards = converted(CORPUS / name)
        assert np.array_equal(shards["data"], values[:, 1:].reshape(-1, 28, 28))
        assert np.array_equal(shards["label"], values[:, 0])
    votes = report("check", CORPUS / "fer2013new-first500.csv")
    assert (votes["records"], found(votes)) == (500, [(None, "text-column")])


@pytest.mark.parametrize("header", [[], [HEADER], [range(785)], [["digit", *PIXEL_NAMES]]])
@pytest.mark.parametrize("label_is_last", [False, True])
def test_pixel_tables(header, label_is_last):
    rows = [row[1:] + row[:1] if label_is_last else row for row in digit_rows()]
    if header and label_is_last and header[0][0] != 0:
        header = [header[0][1:] + header[0][:1]]
    assert found(report("check", table("d.csv", header + rows))) == []
    assert_digits(converted("d.csv"))


@pytest.mark.parametrize("spelling", ["%.1f", "%.2e", "%.18e", "%03d", " %d"])
def test_whole_numbers_in_other_spellings(spelling):
    np.savetxt("d.csv", digit_rows(), spelling, ",")
    assert_digits(converted("d.csv"))


def test_the_defaults_of_numpy_and_pandas():
    np.savetxt("spaces.csv", digit_rows())
    assert_digits(converted("spaces.csv"))
    np.savetxt("comment.csv", digit_rows(), "%d", ",", header=",".join(HEADER))
    assert_digits(converted("comment.csv"))
    pd.DataFrame(digit_rows()).to_csv("indexed.csv")
    assert found(report("check", "indexed.csv")) == [(None, "text-column")]
    assert_digits(converted("indexed.csv"))


@pytest.mark.parametrize("options", [[], ["--label", "0"], ["--label", "label"]])
def test_a_test_file_without_labels(options):
    table("kaggle/train.csv", [HEADER, *digit_rows()])
    table("kaggle/test.csv", [PIXEL_NAMES, *digits(5)[1]])
    table("kaggle/sample_submission.csv", [["ImageId", "Label"], [1, 0]])
    document = report("convert", "kaggle", "-o", "out", *options)
    assert (found(document), document["skipped"]) == ([], 1)
    assert_digits(load("out/train"))
    assert "label" not in load("out/test")
    assert np.array_equal(load("out/test")["data"], digits(5)[1].reshape(-1, 28, 28))


def test_shapes():
    labels, pixels = digits(size=768)
    table("d.csv", digit_rows(size=768))
    assert has_note(report("check", "d.csv"), "--shape")
    shards = converted("d.csv", "--shape", "3x16x16")
    assert np.array_equal(shards["data"], pixels.reshape(-1, 3, 16, 16))
    assert np.array_equal(shards["label"], labels)
    assert converted(table("bare.csv", digits()[1]))["data"].shape == (30, 28, 28)
    wrong = report("check", "bare.csv", "--shape", "32x32", status=1)
    assert wrong["rules"]["shape-mismatch"]["errors"] == 30


@pytest.mark.parametrize("header", [[], [HEADER]])
def test_scaled_pixels_are_floats(header):
    labels, pixels = digits()
    table(
        "d.csv", header + [[label, *row] for label, row in zip(labels, pixels / 255, strict=True)]
    )
    shards = converted("d.csv")
    assert np.array_equal(shards["data"], pixels / 255)
    assert np.array_equal(shards["label"], labels)


@pytest.mark.parametrize("header", [[], [HEADER]])
@pytest.mark.parametrize("record", [0, 17])
@pytest.mark.parametrize(
    ("cells", "value", "rule"),
    [
        (slice(5, 6), [256], "value-range"),
        (slice(5, 6), [-1], "value-range"),
        (slice(5, 6), [0.5], "value-range"),
        (slice(5, 6), [""], "value-range"),
        (slice(1, None), [0.5] * 784, "value-range"),
        (slice(5, 6), ["x"], "wrong-type"),
        (slice(0, 1), ["x"], "wrong-type"),
        (slice(0, 1), [""], "missing-part"),
        (slice(0, 1), [-1], "label-range"),
        (slice(0, 1), [1.5], "label-range"),
        (slice(5, 6), [], "row-length"),
        (slice(1, None), [], "row-length"),
        (slice(5, 6), [1, 2], "row-length"),
    ],
)
def test_a_bad_pixel_row_is_found_alone(header, record, cells, value, rule):
    rows = digit_rows()
    rows[record][cells] = value
    document = report("check", table("d.csv", header + rows), status=1)
    assert (found(document), document["records"]) == ([(record, rule)], 30)
    lines = read("d.csv").splitlines(keepends=True)[: record + len(header)]
    assert messages(document)[0].startswith(f"line {len(lines) + 1}: ")
    assert document["findings"][0]["offset"] == sum(map(len, lines))
    if cells == slice(5, 6) and len(value) == 1:
        assert ('"pixel4"' if header else '"5"') in messages(document)[0]


def test_the_fast_way_agrees_with_libcsv():
    """Rows with quotes never take the fast way."""
    random = np.random.default_rng(3)
    odd = ["", "255", "256", "0255", "999", "1000", "7.0", "7.00", "7.", "7.5", "7e0", "-0", "+7"]
    odd += [" 7", "7 ", "1 2", "/", ":", "7x", "é", "7.0.0", "00000000007", "4294967296"]
    rows = [[f"k{i}", *row[1:], row[0]] for i, row in enumerate(digit_rows(1500, 100))]
    for row in rows[100:]:
        at = random.integers(1, 101)
        row[at : at + random.choice([1, 1, 1, 1, 0, 2])] = [random.choice(odd)]
    results = []
    for quoting in csv.QUOTE_MINIMAL, csv.QUOTE_ALL:
        table("d.csv", [["key", *PIXEL_NAMES[:100], "label"], *rows], quoting=quoting)
        options = ["--id", "key", "--max-bad", "100%", "--findings", f"f{quoting}"]
        report("convert", "d.csv", "-o", f"out{quoting}", *options)
        findings = pd.read_json(f"f{quoting}", lines=True)[["record", "rule", "message"]]
        results.append((findings.to_numpy().tolist(), load(f"out{quoting}")["shards"]))
    assert results[0] == results[1]
    assert 500 < len(results[0][0]) < 1300


def faces():
    labels, pixels = digits(30, 2304)
    usage = ["Training"] * 20 + ["PublicTest"] * 5 + ["PrivateTest"] * 5
    lists = [" ".join(map(str, row)) for row in pixels]
    return pd.DataFrame({"emotion": labels % 5, "pixels": lists, "Usage": usage})


@pytest.mark.parametrize("header", [True, False, ["emotion", " pixels", " Usage"]])
def test_fer2013(header):
    faces().to_csv("fer.csv", index=False, header=header)
    report("convert", "fer.csv", "-o", "out")
    labels, pixels = digits(30, 2304)
    for split, rows in ("Training", slice(20)), ("PrivateTest", slice(25, 30)):
        assert np.array_equal(load(f"out/{split}")["data"], pixels[rows].reshape(-1, 48, 48))
        assert np.array_equal(load(f"out/{split}")["label"], labels[rows] % 5)


def test_fer2013_faults_and_other_columns():
    frame = faces()
    frame[["pixels"]].to_csv("alone.csv", index=False)
    assert converted("alone.csv")["data"].shape == (30, 48, 48)
    frame.assign(Usage="commercial").to_csv("licence.csv", index=False)
    assert found(report("check", "licence.csv")) == [(None, "text-column")]

    frame.loc[0, "pixels"] += " 1"
    frame.loc[3, "pixels"] = frame.loc[3, "pixels"][2:]
    frame.loc[4, "pixels"] = "300" + frame.loc[4, "pixels"][1:]
    frame.loc[5, "pixels"] = "x" + frame.loc[5, "pixels"][1:]
    frame.loc[6, "Usage"] = ""
    frame.to_csv("fer.csv", index=False)
    assert found(report("check", "fer.csv", status=1)) == [
        (0, "shape-mismatch"),
        (3, "shape-mismatch"),
        (4, "value-range"),
        (5, "wrong-type"),
        (6, "missing-part"),
    ]


def test_numbers_are_read_to_the_last_bit():
    random = np.random.default_rng(4)
    values = random.normal(size=2000) * 10.0 ** random.integers(-30, 30, 2000)
    spellings = ["%r", "%.18e", "%.6f", "%.15g", "%.3E", "%.0f"]
    rows = [[spelling % value for spelling in spellings] for value in values.tolist()]
    shards = converted(table("t.csv", [list("abcdef"), *rows]))
    assert shards["data"].tolist() == [[float(cell) for cell in row] for row in rows]


def test_text_columns_and_the_options_that_choose():
    frame = features().assign(city="Köln", key=[f"{i:03}" for i in range(40)], n=range(5, 45))
    frame.to_csv("t.csv")
    document = report("check", "t.csv")
    assert found(document) == [(None, "text-column")] * 2
    assert "index" in messages(document)[0]
    assert '"city"' in messages(document)[1]
    assert '"city"' in refusal("convert", "t.csv", "-o", "out")
    assert found(report("check", "t.csv", "--columns", "a")) == []

    shards = converted("t.csv", "--columns", "c,1-2", "--columns", "n", "--id", "key")
    assert shards["columns"] == ["c", "a", "b", "n"]
    assert np.array_equal(shards["data"], frame[shards["columns"]])
    assert np.array_equal(shards["label"], frame["label"])
    assert shards["id"].tobytes().decode() == "".join(frame["key"])
    shards = converted("t.csv", "--label", "city", "--id", "-1")
    assert (shards["class_names"], shards["id"].tolist()) == (["Köln"], list(range(5, 45)))
    shards = converted("t.csv", "--label", "a", "--columns", "b")
    assert np.array_equal(shards["target"], frame["a"])
    assert "label" not in converted("t.csv", "--label", "none", "--columns", "1-4")

    for option, value, words in (
        ("--label", "nope", '"city"'),
        ("--id", "8", "0 to 7"),
        ("--columns", "1-8", "0-7"),
        ("--columns", "city", "holds text"),
    ):
        assert words in refusal("check", "t.csv", option, value)


def test_a_label_that_is_not_obvious():
    frame = features().assign(label=["setosa", "None"] * 20)
    frame.to_csv("iris.csv", index=False, header=False)
    assert has_note(report("check", "iris.csv"), "--label")
    shards = converted("iris.csv", "--label", "-1")
    assert shards["class_names"] == ["None", "setosa"]
    assert np.array_equal(shards["data"], frame[["a", "b", "c"]])
    assert not has_note(report("check", table("t.csv", feature_rows())), "--label")


@pytest.mark.parametrize("record", [0, 30])
@pytest.mark.parametrize(
    ("value", "rule"),
    [
        ("", "non-finite"),
        ("NA", "non-finite"),
        ("nan", "non-finite"),
        ("NAN", "non-finite"),
        ("-inf", "non-finite"),
        ("1e999", "non-finite"),
        ("12kg", "wrong-type"),
        ("0x10", "wrong-type"),
        ("#DIV/0!", "wrong-type"),
        ("1,5", "wrong-type"),
    ],
)
def test_a_bad_cell(record, value, rule):
    rows = feature_rows()
    rows[record + 1][1] = value
    document = report("check", table("t.csv", rows), status=1)
    assert found(document) == [(record, rule)]
    assert 'column "b"' in messages(document)[0]
    assert report("convert", "t.csv", "-o", "out")["written"] == 39


@pytest.mark.parametrize("value", ["", "NA", "nan", "NAN", "inf"])
def test_nan_that_is_allowed(value):
    rows = feature_rows()
    rows[4][1] = value
    table("t.csv", rows)
    assert found(report("check", "t.csv", "--expect", "data:nan=allow")) == []
    shards = converted("t.csv", "--expect", "data:nan=allow")
    expected = pd.read_csv("t.csv", na_values=["NAN"])[["a", "b", "c"]]
    assert np.array_equal(shards["data"], expected, equal_nan=True)


def test_a_blank_is_only_a_warning_beside_columns_of_text():
    frame = features().assign(city="Köln")
    frame.loc[3, "b"] = np.nan
    frame.to_csv("t.csv", index=False)
    assert found(report("check", "t.csv", "--columns", "a,b")) == [(3, "blank-cell")]
    assert report("convert", "t.csv", "--columns", "a,b", "-o", "out")["written"] == 39
    assert found(report("check", "t.csv", "--label", "city", status=1)) == [(3, "non-finite")]
    frame.to_csv("t.csv", index=False, na_rep="nan")
    assert found(report("check", "t.csv", "--columns", "a,b", status=1)) == [(3, "non-finite")]


def test_a_repeated_header():
    content = b"\xef\xbb\xbf" + read(table("t.csv", feature_rows(5)))
    document = report("check", write("t.csv", content * 3), status=1)
    assert found(document) == [(5, "wrong-type"), (11, "wrong-type")]
    assert "header" in messages(document)[0]


def test_a_header_that_fits_no_row():
    header, *rows = feature_rows()
    table("r.csv", [header, *([f"r{i}", *row] for i, row in enumerate(rows))])
    document = report("check", "r.csv", status=1)
    assert (found(document), document["records"]) == ([(None, "row-length")], 40)
    for names in header[:2], [*header, "d"]:
        document = report("check", table("t.csv", [names, *rows]), status=1)
        assert document["rules"] == {"row-length": {"errors": 40, "warnings": 0}}


def test_files_must_agree_in_their_columns():
    features().to_csv("a.csv", index=False)
    features()[["b", "a", "c", "label"]].to_csv("b.csv", index=False)
    assert found(report("check", "a.csv", "b.csv", status=1)) == [(None, "schema-mismatch")]


def test_many_batches_on_any_number_of_threads():
    rows = digit_rows(2000)
    rows[700][9] = rows[1999][9] = 300
    table("d.csv", rows)
    one, four = (report("check", "d.csv", "--threads", n, status=1) for n in (1, 4))
    assert without_run(one) == without_run(four)
    assert found(one) == [(700, "value-range"), (1999, "value-range")]
    assert report("show", "d.csv", "--record", 1500)["record"] == 1500


@pytest.mark.parametrize(("output", "named"), [("b.csv", "b.csv"), ("out/", "out/a.csv")])
def test_a_table_whose_remaining_rows_vote_for_another_type_is_not_written(output, named):
    write("a.csv", b"one,1,1\n0.25,4,9\n0.5,16,7\n" + b"".join(b"w%d,4,9\n" % i for i in range(9)))
    assert report("check", "a.csv")["bad"] == 0
    message = refusal("clean", "a.csv", "-o", output, "--dedupe")
    assert message.startswith(f"{named} would fail `check`")
    assert 'line 1: column "0" holds "one"' in message
    assert (
        report("convert", "a.csv", "-o", "shards", "--dedupe", "--columns", "1,2")["written"] == 3
    )
