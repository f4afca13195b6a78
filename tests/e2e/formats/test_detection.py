"""The shortcuts of detection choose the format that the records have."""

import gzip
import json

import numpy as np
import pytest

from scripts.selfplay import to_psv
from tests.e2e.support import good, run, write


def format_of(name, content):
    return json.loads(run("check", write(name, content), "--json").stdout)["inputs"][0]["format"]


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("count", [16, 70])
@pytest.mark.parametrize("name", ["cifar10", "cifar100"])
def test_cifar_is_told_by_its_labels(name, count, compress):
    rng = np.random.default_rng(1)
    fine = rng.integers(100, size=count)
    labels = [fine % 10] if name == "cifar10" else [fine // 5, fine]
    records = np.column_stack([*labels, rng.integers(256, size=(count, 3072))]).astype(np.uint8)
    suffix = ".bin" if compress is bytes else ".bin.gz"
    assert format_of("a" + suffix, compress(records.tobytes())) == name


def test_positions_with_the_name_and_size_of_cifar_are_no_cifar():
    content = bytes(5000) + to_psv(good(3073 * 2 - 125)).tobytes()
    assert len(content) % 3073 == 0
    assert format_of("data_batch_1.bin", content) == "psv"


@pytest.mark.parametrize("name", ["a.bin", "a.hcpe", "a.dat"])
def test_the_first_records_do_not_decide(name):
    assert format_of(name, good(20).tobytes() + to_psv(good(200)).tobytes()) == "psv"
