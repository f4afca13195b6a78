"""What could give a table wrong values: large numbers, decimal marks, totals and stray quotes."""

import csv

import numpy as np
import pandas as pd
import pytest

from tests.e2e.support import found, read, refusal, report, write
from tests.e2e.tables import PIXEL_NAMES, as_text, converted, digits, load, messages, table


def errors(*arguments):
    document = report("check", *arguments, status=1)
    return [finding for finding in found(document) if finding[1] != "text-column"]


@pytest.mark.parametrize("number", [2**53 - 1, 2**53, -(2**53), 2**53 + 2, 2**70, "1.5e300"])
def test_large_numbers_that_a_double_holds(number):
    shards = converted(table("t.csv", [["x", "target"], [number, number], [0.5, 0.5]]))
    expected = float(number) if isinstance(number, str) else number
    assert shards["data"][0].tolist() == [shards["target"][0].item()] == [expected]


@pytest.mark.parametrize(
    "number", [2**53 + 1, -(2**53) - 1, 10**19 - 1, f"{2**53 + 1}.0", f"{2**53 + 1:,}"]
)
@pytest.mark.parametrize("column", ["x", "target"])
def test_large_numbers_are_never_rounded(number, column):
    rows = [[i + 0.5, i + 0.5] for i in range(9)]
    rows[7][column == "target"] = number
    assert found(report("check", table("t.csv", [["x", "target"], *rows]))) == []
    report("clean", "t.csv", "-o", "out.csv")
    assert read("out.csv") == read("t.csv")
    for command in ["convert", "-o", "shards"], ["clean", "--dedupe", "-o", "unique.csv"]:
        assert f'line 9: column "{column}" holds {number}' in refusal(*command, "t.csv")


def test_large_numbers_in_a_list_and_as_a_class():
    table("t.csv", [["values"], *([" ".join(["0.5"] * 19 + [str(n)])] for n in (1, 2**53 + 1))])
    assert "line 3" in refusal("convert", "t.csv", "-o", "shards")
    table("t.csv", [["x", "label"], [1, 0], [2, 1], [3, 2**53 + 1]])
    document = report("check", "t.csv", status=1)
    assert found(document) == [(2, "label-range")]
    assert str(2**53 + 1) in messages(document)[0]


def test_large_identifiers_stay_exact():
    ids = [2**53 + 1, 2**63 - 1, -(2**63) + 1]
    table("t.csv", [["key", "x"], *([n, 1] for n in ids)])
    assert converted("t.csv", "--id", "key")["id"].tolist() == ids
    table("t.csv", [["key", "x"], [2**63, 1]])
    assert converted("t.csv", "--id", "key")["id"].tobytes() == b"%d" % 2**63


@pytest.mark.parametrize("whole_rows", [0, 1500, 70000])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(("usual", "other"), [("1.5", "2,5"), ("1,5", "2.5"), ("1.125", "2,125")])
def test_a_column_has_one_decimal_mark(usual, other, delimiter, whole_rows):
    cells = ["7"] * whole_rows + [usual, other, usual] * 5
    table("t.csv", [["x", "n"], *([cell, 1] for cell in cells)], delimiter=delimiter)
    assert errors("t.csv") == [(whole_rows + 1 + 3 * i, "wrong-type") for i in range(5)]
    table("t.csv", [["x", "n"], *([c, 1] for c in cells if c != other)], delimiter=delimiter)
    assert converted("t.csv")["data"][-1, 0] == float(usual.replace(",", "."))


def test_thousands_are_told_from_a_second_decimal_mark():
    table("t.csv", [["x", "n"], ["0.5", 1], ["1,250", 2], ["1,250.75", 3]])
    assert converted("t.csv")["data"][:, 0].tolist() == [0.5, 1250, 1250.75]
    table("t.csv", [["x", "n"], ["0.125", 1], ["1,250", 2], ["0.375", 3]])
    assert errors("t.csv") == [(1, "wrong-type")]


def animals(count, names=("cat", "dog")):
    random = np.random.default_rng(count)
    return pd.DataFrame(
        {
            "label": [names[i % len(names)] for i in range(count)],
            "x": random.integers(1, 100, count),
            "y": random.normal(5, 2, count).round(2),
        }
    )


def summary(frame, caption, function="sum"):
    values = frame[["x", "y"]].agg(function).round(2)
    return pd.DataFrame([{"label": caption, **values}])


