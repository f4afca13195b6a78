"""Shards as the safetensors package sees them, and check on a shard folder."""

import gzip
import json
import os
import shutil
from pathlib import Path

import cshogi
import numpy as np
import pytest
import xxhash
from cshogi.dlshogi import make_move_label
from safetensors.numpy import load_file

from scripts.selfplay import to_psv
from tests.e2e.support import (
    DATA,
    boards,
    found,
    good,
    read,
    refusal,
    report,
    snapshot,
    spoiled,
    write,
)

BLOCK = 16384


def manifest(folder="shards"):
    return json.loads(read(f"{folder}/manifest.json"))


def load(folder="shards"):
    shards = [load_file(f"{folder}/{shard['file']}") for shard in manifest(folder)["shards"]]
    return {name: np.concatenate([shard[name] for shard in shards]) for name in shards[0]}


def header(path):
    content = read(path)
    start = 8 + int.from_bytes(content[:8], "little")
    return start, json.loads(content[8:start])


def block_sums(tensor):
    blocks = (tensor[first : first + BLOCK].tobytes() for first in range(0, len(tensor), BLOCK))
    return "".join(map(xxhash.xxh3_64_hexdigest, blocks))


def edit_manifest(edit):
    document = manifest()
    edit(document)
    Path("shards/manifest.json").write_text(json.dumps(document))


def overwrite(name, index, value, shard=0):
    path = f"shards/shard-{shard:05}.safetensors"
    start, tensors = header(path)
    tensor = load_file(path)[name].copy()
    tensor[index] = value
    with open(path, "r+b") as file:
        file.seek(start + tensors[name]["data_offsets"][0])
        file.write(tensor.tobytes())
    return tensor


def forge(name, index, value):
    """Changes a value and its checksum, as another tool might."""
    sums = block_sums(overwrite(name, index, value))
    edit_manifest(lambda document: document["shards"][0]["xxh3"]["tensors"].update({name: sums}))


def test_contents_match_cshogis_reading():
    records = good(40000)
    report("convert", write("a.hcpe", records), "-o", "shards", "--shard-records", 17000)
    tensors = load()
    rows = [
        (b.pieces, b.pieces_in_hand, b.turn, make_move_label(b.move_from_move16(move), b.turn))
        for b, move in zip(boards(records), records["bestMove16"].tolist(), strict=True)
    ]
    board, hands, turn, label = zip(*rows, strict=True)
    expected = {
        "board": np.array(board, np.uint8),
        "hands": np.array(hands, np.uint8),
        "turn": np.array(turn, np.uint8),
        "label": np.array(label, np.int64),
        "move": records["bestMove16"],
        "score": records["eval"],
        "result": to_psv(records)["game_result"],
        "known": np.full(40000, 3, np.uint8),
        "ending": np.zeros(40000, np.uint8),
    }
    assert set(tensors) == set(expected)
    for name, values in expected.items():
        np.testing.assert_array_equal(tensors[name], values, name, strict=True)


def test_layout_and_manifest():
    write("in/a.hcpe", spoiled(40000, [5, 6]))
    document = report(
        "convert", Path("in").resolve(), "-o", "shards", "--shard-size", "2MiB", "--threads", 2
    )
    written = manifest()
    assert (written["version"], written["records"], len(written["shards"])) == (1, 39998, 3)
    assert written["tensors"]["hands"] == {"dtype": "U8", "shape": [39998, 2, 7]}
    assert written["sources"] == [
        {"name": "a.hcpe", "format": "hcpe", "records": 40000, "written": 39998}
    ]
    assert written["options"] == {"shard-size": "2MiB"}
    assert written["dropped"] == {"move-missing": 2}
    assert written["stats"] == document["stats"] == report("check", "shards")["stats"]
    for shard in written["shards"]:
        path = f"shards/{shard['file']}"
        start, entries = header(path)
        assert start % 4096 == 0
        assert shard["bytes"] == os.path.getsize(path) <= 2 << 20
        assert shard["xxh3"]["header"] == xxhash.xxh3_64_hexdigest(read(path)[:start])
        for name, tensor in load_file(path).items():
            assert entries[name]["data_offsets"][0] % tensor.itemsize == 0
            assert len(tensor) == shard["records"]
            assert shard["xxh3"]["tensors"][name] == block_sums(tensor)


