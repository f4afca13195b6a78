"""`init` writes a config with which nothing is guessed, and with which a changed dataset fails."""

import os
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.e2e.arrays import manifest, npy, npz, picture
from tests.e2e.formats.arrays.test_tfrecord import framed
from tests.e2e.pictures import noise
from tests.e2e.support import (
    good,
    read,
    refusal,
    report,
    run,
    snapshot,
    spoiled,
    tar_of,
    text,
    write,
)

CONFIG = ("--config", "shardvet.ini")
NAMES = ("cat", "dog", "owl", "yak")


class Data:
    """Writes the folder d in one layout. The keywords are the ways in which it can change."""

    def __init__(self, count=12, classes=3, width=8, dtype="f4", labelled=True, extra=True):
        self.labels = [i % classes for i in range(count)]
        self.images = noise(count, 8, width, 3)
        self.rows = noise(count, width).astype(dtype)
        self.labelled, self.extra = labelled, extra
        self.samples = list(enumerate(self.labels))

    def folder(self, label):
        return f"d/{NAMES[label]}" if self.labelled else "d"

    def class_folders(self):
        for i, label in self.samples:
            picture(f"{self.folder(label)}/{i}.png", self.images[i])

    def array_files(self):
        for i, label in self.samples:
            write(f"{self.folder(label)}/{i}.npy", npy(self.images[i].astype(self.rows.dtype)))

    def masks(self):
        for i, label in self.samples:
            picture(f"d/images/{i}.png", self.images[i])
            if self.labelled:
                picture(f"d/masks/{i}.png", (self.images[i, :, :, 0] > 99) * np.uint8(label))

    def kaggle(self):
        for i, _ in self.samples:
            picture(f"d/train_images/p{i}.png", self.images[i])
        if self.labelled:
            rows = "".join(f"p{i},{label}\n" for i, label in self.samples)
            write("d/train.csv", f"id,label\n{rows}".encode())

    def fields(self, label, data, extra):
        named = {"x": data, "label": label if self.labelled else None}
        named["weight"] = extra if self.extra else None
        return {name: value for name, value in named.items() if value is not None}

    def npz(self):
        npz("d/a.npz", **self.fields(np.array(self.labels), self.rows, self.rows[:, 0]))

    def csv(self):
        rows = [self.fields(NAMES[label], self.rows[i, 0], i % 5) for i, label in self.samples]
        lines = [rows[0].keys()] + [row.values() for row in rows]
        write("d/a.csv", "".join(",".join(map(str, line)) + "\n" for line in lines).encode())

    def tfrecord(self):
        examples = (self.fields([label], self.rows[i].tolist(), [1.0]) for i, label in self.samples)
        write("d/a.tfrecord", b"".join(framed(examples)))

    def webdataset(self):
        members = {}
        for i, label in self.samples:
            members[f"{i}.npy"] = npy(self.rows[i])
            members |= {f"{i}.cls": b"%d" % label} if self.labelled else {}
            members |= {f"{i}.txt": b"a caption"} if self.extra else {}
        write("d/a.tar", tar_of(members))


def make(layout, **change):
    shutil.rmtree("d", ignore_errors=True)
    os.mkdir("d")
    getattr(Data(**change), layout)()


CLASSES = [{"classes": 4}, {"classes": 2}]
SHAPE, DTYPE, COLUMN, LABELS = {"width": 9}, {"dtype": "i4"}, {"extra": False}, {"labelled": False}
CHANGES = {
    "class_folders": [*CLASSES, SHAPE, LABELS],
    "array_files": [*CLASSES, SHAPE, DTYPE, LABELS],
    "masks": [*CLASSES, SHAPE, LABELS],
    "kaggle": [*CLASSES, SHAPE, LABELS],
    "npz": [*CLASSES, SHAPE, DTYPE, COLUMN],
    "csv": [*CLASSES, COLUMN],
    "tfrecord": [*CLASSES, SHAPE, DTYPE, COLUMN],
    "webdataset": [*CLASSES, SHAPE, DTYPE, COLUMN],
}


