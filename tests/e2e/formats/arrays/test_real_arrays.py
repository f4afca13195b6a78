"""Fashion-MNIST from Debian's package, and files from real writers in SHARDVET_CORPUS."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.e2e.arrays import assert_same, converted, idx, npz, picture, shards, tree
from tests.e2e.support import CORPUS, found, needs_corpus, read, report, write

FASHION = Path("/usr/share/datasets/fashion-mnist")
needs_fashion = pytest.mark.skipif(not FASHION.is_dir(), reason="dataset-fashion-mnist is missing")
IMAGES = CORPUS / "images"


def fashion(stem):
    images = np.frombuffer(gzip.decompress(read(FASHION / f"{stem}-images-idx3-ubyte.gz")), "u1")
    labels = np.frombuffer(gzip.decompress(read(FASHION / f"{stem}-labels-idx1-ubyte.gz")), "u1")
    return images[16:].reshape(-1, 28, 28), labels[8:].astype(np.int64)


@needs_fashion
def test_fashion_mnist():
    document = report("convert", FASHION, "-o", "out", "--classes", 10, "--shape", "28x28")
    assert document["findings"] == []
    for split, stem, count, mean, std in (
        ("train", "train", 6000, 72.940352, 90.021182),
        ("test", "t10k", 1000, 73.146567, 89.873259),
    ):
        stats = document["stats"]["arrays"]["splits"][split]
        data = stats["tensors"]["data"]
        assert stats["label"]["counts"] == [count] * 10
        assert (data["mean"], data["std"]) == pytest.approx((mean, std), abs=1e-6)
        images, labels = fashion(stem)
        assert_same(shards(f"out/{split}")["data"], images)
        assert_same(shards(f"out/{split}")["label"], labels)


@needs_fashion
def test_four_formats_give_the_same_shard():
    images, labels = (array[:300] for array in fashion("t10k"))
    order = np.argsort(labels, kind="stable")
    images, labels = images[order], labels[order]
    write("a-labels-idx1-ubyte", idx(labels.astype("u1")))
    np.savetxt("a.csv", np.column_stack([labels, images.reshape(300, -1)]), "%d", ",")
    sources = [
        write("a-images-idx3-ubyte", idx(images)),
        npz("a.npz", x=images, y=labels),
        "a.csv",
        tree("tree", images, labels),
    ]
    files = set()
    for source in sources:
        assert_same(converted(source)["data"], images)
        files.add(read("out/shard-00000.safetensors"))
    assert len(files) == 1


@needs_corpus
class TestCorpus:
    def test_pngsuite(self):
        report(
            "check",
            IMAGES / "pngsuite",
            "--findings",
            "f",
            "--ignore",
            "image-alpha,constant-image",
            status=1,
        )
        findings = [json.loads(line) for line in read("f").splitlines()]
        broken = {path.name for path in (IMAGES / "pngsuite").glob("x*")} - {"xcsn0g01.png"}
        assert {f["member"] for f in findings if f["severity"] == "error"} == broken
        assert {f["member"] for f in findings if f["rule"] == "image-flaw"} == {"xcsn0g01.png"}

    def test_photographs(self):
        document = report(
            "convert", IMAGES / "jpeg", IMAGES / "other", "-o", "out", "--resize", "8x8"
        )
        errors = {f["member"] for f in document["findings"] if f["severity"] == "error"}
        assert (errors, document["filtered"]) == ({"monkey12.jpg", "truncated_jpeg.jpg"}, 0)

    @pytest.mark.filterwarnings("ignore:Reading `.npy`")
    def test_numpys_files(self):
        for path in (IMAGES / "npy").iterdir():
            if "objarr" in path.name:
                assert found(report("check", path, status=1)) == [(None, "pickle")]
                continue
            assert found(report("clean", path, "-o", path.name)) == []
            original, cleaned = np.load(path), np.load(path.name)
            for name in getattr(original, "files", [...]):
                assert_same(cleaned[name], original[name])
        fortran = IMAGES / "npy/rel_breitwigner_pdf_sample_data_ROOT.npy"
        assert_same(converted(fortran)["data"], np.load(fortran))

    def test_qmnist(self):
        for path in (IMAGES / "idx").iterdir():
            counts = report("check", path, "--classes", 10)["stats"]["arrays"]["label"]["counts"]
            assert counts == [5952, 6791, 6026, 6084, 5780, 5454, 5957, 6231, 5890, 5835]

    def test_voc_masks(self):
        masks = IMAGES / "masks"
        for path in masks.glob("*.png"):
            picture(f"in/{path.stem}.jpg", Image.open(path).convert("RGB"))
        arguments = ("check", "in", "--masks", masks, "--class-names", masks / "class_names.txt")
        counts = report(*arguments, "--ignore-label", 255)["stats"]["arrays"]["mask"]["counts"]
        expected = {0: 219259, 5: 873, 9: 44306, 15: 67691, 18: 14002, 255: 10369}
        assert {value: count for value, count in enumerate(counts) if count} == expected
        assert report(*arguments, status=1)["bad"] == 2
