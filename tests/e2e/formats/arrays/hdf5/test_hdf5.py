import gzip
import os
from pathlib import Path

import h5py
import numpy as np
import pytest

from tests.e2e.columnar import encoded, flip, hdf5, pixels, rules, tensors
from tests.e2e.support import (
    CORPUS,
    found,
    needs_corpus,
    read,
    refusal,
    report,
    run,
    without_run,
    write,
    zip_of,
)

ROWS = 100
rng = np.random.default_rng(0)
X = rng.integers(0, 50, (ROWS, 9, 11, 3)).astype(">f4")
Y = rng.integers(0, 4, ROWS)
STORAGE = {
    "contiguous": {},
    "chunked": {"chunks": (7, 9, 11, 3)},
    "gzip": {"chunks": (1, 9, 11, 3), "compression": "gzip"},
    "across": {"chunks": (30, 4, 5, 1), "compression": "gzip", "shuffle": True},
    "all": {"chunks": (16, 9, 4, 3), "compression": "gzip", "shuffle": True, "fletcher32": True},
    "lzf": {"chunks": (10, 2, 11, 3), "compression": "lzf", "maxshape": (None, 9, 11, 3)},
}


def pairs(storage="gzip", y=Y, **options):
    with h5py.File("a.h5", "w", **options) as file:
        file.create_dataset("images", data=X, **STORAGE[storage]).attrs["unit"] = "counts"
        file["labels"] = y
    return "a.h5"


@pytest.mark.parametrize("storage", STORAGE)
def test_the_values_are_those_that_h5py_wrote(storage):
    assert report("convert", pairs(storage, userblock_size=512), "-o", "out")["findings"] == []
    assert np.array_equal(tensors("out")["data"], X)
    assert np.array_equal(tensors("out")["label"], Y)


def test_a_slab_that_workers_share_gives_the_same_values():
    x = rng.integers(0, 256, (3000, 64, 64, 3), np.uint8)
    hdf5("a.h5", {"chunks": (2000, 8, 64, 1)}, x=x)
    assert rules(report("convert", "a.h5", "-o", "out", "--threads", 4)) == {"hard-to-load"}
    assert np.array_equal(tensors("out")["data"], x)


def test_all_usual_types_are_read():
    table = np.zeros(ROWS, [("half", "<f2"), ("pair", ">i2", (2,)), ("code", "S3")])
    table["half"], table["pair"], table["code"] = Y / 4, Y[:, None] - [1, 2], b"ab"
    with h5py.File("a.h5", "w") as file:
        file["table"], file["done"], file["label"] = table, Y > 1, [f"c{y}" for y in Y]
        moves = file.create_dataset("moves", (ROWS,), h5py.vlen_dtype("i4"), compression="gzip")
        for row in range(ROWS):
            moves[row] = np.arange(row % 5 + 1)
    report("convert", "a.h5", "-o", "out")
    shard = tensors("out")
    for name, values in {"half": Y / 4, "pair": table["pair"], "done": Y > 1, "label": Y}.items():
        assert np.array_equal(shard[name], values)
    assert shard["moves"].tolist() == [i for row in range(ROWS) for i in range(row % 5 + 1)]


@pytest.mark.parametrize("storage", STORAGE)
def test_clean_keeps_the_layout_the_filters_and_the_attributes(storage):
    y = np.where(np.isin(np.arange(ROWS), [40, 41, 99]), 7, Y)
    with h5py.File(pairs(storage, y), "a") as file:
        file.attrs["note"], file["about/class_names"] = "für alle", ["a", "b", "c", "d"]
        file["about"].attrs["sizes"], file["same"] = [1, 2], h5py.SoftLink("/about")
    report("clean", "a.h5", "-o", "b.h5", "--classes", 4, "--max-bad", "5%")
    with h5py.File("a.h5") as old, h5py.File("b.h5") as new:
        assert np.array_equal(new["images"], X[y < 4])
        assert np.array_equal(new["labels"], Y[y < 4])
        for name in ("chunks", "compression", "shuffle", "fletcher32", "dtype"):
            assert getattr(new["images"], name) == getattr(old["images"], name)
        assert (new.attrs["note"], new["images"].attrs["unit"]) == ("für alle", "counts")
        assert (len(new["same/class_names"]), list(new["about"].attrs["sizes"])) == (4, [1, 2])


def test_a_sound_file_is_copied_and_a_shuffled_one_keeps_its_pairs():
    report("clean", pairs("across"), "-o", "b.h5")
    assert read("b.h5") == read("a.h5")
    report("clean", pairs("across", np.arange(ROWS)), "-o", "c.h5", "--shuffle")
    with h5py.File("c.h5") as file:
        order = file["labels"][:]
        assert sorted(order) == list(range(ROWS)) != list(order)
        assert np.array_equal(file["images"], X[order])


