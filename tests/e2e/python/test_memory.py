"""Data in memory gets the report of a file of the same arrays, and `guard` agrees with `check`."""

import array
import json
import os
import pickle
from collections import namedtuple

import ml_dtypes
import numpy as np
import pandas as pd
import pytest

from tests.e2e.package import WITH_SIMULATED_GPU, python, shardvet
from tests.e2e.support import ROOT, good, read, write

TORCH_PYTHON = os.environ.get("SHARDVET_TORCH_PYTHON")


class OnlyDlpack:
    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


def batch(rows=64, seed=0):
    rng = np.random.default_rng(seed)
    return rng.random((rows, 6, 4), dtype=np.float32), rng.integers(10, size=rows)


def spoiled():
    x, y = batch(60_000)
    x[[5, 59_000], 2, 1] = np.nan, np.inf
    y[7] = 10
    return x, y


def essence(report):
    findings = [(f.record, f.rule, f.message) for f in report.findings]
    return report.verdict, report.records, report.rules, findings, report.stats


@pytest.mark.parametrize(
    "wrap",
    [
        lambda x, y: (x, y),
        lambda x, y: [OnlyDlpack(x), OnlyDlpack(y)],
        lambda x, y: {"x": memoryview(x), "y": array.array("q", y)},
        lambda x, y: namedtuple("Batch", "x y")(x, y.tolist()),
        lambda x, y: (x.astype("f4"), y.tolist()),
        lambda x, y: (np.asfortranarray(x), y[::-1].copy()[::-1]),
        lambda x, y: (OnlyDlpack(x.repeat(2, axis=1)[:, ::2]), y.repeat(3)[::3]),
        lambda x, y: (x[:, :, ::-1].copy()[:, :, ::-1], y.astype(">i8")),
        lambda x, y: np.rec.fromarrays([x, y], [("x", "f4", (6, 4)), ("y", "i8")]),
    ],
)
def test_arrays_get_the_report_of_their_file(wrap):
    x, y = spoiled()
    np.savez("a.npz", x=x, y=y)
    report = shardvet.check(wrap(x, y), classes=10)
    assert [f.record for f in report.findings] == [5, 7, 59_000]
    assert essence(report) == essence(shardvet.check("a.npz", classes=10))
    assert report["dataset"]["layouts"] == ["memory"]
    assert shardvet.check(wrap(*batch()), classes=10).ok


@pytest.mark.parametrize("dtype", ["u1", "?", "f2", ">f4", "f8", "g", "c8", "i2", "u8"])
def test_one_array_is_read_like_an_npy_file(dtype):
    values = (100 * batch()[0]).astype(dtype)
    np.save("a.npy", values)
    assert essence(shardvet.check(values))[:4] == essence(shardvet.check("a.npy"))[:4]
    assert not shardvet.check(values, expect="data:range=-2..-1").ok


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e5m2])
def test_the_dtypes_of_jax(dtype):
    report = shardvet.check(np.array([[1, 2], [np.nan, 3]], dtype))
    assert [(f.record, f.rule) for f in report.findings] == [(1, "non-finite")]


def test_a_data_frame_is_checked_by_its_columns():
    frame = pd.DataFrame({"size": [1.5, np.nan, 2.5], "label": ["cat", "dog", "猫"]})
    report = shardvet.check(frame)
    assert [(f.record, f.message) for f in report.findings][:1] == [(1, '"size" is NaN')]
    assert shardvet.check(frame.dropna())["dataset"]["classes"]["names"] == ["cat", "猫"]


def test_options_about_the_whole_dataset_apply():
    x, y = batch()
    np.savez("test.npz", x=x[60:], y=y[60:])
    x[9], y[9] = x[3], y[3]
    report = shardvet.check((x, y), dedupe=True, against="test.npz")
    assert [(f.record, f.rule) for f in report.findings if f.record is not None] == [
        (9, "duplicate"),
        *((row, "leak") for row in range(60, 64)),
    ]


def test_all_bad_rows_are_listed_unless_the_arrays_have_changed():
    x, y = batch(3000)
    y[::7] = 10
    assert np.array_equal(shardvet.check((x, y), classes=10).bad_records(), np.arange(0, 3000, 7))
    report = shardvet.check((x, y), classes=10)
    assert pickle.loads(pickle.dumps(report)).bad == 429
    y[[2100, 2101]] = 0, 10
    with pytest.raises(shardvet.Error, match="have changed"):
        report.bad_records()


