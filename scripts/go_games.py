"""A plain Go board, random games on it, and their positions as KataGo stores them."""

import random
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

Point = tuple[int, int]
Stones = dict[Point, int]  # 1 is Black, and -1 White.
Arrays = dict[str, npt.NDArray[Any]]


@dataclass(frozen=True)
class Position:
    width: int
    height: int
    boards: tuple[Stones, ...]  # The latest first.
    moves: tuple[Point | None, ...] = ()  # The same; None is a pass.
    mover: int = 1

    @property
    def stones(self) -> Stones:
        return self.boards[0]

    def points(self) -> list[Point]:
        return [(x, y) for y in range(self.height) for x in range(self.width)]

    def neighbours(self, point: Point) -> list[Point]:
        x, y = point
        around = ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1))
        return [(x, y) for x, y in around if 0 <= x < self.width and 0 <= y < self.height]

    def group(self, stones: Stones, start: Point) -> tuple[set[Point], set[Point]]:
        """Its stones and its liberties."""
        group, liberties, waiting = {start}, set(), [start]
        while waiting:
            for point in self.neighbours(waiting.pop()):
                if point not in stones:
                    liberties.add(point)
                elif stones[point] == stones[start] and point not in group:
                    group.add(point)
                    waiting.append(point)
        return group, liberties

    def liberty_counts(self) -> dict[Point, int]:
        counts: dict[Point, int] = {}
        for point in self.stones:
            if point not in counts:
                group, liberties = self.group(self.stones, point)
                counts |= dict.fromkeys(group, len(liberties))
        return counts

    def stones_after(self, move: Point) -> Stones:
        """With the captures made. A suicide's own stones stay."""
        stones = self.stones | {move: self.mover}
        for point in self.neighbours(move):
            if stones.get(point) == -self.mover:
                group, liberties = self.group(stones, point)
                for captured in () if liberties else group:
                    del stones[captured]
        return stones

    def verdict(self, move: Point) -> str:
        if move in self.stones:
            return "occupied"
        stones = self.stones_after(move)
        group, liberties = self.group(stones, move)
        if not liberties:
            return "suicide" if len(group) == 1 else "group suicide"
        return "ko" if (stones,) == self.boards[1:2] else "legal"

    def after(self, move: Point | None) -> "Position":
        boards = (self.stones_after(move) if move else self.stones, *self.boards[:7])
        return Position(self.width, self.height, boards, (move, *self.moves), -self.mover)

    def some_legal_moves(self, rng: random.Random, tries: int) -> list[Point]:
        points = self.points()
        tried = rng.sample(points, min(tries, len(points)))
        return [point for point in tried if self.verdict(point) == "legal"]


def play(rng: random.Random, width: int, height: int, plies: int) -> list[Position]:
    """Most moves are near one of the last, which makes groups and fights."""
    positions = [Position(width, height, ({},))]
    while len(positions) < plies:
        position = positions[-1]
        recent = [move for move in position.moves[:4] if move]
        near = [point for move in recent for point in position.neighbours(move)]
        tried = rng.sample(near, min(len(near), 3)) if rng.random() < 0.8 else []
        tried += [(rng.randrange(width), rng.randrange(height)) for _ in range(6)]
        legal = (point for point in tried if position.verdict(point) == "legal")
        positions.append(position.after(next(legal, None)))
    return positions


def katago_planes(position: Position, side: int) -> npt.NDArray[np.uint8]:
    planes = np.zeros((22, side, side), np.uint8)
    planes[0, : position.height, : position.width] = 1
    for (x, y), liberties in position.liberty_counts().items():
        is_own = position.stones[x, y] == position.mover
        planes[2 - is_own, y, x] = 1
        planes[19 - is_own, y, x] = liberties > 3
        planes[14:17, y, x] = liberties == 1
        if 1 <= liberties <= 3:
            planes[2 + liberties, y, x] = 1
    for age, move in enumerate(position.moves[:5]):
        if move:
            planes[9 + age, move[1], move[0]] = 1
    return np.packbits(planes.reshape(22, -1), axis=1)


def katago_targets(position: Position, rng: random.Random) -> list[float]:
    targets = [0.0] * 64
    for first in range(0, 20, 4):
        win = rng.random() if first else rng.randrange(2)
        targets[first : first + 4] = win, 1 - win, 0, rng.uniform(-20, 20)
    targets[20:23] = rng.randrange(-20, 20) + 0.5, rng.uniform(-20, 20), rng.uniform(0, 100)
    targets[25:35] = 1, 1, 1, 1, 1, rng.random(), rng.random(), rng.random(), 1, 1
    targets[36:47] = [1] * 5 + [rng.getrandbits(bits) for bits in (22, 22, 20) * 2]
    targets[47:52] = -7.5 * position.mover, 1, 0, 0, len(position.moves)
    targets[57:] = rng.random(), rng.uniform(-20, 20), rng.random(), 600, 0, 1, 2
    return targets


def katago_values(position: Position, side: int, rng: random.Random) -> npt.NDArray[np.int8]:
    values = np.zeros((5, side, side), np.int8)
    for (x, y), colour in position.stones.items():
        values[2:4, y, x] = colour * position.mover
    for x, y in position.some_legal_moves(rng, 30):
        values[3, y, x] = rng.choice((-1, 1))
    owner = 1
    for x, y in position.points():
        owner = -owner if rng.random() < 0.2 else owner
        values[0, y, x], values[4, y, x] = owner, 120 * owner
    return values


def katago_rows(positions: list[Position], side: int, seed: int = 0) -> Arrays:
    rng = random.Random(seed)
    count, points = len(positions), side * side
    inputs = np.zeros((count, 19), np.float32)
    policies = np.zeros((count, 2, points + 1), np.int16)
    scores = np.zeros((count, 2 * points + 120), np.int8)
    q_values = np.zeros((count, 3, points + 1), np.int16)
    targets = np.array([katago_targets(position, rng) for position in positions], np.float32)
    for row, position in enumerate(positions):
        inputs[row, : len(position.moves[:5])] = [move is None for move in position.moves[:5]]
        inputs[row, 5] = targets[row, 47] / 20
        scores[row, int(targets[row, 20] + points + 59.5)] = 100
        moves = [y * side + x for x, y in position.some_legal_moves(rng, rng.randint(10, 120))]
        policies[row, :, points] = 1
        for move in moves:
            q_values[row, :, move] = rng.randint(-32000, 32000), rng.randint(-900, 900), 1
        for rank, move in enumerate(moves[:20]):
            policies[row, 0, move] = q_values[row, 2, move] = rng.randint(1, 900 // (rank + 1))
            policies[row, 1, moves[-1 - rank]] = rng.randint(0, 900 // (rank + 1))
    return {
        "binaryInputNCHWPacked": np.array([katago_planes(p, side) for p in positions]),
        "globalInputNC": inputs,
        "policyTargetsNCMove": policies,
        "globalTargetsNC": targets,
        "scoreDistrN": scores,
        "valueTargetsNCHW": np.array([katago_values(p, side, rng) for p in positions]),
        "qValueTargetsNCMove": q_values,
    }
