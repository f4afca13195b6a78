"""torchvision's ImageFolder refuses a class folder with no image, so `clean` never writes one."""

import shutil
from pathlib import Path

import pytest

from tests.e2e.arrays import picture
from tests.e2e.pictures import noise
from tests.e2e.support import report, write


def fill(root, **counts):
    for name, count in counts.items():
        for index in range(count):
            path = f"{root}/{name}/{index}.png"
            picture(path, noise(8, 8, seed=list(path.encode())))


def assert_refused(*options, words):
    document = report("clean", "in", "-o", "out", *options, status=1)
    assert not Path("out").exists()
    errors = [f["message"] for f in document["findings"] if f["rule"] == "empty-folder"]
    assert len(errors) == 1
    assert all(word in errors[0] for word in (*words, "--exclude", "convert", "--warn"))


def assert_loadable(*options, folders):
    report("clean", "in", "-o", "out", *options)
    classes = {path.parent for path in Path("out").rglob("*.png")}
    assert {path.relative_to("out").as_posix() for path in classes} == set(folders.split())
    assert all(any(path.iterdir()) for path in Path("out").rglob("*") if path.is_dir())


def test_a_class_that_one_split_lacks():
    fill("in/train", a=2, b=2, c=2)
    fill("in/val", a=2, c=2)
    assert_refused(words=['"b"', "in val"])
    report("convert", "in", "-o", "shards")
    assert_loadable("--exclude", "b", folders="train/a train/c val/a val/c")


def test_a_class_whose_every_image_is_bad():
    fill("in", a=10, c=10)
    write("in/b/0.png", b"junk")
    assert_refused(words=['"b"'])
    fill("in", b=2)
    assert_loadable(folders="a b c")


def test_a_split_whose_every_image_is_bad():
    fill("in/train", a=20, b=20)
    write("in/val/a/0.png", b"junk")
    write("in/val/b/0.png", b"junk")
    assert_refused(words=['"a", "b"', "in val"])


def test_a_folder_that_is_empty_already():
    fill("in", a=2, c=2)
    Path("in/b").mkdir()
    assert report("check", "in", status=1)["findings"][0]["rule"] == "empty-folder"
    assert_refused(words=['"b"'])
    assert [f["rule"] for f in report("convert", "in", "-o", "s")["findings"]] == ["empty-class"]
    report("clean", "in", "-o", "out", "--warn", "empty-folder")
    assert Path("out/b").is_dir()
    write("in/b/notes.md", b"words")
    assert report("check", "in")["findings"][0]["rule"] == "empty-class"


def test_a_class_too_small_for_a_split():
    fill("in", a=40, b=1)
    assert_refused("--split", "train=0.5,val=0.5", words=['"b"'])
    fill("in", b=40)
    assert_loadable("--split", "train=0.5,val=0.5", folders="train/a train/b val/a val/b")


def test_a_sample_too_small_for_all_classes():
    fill("in", a=5, b=5)
    assert_refused("--sample", 1, words=["1 class"])
    assert_loadable("--sample", 6, folders="a b")


@pytest.mark.parametrize("options", [("--dedupe",), ("--against", "test")], ids=str)
def test_a_class_of_copies(options):
    fill("in", a=20)
    fill("test", a=1, b=1)
    Path("in/b").mkdir()
    shutil.copy("in/a/0.png" if options == ("--dedupe",) else "test/b/0.png", "in/b/copy.png")
    assert_refused(*options, words=['"b"'])


def test_images_without_classes_need_no_folders():
    fill("in", a=1, b=1)
    write("in/b/0.png", b"junk")
    assert_loadable("--label", "none", "--max-bad", 1, folders="a")
