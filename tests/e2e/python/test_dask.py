"""shardvet.dask on a real local cluster, held to a single run."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster

from tests.e2e.arrays import digits, manifest, shards, tree
from tests.e2e.package import WITH_PACKAGE, shardvet
from tests.e2e.support import TIMEOUT, report, spoiled, without_run, write

pytest.importorskip("shardvet.dask")


def kill_a_worker_that_writes(client):
    """Stops the workers first, so that none can finish in between."""
    deadline = time.monotonic() + TIMEOUT
    pids = list(client.run(os.getpid).values())
    while time.monotonic() < deadline:
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
            files = [os.path.realpath(path) for path in Path(f"/proc/{pid}/fd").iterdir()]
            is_writing = any(".partial/new/" in name for name in files)
            os.kill(pid, signal.SIGKILL if is_writing else signal.SIGCONT)
            if is_writing:
                return pid
        time.sleep(0.002)
    return None


def test_a_cluster_gives_a_single_runs_results_though_a_worker_dies():
    write("data/a.hcpe", np.tile(spoiled(40000, [5, 30000]), 10))
    write("data/b.hcpe", spoiled(100, [9]))
    data = os.path.abspath("data")
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            env=WITH_PACKAGE,
            local_directory="dask",
        ) as cluster,
        Client(cluster) as client,
    ):
        checked = shardvet.dask.check("data", junit="junit.xml")
        assert without_run(checked.to_dict()) == without_run(report("check", data, status=1))
        assert "move-missing" in Path("junit.xml").read_text()
        assert checked.bad_files() == [f"{data}/a.hcpe", f"{data}/b.hcpe"]
        assert checked.bad_records(f"{data}/b.hcpe").tolist() == [9]
        seen = []
        assert shardvet.dask.check(
            "data", client=client, parts=5, max_bad=21, progress=seen.append
        ).ok
        assert (seen[-1].records, seen[-1].fraction) == (400100, 1)
        assert not shardvet.dask.check("data", max_bad=21, min_records=10**6).ok

        with ThreadPoolExecutor(1) as pool:
            victim = pool.submit(kill_a_worker_that_writes, client)
            with pytest.warns(shardvet.DroppedRecordsWarning, match="lacks 21 of") as caught:
                converted = shardvet.dask.convert("data", "out", parts=3, shard_records=50000)
        assert __file__ in [warning.filename for warning in caught]
        assert victim.result() not in (None, *client.run(os.getpid).values())
        single = report("convert", data, "-o", "single")
        assert without_run(converted.to_dict()) == without_run(single)
        expected = shards("single")
        assert {
            name: np.array_equal(tensor, expected[name]) for name, tensor in shards().items()
        } == dict.fromkeys(expected, True)

        # These workers share our working folder, so it is changed under them.
        os.chdir(tree("images", *digits(2)))
        first = next(Path().glob("*/*.png"))
        write("lists/a.csv", f"path,label\n{first},0\n".encode())
        assert shardvet.dask.convert("lists/a.csv", "out", root=".").written == 1
        assert os.getcwd() not in str(manifest())
        os.chdir("..")

        for output, options, error, words in (
            ("out", {}, shardvet.Error, "exists"),
            ("data/x", {}, shardvet.Error, "inside an input"),
            ("x", {"dedupe": True}, shardvet.Error, "whole dataset"),
            ("x.psv", {}, ValueError, "as shards"),
            ("x", {"findings": "f"}, ValueError, "findings cannot be used"),
            ("x", {"clases": 3}, ValueError, "did you mean classes"),
        ):
            with pytest.raises(error, match=words):
                shardvet.dask.convert("data", output, **options)
    assert sorted(os.listdir()) == ["dask", "data", "images", "junit.xml", "out", "single"]
