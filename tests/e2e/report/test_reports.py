"""The JSON report, --findings, and the text for people."""

import gzip
import json
import os
import shlex

import numpy as np
import pytest

from scripts.selfplay import to_psv
from tests.e2e.support import (
    DATA,
    HCPE,
    PROGRAM,
    good,
    read,
    report,
    run,
    simd_levels,
    snapshot,
    spoiled,
    text,
    without_run,
    write,
)


def test_the_report_field_by_field():
    records = good(100)
    records["bestMove16"][0] = 40 << 7 | 39
    document = report(
        "check",
        write("selfplay.hcpe", np.roll(records, 48)),
        "--threads",
        2,
        "--max-bad=0",
        status=1,
    )
    del document["stats"]
    circumstances = document.pop("run")
    assert document == {
        "schema": 1, "verdict": "fail",
        "reason": "1 of 100 records is bad, and --max-bad allows none",
        "dataset": {
            "layouts": ["data-files"], "positions": ["shogi"], "splits": [], "fields": [],
            "classes": None, "guessed": [], "not_checked": [], "baseline": None,
        },
        "unread": [],
        "records": 100,
        "games": 0,
        "bad": 1,
        "warned": 0, "filtered": 0, "written": 0, "skipped": 0,
        "lost_bytes": 0,
        "rules": {"move-illegal": {"errors": 1, "warnings": 0}},
        "inputs": [{"path": "selfplay.hcpe", "format": "hcpe", "records": 100, "bad": 1}],
        "findings": [{
            "path": "selfplay.hcpe", "record": 48, "offset": 48 * 38, "rule": "move-illegal",
            "severity": "error", "message": "5e5d moves from an empty square",
        }],
        "notes": [],
    }  # fmt: skip
    assert circumstances["options"] == {"threads": "2", "max-bad": "0"}
    assert (circumstances["device"], circumstances["threads"]) == ("cpu", 2)
    assert text("--version") == f"shardvet {circumstances['version']}\n"
    line = (
        "selfplay.hcpe: record 48 (byte 1824): error[move-illegal]: 5e5d moves from an empty square"
    )
    assert line in text("check", "selfplay.hcpe")


def test_stats_describe_the_good_records():
    records = spoiled(30000, range(0, 30000, 7))
    stats = report("check", write("a.hcpe", records), status=1)["stats"]["shogi"]
    kept = to_psv(records[records["bestMove16"] != 0])
    scores, results = kept["score"].astype(float), kept["game_result"].tolist()
    assert stats["records"] == sum(stats["label"]["counts"]) == len(kept)
    assert stats["turn"]["white"] == (kept["sfen"][:, 0] & 1).sum()
    assert stats["result"] == {
        "win": results.count(1),
        "draw": results.count(0),
        "loss": results.count(-1),
        "unknown": 0,
    }
    assert [stats["score"][key] for key in ("min", "max", "mean", "std")] == pytest.approx(
        [scores.min(), scores.max(), scores.mean(), scores.std()]
    )
    assert (
        stats["score"]["histogram"]["counts"]
        == np.histogram(scores, 256, (-32768, 32768))[0].tolist()
    )


def test_the_report_lists_100_findings_and_the_file_all():
    bad = list(range(0, 40000, 11))
    records = spoiled(40000, bad)
    records["gameResult"][39999] = 3
    document = report("check", write("a.hcpe", records), "--findings", "all.jsonl", status=1)
    findings = [json.loads(line) for line in read("all.jsonl").splitlines()]
    assert [finding["record"] for finding in findings] == [*bad, 39999]
    assert document["findings"] == findings[:100] == report("check", "a.hcpe", status=1)["findings"]
    assert "record 39999 (byte 1519962): error[result-range]" in text("check", "a.hcpe")
    assert text("check", "a.hcpe", "--findings", "-").startswith(read("all.jsonl").decode())


def test_results_are_the_same_at_any_thread_count_and_vector_width():
    rng = np.random.default_rng(1)
    for i, count in enumerate([60000, 3, 45000, 1, 20000, 500]):
        content = good(count, start=i).view(np.uint8)
        content[rng.integers(len(content), size=count // 400)] ^= 4
        write(f"data/{i}.hcpe", gzip.compress(content.tobytes()[:-1], 1) if i % 3 == 2 else content)
    results = []
    for threads, simd in zip((1, 2, 9, 32), simd_levels() * 4, strict=False):
        options = ("--threads", threads, "--simd", simd)
        os.mkdir(out := f"out{threads}")
        checked = report("check", "data", *options, status=1)
        converted = report(
            "convert",
            "data",
            "-o",
            f"{out}/shards",
            "--findings",
            f"{out}/f",
            "--rejects",
            f"{out}/r",
            *options,
        )
        results.append((without_run(checked), without_run(converted), snapshot(out)))
    assert results[0][0]["bad"] > 100
    assert all(result == results[0] for result in results)


def test_text_leads_with_the_verdict_and_ends_with_commands_that_work():
    write("it's here.hcpe", np.concatenate([np.fromfile(DATA / "rules.hcpe", HCPE), good(20)]))
    output = text("check", "it's here.hcpe", "--ignore", "nifu")
    assert output.startswith("FAIL: 25 of 53 records are bad")
    commands = output.split("Next:\n")[1].splitlines()
    assert [shlex.split(command)[1] for command in commands] == ["explain", "show", "clean"]
    script = "\n".join(commands).replace("shardvet ", '"$0" ')
    assert run("-ec", script, PROGRAM, program="bash").returncode == 0
    assert text("check", "cleaned.hcpe", "--ignore", "nifu").startswith(
        "PASS: none of the 28 records"
    )


def test_the_suggested_output_lies_outside_the_input():
    write("a.hcpe", spoiled(100, [1]))
    assert " -o ../cleaned/" in text("check", os.getcwd())


def test_names_stay_text():
    name = os.fsdecode(b'evil\x1b[2J\n"\xff.hcpe')
    write(f"data/{name}", spoiled(10, [1]))
    assert "\x1b" not in text("check", "data")
    assert 'evil\\x1b[2J\\x0a"\\xff.hcpe' in text("check", "data")
    assert b"\x1b" not in run("check", f"no-{name}").stderr
    assert report("check", "data", status=1)["findings"][0]["member"] == 'evil\x1b[2J\n"\\xff.hcpe'
    assert report("check", write("棋譜.hcpe", good(5)))["inputs"][0]["path"] == "棋譜.hcpe"
