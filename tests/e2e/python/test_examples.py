"""The examples really train. SHARDVET_TORCH_PYTHON names a Python that has PyTorch."""

import os

import pytest

from tests.e2e import games
from tests.e2e.package import python
from tests.e2e.support import ROOT, write

TORCH_PYTHON = os.environ.get("SHARDVET_TORCH_PYTHON")
pytestmark = pytest.mark.skipif(not TORCH_PYTHON, reason="SHARDVET_TORCH_PYTHON is not set")


def figures(example, data, *options):
    output = python(ROOT / "examples" / example, data, "shards", *options, program=TORCH_PYTHON)
    return [float(line.split()[-1]) for line in output.splitlines()]


def test_fashion_mnist():
    (accuracy,) = figures("fashion_mnist.py", "/usr/share/datasets/fashion-mnist", "--epochs", 1)
    assert accuracy > 0.8


@pytest.mark.parametrize("has_visits", [False, True])
def test_shogi_policy(has_visits):
    data = (
        write("a.hcpe3", games.as_bytes("hcpe3", games.some()))
        if has_visits
        else ROOT / "samples/selfplay.hcpe"
    )
    losses = figures("shogi_policy.py", data)
    assert losses[-1] < losses[0] - 1
