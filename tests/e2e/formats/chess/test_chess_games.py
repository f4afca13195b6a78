"""PGN, viriformat, marlinformat and EPD, with python-chess as the oracle."""

import bz2
import gzip
import io
import json
import random
from functools import cache

import chess
import chess.pgn
import numpy as np
import pytest

from scripts import chess_records
from tests.e2e.arrays import shards
from tests.e2e.support import (
    CORPUS,
    found,
    needs_corpus,
    read,
    refusal,
    report,
    text,
    without_run,
    write,
)

REAL = CORPUS / "game-records"
FILES = {"pgn": "a.pgn", "viriformat": "a.vf", "marlinformat": "a.bin"}
POINTS = {1: "1.0", 0: "0.5", -1: "0.0"}
MATE = b"1. f3 e5 2. g4 Qh4# "


@cache
def games(is_960=True):
    return chess_records.play(8, 1) + chess_records.play(16 * is_960, 2, is_960=True)


def content(kind, chosen=None):
    return b"".join(getattr(game, kind)() for game in chosen or games())


def truth(chosen=None, keeps=lambda board, move: True):
    return [
        (board.shredder_fen(), score, POINTS[game.result])
        for game in chosen or games()
        for board, move, score in game.plies()
        if keeps(board, move)
    ]


def parsed(lines):
    rows = (line.split(" | ") for line in lines.decode().splitlines())
    return [(chess.Board(f, chess960=True).shredder_fen(), int(s), r) for f, s, r in rows]


def positions(path, *options):
    report("convert", path, "-o", "out.bullet.txt", "--force", *options)
    return parsed(read("out.bullet.txt"))


def scores(pgn):
    """White's score of each position, or None."""
    report("convert", write("s.pgn", pgn), "-o", "s.epd", "--force")
    boards = map(chess.Board.from_epd, read("s.epd").decode().splitlines())
    return [ops["ce"] * (1 if b.turn else -1) if "ce" in ops else None for b, ops in boards]


@pytest.mark.parametrize("target", [*FILES, "epd", "shards"])
@pytest.mark.parametrize("source", FILES)
def test_every_conversion_keeps_the_positions(source, target):
    path = write(FILES[source], content(source))
    if source == "marlinformat" and target in ("pgn", "viriformat"):
        assert "lacks: moves" in refusal("convert", path, "--to", target, "-o", "out")
        return
    report("convert", path, "--to", target, "-o", "out")
    checked = report("check", "out")
    assert (checked["inputs"][0]["format"], checked["findings"]) == (target, [])
    assert positions("out") == truth()
    if target in ("viriformat", "marlinformat"):
        assert read("out") == content(target)


@pytest.mark.parametrize("way", ["a.vf", "shards"])
def test_python_chess_reads_the_games_that_are_written(way):
    report("convert", write("in.vf", content("viriformat")), "-o", way)
    report("convert", way, "-o", "b.pgn")
    file = io.StringIO(read("b.pgn").decode())
    for wanted in games():
        game = chess.pgn.read_game(file)
        nodes = [game, *game.mainline()]
        assert (game.errors, game.headers["Result"]) == ([], chess_records.RESULTS[wanted.result])
        assert [node.eval().white().score() for node in nodes[:-1]] == wanted.scores
        assert [node.san() for node in nodes[1:]] == [b.san(m) for b, m, _ in wanted.plies()]
    assert chess.pgn.read_game(file) is None


def test_the_moves_are_spelt_as_python_chess_spells_them():
    report("convert", write("a.vf", content("viriformat")), "-o", "b.pgn")
    body = " ".join(line for line in read("b.pgn").decode().splitlines() if line[:1] != "[")
    spelt = [word for word in body.split() if word[0].isalpha()]
    assert spelt == [board.san(move) for game in games() for board, move, _ in game.plies()]


def test_positions_are_joined_into_games_across_batches():
    many = games(False) * 40
    report("convert", write("a.vf", content("viriformat", many)), "-o", "a.plain")
    for threads in (1, 3):
        report("convert", "a.plain", "-o", "b.vf", "--force", "--threads", threads)
        assert read("b.vf") == read("a.vf")


