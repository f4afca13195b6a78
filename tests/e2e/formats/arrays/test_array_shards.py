"""What convert makes of arrays, beside NumPy and Pillow, and check on those shards."""

import json
import shutil

import ml_dtypes
import numpy as np
import pytest
import xxhash
from PIL import Image
from safetensors.numpy import load_file

from tests.e2e.arrays import assert_same, converted, digits, floats, manifest, npy, npz, shards
from tests.e2e.support import (
    found,
    read,
    refusal,
    report,
    simd_levels,
    snapshot,
    without_run,
    write,
)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int16"])
def test_dtype(dtype):
    values = np.round(floats(2000, 100, dtype="f8") * 1000, 0 if dtype == "int16" else 9)
    tensors = converted(npz("a.npz", x=values, y=np.arange(2000) % 2), "--dtype", dtype)
    assert_same(tensors["data"], values.astype(dtype))
    assert tensors["label"].dtype == np.int64


def test_what_would_overflow_is_a_finding():
    values = floats(100, 5)
    values[3, 4], values[4, 0], values[9, 2] = 65520, -1e9, 65519
    write("a.npy", npy(values))
    assert found(report("convert", "a.npy", "-o", "out", "--dtype", "f16")) == [
        (3, "overflow"),
        (4, "overflow"),
    ]
    assert_same(shards()["data"], np.delete(values, [3, 4], 0).astype("f2"))
    forgiven = report("convert", "a.npy", "-o", "other", "--dtype", "f16", "--ignore", "overflow")
    assert (forgiven["filtered"], forgiven["written"]) == (2, 98)
    assert report("convert", "a.npy", "-o", "u8", "--dtype", "uint8", status=1)["bad"] == 100


def test_dtype_spares_the_integers_among_named_arrays():
    tensors = converted(npz("a.npz", state=digits()[0], policy=floats(100, 9)), "--dtype", "half")
    assert (tensors["state"].dtype, tensors["policy"].dtype) == (np.uint8, np.float16)


def test_layouts_and_normalizing():
    images = digits(shape=(6, 8, 3))[0] // np.uint8([1, 2, 4])
    planar = images.transpose(0, 3, 1, 2)
    scaled = converted(write("a.npy", npy(images)), "--layout", "nchw", "--normalize")["data"]
    assert_same(scaled, (planar / 255).astype("f4"))
    stats = manifest()["stats"]["arrays"]["tensors"]["data"]
    assert stats["channel_mean"] == pytest.approx((images / 255).mean((0, 1, 2)))
    assert stats["channel_std"] == pytest.approx((images / 255).std((0, 1, 2)))
    assert_same(converted(write("a.npy", npy(planar.copy())), "--layout", "nhwc")["data"], images)
    assert converted(write("a.npy", npy(digits()[0])), "--layout", "nchw")["data"].shape == (
        100,
        1,
        8,
        8,
    )


@pytest.mark.parametrize("kind", ["u1", "f4"])
def test_arrays_and_their_masks_are_resized(kind):
    images, masks = digits(5, shape=(12, 16, 3))[0], (digits(5, shape=(12, 16))[0] % 3).astype(kind)
    tensors = converted(
        npz("a.npz", images=images, masks=masks), "--resize", "6x4", "--fit", "stretch"
    )
    smooth = np.stack([Image.fromarray(image).resize((4, 6), Image.BILINEAR) for image in images])
    np.testing.assert_allclose(tensors["data"].astype(int), smooth, atol=1)
    assert_same(
        tensors["mask" if kind == "u1" else "masks"],
        np.stack([Image.fromarray(mask).resize((4, 6), Image.NEAREST) for mask in masks]),
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-o out --normalize", "is float32"),
        ("-o out --resize 4x4", "there are none"),
        ("-o b.npy --dtype f16", "applies to shards"),
        ("-o out --resize 0x4", "HEIGHTxWIDTH"),
        ("-o out --shard-size 100", "at least"),
    ],
)
def test_options_that_do_not_suit(options, words):
    assert words in refusal("convert", write("a.npy", npy(floats(9, 5))), *options.split())


@pytest.fixture
def ragged():
    names = np.array(["n" * (i * 7 % 23) for i in range(40000)])
    npz("a.npz", x=floats(40000, 2), name=names)
    report("convert", "a.npz", "-o", "out", "--shard-size", "700K")
    return names


