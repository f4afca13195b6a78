"""shardvet.torch gives the loader's batches. SHARDVET_TORCH_PYTHON has PyTorch and Lightning."""

import os

import pytest

from tests.e2e.loader.numbered import numbered
from tests.e2e.package import python
from tests.e2e.support import ROOT

TORCH_PYTHON = os.environ.get("SHARDVET_TORCH_PYTHON")


@pytest.mark.skipif(not TORCH_PYTHON, reason="SHARDVET_TORCH_PYTHON is not set")
@pytest.mark.parametrize("name", ["alone", "workers", "distributed", "lightning"])
def test_scenario(name):
    numbered(1000)
    assert python(ROOT / "tests/helpers/torch_scenarios.py", name, program=TORCH_PYTHON).endswith(
        b"ok\n"
    )


def test_pytorch_is_optional():
    script = """if True:
        import sys; sys.modules["torch"] = None
        import shardvet
        try:
            import shardvet.torch
        except ImportError as error:
            print(error)"""
    assert b"needs PyTorch" in python("-c", script)
