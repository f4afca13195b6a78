"""Folders as people lay them out are understood, or refused with the option that settles them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from tests.e2e.folders import (
    ANIMALS,
    as_json,
    each,
    encoded,
    lay_out,
    mask,
    masks,
    npy,
    photo,
    photos,
    rng,
    table,
)
from tests.e2e.support import found, refusal, report, tar_of, text, write, zip_of

SPLITS = ("train", "val")
WNIDS = ("n01440764", "n01443537")
CLASSES, MASKS, TABLE, PLAIN = ["class-folders"], ["masks"], ["table"], ["images"]
ARRAYS = ["array-files"]


def ids(pattern, numbers=range(4)):
    return [(pattern.format(i), i % 2) for i in numbers]


def arrays(pattern, shape, numbers=range(4), **choices):
    return each(pattern, lambda _: npy(rng.random(shape, dtype="f4")), numbers, **choices)


def drawing(_):
    return encoded(
        np.kron(rng.permutation(6).reshape(2, 3) % 3 * 99, np.ones((16, 16))).astype("u1"), "PNG"
    )


# Each has its files, and then the layouts, the records of each split, and the classes.
UNDERSTOOD = {
    "classes": (photos("{c}/{}.jpg", c=ANIMALS), CLASSES, {"": 12}, ANIMALS),
    "wrapped classes": (photos("archive/pets/{c}/{}.jpg", c=ANIMALS), CLASSES, {"": 12}, ANIMALS),
    "classes beside examples": (
        photos("Dataset/{c}/{}.jpg", c=ANIMALS) | photos("Examples/{}.jpg", range(5)),
        CLASSES,
        {"": 12},
        ANIMALS,
    ),
    "classes beside a repository": (
        photos("pets/{s}/{c}/{}.jpg", s=SPLITS, c=ANIMALS)
        | photos("assets/{}.png")
        | {"train.py": b"pass\n", "README.md": b"Pets\n", "runs/results.csv": b"epoch,loss\n1,2\n"},
        CLASSES,
        {"train": 12, "val": 12},
        ANIMALS,
    ),
    "doubled split folders": (
        photos("{s}/{s}/{c}/{}.jpg", s=("seg_train", "seg_test"), c=ANIMALS)
        | photos("seg_pred/seg_pred/{}.jpg"),
        CLASSES,
        {"seg_pred": 4, "seg_test": 12, "seg_train": 12},
        ANIMALS,
    ),
    "retrieval": (
        photos("{s}/{}.jpg", s=("bounding_box_test", "bounding_box_train", "query")),
        PLAIN,
        {"bounding_box_test": 4, "bounding_box_train": 4, "query": 4},
        None,
    ),
    "classes with a folder of images each": (
        photos("train/{c}/images/{}.JPEG", c=WNIDS),
        CLASSES,
        {"train": 8},
        WNIDS,
    ),
    "a class named train": (
        photos("{c}/{}.jpg", c=("bus", "car", "train")),
        CLASSES,
        {"": 12},
        ("bus", "car", "train"),
    ),
    "faces with and without masks": (
        photos("{c}/{}.png", c=("with_mask", "without_mask")),
        CLASSES,
        {"": 8},
        ("with_mask", "without_mask"),
    ),
    "a class named mask": (
        photos("{c}/{}.png", c=("face", "mask")),
        CLASSES,
        {"": 8},
        ("face", "mask"),
    ),
    "classes that mention images": (
        photos("{c}/{}.jpg", c=("cat_images", "dog_images")),
        CLASSES,
        {"": 8},
        ("cat_images", "dog_images"),
    ),
    "classes of drawings": (each("{c}/{}.png", drawing, c="ab"), CLASSES, {"": 8}, ("a", "b")),
    "ImageNet": (
        photos("train/{c}/{c}_{}.JPEG", c=WNIDS) | photos("val/ILSVRC2012_val_0000000{}.JPEG"),
        CLASSES,
        {"train": 8, "val": 4},
        WNIDS,
    ),
    "ImageNet's tars": (
        {
            "ILSVRC2012_img_train.tar": tar_of(
                {f"{c}.tar": tar_of(photos(c + "_{}.JPEG")) for c in WNIDS}
            ),
            "ILSVRC2012_img_val.tar": tar_of(photos("ILSVRC2012_val_0000000{}.JPEG")),
        },
        PLAIN + CLASSES,
        {"train": 8, "ILSVRC2012_img_val": 4},
        WNIDS,
    ),
    "flat photos": (photos("{}.jpg"), PLAIN, {"": 4}, None),
    "one folder of images": (photos("JPEGImages/{}.jpg"), PLAIN, {"": 4}, None),
    "faces": (photos("img_align_celeba/{}.jpg"), PLAIN, {"": 4}, None),
    "numbered folders of images": (photos("images_00{c}/{}.png", c="12"), PLAIN, {"": 8}, None),
    "two domains": (
        photos("{s}/{}.jpg", s=("trainA", "trainB", "testA", "testB")),
        PLAIN,
        {"testA": 4, "testB": 4, "trainA": 4, "trainB": 4},
        None,
    ),
    "low and high resolution": (photos("{c}/{}.png", c=("LR", "HR")), PLAIN, {"": 8}, None),
    "photos as targets": (photos("{c}/{}.png", c=("input", "target")), PLAIN, {"": 8}, None),
    "images and masks": (photos("images/{}.jpg") | masks("masks/{}.png"), MASKS, {"": 4}, 3),
    "image and label": (
        photos("train/image/{}.png") | masks("train/label/{}.png") | photos("test/{}.png"),
        MASKS,
        {"test": 4, "train": 4},
        3,
    ),
    "SegNet's CamVid": (
        photos("{s}/{}.png", s=SPLITS) | masks("{s}annot/{}.png", s=SPLITS),
        MASKS,
        {"train": 4, "val": 4},
        3,
    ),
    "Kaggle's CamVid": (
        photos("{s}/0001TP_{}.png", s=SPLITS)
        | masks("{s}_labels/0001TP_{}_L.png", s=SPLITS)
        | {"class_dict.csv": b"name,r,g,b\nsky,0,0,0\n"},
        MASKS,
        {"train": 4, "val": 4},
        3,
    ),
    "prepped": (
        photos("dataset1/images_prepped_{s}/{}.png", s=("train", "test"))
        | masks("dataset1/annotations_prepped_{s}/{}.png", s=("train", "test")),
        MASKS,
        {"images_prepped_test": 4, "images_prepped_train": 4},
        3,
    ),
    "ADE20K": (
        photos("images/{s}/ADE_{}.jpg", s=("training", "validation"))
        | masks("annotations/{s}/ADE_{}.png", s=("training", "validation")),
        MASKS,
        {"training": 4, "validation": 4},
        3,
    ),
    "Carvana": (
        photos("train/car_0{}.jpg") | masks("train_masks/car_0{}_mask.gif"),
        MASKS,
        {"train": 4},
        3,
    ),
    "Penn-Fudan": (
        photos("PNGImages/Ped{}.png") | masks("PedMasks/Ped{}_mask.png"),
        MASKS,
        {"": 4},
        3,
    ),
    "ISIC": (
        photos("Task1-2_Training_Input/ISIC_{}.jpg")
        | masks("Task1_Training_GroundTruth/ISIC_{}_segmentation.png"),
        MASKS,
        {"": 4},
        3,
    ),
    "masks with a prefix": (
        photos("imgs/img_{}.png") | masks("gt/mask_{}.png") | photos("cover{}.png", [1]),
        MASKS,
        {"": 4},
        3,
    ),
    "masks among their images": (
        photos("patient{c}/{c}_{}.tif", c="ab") | masks("patient{c}/{c}_{}_mask.tif", c="ab"),
        MASKS,
        {"": 8},
        3,
    ),
    "PNG masks beside JPEGs": (photos("{}.jpg") | masks("{}.png"), MASKS, {"": 4}, 3),
    "masks under no usual name": (photos("A/{}.png") | masks("B/{}.png"), MASKS, {"": 4}, 3),
    "masks as arrays": (photos("images/{}.png") | masks("labels/{}.npy"), MASKS, {"": 4}, 3),
    "masks and lists of names": (
        photos("JPEGImages/a{}.jpg")
        | masks("SegmentationClass/a{}.png")
        | {"ImageSets/Segmentation/train.txt": b"a0\na1\na2\na3\n"},
        MASKS,
        {"train": 4},
        3,
    ),
    "Kaggle": (
        photos("train_images/p{}.jpg")
        | photos("test_images/p{}.jpg", range(9))
        | {"train.csv": table(("id", "label"), ids("p{}"))}
        | {"sample_submission.csv": table(("id", "label"), ids("p{}", range(9)))},
        TABLE,
        {"test_images": 9, "train": 4},
        2,
    ),
    "Kaggle with numbers for ids": (
        photos("{s}/{s}/{}.png", s=("train", "test"))
        | {"trainLabels.csv": table(("id", "label"), [(i, "ab"[i % 2]) for i in range(4)])},
        TABLE,
        {"test": 4, "train": 4},
        ("a", "b"),
    ),
    "Kaggle with a table for each split": (
        photos("images/{s}_{}.jpg", s=("Train", "Test"))
        | {"train.csv": table(("image_id", "target"), ids("Train_{}.jpg"))}
        | {"test.csv": table(("image_id",), [(f"Test_{i}.jpg",) for i in range(4)])},
        TABLE,
        {"test": 4, "train": 4},
        2,
    ),
    "a table over two folders": (
        photos("part_1/ISIC_{}.jpg")
        | photos("part_2/ISIC_{}.jpg", range(4, 8))
        | {"metadata.csv": table(("image_id", "label"), ids("ISIC_{}", range(8)))},
        TABLE,
        {"": 8},
        2,
    ),
    "a table in a folder of its own": (
        photos("images/{}.jpg")
        | {"annotations/labels.csv": table(("file", "class"), ids("{}.jpg"), ";")},
        TABLE,
        {"": 4},
        2,
    ),
    "a table whose paths start above it": (
        photos("images/{}.jpg") | {"list.csv": table(("path", "label"), ids("d/images/{}.jpg"))},
        TABLE,
        {"": 4},
        2,
    ),
    "Caffe's lists": (
        photos("{s}/x {}.jpg", s=SPLITS)
        | {f"{split}.txt": table(None, ids("x {}.jpg"), " ") for split in SPLITS},
        TABLE,
        {"train": 4, "val": 4},
        2,
    ),
    "arrays": (arrays("{}.npy", (16, 16, 3)), ARRAYS, {"": 4}, None),
    "spectrograms in classes": (
        arrays("{c}/clip{}.npy", (20, 33), c=ANIMALS),
        ARRAYS + CLASSES,
        {"": 12},
        ANIMALS,
    ),
    "arrays and masks": (
        photos("images/{}.npy") | masks("masks/{}.npy"),
        ARRAYS + MASKS,
        {"": 4},
        3,
    ),
    "batches": (arrays("shard_{}.npy", (50, 8, 3)), ["data-files"], {"": 200}, None),
    "batches of runs": (arrays("run{c}/{}.npy", (5, 7), c="12"), ["data-files"], {"": 40}, None),
}


def understood(document):
    dataset = document["dataset"]
    splits = {split["name"]: split["records"] for split in dataset["splits"]}
    classes = dataset["classes"] and (
        tuple(dataset["classes"]["names"]) or dataset["classes"]["count"]
    )
    return dataset["layouts"], splits or {"": document["records"]}, classes


@pytest.mark.parametrize("name", UNDERSTOOD)
def test_a_usual_layout_needs_no_option(name):
    files, *expected = UNDERSTOOD[name]
    document = report("check", lay_out(files))
    assert understood(document) == tuple(expected)
    assert document["unread"] == []
    assert [f for f in document["findings"] if f["rule"] != "empty-class"] == []

    Path("out").mkdir()
    assert report("clean", "d", "-o", "out/d/")["bad"] == 0
    if name != "ImageNet's tars":
        assert understood(report("check", "out/d")) == tuple(expected)
        write("d.zip", zip_of({f"d/{path}": content for path, content in files.items()}))
        assert understood(report("check", "d.zip")) == tuple(expected)


PANOPTIC = as_json(
    {"images": [{"id": 1, "file_name": "0.jpg"}], "annotations": [{"segments_info": []}]}
)
LABELME = as_json({"version": "5", "shapes": [{"label": "cat"}]})

# Each has its files, the kind of those that are unread, and a glob that leaves them out.
UNREAD = {
    "panoptic COCO": (
        photos("train2017/{}.jpg") | {"a/x.json": PANOPTIC},
        "panoptic annotations",
        "*.json",
    ),
    "LabelMe": (photos("{}.jpg") | each("{}.json", LABELME), "JSON annotations", "*.json"),
    "a class and a box in each text file": (
        photos("{}.jpg") | each("{}.txt", b"Car 1.5 2.0 13.2 14.9\n"),
        "text annotations",
        "*.txt",
    ),
    "Tiny ImageNet's boxes": (
        photos("{c}/images/{c}_{}.JPEG", c=WNIDS)
        | {
            f"{c}/{c}_boxes.txt": table(
                None, [(f"{c}_{i}.JPEG", 0, 1, 9, 9) for i in range(4)], "\t"
            )
            for c in WNIDS
        },
        "lists of boxes or attributes",
        "*.txt",
    ),
    "CelebA's attributes": (
        photos("img/{}.jpg")
        | {"a.txt": b"4\nBald Male\n" + table(None, [(f"{i}.jpg", -1, 1) for i in range(4)], " ")},
        "lists of boxes or attributes",
        "*.txt",
    ),
    "an emptied table": (photos("train_images/{}.jpg") | {"train.csv": b""}, "labels", "*.csv"),
    "a table of boxes": (
        photos("{}.jpg")
        | {
            "_a.csv": table(("filename", "class", "xmin"), [(f"{i}.jpg", "a", 1) for i in range(4)])
        },
        "tables of boxes",
        "*.csv",
    ),
    "labels in MATLAB's format": (
        photos("jpg/{}.jpg") | {"imagelabels.mat": b"MATLAB 5.0 MAT-file"},
        "MATLAB",
        "*.mat",
    ),
    "labels in JSON": (photos("{}.jpg") | {"dataset.json": b'{"0.jpg": 1}'}, "labels", "*.json"),
    "a table that matches no image": (
        photos("train/{}.jpg") | {"train.csv": table(("id", "label"), ids("x{}"))},
        "labels",
        "*.csv",
    ),
    "a label in a file for each image": (
        photos("{}.jpg") | each("{}.cls", b"1"),
        "labels",
        "*.cls",
    ),
    "photos of a phone": (
        photos("{c}/{}.jpg", c=ANIMALS) | {"cat/9.HEIC": b"\0\0\0\x18ftypheic" + bytes(12)},
        "HEIC",
        "*.HEIC",
    ),
}


@pytest.mark.parametrize("name", UNREAD)
def test_labels_that_are_not_read_fail(name):
    files, kind, glob = UNREAD[name]
    document = report("check", lay_out(files), status=1)
    assert [group["kind"] for group in document["unread"]] == [kind]
    assert found(document) == [(None, "unread-data")]
    assert (document["dataset"]["classes"] is None) == (kind != "HEIC" and "Tiny" not in name)
    report("clean", "d", "-o", "out", status=1)
    assert not Path("out").exists()
    assert report("check", "d", "--exclude", glob)["unread"] == []


STATED = ("--dataset-layout", "class-folders")
# Each has its files, words of the message, and options with which it passes.
AMBIGUOUS = {
    "examples among classes": (
        photos("{c}/{}.jpg", c=(*ANIMALS, "examples")),
        "examples is named like a part",
        ("--exclude", "examples"),
    ),
    "variants of a dataset": (
        photos("{v}/{c}/{}.jpg", v=("color", "grayscale"), c=ANIMALS),
        "have the same subfolders",
        STATED,
    ),
    "splits inside classes": (
        photos("{c}/{s}/{}.jpg", c=ANIMALS, s=SPLITS),
        "have the same subfolders",
        STATED,
    ),
    "classes beside another folder": (
        photos("pets/{c}/{}.jpg", c=ANIMALS) | photos("misc/{}.jpg", [1]),
        "pets has subfolders and most of the files",
        ("--exclude", "misc"),
    ),
    "a second copy": (
        photos("{s}/{c}/{}.jpg", s=SPLITS, c=ANIMALS)
        | photos("xray/{s}/{c}/{}.jpg", s=SPLITS, c=ANIMALS),
        "may be a second copy",
        ("--exclude", "xray"),
    ),
    "Cityscapes": (
        photos("leftImg8bit/train/ulm/ulm_{}_leftImg8bit.png")
        | masks("gtFine/train/ulm/ulm_{}_gtFine_{k}.png", k=("color", "instanceIds", "labelIds")),
        "--mask-suffix",
        (
            *("--masks", "d/gtFine", "--image-suffix", "_leftImg8bit.png"),
            *("--mask-suffix", "_gtFine_labelIds.png"),
        ),
    ),
    "two kinds of mask": (
        photos("JPEGImages/{}.jpg") | masks("Segmentation{k}/{}.png", k=("Class", "Object")),
        "both SegmentationClass and SegmentationObject",
        ("--exclude", "SegmentationObject"),
    ),
    "a copy among the classes": (
        photos("{c}/{}.jpg", c=ANIMALS) | photos("cells/{c}/{}.jpg", c=ANIMALS),
        "cells has subfolders that are named like",
        ("--exclude", "cells"),
    ),
    "classes under their first letters": (
        photos("{c}/{}.jpg", c=("a/abbey", "a/airport", "b/bar", "b/beach")),
        "either level may be the classes",
        STATED,
    ),
    "pairs or classes": (
        photos("{k}/{}.png", k=("blur", "sharp")),
        "may be pairs",
        ("--label", "none"),
    ),
    "vessels and fields of view": (
        photos("images/{}.tif") | masks("{k}/{}.gif", k=("1st_manual", "mask")),
        "both 1st_manual and mask",
        ("--exclude", "mask"),
    ),
    "two images for each mask": (
        photos("{k}/{}.png", k="AB") | masks("label/{}.png"),
        "both A and B",
        ("--exclude", "B"),
    ),
    "two sizes of each image": (
        photos("{k}/p{}.jpg", k=("small", "large"))
        | {"train.csv": table(("id", "label"), ids("p{}"))},
        "--root",
        ("--root", "small", "--exclude", "large"),
    ),
}


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_two_readings_are_refused_with_the_option_that_settles_them(name):
    files, words, options = AMBIGUOUS[name]
    assert words in refusal("check", lay_out(files))
    assert words in refusal("convert", "d", "-o", "shards")
    report("check", "d", *options)


def test_faults_are_found_through_each_layout():
    files = photos("image/{}.png") | masks("label/{}.png", range(1, 5))
    document = report("check", lay_out(files | {"label/2.png": mask("2.png", 24)}, "m"), status=1)
    assert set(found(document)) == {
        (0, "missing-part"),
        (2, "shape-mismatch"),
        (None, "missing-part"),
    }

    rows = [(f"p{i}", -1 if i == 1 else 0) for i in range(4)]
    files = photos("train_images/p{}.jpg", [0, 1, 3]) | photos("test_images/p{}.jpg")
    lay_out(files | {"train.csv": table(("id", "label"), rows)}, "k")
    for path in ("k", "k/train.csv"):
        assert found(report("check", path, status=1)) == [(1, "label-range"), (2, "missing-part")]

    files = arrays("{}.npy", (16, 16, 3), range(30))
    files["10.npy"] = npy(np.full((16, 16, 3), np.nan, "f4"))
    files["11.npy"] = npy(rng.random((16, 17, 3), dtype="f4"))
    files["12.npy"] = npy(rng.random((16, 16, 3)))
    files["13.npy"] = files["13.npy"][:500]
    assert found(report("check", lay_out(files, "a"), status=1)) == [
        (2, "non-finite"),
        (3, "shape-mismatch"),
        (4, "wrong-type"),
        (5, "truncated"),
    ]


def test_arrays_become_the_rows_of_shards():
    pictures = rng.random((6, 12, 10, 3), dtype="f4")
    stored = [pictures[0].astype(">f4"), np.asfortranarray(pictures[1]), *pictures[2:]]
    lay_out({f"{'ab'[i // 3]}/{i}.npy": npy(picture) for i, picture in enumerate(stored)})
    report("convert", "d", "-o", "s", "--id", "path")
    tensors = load_file(next(Path("s").glob("*.safetensors")))
    assert np.array_equal(tensors["data"], pictures)
    assert tensors["label"].tolist() == [0, 0, 0, 1, 1, 1]
    assert tensors["id"].tobytes() == b"a/0.npya/1.npya/2.npyb/3.npyb/4.npyb/5.npy"


def test_no_row_is_cut_from_a_file_that_may_be_one_record():
    files = arrays("{}.npy", (40, 13), range(12))
    files["3.npy"] = npy(np.where(np.eye(40, 13, -39), np.nan, 1).astype("f4"))
    lay_out(files)
    assert "--dataset-layout array-files" in refusal("clean", "d", "-o", "out")
    assert report("clean", "d", "-o", "a", "--dataset-layout", "array-files")["written"] == 11
    assert report("clean", "d", "-o", "b", "--dataset-layout", "data-files")["written"] == 479


def test_a_flat_validation_split_passes_only_in_imagenet():
    lay_out(photos("train/{c}/{}.jpg", c=ANIMALS) | photos("val/{}.jpg"))
    assert "schema-mismatch" in report("check", "d", status=1)["rules"]
    lay_out(UNDERSTOOD["ImageNet"][0], "i")
    assert "the labels of val, which has none" in text("check", "i")
    assert report("convert", "i", "-o", "s")["written"] == 12
    assert (
        load_file(next(Path("s/train").glob("*.safetensors")))["label"].tolist()
        == [0] * 4 + [1] * 4
    )


def test_a_stated_layout_must_be_there():
    lay_out(UNDERSTOOD["images and masks"][0])
    assert report("check", "d")["dataset"]["guessed"] == ["layout", "labels", "classes"]
    stated = ("check", "d", "--dataset-layout", "masks", "--classes", 3)
    assert report(*stated)["dataset"]["guessed"] == []
    shutil.rmtree("d/masks")
    assert found(report(*stated, status=1)) == [(None, "schema-mismatch")]


def test_root_works_on_a_folder():
    lay_out({"train.csv": table(("id", "label"), ids("{}"))})
    lay_out(photos("{}.jpg", range(3)), "elsewhere")
    shutil.copytree("elsewhere", "d/inside")
    for root in ("d/inside", "inside"):
        assert found(report("check", "d", "--root", root, status=1)) == [(3, "missing-part")]
    shutil.rmtree("d/inside")
    assert found(report("check", "d", "--root", "elsewhere", status=1)) == [(3, "missing-part")]


def test_absolute_paths_in_a_table_count_as_read():
    lay_out(photos("images/{}.jpg"))
    write("d/a.csv", table(("path", "label"), ids(f"{Path('d/images').resolve()}/{{}}.jpg")))
    document = report("check", "d")
    assert (document["records"], document["unread"]) == (4, [])


def test_images_that_no_table_lists_are_unread():
    lay_out(photos("images/{}.jpg", range(9)))
    for rows, status in ((8, 0), (2, 1)):
        write("d/a.csv", table(("path", "label"), ids("{}.jpg", range(rows))))
        (group,) = report("check", "d", status=status)["unread"]
        assert (group["kind"], group["files"]) == ("unlisted images", 9 - rows)
    write("d/images/8.jpg", photo("8.jpg")[:600])
    assert report("check", "d", "--format", "images", "--exclude", "a.csv", status=1)["bad"] == 1


def test_a_table_of_images_must_have_a_known_label():
    rows = [(f"p{i}", i / 2, 1 - i % 2) for i in range(4)]
    lay_out(photos("train/p{}.jpg") | {"all.csv": table(("image_id", "rust", "scab"), rows)})
    assert "unread-data" in report("check", "d", status=1)["rules"]
    report("check", "d", "--label", "none")
    report("convert", "d", "-o", "s", "--label", "scab", "--id", "path")
    tensors = load_file(next(Path("s").rglob("*.safetensors")))
    assert tensors["label"].tolist() == [1, 0, 1, 0]
    assert tensors["id"].tobytes() == b"p0p1p2p3"


def test_clean_does_not_misalign_pairs():
    files = photos("{k}/{}.png", k=("HR", "LR"))
    assert report("clean", lay_out(files), "-o", "a")["written"] == 8
    lay_out({"LR/2.png": files["LR/2.png"][:200]})
    assert "pairs of images" in refusal("clean", "d", "-o", "b")
    assert report("clean", "d", "-o", "b", "--exclude", "2.png")["written"] == 6


def test_no_row_is_cut_from_a_slice_in_an_npz():
    image = rng.random((24, 24), dtype="f4")
    image[3, 3] = np.nan
    np.savez("slice.npz", image=image, label=np.zeros((24, 24), "f4"))
    assert "may be one picture" in refusal("clean", "slice.npz", "-o", "a.npz")
    np.savez("rows.npz", image=image, label=np.arange(24) % 2)
    assert report("clean", "rows.npz", "-o", "b.npz")["written"] == 23


def test_a_folder_of_labels_that_was_emptied_is_refused():
    lay_out(photos("images/train/{}.jpg"))
    report("check", "d")
    Path("d/annotations/train").mkdir(parents=True)
    assert "annotations is named like labels" in refusal("check", "d")
    report("check", "d", "--label", "none")


def test_a_tar_of_images_among_shards_fails():
    lay_out(
        {
            "train-000000.tar": tar_of(
                dict(sorted((photos("{}.png") | each("{}.cls", b"1")).items()))
            )
        }
    )
    write("d/extra.tar", tar_of(photos("{}.png")))
    assert "among WebDataset shards" in report("check", "d", status=1)["findings"][0]["message"]
    report("check", "d", "--exclude", "extra.tar")


def test_checkpoints_named_as_tars_are_weights():
    lay_out(
        {"x.npy": npy(rng.random((9, 4))), "checkpoints/3.pth.tar": b"\x80\x02" + rng.bytes(9000)}
    )
    assert report("check", "d")["unread"] == []


@pytest.mark.parametrize("change", ["split", "labels"])
def test_a_config_holds_each_split_and_its_labels(change):
    lay_out(photos("{s}/{c}/{}.jpg", s=("train", "test"), c=ANIMALS))
    report("init", "d")
    report("check", "d", "--config", "shardvet.ini")
    shutil.rmtree("d/test")
    lay_out(photos("test/{}.jpg", range(12)) if change == "labels" else {})
    assert "drift" in report("check", "d", "--config", "shardvet.ini", status=1)["rules"]
