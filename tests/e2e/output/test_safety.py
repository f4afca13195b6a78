"""Inputs are never modified, and output appears whole or not at all."""

import os
import resource
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.e2e.support import (
    PROGRAM,
    TIMEOUT,
    bad_disk,
    found,
    good,
    read,
    refusal,
    report,
    run,
    snapshot,
    spoiled,
    write,
)

WRITERS = [("clean", "out.hcpe"), ("clean", "out/"), ("convert", "out")]


@pytest.fixture(autouse=True)
def _data(_in_an_empty_folder):
    write("data/a.hcpe", spoiled(30000, [7]))


@contextmanager
def halfway(*arguments):
    """A run that has read some of its standard input, and waits for more."""
    with subprocess.Popen(
        [PROGRAM, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(good(100000).tobytes())
        process.stdin.flush()
        yield process


@pytest.mark.parametrize(("command", "output"), WRITERS)
@pytest.mark.parametrize("disk", ["sound", "plain-rename"])
def test_only_force_replaces_an_earlier_output(command, output, disk):
    report(command, "data", "-o", output, env=bad_disk(disk))
    write("data/a.hcpe", good(5))
    assert "--force" in refusal(command, "data", "-o", output, env=bad_disk(disk))
    report(command, "data", "-o", output, "--force", env=bad_disk(disk))
    assert report("check", output)["records"] == 5
    assert sorted(os.listdir()) == ["data", output.strip("/")]


@pytest.mark.parametrize(("command", "output"), WRITERS)
def test_a_failed_run_spares_the_earlier_output(command, output):
    report(command, "data", "-o", output)
    before = snapshot()
    report(command, "data", "-o", output, "--force", "--max-bad", 0, status=1)
    assert snapshot() == before


@pytest.mark.parametrize("command", ["clean", "convert"])
def test_force_spares_a_folder_with_files_of_others(command):
    os.mkdir("out")
    report(command, "data", "-o", "out")
    write("out/notes/todo.txt", b"mine")
    assert "notes/todo.txt" in refusal(command, "data", "-o", "out", "--force")


@pytest.mark.parametrize(
    "arguments",
    [
        "clean data/a.hcpe -o data/a.hcpe",
        "clean data/a.hcpe -o link.hcpe",
        "clean link.hcpe -o data/a.hcpe",
        "clean data/a.hcpe -o twin.hcpe",
        "clean data/a.hcpe -o data",
        "clean data -o data/b.hcpe",
        "convert data -o data/../data/shards",
        "check data --findings data/a.hcpe",
        "check data/a.hcpe --rejects link.hcpe",
        "check data --rejects data/rejects.hcpe",
    ],
)
def test_force_never_reaches_an_input(arguments):
    os.symlink("data/a.hcpe", "link.hcpe")
    os.link("data/a.hcpe", "twin.hcpe")
    assert "input" in refusal(*arguments.split(), "--force")


@pytest.mark.parametrize("option", ["--html", "--junit", "--findings"])
def test_a_report_whose_name_was_forgotten_spares_the_first_file_of_a_glob(option):
    files = write("a.hcpe", good()), write("b.hcpe", good())
    assert "named like data" in refusal("check", "--force", option, *files)
    report("check", "--force", option, write("notes.txt", b"old"), *files)


def test_nor_the_file_behind_standard_input():
    with open("data/a.hcpe", "rb") as file:
        assert "input" in refusal("clean", "-", "-o", "data/a.hcpe", "--force", stdin=file)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("clean data -o missing/out.hcpe", "does not exist"),
        ("clean data/a.hcpe -o /dev/null --force", "device"),
        ("clean data -o out.hcpe --rejects out.hcpe", "overlap"),
        ("check data --findings x --rejects x", "overlap"),
        ("check data --findings data", "folder"),
        ("check data --findings /dev/full", "No space left"),
    ],
)
def test_places_that_cannot_be_written(arguments, words):
    assert words in refusal(*arguments.split())


@pytest.mark.parametrize(("command", "output"), WRITERS)
@pytest.mark.parametrize("fault", ["full", "full-on-sync"])
def test_a_full_disk(command, output, fault):
    message = refusal(command, "data", "-o", output, "--findings", "f", env=bad_disk(fault))
    assert "cannot write: No space left on device" in message


def test_a_file_size_limit():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000))

    assert "File too large" in refusal("convert", "data", "-o", "out", preexec_fn=limit)


def test_a_bad_sector_never_counts_as_passed():
    document = report(
        "check", "data", "--ignore", "move-missing", env=bad_disk("bad-sector"), status=1
    )
    assert [rule for _, rule in found(document)] == ["unreadable"]
    assert 38 * (document["records"] - 1) + document["lost_bytes"] == 38 * 30000


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("output", ["out.psv", "shards"])
def test_an_interrupted_run_leaves_nothing(number, output):
    before = snapshot()
    with halfway("convert", "-", "-o", output, "--findings", "f") as process:
        assert Path(f"{output}.partial").exists()
        process.send_signal(number)
        assert process.wait(TIMEOUT) == -number
        assert b"interrupted; nothing was written" in process.stderr.read()
    assert snapshot() == before


def test_a_second_writer_is_refused_and_a_killed_one_is_cleared_away():
    with halfway("convert", "-", "-o", "out") as process:
        assert "another shardvet" in report("convert", "data", "-o", "out", status=2)["message"]
        process.kill()
    assert report("check", ".", status=1)["records"] == 30000
    report("convert", "data", "-o", "out")
    assert sorted(os.listdir()) == ["data", "out"]


def test_an_output_that_appears_meanwhile_is_not_replaced():
    with halfway("clean", "-", "-o", "out.hcpe") as process:
        write("out.hcpe", b"mine")
        process.stdin.close()
        assert process.wait(TIMEOUT) == 2
    assert read("out.hcpe") == b"mine"


def test_a_partial_of_someone_elses_is_left_alone():
    write("out.partial/new", b"mine")
    assert "did not make it" in refusal("convert", "data", "-o", "out", "--force")


def test_findings_and_rejects_are_kept_when_the_data_fails():
    for _ in range(2):
        report("check", "data", "--findings", "data/findings.jsonl", status=1)
    report("clean", "data", "-o", "out.hcpe", "--max-bad", 0, "--rejects", "rejects", status=1)
    assert len(read("data/findings.jsonl").splitlines()) == 1
    assert len(read("rejects")) == 38
    assert "--force" in refusal("check", "data", "--rejects", "rejects")
    assert "--force" in refusal("check", "data", "--findings", write("thesis.tex", b"mine"))


def test_closed_standard_streams_do_not_become_outputs():
    run("clean", "data", "-o", "out.hcpe", preexec_fn=lambda: os.closerange(0, 3))
    assert report("check", "out.hcpe")["records"] == 29999
