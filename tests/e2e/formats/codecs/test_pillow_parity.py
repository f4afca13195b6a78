"""An image is an error if Pillow raises an exception on it, and a record if Pillow reads it."""

import struct
import warnings

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from tests.e2e.arrays import assert_same, converted
from tests.e2e.formats.codecs.test_decoders import assert_as_pillow, chunk, flaws, opened, tiff
from tests.e2e.pictures import INDICES, decode, lossless_jpeg, noise, photo, saved
from tests.e2e.support import found, report, write

ERRORS = {"truncated", "image-corrupt", "too-large", "image-unloadable"}
HEIC = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"
SMALL = photo(12, 14)
PNG = saved(SMALL, "PNG")


def pillow_raises(content):
    """Loads the image as torchvision does, and reads its EXIF data as Hugging Face does."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            image = opened(content)
            image.convert("RGB")
            image.getexif()
        except Exception:
            return True
    return False


def assert_same_verdict(content):
    raises = pillow_raises(content)
    assert bool(flaws(content) & ERRORS) == raises, content[:200]
    return raises


@pytest.mark.parametrize("content", [HEIC, b"\xff\x0a" + bytes(40)], ids=["HEIC", "JPEG XL"])
def test_a_kind_that_pillow_lacks(content):
    assert pillow_raises(content)
    write("in/0.png", PNG)
    write("in/1.jpg", content)
    assert (1, "image-unloadable") in found(report("check", "in", status=1))
    assert report("clean", "in", "-o", "out", "--max-bad", 1)["written"] == 1
    assert report("convert", "in", "-o", "shards", "--max-bad", 1)["bad"] == 1
    assert (1, "unread-data") in found(
        report("check", "in", "--warn", "image-unloadable", status=1)
    )


def test_a_tiff_compression_that_pillow_lacks():
    content = tiff(noise(8, 8, 1), 1, tags={259: [34712]})
    assert pillow_raises(content)
    assert flaws(content) == {"image-unloadable", "unread-data"}


@pytest.mark.parametrize("kind", ["AVIF", "JPEG2000"])
def test_a_cut_is_found_in_kinds_that_are_not_decoded(kind):
    content = saved(photo(), kind)
    assert flaws(content) == {"unread-data"}
    assert assert_same_verdict(content[:-100])


def test_a_png_cut_after_its_image_data():
    tail = chunk(b"tEXt", b"key\0value") + PNG[-12:]
    assert sum(assert_same_verdict(PNG[:-12] + tail[:size]) for size in range(len(tail))) == 9


@pytest.mark.parametrize("kind", b"gAMA cHRM sRGB pHYs tRNS iCCP zTXt acTL bKGD tIME".split())
def test_a_png_chunk_of_any_size(kind):
    for at in (33, -12):
        for body in [*map(bytes, range(34)), b"name\0\1data"]:
            assert_same_verdict(PNG[:at] + chunk(kind, body) + PNG[at:])


def with_exif(exif):
    def jpeg(**options):
        content = saved(SMALL, "JPEG", **options)
        segment = b"\xff\xe1" + struct.pack(">H", len(exif) + 8) + b"Exif\0\0" + exif
        return content[:20] + segment + content[20:]

    as_hex = PngImagePlugin.PngInfo()
    as_hex.add_text("Raw profile type exif", f"\nexif\n{len(exif)}\n{exif.hex()}\n")
    return [
        jpeg(),
        jpeg(dpi=(72, 72)),
        PNG[:33] + chunk(b"eXIf", exif) + PNG[33:],
        PNG[:-12] + chunk(b"eXIf", exif) + PNG[-12:],
        saved(SMALL, "PNG", pnginfo=as_hex),
        saved(SMALL, "WEBP", exif=exif),
    ]


def test_broken_exif():
    exif = Image.Exif()
    exif[0x010F] = "Maker"
    sound = exif.tobytes()[6:]
    starts = [start + sound[4:] for start in (b"MM*\0", b"MM\0+", b"II+\0", b"MM\0,")]
    bodies = [sound[:size] for size in range(len(sound) + 1)] + starts + [b"no EXIF data at all"]
    verdicts = [assert_same_verdict(content) for body in bodies for content in with_exif(body)]
    assert set(verdicts) == {False, True}


def test_convert_keeps_an_image_whose_exif_is_broken():
    write("a.png", with_exif(b"no EXIF data at all")[2])
    assert found(report("check", "a.png", status=1)) == [(0, "image-unloadable")]
    assert found(report("convert", "a.png", "-o", "out")) == [(0, "image-flaw")]


@pytest.mark.parametrize("kind", ["PNG", "GIF", "BMP", "WEBP", "PPM", "JPEG", "TIFF"])
def test_no_damage_that_stops_pillow_passes(kind):
    sound = saved(SMALL.quantize(8) if kind in ("GIF", "BMP") else SMALL, kind)
    random = np.random.default_rng(0)
    damaged = [sound[:size] for size in random.integers(len(sound), size=50)]
    for at in random.integers(min(len(sound), 300), size=250):
        damaged.append(sound[:at] + bytes([sound[at] ^ 1 << random.integers(4)]) + sound[at + 1 :])
    refused = [content for content in damaged if pillow_raises(content)]
    assert len(refused) > 30
    assert all(set(decode(content).flaws) & ERRORS for content in refused)


def test_tiff_tags_that_libtiff_repairs():
    assert assert_same_verdict(tiff(noise(8, 8, 1), 3))
    content = saved(SMALL, "TIFF")
    assert assert_same_verdict(content.replace(b"\x00\x01\x04\x00", b"\x00\x01\x01\x00", 1))
    taller = content.replace(*(struct.pack("<HHII", 257, 4, 1, rows) for rows in (12, 24)))
    assert flaws(taller) == {"image-corrupt"}


class TestGif:
    def test_named_jpg_it_is_a_record(self):
        content = saved(photo(), "GIF")
        write("in/a/0.jpg", content)
        assert found(report("check", "in")) == [(0, "wrong-extension")]
        assert_same(converted("in")["data"][0], np.array(opened(content).convert("RGB")))

    @pytest.mark.parametrize("options", [{}, {"transparency": 2}], ids=str)
    @pytest.mark.parametrize("canvas", [(30, 20), (5, 5)])
    def test_a_frame_on_its_canvas(self, canvas, options):
        content = saved(SMALL.quantize(8), "GIF", **options)
        content = content.replace(b",\0\0\0\0\x0e\0", b",\3\0\2\0\x0e\0")
        content = content[:6] + struct.pack("<HH", *canvas) + content[10:]
        assert_as_pillow(content, ["image-alpha"] * len(options))

    @pytest.mark.parametrize("kind", ["GIF", "PNG"])
    def test_an_animation_gives_its_first_frame(self, kind):
        content = saved(SMALL, kind, save_all=True, append_images=[photo(12, 14, 1)])
        assert_as_pillow(content, ["image-animated"])

    def test_a_full_code_table_and_a_missing_end(self):
        content = saved(Image.fromarray(noise(150, 150)), "GIF")
        assert_as_pillow(content)
        assert_as_pillow(content[:-1], ["image-flaw"])
        assert_as_pillow(content[:-2], ["image-flaw"])


class TestLosslessJpeg:
    """libjpeg-turbo decodes these from version 3 on."""

    @pytest.fixture
    def version_3(self):
        if flaws(lossless_jpeg(noise(4, 4))) == {"unread-data"}:
            pytest.skip("libjpeg-turbo is older than version 3")

    @pytest.mark.parametrize(("channels", "scans"), [(1, None), (3, None), (3, [[0], [1], [2]])])
    def test_it_is_decoded_or_unread(self, channels, scans):
        pixels = noise(20, 30, channels)
        content = lossless_jpeg(pixels, scans=scans)
        assert np.array_equal(np.atleast_3d(opened(content)), pixels)
        if flaws(content) != {"unread-data"}:
            assert_as_pillow(content)

    @pytest.mark.parametrize("bits", [7, 12, 16])
    def test_other_precisions_are_errors(self, bits):
        assert assert_same_verdict(lossless_jpeg(noise(9, 9, below=2**bits, dtype=int), bits))

    def test_it_may_be_flat_or_a_mask(self, version_3):
        pixels = np.full((40, 40, 1), 128, "u1")
        pixels[39, 39] = 3
        assert_as_pillow(lossless_jpeg(pixels))
        assert np.array_equal(decode(lossless_jpeg(pixels), INDICES).pixels, pixels)

    def test_missing_parts(self, version_3):
        content = lossless_jpeg(noise(9, 9, 3))
        table = content[content.index(b"\xff\xc4") : content.index(b"\xff\xda")]
        assert flaws(content.replace(table, b"")) == {"image-corrupt"}
        assert flaws(content[:-30]) == {"truncated"}
        assert flaws(lossless_jpeg(noise(9, 9, 3), scans=[[0], [1]])) == {"image-corrupt"}


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_that_names_a_missing_table(progressive):
    content = bytearray(saved(SMALL, "JPEG", progressive=progressive))
    content[content.index(b"\xff\xda") + 6] = 0x33
    assert assert_same_verdict(bytes(content))
