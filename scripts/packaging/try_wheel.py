"""Checks, converts and loads the samples with the installed shardvet. It needs only the wheel.

usage: python try_wheel.py SAMPLES
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import shardvet


def main(samples: Path) -> None:
    selfplay = samples / "selfplay.hcpe"
    program = Path(sys.executable).with_name("shardvet")
    checked = subprocess.run([program, "check", selfplay], stdout=subprocess.PIPE, text=True)
    assert checked.returncode == 1, checked
    assert checked.stdout.startswith("FAIL: 3 of 2,000 records are bad"), checked

    report = shardvet.check(samples / "rings.npz", classes=4)
    assert [finding.rule for finding in report.findings] == ["label-range", "non-finite"], report

    with tempfile.TemporaryDirectory() as folder:
        shards = Path(folder, "shards")
        written = shardvet.convert(selfplay, shards, max_bad=3).written
        loaded = sum(len(batch["move"]) for batch in shardvet.Loader(shards, 256, shuffle=True))
    assert (written, loaded) == (1997, 1997)
    print("The installed shardvet has checked, converted and loaded the samples.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
