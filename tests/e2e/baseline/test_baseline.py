"""--baseline, --drift and --min-records."""

import json
import random
from functools import cache
from pathlib import Path

import chess
import cshogi
import numpy as np
import pytest

from scripts import chess_games, go_games, lc0_chunks, selfplay
from tests.e2e.arrays import digits, npz, picture
from tests.e2e.formats.arrays.test_real_arrays import fashion, needs_fashion
from tests.e2e.support import DATA, good, read, refusal, report, text, write

STORED = DATA / "version-1"
BASELINE = "--baseline", "baseline.json"
CHESS = np.dtype([("board", "V32"), ("score", "<i2"), ("move", "V4"), ("result", "i1"), ("", "V1")])
MEASURES = {
    "the schema has changed": "schema",
    "the results have changed": "results",
    "the labels have changed": "labels",
    "the scores have changed": "scores",
    "scores no longer predict results as they did": "correlation",
    "duplicates have become more common": "duplicates",
    "the values in the channels have changed": "channels",
    "the share of training samples has changed": "samples",
    "the candidates have changed": "candidates",
    "the entropy of the policies has changed": "entropy",
    "the length of the games has changed": "length",
}


def keep(*arguments, command="check"):
    write("baseline.json", json.dumps(report(command, *arguments)).encode())


def drift(*arguments, command="check"):
    """The messages by measure."""
    document = json.loads(text(command, *arguments, *BASELINE, "--json"))
    messages = [f["message"] for f in document["findings"] if f["rule"] == "drift"]
    assert document["verdict"] == ("fail" if messages else "pass")
    named = {MEASURES[headline]: rest for headline, rest in (m.split(": ", 1) for m in messages)}
    assert all(name in document["reason"] for name in named)
    return named


def notes(*arguments, command="check"):
    return " ".join(report(command, *arguments, *BASELINE)["notes"])


def shogi(count=20000, start=0, **fields):
    records = good(count, start)
    for name, change in fields.items():
        records[name] = change(records[name])
    return write("games.hcpe", records)


@cache
def chess_records():
    entries = (entry for game in chess_games.play(50, seed=4) for entry in game)
    return np.frombuffer(chess_games.to_bin(entries), CHESS)


def pictures(count=600, seed=0):
    """Ten classes of RGB pictures whose channels differ."""
    rng = np.random.default_rng(seed)
    pixels = rng.integers(0, 128, (count, 8, 8, 3)) + np.array([120, 60, 0])
    return pixels.astype(np.uint8), rng.integers(0, 10, count)


def arrays(data, label):
    npz("set.npz", data=data, label=label)
    return "set.npz"


def honest_pairs(total, sizes, count):
    rng = random.Random(total)
    for _ in range(count):
        first, second = rng.choice(sizes), rng.choice(sizes)
        taken = (rng.randrange(total) + np.arange(first + second)) % total
        yield taken[:first], taken[first:]


def test_honest_samples_of_shogi_pass():
    for first, second in honest_pairs(40000, (300, 1000, 4000, 20000), 20):
        keep(shogi(len(first), first[0]))
        assert drift(shogi(len(second), second[0])) == {}


@pytest.mark.slow
def test_honest_samples_of_chess_pass():
    records = chess_records()
    for first, second in honest_pairs(len(records), (200, 1000, 2500), 10):
        keep(write("games.bin", records[first]))
        assert drift(write("games.bin", records[second])) == {}


@needs_fashion
def test_fashion_mnist():
    images, labels = fashion("t10k")
    for first, second in honest_pairs(10000, (5, 50, 500, 3000), 15):
        keep(arrays(images[first], labels[first]))
        assert drift(arrays(images[second], labels[second])) == {}
    keep(arrays(images[:2000].astype("f4"), labels[:2000]))
    assert drift(arrays(images[-20:] / np.float32(255), labels[-20:])).keys() == {"channels"}


