"""USI and SFEN lines, and YaneuraOu's plain text, against cshogi."""

import cshogi
import numpy as np
import pytest

from scripts import selfplay
from tests.e2e.game_text import BOM, SAVINGS, cleaned, converted, findings, games, moves_of
from tests.e2e.support import CORPUS, PSV, boards, needs_corpus, read, refusal, report, write

BOARD = "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL"
LINE = b"startpos moves 7g7f 3c3d\n"
RECORD = f"sfen {BOARD} b - 0\nmove 7g7f\nscore 52\nply 1\nresult 1\ne\n".encode()


def usi_lines():
    moves = (" ".join(map(cshogi.move_to_usi, moves_of(game))) for game in games())
    return "".join(f"startpos moves {line}\n" for line in moves).encode()


def positions():
    return np.concatenate(games())["hcp"].tobytes()


def psv():
    records = selfplay.to_psv(np.concatenate(games()))
    records["gamePly"] = np.arange(len(records))
    return records


def plain():
    moves = [move for game in games() for move in moves_of(game)]
    return "".join(
        f"sfen {board.sfen()}\nmove {cshogi.move_to_usi(move)}\nscore {record['score']}\n"
        f"ply {record['gamePly']}\nresult {record['game_result']}\ne\n"
        for board, move, record in zip(boards(np.concatenate(games())), moves, psv(), strict=True)
    ).encode()


@pytest.mark.parametrize("saving", [None, *SAVINGS])
def test_text_as_people_save_it(saving):
    save = SAVINGS.get(saving, bytes)
    for content, source, target, expected in [
        (save(usi_lines()), "usi", "hcp", positions()),
        (save(plain()), "plain", "psv", psv().tobytes()),
    ]:
        assert findings(f"a.{source}", content) == []
        assert converted(content, source, target) == expected
        assert cleaned([content], source) == content


def test_bare_positions_both_ways():
    sfens = [board.sfen() for board in boards(np.concatenate(games()))]
    assert converted("\n".join(sfens).encode(), "sfen", "hcp") == positions()
    lines = converted(positions(), "hcp", "usi").decode().splitlines()
    assert lines == ["startpos" if s == cshogi.STARTING_SFEN else f"sfen {s}" for s in sfens]


def test_games_survive_csa():
    assert converted(converted(usi_lines(), "usi", "csa"), "csa", "usi") == usi_lines()


def test_no_result_is_invented():
    assert "scores and results" in refusal("convert", write("a.usi", LINE), "-o", "a.hcpe")


@pytest.mark.parametrize(
    ("line", "records"),
    [
        ("startpos", 1),
        ("position startpos moves", 1),
        ("position  startpos\tmoves 7g7f 3c3d resign", 2),
        (f"{BOARD} b -", 1),
        (f"{BOARD} b - 0 moves 7g7f 3c3d win", 2),
        (f"position sfen {BOARD} w - moves 3c3d 7g7f 2b8h+", 3),
        ("sfen 4k4/9/9/9/9/9/9/9/4K4 b 9p2r9P4G2B4s4n4L 30 moves P*5e", 1),
    ],
)
def test_ordinary_lines(line, records):
    document = report("check", write("a.txt", line.encode()))
    assert (document["records"], document["games"], document["findings"]) == (records, 1, [])


def test_the_move_number_counts():
    content = f"sfen {BOARD} b - 41 moves 7g7f 3c3d 2g2f\n".encode()
    assert len(converted(content, "usi", "hcp", "--min-ply", 42)) == 2 * 32


@pytest.mark.parametrize(
    ("line", "rule", "words"),
    [
        ("startpos moves 7g7f 3c3e 2g2f", "move-illegal", "3c3e"),
        ("startpos moves 1a1a", "move-illegal", "goes nowhere"),
        ("startpos moves 7g7f 3c", "syntax", '"3c" is no move'),
        ("startpos moves p*5e", "syntax", "is no move"),
        ("startpos moves resign 7g7f", "syntax", "is no move"),
        ("startpos 7g7f", "syntax", "moves"),
        ("hello", "syntax", "startpos"),
        (f"{BOARD[:-1]} b - 1", "syntax", "9 squares"),
        (f"{BOARD}P b - 1", "syntax", "9 squares"),
        (f"{BOARD}/9 b - 1", "syntax", "9 ranks"),
        (f"{BOARD.replace('G', '+G')} b - 1", "syntax", "promoted gold"),
        (f"{BOARD} x - 1", "syntax", "side to move"),
        (f"{BOARD} b", "syntax", "ends before"),
        (f"{BOARD} b K 1", "syntax", "in hand"),
        (f"{BOARD} b +P 1", "syntax", "in hand"),
        (f"{BOARD} b - 70000", "syntax", "move number"),
        (f"{BOARD} b 256P 1", "piece-count", "pawns"),
        (f"{BOARD.replace('k', 'K')} b - 1", "king-square", "2 kings"),
    ],
)
def test_a_bad_line_costs_itself(line, rule, words):
    content = f"\n{line}\n\n".encode() + LINE * 2
    [(found_rule, found_line, message)] = findings("a.txt", content)
    assert (found_rule, found_line) == (rule, 2)
    assert words in message
    assert cleaned([content], "usi") == LINE * 2


