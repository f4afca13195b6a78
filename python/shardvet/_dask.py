"""Does the work of shardvet.dask."""

import json
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from shardvet._library import native
from shardvet._options import Paths, StrPath, path_list
from shardvet._progress import Progress, ProgressChoice, progress_callback
from shardvet._report import Error, Report
from shardvet._run import run, warn_of_drops

try:
    from distributed import Client, get_client
except ImportError:
    raise ImportError("shardvet.dask needs Dask: pip install 'dask[distributed]'") from None

__all__ = ["Client", "run_check", "run_convert"]

FOR_MERGE_ALONE = ("baseline", "drift", "min_records", "junit", "html", "force")
FOR_BOTH = ("config", "max_bad")
PATH_OPTIONS = ("config", "class_names", "labels_file", "masks", "root", "temp_dir")
PROGRESS_SECONDS = 0.1


def run_check(paths: Paths, **keywords: Any) -> Report:
    job = Job(paths, **keywords)
    with tempfile.TemporaryDirectory() as folder:
        reports = [Path(folder, f"{index}.json") for index in range(job.parts)]
        for path, document in zip(reports, job.run(check_part, None), strict=True):
            path.write_text(json.dumps(document))
        return run("merge", reports, None, job.merge_options)


def run_convert(paths: Paths, output: StrPath, **keywords: Any) -> Report:
    job = Job(paths, **keywords)
    target = Path(os.fsdecode(output)).absolute()
    vet_output(target, job.inputs, keywords)
    with tempfile.TemporaryDirectory(
        prefix=f"{target.name}.parts-", dir=target.parent, ignore_cleanup_errors=True
    ) as folder:
        job.run(convert_part, folder)
        folders = [Path(folder, str(index)) for index in range(job.parts)]
        report = run("merge", folders, output, job.merge_options, job.progress)
    warn_of_drops(report, output)
    return report


def vet_output(target: Path, inputs: list[bytes], options: Mapping[str, object]) -> None:
    """Merge would refuse most of this too, but only after all the work."""
    formats = json.loads(native.run("formats", (), None, [], None, 0)[0])["formats"]
    extensions = {extension for format in formats for extension in format["extensions"]}
    if options.get("to") not in (None, "shards") or extensions & set(target.suffixes):
        raise ValueError("parts are merged as shards; convert those to another format afterwards")
    if not target.parent.is_dir():
        raise Error(f"{target}: the folder for it does not exist")
    if any(target.resolve().is_relative_to(Path(os.fsdecode(path)).resolve()) for path in inputs):
        raise Error(f"{target} lies inside an input; write it somewhere else")
    if target.exists() and not options.get("force") and (target.is_file() or any(target.iterdir())):
        raise Error(f"{target} exists; force=True replaces it")


class Job:
    def __init__(
        self,
        paths: Paths,
        client: Client | None,
        parts: int | None,
        progress: ProgressChoice,
        **options: object,
    ) -> None:
        options = {name: value for name, value in options.items() if value is not None}
        self.progress = progress
        self.client = client or get_client()
        self.parts: int = sum(self.client.nthreads().values()) or 1 if parts is None else parts
        if self.parts < 1:
            raise ValueError("parts must be 1 or more")
        # A worker has a working folder of its own.
        self.inputs = [os.path.abspath(path) for path in path_list(paths)]
        self.merge_options = {n: v for n, v in options.items() if n in FOR_MERGE_ALONE + FOR_BOTH}
        self.part_options: dict[str, object] = {"threads": 1}
        for name, value in options.items():
            if name in PATH_OPTIONS and isinstance(value, Iterable | os.PathLike):
                value = [os.path.abspath(path) for path in path_list(value)]
            if name not in FOR_MERGE_ALONE:
                self.part_options[name] = value

    def run(self, task: Callable[..., Any], folder: str | None) -> list[Any]:
        """Dask runs a part again if its worker dies."""
        futures = [
            self.client.submit(
                task,
                self.inputs,
                folder and os.path.join(folder, str(index)),
                {**self.part_options, "part": f"{index}/{self.parts}"},
                pure=False,
            )
            for index in range(self.parts)
        ]
        try:
            with progress_callback(self.progress) as callback:
                if callback:
                    follow(futures, callback)
            return list(self.client.gather(futures))
        finally:
            self.client.cancel(futures)


def follow(futures: list[Any], callback: Callable[[Progress], object]) -> None:
    """Reports the parts that have ended, until all have or one raises."""
    started = time.monotonic()
    waiting, records = set(futures), 0
    while waiting:
        time.sleep(PROGRESS_SECONDS)
        done = {future for future in waiting if future.done()}
        records += sum(future.result()["records"] for future in done)
        waiting -= done
        callback(Progress(records, 0, 1 - len(waiting) / len(futures), time.monotonic() - started))


def check_part(inputs: list[bytes], _output: None, options: dict[str, object]) -> dict[str, Any]:
    return run("check", inputs, None, options).to_dict()


def convert_part(inputs: list[bytes], output: str, options: dict[str, object]) -> dict[str, Any]:
    report = run("convert", inputs, output, {**options, "resume": True, "force": True})
    return {"records": report.records}
