"""Tests and measures shardvet on this machine's GPU, in under ten minutes after the build.

The exit code is 0 if every step passed, 1 if any failed, and 2 if some could not be run. PYTHON
names the Python that has the frameworks; the default is python3.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from scripts.gpu_check.programs import ROOT, Programs, environment_for, in_build, in_bundle, pack
from scripts.gpu_check.steps import (
    FAILED,
    NOT_RUN,
    PASSED,
    Outcome,
    Step,
    by_sanitizer,
    by_test_count,
    interrupted,
)

# The tests run side by side and may take this share of the time. The benchmark then runs alone.
TESTS_SHARE = 0.6
SANITIZER_TOOLS = ("memcheck", "racecheck", "initcheck", "synccheck")
MOST_LINES = 40


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/gpu-check", description=__doc__, allow_abbrev=False
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--build", type=Path, help="a finished build; by default one is made")
    source.add_argument("--bundle", type=Path, help="programs that were built on another machine")
    parser.add_argument(
        "--pack", type=Path, metavar="BUNDLE", help="write a bundle, and run nothing"
    )
    parser.add_argument("--simulated", action="store_true", help="rehearse on the simulated GPU")
    parser.add_argument(
        "--data", type=Path, action="append", default=[], help="more data to check on both devices"
    )
    parser.add_argument(
        "--gigabytes",
        type=float,
        help="the benchmark's unit of size, which needs 20 times as much in TMPDIR; "
        "the default is 1, and 0.001 on the simulated GPU",
    )
    parser.add_argument(
        "--jobs", type=int, default=len(os.sched_getaffinity(0)), help="steps at once"
    )
    parser.add_argument("--seconds", type=float, default=570, help="the time limit of all steps")
    return parser.parse_args()


def missing(*needs: Path | str) -> str | None:
    """Names the first of these files or Python packages that is not there."""
    for need in needs:
        if isinstance(need, Path) and not need.exists():
            return f"{need.name} is not among the programs"
        if isinstance(need, str) and not find_spec(need):
            return f"{need} is not installed for {sys.executable}"
    return None


def python_step(name: str, module: str, arguments: list[object], obstacle: str | None) -> Step:
    command = [sys.executable, "-m", f"scripts.gpu_check.{module}", *arguments]
    return Step(name, command, obstacle or missing("numpy"))


def needs_real_gpu(programs: Programs) -> str | None:
    return "it needs a real GPU" if programs.is_simulated else None


def test_steps(programs: Programs, data: list[Path], work: Path) -> list[Step]:
    tests = programs.unit_tests
    steps = [
        Step("GPU tests", [tests], missing(tests), by_test_count),
        python_step("CPU and GPU reports agree", "reports", [programs.shardvet, work, *data], None),
        python_step("loader to NumPy", "frameworks", ["numpy", work], missing(programs.module)),
    ]
    for name, check, package in (
        ("PyTorch", "torch", "torch"),
        ("torch.compile", "torch-compile", "torch"),
        ("CuPy", "cupy", "cupy"),
        ("JAX", "jax", "jax"),
    ):
        obstacle = missing(programs.module, package) or needs_real_gpu(programs)
        steps.append(python_step(f"loader to {name}", "frameworks", [check, work], obstacle))
    sanitizer = shutil.which("compute-sanitizer") or shutil.which(
        "compute-sanitizer", path="/usr/local/cuda/bin"
    )
    absence = None if sanitizer else "compute-sanitizer is not installed"
    for tool in SANITIZER_TOOLS:
        steps.append(
            Step(
                f"GPU tests under {tool}",
                [sanitizer, "--tool", tool, "--error-exitcode", 1, tests],
                absence or missing(tests) or needs_real_gpu(programs),
                by_sanitizer,
            )
        )
    return steps


def benchmark_steps(programs: Programs, gigabytes: float | None, work: Path) -> list[Step]:
    size = gigabytes or (0.001 if programs.is_simulated else 1)
    peer = missing(programs.module, "torch", "safetensors") or needs_real_gpu(programs)
    return [
        python_step(f"benchmark of {name}", "benchmark", [part, programs.shardvet, work, size], why)
        for name, part, why in (
            ("check", "check", None),
            ("features", "features", missing(programs.module)),
            ("plain shards", "shards", peer),
        )
    ]


def show(outcome: Outcome) -> str:
    """Returns the verdict."""
    seconds = f" ({outcome.seconds:.0f} s)" if outcome.seconds else ""
    print(f"{outcome.verdict:<9}{outcome.name}{seconds}")
    lines = list(filter(None, outcome.output.splitlines()))
    if len(lines) > MOST_LINES:
        lines = [*lines[: MOST_LINES // 2], "...", *lines[-MOST_LINES // 2 :]]
    print("".join(f"{'':<11}{line}\n" for line in lines), end="", flush=True)
    return outcome.verdict


def run_steps(programs: Programs, arguments: argparse.Namespace, work: Path) -> Counter[str]:
    environment = environment_for(programs, work)
    started = time.monotonic()
    tests_end, end = (started + share * arguments.seconds for share in (TESTS_SHARE, 1))
    command = [programs.shardvet, "check", ROOT / "tests/data/games.hcpe", "--device", "cuda"]
    verdicts = [show(Step("CUDA starts", command).run(environment, tests_end))]
    tests = test_steps(programs, arguments.data, work)
    benchmarks = benchmark_steps(programs, arguments.gigabytes, work)
    if verdicts != [PASSED]:
        reason = "CUDA did not start"
        verdicts += [show(Outcome(step.name, NOT_RUN, reason)) for step in tests + benchmarks]
        return Counter(verdicts)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        try:
            verdicts += map(show, pool.map(lambda step: step.run(environment, tests_end), tests))
        except KeyboardInterrupt:
            interrupted.set()
            raise
    verdicts += [show(step.run(environment, end)) for step in benchmarks]
    return Counter(verdicts)


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="gpu-check-") as folder:
        work = Path(folder)
        try:
            if arguments.bundle:
                programs = in_bundle(arguments.bundle.resolve(), work)
            else:
                programs = in_build(arguments.build.resolve(), arguments.simulated)
            if arguments.pack:
                pack(programs, arguments.pack)
                return 0
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"gpu-check: {error}", file=sys.stderr)
            return 2
        counts = run_steps(programs, arguments, work)
    print(f"\n{counts[PASSED]} passed, {counts[FAILED]} failed, {counts[NOT_RUN]} not run.")
    if programs.is_simulated:
        print("This was a rehearsal on the simulated GPU. It says nothing about a real one.")
    return 1 if counts[FAILED] else 2 if counts[NOT_RUN] else 0


if __name__ == "__main__":
    sys.exit(main())
