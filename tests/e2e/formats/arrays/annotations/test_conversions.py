"""Conversions among the formats and to shards. pycocotools, PyYAML and ElementTree read them."""

import xml.etree.ElementTree as ET
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image, ImageOps
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO

from tests.e2e.arrays import manifest, shards
from tests.e2e.boxes import HEIGHT, WIDTH, assert_quiet, coco, coco_document, loaded, voc, yolo
from tests.e2e.folders import as_json, lay_out, photos, rng
from tests.e2e.pictures import saved
from tests.e2e.support import read, refusal, report, write

WRITTEN = "annotations/instances_train2017.json"


def boxes_in(kind, top):
    """The class and the edges of each box, by image."""
    if kind == "coco":
        data = COCO(next(Path(top, "annotations").iterdir()))
        return {
            Path(image["file_name"]).stem: [
                (
                    data.cats[a["category_id"]]["name"],
                    *a["bbox"][:2],
                    *np.add(a["bbox"][:2], a["bbox"][2:]),
                )
                for a in data.imgToAnns[key]
            ]
            for key, image in data.imgs.items()
        }
    if kind == "voc":
        return {
            path.stem: [
                (
                    o.findtext("name"),
                    *np.subtract([int(e.text) for e in o.find("bndbox")], [1, 1, 0, 0]),
                )
                for o in ET.parse(path).iter("object")
            ]
            for path in Path(top).rglob("*.xml")
        }
    names = yaml.safe_load(read(f"{top}/data.yaml"))["names"]
    return {
        path.stem: [
            (
                names[int(c)],
                (x - w / 2) * WIDTH,
                (y - h / 2) * HEIGHT,
                (x + w / 2) * WIDTH,
                (y + h / 2) * HEIGHT,
            )
            for c, x, y, w, h in np.loadtxt(path, ndmin=2)
        ]
        for path in Path(top, "labels").rglob("*.txt")
    }


@pytest.mark.parametrize(("first", "second"), list(permutations(("coco", "yolo", "voc"), 2)))
def test_boxes_survive_a_round_trip(first, second):
    document = coco_document()
    document["categories"][0]["name"] = 'no: <"猫">&\\'
    for annotation in document["annotations"]:
        annotation["bbox"] = (rng.random(4) * 12 + 3).round(2).tolist()
    expected = boxes_in("coco", coco(document))
    for source, kind, top in (("d", first, "a"), ("a", second, "b")):
        report("convert", source, "--to", kind, "-o", top)
        actual = boxes_in(kind, top)
        assert actual.keys() == expected.keys()
        for name, boxes in actual.items():
            assert [box[0] for box in boxes] == [box[0] for box in expected[name]]
            error = np.subtract([b[1:] for b in boxes], [b[1:] for b in expected[name]])
            assert abs(error).max() <= (0.502 if "voc" in (first, kind) else 0.002)
        assert report("check", top)["records"] == 4
        assert read(next(Path(top).rglob("2.jpg"))) == read("d/train2017/2.jpg")


def test_polygons_and_what_is_lost():
    document = coco_document()
    for annotation in document["annotations"]:
        annotation["segmentation"] = [[4, 6, 16, 6, 16, 12], [4, 14, 16, 22, 4, 22]]
    crowd = {"size": [HEIGHT, WIDTH], "counts": [5, 10, 1521]}
    notes = report(
        "convert", coco(document, segmentation=crowd, iscrowd=1), "--to", "yolo", "-o", "y"
    )["notes"]
    assert "run-length" in str(notes)
    assert "crowd regions" in str(notes)
    assert "polygons" not in str(notes)
    assert len(read("y/labels/train/1.txt").splitlines()) == 1
    report("convert", "y", "--to", "coco", "-o", "c")
    before, after = COCO(f"d/{WRITTEN}"), COCO("c/annotations/instances_train.json")
    masks = [data.annToRLE(data.anns[1]) for data in (before, after)]
    assert coco_masks.iou(masks[:1], masks[1:], [0])[0, 0] > 0.95
    assert "no place for the polygons" in str(
        report("convert", "d", "--to", "voc", "-o", "v")["notes"]
    )
    report("convert", "d", "--to", "coco", "-o", "again")
    again = loaded("again/annotations/instances_train.json")
    assert again["annotations"][2]["segmentation"] == crowd
    assert [(c["id"], c["name"]) for c in again["categories"]] == [(3, "cat"), (7, "dog")]


