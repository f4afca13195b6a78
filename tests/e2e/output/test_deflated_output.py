"""Gzips and zips that are written in several pieces, as Python reads them."""

import gzip
import zipfile
import zlib

import numpy as np
import pytest

from tests.e2e.support import read, report

MIB = 1 << 20


def rows_of(size):
    """Noise, then sparse rows, so that the pieces get different levels."""
    rows = np.random.default_rng(0).integers(1, 200, (size // 128, 128), np.uint8)
    rows[len(rows) // 2 :, 2:] = 0
    return rows


@pytest.mark.parametrize("size", [1024, 2 * MIB - 128, 5 * MIB])  # The header has 128 bytes.
def test_a_gzip_is_one_member_with_any_number_of_threads(size):
    np.save("x.npy", rows_of(size))
    for threads in (1, 3):
        report("clean", "x.npy", "-o", f"{threads}.npy.gz", "--threads", threads)
    assert read("1.npy.gz") == read("3.npy.gz")
    inflater = zlib.decompressobj(31)
    assert inflater.decompress(read("3.npy.gz")) == read("x.npy")
    assert (inflater.eof, inflater.unused_data) == (True, b"")
    assert len(read("3.npy.gz")) < 1.05 * len(gzip.compress(read("x.npy"), 3))


@pytest.mark.parametrize("size", [2 * MIB - 128, 3 * MIB])
def test_a_deflated_npz(size):
    rows = rows_of(size)
    np.savez_compressed("in.npz", x=rows)
    report("clean", "in.npz", "-o", "out.npz")
    with zipfile.ZipFile("out.npz") as archive:
        assert archive.getinfo("x.npy").compress_type == zipfile.ZIP_DEFLATED
    assert np.array_equal(np.load("out.npz")["x"], rows)
    assert len(read("out.npz")) < 1.05 * len(read("in.npz"))
