"""A file of any format, made of chosen units: different records, or in a format of games, games."""

import gzip
import io
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import chess
import numpy as np

from scripts import chess_games, lc0_chunks
from scripts.selfplay import to_psv
from tests.e2e import chess_support, games
from tests.e2e.arrays import digits, idx, npy
from tests.e2e.formats.arrays.test_tfrecord import framed
from tests.e2e.formats.go.test_leelazero import game as go_game
from tests.e2e.support import good, read, tar_of, write, zip_of

UNITS = 20
IMAGES, LABELS = digits(UNITS, shape=(32, 32, 3))


def members_of(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        return [(member.name, archive.extractfile(member).read()) for member in archive]


def arrays_of(content):
    return {name: array.tolist() for name, array in np.load(io.BytesIO(content)).items()}


@dataclass(frozen=True)
class Kind:
    extension: str
    content: Callable
    meaning: Callable = bytes  # What two files must agree in.

    def write(self, stem, units):
        return write(stem + self.extension, self.content(list(units)))

    def holds(self, stem, units):
        return self.meaning(read(stem + self.extension)) == self.meaning(self.content(list(units)))


def positions(units):
    return good(UNITS, 20)[units]


def entries(units):
    return [chess_support.entries()[20 + unit] for unit in units]


def shogi_games(kind):
    return lambda units: games.as_bytes(kind, [games.played()[unit] for unit in units])


def usi_lines(units):
    files = ((unit % 9 + 1, unit // 9 + 1) for unit in units)
    return "".join(f"startpos moves {a}g{a}f {b}c{b}d 5i5h\n" for a, b in files).encode()


@cache
def chunk(unit):
    boards = lc0_chunks.play(int(unit), 6, chess.STARTING_FEN, "")
    return lc0_chunks.as_version(lc0_chunks.encode(boards, int(unit), 1), 6).tobytes()


def chunks(units):
    return [(f"training.{i:02}.gz", gzip.compress(chunk(unit))) for i, unit in enumerate(units)]


def go_text(units):
    lines = (line for unit in units for record in go_game(unit, 3) for line in record.lines())
    return gzip.compress("".join(f"{line}\n" for line in lines).encode())


def table(units):
    rows = (f"{unit / 7},{unit * unit},{LABELS[unit]}\n" for unit in units)
    return "".join(["a,b,label\n", *rows]).encode()


def samples(units):
    members = {}
    for unit in units:
        key = f"{unit}" if f"{unit}.npy" not in members else f"{unit}-{len(members)}"
        members |= {f"{key}.npy": npy(IMAGES[unit]), f"{key}.cls": b"%d" % LABELS[unit]}
    return tar_of(members)


def cifar(units):
    return b"".join(bytes([LABELS[u]]) + IMAGES[u].transpose(2, 0, 1).tobytes() for u in units)


KINDS = {
    "hcpe": Kind(".hcpe", lambda units: positions(units).tobytes()),
    "psv": Kind(
        ".psv.gz", lambda u: gzip.compress(to_psv(positions(u)).tobytes()), gzip.decompress
    ),
    "hcpe3": Kind(".hcpe3", shogi_games("hcpe3")),
    "pack": Kind(".pack", shogi_games("pack")),
    "usi": Kind(".usi", usi_lines),
    "chess-bin": Kind(".bin", lambda units: chess_games.to_bin(entries(units))),
    "chess-plain": Kind(".plain", lambda units: chess_games.to_plain(entries(units))),
    "bullet": Kind(".bf", lambda units: chess_games.to_bullet(entries(units))),
    "binpack": Kind(
        ".binpack",
        lambda units: chess_games.to_binpack(chess_support.games()[unit][:30] for unit in units),
    ),
    "lc0": Kind(
        ".tar",
        lambda units: tar_of(dict(chunks(units))),
        lambda content: [gzip.decompress(data) for _, data in members_of(content)],
    ),
    "leelazero": Kind(".0.gz", go_text, gzip.decompress),
    "npy": Kind(".npy", lambda units: npy(IMAGES[units])),
    "npz": Kind(
        ".npz", lambda u: zip_of({"x.npy": npy(IMAGES[u]), "y.npy": npy(LABELS[u])}), arrays_of
    ),
    "idx": Kind(".idx", lambda units: idx(IMAGES[units, :, :, 0])),
    "cifar10": Kind("_batch.bin", cifar),
    "csv": Kind(".csv", table),
    "tfrecord": Kind(
        ".tfrecord", lambda u: b"".join(framed({"x": [i, 7], "label": [i % 3]} for i in u))
    ),
    "webdataset": Kind(".tar", samples, lambda c: [data for _, data in members_of(c)]),
}
