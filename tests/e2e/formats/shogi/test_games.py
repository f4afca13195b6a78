"""hcpe3 and .pack: their rules, what each fault costs, conversions and filters."""

import json
import random

import cshogi
import numpy as np
import pytest
from cshogi.dlshogi import make_move_label

from scripts.games import Game, Ply
from scripts.selfplay import to_psv
from tests.e2e.arrays import shards
from tests.e2e.games import as_bytes, of_moves, plies_in, positions, some
from tests.e2e.support import (
    DATA,
    HCPE,
    PSV,
    found,
    good,
    read,
    refusal,
    report,
    simd_levels,
    tar_of,
    text,
    write,
)

KINDS = ("hcpe3", "pack")
HANDICAP = "lnsgkgsnl/9/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1"
FROM_AN_EMPTY_SQUARE = 40 << 7 | 39


def saved(kind, chosen, name="a"):
    return write(f"{name}.{kind}", as_bytes(kind, chosen))


def placed(document):
    return [(f.get("game"), f.get("ply"), f["rule"]) for f in document["findings"]]


@pytest.mark.parametrize("kind", KINDS)
class TestBoth:
    def test_sound_games_by_content_alone(self, kind):
        chosen = some(60)
        document = report("check", "-", input=as_bytes(kind, chosen))
        assert (document["inputs"][0]["format"], document["findings"]) == (kind, [])
        assert (document["records"], document["games"]) == (plies_in(chosen), 60)

    def test_conversions(self, kind):
        chosen = [
            *some(),
            of_moves(
                "3c3d 2g2f", "lnsgkgsnl/1r5b1/ppppppppp/9/9/2P6/PP1PPPPPP/1B5R1/LNSGKGSNL w - 1"
            ),
        ]
        source = saved(kind, chosen)
        report("convert", source, "-o", "b.hcpe")
        assert read("b.hcpe") == positions(chosen).tobytes()
        report("convert", source, "-o", "b.psv")
        expected = to_psv(positions(chosen))
        expected["gamePly"] = [1 + i for game in chosen for i in range(len(game.plies))]
        assert read("b.psv") == expected.tobytes()
        notes = report("convert", source, "-o", "b.pack")["notes"]
        assert read("b.pack") == as_bytes("pack", chosen)
        assert ("visit counts" in "".join(notes)) == (kind == "hcpe3")

    @pytest.mark.parametrize(
        ("move", "rule"), [(FROM_AN_EMPTY_SQUARE, "move-illegal"), (100, "move-range")]
    )
    def test_a_wrong_played_move_costs_its_game(self, kind, move, rule):
        chosen = some(30)
        chosen[3].plies[2].move = move
        document = report("clean", saved(kind, chosen), "-o", f"b.{kind}", "--rejects", "bad")
        assert placed(document) == [(3, 3, rule)]
        assert (document["findings"][0]["record"], document["bad"]) == (
            plies_in(chosen[:3]) + 2,
            len(chosen[3].plies),
        )
        offset = document["findings"][0]["offset"]
        assert read(f"a.{kind}")[offset : offset + 2] == move.to_bytes(2, "little")
        assert read(f"b.{kind}") == as_bytes(kind, chosen[:3] + chosen[4:])
        assert read("bad") == as_bytes(kind, chosen[3:4])
        forgiven = report("convert", f"a.{kind}", "-o", "b.hcpe", "--ignore", rule)
        assert (forgiven["bad"], forgiven["filtered"]) == (0, len(chosen[3].plies))

    def test_an_invalid_result(self, kind):
        chosen = some()
        chosen[4].result = 3
        document = report("check", saved(kind, chosen), status=1)
        assert (placed(document), document["bad"]) == (
            [(4, 1, "result-range")],
            len(chosen[4].plies),
        )

    def test_handicap(self, kind):
        chosen = [*some(3), of_moves("3c3d 7g7f", HANDICAP)]
        document = report("check", saved(kind, chosen), status=int(kind == "hcpe3"))
        assert (placed(document), document["bad"] + document["warned"]) == ([(3, 1, "handicap")], 2)
        assert report("convert", f"a.{kind}", "-o", "b.hcpe3")["bad"] == 2

    def test_repetition(self, kind):
        shuffle = "2h3h 8b7b 3h2h 7b8b "
        assert placed(report("check", saved(kind, [of_moves(shuffle * 3)]))) == []
        assert placed(report("check", saved(kind, [of_moves(shuffle * 3 + "7g7f")]))) == [
            (0, 13, "repetition")
        ]

    def test_a_game_of_no_moves(self, kind):
        chosen = [*some(2), Game(result=1), *some(2)]
        document = report("clean", saved(kind, chosen), "-o", f"b.{kind}")
        assert found(document) == [(None, "game-empty")] * (kind == "hcpe3")
        assert (document["games"], read(f"b.{kind}")) == (5, read(f"a.{kind}"))

    def test_an_ending_at_odds_with_the_result(self, kind):
        content = bytearray(as_bytes(kind, [of_moves("7g7f 3c3d")]))
        content[34 if kind == "hcpe3" else -1] |= 16 if kind == "hcpe3" else 2
        assert placed(report("check", write(f"a.{kind}", bytes(content)))) == [
            (0, 1, "result-flags")
        ]

    def test_a_denied_score(self, kind):
        chosen = some(30)
        chosen[1].plies[5].score = -32768
        deny = ("--deny", "score-range")
        document = report("clean", saved(kind, chosen), "-o", f"b.{kind}", *deny)
        assert (placed(document), document["bad"]) == ([(1, 6, "score-range")], 1)
        chosen[1].plies[5] = Ply(chosen[1].plies[5].move, 0, [])
        assert read(f"b.{kind}") == as_bytes(
            kind, chosen if kind == "hcpe3" else chosen[:1] + chosen[2:]
        )

    def test_show(self, kind):
        chosen = some()
        board = cshogi.Board()
        board.set_hcp(chosen[2].hcpe()["hcp"][7])
        fields = report("show", saved(kind, chosen), "--record", plies_in(chosen[:2]) + 7)["fields"]
        assert (fields["game"], fields["ply"], fields["sfen"].split()[:3]) == (
            2,
            8,
            board.sfen().split()[:3],
        )
        assert fields["move"] == cshogi.move_to_usi(chosen[2].plies[7].move)

    def test_inside_an_archive(self, kind):
        write("a.tar", tar_of({f"run/{i}.{kind}": as_bytes(kind, some(2)) for i in range(3)}))
        assert report("check", "a.tar")["games"] == 6


