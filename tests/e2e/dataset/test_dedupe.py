"""--dedupe and --against, held to the answer of a Python set."""

import gzip
import json
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

from scripts import chess_games
from scripts.selfplay import to_psv
from tests.e2e import chess_support, games
from tests.e2e.arrays import digits, idx, manifest, npz, picture, tree
from tests.e2e.kinds import IMAGES, KINDS, LABELS, UNITS, chunk
from tests.e2e.support import HCPE, found, good, read, refusal, report, without_run, write


def firsts(keys):
    return sorted({key: index for index, key in reversed(list(enumerate(keys)))}.values())


def all_found(*arguments, **options):
    report(*arguments, "--findings", "findings", **options)
    return found({"findings": map(json.loads, read("findings").splitlines())})


def rows_of(records):
    return [row.tobytes() for row in records]


@pytest.mark.parametrize("name", KINDS)
def test_every_format_keeps_the_first_of_each(name):
    kind = KINDS[name]
    units = random.Random(1).choices(range(UNITS), k=45)
    source = kind.write("in", units)
    for option in ("--dedupe", "--dedupe=input"):
        document = report("clean", source, "-o", "out" + kind.extension, option, "--force")
        assert kind.holds("out", dict.fromkeys(units))
        assert document["filtered"] == document["rules"]["duplicate"]["warnings"] > 0
    test = kind.write("test", range(0, UNITS, 3))
    report("clean", source, "-o", "rest" + kind.extension, "--against", test, "--max-bad", "100%")
    assert kind.holds("rest", [unit for unit in units if unit % 3])


def test_records_and_positions_at_any_budget_and_thread_count():
    records = good(30000)[np.random.default_rng(1).integers(30000, size=70000)]
    records["eval"][::5] += 1
    records["bestMove16"][[7, 40000]] = 0
    write("in/a.hcpe", records[:50001])
    write("in/b.hcpe.gz", gzip.compress(records[50001:].tobytes(), 1))
    sound = np.delete(records, [7, 40000])
    for option, keys in (("--dedupe", sound), ("--dedupe=input", sound["hcp"])):
        expected = sound[firsts(rows_of(keys))]
        documents = []
        for more in (("--memory", "1M", "--threads", 3), ("--threads", 1), ("--threads", 8)):
            documents.append(report("clean", "in", "-o", "out.hcpe", "--force", option, *more))
            assert read("out.hcpe") == expected.tobytes()
        assert without_run(documents[0]) == without_run(documents[1]) == without_run(documents[2])
        checked = report("check", "in", option, "--max-bad", 2)
        assert checked["rules"]["duplicate"]["warnings"] == len(sound) - len(expected)
        assert checked["stats"] == report("check", "out.hcpe", option)["stats"]


@pytest.mark.slow
def test_more_different_records_than_the_table_holds():
    values = np.random.default_rng(1).integers(30_000_000, size=(1_800_000, 1), dtype=np.int32)
    np.save("a.npy", values)
    report("clean", "a.npy", "-o", "b.npy", "--dedupe", "--memory", "1M", "--label", "none")
    assert np.array_equal(
        np.load("b.npy"), values[np.sort(np.unique(values, return_index=True)[1])]
    )


def test_a_finding_names_the_first_copy_also_after_a_gap_and_from_a_pipe():
    records = good(30000, 20)[firsts(rows_of(good(30000, 20)))]
    content = records[:20000].tobytes() + b"torn" + records[20000:].tobytes()
    last = report("check", write("a.hcpe", content), status=1)["records"] - 1
    content += records[[-1, 5]].tobytes()
    for arguments, options in (((write("a.hcpe", content),), {}), (("-",), {"input": content})):
        findings = report("check", *arguments, "--dedupe", status=1, **options)["findings"][1:]
        assert [(f["record"], f["message"]) for f in findings] == [
            (last + 1, f"it repeats record {last}"),
            (last + 2, "it repeats record 5"),
        ]
    assert "duplicate" not in report("check", "a.hcpe", status=1)["rules"]
    assert report(
        "check", write("b.hcpe", records[[1, 2, 1]]), "--dedupe", "--deny", "duplicate", status=1
    )


def test_decoded_content_is_compared_and_not_bytes():
    records = good(50, 20)
    padded = records.copy()
    padded["dummy"] = 9
    write("in/a.hcpe", records)
    write("in/b.hcpe", padded)
    write("in/c.psv", to_psv(records))
    document = report("convert", "in", "-o", "out.hcpe", "--dedupe")
    assert read("out.hcpe") == records.tobytes()
    assert document["findings"][0]["message"] == "it repeats record 0 of in/a.hcpe"


def test_equal_images_in_any_format_and_their_labels():
    tree("photos", IMAGES[:10], LABELS[:10])
    source = KINDS["cifar10"].write("data", range(5, 15))
    assert all_found(
        "check", source, "--against", "photos", "--ignore", "empty-class", status=1
    ) == [(i, "leak") for i in range(5)]
    grey = IMAGES[:, :, :, 0]
    write("test.idx", idx(grey[:3]))
    npz("flat.npz", x=grey.reshape(UNITS, -1).astype(np.float32), y=LABELS)
    assert all_found(
        "check", "flat.npz", "--against", "test.idx", "--ignore", "empty-class", status=1
    ) == [(i, "leak") for i in range(3)]

    for name, image in (
        ("a/1.png", 0),
        ("a/2.bmp", 0),
        ("a/3.png", 1),
        ("b/4.tif", 1),
        ("b/5.png", 2),
    ):
        picture(f"pets/{name}", IMAGES[image])
    document = report("check", "pets", "--dedupe", status=1)
    assert [(f["member"], f["rule"]) for f in document["findings"]] == [
        ("a/2.bmp", "duplicate"),
        ("b/4.tif", "label-conflict"),
    ]
    assert document["findings"][1]["message"].endswith("another label, as record 2 (a/3.png)")
    report("convert", "pets", "-o", "out", "--dedupe", "--ignore", "label-conflict")
    assert (manifest()["records"], manifest()["dropped"]) == (4, {"duplicate": 1})