def test_stockfish_formats_lose_only_the_rights_of_chess960():
    notes = report("convert", write("a.vf", content("viriformat")), "-o", "a.binpack")["notes"]
    assert "castling rights of Chess960" in str(notes)

    def is_standard(board, move):
        return not (board.is_castling(move) and board.has_chess960_castling_rights())

    kept = [(fen.split()[:2], score) for fen, score, _ in truth(keeps=is_standard)]
    assert len(kept) < len(truth())
    assert [(fen.split()[:2], score) for fen, score, _ in positions("a.binpack")] == kept


def test_shards_name_the_rooks_of_chess960():
    write("a.epd", b'1r2k3/8/8/8/8/8/8/2K2R2 w Fb -\nr3k3/8/8/8/8/8/8/4K2R w Kq - c9 "0-1";\n')
    report("convert", "a.epd", "-o", "out")
    tensors = shards("out")
    assert tensors["rook_files"].tolist() == [[32, 2], [0, 0]]
    assert (tensors["castling"].tolist(), tensors["known"].tolist()) == ([9, 9], [0, 2])
    assert "no result" in str(report("convert", "out", "-o", "a.bf", "--all-plies")["notes"])
    assert len(read("a.bf")) == 32


FILTERS = {
    "--drop-in-check": lambda board, move: not board.is_check(),
    "--drop-tactical": lambda board, move: not (board.is_capture(move) or move.promotion),
    "--min-pieces=25": lambda board, move: len(board.piece_map()) >= 25,
}


@pytest.mark.parametrize("option", FILTERS)
@pytest.mark.parametrize("way", ["a.pgn", "a.vf", "a.bin", "a.binpack", "a.plain", "shards"])
def test_the_filters_of_boards(way, option):
    report("convert", write("in.vf", content("viriformat", games(False))), "-o", way)
    kept = truth(games(False), FILTERS[option])
    assert 0 < len(kept) < len(truth(games(False)))
    assert positions(way, option) == kept


def test_filters_that_cannot_apply_are_refused():
    write("a.bin", content("marlinformat"))
    write("a.pgn", content("pgn"))
    assert "needs chess moves" in refusal("check", "a.bin", "--drop-tactical")
    assert "cannot express" in refusal("clean", "a.pgn", "-o", "b.pgn", "--drop-in-check")
    assert "games of shogi" in refusal("check", "a.pgn", "--drop-repeats")


def test_the_filters_of_games():
    first, second, third = games()[:3]
    texts = [
        first.pgn(WhiteElo="2500", BlackElo="2400"),
        second.pgn(WhiteElo="2500", BlackElo="?"),
        third.pgn(WhiteElo="2600", BlackElo="2600", Termination="Time forfeit"),
    ]
    write("a.pgn", b"".join(texts))
    for options, kept in (("--min-rating=2400", texts[::2]), ("--endings=time", texts[2:])):
        report("clean", "a.pgn", "-o", "b.pgn", "--force", options)
        assert read("b.pgn") == b"".join(kept)


@pytest.mark.parametrize(
    ("pgn", "wanted"),
    [
        ("1. e4 {+0.30/16 0.7s} e5 {-0.25/6} 2. Nf3 {0.00/9 1s, n=5} *", [30, 25, 0]),
        ("e4 {book} e5 {/7 0.002s} Nf3 {unknown} Nc6 {(d6) +1.05/28 2s} *", [None] * 3 + [-105]),
        ("1. e4 {+M7/20 1s} e5 {-M6/20 1s, White mates} *", [31993, 31994]),
        ("1. e4 {d=21, pv=e4, wv=0.72, R50=50} e5 {d=9, wv=-1.5} *", [72, -150]),
        (
            "1. e4 { [%eval 0.24] [%clk 0:05:00] } 1... e5 {[%eval -0.3,18]} 2. a3 *",
            [None, 24, -30],
        ),
        (
            "1. e4 {[%eval #3]} e5 {[%eval #3]} 2. a3 {[%eval #-1]} a6 *",
            [None, 31994, 31995, -31999],
        ),
        ("1. e4 {1.5 pawns up} (1. d4 {+9.00/1}) e5 {1/2-1/2 agreed} {(0.2 -> 1.0)} *", [None] * 2),
    ],
)
def test_each_writers_score_goes_to_its_position_and_side(pgn, wanted):
    assert scores(pgn.encode()) == wanted


