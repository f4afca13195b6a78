"""Inputs of shogi, chess and Go. A small input takes few games, so that it is quick to make."""

import gzip
import io
import random
import tarfile
from functools import cache, partial
from pathlib import Path
from typing import Any

import chess
import cshogi
import numpy as np

from bench import data, dataset
from bench.harness import MB
from bench.inputs import Case, Order, files_of
from scripts import chess_games, chess_records, games, go_games, lc0_chunks, own_games, selfplay

MOST_CANDIDATES = 60
SEED = 1


@cache
def shogi_games(count: int) -> list[games.Game]:
    return games.play(count, SEED, MOST_CANDIDATES)


def as_csa(game: games.Game) -> bytes:
    """As floodgate logs a game, with a time and a score for each move."""
    lines = ["V2.2", "N+black", "N-white", "PI", "+"]
    board = cshogi.Board()
    for index, ply in enumerate(game.plies):
        move = cshogi.move_to_csa(board.push_move16(ply.move))
        sign, score = ("-", -ply.score) if index % 2 else ("+", ply.score)
        lines += [sign + move, "T1", f"'** {score}"]
    return "\n".join([*lines, "%TORYO" if game.result else "%JISHOGI", ""]).encode()


def hcpe(order: Order) -> Path:
    if order.size > 2 * MB:
        return data.hcpe_of_size(order.store.folder, order.size)
    records = selfplay.play(order.count(data.HCPE_SIZE, least=100), SEED)
    return order.repeated("a.hcpe", np.random.default_rng(SEED).permutation(records).tobytes())


def hcpe_with_repeats(order: Order) -> Path:
    if order.size > 2 * MB:
        return dataset.with_repeats(order.store.folder, order.count(data.HCPE_SIZE))
    content = hcpe(order).read_bytes()
    repeats = len(content) // data.HCPE_SIZE // dataset.REPEATED_SHARE
    return order.repeated("b.hcpe", content + content[: repeats * data.HCPE_SIZE])


def hcpe3(order: Order) -> Path:
    played = shogi_games(order.count(12_000, least=2, most=1000))
    return order.repeated("a.hcpe3", b"".join(game.hcpe3() for game in played))


def csa(order: Order) -> Path:
    texts = [file.read_bytes() for file in order.real("shogi/real/floodgate.csa")]
    texts = texts or [*map(as_csa, shogi_games(order.count(3000, least=2, most=1000)))]
    return order.repeated("a.csa", b"/\n".join(texts) + b"/\n")


def kif(order: Order) -> Path:
    source = order.folder / "a.hcpe3"
    source.write_bytes(b"".join(game.hcpe3() for game in shogi_games(order.count(4000, most=200))))
    order.store.program.report("convert", source, "--to=kif", "-o", f"{order.folder}/games/")
    return order.copies("{index}.kif", [f.read_bytes() for f in order.folder.glob("games/*.kif")])


def chess_file(kind: str, real: str, name: str, order: Order) -> Path:
    files = order.real(f"game-records/{real}")
    if files:
        return order.repeated(name, files[0].read_bytes())
    played = chess_records.play(order.count(3000, least=2, most=100), SEED)
    return order.repeated(name, b"".join(getattr(game, kind)() for game in played))


pgn = partial(chess_file, "pgn", "pgn/fastchess_std.pgn", "a.pgn")
viriformat = partial(chess_file, "viriformat", "viriformat/std.vf", "a.vf")
marlinformat = partial(chess_file, "marlinformat", "marlinformat/std.bin", "a.bin")


def own_arrays(count: int) -> own_games.Arrays:
    """The sizes are those of Othello."""
    return own_games.play(count, SEED, moves=65, side=8)


def own_struct(order: Order) -> Path:
    records = own_games.as_records(own_arrays(order.count(500, least=2, most=20_000)))
    return order.repeated("a.dat", records.tobytes())