def test_correlation_and_winners_equal_numpys():
    records = good(20000)
    psv = selfplay.to_psv(records)
    decided = psv[psv["game_result"] != 0]
    stats = report("check", write("games.hcpe", records))["stats"]["shogi"]
    expected = np.corrcoef(decided["score"] // 256, decided["game_result"])[0, 1]
    assert stats["score"]["correlation"] == pytest.approx(expected)
    _, black, white = np.bincount(records["gameResult"])
    assert stats["winner"] == {"black": black, "white": white}


@pytest.mark.parametrize(
    ("fields", "measure", "words"),
    [
        ({"eval": np.negative}, "correlation", "flipped"),
        ({"eval": np.zeros_like}, "scores", "100% of them lie from 0 to 255"),
        ({"eval": lambda scores: scores // 100}, "scores", "standard deviation"),
        ({"gameResult": lambda _: cshogi.DRAW}, "results", '"draw" has 100%'),
        ({"gameResult": lambda _: cshogi.BLACK_WIN}, "results", "the winner"),
    ],
)
def test_a_broken_shogi_generator_is_named(fields, measure, words):
    keep(shogi())
    assert words in drift(shogi(start=20000, **fields), "--ignore", "score-result")[measure]


def test_a_generator_that_lost_its_drops_is_named():
    keep(shogi())
    records = good(20000, 20000)
    on_board = records[(records["bestMove16"] >> 7 & 127) < 81]
    assert "move label" in drift(write("games.hcpe", on_board))["labels"]


def test_a_broken_chess_generator_is_named():
    keep(write("games.bin", chess_records()))
    flipped, drawn = chess_records().copy(), chess_records().copy()
    flipped["score"] *= -1
    drawn["result"] = 0
    assert drift(write("games.bin", flipped)).keys() == {"correlation"}
    assert drift(write("games.bin", drawn)).keys() == {"results"}


def test_lc0():
    records = lc0_chunks.encode(lc0_chunks.play(1, 40, chess.STARTING_FEN, ""), 1, 1)
    records["root_q"] = records["result_q"] * np.linspace(0.01, 0.1, len(records))
    records["root_d"] = 0

    def chunks(version=6):
        return write("training.1", np.tile(lc0_chunks.as_version(records, version), 40))

    keep(chunks())
    assert drift(chunks()) == {}
    assert drift(chunks(7)) == {"schema": "this run has version 7, and the baseline has 6"}
    records["root_q"] *= -1
    assert drift(chunks()).keys() == {"correlation"}


def test_go_allows_for_the_rows_of_a_game():
    def rows(seed, plies):
        positions = go_games.play(random.Random(seed), 9, 9, plies)
        np.savez("rows.npz", **go_games.katago_rows(positions, 9, seed))
        return "rows.npz"

    keep(rows(1, 20))
    assert drift(rows(2, 90)) == {}
    assert '"binaryInputNCHWPacked"' in drift(STORED / "leelazero")["schema"]


def test_a_collapsed_result_in_go_is_named():
    def games(results):
        policy = " ".join(["1"] + ["0"] * 361)
        rows = (("0" * 91 + "\n") * 16 + f"0\n{policy}\n{result}\n" for result in results)
        return write("train.txt", "".join(rows).encode())

    keep(games([1, -1] * 5000))
    assert '"result" has mean 1 ' in drift(games([1] * 10000))["channels"]


def test_changes_to_pictures_are_named():
    keep(arrays(*pictures()))
    data, label = pictures(seed=1)
    assert drift(arrays(data, label.astype("u1"))) == {}
    assert "vanished class 3 " in drift(arrays(data[label != 3], label[label != 3]))["labels"]
    assert 'channel 2 of "data"' in drift(arrays(data[..., ::-1], label))["channels"]
    assert drift(arrays(data[:, :7], label)) == {
        "schema": '"data" has the shape [7, 8, 3], and [8, 8, 3] in the baseline'
    }
    rescaled = drift(arrays(data / np.float32(255), label))
    assert rescaled["schema"] == '"data" has the dtype "F32", and "U8" in the baseline'
    assert "from 0 to 247 in the baseline" in rescaled["channels"]
    assert "records of shogi" in drift(shogi(10))["schema"]


def test_one_class_of_many_is_missed_in_one_split():
    label = np.arange(20000) % 100
    data = np.random.default_rng(0).random((20000, 2))
    npz("set.npz", x_train=data, y_train=label, x_test=data, y_test=label)
    keep("set.npz")
    npz("set.npz", x_train=data, y_train=label, x_test=data[label != 7], y_test=label[label != 7])
    assert drift("set.npz")["labels"].startswith("in test, the vanished class 7 has 0%")


def test_classes_are_matched_by_name():
    for index, image in enumerate(digits(150)[0]):
        picture(f"photos/{('ant', 'bee', 'cat')[index % 3]}/{index}.png", image)
    keep("photos")
    assert drift("photos", "-o", "out", command="convert") == {}
    message = drift("photos", "--exclude", "ant")["labels"]
    assert message.startswith('the vanished class "ant" has 0% of the records, and 33.3%')
    names = write("names.txt", b"bee\nant\ncat\n")
    assert drift("photos", "--class-names", names).keys() == {"schema"}


def test_what_a_conversion_changes_is_not_drift():
    keep(arrays(*pictures()))
    changes = "--normalize", "--resize", "4x4", "--layout", "nchw"
    said = notes("set.npz", "-o", "out", *changes, command="convert")
    assert all(f"the tensors' {what}" in said for what in ("types", "shapes", "values"))
    keep("set.npz", "-o", "out", "--force", *changes, command="convert")
    data, label = pictures(seed=1)
    darker = arrays(data // 2, label)
    assert drift(darker, "-o", "new", *changes, command="convert").keys() == {"channels"}


def test_a_folder_of_images_and_its_shards_are_baselines_for_each_other():
    for index, (image, label) in enumerate(zip(*pictures(40), strict=True)):
        picture(f"set/c{label % 2}/{index}.png", image)
    report("convert", "set", "-o", "out")
    for baseline, data in ("set", "out"), ("out", "set"):
        keep(baseline)
        assert drift(data) == {}
    npz("bare.npz", data=pictures(40)[0])
    assert drift("bare.npz").keys() == {"schema"}


def test_jpeg_has_values_only_with_stats():
    for index, image in enumerate(pictures(4)[0]):
        picture(f"photos/{index % 2}/{index}.jpg", image)
    keep("photos", "--stats")
    assert "this run has no statistics" in notes("photos")
    assert "Not compared" not in notes("photos", "--stats")


def test_thresholds_and_rule_options():
    keep(arrays(*pictures()))
    data, label = pictures(seed=1)
    changed = arrays(data[..., ::-1], label % 5)
    assert drift(changed).keys() == {"labels", "channels"}
    assert drift(changed, "--drift", "labels=off").keys() == {"channels"}
    assert drift(changed, "--drift", "labels=100%,channels=4") == {}
    warned = report("check", changed, *BASELINE, "--warn", "drift", "--findings", "found.jsonl")
    assert warned["rules"]["drift"] == {"errors": 0, "warnings": 2}
    assert read("found.jsonl").count(b'"rule": "drift"') == 2
    assert "drift" not in report("check", changed, *BASELINE, "--ignore", "drift")["rules"]
    for value in "label=1", "labels", "labels=-1", "labels=nan", "labels=1,":
        assert "--drift" in refusal("check", changed, "--drift", value)


def test_a_small_change_needs_a_threshold_and_a_large_sample():
    def labels(count, share):
        return arrays(np.ones((count, 1), "f4"), np.arange(count) % 100 < 100 * share)

    keep(labels(50000, 0.5), "--label", "label")
    assert drift(labels(50000, 0.55)) == {}
    assert drift(labels(50000, 0.55), "--drift", "labels=2%").keys() == {"labels"}
    assert drift(labels(200, 0.55), "--drift", "labels=0") == {}


def test_the_verdict_leads_with_the_drift():
    keep(shogi())
    flipped = shogi(start=20000, eval=np.negative)
    assert text("check", flipped).startswith(
        "FAIL: the dataset as a whole has an error (score-sign). No single record is bad"
    )
    assert text("check", flipped, *BASELINE, "--warn", "score-sign").startswith(
        "FAIL: the correlation has drifted from the baseline. "
        "No single record is bad (20,000 checked).\n"
    )
    keep(arrays(*pictures()))
    data, label = pictures(seed=1)
    data = data[..., ::-1].astype("f4")
    data[0] = np.nan
    assert text("check", arrays(data, label % 5), *BASELINE, "--max-bad", 1).startswith(
        "FAIL: the schema, labels and channels have drifted from the baseline. "
        "1 of 600 records is bad.\n"
    )


def test_drifted_data_is_not_published():
    keep(shogi())
    flipped = shogi(start=20000, eval=np.negative)
    for command in "clean", "convert":
        assert drift(flipped, "-o", "out.hcpe", "--ignore", "score-result", command=command)
        assert not list(Path().glob("out*"))


def test_version_1_reports_are_baselines():
    write("baseline.json", b"\xef\xbb\xbf" + read(STORED / "report.json"))
    said = notes(DATA / "games.hcpe")
    assert all(words in said for words in ("run that failed", "too old to hold", "so small"))
    write("baseline.json", read(STORED / "arrays-report.json"))
    assert drift(STORED / "arrays") == {}
    assert "schema" in drift(arrays(*pictures()))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (b"}\n", b"", "not JSON"),
        (b'"schema": 1', b'"schema": 2', "later release"),
        (b'"verdict": "fail"', b'"verdict": "error"', "ended in an error"),
        (b'"stats"', b'"stat"', "must be a report"),
        (b'{"records": 7', b'{"records": 0', "no good record"),
        (b'"win": 7', b'"win": -7', "stats.shogi.result"),
        (b'"width": 256, "counts": [0, ', b'"width": 256, "counts": [', "stats.shogi.score"),
    ],
)
def test_a_faulty_baseline_is_refused_before_the_data_is_read(old, new, words):
    write("baseline.json", read(STORED / "report.json").replace(old, new))
    assert words in refusal("clean", "missing.hcpe", "-o", "out.hcpe", *BASELINE)


def test_no_output_replaces_the_baseline():
    keep(shogi(10))
    for option in "--findings", "--junit":
        assert "is read" in refusal(
            "check", "games.hcpe", *BASELINE, option, BASELINE[1], "--force"
        )


def test_min_records_counts_the_good_ones():
    arguments = "clean", DATA / "rules.hcpe", "-o", "out.hcpe", "--max-bad", "100%"
    reason = report(*arguments, "--min-records", 8, status=1)["reason"]
    assert reason == "the data has 7 good records, and --min-records asks for 8"
    assert not Path("out.hcpe").exists()
    assert report(*arguments, "--min-records", 7)["written"] == 7