def test_positions_without_a_score_are_left_out_where_one_is_needed():
    write("a.pgn", b"1. e4 {book} e5 {book} 2. Nf3 {+0.20/9} Nc6 {-0.10/9} 1-0\n")
    document = report("convert", "a.pgn", "-o", "a.vf")
    assert (document["written"], "have no score" in str(document["notes"])) == (2, True)
    assert [(fen.split()[-1], score) for fen, score, _ in positions("a.vf")] == [
        ("2", 20),
        ("2", 10),
    ]
    assert [score for _, score, _ in positions("a.pgn", "--all-plies")] == [0, 0, 20, 10]
    assert "get 32002" in str(report("convert", "a.pgn", "-o", "a.binpack")["notes"])


@pytest.mark.parametrize(
    "pgn",
    [
        b'\xef\xbb\xbf[Event "a"]\r\n[Result "1-0"]\r\n\r\n'
        b"1.e4\xc2\xa0e5 2.Nf3 Nc6 3.Bc4 Nf6 4.0-0\r\n\x1a",
        b'[Event "a"]\r[Site "b"]\r\r1. e4 e5 2. Nf3 Nc6 3. Bc4 Nf6 4. O-O 1-0\r',
        b'[Event "say "hi"]x\\"] [Site "M\xfcnchen"]\ne2e4 e7-e5 Ng1f3 Nbc6 f1c4 g8f6 e1g1 1-0',
        b"% note\n{ first }\n1. e4! $1 e5?! ; Kh1\n2. Nf3 (2. f4 {)\n\n} (2. a3) 1-0) 2... Nc6 +- "
        b"3. Bc4 Nf6 4. O-O+ 1-0 {OL: 0}\n",
        b'[Event "a"]\n\n[Event "b"]\n[Variant "From Position"]\n[Result "1-0"]\n\n'
        b"1. e4 e5 2. Nf3 Nc6 3. Bc4 Nf6 4. O-O *",
    ],
)
def test_pgn_as_people_save_it(pgn):
    write("plain.pgn", b"1. e4 e5 2. Nf3 Nc6 3. Bc4 Nf6 4. O-O 1-0\n")
    assert report("check", write("a.pgn", pgn))["findings"] == []
    assert positions("a.pgn", "--all-plies") == positions("plain.pgn", "--all-plies")
    report("clean", "a.pgn", "plain.pgn", write("b.pgn", pgn), "-o", "joined.pgn")
    assert report("check", "joined.pgn")["records"] == 21


