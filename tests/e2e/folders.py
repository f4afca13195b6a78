"""Builds datasets as dictionaries from paths to contents, in the shapes that people give them."""

import io
import json

import numpy as np
from PIL import Image

from tests.e2e.support import write

rng = np.random.default_rng(16)
ANIMALS = ("cat", "dog", "owl")


def encoded(pixels, kind):
    out = io.BytesIO()
    Image.fromarray(pixels).save(out, kind)
    return out.getvalue()


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def photo(name):
    pixels = rng.integers(0, 255, (32, 48, 3), dtype="u1")
    if name.endswith(".npy"):
        return npy(pixels.astype("f4") / 255)
    return encoded(pixels, Image.registered_extensions()["." + name.rsplit(".")[-1].lower()])


def mask(name, height=32):
    pixels = np.kron(rng.permutation(6).reshape(2, 3) % 3, np.ones((16, 16))).astype("u1")[:height]
    if name.endswith(".npy"):
        return npy(pixels)
    return encoded(pixels, Image.registered_extensions()["." + name.rsplit(".")[-1]])


def each(pattern, content, numbers=range(4), **choices):
    """A file for each number, and for each choice of the pattern's other placeholders."""
    if choices:
        key, values = choices.popitem()
        patterns = (pattern.replace("{" + key + "}", value) for value in values)
        return {k: v for p in patterns for k, v in each(p, content, numbers, **choices).items()}
    names = (pattern.format(number) for number in numbers)
    return {name: content(name) if callable(content) else content for name in names}


def photos(pattern, numbers=range(4), **choices):
    return each(pattern, photo, numbers, **choices)


def masks(pattern, numbers=range(4), **choices):
    return each(pattern, mask, numbers, **choices)


def table(header, rows, delimiter=","):
    lines = [header, *rows] if header else rows
    return "".join(delimiter.join(map(str, line)) + "\n" for line in lines).encode()


def as_json(value):
    return json.dumps(value).encode()


def lay_out(files, top="d"):
    for name, content in files.items():
        write(f"{top}/{name}", content)
    return top