def test_ragged_tensors(ragged):
    assert [row.tobytes().decode() for row in shards()["name"]] == ragged.tolist()
    described = manifest()
    assert [700 * 1024 - 50 < shard["bytes"] <= 700 * 1024 for shard in described["shards"]] == [
        True,
        False,
    ]
    file, block = load_file("out/shard-00000.safetensors"), described["block_records"]
    offsets, sums = file["name_offsets"], described["shards"][0]["xxh3"]["tensors"]
    assert sums["name_offsets"][16:32] == xxhash.xxh3_64_hexdigest(
        offsets[block : 2 * block + 1].tobytes()
    )
    assert sums["name"][:16] == xxhash.xxh3_64_hexdigest(file["name"][: offsets[block]].tobytes())
    report("clean", "out", "-o", "again", "--shard-size", "700K")
    assert read("again/shard-00001.safetensors") == read("out/shard-00001.safetensors")


def test_damaged_shards_and_manifests(ragged):
    original = read("out/shard-00001.safetensors")
    write("out/shard-00001.safetensors", original[:-1] + b"?")
    assert [rule for _, rule in found(report("check", "out", status=1))] == ["checksum"]
    write("out/shard-00001.safetensors", original)
    described = manifest()
    for change in (
        {"ragged": {"name": "data"}},
        {"ragged": {}},
        {"fields": described["fields"][:1] * 2},
        {"block_records": 0},
        {"tensors": described["tensors"] | {"data": {"dtype": "F32", "shape": [40000, 2**40]}}},
    ):
        write("out/manifest.json", json.dumps(described | change).encode())
        assert found(report("check", "out", status=1)) == [(None, "manifest")]


def test_shards_remember_their_classes_and_allowances():
    x, y = floats(100, 3), np.arange(100) % 5
    x[0], y[1] = np.nan, 255
    options = ("--classes", 5, "--ignore-label", 255, "--expect", "x:nan=allow")
    assert converted(npz("a.npz", x=x, y=y), *options)["label"][1] == 255
    assert report("check", "out", "--classes", 4, status=1)["bad"] == 20


def test_many_tensors_take_a_longer_header():
    arrays = {f"array_number_{i}": floats(3, seed=i) for i in range(100)}
    assert_same(converted(npz("a.npz", **arrays))["array_number_99"], arrays["array_number_99"])
    assert (8 + int.from_bytes(read("out/shard-00000.safetensors")[:8], "little")) % 4096 == 0


def test_splits_can_be_checked_cleaned_and_replaced():
    x, y = digits()
    npz("a.npz", x_train=x, y_train=y, x_val=x[:30], y_val=y[:30])
    report("convert", "a.npz", "-o", "out")
    report("convert", "a.npz", "-o", "out", "--force")
    splits = report("clean", "out", "-o", "again")["stats"]["arrays"]["splits"]
    assert {name: split["records"] for name, split in splits.items()} == {"train": 100, "val": 30}
    assert manifest("again/val")["stats"]["arrays"]["records"] == 30


def test_results_are_the_same_on_every_path():
    values = floats(5000, 30, 10) * 3 + 1
    values[::97, 3, 3] = np.nan
    npz("a.npz", x=values, y=np.arange(5000) % 7, half=floats(5000, 9, dtype="f2"))
    results = []
    for threads, simd in zip((1, 2, 7), simd_levels() * 3, strict=False):
        document = report(
            "convert", "a.npz", "-o", "out", "--dtype", "f16", "--threads", threads, "--simd", simd
        )
        results.append((without_run(document), snapshot("out")))
        shutil.rmtree("out")
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2"])
def test_casts_to_eight_bits_round_to_nearest_and_never_overflow(dtype):
    halves = np.arange(65536, dtype=np.uint16).view(np.float16)
    values = halves[np.isfinite(halves)].astype(np.float32)
    expected = values.astype(getattr(ml_dtypes, dtype))
    fits = np.isfinite(expected)
    options = ("--dtype", dtype, "--label", "none", "--max-bad", "100%")
    document = report("convert", npz("a.npz", x=values[:, None]), "-o", "out", *options)
    assert document["rules"]["overflow"]["errors"] == (~fits).sum()
    assert read("out/shard-00000.safetensors")[4096:] == expected[fits].tobytes()
