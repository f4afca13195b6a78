"""Small samples, cut at every length. The sanitizers' slower build takes every 13th."""

import gzip
import lzma
import random
import re
import shutil
import subprocess
from itertools import chain

import pytest
from safetensors.numpy import save

from scripts import chess_games, go_games
from scripts.selfplay import to_psv
from tests.e2e import chess_support, games
from tests.e2e.arrays import digits, idx, npy, npz
from tests.e2e.formats.arrays.test_tfrecord import framed
from tests.e2e.formats.go.test_leelazero import game as go_game
from tests.e2e.kinds import chunk, cifar, usi_lines
from tests.e2e.pictures import photo, saved
from tests.e2e.support import BUILD, DATA, SANITIZED, TIMEOUT, good, read, write, zip_of, zstd
from tests.fuzz.seeds import FLOODGATE, converted, short_tar

STEP = 13 if SANITIZED else 1
IMAGES, LABELS = digits(3, shape=(4, 4))


def entries():
    return [[entry] for entry in chess_support.entries()[20:23]]


def two_games():
    return [[games.of_moves(moves)] for moves in ("7g7f 3c3d 8h2b+", "2g2f 8c8d")]


def hcpe():
    return good(3, 40).tobytes()


# Each gives pieces between which alone a cut cannot be seen.
BINARY = {
    "a.hcpe": lambda: [row.tobytes() for row in good(3, 40)],
    "a.psv": lambda: [row.tobytes() for row in to_psv(good(3, 40))],
    "a.hcp": lambda: [row.tobytes() for row in good(3, 40)["hcp"]],
    "a.hcpe3": lambda: [games.as_bytes("hcpe3", game) for game in two_games()],
    "a.pack": lambda: [games.as_bytes("pack", game) for game in two_games()],
    "chess.bin": lambda: map(chess_games.to_bin, entries()),
    "a.bf": lambda: map(chess_games.to_bullet, entries()),
    "a.binpack": lambda: [chess_games.to_binpack([game[:9]]) for game in chess_support.games()[:2]],
    "training.1.gz": lambda: [gzip.compress(chunk(1)[: 2 * 8356])],
    "train.0": lambda: [record.binary() for record in go_game(1, 1)],
    "a.npy": lambda: [npy(IMAGES)],
    "a.npz": lambda: [read(npz("b.npz", x=IMAGES, y=LABELS))],
    "katago.npz": lambda: [
        zip_of(
            {
                f"{name}.npy": npy(array)
                for name, array in go_games.katago_rows(
                    go_games.play(random.Random(0), 9, 9, 1), 9
                ).items()
            }
        )
    ],
    "a.safetensors": lambda: [save({"x": IMAGES, "label": LABELS})],
    "a-idx3-ubyte": lambda: [idx(IMAGES)],
    "data_batch_1.bin": lambda: [cifar([0])],
    "a.tfrecord": lambda: framed({"x": [i, 7], "label": [i]} for i in range(3)),
    "a.hcpe.gz": lambda: [gzip.compress(hcpe())] * 2,
    "a.hcpe.zst": lambda: [zstd(hcpe())] * 2,
    "a.hcpe.xz": lambda: [lzma.compress(hcpe())] * 2,
    "a.zip": lambda: [zip_of({"a.hcpe": hcpe(), "b.hcpe": hcpe()})],
    **{
        f"cats/a.{extension}": lambda kind=kind: [saved(photo(8, 8), kind)]
        for extension, kind in (
            ("png", "PNG"),
            ("jpg", "JPEG"),
            ("webp", "WEBP"),
            ("tif", "TIFF"),
            ("bmp", "BMP"),
            ("ppm", "PPM"),
        )
    },
}


def passing_lengths(path, argument):
    command = [BUILD / "tests/cut_everywhere", path, argument, str(STEP)]
    return sorted(map(int, subprocess.check_output(command, timeout=TIMEOUT).split()))


def cut(name, content):
    lengths = passing_lengths(write(f"in/{name}", content), "in")
    assert lengths[-1] == len(content)
    return lengths


@pytest.mark.parametrize("name", BINARY)
def test_a_binary_file_passes_only_between_its_records(name):
    pieces = list(BINARY[name]())
    ends = {sum(map(len, pieces[: count + 1])) for count in range(len(pieces))}
    assert set(cut(name, b"".join(pieces))) <= ends


@pytest.mark.parametrize(
    "members",
    [{"a.hcpe": hcpe, "b.hcpe": hcpe}, {"0.npy": lambda: npy(IMAGES), "0.cls": lambda: b"0"}],
)
def test_a_tar_passes_only_with_all_of_its_members(members):
    content = short_tar({name: make() for name, make in members.items()})
    assert cut("a.tar", content)[0] > len(content) - 1024


def test_a_shard_and_its_manifest():
    for name in ("shard-00000.safetensors", "manifest.json"):
        shutil.copytree(DATA / "version-1/games", "in", dirs_exist_ok=True)
        whole = len(
            read(f"in/{name}").rstrip(b"\n") if name.endswith("json") else read(f"in/{name}")
        )
        assert passing_lengths(f"in/{name}", "in")[0] >= whole


def ends_after(*words):
    return lambda head: head.rstrip().endswith(words)


TEXT = {
    "a.plain": (lambda: chess_games.to_plain(chain(*entries())), ends_after(b"\ne")),
    "b.plain": (lambda: converted(to_psv(good(2, 40)), "a.psv", "a.plain"), ends_after(b"\ne")),
    "a.usi": (lambda: usi_lines([0, 11]), ends_after(b"startpos", b"moves", b"f", b"d", b"5h")),
    "a.bullet.txt": (
        lambda: chess_games.to_bullet_text(chain(*entries())),
        lambda head: head.rstrip().split(b"\n")[-1].count(b"|") == 2,
    ),
    "a.csv": (
        lambda: b'a,b,label\n1.5,"2",0\n3,4.25,1\n',
        lambda head: head.rstrip().split(b"\n")[-1].count(b",") == 2 and not head.endswith(b","),
    ),
    "a.csa": (
        lambda: FLOODGATE,
        lambda head: re.search(rb"[\n,]([+-]|[+-]\d{4}[A-Z]{2}|T\d+|%[A-Z]+|/|'.*)[,\n]?$", head),
    ),
    "train.0": (
        lambda: "".join(
            f"{line}\n" for record in go_game(1, 1) for line in record.lines()
        ).encode(),
        ends_after(b"\n1", b"\n-1"),
    ),
}


@pytest.mark.parametrize("name", TEXT)
def test_text_passes_only_where_a_record_can_end(name):
    make, can_end = TEXT[name]
    content = make()
    assert [
        content[:length][-30:] for length in cut(name, content) if not can_end(content[:length])
    ] == []
