"""Datasets inside tars and zips."""

import gzip
import lzma
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from tests.e2e.arrays import assert_same, converted, digits, floats, idx, npy, npz, tree
from tests.e2e.support import (
    found,
    good,
    read,
    refusal,
    report,
    snapshot,
    spoiled,
    tar_of,
    write,
    zip_of,
    zstd,
)


def files_in(folder):
    return {f"{folder}/{name}": data for name, data in snapshot(folder).items() if data is not None}


PACKERS = {
    "tar": tar_of,
    "tgz": lambda members: gzip.compress(tar_of(members)),
    "tar.zst": lambda members: zstd(tar_of(members)),
    "tar.xz": lambda members: lzma.compress(tar_of(members), preset=0),
    "zip": zip_of,
}


@pytest.mark.parametrize("extension", PACKERS)
@pytest.mark.parametrize("kind", ["tree", "idx", "npy", "npz"])
def test_an_archive_reads_like_its_folder(kind, extension):
    images, labels = digits(30)
    if kind == "tree":
        tree("set", images, [f"class{label}" for label in labels])
        for path in Path("set").rglob("*.png"):
            write(path.with_suffix(".xmp"), b"<metadata/>")
    elif kind == "idx":
        write("set/a-images-idx3-ubyte.gz", gzip.compress(idx(images)))
        write("set/a-labels-idx1-ubyte", idx(labels.astype("u1")))
    elif kind == "npy":
        write("set/x.npy", npy(images.T.copy().T))
        write("set/y.npy", npy(labels))
    else:
        npz("set/a.npz", x=images, y=labels)
    expected = converted("set")
    members = dict(reversed(files_in("set").items())) | {"__MACOSX/set/._0": b"\0\5\x16\7"}
    content = PACKERS[extension](members)
    for tensors in (
        converted(write(f"in/a.{extension}", content)),
        converted("in"),
        converted("-", input=content),
    ):
        assert_same(tensors["data"], expected["data"])
        assert_same(tensors["label"], expected["label"])


def test_findings_name_the_member_and_clean_unpacks():
    inner = zip_of({"b.hcpe": spoiled(50, [7]).tobytes()})
    write(
        "a.tar",
        tar_of({"run/a.hcpe": good(20).tobytes(), "run/more.zip": inner, "README": b"words"}),
    )
    document = report("clean", "a.tar", "-o", "out")
    assert [(f["path"], f["member"], f["record"]) for f in document["findings"]] == [
        ("a.tar", "run/more.zip/b.hcpe", 7)
    ]
    assert (document["skipped"], set(files_in("out"))) == (
        1,
        {"out/.shardvet-files", "out/README", "out/run/a.hcpe", "out/run/more/b.hcpe"},
    )
    assert report("show", "a.tar", "--member", "run/more.zip/b.hcpe", "--record", 7)["bad"] == 1
    assert report("check", "a.tar", "--exclude", "*.zip")["records"] == 20
    assert report("check", ".", "--exclude", "out", "--include", "a.hcpe")["records"] == 20


@pytest.mark.parametrize("pack", [tar_of, zip_of])
def test_names_never_lead_out_of_the_output(pack):
    content = npy(floats(99, 2))
    write(
        "deep/a",
        pack(
            {
                "../up.npy": content,
                "x/../../up.png": b"",
                f"{os.getcwd()}/root.npy": content,
                "fine.npy": content,
            }
        ),
    )
    before = snapshot()
    document = report("clean", "deep/a", "-o", "deep/out", "--max-bad", "100%")
    assert found(document) == [(None, "unsafe-name")] * 2
    shutil.rmtree("deep/out")
    assert snapshot() == before


def test_a_hidden_archives_folder_stays_inside():
    write("in/...tar", tar_of({"a.npy": npy(floats(9))}))
    report("clean", "in", "-o", "out")
    assert read("out/...tar/a.npy") == npy(floats(9))


@pytest.mark.parametrize("extension", ["tar", "tgz"])
def test_a_cut_archive(extension):
    content = PACKERS[extension]({f"{i}.npy": npy(floats(5000, seed=i)) for i in range(4)})
    document = report("check", write(f"a.{extension}", content[: len(content) * 5 // 8]), status=1)
    assert (document["rules"].keys(), document["records"] - document["bad"]) == (
        {"truncated"},
        10000,
    )


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_repeated_member():
    write("a.zip", zip_of({"a.npy": npy(floats(5))}))
    with zipfile.ZipFile("a.zip", "a") as archive:
        archive.writestr("a.npy", npy(floats(7)))
    document = report("check", "a.zip", status=1)
    assert (found(document), document["records"]) == ([(None, "repeated-name")], 8)


def test_nesting_has_a_limit():
    content = zip_of({"a.npy": npy(floats(5))})
    for _ in range(2):
        content = zip_of({"a.zip": content})
    assert report("check", write("a.zip", content))["records"] == 5
    assert found(report("check", write("a.zip", zip_of({"a.zip": content})), status=1)) == [
        (None, "too-large")
    ]


def test_the_temporary_folder():
    write("a.tgz", PACKERS["tgz"]({"a.npy": npy(floats(5))}))
    assert "--temp-dir" in refusal("check", "a.tgz", "--temp-dir", "missing")
    assert report("check", "a.tgz", "--temp-dir", ".")["records"] == 5
    assert os.listdir() == ["a.tgz"]
