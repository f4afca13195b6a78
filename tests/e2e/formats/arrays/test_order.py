"""A verdict does not depend on the order of records, files or arguments."""

import json
import random
import shlex
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from tests.e2e.arrays import digits, floats, manifest, npy, npz
from tests.e2e.formats.arrays.test_tfrecord import example, frame
from tests.e2e.samples import PIXELS, picture
from tests.e2e.support import found, read, refusal, report, run, tar_of, write
from tests.e2e.tables import converted, has_note, table

ANY_SHARE = ["--max-bad", "100%"]


@dataclass
class Dataset:
    """The faulty records are more than a reader looks at before it guesses."""

    suffix: str
    sound: list
    faulty: list
    header: str = ""
    options: tuple = ()

    def content(self, records):
        if self.suffix == "csv":
            return "\n".join([self.header, *records, ""]).encode()
        if self.suffix == "tfrecord":
            return b"".join(records)
        return tar_of({f"{key}.{field}": value for key, r in records for field, value in r.items()})


def rows(header, sound, faulty, *options, count=1000):
    sound = [sound(i) for i in range(2 * count + 100)]
    return Dataset("csv", sound, [faulty(i) for i in range(count)], header, options)


def examples(sound, faulty, *options):
    def framed(make, count):
        payloads = [make(i) for i in range(10)]
        return [frame(example(p) if isinstance(p, dict) else p) for p in payloads] * (count // 10)

    return Dataset("tfrecord", framed(sound, 2600), framed(faulty, 260), options=options)


def samples(sound, faulty, *options):
    records = [(i, (sound if i >= 260 else faulty)(i)) for i in range(600)]
    return Dataset("tar", records[260:], records[:260], options=options)


def photo(i, **more):
    return {"image": picture(i % 10), **more}


def member(i, **more):
    return {"png": picture(i % 10), **more}


def pixels(i, count=64, scale=1):
    return [str((i + j) % 200 * scale + scale) for j in range(count)]


PIXEL_HEADER = ",".join(["label", *(f"pixel{j}" for j in range(4))])
DATASETS = {
    "words for labels": lambda: rows("label,x", lambda i: f"{i % 9},{i / 7}", lambda _: "?,1.5"),
    "words for features": lambda: rows(
        "label,x,z", lambda i: f"{'ab'[i % 2]},{i / 7},1", lambda i: f"a,error {i},1"
    ),
    "blank labels": lambda: rows("label,x", lambda i: f"{'ab'[i % 2]},{i}", lambda _: ",1"),
    "fractions for classes": lambda: rows(
        "label,x", lambda i: f"{i % 9},{i}", lambda i: f"{i}.5,1"
    ),
    "scaled pixels": lambda: rows(
        PIXEL_HEADER,
        lambda i: ",".join([str(i % 3), *pixels(i, 4)]),
        lambda i: ",".join(["0", *pixels(i, 4, 0.001)]),
        "--classes=3",
    ),
    "short lists": lambda: rows(
        "emotion,pixels",
        lambda i: f"{i % 3},{' '.join(pixels(i, 25))}",
        lambda i: f"0,{' '.join(pixels(i, 16))}",
    ),
    "lost labels": lambda: examples(lambda i: photo(i, label=i % 3), photo),
    "lost named label": lambda: examples(lambda i: photo(i, kind=i % 3), photo, "--label=kind"),
    "float labels": lambda: examples(
        lambda i: photo(i, label=i % 3), lambda i: photo(i, label=i / 3)
    ),
    "short rows": lambda: examples(lambda i: {"x": [i, 0.5, 1]}, lambda i: {"x": [i, 0.5]}),
    "no Examples": lambda: examples(lambda i: {"x": [i, 0.5]}, lambda i: b"line %d" % i),
    "bare pixels": lambda: examples(
        lambda i: {"image_raw": PIXELS[i].tobytes(), "height": 8, "width": 6},
        lambda i: {"image_raw": picture(i), "height": 8, "width": 6},
    ),
    "lost cls": lambda: samples(
        lambda i: member(i, cls=b"%d" % (i % 3), txt=b"a"), lambda i: member(i, txt=b"a")
    ),
    "lost images": lambda: samples(
        lambda i: member(i, cls=b"1", txt=b"a"), lambda _: {"cls": b"1", "txt": b"a"}
    ),
    "names for numbers": lambda: samples(
        lambda i: member(i, json=b'{"label": %d}' % (i % 3)),
        lambda i: member(i, json=b'{"label": "?"}'),
        "--label=json",
    ),
}


@cache
def dataset(name):
    return DATASETS[name]()


def arrangements(data, seed):
    """Yields the records of each file: with the faults first, last and anywhere."""
    chance = random.Random(seed)
    half = len(data.sound) // 2
    yield [data.faulty + data.sound]
    yield chance.sample([data.sound[:half], data.faulty, data.sound[half:]], 3)
    mixed = chance.sample(data.sound + data.faulty, len(data.sound + data.faulty))
    cut = chance.randrange(1, len(mixed))
    yield [mixed[:cut], mixed[cut:]]


@pytest.mark.parametrize("name", DATASETS)
def test_the_faulty_records_are_the_bad_ones_in_any_order(name):
    data = dataset(name)
    is_faulty = set(map(id, data.faulty))
    rules = []
    for number, files in enumerate(arrangements(data, name)):
        paths = [f"{number}/{i}.{data.suffix}" for i in range(len(files))]
        for path, records in zip(paths, files, strict=True):
            write(path, data.content(records))
        planted = {
            (path, index)
            for path, records in zip(paths, files, strict=True)
            for index, record in enumerate(records)
            if id(record) in is_faulty
        }
        given = [*random.Random(number).sample(paths, len(paths)), *data.options]
        rules.append(report("check", *given, status=1)["rules"])
        # Findings in a file can be taken back, and those on a stream cannot.
        place = ["found.jsonl", "-", "found.jsonl"][number]
        printed = run("check", *given, "--findings", place).stdout
        lines = (printed if place == "-" else read(place)).splitlines()
        findings = [json.loads(line) for line in lines if line.startswith(b"{")]
        assert {(f["path"], f["record"]) for f in findings if f["severity"] == "error"} == planted

        for command, out in ("clean", f"out{number}.{data.suffix}"), ("convert", f"out{number}"):
            document = report(command, *given, "-o", out, *ANY_SHARE)
            assert (document["bad"], document["written"]) == (len(planted), len(data.sound))
        assert report("check", f"out{number}.{data.suffix}", *data.options)["bad"] == 0
        if number == 1:
            for i in range(2):
                write(f"{i}.json", run("check", *given, "--part", f"{i}/2", "--json").stdout)
            assert report("merge", "0.json", "1.json", status=1)["bad"] == len(planted)
    assert rules[0] == rules[1] == rules[2]
    mixed = data.faulty + data.sound
    first = f"0/0.{data.suffix}"
    shown = [
        run("show", first, "--record", n, *data.options, "--json") for n in (0, len(mixed) - 1)
    ]
    assert [bool(json.loads(result.stdout)["findings"]) for result in shown] == [True, False]


@pytest.mark.parametrize("name", DATASETS)
def test_a_pipe_gives_the_same_records_or_says_that_it_cannot(name):
    data = dataset(name)
    options = ["-", *data.options]
    last = report("check", *options, input=data.content(data.sound + data.faulty), status=1)
    assert last["bad"] == len(data.faulty)
    assert "schema-mismatch" not in last["rules"]
    content = data.content(data.faulty + data.sound)
    options += ["--format", "webdataset" if data.suffix == "tar" else data.suffix]
    first = report("check", *options, "--findings", "f.jsonl", input=content, status=1)
    assert first["bad"] == len(data.faulty) or b"a pipe cannot be read again" in read("f.jsonl")
    assert report("convert", *options, "-o", "out", *ANY_SHARE, input=content)["bad"] == last["bad"]


@pytest.mark.parametrize(
    "name", ["words for labels", "words for features", "lost labels", "float labels", "lost cls"]
)
def test_the_options_that_a_pipe_asks_for_settle_it(name):
    data = dataset(name)
    content = data.content(data.faulty + data.sound)
    options = ["-", "--format", "webdataset" if data.suffix == "tar" else data.suffix]
    run("check", *options, "--findings", "f.jsonl", input=content)
    advice = json.loads(read("f.jsonl").splitlines()[-1])["message"].split("or pass ")[1]
    document = report(
        "check", *options, *shlex.split(advice.split(", and ")[0]), input=content, status=1
    )
    assert document["bad"] == len(data.faulty)
    assert "schema-mismatch" not in document["rules"]


def test_a_target_whose_first_values_are_whole():
    values = [*range(1000), *np.arange(2000) + 0.5]
    content = read(table("t.csv", [["label", "x"], *([value, 1] for value in values)]))
    assert converted("t.csv")["target"].tolist() == values
    assert "target:dtype=float64,range=.." in str(run("check", "-", input=content).stdout)
    assert found(report("check", "-", "--expect", "target:range=..", input=content)) == []


def test_sound_samples_whose_optional_fields_come_late_pass_from_a_pipe():
    records = [{"x": [0.5, 1.0], "tags": [1] * (1 + i % 3), "note": b"a"} for i in range(9)]
    content = (
        frame(example({"x": [0.5, 1.0]})) * 300 + b"".join(map(frame, map(example, records))) * 99
    )
    assert found(report("check", "-", input=content)) == []


@pytest.mark.parametrize("options", [["--dedupe"], ["--resume"], ["--shuffle"], ["--classes", "9"]])
def test_a_conversion_that_starts_again_writes_the_sound_rows(options):
    sound = [[i % 9, i + 0.5] for i in range(60000)]
    table("t.csv", [["label", "x"], *[["?", 1]] * 20000, *sound])
    report("convert", "t.csv", "-o", "out", *ANY_SHARE, *options)
    assert manifest("out")["records"] == len(sound)
    assert "class_names" not in manifest("out")
    assert sorted(path.name for path in Path().iterdir()) == ["out", "t.csv"]


def test_labels_that_are_half_words_fail_until_an_option_settles_them():
    ranks = [*"23456789", *"TJQKAXYZ"]
    table("t.csv", [["label", "x"], *([ranks[i % 16], i] for i in range(160))])
    document = report("check", "t.csv", status=1)
    assert document["bad"] == 80
    assert has_note(document, "--expect label:dtype=text")
    assert converted("t.csv", "--expect", "label:dtype=text")["class_names"] == sorted(ranks)
    write("names.txt", "\n".join(ranks).encode())
    assert converted("t.csv", "--class-names", "names.txt")["label"][:16].tolist() == [*range(16)]


def test_codes_beside_text_are_text_and_marks_of_failure_are_not():
    def passengers(word):
        return [[i % 2, f"Mr {i}", word(i) if i % 4 == 0 else i] for i in range(200)]

    table("t.csv", [["label", "name", "ticket"], *passengers(lambda i: f"PC {i}")])
    assert found(report("check", "t.csv")) == [(None, "text-column")] * 2
    table("t.csv", [["label", "name", "ticket"], *passengers(lambda _: "?")])
    assert report("check", "t.csv", status=1)["bad"] == 50


def test_a_few_lists_do_not_leave_numbered_labels_unchecked():
    table("t.csv", [["label", "x"], *[["1 2", 1]] * 5, *([i % 3, i] for i in range(200))])
    assert report("check", "t.csv", status=1)["bad"] == 5


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        ([digits()[0] / 255, np.full((9, 8, 8), 0.2) + np.eye(8) / 9, digits()[0] / 1], "scale"),
        ([floats(20, 3), floats(20, 3, seed=1), floats(20, 4)], "schema"),
    ],
    ids=["scale", "schema"],
)
def test_files_of_arrays_disagree_in_any_order(files, rule):
    paths = [npz(f"{i}.npz", x=array) for i, array in enumerate(files)]
    for order in permutations(paths):
        for command in ["check"], ["convert", "-o", "out"]:
            document = report(*command, *order, status=1)
            assert (found(document), document["bad"]) == ([(None, f"{rule}-mismatch")], 0)


