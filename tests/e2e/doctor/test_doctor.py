"""`doctor` on the simulated runtime and a mock driver, with frameworks that the tests write."""

import ctypes
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.e2e.support import BUILD, PROGRAM, TIMEOUT, refusal, report, run, text, write

SIMULATED = BUILD / "tests/shardvet_simulated"
MIB = 1 << 20

COMMON = """
import contextlib, os, signal, subprocess, sys, time
from types import SimpleNamespace as N
class Array(list):
    def __add__(self, other): return Array(a + b for a, b in zip(self, other))
    def sum(self): return sum(self)
def arange(count, device=None): return Array(range(count))
def hang(*_, **__):
    helper = subprocess.Popen(["sleep", "300"])
    with open("pids.new", "w") as file: print(os.getpid(), helper.pid, file=file)
    os.rename("pids.new", "pids")
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(300)
def throw(error): raise error
__version__ = "1.2.3"
"""
HEALTHY = {
    "torch": """
version = N(cuda="12.8", hip=None)
_C = N(_cuda_getArchFlags=lambda: "sm_80 sm_90 compute_90")
cuda = N(is_available=lambda: True, device_count=lambda: 1, get_arch_list=lambda: [])
""",
    "cupy": """
cuda = N(driver=N(get_build_version=lambda: 12090), nvrtc=N(getVersion=lambda: (12, 6)),
         runtime=N(is_hip=False, getDeviceCount=lambda: 1), Device=contextlib.nullcontext)
""",
    "tensorflow": """
assert os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] == "true"
info = dict(is_cuda_build=True, cuda_version="12.5.1",
            cuda_compute_capabilities=["sm_80", "compute_90"])
sysconfig = N(get_build_info=lambda: info)
config = N(list_physical_devices=lambda kind: [kind], set_soft_device_placement=bool)
device, constant, reduce_sum = contextlib.nullcontext, Array, sum
""",
    "jax": """
assert os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"
devices, device_put, numpy = lambda kind: [kind], lambda array, _: array, N(arange=arange)
""",
}


@pytest.fixture(autouse=True)
def _with_a_bare_python(_in_an_empty_folder, tmp_path, monkeypatch):
    """Its python3 sees only the packages in site/."""
    script("bin/python3", f'exec "{sys.executable}" -S "$@"')
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def script(path, commands):
    write(path, f"#!/bin/sh\n{commands}\n".encode()).chmod(0o755)
    return f"./{path}"


def install(name, change=""):
    write(f"site/{name}/__init__.py", (COMMON + HEALTHY[name] + change).encode())


def install_jax_plugin():
    write("site/jax_cuda12_plugin/_versions.py", b"cuda_runtime_build_version = lambda: 12030")


def with_mock_driver(**more):
    write("driver/libcuda.so.1", (BUILD / "tests/libmock_driver.so").read_bytes())
    return {"LD_LIBRARY_PATH": str(Path("driver").resolve()), **more}


def doctor(*arguments, status=1, program=SIMULATED, **environment):
    return report("doctor", *arguments, status=status, program=program, env=environment)


def problems(document):
    return [(problem["framework"], problem["name"]) for problem in document["problems"]]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


def assert_none_is_left():
    pids = Path("pids").read_text().split()
    assert pids
    wait_until(lambda: all(map(is_gone, pids)))


def has_driver():
    try:
        return bool(ctypes.CDLL("libcuda.so.1"))
    except OSError:
        return False


@pytest.mark.skipif(has_driver(), reason="there is a driver")
def test_the_real_program_without_a_driver():
    install("torch", "cuda.is_available = bool; cuda.init = lambda: throw(OSError('no driver'))")
    document = doctor(program=PROGRAM, CUDA_VISIBLE_DEVICES="-1")
    assert problems(document) == [(None, "no-driver")]
    assert (document["driver"]["cuda"], document["gpus"]) == (None, [])
    assert document["frameworks"][0]["architectures"] == ["sm_80", "sm_90", "compute_90"]
    assert text("doctor").startswith("FAIL: 1 problem found")


def test_the_real_program_on_a_real_gpu():
    if not (gpus := json.loads(text("doctor", "--json"))["gpus"]) or not gpus[0]["free_bytes"]:
        pytest.skip("no usable GPU")
    assert gpus[0]["kernel"] == "passed"
    assert gpus[0]["upload_bytes_per_second"] > 0