def test_a_mate_problem_is_kept_as_text_alone():
    content = b"4k4/9/4P4/9/9/9/9/9/9 b G2r2b3g4s4n4l17p 1 moves G*5b\n"
    assert [rule for rule, _, _ in findings("a.sfen", content)] == ["one-king"]
    assert cleaned([content], "usi") == content
    assert len(converted(content + LINE, "usi", "hcp", "--max-bad", 1)) == 2 * 32


@pytest.mark.parametrize(("extension", "unit"), [("usi", LINE), ("plain", RECORD)])
def test_files_are_joined(extension, unit):
    assert cleaned([BOM + unit.rstrip(), BOM + unit, unit.rstrip()], extension) == (
        BOM + (unit * 3).rstrip()
    )


def test_psv_to_plain_and_back():
    records = psv()
    records["move"][:4] = [0, 129, 258, 387]
    content = converted(records.tobytes(), "psv", "plain")
    assert content.split(b"\n")[1:24:6] == [b"move none", b"move null", b"move resign", b"move win"]
    assert converted(content, "plain", "psv") == records.tobytes()


def test_keys_in_any_order_and_unknown_ones():
    lines = RECORD.splitlines(keepends=True)
    content = b"".join([*lines[4::-1], b"depth 9\n", lines[5]])
    assert converted(content, "plain", "psv") == converted(RECORD, "plain", "psv")


def test_a_file_without_plies_is_ordinary():
    content = RECORD.replace(b"ply 1\n", b"") * 3
    assert findings("a.plain", content) == []
    assert np.frombuffer(converted(content, "plain", "psv"), PSV)["gamePly"].tolist() == [1] * 3
    found = findings("a.plain", RECORD + content * 2000, "--findings", "all.jsonl")
    assert {rule for rule, _, _ in found} == {"field-missing"}
    assert read("all.jsonl").count(b"field-missing") == 6000


@pytest.mark.parametrize(
    ("old", "new", "rule", "line"),
    [
        (b"score 52\n", b"", "field-missing", 1),
        (b"result 1\n", b"", "field-missing", 1),
        (b"move 7g7f\n", b"", "field-missing", 1),
        (b"ply 1\n", b"", "field-missing", 1),
        (b"sfen", b"sven", "syntax", 1),
        (b"\ne\n", b"\n", "syntax", 1),
        (b"b - 0", b"b - 0 x", "syntax", 1),
        (b"7g7f", b"7g7e", "move-illegal", 2),
        (b"7g7f", b"7g", "syntax", 2),
        (b"52", b"40000", "syntax", 3),
        (b"52", b"5.2", "syntax", 3),
        (b"ply 1", b"ply -1", "syntax", 4),
        (b"result 1", b"result 257", "result-range", 5),
    ],
)
def test_a_bad_record_costs_itself(old, new, rule, line):
    content = RECORD.replace(old, new) + RECORD * 2
    found = [f[:2] for f in findings("a.txt", content) if f[0] != "move-missing"]
    assert found == [(rule, line)]
    assert cleaned([content], "plain") == RECORD * 2


def test_a_last_record_without_its_end():
    [(rule, line, message)] = findings("a.plain", RECORD + RECORD[:-2])
    assert (rule, line) == ("syntax", 7)
    assert '"e"' in message


def test_strangers_in_a_folder_are_skipped():
    strangers = {
        "README.txt": b"Games\n\nEach line is like\n" + LINE + b"and is one game.\n",
        "engine.log": b"usi\nisready\n" + (b"position " + LINE + b"go byoyomi 1000\n") * 50,
    }
    for name, content in (strangers | {"a.txt": usi_lines(), "b.txt": plain()}).items():
        write(f"data/{name}", content)
    document = report("check", "data")
    assert document["skipped"] == len(strangers)
    assert [i["format"] for i in document["inputs"] if i.get("records")] == ["usi", "plain"]


def test_a_table_of_sfens_is_a_table():
    content = f"{BOARD} b - 1,3,1\n".encode() * 9
    assert report("check", write("a.csv", content), "--columns", 1)["inputs"][0]["format"] == "csv"


@needs_corpus
def test_the_corpus():
    folder = CORPUS / "shogi/generated"
    document = report("check", folder / "games.usi.txt")
    assert (document["records"], document["games"], document["findings"]) == (3779, 30, [])
    content = read(folder / "games.psv")
    assert converted(converted(content, "psv", "plain"), "plain", "psv") == content


@pytest.mark.parametrize(("name", "sound"), [("a.usi", LINE), ("a.plain", RECORD)])
def test_rejects_hold_the_dropped_text_as_it_was(name, sound):
    bad = sound.replace(b"7g7f", b"7g7e")
    report("clean", write(name, sound * 10 + bad + sound * 10), "-o", "out", "--rejects", "rejects")
    assert (read("out"), read("rejects")) == (sound * 20, bad)


def test_the_no_score_marker_of_plain_text_is_no_score():
    entry = f"sfen {cshogi.STARTING_SFEN}\nmove 7g7f\nscore {{}}\nply 1\nresult 1\ne\n"
    write("a.plain", "".join(entry.format(score) for score in [5] * 20 + [32002]).encode())
    report("convert", "a.plain", "-o", "a.hcpe")
    assert np.fromfile("a.hcpe", cshogi.HuffmanCodedPosAndEval)["eval"].tolist() == [5] * 20
    report("convert", "a.plain", "-o", "a.psv")
    assert np.fromfile("a.psv", cshogi.PackedSfenValue)["score"].tolist() == [5] * 20 + [32002]
