"""Converting, cleaning and showing the Stockfish and bullet formats, and reading damaged ones."""

import gzip
import hashlib
import json
import random
from dataclasses import replace
from itertools import pairwise

import chess
import numpy as np
import pytest

from scripts import chess_games
from scripts.chess_games import block, chain, movetext, packed_bits, stem, to_bin, to_binpack
from tests.e2e.arrays import shards
from tests.e2e.chess_support import FORMATS, WRITERS, content, entries, entry, games
from tests.e2e.support import (
    CORPUS,
    DATA,
    found,
    needs_corpus,
    read,
    report,
    text,
    without_run,
    write,
)

STOCKFISH = tuple(WRITERS)[:3]
FILES = CORPUS / "chess"


@pytest.mark.parametrize("source", STOCKFISH)
def test_conversions_equal_an_independent_writer(source):
    write(source, content(source))
    report("convert", source, "-o", "shards")
    for name in WRITERS:
        for origin in (source, "shards"):
            report("convert", origin, "-o", f"out-{name}", "--force")
            assert read(f"out-{name}") == content(name), (origin, name)


def test_bullet_goes_through_every_format_and_back():
    write("a.bf", content("a.bf"))
    for name in (*(f"out-{name}" for name in WRITERS), "shards"):
        report("convert", "a.bf", "-o", name)
        assert found(report("convert", name, "-o", "back.bf", "--force")) == []
        assert read("back.bf") == content("a.bf")


def test_stockfishs_own_files_convert_to_each_other():
    report("convert", DATA / "gen_d3.bin", "-o", "a.binpack")
    assert read("a.binpack") == read(DATA / "gen_d3.binpack")
    assert report("check", DATA / "gen_d3.bin", DATA / "gen_d3.binpack")["warned"] == 0


def test_bin_and_plain_mean_the_inputs_game():
    write("in/chess.bin", content("a.bin"))
    write("in/shogi.bin", read(DATA / "games.psv"))
    write("in/iris.data", b"5.1,3.5,x\n" * 40)
    document = report("check", "in")
    assert [i["format"] for i in document["inputs"]] == ["chess-bin", "psv"]
    assert set(document["stats"]) == {"chess", "shogi"}
    report("convert", "in/chess.bin", "--to", "plain", "-o", "out/")
    assert read("out/chess.plain") == content("a.plain")
    assert (
        "cannot go into"
        in report("convert", "in/chess.bin", "--to", "psv", "-o", "x", status=2)["message"]
    )


def test_shards_hold_the_documented_tensors():
    skipped = replace(games()[0][0], score=32002)
    write("a.binpack", to_binpack([[skipped], *games()]))
    report("convert", "a.binpack", "-o", "out")
    tensors = shards("out")
    assert (tensors["score"][0], tensors["known"][:2].tolist()) == (0, [14, 15])
    assert tensors["game"][1:].tolist() == [i + 1 for i, game in enumerate(games()) for _ in game]
    for i, e in enumerate(entries(), 1):
        pieces = (e.board.piece_at(square) for square in chess.SQUARES)
        rights = sum(
            (e.board.castling_rights >> s & 1) << b for b, s in enumerate(chess_games.CORNERS)
        )
        assert tensors["board"][i].tolist() == [
            p.piece_type + 8 * (not p.color) if p else 0 for p in pieces
        ]
        names = ("turn", "castling", "en_passant", "clock", "fullmove", "score", "ply", "result")
        assert [tensors[name][i] for name in names] == [
            *(not e.board.turn, rights, e.board.ep_square or -1, e.board.halfmove_clock),
            *(e.board.fullmove_number, e.score, e.ply, e.result),
        ]
        assert tensors["move"].view(np.uint16)[i] == chess_games.move_code(e.board, e.move)


def test_version_1_chess_shards_open_whole():
    report("convert", DATA / "version-1/chess", "-o", "out.binpack")
    assert read("out.binpack") == to_binpack([entries()[:10]])


