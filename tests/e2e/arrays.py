"""Makes array datasets with NumPy, Pillow and safetensors, and loads shards."""

import io
import json
import struct
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import load_file

from tests.e2e.support import read, report, write

IDX_TYPES = {"u1": 8, "i1": 9, "i2": 11, "i4": 12, "f4": 13, "f8": 14}


def digits(count=100, seed=0, shape=(8, 8)):
    """Noisy images, and labels that hold each of ten classes equally often."""
    rng = np.random.default_rng(seed)
    images = rng.integers(0, 256, (count, *shape), np.uint8)
    return images, rng.permutation(np.arange(count) % 10)


def floats(*shape, seed=0, dtype=np.float32):
    return np.random.default_rng(seed).normal(size=shape).astype(dtype)


def npy(array, **options):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asanyarray(array), **options)
    return file.getvalue()


def npz(path, **arrays):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, **arrays)
    return path


def idx(array):
    magic = bytes([0, 0, IDX_TYPES[array.dtype.str[1:]], array.ndim])
    big = array.astype(array.dtype.newbyteorder(">"))
    return magic + struct.pack(f">{array.ndim}I", *array.shape) + big.tobytes()


def picture(path, pixels, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return Path(path)


def tree(root, images, labels):
    for index, (image, label) in enumerate(zip(images, labels, strict=True)):
        picture(f"{root}/{label}/{index:05}.png", image)
    return root


def manifest(folder="out"):
    return json.loads(read(f"{folder}/manifest.json"))


def shards(folder="out"):
    """All records of a shard folder. A ragged tensor comes as a list of arrays."""
    described = manifest(folder)
    files = [load_file(f"{folder}/{shard['file']}") for shard in described["shards"]]
    ragged = described.get("ragged", {})
    tensors = {
        name: [row for file in files for row in np.split(file[name], file[offsets][1:-1])]
        for name, offsets in ragged.items()
    }
    dense = files[0].keys() - ragged.keys() - set(ragged.values())
    return tensors | {name: np.concatenate([file[name] for file in files]) for name in dense}


def converted(*arguments, **options):
    report("convert", *arguments, "-o", "out", "--force", **options)
    assert report("check", "out")["bad"] == 0
    return shards()


def checked(array, *arguments, status=0):
    return report("check", write("a.npy", npy(array)), *arguments, status=status)


def messages(document):
    return " | ".join(finding["message"] for finding in document["findings"])


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(actual, expected)