def test_each_group_may_be_a_split():
    hdf5("a.h5", **{"train/x": X, "train/y": Y, "test/x": X[:5], "test/y": [0, 1, 9, 2, 3]})
    document = report("clean", "a.h5", "-o", "b.h5", "--classes", 4, "--max-bad", "5%")
    assert found(document) == [(2, "label-range")]
    with h5py.File("b.h5") as file:
        assert (len(file["train/x"]), list(file["test/y"])) == (ROWS, [0, 1, 2, 3])


@pytest.mark.parametrize(("storage", "rule"), [("across", "record-corrupt"), ("all", "checksum")])
def test_a_damaged_chunk_costs_only_its_rows(storage, rule):
    height = STORAGE[storage]["chunks"][0]
    with h5py.File(pairs(storage)) as file:
        chunk = file["images"].id.get_chunk_info_by_coord((height, 0, 0, 0))
    flip("a.h5", chunk.byte_offset + chunk.size // 2)
    documents = [report("check", "a.h5", "--threads", threads, status=1) for threads in (1, 3)]
    assert without_run(documents[0]) == without_run(documents[1])
    assert (documents[0]["bad"], found(documents[0])[0]) == (height, (height, rule))
    report("clean", "a.h5", "-o", "b.h5", "--max-bad", "50%")
    with h5py.File("b.h5") as file:
        assert np.array_equal(file["images"], np.delete(X, np.s_[height : 2 * height], 0))


def test_a_shuffle_does_not_read_a_small_damaged_chunk():
    values = np.arange(4000.0).reshape(1000, 4)
    with h5py.File(hdf5("a.h5", {"chunks": (10, 4), "fletcher32": True}, x=values)) as file:
        chunk = file["x"].id.get_chunk_info_by_coord((500, 0))
    flip("a.h5", chunk.byte_offset + 20)
    report("clean", "a.h5", "-o", "b.h5", "--max-bad", "5%", "--shuffle")
    with h5py.File("b.h5") as file:
        assert np.array_equal(np.sort(file["x"], 0), np.delete(values, np.s_[500:510], 0))


def test_very_many_datasets_are_taken_for_samples():
    names = ("s" + "".join(chr(ord("a") + int(digit)) for digit in str(i)) for i in range(1025))
    hdf5("a.h5", **{name: np.arange(6.0).reshape(3, 2) for name in names})
    assert rules(report("check", "a.h5", status=1)) == {"unread-data"}


def test_chunks_that_were_never_written_are_found():
    def with_rows(rows):
        with h5py.File("a.h5", "w") as file:
            file.create_dataset("x", X.shape, "f4", chunks=(10, 9, 11, 3))[rows] = X[rows]
            file["y"] = Y
        return "a.h5"

    inner = report("check", with_rows([*range(10), *range(20, ROWS)]))
    assert inner["rules"]["never-written"]["warnings"] == 1
    tail = report("clean", with_rows(slice(70)), "-o", "b.h5", "--max-bad", "50%")
    assert (tail["bad"], found(tail)) == (30, [(70, "never-written")])
    with h5py.File("b.h5") as file:
        assert (np.array_equal(file["x"], X[:70]), len(file["y"])) == (True, 70)


def test_a_cut_file_keeps_the_rows_before_the_cut():
    with h5py.File("a.h5", "w") as file:
        file["y"], file["x"] = Y, X
    os.truncate("a.h5", os.path.getsize("a.h5") - 5 * X[0].nbytes - 1)
    assert found(report("clean", "a.h5", "-o", "b.h5", "--max-bad", "9%")) == [(94, "truncated")]
    with h5py.File("b.h5") as file:
        assert np.array_equal(file["x"], X[:94])
    assert rules(report("check", write("c.h5", read("a.h5")[:300]), status=1)) == {"truncated"}


@pytest.mark.parametrize("layout", ["list", "datasets", "opaque"])
def test_encoded_images_are_decoded_and_cleaned(layout):
    files = [encoded(pixels(i)) for i in range(20)]
    files[3], files[11] = files[3][:200], files[11][:500]
    with h5py.File("a.h5", "w") as file:
        if layout == "list":
            file["label"] = np.arange(20) % 3
            file.create_dataset("jpegs", (20,), h5py.vlen_dtype("u1"))
        for i, content in enumerate(files):
            value = np.void(content) if layout == "opaque" else np.frombuffer(content, "u1")
            if layout == "list":
                file["jpegs"][i] = value
            else:
                file[f"pictures/{i:02}"] = value
    document = report("clean", "a.h5", "-o", "b.h5", "--max-bad", "20%")
    assert found(document) == [(3, "truncated"), (11, "truncated")]
    report("convert", "b.h5", "-o", "out")
    assert np.array_equal(
        tensors("out")["data"], [pixels(i) for i in range(20) if i not in (3, 11)]
    )


def test_each_file_may_be_one_sample():
    os.mkdir("d")
    for i in range(4):
        depth = np.full((20 + i, 32), np.nan if i == 2 else 1.5)
        hdf5(f"d/{i}.h5", rgb=pixels(i, (20 + i, 32)).transpose(2, 0, 1), depth=depth)
    document = report("clean", "d", "-o", "out", "--max-bad", "50%")
    assert (document["records"], found(document)) == (4, [(0, "non-finite")])
    assert sorted(path.name for path in Path("out").glob("*.h5")) == ["0.h5", "1.h5", "3.h5"]
    clouds = hdf5("c.h5", data=rng.random((64, 64, 3)), label=Y[:64, None])
    assert report("check", clouds)["records"] == 64


def test_nothing_outside_the_file_is_opened():
    os.mkfifo("outside")  # Opening it would never end.
    virtual = h5py.VirtualLayout((4,), "f4")
    virtual[:] = h5py.VirtualSource("outside", "x", (4,))
    with h5py.File(pairs(), "a") as file:
        file["link"], file["dangling"] = h5py.ExternalLink("outside", "/x"), h5py.SoftLink("/no")
        file["through"] = h5py.SoftLink("/link")
        file.create_virtual_dataset("virtual", virtual)
        file.create_dataset("raw", (4,), "f4", external=[("outside", 0, 16)])
    document = report("check", "a.h5", status=1)
    counts = {rule: count["errors"] for rule, count in document["rules"].items()}
    assert (counts, document["records"]) == ({"unread-data": 3, "missing-part": 2}, ROWS)


def test_what_is_not_understood_does_not_pass():
    assert rules(report("check", pairs(y=Y[:-1]), status=1)) == {"count-mismatch"}
    episodes = hdf5("e.h5", **{f"episode_{i}/actions": Y[: i + 2] for i in range(3)})
    assert rules(report("check", episodes, status=1)) == {"unread-data"}
    with h5py.File("f.h5", "w") as file:
        unknown = {"compression": 32015, "allow_unknown_filter": True}
        file.create_dataset("x", (4,), "u1", chunks=(4,), **unknown)
    assert "filter 32015" in report("check", "f.h5", status=1)["findings"][0]["message"]
    with h5py.File(pairs(y=np.append(Y[1:], 9)), "a") as file:
        file.attrs["first"] = file["images"].ref
    options = ("--classes", 4, "--max-bad", "5%")
    assert "references" in refusal("clean", "a.h5", "-o", "b.h5", *options)


def test_absurd_sizes_are_refused():
    for shape in [(2**40, 1000), (10, 2**40)]:
        with h5py.File("a.h5", "w") as file:
            file.create_dataset("x", shape, "f4", chunks=(1, 1000))
        assert "too-large" in rules(report("check", "a.h5", status=1))


def test_archives_and_models_are_told_apart():
    content = read(pairs())
    write("d/a.h5.gz", gzip.compress(content))
    write("d/b.zip", zip_of({"b.hdf5": content}))
    hdf5("d/best_model.h5", w=[np.nan])
    hdf5("d/cnn.h5", **{"model_weights/dense": [np.nan]})
    document = report("check", "d")
    assert (document["records"], document["findings"]) == (2 * ROWS, [])


@pytest.mark.parametrize("libver", ["earliest", "v110"])
def test_no_damage_crashes_or_stalls_a_check(libver):
    with h5py.File(pairs("all", libver=libver), "a") as file:
        file["names"] = [f"name {i}" for i in range(ROWS)]
    content, damage = read("a.h5"), np.random.default_rng(5)
    for number in range(200):
        spoiled = bytearray(content)
        at = int(damage.integers(-6000, 4000)) % len(content)
        spoiled[at : at + 2] = damage.choice([b"\xff\xff", damage.bytes(2), b"\1\1"])
        write(f"d/{number}.h5", bytes(spoiled))
    result = run("check", "d")
    assert result.returncode == 1, result.stderr


@needs_corpus
def test_the_real_files_have_their_verdicts():
    records = {"sample_data.h5": 10, "sample_data_2_gzip.h5": 10, "tallymarks-small.h5": 43}
    for path in sorted((CORPUS / "vision/hdf5").iterdir()):
        document = report("check", path, status=int("lz4" in path.name))
        assert document["records"] == records.get(path.name, document["records"])
        assert ("unread-data" in rules(document)) == ("lz4" in path.name)
