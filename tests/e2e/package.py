"""The Python package, as the build leaves it."""

import os
import pickle
import subprocess
import sys

import pytest

from tests.e2e.support import BUILD, ROOT, SANITIZED, TIMEOUT

if SANITIZED:
    pytest.skip("Python cannot load a build with sanitizers", allow_module_level=True)
sys.path.insert(0, str(BUILD / "python"))

import shardvet

__all__ = ["shardvet"]
WITH_PACKAGE = {"PYTHONPATH": str(BUILD / "python")}
WITH_SIMULATED_GPU = {"PYTHONPATH": str(BUILD / "tests/python_simulated")}


def python(*arguments, env=WITH_PACKAGE, program=sys.executable):
    command = [program, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | env, capture_output=True, timeout=TIMEOUT)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def simulated_batches(*arguments, env=None, **options):
    """An epoch on the simulated GPU, taken through DLPack."""
    script = ROOT / "tests/helpers/simulated_epoch.py"
    return pickle.loads(
        python(script, repr((arguments, options)), env=WITH_SIMULATED_GPU | (env or {}))
    )