@pytest.mark.parametrize("name", WRITERS)
def test_show(name):
    sample = games()[1][41]
    number = len(games()[0]) + 41
    fields = report("show", write(name, content(name)), "--record", number)["fields"]
    board = sample.board.mirror() if name == "a.bf" else sample.board
    assert fields["fen"].split()[0] == board.board_fen()
    assert (fields["score"], fields["result"]) == (
        sample.score,
        ("draw", "win", "loss")[sample.result],
    )
    assert fields.get("move") == (sample.move.uci() if name in STOCKFISH else None)
    assert f"8  {str(board).splitlines()[0]}\n" in text("show", name, "--record", number)


def test_entries_to_be_skipped_stay_in_chains_and_out_of_bullet():
    game = [replace(e, score=32002) if e.ply % 4 == 0 else e for e in games()[0][:40]]
    write("a.binpack", to_binpack([game]))
    assert report("clean", "a.binpack", "-o", "b.binpack")["stats"]["chess"]["unscored"] == 10
    assert read("b.binpack") == read("a.binpack")
    document = report("convert", "a.binpack", "-o", "a.bf")
    assert (document["filtered"], "32002" in document["notes"][0]) == (10, True)
    assert read("a.bf") == chess_games.to_bullet(e for e in game if e.ply % 4)


def test_filters_and_a_dropped_entry_only_split_their_chain():
    game = list(games()[0])
    game[30] = replace(game[30], score=32001)
    write("a.binpack", to_binpack([game, games()[1]]))
    document = report("clean", "a.binpack", "-o", "b.binpack", "--min-ply", 11, "--rejects", "r")
    assert (found(document), document["filtered"]) == ([(30, "score-range")], 20)
    assert read("b.binpack") == to_binpack([game[10:30], game[31:], games()[1][10:]])
    assert read("r") == to_binpack([game])


def test_blocks_close_as_stockfishs_do_and_threads_number_them_alike():
    payload = content("a.binpack")[8:]
    copies = 3 * 2**20 // len(payload)
    faulty = stem(entry("4k3/8/8/8/8/8/4P3/4K3 w - - 0 1", "e2e5"))
    write("huge.binpack", block(payload * copies + faulty))
    options = ("--ignore", "move-illegal")
    report("clean", "huge.binpack", "-o", "a.binpack", *options)
    expected, open_block = b"", bytearray()
    for piece in [chain(game) for game in games()] * copies + [faulty]:
        open_block += piece
        if len(open_block) >= 2**20:
            expected, open_block = expected + block(open_block), bytearray()
    assert read("a.binpack") == expected + block(open_block)
    documents = [report("check", "a.binpack", "--threads", n, status=1) for n in (1, 3)]
    assert without_run(documents[0]) == without_run(documents[1])
    assert found(documents[0]) == [(copies * len(entries()), "move-illegal")]


def test_blocks_that_are_replayed_in_advance_give_the_same_batches():
    """Blocks of a gzip are not replayed in advance."""
    payload = content("a.binpack")[8:]
    sound = block(payload * 12)
    faulty = stem(entry("4k3/8/8/8/8/8/4P3/4K3 w - - 0 1", "e2e5"))
    blocks = [
        *(sound, sound, sound, block(payload * 6 + faulty + payload * 6)),
        *(block(payload * 6 + bytes(34) + payload), sound, b"junk", sound, sound[:-99], sound),
        *(block(b""), sound, sound[:-9]),
    ]
    write("a.binpack", b"".join(blocks))
    write("gz/a.binpack", gzip.compress(read("a.binpack"), 1))
    options = ("--force", "--max-bad", "100%")
    expected = report("convert", "gz/a.binpack", "-o", "expected", *options)
    assert [rule for _, rule in found(expected)][:3] == ["move-illegal", "chain-broken", "gap"]
    for threads in (1, 4):
        document = report("convert", "a.binpack", "-o", "out", "--threads", threads, *options)
        assert (found(document), document["games"]) == (found(expected), expected["games"])
        assert read("out/shard-00000.safetensors") == read("expected/shard-00000.safetensors")
    scores = [e.score for e in entries()] * 42
    assert shards("out")["score"][: len(scores)].tolist() == scores


def between_games(*chains):
    """The writer builds the first and the last chain of a block again, so these are neither."""
    return block(chain(games()[0]) + b"".join(chains) + chain(games()[1]))


