"""What a command gives back, and the exceptions."""

import copy
import json
import os
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from shardvet._findings import BadPlaces, Entry, Finding, FindingsFile, finding_of, input_name
from shardvet._options import StrPath

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Reads a report's inputs again, and writes all findings and SV_EXTRA_RANGES to the given path,
# which is in a temporary folder. It raises Error if the inputs have changed. It is pickled with
# the report.
Reread = Callable[["Report", str], None]


class Report:
    """The JSON report's fields as attributes, or by key. `str` gives the text for people."""

    def __init__(
        self, document: str, text: str, *, page: str | None = None, reread: Reread | None = None
    ) -> None:
        self._document: dict[str, Any] = json.loads(document)
        self._text = text
        self._page = page
        self._reread = reread
        self._reread_findings: FindingsFile | None = None
        self._bad_places: BadPlaces | None = None
        given = self._document.get
        self.verdict: str = self._document["verdict"]
        self.records: int = given("records", 0)
        self.games: int = given("games", 0)
        self.bad: int = given("bad", 0)
        self.warned: int = given("warned", 0)
        self.filtered: int = given("filtered", 0)
        self.written: int = given("written", 0)
        self.skipped: int = given("skipped", 0)
        self.lost_bytes: int = given("lost_bytes", 0)
        self.rules: dict[str, dict[str, int]] = given("rules", {})
        self.inputs: list[dict[str, Any]] = given("inputs", [])
        self.notes: list[str] = given("notes", [])
        self.stats: dict[str, Any] = given("stats", {})
        self.findings: list[Finding] = list(map(finding_of, given("findings", [])))
        written = given("run", {}).get("options", {}).get("findings", "-")
        is_plain = written != "-" and not written.lower().endswith((".gz", ".zst", ".zstd", ".xz"))
        self._written_findings = FindingsFile(os.path.abspath(written)) if is_plain else None

    @property
    def ok(self) -> bool:
        return self.verdict == "pass"

    def raise_for_errors(self) -> "Report":
        """Raises DataError if the data failed, and otherwise returns the report."""
        if self.verdict == "error":
            raise Error(self._document["message"], self)
        if not self.ok:
            raise DataError(self._text.rstrip(), self)
        return self

    def all_findings(self) -> Iterator[Finding]:
        """Iterates over every finding, where `findings` has only the first 100.

        If there are more, the inputs are read again, once. It raises Error if they have changed or
        cannot be read twice, unless the job wrote the findings with `findings="FILE"`.
        """
        entries = self._entries_at_hand(("errors", "warnings"))
        return self._findings_in(self._entries_reread() if entries is None else entries)

    def bad_files(self) -> list[str]:
        """Lists, in sorted order, each file that has a bad record or cannot be read.

        A file in an archive is named ARCHIVE/MEMBER, and an image in a table as the table names it.
        It may read the inputs again, as `all_findings` does.
        """
        if (
            self.verdict != "error"
            and self.stats
            and "arrays" not in self.stats
            and all(source["format"] != "shards" for source in self.inputs)
        ):
            # Each input is one file, so its count is enough.
            return sorted({input_name(source) for source in self.inputs if source["bad"]})
        return sorted(self._places(with_records=False).files)

    def bad_records(
        self, file: StrPath | None = None, *, split: str | None = None
    ) -> "NDArray[np.int64]":
        """Returns the sorted numbers of all bad records, as for `numpy.delete`.

        Each input and each split counts from 0, so if there are several, `file` and `split` must
        choose one. It may read the inputs again, as `all_findings` does.
        """
        import numpy as np

        name = self._input_named(file, split)
        places = self._places(with_records=True)
        if not places.are_placed:
            raise Error(
                "the findings do not tell which input a record is in; check each input alone",
                self,
            )
        splits = places.records.get(name, {})
        if split is None and any(splits) and len(self._splits()) > 1:
            raise ValueError(f"{name!r} has splits, so choose one of {self._splits()} with split=")
        chosen = [
            numbers for own, numbers in splits.items() if split is None or own in (split, None)
        ]
        return np.unique(np.concatenate([np.empty(0, np.int64), *chosen], dtype=np.int64))

    def _splits(self) -> list[str]:
        return [split["name"] for split in self._document.get("dataset", {}).get("splits", [])]

    def _input_named(self, file: StrPath | None, split: str | None) -> str:
        names = [input_name(source) for source in self.inputs]
        if split is not None and split not in self._splits():
            raise ValueError(f"there is no split {split!r}; the splits are {self._splits()}")
        if file is not None:
            wanted = os.path.normpath(os.fsdecode(file))
            chosen = [name for name in names if os.path.normpath(name) == wanted]
        elif split is not None and len(names) > 1:
            chosen = [name for name in names if os.path.basename(name) == split]
        else:
            chosen = names
        if len(chosen) != 1:
            more = f" and {len(names) - 5} more" if len(names) > 5 else ""
            raise ValueError(
                f"choose one input with file= or split=; the inputs are {names[:5]}{more}"
            )
        return chosen[0]

    def _findings_in(self, entries: Iterable[Entry]) -> Iterator[Finding]:
        """This is a method so that the iterator keeps the report, and its file, alive."""
        yield from (finding_of(entry) for entry in entries if "rule" in entry)

    def _entries_at_hand(self, severities: tuple[str, ...]) -> Iterable[Entry] | None:
        """Returns all findings of these severities, or None if that needs the inputs again."""
        if self.verdict == "error":
            raise Error("the job could not be done, so its findings are incomplete", self)
        listed: list[Entry] = self._document.get("findings", [])
        total = sum(counts[severity] for counts in self.rules.values() for severity in severities)
        if total == sum(f"{entry['severity']}s" in severities for entry in listed):
            return listed
        files = (self._reread_findings, self._written_findings)
        return next((file for file in files if file and file.is_intact()), None)

    def _entries_reread(self) -> FindingsFile:
        import tempfile

        if self._reread_findings and self._reread_findings.is_intact():
            return self._reread_findings
        if not self._reread:
            raise Error(
                "the report is incomplete, and cannot read its inputs again; run shardvet.check "
                'on files, or give findings="FILE" to a job that reads a pipe',
                self,
            )
        with tempfile.TemporaryDirectory(dir=self["run"]["options"].get("temp-dir")) as folder:
            path = os.path.join(folder, "findings.jsonl")
            self._reread(self, path)
            # The file lives on without a name, so nothing is left even if the process is killed.
            descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, descriptor)
        self._reread_findings = FindingsFile(f"/proc/self/fd/{descriptor}")
        return self._reread_findings

    def _places(self, with_records: bool) -> BadPlaces:
        if self._bad_places:
            return self._bad_places
        entries = self._entries_at_hand(("errors",))
        places = None if entries is None else BadPlaces(self.inputs, entries)
        if places and not places.has_every_record():
            if not with_records:
                return places
            places = None
        self._bad_places = places or BadPlaces(self.inputs, self._entries_reread())
        return self._bad_places

    def to_dict(self) -> dict[str, Any]:
        """The whole JSON report, which can be stored as a baseline."""
        return copy.deepcopy(self._document)

    def __getitem__(self, key: str) -> Any:
        return self._document[key]

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<shardvet.Report {self.verdict}: {self.bad} of {self.records} records bad>"

    def _repr_html_(self) -> str:
        """Shows the page in a frame, so that its style stays apart from the notebook's.

        The text follows for viewers that remove frames.
        """
        from html import escape

        text = f"<pre>{escape(self._text)}</pre>"
        if self._page is None:
            return text
        return (
            f'<iframe title="shardvet report" sandbox="" srcdoc="{escape(self._page)}" '
            'style="width:100%;height:32em;border:0;resize:vertical"></iframe>'
            f"<details><summary>The report as text</summary>{text}</details>"
        )


class Error(Exception):
    """The job could not be done. `report` is None for the loader's errors."""

    __module__ = "shardvet"

    def __init__(self, message: str, report: Report | None = None) -> None:
        super().__init__(message)
        self.report = report


class DataError(Error):
    """The data failed. If `guard` raised this, `batch` is the batch's number in its epoch."""

    __module__ = "shardvet"
    batch: int | None = None


class DroppedRecordsWarning(UserWarning):
    """`clean` or `convert` left out records that no option asked it to leave out."""

    __module__ = "shardvet"
