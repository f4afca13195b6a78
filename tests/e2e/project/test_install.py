"""The packages, built from a git URL, in new environments away from the checkout."""

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import h5py
import pyarrow.parquet
import pytest
from PIL import Image

from tests.e2e.kinds import IMAGES, KINDS
from tests.e2e.support import BUILD, ROOT, SANITIZED, read, report, without_run, write

pytestmark = [pytest.mark.slow, pytest.mark.skipif(SANITIZED, reason="it does not use this build")]
SOURCES = (
    "CMakeLists.txt LICENSE README.md base cmake formats include kernels plugins pyproject.toml "
    "python src"
)
PLAIN_WHEELS = ROOT / "build-package/stage/plain"
# Read a library's licence before you add it here, and in docs/library.md.
BUNDLED = (
    "Lerc aec archive bz2 csv deflate gif inih isal jansson jpeg lzf lzma png16 popt sz tiff "
    "utf8proc webp webpdemux xxhash yaml zstd"
)
# Every manylinux system has these.
SYSTEM_LIBRARIES = {"c", "dl", "expat", "gcc_s", "m", "pthread", "rt", "stdc++", "z"}


def call(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


def succeed(*command, **options):
    done = call(*command, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
    return done.stdout


def build_packages():
    os.mkdir("repository")
    for name in SOURCES.split():
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(
            ROOT / name, f"repository/{name}"
        )
    git = ("git", "-C", "repository", "-c", "user.name=test", "-c", "user.email=test@example.org")
    for command in (("init",), ("add", "."), ("commit", "-m", "Test")):
        succeed(*git, *command)
    # With the flags of the build at hand, ccache has every object already.
    cache = (BUILD / "CMakeCache.txt").read_text()
    werror = "ON" if "SHARDVET_WERROR:BOOL=ON" in cache else "OFF"
    succeed(
        ROOT / "scripts/package",
        f"git+{Path('repository').resolve().as_uri()}",
        env=os.environ | {"CMAKE_ARGS": f"-DSHARDVET_WERROR={werror}"},
    )
    shutil.rmtree("repository")
    return next(ROOT.glob("dist/*.whl")), next(ROOT.glob("dist/*.tar.gz"))


def install(wheel, env):
    """Installs into a new environment, tries the main job there, and returns the package."""
    python = f"{env}/bin/python"
    succeed(sys.executable, "-m", "venv", "--without-pip", env)
    succeed(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel)
    package = next(Path(env).glob("lib/*/site-packages/shardvet"))
    # NumPy is borrowed, to spare its download.
    write(package.parent / "borrowed.pth", sysconfig.get_path("purelib").encode())
    succeed(python, ROOT / "scripts/packaging/try_wheel.py", ROOT / "samples")
    return package


def assert_uses_its_own_libraries(binary, needed=("archive", "tiff")):
    found = re.findall(r"lib([\w+]+)\S* => (.*)", succeed("ldd", binary))
    own = {name for name, path in found if path.startswith(os.getcwd())}
    # Newer versions of libwebp need sharpyuv.
    assert set(needed) <= own <= {*BUNDLED.split(), "sharpyuv", "arrow", "parquet"}
    assert {name for name, _ in found} - own <= SYSTEM_LIBRARIES


def write_files_for_plugins():
    pyarrow.parquet.write_table(pyarrow.table({"x": [0.5, 1.5, 2, 3, 4]}), "five.parquet")
    with h5py.File("five.h5", "w") as file:
        file.create_dataset("x", data=IMAGES[:5], compression="lzf")
    return "five.parquet", "five.h5"


def assert_has_the_plugins(folder):
    assert_uses_its_own_libraries(folder / "lib/shardvet-plugins/arrow.so", ["arrow", "parquet"])
    assert_uses_its_own_libraries(folder / "lib/shardvet-plugins/hdf5", ["lzf"])


def assert_has_the_licences(folder):
    names = " ".join(os.listdir(folder / "third-party")).replace("-", "")
    wanted = [*BUNDLED.lower().split(), "fastfloat", "hdf5"]
    assert [name for name in wanted if f"lib{name}" not in names] == []
    assert b"Apache Arrow" in read(folder / "third-party/arrow/NOTICE.txt")
    assert b"NVIDIA" in read(folder / "third-party/cuda-runtime")
    assert b"LESSER GENERAL PUBLIC" in read(folder / "common-licenses/LGPL-2.1")
    assert list(folder.glob("libcsv-source/*.orig.tar.*"))


def assert_is_typed(python):
    program = "import shardvet\nrecords: str = shardvet.convert('in', 'out').written"
    typed = call(sys.executable, "-m", "mypy", f"--python-executable={python}", "-c", program)
    assert 'has type "int", variable has type "str"' in typed.stdout
    assert typed.stdout.count("error:") == 1


def assert_agrees_with_the_build(program):
    """The packages have a libarchive and a libtiff of their own, which must lose no codec."""
    inputs = [kind.write(name, range(5)) for name, kind in KINDS.items()]
    os.makedirs("tiffs/a")
    for codec in ("raw", "tiff_lzw", "tiff_adobe_deflate", "jpeg", "packbits", "lzma", "zstd"):
        Image.fromarray(IMAGES[0]).save(f"tiffs/a/{codec}.tif", compression=codec)
    with zipfile.ZipFile("methods.zip", "w") as archive:
        for method in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
            archive.write("hcpe.hcpe", f"{method}.hcpe", method)
    for path in (*inputs, *write_files_for_plugins(), "tiffs", "methods.zip"):
        packaged = report("check", path, program=program)
        assert without_run(packaged) == without_run(report("check", path))
    for extension in ("tar", "tar.gz", "tar.xz", "tar.zst"):
        report("clean", "webdataset.tar", "-o", f"out.{extension}", program=program)
        assert report("check", f"out.{extension}")["records"] == 5


# This is one test, because each worker of pytest-xdist would run a fixture that builds again.
def test_the_packages_work_away_from_the_checkout():
    wheel, tarball = build_packages()
    assert wheel.stat().st_size <= 60_000_000
    if platform.libc_ver()[1] == "2.36":
        assert "-cp310-abi3-manylinux_2_34_" in wheel.name
    package = install(wheel, "env")
    assert_uses_its_own_libraries(package.resolve() / "_native.abi3.so")
    assert_uses_its_own_libraries(package.resolve() / "bin/shardvet")
    assert_has_the_licences(next(package.parent.glob("shardvet-*.dist-info/licenses")))
    assert b"MIT AND LGPL-2.1" in read(next(package.parent.glob("shardvet-*.dist-info/METADATA")))
    assert_has_the_plugins(package.resolve())
    program = "import shardvet, sys; print(shardvet.check(sys.argv[1:]).records)"
    assert succeed("env/bin/python", "-c", program, *write_files_for_plugins()) == "10\n"
    assert_is_typed("env/bin/python")
    shutil.rmtree("env")

    folder = Path("any folder").resolve()
    folder.mkdir()
    succeed("tar", "-xf", tarball, "--strip-components=1", "-C", folder)
    assert_uses_its_own_libraries(folder / "bin/shardvet")
    assert_has_the_plugins(folder)
    assert_has_the_licences(folder / "licenses")
    os.symlink(folder / "bin/shardvet", "link")
    assert_agrees_with_the_build("./link")
    assert b"libcuda.so.1" in read("link"), "the program lacks the CUDA runtime"

    # This is the wheel as pip built it from the git URL. It uses the system's libraries.
    module = install(next(PLAIN_WHEELS.glob("*.whl")), "plain") / "_native.abi3.so"
    write(module, read(module).replace(b"libjansson.so", b"libjanssoX.so"))
    for command in (("plain/bin/shardvet", "--version"), ("plain/bin/python", "-m", "shardvet")):
        message = call(*command).stderr
        assert ("libjanssoX.so" in message, "sudo apt-get install " in message) == (True, True)


def test_a_library_that_the_build_lacks_is_named():
    os.mkdir("empty")
    hidden = os.environ | {"PKG_CONFIG_LIBDIR": "empty", "PKG_CONFIG_PATH": ""}
    message = call("cmake", "-S", ROOT, "-B", "build", env=hidden).stderr
    assert "sudo apt-get install libinih-dev libjansson-dev libarchive-dev" in message