def test_shards_do_not_depend_on_how_the_records_arrive():
    content = good(90000).tobytes()
    report("convert", write("a.hcpe", content), "-o", "file")
    report("convert", "-", "-o", "pipe", input=content)
    report("convert", write("a.gz", gzip.compress(content, 1)), "-o", "gzip")
    assert len({read(f"{name}/shard-00000.safetensors") for name in ("file", "pipe", "gzip")}) == 1


def test_psv_keeps_its_ply_and_may_lack_moves():
    records = to_psv(spoiled(100, [3]))
    records["gamePly"] = np.arange(100) * 600
    assert report("convert", write("a.psv", records), "-o", "shards")["written"] == 100
    assert load()["ply"].tolist() == records["gamePly"].tolist()
    assert load()["label"][3] == -100
    assert report("check", "shards")["rules"] == {"move-missing": {"errors": 0, "warnings": 1}}
    report("convert", "shards", "-o", "b.psv")
    assert read("b.psv") == records.tobytes()


def test_bare_positions_know_nothing_and_invent_nothing():
    report("convert", write("a.hcp", good(10)["hcp"]), write("b.hcpe", good(200)), "-o", "shards")
    assert load()["known"].tolist() == [0] * 10 + [3] * 200
    assert found(report("check", "shards")) == []
    assert report("check", "a.hcp", "--deny", "field-missing", status=1)["bad"] == 10
    document = report("convert", "shards", "-o", "c.psv")
    assert found(document) == [(i, "field-missing") for i in range(10)]
    assert read("c.psv") == to_psv(good(200)).tobytes()


def test_handicaps_are_warnings_in_shards():
    report("convert", DATA / "handicap.hcpe", "-o", "shards", "--warn", "handicap")
    edit_manifest(lambda document: document.update(options={}))
    assert report("check", "shards")["warned"] == 312


def test_check_applies_the_manifests_rule_options_and_then_its_own():
    records = good(100)
    records["bestMove16"][9] = records["bestMove16"][8]
    report("convert", write("a.hcpe", records), "-o", "shards", "--ignore", "move-illegal")
    assert found(report("check", "shards")) == []
    assert found(report("check", "shards", "--deny", "move-illegal", status=1)) == [
        (9, "move-illegal")
    ]


@pytest.fixture
def shards():
    report("convert", write("a.hcpe", good(40000)), "-o", "shards", "--shard-records", 20000)


