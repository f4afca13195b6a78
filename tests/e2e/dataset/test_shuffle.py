"""--shuffle, --split and --sample."""

import gzip
import random
from collections import Counter

import numpy as np
import pytest

from scripts import go_games
from tests.e2e import games
from tests.e2e.arrays import digits, idx, manifest, npy, npz, shards, tree
from tests.e2e.kinds import KINDS, UNITS
from tests.e2e.support import HCPE, good, read, refusal, report, snapshot, write

HALVES = ("--split", "train=0.5,val=50%")


def scramble(value):
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        value %= 2**64
        value = (value ^ value >> shift) * factor
    return value % 2**64 ^ value % 2**64 >> 31


def order(count, seed=0):
    """As the manual defines it."""
    golden = 0x9E3779B97F4A7C15
    key = scramble(scramble(seed + golden) + golden)
    return sorted(range(count), key=lambda i: scramble(scramble((i + 1) * golden + key) ^ key))


def numbers(count):
    return write("a.npy", npy(np.arange(count, dtype=np.int32)[:, None]))


def chi_square(counts):
    counts = np.array(counts, float)
    return ((counts - counts.mean()) ** 2 / counts.mean()).sum()


@pytest.mark.parametrize("name", KINDS)
def test_every_format_is_shuffled_split_and_sampled_in_whole_units(name):
    kind = KINDS[name]
    if name == "lc0":
        sources = [kind.write("in", range(UNITS))]
    else:
        sources = [kind.write("a", range(8)), kind.write("b", range(8, UNITS))]
    report("clean", *sources, "-o", "out" + kind.extension, "--shuffle", "--seed", 5)
    assert kind.holds("out", order(UNITS, 5))

    report("clean", numbers(UNITS), "-o", "chosen.npy", "--sample", 7, "--force")
    chosen = np.load("chosen.npy").ravel()
    source = kind.write("in", range(UNITS))
    report("clean", source, "-o", "sample" + kind.extension, "--sample", 7, "--shuffle")
    assert kind.holds("sample", chosen[order(7)])

    document = report("clean", source, "-o", "x" + kind.extension, *HALVES)
    sides = {side: next(p for p in sorted(snapshot()) if side in p) for side in ("train", "val")}
    assert {s: report("check", path)["records"] for s, path in sides.items()} == document["split"]
    assert sum(document["split"].values()) == document["records"]
    again = (
        report("clean", *sides.values(), source, "-o", "y" + kind.extension, "--dedupe")
        if name != "lc0"
        else None
    )
    assert not again or again["written"] == document["records"]


def test_the_order_is_the_same_at_any_budget_and_thread_count():
    records = good(40000)
    write("in/a.hcpe", records[:15001])
    write("in/b.hcpe.gz", gzip.compress(records[15001:].tobytes(), 1))
    expected = records[order(len(records), 3)]
    for more in (("--memory", "1M", "--threads", 3), ("--threads", 1), ("--threads", 8)):
        options = ("--shuffle", "--seed", 3, "--force", *more)
        report("clean", "in", "-o", "out.hcpe", *options)
        assert read("out.hcpe") == expected.tobytes()
        report("convert", "in", "-o", "shards", "--shard-records", 9000, *options)
        report("convert", "shards", "-o", "back.hcpe", "--force")
        assert read("back.hcpe") == expected.tobytes()


def test_records_that_are_larger_than_the_budget_allows_a_pile():
    images, _ = digits(300, shape=(200, 500))
    write("a.npy", npy(images))
    report("convert", "a.npy", "-o", "out", "--shuffle", "--memory", "1M")
    assert np.array_equal(shards()["data"], images[order(300)])


def test_the_shuffle_is_uniform():
    """The limits are those of chi-square at one in a thousand."""
    count = 100000
    report("clean", numbers(count), "-o", "b.npy", "--shuffle")
    shuffled = np.load("b.npy").ravel()
    assert np.array_equal(np.sort(shuffled), np.arange(count))
    assert 61 < chi_square(np.histogram2d(np.arange(count), shuffled, 10)[0]) + 20 < 147
    patterns = Counter(map(tuple, shuffled.reshape(-1, 4).argsort()))
    assert (len(patterns), chi_square(list(patterns.values())) < 50) == (24, True)
    # The program gives `order`, which is quicker to ask for many seeds.
    assert shuffled.tolist() == order(count)
    orders = Counter(tuple(order(4, seed)) for seed in range(12000))
    assert (len(orders), chi_square(list(orders.values())) < 50) == (24, True)


