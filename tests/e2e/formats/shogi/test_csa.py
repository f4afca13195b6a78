"""CSA game files, against cshogi's writer and parser."""

import gzip
import math
import struct
from pathlib import Path

import cshogi
import numpy as np
import pytest
from cshogi import CSA

from tests.e2e.game_text import BOM, SAVINGS, cleaned, converted, findings, games, moves_of
from tests.e2e.support import (
    CORPUS,
    HCPE,
    needs_corpus,
    read,
    report,
    tar_of,
    without_run,
    write,
    zip_of,
)

SHOGI = CORPUS / "shogi"
OPENING = b"PI\n+\n+7776FU\n'** 30\n-3334FU\n'** 40\n"
GOOD = b"V2.2\n" + OPENING + b"%TORYO\n"
OTHER = b"V2.2\nPI\n+\n+2726FU\n%TORYO\n"
BAD = b"V2.2\nPI\n+\n+7775FU\n-3334FU\n%TORYO\n"
DRAW, BLACK, WHITE = cshogi.DRAW, cshogi.BLACK_WIN, cshogi.WHITE_WIN
# .pack's reasons.
RESIGN, REPETITION, LIMIT, INTERRUPTED, TIME, ILLEGAL, PERPETUAL = range(7)
DECLARED = 10


def exported(records):
    exporter = CSA.Exporter("exported")
    exporter.info(cshogi.Board(), ["first", "second"], version="V2.2")
    for ply, move in enumerate(moves_of(records)):
        score = int(records["eval"][ply]) * (-1) ** ply
        exporter.move(move, time=1, comment=f"** {score}")
    exporter.endgame("%TORYO" if records["gameResult"][0] else "%JISHOGI")
    exporter.close()
    return Path("exported").read_bytes()


def many(count=6):
    return b"/\n".join(map(exported, games(count)))


def verdict(content):
    """The winner and the reason, as .pack has them."""
    mark, reason = struct.unpack("<HB", converted(content, "csa", "pack", "--all-plies")[-3:])
    return mark // 0x81, reason


def rules(content):
    return [rule for rule, _, _ in findings("a.csa", content)]


def test_games_convert_to_cshogis_records():
    assert converted(many(), "csa", "hcpe") == np.concatenate(games()).tobytes()


@pytest.mark.parametrize("saving", SAVINGS)
def test_text_as_people_save_it(saving):
    content = SAVINGS[saving](many(3))
    assert converted(content, "csa", "hcpe") == np.concatenate(games(3)).tobytes()
    assert cleaned([content], "csa") == content


def test_many_batches_at_any_thread_count():
    content = b"/\n".join([many()] * 30)
    path = write("a.csa", content + b"/\n" + BAD)
    one, four = (report("check", path, "--threads", n, status=1) for n in (1, 4))
    assert without_run(one) == without_run(four)
    [finding] = one["findings"]
    assert (finding["game"], finding["ply"], finding["line"]) == (180, 1, content.count(b"\n") + 5)
    assert cleaned([read(path)], "csa") == content


@pytest.mark.parametrize(
    ("setup", "sfen"),
    [
        ("PI82HI22KA\n-", "lnsgkgsnl/9/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1"),
        ("P-51OU\nP+59OU63TO00FU\nP+\nP-00AL\n+", "4k4/9/3+P5/9/9/9/9/9/4K4 b P2r2b4g4s4n4l16p 1"),
        (
            "P1 * * * * -OU * * * *\n"
            + "".join(f"P{rank}{' * ' * 9}\n" for rank in range(2, 9))
            + "P9+OU *  *  *  *  *  *  * +RY\n-",
            "4k4/9/9/9/9/9/9/9/K7+R w - 1",
        ),
    ],
)
def test_setups(setup, sfen):
    lines = converted(f"{setup}\n/\n".encode() + GOOD, "csa", "usi").decode().splitlines()
    assert lines[0] == f"sfen {sfen}"


def test_a_forgiven_start_without_moves_is_written_as_it_is():
    position = converted(b"PI17FU\nP+25FU\n+\n", "csa", "hcp", "--ignore", "nifu")
    board = cshogi.Board()
    board.set_hcp(np.frombuffer(position, np.uint8).copy())
    assert board.sfen().split("/")[4:7] == ["7P1", "9", "PPPPPPPP1"]


def test_commas_and_shift_jis():
    name = "表,ソ".encode("shift_jis")
    content = b"N+%s\n$NOTE:a,b\n'%s\nPI,+\n+7776FU,T1.5,'** 30 a,b\n" % (name, name)
    content += b"-3334FU,T2,'** 40\n%TORYO,T3\nT3\n"
    assert converted(content, "csa", "hcpe") == converted(GOOD, "csa", "hcpe")
    assert cleaned([content], "csa") == content


