"""shardvet inside a program that uses CUDA itself, on the simulated runtime."""

import re

import numpy as np
import pytest

from tests.e2e import games
from tests.e2e.arrays import npz
from tests.e2e.package import WITH_SIMULATED_GPU, python
from tests.e2e.support import DATA, ROOT, read, report, write

SCENARIOS = ROOT / "tests/helpers/simulated_scenarios.py"


@pytest.mark.parametrize("name", re.findall(r"def scenario_(\w+)", SCENARIOS.read_text()))
def test_scenario(name):
    write("a.hcpe", read(DATA / "games.hcpe"))
    npz("a.npz", x=np.arange(2000, dtype=np.int32)[:, None])
    report("convert", "a.npz", "-o", "numbers", "--label", "none")
    report("convert", write("a.hcpe3", games.as_bytes("hcpe3", games.some(3))), "-o", "games")
    machine = {
        "SIMULATED_GPUS": "90 90",
        "SIMULATED_LOG": "cuda.log",
        "CUDA_VISIBLE_DEVICES": "0,1",
    }
    python(SCENARIOS, name, env=WITH_SIMULATED_GPU | machine)
