"""The page of --html, read with Python's parser and once with a browser."""

import base64
import copy
import gzip
import io
import json
import random
import re
import shutil
import subprocess
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import TreeBuilder

import chess
import cshogi
import numpy as np
import pytest
from PIL import Image

from scripts import chess_games, go_games, lc0_chunks
from tests.e2e import games
from tests.e2e.arrays import digits, npz, picture
from tests.e2e.chess_support import entry
from tests.e2e.support import (
    BUILD,
    DATA,
    TIMEOUT,
    good,
    read,
    record,
    refusal,
    report,
    run,
    spoiled,
    write,
)

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
SQUARE = 28
HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "<script>\"'&amp;",
    "<!--",
    "将棋",
    "a\u202eb\u200f\x1b\n",
]
SPELLED = [*HOSTILE[:4], r"a\xe2\x80\xaeb\xe2\x80\x8f\x1b\x0a"]


class Parser(HTMLParser):
    """Insists that every element is closed."""

    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.tree.start(tag, dict(attrs))
        if tag in ("meta", "img"):
            self.tree.end(tag)

    def handle_endtag(self, tag):
        assert self.tree.end(tag).tag == tag

    def handle_data(self, data):
        self.tree.data(data)


def parsed(content):
    parser = Parser()
    parser.feed(content.decode())
    root = parser.tree.close()
    for element in root.iter():
        assert element.tag not in ("script", "a", "link", "iframe", "object", "form")
        assert not [name for name in element.attrib if name.startswith("on") or "href" in name]
        assert element.get("src", "data:image/png;base64,").startswith("data:image/png;base64,")
    assert "url(" not in root.find("head/style").text
    assert root.find("head/meta[@http-equiv]").get("content").startswith("default-src 'none'")
    return root


def page(*arguments, command="check", status=1, **options):
    Path("page.html").unlink(missing_ok=True)
    report(command, *arguments, "--html", "page.html", status=status, **options)
    return parsed(read("page.html"))


def page_of_reports(*documents):
    paths = [write(f"{i}.json", json.dumps(d).encode()) for i, d in enumerate(documents)]
    result = run(*paths, program=BUILD / "tests/html_page")
    assert result.returncode == 0
    assert len(result.stdout) < 200_000
    return parsed(result.stdout)


def words(element):
    return "".join(element.itertext()).replace("\xa0", " ")


