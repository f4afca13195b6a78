"""Labels that are checked a column at a time, and arrays in Fortran order, compared with NumPy."""

import numpy as np
import pytest

from tests.e2e.arrays import assert_same, converted, npy, npz
from tests.e2e.support import found, report, simd_levels, write

ROWS = 70_001  # These are more than one batch, and end in a part of a vector.


def features(count):
    return np.ones((count, 1), "f4")


def is_target(y, *arguments):
    """Whether the labels are taken for numbers to predict."""
    path = npz("a.npz", x=features(len(y)), y=y)
    document = report("check", path, "--max-bad", "100%", *arguments)
    return "numbers to predict" in " ".join(document["notes"])


@pytest.mark.parametrize(
    ("dtype", "odd"), [("f2", 0.5), ("f4", -1), ("f8", 1e6), ("i1", -2), ("u4", 100_001)]
)
def test_a_quarter_of_odd_values_decides_the_role_wherever_they_are(dtype, odd):
    for count in (ROWS // 4, ROWS // 4 + 1):
        y = (np.arange(ROWS) % 2).astype(dtype)
        y[:count] = odd
        assert is_target(y) == is_target(y[::-1]) == (4 * count > ROWS)


def test_ignore_label_says_that_single_values_are_classes():
    y = np.arange(900) % 3 * 5 - 5
    assert is_target(y)
    assert not is_target(y, "--ignore-label=-5")


@pytest.mark.parametrize("dtype", ["u1", "i2", "f2", "f4", "f8", "i8"])
@pytest.mark.parametrize("width", [2, 16, 37])
def test_one_hot_rows(dtype, width):
    classes = np.random.default_rng(1).integers(0, width, 301)
    y = np.eye(width, dtype=dtype)[classes]
    y[y == 0] = -0.0
    assert_same(converted(npz("a.npz", x=features(301), y=y))["label"], classes)
    y[7] = 0
    y[100] = 1
    y[300] *= 2
    path = npz("a.npz", x=features(301), y=y)
    for level in simd_levels():
        document = report("check", path, "--simd", level, status=1)
        assert [record for record, _ in found(document)] == [7, 100, 300]


@pytest.mark.parametrize("dtype", ["i2", "i8", "f4"])
def test_one_bad_label_among_many_is_found(dtype):
    y = (np.arange(ROWS) % 10).astype(dtype)
    options = ("--classes", 10, "--ignore-label", 255)
    y[5] = 255
    assert report("check", npz("a.npz", x=features(ROWS), y=y), *options)["bad"] == 0
    for bad in (-1, 10, *[2.5] * (dtype == "f4")):
        y[[6, -1]] = bad
        document = report("check", npz("a.npz", x=features(ROWS), y=y), *options, status=1)
        assert found(document) == [(6, "label-range"), (ROWS - 1, "label-range")]


def test_sorted_labels_may_have_ignored_ones_between_them():
    y = np.arange(ROWS) * 1500 // ROWS
    y[::7] = -100
    rules = [rule for _, rule in found(report("check", npz("a.npz", x=features(ROWS), y=y)))]
    assert rules == ["labels-sorted"]
    y[65_536] = 0
    assert found(report("check", npz("a.npz", x=features(ROWS), y=y))) == []


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(37, 83), (9001, 83), (37, 5, 7, 2), (4501, 5, 7, 2)])
def test_fortran_order(dtype, shape):
    array = np.random.default_rng(1).integers(0, 256, shape).astype(dtype)
    (tensor,) = converted(write("a.npy", npy(np.asfortranarray(array)))).values()
    assert_same(tensor, array)
