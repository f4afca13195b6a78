"""Runs a command in the C library. It releases the GIL, and stops at Ctrl-C with no output left."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from shardvet._library import native
from shardvet._memory import Arrays, arrays_of, holds_data
from shardvet._option_table import FILTERS, OPTIONS
from shardvet._options import Pairs, StrPath, option_pairs, path_list
from shardvet._progress import ProgressChoice, in_notebook, progress_callback, watcher_for
from shardvet._report import DroppedRecordsWarning, Error, Report

# These are the SV_EXTRA_ values of shardvet.h.
HTML, STAMP, RANGES = 1, 2, 4
# A second reading must not touch the first one's files. The report lists the keys of `config`.
NOT_REPEATED = ("config", "findings", "html", "junit", "rejects", "resume")
COMPARED = ("records", "bad", "rules", "inputs", "findings")


def call_native(
    command: str,
    inputs: tuple[bytes, ...] | Arrays,
    output: bytes | None,
    pairs: Pairs,
    progress: ProgressChoice = False,
    extras: int = 0,
) -> tuple[Report, int]:
    """Every command reaches the native module here. Returns the report and the inputs' stamp."""
    with progress_callback(progress) as callback:
        watcher = watcher_for(callback) if callback else None
        document, text, page, stamp = native.run(command, inputs, output, pairs, watcher, extras)
    reread = None
    if stamp:
        name = output and b"output-" + os.path.basename(output) + b"/" * os.path.isdir(output)
        reread = Rereading(command, inputs, name, stamp, False if progress is False else None)
    shown = None if page is None else page.decode(errors="replace")
    report = Report(document.decode(), text.decode(errors="replace"), page=shown, reread=reread)
    counted = sum(counts["errors"] + counts["warnings"] for counts in report.rules.values())
    if reread and isinstance(inputs, list) and counted == len(report.findings):
        reread.inputs = ()  # A complete report need not keep the arrays alive.
    return report, stamp


def run(
    command: str,
    paths: Any,
    output: StrPath | None,
    options: Mapping[str, object],
    progress: ProgressChoice = False,
) -> Report:
    """Raises Error if the job could not be done."""
    target = None if output is None else os.fsencode(output)
    extras = STAMP | (HTML if in_notebook() else 0)
    inputs = arrays_of(paths) if command == "check" and holds_data(paths) else path_list(paths)
    report, _ = call_native(command, inputs, target, option_pairs(options), progress, extras)
    return report.raise_for_errors() if report.verdict == "error" else report


def run_command(command: str, **arguments: Any) -> Report:
    """Takes all the arguments of a function in _commands.py."""
    paths = arguments.pop("parts" if command == "merge" else "paths")
    output, progress = arguments.pop("output", None), arguments.pop("progress")
    report = run(command, paths, output, arguments, progress)
    if command in ("clean", "convert"):
        warn_of_drops(report, output)
    return report


def warn_of_drops(report: Report, output: StrPath) -> None:
    """Warns at the user's line, which must be four calls up."""
    is_asked_for = any(name in FILTERS for name in report["run"]["options"])
    unusable = 0 if is_asked_for else report.filtered
    if not report.ok or not (report.bad or unusable):
        return
    rules = ", ".join(name for name, counts in report.rules.items() if counts["errors"])
    causes = [f"{report.bad:,} bad ({rules})"] if report.bad else []
    causes += [f"{unusable:,} that it cannot hold"] if unusable else []
    message = (
        f"{os.fsdecode(output)!r} lacks {report.bad + unusable:,} of {report.records:,} records: "
        f"{' and '.join(causes)}. Print the report for details."
    )
    warnings.warn(message, DroppedRecordsWarning, stacklevel=5)


@dataclass
class Rereading:
    """Repeats a job to get all of its findings, so that the first run need not keep them."""

    command: str
    inputs: tuple[bytes, ...] | Arrays
    output_name: bytes | None
    stamp: int
    progress: bool | None

    def __getstate__(self) -> dict[str, Any]:
        """Arrays in memory do not go along with a pickled report."""
        return self.__dict__ | ({"inputs": ()} if isinstance(self.inputs, list) else {})

    def __call__(self, first: Report, path: str) -> None:
        given = {name.replace("-", "_"): value for name, value in first["run"]["options"].items()}
        if "skip_existing" in given:
            raise Error('with skip_existing, only findings="FILE" keeps all findings', first)
        # A check usually finds the same, and writes nothing. But some rules depend on the output.
        attempts: dict[str, bytes | None] = {"check": None}
        if self.output_name:
            attempts[self.command] = os.path.join(
                os.fsencode(os.path.dirname(path)), self.output_name
            )
        for command, target in attempts.items():
            options = {
                name: value
                for name, value in given.items()
                if name not in NOT_REPEATED and command in OPTIONS[name][1]
            }
            pairs = option_pairs({**options, "findings": path})
            second, stamp = call_native(
                command, self.inputs, target, pairs, self.progress, STAMP | RANGES
            )
            # Arrays in memory have no time of change, but a change shows in their statistics.
            compared = (*COMPARED, "stats") if isinstance(self.inputs, list) else COMPARED
            if stamp == self.stamp and all(second[key] == first[key] for key in compared):
                return
            if stamp not in (0, self.stamp):
                break
        cause = second["message"] if second.verdict == "error" else "they have changed"
        raise Error(
            f"the report lacks some findings, and cannot read the inputs again: {cause}", first
        )