def test_only_a_chain_that_needs_no_change_is_copied():
    game = games()[2][:20]

    def wasteful(entries):
        """Spells the last score with one more group of bits, which no encoder would write."""
        bits = "".join(movetext(e, before.score) for before, e in pairwise(entries))
        return stem(entries[0], len(entries) - 1) + packed_bits(f"{bits[:-5]}1{bits[-4:]}00000")

    level = [replace(e, score=0) for e in game]
    write("a.binpack", between_games(wasteful(level)))
    assert report("clean", "a.binpack", "-o", "same.binpack")["warned"] == 0
    assert read("same.binpack") == read("a.binpack") != between_games(chain(level))

    padded = next(
        game[:n]
        for n in range(2, 20)
        if sum(len(movetext(e, before.score)) for before, e in pairwise(game[:n])) % 8
    )
    idle = entry("4k3/8/8/8/4P3/8/8/4K3 b - e3 0 1", "e8e7")
    plain = entry("4k3/8/8/8/4P3/8/8/4K3 b - - 0 1", "e8e7")
    reply = entry("8/4k3/8/8/4P3/8/8/4K3 w - - 1 2", "e1e2", ply=202)
    stranger = stem(replace(games()[3][0], score=32001))
    for stored, expected in (
        (chain(game[:9]) + chain(game[9:]), chain(game)),
        (chain(game[:9]) + stranger + chain(game[9:]), chain(game)),
        (chain(padded)[:-1] + bytes([chain(padded)[-1] | 1]), chain(padded)),
        (chain([idle, reply]), chain([plain, reply])),
    ):
        write("a.binpack", between_games(stored))
        report("clean", "a.binpack", "-o", "b.binpack", "--force")
        assert read("b.binpack") == between_games(expected)


@pytest.mark.parametrize(
    "options",
    [(), ("--max-score", 300), ("--dedupe",), ("--shuffle",), ("--sample", 9000)],
    ids=str,
)
def test_copied_chains_equal_those_that_are_built_from_other_formats(options):
    write("a.binpack", content("a.binpack") * 3)
    report("convert", "a.binpack", "-o", "shards")
    report("convert", "shards", "-o", "built.binpack", *options)
    for threads in (1, 3):
        report("clean", "a.binpack", "-o", "b.binpack", "--force", "--threads", threads, *options)
        assert read("b.binpack") == read("built.binpack")


START = entry("4k3/8/8/8/8/8/PP6/4K3 b - - 0 1", "e8e7")
NEXT = entry("8/4k3/8/8/8/8/PP6/4K3 w - - 1 2", "e1e2", ply=202)


@pytest.mark.parametrize(
    ("broken", "read_entries", "words"),
    [
        (stem(START, 1) + packed_bits("11"), 1, "a piece that the side to move does not have"),
        (stem(START, 1) + packed_bits("00111"), 1, "a move that the piece does not have"),
        (stem(START, 1) + packed_bits(movetext(NEXT, 0)[:-5] + "1" * 20), 1, "more than 16 bits"),
        (bytes(34), 0, "no position"),
    ],
)
def test_a_broken_chain_costs_the_rest_of_its_block(broken, read_entries, words):
    first, second, third = games()[:3]
    rest = chain(second)
    write("a.binpack", block(chain(first) + broken + rest) + to_binpack([third]))
    checked = report("check", "a.binpack", status=1)
    assert found(checked) == [(len(first) + read_entries, "chain-broken")]
    assert words in checked["findings"][0]["message"]
    assert checked["lost_bytes"] == len(broken + rest)
    cleaned = report("clean", "a.binpack", "-o", "b.binpack", "--max-bad", "100%")
    assert [cleaned[key] for key in ("findings", "filtered")] == [
        checked["findings"],
        checked["filtered"],
    ]
    assert read("b.binpack") == to_binpack([first, third] if read_entries else [third])


def test_damage_to_the_framing_resumes_at_the_next_block():
    first, second, third = (to_binpack([game]) for game in games()[:3])
    for middle, rule, keeps in (
        (b"XINP" + second[4:], "gap", False),
        (b"BINP\xff\xff\xff\xff" + second[8:], "too-large", False),
        (b"BINP\xff\xff\0\0" + second[8:], "truncated", True),
        (second + b"junk", "gap", True),
        (second[:60] + second[70:], "chain-broken", False),
        (block(second[8:] + b"left"), "chain-broken", False),
    ):
        write("a.binpack", first + middle + third)
        document = report("clean", "a.binpack", "-o", "b.bin", "--max-bad", "100%", "--force")
        assert found(document)[-1][1] == rule
        assert found(report("check", "a.binpack", status=1)) == found(document)
        assert read("b.bin") == to_binpack(games()[: 3 : 1 if keeps else 2])


