"""Comments in the line-based text formats of shogi and chess."""

import chess
import cshogi
import pytest

from tests.e2e.support import read, report, write

SFEN = cshogi.STARTING_SFEN
FEN = chess.STARTING_FEN.replace(" 0 1", " 4 3")
# Each format has a sound record, and what spoils it.
RECORDS = {
    "usi": ("startpos moves 7g7f\n", "7g7f", "7g7a"),
    "plain": (f"sfen {SFEN}\nmove 7g7f\nscore 5\nply 1\nresult 1\ne\n", "7g7f", "7g7a"),
    "chess-plain": (f"fen {FEN}\nmove e2e4\nscore 5\nply 4\nresult 1\ne\n", "e2e4", "e2e5"),
    "bullet-text": (f"{FEN} | 5 | 1.0\n", "1.0", "7"),
}


@pytest.mark.parametrize("name", RECORDS)
@pytest.mark.parametrize("lines", [12, 5000])
def test_comments_are_no_records(name, lines):
    sound, old, new = RECORDS[name]
    header = "# Start positions, 平手.\n" * lines + "\n"
    text = f"{header}{sound}  # Another.\n\n{sound}#\n# The end."
    document = report("check", write("roots.txt", text.encode()))
    assert (document["records"], document["inputs"][0]["format"]) == (2, name)

    bad = sound.replace(old, new)
    text = f"{header}{sound}# Bad.\n{bad}# Good.\n{sound}"
    document = report("clean", write("roots.txt", text.encode()), "-o", "out.txt", "--max-bad", 1)
    [finding] = document["findings"]
    assert finding["record"] == 1
    assert new in text.splitlines()[finding["line"] - 1]
    assert read("out.txt").decode().endswith(f"{sound}# Good.\n{sound}")
    assert report("check", "out.txt")["records"] == 2


def test_a_comment_may_follow_a_position():
    text = f"# 平手\nstartpos # a\nsfen {SFEN}\t#b\nstartpos moves 7g7f resign # c\n# End\n"
    write("roots.txt", text.encode("cp932"))
    assert report("clean", "roots.txt", "-o", "out.txt")["records"] == 3
    assert read("out.txt") == read("roots.txt")


@pytest.mark.parametrize(
    "text",
    [b"startpos moves 7g7f#3c3d\n", b"startpos # a\rstartpos\r", b"# a\0\0\0pos\nstartpos\n"],
)
def test_a_comment_hides_no_damage(text):
    write("roots.usi", text)
    assert "syntax" in report("check", "roots.usi", status=1)["rules"]
