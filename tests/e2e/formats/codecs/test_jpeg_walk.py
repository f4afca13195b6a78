"""The walk through a JPEG's scans, against libjpeg. A request for pixels never uses the walk."""

import io
import random
import re

import numpy as np
import pytest
from PIL import Image

from tests.e2e.pictures import VERDICT, ask, decode, noise, photo, saved, stored

STYLES = {
    "420": {},
    "422": {"subsampling": 1, "quality": 30},
    "444": {"subsampling": 0, "quality": 100},
    "optimised": {"optimize": True, "quality": 92},
    "restarts": {"restart_marker_blocks": 1},
    "progressive": {"progressive": True},
    "progressive-444": {"progressive": True, "subsampling": 0, "quality": 98},
    "progressive-restarts": {"progressive": True, "restart_marker_blocks": 3},
}


def thumbnail(content):
    return ask("thumbnail", stored("image", content))


def thumbnail_by_pillow(content):
    image = Image.open(io.BytesIO(content))
    image.draft("L", (image.width // 8, image.height // 8))
    return np.atleast_3d(image)


@pytest.fixture(autouse=True)
def decoder_that_tries_the_walk():
    """Earlier tests may have made the decoder give up walking for a while."""
    content = saved(photo(), "JPEG")
    assert any(thumbnail(content).walked for _ in range(16))


def with_comment_at_end(content):
    """The walk leaves such a file to libjpeg."""
    return content[:-2] + b"\xff\xfe\0\2" + content[-2:]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_ordinary_files_are_walked_and_give_pillows_thumbnail(style, mode):
    for picture in photo(8, 9), photo(), photo(200, 312), Image.fromarray(noise(64, 48, 3)):
        content = saved(picture.convert(mode), "JPEG", **STYLES[style])
        walked, by_library = thumbnail(content), thumbnail(with_comment_at_end(content))
        assert (walked.walked, by_library.walked) == (True, False)
        assert np.array_equal(walked.pixels, thumbnail_by_pillow(content))
        assert np.array_equal(walked.pixels, by_library.pixels)


@pytest.mark.parametrize("style", STYLES)
def test_one_pixel_decides_whether_an_image_is_constant(style):
    picture = Image.new("RGB", (41, 33), (90, 90, 90))
    assert decode(saved(picture, "JPEG", **STYLES[style]), VERDICT).constant
    picture.putpixel((40, 32), (255, 255, 255))
    assert not decode(saved(picture, "JPEG", **STYLES[style]), VERDICT).constant


def test_the_walk_pauses_after_many_files_that_needed_libjpeg():
    content = saved(photo(), "JPEG")
    for _ in range(30):
        thumbnail(with_comment_at_end(content))
    assert [thumbnail(content).walked for _ in range(4)] == [False, False, True, True]


def damaged(content, draw):
    """Half of the damage lies near a marker."""
    markers = [found.start() for found in re.finditer(b"\xff[^\0]", content)]
    near_marker = min(draw.choice(markers) + draw.randrange(-2, 16), len(content) - 1)
    at = max(draw.choice([near_marker, draw.randrange(len(content))]), 3)
    before, after = content[:at], content[at:]
    flipped = before + bytes([after[0] ^ 1 << draw.randrange(8)]) + after[1:]
    return draw.choice(
        [
            *[flipped] * 4,
            before + draw.choice([b"", b"\xff\xd9"]),
            before + after[draw.randint(1, 4) :],
            before
            + draw.choice([b"\0", b"\xff", b"\xff\0", b"\xff\xd0", draw.randbytes(2)])
            + after,
            before + bytes(300) + after[300:],
        ]
    )


@pytest.mark.parametrize("style", STYLES)
def test_the_walk_accepts_only_what_libjpeg_accepts(style):
    draw = random.Random(style)
    sound = [saved(photo().convert(mode), "JPEG", **STYLES[style]) for mode in ("RGB", "L")]
    accepted = refused = 0
    for _ in range(400):
        content = damaged(draw.choice(sound), draw)
        ours = thumbnail(content)
        if not ours.walked:
            refused += 1
            continue
        accepted += 1
        quick, full = decode(content, VERDICT), decode(content)
        assert (quick.flaws, quick.constant) == (full.flaws, full.constant)
        if content.endswith(b"\xff\xd9"):
            assert np.array_equal(ours.pixels, thumbnail(with_comment_at_end(content)).pixels)
    assert accepted > 20
    assert refused > 200
