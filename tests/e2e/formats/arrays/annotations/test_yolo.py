"""YOLO label files and their descriptions."""

import shutil
from pathlib import Path

import pytest
import yaml
from PIL import Image

from tests.e2e.boxes import ROW, YAML, assert_finds, assert_quiet, checked, yolo
from tests.e2e.folders import each, lay_out, photos
from tests.e2e.pictures import noise, saved
from tests.e2e.support import found, read, refusal, report, snapshot, write, zip_of

INVALID, FLAW = "annotation-invalid", "annotation-flaw"
POSE = YAML + b"kpt_shape: [2, 3]\nflip_idx: [1, 0]\n"
POSE_ROW = b"0 .5 .5 .2 .2 .5 .5 2 0 0 0\n"
POLYGON = b"0 .1 .1 .9 .1 .5 .8\n"


@pytest.mark.parametrize(
    ("rows", "rule", "words"),
    [
        (ROW + b"\n0 .5 .5 0 .2", "box-size", "labels/train/1.txt, line 3, object 1 (cat)"),
        (b"2 .5 .5 .2 .2", "label-range", "outside 0..1"),
        (b"-1 .5 .5 .2 .2", "label-range", "class -1"),
        (b"0.5 .5 .5 .2 .2", INVALID, "whole number"),
        (b"0 24 16 10 8", INVALID, "not pixels"),
        (b"0 1.02 .5 .2 .2", INVALID, "1.02"),
        (b"0 .5 .5 -.001 .2", INVALID, "width"),
        (b"0 .5 .5 1.005 .2", FLAW, "older versions"),
        (b"0 nan .5 .2 .2", INVALID, '"nan"'),
        (b"0 .5 .5 .2 .2 .93", INVALID, "confidence"),
        (b"0 .5 .5 .2", INVALID, "4 numbers"),
        (b"0,.5,.5,.2,.2", INVALID, "no commas"),
        (b"0 0,5 0,5 0,2 0,2", INVALID, "no commas"),
        (b"# cats\n" + ROW, INVALID, "no comments"),
        (b"cat .5 .5 .2 .2", INVALID, "number of its class"),
        (ROW + POLYGON, INVALID, "other rows of the file are boxes"),
        (b"0 .9 .5 .8 .2", "box-overhang", "over the edge"),
        (ROW + ROW, "box-repeated", "repeats that of object 0"),
        (b"\xef\xbb\xbf" + ROW, FLAW, "byte-order mark"),
        (ROW.decode().encode("utf-16"), INVALID, "UTF-16"),
    ],
)
def test_a_bad_row(rows, rule, words):
    assert_finds((1, rule, words), yolo(rows))


@pytest.mark.parametrize(
    "rows",
    [
        b"",
        b"\n \n",
        b"1.0\t5e-1  .5 +.2 2E-1 \r\n\r\n0 .4 .4 .1 .1",
        b"0 .9 .5 .215 .2",
        b"0 .5 .5 .2 .2\r1 .3 .3 .1 .1",
    ],
)
def test_an_ordinary_file(rows):
    assert_quiet(yolo(rows))


def test_polygons_and_poses():
    assert_quiet(yolo(b"0 .1 .1 .9 .1 .9 .9 .1 .9", usual=POLYGON))
    assert_finds((1, "box-overhang", "1.1"), yolo(b"0 .1 .1 1.1 .1 .5 .8", usual=POLYGON))
    assert found(checked(yolo(b"0 .5 .5 .2 .21 .4 .4 .1 .1"))) == [(1, FLAW), (None, FLAW)]
    assert_quiet(yolo(POSE_ROW, POSE, POSE_ROW))
    for rows, rule, words in [
        (ROW, INVALID, "`kpt_shape` asks for 11"),
        (b"0 .5 .5 .2 .2 -1 -1 0 0 0 0", INVALID, "keypoint 0"),
        (b"0 24 16 10 8 .5 .5 2 0 0 0", INVALID, "not pixels"),
        (b"0 .5 .5 .2 .2 .5 .5 7 0 0 0", FLAW, "visibility 7"),
    ]:
        assert_finds((1, rule, words), yolo(rows, POSE, POSE_ROW))


SPLITS = b"train: images/train\nval: images/val\n"


