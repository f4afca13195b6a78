"""The prescan of `convert` reads only the headers of image files, and learns the same from them."""

import os
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.e2e.arrays import assert_same, converted, shards
from tests.e2e.pictures import noise, saved
from tests.e2e.support import PROGRAM, refusal, report, write

HEIGHT, WIDTH = 300, 400
EXTENSIONS = {"JPEG": "jpg", "PNG": "png", "WEBP": "webp", "TIFF": "tif", "BMP": "bmp"}
EXTENSIONS |= {"PPM": "ppm", "GIF": "gif"}


def image(seed=0, height=HEIGHT):
    return Image.fromarray(noise(height, WIDTH, 3, seed=seed))


def bytes_read(*arguments):
    """Counts what the program reads. Linux keeps the count until the process is reaped."""
    with subprocess.Popen([PROGRAM, *arguments], stdout=subprocess.DEVNULL) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        count = int(Path(f"/proc/{process.pid}/io").read_text().split()[1])
    assert process.returncode == 0
    return count


@pytest.mark.parametrize("source", ["in", "list.csv"])
@pytest.mark.parametrize("kind", EXTENSIONS)
def test_images_are_read_about_once(kind, source):
    names = [f"in/{seed}.{EXTENSIONS[kind]}" for seed in range(4)]
    size = sum(write(n, saved(image(i), kind)).stat().st_size for i, n in enumerate(names))
    write("list.csv", "".join(["path,label\n", *(f"{name},cat\n" for name in names)]).encode())
    # The shard writer may read its own output back, so the output is kept small.
    converting = bytes_read("convert", source, "-o", "small", "--resize", "8x8")
    assert converting - bytes_read("check", source) < size / 4
    expected = np.stack([Image.open(name).convert("RGB") for name in names])
    assert_same(converted(source)["data"], expected)


def exif(padding=0):
    tags = Image.Exif()
    tags[0x0112] = 6
    tags[0x010E] = "x" * padding
    return tags.tobytes()


def png_with_exif_last():
    content, chunk = saved(image(), "PNG"), b"eXIf" + exif(5000)[6:]
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return content[:-12] + framed + content[-12:]


FAR_HEADERS = {
    "long-exif.jpg": lambda: saved(image(), "JPEG", exif=exif(60000), icc_profile=bytes(200000)),
    "exif-last.png": png_with_exif_last,
    "exif-last.webp": lambda: saved(image(), "WEBP", exif=exif(5000)),
    "directory-last.tif": lambda: saved(image(), "TIFF", compression="tiff_lzw"),
    "long-comment.ppm": lambda: b"P6\n#" + b"x" * 4090 + saved(image(), "PPM")[2:],
    "long-comment.gif": lambda: saved(image(), "GIF", comment=b"x" * 9000),
}


@pytest.mark.parametrize("name", FAR_HEADERS)
def test_headers_far_into_the_file(name):
    path = write(f"in/{name}", FAR_HEADERS[name]())
    upright = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    assert_same(converted("in")["data"], np.stack([upright]))


@pytest.mark.parametrize("kind", ["PNG", "WEBP"])
def test_a_cut_image_does_not_decide_the_shape(kind):
    write(f"in/0.{EXTENSIONS[kind]}", saved(image(), kind))
    write(f"in/1.{EXTENSIONS[kind]}", saved(image(1), kind))
    odd = saved(image(height=200), kind)
    write(f"in/2.{EXTENSIONS[kind]}", odd)
    assert "mixed sizes" in refusal("convert", "in", "-o", "out")
    write(f"in/2.{EXTENSIONS[kind]}", odd[:-5000])
    assert report("convert", "in", "-o", "out", "--max-bad", "50%")["bad"] == 1
    assert shards()["data"].shape == (2, HEIGHT, WIDTH, 3)
