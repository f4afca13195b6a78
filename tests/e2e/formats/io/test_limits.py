"""Hostile sizes, under caps on memory and on processor time that end a run which believes them."""

import gzip
import io
import resource
import struct
import tarfile
import zlib
from functools import cache

import numpy as np
import pytest
from PIL import Image

from tests.e2e.arrays import npy
from tests.e2e.formats.arrays.test_tfrecord import masked_crc
from tests.e2e.kinds import KINDS, members_of
from tests.e2e.pictures import photo, saved
from tests.e2e.support import (
    SANITIZED,
    found,
    good,
    report,
    spoiled,
    tar_of,
    write,
    zip_of,
    zstd,
)

MIB = 1 << 20
SECONDS = 30


def capped(*arguments, status=1, mebibytes=512):
    def set_caps():
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
        # The sanitizers reserve terabytes of addresses.
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (mebibytes * MIB,) * 2)

    options = ("--threads", 1, "--device", "cpu")
    return report(*arguments, *options, status=status, preexec_fn=set_caps)


def patched(content, at, layout, *values):
    changed = bytearray(content)
    struct.pack_into(layout, changed, at, *values)
    return bytes(changed)


def npy_header(shape, dtype="|u1"):
    header = io.BytesIO()
    fields = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()


def tar_header(name, size):
    member = tarfile.TarInfo(name)
    member.size = size
    return member.tobuf(tarfile.GNU_FORMAT)


def safetensors_of(shape, size):
    header = b'{"x":{"dtype":"U8","shape":%b,"data_offsets":[0,%d]}}' % (b"%a" % shape, size)
    return struct.pack("<Q", len(header)) + header + bytes(64)


def tfrecord_of(size):
    length = struct.pack("<Q", size)
    return KINDS["tfrecord"].content([0, 1]) + length + masked_crc(length) + bytes(64)


def png_of(side):
    content = patched(saved(photo(), "PNG"), 16, ">II", side, side)
    return patched(content, 29, ">I", zlib.crc32(content[12:29]))


def jpeg_of(side):
    content = saved(photo(), "JPEG", progressive=True)
    return patched(content, content.index(b"\xff\xc2") + 5, ">HH", side, side)


def zip_claiming(size):
    content = zip_of({"x.npy": npy(np.zeros((4, 4)))})
    return patched(content, content.index(b"PK\1\2") + 24, "<I", size)


