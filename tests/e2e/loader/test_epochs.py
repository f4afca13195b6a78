"""Several folders, short batches, resuming, and the mixing of records that are sorted by class."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.e2e import games
from tests.e2e.arrays import npz
from tests.e2e.loader.numbered import numbered, numbers
from tests.e2e.package import shardvet
from tests.e2e.support import good, report, write

SORTED_COUNT, SORTED_CLASSES = 12_000, 300


def labelled(folder, first, count, labels, *options, width=3):
    rows = np.arange(first, first + count, dtype=np.int32).repeat(width).reshape(count, width)
    npz("a.npz", x=rows, y=labels, name=np.array([f"n{n}" for n in rows[:, 0]]))
    report("convert", "a.npz", "-o", folder, *options)


def sorted_by_class(*options):
    """It has 96 MB, in 46 blocks."""
    labels = np.arange(SORTED_COUNT) * SORTED_CLASSES // SORTED_COUNT
    labelled("out", 0, SORTED_COUNT, labels, "--shard-size", "40M", *options, width=2000)
    return labels


@pytest.mark.parametrize("shuffle", [False, True])
def test_folders_join(shuffle):
    labelled("week", 0, 40_000, np.arange(40_000) % 3, "--shard-records", 25_000)
    labelled("night", 40_000, 123, np.arange(123) % 3)
    loader = shardvet.Loader([Path("week"), "night"], 1000, shuffle=shuffle)
    found = numbers(loader)
    assert np.array_equal(np.sort(found) if shuffle else found, np.arange(40_123))
    assert shuffle == (found[:20_000].max() >= 40_000)


def test_folders_that_differ_are_refused():
    labelled("a", 0, 4, np.array(["cat", "dog"] * 2))
    labelled("b", 0, 4, np.array(["ant", "cat"] * 2))
    labelled("c", 0, 4, np.array(["cat", "dog"] * 2), width=4)
    report("convert", write("a.hcpe", good(10)), "-o", "d")
    report("convert", write("a.hcpe3", games.as_bytes("hcpe3", games.some(2))), "-o", "e")
    for folders, words in (
        ("ab", "number their classes differently"),
        ("ac", 'differ in the tensor "data"'),
        ("de", 'differ in the tensor "game"'),
        ("ed", 'differ in the tensor "game"'),
        ("aa", "a is given twice"),
        ("", "no shard folder"),
    ):
        with pytest.raises(shardvet.Error, match=words):
            shardvet.Loader(list(folders), 2)


def test_drop_last_leaves_out_other_records_in_each_epoch():
    numbered(1050)
    assert np.array_equal(numbers(shardvet.Loader("out", 100, drop_last=True)), np.arange(1000))
    loader = shardvet.Loader("out", 100, shuffle=True, drop_last=True)
    first, second = set(numbers(loader)), set(numbers(loader))
    assert len(first) == len(second) == 1000
    assert first != second
    with pytest.raises(shardvet.Error, match="would leave none"):
        shardvet.Loader("out", 1051, drop_last=True)


def rest_of(loader):
    return [batch["data"][:, 0].tolist() for batch in loader]


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_state_resumes_with_the_same_batches(shuffle):
    numbered(70_001, width=32)
    arguments = {"shuffle": shuffle, "memory": "30M", "rank": 1, "world_size": 2}
    loader = shardvet.Loader("out", 1000, **arguments, threads=1)
    states, batches = [], []
    for _ in range(3):
        for batch in loader:
            batches.append(batch["data"][:, 0].tolist())
            states.append(json.dumps(loader.state_dict()))
    for done in (1, 4, 5, 6, 34, 35, 36, 69):
        resumed = shardvet.Loader("out", 1000, **arguments, threads=3)
        state = json.loads(states[done - 1])
        resumed.load_state_dict(state)
        resumed.set_epoch(state["epoch"])
        assert resumed.state_dict() == state
        assert rest_of(resumed) + rest_of(resumed) == batches[done : (done // 35 + 2) * 35]


def test_the_state_of_another_order_is_refused():
    numbered(1000)
    state = shardvet.Loader("out", 10, shuffle=True).state_dict()
    for arguments in ({"seed": 1}, {"world_size": 2}, {"shuffle": False}):
        with pytest.raises(ValueError, match="cannot be given again"):
            shardvet.Loader("out", 10, **{"shuffle": True} | arguments).load_state_dict(state)
    loader = shardvet.Loader("out", 10, shuffle=True)
    loader.load_state_dict(state | {"batch": 101})
    with pytest.raises(shardvet.Error, match="only 100 batches"):
        iter(loader)
    numbered(1000, width=4)
    with pytest.raises(ValueError, match="other shards"):
        shardvet.Loader("out", 10, shuffle=True).load_state_dict(state)


def classes_per_batch(batches):
    return np.mean([len(np.unique(labels)) for labels in batches])


def test_sorted_classes_mix_like_a_true_shuffle():
    labels = sorted_by_class()
    shuffled = np.random.default_rng(0).permutation(labels)
    arguments = {"shuffle": True, "memory": "100M"}
    loader = shardvet.Loader("out", 100, **arguments)
    for _ in range(2):
        batches = list(loader)
        found = np.concatenate([batch["data"][:, -1] for batch in batches])
        assert np.array_equal(np.sort(found), np.arange(SORTED_COUNT))
        assert np.array_equal(np.concatenate([batch["label"] for batch in batches]), labels[found])
        names = b"".join(batch["name"].tobytes() for batch in batches)
        assert names.decode() == "".join(f"n{n}" for n in found)
        mixing = classes_per_batch(batch["label"] for batch in batches)
        assert mixing > 0.9 * classes_per_batch(shuffled.reshape(-1, 100))

    ranks = [shardvet.Loader("out", 100, **arguments, rank=r, world_size=3) for r in range(3)]
    assert np.array_equal(np.sort(np.concatenate([*map(numbers, ranks)])), np.arange(SORTED_COUNT))
    resumed = shardvet.Loader("out", 100, **arguments, threads=1)
    resumed.load_state_dict(loader.state_dict() | {"epoch": 1, "batch": 77})
    assert rest_of(resumed) == found.reshape(-1, 100)[77:].tolist()


def test_slices_are_verified_in_every_epoch():
    sorted_by_class()
    loader = shardvet.Loader("out", 100, shuffle=True, memory="100M")
    assert len(numbers(loader)) == SORTED_COUNT
    with Path("out/shard-00001.safetensors").open("r+b") as file:
        file.seek(20_000_000)
        file.write(b"\xff")
    with pytest.raises(shardvet.Error, match=r"shard-00001.*changed since"):
        list(loader)
    with pytest.raises(shardvet.Error, match=r"shard-00001.*fails its checksum"):
        list(shardvet.Loader("out", 100, shuffle=True, memory="100M"))