def test_equal_rows_of_a_table_may_differ_in_their_labels():
    write("a.csv", b"age,fare,label\n" + b"30,7.5,0\n30,7.5,1\n" * 2)
    assert found(report("check", "a.csv", "--dedupe")) == [(2, "duplicate"), (3, "duplicate")]


def test_positions_leak_as_a_warning_and_are_dropped_either_way():
    train, test = games.played()[:30], games.played()[25:]
    write("train.hcpe", games.positions(train))
    write("test.hcpe3", games.as_bytes("hcpe3", test))
    seen = set(rows_of(games.positions(test)["hcp"]))
    leaks = [i for i, key in enumerate(rows_of(games.positions(train)["hcp"])) if key in seen]
    assert all_found("check", "train.hcpe", "--against", "test.hcpe3") == [
        (i, "leak") for i in leaks
    ]
    report("clean", "train.hcpe", "-o", "out.hcpe", "--against", "test.hcpe3", "--ignore", "leak")
    assert np.array_equal(np.fromfile("out.hcpe", HCPE), np.delete(games.positions(train), leaks))
    assert found(report("check", "out.hcpe", "--against", "test.hcpe3")) == []


def test_chess_is_compared_across_stockfish_bullet_and_lc0():
    entries = chess_support.entries()[20:60]
    write("a.bin", chess_games.to_bin(entries))
    write("test.bf", chess_games.to_bullet(entries[5:8]))
    assert all_found("check", "a.bin", "--against", "test.bf") == [(i, "leak") for i in (5, 6, 7)]
    write("training.1.gz", gzip.compress(chunk(1)))
    write("start.bin", chess_games.to_bin([replace(chess_support.entries()[0], score=99)]))
    assert all_found("check", "training.1.gz", "--against", "start.bin") == [(0, "leak")]


def test_a_test_set_that_cannot_serve_is_refused():
    write("a.hcpe", good(10))
    write("b.hcpe", good(10, 20))
    npz("test.npz", x=digits()[0])
    assert "no shogi data" in refusal("check", "a.hcpe", "--against", "test.npz")
    assert refusal("check", "a.hcpe", "--against", "missing").startswith("--against: missing")
    assert "is read" in refusal("clean", "a.hcpe", "-o", "b.hcpe", "--force", "--against", "b.hcpe")
    assert "record, input or average" in refusal("check", "a.hcpe", "--dedupe=all")
    assert "--temp-dir" in refusal("check", "a.hcpe", "--dedupe", "--temp-dir", "missing")
    assert "need them all" in refusal("clean", "a.hcpe", "-o", "o/", "--dedupe", "--skip-existing")


def test_a_test_set_that_was_resized_or_normalized_is_refused():
    npz("a.npz", x=IMAGES, y=LABELS)
    for change, words in (["--normalize"], "fractions"), (["--resize", "8x8"], "3,072"):
        report("convert", "a.npz", "-o", "test", "--force", *change)
        assert words in refusal("check", "a.npz", "--against", "test")
        assert words in refusal("convert", "test", "-o", "out", "--against", "a.npz")
        shutil.copytree("test", "twin", dirs_exist_ok=True)
    assert report("check", "twin", "--against", "test", status=1)["bad"] == UNITS
    report("convert", "a.npz", "-o", "test", "--force", "--dtype", "float32", "--layout", "nchw")
    assert report("check", "a.npz", "--against", "test", status=1)["bad"] == UNITS

    flat = IMAGES.reshape(UNITS, -1).astype(np.float32)
    assert "fractions" in refusal("check", npz("flat.npz", x=flat / 255), "--against", "a.npz")
    flat[0, 0] = 0.5
    assert report("check", "a.npz", "--against", npz("flat.npz", x=flat), status=1)["bad"] == 19

    tree("photos", [IMAGES[0, :8], IMAGES[1, :9]], [0, 1])
    assert "resized copy" in " ".join(report("check", "a.npz", "--against", "photos")["notes"])
    picture("photos/0/large.png", np.tile(IMAGES[0], (2, 1, 1)))
    assert "resized copy" not in " ".join(report("check", "a.npz", "--against", "photos")["notes"])


def test_a_manifest_holds_no_absolute_path(tmp_path):
    npz("a.npz", x=IMAGES, y=LABELS)
    tree("sets/test", IMAGES[:1], [0])
    write("sets/names.txt", "".join(f"c{i}\n" for i in range(10)).encode())
    for root, stored in (f"{tmp_path}/", ""), ("", "sets/"):
        paths = "--against", f"{root}sets/test", "--class-names", f"{root}sets/names.txt"
        report("convert", f"{root}a.npz", "-o", "out", "--force", *paths)
        expected = {"against": [f"{stored}test"], "class-names": f"{stored}names.txt"}
        assert manifest()["options"] == expected
        assert str(tmp_path).encode() not in read("out/manifest.json")