@pytest.mark.parametrize("program", [PROGRAM, SIMULATED], ids=["real", "simulated"])
def test_a_driver_that_this_build_cannot_use_is_still_compared(program):
    install("torch")
    document = doctor(program=program, **with_mock_driver(SIMULATED_DRIVER="10020"))
    own = "driver-too-old" if document["build"]["cuda"] else "built-without-cuda"
    assert problems(document) == [(None, own), ("torch", "driver-too-old"), ("torch", "no-code")]
    (gpu,) = document["gpus"]
    assert (gpu["name"], gpu["capability"], gpu["total_bytes"]) == ("Mock V100", "7.0", 32 << 30)
    assert (gpu["kernel"], gpu["free_bytes"]) == ("not-run", None)
    assert document["driver"]["cuda"] == "10.2"

    hidden = with_mock_driver(MOCK_DRIVER_STATUS="100", SIMULATED_DRIVER="10020")
    document = doctor(program=program, CUDA_VISIBLE_DEVICES="", **hidden)
    assert problems(document)[:2] == [(None, "gpus-hidden"), (None, own)]


def test_healthy_gpus_are_listed_and_tried():
    machine = {"SIMULATED_GPUS": "90 121", "SIMULATED_FREE_MIB": "12000"}
    document = doctor(status=0, **machine)
    assert (document["problems"], document["frameworks"]) == ([], [])
    assert document["driver"]["cuda"] == "13.0"
    assert document["python"] == {"path": "python3", "version": sys.version.split()[0]}
    assert [gpu["capability"] for gpu in document["gpus"]] == ["9.0", "12.1"]
    for gpu in document["gpus"]:
        assert (gpu["used_bytes"], gpu["free_bytes"]) == (4384 * MIB, 12000 * MIB)
        assert gpu["kernel"] == "passed"
        assert min(gpu["upload_bytes_per_second"], gpu["download_bytes_per_second"]) > 0
    words = text("doctor", program=SIMULATED, env=machine)
    assert words.startswith("PASS")
    assert "sm_121, compute capability 12.1\n" in words
    assert "16,384 MiB: 4,384 used, 12,000 free\n" in words


@pytest.mark.parametrize(
    ("name", "value", "problem", "kernels"),
    [
        ("SIMULATED_DRIVER", "0", "no-driver", []),
        ("SIMULATED_START_STATUS", "34", "stub-library", []),
        ("SIMULATED_START_STATUS", "803", "driver-mismatch", []),
        ("SIMULATED_GPUS", "", "no-gpu", []),
        ("CUDA_VISIBLE_DEVICES", "-1", "gpus-hidden", []),
        ("CUDA_VISIBLE_DEVICES", "0,5", "gpus-hidden", ["passed"]),
        ("SIMULATED_LAUNCH_STATUS", "209", "no-code", ["failed"]),
        ("SIMULATED_LAUNCH_STATUS", "0", "wrong-answer", ["failed"]),
        ("SIMULATED_FREE_MIB", "300", "memory-full", ["passed"]),
        ("SIMULATED_FAILURE", "2", "cuda-error", ["not-run"]),
        ("SIMULATED_FAILURE", "8", "cuda-error", ["failed"]),
        ("SIMULATED_FAILURE", "40", "cuda-error", ["passed"]),
    ],
)
def test_the_machines_problems(name, value, problem, kernels):
    document = doctor(PATH="nowhere", **{name: value})
    assert (problems(document), document["python"]) == ([(None, problem)], None)
    assert [gpu["kernel"] for gpu in document["gpus"]] == kernels


def test_healthy_frameworks():
    for name in HEALTHY:
        install(name)
    install_jax_plugin()
    keys = ("name", "version", "cuda", "compiler", "architectures", "gpus", "kernel")
    assert [[entry[key] for key in keys] for entry in doctor(status=0)["frameworks"]] == [
        ["torch", "1.2.3", "12.8", None, ["sm_80", "sm_90", "compute_90"], 1, "passed"],
        ["cupy", "1.2.3", "12.9", "12.6", None, 1, "passed"],
        ["tensorflow", "1.2.3", "12.5", None, ["sm_80", "sm_90", "compute_90"], 1, "passed"],
        ["jax", "1.2.3", "12.3", None, None, 1, "passed"],
    ]


