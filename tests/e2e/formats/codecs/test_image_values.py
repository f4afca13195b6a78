"""Deep samples, bands and pages are kept exactly or refused. tifffile writes the TIFF files."""

import io
import zlib

import numpy as np
import pytest
import tifffile

from tests.e2e.arrays import assert_same, converted, messages, shards
from tests.e2e.formats.codecs.test_decoders import flaws, png
from tests.e2e.formats.codecs.test_pillow_parity import pillow_raises
from tests.e2e.pictures import INDICES, VERDICT, decode, noise, photo, saved, tiff_of
from tests.e2e.support import found, refusal, report, write

DTYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


def values(*shape, dtype, seed=0):
    """They use every bit of the dtype."""
    random = np.random.default_rng(seed)
    if dtype[0] == "f":
        return random.normal(0, 100, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def banded(pixels, photometric="minisblack", planar=False, extra="unspecified", **options):
    extras = pixels.shape[2] - {"minisblack": 1, "rgb": 3, "separated": 4}[photometric]
    if pixels.shape[2] == 1:
        return tiff_of(pixels[:, :, 0], **options)
    return tiff_of(
        pixels.transpose(2, 0, 1) if planar else pixels,
        photometric=photometric,
        planarconfig="separate" if planar else "contig",
        extrasamples=[extra] * extras,
        **options,
    )


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    "options",
    [{}, {"byteorder": ">", "rowsperstrip": 5}, {"tile": (16, 32), "compression": "zlib"}],
    ids=str,
)
def test_every_tiff_keeps_its_values(dtype, planar, options):
    grey, rgb = "minisblack", "rgb"
    for photometric, bands in [(grey, 1), (grey, 2), (grey, 13), (rgb, 3), (rgb, 4), (rgb, 5)]:
        pixels = values(19, 530, bands, dtype=dtype)
        content = banded(pixels, photometric, planar, **options)
        ours = decode(content).pixels
        assert ours.dtype == ("i4" if dtype in ("i1", "i2") else dtype)
        assert np.array_equal(ours, pixels)
        assert ("image-unloadable" in flaws(content)) == pillow_raises(content)


@pytest.mark.parametrize("bands", [2, 3, 4, 13])
@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_bands_reach_the_shards(bands, dtype):
    pixels = values(3, 8, 9, bands, dtype=dtype)
    for index, image in enumerate(pixels):
        write(f"in/{index}.tif", banded(image))
    assert_same(converted("in")["data"], pixels)
    assert_same(converted("in", "--layout", "nchw")["data"], pixels.transpose(0, 3, 1, 2))
    assert converted("in", "--resize", "5x6")["data"].shape == (3, 5, 6, bands)
    assert (0, "image-unloadable") in found(report("check", "in", status=1))
    tensors = report("check", "in", "--warn", "image-unloadable")["stats"]["arrays"]["tensors"]
    assert tensors["data"]["shape"] == [8, 9, bands]
    assert tensors["data"]["mean"] == pytest.approx(pixels.mean(dtype="f8"))


def test_other_counts_of_bands_do_not_mix_with_rgb():
    for index in range(20):
        write(f"in/{index:02}.tif", banded(noise(8, 8, 3 + (index == 7), seed=index), "rgb"))
    assert "8x8x4 in 07.tif" in refusal("convert", "in", "-o", "out")
    document = report("convert", "in", "-o", "out", "--resize", "4x4")
    assert (7, "shape-mismatch") in found(document)
    assert shards("out")["data"].shape == (19, 4, 4, 3)


def test_a_fourth_band_that_is_marked_as_alpha():
    deep = values(9, 9, 4, dtype="u2")
    assert np.array_equal(decode(tiff_of(deep)).pixels, deep)
    assert np.array_equal(decode(banded(deep, "separated")).pixels, deep)
    pixels = noise(10, 10, 4)
    for translucent, rule in [(50, "image-alpha"), (51, "image-partial")]:
        pixels[:, :, 3] = np.where(np.arange(100) < translucent, 99, 255).reshape(10, 10)
        assert flaws(tiff_of(pixels)) == {rule}


@pytest.mark.parametrize(("colour", "samples", "kept"), [(2, 3, 3), (6, 4, 3), (4, 2, 1)])
def test_16_bit_png(colour, samples, kept):
    def file():
        rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
        return png(600, 3, zlib.compress(rows), 16, colour)

    pixels = values(3, 600, samples, dtype="u2")
    pixels[:, :, kept:] = 65535
    assert flaws(file()) == {"image-depth"}
    assert np.array_equal(decode(file()).pixels, pixels[:, :, :kept])
    pixels[2, 599, kept:] = 65534
    assert ("image-alpha" in flaws(file())) == (samples > kept)


