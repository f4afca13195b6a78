"""Installing, what earlier releases stored, and what is generated from the code."""

import json
import shutil
import subprocess

import cshogi
import pytest

from scripts import make_samples, rule_reference
from tests.e2e.arrays import manifest, shards
from tests.e2e.support import BUILD, DATA, PROGRAM, ROOT, SANITIZED, found, read, report, run, text

STORED = DATA / "version-1"


@pytest.mark.skipif(SANITIZED, reason="a sanitized library needs a sanitized program")
def test_a_program_builds_against_the_installed_package(tmp_path):
    for arguments in (
        ["--install", BUILD, "--prefix", "prefix"],
        ["-S", ROOT / "tests/consumer", "-B", "consumer", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix"],
        ["--build", "consumer"],
    ):
        subprocess.run(["cmake", *arguments], check=True)
    assert text(DATA / "rules.hcpe", program="consumer/consumer") == "26 bad\n"
    assert run("check", DATA / "games.psv", program="prefix/bin/shardvet").returncode == 0


def test_the_library_exports_its_interface_alone():
    listing = subprocess.check_output(
        ["nm", "-D", "--defined-only", "-P", BUILD / "libshardvet.so"], text=True
    )
    names = [line.split()[0] for line in listing.splitlines() if line.split()[1] == "T"]
    header = (ROOT / "include/shardvet.h").read_text()
    assert len(names) == header.count("\nSV_API ")
    assert all(f"{name}(" in header for name in names)


def test_version_1_shards_open_whole():
    assert report("check", STORED / "shards")["records"] == 20
    report("convert", STORED / "shards", "-o", "out.psv")
    assert read("out.psv") == read(DATA / "games.psv")[:400] * 2


def test_version_1_shards_of_games_open_whole():
    report("clean", STORED / "games", "-o", "out")
    tensors = shards("out")
    assert tensors["game"].tolist() == [0, 0, 1]
    assert tensors["ply"].tolist() == [1, 2, 1]
    assert [row.tolist() for row in tensors["policy_visits"]] == [[7, 3], [1], [1]]
    assert [[cshogi.move_to_usi(move) for move in row] for row in tensors["policy_moves"]] == [
        ["7g7f", "2g2f"],
        ["3c3d"],
        ["5g5f"],
    ]


def test_version_1_array_shards_open_whole():
    report("clean", STORED / "arrays", "-o", "out")
    for split, count in (("train", 6), ("test", 3)):
        tensors = shards(f"out/{split}")
        assert tensors["data"].ravel().tolist() == list(range(4 * count))
        assert tensors["label"].tolist() == [1, 0, 2] * (count // 3)
        assert [row.tobytes() for row in tensors["note"]] == [b"x" * i for i in range(count)]
        assert manifest(f"out/{split}")["class_names"] == ["a", "b", "c"]


def test_a_version_1_mirror_can_be_replaced():
    shutil.copytree(STORED / "mirror", "mirror")
    assert report("clean", DATA / "games.psv", "-o", "mirror", "--force")["written"] == 3779


def fields_of(value, path=""):
    if isinstance(value, dict):
        return set().union(*(fields_of(item, f"{path}.{key}") for key, item in value.items()))
    if isinstance(value, list):
        return set().union(*(fields_of(item, f"{path}[]") for item in value))
    return {(path, type(value))}


def test_reports_keep_every_field_of_schema_1():
    stored = json.loads(read(STORED / "report.json"))
    assert fields_of(stored) <= fields_of(report("check", DATA / "rules.hcpe", status=1))
    stored = json.loads(read(STORED / "arrays-report.json"))
    assert fields_of(stored) <= fields_of(
        report("check", STORED / "arrays", "--classes", 2, status=1)
    )


def test_the_samples_have_the_planted_faults():
    missing = [(index, "move-missing") for index in make_samples.STORED_BEFORE_ITS_MOVE]
    expected = sorted([*missing, (make_samples.STALE_MOVE, "move-illegal")])
    assert found(report("check", ROOT / "samples/selfplay.hcpe", status=1)) == expected
    assert read(ROOT / "samples/selfplay.hcpe") == make_samples.raced_selfplay().tobytes()
    expected = [
        (make_samples.OUT_OF_RANGE, "label-range"),
        (make_samples.DIVIDED_BY_ZERO, "non-finite"),
    ]
    assert found(report("check", ROOT / "samples/rings.npz", "--classes", 4, status=1)) == expected


def test_the_docs_follow_the_code():
    assert (ROOT / "docs/rules.md").read_text() == rule_reference.reference(PROGRAM)
    assert (ROOT / "tests/consumer/main.c").read_text() in (ROOT / "docs/library.md").read_text()
    manual = (ROOT / "docs/usage.md").read_text()
    options = [line.split()[0] for line in text("--help").splitlines() if line.startswith("  --")]
    assert [option for option in options if option not in manual] == []
