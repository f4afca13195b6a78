"""Runs the program, and builds records with cshogi."""

import gzip
import io
import json
import os
import shutil
import subprocess
import tarfile
import zipfile
import zlib
from functools import cache
from pathlib import Path

import cshogi
import numpy as np
import pytest

from scripts import selfplay

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
BUILD = Path(os.environ.get("SHARDVET_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "shardvet"
SANITIZED = "SHARDVET_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()
HCPE = cshogi.HuffmanCodedPosAndEval
PSV = cshogi.PackedSfenValue
TIMEOUT = 120
CORPUS = Path(os.environ.get("SHARDVET_CORPUS") or "no-corpus").resolve()
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="SHARDVET_CORPUS names no corpus")


def run(*arguments, program=PROGRAM, env=None, **options):
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    environment = os.environ | (env or {})
    command = [program, *map(str, arguments)]
    result = subprocess.run(command, env=environment, timeout=TIMEOUT, check=False, **options)
    assert result.returncode in (0, 1, 2), result.stderr
    return result


def text(*arguments, **options):
    return run(*arguments, **options).stdout.decode()


def report(*arguments, status=0, **options):
    result = run(*arguments, "--json", **options)
    assert result.returncode == status, (result.stderr, result.stdout[:2000])
    document = json.loads(result.stdout)
    assert document.get("verdict", "pass") == ("pass", "fail", "error")[status]
    return document


def refusal(*arguments, **options):
    """The message of a job that could not be done, which must leave the folder as it was."""
    before = snapshot()
    message = report(*arguments, status=2, **options)["message"]
    assert snapshot() == before
    return message


def bad_disk(fault):
    return {
        "BAD_DISK": fault,
        "LD_PRELOAD": str(BUILD / "tests/libbad_disk.so"),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }


def snapshot(folder="."):
    paths = Path(folder).rglob("*")
    return {str(p.relative_to(folder)): p.read_bytes() if p.is_file() else None for p in paths}


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.tobytes())
    return path


def read(name):
    return Path(name).read_bytes()


def zstd(content):
    return subprocess.check_output(["zstd", "-q"], input=content)


def named_gzip(content):
    """A gzip member whose header has a name, which shows whether it was copied."""
    file = io.BytesIO()
    with gzip.GzipFile("original", "wb", 1, file, mtime=0) as member:
        member.write(content)
    return file.getvalue()


def only_member(packed):
    """The content of a gzip that must be one member, with nothing after it."""
    inflater = zlib.decompressobj(31)
    content = inflater.decompress(packed)
    assert (inflater.eof, inflater.unused_data) == (True, b"")
    return content


def impure_gzips(content):
    """Gzips that yield all of the content, and must not be copied as they are."""
    whole, half = named_gzip(content), len(content) // 2
    return {
        "two members": named_gzip(content[:half]) + named_gzip(content[half:]),
        "empty first member": named_gzip(b"") + whole,
        "empty last member": whole + named_gzip(b""),
        "padding": whole + bytes(100),
        "garbage": whole + b"garbage",
        "no trailer": whole[:-8],
    }


def tar_of(members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def zip_of(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def found(document):
    return [(finding["record"], finding["rule"]) for finding in document["findings"]]


def without_run(document):
    return {key: value for key, value in document.items() if key != "run"}


@cache
def simd_levels():
    levels = ("portable", "avx2", "avx512")
    return [s for s in levels if run("check", DATA / "games.hcpe", "--simd", s).returncode == 0]


@cache
def played():
    return selfplay.play(40000, seed=1)


def good(count=1000, start=0):
    """Sound hcpe records. From 14,000 on they make more than one batch."""
    return played().take(range(start, start + count), mode="wrap")


def spoiled(count, indices):
    records = good(count)
    records["bestMove16"][list(indices)] = 0
    return records


def record(sfen, usi, score=0, result=cshogi.BLACK_WIN):
    """One hcpe record. The move is encoded by hand, as it need not be legal."""

    def square(name):
        return 9 * (int(name[0]) - 1) + "abcdefghi".index(name[1])

    origin = 81 + "PLNSBRG".index(usi[0]) if usi[1] == "*" else square(usi[:2])
    records = np.zeros(1, HCPE)
    cshogi.Board(sfen).to_hcp(records["hcp"][0])
    records["bestMove16"] = square(usi[2:4]) | origin << 7 | usi.endswith("+") << 14
    records["eval"] = score
    records["gameResult"] = result
    return records


def boards(records):
    board = cshogi.Board()
    for position in records["hcp"]:
        board.set_hcp(position)
        yield board


def peak_memory(*arguments):
    """GNU time starts the program, as a child of Python would inherit Python's peak."""
    if not shutil.which("time") or SANITIZED:
        pytest.skip("needs GNU time, and a build without sanitizers")
    command = ["time", "-f", "%M", "-o", "peak", PROGRAM, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, timeout=TIMEOUT)
    return int(read("peak")) << 10
