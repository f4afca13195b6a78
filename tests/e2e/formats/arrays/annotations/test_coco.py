"""COCO files. pycocotools encodes the masks, and loads what `clean` writes."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO

from tests.e2e.boxes import (
    HEIGHT,
    WIDTH,
    assert_finds,
    assert_quiet,
    checked,
    coco,
    coco_document,
    loaded,
)
from tests.e2e.folders import as_json, lay_out, photos, rng
from tests.e2e.pictures import noise, saved
from tests.e2e.support import (
    found,
    read,
    refusal,
    report,
    snapshot,
    tar_of,
    without_run,
    write,
    zip_of,
)

FILE = "annotations/instances_train2017.json"
INVALID, FLAW = "annotation-invalid", "annotation-flaw"
TRIANGLE = [4, 6, 16, 6, 10, 22]


def outlined():
    document = coco_document()
    for annotation in document["annotations"]:
        annotation["segmentation"] = [TRIANGLE]
    return document


def runs(counts, size=(HEIGHT, WIDTH)):
    return {"size": size, "counts": counts}


@pytest.mark.parametrize(
    ("changes", "rule", "words"),
    [
        ({"bbox": [4, 6, 0, 16]}, "box-size", "annotation 3 (cat): the box from (4, 6) to (4, 22)"),
        ({"bbox": [4, 6, 12, -3]}, "box-size", "no size"),
        ({"bbox": [48, 6, 12, 16]}, "box-outside", "ends at (48, 32)"),
        ({"bbox": [40, 6, 10.1, 16]}, "box-overhang", "over the edge"),
        ({"bbox": [24, 6, 12, 16]}, "box-repeated", "another class"),
        ({"bbox": [math.nan, 6, 12, 16]}, INVALID, "[NaN, 6"),
        ({"bbox": [4, 6, math.inf, 16]}, INVALID, "Infinity"),
        ({"bbox": [4, None, 12, 16]}, INVALID, "four finite numbers"),
        ({"bbox": ["4", 6, 12, 16]}, INVALID, "four finite numbers"),
        ({"bbox": []}, INVALID, "four finite numbers"),
        ({"bbox": ...}, INVALID, "absent"),
        ({"id": 7}, INVALID, "a later annotation has the same id"),
        ({"id": ...}, INVALID, 'no "id"'),
        ({"id": "a7"}, INVALID, "no number"),
        ({"category_id": 4}, "label-range", "no entry"),
        ({"category_id": "3"}, "label-range", '"3"'),
        ({"segmentation": [[1, 2, 3, 4]]}, INVALID, "4 numbers"),
        ({"segmentation": [[]]}, INVALID, "0 numbers"),
        ({"segmentation": TRIANGLE}, INVALID, "flat lists"),
        ({"segmentation": [[[1, 2], [3, 4], [5, 9]]]}, INVALID, "flat lists"),
        ({"segmentation": [[*TRIANGLE, 1]]}, INVALID, "7 numbers"),
        ({"segmentation": [TRIANGLE, [1, 2, 3, 4]]}, FLAW, "only 2 points"),
        ({"segmentation": runs([100, 100])}, INVALID, "add up to 200 pixels"),
        ({"segmentation": runs([1000, 1000])}, INVALID, "add up to 2000 pixels"),
        ({"segmentation": runs([1540, -4])}, INVALID, "0 or more"),
        ({"segmentation": runs([1536], (WIDTH, HEIGHT))}, INVALID, "32 wide and 48 high"),
        ({"segmentation": runs("0X1Xo0mNcUO")}, INVALID, "add up to 1200 pixels"),
        ({"segmentation": runs("~~")}, INVALID, '"counts"'),
        ({"keypoints": [1, 2, 2, 4]}, INVALID, "triples"),
        ({"keypoints": [1, 2, 7]}, FLAW, "visibility 7"),
    ],
)
def test_a_bad_annotation(changes, rule, words):
    assert_finds((1, rule, words), coco(outlined(), **changes))


@pytest.mark.parametrize(
    ("changes", "rule", "words"),
    [
        ({"image_id": 99}, INVALID, 'annotation 3 has the "image_id" 99'),
        ({"image_id": "11"}, INVALID, "a text never equals a number"),
        ({"id": 0}, FLAW, "the id 0"),
        ({"area": ...}, FLAW, '1 of the 8 annotations has no "area"'),
        ({"iscrowd": ...}, FLAW, '"iscrowd"'),
        ({"ignore": 1}, FLAW, "detectron2"),
        ({"segmentation": []}, FLAW, "although others do"),
    ],
)
def test_a_finding_about_the_file(changes, rule, words):
    assert_finds((None, rule, words), coco(outlined(), **changes))


@pytest.mark.parametrize(
    "changes",
    [
        {"id": 900100374545, "iscrowd": 1, "attributes": {"a": [None, True]}},
        {"id": "33", "image_id": 11.0, "category_id": 3.0, "ignore": 0},
        {"bbox": [-2, 6, 12, 28], "area": 1e-3},
        {"bbox": [24, 6, 12, 16], "segmentation": [[24, 6, 36, 6, 30, 22]]},
        {"keypoints": [0, 0, 0], "num_keypoints": 5},
        {"segmentation": runs([0, 1536])},
    ],
)
def test_an_ordinary_annotation(changes):
    assert_quiet(coco(outlined(), **changes))


def test_masks_that_pycocotools_encodes():
    document = coco_document()
    for annotation in document["annotations"]:
        mask = np.asfortranarray(
            np.random.default_rng(annotation["id"]).random((HEIGHT, WIDTH)) < 0.03, "u1"
        )
        annotation["segmentation"] = runs(coco_masks.encode(mask)["counts"].decode())
    assert b"\\\\" in as_json(document)
    assert assert_quiet(coco(document))["dataset"]["objects"]["masks"]


def test_all_bad_objects_of_an_image_are_named():
    document = coco_document()
    document["annotations"][3]["bbox"][2] = 0
    assert_finds((1, "box-size", "also applies to annotation 4"), coco(document, bbox=[1, 1, 0, 0]))


@pytest.mark.parametrize(
    ("changes", "rule", "words"),
    [
        ({"width": 64}, "shape-mismatch", "64 wide"),
        ({"width": HEIGHT, "height": WIDTH}, "shape-mismatch", "32 wide and 48 high"),
        ({"width": "48"}, INVALID, '"width"'),
        ({"file_name": "9.jpg"}, "missing-part", "not in train2017"),
        ({"file_name": "1.JPG"}, "missing-part", "similar name is train2017/1.jpg"),
        ({"file_name": "x\\1.jpg"}, "missing-part", "similar name is train2017/1.jpg"),
        ({"file_name": "../../secret.jpg"}, "missing-part", "not in train2017"),
    ],
)
def test_a_bad_image(changes, rule, words):
    document = coco_document()
    document["images"][1] |= changes
    write("secret.jpg", saved(Image.fromarray(noise(HEIGHT, WIDTH)), "JPEG"))
    (first, *_) = checked(coco(document))["findings"]
    assert (first["record"], first["rule"]) == (1, rule)
    assert words in first["message"]


def test_an_image_is_decoded():
    path = Path(coco(), "train2017/2.jpg")
    path.write_bytes(path.read_bytes()[:-300])
    assert [record for record, _ in found(report("check", "d", status=1))] == [2]


def test_repeated_ids_of_images_and_categories():
    document = coco_document()
    document["images"][3]["id"] = 10
    document["annotations"] = document["annotations"][:6]
    assert found(checked(coco(document))) == [(0, INVALID), (3, INVALID)]
    document = coco_document()
    document["categories"].append({"id": 3, "name": "owl"})
    assert_finds((None, INVALID, '"cat" and "owl" both have the id 3'), coco(document))


def test_the_size_of_a_turned_photo():
    exif = Image.Exif()
    exif[0x112] = 6
    coco()
    write("d/train2017/1.jpg", saved(Image.fromarray(noise(WIDTH, HEIGHT, 3)), "JPEG", exif=exif))
    assert found(checked("d")) == [(1, "exif-rotation"), (1, FLAW)]


def test_crowds_everywhere():
    document = coco_document()
    for annotation in document["annotations"]:
        annotation["iscrowd"] = 1
    assert_finds((None, FLAW, "skip nearly all"), coco(document))


@pytest.mark.parametrize(
    ("change", "rule", "words"),
    [
        (lambda text: text[:-40], "truncated", "the JSON ends in line"),
        (lambda text: text.replace(b"100", b"100,", 1), "syntax", "a key in double quotes"),
        (lambda text: text.replace(b'"dog"', b'"d\xf6g"'), "syntax", "UTF-8"),
        (lambda text: text.replace(b'"0.jpg"', b'"c:\\x.jpg"'), "syntax", "backslash"),
        (lambda text: text + text, "syntax", "the end of the file"),
        (lambda text: text.replace(b"100", b"[" * 100_000, 1), "syntax", "64 levels"),
        (lambda text: b"\xef\xbb\xbf" + text, INVALID, "byte-order mark"),
        (lambda text: text.decode().encode("utf-16"), "syntax", "UTF-16"),
    ],
)
def test_a_damaged_file(change, rule, words):
    content = change(json.dumps(coco_document(), indent=1).encode())
    with pytest.raises((ValueError, RecursionError)):
        json.loads(content.decode())
    assert_finds((None, rule, words), Path(coco(content), FILE))
    report("clean", "d", "-o", "out", status=0 if rule == INVALID else 1)


def test_keys_in_any_order_and_a_file_of_many_windows():
    document = coco_document(3000)
    rng.shuffle(document["annotations"])
    document["annotations"][4321]["bbox"][3] = 0
    document = {"info": None, "x": list(range(100_000))} | dict(reversed(document.items()))
    write("a.json", json.dumps(document, indent=2).encode())
    record = document["annotations"][4321]["image_id"] - 10
    assert found(checked("a.json")) == [(record, "box-size"), (None, "unchecked")]
    one, two = (report("check", "a.json", "--threads", n, status=1) for n in (1, 2))
    assert without_run(one) == without_run(two)
    report("clean", "a.json", "-o", "out")
    del document["annotations"][4321]
    assert loaded("out/a.json") == document


@pytest.mark.parametrize(
    ("file", "images", "prefix"),
    [
        (FILE, "train2017", ""),
        ("annotations/instances_train.json", "images/train", ""),
        ("train/_annotations.coco.json", "train", ""),
        ("annotations.json", "JPEGImages", "JPEGImages/"),
        ("labels.json", "data/a b", "a b/"),
    ],
)
def test_the_images_are_found(file, images, prefix):
    document = coco_document()
    for image in document["images"]:
        image["file_name"] = prefix + image["file_name"]
    files = photos(images + "/{}.jpg") | {file: as_json(document)}
    lay_out(files)
    write("d.zip", zip_of({f"top/{name}": content for name, content in files.items()}))
    write("d.tar", tar_of(files))
    for index, source in enumerate(("d", f"d/{file}", "d.zip", "d.tar")):
        assert assert_quiet(source)["records"] == 4
        report("clean", source, "-o", f"out{index}")
        assert assert_quiet(f"out{index}")["records"] == 4
    assert all(read(f"out0/{n}") == read(f"out2/top/{n}") == c for n, c in files.items())


def test_images_elsewhere():
    shutil.move(f"{coco()}/train2017", "photos")
    assert_finds((None, "unchecked", "only the annotations were checked"), "d")
    assert "--root" in refusal("convert", "d", "-o", "s")
    assert_quiet("d", "--root", "photos")
    assert "photos" in refusal("clean", "d", "--root", "photos", "-o", "photos", "--force")


def test_two_folders_that_fit_are_not_guessed():
    lay_out(photos("{f}/{}.jpg", f=("day", "night")) | {"a/x.json": as_json(coco_document())})
    assert "--root" in refusal("check", "d")
    assert report("check", "d", "--root", "d/day", "--exclude", "night")["records"] == 4


def test_the_relatives_of_an_instance_file():
    images = coco_document()["images"]
    captions = [{"id": 1, "image_id": 10, "caption": "A cat."}]
    coco()
    write(
        "d/annotations/captions_train2017.json",
        as_json({"images": images, "annotations": captions}),
    )
    lay_out(
        photos("test2017/{}.jpg")
        | {"annotations/image_info_test2017.json": as_json({"images": images})}
    )
    assert assert_quiet("d")["records"] == 12
    report("clean", "d", "-o", "out")
    assert {k: v for k, v in snapshot("out").items() if k[0] != "."} == snapshot("d")
    assert "annotate the same images" in refusal("convert", "d", "-o", "s")
    write("results.json", as_json([{"image_id": 1, "category_id": 1, "score": 0.5}]))
    assert "a model's detections" in refusal("check", "results.json")


def test_splits_must_agree_on_their_classes():
    other = coco_document()
    other["categories"][0]["name"] = "owl"
    lay_out(photos("val2017/{}.jpg") | {"annotations/instances_val2017.json": as_json(other)})
    assert_finds((None, "class-mismatch", 'class 1 is "owl"'), coco())
    report("convert", "d", "-o", "s", status=1)
    write("names.txt", b"owl\ncat\ndog\n")
    report("convert", "d", "-o", "y", "--to", "yolo", "--class-names", "names.txt")
    assert [row[0] for row in Path("y/labels/val/0.txt").read_text().splitlines()] == ["1", "0"]


def test_clean_drops_objects_where_that_is_safe():
    document = coco_document()
    annotations = document["annotations"]
    annotations[0]["bbox"][2] = 0
    annotations[2]["bbox"][0] = math.nan
    annotations[4]["bbox"][0] = 100
    annotations.append(annotations[7] | {"id": 50, "image_id": 99})
    result = report("clean", coco(document), "-o", "out", "--max-bad", 2)
    assert result["written"] == 3
    cleaned = COCO(f"out/{FILE}")
    assert cleaned.dataset == document | {
        "images": [document["images"][i] for i in (0, 2, 3)],
        "annotations": [annotations[i] for i in (1, 5, 6, 7)],
    }
    assert sorted(path.name for path in Path("out/train2017").iterdir()) == [
        "0.jpg",
        "2.jpg",
        "3.jpg",
    ]
    assert_quiet("out")
    strict = report("clean", "d", "-o", "strict", "--max-bad", 4, "--deny", "object-dropped")
    assert strict["written"] == 1
