"""Which arrays are data, labels and splits, and which class names are alike."""

import gzip
import re
import unicodedata

import numpy as np
import pytest
from safetensors.numpy import save_file

from tests.e2e.arrays import (
    assert_same,
    converted,
    digits,
    floats,
    idx,
    manifest,
    messages,
    npy,
    npz,
    picture,
)
from tests.e2e.support import found, read, refusal, report, write


def as_npz(arrays):
    return npz("a.npz", **arrays)


def as_deflated(arrays):
    np.savez_compressed("a.npz", **arrays)
    return "a.npz"


def as_safetensors(arrays):
    save_file(arrays, "a.safetensors")
    return "a.safetensors"


def as_files(arrays):
    for name, array in arrays.items():
        write(f"in/{name}.npy", npy(array))
    return "in"


def as_gzipped_files(arrays):
    for name, array in arrays.items():
        write(f"in/{name}.npy.gz", gzip.compress(npy(array), 1))
    return "in"


def structured(arrays):
    rows = np.zeros(len(arrays["x"]), [(k, v.dtype, v.shape[1:]) for k, v in arrays.items()])
    for name, array in arrays.items():
        rows[name] = array
    return npy(rows)


def notes(document):
    return " ".join(document["notes"])


class TestSplitsOfAnyName:
    @pytest.mark.parametrize("store", [as_npz, as_safetensors, as_files])
    @pytest.mark.parametrize(
        "names",
        [
            "x_train y_train x_holdout y_holdout",
            "images labels images_ood labels_ood",
            "train_x train_y calib_x calib_y",
            "X_tr y_tr X_va y_va",
            "Xtr Ytr Xte Yte",
            "fold1_x fold1_y fold2_x fold2_y",
            "trainX trainY holdoutX holdoutY",
            "x_train y_train x_train_aug y_train_aug",
            "x_val y_val x_extra y_extra",
            "train_set_x_orig train_set_y_orig test_set_x_orig test_set_y_orig",
        ],
    )
    def test_their_labels_are_checked(self, store, names):
        arrays = dict(zip(names.split(), [*digits(), *digits(60, 1)], strict=True))
        document = report("check", store(arrays), "--classes", 10)
        assert (document["records"], document["findings"]) == (160, [])
        arrays[names.split()[3]][7] = 10
        document = report("check", store(arrays), "--classes", 10, status=1)
        assert found(document) == [(7, "label-range")]

    def test_clean_and_convert_keep_them_apart(self):
        (x, y), (other_x, other_y) = digits(), digits(60, 1)
        other_y[7] = -1
        weights = {"w_train": floats(100), "w_ood": floats(60)}
        npz("a.npz", x_train=x, y_train=y, x_ood=other_x, y_ood=other_y, **weights)
        report("clean", "a.npz", "-o", "b.npz", "--label", "y_ood")
        assert_same(np.load("b.npz")["w_ood"], np.delete(weights["w_ood"], 7))
        report("convert", "a.npz", "-o", "out")
        assert [manifest(f"out/{split}")["records"] for split in ("train", "ood")] == [100, 59]

    def test_an_only_pair_is_no_split(self):
        x, y = digits()
        assert_same(converted(npz("a.npz", x_data=x, y_data=y))["label"], y)

    def test_statistics_and_coordinates_are_no_splits(self):
        x, y = digits()
        beside = {"x_mean": floats(1, 8, 8), "y_mean": floats(1)}
        boxes = {name: floats(100) for name in ("x1", "y1", "x2", "y2")}
        document = report("check", npz("a.npz", x=x, y=y, **beside, **boxes))
        assert (document["records"], document["findings"]) == (100, [])

    def test_labels_that_go_unchecked_are_named(self):
        x, y = digits()
        npz("a.npz", x=x, y=y, y_noisy=y, y_holdout=y[:9], label_names=np.arange(10))
        document = report("check", "a.npz")
        assert found(document) == [(None, "unchecked")]
        assert "y_holdout" in messages(document)
        assert "y_noisy" in notes(document)
        assert "label_names" not in notes(document)
        stated = "y_holdout:per-record=no,range="
        assert report("check", "a.npz", "--expect", f"{stated}0..9")["findings"] == []
        report("check", "a.npz", "--expect", f"{stated}0..1", status=1)


