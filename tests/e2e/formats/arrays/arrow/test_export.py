"""--to parquet and --to webdataset, read back by `datasets` and `webdataset`."""

import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import webdataset
from PIL import Image

from tests.e2e.columnar import NAMES, decoded, encoded, loaded, parquet, photos, pixels
from tests.e2e.support import refusal, report, snapshot, write


def class_folders():
    files = {}
    for i in range(30):
        name = f"{'val' if i % 5 == 0 else 'train'}/{NAMES[i % 3]}/{i}.jpg"
        files[name] = encoded(pixels(i, (24 + i, 40)), "JPEG")
        write(f"d/{name}", files[name])
    return files


def samples(folder):
    shards = sorted(map(str, Path(folder).rglob("*.tar")))
    return list(webdataset.WebDataset(shards, shardshuffle=False))


def test_parquet_keeps_the_files_their_names_and_their_classes():
    files = class_folders()
    report("convert", "d", "--to", "parquet", "-o", "out", "--shard-size", "30K", "--shuffle")
    shards = list(Path("out/data").glob("train-*"))
    assert len(shards) > 2
    assert max(shard.stat().st_size for shard in shards) <= 30 * 1024
    rows = [row for path in Path("out/data").iterdir() for row in pq.read_table(path).to_pylist()]
    assert {row["image"]["path"]: row["image"]["bytes"] for row in rows} == files
    assert all(f"/{NAMES[row['label']]}/" in row["image"]["path"] for row in rows)
    dataset = loaded("out")
    assert dataset.num_rows == {"train": 24, "val": 6}
    assert dataset["train"].features["label"].names == NAMES
    assert dataset["train"][0]["image"].width == 40
    assert report("check", "out")["findings"] == []


def test_webdataset_keeps_the_files_their_names_and_their_classes():
    files = class_folders()
    report("convert", "d", "--to", "webdataset", "-o", "out", "--shard-records", 10)
    names = ["train-000000.tar", "train-000001.tar", "train-000002.tar", "val-000000.tar"]
    assert sorted(path.name for path in Path("out").glob("*.tar")) == names
    assert Path("out/classes.txt").read_text().split() == NAMES
    rows = {json.loads(sample["json"])["file_name"]: sample for sample in samples("out")}
    assert {name: sample["jpg"] for name, sample in rows.items()} == files
    assert all(f"/{NAMES[int(sample['cls'])]}/" in name for name, sample in rows.items())
    assert report("check", "out")["records"] == 30


@pytest.mark.parametrize("target", ["parquet", "webdataset"])
def test_the_output_is_the_same_at_any_thread_count(target):
    parquet("a.parquet", photos(100))
    options = ("--to", target, "--shuffle", "--split", "train=80%,val=20%", "--shard-size", "100K")
    for threads in (1, 3):
        report("convert", "a.parquet", "-o", f"o{threads}", "--threads", threads, *options)
    assert snapshot("o1") == snapshot("o3")
    assert report("check", "o1")["records"] == 100


def test_raw_arrays_become_images_with_their_other_fields():
    x = np.stack([pixels(i).transpose(2, 0, 1) for i in range(20)])
    fields = {"weight": np.arange(20) / 4, "flags": np.eye(20, 9, dtype=bool)}
    fields["grid"] = np.arange(120, dtype=np.int16).reshape(20, 2, 3)
    np.savez("a.npz", x=x, y=np.arange(20) % 3, mask=x[:, 0] % 3, **fields)
    report("convert", "a.npz", "-o", "a.parquet")
    table = pq.read_table("a.parquet").to_pydict()
    assert np.array_equal([decoded(i["bytes"]) for i in table["image"]], x.transpose(0, 2, 3, 1))
    assert np.array_equal([decoded(i["bytes"]) for i in table["mask"]], x[:, 0] % 3)
    assert all(table[name] == values.tolist() for name, values in fields.items())
    report("convert", "a.npz", "-o", "a.tar")
    sample = next(iter(webdataset.WebDataset(["a.tar"], shardshuffle=False).decode().slice(7, 8)))
    assert (sample["cls"], sample["json"]) == (1, {"weight": 1.75})
    assert np.array_equal(sample["grid.npy"], fields["grid"][7])


def yolo():
    write("y/data.yaml", b"train: images/train\nnames: [cat, dog]\n")
    write("y/images/train/a.jpg", encoded(pixels(0, (40, 80)) // 8, "JPEG"))
    write("y/labels/train/a.txt", b"1 0.5 0.5 0.25 0.5\n0 0.25 0.25 0.5 0.5\n")
    write("y/images/train/b.png", encoded(pixels(1, (90, 40))))
    write("y/labels/train/b.txt", b"")


def test_boxes_are_kept_and_follow_the_short_side():
    yolo()
    report("convert", "y", "--to", "parquet", "-o", "out")
    train = loaded("out")["train"]
    boxes = [[30, 10, 20, 20], [0, 0, 40, 20]]
    assert list(train["objects"]) == [
        {"bbox": boxes, "category": [1, 0]},
        {"bbox": [], "category": []},
    ]
    assert train.features["objects"]["category"].feature.names == ["cat", "dog"]
    report("convert", "y", "--to", "webdataset", "-o", "small", "--resize", 20, "--fit", "short")
    first, second = samples("small")
    assert (decoded(first["jpg"]).shape, decoded(second["png"]).shape) == ((20, 40, 3), (45, 20, 3))
    assert json.loads(first["json"])["objects"]["bbox"] == (np.array(boxes) / 2).tolist()
    expected = Image.fromarray(pixels(1, (90, 40))).resize((20, 45), Image.Resampling.BILINEAR)
    assert np.abs(decoded(second["png"]).astype(int) - np.asarray(expected)).max() <= 1


def test_masks_are_mapped_and_keep_their_classes_when_resized():
    for i in range(3):
        write(f"d/images/{i}.png", encoded(pixels(i, (40, 60))))
        write(f"d/masks/{i}.png", encoded(np.tri(40, 60, i, np.uint8) * 255))
    options = ("--mask-map", "255=1", "--resize", 20, "--fit", "short")
    report("convert", "d", "--to", "parquet", "-o", "out", *options)
    mask = np.asarray(loaded("out")["train"][0]["mask"])
    assert (mask.shape, set(mask.ravel())) == ((20, 30), {0, 1})


def test_options_that_do_not_apply_are_refused():
    class_folders()
    assert "--fit short" in refusal("convert", "d", "-o", "out", "--resize", 20, "--fit", "short")
    assert "--normalize" in refusal("convert", "d", "--to", "parquet", "-o", "out", "--normalize")
    assert "several splits" in refusal("convert", "d", "-o", "one.parquet")