def test_a_file_that_agrees_with_both_hides_no_disagreement():
    for name, width, count in ("a", 2, 20), ("b", 3, 20), ("c", 2, 3):
        write(f"{name}.tfrecord", frame(example({"label": 0, "weights": [0.5] * width})) * count)
    for order in permutations("abc"):
        document = report("check", *(f"{name}.tfrecord" for name in order), status=1)
        assert found(document) == [(None, "schema-mismatch")]


def named_labels():
    names = [["owl", "cat", "dog"][i % 3] for i in range(30)]
    return {
        "t.csv": "".join(["label,x\n", *(f"{name},1\n" for name in names)]).encode(),
        "t.tfrecord": b"".join(frame(example({"label": name.encode(), "x": 1})) for name in names),
        "t.tar": tar_of(
            {
                f"{i}.{field}": value
                for i, name in enumerate(names)
                for field, value in member(i, **{"label.txt": name.encode()}).items()
            }
        ),
    }


@pytest.mark.parametrize("name", named_labels())
def test_classes_bounds_named_labels(name):
    content = named_labels()[name]
    write(name, content)
    owls = [(i, "label-range") for i in range(0, 30, 3)]
    assert found(report("check", name, "--classes", 3)) == []
    assert found(report("check", name, "--classes", 2, status=1)) == owls
    for command, out in ("clean", f"out-{name}"), ("convert", "out"):
        assert found(report(command, name, "-o", out, "--classes", 2, *ANY_SHARE)) == owls
    piped = report("check", "-", "--classes", 2, input=content, status=1)
    assert found(piped) == [(None, "label-range")]


