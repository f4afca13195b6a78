"""Class folders, masks and single images, beside Pillow."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.e2e.arrays import (
    assert_same,
    converted,
    digits,
    manifest,
    messages,
    picture,
    shards,
    tree,
)
from tests.e2e.pictures import noise, photo, saved
from tests.e2e.support import good, read, refusal, report, snapshot, text, write


def at(document):
    return [(finding.get("member"), finding["rule"]) for finding in document["findings"]]


def classes(root, *names, count=4):
    for name in names:
        tree(root, digits(count)[0], [name] * count)
    return root


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return {"exif": exif}


class TestClasses:
    def test_numbered_and_ordered_as_by_torchvision(self):
        names = [
            "10/a.png",
            "2/a.PNG",
            "B/a.bmp",
            "c/z.png",
            "c/a/x.png",
            "c/a-b/x.png",
            "c/a/b/x.png",
            "c-d/.a.png",
        ]
        images = digits(len(names))[0]
        for name, image in zip(names, images, strict=True):
            picture(f"in/{name}", image)
        picture("in/cover.png", noise(3, 3))
        write("in/c/Thumbs.db", b"junk")
        write("in/log.csv", b"a,b\n1\n")
        tensors = converted("in")
        assert_same(tensors["data"], images)
        assert tensors["label"].tolist() == [0, 1, 2, 3, 3, 3, 3, 4]
        assert manifest()["class_names"] == ["10", "2", "B", "c", "c-d"]
        assert (at(report("check", "in")), report("check", "in")["skipped"]) == ([], 3)

    def test_planted_faults(self):
        classes("in", "cat", "dog", count=40)
        jpeg = saved(photo(), "JPEG")
        write("in/cat/00001.jpg", jpeg[:-200])
        write("in/cat/._00002.png", b"\0\5\x16\7")
        write("in/cat/00003.jpg", b"")
        write("in/cat/00004.jpg", saved(photo(), "PNG"))
        picture("in/dog/00005.png", np.full((8, 8), 7, "u1"))
        picture("in/dog/00006.gif", photo())
        picture("in/dog/.ipynb_checkpoints/a-checkpoint.png", photo())
        os.symlink("gone.png", "in/dog/00007.jpg")
        document = report("clean", "in", "-o", "out")
        assert at(document) == [
            ("cat/._00002.png", "litter"),
            ("cat/00001.jpg", "truncated"),
            ("cat/00003.jpg", "image-corrupt"),
            ("cat/00004.jpg", "wrong-extension"),
            ("dog/00005.png", "constant-image"),
            ("dog/00007.jpg", "unreadable"),
            ("dog/.ipynb_checkpoints/a-checkpoint.png", "litter"),
            ("dog/00006.gif", "unchecked"),
        ]
        assert [finding["record"] for finding in document["findings"][:3]] == [0, 2, 5]
        copies = {
            name: content for name, content in snapshot("out").items() if content and "/" in name
        }
        assert len(copies) == 81
        assert all(content == read(f"in/{name}") for name, content in copies.items())
        assert report("check", "out")["bad"] == 0
        assert "--findings" in refusal("check", "in", "--rejects", "bad")

    @pytest.mark.parametrize("name", [".ipynb_checkpoints", ".git", "__MACOSX"])
    def test_a_hidden_class(self, name):
        classes("in", "cat", "dog", name)
        assert at(report("check", "in", status=1)) == [(name, "hidden-class")]
        assert at(report("check", "in", "--exclude", name)) == []
        assert converted("in")["label"].tolist() == [0] * 4 + [1] * 4

    def test_dropping_a_whole_class_renumbers_nothing(self):
        classes("in", "a", "c", count=10)
        write("in/b/0.png", b"junk")
        assert set(converted("in")["label"]) == {0, 2}
        report("clean", "in", "-o", "clean", "--warn", "empty-folder")
        assert at(report("check", "clean", status=1)) == [
            ("b", "empty-folder"),
            (None, "empty-class"),
        ]
        assert set(converted("clean")["label"]) == {0, 2}

    @pytest.mark.parametrize(
        ("names", "count"),
        [(("1", "10", "2"), 1), (("Cat", "cat "), 1), (("01", "02", "10"), 0), (("A", "a"), 0)],
    )
    def test_class_names(self, names, count):
        assert at(report("check", classes("in", *names))) == [(None, "class-names")] * count

    def test_a_file_fixes_the_map(self):
        classes("in", "cat", "dog", count=1)
        assert converted("in", "--class-names", write("names", b"dog\nbird\ncat\n"))[
            "label"
        ].tolist() == [2, 0]
        document = report("check", "in", "--class-names", write("names", b"dog\n"), status=1)
        assert at(document) == [("cat/00000.png", "label-range")]

    def test_links(self):
        classes("elsewhere", "cat")
        classes("in", "dog")
        os.symlink("../elsewhere/cat", "in/cat")
        assert report("check", "in")["records"] == 8
        os.symlink("..", "in/dog/loop")
        document = report("check", "in", status=1)
        assert (at(document), document["records"]) == ([("dog/loop", "link-cycle")], 8)
        os.symlink("dog", "in/hound")
        assert at(report("check", "in", "--exclude", "loop", status=1))[0] == (
            "hound",
            "repeated-name",
        )

    def test_a_plot_beside_other_data_is_no_dataset(self):
        write("in/a.hcpe", good())
        picture("in/plots/loss.png", photo())
        document = report("convert", "in", "-o", "out")
        assert (document["records"], document["skipped"]) == (1000, 1)


class TestSplits:
    def test_they_share_one_map(self):
        classes("in/set/train", "a", "b", "c")
        classes("in/set/val", "a", "c")
        tree("in/set", digits(3)[0], ["test"] * 3)
        assert at(report("check", "in", status=1)) == [("set/val", "class-mismatch")]
        assert at(report("check", "in/set/train", "in/set/val", status=1)) == [
            (None, "class-mismatch")
        ]
        report("convert", "in", "-o", "out")
        assert shards("out/val")["label"].tolist() == [0] * 4 + [2] * 4
        assert shards("out/test").keys() == {"data"}
        report("clean", "in", "-o", "clean", "--warn", "empty-folder")
        assert at(report("check", "clean", status=1)) == [("set/val/b", "empty-folder")]

    def test_a_test_sets_holder_is_no_class(self):
        classes("in/train", "x", "y")
        classes("in/test", "unknown")
        assert at(report("convert", "in", "-o", "out")) == []
        assert (manifest("out/train")["class_names"], shards("out/test").keys()) == (
            ["x", "y"],
            {"data"},
        )

    def test_train_may_be_a_class(self):
        assert set(converted(classes("in", "bus", "train"))["label"]) == {0, 1}

    def test_the_suggested_command_shows_the_record(self):
        classes("in/train", "a", "b")
        classes("in/val", "a", "b")
        picture("in/val/b/00002.png", noise(9, 8))
        lines = text("check", "in", "--shape", "8x8").splitlines()
        command = next(line.split()[1:] for line in lines if line.startswith("  shardvet show"))
        shown = report(*command)
        assert (shown["fields"]["member"], shown["fields"]["class"], shown["bad"]) == (
            "val/b/00002.png",
            "b",
            1,
        )


class TestConverting:
    def test_mixed_sizes_need_resize(self):
        classes("in", "a", "b", count=10)
        picture("in/b/odd.png", noise(9, 8))
        message = refusal("convert", "in", "-o", "out")
        assert all(words in message for words in ("mixed sizes", "9x8 in b/odd.png", "--resize"))
        assert len(converted("in", "--shape", "8x8")["data"]) == 20

    @pytest.mark.parametrize("fit", ["crop", "pad", "stretch"])
    def test_photos_equal_pillows(self, fit):
        paths = [
            picture("in/a/0.jpg", photo(60, 90), **turned(6)),
            picture("in/a/1.png", photo(48, 48).convert("L")),
            picture("in/b/2.webp", photo(32, 128)),
            picture("in/b/3.jpg", photo(20, 10).convert("CMYK")),
        ]
        resize = {"crop": ImageOps.fit, "pad": ImageOps.pad, "stretch": Image.Image.resize}[fit]
        upright = [ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in paths]
        expected = np.stack([resize(image, (24, 16), Image.BILINEAR) for image in upright])
        data = converted("in", "--resize", "16x24", "--fit", fit, "--layout", "nchw")["data"]
        np.testing.assert_allclose(data.astype(int), expected.transpose(0, 3, 1, 2), atol=1)

    def test_deep_grey_keeps_its_values(self):
        deep = noise(8, 8, below=65536, dtype=np.uint16)
        picture("in/0.png", deep)
        assert at(report("check", "in")) == [("0.png", "image-depth")]
        assert_same(converted("in")["data"][0], deep)
        picture("in/1.png", noise(8, 8))
        assert "differ in depth" in report("convert", "in", "-o", "mixed")["notes"][0]
        assert_same(shards("mixed")["data"], np.stack([deep, noise(8, 8)]))
        scaled = np.stack([deep / 65535, noise(8, 8) / 255]).astype("f4")
        assert_same(converted("in", "--normalize")["data"], scaled)

    def test_statistics(self):
        paths = [picture("in/a/0.jpg", photo()), picture("in/b/0.png", photo(seed=1).convert("L"))]
        assert "mean" not in report("check", "in")["stats"]["arrays"]["tensors"]["data"]
        pixels = np.stack([Image.open(path).convert("RGB") for path in paths])
        stats = report("check", "in", "--stats")["stats"]["arrays"]["tensors"]["data"]
        assert stats["channel_mean"] == pytest.approx(pixels.mean((0, 1, 2)))
        assert stats["channel_std"] == pytest.approx(pixels.std((0, 1, 2)))

    def test_one_image(self):
        content = saved(photo(), "PNG")
        assert_same(converted("-", input=content)["data"][0], np.array(photo()))
        assert report("clean", write("a.png", content), "-o", "b.png")["written"] == 1
        assert read("b.png") == content


def palette(values):
    image = Image.fromarray(values.astype("u1"), "P")
    image.putpalette(noise(768).tolist())
    return image


class TestMasks:
    @pytest.fixture
    def masks(self):
        masks = noise(30, 12, 16, below=4)
        masks[:, 0] = 255
        for index, mask in enumerate(masks):
            picture(f"in/images/{index:02}.jpg", photo(12, 16, index))
            picture(f"in/masks/{index:02}.png", palette(mask))
        return masks

    OPTIONS = ("--masks", "in/masks", "--classes", 4, "--ignore-label", 255)

    @pytest.mark.parametrize("root", ["in", "in/images"])
    def test_a_palettes_indices_are_the_labels(self, masks, root):
        assert_same(converted(root, *self.OPTIONS)["mask"], masks)
        counts = report("check", root, *self.OPTIONS)["stats"]["arrays"]["mask"]["counts"]
        assert counts == np.bincount(masks.ravel()).tolist()

    @pytest.mark.parametrize("root", ["in", "in/images"])
    def test_planted_faults(self, masks, root):
        picture("in/masks/01.png", palette(np.where(masks[1] == 3, 4, masks[1])))
        picture("in/masks/02.png", palette(masks[2][:-1]))
        Path("in/masks/03.png").unlink()
        Path("in/images/04.jpg").unlink()
        picture("in/masks/05.png", photo(12, 16))
        picture("in/masks/06.png", np.full((12, 16), 255, "u1"))
        picture("in/masks/07.png", np.stack([masks[7]] * 3, -1))
        document = report("clean", root, *self.OPTIONS, "-o", "out", "--max-bad", 6)
        assert [(Path(member).name, rule) for member, rule in at(document)] == [
            ("01.jpg", "label-range"),
            ("02.jpg", "shape-mismatch"),
            ("03.jpg", "missing-part"),
            ("05.jpg", "mask-format"),
            ("06.jpg", "mask-ignored"),
            ("07.jpg", "mask-values"),
            ("04.png", "missing-part"),
        ]
        assert (
            report("check", "out/images", "--masks", "out/masks", *self.OPTIONS[2:])["records"]
            == 24
        )

    def test_black_and_white(self, masks):
        for index, mask in enumerate(masks):
            picture(f"in/masks/{index:02}.png", (mask > 1).astype("u1") * 255)
        assert at(report("check", "in", "--masks", "in/masks")) == []
        assert at(report("check", "in", *self.OPTIONS, status=1)) == [(None, "mask-binary")]

    def test_they_follow_their_image(self, masks):
        shutil.rmtree("in")
        for name, mask in (("stored", masks[0]), ("upright", np.rot90(masks[0], -1))):
            picture(f"in/images/{name}.jpg", photo(12, 16), **turned(6))
            picture(f"in/masks/{name}.png", palette(mask))
        expected = ImageOps.pad(Image.fromarray(np.rot90(masks[0], -1)), (8, 8), Image.NEAREST, 255)
        tensors = converted("in", *self.OPTIONS, "--resize", "8x8", "--fit", "pad")
        assert_same(tensors["mask"], np.stack([expected] * 2))

    def test_no_mask_serves_two_images(self):
        for value, split in enumerate(("train", "val")):
            picture(f"in/{split}/images/0.png", photo(12, 16))
            picture(f"in/{split}/masks/0.png", np.full((12, 16), value, "u1"))
        report("convert", "in", "--masks", "masks", "-o", "out")
        assert [shards(f"out/{split}")["mask"].max() for split in ("train", "val")] == [0, 1]
        document = report(
            "check", "in", "--masks", "in/val/masks", "--exclude", "train/masks", status=1
        )
        assert at(document) == [("train/images/0.png", "missing-part")]
        picture("in/val/images/-/0.png", photo(12, 16))
        assert at(report("check", "in/val/images", "--masks", "in/val/masks", status=1)) == [
            ("-/0.png", "missing-part")
        ]
        assert "give it once" in refusal("check", "in", "--masks", "a", "--masks", "b")

    def test_cityscapes_names(self):
        for split in ("train", "val"):
            picture(f"left/{split}/ulm/ulm_1_leftImg8bit.png", photo(12, 16))
            picture(f"fine/{split}/ulm/ulm_1_gtFine_labelIds.png", noise(12, 16, below=34))
            picture(f"fine/{split}/ulm/ulm_1_gtFine_color.png", photo(12, 16))
        suffixes = ("--image-suffix", "_leftImg8bit", "--mask-suffix", "_gtFine_labelIds.png")
        assert at(report("convert", "left", "--masks", "fine", *suffixes, "-o", "out")) == []
        assert_same(shards("out/val")["mask"][0], noise(12, 16, below=34))
        assert "no mask" in messages(report("check", "left", "--masks", "fine", status=1))
        assert "no such folder" in refusal("check", "left", "--masks", "typo")
