"""Masks are judged without --classes, and lists of labels are understood."""

import json

import numpy as np
import pytest
from PIL import Image

from tests.e2e.arrays import manifest, shards
from tests.e2e.boxes import assert_finds, assert_quiet, checked
from tests.e2e.folders import encoded, lay_out, photos, rng, table
from tests.e2e.support import found, refusal, report, run, write

COUNT = 20


def blocks(values):
    return np.kron(rng.permutation(np.resize(values, 6)).reshape(2, 3), np.ones((16, 16))).astype(
        "u1"
    )


def masked(values, odd=None):
    """Record 5 gets the odd mask."""
    masks = [odd if i == 5 and odd is not None else blocks(values) for i in range(COUNT)]
    files = {f"masks/{i:02}.png": encoded(mask, "PNG") for i, mask in enumerate(masks)}
    lay_out(files | photos("images/{:02}.jpg", range(COUNT)))
    return np.stack(masks) if odd is None else None


def with_pixel(value):
    mask = blocks([0, 1, 2])
    mask[3, 3] = value
    return mask


RAMP = np.asarray(
    Image.fromarray(np.pad(np.full((5, 7), 200, "u1"), 4)).resize((48, 32), Image.BILINEAR)
)


@pytest.mark.parametrize(
    ("values", "odd", "words"),
    [
        ([0, 1, 2], with_pixel(128), "value 128 is rare"),
        ([0, 1], blocks([0, 255]), "--mask-map 255=1"),
        ([0, 1, 2], np.stack([blocks([0, 1, 2])] * 3, -1), "three channels"),
        ([0, 200], RAMP, "interpolation"),
    ],
)
def test_an_odd_mask(values, odd, words):
    masked(values, odd)
    assert_finds((5, "mask-values", words), "d")
    streamed = run("check", "d", "--findings", "-").stdout
    assert json.loads(streamed.splitlines()[0])["record"] == 5
    assert report("clean", "d", "-o", "out", "--max-bad", 1)["written"] == COUNT - 1


@pytest.mark.parametrize("value", [3, 255])
def test_a_rare_class_and_ignored_pixels_are_ordinary(value):
    masked([0, 1, 2], with_pixel(value))
    assert_quiet("d")


def test_show_marks_a_value_that_is_no_class():
    masked([0, 1, 2], with_pixel(9))
    picture = report("show", "d", "--record", 5, "--classes", 3)["fields"]["picture"]
    assert [(y, line.index("X")) for y, line in enumerate(picture.splitlines()) if "X" in line] == [
        (2, 4)
    ]


def test_habits_are_named():
    masked([1, 2, 3])
    assert_finds((None, "labels-one-based", "masks look 1-based"), "d")
    expected = masked([0, 255]) // 255
    assert "--mask-map 255=1" in str(assert_quiet("d")["notes"])
    report("convert", "d", "-o", "s", "--mask-map", "255=1", "--classes", 2)
    assert (shards("s")["mask"] == expected).all()


@pytest.mark.parametrize(
    "colours",
    [
        b"0 0 0 void\n255 0 0 car\n0 128 255 sky\n",
        b"name,r,g,b\r\nvoid,0,0,0\r\ncar,255,0,0\r\nsky,0,128,255",
    ],
)
def test_colours_become_classes(colours):
    expected = masked([0, 1, 2])
    palette = np.array([(0, 0, 0), (255, 0, 0), (0, 128, 255), (9, 9, 8)], "u1")
    lay_out({f"masks/{i:02}.png": encoded(palette[mask], "PNG") for i, mask in enumerate(expected)})
    write("colours.txt", colours)
    for mapping in ("colours.txt", "#000000=0,#ff0000=1,#0080ff=2"):
        report("convert", "d", "-o", "s", "--mask-map", mapping, "--force")
        assert (shards("s")["mask"] == expected).all()
    write("d/masks/05.png", encoded(palette[with_pixel(3)], "PNG"))
    assert_finds((5, "label-range", "#090908"), "d", "--mask-map", "colours.txt")


@pytest.mark.parametrize("mapping", ["255", "255=256", "1=2,1=3", "#ff=1", "9..3=1"])
def test_a_bad_map_is_refused(mapping):
    masked([0, 1])
    assert "--mask-map" in refusal("check", "d", "--mask-map", mapping)


def listed(header, cells):
    rows = [(f"{i}.jpg", *cells[i % len(cells)]) for i in range(12)]
    return lay_out(photos("{}.jpg", range(12)) | {"all.csv": table(("path", *header), rows)})


@pytest.mark.parametrize(
    ("header", "cells", "names"),
    [
        (["labels"], [["0"], ["1 2"], ["0 2"]], None),
        (["labels"], [['"[0]"'], ['"[1, 2]"'], ['"[0, 2]"']], None),
        (["label"], [["a"], ["b|c"], ["a|c"]], ["a", "b", "c"]),
        (["tags"], [["a"], ["b c"], ["a c"]], ["a", "b", "c"]),
        (["a", "b", "c"], [[1, 0, 0], [0, 1, 1], [1, 0, 1]], ["a", "b", "c"]),
    ],
)
def test_lists_of_labels_are_stored_as_lists(header, cells, names):
    assert assert_quiet(listed(header, cells))["stats"]["arrays"]["labels"]["counts"] == [8, 4, 8]
    report("convert", "d", "-o", "s")
    assert [row.tolist() for row in shards("s")["labels"]] == [[0], [1, 2], [0, 2]] * 4
    assert manifest("s").get("class_names") == names
    assert_quiet("s")


def test_lists_of_labels_are_checked():
    listed(["labels"], [["0 1"]] * 4 + [["3 999"], ["2 x"]] + [["2"]] * 6)
    assert [record for record, _ in found(checked("d", "--classes", 4))] == [4, 5]


def test_a_name_with_a_space_is_one_class():
    listed(["label"], [["golden retriever"], ["pug"], ["border collie"]])
    assert assert_quiet("d")["dataset"]["classes"]["count"] == 3
