"""What a command gives back, and the exceptions."""

import copy
import json
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One fault. `record` is None if it concerns a whole file or dataset."""

    path: str
    record: int | None
    offset: int | None
    rule: str
    severity: str
    message: str
    member: str | None = None
    split: str | None = None
    game: int | None = None
    ply: int | None = None
    line: int | None = None


class Report:
    """The JSON report's fields as attributes, or by key. `str` gives the text for people."""

    def __init__(self, document: str, text: str) -> None:
        self._document: dict[str, Any] = json.loads(document)
        self._text = text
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
        self.findings: list[Finding] = [
            Finding(**{field.name: finding.get(field.name) for field in fields(Finding)})
            for finding in given("findings", [])
        ]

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