def test_a_deep_mask_with_equal_channels():
    mask = values(5, 6, 1, dtype="u2").repeat(3, 2)
    assert np.array_equal(decode(tiff_of(mask), INDICES).pixels, mask[:, :, :1])
    mask[4, 5, 2] ^= 1
    assert set(decode(tiff_of(mask), INDICES).flaws) == {"mask-format"}


def test_whole_numbers_are_not_rounded_to_join_floats():
    write("in/0.tif", tiff_of(values(4, 5, dtype="f4")))
    for index, top in enumerate([2**24, 2**24 + 1], 1):
        write(f"in/{index}.tif", tiff_of(top - np.arange(20, dtype="i4").reshape(4, 5)))
    document = report("convert", "in", "-o", "out", "--max-bad", 1)
    assert [pair for pair in found(document) if pair[1] != "image-depth"] == [(2, "overflow")]
    assert shards("out")["data"][1].max() == 2**24
    assert converted("in", "--dtype", "float64")["data"][2].max() == 2**24 + 1


def with_directories(*kinds):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(noise(16, 16))
        for kind in kinds:
            writer.write(noise(8, 8), subfiletype=kind)
    return file.getvalue()


def test_further_pages_are_an_error_and_thumbnails_are_not():
    thumbnail, page = 1, 0
    for content in (with_directories(thumbnail), with_directories(*[thumbnail] * 64)):
        assert flaws(content) == set()
        assert np.array_equal(decode(content).pixels[:, :, 0], noise(16, 16))
    stack = noise(5, 16, 16)
    for content in (
        with_directories(page),
        with_directories(thumbnail, page),
        with_directories(*[thumbnail] * 65),
        tiff_of(stack, imagej=True),
        tiff_of(stack, truncate=True),
        tiff_of(stack, volumetric=True, tile=(1, 16, 16)),
        saved(photo(), "TIFF", save_all=True, append_images=[photo()]),
    ):
        assert flaws(content) == {"image-partial"}
    document = report("convert", write("a.tif", tiff_of(stack)), "-o", "out", status=1)
    assert "several pages" in messages(document)
    assert_same(converted("a.tif", "--warn", "image-partial")["data"], stack[:1])


class TestLimits:
    @pytest.mark.parametrize(
        ("width", "height", "rules"),
        [
            (89_478_485, 1, set()),
            (89_478_486, 1, {"image-large"}),
            (89_478_485, 2, {"image-large"}),
            (178_956_971, 1, {"too-large"}),
        ],
    )
    def test_pixels(self, width, height, rules):
        rows = bytes((1 + (width + 7) // 8) * height)
        assert set(decode(png(width, height, zlib.compress(rows, 1), 1), VERDICT).flaws) == rules

    @pytest.mark.parametrize(("height", "rule"), [(8192, "image-corrupt"), (8193, "too-large")])
    def test_decoded_bytes(self, height, rule):
        """The tags claim more rows than the file has, so decoding ends early within the limit."""
        file = io.BytesIO(tiff_of(np.zeros((2, 16384), "f8"), rowsperstrip=1))
        with tifffile.TiffFile(file) as tiff:
            tiff.pages[0].tags["ImageLength"].overwrite(height)
        assert set(decode(file.getvalue()).flaws) == {rule}

    @pytest.mark.parametrize(
        ("height", "size", "is_refused"),
        [(8192, 0, False), (8193, 0, True), (8193, 16385, True), (8193, 16386, False)],
    )
    def test_memory_for_a_small_file(self, height, size, is_refused):
        """A GIF's canvas needs a byte a pixel, and 8,192 x 8,192 is 64 MiB."""
        content = saved(photo(2, 2), "GIF").ljust(size, b"\0")
        content = content[:6] + np.array([8192, height], "<u2").tobytes() + content[10:]
        assert set(decode(content, VERDICT).flaws) == ({"too-large"} if is_refused else set())

    @pytest.mark.parametrize(("scans", "rule"), [(500, "image-flaw"), (501, "too-large")])
    def test_jpeg_scans(self, scans, rule):
        content = saved(photo(8, 8).convert("L"), "JPEG", progressive=True)
        start = content.index(b"\xff\xda")
        scan = bytearray(content[start : content.index(b"\xff\xc4", start)])
        scan[9] = 0  # With all its bits at once, a scan may come again.
        assert flaws(content[:start] + scan * scans + b"\xff\xd9") == {rule}

    @pytest.mark.slow
    @pytest.mark.parametrize(("size", "rules"), [(2**30, []), (2**30 + 1, [(0, "too-large")])])
    def test_file_size(self, size, rules):
        with write("in/0.png", saved(photo(), "PNG")).open("r+b") as file:
            file.truncate(size)
        assert found(report("check", "in", status=len(rules))) == rules
