"""The options as keyword arguments."""

import inspect
import re
import subprocess
import sys

import numpy as np
import pytest

from scripts import python_signatures
from tests.e2e.arrays import floats, npz
from tests.e2e.package import python, shardvet
from tests.e2e.support import BUILD, ROOT, good, report, text, without_run, write


def test_the_generated_files_are_current():
    for path, source in python_signatures.sources(BUILD / "options.jsonl").items():
        assert path.read_text() == source, "run scripts.python_signatures"


@pytest.mark.parametrize("command", ["check", "clean", "convert", "init", "merge"])
def test_each_option_of_the_program_is_a_described_keyword(command):
    function = getattr(shardvet, command)
    parameters = inspect.signature(function).parameters.values()
    keywords = {each.name for each in parameters if each.kind == each.KEYWORD_ONLY}
    listed = re.findall(
        r"^  --([\w-]+)",
        text(command, "--help").replace("-", "_").replace("  __", "  --"),
        re.MULTILINE,
    )
    assert keywords - {"progress"} == set(listed) - {
        "annotations",
        "help",
        "json",
        "output",
        "version",
    }
    assert set(re.findall(r"^ {4}(\w+): ", inspect.getdoc(function), re.MULTILINE)) == keywords
    assert "--" not in function.__doc__


def test_a_wrong_keyword_gets_advice():
    write("a.hcpe", good(10))
    for name, advice in (
        ("clases", "did you mean classes?"),
        ("progres", "did you mean progress?"),
        ("shuffle", "it is an option of clean, convert"),
        ("zebra", "help() lists them"),
    ):
        with pytest.raises(ValueError, match=re.escape(f"check has no option {name}; {advice}")):
            shardvet.check("a.hcpe", **{name: 3})
    assert shardvet.check(paths="a.hcpe", shuffle=False, resize=None, **{"max-bad": 1}).ok


def test_a_type_checker_knows_the_keywords(monkeypatch):
    monkeypatch.setenv("MYPYPATH", str(ROOT / "python"))
    program = """import shardvet
shardvet.convert("a", "b", resize=(8, 8), split={"a": 0.5, "b": 0.5}, ignore=["x"], progress=print)
shardvet.check("a", expect={"x": {"range": (0, None), "shape": (None, 3)}, "y": "sum=1"})
shardvet.check("a", clases=10)
shardvet.check("a", classes="ten")
shardvet.check("a", resize=(8, 8))
"""
    command = [sys.executable, "-m", "mypy", "--strict", "-c", program]
    errors = subprocess.run(command, capture_output=True, text=True).stdout
    assert re.findall(r":(\d+): error", errors) == ["4", "5", "6"]


def test_expect_takes_a_dictionary():
    policy = np.full((20, 4), 0.25, np.float32)
    value = floats(20).clip(0, 1)
    policy[3, 0], value[5], value[6] = 0.5, -2, np.nan
    npz("a.npz", policy=policy, value=value)
    rules = {
        "policy": {"shape": (None,), "dtype": np.float32, "range": (0, 1), "sum": 1, "tol": 0.01},
        "value": {
            "shape": (),
            "dtype": value.dtype,
            "range": (-1.0, np.inf),
            "nan": True,
            "per_record": True,
        },
    }
    flags = (
        "--expect=policy:shape=*,dtype=float32,range=0..1,sum=1,tol=0.01",
        "--expect=value:shape=scalar,dtype=float32,range=-1..,nan=allow,per-record=yes",
    )
    checked = shardvet.check("a.npz", expect=rules)
    assert [(f.record, f.rule) for f in checked.findings] == [(3, "value-sum"), (5, "value-range")]
    assert without_run(checked.to_dict()) == without_run(report("check", "a.npz", *flags, status=1))
    for same in ({"value": "nan=allow"}, "value:nan=allow", ["value:nan=allow", "policy"]):
        assert "non-finite" not in shardvet.check("a.npz", expect=same).rules
    assert "schema-mismatch" in shardvet.check("a.npz", expect={"absent": {}}).rules
    for wrong, words in (({"rang": 1}, 'no rule "rang"'), ((0, 1), "must be a dictionary")):
        with pytest.raises(ValueError, match=words):
            shardvet.check("a.npz", expect={"value": wrong})


def test_the_import_leaves_out_what_few_calls_need():
    program = (
        "import sys; early = set(sys.modules); import shardvet; print(*set(sys.modules) - early)"
    )
    assert not {"difflib", "html", "tempfile", "IPython"} & set(
        python("-c", program).decode().split()
    )
