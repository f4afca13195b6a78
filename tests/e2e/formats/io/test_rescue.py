"""Files with bytes inserted or removed, and the nightly loop."""

import gzip
import os
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scripts.selfplay import to_psv
from tests.e2e.games import as_bytes, some
from tests.e2e.support import (
    PROGRAM,
    found,
    good,
    read,
    refusal,
    report,
    simd_levels,
    snapshot,
    spoiled,
    text,
    without_run,
    write,
)


def units_of(kind, count):
    if kind in ("hcpe", "psv"):
        return [
            record.tobytes()
            for record in (good if kind == "hcpe" else lambda n: to_psv(good(n)))(count)
        ]
    return [as_bytes(kind, [game]) for game in some(60)]


def edited(units, places, rng):
    """Inserts or removes 1 to 37 bytes in each of those units, which may reach into the next."""
    content = bytearray(b"".join(units))
    starts = np.cumsum([0, *map(len, units)])
    for index in sorted(places, reverse=True):
        at, size = starts[index] + rng.randrange(len(units[index])), rng.randint(1, 37)
        if rng.random() < 0.5:
            content[at:at] = rng.randbytes(size)
        else:
            del content[at : at + size]
    return bytes(content)


def assert_holds(output, units, places):
    at = 0
    spared = {index for place in places for index in range(place - 1, place + 3)}
    for index, unit in enumerate(units):
        if index not in spared:
            at = output.index(unit, at) + len(unit)