class TestCandidates:
    def test_each_costs_its_own_position(self):
        chosen = some()
        plies = chosen[2].plies
        plies[0].candidates.append((FROM_AN_EMPTY_SQUARE, 5))
        plies[3].candidates.append(plies[3].candidates[0])
        plies[5].candidates.append((0xFFFF, 1))
        plies[8].candidates = [
            (cshogi.move16(m), 0) for m in list(board_at(chosen[2], 8).legal_moves)[:2]
        ]
        plies[9].candidates = [(plies[9].move, 0)]
        plies[10].candidates = [(plies[10].move, 1)] * 600
        document = report("clean", saved("hcpe3", chosen), "-o", "b.hcpe3")
        rules = [
            "candidate-illegal",
            "candidate-repeated",
            "candidate-illegal",
            "visits-zero",
            "candidate-repeated",
        ]
        bad = [0, 3, 5, 8, 10]
        assert placed(document) == [(2, i + 1, rule) for i, rule in zip(bad, rules, strict=True)]
        assert "game 2, ply 1" in text("check", "a.hcpe3")
        report("convert", "a.hcpe3", "-o", "b.hcpe")
        assert (
            read("b.hcpe")
            == np.delete(positions(chosen), np.add(bad, plies_in(chosen[:2]))).tobytes()
        )
        for index in bad:
            plies[index].candidates = []
        assert read("b.hcpe3") == as_bytes("hcpe3", chosen)

    def test_verdicts_equal_cshogis(self):
        """Every ply lists all its legal moves, and every other ply one from another position."""
        chosen, rng, pool, expected = some(60), random.Random(1), [FROM_AN_EMPTY_SQUARE], []
        for number, game in enumerate(chosen):
            board = cshogi.Board()
            for index, ply in enumerate(game.plies):
                legal = [cshogi.move16(move) for move in board.legal_moves]
                near = [cshogi.move16(move) for move in board.pseudo_legal_moves]
                odd = rng.choice(
                    rng.choice([near, pool[-300:], [move ^ 1 << 14 for move in legal]])
                )
                ply.candidates = [(move, 1) for move in {*legal, odd}]
                expected += [(number, index + 1)] * (odd not in legal)
                pool += legal
                board.push_move16(ply.move)
        for simd in simd_levels():
            report("check", saved("hcpe3", chosen), "--findings", simd, "--simd", simd, status=1)
            findings = map(json.loads, read(simd).splitlines())
            assert [(f["game"], f["ply"]) for f in findings] == expected

    def test_plies_without_any_are_no_samples(self):
        chosen = some(3)
        for ply in chosen[0].plies[:4]:
            ply.candidates = []
        document = report("check", saved("hcpe3", chosen))
        assert (document["filtered"], document["stats"]["shogi"]["samples"]) == (
            0,
            plies_in(chosen) - 4,
        )
        assert report("convert", "a.hcpe3", "-o", "b.hcpe")["filtered"] == 4
        assert read("b.hcpe") == positions(chosen)[4:].tobytes()
        report("convert", "a.hcpe3", "-o", "c.hcpe", "--all-plies")
        assert read("c.hcpe") == positions(chosen).tobytes()

    def test_they_reach_the_shards_and_come_back(self):
        chosen = some(20)
        saved("hcpe3", chosen[:12], "in/a")
        write("in/b.hcpe", good(5))
        saved("hcpe3", chosen[12:], "in/c")
        report("convert", "in", "-o", "out", "--shard-records", 1000)
        assert report("check", "out")["findings"] == []
        tensors, cut = shards(), plies_in(chosen[:12])
        numbers = [number for number, game in enumerate(chosen) for _ in game.plies]
        assert tensors["game"].tolist() == numbers[:cut] + [-1] * 5 + numbers[cut:]
        lists = [ply.candidates for game in chosen for ply in game.plies]
        lists[cut:cut] = [[]] * 5
        for index, listed in enumerate(lists):
            assert (
                list(
                    zip(
                        tensors["policy_moves"][index], tensors["policy_visits"][index], strict=True
                    )
                )
                == listed
            )
            labels = [make_move_label(move, int(tensors["turn"][index])) for move, _ in listed]
            assert tensors["policy_labels"][index].tolist() == labels
        report("convert", "out", "-o", "back.hcpe3")
        report("convert", "back.hcpe3", "-o", "again")
        assert shards("again")["policy_visits"][3].tolist() == [visits for _, visits in lists[3]]


