"""shardvet.check, clean and convert, held to the program's reports."""

import json
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from tests.e2e.arrays import digits, manifest, npz
from tests.e2e.package import WITH_PACKAGE, shardvet
from tests.e2e.support import TIMEOUT, good, read, report, spoiled, text, without_run, write


def test_check_gives_the_programs_report():
    source = write("a.hcpe", spoiled(100, [7]))
    result = shardvet.check(source)
    assert without_run(result.to_dict()) == without_run(report("check", source, status=1))
    assert str(result) == text("check", source)
    assert (result.ok, bool(result), result.records, result.bad, result["bad"]) == (
        False,
        False,
        100,
        1,
        1,
    )
    assert [(f.record, f.offset, f.rule) for f in result.findings] == [(7, 7 * 38, "move-missing")]
    with pytest.raises(shardvet.DataError, match=r"record 7 \(byte 266\)") as raised:
        result.raise_for_errors()
    assert pickle.loads(pickle.dumps(raised.value)).report.bad == 1
    assert shardvet.check(["a.hcpe", b"a.hcpe"][:1], max_bad="1%").raise_for_errors().ok
    assert shardvet.check(Path().glob("*.hcpe"), ignore=["move-missing", "handicap"]).bad == 0
    assert shardvet.__version__ == text("--version").split()[1]


def test_clean_and_convert_take_pythons_values():
    name = os.fsdecode(b"caf\xe9.hcpe")
    write(name, spoiled(100, [7]))
    with pytest.warns(shardvet.DroppedRecordsWarning):
        assert shardvet.clean(name, Path("b.hcpe"), force=False, seed=None).written == 99
    assert read("b.hcpe") == good(100)[[*range(7), *range(8, 100)]].tobytes()
    images, labels = digits()
    npz("a.npz", x=images, y=labels)
    shares = {"train": 0.5, "val": 0.5}
    shardvet.convert(
        "a.npz", "out", shape=(8, 8), resize=(4, 2), split=shares, dedupe="input", shuffle=True
    )
    options = "--shape 8x8 --resize 4x2 --split train=0.5,val=0.5 --dedupe=input --shuffle"
    report("convert", "a.npz", "-o", "same", *options.split())
    assert manifest("out/val") == manifest("same/val")
    write("baseline.json", json.dumps(shardvet.check("a.npz").to_dict()).encode())
    assert not shardvet.check(npz("b.npz", x=images[:, :4], y=labels), baseline="baseline.json")


def test_init_writes_a_config_for_check():
    images, labels = digits()
    npz("a.npz", x=images, y=labels)
    assert shardvet.init("a.npz", Path("a.ini"), classes=12)["init"]["config"] == "a.ini"
    checked = shardvet.check("a.npz", config="a.ini")["dataset"]
    assert (checked["guessed"], checked["classes"]["count"]) == ([], 12)


def test_what_cannot_be_done_raises():
    with pytest.raises(shardvet.Error, match=r"missing\.hcpe") as raised:
        shardvet.check("missing.hcpe")
    assert (type(raised.value), raised.value.report.verdict) == (shardvet.Error, "error")
    with pytest.raises(shardvet.Error, match="no input"):
        shardvet.check([])
    for options, words in (
        ({"max_bda": 1}, "no option max_bda; did you mean max_bad?"),
        ({"threads": 0}, "--threads 0"),
        ({"classes": True}, "needs a value"),
        ({"format": "a\0b"}, "null"),
    ):
        with pytest.raises(ValueError, match=words):
            shardvet.check("a.hcpe", **options)


def test_other_threads_run_meanwhile():
    os.mkfifo("pipe.hcpe")
    feeder = threading.Timer(0.2, lambda: write("pipe.hcpe", good(50)))
    feeder.start()
    assert shardvet.check("pipe.hcpe").records == 50
    feeder.join()


def test_ctrl_c_raises_and_leaves_no_output():
    command = [sys.executable, "-c", "import shardvet; shardvet.convert('-', 'out')"]
    with subprocess.Popen(
        command, env=os.environ | WITH_PACKAGE, stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        child.stdin.write(good(40000).tobytes())
        child.stdin.flush()
        while not os.listdir() and child.poll() is None:
            time.sleep(0.01)
        child.send_signal(signal.SIGINT)
        child.wait(TIMEOUT)
        assert child.stderr.read().endswith(b"KeyboardInterrupt\n")
    assert os.listdir() == []


@pytest.mark.parametrize("command", ["check", "clean", "convert", "init", "merge"])
def test_an_option_of_another_command_is_refused_as_the_program_does(command):
    def listed(*arguments):
        return set(re.findall(r"^  (?:-\w, )?--([\w-]+)", text(*arguments, "--help"), re.MULTILINE))

    refused = set()
    library = listed() - {"annotations", "help", "json", "output", "record", "version"}
    arguments = ([], "out") if command in ("clean", "convert") else ([],)
    for name in library | {"rank"}:
        with pytest.raises((ValueError, shardvet.Error)) as error:
            getattr(shardvet, command)(*arguments, **{name: True})
        if "no option" in str(error.value):
            refused.add(name)
    assert refused == library - listed(command) | {"rank"}