def numbers(text):
    return [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", text)]


def cards(root):
    return root.findall(".//section[@id='records']//article")


def strips(root):
    """By input: the first record, the last and the count of each column."""
    return {
        words(figure.find("figcaption/span")): [
            (found[0], found[-2], found[-1])
            for found in (numbers(title.text) for title in figure.iter("title"))
        ]
        for figure in root.findall(".//section[@id='places']//figure")
    }


def assert_places(columns, records):
    assert sum(count for _, _, count in columns) == len(records)
    for first, last, count in columns:
        assert count == sum(first <= index <= last for index in records)


def chart(root, title):
    (figure,) = (f for f in root.iter("figure") if f.findtext("figcaption/h3") == title)
    return figure


def bars(root, title):
    cells = [words(cell) for cell in chart(root, title).find("div")]
    return {cells[i]: (cells[i + 2], cells[i + 3]) for i in range(0, len(cells), 4)}


def square_of(element):
    x, y = numbers(element.get("transform"))[:2]
    return x // SQUARE, y // SQUARE


def touched(card):
    marks = card.findall(".//rect[@class='touched']")
    return {(int(mark.get("x")) // SQUARE, int(mark.get("y")) // SQUARE) for mark in marks}


def thumbnail(card):
    content = base64.b64decode(card.find("img").get("src").split(",")[1], validate=True)
    return np.array(Image.open(io.BytesIO(content)))


def test_a_passing_run_has_the_dataset_and_distributions_alone():
    records = good(3000)
    root = page(write("a.hcpe", records), status=0)
    assert words(root.find(".//h1")) == "PASS none of the 3,000 records are bad"
    assert [section.get("class") for section in root.iter("section")] == [None, "distributions"]
    draws = np.sum(records["gameResult"] == cshogi.DRAW)
    assert bars(root, "Result for the side to move")["draw"] == (
        f"{draws:,}",
        f"{draws / 3000:.1%}",
    )


def test_all_findings_are_placed_and_the_page_is_the_same_on_any_threads():
    planted = [*range(20000, 23000, 3), 5, 59999]
    records = spoiled(60000, planted)
    records["gameResult"][50000] = 3
    write("a.hcpe", records.tobytes() + b"torn")
    write("b.hcpe.gz", gzip.compress(spoiled(300, [7]).tobytes(), 1))
    pages = set()
    for threads in (1, 2, 7):
        root = page("a.hcpe", "b.hcpe.gz", "--threads", threads)
        pages.add(read("page.html").split(b"<footer>")[0])
    assert len(pages) == 1
    assert_places(strips(root)["a.hcpe"], [*planted, 50000, 60000])
    assert_places(strips(root)["b.hcpe.gz"], [7])
    shown = [numbers(words(card.find("h3")))[0] for card in cards(root)]
    assert shown == [*sorted(planted)[:11], 50000]
    rules = root.findall(".//section[@id='rules']//article")
    assert [words(rule[0]) for rule in rules[:2]] == [
        "move-missing1,003 errors",
        "result-range1 error",
    ]
    assert "record 50000" in words(rules[1])


@pytest.mark.parametrize(("command", "output"), [("clean", "out.hcpe"), ("convert", "out")])
def test_writing_commands_and_pipes(command, output):
    content = spoiled(100, [40]).tobytes()
    root = page("-", "-o", output, command=command, status=0, input=content)
    assert "Written99" in words(root.find(".//header"))
    assert strips(root) == {"standard input": [(40, 40, 1)]}
    assert len(cards(root)) == 1
    root = page("-", "-o", f"x{output}", "--max-bad=0", command=command, input=content)
    assert words(root.find(".//h1")).startswith("FAIL")


def test_an_input_is_never_replaced():
    write("a.hcpe", good(10))
    assert "a.hcpe" in refusal("check", "a.hcpe", "--html", "a.hcpe", "--force")


def test_of_many_inputs_the_worst_are_drawn():
    for index in range(40):
        write(f"in/{index:02}.hcpe", spoiled(100, range(50, 50 + index)))
    drawn = strips(page("in"))
    assert drawn.pop("All inputs, in order") == [(i, i, i) for i in range(1, 40)]
    assert list(drawn) == [f"in/{index}.hcpe" for index in range(16, 40)]


def test_a_shogi_board_has_its_pieces_hands_and_move():
    sfen = "ln5nl/1r2gk3/p1p+Rpp1pp/9/9/2P6/PP1+bPPP1P/4K4/LN5NL b B2GS3Pg3s2p 1"
    records = np.concatenate([good(5), record(sfen, "7f7d"), record(sfen, "N*5e"), good(1)])
    records["bestMove16"][-1] = 0x2C28
    moved, dropped, senseless = cards(page(write("a.hcpe", records)))
    drawn, held = {}, []
    for piece in moved.findall("svg/g"):
        letter = piece[1].text if piece[0].get("class") == "black" else piece[1].text.lower()
        x, y = square_of(piece)
        if "-" in piece.get("transform") or y > 8:
            held.append(letter)
        else:
            drawn[9 * (8 - x) + y] = letter
    pieces = enumerate(cshogi.Board(sfen).pieces)
    names = {at: (cshogi.PIECE_SYMBOLS[p % 16], p < 16) for at, p in pieces if p}
    assert drawn == {at: name.upper() if black else name for at, (name, black) in names.items()}
    assert held == list("gspBGSP")
    assert [text.text for text in moved.findall("svg/text[@class]")] == list("3223")
    assert (touched(moved), touched(dropped)) == ({(2, 5), (2, 3)}, {(4, 4)})
    assert not touched(senseless)


def test_a_fault_of_a_whole_game_is_placed_once():
    chosen = games.some(3)
    chosen[1].plies[4].move = 40 << 7 | 40
    path = write("a.hcpe3", games.as_bytes("hcpe3", chosen))
    root = page(path)
    listed = [finding["record"] for finding in report("check", path, status=1)["findings"]]
    assert_places(strips(root)["a.hcpe3"], listed)
    assert "game 1, ply 5" in words(cards(root)[0])


def assert_chess_board(card, board):
    shapes = {}
    for piece in card.findall("svg/path[@transform]"):
        if piece.get("class") != "arrow":
            x, y = square_of(piece)
            shapes[chess.square(x, 7 - y)] = (piece.get("class"), piece.get("d"))
    pieces = board.piece_map()
    assert {at: colour for at, (colour, _) in shapes.items()} == {
        at: chess.COLOR_NAMES[piece.color] for at, piece in pieces.items()
    }
    pairs = {(pieces[at].piece_type, shape) for at, (_, shape) in shapes.items()}
    assert len(pairs) == len({shape for _, shape in pairs}) == 6


def test_chess_and_lc0_boards():
    fen = "r1bqk2r/pppp1ppp/2n2n2/2b1p3/2B1P3/5N2/PPPP1PPP/RNBQK2R w KQkq - 0 1"
    write("a.plain", chess_games.to_plain([entry(fen, "e1g1"), entry(fen, "c4g8")]))
    boards = lc0_chunks.play(1, 6, chess.STARTING_FEN, "")
    chunk = lc0_chunks.as_version(lc0_chunks.encode(boards, 1, 1), 6)
    chunk["root_q"][0] = 5
    write("b.gz", gzip.compress(chunk.tobytes()))
    first, second = cards(page("a.plain", "b.gz"))
    assert_chess_board(first, chess.Board(fen))
    assert touched(first) == {(2, 4), (6, 0)}
    assert_chess_board(second, chess.Board())
    assert len(touched(second)) == 2


def test_a_small_go_board_in_a_larger_frame():
    positions = go_games.play(random.Random(0), 9, 7, 20)
    rows = go_games.katago_rows(positions, 13)
    rows["globalTargetsNC"][19, 0] = 7
    (card,) = cards(page(npz("a.npz", **rows)))
    planes = np.unpackbits(rows["binaryInputNCHWPacked"][19], axis=1)[:, :169].reshape(-1, 13, 13)
    for plane, style in ((1, "black"), (2, "white")):
        stones = card.findall(f"svg/circle[@class='{style}']")
        drawn = [[int(stone.get(axis)) // SQUARE for axis in ("cy", "cx")] for stone in stones]
        assert drawn == np.argwhere(planes[plane]).tolist() != []


def test_leela_zeros_stones_have_their_colours():
    planes = ["0" * 91] * 16
    planes[0], planes[8] = "4" + "0" * 90, "0" * 90 + "1"
    policy = " ".join(["0"] * 20 + ["0.5"] + ["0"] * 341)
    write("a.0.gz", gzip.compress("\n".join([*planes, "1", policy, "1", ""]).encode()))
    (card,) = cards(page("a.0.gz"))
    drawn = {
        stone.get("class"): (int(stone.get("cx")) // SQUARE, int(stone.get("cy")) // SQUARE)
        for stone in card.iter("circle")
    }
    assert drawn == {"white": (1, 18), "black": (18, 0), "move": (1, 17)}


def test_thumbnails_are_the_records_pixels_and_splits_lie_apart():
    images, labels = digits(100, shape=(8, 9, 3))
    wrong = np.where(np.arange(100) == 30, 77, labels)
    npz("a.npz", x_train=images, y_train=labels, x_test=images[:50], y_test=wrong[:50])
    root = page("a.npz", "--classes", 10)
    np.testing.assert_array_equal(thumbnail(cards(root)[0]), images[30])
    assert strips(root) == {"a.npz, test": [(30, 30, 1)]}
    assert bars(root, "Splits")["train"][0] == "100"


def test_a_large_picture_shrinks_and_keeps_its_nan():
    images = np.random.default_rng(0).random((2, 3, 256, 512), np.float32)
    images[1, 2, 101, 403] = np.nan
    pixels = thumbnail(cards(page(npz("a.npz", images=images)))[0])
    assert pixels.shape == (64, 128, 3)
    assert np.argwhere((pixels == (255, 0, 255)).all(axis=2)).tolist() == [[25, 100]]


def test_a_row_of_a_table_is_shown_as_text():
    rows = [f"{i},{i % 7}.5,{i % 2}" for i in range(50)]
    rows[20] = "20,inf,0"
    write("a.csv", "\n".join(["id,<i>x,label", *rows, ""]).encode())
    (card,) = cards(page("a.csv"))
    assert "record 20" in words(card)
    assert "values 20, +Inf" in words(card)
    assert 'column "<i>x"' in words(card)


def hostile_page():
    images, _ = digits(3)
    for name in HOSTILE:
        for index, image in enumerate(images):
            picture(f"in/{name}/{index}.png", image)
        picture(f"in/{name}/{name}.jpg", images[0], format="PNG")
    return page("in", status=0)


def assert_names_are_text(root):
    assert sorted(bars(root, "Classes")) == sorted(SPELLED)
    headings = " ".join(words(card.find("h3")) for card in cards(root))
    assert all(f"{name}/{name}.jpg" in headings for name in SPELLED)
    assert sum(len(card.findall(".//img")) for card in cards(root)) == len(HOSTILE)
    assert all(image.get("src").startswith("data:image/") for image in root.findall(".//img"))


def test_names_stay_text():
    assert_names_are_text(hostile_page())


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium")
def test_names_stay_text_in_a_browser(tmp_path):
    written = hostile_page()
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command = [CHROMIUM, *options, f"--user-data-dir={tmp_path}/profile"]
    address = Path("page.html").resolve().as_uri()
    result = subprocess.run([*command, address], capture_output=True, timeout=TIMEOUT, check=True)
    loaded = parsed(result.stdout)
    assert_names_are_text(loaded)
    assert Counter(e.tag for e in loaded.iter()) == Counter(e.tag for e in written.iter())


def of_classes(counts):
    stats = {"records": 1, "label": {"counts": list(counts.values())}, "class_names": list(counts)}
    return {"verdict": "pass", "stats": {"arrays": stats}}


def test_the_baselines_classes_are_matched_by_name():
    root = page_of_reports(of_classes({"b": 3, "c": 1}), of_classes({"a": 5, "b": 4, "c": 1}))
    assert bars(root, "Classes") == {
        "b": ("3", "75.0% was 40.0%"),
        "c": ("1", "25.0% was 10.0%"),
        "a": ("0", "0% was 50.0%"),
    }


def test_the_baselines_scores_are_outlined():
    records = good(2000)
    records["eval"] = 300
    ours = report("check", write("a.hcpe", records))
    records["eval"] = -300
    scores = chart(page_of_reports(ours, report("check", write("a.hcpe", records))), "Score")
    # Four bins from -512 on, of which the last is ours and the first the baseline's.
    peaks = [re.findall(r"V0H(\d+)", path.get("d")) for path in scores.iter("path")]
    assert peaks == [["4"], ["1"]]
    assert "Baseline: mean -300" in words(scores)


def test_the_baseline_option_reaches_the_page():
    write("base.json", json.dumps(report("check", write("a.hcpe", good(2000)))).encode())
    assert "2,000 in the baseline" in words(page("a.hcpe", "--baseline", "base.json", status=0))


def test_duplicates_leaks_and_drift_are_shown():
    images, labels = digits(600)
    npz("a.npz", x=images, y=labels)
    write("baseline.json", run("check", "a.npz", "--json").stdout)
    kept = np.flatnonzero(labels != 3)
    npz("a.npz", x=images[[*kept, kept[1]]], y=labels[[*kept, kept[1]]])
    whole = "--dedupe", "--against", npz("test.npz", x=images[kept[:1]])
    report("check", "a.npz", *whole, "--baseline", "baseline.json", "--html", "a.html", status=1)
    page = read("a.html").decode()
    # Each is listed under its rule, and again beside its thumbnail.
    assert page.count("record 0 of test.npz") == page.count("it repeats record 1<") == 2
    assert "vanished class 3" in page


def test_the_page_stays_small():
    counts = {f"class {index}": 10 for index in range(100_000)}
    document = of_classes(counts | {"class 77777": 0})
    document["inputs"] = [{"path": "a", "records": 9, "bad": 1}] * 100_000
    document["notes"] = ["é" * 100_000]
    root = page_of_reports(document, of_classes(counts))
    assert next(iter(bars(root, "Classes"))) == "class 77777"
    assert sum(count for _, _, count in strips(root)["All inputs, in order"]) == 100_000


def test_a_damaged_report_still_makes_a_page():
    def slots(value):
        keys = list(value) if isinstance(value, dict) else range(min(len(value), 2))
        for key in keys:
            yield value, key
            if isinstance(value[key], dict | list):
                yield from slots(value[key])

    rng = random.Random(0)
    whole = report("check", DATA / "rules.hcpe", DATA / "version-1/arrays", status=1)
    for _ in range(20):
        documents = [copy.deepcopy(whole), copy.deepcopy(whole)]
        for holder, key in rng.sample([*slots(documents[0]), *slots(documents[1])], 40):
            holder[key] = rng.choice([None, -1, 0, 2**63 - 1, 1e308, "<script>", [], {}, [[1]]])
        assert page_of_reports(*documents).find(".//h1") is not None
