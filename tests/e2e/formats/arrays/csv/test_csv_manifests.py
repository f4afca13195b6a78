"""Tables that list image files."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.e2e.support import found, read, refusal, report, write
from tests.e2e.tables import converted, digit_rows, digits, has_note, messages, table

COUNT = 40
LABELS, PIXELS = digits(COUNT)


def listed(extension=".png", folder="img/"):
    return [[f"{folder}{i:03}{extension}", label] for i, label in enumerate(LABELS)]


@pytest.fixture(autouse=True)
def _images(_in_an_empty_folder):
    Path("set/img").mkdir(parents=True)
    for (path, _), pixels in zip(listed(), PIXELS, strict=True):
        Image.fromarray(pixels.reshape(28, 28)).save(f"set/{path}")


def assert_images(shards):
    assert np.array_equal(shards["data"], PIXELS.reshape(-1, 28, 28))
    assert np.array_equal(shards["label"], LABELS)


@pytest.mark.parametrize("header", [[], [["path", "label"]], [["image_id", "diagnosis"]]])
@pytest.mark.parametrize("extension", [".png", ""])
def test_paths_start_at_the_manifest_or_at_root(header, extension):
    assert_images(converted(table("set/list.csv", header + listed(extension))))
    table("list.csv", header + listed(extension, ""))
    assert_images(converted("list.csv", "--root", "set/img"))
    assert "no such folder" in refusal("check", "list.csv", "--root", "nowhere")


def test_the_shards_equal_those_of_a_pixel_table():
    table("set/list.csv", listed())
    assert converted("set")["shards"] == converted(table("d.csv", digit_rows(COUNT)))["shards"]


def test_the_shards_equal_those_of_other_formats():
    order = np.argsort(LABELS, kind="stable")
    labels, pixels = LABELS[order].astype(np.uint8), PIXELS[order].reshape(-1, 28, 28)
    np.savez("d.npz", x=pixels, y=labels)
    write("d-images-idx3-ubyte", struct.pack(">4I", 0x803, COUNT, 28, 28) + pixels.tobytes())
    write("d-labels-idx1-ubyte", struct.pack(">2I", 0x801, COUNT) + labels.tobytes())
    for path, label in listed():
        write(f"tree/{label}/{Path(path).name}", read(f"set/{path}"))
    own = converted(table("d.csv", np.array(digit_rows(COUNT))[order]))
    for source in "d.npz", "d-images-idx3-ubyte", "tree":
        other = converted(source)
        for name in "data", "label":
            assert own[name].dtype == other[name].dtype
            assert np.array_equal(own[name], other[name])


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_inside_an_archive(kind):
    table("set/list.csv", listed(folder="./img/"))
    assert_images(converted(shutil.make_archive("a", kind, ".", "set")))
    table("set/list.csv", listed(folder=""))
    assert_images(converted(shutil.make_archive("a", kind, ".", "set"), "--root", "img"))
    table("set/list.csv", [*listed(), ["IMG/001.png", 1]])
    document = report("check", shutil.make_archive("a", kind, ".", "set"), status=1)
    assert found(document) == [(COUNT, "missing-part")]
    assert "letter case" in messages(document)[0]


def test_faults():
    rows = listed()
    rows[0][0] = "img/gone.png"
    rows[1][0] = "img\\001.png"
    rows[2][0] = "Img/002.PNG"
    rows[3][0] = ""
    rows[4][1] = ""
    write("set/img/005.png", read("set/img/005.png")[:200])
    rows += [rows[6], ["./img/007.png", LABELS[7] - 1]]
    document = report("check", table("set/list.csv", [["path", "label"], *rows]), status=1)
    assert found(document) == [
        *((record, "missing-part") for record in range(5)),
        (5, "truncated"),
        (COUNT + 1, "label-conflict"),
    ]
    said = messages(document)
    assert ["backslashes" in message for message in said[:3]] == [False, True, False]
    assert ["letter case" in message for message in said[:3]] == [False, False, True]
    assert "line 9" in said[6]
    assert document["findings"][5]["member"] == "img/005.png"


def test_a_list_without_its_files_fails_and_a_table_does_not():
    document = report("check", table("list.csv", listed()), status=1)
    assert document["bad"] == COUNT
    assert has_note(document, "--root")
    table("votes.csv", [["Image name", "yes", "no"], *([*row, 1] for row in listed())])
    assert found(report("check", "votes.csv")) == [(None, "text-column")]
    shards = converted("votes.csv", "--root", "set", "--columns", "yes,no")
    assert np.array_equal(shards["data"], PIXELS.reshape(-1, 28, 28))
    assert shards["features"].tolist() == [[label, 1] for label in LABELS]


@pytest.mark.parametrize("header", [[], [["file", "breed"]]])
def test_named_classes(header):
    names = ["pug", "golden retriever", "red fox"]
    table("set/list.csv", header + [[path, names[label % 3]] for path, label in listed()])
    shards = converted("set/list.csv")
    assert [shards["class_names"][i] for i in shards["label"]] == [names[i % 3] for i in LABELS]


def test_boxes_and_captions_are_no_conflict():
    for header, cells in (["class", "xmin"], [1, 5]), (["caption"], ["A dog runs."]):
        rows = [["img/000.png", *cells], ["img/000.png", *cells[::-1]]]
        rows[1][1] *= 2
        assert report("check", table("set/list.csv", [["image", *header], *rows]))["bad"] == 0


def test_splits_and_identifiers():
    rows = [[*row, "train" if i < 30 else "val"] for i, row in enumerate(listed())]
    table("set/list.csv", [["path", "label", "split"], *rows])
    report("convert", "set/list.csv", "--id", "path", "-o", "out")
    assert report("check", "out/val")["records"] == 10


def test_clean_says_where_the_images_stay():
    table("set/list.csv", [*listed(), ["img/gone.png", 1]])
    assert has_note(report("clean", "set/list.csv", "-o", "clean.csv"), "--root set")
    assert_images(converted("clean.csv", "--root", "set"))


def test_a_column_of_other_files_lists_no_images():
    for i in range(COUNT):
        write(f"set/logs/{i}.log", b"no picture")
    source = table(
        "set/runs.csv",
        [["file", "loss", "label"]] + [[f"logs/{i}.log", i / 7, i % 2] for i in range(COUNT)],
    )
    assert found(report("check", source)) == [(None, "text-column")]


def test_images_without_an_extension_are_known_by_content():
    for path, _ in listed():
        Path(f"set/{path}").rename(f"set/{path}".removesuffix(".png"))
    assert_images(converted(table("set/list.csv", [["file", "label"], *listed("")])))


@pytest.mark.parametrize(
    ("name", "gap", "end"),
    [("a.txt", " ", "\n"), ("a.lst", "\t", "\r\n"), ("a.txt", "  ", " \r\n")],
)
@pytest.mark.parametrize("folder", ["img", "my 2 photos"])
@pytest.mark.parametrize("label", ["{}", "digit {}"])
def test_lines_of_a_path_and_a_label(name, gap, end, folder, label):
    Path("set/img").rename(f"set/{folder}")
    lines = [f"{path}{gap}{label.format(n)}{end}" for path, n in listed(folder=f"{folder}/")]
    assert_images(converted(write(f"set/{name}", "".join(lines).encode())))
    lines[0] = f"{folder}/000.png{end}"
    lines[3] = f"{folder}/lost.png{gap}{label.format(1)}{end}"
    document = report("check", write(f"set/{name}", "".join(lines).encode()), status=1)
    assert found(document) == [(0, "row-length"), (3, "missing-part")]


def test_lines_of_a_path_alone():
    Path("set/img").rename("set/my photos")
    write("set/a.txt", "".join(f"{path}\n" for path, _ in listed(folder="my photos/")).encode())
    shards = converted("set/a.txt")
    assert np.array_equal(shards["data"], PIXELS.reshape(-1, 28, 28))
    assert "label" not in shards
    assert "text" in refusal("check", write("notes.txt", b"See the picture in\nmy a.png\nor not\n"))