@pytest.mark.usefixtures("shards")
class TestVerification:
    def test_a_sound_folder_passes_also_inside_another(self):
        write("shards/README.md", b"Generation three.\n")
        shutil.move("shards", "sets/one/shards")
        document = report("check", "sets")
        assert (document["records"], document["skipped"], found(document)) == (40000, 1, [])

    def test_a_changed_byte_condemns_its_block(self):
        overwrite("score", 17000, 1234, shard=1)
        document = report("clean", "shards", "-o", "rest")
        assert found(document) == [(20000 + BLOCK, "checksum")]
        assert document["findings"][0]["member"] == "shard-00001.safetensors"
        assert (document["bad"], report("check", "rest")["records"]) == (
            20000 - BLOCK,
            20000 + BLOCK,
        )

    def test_a_changed_header(self):
        path = "shards/shard-00000.safetensors"
        write(path, read(path).replace(b'"I16"', b'"U16"', 1))
        assert found(report("check", "shards", status=1)) == [(0, "checksum")]

    def test_a_cut_shard(self):
        os.truncate("shards/shard-00001.safetensors", 100000)
        assert found(report("check", "shards", status=1)) == [(20000, "truncated")]

    def test_a_missing_shard(self):
        os.remove("shards/shard-00000.safetensors")
        document = report("check", "shards", status=1)
        assert (found(document), document["bad"]) == ([(0, "shard-missing")], 20000)

    def test_a_stray_shard(self):
        shutil.copy("shards/shard-00000.safetensors", "shards/shard-00002.safetensors")
        assert found(report("check", "shards", status=1)) == [(None, "shard-stray")]

    @pytest.mark.parametrize(
        "spoil",
        [
            lambda: os.remove("shards/manifest.json"),
            lambda: os.truncate("shards/manifest.json", 500),
            lambda: write("shards/manifest.json", b"[" * 100000),
            lambda: edit_manifest(lambda m: m.update(version=2)),
            lambda: edit_manifest(lambda m: m.update(records=39999)),
            lambda: edit_manifest(lambda m: m["shards"].pop()),
            lambda: edit_manifest(lambda m: m["shards"][0].update(file="../a.hcpe")),
            lambda: edit_manifest(lambda m: m["shards"][0].update(records=2**62)),
            lambda: edit_manifest(lambda m: m["tensors"].pop("board")),
        ],
    )
    def test_a_spoiled_manifest(self, spoil):
        spoil()
        assert found(report("check", "shards", "--max-bad", "100%", status=1)) == [
            (None, "manifest")
        ]

    def test_a_manifest_saved_by_a_windows_editor(self):
        write(
            "shards/manifest.json",
            b"\xef\xbb\xbf" + read("shards/manifest.json").replace(b"\n", b"\r\n"),
        )
        assert report("check", "shards")["records"] == 40000

    @pytest.mark.parametrize(
        ("name", "index", "value", "rule"),
        [
            ("label", 0, 2187, "label-mismatch"),
            ("board", (0, 40), 15, "position-code"),
            ("board", (0, 40), 200, "position-code"),
            ("turn", 0, 2, "position-code"),
            ("board", (0, 40), cshogi.BKING, "king-square"),
            ("board", (0, 44), cshogi.WKING, "king-square"),
            ("board", (0, 40), cshogi.BROOK, "piece-count"),
            ("hands", (0, 1, 0), 1, "piece-count"),
            ("hands", (0, 0, 6), 255, "piece-count"),
            ("result", 0, 5, "result-range"),
        ],
    )
    def test_the_records_own_rules(self, name, index, value, rule):
        forge(name, index, value)
        assert found(report("check", "shards", status=1)) == [(0, rule)]

    def test_shards_are_never_passed_over(self):
        os.remove("shards/shard-00001.safetensors")
        options = ("--include", "*.safetensors", "--include", "*.hcpe")
        assert "shard-missing" in report("check", ".", *options, status=1)["rules"]
        os.rename("shards/shard-00000.safetensors", "shard-00007.safetensors")
        assert found(report("check", ".", "--exclude", "shards", status=1)) == [
            (None, "unknown-format")
        ]

    def test_findings_cannot_replace_a_part(self):
        assert "input" in refusal(
            "check", "shards", "--findings", "shards/manifest.json", "--force"
        )

    def test_a_mirror_names_the_folder(self):
        report("convert", "shards/.", "--to", "hcpe", "-o", "mirror/")
        assert read("mirror/shards.hcpe") == read("a.hcpe")

    def test_requests_that_do_not_fit_shards(self):
        assert "--findings" in refusal("check", "shards", "--rejects", "r")
        assert "convert" in refusal("clean", "shards", "-o", "b.hcpe")
        assert "alone" in refusal("clean", "shards", "a.hcpe", "-o", "b")
        lone = report("check", "shards/shard-00000.safetensors", status=1)
        assert "whole folder" in lone["findings"][0]["message"]

    def test_force_replaces_all_of_an_earlier_larger_set(self):
        report("convert", "a.hcpe", "-o", "shards", "--force")
        assert set(snapshot("shards")) == {"manifest.json", "shard-00000.safetensors"}