def test_scores_are_the_movers_and_clamped():
    content = b"'** 5\nPI\n+\n+7776FU\n'** -100000\n-3334FU\n'** -99999999999999999999 #3\n"
    content += b"+2726FU\n'* a remark\n%JISHOGI\n'** 7\n"
    assert np.frombuffer(converted(content, "csa", "hcpe"), HCPE)["eval"].tolist() == [
        -32767,
        32767,
    ]


@pytest.mark.parametrize(
    ("content", "rule", "line", "words"),
    [
        (OPENING + b"+2725FU\n-8384FU\n", "move-illegal", 7, "not a move of the pawn"),
        (OPENING + b"-8384FU\n+2726FU\n", "move-illegal", 7, "Black is to move"),
        (OPENING + b"+2726KI\n-8384FU\n", "move-illegal", 7, "all 4 positions"),
        (OPENING + b"+0055TO\n", "move-illegal", 7, "promoted"),
        (b"PI\n+\n+1111KY\n", "move-illegal", 3, "goes nowhere"),
        (OPENING + b"+2725FU\n+2524KI\n", "move-illegal", 7, "2g2e"),
        (OPENING + b"+27x6FU\n", "syntax", 7, '"+27x6FU" is no move'),
        (OPENING + b"hello\n", "syntax", 7, "no CSA statement"),
        (OPENING + b"%WON\n", "syntax", 7, "no CSA ending"),
        (OPENING + b"%TORYO\n+2726FU\n", "syntax", 8, "follows the game's ending"),
        (b"PI\n+7776FU\n", "syntax", 2, "side to move"),
        (b"N+a\n+\n", "syntax", 2, "before any pieces"),
        (b"PI55HI\n+\n", "syntax", 1, "not there"),
        (b"P1-OU *\n+\n", "syntax", 1, "9 squares"),
        (b"P1-OU" + b" * " * 8 + b"\n+\n", "syntax", 2, "lacks some of the ranks"),
        (b"PI\nP+77KI\n+\n", "syntax", 2, "square that has one"),
        (b"PI\nP+00OU\n+\n", "syntax", 2, "in hand"),
        (b"'a\nPI\nP+" + b"00FU" * 256 + b"\n+\n", "piece-count", 2, "pawns"),
        (b"PI17FU\nP+25FU\n+\n", "nifu", 1, "file 2"),
    ],
)
def test_a_fault_costs_its_game_alone(content, rule, line, words):
    whole = content + b"%TORYO\n/\n" + GOOD
    [(found_rule, found_line, message)] = findings("a.csa", whole)
    assert (found_rule, found_line) == (rule, line)
    assert words in message
    assert cleaned([whole], "csa") == GOOD


@pytest.mark.parametrize(
    ("ending", "winner", "reason"),
    [
        ("%TORYO", WHITE, RESIGN),
        ("%TSUMI", WHITE, RESIGN),
        ("%TIME_UP", WHITE, TIME),
        ("%ILLEGAL_MOVE", WHITE, ILLEGAL),
        ("%+ILLEGAL_ACTION", WHITE, ILLEGAL),
        ("%-ILLEGAL_ACTION", BLACK, ILLEGAL),
        ("%SENNICHITE", DRAW, REPETITION),
        ("%JISHOGI", DRAW, LIMIT),
        ("%MAX_MOVES", DRAW, LIMIT),
        ("%HIKIWAKE", DRAW, INTERRUPTED),
        ("+2725FU\n%ILLEGAL_MOVE", WHITE, ILLEGAL),
        ("-8384FU\n%-ILLEGAL_ACTION", BLACK, ILLEGAL),
        ("+2725FU\n'summary:illegal move:a lose:b win", WHITE, ILLEGAL),
        ("%TORYO\n'summary:toryo:a lose:b win", WHITE, RESIGN),
        ("%TORYO\n'summary:abnormal:a win:b lose", BLACK, INTERRUPTED),
        ("%KACHI\n'summary:illegal kachi:a lose:b win", WHITE, ILLEGAL),
        ("'summary:oute_sennichite:a win:b lose", BLACK, PERPETUAL),
        ("'summary:max_moves:a draw:b draw", DRAW, LIMIT),
    ],
)
def test_ordinary_endings(ending, winner, reason):
    content = OPENING + ending.encode()
    document = report("check", write("a.csa", content))
    assert (document["records"], document["findings"]) == (2, [])
    assert verdict(content) == (winner, reason)


@pytest.mark.parametrize("ending", [b"", b"%CHUDAN", b"%ERROR", b"%FUZUMI", b"%MATTA"])
def test_no_result_is_never_a_draw(ending):
    content = OPENING + ending + b"\n/\n" + GOOD
    assert rules(content) == ["no-result"]
    assert converted(content, "csa", "hcpe") == converted(GOOD, "csa", "hcpe")