@pytest.mark.parametrize(
    ("config", "rule", "words"),
    [
        (SPLITS, INVALID, "neither `names` nor `nc`"),
        (YAML + b"nc: 3", INVALID, "`nc` is 3"),
        (SPLITS + b"names: {0: a, 2: b}", INVALID, "none with the number 1"),
        (SPLITS + b"names:\n 0: a\n 1: b\n 1: c", FLAW, "class 1 twice"),
        (SPLITS + b"names: [cat, no]", FLAW, "needs quotes"),
        (SPLITS + b"names: [cat, 010]", FLAW, "needs quotes"),
        (YAML + b"names: [a, b]", FLAW, "repeats the key"),
        (YAML + b"kpt_shape: [2, 4]", INVALID, "`kpt_shape`"),
        (YAML + b"path: /content/gone", FLAW, "does not exist"),
        (YAML.replace(b"images/val", b"C:\\data\\images\\val"), FLAW, "so images/val was read"),
        (SPLITS + b"names: [cat, dog", "syntax", "line 4"),
        (YAML + b"x: " + b"[" * 100_000, "syntax", "32 levels"),
    ],
)
def test_a_bad_description(config, rule, words):
    assert_finds((None, rule, words), yolo(config=config))


def test_a_flip_index_of_another_length():
    config = POSE.replace(b"[1, 0]", b"[0]")
    assert_finds((None, INVALID, "`flip_idx` has 1"), yolo(POSE_ROW, config, POSE_ROW))


@pytest.mark.parametrize(
    "config",
    [
        None,
        SPLITS + b"nc: 2",
        b"\xef\xbb\xbf" + YAML.replace(b"\n", b"\r\n") + b"test:  # none\r\n",
        b"path: .\ntrain: [./images/train/]\nvalidation: images/val\nnames:\n  1: 'no'\n  0: cat",
        b"train: ../images/train\nval: ../images/val\ntest: ../test/images\n"
        b"names: [a, b]\nroboflow: {a: 1}",
        YAML + b"download: |\n  open('ran', 'w')\nx: &a [1]\ny: [*a, *a]\n",
    ],
)
def test_an_ordinary_description(config):
    lay_out({"labels/train.cache": b"\x80\x04cos\nsystem\n.", "images/train/0.npy": b"x"})
    splits = assert_quiet(yolo(config=config))["dataset"]["splits"]
    assert [(split["name"], split["records"]) for split in splits] == [("train", 4), ("val", 4)]
    assert not list(Path().rglob("ran"))


def test_images_and_labels_that_do_not_pair():
    Path(yolo(), "labels/train/2.txt").unlink()
    assert_quiet("d")
    write("d/labels/train/9.txt", ROW)
    assert_finds((None, FLAW, "labels/train/9.txt"), "d")
    shutil.move("d/labels/train", "d/labels/Train")
    assert sorted(rule for _, rule in found(checked("d"))) == [FLAW, "missing-part"]
    shutil.rmtree("d")
    lay_out(photos("images/train/{}.png", [1]), yolo())
    assert_finds((2, FLAW, "same label file"), "d")
    assert report("clean", "d", "-o", "out")["written"] == 9


def test_an_image_that_is_too_small():
    write(f"{yolo()}/images/train/1.jpg", saved(Image.fromarray(noise(9, 40, 3)), "JPEG"))
    assert_finds((1, "shape-mismatch", "under 10"), "d")
    assert report("convert", "d", "--to", "coco", "-o", "c")["written"] == 8
    assert report("convert", "c", "--to", "yolo", "-o", "y", "--max-bad", 1)["written"] == 7


def test_init_states_the_layout():
    report("init", yolo())
    assert b"dataset-layout = yolo" in read("shardvet.ini")
    report("check", "d", "--config", "shardvet.ini")


def test_the_same_photo_in_two_splits():
    assert_finds(
        (None, "leak", "4 images"),
        yolo(config=YAML.replace(b"images/val", b"images/train")),
        "--exclude",
        "val",
    )
    shutil.rmtree("d")
    names = ("train/{k}/a_jpg.rf.01", "valid/{k}/a_jpg.rf.02", "valid/{k}/b_jpg.rf.03")
    for name in names:
        lay_out(
            photos(name.format(k="images") + ".jpg", [0]) | {name.format(k="labels") + ".txt": ROW}
        )
    assert_finds((None, "leak", "1 image of valid"), "d")


