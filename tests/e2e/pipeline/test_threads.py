"""Workers write the output, and decompress later inputs while an earlier one has its turn."""

import gzip
import itertools
import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import xxhash
from safetensors.numpy import load_file

from tests.e2e import games
from tests.e2e.support import PROGRAM, TIMEOUT, good, read, report, snapshot, spoiled, write


def bytes_read_by(process):
    return int(Path(f"/proc/{process.pid}/io").read_text().split()[1])


@contextmanager
def stalled_behind_a_pipe(first, later, *options):
    """Yields a run that has read all of its second input, while its first has not ended."""
    os.mkfifo("first.hcpe")
    size = write("later.hcpe.gz", gzip.compress(later.tobytes(), 0)).stat().st_size
    command = [PROGRAM, "clean", "first.hcpe", "later.hcpe.gz", "-o", "out.hcpe", "--threads", "3"]
    with (
        subprocess.Popen([*command, "--json", *options], stdout=subprocess.PIPE) as process,
        Path("first.hcpe").open("wb") as pipe,
    ):
        pipe.write(first.tobytes())
        pipe.flush()
        deadline = time.monotonic() + TIMEOUT
        while bytes_read_by(process) < first.nbytes + size:
            assert time.monotonic() < deadline
            assert process.poll() is None
            time.sleep(0.01)
        yield process, pipe


def test_a_later_input_is_read_while_an_earlier_one_stalls():
    first, later = good(50_000), spoiled(400_000, [5, 399_990])
    with stalled_behind_a_pipe(first, later, "--rejects", "bad.hcpe") as (process, pipe):
        pipe.write(first[:7].tobytes())
        pipe.close()
        document = json.load(process.stdout)
    assert [finding["record"] for finding in document["findings"]] == [5, 399_990]
    kept = np.delete(later, [5, 399_990])
    assert read("out.hcpe") == first.tobytes() + first[:7].tobytes() + kept.tobytes()
    assert read("bad.hcpe") == later[[5, 399_990]].tobytes()
    assert sorted(snapshot()) == ["bad.hcpe", "first.hcpe", "later.hcpe.gz", "out.hcpe"]


def test_an_interrupted_run_leaves_none_of_the_waiting_output():
    with stalled_behind_a_pipe(good(50_000), good(400_000)) as (process, _):
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT) in (-signal.SIGINT, 2)
    assert sorted(snapshot()) == ["first.hcpe", "later.hcpe.gz"]


def block_sums(values, bounds):
    pairs = itertools.pairwise(bounds)
    return "".join(xxhash.xxh3_64_hexdigest(values[a:b].tobytes()) for a, b in pairs)


@pytest.mark.parametrize("options", [(), ("--shuffle",), ("--shard-size", "3M")])
def test_thread_counts_give_the_same_shards_and_their_checksums(options):
    write("a.hcpe3", games.as_bytes("hcpe3", games.some(10)) * 60)
    lenient = ("--ignore", "result-constant")
    for threads in (1, 8):
        report("convert", "a.hcpe3", "-o", threads, "--threads", threads, *lenient, *options)
    assert snapshot("1") == snapshot("8")
    manifest = json.loads(read("8/manifest.json"))
    assert manifest["records"] > 3 * manifest["block_records"]
    for shard in manifest["shards"]:
        tensors, sums = load_file(f"8/{shard['file']}"), shard["xxh3"]["tensors"]
        bounds = [*range(0, shard["records"], manifest["block_records"]), shard["records"]]
        assert sums["board"] == block_sums(tensors["board"], bounds)
        ragged_bounds = tensors["policy_offsets"][bounds]
        assert sums["policy_moves"] == block_sums(tensors["policy_moves"], ragged_bounds)
