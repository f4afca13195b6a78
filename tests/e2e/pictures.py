"""Talks to tests/helpers/decode_image.c, and makes pictures for it."""

import atexit
import io
import json
import subprocess
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image

from tests.e2e.support import BUILD

HEADER, VERDICT, PIXELS, INDICES = range(4)


@cache
def server():
    process = subprocess.Popen(
        [BUILD / "tests/decode_image"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,  # A library that prints spoils the answer.
        cwd="/",
    )
    atexit.register(process.communicate)
    return process


def ask(*words):
    process = server()
    process.stdin.write(" ".join(map(str, words)).encode() + b"\n")
    process.stdin.flush()
    line = process.stdout.readline()
    if not line.startswith(b"{"):
        server.cache_clear()
        atexit.unregister(process.communicate)
        raise AssertionError((line + process.communicate()[0])[:4000])
    answer = SimpleNamespace(**json.loads(line), pixels=None)
    if answer.size:
        content = process.stdout.read(answer.size)
        answer.pixels = np.frombuffer(content, answer.dtype).reshape(answer.shape)
    return answer


def stored(name, content):
    path = Path(name).absolute()
    path.unlink(missing_ok=True)  # Overwriting would make the file system wait for the disk.
    path.write_bytes(content)
    return path


def decode(content, need=PIXELS, name="image"):
    return ask("decode", stored(name, content), need)


def change(verb, pixels, *arguments):
    return ask(
        verb, stored("raw", pixels.tobytes()), *pixels.shape, pixels.dtype, *arguments
    ).pixels


def noise(*shape, seed=0, below=256, dtype=np.uint8):
    return np.random.default_rng(seed).integers(0, below, shape).astype(dtype)


def photo(height=37, width=53, seed=0):
    """Smooth shapes with some grain."""
    shapes = Image.fromarray(noise(9, 12, 3, seed=seed)).resize((width, height), Image.BICUBIC)
    grain = noise(height, width, 1, seed=seed, below=24, dtype=int) - 12
    return Image.fromarray((np.array(shapes) + grain).clip(0, 255).astype(np.uint8))


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()
