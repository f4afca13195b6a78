"""The fast decoder of PNG rows passes only what zlib and Pillow accept, with Pillow's pixels."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from tests.e2e.formats.codecs.test_decoders import assert_as_pillow, chunk, flaws, png
from tests.e2e.pictures import decode, noise
from tests.e2e.support import BUILD, run, write

PASSES = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
SAMPLES = {0: 1, 2: 3, 4: 2, 6: 4}


def filtered_rows(width, height, bits_per_pixel, seed, filters=5):
    """Any bytes are valid. Small ones make neighbours tie, which tests the Paeth filter's order."""
    size = (width * bits_per_pixel + 7) // 8
    rows = noise(height, 1 + size, seed=seed, below=256 if seed % 2 else 3)
    rows[:, 0] = noise(height, seed=seed, below=filters)
    rows[16:32, 0] = 0
    return rows.tobytes() if width else b""


@pytest.mark.parametrize(("colour", "bits"), [(0, 1), (0, 4), (0, 8), (4, 8), (2, 8), (6, 8)])
@pytest.mark.parametrize("interlaced", [0, 1])
def test_every_mix_of_filters(colour, bits, interlaced):
    for seed, (width, height) in enumerate([(1, 1), (3, 70), (17, 16), (130, 49), (900, 330)]):
        passes = [*PASSES, (0, 1, 1, 2)] if interlaced else [(0, 0, 1, 1)]
        rows = b"".join(
            filtered_rows(
                len(range(x, width, across)),
                len(range(y, height, down)),
                SAMPLES[colour] * bits,
                seed,
                filters=4 if seed == 3 else 5,
            )
            for x, y, across, down in passes
        )
        content = png(width, height, zlib.compress(rows, 1), bits, colour, interlaced=interlaced)
        expected = Image.open(io.BytesIO(content)).convert("RGB" if colour & 2 else "L")
        answer = decode(content)
        assert set(answer.flaws) <= {"image-alpha"}
        assert np.array_equal(answer.pixels, np.atleast_3d(expected))


@pytest.mark.parametrize("colour", [2, 6])
def test_deep_pixels_in_many_chunks(colour):
    data = zlib.compress(filtered_rows(200, 300, 16 * SAMPLES[colour], 1), 1)
    chunks = b"".join(chunk(b"IDAT", data[at : at + 8191]) for at in range(0, len(data), 8191))
    content = png(200, 300, b"", 16, colour, before=chunks)
    high_bytes = np.asarray(Image.open(io.BytesIO(content)))[..., :3]
    assert np.array_equal(decode(content).pixels >> 8, high_bytes)


def test_damage_with_repaired_checksums():
    generator = np.random.default_rng(0)
    rows = filtered_rows(60, 50, 24, 2)
    outcomes = set()
    for _ in range(600):
        data = bytearray(zlib.compress(rows)[2:-4])
        data[generator.integers(generator.choice([40, len(data)]))] ^= 1 << generator.integers(8)
        inflater = zlib.decompressobj(-15)
        try:
            plain = inflater.decompress(data)
        except zlib.error:
            plain = rows
        is_sound = inflater.eof and not inflater.unused_data and len(plain) == len(rows)
        is_sound = is_sound and max(plain[:: 1 + 3 * 60]) <= 4
        content = png(60, 50, b"x\x9c" + data + struct.pack(">I", zlib.adler32(plain)), colour=2)
        if is_sound:
            assert_as_pillow(content)
        else:
            assert flaws(content) & {"image-corrupt", "image-flaw"}
        outcomes.add(is_sound)
    assert outcomes == {False, True}


def number(value, size):
    return f"{value:0{size}b}"[::-1]


def block_of_zeros(literals=258, distances=(1, 1), spare_code=False, overrun=False, distance="0"):
    """A block of 8,000 zeros. Its codes are 0 for a zero, 10 for the end and 11 for a match."""
    lengths = [1, *[0] * 255, 2, 3 if spare_code else 2, *[0] * (literals - 258), *distances]
    bits = "1" + number(2, 2) + number(literals - 257, 5) + number(len(distances) - 1, 5)
    # The lengths 0, 1 and 2 get codes of 2 bits, and 3 and "some zeros" get codes of 3 bits.
    order = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1]
    sizes = {0: 2, 1: 2, 2: 2, 3: 3, 17: 3}
    bits += number(len(order) - 4, 4) + "".join(number(sizes.get(each, 0), 3) for each in order)
    codes = [["00", "01", "10", "110"][length] for length in lengths]
    bits += "".join([*codes[:-1], "111000"] if overrun else codes)
    bits += "0" * 4000 + ("110" if spare_code else "11") + distance + "0" * 3997 + "10"
    return int(bits[::-1], 2).to_bytes((len(bits) + 7) // 8, "little")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, None),
        ({"distances": [1]}, None),
        ({"literals": 287}, "too many length or distance symbols"),
        ({"distances": [1, 1, *[0] * 29]}, "too many length or distance symbols"),
        ({"spare_code": True}, "invalid literal/lengths set"),
        ({"distances": [1, 2]}, "invalid distances set"),
        ({"distances": [1, 1, 0], "overrun": True}, "invalid bit length repeat"),
        ({"distances": [1], "distance": "1"}, "invalid distance code"),
        ({"distances": [0]}, "invalid distance code"),
    ],
)
def test_blocks_that_only_zlib_refuses(options, cause):
    block, plain = block_of_zeros(**options), bytes(8000)
    data = b"x\x9c" + block + struct.pack(">I", zlib.adler32(plain))
    answer = decode(png(99, 80, data))
    write("data", data)
    stream = run("zlib", "data", program=BUILD / "tests/archive_tool").stdout.decode()
    if cause:
        with pytest.raises(zlib.error, match=cause):
            zlib.decompress(data)
        assert cause in answer.flaws["image-corrupt"]
        assert cause in stream
    else:
        assert zlib.decompress(data) == plain == bytes(80) + answer.pixels.tobytes()
        assert "damage" not in stream