def test_a_sample_is_exact_uniform_and_taken_from_what_is_left():
    source = numbers(100000)
    samples = []
    for seed in (0, 1):
        report("clean", source, "-o", f"{seed}.npy", "--sample", 5000, "--seed", seed)
        samples.append(np.load(f"{seed}.npy").ravel())
        assert (len(samples[-1]), (np.diff(samples[-1]) > 0).all()) == (5000, True)
        assert chi_square(np.bincount(samples[-1] // 5000)) < 44
    assert 190 < len(np.intersect1d(*samples)) < 310
    records = good(30, 20).repeat(2)
    records["bestMove16"][:2] = 0
    write("a.hcpe", records)
    assert report("clean", "a.hcpe", "-o", "b.hcpe", "--dedupe", "--sample", 28)["written"] == 28
    document = report("clean", "a.hcpe", "-o", "c.hcpe", "--dedupe", "--sample", 30)
    assert (document["written"], "29 good records" in document["notes"][0]) == (29, True)


def test_equal_positions_stay_on_one_side():
    write("a.hcpe", good(40000))
    document = report("clean", "a.hcpe", "-o", "x.hcpe", "--split", "train=0.8,val=0.1,test=0.1")
    sides = {name: np.fromfile(f"x.{name}.hcpe", HCPE) for name in document["split"]}
    keys = [{row.tobytes() for row in side["hcp"]} for side in sides.values()]
    assert sum(map(len, keys)) == len(set().union(*keys))
    assert [round(len(side) / sum(map(len, keys)), 1) for side in keys] == [0.8, 0.1, 0.1]
    assert sorted(r.tobytes() for side in sides.values() for r in side) == sorted(
        r.tobytes() for r in good(40000)
    )


def test_shards_are_split_by_game_and_shuffled_with_their_ragged_tensors():
    write("a.hcpe3", games.as_bytes("hcpe3", games.played()))
    report("convert", "a.hcpe3", "-o", "whole")
    whole = shards("whole")
    for source in ("a.hcpe3", "whole"):
        report("convert", source, "-o", "out", *HALVES, "--shuffle", "--force")
        sides = [shards(f"out/{name}") for name in ("train", "val")]
        assert not set(sides[0]["game"]) & set(sides[1]["game"])
        for name, side in zip(("train", "val"), sides, strict=True):
            indices = np.flatnonzero(np.isin(whole["game"], side["game"]))[order(len(side["game"]))]
            assert np.array_equal(side["board"], whole["board"][indices])
            assert [row.tolist() for row in side["policy_moves"]] == [
                whole["policy_moves"][i].tolist() for i in indices
            ]
            assert manifest(f"out/{name}")["stats"] == report("check", f"out/{name}")["stats"]
        assert sum(len(side["game"]) for side in sides) == len(whole["game"])


def test_katago_rows_are_split_by_their_game_id():
    rows = go_games.katago_rows(go_games.play(random.Random(0), 9, 9, 60), 9)
    rows["globalTargetsNC"][:, 41:47] = np.arange(60)[:, None] % 12
    report("clean", npz("a.npz", **rows), "-o", "x.npz", *HALVES)
    train, val = (set(np.load(f"x.{s}.npz")["globalTargetsNC"][:, 41]) for s in ("train", "val"))
    assert sorted([*train, *val]) == list(range(12))


def test_katago_rows_are_shuffled_from_several_files():
    rows = go_games.katago_rows(go_games.play(random.Random(0), 9, 9, 60), 9)
    for name, half in ("a", slice(30)), ("b", slice(30, None)):
        npz(f"in/{name}.npz", **{key: array[half] for key, array in rows.items()})
    report("clean", "in", "-o", "x.npz", "--shuffle")
    report("convert", "in", "-o", "out", "--shuffle")
    shuffled = dict(np.load("x.npz"))
    np.testing.assert_equal(shuffled["globalTargetsNC"], shards()["globalTargetsNC"])

    def records(arrays):
        return [b"".join(arrays[key][i].tobytes() for key in rows) for i in range(60)]

    assert records(shuffled) != records(rows)
    assert sorted(records(shuffled)) == sorted(records(rows))


@pytest.mark.parametrize("name", KINDS)
def test_a_file_that_gives_a_side_nothing_leaves_no_empty_file(name):
    for stem in "in/a", "in/b":
        KINDS[name].write(stem, range(UNITS))
    written = report("clean", "in", "-o", "out/", "--dedupe", *HALVES)["written"]
    assert report("check", "out")["records"] == written


def test_folders_and_pairs_are_split_into_folders():
    images, labels = digits(60)
    tree("photos", images, labels)
    report("clean", "photos", "-o", "mirror", *HALVES)
    report("clean", "photos", "-o", "mirror", *HALVES, "--force")
    files = {name: data for name, data in snapshot("mirror").items() if name.endswith(".png")}
    assert {name.split("/", 1)[1]: data for name, data in files.items()} == {
        n: d for n, d in snapshot("photos").items() if d
    }
    report("convert", "photos", "-o", "out", *HALVES)
    for side in ("train", "val"):
        indices = [int(name[-9:-4]) for name in sorted(files) if name.startswith(side)]
        assert np.array_equal(shards(f"out/{side}")["data"], images[indices])
        stats = manifest(f"out/{side}")["stats"]["arrays"]
        assert stats["tensors"]["data"]["mean"] == pytest.approx(images[indices].mean())

    write("pair/images.idx", idx(images))
    write("pair/labels.idx", idx(labels.astype(np.uint8)))
    report("clean", "pair", "-o", "mixed", "--shuffle")
    assert read("mixed/labels.idx") == idx(labels[order(60)].astype(np.uint8))
    assert read("mixed/images.idx") == idx(images[order(60)])


def test_what_cannot_be_done_is_refused():
    images, labels = digits(60)
    tree("photos", images, labels)
    npz("a.npz", x_train=images[:30], y_train=labels[:30], x_test=images[30:], y_test=labels[30:])
    write("a.hcpe", good(1))
    assert "convert to shards" in refusal("clean", "photos", "-o", "out", "--shuffle")
    assert "splits of their own" in refusal("convert", "a.npz", "-o", "out", *HALVES)
    assert "no record falls to" in refusal("clean", "a.hcpe", "-o", "x.hcpe", *HALVES)
    for shares, words in (
        ("a=0.5,b=0.4", "add up to 0.9"),
        ("a=1", "two names"),
        ("a=0.5,A=0.5", "twice"),
        ("../a=0.5,b=0.5", "names of letters"),
        ("a=nan,b=1", "not a share"),
    ):
        assert words in refusal("clean", "a.hcpe", "-o", "x.hcpe", "--split", shares)
