"""--part and merge. A single run is what they must equal, and the other tests vouch for that."""

import gzip
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
import xxhash

from tests.e2e import chess_support, games
from tests.e2e.arrays import digits, floats, manifest, npz, shards, tree
from tests.e2e.support import (
    BUILD,
    DATA,
    HCPE,
    ROOT,
    found,
    good,
    read,
    refusal,
    report,
    run,
    snapshot,
    spoiled,
    tar_of,
    text,
    without_run,
    write,
)

STORED = DATA / "version-1"
SIZE = np.dtype(HCPE).itemsize


def parts(count, *arguments, out=None):
    """Runs all parts, and returns the names of their reports."""
    for index in range(count):
        output = ["-o", out.format(index)] if out else []
        document = report(*arguments, *output, "--part", f"{index}/{count}")
        write(f"{index}.json", json.dumps(document).encode())
    return [f"{index}.json" for index in range(count)]


def assert_checks_alike(count, *arguments):
    single = run("check", *arguments, "--json")
    merged = report("merge", *parts(count, "check", *arguments)[::-1], status=single.returncode)
    assert without_run(merged) == without_run(json.loads(single.stdout))
    return merged


def assert_converts_alike(count, *arguments, splits=("",)):
    single = report("convert", *arguments, "-o", "single")
    reports = parts(count, "convert", *arguments, out="p{}")
    folders = [f"p{index}" for index in range(count)]
    before = [snapshot(folder) for folder in folders]
    assert without_run(report("merge", *folders[::-1], "-o", "out")) == without_run(single)
    assert without_run(report("merge", *reports)) == without_run(single)
    assert [snapshot(folder) for folder in folders] == before
    for split in splits:
        ours, theirs = (f"{root}/{split}" for root in ("out", "single"))
        assert list((manifest(ours) | {"shards": 0}).items()) == list(
            (manifest(theirs) | {"shards": 0}).items()
        )
        np.testing.assert_equal(shards(ours), shards(theirs))
    assert report("check", "out")["records"] == single["written"]
    report("merge", *folders, "-o", "out", "--force")


@pytest.mark.parametrize("count", [1, 2, 5])
def test_one_file_is_shared_evenly_and_keeps_its_record_numbers(count):
    planted = [0, 7, 14999, 15000, 29999]
    write("a.hcpe", spoiled(30000, planted))
    assert found(assert_checks_alike(count, "a.hcpe")) == [(i, "move-missing") for i in planted]
    documents = [json.loads(read(f"{index}.json")) for index in range(count)]
    assert all(abs(document["records"] - 30000 / count) < 20 for document in documents)
    assert [record for document in documents for record, _ in found(document)] == planted
    assert text("merge", *Path().glob("*.json")) == text("check", "a.hcpe")


@pytest.mark.parametrize("seed", range(12))
def test_gaps_near_the_cuts_change_nothing(seed):
    rng = random.Random(seed)
    name, size, content = [
        ("a.hcpe", SIZE, spoiled(3000, range(5, 3000, 97)).tobytes()),
        ("a.psv", 40, read(DATA / "games.psv")),
        ("a.bin", 40, read(DATA / "gen_d3.bin")),
        ("a.bf", 32, chess_support.content("a.bf")),
    ][seed % 4]
    content = bytearray(content)
    for border in (3, 2, 2, 1):
        at = len(content) * border // 4 + rng.randrange(-14 * size, 14 * size)
        content[at : at + rng.choice([0, 1, 90])] = rng.randbytes(rng.choice([0, 3, size, 700]))
    write(name, bytes(content))
    assert assert_checks_alike(4, name)["lost_bytes"] > 0
    report("clean", name, "-o", f"single-{name}", "--max-bad", "100%")
    parts(4, "clean", name, out="{}" + name)
    assert b"".join(read(f"{index}{name}") for index in range(4)) == read(f"single-{name}")


def test_records_after_a_long_gap_are_renumbered():
    write(
        "a.hcpe", good(500).tobytes() + b"\xff" * (50 * SIZE + 1) + spoiled(2000, [1900]).tobytes()
    )
    # The gap takes a record on each side, and counts as one.
    assert found(assert_checks_alike(3, "a.hcpe"))[-1] == (499 + 1 + 1899, "move-missing")


