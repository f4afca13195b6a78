"""Files from the real writers, in the folder that SHARDVET_CORPUS names."""

import pytest

from tests.e2e.support import CORPUS, needs_corpus, read, report, simd_levels

SHOGI = CORPUS / "shogi"
pytestmark = needs_corpus


@pytest.mark.parametrize(
    ("name", "records", "bad", "warned"),
    [
        ("generated/games.hcpe", 3779, 0, 0),
        ("generated/games.psv", 3779, 0, 0),
        ("generated/games.hcpe3", 3779, 0, 0),
        ("generated/games_visits.hcpe3", 3779, 0, 0),
        ("generated/games.pack", 3779, 0, 0),
        ("real/psv_to_hcpe3_yaneuraou_sample.hcpe3", 30, 0, 0),
        ("generated/shuffled.hcpe", 5000, 0, 0),
        ("generated/shuffled.psv", 5000, 0, 0),
        ("generated/ordinary_nnue.psv", 1000, 0, 1000),
        ("generated/handicap.hcpe", 312, 312, 0),
        ("generated/from_real_csa.hcpe", 301, 0, 0),
        ("generated/rules.hcpe", 33, 26, 0),
        ("real/psv_to_hcpe3_yaneuraou_sample.psv", 30, 0, 0),
        ("real/psv_to_hcpe3_yaneuraou_sample.hcpe", 30, 0, 0),
        ("real/psv_to_hcpe3_sample.psv", 56, 36, 2),
    ],
)
def test_verdicts_by_content_alone(name, records, bad, warned):
    for simd in simd_levels():
        document = report(
            "check", "-", "--simd", simd, input=read(SHOGI / name), status=int(bad > 0)
        )
        assert document["inputs"][0]["format"] == name.split(".")[1]
        assert (document["records"], document["bad"], document["warned"]) == (records, bad, warned)


@pytest.mark.parametrize(
    "stem", ["generated/games", "generated/shuffled", "real/psv_to_hcpe3_yaneuraou_sample"]
)
def test_conversions(stem):
    report("convert", SHOGI / f"{stem}.psv", "-o", "out.hcpe")
    assert read("out.hcpe") == read(SHOGI / f"{stem}.hcpe")


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("generated/games.hcpe3", "generated/games.hcpe"),
        ("generated/games.pack", "generated/games.hcpe"),
        ("generated/games.pack", "generated/games.hcpe3"),
        ("generated/games.hcpe3", "generated/games.pack"),
        ("real/psv_to_hcpe3_yaneuraou_sample.psv", "real/psv_to_hcpe3_yaneuraou_sample.hcpe3"),
    ],
)
def test_conversions_of_games(source, target):
    output = "out." + target.split(".")[1]
    report("convert", SHOGI / source, "-o", output)
    assert read(output) == read(SHOGI / target)


def test_samples_are_the_plies_with_candidates():
    assert report("convert", SHOGI / "generated/games_visits.hcpe3", "-o", "out")["written"] == 3633


def test_nothing_else_is_taken_for_records():
    for entry in report("check", SHOGI, status=1)["inputs"]:
        assert entry["path"].removesuffix(".txt").endswith("." + entry["format"])


def test_rshogis_old_dialect_is_named():
    note = report("check", SHOGI / "real/psv_to_hcpe3_sample.psv", status=1)["notes"][0]
    assert "36 of the 36 wrong moves are legal in the encoding of rshogi" in note
