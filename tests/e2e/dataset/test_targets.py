"""--dedupe=average and --fit-scores, held to Python dictionaries, cshogi and SciPy."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import cshogi
import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.optimize import curve_fit
from scipy.special import expit
from xxhash import xxh3_64_hexdigest

from tests.e2e import games
from tests.e2e.arrays import digits, manifest, npz, shards
from tests.e2e.support import good, read, refusal, report, snapshot, text, write

SCALE = 1 / 0.0013226


def result_for(turn, winner):
    return 0.5 if winner == cshogi.DRAW else float(winner == turn + 1)


def samples_of_records(records, scale=SCALE):
    board = cshogi.Board()
    for record in records:
        board.set_hcp(record["hcp"])
        result = result_for(board.turn, record["gameResult"])
        policy = {int(record["bestMove16"]): 1}
        yield record["hcp"].tobytes(), expit(record["eval"] / scale), result, policy


def samples_of_games(chosen):
    plies = [ply for game in chosen for ply in game.plies]
    for ply, sample in zip(plies, samples_of_records(games.positions(chosen)), strict=True):
        total = sum(visits for _, visits in ply.candidates)
        if ply.candidates:
            yield *sample[:3], {move: visits / total for move, visits in ply.candidates}


def assert_holds_means(samples, folder="out"):
    groups = defaultdict(list)
    for key, *targets in samples:
        groups[key].append(targets)
    found = shards(folder)
    assert found["copies"].tolist() == [len(group) for group in groups.values()]
    assert found["copies"].max() > 1
    for name, index in (("value", 0), ("mean_result", 1)):
        means = [sum(copy[index] for copy in group) / len(group) for group in groups.values()]
        assert np.allclose(found[name], means, rtol=0, atol=1e-6)
    for i, group in enumerate(groups.values()):
        expected = Counter()
        for copy in group:
            expected.update({move: share / len(group) for move, share in copy[2].items()})
        visits = found["policy_visits"][i].tolist() or [1]
        moves = found["policy_moves"][i].tolist() or [found["move"][i]]
        assert set(moves) == expected.keys()
        assert all(
            abs(count / sum(visits) - expected[move]) < 1e-4
            for move, count in zip(moves, visits, strict=True)
        )
    assert report("check", folder)["records"] == len(groups)


def repeated(count, distinct, seed=1):
    """Equal positions with other scores, results and moves."""
    random = np.random.default_rng(seed)
    records = good(distinct)[random.integers(distinct, size=count)]
    records["eval"] = random.normal(0, 700, count)
    records["gameResult"] = 1 + (
        records["hcp"][:, 0] & 1 ^ (random.normal(0, 900, count) > records["eval"])
    )
    records["gameResult"][::13] = cshogi.DRAW
    board = cshogi.Board()
    for record in records[::3]:
        board.set_hcp(record["hcp"])
        record["bestMove16"] = cshogi.move16(random.choice(list(board.legal_moves)))
    return records


def test_records_and_games_are_merged_over_all_inputs():
    records, chosen = repeated(3000, 500), games.some(20)
    write("in/a.hcpe3", games.as_bytes("hcpe3", chosen))
    write("in/b.hcpe", np.concatenate([records, games.positions(chosen[:3])]))
    document = report("convert", "in", "-o", "out", "--dedupe=average")
    later = [*samples_of_records(records), *samples_of_records(games.positions(chosen[:3]))]
    assert_holds_means([*samples_of_games(chosen), *later])
    assert (
        document["written"] + document["rules"]["duplicate"]["warnings"] == shards()["copies"].sum()
    )
    assert "mean_result" in text("show", "out", "--record", 0)


def test_the_means_do_not_depend_on_memory_or_threads():
    """The originals share a bucket, whose sums do not fit in the smallest budget."""
    first, second = good(5000), good(5000)
    second["eval"] //= 2
    write("a.hcpe", np.concatenate([first, second, np.repeat(good(1), 1_300_000)]))
    options = ["a.hcpe", "--dedupe=average", "--ignore", "duplicate"]
    report("convert", *options, "-o", "out")
    report("convert", *options, "-o", "small", "--memory", "1M", "--threads", 3)
    assert read("out/shard-00000.safetensors") == read("small/shard-00000.safetensors")
    assert shards()["copies"].sum() == 1_310_000


def test_averaged_shards_weigh_as_their_copies():
    week, night = repeated(3000, 300), repeated(600, 400, seed=2)
    report("convert", write("week.hcpe", week), "-o", "week", "--dedupe=average")
    report("convert", "week", write("night.hcpe", night), "-o", "out", "--dedupe=average")
    assert_holds_means(samples_of_records(np.concatenate([week, night])))
    report("convert", "out", "-o", "mixed", "--shuffle")
    assert sorted(shards("mixed")["value"]) == sorted(shards()["value"])
    assert "averaged or fitted" in str(report("convert", "out", "-o", "back.hcpe")["notes"])


def test_bad_filtered_and_leaked_records_add_nothing():
    records = repeated(2000, 200)
    records["bestMove16"][::50] = 0
    write("test.hcpe", good(10))
    options = ["--max-score", 900, "--against", "test.hcpe", "--max-bad", "5%"]
    report("convert", write("a.hcpe", records), "-o", "out", "--dedupe=average", *options)
    leaked = {row.tobytes() for row in good(10)["hcp"]}
    kept = records[(records["bestMove16"] != 0) & (abs(records["eval"]) <= 900)]
    assert_holds_means(sample for sample in samples_of_records(kept) if sample[0] not in leaked)


def test_a_copy_without_targets_adds_only_its_move():
    write("in/a.usi", b"startpos moves 7g7f 3c3d\n")
    write("in/b.csa", b"V2.2\nPI\n+\n+2726FU\n'** 300\n%TORYO\n")
    report("convert", "in", "-o", "out", "--dedupe=average")
    found = shards()
    assert found["copies"].tolist() == [2, 1]
    assert found["value"][0] == pytest.approx(expit(300 / SCALE))
    assert found["mean_result"][0] == 1
    assert found["policy_visits"][0].tolist() == [32768, 32768]
    assert np.isnan(found["value"][1])
    report("check", "out")


def scipy_scale(records):
    results = [sample[2] for sample in samples_of_records(records)]
    scores = records["eval"].astype(float)
    return curve_fit(lambda x, a: expit(x / a), scores, results, p0=[300], xtol=1e-12, ftol=1e-12)[
        0
    ][0]


@pytest.mark.parametrize("averages", [False, True])
def test_each_input_gets_its_own_scale(averages):
    first, second, small = repeated(2500, 900), repeated(2200, 900, seed=2), repeated(300, 900)
    second["eval"] //= 3
    for name, records in (("a", first), ("b", second), ("c", small)):
        write(f"in/{name}.hcpe", records)
    document = report(
        "convert", "in", "-o", "out", "--fit-scores", *["--dedupe=average"] * averages
    )
    scales = [source.get("score_scale") for source in manifest()["sources"]]
    assert scales == [*(pytest.approx(scipy_scale(one), abs=0.01) for one in (first, second)), None]
    assert "left 1 input unchanged, starting with in/c.hcpe" in str(document["notes"])
    samples = [
        *samples_of_records(first, scales[0]),
        *samples_of_records(second, scales[1]),
        *samples_of_records(small),
    ]
    if averages:
        assert_holds_means(samples)
    else:
        assert np.allclose(shards()["value"], [sample[1] for sample in samples], rtol=0, atol=1e-6)
        assert np.array_equal(shards()["score"][:2500], first["eval"])


@pytest.mark.parametrize("scores", ["zero", "reversed", "perfect"])
def test_scores_that_give_no_scale_are_left_alone(scores):
    records = repeated(2100, 900)
    results = np.array([sample[2] for sample in samples_of_records(records)])
    records["eval"] = {"zero": 0, "reversed": -records["eval"], "perfect": results * 900 - 450}[
        scores
    ]
    write("a.hcpe", records)
    document = report("convert", "a.hcpe", "-o", "out", "--fit-scores", "--ignore", "score-sign")
    assert "score_scale" not in manifest()["sources"][0]
    assert "left 1 input unchanged" in str(document["notes"])
    assert np.allclose(shards()["value"], expit(records["eval"] / SCALE), rtol=0, atol=1e-6)


def test_values_outside_their_range_are_found():
    report("convert", write("a.hcpe", repeated(40, 20)), "-o", "out", "--dedupe=average")
    path = Path("out/shard-00000.safetensors")
    values = load_file(path)["value"]
    changed = values.copy()
    changed[3] = 1.5
    write(path, read(path).replace(values.tobytes(), changed.tobytes()))
    described = manifest()
    described["shards"][0]["xxh3"]["tensors"]["value"] = xxh3_64_hexdigest(changed)
    write("out/manifest.json", json.dumps(described).encode())
    (finding,) = report("check", "out", status=1)["findings"]
    assert (finding["rule"], finding["record"]) == ("result-range", 3)
    assert "the value 1.5" in finding["message"]


@pytest.mark.parametrize("option", ["--dedupe=average", "--fit-scores"])
def test_other_data_and_other_outputs_are_refused(option):
    write("a.hcpe", good(10))
    npz("b.npz", x=digits(10)[0])
    before = snapshot()
    assert "only shards can hold" in refusal("convert", "a.hcpe", "-o", "b.psv", option)
    assert "applies to shogi data" in refusal("convert", "b.npz", "-o", "out", option)
    assert option in refusal("check", "a.hcpe", option)
    assert snapshot() == before