def converted(source: Case, name: str, growth: float, order: Order) -> Path:
    """Another case in the format of `name`, whose files are `growth` times as large."""
    original = order.input_of(source, int(order.size / growth))
    return order.converted(original, name)


def binpack(order: Order) -> Path:
    real = "small" if order.size >= MB else "gen_d3"
    for file in order.real(f"chess/stockfish/{real}.binpack"):
        return order.repeated("a.binpack", file.read_bytes())
    played = chess_games.play(order.count(3000, least=2, most=300), SEED)
    payload = b"".join(map(chess_games.chain, played))
    blocks = chess_games.block(payload * max(1, min(order.size, MB) // len(payload)))
    return order.repeated("a.binpack", blocks)


@cache
def lc0_game(seed: int, plies: int) -> bytes:
    boards = lc0_chunks.play(seed, plies, chess.STARTING_FEN, "")
    return lc0_chunks.as_version(lc0_chunks.encode(boards, seed, 1), 6).tobytes()


def lc0_games(order: Order) -> list[bytes]:
    """Each is a gzipped chunk."""
    for file in order.real("chess/lc0/public_v6_sample.tar"):
        with tarfile.open(file) as archive:
            members = (archive.extractfile(m) for m in archive if "/training." in m.name)
            return [member.read() for member in members if member]
    plies = order.count(250, least=4, most=120)
    return [gzip.compress(lc0_game(seed, plies), 6) for seed in range(order.count(30_000, most=20))]


def lc0(order: Order) -> Path:
    return order.copies("training.{index}.gz", lc0_games(order))


def write_tar(path: Path, members: dict[str, bytes]) -> Path:
    with tarfile.open(path, "w", format=tarfile.GNU_FORMAT) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def lc0_tar(order: Order) -> Path:
    chunks = {f"run/{file.name}": file.read_bytes() for file in files_of(lc0(order))}
    return write_tar(order.folder / "a.tar", chunks)


@cache
def go_positions(count: int) -> list[go_games.Position]:
    rng = random.Random(SEED)
    positions: list[go_games.Position] = []
    while len(positions) < count:
        positions += go_games.play(rng, 19, 19, min(count, rng.randint(120, 320)))
    return positions[:count]


def katago_rows(count: int) -> dict[str, Any]:
    return go_games.katago_rows(random.Random(SEED).sample(go_positions(count), count), 19, SEED)


def katago(order: Order) -> Path:
    real = "benchmark_data_1024" if order.size >= MB else "selfplay_len19"
    for file in order.real(f"go/katago/{real}.npz"):
        return order.copies("{index}.npz", [file.read_bytes()])
    content = io.BytesIO()
    np.savez_compressed(content, **katago_rows(order.count(900, least=4, most=1024)))
    return order.copies("{index}.npz", [content.getvalue()])


def leelazero_record(position: go_games.Position, rng: random.Random) -> str:
    planes = np.zeros((2, 8, 19, 19), np.uint8)
    for age, stones in enumerate(position.boards):
        for (x, y), colour in stones.items():
            planes[int(colour != position.mover), age, y, x] = 1
    lines = [f"{np.packbits(p[:360]).tobytes().hex()}{p[360]}" for p in planes.reshape(16, 361)]
    moves = {19 * y + x for x, y in position.some_legal_moves(rng, 7)} or {361}
    policy = " ".join(f"{(move in moves) / len(moves):g}" for move in range(362))
    return "\n".join([*lines, str(int(position.mover < 0)), policy, str(position.mover), ""])


def leelazero(order: Order) -> Path:
    chunks = [file.read_bytes() for file in order.real("go/leelazero/*.0.gz")]
    if not chunks:
        rng = random.Random(SEED)
        positions = go_positions(order.count(100, least=4, most=1024))
        chunks = [gzip.compress("".join(leelazero_record(p, rng) for p in positions).encode(), 6)]
    return order.copies("train.{index}.gz", chunks)