def test_the_summary_wins():
    content = GOOD + b"'summary:toryo:a win:b lose\n"
    assert rules(content) == ["result-flags"]
    assert verdict(content) == (BLACK, RESIGN)
    assert rules(GOOD + b"%SENNICHITE\n") == ["result-flags"]


@pytest.mark.parametrize("side", "bw")
@pytest.mark.parametrize(
    ("camp", "hand"),
    [
        ("4K4/GGGG5/SS3RRBB", "2P"),
        ("4K4/GGGG5/SS3RRBB", "P"),
        ("4K4/GGGG5/SS3RRBB", "-"),
        ("4K4/GGGG5/S4RRBB", "9P"),
        ("9/GGGGK4/SS3RRBB", "9Pl"),
    ],
)
def test_declarations_agree_with_cshogi(camp, hand, side):
    board = f"{camp}/9/9/9/9/9/k8"
    if side == "w":
        board, hand = board[::-1].swapcase(), hand.swapcase()
    # The other side moves first, as a game of no moves has no record to warn about.
    first, move = ("b", "+1112OU") if side == "w" else ("w", "-9998OU")
    if "l" in hand.lower():
        move = "+0059KY" if side == "w" else "-0051KY"
    position = cshogi.Board(f"{board} {first} {hand} 1")
    content = f"{position.csa_pos()}\n{move}\n%KACHI\n%KACHI\n"
    position.push_csa(move[1:])
    found = rules(content.encode())
    assert ("declaration" not in found) == position.is_nyugyoku()
    assert not {"syntax", "move-illegal", "result-flags"} & set(found)


def test_ratings_filter():
    def rated(black, white):
        return b"'black_rate:a+1:%d.0\n'white_rate:b:%d\n" % (black, white) + GOOD

    content = b"/\n".join([rated(3600, 3400), rated(3500, 4000), GOOD])
    assert cleaned([content], "csa", "--min-rating", 3500) == rated(3500, 4000)


AOBA = b"""PI
+
+7776FU,'v=0.6,r=0.5,800,7776FU,500a,2726FU,300
-3334FU,'v=0.25,393210,3334FU,262140,8384FU,131070
+8822UM,'v=1.000,9,8822UM,5,8822KA,4
%CHUDAN
"""


def test_aobazeros_searches():
    board = cshogi.Board()
    hcp = np.zeros(1, cshogi.HuffmanCodedPos)
    board.to_hcp(hcp)
    expected = hcp.tobytes() + struct.pack("<HBB", 3, 16, 0)
    for rate, visits in [
        (0.6, {"7g7f": 500, "2g2f": 300}),
        (0.25, {"3c3d": 65535, "8c8d": 32767}),
        (1, {"8h2b+": 5, "8h2b": 4}),
    ]:
        moves = [cshogi.move16(board.move_from_usi(usi)) for usi in visits]
        score = 30000 if rate == 1 else int(-756.0864962951762 * math.log(1 / rate - 1))
        expected += struct.pack("<HhH", moves[0], score, 2)
        for pair in zip(moves, visits.values(), strict=True):
            expected += struct.pack("<HH", *pair)
        board.push_move16(moves[0])
    assert rules(AOBA) == []
    assert converted(AOBA, "csa", "hcpe3") == expected
    report("convert", "source.csa", "-o", "shards")
    assert report("check", "shards")["stats"]["shogi"]["candidates"] == 6


@pytest.mark.parametrize("candidate", [b"2725FU", b"2726KI", b"what"])
def test_a_bad_candidate_costs_its_position(candidate):
    content = AOBA.replace(b"2726FU", candidate)
    assert rules(content) == ["candidate-illegal"]
    assert len(converted(content, "csa", "hcpe", "--max-bad", 1)) == 2 * HCPE.itemsize


@pytest.mark.parametrize(
    "content",
    [
        b"/\n" + GOOD + b"\n/\n\n/\n" + OTHER + b"/\n\n",
        GOOD + b"/\n'the end\n",
        GOOD + b"'$END_TIME:1\n'second\n" + OTHER,
        GOOD + BOM + OTHER,
        b"PI\n+\n",
        b"PI\n-\n" + OPENING + b"$EVENT:a\nN+b\nPI\n+\n",
    ],
)
def test_a_good_file_is_copied_exactly(content):
    assert set(rules(content)) <= {"no-result"}
    assert cleaned([content], "csa") == content


@pytest.mark.parametrize(
    "inputs",
    [
        [GOOD, OTHER],
        [GOOD.rstrip(), BOM + OTHER],
        [GOOD + b"/\n", b"/\n" + OTHER + b"/\n"],
        [b"/\n".join([BAD, GOOD, BAD, OTHER, BAD])],
        [BAD + GOOD + b"'of the bad game\n" + BAD + OTHER],
        [BAD, GOOD, BAD, OTHER, BAD],
    ],
)
def test_games_are_joined(inputs):
    assert cleaned(inputs, "csa") == GOOD + b"/\n" + OTHER


