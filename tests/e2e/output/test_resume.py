"""--resume, held to the bytes and the report of an unbroken run."""

import gzip
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from tests.e2e import games
from tests.e2e.arrays import digits, npz, picture, tree
from tests.e2e.kinds import KINDS
from tests.e2e.support import (
    PROGRAM,
    bad_disk,
    good,
    read,
    refusal,
    report,
    snapshot,
    spoiled,
    without_run,
    write,
)

CONVERT = ("convert", "in", "-o", "out")


def is_killed(step, *options):
    command = [PROGRAM, *CONVERT, *map(str, options)]
    done = subprocess.run(command, env=os.environ | bad_disk(f"kill {step}"), capture_output=True)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return done.returncode != 0


def unbroken(*options):
    document = without_run(report(*CONVERT, *options))
    files = snapshot("out")
    shutil.rmtree("out")
    return document, files


def resumed(expected, *options):
    """How many records were taken over."""
    document = report(*CONVERT, *options, "--resume")
    assert (without_run(document), snapshot("out")) == expected
    assert not Path("out.partial").exists()
    shutil.rmtree("out")
    return document["run"]["resumed"]


def survives_kills(*options, rounds=6):
    expected = unbroken(*options)
    most = 16
    while is_killed(most, *options):
        most *= 3
        shutil.rmtree("out", ignore_errors=True)
    shutil.rmtree("out")
    chance = random.Random(most)
    taken = []
    for index in range(rounds):
        is_killed(chance.randint(1, most * (index + 1) // rounds), *options)
        if index % 2:
            is_killed(chance.randint(1, most // 6), *options, "--resume")
        taken.append(resumed(expected, *options, "--threads", 1 + index % 3))
    return taken


def positions():
    records = spoiled(60000, [5, 20000, 20001])
    write("in/a.hcpe", records[:45000].tobytes() + b"gap" + records[45000:].tobytes())
    write("in/b.hcpe.gz", gzip.compress(good(30000, 7).tobytes(), 1))


@pytest.mark.parametrize(
    "options",
    [
        ("--shard-records", 20000),
        ("--split", "train=0.9,val=0.1", "--shard-size", "2M", "--dedupe"),
        ("--shuffle", "--shard-records", 20000),
        ("--part", "0/2", "--shard-records", 20000),
    ],
)
def test_positions(options):
    positions()
    assert max(survives_kills(*options)) > 0


def test_games_with_ragged_tensors_go_on_counting():
    for index in range(4):
        write(f"in/{index}.hcpe3", games.as_bytes("hcpe3", games.played()[index::4]))
    assert max(survives_kills("--shard-size", "300K", rounds=12)) > 0


@pytest.mark.parametrize("name", ["a.usi", "a.csv"])
def test_a_file_that_is_cut_into_ranges(name):
    line = "startpos moves 7g7f {}c{}d\n" if name == "a.usi" else "{}.5,{}\n"
    lines = [line.format(i % 9 + 1, i % 9 + 1) for i in range(60_000)]
    lines[25_000] = "x\n"
    write(f"in/{name}", "".join(lines).encode())
    assert max(survives_kills("--shard-records", 15000)) > 0


def test_arrays_in_splits_and_folders_of_images():
    images, labels = digits(3000)
    Path("in").mkdir()
    npz(
        "in/a.npz",
        x_train=images[500:],
        y_train=labels[500:],
        x_test=images[:500],
        y_test=labels[:500],
    )
    assert max(survives_kills("--shard-records", 700, "--dtype", "float32")) > 0
    shutil.rmtree("in")
    tree("in", images[:300], labels[:300])
    assert max(survives_kills("--shard-records", 70)) > 0


@pytest.mark.parametrize("name", KINDS)
def test_every_format(name):
    for index in range(3):
        KINDS[name].write(f"in/{index}/data", range(6 * index, 6 * index + 6))
    expected = unbroken()
    step, taken = 8, [0]
    while is_killed(step):
        taken.append(resumed(expected))
        step += step // 2
    assert max(taken) > 0


def test_a_kill_at_every_step_of_a_small_run():
    write("in/a.hcpe", good(50))
    write("in/b.hcpe", good(50, 50))
    options = ("--shard-records", 70)
    expected = unbroken(*options)
    taken = []
    while is_killed(len(taken) + 1, *options):
        taken.append(resumed(expected, *options))
    assert set(taken) == {0, 50, 70, 100}


@pytest.mark.slow
def test_kills_by_the_clock():
    write("in/a.hcpe", np.tile(good(40000), 8))
    options = ("--shard-size", "8M")
    start = time.monotonic()
    expected = unbroken(*options)
    seconds = min(time.monotonic() - start, 1)
    chance = random.Random(1)
    for _ in range(5):
        with subprocess.Popen([PROGRAM, *CONVERT, *options], stdout=subprocess.DEVNULL) as child:
            time.sleep(chance.random() * seconds)
            child.kill()
        resumed(expected, *options)


def kill_with_a_shard_done(*options):
    step = 40
    while is_killed(step, *options) and len(list(Path().glob("out.partial/new/*/shard*"))) < 3:
        step += 20
    return sorted(Path().glob("out.partial/new/*/shard*"))


def test_finished_shards_are_kept_and_damaged_ones_written_again():
    positions()
    options = (
        "--shard-records",
        20000,
        "--findings",
        "findings",
        "--rejects",
        "rejects",
        "--force",
    )
    expected = unbroken(*options)
    sides = read("findings"), read("rejects")
    first, second, _ = kill_with_a_shard_done(*options[:2])
    before = first.stat()
    write(second, read(second)[:-9] + b"different")
    document = report(*CONVERT, *options, "--resume")
    after = Path("out", first.name).stat()
    assert (document["run"]["resumed"], snapshot("out")) == (20000, expected[1])
    assert (before.st_ino, before.st_mtime_ns) == (after.st_ino, after.st_mtime_ns)
    assert (read("findings"), read("rejects")) == sides


def refused(*options):
    return report(*CONVERT, *options, "--resume", status=2)["message"]


def test_changes_are_refused_and_cost_nothing():
    positions()
    options = ("--shard-records", 20000)
    expected = unbroken(*options)
    kill_with_a_shard_done(*options)
    assert "options have changed" in refused("--shard-records", 20001)
    assert "options have changed" in refused(*options, "--ignore", "move-missing")
    write("in/c.hcpe", good(5))
    assert "inputs have changed" in refused(*options)
    os.remove("in/c.hcpe")
    assert resumed(expected, *options) >= 40000

    kill_with_a_shard_done(*options)
    status = os.stat("in/a.hcpe")
    write("in/a.hcpe", good(1, 9).tobytes() + read("in/a.hcpe")[38:])
    os.utime("in/a.hcpe", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "inputs have changed" in refused(*options)
    report(*CONVERT, *options)


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_changed_image_is_refused(is_listed):
    images, labels = digits(30)
    tree("photos" if is_listed else "in", images, labels)
    paths = sorted(Path().rglob("*.png"))
    if is_listed:
        rows = "".join(f"../{path},{path.parent.name}\n" for path in paths)
        write("in/list.csv", f"path,label\n{rows}".encode())
    assert is_killed(5)
    picture(paths[-1], images[0])
    assert "inputs have changed" in refused()


def test_what_cannot_be_resumed_is_refused():
    content = write("a.hcpe", good(9)).read_bytes()
    assert "standard input" in refusal("convert", "-", "-o", "out", "--resume", input=content)
    assert "to shards" in refusal("convert", "a.hcpe", "-o", "b.psv", "--resume")
    report("convert", write("b.hcpe", good(5)), "-o", "out")
    before = snapshot("out")
    message = report("convert", "a.hcpe", "-o", "out", "--resume", status=2)["message"]
    assert ("--force" in message, snapshot("out")) == (True, before)