def test_paths_stay_paths():
    names = [str(write(f"{i}.hcpe", good(10))) for i in range(2)]
    for paths in (names, tuple(names), np.array(names), iter(names), set(names), pd.Series(names)):
        assert shardvet.check(paths).records == 20


@pytest.mark.parametrize(
    ("data", "options", "error", "words"),
    [
        ({"x": np.array([None, 1])}, {}, TypeError, '"x" holds Python objects'),
        ([np.ones(3)] * 17, {}, TypeError, "stack the samples"),
        (np.zeros((1,) * 9), {}, shardvet.Error, "more than 8 dimensions"),
        ({"a.b": np.ones(3), "a": {"b": np.ones(3)}}, {}, shardvet.Error, 'named "a.b"'),
        (np.ones(3), {"format": "csv"}, shardvet.Error, "--format applies to files"),
        ({"x": None}, {}, shardvet.Error, "there are no arrays"),
        (np.ones((3, 2)), {"classes": 3}, shardvet.Error, "nothing to act on"),
    ],
)
def test_what_cannot_be_checked_is_refused(data, options, error, words):
    with pytest.raises(error, match=words):
        shardvet.check(data, **options)


def test_an_empty_array_fails():
    assert "no good record" in shardvet.check(np.ones((0, 3)))["reason"]


def test_arrays_are_not_copied():
    script = """if True:
        import resource, numpy, shardvet
        values = numpy.ones((50_000, 1000), "f4")
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        assert shardvet.check({"a": values, "b": values[:, ::2]}, threads=2).records == 50_000
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)"""
    assert int(python("-c", script)) < 40_000


def test_good_batches_come_unchanged_in_every_epoch():
    batches = [batch(rows, rows) for rows in (64, 64, 1, 17)]
    batches[3][1][:9] = -100
    guarded = shardvet.guard(batches, classes=10)
    assert len(guarded) == 4
    for _ in range(2):
        assert [id(b) for b in guarded] == [id(b) for b in batches]


def with_value(values, index, value):
    values[index] = value
    return values


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda x, y: (x, with_value(y, 7, 10)), "batch 2, row 7: label 10 is outside 0..9"),
        (lambda x, y: (with_value(x, (3, 1, 2), np.nan), y), r'row 3: "x" at element \[1, 2\]'),
        (lambda x, y: (x, y.astype("i4")), '"y" is int32 here, and was int64'),
        (lambda x, y: (x[:, :5], y), "shape 5x4 here, and had 6x4"),
        (lambda x, y: (x, y[:60]), '"x" has 64 records, and "y" has 60'),
        (lambda x, y: (x,), '"y" is missing'),
        (lambda x, y: (x, y, y), "there are 3 arrays here"),
        (lambda x, y: (x[:0], y[:0]), "no good record"),
    ],
)
def test_a_bad_batch_is_never_yielded(spoil, words):
    batches = [batch(), batch(), spoil(*batch()), batch()]
    taken = []
    with pytest.raises(shardvet.DataError, match=words) as raised:
        taken.extend(shardvet.guard(batches, classes=10))
    assert (len(taken), raised.value.batch, raised.value.report.ok) == (2, 2, False)
    skipping = shardvet.guard(batches, classes=10, skip=True)
    with pytest.warns(UserWarning, match=words):
        assert (len(list(skipping)), skipping.skipped) == (3, 1)


def test_skipping_every_batch_is_an_error():
    with pytest.warns(UserWarning, match="batch"), pytest.raises(shardvet.DataError):
        list(shardvet.guard([batch(), batch()], classes=2, skip=True))


def test_a_batch_may_have_the_names_of_its_files():
    batches = [(*batch(8), [f"{i}.jpg"] * count) for i, count in ((1, 8), (100, 8))]
    assert len(list(shardvet.guard(batches, classes=10))) == 2


def test_a_stated_shape_may_vary():
    batches = [{"tokens": np.ones((8, length), int)} for length in (5, 9, 5)]
    assert len(list(shardvet.guard(batches, expect="tokens:shape=*,range=0..9"))) == 3


def test_what_is_odd_only_in_a_whole_dataset_passes_in_a_batch():
    x, y = batch(2000)
    x[-200:], y[-200:], y[0] = 0, 0, 500
    assert set(shardvet.check((x, y)).rules) >= {"label-range", "zero-tail"}
    assert len(list(shardvet.guard([(x, y)]))) == 1


