"""--near, and the warnings about scraped images. Pillow makes the copies."""

import io
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.e2e.boxes import assert_finds, assert_quiet, checked
from tests.e2e.folders import lay_out, table
from tests.e2e.pictures import saved
from tests.e2e.support import found, read, refusal, report, without_run, write

SIZE = (160, 120)


@cache
def scene(seed):
    rng = np.random.default_rng(seed)
    layers = (
        Image.fromarray(rng.integers(0, 256, (n, n, 3), "u1")).resize(SIZE, Image.BICUBIC)
        for n in (3, 8, 30)
    )
    return Image.fromarray(np.average([np.asarray(x) for x in layers], 0, (4, 2, 1)).astype("u1"))


def jpeg(image, quality=92, **options):
    return saved(image, "JPEG", quality=quality, **options)


def turned(image):
    exif = Image.Exif()
    exif[0x112] = 6
    return jpeg(image.transpose(Image.ROTATE_90), exif=exif)


COPIES = (
    lambda image: jpeg(image.resize((80, 60), Image.LANCZOS), 75),
    lambda image: jpeg(image, 70),
    lambda image: jpeg(image.resize((200, 200))),
    turned,
)


def originals(top, count=100):
    return {f"{top}/{i:03}.jpg": jpeg(scene(i)) for i in range(count)}


def copies(top, count=40):
    return {f"{top}/copy{i:03}.jpg": COPIES[i % len(COPIES)](scene(i)) for i in range(count)}


def pairs(document, rule):
    findings = [f for f in document["findings"] if f["rule"] == rule]
    return {
        Path(f["member"]).name: Path(re.findall(r"\((\S+)\)", f["message"])[-1]).name
        for f in findings
    }


EXPECTED = {f"copy{i:03}.jpg": f"{i:03}.jpg" for i in range(40)}


def test_copies_are_found_and_dropped():
    lay_out(originals("images") | copies("images"))
    assert "near-duplicate" not in report("check", "d", "--dedupe")["rules"]
    document = report("check", "d", "--dedupe", "--near", "--threads", 1)
    assert pairs(document, "near-duplicate") == EXPECTED
    again = report("check", "d", "--dedupe", "--near", "--threads", 4, "--memory", "1M")
    assert without_run(again) == without_run(document)
    assert report("clean", "d", "--dedupe", "--near", "-o", "out")["written"] == 100
    assert not list(Path("out").rglob("copy*"))
    assert (
        report("clean", "d", "--dedupe", "--near", "--sample", 100, "-o", "sample")["written"]
        == 100
    )


def test_leaks():
    lay_out(originals("test") | copies("train") | {"train/other.jpg": jpeg(scene(500))})
    assert pairs(checked("d", "--dedupe", "--near"), "leak") == EXPECTED
    assert pairs(checked("d/train", "--against", "d/test", "--near"), "leak") == EXPECTED
    report("check", "d/train", "--against", "d/test")


def test_what_is_no_near_copy():
    pixels = np.asarray(scene(0)).astype(int)
    others = (
        pixels[:, ::-1],
        pixels // 2,
        np.clip(pixels + np.array([40, -20, 0]), 0, 255),
        pixels[:, 30:],
    )
    lay_out(
        originals("a", 1)
        | {f"a/x{i}.jpg": jpeg(Image.fromarray(p.astype("u1"))) for i, p in enumerate(others)}
    )
    assert_quiet("d", "--dedupe", "--near")


def test_exact_copies_keep_their_own_rules():
    lay_out(originals("a", 3) | {"a/same.jpg": jpeg(scene(1))})
    assert found(checked("d", "--dedupe", "--near")) == [(3, "duplicate")]
    rows = [("a/000.jpg", "cat", x, 2, 30, 30) for x in (1, 9)]
    write("d/boxes.csv", table(("filename", "class", "xmin", "ymin", "xmax", "ymax"), rows))
    assert_quiet("d/boxes.csv", "--dedupe", "--near")


def test_arrays_of_pictures():
    images = [scene(0), scene(1), Image.open(io.BytesIO(jpeg(scene(0), 70)))]
    np.save("a.npy", np.stack(images).transpose(0, 3, 1, 2).astype("f4") / 255)
    assert found(checked("a.npy", "--dedupe", "--near")) == [(2, "near-duplicate")]


def test_the_option_must_act():
    assert "--dedupe or --against" in refusal("check", lay_out(originals("a", 2)), "--near")
    np.save("a.npy", np.arange(40.0).reshape(10, 4))
    assert "no pictures" in refusal("check", "a.npy", "--dedupe", "--near")


def test_the_page_shows_pairs_and_classes():
    lay_out(
        originals("cat", 4) | {"dog/copy.jpg": COPIES[1](scene(2)), "dog/other.jpg": jpeg(scene(9))}
    )
    report("check", "d", "--dedupe", "--near", "--html", "page.html")
    cards, samples = read("page.html").decode().split('<section id="samples">')
    pair, pictures = (re.findall(r'base64,([^"]+)', part) for part in (cards, samples))
    assert re.findall("<h3><bdi>(.*?)</bdi>", samples) == ["cat", "dog"]
    assert (len(pair), len(pictures)) == (2, 4)
    assert pair[1] == pictures[2]


def noisy(colour):
    noise = np.random.default_rng(0).integers(0, 5, (*SIZE[::-1], 3))
    return Image.fromarray((noise + colour).astype("u1"))


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (noisy(2), (20, "image-blank", "nearly black")),
        (noisy(249), (20, "image-blank", "nearly white")),
        (noisy((20, 90, 200)), (20, "image-blank", "one colour")),
        (
            scene(50).resize((16, 12)),
            (None, "image-unusual", "odd.jpg, which is 16 wide and 12 high, is far smaller"),
        ),
        (scene(50).resize((600, 40)), (None, "image-unusual", "more oblong")),
        (scene(50).convert("L"), (None, "image-unusual", "is grey")),
    ],
)
def test_an_odd_image(image, expected):
    lay_out(originals("a", 20))
    sizes = assert_quiet("d")["stats"]["arrays"]["images"]
    assert (sizes["width"]["median"], sizes["height"]["max"]) == SIZE
    assert_finds(expected, lay_out({"a/odd.jpg": jpeg(image)}))