def test_a_cut_binpack_keeps_its_whole_entries():
    whole = to_binpack([games()[0][:12], games()[1][:6]])
    for size in range(1, len(whole), 3):
        write(f"cut/{size:03}.binpack", whole[:size])
    document = report("convert", "cut", "--to", "chess-bin", "-o", "out/", "--max-bad", "100%")
    assert all(i["bad"] == 1 for i in document["inputs"])
    expected = to_bin(games()[0][:12] + games()[1][:6])
    for size in range(43, len(whole), 3):
        assert expected.startswith(read(f"out/{size:03}.bin"))
    assert len(read(f"out/{size:03}.bin")) >= len(expected) - 80


@pytest.mark.parametrize(("name", "size"), [("a.bin", 40), ("a.bf", 32)])
def test_records_resume_after_lost_bytes_and_a_torn_tail_is_found(name, size):
    whole = content(name)
    write(name, whole[: 500 * size + 9] + whole[500 * size + 16 : -3])
    document = report("clean", name, "-o", "out")
    assert [rule for _, rule in found(document)] == ["gap", "truncated"]
    kept = read("out")
    assert (kept[: 498 * size], kept[-2000 * size :]) == (
        whole[: 498 * size],
        whole[-2001 * size : -size],
    )
    assert len(whole) - len(kept) <= 5 * size


@pytest.mark.parametrize("name", WRITERS)
def test_what_is_cleaned_of_damaged_files_passes(name):
    rng = random.Random(1)
    whole = to_binpack(games()[:2]) * 3 if name == "a.binpack" else WRITERS[name](entries()[:60])
    for number in range(100):
        damaged = bytearray(whole)
        for _ in range(3):
            at = rng.randrange(len(damaged))
            damaged[at : at + rng.choice((1, 1, 1, 0, 9))] = rng.randbytes(1)
        write(f"in/{number}{name}", bytes(damaged))
    cleaned = report("clean", "in", "-o", "out/", "--max-bad", "100%", "--format", FORMATS[name])
    assert cleaned["bad"] > 50
    assert report("check", "out")["records"] == cleaned["written"]


def test_text_as_people_save_it():
    for name in ("a.plain", "a.bullet.txt"):
        lines = WRITERS[name](entries()[:30])
        saved = b"\xef\xbb\xbf\n" + lines.replace(b"\n", b" \r\n").rstrip()
        write("in", gzip.compress(saved))
        report("convert", "in", "-o", "out.bf", "--force")
        assert read("out.bf") == content("a.bf")[: 30 * 32]
    board = "nrbkqbrn/pppppppp/8/8/8/8/PPPPPPPP/NRBKQBRN"
    forms = ("w GBgb - 0 1|9|[1.0]", "b KQkq - | -9 | 0", "w - - 0 1 | 9 | 1/2")
    write("in", "".join(f"{board} {form}\n" for form in forms).encode())
    assert report("check", "in")["stats"]["chess"]["result"] == {
        "win": 2,
        "draw": 1,
        "loss": 0,
        "unknown": 0,
    }


@pytest.mark.parametrize(
    ("old", "new", "rule", "line", "words"),
    [
        (b"score 5\n", b"", "field-missing", 31, 'no "score" line'),
        (b"move e2e3\n", b"", "field-missing", 31, 'no "move" line'),
        (b"\ne\n", b"\n", "syntax", 31, 'no "e" line'),
        (b"4k3/", b"4k4/", "syntax", 31, "no board"),
        (b" w ", b" x ", "syntax", 31, "w or b"),
        (b"e2e3", b"Pe3", "syntax", 32, '"Pe3" is no move'),
        (b"e2e3", b"e2e3q", "move-illegal", 32, "stored as a promotion"),
        (b"score 5", b"score 99999", "syntax", 33, "is no score"),
        (b"score 5", b"junk " + b"x" * 70000, "too-large", None, "line 31"),
    ],
    ids=range(9),
)
def test_faults_in_plain_text_name_their_line(old, new, rule, line, words):
    good = chess_games.to_plain(entries()[:5])
    faulty = chess_games.to_plain([entry("4k3/8/8/8/8/8/4P3/4K3 w - - 0 1", "e2e3", score=5)])
    write("a.plain", good + faulty.replace(old, new) + good)
    finding = report("clean", "a.plain", "-o", "b.plain", "--max-bad", "100%")["findings"][0]
    assert (finding["record"], finding["rule"], finding.get("line")) == (5, rule, line)
    assert words in finding["message"]
    assert read("b.plain") == good * 2


