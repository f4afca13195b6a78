"""dlshogi's features, held to cshogi's and to a plain reading of their definition."""

import json
import re
import struct
from pathlib import Path

import cshogi
import cshogi.dlshogi
import numpy as np
import pytest
from xxhash import xxh3_64_hexdigest

from scripts.selfplay import to_psv
from tests.e2e import games
from tests.e2e.arrays import manifest, shards
from tests.e2e.package import python, shardvet, simulated_batches
from tests.e2e.support import HCPE, boards, good, read, record, report, write

# As (file, rank) for the mover, who plays towards rank 0.
DIAGONAL = [(-1, -1), (1, -1), (-1, 1), (1, 1)]
STRAIGHT = [(0, -1), (0, 1), (-1, 0), (1, 0)]
GOLD = [*STRAIGHT, (-1, -1), (1, -1)]
# By type: steps, and slides.
MOVES = {
    1: ([(0, -1)], []),
    2: ([], [(0, -1)]),
    3: ([(-1, -2), (1, -2)], []),
    4: ([*DIAGONAL, (0, -1)], []),
    5: ([], DIAGONAL),
    6: ([], STRAIGHT),
    8: (DIAGONAL + STRAIGHT, []),
    **dict.fromkeys((7, 9, 10, 11, 12), (GOLD, [])),
    13: (STRAIGHT, DIAGONAL),
    14: (DIAGONAL, STRAIGHT),
}
FULL_HANDS = [
    ("4k4/9/9/9/9/9/9/9/4K4 b 2R2B4G4S4N4L18P 1", "P*5e"),
    ("4k4/9/9/9/9/9/9/9/4K4 w 2R2B4G4S4N4L18P 1", "5a5b"),
    ("4k4/9/9/9/9/9/9/9/4K4 w 2r2b4g4s4n4l18p 1", "R*1a"),
    ("4k4/9/9/9/4r4/9/9/9/4K4 b R2B4G4S4N4L9P9p 1", "G*5h"),
]


def attacked(grid, file, rank, kind, sign):
    for reach, directions in zip((1, 8), MOVES[kind], strict=True):
        for files, ranks in directions:
            for distance in range(1, reach + 1):
                square = file + sign * files * distance, rank + sign * ranks * distance
                if not all(0 <= part < 9 for part in square):
                    break
                yield square
                if grid[square]:
                    break


def by_definition(board):
    grid = np.array(board.pieces[:: -1 if board.turn else 1]).reshape(9, 9)
    first, second = np.zeros((2, 31, 9, 9), np.float32), np.zeros((57, 9, 9), np.float32)
    counts = np.zeros((2, 9, 9), int)
    for file, rank in np.argwhere(grid):
        side, kind = grid[file, rank] >> 4 ^ board.turn, grid[file, rank] & 15
        first[side, kind - 1, file, rank] = 1
        for square in attacked(grid, file, rank, kind, -1 if side else 1):
            first[side, 13 + kind][square] = 1
            counts[side][square] += 1
    for least in (1, 2, 3):
        first[:, 27 + least] = counts >= least
    for side in (0, 1):
        hand = board.pieces_in_hand[side ^ board.turn]
        for held, start, most in zip(
            hand, (0, 8, 12, 16, 20, 24, 26), (8, 4, 4, 4, 4, 2, 2), strict=True
        ):
            second[28 * side + start :][: min(held, most)] = 1
    second[56] = board.is_check()
    return first.reshape(62, 9, 9), second


def by_cshogi(board):
    first, second = np.zeros((62, 9, 9), np.float32), np.zeros((57, 9, 9), np.float32)
    cshogi.dlshogi.make_input_features(board, first, second)
    return first, second


def joined(batches):
    batches = list(batches)
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


@pytest.fixture
def records():
    made = np.concatenate([*(record(*case) for case in FULL_HANDS), good(6000)[::9]])
    made["eval"][:4] = [-32000, 30000, 0, 600]
    made["gameResult"][2] = cshogi.DRAW
    report("convert", write("a.hcpe", made), "-o", "out", "--max-bad", 0)
    return made