def test_a_mixed_folder_and_more_findings_than_are_listed():
    write("data/README.md", b"hello")
    write("data/a.hcpe", spoiled(3000, range(0, 3000, 10)))
    write("data/b.hcpe.gz", gzip.compress(read(DATA / "rules.hcpe")))
    write("data/c.tar", tar_of({"x.psv": read(DATA / "games.psv")[:4003], "y.hcpe": b"junk" * 99}))
    write("data/d.binpack", read(DATA / "gen_d3.binpack"))
    write("data/empty.hcpe", b"")
    write(os.fsdecode(b"data/\xff.hcpe"), spoiled(20, [3]))
    shutil.copytree(STORED / "lc0", "data/lc0")
    assert len(assert_checks_alike(9, "data", "--deny", "warnings")["findings"]) == 100


def test_rules_about_whole_files_see_the_whole_file():
    records = good(1500)
    records["gameResult"] = 0
    write("data/a.hcpe", records)
    write("data/b.hcpe", good(1500))
    write("data/c.hcpe", records)
    for count in (1, 6):
        assert assert_checks_alike(count, "data")["rules"]["result-constant"]["warnings"] == 2
    assert "result-constant" not in json.loads(read("0.json"))["rules"]


def test_rules_across_files_see_the_other_parts():
    images, labels = digits(300)
    npz("data/a.npz", x=images, y=labels)
    npz("data/b.npz", x=images[:, :7], y=labels)
    npz("data/c.npz", x=images, y=np.where(np.arange(300) == 5, 99, labels))
    npz("data/d.npz", x=images // 255, y=labels)
    merged = assert_checks_alike(4, "data")
    assert {"schema-mismatch", "label-range"} <= merged["rules"].keys()


def test_the_gate_is_merges():
    write("a.hcpe", spoiled(10000, range(100, 900)))
    assert_converts_alike(10, "a.hcpe", "--shard-records", 400)
    assert text("check", "a.hcpe", "--part", "0/10").startswith("PART: 800 of")
    folders = list(Path().glob("p?"))
    assert (
        "--max-bad" in report("merge", *folders, "-o", "no", "--max-bad", "5%", status=1)["reason"]
    )
    assert not list(Path().glob("no*"))
    assert os.path.samefile("p0/shard-00000.safetensors", "out/shard-00000.safetensors")
    reports = parts(2, "check", "a.hcpe", "--max-bad", 800)
    report("merge", *reports)
    report("merge", *reports, "--max-bad", 799, status=1)


def test_merge_has_the_baseline_and_the_report_files_of_a_single_run():
    write("baseline.json", run("check", write("a.hcpe", good(20000)), "--json").stdout)
    flipped = spoiled(20000, [5, 15000])
    flipped["eval"] *= -1
    write("a.hcpe", flipped)
    write(
        "ci.ini",
        b"max-bad = 2\nwarn = score-sign\n[merge]\nbaseline = baseline.json\njunit = merged.xml\n",
    )
    config = "--config", "ci.ini"
    gate = "--baseline", "baseline.json", "--junit", "single.xml"
    single = report("convert", "a.hcpe", "-o", "out", *config, *gate, status=1)
    parts(2, "convert", "a.hcpe", *config, out="p{}")
    merged = report("merge", "p0", "p1", "-o", "out", *config, "--html", "page.html", status=1)
    assert not os.path.exists("out")
    assert without_run(merged) | {"notes": []} == without_run(single) | {"notes": []}
    ours, theirs = (
        read(name).partition(b'name="drift"')[2] for name in ("merged.xml", "single.xml")
    )
    assert ours == theirs
    assert b"may have been flipped" in ours
    assert b"may have been flipped" in read("page.html")
    assert b"20,000 in the baseline" in read("page.html")

    parts(2, "convert", "a.hcpe", *config, "--warn", "drift", out="q{}")
    assert report("merge", "q0", "q1", "-o", "out", *config)["rules"]["drift"]["warnings"] == 1


def test_shards_are_copied_to_another_file_system():
    if not os.access("/dev/shm", os.W_OK) or os.stat("/dev/shm").st_dev == os.stat(".").st_dev:
        pytest.skip("there is no second file system")
    write("a.hcpe", good())
    parts(2, "convert", "a.hcpe", out="p{}")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        report("merge", "p0", "p1", "-o", f"{other}/out")
        assert shards(f"{other}/out")["score"].tolist() == good()["eval"].tolist()


def test_games_go_on_counting():
    for index in range(5):
        write(f"data/{index}.hcpe3", games.as_bytes("hcpe3", games.some(15)[3 * index :][:3]))
    write("data/2x.hcpe", good(300))
    assert_converts_alike(4, "data", "--shard-records", 200)
    assert sorted(set(shards("out")["game"])) == [-1, *range(15)]


@pytest.mark.parametrize("name", ["lc0", "chess", "katago", "leelazero", "games"])
def test_every_family_converts_alike(name):
    for copy in "abc":
        shutil.copytree(STORED / name, f"data/{copy}")
    assert_converts_alike(2, "data")


def test_splits_and_class_numbers_are_those_of_the_whole():
    images, _ = digits(12)
    tree("data/test", images[:4], ["dog", "dog", "eel", "eel"])
    tree("data/train", images, ["cat", "dog", "eel"] * 4)
    assert_converts_alike(3, "data", "--normalize", splits=("train", "test"))
    assert shards("out/test")["label"].tolist() == [1, 1, 2, 2]


def test_classes_that_the_prescan_names_and_exact_sums():
    for index, names in enumerate(["yz", "xz", "wx"]):
        rows = [f"{a},{b},c{names[i % 2]}\n" for i, (a, b) in enumerate(floats(40, 2, seed=index))]
        write(f"data/{index}.csv", ("a,b,label\n" + "".join(rows)).encode())
    assert_checks_alike(3, "data")
    assert_converts_alike(3, "data")
    assert shards("out")["label"][:2].tolist() == [2, 3]


def test_parts_with_nothing_to_give():
    write("data/a.hcpe", spoiled(5, range(5)))
    write("data/b.hcpe.gz", gzip.compress(good(100).tobytes()))
    assert_converts_alike(4, "data")
    assert os.listdir("p0") == ["part.json"]
    parts(4, "convert", "data", "--force", out="p{}")
    parts(4, "convert", "data", out="{}.psv")
    assert sorted(len(read(f"{index}.psv")) for index in range(4)) == [0, 0, 0, 4000]


def test_mirrors_join_name_by_name():
    for name in "ab":
        write(f"data/{name}.hcpe", spoiled(900, [450]))
    single = report("clean", "data", "-o", "single/")
    merged = report("merge", *parts(3, "clean", "data", out="m{}/"))
    assert without_run(merged) == without_run(single)
    for name in "ab":
        joined = b"".join(map(read, sorted(Path().glob(f"m?/{name}.hcpe"))))
        assert joined == np.delete(good(900), 450).tobytes()


def test_machines_may_differ_in_paths_and_threads():
    for root in ("here", "there"):
        write(f"{root}/a.hcpe", spoiled(30000, range(0, 30000, 50)))
    first = report("check", "here", "--part", "0/2", "--threads", 1)
    assert report("check", "here", "--part", "0/2", "--threads", 4)["part"] == first["part"]
    write("0.json", b"\xef\xbb\xbf" + json.dumps(first, indent=3, sort_keys=True).encode())
    write("1.json", run("check", "there", "--part", "1/2", "--json").stdout)
    merged = report("merge", "1.json", "0.json", status=1)
    assert without_run(merged) == without_run(report("check", "here", status=1))


def test_what_a_part_refuses():
    write("a.hcpe", good())
    for value in ("2/2", "1", "0/0", "-1/2", "a/2", "0/2/3", "/2", "0/100001"):
        assert "I/N" in refusal("check", "a.hcpe", f"--part={value}")
    assert "pipe" in refusal("check", "-", "--part", "0/2", input=read("a.hcpe"))
    assert "shares" in refusal("clean", "a.hcpe", "-o", "out/", "--part", "0/2", "--skip-existing")


def test_reports_that_merge_refuses():
    write("a.hcpe", good())
    write("b/a.hcpe", good(999))
    parts(3, "check", "a.hcpe")
    assert refusal("merge", "1.json").endswith("2 of 3 parts are missing: 0,2")
    assert "one part of a dataset" in refusal("check", "a.hcpe", "--baseline", "1.json")
    assert "part 1 is repeated" in refusal("merge", "0.json", "1.json", "2.json", "1.json")
    assert "is a report" in refusal("merge", "0.json", "1.json", "2.json", "-o", "out")

    def printed(*arguments):
        return run("check", *arguments, "--json").stdout

    for content, words in [
        (printed("a.hcpe", "--part", "2/4"), "one of 4 parts"),
        (printed("b/a.hcpe", "--part", "2/3"), "other inputs"),
        (printed("a.hcpe", "--part", "2/3", "--ignore", "nifu"), "options"),
        (printed("gone.hcpe", "--part", "2/3"), "could not be done"),
        (printed("a.hcpe"), "not the report of a part"),
        (read("2.json").replace(b'"framed": 3', b'"framed": 4'), "checksum"),
        (read("2.json")[:-9], "not valid JSON"),
        (b"", "is empty"),
    ]:
        write("x.json", content)
        assert words in refusal("merge", "0.json", "1.json", "x.json")


def test_folders_that_merge_refuses():
    write("a.hcpe", good())
    parts(2, "convert", "a.hcpe", out="p{}")
    assert "never modified" in refusal("merge", "p0", "p1", "-o", "p1", "--force")
    assert "inside the input" in refusal("merge", "p0", "p1", "-o", "p1/out")
    assert "no part.json" in refusal("merge", "p0", STORED / "shards", "-o", "out")
    shard = "shard-00000.safetensors"
    for name, content, words in [
        (shard, read(f"p1/{shard}")[:-1] + b"\x55", "checksum"),
        (shard, read(f"p1/{shard}")[:-1], "bytes"),
        (shard, None, "not there"),
        ("manifest.json", read("p0/manifest.json"), "not the one"),
        ("manifest.json", None, "cannot be read"),
    ]:
        shutil.rmtree("x", ignore_errors=True)
        shutil.copytree("p1", "x")
        os.remove(f"x/{name}")
        if content:
            write(f"x/{name}", content)
        assert words in refusal("merge", "p0", "x", "-o", "out")


def places_in(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


def forged(part, rng):
    """A part with one value changed, and a checksum to match."""
    part = json.loads(json.dumps(part))
    del part["xxh3"]
    holder, key = rng.choice(list(places_in(part)))
    holder[key] = rng.choice([None, True, -1, 0, 9, 2**57, 2**63 - 1, "", "ff", "x" * 999, [], {}])
    canonical = json.dumps(part, sort_keys=True, separators=(",", ":"))
    return json.dumps(part | {"xxh3": xxhash.xxh3_64_hexdigest(canonical.encode())}).encode()


def test_forged_state_is_taken_or_refused():
    write("data/a.hcpe", spoiled(9, [3]))
    shutil.copytree(STORED / "arrays", "data/arrays")
    part = report("check", "data", "--part", "0/1")["part"]
    rng = random.Random(0)
    results = [run("merge", write("x.json", forged(part, rng))) for _ in range(60)]
    assert {result.returncode for result in results} == {1, 2}
    assert not any(b"checksum" in result.stderr for result in results)


def test_version_1_parts_merge():
    stored = STORED / "parts"
    merged = report("merge", *stored.glob("check-*.json"), status=1)
    assert (merged["records"], merged["bad"]) == (69, 1)
    assert found(merged)[0] == (50, "move-missing")
    assert merged["stats"]["arrays"]["label"]["counts"] == [3, 3, 3]
    assert merged["stats"]["shogi"]["turn"] == {"black": 29, "white": 30}
    assert merged["stats"]["shogi"]["winner"] == {"black": 0, "white": 59}
    assert report("merge", *stored.glob("shards-*"), "-o", "out")["written"] == 59
    report("convert", "out", "-o", "out.hcpe")
    records = np.frombuffer(read(DATA / "games.hcpe"), HCPE)[:60]
    assert read("out.hcpe") == np.delete(records, 50).tobytes()


def test_the_job_array_of_the_manual():
    write("data/a.hcpe", spoiled(4000, [2500]))
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/datasets.md").read_text(), re.DOTALL)
    convert, merge, _, check, merge_reports = blocks

    def shell(script, task=""):
        environment = {"PATH": f"{BUILD}:{os.environ['PATH']}", "SLURM_ARRAY_TASK_ID": str(task)}
        command = ["sh", "-ec", script]
        return subprocess.run(
            command, env=os.environ | environment, capture_output=True, check=False
        )

    for task in range(int(re.search(r"--array=0-(\d+)", convert)[1]) + 1):
        assert shell(convert + check, task).returncode == 0
    assert shell(merge).returncode == 0
    assert shards("shards")["score"].tolist() == np.delete(good(4000), 2500)["eval"].tolist()
    assert shell(merge_reports).stdout.startswith(b"FAIL: 1 of 4,000 records")


def test_version_2_parts_merge():
    merged = report("merge", *DATA.glob("version-2/parts/check-*.json"))
    whole = report("check", write("a.hcpe", read(DATA / "games.hcpe")[: 60 * HCPE.itemsize]))
    assert merged["stats"] == whole["stats"]
