"""--junit, annotations for GitHub Actions, and the workflow in the manual."""

import json
import os
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.e2e.support import DATA, ROOT, good, read, refusal, report, run, spoiled, write

GAMES = DATA / "games.psv"
JUNIT = "--junit", "junit.xml"
IN_ACTIONS = {"GITHUB_ACTIONS": "true"}


def cases(path="junit.xml"):
    root = ElementTree.parse(path).getroot()
    for element in root, root.find("testsuite"):
        for total, tag in ("tests", "testcase"), ("failures", "failure"), ("errors", "error"):
            assert int(element.get(total)) == len(root.findall(f".//{tag}"))
    assert not Path(f"{path}.partial").exists()
    return {case.get("name"): case[0] for case in root.iter("testcase")}


def tags():
    return {name: element.tag for name, element in cases().items()}


def commands(output):
    """The lines that the runner would obey."""
    lines = output.decode().split("\n")
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


def test_each_verdict_replaces_the_last():
    report("check", GAMES, *JUNIT)
    assert tags() == {"verdict": "system-out"}
    bad = write("bad.hcpe", spoiled(100, range(5, 20)))
    report("clean", bad, "-o", "out.hcpe", *JUNIT, status=1)
    assert tags() == {"verdict": "failure", "move-missing": "failure"}
    assert cases()["verdict"].get("message") == (
        "15% of the data is bad, and --max-bad allows 10%. 15 of 100 records are bad"
    )
    assert "bad.hcpe: record 5 (byte 190): " in cases()["move-missing"].text
    assert "5 not shown" in cases()["move-missing"].text
    report("check", bad, "--max-bad", 15, *JUNIT)
    assert tags() == {"verdict": "system-out", "move-missing": "system-out"}


@pytest.mark.parametrize(
    "arguments",
    [
        ["missing.hcpe", *JUNIT],
        [*JUNIT],
        [GAMES, "--baseline", "missing.json", *JUNIT],
        [GAMES, "--threads", "0", "--unknown", *JUNIT],
        [GAMES, "--config", "ci.ini"],
        [GAMES, "--findings", "missing/found.jsonl", *JUNIT],
    ],
)
def test_a_job_that_cannot_be_done_is_an_error(arguments):
    write("ci.ini", b"typo = 1\njunit = junit.xml\n")
    report("check", GAMES, *JUNIT)
    message = report("check", *arguments, status=2)["message"]
    assert tags() == {"verdict": "error"}
    assert cases()["verdict"].get("message") == message


def test_names_stay_text():
    write(os.fsdecode(b'data/<a>&"]]>\x01\n\xff\xef\xbf\xbf\xc3\xa9.hcpe'), spoiled(10, [3]))
    report("check", "data", *JUNIT, status=1)
    assert r'<a>&"]]>\x01\x0a\xff\xef\xbf\xbfé.hcpe' in cases()["move-missing"].text


def test_it_may_lie_among_the_inputs():
    write("games.hcpe", good(10))
    for _ in range(2):
        assert report("check", ".", *JUNIT)["records"] == 10


@pytest.mark.parametrize("trouble", [[], ["missing.hcpe"], ["--threads", "0"]])
def test_it_never_replaces_an_input(trouble):
    write("data/games.hcpe", good(10))
    write("data/empty.hcpe", b"")
    write("elsewhere.hcpe", good(10))
    Path("data/link.hcpe").symlink_to("../elsewhere.hcpe")
    for name in "data/games.hcpe", "data/empty.hcpe", "elsewhere.hcpe":
        refusal("check", *trouble, "data", "--junit", name, "--force")
        refusal("check", *trouble, name, "--junit", name, "--force")