def test_rejects_can_be_read_again():
    cleaned([BOM + BAD + GOOD, GOOD + b"/\n" + BAD.rstrip()], "csa", "--rejects", "bad.csa")
    assert read("bad.csa") == (BAD + b"/\n") * 2


def test_cshogi_reads_what_is_written():
    content = converted(converted(many(), "csa", "hcpe3"), "hcpe3", "csa")
    parsed = CSA.Parser.parse_str(content.decode())
    for game, records in zip(parsed, games(), strict=True):
        assert game.moves == list(moves_of(records))
        assert game.win == records["gameResult"][0]
        assert game.scores == [s * (-1) ** i for i, s in enumerate(records["eval"].tolist())]


def test_single_positions_survive_csa():
    records = np.concatenate(games(2))
    content = converted(records.tobytes(), "hcpe", "csa")
    assert converted(content, "csa", "hcpe") == records.tobytes()
    parsed = CSA.Parser.parse_str(content.decode())
    assert [game.win for game in parsed] == records["gameResult"].tolist()
    assert [game.moves for game in parsed] == [[m] for g in games(2) for m in moves_of(g)]


def test_every_ending_survives_csa():
    won = [RESIGN, INTERRUPTED, TIME, ILLEGAL, PERPETUAL, DECLARED]
    ends = [(winner, reason) for winner in (BLACK, WHITE) for reason in won]
    ends += [(DRAW, reason) for reason in (REPETITION, LIMIT, INTERRUPTED)]
    pack = b"".join(struct.pack("<BHhHB", 1, 0x1E3B, -5, 0x81 * w, r) for w, r in ends)
    content = converted(pack, "pack", "csa")
    assert converted(content, "csa", "pack") == pack
    assert rules(content) == ["declaration"]
    assert [game.win for game in CSA.Parser.parse_str(content.decode())] == [w for w, _ in ends]


@pytest.mark.parametrize("name", ["a.tar", "a.zip", "a.tar.gz"])
def test_archives(name):
    members = {f"2024/{i:06}.csa": exported(game) for i, game in enumerate(games())}
    content = zip_of(members) if name == "a.zip" else tar_of(members)
    write(name, gzip.compress(content) if name.endswith(".gz") else content)
    report("convert", name, "-o", "a.hcpe")
    assert read("a.hcpe") == np.concatenate(games()).tobytes()


def test_content_is_recognised():
    write("data/a.txt", b"junk\n" + GOOD + b"/\n" + GOOD)
    write("data/b.txt", b"'" + b"long comment " * 500 + b"\n" + GOOD)
    write("data/README.txt", b"# Games\nThey look like this:\n" + OTHER + b"Use them\nfreely.\n")
    document = report("check", "data", "--max-bad", "100%")
    assert (document["games"], document["skipped"], list(document["rules"])) == (3, 1, ["syntax"])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"<!DOCTYPE html><html></html>\n", "HTML"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        (bytes(100), "zeros"),
        (b"'a comment\r" + GOOD.replace(b"\n", b"\r"), "CR alone"),
        (GOOD.decode().encode("utf-16"), "UTF-16"),
    ],
)
def test_other_things_under_the_name(content, words):
    [finding] = report("check", write("a.csa", content), status=1)["findings"]
    assert words in finding["message"]


@needs_corpus
@pytest.mark.parametrize(
    ("name", "records", "warnings"),
    [
        ("floodgate", 125, []),
        ("WCSC32_F7_NBS_DLS", 176, []),
        ("initial_2", 0, []),
        ("tsumeshogi", 3, ["one-king"]),
        ("kifu09136", 102, ["no-result"]),
    ],
)
def test_real_games(name, records, warnings):
    path = SHOGI / f"real/{name}.csa"
    document = report("check", path)
    assert (document["records"], list(document["rules"])) == (records, warnings)
    assert cleaned([read(path)], "csa") == read(path)


@needs_corpus
@pytest.mark.parametrize("name", ["games.hcpe", "games.hcpe3", "games.pack", "games.usi.txt"])
def test_the_corpus_converts_exactly(name):
    content = read(SHOGI / "generated/games.csa")
    assert converted(content, "csa", name.split(".")[1]) == read(SHOGI / "generated" / name)


@needs_corpus
def test_real_games_agree_with_dlshogi():
    names = ["floodgate", "WCSC32_F7_NBS_DLS"]
    a, b = (converted(read(SHOGI / f"real/{name}.csa"), "csa", "hcpe") for name in names)
    assert read(SHOGI / "generated/from_real_csa.hcpe") in (a + b, b + a)
