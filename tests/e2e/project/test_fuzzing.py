"""Replays the fuzzers' seeds, and the inputs that once broke a promise."""

import subprocess
from functools import cache

import pytest

from tests.e2e.support import BUILD, ROOT, TIMEOUT, write
from tests.fuzz.seeds import all_seeds

REGRESSIONS = ROOT / "tests/fuzz/regressions"
seeds = cache(all_seeds)


def replay(target, paths):
    command = [BUILD / "tests/fuzz_replay", target, *(path.resolve() for path in paths)]
    done = subprocess.run(command, capture_output=True, timeout=TIMEOUT)
    assert done.stdout == b"%d\n" % len(paths), done.stderr[-3000:].decode(errors="replace")


def test_the_seeds_in_every_mode():
    for target, variants in seeds().items():
        replay(
            target,
            [
                write(f"{target}/{variant}-{index}-{mode}", bytes([mode << 4 | variant]) + content)
                for variant, files in enumerate(variants)
                for index, content in enumerate(files)
                for mode in range(8)
            ],
        )


@pytest.mark.parametrize("target", sorted(path.name for path in REGRESSIONS.iterdir()))
def test_regressions(target):
    replay(target, sorted((REGRESSIONS / target).iterdir()))
