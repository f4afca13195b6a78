"""What the tests of both Go formats ask of a report."""

import json
from pathlib import Path

from tests.e2e.support import run


def assert_quiet(document):
    assert (document["findings"], document["notes"]) == ([], [])


def all_findings(*arguments):
    """A report lists only the first 100."""
    path = Path("findings.jsonl")
    path.unlink(missing_ok=True)
    assert run("check", *arguments, "--findings", path).returncode < 2
    return {"findings": [json.loads(line) for line in path.read_text().splitlines()]}
