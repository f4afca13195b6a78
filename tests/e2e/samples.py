"""What the tests of TFRecord and WebDataset share."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file

from tests.e2e.pictures import noise, saved
from tests.e2e.support import report

CORPUS = Path(os.environ.get("SHARDVET_CORPUS") or "no-corpus").resolve() / "images"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="SHARDVET_CORPUS names no corpus")
PIXELS = noise(400, 8, 6, 3)
LABELS = noise(400, below=4, dtype=np.int64)


@cache
def picture(index, kind="PNG"):
    return saved(Image.fromarray(PIXELS[index]), kind)


def converted(*arguments, **options):
    report("convert", *arguments, "-o", "shards", "--force", **options)
    report("check", "shards")
    return load_file("shards/shard-00000.safetensors")


def rows(tensors, name):
    """Of a ragged tensor."""
    return [row.tolist() for row in np.split(tensors[name], tensors[f"{name}_offsets"][1:-1])]


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 0x10]) + content[at + 1 :]
