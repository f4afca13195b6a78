"""Talks to tests/helpers/decode_image.c, and makes pictures for it."""

import atexit
import io
import json
import struct
import subprocess
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import tifffile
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


def tiff_of(pixels, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **options)
    return file.getvalue()


def lossless_jpeg(pixels, bits=8, scans=None):
    """Follows annex H of the standard, with predictor 1. `scans` lists the channels of each."""

    def segment(marker, body):
        return bytes([0xFF, marker]) + struct.pack(">H", len(body) + 2) + bytes(body)

    pixels = np.atleast_3d(pixels).astype(int)
    height, width, channels = pixels.shape
    predicted = np.roll(pixels, 1, axis=1)
    predicted[:, 0] = np.roll(pixels[:, 0], 1, axis=0)
    predicted[0, 0] = 1 << (bits - 1)
    differences = (pixels - predicted + 32767) % 65536 - 32767
    frame = struct.pack(">BHHB", bits, height, width, channels)
    frame += b"".join(bytes([b"RGB"[c], 0x11, 0]) for c in range(channels))
    table = [0, 0, 0, 0, 0, 17, *[0] * 11, *range(17)]  # Each size has a code of 5 bits.
    content = b"\xff\xd8" + segment(0xC3, frame) + segment(0xC4, table)
    for scan in scans or [list(range(channels))]:
        code = ""
        for difference in differences[:, :, scan].ravel().tolist():
            size = abs(difference).bit_length()
            rest = (difference - (difference < 0)) % (1 << size)
            code += f"{size:05b}" + (f"{rest:0{size}b}" if size % 16 else "")
        code += "1" * (-len(code) % 8)
        header = [len(scan), *(byte for c in scan for byte in (b"RGB"[c], 0)), 1, 0, 0]
        data = int(code, 2).to_bytes(len(code) // 8, "big")
        content += segment(0xDA, header) + data.replace(b"\xff", b"\xff\0")
    return content + b"\xff\xd9"