@pytest.mark.parametrize(
    ("body", "rule", "words"),
    [
        (b"1. e4 e5 2. Ke3 a6 1-0", "move-illegal", '"Ke3" is no legal move for White'),
        (b"1. Nf3 a6 2. d3 a5 3. Nd2 1-0", "move-illegal", "fits several"),
        (b"1. e4 -- 2. d4 1-0", "move-illegal", "null move"),
        (b"1. e4 e5 2. O-O 1-0", "move-illegal", '"O-O"'),
        (b"1. e4 Kx", "syntax", '"Kx" is no move'),
        (b"1. e4 {cut", "syntax", "does not end"),
        (b"1. e4 (1. d4 1-0", "syntax", "not closed"),
        (b"[White Anon]\n1. e4 1-0", "syntax", "is no tag"),
        (b'[FEN "8/8/8 w - -"]\n1. e4 1-0', "syntax", "no board"),
        (b'[FEN "4k3/8/8/8/8/8/8/K3R3 w - -"]\n1. Rxe8 1-0', "king-capturable", "can take"),
        (
            MATE + b"1-0",
            "result-flags",
            "White is mated after d8h4, and the result is a win for White",
        ),
        (b'[Result "0-1"]\n1. e4 1-0', "result-flags", "Result tag says 0-1"),
        (
            b'[Variant "Crazyhouse"]\n1. e4 d5 2. exd5 Qxd5 3. P@e4 1-0',
            "other-variant",
            "Crazyhouse",
        ),
    ],
)
def test_a_bad_game_is_named_and_dropped_whole(body, rule, words):
    first, last = games()[0].pgn(), b'[Event "last"]\n\n' + MATE + b"0-1\n\n"
    bad = b'[Event "bad"]\n' + body + b"\n\n"
    document = report("check", write("a.pgn", first + bad + last), status=1)
    (finding,) = document["findings"]
    assert (finding["rule"], finding["game"], words in finding["message"]) == (rule, 1, True)
    assert 0 < finding["line"] - first.count(b"\n") <= bad.count(b"\n")
    report("clean", "a.pgn", "-o", "b.pgn", "--max-bad=100%", "--rejects=bad.pgn")
    assert (read("b.pgn"), read("bad.pgn")) == (first + last, bad)


def test_a_game_without_a_result_is_a_warning():
    assert found(report("check", write("a.pgn", b"1. e4 e5 *\n"))) == [(0, "no-result")]


def test_random_words_are_legal_only_if_python_chess_says_so():
    rng = random.Random(3)
    texts, illegal = [], set()
    for board, _, _ in [ply for game in games() for ply in game.plies()][::2]:
        move = rng.choice(list(board.pseudo_legal_moves))
        piece = board.piece_at(move.from_square).symbol().upper().strip("P")
        origin = chess.square_name(move.from_square)
        hint = rng.choice(["", origin[0], origin[1]]) if piece else origin[0]
        word = piece + hint + move.uci()[2:4] + move.uci()[4:].upper()
        if board.is_castling(move) or (not piece and not board.is_capture(move)):
            continue
        try:
            board.parse_san(word)
        except ValueError:
            illegal.add(len(texts))
        texts.append(f'[FEN "{board.shredder_fen()}"]\n{word} *\n')
    write("a.pgn", "".join(texts).encode())
    text("check", "a.pgn", "--ignore=no-result", "--findings=all.jsonl")
    findings = map(json.loads, read("all.jsonl").splitlines())
    assert {f["game"] for f in findings if f["rule"] == "move-illegal"} == illegal
    assert len(illegal) > 20


