"""shardvet.Loader, held to what safetensors reads from the same shards."""

import json
import os
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from tests.e2e import games
from tests.e2e.arrays import digits, npz, shards
from tests.e2e.loader.numbered import numbered, numbers
from tests.e2e.package import python, shardvet, simulated_batches
from tests.e2e.support import DATA, good, read, report, write

STORED = DATA / "version-1"


def records_of(batches, ragged):
    """As `shards` gives them."""
    rows = {
        name: [row for batch in batches for row in np.split(batch[name], batch[offsets][1:-1])]
        for name, offsets in ragged.items()
    }
    dense = batches[0].keys() - ragged.keys() - set(ragged.values())
    return rows | {name: np.concatenate([batch[name] for batch in batches]) for name in dense}


def as_lists(tensors, order=None):
    lists = {name: [repr(row.tolist()) for row in rows] for name, rows in tensors.items()}
    return {name: [rows[i] for i in order] if order else rows for name, rows in lists.items()}


def ragged_in(folder):
    return json.loads(read(Path(folder, "manifest.json"))).get("ragged", {})


@pytest.mark.parametrize(
    "folder", sorted(STORED.glob("**/manifest.json")), ids=lambda p: p.parent.name
)
def test_every_stored_folder_comes_whole_and_in_order(folder):
    batches = list(shardvet.Loader(folder.parent, 2))
    expected = shards(folder.parent)
    found = records_of(batches, ragged_in(folder.parent))
    assert as_lists(found) == as_lists(expected)
    assert all(found[name][0].dtype == expected[name][0].dtype for name in expected)