def test_planes_and_targets(records):
    found = joined(shardvet.Loader("out", 250, features="dlshogi"))
    assert {name: (array.dtype.name, array.shape[1:]) for name, array in found.items()} == {
        "features1": ("float32", (62, 9, 9)),
        "features2": ("float32", (57, 9, 9)),
        "label": ("int64", ()),
        "known": ("uint8", ()),
        "result": ("float32", (1,)),
        "value": ("float32", (1,)),
        "score": ("int16", ()),
    }
    cases = set()
    for i, board in enumerate(boards(records)):
        for first, second in (by_definition(board), by_cshogi(board)):
            assert np.array_equal(found["features1"][i], first), board.sfen()
            assert np.array_equal(found["features2"][i], second), board.sfen()
        move = board.move_from_move16(int(records["bestMove16"][i]))
        assert found["label"][i] == cshogi.dlshogi.make_move_label(move, board.turn)
        winner = records["gameResult"][i] - cshogi.BLACK_WIN
        assert found["result"][i] == (0.5 if winner < 0 else winner == board.turn)
        cases.add((board.turn, board.is_check()))
    assert len(cases) == 4
    assert (found["known"] == 3).all()
    assert np.array_equal(found["score"], records["eval"])
    assert found["features1"].any(axis=(0, 2, 3)).all()
    expected = 1 / (1 + np.exp(-0.0013226 * records["eval"].astype(float)))
    assert found["value"][:, 0] == pytest.approx(expected, rel=1e-5)


@pytest.fixture
def marked():
    """psv records, of which every third has YaneuraOu's marker for no score."""
    made = to_psv(good(6000)[::20])
    made["score"][::3] = 32002
    assert set(made["game_result"][::3]) >= {-1, 1}
    return made


def store_markers_as_release_0_1(folder):
    """Puts the marker back, with its bit of `known` set, and corrects the checksums."""
    path = Path(folder, "shard-00000.safetensors")
    content, tensors = bytearray(read(path)), shards(folder)
    tensors["score"] = np.where(tensors["known"] & 1, tensors["score"], 32002).astype(np.int16)
    tensors["known"] = tensors["known"] | 1
    start = 8 + int.from_bytes(content[:8], "little")
    header, listed = json.loads(content[8:start]), manifest(folder)
    for name in ("score", "known"):
        first, end = header[name]["data_offsets"]
        content[start + first : start + end] = tensors[name].tobytes()
        listed["shards"][0]["xxh3"]["tensors"][name] = xxh3_64_hexdigest(tensors[name].tobytes())
    write(path, bytes(content))
    write(Path(folder, "manifest.json"), json.dumps(listed).encode())


@pytest.mark.parametrize("source", ["psv", "plain", "hcpe", "shards of release 0.1"])
def test_the_marker_for_no_score_is_no_score(marked, source):
    is_scored = marked["score"] != 32002
    path = write("a.psv", marked)
    if source == "plain":
        report("convert", path, "-o", path := "a.plain")
    elif source == "hcpe":
        made = good(6000)[::20]
        made["eval"] = marked["score"]
        path = write("a.hcpe", made)
    elif source != "psv":
        report("convert", path, "-o", path := "old")
        store_markers_as_release_0_1(path)
    report("convert", path, "-o", "out")
    stored = [shards(), *(joined(shardvet.Loader(f, 64)) for f in Path().glob("o*"))]
    for tensors in stored:
        assert np.array_equal(tensors["known"], 2 + is_scored)
        assert np.array_equal(tensors["score"], marked["score"] * is_scored)

    results = (marked["game_result"].astype(np.int8) + 1) / 2
    values = np.where(is_scored, 1 / (1 + np.exp(-0.0013226 * marked["score"])), results)
    for folder in Path().glob("o*"):
        found = joined(shardvet.Loader(folder, 64, features="dlshogi"))
        assert np.array_equal(found["known"], 2 + is_scored)
        assert np.array_equal(found["result"][:, 0], results)
        assert found["value"][:, 0] == pytest.approx(values, rel=1e-5)
        assert "32002" in str(report("convert", folder, "-o", "back.psv", "--force")["notes"])
        assert np.array_equal(np.fromfile("back.psv", marked.dtype)["score"], marked["score"])