@pytest.mark.parametrize("name", ["a.plain", "a.bullet.txt"])
def test_long_text_keeps_its_record_and_line_numbers(name):
    records = [WRITERS[name]([e]) for e in entries()]
    rng = random.Random(1)
    parts, expected, kept, line = [], [], [], 1
    for number in range(30000):
        comment = rng.choice((b"", b"", b"# e\n", b"#\n\n# note\r\n"))
        record = records[number % len(records)] + rng.choice((b"", b"\n", b" \r\n"))
        if 12000 <= number < 13000 and name == "a.plain":  # For over 64 KiB, no record has its end.
            comment, record = b"", record.replace(b"\ne\n", b"\n")
            expected.append((number, "syntax", line))
        elif number % 997 == 500:
            record = record.replace(b"/", b"/9", 1)
            expected.append((number, "syntax", line + comment.count(b"\n")))
        elif number == 20000:
            comment, record = b"", b"x" * 70000 + b"\n"
            expected.append((number, "too-large", None))
            too_large = f"from line {line:,} on"
        else:
            kept.append(entries()[number % len(records)])
        parts.append(comment + record)
        line += parts[-1].count(b"\n")
    write(name, b"".join(parts))
    for threads in (1, 3):
        report("convert", name, "-o", "a.bf", "--findings", "f", "--threads", threads, "--force")
        findings = [json.loads(row) for row in read("f").splitlines()]
        assert [(f["record"], f["rule"], f.get("line")) for f in findings] == expected
        assert too_large in read("f").decode()
    assert len(read("a.bf")) == 32 * len(kept)
    assert read("a.bf")[-3200:] == chess_games.to_bullet(kept[-100:])
    shown = report("show", name, "--record", 29999)["fields"]
    assert shown["fen"].split()[0] == kept[-1].board.board_fen()


@needs_corpus
def test_the_corpus_verdicts():
    document = report("check", FILES / "stockfish", FILES / "bullet")
    assert (document["records"], document["warned"], document["skipped"]) == (459600, 0, 0)
    document = report("check", FILES / "stockfish/small.binpack")
    stats = document["stats"]["chess"]
    assert (document["games"], stats["unscored"]) == (4304, 10200)
    assert [stats["result"][r] for r in ("loss", "draw", "win")] == [133642, 167663, 133616]
    stats = report("check", FILES / "bullet/batch.bf")["stats"]["chess"]
    assert [stats["result"][r] for r in ("loss", "draw", "win")] == [5188, 6005, 5080]
    for source, name, expected, size in (
        ("bullet/batch.first200.txt", "a.bf", "bullet/batch.bf", 6400),
        ("stockfish/ep1.binpack", "a.plain", "stockfish/ep1.plain", None),
        ("stockfish/ep1.plain", "a.binpack", "stockfish/ep1.binpack", None),
    ):
        report("convert", FILES / source, "-o", name)
        assert read(name) == read(FILES / expected)[:size]


@needs_corpus
@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("a.plain", "27af085a99a4ba355ae8c26ad8db0786b1b0fd97a1aecaa28d170b26475072d0"),
        ("a.bin", "cbbed95b180253fa173edc169ca93c2f8cb192b19698e1af2c4590037ef53a8c"),
    ],
)
def test_a_real_binpack_converts_as_stockfish_does_and_back(name, digest):
    report("convert", FILES / "stockfish/small.binpack", "-o", name)
    assert hashlib.sha256(read(name)).hexdigest() == digest
    report("convert", name, "-o", "back.binpack")
    assert read("back.binpack") == read(FILES / "stockfish/small.binpack")