@pytest.mark.parametrize("device", ["cpu", "simulated"])
def test_ragged_tensors_stay_with_their_records(device):
    write("a.hcpe3", games.as_bytes("hcpe3", games.some(6)))
    report("convert", "a.hcpe3", "-o", "out", "--shard-records", 150)
    load = simulated_batches if device == "simulated" else shardvet.Loader
    expected = shards()
    keys = list(zip(expected["game"], expected["ply"], strict=True))
    for shuffle in (False, True):
        found = records_of(list(load("out", 64, shuffle=shuffle)), ragged_in("out"))
        order = [keys.index(key) for key in zip(found["game"], found["ply"], strict=True)]
        assert (sorted(order), order == sorted(order)) == (list(range(len(keys))), not shuffle)
        assert as_lists(found) == as_lists(expected, order)


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(
    ("world_size", "batch_size"), [(1, 999), (3, 1000), (7, 20000), (2, 10**9)]
)
def test_each_record_comes_once_across_ranks(shuffle, world_size, batch_size):
    count = 100003
    numbered(count, "--shard-records", 30000)
    memory = "8M" if batch_size <= 20000 else None
    loaders = [
        shardvet.Loader(
            "out", batch_size, shuffle=shuffle, rank=rank, world_size=world_size, memory=memory
        )
        for rank in range(world_size)
    ]
    share = count // world_size
    assert {len(loader) for loader in loaders} == {-(-share // batch_size)}
    for _ in range(2):
        taken = [numbers(loader) for loader in loaders]
        assert {len(own) for own in taken} == {share}
        assert len(np.unique(taken)) == share * world_size
        assert shuffle or np.array_equal(np.concatenate(taken), np.arange(share * world_size))


def test_the_order_is_new_each_epoch_and_can_be_had_again():
    numbered(200000)
    loader = shardvet.Loader("out", 512, shuffle=True, seed=3, memory="8M", threads=3)
    first, second = numbers(loader), numbers(loader)
    again = shardvet.Loader("out", 512, shuffle=True, seed=3, memory="8M", threads=1)
    again.set_epoch(1)
    assert np.array_equal(numbers(again), second)
    other = numbers(shardvet.Loader("out", 512, shuffle=True, seed=4, memory="8M"))
    for order in (second, other):
        assert (first == order).mean() < 0.001
        assert set(first[:512] // 16384) != set(order[:512] // 16384)
    assert (np.abs(np.diff(first)) == 1).mean() < 0.001
    assert 0.49 < (np.diff(first) > 0).mean() < 0.51

    whole = numbers(shardvet.Loader("out", 512, shuffle=True))
    counts = np.histogram2d(np.arange(len(whole)), whole, 10)[0]
    assert ((counts - counts.mean()) ** 2 / counts.mean()).sum() < 127  # Chi-square, at 0.001.


def test_a_buffer_is_reused_once_it_is_released_and_never_before():
    numbered(20000)
    loader = shardvet.Loader("out", 100, threads=2)
    addresses, held = set(), []
    for index, batch in enumerate(loader):
        addresses.add(batch["data"].ctypes.data)
        if index % 50 == 0:
            held.append(batch["data"][5:7, 0])
        else:
            batch["data"][:] = -1
    loader.close()
    assert [view.tolist() for view in held] == [[i + 5, i + 6] for i in range(0, 20000, 5000)]
    assert len(addresses) < 45  # Up to 32 small batches are made ahead.


def test_memory_stays_within_the_budget():
    numbered(60000, width=500)
    program = """if True:
        import re, numpy, shardvet
        def kilobytes(key):
            return int(re.search(key + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
        before = kilobytes("VmRSS")
        for batch in shardvet.Loader("out", 500, shuffle=True, memory="40M", threads=8):
            pass
        print(kilobytes("VmHWM") - before)"""
    assert int(python("-c", program)) < 40 * 1024
    environment = {"SIMULATED_PEAK_FILE": "peak"}
    simulated_batches("out", 2000, memory="64M", threads=8, keeps_views=False, env=environment)
    assert int(read("peak")) < 32 << 20


@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_types_that_numpy_lacks_are_widened(dtype):
    own = np.dtype(getattr(ml_dtypes, dtype))
    values = np.arange(256**own.itemsize, dtype=f"u{own.itemsize}").view(own).astype(np.float32)
    npz("a.npz", x=values[np.isfinite(values), None])
    report("convert", "a.npz", "-o", "out", "--dtype", dtype, "--label", "none")
    (batch,) = shardvet.Loader("out", 65536)
    assert batch["data"].tobytes() == values[np.isfinite(values)].tobytes()


def test_damage_ends_the_epoch_before_its_records_are_given():
    numbered(200000, "--shard-records", 150000)
    path = Path("out/shard-00001.safetensors")
    sound = read(path)
    write(path, sound[:-1] + b"\xff")
    given = []
    with pytest.raises(shardvet.Error, match=r"shard-00001.safetensors: .* 49152: .* checksum"):
        given.extend(batch["data"][-1, 0] for batch in shardvet.Loader("out", 100, memory="8M"))
    assert 100000 < max(given) < 199152
    write(path, sound[:-1])
    with pytest.raises(shardvet.Error, match="and the manifest says"):
        shardvet.Loader("out", 100)
    path.unlink()
    with pytest.raises(shardvet.Error, match=r"shard-00001\.safetensors: No such file"):
        shardvet.Loader("out", 100)


def test_a_failing_gpu_is_an_error():
    numbered(1000)
    ends = [
        simulated_batches("out", 100, threads=1, env={"SIMULATED_FAILURE": str(call)})[-1]
        for call in (1, 25)
    ]
    assert ["cannot use the GPU" in ends[0], "cudaErrorIllegalAddress" in ends[1]] == [True, True]


def test_misuse_is_refused():
    images, labels = digits(20)
    report(
        "convert",
        npz("a.npz", x_train=images, y_train=labels, x_test=images, y_test=labels),
        "-o",
        "out",
    )
    write("a.hcpe", good(1))
    for path, options, words in (
        ("out", {}, "such as out/test"),
        ("missing", {}, "No such file"),
        (".", {}, "shardvet convert"),
        ("a.hcpe", {}, "Not a directory"),
        ("out/train", {"features": "dlshogi"}, "made from shogi"),
        ("out/train", {"targets": "policy"}, "no features were asked for"),
        ("out/train", {"world_size": 21}, "too few"),
        ("out/train", {"device": "cuda:99"}, "cannot use the GPU"),
    ):
        with pytest.raises(shardvet.Error, match=words):
            shardvet.Loader(path, 4, **options)
    for options in (
        {"batch_size": 0},
        {"rank": 1},
        {"features": "x"},
        {"targets": "x"},
        {"device": "tpu"},
        {"seed": -1},
    ):
        with pytest.raises(ValueError, match=next(iter(options))):
            shardvet.Loader("out/train", **{"batch_size": 4} | options)

    with shardvet.Loader("out/train", 4) as loader:
        first, second = iter(loader), iter(loader)
        with pytest.raises(shardvet.Error, match="later iteration"):
            next(first)
        os.chdir("/")
        assert len(list(second)) == 5
    with pytest.raises(shardvet.Error, match="closed"):
        iter(loader)


def test_too_small_a_budget_names_one_that_will_do():
    numbered(100000)
    with pytest.raises(shardvet.Error, match="at least") as raised:
        shardvet.Loader("out", 50000, memory="1M")
    assert (
        len(numbers(shardvet.Loader("out", 50000, memory=str(raised.value).split()[-1]))) == 100000
    )


def test_a_fork_and_an_exit_in_mid_epoch():
    numbered(100000)
    program = """if True:
        import os, sys, shardvet
        epoch = iter(shardvet.Loader("out", 10))
        batch = next(epoch)
        if os.fork() == 0:
            try:
                next(epoch)
            except shardvet.Error as error:
                sys.exit(print(error))
        print(os.wait()[1], next(epoch)["data"][0, 0])"""
    assert python("-c", program).endswith(b"fork; open one in this process\n0 10\n")


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("shuffle", [False, True])
def test_windows_share_the_blocks_on_their_borders(shuffle, threads):
    """With the least memory, one block lies in several windows."""
    numbered(70000, width=32)
    loader = shardvet.Loader("out", 1000, shuffle=shuffle, memory="28M", threads=threads)
    for _ in range(2):
        found = numbers(loader)
        np.testing.assert_array_equal(np.sort(found) if shuffle else found, np.arange(70000))