class TestData:
    @pytest.mark.parametrize("store", [as_npz, as_safetensors, as_files])
    @pytest.mark.parametrize("choice", ["spec", "spec_train"])
    def test_it_is_chosen_in_every_split(self, store, choice):
        arrays = {}
        for split in ("train", "holdout"):
            x, y = digits()
            arrays |= {f"x_{split}": x, f"spec_{split}": floats(100, 5), f"y_{split}": y}
        path = store(arrays)
        assert report("check", path, "--data", choice, "--shape", 5)["records"] == 200
        assert report("check", path, "--shape", 5, status=1)["bad"] == 200
        message = refusal("check", path, "--data", "sound")
        assert "--data sound" in message
        assert re.search("among .*(x|spec)_", message)

    @pytest.mark.parametrize("choice", ["spec", "1", "-2"])
    def test_by_name_or_index(self, choice):
        x, y = digits()
        arrays = {"x": x, "spec": floats(100, 5), "y": y}
        for path in (as_npz(arrays), write("a.npy", structured(arrays))):
            tensors = converted(path, "--data", choice)
            assert_same(tensors["data"], arrays["spec"])
            assert_same(tensors["x"], x)

    def test_it_must_be_numbers_and_no_label(self):
        npz("a.npz", x=floats(3, 2), y=np.arange(3), name=np.array(["a", "b", "c"]))
        assert "does not hold numbers" in refusal("check", "a.npz", "--data", "name")
        assert "both name" in refusal("check", "a.npz", "--data", "y", "--label", "y")


def faulty_labels(kind):
    """Labels whose first rows are bad, and the number of those."""
    classes = np.arange(15000) % 4
    if kind == "fractions":
        return np.concatenate([np.full(1100, 0.5), classes]), 1100
    if kind == "negative":
        return np.concatenate([np.full(1100, -7), classes]), 1100
    if kind == "one-hot":
        return np.concatenate([np.zeros((1100, 4)), np.eye(4)[classes]]).astype("f4"), 1100
    if kind == "prices":
        return np.concatenate([classes[:1100], np.linspace(0, 900, 15000)]), 0
    masks = np.random.default_rng(0).integers(0, 3, (1500, 8, 8), "i2")
    masks[: 20 if kind == "masks" else 1000, 3, 3] = -1
    return masks, 20 if kind == "masks" else 0


class TestOrderOfRows:
    @pytest.mark.parametrize(
        "kind", ["fractions", "negative", "one-hot", "prices", "masks", "signed-maps"]
    )
    @pytest.mark.parametrize("store", [as_npz, as_deflated, as_safetensors, as_gzipped_files, None])
    def test_it_does_not_change_the_verdict(self, store, kind):
        y, bad = faulty_labels(kind)
        x = np.ones((len(y), 8, 8) if y.ndim == 3 else (len(y), 2), "u1")
        rows = np.arange(len(y))
        for order in (rows, rows[::-1], np.random.default_rng(1).permutation(rows)):
            arrays = {"x": x, "y": y[order]}
            source, options = (store(arrays), {}) if store else ("-", {"input": structured(arrays)})
            assert report("check", source, status=int(bad > 0), **options)["bad"] == bad

    def test_in_idx(self):
        y, bad = faulty_labels("fractions")
        write("in/a-images.idx", idx(np.ones((len(y), 2), "u1")))
        for labels in (y, y[::-1]):
            write("in/a-labels.idx", idx(labels))
            assert report("check", "in", status=1)["bad"] == bad