@pytest.mark.parametrize("kind", ["hcpe", "psv", "hcpe3", "pack"])
def test_all_but_the_neighbours_is_recovered(kind):
    rng, units = random.Random(1), units_of(kind, 600)
    step = len(units) // 6
    for _ in range(25):
        places = [start + rng.randrange(step // 2) for start in range(0, len(units), step)]
        write(f"a.{kind}", edited(units, places, rng))
        document = report("clean", f"a.{kind}", "-o", f"b.{kind}", "--force", "--max-bad", "100%")
        assert_holds(read(f"b.{kind}"), units, places)
        assert document["rules"].get("gap", {"errors": 0})["errors"] <= len(places)
        assert report("check", f"b.{kind}")["bad"] == 0


@pytest.mark.parametrize("kind", ["hcpe", "psv", "hcpe3", "pack"])
def test_a_killed_writer_that_appended(kind):
    units = units_of(kind, 100)
    write(f"a.{kind}", b"".join(units[:30]) + units[30][:21] + b"".join(units[31:]))
    document = report("clean", f"a.{kind}", "-o", f"b.{kind}", "--rejects", "lost")
    first = 30 if kind == "pack" else 29
    lost = b"".join(units[first:30]) + units[30][:21] + units[31]
    assert [(f["rule"], f["offset"]) for f in document["findings"]] == [
        ("gap", sum(map(len, units[:first])))
    ]
    assert (document["bad"], document["lost_bytes"], read("lost")) == (1, len(lost), lost)
    assert read(f"b.{kind}") == b"".join(units[:first] + units[32:])


@pytest.mark.parametrize("kind", ["hcpe3", "pack"])
@pytest.mark.parametrize("kept", [1, 20, 200])
def test_a_cut_game(kind, kept):
    units = units_of(kind, 0)
    document = report(
        "clean", write(f"a.{kind}", b"".join(units[:20]) + units[20][:kept]), "-o", f"b.{kind}"
    )
    assert (document["rules"].keys(), document["lost_bytes"]) == ({"truncated"}, kept)
    assert read(f"b.{kind}") == b"".join(units[:20])


def test_a_score_that_reads_as_an_end_leaves_no_shortened_game():
    chosen = some(9)
    chosen[4].plies[10].score = 0
    units = [game.pack() for game in chosen]
    torn = units[4][:41] + units[4][43:]
    report(
        "clean",
        write("a.pack", b"".join([*units[:4], torn, *units[5:]])),
        "-o",
        "b.pack",
        "--max-bad",
        "100%",
    )
    assert read("b.pack") == b"".join(units[:4] + units[6:])


def test_bad_records_in_step_are_no_gap():
    records = good(60000).view("u1").reshape(-1, 38)
    records[100:30000] = 0
    records[40000:40050] = np.random.default_rng(1).integers(0, 256, (50, 38))
    document = report("check", write("a.hcpe", records), status=1)
    assert (document["records"], document["bad"], document["lost_bytes"]) == (60000, 29950, 0)
    units = units_of("hcpe3", 0)
    units[5] = b"\xff" * 32 + units[5][32:]
    document = report("clean", write("a.hcpe3", b"".join(units)), "-o", "b.hcpe3")
    assert (document["rules"].keys(), read("b.hcpe3")) == (
        {"king-square"},
        b"".join(units[:5] + units[6:]),
    )


def test_edits_that_cancel_each_other():
    content = good(200).tobytes()
    write("a.hcpe", content[:1000] + b"12345" + content[1000:4000] + content[4005:])
    assert [rule for _, rule in found(report("check", "a.hcpe", status=1))] == ["gap"] * 2


def test_the_same_whatever_cuts_the_batches():
    batch = 512 * 1024 // 38
    units = units_of("hcpe", 13 * batch)
    places = [0, batch - 1, 2 * batch, 3 * batch + 1, 12 * batch + 500, len(units) - 2]
    content = edited(units, places, random.Random(3))
    write("a.hcpe", content)
    results = []
    for threads, simd in zip((1, 2, 8), simd_levels() * 3, strict=False):
        results.append(
            (
                without_run(
                    report(
                        "clean",
                        "a.hcpe",
                        "-o",
                        "b.hcpe",
                        "--force",
                        "--threads",
                        threads,
                        "--simd",
                        simd,
                    )
                ),
                read("b.hcpe"),
            )
        )
    assert results[0] == results[1] == results[2]
    piped = report("clean", "-", "-o", "c.hcpe", input=gzip.compress(content, 1))
    assert (found(piped), read("c.hcpe")) == (found(results[0][0]), results[0][1])
    assert_holds(read("c.hcpe"), units, places)
    assert report("show", "a.hcpe", "--record", 5 * batch)["bad"] == 0


@pytest.mark.parametrize("kind", ["hcpe", "psv", "hcpe3", "pack"])
def test_a_long_stretch_of_garbage_is_one_gap(kind):
    units = units_of(kind, 100)
    write(
        f"a.{kind}",
        b"".join(units[:30]) + random.Random(1).randbytes(700001) + b"".join(units[30:]),
    )
    document = report("clean", f"a.{kind}", "-o", f"b.{kind}", "--max-bad", 1)
    assert (document["rules"].keys(), read(f"b.{kind}")) == (
        {"gap"},
        b"".join(units[:29] + units[31:]),
    )


@pytest.mark.parametrize("kind", ["hcpe3", "pack"])
def test_games_resume_after_a_damaged_member(kind):
    units = units_of(kind, 0)
    content = b"".join(units)
    third = len(content) // 3
    members = [
        bytearray(gzip.compress(content[i : i + third + 1]))
        for i in range(0, len(content), third + 1)
    ]
    members[1][-6] ^= 1
    document = report(
        "clean", write(f"a.{kind}.gz", b"".join(members)), "-o", f"b.{kind}", "--max-bad", 1
    )
    ends = np.cumsum(list(map(len, units)))
    kept = [
        unit
        for unit, end in zip(units, ends, strict=True)
        if end <= third + 1 or end - len(unit) >= 2 * third + 2
    ]
    assert (document["rules"].keys(), read(f"b.{kind}")) == ({"checksum"}, b"".join(kept))


class TestSkipExisting:
    ARGUMENTS = ("clean", "in", "-o", "out/", "--skip-existing")

    def test_only_new_files_are_done(self):
        write("in/a.hcpe", spoiled(100, [5]))
        assert report(*self.ARGUMENTS)["written"] == 99
        write("out/a.hcpe", b"left alone")
        write("out/notes.txt", b"mine")
        write("in/day/b.hcpe3", as_bytes("hcpe3", some()))
        document = report(*self.ARGUMENTS)
        assert (document["skipped"], document["games"]) == (1, 10)
        assert (read("out/a.hcpe"), read("out/day/b.hcpe3")) == (
            b"left alone",
            read("in/day/b.hcpe3"),
        )
        before = snapshot()
        assert (report(*self.ARGUMENTS)["records"], snapshot()) == (0, before)
        assert "\nRead no input. Skipped: 2 files.\n" in text(*self.ARGUMENTS)
        Path("out/notes.txt").unlink()
        assert report("clean", "in", "-o", "out/", "--force")["skipped"] == 0

    def test_a_failed_night_adds_nothing(self):
        write("in/a.hcpe", good())
        report(*self.ARGUMENTS)
        write("in/b.hcpe", spoiled(100, range(50)))
        before = snapshot()
        report(*self.ARGUMENTS, status=1)
        assert snapshot() == before

    def test_a_night_with_only_a_dead_file_is_up_to_the_gate(self):
        write("in/a.hcpe", good())
        report(*self.ARGUMENTS)
        write("in/b.hcpe", spoiled(10, range(10)))
        assert "--max-bad" in report(*self.ARGUMENTS, status=1)["reason"]
        before = snapshot()
        assert (report(*self.ARGUMENTS, "--max-bad", 10)["bad"], snapshot()) == (10, before)

    def test_a_file_that_changed_later_is_written_again(self):
        write("in/a.hcpe", good())
        report(*self.ARGUMENTS)
        assert report(*self.ARGUMENTS)["notes"] == []
        os.utime("out/a.hcpe", (1, 1))
        assert report(*self.ARGUMENTS)["written"] == 1000

    def test_it_needs_a_mirror(self):
        write("in/a.hcpe", good())
        assert "needs a folder" in refusal("clean", "in", "-o", "b.hcpe", "--skip-existing")
        report("convert", "in", "-o", "out/", "--to", "psv", "--skip-existing")
        assert (
            report("convert", "in", "-o", "out/", "--to", "psv", "--skip-existing")["skipped"] == 1
        )

    @pytest.mark.parametrize("skipping", [True, False])
    def test_a_growing_file(self, skipping):
        write("in/a.hcpe", good())
        # Findings that fill a pipe hold the run in mid-file until they are read.
        write("in/b.hcpe", spoiled(60000, range(0, 60000, 20)))
        arguments = [*self.ARGUMENTS[: 4 + skipping], "--findings", "-"]
        with subprocess.Popen([PROGRAM, *arguments], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            with open("in/b.hcpe", "ab") as file:
                file.write(good(3).tobytes())
            assert b'"rule": "growing"' in process.stdout.read()
        assert (process.returncode, Path("out/b.hcpe").exists()) == (0, not skipping)
        assert report(*self.ARGUMENTS)["written"] == 57003


@pytest.mark.parametrize("source", ["tree", "tree.tar", "tree.zip"])
def test_a_folder_or_archive_larger_than_its_images_has_not_grown(source):
    for number in range(2):
        Path(f"tree/{number}").mkdir(parents=True)
        Image.fromarray(np.eye(4, dtype="u1") * (number + 1)).save(f"tree/{number}/a.png")
    for kind in ("tar", "zip"):
        shutil.make_archive("tree", kind, "tree")
    document = report("check", source)
    assert (document["records"], "growing" in document["rules"]) == (2, False)
