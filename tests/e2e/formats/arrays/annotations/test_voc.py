"""Pascal VOC's XML files, lists and masks."""

from pathlib import Path

import numpy as np
import pytest

from tests.e2e.arrays import shards
from tests.e2e.boxes import assert_finds, assert_quiet, checked, voc, voc_file, voc_object
from tests.e2e.folders import each, encoded, lay_out, mask, masks, photos
from tests.e2e.support import found, read, report, write

INVALID, FLAW = "annotation-invalid", "annotation-flaw"
SOUND = voc_file(voc_object())


@pytest.mark.parametrize(
    ("content", "rule", "words"),
    [
        (
            voc_file(voc_object(), voc_object((9, 9, 9, 9))),
            "box-size",
            "1.xml, line 3, object 1 (cat): the box from (9, 9)",
        ),
        (voc_file(voc_object((20, 7, 16, 22))), "box-size", "ends before it starts"),
        (voc_file(voc_object((60, 7, 70, 22))), "box-outside", "outside"),
        (voc_file(voc_object((-1, 7, 16, 22))), FLAW, "<xmin> is -1"),
        (voc_file(voc_object((5, 7, 16))), INVALID, "<ymax>"),
        (voc_file(voc_object((5, "", 16, 22))), INVALID, "<ymin>"),
        (voc_file(voc_object((5, "nan", 16, 22))), INVALID, "<ymin>"),
        (voc_file(voc_object(name="")), INVALID, "<name>"),
        (voc_file(voc_object(), size=None), INVALID, "<size>"),
        (voc_file(voc_object(), size=(0, 0)), INVALID, "<size>"),
        (voc_file(voc_object(), size=("48.0", 32)), FLAW, "decimal point"),
        (voc_file(voc_object(), size=(32, 48)), "shape-mismatch", "32 wide"),
        (voc_file(voc_object(name="a&b")), INVALID, "line 2"),
        (SOUND.replace(b"cat", b"c\xe4t"), INVALID, "not UTF-8"),
        (b'\n<?xml version="1.0"?>' + SOUND, INVALID, "line 2"),
        (b'<?xml version="1.0" encoding="GBK"?>' + SOUND, INVALID, "encoding"),
        (SOUND[:-20], INVALID, "XML is invalid"),
        (b"", INVALID, "XML is invalid"),
        (b"<html/>", INVALID, "root element"),
        (
            b'<!DOCTYPE a [<!ENTITY e SYSTEM "x">]>' + SOUND.replace(b"cat", b"&e;"),
            INVALID,
            "entity",
        ),
        (b"<annotation>" + b"<a>" * 100_000, INVALID, "64 levels"),
    ],
)
def test_a_bad_file(content, rule, words):
    assert_finds((1, rule, words), voc(content))


@pytest.mark.parametrize(
    "content",
    [
        voc_file(),
        voc_file(voc_object((1.5, " 7 ", 48, 32), more="<difficult/><x y='1'>z</x>")),
        voc_file(
            "<owner><name>me</name></owner><filename>stale.png</filename>",
            voc_object(more=voc_object((1, 1, 1, 1), "hand").replace("object>", "part>")),
        ),
        b"\xef\xbb\xbf" + SOUND.replace(b"\n", b"\r\n"),
        SOUND.decode().encode("utf-16"),
    ],
)
def test_an_ordinary_file(content):
    assert assert_quiet(voc(content))["dataset"]["classes"]["names"] == ["cat"]


def test_habits_are_named_once():
    assert "count pixels from 0" in " ".join(
        assert_quiet(voc(voc_file(voc_object((0, 0, 9, 9)))))["notes"]
    )
    assert '"Cat"' in checked(voc(voc_file(voc_object(name="Cat"))))["findings"][0]["message"]


def test_files_beside_their_images():
    lay_out(
        photos("{s}/{}.png", s=("train", "valid")) | each("{s}/{}.xml", SOUND, s=("train", "valid"))
    )
    assert [split["name"] for split in assert_quiet("d")["dataset"]["splits"]] == ["train", "valid"]
    assert assert_quiet("d/train/1.xml")["records"] == 1
    Path("d/valid/2.png").unlink()
    assert_finds((2, "missing-part", "no image"), "d")


LISTS = {
    "ImageSets/Main/train.txt": b"0\n1\n",
    "ImageSets/Main/val.txt": b"2\r\n3",
    "ImageSets/Main/trainval.txt": b"0\n1\n2\n3\n",
    "ImageSets/Main/cat_train.txt": b"0  1\n1 -1\n",
    "ImageSets/Main/test.txt": b"4\n",
}


def test_lists_make_the_splits():
    lay_out(LISTS | photos("JPEGImages/{}.jpg", [4]), voc())
    splits = {s["name"]: s["records"] for s in assert_quiet("d")["dataset"]["splits"]}
    assert splits == {"train": 2, "val": 2, "test": 1}
    write("d/ImageSets/Main/val.txt", b"2\n3\n1\n")
    assert_finds((None, "leak", "1 id of another split"), "d")


def test_clean_keeps_the_lists_in_step():
    point = voc_object((9, 9, 9, 9))
    lay_out(LISTS | photos("JPEGImages/{}.jpg", [4]), voc(b"<annotation>"))
    write("d/Annotations/0.xml", voc_file(point, voc_object()))
    write("d/ImageSets/Main/val.txt", b"2\ngone\n3\n")
    assert report("clean", "d", "-o", "out", "--max-bad", 2)["written"] == 4
    assert read("out/Annotations/0.xml") == voc_file("\n", voc_object())
    assert [read(f"out/{name}") for name in LISTS] == [
        b"0\n",
        b"2\n3\n",
        b"0\n2\n3\n",
        b"0  1\n",
        b"4\n",
    ]
    assert_quiet("out")


def test_only_some_photos_have_masks():
    lay_out(
        masks("SegmentationClass/{}.png", [1, 3]) | {"ImageSets/Segmentation/val.txt": b"1\n3\n"},
        voc(),
    )
    assert assert_quiet("d")["records"] == 4
    report("convert", "d", "-o", "s", "--dataset-layout", "masks", "--classes", 3)
    assert shards("s")["mask"].shape == (2, 32, 48)
    report("clean", "d", "-o", "out")
    assert read("out/SegmentationClass/3.png") == read("d/SegmentationClass/3.png")
    write("d/SegmentationClass/1.png", mask("1.png", 16))
    write(
        "d/SegmentationClass/3.png",
        encoded(np.eye(32, 48, dtype="u1") * 255 + np.eye(32, 48, 3, "u1"), "PNG"),
    )
    assert found(checked("d", "--classes", 3)) == [(0, "shape-mismatch")]
    Path("d/SegmentationClass/1.png").unlink()
    assert_finds((0, "missing-part", "no mask"), "d")


def test_dedupe_drops_an_id_from_the_training_list_alone():
    lists = {"train": b"0\n1\n1\n2\n", "val": b"2\n3\n", "trainval": b"0\n1\n2\n3\n"}
    lay_out({f"ImageSets/Main/{name}.txt": ids for name, ids in lists.items()}, voc())
    assert report("clean", "d", "-o", "out", "--dedupe", "--max-bad", 1)["written"] == 4
    assert {name: read(f"out/ImageSets/Main/{name}.txt") for name in lists} == lists | {
        "train": b"0\n1\n"
    }
    assert_quiet("out", "--dedupe")
