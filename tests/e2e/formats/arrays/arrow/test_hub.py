"""Hugging Face's features and folders."""

import json
import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from tests.e2e.arrays import manifest
from tests.e2e.columnar import (
    CLASS,
    FILE,
    IMAGE,
    NAMES,
    encoded,
    hub,
    loaded,
    parquet,
    photos,
    pixels,
    rules,
    tensors,
    with_features,
)
from tests.e2e.support import found, read, report, write

CUT = {"bytes": encoded(pixels(0))[:200], "path": "cut.png"}
CARD = """---
dataset_info:
  splits:
  - name: train
    num_bytes: 1
    num_examples: {}
  - name: test
    num_bytes: 1
    num_examples: 5
configs:
- config_name: default
  data_files:
  - split: train
    path: data/train-*
  - split: test
    path: data/test-*
---
# Pets, für alle
"""


def repository(stated=30, **changes):
    for number in range(3):
        table = photos(10, 10 * number, **(changes if number == 1 else {}))
        parquet(f"d/data/train-0000{number}-of-00003.parquet", table)
    parquet("d/data/test-00000-of-00001.parquet", photos(5, 50, label=dict.fromkeys(range(5), -1)))
    write("d/README.md", CARD.format(stated).encode())


def test_what_datasets_writes_is_understood_and_converted():
    datasets = hub()
    features = datasets.Features(
        photo=datasets.Image(),
        mask=datasets.Image(),
        animal=datasets.ClassLabel(names=NAMES),
        board=datasets.Array3D((2, 3, 4), "float32"),
    )
    images = [pixels(i) for i in range(12)]
    masks = [np.full((24, 32), i % 3, np.uint8) for i in range(12)]
    boards = np.random.default_rng(0).random((12, 2, 3, 4), np.float32)
    columns = {"photo": images, "mask": masks, "animal": [0, 1, 2] * 4, "board": boards}
    dataset = datasets.Dataset.from_dict(columns, features)
    dataset.to_parquet("a.parquet")
    dataset.save_to_disk("saved")
    for name in ("a.parquet", "saved"):
        document = report("convert", name, "-o", "out", "--force")
        assert (document["findings"], manifest()["class_names"]) == ([], NAMES)
        shard = tensors("out")
        for key, values in {"data": images, "mask": masks, "board": boards}.items():
            assert np.array_equal(shard[key], values)
        assert shard["label"].tolist() == [0, 1, 2] * 4


@pytest.mark.parametrize(
    ("change", "rule", "status"),
    [
        ({"image": {4: CUT}}, "truncated", 1),
        ({"image": {4: {"bytes": b"", "path": None}}}, "image-corrupt", 1),
        ({"image": {4: {"bytes": None, "path": None}}}, "missing-part", 1),
        ({"image": {4: {"bytes": None, "path": "/home/nobody/a.png"}}}, "missing-part", 1),
        ({"image": {4: {"bytes": None, "path": "https://a.invalid/a.png"}}}, "unread-data", 1),
        ({"image": {4: None}}, "blank-cell", 0),
        ({"label": {4: None}}, "blank-cell", 0),
        ({"label": {4: 3}}, "label-range", 1),
        ({"label": {4: -1}}, "label-range", 1),
    ],
)
def test_a_bad_row_is_found(change, rule, status):
    document = report("check", parquet("train.parquet", photos(**change)), status=status)
    assert found(document) == [(4, rule)]


def test_an_image_may_be_a_path_beside_the_file():
    write("d/pictures/a.png", encoded(pixels(99)))
    parquet("d/a.parquet", photos(image={4: {"bytes": None, "path": "pictures/a.png"}}))
    report("convert", "d/a.parquet", "-o", "out")
    assert np.array_equal(tensors("out")["data"][4], pixels(99))


def test_every_column_of_classes_is_checked():
    table = photos(4).append_column("kind", [[0, -1, 3, 2]])
    table = table.append_column("tags", [[[0, 1], [], [2], [5]]])
    tags = {"feature": CLASS, "_type": "Sequence"}
    parquet("a.parquet", with_features(table, image=IMAGE, label=CLASS, kind=CLASS, tags=tags))
    for options in ((), ("--label", "tags")):
        document = report("check", "a.parquet", *options, status=1)
        assert found(document)[:2] == [(2, "label-range"), (3, "label-range")]


