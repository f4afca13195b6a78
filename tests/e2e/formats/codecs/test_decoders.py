"""The image decoders, against Pillow."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from tests.e2e.pictures import HEADER, INDICES, VERDICT, ask, change, decode, noise, photo, saved
from tests.e2e.support import CORPUS, needs_corpus

IMAGES = CORPUS / "images"
STOPS = {"truncated", "image-corrupt", "litter", "too-large", "unread-data"}
KINDS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "PPM", "GIF"]


def opened(content):
    return Image.open(io.BytesIO(content))


def pixels_of(image):
    if image.mode[0] in "IF":
        return np.atleast_3d(image)
    is_grey = image.mode in ("1", "L", "LA")
    if image.format == "PNG":  # Pillow opens 16-bit grey with alpha as RGBA.
        is_grey |= image.fp.getvalue()[25] == 4
    return np.atleast_3d(image.convert("L" if is_grey else "RGB"))


def flaws(content, name="image"):
    """Which are the same whether or not the pixels are asked for."""
    full, quick = decode(content, name=name), decode(content, VERDICT, name)
    assert (quick.flaws, quick.constant) == (full.flaws, full.constant)
    assert (full.pixels is None) == bool(STOPS & set(full.flaws))
    return set(full.flaws)


def assert_as_pillow(content, expected=()):
    assert flaws(content) == set(expected)
    ours, header, theirs = decode(content), decode(content, HEADER), pixels_of(opened(content))
    assert np.array_equal(ours.pixels, theirs)
    assert ours.constant == (theirs == theirs[0, 0]).all()
    assert (header.shape, header.dtype) == (ours.shape, ours.dtype)
    assert header.orientation == ours.orientation


def assert_refused(content, rule):
    with pytest.raises((OSError, ValueError, SyntaxError, Image.DecompressionBombError)):
        opened(content).load()
    assert flaws(content) == {rule}


def chunk(kind, body=b""):
    checksum = struct.pack(">I", zlib.crc32(kind + body))
    return struct.pack(">I", len(body)) + kind + body + checksum


def png(width, height, data, bits=8, colour=0, before=b"", interlaced=0):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, bits, colour, 0, 0, interlaced))
    return b"\x89PNG\r\n\x1a\n" + header + before + chunk(b"IDAT", data) + chunk(b"IEND")


def bmp(width, height, bits, data, compression=0, size=40, masks=(), palette=None):
    if palette is None:
        palette = noise(2**bits if bits <= 8 else 0, 3 if size == 12 else 4).tobytes()
    if size == 12:
        header = struct.pack("<IHHHH", size, width, height, 1, bits)
    else:
        fields = (size, width, height, 1, bits, compression, len(palette) // 4, *masks)
        header = struct.pack(f"<IiiHHI12xI4x{len(masks)}I", *fields).ljust(size, b"\0")
    start = 14 + len(header) + len(palette)
    return b"BM" + struct.pack("<I4xI", start + len(data), start) + header + palette + data


def tiff(pixels, photometric, order="<", tile=None, planar=False, tags=()):
    """Deflated, in the layouts that Pillow reads but does not write."""
    height, width, samples = pixels.shape
    rows, columns = tile or (8, width)
    if tile:
        pixels = np.pad(pixels, [(0, -height % rows), (0, -width % columns), (0, 0)])
    pixels = pixels.astype(pixels.dtype.newbyteorder(order))
    blocks = [
        zlib.compress(plane[y : y + rows, x : x + columns].tobytes())
        for plane in (pixels.transpose(2, 0, 1) if planar else [pixels])
        for y in range(0, height, rows)
        for x in range(0, width, columns)
    ]
    sizes = list(map(len, blocks))
    starts = 8 + np.cumsum([0, *sizes[:-1]])
    fields = {256: [width], 257: [height], 258: [8 * pixels.itemsize] * samples, 259: [8]}
    fields |= {262: [photometric], 277: [samples], 284: [1 + planar]}
    fields |= {339: ["uif".index(pixels.dtype.kind) + 1] * samples}
    if tile:
        fields |= {322: [columns], 323: [rows], 324: starts, 325: sizes}
    else:
        fields |= {278: [rows], 273: starts, 279: sizes}
    body, entries = b"".join(blocks), []
    for tag, values in sorted((fields | dict(tags)).items()):
        value = values[0] if len(values) == 1 else 8 + len(body)
        entries.append(struct.pack(order + "HHII", tag, 4, len(values), value))
        body += struct.pack(f"{order}{len(values)}I", *values)
    start = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8 + len(body))
    return start + body + struct.pack(order + "H", len(entries)) + b"".join(entries) + bytes(4)


def cases(kind, modes, *option_sets):
    return [(kind, mode, options) for mode in modes.split() for options in option_sets or [{}]]


CODECS = ["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits"]
WRITTEN = [
    *cases("JPEG", "L RGB CMYK", {}, {"progressive": True}, {"restart_marker_blocks": 2}),
    *cases("JPEG", "RGB", {"subsampling": 0}, {"subsampling": 1}, {"keep_rgb": True}),
    *cases("PNG", "1 L LA P RGB RGBA"),
    *cases("WEBP", "RGB RGBA", {}, {"lossless": True}),
    *cases("TIFF", "1 L LA P RGB RGBA CMYK", *({"compression": codec} for codec in CODECS)),
    *cases("TIFF", "1", {"compression": "group3"}, {"compression": "group4"}),
    *cases("TIFF", "L RGB YCbCr", {"compression": "jpeg"}),
    *cases("TIFF", "YCbCr", {"compression": "tiff_lzw"}),
    *cases("TIFF", "RGB", {"big_tiff": True}),
    *cases("BMP", "1 L P RGB RGBA"),
    *cases("PPM", "1 L RGB"),
    *cases("GIF", "1 L P RGB", {}, {"interlace": False}, {"optimize": False}),
]


@pytest.mark.parametrize(("kind", "mode", "options"), WRITTEN, ids=str)
def test_what_pillow_writes(kind, mode, options):
    for image in (photo(), photo(1, 1), photo(9, 1100), Image.new("RGB", (43, 30), (200, 30, 9))):
        assert_as_pillow(saved(image.convert(mode), kind, **options))


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [("PNG", "uint16"), ("PPM", "uint16"), *(("TIFF", t) for t in ("uint16", "int32", "float32"))],
)
def test_deep_grey_keeps_its_depth(kind, dtype):
    content = saved(Image.fromarray(noise(9, 700, below=65536, dtype=dtype)), kind)
    assert_as_pillow(content, ["image-depth"])
    mask = decode(content, INDICES)
    assert (mask.dtype, mask.flaws) == (dtype, {})


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("tile", [None, (16, 32)])
@pytest.mark.parametrize("order", "<>")
def test_tiff_layouts(order, tile, planar):
    def check(samples, photometric, expected=(), dtype=np.uint8, tags=()):
        pixels = noise(37, 53, samples, below=65536, dtype=dtype)
        assert_as_pillow(tiff(pixels, photometric, order, tile, planar, tags), expected)

    check(1, 0)
    check(3, 2)
    check(4, 5)
    check(1, 1, ["image-depth"], np.uint16)
    check(4, 2, ["image-alpha"], tags={338: [1]})
    check(4, 2, ["image-partial"], tags={338: [2]})
    if not planar:
        check(4, 2, ["image-partial"])
    signed = noise(37, 53, 1, below=65536, dtype=np.int16)
    assert np.array_equal(decode(tiff(signed, 1, order, tile, planar)).pixels, signed)


def test_a_tiff_in_one_long_strip():
    image = Image.fromarray(noise(1100, 1, 3).repeat(1400, 1))
    assert_as_pillow(saved(image, "TIFF", compression="packbits", strip_size=2**30))


@pytest.mark.parametrize("bits", [1, 4, 8, 16, 24, 32])
def test_plain_bmp(bits):
    data = noise(7, (13 * bits + 31) // 32 * 4).tobytes()
    for size, height in [(12, 7), (40, 7), (40, -7), (64, 7), (108, 7), (124, -7)]:
        assert_as_pillow(bmp(13, height, bits, data, size=size))


def test_bmp_bitfields():
    data = noise(5, 32).tobytes()
    assert_as_pillow(bmp(8, 5, 16, data, 3, masks=(0xF800, 0x7E0, 0x1F)))
    assert_as_pillow(bmp(8, 5, 16, data, 3, masks=(0x7C00, 0x3E0, 0x1F)))
    assert_as_pillow(bmp(8, 5, 32, data, 3, masks=(0xFF000000, 0xFF0000, 0xFF00)))
    with_alpha = bmp(8, 5, 32, data, 3, 124, (0xFF, 0xFF00, 0xFF0000, 0xFF000000))
    assert_as_pillow(with_alpha, ["image-alpha"])
    assert_refused(bmp(8, 5, 16, data, 3, masks=(0xF00, 0xF0, 0xF)), "image-corrupt")


@pytest.mark.parametrize(("bits", "literal"), [(8, "0003 01020300 0107"), (4, "0004 1234")])
def test_run_coded_bmp(bits, literal):
    runs = bytes.fromhex(f"0212 {literal} 0000  0135 0000  0002 0201 0421 0000  0699 0001")
    for height in (5, -5):
        assert_as_pillow(bmp(6, height, bits, runs, 1 + (bits == 4)))
    assert_refused(bmp(6, 6, bits, runs, 1 + (bits == 4)), "image-corrupt")
    assert_refused(bmp(6, 5, bits, runs[:-4], 1 + (bits == 4)), "truncated")


@pytest.mark.parametrize("largest", [1, 6, 100, 255, 256, 1000, 65535])
@pytest.mark.parametrize("kind", [2, 3, 5, 6])
def test_pnm_of_any_range(kind, largest):
    values = noise(5 * 70 * (3 if kind % 3 == 0 else 1), below=largest + 1, dtype=int)
    binary = values.astype(">u2" if largest > 255 else "u1").tobytes()
    data = binary if kind > 3 else " ".join(map(str, values)).encode()
    content = b"P%d\n# note\n70 5\r\n%d\n" % (kind, largest) + data
    if largest > 255:
        assert flaws(content) == {"image-depth"}
        assert np.array_equal(decode(content).pixels, values.reshape(5, 70, -1))
    else:
        assert_as_pillow(content)


def test_pnm_as_text():
    assert_as_pillow(b"P1 9 2 010011011\n# note\n1 1 0 0 1 0 1 1 0")
    for content in (b"P1 2 1 02", b"P2 2 1 9 3 10", b"P2 2 1 9 3 x", b"P5 1 1 0 a", b"P5 0 1 9 a"):
        assert_refused(content, "image-corrupt")


@pytest.mark.parametrize("lossless", [False, True])
def test_an_animation_gives_its_first_frame(lossless):
    first = Image.new("RGBA", (80, 60))
    first.paste(photo(), (10, 8))
    first.putpixel((20, 20), (0, 0, 0, 0))
    later = [photo(60, 80).convert("RGBA")]
    content = saved(first, "WEBP", save_all=True, append_images=later, lossless=lossless)
    assert_as_pillow(content, ["image-alpha", "image-animated"])


def test_one_clear_pixel_is_found():
    image = photo().convert("RGBA")
    image.putpixel((52, 36), (1, 2, 3, 254))
    for kind in ("PNG", "WEBP", "TIFF"):
        assert_as_pillow(saved(image, kind), ["image-alpha"])
    for mode in "LP":
        image = Image.fromarray(noise(9, 9, below=5)).convert(mode)
        assert_as_pillow(saved(image, "PNG", transparency=4), ["image-alpha"])
        assert_as_pillow(saved(image, "PNG", transparency=5))


@pytest.mark.parametrize("kind", KINDS[:4])
@pytest.mark.parametrize("orientation", range(10))
def test_orientation(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = saved(photo(), kind, exif=exif)
    ours = decode(content)
    assert flaws(content) == ({"exif-rotation"} if 2 <= orientation <= 8 else set())
    assert decode(content, HEADER).orientation == ours.orientation
    upright = change("turn", ours.pixels, ours.orientation) if ours.flaws else ours.pixels
    assert np.array_equal(upright, ImageOps.exif_transpose(opened(content)))


def test_orientation_in_other_places():
    xmp, exif = b'<x tiff:Orientation="6"/>', Image.Exif()
    exif[0x0112] = 3
    as_xmp, as_hex = PngImagePlugin.PngInfo(), PngImagePlugin.PngInfo()
    as_xmp.add_itxt("XML:com.adobe.xmp", xmp.decode(), zip=True)
    as_hex.add_text("Raw profile type exif", f"\nexif\n  32\n{exif.tobytes().hex()}\n", zip=True)
    for content in (
        saved(photo(), "JPEG", xmp=xmp),
        saved(photo(), "JPEG", xmp=xmp, exif=exif),
        saved(photo(), "WEBP", xmp=xmp),
        saved(photo(), "PNG", pnginfo=as_xmp),
        saved(photo(), "PNG", pnginfo=as_hex),
    ):
        assert decode(content).orientation == opened(content).getexif()[0x0112]


@pytest.mark.parametrize(("start", "gap"), [(b"II\0*", 0), (b"II*\0", 70000)])
def test_orientation_in_unusual_exif(start, gap):
    directory = struct.pack("<HHHII4x", 1, 0x0112, 3, 1, 6)
    content = saved(
        photo(), "PNG", exif=start + struct.pack("<I", 8 + gap) + bytes(gap) + directory
    )
    assert decode(content).orientation == opened(content).getexif()[0x0112] == 6


def test_masks_keep_their_indices():
    labels = Image.fromarray(noise(11, 13, below=4))
    coloured = labels.convert("P")
    coloured.putpalette(noise(12).tobytes())
    two_bits = png(4, 1, zlib.compress(b"\0\x1b"), bits=2)
    for content in [
        two_bits,
        saved(coloured, "PNG", transparency=0),
        *(saved(coloured, kind) for kind in ("TIFF", "BMP")),
        *(saved(photo().convert("1"), kind) for kind in ("PNG", "TIFF", "BMP", "PPM")),
        *(saved(labels.convert("RGB"), kind, lossless=True) for kind in KINDS[1:]),
    ]:
        mask, theirs = decode(content, INDICES), np.array(opened(content))
        assert mask.flaws == {}
        theirs = theirs != 0 if theirs.dtype == bool else theirs
        assert np.array_equal(mask.pixels, np.atleast_3d(theirs)[:, :, :1])
    for content in (saved(labels, "JPEG"), saved(labels, "WEBP"), saved(photo(), "PNG")):
        assert set(decode(content, INDICES).flaws) == {"mask-format"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_file(kind):
    content = saved(photo(), kind)
    for size in (20, 60, len(content) // 2, len(content) - 30):
        assert_refused(content[:size], "truncated")


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"progressive": True}], ids=str)
def test_damage_halfway_through_a_jpeg(options):
    for seed in range(8):
        content = saved(photo(240, 320, seed), "JPEG", quality=90, **options)
        half, rest = content[: len(content) // 2], content[len(content) // 2 :]
        assert flaws(content[:-2]) == flaws(half + bytes(len(rest))) == {"truncated"}
        assert flaws(half + b"\xff\xd9") == {"image-corrupt"}
        assert flaws(half + bytes(4096) + rest[4096:]) == {"image-corrupt"}
        assert flaws(half + bytes(len(rest) - 2) + b"\xff\xd9") == {"image-corrupt"}


def test_spare_bytes_in_a_jpeg():
    content = saved(photo(), "JPEG")
    assert_as_pillow(content + b"trailer")
    assert_as_pillow(content.replace(b"\xff\xdb", b"junk\xff\xdb", 1))
    assert_as_pillow(content[:-2] + b"a dozen more" + content[-2:], ["image-flaw"])
    assert_as_pillow(content[:-2] + bytes(3000) + content[-2:], ["image-flaw"])


def test_a_jpeg_with_scans_missing_or_without_end():
    content = saved(photo(), "JPEG", progressive=True)
    assert flaws(content[: content.rindex(b"\xff\xc4")] + b"\xff\xd9") == {"image-flaw"}
    content = saved(photo(8, 8).convert("L"), "JPEG", progressive=True)
    start = content.index(b"\xff\xda")
    scan = bytearray(content[start : content.index(b"\xff\xc4", start)])
    scan[9] = 0  # With all its bits at once, a scan may come again.
    assert flaws(content[:start] + scan * 600 + b"\xff\xd9") == {"too-large"}


def test_a_jpeg_that_only_looks_constant_from_afar():
    checkers = Image.fromarray((np.indices((64, 64)).sum(0) % 2 * 255).astype(np.uint8))
    speck = Image.new("RGB", (67, 67), "grey")
    speck.putpixel((66, 66), (255, 0, 0))
    for image in (checkers, speck):
        assert_as_pillow(saved(image, "JPEG"))
        assert decode(saved(image, "JPEG"), VERDICT).pixels is None


def test_png_faults():
    rows = b"".join(b"\0" + row.tobytes() for row in noise(4, 4))
    data = zlib.compress(rows, 0)
    sound = png(4, 4, data)
    assert_as_pillow(sound[:-12], ["image-flaw"])
    assert_as_pillow(sound[:-16] + bytes(4) + sound[-12:], ["image-flaw"])
    assert_as_pillow(png(4, 3, data), ["image-flaw"])
    assert_as_pillow(png(4, 4, data, colour=3, before=chunk(b"PLTE", b"abcdef")), ["image-flaw"])
    assert_as_pillow(png(4, 4, data, before=chunk(b"NEWS", b"unknown") + chunk(b"gAMA", bytes(4))))
    assert_refused(sound.replace(rows, rows[:-1] + b"x"), "image-corrupt")
    assert_refused(png(4, 4, data, before=chunk(b"tEXt", b"a\0b")[:-1] + b"x"), "image-corrupt")
    assert flaws(png(4, 5, data)) == {"image-corrupt"}
    for size, check, expected in [(0, assert_as_pillow, []), (1, assert_refused, "image-corrupt")]:
        text = chunk(b"zTXt", b"key\0\0" + zlib.compress(b"a" * (2**20 + size)))
        check(png(4, 4, data, before=text), expected)


def claiming(side):
    def jpeg(**options):
        content = saved(photo(), "JPEG", **options)
        return content.replace(struct.pack(">HH", 37, 53), struct.pack(">HH", side, side), 1)

    webp = bytearray(saved(photo(), "WEBP"))
    webp[26:30] = struct.pack("<HH", side, side)
    return [
        jpeg(),
        jpeg(progressive=True),
        bytes(webp),
        png(side, side, zlib.compress(bytes(99)), 16, 6, interlaced=1),
        tiff(noise(8, 8, 3), 2, tags={256: [side], 257: [side], 278: [side]}),
        tiff(noise(8, 8, 3), 2, tile=(16, 16), tags=dict.fromkeys((256, 257, 322, 323), (side,))),
        bmp(side, side, 24, bytes(99)),
        bmp(side, side, 8, b"\0\2\0\xff" * 99, 1),
        b"P6 %d %d 255 abc" % (side, side),
        saved(photo(), "GIF").replace(struct.pack("<HH", 53, 37), struct.pack("<HH", side, side)),
    ]


def test_false_sizes():
    for content in claiming(13392):
        assert_refused(content, "too-large")
    for content in claiming(13376):
        assert flaws(content) in ({"truncated"}, {"image-corrupt"}, {"too-large"})


def test_a_large_image_is_verified_without_keeping_it():
    answer = decode(png(9464, 9464, zlib.compress(bytes(1184 * 9464), 1), bits=1), VERDICT)
    assert (set(answer.flaws), answer.constant, answer.pixels) == ({"image-large"}, True, None)


@pytest.mark.parametrize(
    ("content", "rule", "words"),
    [
        (b"", "image-corrupt", "empty"),
        (b"<!DOCTYPE html><html>404</html>", "image-corrupt", "HTML"),
        (b"version https://git-lfs.github.com/spec/v1\n", "image-corrupt", "git lfs pull"),
        (b"BMW and other words of text", "image-corrupt", "text"),
        (bytes(500), "image-corrupt", "zeros"),
        (b"\0\5\x16\7\0\2\0\0Mac OS X", "litter", "AppleDouble"),
        (b"\0\0\0\x18ftypmif1\0\0\0\0mif1avif", "unread-data", "AVIF"),
        (saved(photo().convert("LAB"), "TIFF"), "unread-data", "colour model 8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_decoded(content, rule, words):
    assert flaws(content) == {rule}
    assert words in decode(content).flaws[rule]


def test_names():
    content = saved(photo(), "PNG")
    assert flaws(content, "a.JPEG") == flaws(content, "a.gif") == {"wrong-extension"}
    assert flaws(content, "a.PNG") == flaws(content, "a.jpg.dat") == set()
    classes = [vars(ask("name", name))["class"] for name in ("a.txt", "a.TIF", "a.pgm", "a.jfif")]
    assert classes == [0, 1, 1, 2]


@pytest.mark.parametrize("kind", KINDS)
def test_mutated_files_get_one_verdict(kind):
    random = np.random.default_rng(1)
    sound = np.frombuffer(saved(photo(), kind), np.uint8)
    verdicts = set()
    for _ in range(100):
        content = sound.copy()
        content[random.integers(0, random.choice([40, 200, len(sound)]), 2)] = random.integers(256)
        verdicts |= flaws(content.tobytes())
    assert "image-corrupt" in verdicts


@needs_corpus
@pytest.mark.filterwarnings("ignore:Palette images")
def test_pngsuite():
    paths = sorted((IMAGES / "pngsuite").glob("*.png"))
    assert len(paths) == 175
    for path in paths:
        content = path.read_bytes()
        if path.name.startswith("x") and path.name != "xcsn0g01.png":
            assert_refused(content, "image-corrupt")
            continue
        image = opened(content)
        is_deep = content[24] == 16
        expected = {"image-flaw": path.name == "xcsn0g01.png", "image-depth": is_deep}
        # Pillow overlooks a transparent colour of 4 or 16 bits.
        has_key = path.stem in ("tbbn0g04", "tbbn2c16", "tbgn2c16", "tbwn0g16")
        expected["image-alpha"] = has_key or np.array(image.convert("RGBA"))[:, :, 3].min() < 255
        expected = {rule for rule, fires in expected.items() if fires}
        if is_deep and image.mode != "I;16":  # Pillow keeps only the high byte of these.
            assert flaws(content) == expected
            assert np.array_equal(decode(content).pixels >> 8, pixels_of(opened(content)))
        else:
            assert_as_pillow(content, expected)


@needs_corpus
def test_files_from_other_writers():
    refused = {"truncated_jpeg.jpg": "truncated", "monkey12.jpg": "image-corrupt"}
    paths = [*IMAGES.glob("jpeg/*"), *IMAGES.glob("other/*"), *IMAGES.glob("masks/*.png")]
    assert len(paths) == 32
    for path in paths:
        content = path.read_bytes()
        if path.name in refused:
            assert_refused(content, refused[path.name])
        elif path.name in ("extraneous-data.jpg", "testimgari.jpg"):
            assert_as_pillow(content, ["image-flaw"])
        else:
            assert_as_pillow(content, ["exif-rotation"] * ("orientation" in path.name))
