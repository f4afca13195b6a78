"""The Stockfish and bullet formats, beside the rates of their own validators."""

from functools import cache
from itertools import chain
from pathlib import Path

from bench.harness import MB, ONE_THREAD, Bench, judged
from bench.measure import best_rates
from scripts import chess_games

GAMES = 1000
COPIES = 40
# The extension, the records a second that its own validator checks, and the target.
FORMATS = (("binpack", 8.7e6, 1.5), ("bin", 2.1e6, 4), ("bf", 8.7e6, 1.5))


@cache
def contents() -> dict[str, bytes]:
    games = chess_games.play(GAMES, seed=1)
    entries = list(chain.from_iterable(games))
    payload = b"".join(map(chess_games.chain, games))
    copies = MB // len(payload)
    return {
        "binpack": chess_games.block(payload * copies),
        "bin": chess_games.to_bin(entries) * copies,
        "bf": chess_games.to_bullet(entries) * copies,
    }


def chess_file(folder: Path, extension: str) -> Path:
    path = folder / f"chess.{extension}"
    if not path.exists():
        path.write_bytes(contents()[extension] * COPIES)
    return path


def bench_stockfish(bench: Bench) -> None:
    print("\ncheck chess, one thread, against the stated rates of the formats' own validators")
    for extension, theirs, target in FORMATS:
        check = ("check", chess_file(bench.folder, extension))
        works = {
            "one": bench.shardvet.work(*check, *ONE_THREAD),
            "two": bench.shardvet.work(*check, "--device", "cpu", "--threads", 2),
        }
        one, two = best_rates(works, bench.rounds, bench.outputs).values()
        peak = bench.shardvet.peak_mebibytes(*check, *ONE_THREAD)
        print(
            f"  .{extension:<9}{one / 1e6:6.1f} M records/s{one / theirs:6.2f}x"
            f"{judged(f'{target}x', one >= target * theirs)}"
            f"; two threads {two / 1e6:.1f}; {peak:.0f} MiB",
            flush=True,
        )
