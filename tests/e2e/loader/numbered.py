"""Shards whose records hold their own numbers."""

import numpy as np

from tests.e2e.arrays import npz
from tests.e2e.support import report


def numbered(count, *options, width=3):
    npz("a.npz", x=np.arange(count, dtype=np.int32).repeat(width).reshape(count, width))
    report("convert", "a.npz", "-o", "out", "--label", "none", "--force", *options)


def numbers(loader):
    batches = [batch["data"] for batch in loader]
    assert len(batches) == len(loader)
    assert all((batch == batch[:, :1]).all() for batch in batches)
    return np.concatenate(batches)[:, 0]
