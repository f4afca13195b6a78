"""Makes a case's input once, and keeps it in the work folder."""

import json
import shutil
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from bench.measure import Program, empty

ROOT = Path(__file__).resolve().parents[1]
MATRIX = ("check", "clean", "convert", "shard-check", "loader", "detect")


@dataclass(frozen=True)
class Peer:
    name: str
    # Takes the input and a folder for outputs. Returns the records that it read, or None for all.
    run: Callable[[Path, Path], int | None]
    target: float | None = None
    # A slow peer always reads the small input, and only its rate is compared.
    is_slow: bool = False


@dataclass(frozen=True)
class Case:
    """One kind of input. A format has one case or several."""

    name: str
    format: str
    megabytes: float
    make: Callable[["Order"], Path]
    peers: Mapping[str, Peer] = field(default_factory=dict)  # By command.
    commands: tuple[str, ...] = MATRIX
    convert_options: Mapping[str, object] = field(default_factory=dict)
    is_compressed: bool = False
    options: Mapping[str, object] = field(default_factory=dict)  # Reading the input needs these.


@dataclass(frozen=True)
class Input:
    path: Path
    origin: str


class NoInputError(Exception):
    pass


@dataclass(frozen=True)
class Store:
    program: Program
    folder: Path
    corpus: Path | None

    def get(self, case: Case, size: int) -> Input:
        folder = self.folder / ("with-corpus" if self.corpus else "inputs") / f"{case.name}-{size}"
        note = folder / "made.json"
        if not note.exists():
            empty(folder)
            order = Order(self, folder, size)
            note.write_text(json.dumps([str(case.make(order)), order.origin]))
        path, origin = json.loads(note.read_text())
        return Input(Path(path), origin)


@dataclass
class Order:
    """A request for an input of about `size` bytes, to be made in `folder`."""

    store: Store
    folder: Path
    size: int
    origin: str = "generated"

    def real(self, pattern: str) -> list[Path]:
        """The corpus's files that match. If there are any, the input counts as real."""
        files = sorted(self.store.corpus.glob(pattern)) if self.store.corpus else []
        if files:
            self.origin = "real"
        return files

    def input_of(self, case: Case, size: int) -> Path:
        source = self.store.get(case, size)
        self.origin = source.origin
        return source.path

    def count(self, unit_size: int, least: int = 1, most: int = 2**62) -> int:
        return min(max(self.size // unit_size, least), most)

    def repeated(self, name: str, content: bytes, header: bytes = b"") -> Path:
        with (self.folder / name).open("wb") as file:
            file.writelines([header, *[content] * self.count(len(content))])
        return self.folder / name

    def copies(self, name: str, contents: list[bytes], least: int = 1) -> Path:
        """A folder that holds the contents in turn. `name` has {index}, and may have {label}."""
        total = index = 0
        while total < self.size or index < least:
            path = self.folder / "data" / name.format(index=index, label=index % 2)
            path.parent.mkdir(parents=True, exist_ok=True)
            total += path.write_bytes(contents[index % len(contents)])
            index += 1
        return self.folder / "data"

    def converted(self, source: Path, name: str, *options: object) -> Path:
        self.store.program.report("convert", source, "-o", self.folder / name, *options)
        return self.folder / name


def files_of(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


@cache
def seed_files(program: Program, corpus: Path | None) -> dict[str, Path]:
    """For each format, the largest file at hand that is detected as that format and passes."""
    roots = [ROOT / "tests/data", ROOT / "samples", *([corpus] if corpus else [])]
    files = (file for root in roots for file in files_of(root))
    seeds: dict[str, Path] = {}
    for file in sorted(files, key=lambda file: file.stat().st_size):
        done = subprocess.run(program.command("check", file), capture_output=True, check=False)
        if done.returncode == 0:
            seeds |= {entry["format"]: file for entry in json.loads(done.stdout)["inputs"]}
    return seeds


def from_seed(entry: dict[str, Any], relatives: list[Case], order: Order) -> Path:
    """Copies of a file that is at hand, or else of one that is converted from a related format."""
    name = entry["name"]
    seed = seed_files(order.store.program, order.store.corpus).get(name)
    for relative in [] if seed else relatives:
        source = order.input_of(relative, order.size // 100)
        try:
            (seed, *_) = files_of(order.converted(source, "seed" + extension(entry), "--to", name))
            break
        except RuntimeError:
            continue
    if not seed:
        raise NoInputError(f"{name} has no case in bench/cases.py, and no seed file")
    order.origin = "seed"
    for index in range(order.count(seed.stat().st_size, most=2000)):
        (order.folder / "data").mkdir(exist_ok=True)
        shutil.copyfile(seed, order.folder / "data" / f"{index}-{seed.name}")
    return order.folder / "data"


def extension(entry: dict[str, Any]) -> str:
    return str(next(iter(entry["extensions"]), ""))