@pytest.mark.parametrize(
    ("through", "splits", "renumbers"),
    [
        ("pack", False, False),
        ("psv", True, True),
        ("plain", True, True),
        ("shards", True, True),
        ("hcpe", True, False),
    ],
)
def test_lost_games_and_move_numbers_are_told(through, splits, renumbers):
    report("convert", saved("hcpe3", some(2)), "-o", "between", "--to", through)
    notes = " ".join(report("convert", "between", "-o", "b.hcpe3")["notes"])
    assert ("game of its own" in notes, "moves from 1" in notes) == (splits, renumbers)


def test_a_late_start_that_the_output_cannot_number_is_told():
    write("a.usi", b"sfen 4k4/9/9/9/9/9/9/9/4K4 b P 30 moves P*5e\n")
    assert "moves from 1" in " ".join(report("convert", "a.usi", "-o", "b.csa")["notes"])


def board_at(game, index):
    board = cshogi.Board(game.sfen)
    for ply in game.plies[:index]:
        board.push_move16(ply.move)
    return board


def test_positions_become_games_of_one_move():
    document = report("convert", write("a.hcpe", good(500)), "-o", "b.hcpe3")
    assert (len(read("b.hcpe3")), "game of its own" in document["notes"][0]) == (46 * 500, True)
    report("convert", "b.hcpe3", "-o", "c.hcpe")
    assert read("c.hcpe") == read("a.hcpe")


