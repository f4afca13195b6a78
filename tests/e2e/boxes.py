"""Builds small COCO, YOLO and VOC datasets, whose images are 48 wide and 32 high."""

import json
from pathlib import Path

from tests.e2e.folders import as_json, each, lay_out, photos
from tests.e2e.support import found, run

WIDTH, HEIGHT = 48, 32
COUNT = 4
YAML = b"train: images/train\nval: images/val\nnames: [cat, dog]\n"
ROW = b"1 0.5 0.5 0.25 0.5\n"


def coco_document(count=COUNT):
    """Each image has a cat and a dog. Annotations 3 and 4 are those of record 1."""
    return {
        "images": [
            {"id": i + 10, "file_name": f"{i}.jpg", "width": WIDTH, "height": HEIGHT}
            for i in range(count)
        ],
        "annotations": [
            {"id": i + 1, "image_id": i // 2 + 10, "category_id": (3, 7)[i % 2]}
            | {"bbox": [4 + 20 * (i % 2), 6, 12, 16], "area": 100, "iscrowd": 0}
            for i in range(2 * count)
        ],
        "categories": [{"id": 7, "name": "dog"}, {"id": 3, "name": "cat"}],
    }


def coco(document=None, **changes):
    """Changes annotation 3, or removes its keys that are set to `...`."""
    document = document or coco_document()
    if changes:
        merged = document["annotations"][2] | changes
        document["annotations"][2] = {k: v for k, v in merged.items() if v is not ...}
    content = document if isinstance(document, bytes) else as_json(document)
    return lay_out(photos("train2017/{}.jpg") | {"annotations/instances_train2017.json": content})


def yolo(rows=ROW, config=YAML, usual=ROW):
    """Record 1 of train gets the rows."""
    files = photos("images/{s}/{}.jpg", s=("train", "val"))
    files |= each("labels/{s}/{}.txt", usual, s=("train", "val"))
    return lay_out(files | {"labels/train/1.txt": rows} | ({"data.yaml": config} if config else {}))


def voc_object(box=(5, 7, 16, 22), name="cat", more=""):
    sides = "".join(
        f"<{k}>{v}</{k}>" for k, v in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=False)
    )
    return f"<object><name>{name}</name>{more}<bndbox>{sides}</bndbox></object>\n"


def voc_file(*objects, size=(WIDTH, HEIGHT)):
    sides = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>" if size else ""
    return f"<annotation>{sides}\n{''.join(objects)}</annotation>\n".encode()


def voc(content=None):
    """Record 1 gets the content."""
    files = photos("JPEGImages/{}.jpg") | each("Annotations/{}.xml", voc_file(voc_object()))
    return lay_out(files | ({} if content is None else {"Annotations/1.xml": content}))


def checked(*arguments):
    """The report of a check, whatever its verdict, which must follow from its findings."""
    document = json.loads(run("check", *arguments, "--json").stdout)
    has_errors = any(finding["severity"] == "error" for finding in document["findings"])
    assert document["verdict"] == ("fail" if has_errors else "pass")
    return document


def only_finding(*arguments):
    """The record, the rule and the message."""
    document = checked(*arguments)
    assert len(document["findings"]) == 1, document["findings"]
    return (*found(document)[0], document["findings"][0]["message"])


def assert_finds(expected, *arguments):
    record, rule, message = only_finding(*arguments)
    assert (record, rule) == expected[:2], message
    assert expected[2] in message


def assert_quiet(*arguments):
    document = checked(*arguments)
    assert (document["findings"], document["unread"]) == ([], [])
    return document


def loaded(path):
    return json.loads(Path(path).read_text())