@pytest.mark.parametrize("kind", ["pgn", "viriformat"])
def test_a_large_file_gives_one_result_at_any_thread_count(kind):
    sound = content(kind) * (20 if kind == "pgn" else 100)
    write(FILES[kind], sound[: len(sound) // 2 + 1] + sound)
    one, many = (report("check", FILES[kind], f"--threads={n}", status=1) for n in (1, 4))
    assert without_run(one) == without_run(many)
    assert one["records"] - one["bad"] >= 1.45 * len(sound) / len(content(kind)) * len(truth())


def test_faults_of_viriformat():
    parts = [bytearray(game.viriformat()) for game in games()[:6]]
    parts[1][32 + 4 * 5 : 32 + 4 * 5 + 2] = bytes(2)
    parts[3][30] = 7
    parts[5] = parts[5][:-7]
    document = report("clean", write("a.vf", b"".join(parts)), "-o", "b.vf", "--max-bad=100%")
    assert [(f.get("game"), f["rule"]) for f in document["findings"][:1]] == [(1, "move-illegal")]
    assert {"move-illegal", "truncated"} <= set(document["rules"])
    assert read("b.vf").startswith(parts[0] + parts[2])
    assert parts[3][32:] not in read("b.vf")
    assert "ply" in text("show", "a.vf", "--record", 3)


@pytest.mark.parametrize(
    ("offset", "byte", "rule"),
    [
        (30, 3, "result-range"),
        (24, 99, "en-passant"),
        (8, 7, "position-code"),
        (12, 6, "castling-rights"),
    ],
)
def test_faults_of_marlinformat(offset, byte, rule):
    records = np.frombuffer(content("marlinformat"), "u1").reshape(-1, 32).copy()
    records[2, offset] = byte
    assert found(report("check", write("a.bin", records), status=1)) == [(2, rule)]


def test_lists_of_positions():
    start = chess.STARTING_FEN.removesuffix(" 0 1")
    lines = [
        f"# a comment\n{start} 0 1",
        f'{start} bm e4 Nf3; id "a;b"; hmvc 1; fmvn 72;',
        f"{start} 0 1 [0.5]",
        f'{start.replace(" w ", " b ")} ce 25; c9 "1-0";',
        f"{start} bm e5;",
        f"{start} 0 1 [2.0]",
        "8/8/8/8/8/8/8/K7 w - -",
    ]
    document = report("check", write("a.epd", "\n".join(lines).encode()), status=1)
    assert found(document) == [(4, "move-illegal"), (5, "syntax"), (6, "king-square")]
    assert [row[1:] for row in positions("a.epd", "--max-bad=3")] == [(-25, "1.0")]


def test_bzip2_is_read_written_and_verified():
    write("a.pgn.bz2", bz2.compress(content("pgn")) * 2)
    report("clean", "a.pgn.bz2", "-o", "b.pgn.bz2")
    assert bz2.decompress(read("b.pgn.bz2")) == content("pgn") * 2
    assert (
        "truncated"
        in report("check", write("c.pgn.bz2", read("a.pgn.bz2")[:-9]), status=1)["rules"]
    )


@needs_corpus
@pytest.mark.parametrize(
    ("name", "pgn", "kept"),
    [
        ("std", "fastchess_std", 1097),
        ("dfrc", "fastchess_dfrc", 182),
        ("rare", "random_dfrc", 2135),
    ],
)
def test_the_real_games_match_their_truth(name, pgn, kept):
    wanted = parsed(gzip.decompress(read(REAL / f"viriformat/{name}.truth.txt.gz")))
    for path in (f"pgn/{pgn}.pgn", f"viriformat/{name}.vf", f"marlinformat/{name}.bin"):
        assert positions(REAL / path) == wanted
    usual = ("--min-ply=17", "--min-pieces=4", "--max-score=31338", "--drop-in-check")
    assert len(positions(REAL / f"viriformat/{name}.vf", *usual, "--drop-tactical")) == kept
    assert "montyformat" in text("check", REAL / f"montyformat/{name}.value.binpack")


@needs_corpus
@pytest.mark.parametrize(
    ("name", "records", "scored", "rule"),
    [
        ("pgn/fastchess_book_uci.pgn", 315, 267, None),
        ("pgn/openbench_compact.pgn.bz2", 1596, 1596, None),
        ("pgn/fishtest.pgn", 130, 130, None),
        ("pgn/fishtest_cut.pgn", 0, 0, "syntax"),
        ("pgn/variations.pgn", 108, 0, None),
        ("pgn/backslash_header.pgn", 95, 0, None),
        ("pgn/lichess_analysed.pgn", 41, 40, None),
        ("pgn/lichess_five.pgn", 391, 0, None),
        ("pgn/lichess_study.pgn", 33, 0, None),
        ("pgn/illegal_move.pgn", 16, 0, "move-illegal"),
        ("epd/openings.epd", 100, 0, None),
        ("epd/fastchess_end.epd", 14, 0, None),
    ],
)
def test_the_real_files_have_their_verdicts(name, records, scored, rule):
    document = report("check", REAL / name, status=int(bool(rule)))
    stats = document["stats"]["chess"]
    assert (stats["records"], stats["records"] - stats["unscored"]) == (records, scored)
    assert not rule or list(document["rules"]) == [rule]