def test_a_stricter_rule_applies_to_every_batch():
    images = np.random.default_rng(0).integers(256, size=(2, 16, 28, 28), dtype=np.uint8)
    images[1, 4] = 7
    assert len(list(shardvet.guard(images))) == 2
    with pytest.raises(shardvet.DataError, match="batch 1, row 4"):
        list(shardvet.guard(images, deny="constant-image"))


@pytest.mark.filterwarnings("ignore:skipped")
@pytest.mark.parametrize("seed", range(24))
def test_guard_and_check_agree(seed):
    rng = np.random.default_rng(seed)
    label_shape = [(), (8, 8), (5,)][seed % 3]
    dtypes = rng.choice(["f2", "f4", "f8"]), rng.choice(["i8", "i2", "f4"])
    options = {
        "classes": 5,
        "ignore_label": [None, 255, [-1, 3, 7, 7]][seed // 3 % 3],
        "expect": [None, "x:range=0..2", "x:nan=allow", "y:range=-100..3"][seed // 6],
    }

    def make(odd_values):
        x = rng.random((40, 8, 8)).astype(dtypes[0])
        y = rng.integers(4, size=(40, *label_shape[: 2 * (label_shape != (5,))]))
        y = (np.eye(5)[y] if label_shape == (5,) else y).astype(dtypes[1])
        for _ in range(odd_values):
            values = (x, y)[rng.integers(2)]
            odd = [-100, -1, 4, 5, 7, 255, *([np.nan, np.inf, 0.5] * (values.dtype.kind == "f"))]
            values.flat[rng.integers(values.size)] = rng.choice(odd)
        return x.transpose(0, 2, 1) if rng.integers(2) else x, y

    batches = [make(0), *(make(rng.integers(3)) for _ in range(60))]
    expected = [id(b) for b in batches if shardvet.check(b, **options).ok]
    assert 1 < len(expected) < len(batches)
    assert [id(b) for b in shardvet.guard(batches, skip=True, **options)] == expected


@pytest.mark.skipif(not TORCH_PYTHON, reason="SHARDVET_TORCH_PYTHON is not set")
def test_a_pytorch_data_loader():
    script = """if True:
        import shardvet, torch
        x = torch.rand(100, 3, 8, 8, dtype=torch.bfloat16).to(memory_format=torch.channels_last)
        y = torch.arange(100) % 10
        assert shardvet.check((x.clone().requires_grad_(), y), classes=10).ok
        y[75] = 10
        items = [(x[i], int(y[i]), f"{i}.jpg") for i in range(100)]
        try:
            list(shardvet.guard(torch.utils.data.DataLoader(items, 32), classes=10))
        except shardvet.DataError as error:
            print(error)"""
    assert python("-c", script, program=TORCH_PYTHON).startswith(b"batch 2, row 11: label 10")


@pytest.mark.parametrize(
    ("field", "value", "options", "words"),
    [
        ("x", np.nan, {}, "[non-finite]"),
        ("x", 1.5, {"expect": "data:range=0..1"}, "[value-range]"),
        ("y", 10, {"classes": 10}, "label 10 is outside"),
        ("y", -1, {}, "[label-range]"),
        ("y", -1, {"ignore_label": -1}, None),
        ("x", 1.5, {"classes": 10}, None),
    ],
)
def test_the_guard_scans_tensors_on_the_gpu(field, value, options, words):
    x, y = batch(200)
    arrays = {"x": np.tile(x, (1, 2, 3)), "y": y}
    arrays[field][149:150].flat[-1] = value
    np.savez("a.npz", **arrays)
    shardvet.convert("a.npz", "out", ignore=["non-finite", "label-range"]).raise_for_errors()
    script = ROOT / "tests/helpers/simulated_guard.py"
    env = WITH_SIMULATED_GPU | {"SIMULATED_LOG": "log"}
    lines = python(script, "out", json.dumps(options), env=env).decode().splitlines()
    assert lines[-2:] == [f"{2 if words else 4} batches", "50 records"]
    assert not words or (lines[0].startswith("batch 2, row 49") and words in lines[0])
    assert read("log").count(b"cudaLaunchKernel") >= 2 * (2 if words else 3)
