"""The GPU path: on a real GPU if there is one, and always on the simulated runtime."""

import json
import re
import shutil
import struct
import subprocess
import sys

import numpy as np
import pytest

from scripts.selfplay import to_psv
from tests.e2e.arrays import digits, floats, npz
from tests.e2e.support import (
    BUILD,
    DATA,
    PROGRAM,
    ROOT,
    SANITIZED,
    good,
    read,
    refusal,
    report,
    run,
    snapshot,
    without_run,
    write,
)

SIMULATED = BUILD / "tests/shardvet_simulated"
BATCH_RECORDS = (3584 << 10) // 38
HAS_KERNELS = (
    b"without the CUDA toolkit" not in run("check", DATA / "games.hcpe", "--device", "cuda").stderr
)


def damaged(records):
    content = records.view(np.uint8)
    content[np.random.default_rng(1).integers(len(content), size=len(records) // 50)] ^= 2
    return content


@pytest.fixture(params=[PROGRAM, SIMULATED], ids=["real", "simulated"])
def with_gpu(request):
    trial = run("check", DATA / "games.hcpe", "--device", "cuda", program=request.param)
    if trial.returncode == 2 and request.param == PROGRAM:
        pytest.skip(trial.stderr.decode().strip())
    return request.param


def test_the_gpu_gives_the_cpus_results_for_arrays(with_gpu):
    images, labels = digits(3000, shape=(8, 8, 3))
    policy = np.random.default_rng(1).dirichlet(np.ones(50), 3000)
    others = {kind: floats(3000, 20, dtype=kind) for kind in ("f2", "f4", "f8")}
    policy[7, 0], others["f2"][1500, 3], others["f8"][2999, 19] = 0.5, np.inf, np.nan
    npz("a.npz", images=images, labels=labels, policy=policy, **others)
    arguments = ("check", "a.npz", "--expect", "policy:sum=1", "--device")
    on_cpu, on_gpu = (report(*arguments, d, program=with_gpu, status=1) for d in ("cpu", "cuda"))
    assert (on_gpu["run"]["device"], on_gpu["bad"]) == ("cuda", 3)
    assert without_run(on_gpu) == without_run(on_cpu)


def test_the_gpu_gives_the_cpus_results_for_chess(with_gpu):
    report("convert", DATA / "gen_d3.bin", "-o", "a.bf")
    for name, path in (("a.bin", DATA / "gen_d3.bin"), ("a.bf", "a.bf")):
        write(f"data/{name}", damaged(np.frombuffer(read(path) * 9, "V8").copy()))
    arguments = ("check", "data", "--device")
    on_cpu, on_gpu = (report(*arguments, d, program=with_gpu, status=1) for d in ("cpu", "cuda"))
    assert on_gpu["run"]["device"] == "cuda"
    assert without_run(on_gpu) == without_run(on_cpu)


def test_the_gpu_gives_the_cpus_results(with_gpu):
    write("data/a.hcpe", damaged(good(100001)))
    write("data/gap.hcpe", good(20000).tobytes() + b"torn" + good(150000).tobytes())
    write("data/b.psv", damaged(to_psv(good(129))))
    write("data/c.hcp", damaged(good(5000)["hcp"].copy().reshape(-1)).tobytes())
    results = []
    for device in ("cpu", "cuda:0"):
        options = ("--device", device, "--max-bad", "100%", "--threads", 3)
        checked = report("check", "data", *options, program=with_gpu)
        report("convert", "data", "-o", device, *options, program=with_gpu)
        assert checked["run"]["device"] == device.removesuffix(":0")
        results.append((without_run(checked), snapshot(device)))
    assert results[0] == results[1]


@pytest.mark.parametrize("name", ["a.hcpe", "a.psv", "a.bin", "a.bf"])
@pytest.mark.parametrize(
    "options",
    [
        ("--dedupe",),
        ("--max-score", 300, "--drop-draws"),
        ("--warn", "move-illegal", "--split", "train=0.8,test=0.2"),
    ],
    ids=["dedupe", "filters", "rules and split"],
)
def test_the_gpu_counts_as_the_cpu_does_with_options(with_gpu, name, options):
    source = "games.hcpe" if name in ("a.hcpe", "a.psv") else "gen_d3.bin"
    report("convert", DATA / source, "-o", name)
    write(name, damaged(np.frombuffer(read(name) * 2, "V2").copy()))
    results = []
    for device in ("cpu", "cuda"):
        arguments = ("-o", "out", "--force", "--max-bad", "100%", "--device", device, *options)
        converted = report("convert", name, *arguments, program=with_gpu)
        assert converted["run"]["device"] == device
        results.append((without_run(converted), snapshot("out")))
    assert results[0] == results[1]


def test_the_gpu_marks_scattered_faults_and_runs_of_them(with_gpu):
    records = good(2 * BATCH_RECORDS + 10)
    for place in (0, 5000, BATCH_RECORDS // 2, BATCH_RECORDS - 2, BATCH_RECORDS + 7):
        records.view(np.uint8).reshape(-1, 38)[place : place + 3, 36] = 3
    write("a.hcpe", records)
    arguments = ("check", "a.hcpe", "--threads", 1, "--device")
    on_cpu, on_gpu = (report(*arguments, d, program=with_gpu, status=1) for d in ("cpu", "cuda"))
    assert (on_gpu["run"]["device"], on_gpu["bad"]) == ("cuda", 15)
    assert without_run(on_gpu) == without_run(on_cpu)


def calls_for(name):
    write("cuda.log", b"")
    arguments = ("check", name, "--device", "cuda", "--threads", 1)
    report(*arguments, program=SIMULATED, env={"SIMULATED_LOG": "cuda.log"})
    return [line.split()[0] for line in read("cuda.log").decode().splitlines()]


def test_a_batch_is_sent_in_halves_and_waited_for_once():
    write("a.hcpe", good(BATCH_RECORDS))
    calls = calls_for("a.hcpe")
    copy, launch = "cudaMemcpyAsync", "cudaLaunchKernel"
    halves = [copy, launch, copy, launch]
    results = [copy, launch, launch, copy, "cudaEventRecord", "cudaEventSynchronize"]
    assert " ".join(["cudaHostRegister", *halves, *results]) in " ".join(calls)
    assert "pageable" not in calls


def test_arrays_are_uploaded_from_pinned_memory_and_no_batch_spins():
    npz("a.npz", images=floats(3000, 800, dtype="f4"))
    calls = calls_for("a.npz")
    assert "pageable" not in calls
    # Only the closing of a queue, which is idle by then, waits in that way.
    assert calls.count("spin") == calls.count("cudaStreamDestroy") < calls.count("cudaEventRecord")


def test_a_gpu_that_is_not_there(with_gpu):
    assert "no GPU 99" in refusal(
        "check", DATA / "games.hcpe", "--device", "cuda:99", program=with_gpu
    )


def test_the_real_program_with_every_gpu_hidden():
    hidden = {"CUDA_VISIBLE_DEVICES": "-1"}
    assert refusal("check", DATA / "games.hcpe", "--device", "cuda", env=hidden).startswith(
        "--device cuda: "
    )
    result = run("check", DATA / "games.hcpe", env=hidden)
    assert (result.returncode, result.stderr) == (0, b"")


def test_device_memory_is_bounded_whatever_the_threads():
    for i in range(200):
        write(f"data/{i}.hcpe", good(3000))
    peak = {"SIMULATED_PEAK_FILE": "peak"}
    report("check", "data", "--device", "cuda", "--threads", 200, program=SIMULATED, env=peak)
    assert 0 < int(read("peak")) <= 256 << 20


def test_a_cuda_error_at_any_call_changes_no_result():
    write("a.hcpe", damaged(good(30000)))
    expected = without_run(report("clean", "a.hcpe", "-o", "expected", "--device", "cpu"))
    statuses = []
    for call in [*range(1, 60), 1000]:
        options = ("--device", "cuda", "--threads", 2, "--force", "--json")
        result = run(
            "clean",
            "a.hcpe",
            "-o",
            "out",
            *options,
            program=SIMULATED,
            env={"SIMULATED_FAILURE": str(call)},
        )
        document = json.loads(result.stdout)
        warned = b"warning: CUDA failed with cudaErrorIllegalAddress" in result.stderr
        statuses.append((result.returncode, warned))
        if result.returncode == 0:
            assert (without_run(document), read("out")) == (expected, read("expected"))
            assert len(document["run"]["warnings"]) == warned
    assert set(statuses) == {(2, False), (0, True), (0, False)}


WITH_NVML = {"LD_LIBRARY_PATH": str(BUILD / "tests/nvml"), "CUDA_VISIBLE_DEVICES": "0"}


def long_job(*arguments, program=SIMULATED, **environment):
    """Checks an input that goes on until the program has had ample time to decide on a device.
    Returns the report's `run` and the calls to CUDA."""
    write("a.hcpe", good(40000))
    write("cuda.log", b"")
    feed = "end=$((SECONDS + 3)); while ((SECONDS < end)); do cat a.hcpe; done"
    if program == SIMULATED:
        arguments = ("check", "-", "--threads", 1, "--simd", "portable", "--json", *arguments)
    with subprocess.Popen(["bash", "-c", feed], stdout=subprocess.PIPE) as feeder:
        environment = WITH_NVML | {"SIMULATED_LOG": "cuda.log"} | environment
        result = run(*arguments, stdin=feeder.stdout, program=program, env=environment)
    assert (result.returncode, result.stderr) == (0, b"")
    return json.loads(result.stdout)["run"], read("cuda.log").decode()


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ({"SIMULATED_DRIVER": "0"}, "no NVIDIA driver"),
        ({"SIMULATED_DRIVER": "12040"}, "too old: it supports CUDA 12.4"),
        ({"CUDA_VISIBLE_DEVICES": "-1"}, "CUDA_VISIBLE_DEVICES=-1"),
    ],
)
def test_auto_says_nothing_of_a_gpu_that_is_not_usable(environment, cause):
    assert long_job(**environment)[0]["device"] == "cpu"
    assert cause in refusal(
        "check", "a.hcpe", "--device", "cuda", program=SIMULATED, env=environment
    )


def test_auto_takes_an_idle_gpu_for_a_long_job_only():
    circumstances, _ = long_job(SIMULATED_UTILIZATION="10", SIMULATED_FREE_MIB="8192")
    assert (circumstances["device"], "device" in circumstances["options"]) == ("cuda", False)
    short = report("check", DATA / "games.hcpe", program=SIMULATED, env=WITH_NVML)
    assert short["run"]["device"] == "cpu"


@pytest.mark.parametrize(
    "load",
    [
        {"SIMULATED_UTILIZATION": "11"},
        {"SIMULATED_UTILIZATION": "-1"},
        {"SIMULATED_FREE_MIB": "8191"},
        {"SIMULATED_TOTAL_MIB": "3072", "SIMULATED_FREE_MIB": "2047"},
    ],
    ids=["busy", "unknown", "half full", "small"],
)
def test_auto_makes_no_context_on_a_gpu_that_is_in_use(load):
    circumstances, calls = long_job(**load)
    assert (circumstances["device"], calls) == ("cpu", "cudaGetDeviceCount 0\n")
    insisting = report("check", "a.hcpe", "--device", "cuda", program=SIMULATED, env=load)
    assert insisting["run"]["device"] == "cuda"


def test_the_result_does_not_wait_for_cuda_to_start():
    circumstances, calls = long_job(SIMULATED_START_GATE="never made")
    assert (circumstances["device"], calls) == ("cpu", "cudaGetDeviceCount 0\n")


@pytest.mark.parametrize(("setting", "device"), [("device = cpu", "cpu"), ("max-bad = 0", "cuda")])
def test_a_config_file_overrides_the_programs_default_device(setting, device):
    write("a.ini", setting.encode())
    assert long_job("--config", "a.ini")[0]["device"] == device


@pytest.mark.skipif(SANITIZED, reason="Python cannot load a build with sanitizers")
@pytest.mark.parametrize(
    ("options", "gate", "device", "starts_cuda"),
    [
        ({}, ".", "cpu", False),
        ({"device": "auto"}, ".", "cuda", True),
        ({"config": "a.ini"}, ".", "cuda", True),
        ({"device": "auto"}, "made after the check", "cpu", True),
    ],
)
def test_the_library_uses_the_gpu_only_when_asked(options, gate, device, starts_cuda):
    write("a.ini", b"device = auto")
    program = f"""if True:
        import json, os, shardvet
        print(json.dumps(shardvet.check("-", threads=1, simd="portable", **{options}).to_dict()))
        os.makedirs("{gate}", exist_ok=True)"""
    circumstances, calls = long_job(
        "-c",
        program,
        program=sys.executable,
        PYTHONPATH=str(BUILD / "tests/python_simulated"),
        SIMULATED_START_GATE=gate,
    )
    assert (circumstances["device"], bool(calls)) == (device, starts_cuda)


def fatbin_entries(section):
    """The kind (1 for PTX, 2 for machine code) and architecture of each entry, file by file."""
    for match in re.finditer(b"\x50\xed\x55\xba\x01\x00\x10\x00", section):
        at = match.end() + 8
        end = at + int.from_bytes(section[match.end() : at], "little")
        entries = set()
        while at < end:
            kind, header_size, size, architecture = struct.unpack_from("<H2xIQ12xI", section, at)
            entries.add((kind, architecture))
            at += header_size + size
        yield entries


@pytest.mark.skipif(not (HAS_KERNELS and shutil.which("nvcc")), reason="no CUDA toolkit")
def test_there_is_machine_code_for_every_architecture_and_ptx():
    listed = subprocess.check_output(["nvcc", "--list-gpu-code"], text=True)
    known = [number for number in map(int, re.findall(r"\d+", listed)) if number >= 60]
    expected = {(2, number) for number in known} | {(1, min(known))}
    assert list(fatbin_entries(read(BUILD / "libgpu.a"))) == [expected] * len(
        list(ROOT.glob("kernels/**/*.cu"))
    )