def test_it_needs_a_place_of_its_own():
    write("junit.xml", b"<testsuites/>")
    assert "--force" in refusal("check", GAMES, *JUNIT)
    assert "overlap" in refusal("clean", GAMES, "-o", "out.psv", "--junit", "out.psv")
    assert "overlap" in refusal("check", GAMES, "--findings", "x", "--junit", "x")
    assert "does not exist" in refusal("clean", GAMES, "-o", "out.psv", "--junit", "no/junit.xml")
    report("check", GAMES, *JUNIT, "--force")
    assert tags() == {"verdict": "system-out"}


def test_a_file_that_cannot_be_written_is_an_error():
    assert "No space" in refusal("check", GAMES, "--junit", "/dev/full")


def test_annotations_go_to_standard_error():
    write("a,b:%0A.csv", b"x,label\n1,0\n2,1\ninf,1\n")
    result = run("check", "a,b:%0A.csv", "--json", env=IN_ACTIONS)
    assert json.loads(result.stdout)["bad"] == 1
    verdict, rule = commands(result.stderr)
    assert verdict == "::error title=shardvet::1 of 3 records is bad, and --max-bad allows none"
    assert rule.startswith("::error file=a%2Cb%3A%250A.csv,line=4,title=shardvet non-finite::1 ")
    assert "%0Aa,b:%250A.csv: record 2 (byte 16): line 4: " in rule


def test_when_annotations_appear():
    forgiven = "check", write("bad.hcpe", spoiled(10, [3])), "--max-bad", 1
    assert run(*forgiven).stderr == b""
    assert run(*forgiven, "--annotations", "none", env=IN_ACTIONS).stderr == b""
    assert run(*forgiven, "--annotations", "github").stderr.startswith(b"::warning file=bad.hcpe,")
    assert run("check", GAMES, env=IN_ACTIONS).stderr == b""
    assert len(commands(run("check", "missing.hcpe", env=IN_ACTIONS).stderr)) == 1
    assert "auto, github or none" in refusal("check", GAMES, "--annotations", "yes")


@pytest.mark.parametrize("name", ["::error::x", "\u3000::error::x", "a\n::error::x", "a##[error]x"])
def test_no_name_becomes_a_command(name):
    path = write(f"{name}.hcpe", spoiled(10, [3]))
    result = run("check", path, env=IN_ACTIONS)
    assert commands(result.stdout) == []
    assert len(result.stderr.splitlines()) == 2
    output = run("check", path, "--json", "--findings", "-", env=IN_ACTIONS).stdout
    assert commands(output) == []
    line, document = output.split(b"\n", 1)
    assert json.loads(line)["path"] == json.loads(document)["inputs"][0]["path"] == str(path)


def test_the_workflow_in_the_manual():
    manual = (ROOT / "docs/ci.md").read_text()
    making = shlex.split(re.search(r"^\$ shardvet (init .*)", manual, re.M)[1])
    gate = ["check", *shlex.split(re.search(r"args: (.*)", manual)[1]), "--junit", "report.xml"]
    write("selfplay/games.hcpe", good(20000))
    assert run(*making).returncode == 0

    records = good(20000, 20000)
    write("selfplay/games.hcpe", records)
    assert run(*gate, env=IN_ACTIONS).returncode == 0
    records["gameResult"] = 0
    write("selfplay/games.hcpe", records)
    result = run(*gate, env=IN_ACTIONS)
    assert result.returncode == 1
    assert b"title=shardvet drift::" in result.stderr
    assert "the results have changed: " in cases("report.xml")["drift"].text
    assert read("selfplay/games.hcpe") == records.tobytes()


def test_a_rule_that_comes_after_the_listed_findings_has_its_examples():
    write("baseline.json", run("check", write("a.hcpe", good(20000)), "--json").stdout)
    flipped = spoiled(20000, range(200))
    flipped["eval"] *= -1
    arguments = "check", write("a.hcpe", flipped), "--baseline", "baseline.json"
    assert len(report(*arguments, *JUNIT, status=1)["findings"]) == 100
    assert "may have been flipped" in cases()["drift"].text
    assert "may have been flipped" in "".join(commands(run(*arguments, env=IN_ACTIONS).stderr))