@pytest.mark.parametrize("source", ["a.psv", "shards"])
def test_the_marker_goes_to_no_format_that_would_take_it_for_a_score(marked, source):
    report("convert", write("a.psv", marked), "-o", "shards")
    scores = marked["score"][marked["score"] != 32002]
    assert report("check", source)["stats"]["shogi"]["score"]["max"] == scores.max()
    for output in ("b.hcpe", "b.hcpe3", "b.pack"):
        document = report("convert", source, "-o", output, "--max-bad", "50%")
        assert (document["written"], document["bad"]) == (200, 100)
        assert "field-missing" in document["rules"]
    assert np.array_equal(np.fromfile("b.hcpe", HCPE)["eval"], scores)
    for output in ("b.hcp", "b.csa"):
        assert report("convert", source, "-o", output)["written"] == 300
    assert b"32002" not in read("b.csa")


def test_the_score_stands_in_for_a_missing_result():
    moves = "+7776FU\n'** 600\n-3334FU\n'** 250\n+2726FU\n'** -40\n"
    report("convert", write("a.csa", f"V2.2\nPI\n+\n{moves}%CHUDAN\n".encode()), "-o", "out")
    found = joined(shardvet.Loader("out", 2, features="dlshogi"))
    assert found["known"].tolist() == [1, 1, 1]
    expected = 1 / (1 + np.exp(-0.0013226 * np.array([[600], [-250], [-40]])))
    assert found["result"] == pytest.approx(expected, rel=1e-5)
    assert np.array_equal(found["result"], found["value"])


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_record_with_neither_score_nor_result_serves_only_the_policy(shuffle):
    write("in/a.hcpe", good(130))
    write("in/b.csa", b"V2.2\nPI\n+\n+7776FU\n%CHUDAN\n")
    report("convert", "in", "-o", "out", "--shard-records", 100)
    options = {"features": "dlshogi", "shuffle": shuffle}
    words = 'shard-00001.safetensors: its record 30 has neither .* targets to "policy"'
    with pytest.raises(shardvet.Error, match=words):
        list(shardvet.Loader("out", 16, **options))
    assert re.search(words, simulated_batches("out", 16, **options)[-1])

    found = joined(shardvet.Loader("out", 16, targets="policy", **options))
    assert found.keys() == {"features1", "features2", "label", "known"}
    assert sorted(found["label"]) == sorted(shards()["label"])
    assert_same_bits(joined(simulated_batches("out", 16, targets="policy", **options)), found)


def assert_same_bits(found, expected):
    assert {n: a.tobytes() for n, a in found.items()} == {
        n: a.tobytes() for n, a in expected.items()
    }


def test_any_batch_size_and_the_gpu_kernel_give_the_same_bits(records):
    expected = joined(shardvet.Loader("out", len(records), features="dlshogi"))
    assert_same_bits(joined(shardvet.Loader("out", 7, features="dlshogi")), expected)
    assert_same_bits(
        joined(simulated_batches("out", 50, features="dlshogi", keeps_views=False)), expected
    )


ENTERED = [
    ("+R+B+P+P+P+P+P+P+P/K+P7/9/9/9/9/9/1+p+p+p5/+b+rk6 b 2G2S2N2L2g2s2n2l7p 1", "G*5e"),
    ("+R+B+P+P+P+P+P+P+P/K+P7/9/9/9/9/9/1+p+p+p5/+b+rk6 w 2G2S2N2L2g2s2n2l7p 1", "G*5e"),
    ("1+R+B+P+P+P+P+P+P/1K+P+P+P4/9/9/9/9/9/9/4k4 b RB4G4S4N4L9P 1", "G*5e"),
    ("4K4/2GS5/9/9/9/9/9/3ksgrb1/9 w RB4P2g2s4n4l14p 1", "G*5e"),
]