def test_data_picks_a_field():
    write(
        "t.tfrecord",
        b"".join(frame(example(photo(i, depth=picture(9 - i), n=i))) for i in range(9)),
    )
    members = [member(i, **{"depth.png": picture(9 - i), "npy": npy(floats(2))}) for i in range(9)]
    write("t.tar", Dataset("tar", [], []).content(enumerate(members)))
    for name, choice in ("t.tfrecord", "depth"), ("t.tfrecord", "0"), ("t.tar", "depth.png"):
        assert np.array_equal(converted(name, "--data", choice)["data"], PIXELS[9:0:-1])
        assert "depth" in refusal("check", name, "--data", "colour").split("among")[1]
    assert "same field" in refusal("check", "t.tfrecord", "--data", "n", "--label", "n")
    write("raw.tfrecord", frame(example({"scan": PIXELS[0].tobytes(), "height": 8, "width": 6})))
    assert np.array_equal(converted("raw.tfrecord", "--data", "scan")["data"], PIXELS[:1])


def test_data_picks_a_column():
    lists = [[" ".join(pixels(i, 16)), " ".join(pixels(i, 4))] for i in range(9)]
    table("t.csv", [["large", "small"], *lists])
    shards = converted("t.csv", "--data", "small", "--label", "none", "--id", "large")
    assert shards["data"].reshape(9, 4).tolist() == [list(map(int, pixels(i, 4))) for i in range(9)]
    assert '"large", "small"' in refusal("check", "t.csv", "--data", "tiny")
    for i in range(9):
        write(f"{i}.png", picture(i))
    table("pairs.csv", [["left", "right"], *([f"{i}.png", f"{8 - i}.png"] for i in range(9))])
    assert np.array_equal(converted("pairs.csv", "--data", "right")["data"], PIXELS[8::-1])
