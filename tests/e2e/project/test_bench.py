"""The benchmark's inputs, choice of rows and verdicts. No test depends on a time."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from bench import table
from bench.cases import CASES, all_cases
from bench.commands import Comparison, flags
from bench.inputs import MATRIX, Input, Store
from bench.matrix import Matrix, Outcome, chosen, make_row
from bench.measure import Program
from bench.timing import Step, Timing, serial_share
from tests.e2e.support import PROGRAM, ROOT, report

SHARDVET = Program(PROGRAM)
SIZE = 1000


def store():
    return Store(SHARDVET, Path("work").resolve(), None)


def without(*formats):
    return all_cases(SHARDVET, [case for case in CASES if case.format not in formats])


def formats_read(case):
    document = report("check", store().get(case, SIZE).path, *flags(case.options))
    assert document["records"] > 0
    return {entry["format"] for entry in document["inputs"]}


def test_every_format_has_a_sound_input():
    covered = set()
    for family, cases in all_cases(SHARDVET).items():
        for case in cases:
            assert formats_read(case) == {case.format}, case.name
            if "check" in case.commands:
                covered.add((case.format, family))
    assert covered == {(entry["name"], entry["family"]) for entry in report("formats")["formats"]}


@pytest.mark.parametrize("name", ["psv", "hcp"], ids=["a file at hand", "a converted file"])
def test_a_format_without_a_case_gets_a_seed(name):
    ((_, case, commands),) = chosen(without(name), {name})
    assert commands == list(MATRIX)
    assert formats_read(case) == {name}
    assert store().get(case, SIZE).origin == "seed"


def test_a_format_without_a_seed_is_shown_as_missing():
    (row,) = Matrix(store(), 1, 0.001).run(without("leelazero"), {"leelazero"})
    assert row.cells()[:4] == ["leelazero", "all", "missing", "FAILED"]
    assert "leelazero has no case in bench/cases.py" in table.as_text([row])


def test_only_selects_by_format_and_by_command():
    def rows(*only):
        return {case.name: names for _, case, names in chosen(all_cases(SHARDVET), set(only))}

    both = ["check", "split"]
    assert rows("images", "clean") == {"jpeg": ["clean"], "png": ["clean"]}
    assert rows("png", "psv", "check", "split") == {"png": both, "psv": both}
    assert set(rows("resize")) == {"npy-pictures", "jpeg"}
    assert rows("psv") == {"psv": list(MATRIX)}


def row_of(ours, python, peers, case=CASES[0], **options):
    """Each timing is (records, CPU seconds, serial share)."""
    timings = {
        Step(str(index), dict): Timing(records, cpu, serial_share=share)
        for index, (records, cpu, share) in enumerate([ours, python, *peers])
    }
    program, in_python, *peer = timings
    comparison = Comparison("clean", program, in_python, "peer", tuple(peer), **options)
    outcome = Outcome(comparison, timings)
    return make_row(case, Input(PROGRAM, "real"), outcome, outcome)


def test_a_ratio_compares_the_cost_of_a_record_and_the_worse_one_is_judged():
    timings = (100, 1, None), (100, 2, None), [(10, 0.1, None), (100, 2, None)]
    row = row_of(*timings, target=2)
    assert (row.program, row.python, row.met) == (pytest.approx(3), pytest.approx(1.5), False)
    assert row_of(*timings, target=1.4).met
    assert row_of(*timings, target=2, least_seconds=5).met is None


@pytest.mark.parametrize(
    ("run", "is_compressed", "shown"),
    [
        ({"cpu_seconds": 2, "serial_seconds": 0.08}, False, "4.0% met"),
        ({"cpu_seconds": 2, "serial_seconds": 0.5}, False, "25.0% MISSED"),
        ({"cpu_seconds": 2, "serial_seconds": 0.5}, True, "25.0%"),
        ({"seconds": 2}, False, "n/a"),
    ],
)
def test_the_serial_share(run, is_compressed, shown):
    timing, case = (
        (1, 1, serial_share({"run": run})),
        replace(CASES[0], is_compressed=is_compressed),
    )
    row = row_of(timing, timing, [timing], case, has_serial_share=True)
    assert row.cells()[table.HEADINGS.index("Serial share")] == shown


def test_the_worst_rows_come_first():
    rows = [
        table.Row("free", "", "", "", program=0.01),
        table.Row("met", "", "", "", program=0.6, target=0.5),
        table.Row("missed", "", "", "", program=10, target=20),
        table.Row("failed", "", "", "", problem="why"),
    ]
    lines = table.as_markdown(table.worst_first(rows)).splitlines()
    assert [line.split()[1] for line in lines[2:6]] == ["failed", "missed", "met", "free"]
    assert {line.count("|") for line in lines[:6]} == {len(table.HEADINGS) + 1}
    assert lines[-1] == "1 of 2 speed targets are met."


def test_the_gpu_benchmark_needs_numpy_alone():
    absent = ["cshogi", "chess", "PIL", "safetensors", "polars", "cv2", "simplejpeg"]
    block = f"import sys; sys.modules.update(dict.fromkeys({absent}))"
    script = f"{block}; import scripts.gpu_check.benchmark"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