def assert_dropped(parts, records, names=("cat", "dog"), **options):
    pd.concat(parts).to_csv("t.csv", index=False, **options)
    assert errors("t.csv") == [(record, "wrong-type") for record in records]
    report("convert", "t.csv", "-o", "out", "--max-bad", "50%", "--force")
    assert load("out")["class_names"] == sorted(names)


@pytest.mark.parametrize("count", [6, 200, 30000])
@pytest.mark.parametrize("caption", ["Total", "Grand total:", "合计", "Yhteensä", "Σ"])
@pytest.mark.parametrize("columns", [["label", "x", "y"], ["x", "y", "label"]])
def test_totals_are_no_class(count, caption, columns):
    frame = animals(count)
    assert_dropped([frame, summary(frame, caption)], [count], columns=columns)


@pytest.mark.parametrize("count", [15, 16, 17])
def test_totals_at_the_end_of_a_batch(count):
    """Records of 32,000 bytes make batches of 16."""
    values = np.random.default_rng(0).integers(300, 400, (count, 4000))
    rows = [*(["cat", *row] for row in values), ["Yhteensä", *values.sum(0)]]
    table("t.csv", [["label", *(f"f{i}" for i in range(4000))], *rows])
    assert errors("t.csv") == [(count, "wrong-type")]


def test_totals_above_the_rows():
    frame = animals(50)
    assert_dropped([summary(frame, "Total"), frame], [0])


def test_totals_with_averages_below():
    frame = animals(50)
    assert_dropped([frame, summary(frame, "Sum"), summary(frame, "Mean", "mean")], [50, 51])


def test_totals_that_are_out_of_date():
    frame = animals(50)
    assert_dropped([frame[:40], summary(frame, "TOTAL")], [40])


def test_subtotals():
    frame = animals(20)
    cats, dogs = frame[::2], frame[1::2]
    parts = [cats, summary(cats, "cat Total"), dogs, summary(dogs, "dog Total")]
    assert_dropped([*parts, summary(frame, "Grand Total")], [10, 21, 22])


def test_totals_beside_a_class_called_total():
    frame = animals(30, ("Shell", "Total", "BP"))
    assert_dropped([frame, summary(frame, "Total")], [30], ("Shell", "Total", "BP"))


def test_totals_in_other_tables():
    rows = [["name", "x"], ["Total", 1], ["Shell", 2]]
    assert report("check", table("t.csv", rows))["bad"] == 0
    assert errors(table("t.csv", [*rows, ["Total", 3]])) == [(2, "wrong-type")]
    values = np.random.default_rng(0).integers(1, 50, (20, 3))
    assert errors(table("t.csv", [*values, values.sum(0)])) == [(20, "wrong-type")]
    pixels = digits()[1].astype(int)
    rows = [["label", *PIXEL_NAMES], *(["cat", *row] for row in pixels), ["Total", *pixels.sum(0)]]
    report("convert", table("t.csv", rows), "-o", "out", "--max-bad", "50%")
    assert load("out")["class_names"] == ["cat"]