CLAIMS = {
    "rows.npy": (lambda: npy_header((1 << 50, 8)) + bytes(64), "truncated"),
    "row.npy": (lambda: npy_header((2, 1 << 40)) + bytes(64), "too-large"),
    "largest-row.npy": (lambda: npy_header((2, 1 << 30)) + bytes(64), "truncated"),
    "largest-row.npy.gz": (
        lambda: gzip.compress(npy_header((2, 1 << 30)) + bytes(64)),
        "truncated",
    ),
    "overflow.npy": (lambda: npy_header((1 << 62, 1 << 62)) + bytes(64), "too-large"),
    "header.npy": (lambda: b"\x93NUMPY\2\0\xff\xff\xff\xff{" + bytes(64), "too-large"),
    "rows.safetensors": (lambda: safetensors_of([1 << 50, 8], 1 << 53), "truncated"),
    "header.safetensors": (lambda: struct.pack("<Q", 1 << 31) + b'{"x":{"dtype"', "too-large"),
    "a-idx3-ubyte": (
        lambda: b"\0\0\x08\3" + struct.pack(">III", 9, 1 << 31, 1 << 31),
        "too-large",
    ),
    "largest.tfrecord": (lambda: tfrecord_of(1 << 30), "truncated"),
    "a.tfrecord": (lambda: tfrecord_of(1 << 60), "too-large"),
    "a.tar": (lambda: tar_header("a.hcpe", 1 << 36) + good(20).tobytes(), "truncated"),
    "samples.tar": (
        lambda: KINDS["webdataset"].content([0, 1, 2])[:15360] + tar_header("9.npy", 1 << 29),
        "truncated",
    ),
    "a.npz": (lambda: zip_claiming(0xFFFFFFF0), "bad-header"),
    "a.binpack": (lambda: patched(KINDS["binpack"].content([0]), 4, "<I", 0xFFFFFFFF), "too-large"),
    "a.hcpe3": (lambda: patched(KINDS["hcpe3"].content([0]), 32, "<H", 0xFFFF), "truncated"),
    "cats/a.png": (lambda: png_of(1 << 20), "too-large"),
    "cats/largest.png": (lambda: png_of(13000), "image-corrupt"),
    "cats/largest.jpg": (lambda: jpeg_of(13000), "too-large"),
    "cats/a.jpg": (lambda: jpeg_of(65000), "too-large"),
    "cats/a.bmp": (lambda: patched(saved(photo(), "BMP"), 18, "<ii", 13000, 13000), "truncated"),
    "cats/a.ppm": (lambda: b"P6 13000 13000 65535\n" + bytes(64), "truncated"),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_size_that_is_only_claimed(name):
    content, rule = CLAIMS[name]
    write(f"in/{name}", content())
    assert rule in capped("check", "in")["rules"]


def test_a_blank_progressive_jpeg_is_in_proportion():
    write("in/cats/a.jpg", saved(Image.new("CMYK", (3000, 3000)), "JPEG", progressive=True))
    assert capped("check", "in", status=0)["bad"] == 0


def test_a_large_record_in_a_stream_is_read():
    write("a.npy.zst", zstd(npy(np.ones((2, 40 * MIB), "u1"))))
    assert capped("check", "a.npy.zst", status=0)["records"] == 2


@cache
def filler(byte, mebibytes):
    return zstd(byte * (64 * MIB)) * (mebibytes // 64)


def plain(kind):
    content = KINDS[kind].content(range(8))
    if kind == "lc0":
        content = members_of(content)[0][1]
    return gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content


@pytest.mark.parametrize(
    "kind",
    [
        *("hcpe", "psv", "hcpe3", "pack", "usi", "chess-bin", "chess-plain", "bullet", "binpack"),
        *("lc0", "leelazero", "csv"),
    ],
)
def test_256_gib_of_zeros_behind_sound_records_is_refused(kind):
    write("bomb.zst", zstd(plain(kind)) + filler(b"\0", MIB // 4))
    message = capped("check", "bomb.zst", "--format", kind, status=2)["message"]
    assert message.startswith("bomb.zst: refused as a compression bomb")


def test_sound_records_are_read_at_any_ratio():
    write("a.hcpe.zst", zstd(good(1).tobytes() * 500_000) * 5)
    assert capped("check", "a.hcpe.zst", status=0)["records"] == 2_500_000


def test_bad_records_that_decode_are_counted_at_any_ratio():
    write("a.hcpe.zst", zstd(spoiled(1, [0]).tobytes() * 500_000) * 5)
    assert capped("check", "a.hcpe.zst")["bad"] == 2_500_000


def test_a_small_hole_in_compressed_data_is_no_bomb():
    write("a.hcpe.zst", zstd(good(20).tobytes() + bytes(38 * 500_000) + good(20).tobytes()))
    document = capped("check", "a.hcpe.zst")
    assert (document["records"], document["bad"]) == (500_040, 500_000)


def sparse(name, head, hole, tail):
    with write(name, head).open("r+b") as file:
        file.seek(len(head) + hole)
        file.write(tail)
    return name


@pytest.mark.parametrize("kind", ["usi", "chess-plain", "leelazero", "csv"])
def test_a_line_longer_than_the_memory_costs_one_record(kind):
    whole = report("check", write("whole", plain(kind)), "--format", kind)["records"]
    sparse("long", plain(kind), 300 * MIB, b"\n")
    document = capped("check", "long", "--format", kind, mebibytes=256)
    assert (document["records"], document["bad"]) == (whole + 1, 1)


def nested(content, extension, *widths):
    for width in widths:
        content = zip_of({f"{i}{extension}": content for i in range(width)})
        extension = ".zip"
    return write("nest.zip", content)


def test_archives_that_multiply_their_members_are_refused():
    message = capped("check", nested(good(1).tobytes(), ".hcpe", 200, 200, 200), status=2)[
        "message"
    ]
    assert message.startswith("nest.zip")
    assert "more than 100,000 members" in message


def test_archives_that_multiply_their_size_are_refused():
    message = capped("check", nested(bytes(8 * MIB), ".hcpe", 8, 16, 16), status=2)["message"]
    assert "unpack to more than 1 GiB" in message


def test_archives_of_archives_are_ordinary():
    assert capped("check", nested(good(1).tobytes(), ".hcpe", 9, 9, 9), status=0)["records"] == 729


@pytest.mark.slow
def test_many_small_files_fit_in_little_memory():
    count = 50_000
    write("many.tar", tar_of({f"{i}.hcpe": good(1).tobytes() for i in range(count)}))
    assert capped("check", "many.tar", status=0, mebibytes=320)["records"] == count


@pytest.mark.slow
def test_findings_about_every_record_do_not_pile_up():
    count = 1_000_000
    write("a.hcpe", spoiled(1000, range(1000)).tobytes() * (count // 1000))
    document = capped(
        "check", "a.hcpe", "--findings", "all.jsonl", "--html", "a.html", mebibytes=256
    )
    with open("all.jsonl", "rb") as lines:
        assert sum(1 for _ in lines) >= document["bad"] == count


def test_a_record_whose_number_is_past_32_bits():
    count = 2**32 + 5
    sparse("labels.npy", npy_header((count,)), count - 3, b"\1\x63\1")
    document = capped("show", "labels.npy", "--record", count - 2, "--classes", 2, status=0)
    assert found(document) == [(count - 2, "label-range")]
    assert document["findings"][0]["offset"] == 128 + count - 2


def test_a_member_that_lies_past_4_gib():
    hole = 2**32 + 512
    last = tar_of({"b.hcpe": spoiled(20, [15]).tobytes()})
    sparse("a.tar", tar_header("model.onnx", hole), hole, last)
    assert found(capped("check", "a.tar")) == [(15, "move-missing")]
