"""Fails the Nth call of a kind, for every N, in each kind of command.

Unless SHARDVET_EVERY_FAULT is set, allocations that repeat a chain of callers are passed over, and
the formats are cleaned but not converted."""

import gzip
import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from tests.e2e import games
from tests.e2e.arrays import digits, picture, tree
from tests.e2e.kinds import KINDS
from tests.e2e.support import (
    BUILD,
    DATA,
    SANITIZED,
    good,
    report,
    snapshot,
    spoiled,
    write,
    zip_of,
    zstd,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(SANITIZED, reason="the sanitizers have their own allocator"),
]
FAULTS = ("allocation", "read", "write", "fsync", "rename", "open", "cuda")
CAUSES = {
    "allocation": "[Mm]emory|cannot start a thread",
    "read": "Input/output error",
    "write": "No space left",
    "fsync": "Input/output error",
    "rename": "Input/output error",
    "open": "Too many open files",
    "cuda": "cudaErrorIllegalAddress",
}
SKIPS_REPEATS = not os.environ.get("SHARDVET_EVERY_FAULT")
# In these, it matters which of a loop's allocations fails.
ALWAYS_IN_FULL = ("leelazero-clean", "tfrecord-convert")
STORED = DATA / "version-1"


def positions():
    write("in/a.hcpe.gz", gzip.compress(spoiled(20, [3]).tobytes()))
    write("in/b.zip", zip_of({"c.hcpe.zst": zstd(good(9, 15).tobytes())}))


def gate():
    write("in/a.hcpe", spoiled(20, [3]))
    write("baseline.json", json.dumps(report("check", write("b.hcpe", good(9)))).encode())
    write(
        "a.ini", b"baseline = baseline.json\njunit = out.xml\nhtml = out.html\nagainst = b.hcpe\n"
    )


def photos():
    images, labels = digits(4)
    tree("in", images, labels % 2)
    for extension in ("jpg", "webp", "tif", "bmp"):
        picture(f"in/0/a.{extension}", images[0])


def parts():
    write("a.hcpe3", games.as_bytes("hcpe3", [games.of_moves("7g7f 3c3d")]))
    for index in range(2):
        report(
            "convert",
            "a.hcpe3",
            write("b.hcpe", good(9)),
            "-o",
            f"p{index}",
            "--part",
            f"{index}/2",
        )


def large_files():
    """Each has several ranges."""
    write("in/a.usi", b"startpos moves 7g7f\n" * 9000)
    write("in/b.csv", b"x,label\n" + b"1.5,0\n2.5,1\n" * 15_000)
    write("in/c.tfrecord", KINDS["tfrecord"].content(range(3)) * 1500)


def of_kind(name):
    return lambda: KINDS[name].write("in/a", range(2))


COMMANDS = {
    "check": (positions, "check in --findings out.jsonl"),
    "clean": (positions, "clean in -o out.hcpe.gz --rejects out.hcpe"),
    "ranges": (large_files, "clean in -o out/"),
    "mirror": (positions, "clean in -o out/"),
    "convert": (positions, "convert in -o out --shard-records 20"),
    "dataset": (positions, "convert in -o out --dedupe --shuffle --split a=0.5,b=0.5 --sample 20"),
    "gate": (gate, "check in --config a.ini"),
    "images": (photos, "convert in -o out --resize 4x4"),
    "init": (photos, "init in -o out.ini --exclude x"),
    "merge": (parts, "merge p0 p1 -o out"),
    "show": (positions, "show in/a.hcpe.gz --record 3"),
    "explain": (positions, "explain move-missing"),
    "gpu": (positions, "clean in -o out.hcpe --device cuda"),
    "load": (positions, f"load {STORED}/games cpu"),
    "load-gpu": (positions, f"load {STORED}/games cuda"),
    **{
        f"{name}-{verb}": (of_kind(name), f"{verb} in -o {output}")
        for name in KINDS
        if name not in ("hcpe", "psv")
        for verb, output in (("clean", "out/"), ("convert", "out"))
        if verb == "clean" or not SKIPS_REPEATS or f"{name}-{verb}" in ALWAYS_IN_FULL
    },
}


def outputs():
    """By the name at the top, which appears whole or not at all."""
    return {
        path.name: snapshot(path) if path.is_dir() else path.read_bytes()
        for path in Path().glob("out*")
    }


