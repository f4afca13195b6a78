"""Floats are read as Python's float reads them, and a prescan need not convert them."""

import csv
import itertools
import math
import random
from decimal import Decimal, localcontext

import numpy as np
import pytest

from tests.e2e.support import report, write
from tests.e2e.tables import converted, load, messages, table

WIDTH = 40
NAMES = [f"f{i}" for i in range(WIDTH)]


def spellings():
    """Numbers of every length and scale, and those at and beside the middle of two doubles."""
    rng = random.Random(1)
    texts = ["0", "-0", "-0.0", "0e+00", "5.", ".5", "-.5", "+1.5", "1.e-05", "1E+05", "1e5"]
    texts += ["1e-400", "-1e-400", "5e-324", "2.2250738585072011e-308", "1.7976931348623157e308"]
    texts += ["999999999999999.9999", "9007199254740991", "9.007199254740993e+15", "1e-99"]
    for whole, fraction, _ in itertools.product(range(1, 16), range(24), range(12)):
        digits = "".join(rng.choices(rng.choice(["0123456789", "09"]), k=whole + fraction))
        text = rng.choice(["", "-"]) + f"{digits[:whole]}.{digits[whole:]}".rstrip(".")
        texts += [text, f"{text}e{rng.randint(-110, 20):+03}"]
    texts += [
        f"0.{'0' * zeros}{rng.getrandbits(bits)}" for zeros in range(16) for bits in range(70)
    ]
    for _ in range(3000):
        value = rng.gauss(0, 1) * 10 ** rng.randint(-8, 13)
        with localcontext() as context:
            context.prec = 200
            middle = (Decimal(value) + Decimal(math.nextafter(value, math.inf))) / 2
        texts += [repr(value), f"{value:.18e}", f"{middle:f}", f"{middle:.18e}", f"{middle:.19g}"]
    # These lie exactly between two doubles, and have at most 19 digits.
    texts += [f"{2**49 + i}.{625 + 1250 * (i % 8):04}" for i in range(64)]
    rng.shuffle(texts)
    return np.array(texts + ["1"] * (-len(texts) % WIDTH)).reshape(-1, WIDTH)


@pytest.mark.parametrize(
    ("delimiter", "mark", "form"),
    [(",", ".", "{}"), (";", ",", "{}"), ("\t", ".", " {} "), (",", ".", '"{}"')],
)
def test_every_bit_is_that_of_python(delimiter, mark, form):
    texts = spellings()
    rows = [[form.format(text.replace(".", mark)) for text in row] for row in texts]
    write("a.csv", "".join(delimiter.join(row) + "\n" for row in [NAMES, *rows]).encode())
    expected = np.array([float(text) for text in texts.flat])
    assert converted("a.csv")["data"].tobytes() == expected.tobytes()


def normal_rows(count):
    values = np.random.default_rng(3).normal(5, 1, (count, WIDTH)).tolist()
    return [[*row, "ab"[i % 2]] for i, row in enumerate(values)]


def test_text_that_starts_like_a_number_is_none():
    texts = ["--1", "+-1", "-+1", "-", ".", "-.", "1.5.", "1..5", "1e", "1e+", "1e-0x", "1.5e-07x"]
    texts += ["1.5 2", "0x10", "1.5f", "1/2", "1:2", "1e,07", "nan(1)", "1" * 40 + "x", "1.5\0"]
    rows = normal_rows(500)
    for i, text in enumerate(texts):
        rows[400 + i][i] = text
    document = report("check", table("a.csv", [[*NAMES, "label"], *rows]), status=1)
    assert document["bad"] == len(texts)


def test_numbers_between_quoted_cells():
    """R quotes only names and labels. Delimiters within a long quoted cell split nothing."""
    values = np.random.default_rng(4).normal(0, 1, (200, 8))
    names = [f"n{i}" + ", 1.5" * (i % 5 * 40) + ', "x"' * (i % 2) for i in range(200)]
    rows = [[names[i], *row, "ab"[i % 2]] for i, row in enumerate(values.tolist())]
    table("a.csv", [["id", *NAMES[:8], "label"], *rows], quoting=csv.QUOTE_NONNUMERIC)
    shards = converted("a.csv", "--id", "id")
    assert shards["data"].tobytes() == values.tobytes()
    assert shards["id"].tobytes().decode() == "".join(names)


def classes_and_messages(rows, *options):
    """Converts a table whose first 3,000 rows do not reach the last batch."""
    table("a.csv", [[*NAMES, "label"], *rows, *normal_rows(3000)])
    document = report("convert", "a.csv", "-o", "out", "--max-bad", "10%", *options)
    return load("out")["class_names"], messages(document)


def test_a_garbled_row_adds_no_class():
    rows = normal_rows(3000)
    rows[1000][-2:] = ["1.5x", "garbled"]
    rows[1001][-1] = "rare"
    classes, found = classes_and_messages(rows)
    assert classes == ["a", "b", "rare"]
    assert '"1.5x"' in found[0]


@pytest.mark.parametrize("adds_up", [True, False])
def test_subtotals_add_no_class(adds_up):
    rows = normal_rows(3000)
    for end in (20, 41, 62):
        group = np.array([row[:-1] for row in rows[end - 20 : end]])
        rows[end] = [*(group.sum(0) if adds_up else group[0]).tolist(), "Total"]
    classes, found = classes_and_messages(rows)
    assert ("Total" not in classes) == adds_up
    assert any("totals of other rows" in message for message in found) == adds_up
