"""Tables that are not UTF-8: what works without their encoding, and what needs --encoding."""

import os
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.e2e.formats.arrays.test_tfrecord import framed
from tests.e2e.support import found, read, refusal, report, write
from tests.e2e.tables import as_text, converted, digits, has_note, messages

# In the first three, some second bytes equal `|` or `\`.
NAMES = {
    "gbk": ["飞机场", "東", "億淺"],
    "cp932": ["ポスト", "表示ソフト", "弓"],
    "big5": ["四", "許功蓋", "學會"],
    "cp949": ["호랑이", "토끼", "똠"],
    "cp1251": ["кот", "яблоко", "ёж"],
    "cp1252": ["Café", "l\u2019été", "Æ"],
}


def save(rows, encoding, name="t.csv", **dialect):
    return write(name, as_text(rows, **dialect).encode(encoding))


def labelled(names, count=60):
    return [["label", "x"], *([names[i % len(names)], i] for i in range(count))]


def labels_of(shards):
    return [shards["class_names"][i] for i in shards["label"]]


@pytest.mark.parametrize("delimiter", ",|\t")
@pytest.mark.parametrize("encoding", NAMES)
def test_only_convert_needs_the_encoding(encoding, delimiter):
    save(labelled(NAMES[encoding]), encoding, delimiter=delimiter)
    document = report("check", "t.csv")
    assert (found(document), document["records"]) == ([], 60)
    assert has_note(document, "--encoding")
    report("clean", "t.csv", "-o", "out.csv")
    assert read("out.csv") == read("t.csv")

    message = refusal("convert", "t.csv", "-o", "shards")
    assert all(words in message for words in ("t.csv", "line 2", "class name", "--encoding"))
    expected = pd.read_csv("t.csv", sep=delimiter, encoding=encoding)
    assert labels_of(converted("t.csv", "--encoding", encoding)) == expected["label"].tolist()


@pytest.mark.parametrize(
    ("encoding", "plain_rows"), [*product(["gbk", "cp932", "big5"], [0, 70, 30000]), ("cp1252", 0)]
)
def test_a_bar_inside_a_character_is_told_from_a_long_row(encoding, plain_rows):
    rows = [["x", "label", "y"], *([i, "plain", i % 7] for i in range(plain_rows))]
    rows += [[i, NAMES[encoding][i % 3], 1] for i in range(30)]
    rows[-5].append(9)
    document = report("check", save(rows, encoding, delimiter="|"), status=1)
    assert found(document) == [(plain_rows + 25, "row-length")]


@pytest.mark.parametrize("encoding", ["utf-16le", "utf-16be", "utf-32le", "utf-32be"])
def test_wide_text_without_a_mark_is_not_guessed(encoding):
    rows = labelled(NAMES["gbk"])
    document = report("check", save(rows, encoding), status=1)
    assert found(document) == [(None, "unknown-format")]
    assert "--encoding utf-16le" in messages(document)[0]
    assert labels_of(converted("t.csv", "--encoding", encoding)) == [row[0] for row in rows[1:]]
    report("clean", "t.csv", "-o", "out.csv", "--encoding", encoding)
    assert read("out.csv") == read("t.csv")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_mark_overrides_the_option(encoding):
    shards = converted(save(labelled(NAMES["gbk"]), encoding), "--encoding", "cp1252")
    assert set(shards["class_names"]) == set(NAMES["gbk"])


def test_a_name_far_below_the_first_rows():
    save([*labelled(["a"], 40000), ["柴犬", 1]], "cp932")
    assert "line 40002" in refusal("convert", "t.csv", "-o", "shards")
    assert converted("t.csv", "--encoding", "cp932")["class_names"] == ["a", "柴犬"]


def test_a_name_that_is_utf8_by_chance():
    assert "猫".encode("gbk").decode() == "è"
    save([["label", "x", "note"], ["猫", 1, "飞机场"], ["dog", 2, "飞机场"]], "gbk")
    assert "--encoding" in refusal("convert", "t.csv", "--columns", "x", "-o", "shards")


def test_text_that_is_not_stored_needs_no_encoding():
    save([["label", "x", "备注"], *([i % 2, i, "飞机场"] for i in range(9))], "gbk")
    assert converted("t.csv", "--columns", "x")["data"].ravel().tolist() == list(range(9))


def test_identifiers_and_the_names_of_columns():
    save([["key", "x"], ["飞机", 1], ["火车", 2]], "gbk")
    assert "identifier" in refusal("convert", "t.csv", "--id", "key", "-o", "shards")
    assert (
        converted("t.csv", "--id", "key", "--encoding", "gbk")["id"].tobytes()
        == "飞机火车".encode()
    )

    save([["身高", "类别"], [1.5, 0], [2.5, 1]], "gbk", "test.csv")
    assert "column's name" in refusal("convert", "test.csv", "-o", "shards")
    for option in "--label", "--columns", "--id":
        assert "--encoding" in refusal("check", "test.csv", option, "类别")
    assert report("check", "test.csv", "--label", "1")["records"] == 2
    os.rename("test.csv", "t.csv")
    assert converted("t.csv", "--label", "类别", "--encoding", "gbk")["columns"] == ["身高"]


