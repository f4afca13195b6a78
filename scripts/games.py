"""Seeded whole games by cshogi, and the binary formats that hold them."""

import random
import struct
from dataclasses import dataclass, field

import cshogi
import numpy as np

from scripts import selfplay

MOVE_LIMIT_FLAG = 16
MOVE_LIMIT_REASON = 2


@dataclass
class Ply:
    move: int
    score: int
    candidates: list[tuple[int, int]]


@dataclass
class Game:
    sfen: str = cshogi.STARTING_SFEN
    plies: list[Ply] = field(default_factory=list)
    result: int = cshogi.DRAW

    def start(self) -> bytes:
        hcp = np.zeros(1, cshogi.HuffmanCodedPos)
        cshogi.Board(self.sfen).to_hcp(hcp)
        return hcp.tobytes()

    def hcpe3(self) -> bytes:
        result = self.result or MOVE_LIMIT_FLAG
        parts = [self.start(), struct.pack("<HBB", len(self.plies), result, 0)]
        for ply in self.plies:
            parts.append(struct.pack("<HhH", ply.move, ply.score, len(ply.candidates)))
            parts += [struct.pack("<HH", *candidate) for candidate in ply.candidates]
        return b"".join(parts)

    def pack(self) -> bytes:
        start = b"\1" if self.sfen == cshogi.STARTING_SFEN else b"\0" + self.start() + b"\1\0"
        moves = b"".join(struct.pack("<Hh", ply.move, ply.score) for ply in self.plies)
        reason = 0 if self.result else MOVE_LIMIT_REASON
        return start + moves + struct.pack("<HB", 0x81 * self.result, reason)

    def hcpe(self) -> selfplay.Records:
        board = cshogi.Board(self.sfen)
        records = np.zeros(len(self.plies), cshogi.HuffmanCodedPosAndEval)
        for ply, position in zip(self.plies, records["hcp"], strict=True):
            board.to_hcp(position)
            board.push_move16(ply.move)
        records["eval"] = [ply.score for ply in self.plies]
        records["bestMove16"] = [ply.move for ply in self.plies]
        records["gameResult"] = self.result
        return records


def play(count: int, seed: int, most_candidates: int = 12) -> list[Game]:
    """Each ply lists its move, and a random number of other legal ones."""
    rng = random.Random(seed)
    games = []
    for _ in range(count):
        records = selfplay.play_game(rng)
        game = Game(result=int(records["gameResult"][0]))
        board = cshogi.Board()
        for move, score in zip(
            records["bestMove16"].tolist(), records["eval"].tolist(), strict=True
        ):
            others = [other for other in map(cshogi.move16, board.legal_moves) if other != move]
            listed = [move, *rng.sample(others, min(len(others), rng.randrange(most_candidates)))]
            rng.shuffle(listed)
            game.plies.append(Ply(move, score, [(one, rng.randint(1, 800)) for one in listed]))
            board.push_move16(move)
        games.append(game)
    return games