def test_a_game_of_one_move_may_lack_it():
    content = as_bytes("hcpe3", [Game(plies=[Ply(0, 5, [])], result=1)] * 20)
    assert report("check", write("a.hcpe3", content))["rules"] == {
        "move-missing": {"errors": 0, "warnings": 20}
    }
    assert placed(
        report("check", saved("hcpe3", [*some(2), Game(plies=[Ply(0, 0, [])] * 2)]), status=1)
    ) == [(2, 1, "move-illegal")]


class TestFilters:
    @pytest.mark.parametrize(
        ("options", "keeps"),
        [
            ("--min-ply 20 --max-ply 90", lambda game, index: 19 <= index < 90),
            ("--max-score 990", lambda game, index: abs(game.plies[index].score) <= 990),
            ("--drop-draws", lambda game, index: game.result),
            ("--min-moves 150", lambda game, index: len(game.plies) >= 150),
            ("--endings move-limit,time", lambda game, index: not game.result),
        ],
    )
    def test_on_games(self, options, keeps):
        chosen = some(30)
        mask = np.array([bool(keeps(game, i)) for game in chosen for i in range(len(game.plies))])
        assert 0 < mask.sum() < len(mask)
        document = report(
            "convert", saved("pack", chosen), "-o", "b.hcpe", "--rejects", "bad", *options.split()
        )
        assert (document["bad"], document["filtered"], read("bad")) == (0, (~mask).sum(), b"")
        assert read("b.hcpe") == positions(chosen)[mask].tobytes()
        report("clean", saved("hcpe3", chosen), "-o", "b.hcpe3", *options.split())
        report("convert", "b.hcpe3", "-o", "c.hcpe")
        assert read("c.hcpe") == read("b.hcpe")

    def test_repeats_are_those_that_cshogi_finds(self):
        """The players of these games prefer squares that they have just left, so boards recur.

        The oracle is is_draw after the move, because move_is_draw misses better and worse hands.
        """
        sacrifices = "4a5a P*5b 5a5b 5i5h 5b4a 5h5i " * 2 + "4a5a"
        rng, chosen, outcomes = np.random.default_rng(1), [], []
        for number in range(400):
            sfen = ("8k/9/7R1/9/9/9/9/9/K8 b Pp 1", "7gk/7g1/9/9/9/9/9/1G7/KG7 b PSps 1")[
                number % 2
            ]
            board, moves = cshogi.Board(sfen), []
            while len(moves) < 40 and (legal := list(board.legal_moves)):
                recent = {move[i : i + 2] for move in moves[-4:] for i in (0, 2)}
                names = [cshogi.move_to_usi(move) for move in legal]
                weights = np.array([1 + 300 * (name[2:4] in recent) for name in names])
                move = legal[rng.choice(len(legal), p=weights / weights.sum())]
                moves.append(cshogi.move_to_usi(move))
                board.push(move)
                outcomes.append(board.is_draw(16))
            chosen.append(of_moves(" ".join(moves), sfen))
        chosen.append(of_moves(sacrifices, "5k3/9/9/9/9/9/9/9/4K4 w 2P 1"))
        board = cshogi.Board(chosen[-1].sfen)
        for name in sacrifices.split():
            board.push_usi(name)
            outcomes.append(board.is_draw(16))
        assert set(outcomes) == set(range(6))
        kept = (cshogi.NOT_REPETITION, cshogi.REPETITION_WIN, cshogi.REPETITION_LOSE)
        mask = np.isin(outcomes, kept)
        options = ("--drop-repeats", "--ignore", "handicap,repetition,result-constant")
        document = report("convert", saved("hcpe3", chosen), "-o", "out", *options)
        assert (document["bad"], document["filtered"]) == (0, (~mask).sum())
        plies = np.concatenate([np.arange(len(game.plies)) + 1 for game in chosen])
        assert np.array_equal(shards()["ply"], plies[mask])

    def test_on_positions(self):
        records = np.fromfile(DATA / "games.psv", PSV)
        records["gamePly"] = np.arange(len(records)) % 100
        mask = (
            (records["gamePly"] >= 10)
            & (abs(records["score"]) <= 500)
            & (records["game_result"] != 0)
        )
        options = ("--min-ply", 10, "--max-score", 500, "--drop-draws")
        assert (
            report("clean", write("a.psv", records), "-o", "b.psv", *options)["filtered"]
            == (~mask).sum()
        )
        assert read("b.psv") == records[mask].tobytes()
        report("convert", "a.psv", "-o", "out")
        assert report("check", "out", *options)["filtered"] == (~mask).sum()

    @pytest.mark.parametrize(
        ("arguments", "words"),
        [
            ("check a.hcpe --min-ply 3", "ply numbers"),
            ("check a.hcpe --min-moves 3", "whole games"),
            ("check a.hcpe --drop-repeats", "whole games of shogi"),
            ("clean a.pack -o b.pack --drop-repeats", "cannot express"),
            ("check a.pack --min-rating 3000", "ratings"),
            ("clean a.pack -o b.pack --max-score 9", "cannot express"),
            ("check a.pack --endings toryo", "resign"),
        ],
    )
    def test_none_is_silently_idle(self, arguments, words):
        write("a.hcpe", good())
        saved("pack", some())
        assert words in refusal(*arguments.split())