def put_back(old):
    for path in Path().glob("out*"):
        (shutil.rmtree if path.is_dir() else os.remove)(path)
    for name, content in old.items():
        for inner, data in content.items() if isinstance(content, dict) else [("", content)]:
            if data is not None:
                write(Path(name, inner), data)


def callers():
    """Of the call that was failed last."""
    program = BUILD / "tests/fail_one"
    places = re.findall(r"fail_one\(\+(0x\w+)\)", Path("callers").read_text())
    names = subprocess.check_output(["addr2line", "-fe", program, *places], text=True).split("\n")[
        ::2
    ]
    return " < ".join(
        [name for name in names if not re.match("fails|note_callers|buffer_", name)][:4]
    )


def aged(content):
    """The same bytes again must not pass for the new output."""
    if isinstance(content, bytes):
        return content + b"\n"
    return {n: data and data + b"\n" * n.endswith(("json", "files")) for n, data in content.items()}


def is_whole_report(name, content):
    """These tell of an error too, and hold a time."""
    return name in ("out.xml", "out.html") and content.rstrip().endswith(
        (b"</testsuites>", b"</html>")
    )


class Trials:
    def __init__(self, server):
        self.server = server
        self.ask("fsync", 0)
        self.old = {name: aged(content) for name, content in outputs().items()}
        put_back(self.old)
        (self.status, *_), self.text, self.new = self.attempt("fsync", 0)

    def ask(self, fault, number):
        print(FAULTS.index(fault), number, file=self.server.stdin, flush=True)
        return [int(word) for word in self.server.stdout.readline().split()]

    def attempt(self, fault, number):
        answer = self.ask(fault, number)
        found = outputs()
        if found != self.old:
            put_back(self.old)
        return answer, Path("log").read_text(errors="replace"), found

    def numbers(self, fault, is_in_full):
        calls = self.attempt(fault, 0)[0][1]
        skips = fault == "allocation" and SKIPS_REPEATS and not is_in_full
        return np.fromfile("firsts", np.int64) if skips else range(1, calls + 1)

    def complaint(self, fault, number):
        (status, _, leaks, descriptors), text, found = self.attempt(fault, number)
        is_named = re.search(CAUSES[fault], text)
        if status > 2 or leaks > 0 or descriptors > 0:
            return f"status {status}, {leaks} leaks, {descriptors} descriptors: {text[:200]}"
        if found.keys() != self.new.keys():
            return f"it left {sorted(found)}"
        # What cannot be read is a finding, and the rest goes on.
        if fault == "read" and status < 2 and is_named:
            return None
        if not is_named and (status, text) != (self.status, self.text):
            return f"the cause is not named: {text[:300]}"
        allowed = (self.new, self.old) if status == 2 else (self.new,)
        for name, content in found.items():
            if all(content != one[name] for one in allowed) and not is_whole_report(name, content):
                return f"{name} is wrong: {text[:300]}"
        return None if status in (2, self.status) else f"another verdict: {text[:300]}"


@pytest.fixture
def _in_memory():
    with (
        tempfile.TemporaryDirectory(
            dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None
        ) as folder,
        chdir(folder),
    ):
        yield


@pytest.mark.usefixtures("_in_memory")
@pytest.mark.parametrize("name", COMMANDS)
def test_every_failure_is_a_clear_error_or_does_no_harm(name, record_property):
    prepare, command = COMMANDS[name]
    prepare()
    words = command.split()
    writes = words[0] in ("check", "clean", "convert", "init", "merge")
    words += ["--force", "--threads", "1"] * writes
    complaints, points = {}, 0
    program = [BUILD / "tests/fail_one", "log", *words]
    with subprocess.Popen(
        program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        trials = Trials(server)
        assert trials.status < 2, trials.text
        for fault in FAULTS:
            for number in trials.numbers(fault, name in ALWAYS_IN_FULL):
                points += 1
                if complaint := trials.complaint(fault, number):
                    complaints.setdefault(callers(), f"{fault} {number}: {complaint!r}")
    record_property("points", points)
    assert not complaints, "\n".join(f"@ {chain}: {text}" for chain, text in complaints.items())
    assert points > 10
