"""Findings, files of them, and the files and records that they make bad."""

import json
import os
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any

# A finding or an input, as the JSON has it. A line of a file of findings may also be a range of
# bad records, which has `records` and no rule.
Entry = dict[str, Any]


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


FIELDS = tuple(field.name for field in fields(Finding))


def finding_of(entry: Entry) -> Finding:
    values: Entry = {name: entry.get(name) for name in FIELDS}
    return Finding(**values)


class FindingsFile:
    """Remembers a plain file of findings, and notices if it is changed or removed."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.identity = self.current_identity()

    def current_identity(self) -> tuple[int, ...] | None:
        if not os.path.isfile(self.path):
            return None
        status = os.stat(self.path)
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns

    def is_intact(self) -> bool:
        return self.identity is not None and self.identity == self.current_identity()

    def __iter__(self) -> Iterator[Entry]:
        with open(self.path, encoding="utf-8") as lines:
            yield from map(json.loads, lines)


def real_name(name: str) -> str:
    """Restores the bytes that are not UTF-8, which the JSON spells as \\xNN."""
    if "\\x" not in name or os.path.lexists(name):
        return name
    return re.sub(r"\\x([89a-fA-F][0-9a-fA-F])", lambda byte: chr(0xDC00 + int(byte[1], 16)), name)


def input_name(entry: Entry) -> str:
    path = entry["path"]
    return real_name(os.path.join(path, entry["member"]) if "member" in entry else path)


class BadPlaces:
    """Sorts errors by the input that numbers their records, and by the file that holds them."""

    def __init__(self, inputs: list[Entry], entries: Iterable[Entry]) -> None:
        self.inputs = {(entry["path"], entry.get("member", "")): entry for entry in inputs}
        # The numbers of the bad records, by the input's name and the split.
        self.records: dict[str, dict[str | None, array[int]]] = defaultdict(dict)
        self.files: set[str] = set()
        # False if a record belongs to no known input.
        self.are_placed = True
        whole = set()
        have_members = set()
        previous = None
        for entry in entries:
            if entry.get("severity", "error") != "error":
                continue
            place = entry["path"], entry.get("member", "")
            if place != previous:
                previous = place
                source = self.input_of(*place)
                name = input_name(source) if source else None
                member = self.member_file(entry, source)
            if member:
                self.files.add(member)
                have_members.add(name)
            elif name and source and source["bad"]:
                whole.add(name)
            if entry["record"] is not None and name:
                numbers = self.records[name].setdefault(entry.get("split"), array("q"))
                if not numbers or numbers[-1] != entry["record"]:
                    numbers.extend(
                        range(entry["record"], entry["record"] + entry.get("records", 1))
                    )
            self.are_placed &= entry["record"] is None or name is not None
        # An error about the dataset names its first input, which may be a folder of good files.
        self.files |= whole - have_members

    def input_of(self, path: str, member: str) -> Entry | None:
        """The member may be the input itself, or a file in one of its folders."""
        while member and (path, member) not in self.inputs:
            member = member.rpartition("/")[0]
        return self.inputs.get((path, member))

    @staticmethod
    def member_file(entry: Entry, source: Entry | None) -> str | None:
        """Returns the file of an error, unless that is the whole input or a folder."""
        member: str | None = entry.get("member")
        if not member or f"/{entry['path']}".endswith(f"/{member}"):
            return None
        if source and source.get("member") == member:
            return None
        if "line" in entry:  # A table lists the file.
            return real_name(member)
        name = input_name(entry)
        is_folder = entry["record"] is None and (
            entry["rule"] == "empty-folder" or os.path.isdir(name)
        )
        return None if is_folder else name

    def has_every_record(self) -> bool:
        """A finding about a game or a shard gives only one of the records that it makes bad."""
        for source in self.inputs.values():
            splits = self.records.get(input_name(source), {}).values()
            if splits and sum(map(len, splits)) != source["bad"]:
                return False
        return True