class TestWholeFiles:
    @pytest.mark.parametrize("result", [0, 1, 2])
    def test_a_result_that_never_varies(self, result):
        records = np.fromfile(DATA / "games.hcpe", HCPE)
        records["gameResult"], records["eval"] = result, 0
        assert found(report("check", write("a.hcpe", records))) == [(None, "result-constant")]
        assert found(report("check", write("a.hcpe", records[:500]))) == []

    @pytest.mark.parametrize("kind", KINDS)
    def test_scores_with_the_wrong_sign(self, kind):
        chosen = some(60)
        for ply in (ply for game in chosen for ply in game.plies):
            ply.score = -min(ply.score, 20000)
        assert found(report("check", saved(kind, chosen), status=1)) == [(None, "score-sign")]

    def test_the_other_move_encoding(self):
        records = to_psv(good())
        assert found(report("check", write("a.psv", records))) == []
        records["move"] = good()["bestMove16"]
        rules = report("check", write("a.psv", records), status=1)["rules"]
        assert rules["move-encoding"] == {"errors": 0, "warnings": 1}


def test_an_empty_pack_game_with_a_reserved_ending_is_not_written():
    before, after = (of_moves(usi).pack() for usi in ("7g7f", "2g2f 3c3d"))
    write("a.pack", before + b"\1\0\0\x70" + after * 5)
    document = report("clean", "a.pack", "-o", "b.pack", "--max-bad", "100%")
    assert (document["bad"], report("check", "b.pack")["bad"]) == (1, 0)
    assert b"\1\0\0\x70" not in read("b.pack")