def test_a_tensorflow_that_tells_its_build_only_in_a_header():
    install("tensorflow", "info = dict(is_cuda_build=True); sysconfig.get_include = lambda: 'inc'")
    (entry,) = doctor(status=0, SIMULATED_GPUS="120")["frameworks"]
    assert (entry["cuda"], entry["architectures"]) == (None, None)
    header = b'#define TF_CUDA_VERSION "12.5.1"\n#define TF_CUDA_COMPUTE_CAPABILITIES 80, 90\n'
    write("inc/third_party/gpus/cuda/cuda_config.h", header)
    (entry,) = doctor(status=0)["frameworks"]
    assert (entry["cuda"], entry["architectures"]) == ("12.5", ["sm_80", "sm_90", "compute_90"])
    assert problems(doctor(SIMULATED_GPUS="120")) == [("tensorflow", "ptx-only")]


def test_builds_for_the_cpu():
    install("torch", "version.cuda = None")
    install("cupy", "cuda.runtime.is_hip = True")
    install("tensorflow", "info = dict(is_cuda_build=False)")
    install("jax")
    document = doctor()
    assert problems(document) == [(name, "cpu-only-build") for name in HEALTHY]
    assert [entry["backend"] for entry in document["frameworks"]] == ["cpu", "rocm", "cpu", "cpu"]


def test_libraries_that_fail_to_load():
    install("torch", "raise ImportError('libtorch_cuda.so: undefined symbol: ncclCommRegister')")
    install("cupy", "cuda.nvrtc.getVersion = lambda: throw(RuntimeError('libnvrtc.so.12'))")
    install(
        "tensorflow", "config.list_physical_devices = lambda _: print('Cannot dlopen it') or []"
    )
    install("jax", "devices = lambda _: print('Unable to load cuDNN') or throw(RuntimeError())")
    install_jax_plugin()
    document = doctor()
    assert problems(document) == [(name, "load-failure") for name in HEALTHY]
    causes = ("ncclCommRegister", "libnvrtc.so.12", "Cannot dlopen it", "cuDNN")
    for problem, cause in zip(document["problems"], causes, strict=True):
        assert problem["message"].endswith(cause)


def test_a_freeze_is_foretold_and_not_waited_for():
    old = "version.cuda = '10.2'; _C = None; arange = lambda *_, **__: time.sleep(300)\n"
    install("torch", old + "cuda.get_arch_list = lambda: ['sm_70', 'compute_70']")
    install("tensorflow", "info['cuda_compute_capabilities'] = ['sm_70', 'sm_75']")
    document = doctor("--time-limit", 1000, SIMULATED_GPUS="80")
    assert problems(document) == [("torch", "ptx-only"), ("tensorflow", "no-code")]
    assert "freeze" in document["problems"][0]["message"]


def test_one_that_hangs_or_crashes_costs_only_itself():
    install("torch", "arange = hang")
    install("cupy", "os.write(2, b'last words\\n'); os.kill(os.getpid(), signal.SIGSEGV)")
    install("tensorflow")
    install("jax", "os._exit(0)")
    document = doctor("--time-limit", 2)
    assert problems(document) == [("torch", "hang"), ("cupy", "crash"), ("jax", "crash")]
    assert re.search("signal 11 .* imported: last words", document["problems"][1]["message"])
    torch, _, tensorflow, _ = document["frameworks"]
    assert (torch["cuda"], torch["kernel"], tensorflow["kernel"]) == ("12.8", "not-run", "passed")
    assert_none_is_left()


def test_kernels_that_fail_and_gpus_that_go_unseen():
    install("torch", "arange = lambda *_, **__: Array([1])")
    install("cupy", "arange = lambda _: sys.exit('launch failed')")
    install("tensorflow", "config.list_physical_devices = lambda _: []")
    assert problems(doctor()) == [
        ("torch", "kernel-failure"),
        ("cupy", "kernel-failure"),
        ("tensorflow", "gpus-unseen"),
    ]