def test_a_list_of_class_names():
    names = NAMES["gbk"]
    save(labelled(names), "gbk")
    for encoding in "utf-8-sig", "utf-16":
        write("names.txt", "\r\n".join(names).encode(encoding))
        assert "--encoding" in refusal("check", "t.csv", "--class-names", "names.txt")
        shards = converted("t.csv", "--class-names", "names.txt", "--encoding", "gbk")
        assert (shards["class_names"], shards["label"][:3].tolist()) == (names, [0, 1, 2])
    write("names.txt", "\n".join(["first", *names]).encode("gbk"))
    message = refusal("check", "t.csv", "--class-names", "names.txt")
    assert "names.txt: line 2" in message
    assert "--encoding" in message
    shards = converted("t.csv", "--class-names", "names.txt", "--encoding", "gbk")
    assert shards["class_names"] == ["first", *names]


def test_class_names_of_other_formats_are_never_garbled():
    names = [name.encode("gbk") for name in NAMES["gbk"]]
    for name, picture in zip(names, digits(3)[1], strict=True):
        folder = Path("tree", os.fsdecode(name))
        folder.mkdir(parents=True)
        Image.fromarray(picture.reshape(28, 28)).save(folder / "0.png")
    write("a.tfrecord", b"".join(framed({"x": [i], "label": [n]} for i, n in enumerate(names))))
    for source in "tree", "a.tfrecord":
        assert report("check", source)["records"] == 3
        assert "is not UTF-8" in refusal("convert", source, "-o", "shards")


def test_the_class_names_beside_cifar_batches():
    random = np.random.default_rng(0)
    write("data_batch_1.bin", b"".join(bytes([i % 10]) + random.bytes(3072) for i in range(20)))
    write("batches.meta.txt", "\n".join(f"飞机{i}" for i in range(10)).encode("gbk"))
    report("check", "data_batch_1.bin")
    assert "batches.meta.txt: line 1" in refusal("convert", "data_batch_1.bin", "-o", "shards")


def test_the_paths_of_a_manifest():
    pixels = digits(4)[1].reshape(-1, 28, 28)
    rows = [["path", "label"], *([f"表{i}.png", i % 2] for i in range(4))]
    for (path, _), picture in zip(rows[1:], pixels, strict=True):
        Image.fromarray(picture).save(path)
    save(rows, "cp932")
    assert "--encoding" in refusal("clean", "t.csv", "-o", "out.csv")
    assert np.array_equal(converted("t.csv", "--encoding", "cp932")["data"], pixels)
    for path, _ in rows[1:]:
        os.rename(path, path.encode("cp932"))
    assert np.array_equal(converted("t.csv")["data"], pixels)


@pytest.mark.parametrize(
    ("encoding", "options"), [("gbk", ["--encoding", "gbk"]), ("utf-8-sig", [])]
)
def test_a_row_that_is_not_valid_in_the_named_encoding(encoding, options):
    write("t.csv", as_text(labelled(NAMES["gbk"])).encode(encoding) + b"\xff\xff,1\n")
    assert found(report("check", "t.csv", *options, status=1)) == [(60, "record-corrupt")]


def test_encodings_that_are_refused():
    save(labelled(NAMES["gbk"]), "gbk")
    assert "line 2 is not valid UTF-8" in refusal("check", "t.csv", "--encoding", "utf8")
    for name in "klingon", "gbk//IGNORE":
        assert "iconv -l" in refusal("check", "t.csv", "--encoding", name)
    for name in "iso-2022-jp", "ibm037", "utf-7":
        assert f"iconv -f {name}" in refusal("check", "t.csv", "--encoding", name)


def test_the_option_in_a_config_file():
    save(labelled(NAMES["gbk"]), "gbk")
    Path("c.ini").write_text("encoding = gbk\n")
    assert set(converted("t.csv", "--config", "c.ini")["class_names"]) == set(NAMES["gbk"])


def test_clean_joins_no_utf8_with_other_text():
    inputs = [save(labelled(["a"]), "ascii", "a.csv"), save(labelled(["飞机"]), "gbk", "b.csv")]
    assert report("clean", *inputs, "-o", "ab.csv")["written"] == 120
    inputs.append(save(labelled(["飞机"]), "utf-8", "c.csv"))
    assert "encoding" in refusal("clean", *inputs, "-o", "abc.csv")


def test_thousands_in_a_latin_code_page():
    write("t.csv", "a;b\n1\u00a0234,5;2\n7,5;3\n".encode("cp1252"))
    assert converted("t.csv")["data"].tolist() == [[1234.5, 2], [7.5, 3]]
