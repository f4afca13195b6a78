"""All findings, the bad files and records, and the warning about dropped records."""

import gc
import json
import os
import pickle
import shutil
import threading
import warnings
from pathlib import Path

import numpy as np
import pytest

from scripts.selfplay import to_psv
from tests.e2e import games
from tests.e2e.arrays import digits, npz, tree
from tests.e2e.package import shardvet
from tests.e2e.support import good, read, run, snapshot, spoiled, tar_of, write

MANY = list(range(3, 3000, 10))
pytestmark = pytest.mark.filterwarnings("ignore::shardvet.DroppedRecordsWarning")


def records_of(report):
    return [finding.record for finding in report.all_findings()]


def cut(paths):
    for path in paths:
        write(path, read(path)[:60])
    return sorted(map(str, paths))


def test_all_findings_are_those_that_the_program_writes():
    write("a.hcpe", spoiled(3000, MANY))
    run("check", "a.hcpe", "--findings", "all.jsonl")
    expected = [shardvet.Finding(**json.loads(line)) for line in read("all.jsonl").splitlines()]
    report = shardvet.check("a.hcpe", ignore=(rule for rule in ["handicap"]))
    assert (len(report.findings), list(report.all_findings())) == (100, expected)
    assert report.bad_records().tolist() == MANY
    assert records_of(pickle.loads(pickle.dumps(report))) == MANY
    os.remove("a.hcpe")
    assert list(zip(report.all_findings(), report.all_findings(), strict=True)) == [
        (finding, finding) for finding in expected
    ]


def test_an_iterator_outlives_its_report_and_leaves_nothing():
    write("a.hcpe", spoiled(3000, MANY))
    os.mkdir("temporary")
    gc.collect()
    descriptors = len(os.listdir("/proc/self/fd"))
    findings = shardvet.check("a.hcpe", temp_dir="temporary").all_findings()
    gc.collect()
    assert (os.listdir("temporary"), len(list(findings))) == ([], len(MANY))
    assert len(os.listdir("/proc/self/fd")) == descriptors


def test_changed_inputs_raise_even_with_the_same_counts():
    write("a.hcpe", spoiled(3000, MANY))
    report = shardvet.check("a.hcpe")
    records = spoiled(3000, MANY)
    records[[2993, 2994]] = records[[2994, 2993]]
    write("a.hcpe", records)
    os.utime("a.hcpe", (0, 0))
    for method in (report.all_findings, report.bad_records):
        with pytest.raises(shardvet.Error, match="they have changed"):
            method()
    os.remove("a.hcpe")
    with pytest.raises(shardvet.Error, match=r"again: a\.hcpe"):
        report.all_findings()


@pytest.mark.parametrize("options", [{}, {"dedupe": True}])
def test_a_pipe_needs_a_file_for_many_findings(options):
    def piped(indices, **more):
        feeder = threading.Thread(target=write, args=("pipe.hcpe", spoiled(3000, indices)))
        feeder.start()
        report = shardvet.check("pipe.hcpe", ignore="duplicate", **options, **more)
        feeder.join()
        return report

    os.mkfifo("pipe.hcpe")
    assert piped([7, 9]).bad_records().tolist() == [7, 9]
    with pytest.raises(shardvet.Error, match='findings="FILE"'):
        piped(MANY).all_findings()
    report = piped(MANY, findings="all.jsonl")
    assert records_of(report) == report.bad_records().tolist() == MANY
    write("all.jsonl", b"")
    with pytest.raises(shardvet.Error, match="incomplete"):
        report.all_findings()


def test_a_job_that_could_not_be_done_has_no_complete_list():
    with pytest.raises(shardvet.Error) as raised:
        shardvet.check("missing.hcpe")
    for method in (raised.value.report.all_findings, raised.value.report.bad_files):
        with pytest.raises(shardvet.Error, match="incomplete"):
            method()


def test_reading_again_touches_no_file_of_the_first_job():
    write("a.hcpe", spoiled(3000, MANY))
    write("a.ini", b"[shardvet]\nhtml = a.html\nrejects = rejects\nmax-bad = 50%\n")
    report = shardvet.convert("a.hcpe", "out", config="a.ini", sample=10, junit="a.xml")
    for name in ("a.html", "a.xml", "rejects"):
        os.remove(name)
    before = snapshot()
    assert (records_of(report), snapshot()) == (MANY, before)


