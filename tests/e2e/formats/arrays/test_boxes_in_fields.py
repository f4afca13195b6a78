"""The rules about boxes also apply to TFRecord features and to the columns of a table."""

import numpy as np
import pytest

from tests.e2e.arrays import shards
from tests.e2e.boxes import assert_finds, assert_quiet, checked, coco, coco_document, yolo
from tests.e2e.folders import as_json, lay_out, photo, photos, table
from tests.e2e.formats.arrays.test_tfrecord import stored
from tests.e2e.support import found, report, text, write

BOX = "image/object/bbox/"


def examples(changes):
    usual = {
        BOX + "xmin": [0.25, 0.5],
        BOX + "xmax": [0.5, 0.75],
        BOX + "ymin": [0.0, 0.5],
        BOX + "ymax": [0.5, 1.0],
    }
    usual |= {"image/object/class/label": [1, 2], "image/width": [48], "image/height": [32]}
    return stored(
        [usual | {"image/encoded": photo("a.png")} | (changes if i == 3 else {}) for i in range(6)]
    )


@pytest.mark.parametrize(
    ("changes", "rule", "words"),
    [
        ({BOX + "ymin": [0.8, 0.5]}, "box-size", "object 0"),
        ({BOX + "xmin": [12.0, 24.0], BOX + "xmax": [24.0, 36.0]}, "annotation-invalid", "pixels"),
        ({"image/object/class/label": [1]}, "annotation-invalid", "has values for 1"),
        ({"image/object/class/label": [1, 3]}, "label-range", "outside 0..2"),
        ({"image/width": [50]}, "shape-mismatch", "50 wide"),
    ],
)
def test_a_bad_example(changes, rule, words):
    assert_finds((3, rule, words), examples(changes), "--classes", 3)


def test_features_follow_a_resize():
    assert_quiet(examples({}))
    report("convert", examples({}), "-o", "s", "--resize", "48x48")
    assert np.ravel(shards("s")[BOX + "ymin"][0]) == pytest.approx([8 / 48, 24 / 48])


@pytest.mark.parametrize(
    ("header", "usual", "bad", "rule"),
    [
        (("xmin", "ymin", "xmax", "ymax"), (4, 4, 20, 20), (4, 4, 4, 20), "box-size"),
        (("x", "y", "w", "h"), (4, 4, 20, 20), (50, 4, 9, 9), "box-outside"),
        (
            ("x_center", "y_center", "width", "height"),
            (0.5, 0.5, 0.2, 0.2),
            (0.9, 0.5, 0.8, 0.2),
            "box-overhang",
        ),
    ],
)
def test_a_table_of_boxes(header, usual, bad, rule):
    def with_row(row):
        rows = [(f"{i % 4}.jpg", "ab"[i // 4], *(row if i == 5 else usual)) for i in range(8)]
        return lay_out(
            photos("{}.jpg") | {"boxes.csv": table(("filename", "class", *header), rows)}
        )

    assert_quiet(with_row(usual))
    assert found(checked(with_row(bad))) == [(5, rule)]


def test_statistics_and_baselines_cover_the_objects():
    lay_out(photos("train2017/{}.jpg", range(200)))
    before = report("check", coco(coco_document(200)))
    write("before.json", as_json(before))
    objects = before["stats"]["arrays"]["objects"]
    assert (objects["counts"], objects["per_image"], objects["by_size"][1]) == (
        [200, 200],
        [0, 0, 200],
        400,
    )
    report("check", "d", "--baseline", "before.json")
    document = coco_document(200)
    for annotation in document["annotations"]:
        annotation["bbox"][2:] = [2, 2]
    assert "size bin" in text("check", coco(document), "--baseline", "before.json")


def test_show_draws_the_boxes_and_marks_the_bad_one():
    yolo(b"0 .25 .5 .25 .5\n1 .9 .5 .4 .5\n")
    fields = report("show", "d", "--member", "images/train", "--record", 1)["fields"]
    assert [(o["class"], o["box"], "marked" in o) for o in fields["objects"]] == [
        ("cat", [6, 8, 18, 24], False),
        ("dog", [33.6, 8, 52.8, 24], True),
    ]
    top = fields["picture"].splitlines()[5]
    assert (top[8:25], top[44:]) == ("o" * 17, "X" * 20)