def test_a_sound_repository_passes_with_its_unlabelled_test_split():
    repository()
    document = report("check", "d")
    assert (document["records"], document["findings"], document["unread"]) == (35, [], [])


@pytest.mark.parametrize(
    ("table", "rule", "status"),
    [
        (photos(10, names=["dog", "cat", "owl"]), "schema-mismatch", 1),
        (photos(10).append_column("extra", [[1] * 10]), "schema-mismatch", 1),
        (photos(10).drop_columns("label"), "schema-mismatch", 1),
        (photos(10).replace_schema_metadata(None), "hard-to-load", 0),
    ],
)
def test_a_shard_that_differs_is_found(table, rule, status):
    repository()
    parquet("d/data/train-00001-of-00003.parquet", table)
    assert rules(report("check", "d", status=status)) == {rule}


def test_faults_of_the_whole_folder_are_found():
    repository(stated=31)
    assert rules(report("check", "d", status=1)) == {"count-mismatch"}
    os.remove("d/README.md")
    parquet("d/data/train-00000-of-00002.parquet", photos(3, 70))
    assert rules(report("check", "d", status=1)) == {"shard-stray"}
    os.remove("d/data/train-00000-of-00002.parquet")
    assert report("check", "d", "--exclude", "train-00000-*")["findings"] == []
    parquet("d/data/train-00001-of-00003.parquet", photos(0))
    assert rules(report("check", "d")) == {"hard-to-load"}
    os.remove("d/data/train-00001-of-00003.parquet")
    assert "such as number 1" in report("check", "d", status=1)["findings"][0]["message"]
    twice = parquet("a.parquet", photos(names=["a", "b", "a"]))
    assert "repeated-name" in rules(report("check", twice, status=1))


@pytest.mark.parametrize("lost", [1, 10])
def test_a_cleaned_repository_loads_with_its_features_and_its_card(lost):
    repository(image=dict.fromkeys(range(lost), CUT))
    report("clean", "d", "-o", "out", "--max-bad", "50%")
    assert read("out/README.md").decode() == CARD.format(30 - lost)
    assert report("check", "out")["findings"] == []
    train = loaded("out")["train"]
    assert train.features == hub().Features.from_arrow_schema(photos().schema)
    kept = [*range(10), *range(10 + lost, 30)]
    assert [np.asarray(image).tolist() for image in train["image"]] == [
        pixels(i).tolist() for i in kept
    ]
    report("clean", "d", "-o", "out", "--max-bad", "50%", "--force")


def test_a_saved_dataset_is_cleaned_and_its_caches_are_left_out():
    datasets = hub()
    info = datasets.DatasetInfo(splits={"train": {"name": "train", "num_examples": 9}})
    train = datasets.Dataset(photos(9, image=dict.fromkeys([0, 1, 2, 7], CUT)), info)
    whole = datasets.DatasetDict(train=train, test=datasets.Dataset(photos(4, 30)))
    whole.save_to_disk("d", num_shards={"train": 3, "test": 1})
    write("d/train/cache-1a2b.arrow", read("d/test/data-00000-of-00001.arrow"))
    assert report("clean", "d", "-o", "out", "--max-bad", "50%")["records"] == 13
    again = datasets.load_from_disk("out")
    assert (list(again["train"]["label"]), again["train"].features) == (
        [0, 1, 2, 0, 2],
        train.features,
    )
    assert again["train"].info.splits["train"].num_examples == 5
    os.remove("out/test/data-00000-of-00001.arrow")
    assert rules(report("check", "out", status=1)) == {"shard-missing"}


CORNERS = [[[2, 3, 12, 9], [20, 10, 31, 23]], [], [[0, 0, 32, 24]], [[25, 2, 28, 6]]]


def detection(form, as_structs=False, corners=CORNERS):
    def box(left, top, right, bottom):
        size = [right - left, bottom - top]
        middle = [(left + right) / 64, (top + bottom) / 48, size[0] / 32, size[1] / 24]
        return {"xyxy": [left, top, right, bottom], "xywh": [left, top, *size], "cxcywh": middle}

    rows = [[{"bbox": box(*b)[form], "category": b[0] % 3} for b in row] for row in corners]
    lists = [{key: [o[key] for o in row] for key in ("bbox", "category")} for row in rows]
    return rows if as_structs else lists


