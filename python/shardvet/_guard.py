"""Checks the batches of any loader before a training step gets them."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Generic, TypeVar

from shardvet._library import native
from shardvet._memory import arrays_of
from shardvet._options import option_pairs
from shardvet._report import DataError, Report

Batch = TypeVar("Batch")


def first_fault(number: int, report: Report) -> str:
    for finding in report.findings:
        if finding.severity == "error":
            row = "" if finding.record is None else f", row {finding.record}"
            others = f" ({report.bad} rows are bad)" if report.bad > 1 else ""
            return f"batch {number}{row}: {finding.message} [{finding.rule}]{others}"
    return f"batch {number}: {report['reason']}"


class Guard(Generic[Batch]):
    """What `guard` returns. Each iteration iterates over the loader again."""

    def __init__(self, loader: Iterable[Batch], skip: bool, options: Mapping[str, object]) -> None:
        self.loader = loader
        self.skipped = 0
        self._skips = skip
        self._pairs = option_pairs(options)
        native.guard_open(self._pairs)  # A wrong option raises now, and not at the first batch.

    def __len__(self) -> int:
        if not isinstance(self.loader, Sized):
            raise TypeError("the guarded loader has no length")
        return len(self.loader)

    def __iter__(self) -> Iterator[Batch]:
        handle = native.guard_open(self._pairs)
        first_error, has_yielded = None, False
        for number, batch in enumerate(self.loader):
            failure = native.guard_check(handle, arrays_of(batch))
            if failure is None:
                has_yielded = True
                yield batch
                continue
            report = Report(failure[0].decode(), failure[1].decode(errors="replace"))
            if report.verdict == "error":
                report.raise_for_errors()
            error = DataError(first_fault(number, report), report)
            error.batch = number
            if not self._skips:
                raise error
            self.skipped += 1
            first_error = first_error or error
            warnings.warn(f"skipped {error}", stacklevel=2)
        if first_error and not has_yielded:
            raise first_error


def run_guard(loader: Iterable[Batch], skip: bool | None, **options: object) -> Guard[Batch]:
    """Takes all the arguments of `guard` in _commands.py."""
    return Guard(loader, bool(skip), options)
