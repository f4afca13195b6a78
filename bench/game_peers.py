"""What people run on game records, as `Peer.run` wants it: cshogi, pgn-extract and NumPy."""

import shutil
import struct
import subprocess
from pathlib import Path
from typing import Any

import cshogi
import cshogi.CSA
import cshogi.dlshogi
import cshogi.KIF
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import curve_fit
from scipy.special import expit

from bench.array_peers import BATCH_SIZE
from bench.data import HCPE_SIZE
from bench.game_data import own_arrays
from bench.inputs import files_of
from scripts import own_games


def check_hcpe(source: Path, outputs: Path) -> int:
    records = np.fromfile(source, cshogi.HuffmanCodedPosAndEval)
    board = cshogi.Board()
    for position, move in zip(records["hcp"], records["bestMove16"].tolist(), strict=True):
        board.set_hcp(position)
        if not board.is_legal(board.move_from_move16(move)):
            raise ValueError("the benchmark's data has an illegal move")
    return len(records)


def decode(dtype: str, field: str, method: str, source: Path, outputs: Path) -> int:
    """Decodes each position with that method of cshogi's board, and tests no move."""
    positions = np.fromfile(source, getattr(cshogi, dtype))[field]
    set_position = getattr(cshogi.Board(), method)
    for position in positions:
        set_position(position)
    return len(positions)


def replay_hcpe3(source: Path, outputs: Path) -> int:
    """Checks every played move and candidate of an hcpe3 file."""
    content = source.read_bytes()
    board = cshogi.Board()
    is_legal, widen = board.is_legal, board.move_from_move16
    at = records = 0
    while at < len(content):
        board.set_hcp(np.frombuffer(content, np.uint8, 32, at).copy())
        (plies,) = struct.unpack_from("<H", content, at + 32)
        at += 36
        for _ in range(plies):
            played, _, count = struct.unpack_from("<HhH", content, at)
            listed = struct.unpack_from(f"<{2 * count}H", content, at + 6)
            at += 6 + 4 * count
            for move in (played, *listed[::2]):
                if not is_legal(widen(move)):
                    raise ValueError("the benchmark's data has an illegal move")
            board.push_move16(played)
        records += plies
    return records


def parse_csa(source: Path, outputs: Path) -> int:
    return sum(len(game.moves) for game in cshogi.CSA.Parser.parse_file(str(source)))


def parse_kif(source: Path, outputs: Path) -> int:
    return sum(len(cshogi.KIF.Parser.parse_file(str(file)).moves) for file in files_of(source))


def check_pgn(source: Path, outputs: Path) -> None:
    """Debian keeps pgn-extract among its games. With -r it only checks."""
    program = shutil.which("pgn-extract") or "/usr/games/pgn-extract"
    subprocess.run([program, "-r", "--quiet", source], stderr=subprocess.DEVNULL, check=True)


def check_own_struct(source: Path, outputs: Path) -> None:
    records = np.memmap(source, own_games.as_records(own_arrays(1)).dtype, "r")
    for first in range(0, len(records), 2048):
        part = np.asarray(records[first : first + 2048])
        policy, legal, action = part["pi"], part["legal_moves"], part["action"]
        is_sound = (np.abs(policy.sum(1) - 1) <= 0.02) & (policy >= 0).all(1) & legal.any(1)
        is_sound &= ~((policy > 0) & ~legal).any(1) & (np.abs(part["z"]) <= 1)
        assert (is_sound & legal[np.arange(len(part)), action] & (action >= 0)).all()


def replay_usi(source: Path, outputs: Path) -> None:
    board = cshogi.Board()
    for line in source.read_text().splitlines():
        board.set_position(line.removeprefix("position "))


def dedupe(source: Path, outputs: Path) -> int:
    """Sorts the records in memory as raw bytes, and checks nothing."""
    records = np.fromfile(source, f"V{HCPE_SIZE}")
    np.unique(records).tofile(outputs / "out.hcpe")
    return len(records)


def features(source: Path, outputs: Path) -> int:
    records = np.fromfile(source, cshogi.HuffmanCodedPosAndEval)
    first = np.zeros((BATCH_SIZE, 62, 9, 9), np.float32)
    second = np.zeros((BATCH_SIZE, 57, 9, 9), np.float32)
    board = cshogi.Board()
    for index, position in enumerate(records["hcp"]):
        board.set_hcp(position)
        row = index % BATCH_SIZE
        cshogi.dlshogi.make_input_features(board, first[row], second[row])
    return len(records)


def results_of(records: NDArray[Any]) -> NDArray[Any]:
    winners = records["gameResult"]
    return np.where(winners == cshogi.DRAW, 0.5, winners == 1 + (records["hcp"][:, 0] & 1))


def average(source: Path, outputs: Path) -> None:
    """Averages the values and the results, but not the policies, and writes no shards."""
    records = np.fromfile(source, cshogi.HuffmanCodedPosAndEval)
    positions = np.ascontiguousarray(records["hcp"]).view("V32").ravel()
    _, firsts, groups = np.unique(positions, return_index=True, return_inverse=True)
    sums = [np.bincount(groups, one) for one in (expit(records["eval"] / 756), results_of(records))]
    np.savez(outputs / "means.npz", records[firsts], np.array(sums) / np.bincount(groups))


def fit_scores(source: Path, outputs: Path) -> None:
    """Only fits, and writes nothing."""
    records = np.fromfile(source, cshogi.HuffmanCodedPosAndEval)
    curve_fit(lambda x, a: expit(x / a), records["eval"], results_of(records), p0=[300])
