"""Asks one framework what it was built for, and has it run a kernel.

The program holds this text, and runs it in the user's Python (3.7 or later) with two arguments:
the framework's module, and the seconds that it may take. Each fact is sent as soon as it is known,
so that a hang or a crash loses only the later ones. This script only reports facts, and
shardvet diagnoses them.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import re
import resource
import signal
import sys
from collections.abc import Callable
from typing import Any

MARK = "shardvet-doctor "
LONGEST_TEXT = 500
TERMS = 100
SUM_OF_DOUBLES = TERMS * (TERMS - 1)

answers = os.fdopen(os.dup(1), "w")


def tell(**facts: object) -> None:
    answers.write(f"\n{MARK}{json.dumps(facts)}\n")
    answers.flush()


def printable(value: object) -> str:
    text = " ".join(str(value).replace("\0", " ").split())
    return text[:LONGEST_TEXT].encode(errors="replace").decode()


def if_offered(read: Callable[[], Any]) -> Any:
    """Returns None if this release lacks the attribute, which is no fault of the installation."""
    try:
        return read()
    except (AttributeError, KeyError):
        return None


def version_number(text: object) -> int:
    parts = [*str(text).split("."), "0"][:2]
    return 1000 * int(parts[0]) + 10 * int(parts[1]) if all(map(str.isdecimal, parts)) else 0


def is_installed(name: str) -> bool:
    """Ignores a folder that an uninstall left behind, which can be imported but has no origin."""
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin is not None


class Framework:
    def __init__(self, module: Any) -> None:
        self.module = module

    def backend(self) -> str:
        raise NotImplementedError

    def tell_build(self) -> None:
        raise NotImplementedError

    def count_gpus(self) -> int:
        raise NotImplementedError

    def sum_doubles(self, gpu: int) -> float:
        raise NotImplementedError


class Torch(Framework):
    def backend(self) -> str:
        if self.module.version.cuda:
            return "cuda"
        return "rocm" if getattr(self.module.version, "hip", None) else "cpu"

    def tell_build(self) -> None:
        torch = self.module
        tell(cuda=version_number(torch.version.cuda))
        # The public list is empty where no GPU is usable.
        flags = if_offered(lambda: torch._C._cuda_getArchFlags())
        tell(architectures=printable(flags or " ".join(if_offered(self.public_list) or [])))

    def public_list(self) -> Any:
        return self.module.cuda.get_arch_list()

    def count_gpus(self) -> int:
        if self.module.cuda.is_available():
            return int(self.module.cuda.device_count())
        if_offered(lambda: self.module.cuda.init())  # Its exception gives the reason.
        return 0

    def sum_doubles(self, gpu: int) -> float:
        terms = self.module.arange(TERMS, device=f"cuda:{gpu}")
        return float((terms + terms).sum())


class CuPy(Framework):
    def backend(self) -> str:
        return "rocm" if if_offered(lambda: self.module.cuda.runtime.is_hip) else "cuda"

    def tell_build(self) -> None:
        cuda = self.module.cuda
        built = if_offered(lambda: cuda.driver.get_build_version())
        tell(cuda=built)
        major, minor = if_offered(lambda: cuda.nvrtc.getVersion()) or (0, 0)
        tell(compiler=1000 * major + 10 * minor)

    def count_gpus(self) -> int:
        return int(self.module.cuda.runtime.getDeviceCount())

    def sum_doubles(self, gpu: int) -> float:
        with self.module.cuda.Device(gpu):
            terms = self.module.arange(TERMS)
            return float((terms + terms).sum())


class TensorFlow(Framework):
    def build_info(self) -> Any:
        return if_offered(lambda: self.module.sysconfig.get_build_info()) or {}

    def backend(self) -> str:
        info = self.build_info()
        if info.get("is_rocm_build"):
            return "rocm"
        if not info:
            return "cuda" if self.module.test.is_built_with_cuda() else "cpu"
        return "cuda" if info.get("is_cuda_build", "cuda_version" in info) else "cpu"

    def header_info(self) -> Any:
        """Recent releases list their targets only in a header, and have PTX for the last one."""
        try:
            folder = self.module.sysconfig.get_include()
            with open(f"{folder}/third_party/gpus/cuda/cuda_config.h", errors="replace") as file:
                macros = dict(re.findall(r'#define TF_CUDA_(\w+) +"?([\d., ]*)', file.read()))
        except (AttributeError, OSError):
            return {}
        numbers = re.findall(r"\d+", macros.get("COMPUTE_CAPABILITIES", ""))
        targets = [f"sm_{n}" for n in numbers[:-1]] + [f"compute_{n}" for n in numbers[-1:]]
        return {"cuda_version": macros.get("VERSION"), "cuda_compute_capabilities": targets}

    def tell_build(self) -> None:
        info = {**self.header_info(), **self.build_info()}
        targets = []
        # Its "compute_90", like the older "9.0", stands for machine code as well as PTX.
        for target in info.get("cuda_compute_capabilities") or []:
            number = target.split("_")[-1].replace(".", "")
            targets.append(f"sm_{number}")
            if not target.startswith("sm_"):
                targets.append(f"compute_{number}")
        tell(
            cuda=version_number(info.get("cuda_version")),
            architectures=printable(" ".join(targets)),
        )

    def count_gpus(self) -> int:
        return len(self.module.config.list_physical_devices("GPU"))

    def sum_doubles(self, gpu: int) -> float:
        tf = self.module
        tf.config.set_soft_device_placement(False)
        with tf.device(f"/GPU:{gpu}"):
            terms = tf.constant([float(term) for term in range(TERMS)])
            return float(tf.reduce_sum(terms + terms))


class Jax(Framework):
    def plugin(self) -> str | None:
        names = (f"jax_cuda{major}_plugin" for major in range(20, 10, -1))
        return next(filter(importlib.util.find_spec, names), None)

    def built_in_versions(self) -> Any:
        """Before there were plugins, jaxlib itself came in a build for CUDA."""
        return if_offered(lambda: self.module._src.lib.cuda_versions)

    def backend(self) -> str:
        return "cuda" if self.plugin() or self.built_in_versions() else "cpu"

    def tell_build(self) -> None:
        versions = self.built_in_versions() or importlib.import_module(f"{self.plugin()}._versions")
        tell(cuda=if_offered(lambda: versions.cuda_runtime_build_version()))

    def count_gpus(self) -> int:
        return len(self.module.devices("cuda"))

    def sum_doubles(self, gpu: int) -> float:
        jax = self.module
        terms = jax.device_put(jax.numpy.arange(TERMS), jax.devices("cuda")[gpu])
        return float((terms + terms).sum())


FRAMEWORKS = {"torch": Torch, "cupy": CuPy, "tensorflow": TensorFlow, "jax": Jax}


def ask(name: str) -> None:
    if not is_installed(name):
        return
    tell(stage="import")
    module = importlib.import_module(name)
    tell(stage="build", version=printable(getattr(module, "__version__", "")))
    framework = FRAMEWORKS[name](module)
    backend = framework.backend()
    tell(backend=backend)
    if backend != "cuda":
        return
    framework.tell_build()
    tell(stage="devices")
    count = framework.count_gpus()
    tell(stage="kernel", gpus=count)
    if count:
        tell(is_right=all(framework.sum_doubles(gpu) == SUM_OF_DOUBLES for gpu in range(count)))


def main(name: str, seconds: str) -> None:
    os.dup2(2, 1)  # What the framework prints must not mix with the answers.
    sys.stdout = sys.stderr  # Otherwise its last lines would be lost in a buffer.
    signal.alarm(int(seconds))  # In case shardvet is killed before it can end this process.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Without these settings, TensorFlow and JAX take most of the GPU's memory.
    os.environ.update(TF_FORCE_GPU_ALLOW_GROWTH="true", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    tell(python=sys.version.split()[0])
    try:
        ask(name)
        tell(stage="done")
    except BaseException as error:
        tell(exception=printable(f"{type(error).__name__}: {error}"))
    os._exit(0)  # A framework's threads and exit handlers may hang too.


if __name__ == "__main__":
    main(*sys.argv[-2:])