@pytest.mark.parametrize("count", [4, 40, 30000])
def test_a_class_called_total(count):
    names = ["Shell", "BP", "Esso", "Total"]
    frames = [animals(count, names), animals(count, names).assign(x=range(count), y=0)]
    frames.append(frames[0].assign(x=frames[0]["x"] * np.tile([1, 1, 1, 1000], count // 4)))
    frames.append(animals(count, names[:3]))
    frames[-1].loc[count - 1, "label"] = "Total"
    # In four rows, 0 + 1 + 2 = 3 under that word is a total.
    for frame in frames if count > 4 else frames[:1]:
        frame.to_csv("t.csv", index=False)
        assert "Total" in converted("t.csv")["class_names"]


@pytest.mark.parametrize("count", [6, 200, 70000])
@pytest.mark.parametrize("caption", ["Average", "Mean:", "平均"])
@pytest.mark.parametrize("columns", [["label", "x", "y"], ["x", "y", "label"]])
def test_means_are_no_class(count, caption, columns):
    frame = animals(count)
    assert_dropped([frame, summary(frame, caption, "mean")], [count], columns=columns)


def test_means_among_other_summaries():
    frame = animals(50)
    means = summary(frame, "Average", "mean")
    assert_dropped([frame, means, summary(frame, "Std", "std")], [50, 51])
    assert_dropped([frame, means.round(0), summary(frame, "Total")], [50, 51])


def test_means_of_a_long_sorted_table():
    frame = animals(70000).sort_values("y")
    assert_dropped([frame, summary(frame, "Mean", "mean")], [70000])


def test_means_beside_a_class_called_average():
    names = ("Poor", "Average", "Good")
    frame = animals(60, names)
    assert_dropped([frame, summary(frame, "Average", "mean")], [60], names)


def test_means_in_other_tables():
    frame = animals(30)
    rows = pd.concat([frame, summary(frame, "Average", "mean")])
    rows.rename(columns={"label": "id", "y": "target"}).to_csv("t.csv", index=False)
    assert errors("t.csv") == [(30, "wrong-type")]
    pixels = digits()[1].astype(int)
    rows = [["label", *PIXEL_NAMES], *(["cat", *row] for row in pixels), ["Mean", *pixels.mean(0)]]
    report("convert", table("t.csv", rows), "-o", "out", "--max-bad", "50%")
    assert load("out")["class_names"] == ["cat"]


@pytest.mark.parametrize("count", [3, 30, 69999])
def test_a_class_called_average(count):
    """The class holds the middle grades, or only a last row that is far from the mean."""
    graded = animals(count, ("Poor", "Good", "Average"))
    graded = graded.assign(x=np.tile([1, 5, 3], count // 3), y=np.tile([10, 30, 20], count // 3))
    rare = animals(count)
    rare.loc[count - 1] = ["Average", 90, 8.25]
    for frame in graded, rare:
        frame.to_csv("t.csv", index=False)
        assert "Average" in converted("t.csv")["class_names"]


def test_series_that_add_up_are_no_totals():
    doubling = [1, *(2**i for i in range(12))]
    table("t.csv", [["label", "x"], *([f"step{i}", n] for i, n in enumerate(doubling))])
    assert report("check", "t.csv")["bad"] == 0


def noted(notes, count=200):
    rows = ([str(i % 2), notes.get(i, "plain"), str(i)] for i in range(count))
    return [["label", "note", "x"], *rows]


def unquoted(rows, encoding="utf-8"):
    return write("t.csv", "".join(",".join(row) + "\n" for row in rows).encode(encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(("first", "last"), [(12, 150), (12, 13), (0, 199)])
def test_two_stray_quotes_cost_one_row(first, last, encoding):
    unquoted(noted({first: '"big', last: 'tall"'}), encoding)
    assert len(pd.read_csv("t.csv", encoding=encoding)) == 200 - (last - first)
    document = report("check", "t.csv", "--columns", "x", status=1)
    assert (found(document), document["records"]) == ([(first, "record-corrupt")], 200)
    assert messages(document)[0].startswith(f"line {first + 2}: a stray quote")
    report("clean", "t.csv", "-o", "out.csv")
    kept = pd.read_csv("out.csv", encoding=encoding)["x"].tolist()
    assert kept == [i for i in range(200) if i != first]


def test_stray_quotes_in_other_places():
    rows = noted({12: '"big'})
    rows[151][2] += '"'
    assert errors(unquoted(rows)) == [(12, "record-corrupt"), (150, "wrong-type")]
    rows = [["label", "note"], *(["ab"[i % 2], row[1]] for i, row in enumerate(rows[1:]))]
    rows[151][1] += '"'
    assert errors(unquoted(rows)) == [(12, "record-corrupt")]
    rows = noted({150: 'tall"'})
    rows[0][1] = '"note'
    assert (None, "bad-header") in errors(unquoted(rows))


@pytest.mark.parametrize("columns", ["label note x", "label note", "note label", "name note"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_text_of_several_lines_is_one_cell(columns, quoting):
    notes = [
        "Well, yes\nand, no",
        "Roses are red,\nviolets are blue,\nsugar is sweet,\nand so are you",
        "12 Main St\nSpringfield, IL, 62701",
        "one, two, three\nfour, five, six\n\nseven, eight, nine",
        "It cost\n1,000 dollars",
        'He said, "no"\r\n"Why?", she asked',
    ]
    rows = [{"label": i % 2, "note": notes[i % 6], "x": i, "name": "ab"[i % 2]} for i in range(60)]
    names = columns.split()
    text = as_text([names, *([row[name] for name in names] for row in rows)], quoting=quoting)
    document = report("check", write("t.csv", text.encode()))
    assert (document["records"], document["bad"]) == (60, 0)
