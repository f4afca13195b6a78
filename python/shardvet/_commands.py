"""The program's commands. Each releases the GIL, and stops at Ctrl-C with no output left.

Options are the program's, with `_` for `-`. A wrong one raises ValueError, and a job that cannot be
done raises Error. Bad data raises nothing until `raise_for_errors` is called.
"""

import os
from collections.abc import Mapping

from shardvet._library import native
from shardvet._memory import arrays_of, holds_data
from shardvet._options import Paths, StrPath, command_pairs, path_list
from shardvet._report import Report


def run(
    command: str, paths: Paths, output: StrPath | None, options: Mapping[str, object]
) -> Report:
    target = None if output is None else os.fsencode(output)
    inputs = arrays_of(paths) if command == "check" and holds_data(paths) else path_list(paths)
    document, text = native.run(command, inputs, target, command_pairs(command, options))
    report = Report(document.decode(), text.decode(errors="replace"))
    return report.raise_for_errors() if report.verdict == "error" else report


def check(paths: Paths, **options: object) -> Report:
    """Reads everything, and changes nothing."""
    return run("check", paths, None, options)


def clean(paths: Paths, output: StrPath, **options: object) -> Report:
    """Writes the good records in their own format."""
    return run("clean", paths, output, options)


def convert(paths: Paths, output: StrPath, **options: object) -> Report:
    """Writes the good records as shards, or in the format of `to` or of the output's extension."""
    return run("convert", paths, output, options)


def init(paths: Paths, output: StrPath | None = None, **options: object) -> Report:
    """If the data passes, writes a config (by default shardvet.ini) and a baseline beside it."""
    return run("init", paths, output, options)


def merge(parts: Paths, output: StrPath | None = None, **options: object) -> Report:
    """Joins the JSON reports or the shard folders of jobs that had the option `part`."""
    return run("merge", parts, output, options)
