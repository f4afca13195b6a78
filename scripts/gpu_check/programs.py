"""Finds the built programs in a build folder or a bundle, and packs a bundle."""

import os
import re
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODULE = "_native.abi3.so"
# The C and C++ runtimes and the NVIDIA driver must be the GPU host's own.
HOST_LIBRARIES = re.compile(r"lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|cuda)\.so")


@dataclass(frozen=True)
class Programs:
    shardvet: Path
    unit_tests: Path
    module: Path
    libraries: Path | None = None

    @property
    def is_simulated(self) -> bool:
        return self.shardvet.name.endswith("_simulated")


def in_build(folder: Path, is_simulated: bool) -> Programs:
    if not is_simulated:
        return Programs(
            folder / "shardvet", folder / "tests/unit_tests", folder / "python/shardvet" / MODULE
        )
    tests = folder / "tests"
    module = tests / "python_simulated/shardvet" / MODULE
    return Programs(tests / "shardvet_simulated", tests / "unit_tests_simulated", module)


def in_bundle(bundle: Path, work: Path) -> Programs:
    """A bundle is a folder with the programs side by side and their libraries in lib/, or a tar
    archive of one such folder."""
    if not bundle.is_dir():
        unpacked = work / "unpacked"
        unpacked.mkdir()
        subprocess.run(["tar", "-xf", bundle, "-C", unpacked, "--strip-components=1"], check=True)
        bundle = unpacked
    suffix = "" if (bundle / "shardvet").exists() else "_simulated"
    if not (bundle / f"shardvet{suffix}").exists():
        raise FileNotFoundError("the bundle has no program named shardvet")
    return Programs(
        bundle / f"shardvet{suffix}",
        bundle / f"unit_tests{suffix}",
        bundle / MODULE,
        bundle / "lib",
    )


def pack(programs: Programs, bundle: Path) -> None:
    files = [programs.shardvet, programs.unit_tests, programs.module]
    listing = subprocess.check_output(["ldd", *files], text=True)
    with tarfile.open(bundle, "w:gz", compresslevel=6, dereference=True) as archive:
        for file in files:
            archive.add(file, f"bundle/{file.name}")
        for library in sorted(set(map(Path, re.findall(r"=> (/.*) \(0x", listing)))):
            if not HOST_LIBRARIES.match(library.name):
                archive.add(library, f"bundle/lib/{library.name}")


def environment_for(programs: Programs, work: Path) -> dict[str, str]:
    """Puts the Python package together in `work`. Returns the environment in which it can be
    imported, and in which the programs find their libraries and their test data."""
    package = work / "python/shardvet"
    package.mkdir(parents=True)
    for file in (programs.module, *ROOT.glob("python/shardvet/*.py")):
        (package / file.name).symlink_to(file)
    environment = os.environ | {
        "SHARDVET_TEST_DATA": str(ROOT / "tests/data"),
        "CK_RUN_CASE": "gpu",
        "PYTHONUNBUFFERED": "1",
        # Otherwise JAX reserves three quarters of the card, which the other steps share.
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }
    for name, folder in (("PYTHONPATH", package.parent), ("LD_LIBRARY_PATH", programs.libraries)):
        if folder:
            environment[name] = os.pathsep.join(filter(None, (str(folder), os.environ.get(name))))
    return environment
