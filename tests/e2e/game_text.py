"""Games that cshogi plays and writes, for the tests of the text formats."""

import random
from functools import cache

import cshogi

from scripts import selfplay
from tests.e2e.support import read, report, write

BOM = b"\xef\xbb\xbf"
# How people save the same text.
SAVINGS = {
    "bom": lambda content: BOM + content,
    "crlf": lambda content: content.replace(b"\n", b"\r\n"),
    "trailing-spaces": lambda content: content.replace(b"\n", b" \t\n"),
    "blank-lines": lambda content: b"\n" + content.replace(b"\n", b"\n\n"),
    "no-last-newline": lambda content: content.rstrip(b"\n"),
}


@cache
def games(count=6):
    """Each is its hcpe records."""
    rng = random.Random(4)
    return [selfplay.play_game(rng) for _ in range(count)]


def moves_of(records):
    board = cshogi.Board()
    for move16 in records["bestMove16"].tolist():
        move = board.move_from_move16(move16)
        yield move
        board.push(move)


def converted(content, source, target, *options):
    output = f"converted.{target}"
    report("convert", write(f"source.{source}", content), "-o", output, "--force", *options)
    return read(output)


def cleaned(contents, extension, *options):
    inputs = [write(f"in/{i}.{extension}", content) for i, content in enumerate(contents)]
    output = f"cleaned.{extension}"
    report("clean", *inputs, "-o", output, "--force", "--max-bad", "100%", *options)
    return read(output)


def findings(name, content, *options):
    """The rule, line and message of each."""
    document = report("check", write(name, content), "--max-bad", "100%", *options)
    return [(f["rule"], f.get("line"), f["message"]) for f in document["findings"]]