def test_findings_that_depend_on_the_output_are_complete():
    records = to_psv(good(3000))
    records["move"][MANY] = 0
    assert shardvet.check(write("a.psv", records)).bad == 0
    report = shardvet.convert("a.psv", "out.hcpe", max_bad="50%")
    assert (report.bad_records().tolist(), sorted(os.listdir())) == (MANY, ["a.psv", "out.hcpe"])


def test_every_record_of_a_bad_game_or_shard_is_listed():
    chosen = games.some(3)
    chosen[1].plies[4].move = 0
    write("a.hcpe3", games.as_bytes("hcpe3", chosen))
    report = shardvet.check("a.hcpe3")
    assert report.bad_records().tolist() == list(
        range(games.plies_in(chosen[:1]), games.plies_in(chosen[:2]))
    )
    assert list(report.all_findings()) == report.findings

    shardvet.convert(write("a.hcpe", good(30)), "out", shard_records=10)
    shard = sorted(Path("out").glob("*.safetensors"))[1]
    shard.unlink()
    report = shardvet.check("out")
    assert (report.bad_records().tolist(), report.bad_files()) == (
        list(range(10, 20)),
        [str(shard)],
    )


def test_records_are_numbered_in_each_input_and_split():
    name = os.fsdecode(b"data/caf\xe9.hcpe")
    write(name, spoiled(3000, MANY))
    write("data/good.hcpe", good(10))
    write("a.tar", tar_of({"x.hcpe": spoiled(10, [4]).tobytes(), "y.hcpe": good(9).tobytes()}))
    report = shardvet.check(["data", "a.tar"])
    assert report.bad_files() == ["a.tar/x.hcpe", name]
    assert [report.bad_records(file).tolist() for file in report.bad_files()] == [[4], MANY]
    assert report.bad_records(Path("./data/good.hcpe")).tolist() == []
    for file in (None, "other.hcpe"):
        with pytest.raises(ValueError, match="choose one input"):
            report.bad_records(file)

    images, labels = digits(20)
    npz(
        "a.npz",
        x_train=images,
        y_train=labels,
        x_test=images,
        y_test=np.where(np.arange(20) == 6, 50, labels),
    )
    report = shardvet.check("a.npz", classes=10)
    assert [report.bad_records(split=split).tolist() for split in ("train", "test")] == [[], [6]]
    assert report.bad_files() == ["a.npz"]
    for split in (None, "val"):
        with pytest.raises(ValueError, match="splits"):
            report.bad_records(split=split)


def test_bad_files_are_the_images_and_never_their_folder():
    for split in ("train", "val"):
        tree(f"images/{split}", *digits(240))
    bad = cut(sorted(Path("images").glob("*/*/*.png"))[1::4])
    os.mkdir("images/train/empty")
    report = shardvet.check("images", deny="warnings")
    assert ("empty-class" in report.rules, report.bad_files()) == (True, bad)
    assert report.bad_records(split="val").tolist() == list(range(1, 240, 4))
    shutil.make_archive("images", "zip", "images")
    assert shardvet.check("images.zip").bad_files() == [
        name.replace("images", "images.zip") for name in bad
    ]
    rows = "".join(f"{path},{path.parent.name}\n" for path in Path("images/val").glob("*/*.png"))
    assert shardvet.check(write("a.csv", f"path,label\n{rows}".encode())).bad_files() == bad[60:]
    for name in bad:
        os.remove(name)
    assert shardvet.check("images").bad_files() == []


@pytest.mark.parametrize("command", [shardvet.clean, shardvet.convert])
def test_dropping_records_warns_at_the_callers_line(command):
    write("a.hcpe", spoiled(100, [7, 8]))
    with pytest.warns(
        shardvet.DroppedRecordsWarning, match=r"2 of 100 records: 2 bad \(move-missing\)"
    ) as caught:
        command("a.hcpe", "out.hcpe")
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert not command("a.hcpe", "failed.hcpe", max_bad=0)
        write("b.hcpe", np.tile(good(50), 2))
        for options in ({}, {"dedupe": True}, {"sample": 5}, {"max_score": 30}):
            assert command("b.hcpe", "out.hcpe", force=True, **options).ok


def test_records_that_the_output_cannot_hold_warn_too():
    chosen = games.some(2)
    chosen[0].plies[3].candidates = []
    write("a.hcpe3", games.as_bytes("hcpe3", chosen))
    with pytest.warns(shardvet.DroppedRecordsWarning, match="that it cannot hold"):
        assert shardvet.convert("a.hcpe3", "out.hcpe").bad == 0