def test_noise_and_stragglers_change_nothing():
    install(
        "torch",
        'print(\'shardvet-doctor {"backend": "cpu"}\', flush=True)\n'
        "os.write(1, bytes(range(256)) * 40000); sys.stdin.read()\n"
        "import atexit; atexit.register(time.sleep, 300)\n"
        "open('pids', 'w').write(str(subprocess.Popen(['sleep', '300']).pid))",
    )
    wrapper = script("noisy", 'echo {; head -c 100000 /dev/zero; python3 "$@"')
    assert doctor("--python", wrapper, status=0)["frameworks"][0]["kernel"] == "passed"
    assert_none_is_left()


def test_foreign_text_stays_text():
    install("torch", r"raise OSError('\x1b[2J\0\udcff\u202e' + 'é' * 9999)")
    install("cupy", r"os.write(2, b'\x1b]0;\xff\0!'); os._exit(3)")
    install("tensorflow", r"__version__ = '\x1b[31m'")
    environment = {"CUDA_VISIBLE_DEVICES": "0\x1b[2J"}
    assert problems(doctor(**environment)) == [("torch", "load-failure"), ("cupy", "crash")]
    words = text("doctor", program=SIMULATED, env=environment)
    assert not re.search("[\0\x1b\u202e]", words)
    assert r"\x1b]0;\xff !" in words


def test_neither_the_current_folder_nor_a_leftover_is_imported():
    for name in ("json.py", "__future__.py", "torch.py", "site/jax/leftover.py"):
        write(name, b"open('ran', 'w')")
    assert doctor(status=0)["frameworks"] == []
    assert not Path("ran").exists()


def test_a_python_that_gives_no_answer():
    assert "No such file" in refusal("doctor", "--python", "./none")
    assert "Permission denied" in refusal("doctor", "--python", "./bin")
    broken = script("bin/python3", "echo no such version >&2; exit 127")
    assert "(exit status 127): no such version" in refusal("doctor", "--python", broken)
    assert problems(doctor()) == [(None, "python-failure")]
    endless = script("endless", "yes >&2 & yes")
    assert "within 0.2 s" in refusal("doctor", "--python", endless, "--time-limit", 0.2)


def test_ctrl_c_ends_the_child_too():
    install("torch", "hang()")
    with subprocess.Popen([SIMULATED, "doctor", "--time-limit", "1000"]) as process:
        wait_until(Path("pids").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT) == -signal.SIGINT
    assert_none_is_left()


def test_a_caller_may_ignore_its_children():
    install("torch")
    result = run(
        "doctor",
        program=SIMULATED,
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
    )
    assert (result.returncode, result.stdout.count(b"kernel passed")) == (0, 2)


def test_usage():
    assert "usage: shardvet doctor" in refusal("doctor", "data")
    assert "no option --python" in refusal("check", "data", "--python", "python3")
    for seconds in ("0", "-1", "nan", "1e9", "soon"):
        assert "number of seconds" in refusal("doctor", "--time-limit", seconds)
    write("ci.ini", b"python = ./anything")
    assert "command line only" in refusal("check", "data", "--config", "ci.ini")


SPELLINGS = {
    "cudaErrorIllegalAddress": [
        "CUDA_ERROR_ILLEGAL_ADDRESS",
        "illegal-address",
        "700",
        "CUDA error 700",
        "RuntimeError: CUDA error: an illegal memory access was encountered\n"
        "Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.",
    ],
    "device-side-assert": [
        "cudaErrorAssert",
        "CUDA_ERROR_ASSERT",
        "710",
        "RuntimeError: CUDA error: device-side assert triggered",
    ],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_explain_gives_the_order_of_suspects(name):
    words = text("explain", name)
    assert re.findall(r"^\d\. The (\w+)", words, re.M)[:3] == ["data", "memory", "installation"]
    for spelling in SPELLINGS[name]:
        assert text("explain", spelling) == text("explain", *spelling.split()) == words
    (topic,) = report("explain", name)["topics"]
    assert topic["name"] == name
    assert topic in report("explain")["topics"]
    assert name in text("explain")


def test_explain_guesses_no_other_error():
    for words in ("7000", "illegal", "cudaErrorIllegalInstruction", ""):
        assert "no rule" in refusal("explain", words)
    assert report("explain", "move-illegal")["topics"] == []
