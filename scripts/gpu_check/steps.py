"""Runs one step as a child process, and judges how it ended."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

PASSED, FAILED, NOT_RUN = "PASSED", "FAILED", "NOT RUN"
NOT_RUN_STATUS = 77
# Set at Ctrl-C, which the steps do not get, as each has a process group of its own.
interrupted = threading.Event()


def cannot_run(reason: str) -> NoReturn:
    """Ends a step's own process."""
    print(reason)
    sys.exit(NOT_RUN_STATUS)


def by_status(status: int, _output: str) -> str:
    return {0: PASSED, NOT_RUN_STATUS: NOT_RUN}.get(status, FAILED)


def by_test_count(status: int, output: str) -> str:
    """The unit tests also exit with 0 if they find no GPU, and then run nothing."""
    has_run_tests = re.search(r"Checks: [1-9]\d*, Failures: 0, Errors: 0", output)
    return PASSED if status == 0 and has_run_tests else FAILED


def by_sanitizer(status: int, output: str) -> str:
    if "Device not supported" in output:
        return NOT_RUN
    is_clean = re.search(r"SUMMARY: 0 (errors|hazards)", output)
    return by_test_count(status, output) if is_clean else FAILED


def wait_for(child: subprocess.Popen[bytes], deadline: float) -> bool:
    """Returns whether the child has ended in time. All that it started is then killed."""
    try:
        while child.poll() is None and time.monotonic() < deadline and not interrupted.wait(0.02):
            pass
        return child.returncode is not None
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)


@dataclass(frozen=True)
class Outcome:
    name: str
    verdict: str
    output: str
    seconds: float = 0


@dataclass(frozen=True)
class Step:
    name: str
    command: Sequence[object]
    obstacle: str | None = None  # Why it cannot run.
    judge: Callable[[int, str], str] = by_status

    def run(self, environment: Mapping[str, str], deadline: float) -> Outcome:
        started = time.monotonic()
        if self.obstacle or started >= deadline:
            return Outcome(self.name, NOT_RUN, self.obstacle or "no time was left")
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                child = subprocess.Popen(
                    list(map(str, self.command)),
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            except OSError as error:
                return Outcome(self.name, FAILED, str(error))
            has_ended = wait_for(child, deadline)
            log.seek(0)
            output = log.read() + ("" if has_ended else "\nIt ran out of time.")
        verdict = self.judge(child.returncode, output) if has_ended else FAILED
        return Outcome(self.name, verdict, output, time.monotonic() - started)
