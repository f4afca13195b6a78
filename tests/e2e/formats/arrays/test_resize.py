"""Resizing, turning and drawing, against Pillow and NumPy."""

import re

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.e2e.pictures import change, noise

CROP, PAD, STRETCH = range(3)


def resized(pixels, size, fit, nearest=False, fill=0, portable=False):
    return change("resize", pixels, *size, fit, int(nearest), fill, int(portable))


def by_pillow(pixels, size, fit, nearest=False, fill=0):
    method = Image.NEAREST if nearest else Image.BILINEAR
    planes = []
    for channel in range(pixels.shape[2]):
        image = Image.fromarray(pixels[:, :, channel])
        if fit == CROP:
            planes.append(ImageOps.fit(image, size[::-1], method))
        elif fit == PAD:
            planes.append(ImageOps.pad(image, size[::-1], method, color=fill))
        else:
            planes.append(image.resize(size[::-1], method))
    return np.dstack(planes)


def geometries(fit, count):
    random = np.random.default_rng(fit)
    sides = [1, 2, 3, 7, 16, 28, 32, 50, 64, 75, 101, 224]
    drawn = [tuple(map(int, random.choice(sides, 4))) for _ in range(count)]
    for height, width, *size in [*drawn, (375, 500, 224, 224), (3, 9000, 2, 20), (9000, 1, 7, 7)]:
        vanishes = min(height / width * size[1], width / height * size[0]) <= 0.5
        if not (fit == PAD and vanishes):  # Pillow refuses these.
            yield (height, width), tuple(size)


@pytest.mark.parametrize("fit", [CROP, PAD, STRETCH])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_bilinear_is_within_one_level_of_pillow(fit, channels):
    for shape, size in geometries(fit, 60):
        pixels = noise(*shape, channels)
        ours, theirs = resized(pixels, size, fit, fill=9), by_pillow(pixels, size, fit, fill=9)
        assert np.abs(ours.astype(int) - theirs).max() <= 1, (shape, size)


@pytest.mark.parametrize("fit", [CROP, PAD, STRETCH])
@pytest.mark.parametrize("dtype", [np.uint8, np.int32])
def test_nearest_equals_pillow(fit, dtype):
    for shape, size in geometries(fit, 150):
        mask = noise(*shape, 1, dtype=dtype)
        ours, theirs = resized(mask, size, fit, True, 255), by_pillow(mask, size, fit, True, 255)
        assert np.array_equal(ours, theirs), (shape, size)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "int64", "float16", "float64"])
def test_other_dtypes_follow_pillows_floats(dtype):
    pixels = (noise(40, 30, 2, below=200, dtype=int) - 100 * (dtype != "uint16")).astype(dtype)
    for size in [(13, 17), (90, 20), (20, 90)]:
        ours = resized(pixels, size, PAD, fill=7)
        theirs = by_pillow(pixels.astype(np.float32), size, PAD, fill=7)
        assert ours.dtype == dtype
        assert np.abs(ours - theirs).max() <= (0.501 if "int" in dtype else 0.04)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint64", "int64"])
def test_the_ends_of_a_range_survive(dtype):
    for value in (np.iinfo(dtype).min, np.iinfo(dtype).max):
        ours = resized(np.full((31, 47, 3), value, dtype), (10, 9), CROP)
        assert np.allclose(ours.astype(float), float(value), rtol=1e-14, atol=0)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "float16"])
@pytest.mark.parametrize("channels", [1, 3])
def test_vector_code_gives_the_same_pixels_as_portable_code(dtype, channels):
    for shape, size in [*geometries(CROP, 30), ((640, 640), (10, 10)), ((40, 40), (40, 13))]:
        for pixels in noise(*shape, channels), 255 * noise(*shape, channels, below=2):
            both = [resized(pixels.astype(dtype), size, STRETCH, portable=p) for p in (False, True)]
            assert np.array_equal(*both), (shape, size)


@pytest.mark.parametrize("fit", [CROP, PAD, STRETCH])
def test_floats_equal_pillows(fit):
    for shape, size in geometries(fit, 40):
        pixels = noise(*shape, 2, dtype=np.float32)
        difference = resized(pixels, size, fit) - by_pillow(pixels, size, fit)
        assert np.abs(difference).max() < 1e-3, (shape, size)


@pytest.mark.parametrize("size", [(3, 9), (9, 3)])
def test_a_nan_reaches_only_the_pixels_that_it_contributes_to(size):
    pixels = np.ones((9, 9, 1), np.float32)
    pixels[4, 4] = np.nan
    assert np.isnan(resized(pixels, size, STRETCH)).sum() == 1


def test_a_sliver_keeps_one_row():
    ours = resized(np.full((1, 5000, 1), 200, np.uint8), (5, 4), PAD)
    assert ours[:, :, 0].tolist() == [[0] * 4] * 2 + [[200] * 4] + [[0] * 4] * 2


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("shape", [(37, 70, 3), (1, 5, 4)])
def test_turning_equals_exif_transpose(orientation, shape):
    pixels = noise(*shape)
    image = Image.fromarray(pixels)
    image.getexif()[0x0112] = orientation
    assert np.array_equal(change("turn", pixels, orientation), ImageOps.exif_transpose(image))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
def test_rearranging_equals_numpy(dtype):
    pixels = noise(35, 41, 3, dtype=dtype)
    assert np.array_equal(change("transpose", pixels), pixels.transpose(2, 0, 1))
    assert np.array_equal(change("rgb", pixels[:, :, :1]), pixels[:, :, :1].repeat(3, 2))


def drawn(pixels):
    lines = change("draw", pixels).tobytes().decode().splitlines()
    assert all(line.endswith("\033[0m") for line in lines)
    return [re.sub("\033\\[[0-9;]*m", "", line) for line in lines]


def test_a_small_picture_takes_two_characters_a_pixel():
    assert drawn(np.array([[[0], [255]], [[255], [0]]], np.uint8)) == ["  @@", "@@  "]
    assert drawn(np.array([[[-3], [np.nan], [5], [np.inf]]], np.float32)) == ["    @@@@"]


@pytest.mark.parametrize(
    ("shape", "size"),
    [((28, 28, 1), (28, 56)), ((375, 500, 3), (24, 64)), ((9000, 1, 2), (48, 1))],
)
def test_a_drawing_fits_the_terminal(shape, size):
    lines = drawn(noise(*shape))
    assert (len(lines), *{len(line) for line in lines}) == size