def with_objects(objects):
    table = photos(len(objects)).drop_columns("label").append_column("objects", [objects])
    return with_features(table, image=IMAGE, objects={"category": [CLASS]})


@pytest.mark.parametrize("as_structs", [False, True])
@pytest.mark.parametrize("form", ["xyxy", "xywh", "cxcywh"])
@pytest.mark.parametrize("container", ["parquet", "jsonl"])
def test_the_form_of_the_boxes_is_found(container, form, as_structs):
    objects = detection(form, as_structs)
    if container == "parquet":
        parquet("d/a.parquet", with_objects(objects))
    else:
        image_folder([{"objects": row} for row in objects])
    assert report("convert", "d", "-o", "out")["findings"] == []
    shard = tensors("out")
    assert np.allclose(shard["boxes"], np.ravel([box for row in CORNERS for box in row]))
    assert shard["box_labels"].tolist() == [2, 2, 0, 1]


def test_faults_of_boxes_are_found():
    objects = detection("xywh") * 3
    objects[2] = {"bbox": [[1, 1, 0, 5]], "category": [0]}
    objects[3] = {"bbox": [[1, 1, 5, 5]], "category": [0, 1]}
    objects[6] = {"bbox": [[1, 1, 5, 5]], "category": [3]}
    objects[7] = {"bbox": [[1, 1, 5]], "category": []}
    document = report("check", parquet("a.parquet", with_objects(objects)), status=1)
    invalid = "annotation-invalid"
    assert found(document) == [(2, "box-size"), (3, invalid), (6, "label-range"), (7, invalid)]


def test_boxes_that_fit_two_forms_are_not_guessed_in_silence():
    parquet("a.parquet", with_objects(detection("xyxy", corners=[[[1, 1, 9, 9]]])))
    assert "--box-format" in report("check", "a.parquet")["findings"][0]["message"]
    assert report("convert", "a.parquet", "-o", "out", "--box-format", "xyxy")["findings"] == []
    assert tensors("out")["boxes"].tolist() == [1, 1, 9, 9]


def image_folder(rows, kind="jsonl"):
    rows = [{"file_name": f"sub/{i}.png"} | row for i, row in enumerate(rows)]
    for i in range(len(rows)):
        write(f"d/train/sub/{i}.png", encoded(pixels(i)))
    if kind == "parquet":
        return parquet("d/train/metadata.parquet", pa.Table.from_pylist(rows))
    return write("d/train/metadata.jsonl", "\n\n".join(map(json.dumps, rows)).encode())


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_an_image_folder_with_metadata_is_checked_and_cleaned(kind):
    image_folder([{"text": f"photo {i}", "label": NAMES[i % 3]} for i in range(8)], kind)
    assert report("check", "d")["findings"] == []
    os.remove("d/train/sub/2.png")
    write("d/train/sub/5.png", CUT["bytes"])
    write("d/train/sub/extra.png", encoded(pixels(50)))
    document = report("clean", "d", "-o", "out", "--max-bad", "50%")
    assert found(document)[:2] == [(2, "missing-part"), (5, "truncated")]
    assert document["unread"][0]["examples"] == ["d/train/sub/extra.png"]
    train = loaded("imagefolder", data_dir="out")["train"]
    assert list(train["text"]) == [f"photo {i}" for i in (0, 1, 3, 4, 6, 7)]
    assert np.array_equal(train[2]["image"], pixels(3))
    assert len(list(Path("out").rglob("*.png"))) == 6


def test_a_file_that_is_named_twice_is_a_warning():
    image_folder([{"text": "a"}, {"file_name": "sub/0.png", "text": "b"}])
    assert "repeated-name" in rules(report("check", "d"))


def test_bare_image_bytes_are_images():
    images = [encoded(pixels(i), "JPEG") for i in range(6)]
    images[3] = images[3][:300]
    table = pa.table({"jpg": images, "file": pa.array([None] * 6, FILE)})
    assert found(report("check", parquet("a.parquet", table), status=1)) == [(3, "truncated")]