@pytest.mark.parametrize("layout", CHANGES)
def test_nothing_is_guessed_and_each_change_fails(layout):
    make(layout)
    first = report("init", "d")
    assert first["dataset"]["guessed"]
    assert first["init"]["guessed"] == []
    report("convert", "d", "-o", "plain")
    report("convert", "d", "-o", "configured", *CONFIG)
    assert manifest("configured").get("class_names") == manifest("plain").get("class_names")
    assert report("clean", "d", "-o", "cleaned/", *CONFIG)["written"] == 12
    assert run("show", "d", "--record", 0, *CONFIG).returncode == 0

    make(layout, count=30)
    again = report("check", "d", *CONFIG)
    assert again["dataset"]["guessed"] == []
    assert again["dataset"]["baseline"]
    for change in CHANGES[layout]:
        make(layout, **change)
        assert run("check", "d", *CONFIG).returncode == 1, change
    make(layout, **LABELS)
    assert run("check", "d", *CONFIG).returncode == 1


def test_self_play_gets_a_baseline():
    write("a.hcpe", good(3000))
    write("b.hcpe", good(3000, 3000))
    command = report("init", "a.hcpe", "b.hcpe", "--min-records", 100)["init"]["command"]
    assert command == "shardvet check a.hcpe b.hcpe --config shardvet.ini"
    assert command in text("init", "a.hcpe", "b.hcpe", "--min-records", 100, "--force")
    records = good(6000, 6000)
    report("check", write("c.hcpe", records), *CONFIG)
    report("check", write("c.hcpe", records[:50]), *CONFIG, status=1)
    records["eval"] //= 100
    assert "drift" in report("check", write("c.hcpe", records), *CONFIG, status=1)["rules"]


def test_shards_are_described():
    make("class_folders")
    report("convert", "d", "-o", "shards")
    assert report("init", "shards")["init"]["guessed"] == []
    report("check", "shards", *CONFIG)
    make("class_folders", classes=2)
    report("convert", "d", "-o", "shards", "--force")
    report("check", "shards", *CONFIG, status=1)


@pytest.mark.parametrize("place", [0, -1])
def test_the_label_of_a_table_without_a_header_is_stated_by_index(place):
    rows = noise(30, 785)
    rows[:, place] = np.arange(30) % 3
    np.savetxt("a.csv", rows, "%d", ",")
    assert report("init", "a.csv")["init"]["guessed"] == []
    assert f"\nlabel = {place}\n".encode() in read("shardvet.ini")


def test_results_of_games_do_not_become_classes():
    npz("a.npz", x=noise(30, 5), y=np.arange(30, dtype="f4") % 3 - 1)
    assert report("init", "a.npz")["init"]["guessed"] == []
    fields = report("check", "a.npz", *CONFIG)["dataset"]["fields"]
    assert [field["role"] for field in fields] == ["data", "target"]


def test_labels_like_moves_get_no_bound():
    npz("a.npz", x=noise(30, 5), y=np.arange(30) * 7)
    assert "Still guessed: the classes" in text("init", "a.npz")
    npz("a.npz", x=noise(30, 5), y=np.arange(30) * 7 + 1)
    report("check", "a.npz", *CONFIG, "--drift", "labels=off")


@pytest.mark.parametrize("config", ["ci.ini", "ci/a [1].ini", "d/ci.ini"])
def test_given_options_work_from_another_folder(config, monkeypatch):
    make("masks")
    os.rename("d/masks", "my #1 'masks'")
    write("d/scratch/0.png", b"broken")
    os.mkdir("ci")
    given = ("--masks", "my #1 'masks'", "--exclude", "scratch", "--classes", 5, "--threads", 1)
    command = report("init", "d", *given, "--ignore", "empty-class", "-o", config)["init"][
        "command"
    ]
    report(*shlex.split(command)[1:])
    os.mkdir("elsewhere")
    monkeypatch.chdir("elsewhere")
    checked = report("check", "../d", "--config", f"../{config}")
    options = checked["run"]["options"]
    assert (options["classes"], options["ignore"]) == ("5", ["empty-class"])
    assert "threads" not in options
    assert checked["unread"] == []
    assert Path(options["masks"]).resolve().name == "my #1 'masks'"