def test_the_planes_about_entering_kings():
    special = [record(*case) for case in FULL_HANDS + ENTERED]
    made = np.concatenate([*special, good(40_000)[::23]])
    report("convert", write("a.hcpe", made), "-o", "out", "--max-bad", 0)
    options = {"features": "dlshogi", "entering_king": True}
    found = joined(shardvet.Loader("out", 77, **options))
    cshogi.dlshogi.use_nyugyoku_features(True)
    try:
        for i, board in enumerate(boards(made)):
            first, second = np.zeros((62, 9, 9), np.float32), np.zeros((119, 9, 9), np.float32)
            cshogi.dlshogi.make_input_features(board, first, second)
            assert np.array_equal(found["features2"][i], second), board.sfen()
            assert np.array_equal(found["features1"][i], first), board.sfen()
    finally:
        cshogi.dlshogi.use_nyugyoku_features(False)
    assert found["features2"][:, 57:].any(axis=(0, 2, 3)).sum() > 50
    assert_same_bits(joined(simulated_batches("out", 500, keeps_views=False, **options)), found)
    with pytest.raises(shardvet.Error, match="no features were asked for"):
        shardvet.Loader("out", 1, entering_king=True)


def test_a_single_candidate_gets_the_whole_policy_even_without_visits():
    board = cshogi.Board()
    played, other = (board.move_from_usi(usi) for usi in ("7g7f", "2g2f"))
    start = np.zeros(1, cshogi.HuffmanCodedPos)
    board.to_hcp(start)
    game = start.tobytes() + struct.pack("<HBB", 1, cshogi.BLACK_WIN, 0)
    game += struct.pack("<HhHHH", cshogi.move16(played), 0, 1, cshogi.move16(other), 0)
    report("convert", write("a.hcpe3", game), "-o", "out")
    [batch] = shardvet.Loader("out", 1, features="dlshogi")
    label = cshogi.dlshogi.make_move_label(other, cshogi.BLACK)
    assert np.array_equal(batch["policy"][0], np.eye(2187)[label])


def test_visits_become_a_dense_policy():
    write("in/a.hcpe3", games.as_bytes("hcpe3", games.some(2)))
    write("in/b.hcpe", good(3))
    report("convert", "in", "-o", "out", "--shard-records", 100)
    stored = shards()
    expected = np.zeros((len(stored["label"]), 2187), np.float32)
    for row, labels, visits in zip(
        expected, stored["policy_labels"], stored["policy_visits"], strict=True
    ):
        row[labels] = visits.astype(np.float32) / np.float32(visits.sum())
    expected[[-3, -2, -1], stored["label"][-3:]] = 1
    found = joined(shardvet.Loader("out", 33, features="dlshogi"))
    assert np.array_equal(found["policy"], expected)
    assert found["policy"].sum(1) == pytest.approx(1)
    assert_same_bits(
        joined(simulated_batches("out", 33, features="dlshogi", keeps_views=False)), found
    )


def test_each_thread_gets_a_large_batch_by_default():
    """A batch has 151 MiB, of which half of the usual budget holds only three."""
    report("convert", write("a.hcpe", good(6 * 4096)), "-o", "out")
    script = """if True:
        import resource, time, shardvet
        loader = shardvet.Loader("out", 4096, features="dlshogi", threads=6)
        iter(loader)
        while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 6 * 150 * 1024:
            time.sleep(0.01)
        print("all are made")"""
    assert python("-c", script) == b"all are made\n"


def test_averaged_targets_reach_the_batch():
    records = np.concatenate(
        [
            record(cshogi.STARTING_SFEN, *rest)
            for rest in (
                ("7g7f", 300, cshogi.BLACK_WIN),
                ("2g2f", -100, cshogi.WHITE_WIN),
                ("7g7f", 0, cshogi.BLACK_WIN),
                ("7g7f", 40, cshogi.DRAW),
            )
        ]
    )
    report("convert", write("a.hcpe", records), "-o", "out", "--dedupe=average")
    found = joined(shardvet.Loader("out", 2, features="dlshogi"))
    assert found["result"].tolist() == [[0.625]]
    assert found["value"][0, 0] == pytest.approx(
        np.mean(1 / (1 + np.exp(-0.0013226 * records["eval"])))
    )
    labels = [cshogi.dlshogi.make_move_label(int(move), 0) for move in records["bestMove16"][:2]]
    assert found["policy"][0, labels] == pytest.approx([0.75, 0.25], abs=1e-4)