def test_poses():
    document = coco_document()
    for annotation in document["annotations"]:
        annotation["keypoints"] = [12, 8, 2, 0, 0, 0]
    report("convert", coco(document), "--to", "yolo", "-o", "y")
    assert yaml.safe_load(read("y/data.yaml"))["kpt_shape"] == [2, 3]
    assert read("y/labels/train/0.txt").split(b"\n")[0].endswith(b" 0.25 0.25 2 0 0 0")
    report("convert", "y", "--to", "coco", "-o", "c")
    assert loaded("c/annotations/instances_train.json")["annotations"][0]["keypoints"] == [
        12,
        8,
        2,
        0,
        0,
        0,
    ]


def test_a_conversion_can_make_the_splits():
    lay_out(photos("{}.jpg", range(30)) | {"all.json": as_json(coco_document(30))})
    report("convert", "d/all.json", "--to", "yolo", "-o", "y", "--split", "train=0.7,val=0.3")
    config = yaml.safe_load(read("y/data.yaml"))
    assert config == {"train": "train/images", "val": "val/images", "names": {0: "cat", 1: "dog"}}
    assert assert_quiet("y")["records"] == 30


def test_equal_names_in_two_splits_stay_apart():
    report("convert", yolo(config=None), "--to", "voc", "-o", "v")
    assert read("v/ImageSets/Main/val.txt").split() == [b"0_2", b"1_2", b"2_2", b"3_2"]
    assert read("v/JPEGImages/1_2.jpg") == read("d/images/val/1.jpg")


def test_what_cannot_be_converted():
    assert "cannot become coco" in refusal(
        "convert", lay_out(photos("a/{}.jpg"), "p"), "--to", "coco", "-o", "o"
    )
    assert "name a folder" in refusal("convert", voc(), "--to", "coco", "-o", "o.json")
    yolo()
    lay_out({"all.json": as_json(coco_document())} | {"labels/train/0.txt": b""})
    assert "--dataset-layout" in refusal("clean", "d", "-o", "o")


def test_shards_have_ragged_boxes_and_ranked_classes():
    document = coco_document()
    del document["annotations"][4:7]
    report("convert", coco(document, segmentation=[[4, 6, 16, 6, 10, 22]]), "-o", "s")
    tensors, described = shards("s"), manifest("s")
    assert [row.tolist() for row in tensors["box_labels"]] == [[0, 1], [0, 1], [], [1]]
    assert tensors["boxes"][3].ravel().tolist() == [24, 6, 36, 22]
    assert tensors["polygons"][1].ravel().tolist() == [4, 6, 16, 6, 10, 22]
    assert (described["class_names"], described["class_ids"]) == (["cat", "dog"], ["3", "7"])
    assert assert_quiet("s")["dataset"]["objects"]["count"] == 5


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("fit", ["pad", "crop", "stretch"])
def test_boxes_follow_the_pixels(orientation, fit):
    """The box marks the white part of the image, as Pillow turns it."""
    pixels = np.zeros((HEIGHT, WIDTH), "u1")
    pixels[4:20, 16:28] = 255
    exif = Image.Exif()
    exif[0x112] = orientation
    upright = ImageOps.exif_transpose(
        Image.open(write("d/0.png", saved(Image.fromarray(pixels), "PNG", exif=exif)))
    )
    left, top, right, bottom = (16, 4, 28, 20) if orientation > 4 else upright.getbbox()
    document = coco_document(1)
    document["images"][0]["file_name"] = "0.png"
    document["annotations"] = [
        document["annotations"][0] | {"bbox": [left, top, right - left, bottom - top]}
    ]
    document["annotations"][0] |= {
        "keypoints": [left, top, 2],
        "segmentation": [[left, top, right, top, right, bottom]],
    }
    write("d/a.json", as_json(document))
    report("convert", "d", "-o", "s", "--resize", "96x96", "--fit", fit)
    tensors = shards("s")
    white = Image.fromarray(tensors["data"][0].squeeze() > 127).getbbox()
    assert tensors["boxes"][0].ravel() == pytest.approx(white, abs=0.6)
    corners = tensors["boxes"][0].reshape(2, 2)
    for point in (tensors["keypoints"][0].ravel()[:2], *tensors["polygons"][0].reshape(-1, 2)):
        assert (abs(corners - point).min(0) < 0.01).all()