def test_paths_start_at_the_working_folder_unless_the_config_says_otherwise():
    write("a.hcpe", good())
    write("ci/a.ini", b"junit = out.xml\n")
    write("ci/b.ini", b"html = out.html\nrelative-to = config\n")
    report("check", "a.hcpe", "--config", "ci/a.ini", "--config", "ci/b.ini")
    assert {name for name in snapshot() if "out" in name} == {"out.xml", "ci/out.html"}
    for mistake in (b"relative-to = here", b"[check]\nrelative-to = config"):
        assert "relative-to" in refusal("check", "a.hcpe", "--config", write("c.ini", mistake))


@pytest.mark.parametrize("layout", ["class_folders", "kaggle", "csv"])
def test_the_config_may_lie_inside_the_input(layout, monkeypatch):
    make(layout)
    monkeypatch.chdir("d")
    report("init", ".")
    before = snapshot()
    checked = report("check", ".", *CONFIG)
    assert (checked["records"], checked["unread"], checked["rules"]) == (12, [], {})
    report("init", ".", "--force")
    assert snapshot() == before


def test_nothing_is_replaced_without_force_and_no_input_with_it():
    make("csv")
    for name in ("shardvet.ini", "shardvet.baseline.json", "shardvet.classes.txt"):
        write(name, b"")
        assert f"{name} exists" in refusal("init", "d")
        os.remove(name)
    assert "is an input" in refusal("init", "d/a.csv", "-o", "d/a.csv", "--force")
    assert "inside the input" in refusal("init", "d", "-o", "d/a.csv", "--force")
    for name in ("-", "a.ini.gz"):
        assert "plain file" in refusal("init", "d", "-o", name)
    assert "reads the data twice" in refusal("init", "-")
    assert "no option --baseline" in refusal("init", "d", "--baseline", "b.json")


def test_data_that_fails_gets_its_report_and_no_config():
    write("a.hcpe", spoiled(100, [7]))
    assert report("init", "a.hcpe", status=1)["findings"][0]["record"] == 7
    assert os.listdir() == ["a.hcpe"]
    assert "missing.hcpe" in refusal("init", "missing.hcpe")


@pytest.mark.parametrize("value", ["a\nignore = drift", "a ;b", "x" * 200, "\"a' #"])
def test_a_value_that_a_config_cannot_hold_is_refused(value):
    write("a.hcpe", good())
    assert "cannot hold" in refusal("init", "a.hcpe", "--exclude", value)


@pytest.mark.parametrize("name", ["a #b", "a ;b", "'a'", "[check]", "a=b:c", "a\nignore = drift"])
def test_names_from_the_data_stay_text(name):
    arrays = {"x": noise(12, 5), "y": np.arange(12) % 3}
    npz("a.npz", **arrays, **{name: noise(12, 2)})
    report("init", "a.npz")
    assert "ignore" not in report("check", "a.npz", *CONFIG)["run"]["options"]
    npz("a.npz", **arrays)
    report("check", "a.npz", *CONFIG, status=1)


@pytest.mark.parametrize("name", [" cat", "c\nat", os.fsdecode(b"c\xe4t")])
def test_a_class_that_no_list_can_hold_is_kept_by_the_baseline(name):
    make("class_folders")
    os.rename("d/cat", f"d/{name}")
    assert "only in the baseline" in text("init", "d")
    assert not os.path.exists("shardvet.classes.txt")
    report("check", "d", *CONFIG)
    os.rename(f"d/{name}", "d/cat")
    assert "is gone" in report("check", "d", *CONFIG, status=1)["findings"][0]["message"]


def test_the_classes_measure_counts_new_and_lost_classes():
    make("class_folders")
    write("baseline.json", run("check", "d", "--json").stdout)
    os.rename("d/owl", "d/yak")
    check = ("check", "d", "--baseline", "baseline.json")
    report(*check)
    report(*check, "--drift", "classes=2")
    message = report(*check, "--drift", "classes=1", status=1)["findings"][0]["message"]
    assert message == 'the classes have changed: class "yak" is new; class "owl" is gone'