class TestOnePicture:
    @pytest.mark.parametrize("shape", [(32, 48, 3), (3, 32, 48), (8, 8, 1), (4, 8, 8)])
    def test_its_rows_are_kept_unless_they_are_said_to_be_records(self, shape):
        image = floats(*shape)
        write("a.npy", npy(image))
        assert "shape of one picture" in notes(report("check", "a.npy"))
        report("clean", "a.npy", "-o", "same.npy")
        assert read("same.npy") == read("a.npy")
        assert "--dataset-layout array-files" in refusal("convert", "a.npy", "-o", "out")
        image[1, 2, 0] = np.nan
        write("a.npy", npy(image))
        for options in ([], ["--expect", "data:range=-9..9"]):
            assert "per-record=yes" in refusal("clean", "a.npy", "-o", "b.npy", *options)
        for options in (
            ["--expect", "data:per-record=yes"],
            ["--shape", "{}x{}".format(*shape[1:])],
        ):
            report("clean", "a.npy", "-o", "b.npy", "--force", "--max-bad", 1, *options)
            assert_same(np.load("b.npy"), np.delete(image, 1, 0))

    @pytest.mark.parametrize("shape", [(32, 7, 3), (5, 32, 48), (32, 48, 2), (9, 9, 9, 3)])
    def test_other_shapes_are_records(self, shape):
        assert converted(write("a.npy", npy(floats(*shape))))["data"].shape == shape

    def test_labels_show_that_the_rows_are_records_and_a_mask_does_not(self):
        as_files({"image_1": floats(32, 48, 3), "label_1": np.arange(32) % 2})
        assert len(converted("in")["label"]) == 32
        as_files({"label_1": np.zeros((32, 48), "u1")})
        assert "one picture" in refusal("convert", "in", "-o", "other")


def decomposed(name):
    return unicodedata.normalize("NFD", name)


@pytest.mark.parametrize(
    ("first", "second", "difference"),
    [
        (decomposed("café"), "café", "U+0065 U+0301 where the second has U+00E9"),
        (decomposed("が"), "が", "U+304B U+3099 where the second has U+304C"),
        ("ネコ", "ﾈｺ", "U+30CD U+30B3 where the second has U+FF88 U+FF7A"),
        ("cat", "\uff43at", "U+0063 where the second has U+FF43"),
        ("Ёж", "ёж", "U+0401 where the second has U+0451"),
        ("cat", "cat\u200b", "nothing where the second has U+200B"),
        ("cafe", "café", None),
        ("Ä", "ä", None),
        ("ねこ", "ネコ", None),
    ],
)
def test_class_names_that_look_alike(first, second, difference):
    x, _ = digits(4)
    for i, folder in enumerate((f"train/{first}", "train/owl", f"val/{second}", "val/owl")):
        picture(f"in/{folder}/{i}.png", x[i])
    for path in ("in", npz("a.npz", x=x, y=np.array([first, second] * 2))):
        document = report("check", path, "--warn", "class-mismatch")
        assert ("class-names" in document["rules"]) == bool(difference)
        assert not difference or difference in messages(document)


def test_numbered_arrays_may_be_one_sample_each():
    games = {f"game_{i}": np.random.default_rng(i).random((6, 5)) for i in range(10)}
    assert found(report("check", as_npz(games))) == [(None, "unchecked")]
    assert "one sample or game each" in refusal("convert", "a.npz", "-o", "shards")
    games["game_3"][2, 0] = np.nan
    arguments = ("clean", as_npz(games), "-o", "b.npz", "--max-bad", 1)
    assert "one sample or game each" in refusal(*arguments)
    assert report(*arguments, "--expect", "game_0:per-record=yes")["written"] == 5


def test_numbered_columns_and_labelled_views_are_fields():
    values = np.random.default_rng(0).random((12, 60, 5))
    columns = {f"f{i}": column[:, 0] for i, column in enumerate(values)}
    views = {f"view{i}": view for i, view in enumerate(values)} | {"y": np.arange(60) % 3}
    for arrays in (columns, views):
        assert found(report("check", as_npz(arrays))) == []