def test_clean_keeps_the_layout():
    lay_out(
        {"labels/val/2.txt": b"0 nan .5 .1 .1\n" + ROW, "labels/val/3.txt": b"0 .5 .5 0 0\n"},
        yolo(b"0 .5 .5 0 .2\r\n" + ROW),
    )
    expected = snapshot("d") | {"labels/train/1.txt": ROW}
    for name in ("images/val/{}.jpg", "labels/val/{}.txt"):
        del expected[name.format(2)], expected[name.format(3)]
    write("d.zip", zip_of({name: content for name, content in snapshot("d").items() if content}))
    for index, source in enumerate(("d", "d/data.yaml", "d.zip")):
        report("clean", source, "-o", f"out{index}", "--max-bad", 2)
        assert {k: v for k, v in snapshot(f"out{index}").items() if k[0] != "."} == expected


def test_the_cleaned_description_leads_to_the_cleaned_files():
    top = Path("d").resolve()
    config = f"# 猫\npath: {top}\ntrain: train.txt\nval: {top}/images/val\nnames: [猫, dog]\n"
    lines = [f"{top}/images/train/0.jpg", "./images/train/1.jpg", "images/train/2.jpg", "gone.jpg"]
    write("elsewhere/pets.yaml", config.encode())
    write(f"{yolo(b'x', config.encode())}/train.txt", "\n".join(lines).encode())
    for source, name in (("d", "data.yaml"), ("elsewhere/pets.yaml", "pets.yaml")):
        assert report("clean", source, "-o", "out", "--max-bad", 2, "--force")["written"] == 6
        expected = yaml.safe_load(config) | {"path": None, "val": "images/val"}
        assert yaml.safe_load(read(f"out/{name}")) == expected
        assert read("out/train.txt") == b"./images/train/0.jpg\nimages/train/2.jpg\n"
        assert assert_quiet("out")["records"] == 6


def test_darknet():
    files = photos("obj/{}.jpg") | each("obj/{}.txt", ROW)
    assert assert_quiet(lay_out(files))["records"] == 4
    files = {"obj.data": b"classes = 2\ntrain = data/train.txt\nnames = data/obj.names\n"}
    files |= {"train.txt": b"data/obj/0.jpg\ndata/obj/1.jpg\ndata/obj/2.jpg\ndata/obj/3.jpg\n"}
    lay_out(files | {"obj.names": b"cat\ndog\n"})
    assert assert_quiet("d")["dataset"]["classes"]["names"] == ["cat", "dog"]
    assert_finds((None, INVALID, "names 1 classes"), lay_out({"obj.names": b"cat\n"}))


def test_labels_alone():
    lay_out(each("labels/{}.txt", ROW) | {"labels/1.txt": b"0 .5 .5 0 0"})
    assert found(checked("d/labels")) == [(1, "box-size"), (None, "unchecked")]
    assert "none of the images" in refusal("convert", "d", "-o", "out", "--to", "coco")


def test_options():
    assert_finds((1, "label-range", "outside 0..1"), yolo(b"5 .5 .5 .1 .1", None), "--classes", 2)
    assert assert_quiet("d", "--classes", 2, "--exclude", "1.jpg")["records"] == 6
    assert report("check", "d", "--dataset-layout", "yolo")["dataset"]["layouts"] == ["yolo"]
    assert "schema-mismatch" in report("check", "d", "--dataset-layout", "coco", status=1)["rules"]


def test_dedupe_drops_the_line_of_an_image_that_another_line_keeps():
    def listed(*numbers):
        return "".join(f"./images/train/{n}.jpg\n" for n in numbers).encode()

    yolo(config=b"train: train.txt\nval: val.txt\nnames: [cat, dog]\n")
    shutil.rmtree("d/images/val")
    shutil.rmtree("d/labels/val")
    lay_out({"train.txt": listed(0, 1, 1, 2), "val.txt": listed(2, 3)})
    assert report("clean", "d", "-o", "out", "--dedupe", "--max-bad", 1)["written"] == 4
    assert [read("out/train.txt"), read("out/val.txt")] == [listed(0, 1), listed(2, 3)]
    assert_quiet("out", "--dedupe")
    report("clean", "d", "-o", "whole")
    assert read("whole/train.txt") == listed(0, 1, 1, 2)


def test_an_image_cannot_leave_one_of_two_splits_that_share_a_folder():
    yolo(config=YAML.replace(b"images/val", b"images/train"))
    shutil.rmtree("d/images/val")
    shutil.rmtree("d/labels/val")
    assert "its own folder" in refusal("clean", "d", "-o", "out", "--dedupe", "--max-bad", 4)
    assert not Path("out").exists()
    assert report("clean", "d", "-o", "out")["written"] == 8
