"""A WebDataset's JSON against Python's json, and its compression against the webdataset library."""

import gzip
import json
import lzma
import warnings

import numpy as np
import pytest
import webdataset

from tests.e2e.arrays import manifest, messages
from tests.e2e.formats.arrays.test_webdataset import members_of, photos, stored, tarred
from tests.e2e.samples import converted, rows
from tests.e2e.support import found, report, write, zstd

NAMES = ["호랑이", "토끼", "🐯", "a\\ud55c", 'say "NaN"', "\ud7ff\ue000"]


def with_json(documents, name="a.tar"):
    samples = photos(len(documents))
    for sample, document in zip(samples, documents, strict=True):
        sample["json"] = document if isinstance(document, bytes) else json.dumps(document).encode()
    return stored(samples, name)


@pytest.mark.parametrize("odd", [np.nan, -np.inf, 2**70, "\ud800", "\udc00\ud800", {"\0": 1}])
def test_what_only_python_reads_leaves_strings_alone(odd):
    path = with_json([{"odd": odd, "이름": name, "more": [odd]} for name in NAMES])
    assert [bytes(row).decode() for row in rows(converted(path, "--id", "이름"), "id")] == NAMES
    labels = converted(path, "--label", "json.이름")["label"]
    assert [manifest("shards")["class_names"][label] for label in labels] == NAMES


@pytest.mark.parametrize("name", ["a\ud800", "a\0b"])
def test_a_label_that_is_no_text_is_refused(name):
    path = with_json([{"label": "a"}, {"label": name}, {"label": "b"}])
    assert found(report("check", path, "--label", "json", status=1))[0] == (1, "wrong-type")


@pytest.mark.parametrize(
    "text",
    [b"1e999", b"-1E+999", b"9" * 400, b"-NaN", b"NaNa", b"0" + b"1" * 30, b"1e999x", b'"\\ud8"'],
    ids=lambda text: text[:8],
)
@pytest.mark.parametrize("options", [(), ("--id", "json.id")], ids=str)
def test_the_verdict_is_pythons(text, options):
    document = b'{"id": 1, "a": NaN, "b": %s}' % text
    try:
        json.loads(document)
        expected = []
    except ValueError:
        expected = [(1, "record-corrupt")]
    path = with_json([{"id": 0}, document])
    assert found(report("check", path, *options, status=len(expected))) == expected


def test_a_fault_has_its_place_in_the_original_text():
    document = b"[NaN, -Infinity, 1e999, ?]"
    words = messages(report("check", with_json([{}, document]), status=1))
    assert f"at byte {document.index(b'?') + 1}:" in words


@pytest.mark.parametrize(
    ("ids", "dtype"),
    [
        ([1, 2**53, 2**53 + 1, 2**63 - 1, -(2**63)], "int64"),
        ([*range(300), 2**53 + 1], "int64"),
        ([*range(300), 2**63], "uint64"),
        ([0, 2**53 + 1, 2**63, 2**64 - 1], "uint64"),
        ([1, 0.5, 2**53], "float64"),
        ([[1, 2**64 - 1], [2**53 + 1, 0]], "uint64"),
    ],
)
def test_numbers_stay_exact(ids, dtype):
    path = with_json([{"id": number, "score": np.nan if number == 1 else 0} for number in ids])
    tensor = converted(path, "--id", "json.id")["id"]
    assert (tensor.tolist(), tensor.dtype) == (ids, dtype)


@pytest.mark.parametrize(
    "ids",
    [
        [1, 2, 2**64],
        [1, 2, -(2**63) - 1],
        [-1, -2, 2**63],
        [0.5, 1.5, 2**53 + 1],
        [*range(-1, 300), 2**63],
    ],
    ids=lambda ids: str(ids[-1]),
)
def test_a_number_that_cannot_stay_exact_is_refused(ids):
    path = with_json([{"id": number} for number in ids])
    document = report("check", path, "--id", "json.id", status=1)
    assert found(document) == [(len(ids) - 1, "overflow")]
    assert found(report("check", path)) == []


def test_targets_stay_exact():
    for targets in ([2**60 + 1, 2**60 + 2], [*range(-300, 0), 0.5]):
        path = with_json([{"y": target} for target in targets])
        assert converted(path, "--label", "json.y")["target"].tolist() == targets


def loaded_keys(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        options = {"shardshuffle": False, "empty_check": False}
        dataset = webdataset.WebDataset(str(path), handler=webdataset.ignore_and_stop, **options)
        return [sample["__key__"] for sample in dataset.decode("pil") if "png" in sample]


@pytest.mark.parametrize(("pack", "suffix"), [(gzip.compress, "gz"), (lzma.compress, "xz")])
@pytest.mark.parametrize("cut", [0, 20480, 50000, 81920 - 1024, 81920, None])
def test_several_members(pack, suffix, cut):
    whole = tarred(members_of(photos(40)))  # The samples end at byte 81,920.
    pieces = [whole] if cut is None else [whole[:cut], whole[cut:]]
    path = write(f"a.tar.{suffix}", b"".join(map(pack, pieces)))
    loses = cut is not None and cut < 81920
    if suffix == "gz":
        assert (len(loaded_keys(path)) < 40) == loses
    assert found(report("check", path, status=loses)) == [(None, "several-members")] * loses
    assert report("clean", path, "-o", f"out.tar.{suffix}")["written"] == 40
    assert len(loaded_keys(f"out.tar.{suffix}")) == 40
    assert found(report("check", f"out.tar.{suffix}")) == []


def test_several_zstd_frames_are_fine():
    whole = tarred(members_of(photos(40)))
    assert found(report("check", write("a.tar.zst", zstd(whole[:9000]) + zstd(whole[9000:])))) == []
