"""The step of action.yml, with the variables of GitHub's runner and a local server of releases."""

import os
import platform
import subprocess
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import yaml

from tests.e2e.support import PROGRAM, ROOT, SANITIZED, good, spoiled, text, write

pytestmark = pytest.mark.skipif(SANITIZED, reason="it tests a shell script")


def pack(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz", compresslevel=0) as archive:
        archive.add(PROGRAM, "shardvet-any/bin/shardvet")


def action(args="", tarball="", repository="", server=""):
    (step,) = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    values = {
        "inputs.args": args,
        "inputs.tarball": tarball,
        "github.action_repository": repository,
    }
    env = {name: values[value.strip("${ }")] for name, value in step["env"].items()} | {
        "GITHUB_ACTIONS": "true",
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_PATH": "path.txt",
        "GITHUB_SERVER_URL": server,
        "PATH": os.environ["PATH"],
        "RUNNER_TEMP": os.getcwd(),
    }
    return subprocess.run(["bash", "-ec", step["run"]], env=env, capture_output=True, text=True)


@pytest.fixture
def server():
    handler = partial(SimpleHTTPRequestHandler, directory=os.getcwd())
    with HTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


def test_the_action_downloads_its_release_and_gives_the_verdict(server):
    release = {"repository": "owner/name", "server": server}
    write("my data/$(games).hcpe", spoiled(100, [7]))
    missing = action("'my data'", **release)
    assert (missing.returncode, "Cannot download" in missing.stderr) == (2, True)

    version = text("--version").split()[1]
    name = f"shardvet-{version}-linux-{platform.machine()}.tar.gz"
    pack(f"owner/name/releases/download/v{version}/{name}")
    failed = action("'my data'", **release)
    assert (failed.returncode, failed.stdout[:14]) == (1, "FAIL: 1 of 100")
    assert "::error " in failed.stderr
    assert action('"my data/$(games).hcpe"\n--max-bad 1\n', **release).returncode == 0


def test_without_args_the_action_only_installs():
    pack("local.tar.gz")
    done = action(tarball="local.tar.gz")
    assert (done.returncode, done.stdout) == (0, "")
    program = Path(Path("path.txt").read_text().strip(), "shardvet")
    assert text("check", write("good.hcpe", good()), program=program).startswith("PASS")


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"args": "data"}, "needs the input 'tarball'"),
        ({"args": "data", "tarball": "absent.tar.gz"}, "Cannot unpack absent.tar.gz"),
        ({"args": "'data", "tarball": "local.tar.gz"}, "has an open quote"),
    ],
)
def test_a_wrong_input_of_the_action_is_named(inputs, message):
    pack("local.tar.gz")
    done = action(**inputs)
    assert (done.returncode, message in done.stderr) == (2, True)
