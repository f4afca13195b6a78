"""Large images are bounded by --memory, and not by the number of threads."""

import io
import os
import re
import signal
import subprocess
import time
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.e2e.arrays import shards
from tests.e2e.support import (
    PROGRAM,
    TIMEOUT,
    peak_memory,
    report,
    tar_of,
    without_run,
    write,
)

SIDE = 3600  # Above 32 MiB, malloc gives a freed picture back to the system at once.
PICTURE_SIZE = 3 * SIDE * SIDE
TIGHT = ("--threads", 12, "--memory", "1M")


@cache
def encoded(kind, side, shade=0):
    ramp = Image.linear_gradient("L").resize((side, side))
    image = Image.merge("RGB", (ramp, ramp.rotate(90), Image.new("L", ramp.size, shade)))
    content = io.BytesIO()
    image.save(content, kind, compress_level=1)
    return content.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize(
    ("arguments", "pictures"),
    [
        (("check", "--stats"), 2),
        (("convert", "-o", "out", "--resize", "32x32"), 2),
        (("convert", "-o", "out"), 5),
    ],
)
def test_many_threads_hold_few_large_pictures(kind, arguments, pictures):
    for index in range(6):
        write(f"data/{index}.tar", tar_of({f"{index}.{kind.lower()}": encoded(kind, SIDE)}))
    # The threads' own buffers take nearly as much as a picture.
    assert peak_memory(*arguments, "data", *TIGHT) < (pictures + 0.5) * PICTURE_SIZE


def test_the_default_memory_lets_threads_decode_at_once():
    for index in range(6):
        write(f"data/{index}.tar", tar_of({f"{index}.png": encoded("PNG", SIDE)}))
    assert peak_memory("check", "data", "--threads", 12) > 2 * PICTURE_SIZE


@pytest.mark.parametrize("options", [(), ("--dedupe",)])
def test_results_depend_on_neither_memory_nor_threads(options):
    """A BMP of this size makes a batch of its own, which waits before it is read."""
    files = [encoded("BMP", 1200, shade) for shade in range(12)]
    for index, content in enumerate(files):
        write(f"data/{index // 6}/{index:02}.bmp", content[:-9000] if index == 4 else content)
    arguments = ("convert", "data", "--max-bad", "50%", *options)
    alone = report(*arguments, "-o", "out", "--threads", 1)
    os.rename("out", "alone")
    assert without_run(report(*arguments, "-o", "out", *TIGHT)) == without_run(alone)
    expected = [Image.open(io.BytesIO(content)) for content in files[:4] + files[5:]]
    assert np.array_equal(shards()["data"], np.stack(expected))


def test_an_interrupted_job_ends_while_threads_wait():
    write("data/a/first.png", encoded("PNG", SIDE))
    for index in range(2000):
        os.link("data/a/first.png", f"data/a/{index}.png")
    with subprocess.Popen([PROGRAM, "check", "data", *map(str, TIGHT)]) as process:
        status = Path(f"/proc/{process.pid}/status")
        while int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) << 10 < PICTURE_SIZE:
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert process.wait(TIMEOUT) != 0
