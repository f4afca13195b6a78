"""scripts/gpu-check, rehearsed on the simulated GPU."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from scripts.gpu_check import steps
from tests.e2e.package import WITH_PACKAGE, python
from tests.e2e.support import BUILD, ROOT, TIMEOUT, write

SIMULATED = BUILD / "tests/shardvet_simulated"
TORCH_PYTHON = os.environ.get("SHARDVET_TORCH_PYTHON")


def gpu_check(*arguments, **environment):
    """Returns the exit code, each step's verdict by its name, and the output."""
    done = subprocess.run(
        [ROOT / "scripts/gpu-check", "--gigabytes", "0.0001", *map(str, arguments)],
        env=os.environ | {"PYTHON": sys.executable, "CUDA_VISIBLE_DEVICES": "0"} | environment,
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
        check=False,
    )
    lines = re.findall(r"^(PASSED|FAILED|NOT RUN) +(.*?)(?: \(\d+ s\))?$", done.stdout, re.M)
    return done.returncode, {name: verdict for verdict, name in lines}, done.stdout + done.stderr


def script(path, body):
    write(path, f"#!/bin/sh\n{body}\n".encode()).chmod(0o755)


@pytest.mark.slow
def test_a_rehearsal_from_a_bundle():
    assert gpu_check("--build", BUILD, "--simulated", "--pack", "bundle.tgz")[0] == 0
    assert Path("bundle.tgz").stat().st_size < 48 << 20
    status, verdicts, output = gpu_check(
        "--bundle", "bundle.tgz", LD_DEBUG="libs", LD_DEBUG_OUTPUT="linker"
    )
    passed = {name for name, verdict in verdicts.items() if verdict == "PASSED"}
    assert passed == {
        "CUDA starts",
        "GPU tests",
        "CPU and GPU reports agree",
        "loader to NumPy",
        "benchmark of check",
        "benchmark of features",
    }, output
    assert (status, "6 passed, 0 failed, 9 not run" in output) == (2, True)
    assert "rehearsal" in output
    logs = "".join(log.read_text() for log in Path().glob("linker.*"))
    assert set(re.findall(r"calling init: .*/(\w+/\w+)/libjansson", logs)) == {"unpacked/lib"}


def test_nothing_passes_without_a_gpu():
    status, verdicts, output = gpu_check("--build", BUILD, "--simulated", SIMULATED_DRIVER="0")
    assert (status, verdicts.pop("CUDA starts"), set(verdicts.values())) == (
        1,
        "FAILED",
        {"NOT RUN"},
    )
    assert "no NVIDIA driver" in output


def test_wrong_results_and_each_outcome_of_the_sanitizer_are_told_apart():
    """This bundle passes for a real one. Its GPU miscounts, and its Python module is missing."""
    miscount = """sed 's/"records": *[0-9]*/"records": 0/'"""
    script(
        "bundle/shardvet",
        f'case "$*" in *rules.hcpe*cuda*) {SIMULATED} "$@" | {miscount};; '
        f'*) exec {SIMULATED} "$@";; esac',
    )
    script("bundle/unit_tests", "echo '100%: Checks: 9, Failures: 0, Errors: 0'")
    script(
        "tools/compute-sanitizer",
        """case $2 in
            memcheck) "$5"; echo '========= ERROR SUMMARY: 0 errors';;
            racecheck) "$5"; echo '========= RACECHECK SUMMARY: 1 hazard displayed'; exit 1;;
            initcheck) echo '========= Error: Device not supported.'; exit 1;;
            synccheck) echo 'SKIPPED gpu'; echo '========= ERROR SUMMARY: 0 errors';;
        esac""",
    )
    path = f"{Path('tools').resolve()}{os.pathsep}{os.environ['PATH']}"
    status, verdicts, output = gpu_check("--bundle", "bundle", PATH=path)
    tools = ("memcheck", "racecheck", "initcheck", "synccheck")
    found = [verdicts[f"GPU tests under {tool}"] for tool in tools]
    assert (status, found) == (1, ["PASSED", "FAILED", "NOT RUN", "FAILED"])
    assert verdicts["CPU and GPU reports agree"] == "FAILED"
    assert re.findall(r"(\w+\.\w+): the results differ", output) == ["rules.hcpe"]
    assert verdicts["loader to NumPy"] == "NOT RUN"


def test_a_step_that_hangs_fails():
    step = steps.Step("hang", ["sh", "-c", "echo begun; sleep 1000"])
    outcome = step.run(os.environ, time.monotonic() + 1)
    assert (outcome.verdict, "out of time" in outcome.output) == ("FAILED", True)


@pytest.mark.skipif(not TORCH_PYTHON, reason="SHARDVET_TORCH_PYTHON is not set")
def test_the_pytorch_step_runs_on_the_cpu():
    paths = {"PYTHONPATH": f"{WITH_PACKAGE['PYTHONPATH']}{os.pathsep}{ROOT}"}
    arguments = ("-m", "scripts.gpu_check.frameworks", "torch", ".", "cpu")
    assert b"60 batches agree" in python(*arguments, env=paths, program=TORCH_PYTHON)
