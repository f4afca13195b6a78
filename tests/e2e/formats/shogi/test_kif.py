"""KIF, with cshogi's writer and reader as the oracle."""

# ruff: noqa: RUF001

from pathlib import Path

import cshogi
import cshogi.KIF
import pytest

from tests.e2e import games
from tests.e2e.support import CORPUS, found, needs_corpus, read, refusal, report, write

HEAD = "手合割：平手\n手数----指手---------消費時間--\n"
OPENING = "1 ７六歩(77)\n2 ３四歩(33)\n3 ２二角成(88)\n4 同　銀(31)\n5 ４五角打\n"
USI = "startpos moves 7g7f 3c3d 8h2b+ 3a2b B*4e\n"


def kif(text, name="a.kif", encoding="cp932"):
    return write(name, text.encode(encoding))


def as_usi(path):
    report("convert", path, "-o", "out.usi", "--force")
    return read("out.usi").decode()


def test_what_cshogi_writes_is_read():
    for index, game in enumerate(games.some(20)):
        Path("in").mkdir(exist_ok=True)
        writer, board = cshogi.KIF.Exporter(f"in/{index:02}.kif"), cshogi.Board()
        writer.header(["a", "b"])
        for ply in game.plies:
            writer.move(board.push_move16(ply.move))
        writer.end("resign")
        writer.close()
    assert as_usi("in") == as_usi(write("a.hcpe3", games.as_bytes("hcpe3", games.some(20))))


def test_cshogi_reads_what_is_written():
    chosen = games.some(12)
    write("a.hcpe3", games.as_bytes("hcpe3", chosen))
    assert "one game" in refusal("convert", "a.hcpe3", "-o", "a.kif")
    report("convert", "a.hcpe3", "--to=kif", "-o", "out/")
    names = ["out/a.kif", *(f"out/a-{number}.kif" for number in range(2, 13))]
    for name, game in zip(names, chosen, strict=True):
        parsed = cshogi.KIF.Parser.parse_file(name)
        assert list(map(cshogi.move16, parsed.moves)) == [ply.move for ply in game.plies]
        assert (parsed.win or 0) == game.result
    report("convert", *names, "-o", "b.hcpe")
    assert read("b.hcpe") == games.positions(chosen).tobytes()


def test_any_start_survives_in_both_encodings():
    line = "sfen 4k4/9/+l+n+s+b+r+p3/9/9/9/9/9/8K w R2G12Pb2g3s3n3l5p 41 moves 5a5b P*1b\n"
    for name, encoding in (("a.kif", "cp932"), ("a.kifu", "utf-8")):
        report("convert", write("a.usi", line.encode()), "-o", name)
        assert "歩十二" in read(name).decode(encoding)
        assert as_usi(name) == line


@pytest.mark.parametrize("encoding", ["cp932", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    "text",
    [
        HEAD + OPENING + "6 投了\nまで5手で先手の勝ち\n",
        OPENING + "まで5手で先手の勝ち",
        ("# 表\n第1局\n先手:能　\n" + HEAD + OPENING + "*ソ\n&印\n\n6 切れ負け\n").replace(
            "\n", "\r\n"
        ),
        HEAD
        + OPENING.replace("\n", "   ( 0:05/00:01:10)+\n").replace("同　", "同")
        + "6 詰み\n\n変化：2手\n2 ８四歩(83)\n3 投了\n",
    ],
)
def test_kif_as_people_save_it(text, encoding):
    document = report("check", kif(text, encoding=encoding))
    assert (document["findings"], document["stats"]["shogi"]["winner"]["black"]) == ([], 5)
    assert as_usi("a.kif") == USI


@pytest.mark.parametrize(
    ("old", "new", "rule", "words"),
    [
        ("７六歩", "７五歩", "move-illegal", "7g7e"),
        ("３四歩", "３四銀", "move-illegal", "another piece"),
        ("角成(88)", "馬(88)", "move-illegal", "another piece"),
        ("4 同　銀(31)\n", "", "syntax", "lines are lost"),
        ("４五角打", "４五", "syntax", '"5 ４五" is no move'),
        ("平手", "トンボ", "syntax", "handicap"),
        ("1 ７六歩(77)\n", "▲７六歩\n", "syntax", "KI2"),
    ],
)
def test_a_fault_is_named(old, new, rule, words):
    document = report("check", kif((HEAD + OPENING + "6 投了\n").replace(old, new)), status=1)
    (finding,) = document["findings"]
    assert (finding["rule"], words in finding["message"]) == (rule, True)


def test_endings():
    foul = report("check", kif(HEAD + OPENING + "6 ５五玉(51)\n7 反則勝ち\n"))
    assert (foul["records"], foul["stats"]["shogi"]["winner"]["black"]) == (5, 5)
    assert found(report("check", kif(HEAD + OPENING + "6 中断\n"))) == [(0, "no-result")]
    wrong = kif(HEAD + OPENING + "6 投了\nまで5手で後手の勝ち\n")
    assert found(report("check", wrong)) == [(0, "result-flags")]


def test_clean_copies_the_good_games_and_reads_joined_ones():
    sound = HEAD + OPENING + "6 投了\n"
    kif(sound, "in/a.kif")
    kif(sound.replace("７六", "７五"), "in/b.kif")
    report("clean", "in", "-o", "out", "--max-bad=50%")
    assert [path.read_bytes() for path in Path("out").glob("*.kif")] == [read("in/a.kif")]
    assert as_usi(kif(sound * 3)) == USI * 3
    assert "KI2" in refusal("check", kif("▲７六歩 △３四歩\n", "a.ki2"))


@needs_corpus
def test_the_real_files_reach_their_last_positions():
    rows = (
        line.split("|") for line in read(CORPUS / "game-records/SOURCES.md").decode().splitlines()
    )
    rows = [[cell.strip(" `") for cell in row] for row in rows if "`kif/" in "".join(row[:2])]
    assert len(rows) == 8
    for _, name, _, moves, _, _, last, _ in rows:
        path = CORPUS / "game-records" / name
        assert report("check", path)["records"] == int(moves)
        board = cshogi.Board()
        if "iphone" not in name:  # cshogi needs both kings.
            board.set_position(as_usi(path).strip())
            assert board.sfen().split()[:3] == cshogi.Board(f"{last} 1").sfen().split()[:3]
