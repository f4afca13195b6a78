"""The wheel that pip builds from a git URL, in a new environment away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.e2e.support import BUILD, DATA, ROOT, SANITIZED, read, write

pytestmark = [pytest.mark.slow, pytest.mark.skipif(SANITIZED, reason="it does not use this build")]
SOURCES = (
    "CMakeLists.txt LICENSE README.md base cmake formats include kernels pyproject.toml python src"
)


def call(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


def succeed(*command, **options):
    done = call(*command, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
    return done.stdout


def build_wheel():
    for name in SOURCES.split():
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(
            ROOT / name, f"repository/{name}"
        )
    git = ("git", "-C", "repository", "-c", "user.name=test", "-c", "user.email=test@example.org")
    for command in (("init",), ("add", "."), ("commit", "-m", "Test")):
        succeed(*git, *command)
    # With the flags and the relative paths of the build at hand, ccache has every object already.
    cache = (BUILD / "CMakeCache.txt").read_text()
    werror = "ON" if "SHARDVET_WERROR:BOOL=ON" in cache else "OFF"
    launcher = shutil.which("ccache") or ""
    succeed(
        *(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir"),
        *("--config-settings=build-dir=build", f"git+{Path('repository').resolve().as_uri()}"),
        env=os.environ
        | {
            "CMAKE_ARGS": f"-DSHARDVET_CUDA=OFF -DSHARDVET_WERROR={werror}",
            "CC": re.search(r"CMAKE_C_COMPILER:\w+=(.*)", cache)[1],
            "CMAKE_C_COMPILER_LAUNCHER": launcher,
            "CCACHE_BASEDIR": os.getcwd(),
            "TMPDIR": os.getcwd(),
        },
    )
    shutil.rmtree("repository")
    return next(Path().glob("shardvet-*-cp310-abi3-*.whl"))


def test_the_wheel_gives_the_program_and_the_typed_module():
    os.mkdir("repository")
    wheel = build_wheel()
    succeed(sys.executable, "-m", "venv", "--without-pip", "env")
    succeed(
        sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "--no-deps", wheel
    )
    checked = call("env/bin/shardvet", "check", DATA / "rules.hcpe")
    assert (checked.returncode, checked.stdout[:20]) == (1, "FAIL: 26 of 33 recor")

    # NumPy is borrowed, to spare its download.
    package = next(Path("env").glob("lib/*/site-packages/shardvet"))
    write(package.parent / "borrowed.pth", sysconfig.get_path("purelib").encode())
    program = (
        "import shardvet\n"
        f"records: int = shardvet.convert({str(DATA / 'games.psv')!r}, 'out').written\n"
        "print(records, sum(len(batch['move']) for batch in shardvet.Loader('out', 100)))\n"
    )
    assert succeed("env/bin/python", "-c", program) == "3779 3779\n"
    typed = call(
        sys.executable,
        "-m",
        "mypy",
        "--python-executable=env/bin/python",
        "-c",
        program.replace(": int", ": str"),
    )
    assert (
        'has type "int", variable has type "str"' in typed.stdout,
        typed.stdout.count("error:"),
    ) == (True, 1)

    module = package / "_native.abi3.so"
    write(module, read(module).replace(b"libjansson.so", b"libjanssoX.so"))
    for command in (("env/bin/shardvet", "--version"), ("env/bin/python", "-c", "import shardvet")):
        message = call(*command).stderr
        assert ("libjanssoX.so" in message, "sudo apt-get install " in message) == (True, True)


def test_a_library_that_the_build_lacks_is_named():
    os.mkdir("empty")
    hidden = os.environ | {"PKG_CONFIG_LIBDIR": "empty", "PKG_CONFIG_PATH": ""}
    message = call("cmake", "-S", ROOT, "-B", "build", env=hidden).stderr
    assert "sudo apt-get install libinih-dev libjansson-dev libarchive-dev" in message
