"""Writes small tables, and loads the shards that they become."""

import csv
import io
import json
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from tests.e2e.support import report, write

PIXEL_NAMES = [f"pixel{i}" for i in range(784)]


def as_text(rows, delimiter=",", **dialect):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, **({"lineterminator": "\n"} | dialect)).writerows(rows)
    return out.getvalue()


def table(name, rows, **dialect):
    return write(name, as_text(rows, **dialect).encode())


def digits(count=30, size=784):
    """Labels, and pictures that are mostly background."""
    random = np.random.default_rng(1)
    pixels = random.integers(0, 256, (count, size)) * (random.random((count, size)) < 0.3)
    pixels[:, [0, -1]] = 0
    return np.arange(count) * 7 % 10, pixels.astype(np.uint8)


def digit_rows(count=30, size=784):
    return np.column_stack(digits(count, size)).tolist()


def load(folder):
    manifest = json.loads((Path(folder) / "manifest.json").read_text())
    (shard,) = manifest["shards"]
    return manifest | load_file(Path(folder) / shard["file"])


def converted(*arguments, **options):
    """The manifest's entries and the tensors of a conversion that finds no bad record."""
    folder = tempfile.mkdtemp(dir=".")
    assert report("convert", *arguments, "-o", folder, **options)["bad"] == 0
    return load(folder)


def messages(document):
    return [finding["message"] for finding in document["findings"]]


def has_note(document, words):
    return any(words in note for note in document.get("notes", []))