def test_one_bullet_record_named_bin_is_no_cut_shogi_record():
    assert report("show", write("a.bin", content("a.bf")[:32]), "--record", 0)["format"] == "bullet"
    assert found(report("check", "a.bin")) == []


def test_only_files_named_data_may_be_strangers():
    write("in/a.bf", content("a.bf")[:320])
    for size in (5, 32, 64):
        write(f"in/{size}.data", random.Random(size).randbytes(size))
    assert report("check", "in")["records"] == 10
    write("in/run.data/ruined.bf", bytes(4000))
    assert found(report("check", "in", status=1)) == [
        (None, "unknown-format"),
        (None, "unread-data"),
    ]


def test_castling_without_a_rook_says_so():
    lines = "fen 4k3/8/8/8/8/8/P7/4K3 w - - 0 2\nmove e1g1\nscore 0\nply 2\nresult 0\ne\n"
    (finding,) = report("check", write("a.plain", lines.encode()), status=1)["findings"]
    assert "e1g1 castles, and White has no rook on h1" in finding["message"]


def test_endgames_without_moves_are_no_shogi():
    write("a.bin", to_bin([entry("4k3/8/8/8/8/8/4P3/4K3 w - - 0 1")] * 3))
    assert report("check", "a.bin")["inputs"][0]["format"] == "chess-bin"


def test_text_with_and_without_plies_is_cleaned_into_one_file():
    whole = chess_games.to_plain(entries()[:30])
    write("a.plain", whole)
    write("b.plain", b"".join(s for s in whole.splitlines(True) if not s.startswith(b"ply")))
    report("clean", "a.plain", "b.plain", "-o", "c.plain")
    assert read("c.plain") == whole + chess_games.to_plain(
        replace(e, ply=0) for e in entries()[:30]
    )
    report("check", "c.plain")


def test_a_chain_ends_before_its_clock_would_add_a_fault():
    moves = [
        entry("4k3/8/8/8/8/8/4P3/4K3 w - - 99 101", "e1d1", result=0),
        entry("4k3/8/8/8/8/8/4P3/3K4 b - - 0 101", "e8d8", result=0),
        entry("3k4/8/8/8/8/8/4P3/3K4 w - - 1 102", "d1c1", result=0, ply=202),
    ]
    report("convert", write("a.bin", to_bin(moves)), "-o", "a.binpack", "--deny", "warnings")
    assert read("a.binpack") == to_binpack([moves[:2], moves[2:]])
    report("check", "a.binpack", "--deny", "warnings")


def test_a_bullet_score_never_becomes_a_skip():
    write("a.bf", chess_games.to_bullet([*entries()[:20], replace(entries()[20], score=32002)]))
    assert found(report("check", "a.bf")) == []
    assert found(report("convert", "a.bf", "-o", "a.bin")) == [(20, "score-range")]


def test_a_binpack_whose_long_first_block_is_ruined_is_read_from_the_next():
    payload = content("a.binpack")[8:]
    first = block(payload * (2**20 // len(payload) + 1))
    write("a.binpack", bytes(4096) + first[4096:] + content("a.binpack"))
    document = report("clean", "a.binpack", "-o", "b.binpack", "--max-bad", "100%")
    assert (found(document), document["lost_bytes"]) == ([(0, "gap")], len(first))
    assert "hold no sound block; reading resumes" in document["findings"][0]["message"]
    assert read("b.binpack") == content("a.binpack")


@pytest.mark.parametrize("name", ["a.plain", "a.bullet.txt"])
def test_text_that_is_not_in_lines_names_the_cause(name):
    lines = WRITERS[name](entries()[:30])
    for saved, words in (
        (lines.replace(b"\n", b"\r"), "CR alone"),
        (lines.decode().encode("utf-16"), "UTF-16"),
    ):
        write(f"in/{name}", saved)
        write("in/good.bf", content("a.bf")[:320])
        (finding,) = report("check", "in", status=1)["findings"]
        assert words in finding["message"]


def test_an_illegal_move_that_is_let_through_stays_one_in_text():
    whole = bytearray(to_bin(entries()[:20]))
    whole[34:36] = b"\0\x80"
    report("convert", write("a.bin", bytes(whole)), "-o", "a.plain", "--ignore", "move-illegal")
    assert found(report("check", "a.plain", status=1)) == [(0, "move-illegal")]
