""".npy, .npz, safetensors, IDX and CIFAR: what is read, what is refused, and what clean writes."""

import gzip
import io
import json
import lzma
import pickle
import zipfile

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save, save_file

from tests.e2e.arrays import (
    assert_same,
    checked,
    converted,
    digits,
    floats,
    idx,
    manifest,
    messages,
    npy,
    npz,
    shards,
)
from tests.e2e.support import found, good, read, refusal, report, snapshot, write, zstd


def with_header(text, data=b"", version=1):
    length = len(text).to_bytes(2 if version == 1 else 4, "little")
    return b"\x93NUMPY" + bytes([version, 0]) + length + text.encode() + data


def header_for(shape, descr="'<f4'"):
    return f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n"


class TestNpy:
    @pytest.mark.parametrize("order", "<>")
    @pytest.mark.parametrize(
        "kind", ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
    )
    def test_every_dtype_in_either_byte_order(self, kind, order):
        values = np.abs(floats(30, 2, 3) * 30).astype(kind)
        assert_same(converted(write("a.npy", npy(values.astype(order + kind))))["data"], values)

    def test_complex_long_double_and_time(self):
        values = (floats(9, 4) + 1j * floats(9, 4, seed=1)).astype(">c8")
        expected = np.stack([values.real, values.imag], -1).astype("f4")
        assert_same(converted(write("a.npy", npy(values)))["data"], expected)
        assert converted(write("a.npy", npy(np.array([5, 7], "M8[s]"))))["data"].tolist() == [5, 7]
        if np.finfo(np.longdouble).nmant == 63:
            long = np.array([1.5, np.nan, -2.25, np.inf], np.longdouble)
            write("a.npy", npy(long))
            assert converted("a.npy", "--max-bad", 2)["data"].tolist() == [1.5, -2.25]

    @pytest.mark.parametrize("pack", [bytes, zstd])
    @pytest.mark.parametrize("shape", [(50, 3), (7, 4, 5, 2), (3000, 40, 20), (3, 70000)])
    def test_fortran_order(self, shape, pack):
        values = floats(*shape)
        write("a.npy", pack(npy(np.asfortranarray(values))))
        assert_same(converted("a.npy")["data"], values)

    def test_structured_records(self):
        inner = [("low", ">f2"), ("high", "<f8")]
        fields = [(("title", "board"), "u1", (3, 3)), ("v", inner), ("name", "U4"), ("日", ">i4")]
        records = np.zeros(20, np.dtype(fields, align=True))
        records["board"], records["日"] = digits(20, shape=(3, 3))
        records["v"]["low"], records["name"] = floats(20), "é歩"
        records["v"]["high"][4] = np.nan
        document = report("check", write("a.npy", npy(records, version=(3, 0))), status=1)
        assert (found(document), messages(document)) == ([(4, "non-finite")], '"v.high" is NaN')
        kept, tensors = np.delete(records, 4), converted("a.npy")
        assert_same(tensors["board"], kept["board"])
        assert_same(tensors["v.low"], kept["v"]["low"].astype("f2"))
        assert_same(tensors["日"], kept["日"].astype("i4"))
        assert tensors["name"][18].tobytes().decode() == "é歩"
        report("clean", "a.npy", "-o", "b.npy")
        assert np.load("b.npy").dtype == records.dtype
        assert (np.load("b.npy") == kept).all()

    @pytest.mark.parametrize("version", [1, 2])
    def test_headers_as_others_write_them(self, version):
        text = '{ "shape" : (2L , ) ,"fortran_order":True,\n"descr":u"=i2"}  \n'
        write("a.npy", with_header(text, b"\1\0\2\0", version))
        assert converted("a.npy")["data"].tolist() == [1, 2]

    @pytest.mark.parametrize(
        ("content", "rule"),
        [
            (npy(np.array([{}, []], object)), "pickle"),
            (npy(np.zeros(2, [("a", "f4"), ("b", "O")])), "pickle"),
            (pickle.dumps({"x": 1}), "pickle"),
            (with_header(header_for((2,), "'<f3'"), bytes(6)), "bad-header"),
            (with_header(header_for((2,)).replace("shape", "size"), bytes(8)), "bad-header"),
            (with_header(header_for((-2,)), bytes(8)), "bad-header"),
            (with_header(header_for((2,)), bytes(8), version=4), "bad-header"),
            (with_header(header_for((2,), "[('a', " * 500), bytes(8)), "too-large"),
            (with_header(header_for((2, 2**40)), bytes(8)), "too-large"),
            (with_header(header_for((2**62, 2**62)), bytes(8)), "too-large"),
            (with_header(header_for((10**30,)), bytes(8)), "too-large"),
            (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "too-large"),
            (npy(floats(5))[:40], "truncated"),
        ],
        ids=range(13),
    )
    def test_refusals(self, content, rule):
        assert found(report("check", write("a.npy", content), status=1)) == [(None, rule)]

    @pytest.mark.parametrize("pack", [bytes, gzip.compress])
    def test_a_header_that_claims_too_many_records(self, pack):
        write("a.npy", pack(with_header(header_for((10**15, 2)), bytes(20))))
        document = report("check", "a.npy", status=1)
        assert (found(document), document["lost_bytes"]) == ([(2, "truncated")], 4)
        write("a.npy", pack(with_header(header_for((10**15, 0)))))
        assert report("check", "a.npy", status=1)["records"] == 0

    @pytest.mark.parametrize("pack", [bytes, gzip.compress])
    def test_what_follows_the_array(self, pack):
        write("a.npy", pack(npy(floats(20)) + b"rest"))
        assert found(report("clean", "a.npy", "-o", "b.npy")) == [(None, "trailing-data")]
        assert read("b.npy") == npy(floats(20))
        write("a.npy", pack(npy(floats(20)) * 2))
        assert found(report("check", "a.npy", status=1)) == [(None, "appended-data")]

    def test_damage_to_the_compression(self):
        content = gzip.compress(npy(floats(1500, 1000)), 0)
        cut = report("check", write("a.npy.gz", content[:-9000]), status=1)
        assert found(cut) == [(1497, "truncated")]
        write("a.npy.gz", content[:-8] + bytes(4) + content[-4:])
        assert found(report("clean", "a.npy.gz", "-o", "b.npy", status=1)) == [(None, "checksum")]

    def test_opaque_bytes_and_saved_positions_are_unchecked(self):
        assert found(checked(np.zeros((3, 4), "V2"))) == [(None, "unchecked")]
        assert "tofile" in messages(checked(good(10)))

    @pytest.mark.parametrize("name", ["b.npy", "b.npy.gz", "b.npy.xz"])
    def test_clean_joins_files(self, name):
        values = floats(40, 3).astype(">f4")
        values[[3, 30], 1] = np.inf
        write("in/1.npy", npy(np.asfortranarray(values[:20])))
        write("in/2.npy", npy(values[20:]))
        report("clean", "in", "-o", name, "--rejects", "bad")
        unpack = {"npy": bytes, "gz": gzip.decompress, "xz": lzma.decompress}[name.split(".")[-1]]
        assert unpack(read(name)) == npy(np.delete(values, [3, 30], 0))
        assert read("bad") == values[[3, 30]].tobytes()

    @pytest.mark.parametrize(
        "names",
        [
            ("x_train", "y_train"),
            ("val_images", "val_labels"),
            ("X-01", "Y-01"),
            ("mnist_x", "mnist_y"),
            ("embeddings", "labels"),
            ("x_data", "y_data"),
            ("image_data", "image_labels"),
        ],
    )
    def test_files_are_paired_by_name(self, names):
        images, labels = digits()
        labels[7] = -1
        for name, array in zip(names, (images, labels), strict=True):
            write(f"in/{name}.npy", npy(array))
        assert found(report("clean", "in", "-o", "out")) == [(7, "label-range")]
        assert_same(np.load(f"out/{names[0]}.npy"), np.delete(images, 7, 0))
        assert_same(np.load(f"out/{names[1]}.npy"), np.delete(labels, 7))

    def test_other_files_join_a_pair(self):
        images, labels = digits()
        labels[7] = -1
        for name, array in {
            "x": images,
            "y": labels,
            "ids": np.arange(100),
            "mean": floats(8, 8),
        }.items():
            write(f"in/{name}.npy", npy(array))
        assert found(report("clean", "in", "-o", "out")) == [(7, "label-range")]
        assert (len(np.load("out/ids.npy")), read("out/mean.npy")) == (99, read("in/mean.npy"))
        assert "by itself" in report("clean", "in/y.npy", "-o", "y.npy")["notes"][0]

    def test_self_play_arrays_in_files_of_their_own(self):
        for name, shape in {"states": (9, 5, 5), "policies": (26,), "values": ()}.items():
            write(f"in/{name}_1.npy", npy(floats(10, *shape)))
            write(f"in/{name}_2.npy", npy(floats(12, *shape)))
        assert converted("in")["policies"].shape == (22, 26)

    def test_labels_file(self):
        images, labels = digits()
        write("a.npy", npy(images))
        assert_same(
            converted("a.npy", "--labels-file", write("b.npy", npy(labels)))["label"], labels
        )
        piped = converted("-", "--labels-file", "b.npy", input=gzip.compress(npy(images)))
        assert_same(piped["data"], images)
        assert "must be a folder" in refusal(
            "clean", "a.npy", "--labels-file", "b.npy", "-o", "c.npy"
        )
        assert "is read" in refusal(
            "convert", "a.npy", "--labels-file", "b.npy", "-o", "c", "--rejects", "b.npy", "--force"
        )
        write("b.npy", npy(labels[:-1]))
        short = report("check", "a.npy", "--labels-file", "b.npy", "--max-bad", "100%", status=1)
        assert found(short) == [(None, "count-mismatch")]


class TestNpz:
    @pytest.mark.parametrize("saver", [np.savez, np.savez_compressed])
    def test_splits_in_one_file(self, saver):
        (x, y), (other_x, other_y) = digits(200), digits(100, seed=1)
        other_y[5] = 10
        extras = {"names": np.array(["a", "b"]), "best_loss": np.inf, "mean": floats(8, 8)}
        saver("a.npz", y_test=other_y, x_train=x, x_test=other_x, y_train=y, **extras)
        document = report("convert", "a.npz", "-o", "out", "--classes", 10)
        assert [(f["split"], f["record"]) for f in document["findings"]] == [("test", 5)]
        assert "names, best_loss, mean" in document["notes"][0]
        assert_same(shards("out/train")["data"], x)
        assert_same(shards("out/test")["label"], np.delete(other_y, 5))
        assert report("show", "a.npz", "--member", "test", "--record", 5)["fields"]["label"] == 10

        report("clean", "a.npz", "-o", "b.npz", "--classes", 10)
        expected = dict(
            np.load("a.npz"), x_test=np.delete(other_x, 5, 0), y_test=np.delete(other_y, 5)
        )
        assert list(np.load("b.npz")) == list(expected)
        for name, array in expected.items():
            assert_same(np.load("b.npz")[name], array)
        packing = [zipfile.ZipFile(name).infolist()[0].compress_type for name in ("a.npz", "b.npz")]
        assert packing[0] == packing[1]

    def test_counts_matter_only_between_paired_arrays(self):
        x, y = digits()
        assert found(report("check", npz("a.npz", x=x, y=y, table=floats(7)))) == []
        assert (
            found(report("check", npz("a.npz", a=floats(9, 2), val=floats(4), std_dev=floats(3))))
            == []
        )
        for arrays in (
            {"x": x, "y": y[1:]},
            {"state": floats(9, 2), "value": floats(8)},
            {"input_ids": x, "attention_mask": x, "labels": y[1:]},
        ):
            assert found(report("check", npz("a.npz", **arrays), status=1)) == [
                (None, "count-mismatch")
            ]

    def test_lookup_tables_keep_their_rows(self):
        x, names = floats(10, 4), list("abcdefghij")
        x[2] = np.nan
        report("clean", npz("a.npz", x=x, y=np.arange(10), class_names=names), "-o", "b.npz")
        assert np.load("b.npz")["class_names"].tolist() == names
        assert (
            found(report("check", npz("a.npz", x=floats(100, 4), y=digits()[1], labels=names)))
            == []
        )

    def test_a_file_that_is_one_sample_is_not_cut_into_rows(self):
        npz("a.npz", image=digits()[0], label=3)
        assert found(report("check", "a.npz")) == [(None, "unchecked")]
        assert found(report("clean", "a.npz", "-o", "b.npz", status=1)) == [
            (None, "count-mismatch")
        ]

    @pytest.mark.parametrize(
        "names", [("train_set_x", "train_set_y"), ("x_tr", "y_tr"), ("trainX", "trainY")]
    )
    def test_other_spellings(self, names):
        x, y = digits()
        y[3] = -1
        assert found(
            report("check", npz("a.npz", **dict(zip(names, (x, y), strict=True))), status=1)
        ) == [(3, "label-range")]
        assert "--label NAME" in report("check", npz("a.npz", a=x, b=y))["notes"][0]

    def test_an_array_beside_the_records_is_checked_too(self):
        document = report("check", npz("a.npz", x=floats(50, 2), table=[1, 2, np.nan]), status=1)
        assert (found(document), document["records"]) == ([(None, "non-finite")], 50)
        assert "row 2" in messages(document)

    def test_roles(self):
        x, y = digits()
        np.savez("a.npz", x, y)
        assert converted("a.npz").keys() == {"data", "label"}
        npz("a.npz", foo=x, bar=y, key=np.arange(100))
        assert converted("a.npz").keys() == {"foo", "bar", "key"}
        assert converted("a.npz", "--label", "bar", "--id", "2").keys() == {"data", "label", "id"}
        assert "foo, bar, key" in refusal("check", "a.npz", "--label", "baz")
        assert converted(npz("a.npz", x=x, y=floats(100))).keys() == {"data", "target"}
        assert converted(npz("a.npz", x=x, y=y - 5), "--label", "none").keys() == {"data", "y"}

    def test_a_pickle_spoils_only_itself(self):
        document = report("clean", npz("a.npz", x=floats(50), notes={"a": 1}), "-o", "b.npz")
        assert (found(document), list(np.load("b.npz"))) == ([(None, "pickle")], ["x"])

    @pytest.mark.filterwarnings("ignore:Duplicate name")
    def test_damage(self):
        content = read(npz("a.npz", x=floats(50, 4), y=np.arange(50) % 2))
        flipped = content[:400] + bytes([content[400] ^ 1]) + content[401:]
        assert found(report("check", write("b.npz", flipped), status=1)) == [(None, "checksum")]
        assert found(report("check", write("b.npz", content[:-30]), status=1)) == [
            (None, "truncated")
        ]
        with zipfile.ZipFile("a.npz", "a") as archive:
            archive.writestr("y.npy", npy(np.zeros(50, int)))
        assert found(report("check", "a.npz", status=1)) == [(None, "repeated-name")]

    def test_from_a_pipe_and_inside_compression(self):
        content = read(npz("a.npz", x=floats(50, 4)))
        assert report("check", "-", input=content)["records"] == 50
        assert_same(converted("-", input=zstd(content))["data"], floats(50, 4))

    def test_files_that_cannot_be_joined(self):
        for name in "ab":
            npz(f"in/{name}.npz", x=floats(50, 4), scale=2)
        assert "clean to a folder" in refusal("clean", "in", "-o", "all.npz")
        assert "plain folder name" in refusal("convert", "in", "-o", "all.npy")


def safetensors(header, data=b""):
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    return len(text).to_bytes(8, "little") + text + data


def tensor(begin, end, dtype="U8", shape=None):
    return {"dtype": dtype, "shape": shape or [end - begin], "data_offsets": [begin, end]}


class TestSafetensors:
    @pytest.mark.parametrize("pack", [bytes, zstd])
    def test_clean_keeps_the_rest(self, pack):
        tensors = {"x": floats(30, 5, dtype="f2"), "y": np.arange(30) % 3, "step": np.array(7)}
        tensors["x"][11, 4] = np.nan
        write("a.safetensors", pack(save(tensors, {"note": "é"})))
        assert found(report("clean", "a.safetensors", "-o", "b.safetensors")) == [
            (11, "non-finite")
        ]
        cleaned = load_file("b.safetensors")
        assert_same(cleaned["x"], np.delete(tensors["x"], 11, 0))
        assert_same(cleaned["y"], np.delete(tensors["y"], 11))
        assert (cleaned["step"], safe_open("b.safetensors", "np").metadata()) == (7, {"note": "é"})

    def test_types_that_numpy_lacks(self):
        values = np.array([1, 2, np.inf, 4], "f4").view("u2")[1::2].tobytes()
        header = {"w": tensor(0, 8, "BF16", [4]), "q": tensor(8, 10, "F4", [4])}
        document = report(
            "check", write("a.safetensors", safetensors(header, values + b"ab")), status=1
        )
        assert found(document) == [(2, "non-finite"), (None, "unchecked")]

    @pytest.mark.parametrize(
        ("content", "finding"),
        [
            (safetensors({"a": tensor(0, 4), "b": tensor(5, 9)}, bytes(9)), (None, "bad-header")),
            (safetensors({"a": tensor(0, 4), "b": tensor(3, 7)}, bytes(7)), (None, "bad-header")),
            (safetensors({"a": tensor(0, 4, "F32", [2])}, bytes(4)), (None, "bad-header")),
            (safetensors({"a": tensor(0, 4, "float32", [1])}, bytes(4)), (None, "bad-header")),
            (safetensors({"a": tensor(0, 2, "U8", [2.0])}, bytes(2)), (None, "bad-header")),
            (
                safetensors({"__metadata__": {"a": 1}, "a": tensor(0, 1)}, b"1"),
                (None, "bad-header"),
            ),
            (safetensors('{"a": 1, "a": 2}'), (None, "repeated-name")),
            (safetensors({"a": tensor(0, 4)}, bytes(5)), (None, "trailing-data")),
            (safetensors({"a": tensor(0, 4)}, bytes(3)), (3, "truncated")),
            ((2**60).to_bytes(8, "little") + b"{}", (None, "too-large")),
        ],
        ids=range(10),
    )
    def test_what_the_reference_reader_refuses(self, content, finding):
        with pytest.raises(Exception, match="deserializ"):
            load_file(write("a.safetensors", content))
        assert found(report("check", "a.safetensors", status=1)) == [finding]

    def test_a_shard_of_arrays_reads_by_itself(self):
        save_file(dict(zip("xy", digits(), strict=True)), "a.safetensors")
        converted("a.safetensors")
        assert report("check", "out/shard-00000.safetensors")["records"] == 100


class TestIdx:
    @pytest.fixture
    def pair(self):
        images, labels = digits()
        write("in/train-images-idx3-ubyte", idx(images))
        write("in/train-labels.idx1-ubyte.gz", gzip.compress(idx(labels.astype("u1"))))
        return images, labels

    @pytest.mark.parametrize("argument", ["in", "in/train-images-idx3-ubyte"])
    def test_the_labels_are_found_by_name(self, pair, argument):
        tensors = converted(argument)
        assert_same(tensors["data"], pair[0])
        assert_same(tensors["label"], pair[1])

    def test_a_download_beside_its_unpacked_copy_counts_once(self, pair):
        write("in/train-images-idx3-ubyte.gz", gzip.compress(idx(pair[0])))
        assert report("check", "in")["records"] == 100

    def test_each_file_in_a_folder_of_its_own_name(self, pair):
        for name, array in zip(("a-images-idx3-ubyte", "a-labels-idx1-ubyte"), pair, strict=True):
            write(f"kaggle/{name}/{name}", idx(array.astype("u1")))
        assert_same(converted("kaggle")["label"], pair[1])

    def test_clean_keeps_the_pair(self, pair):
        images, labels = pair
        report("clean", "in/train-images-idx3-ubyte", "-o", "out", "--classes", 9)
        assert read("out/train-images-idx3-ubyte") == idx(images[labels < 9])
        assert gzip.decompress(read("out/train-labels.idx1-ubyte.gz")) == idx(
            labels[labels < 9].astype("u1")
        )

    @pytest.mark.parametrize("kind", ["i1", "i2", "i4", "f4", "f8"])
    def test_types_by_content_alone(self, kind):
        values = (floats(9, 3, 2) * 20).astype(kind)
        assert_same(converted("-", input=idx(values))["data"], values)

    def test_qmnists_class_is_its_first_column(self, pair):
        columns = np.full((100, 8), 281769, "i4")
        columns[:, 0] = pair[1]
        write("q", idx(columns))
        assert_same(
            converted("in/train-images-idx3-ubyte", "--labels-file", "q", "--classes", 10)["label"],
            pair[1],
        )

    @pytest.mark.parametrize(
        ("change", "finding"),
        [
            (lambda content: content[:-65], (98, "truncated")),
            (lambda content: content + b"x", (None, "trailing-data")),
            (lambda content: content[:2] + b"\x0a" + content[3:], (None, "bad-header")),
            (lambda content: content[:4] + b"\xff" * 12 + content[16:], (None, "too-large")),
        ],
    )
    def test_faults(self, pair, change, finding):
        write("in/train-images-idx3-ubyte", change(idx(pair[0])))
        assert found(report("check", "in", status=1))[:1] == [finding]

    def test_unreadable_labels_fail_the_dataset(self, pair):
        write("in/train-labels.idx1-ubyte.gz", b"<html>Not found</html>")
        assert found(report("convert", "in", "-o", "out", status=1)) == [(None, "bad-header")]


def cifar(*labels):
    pixels = digits(len(labels[0]), shape=(3072,))[0]
    return np.column_stack([*labels, pixels]).astype("u1")


class TestCifar:
    def test_ten(self):
        records = cifar(np.arange(200) % 10)
        records[150, 0] = 10
        write("in/data_batch_1.bin", records)
        write("in/test_batch.bin", records[:20].tobytes() + b"torn")
        write("in/batches.meta.txt", "\n".join("abcdefghij").encode() + b"\n\n")
        assert found(report("convert", "in", "-o", "out")) == [
            (150, "label-range"),
            (20, "truncated"),
        ]
        kept = np.delete(records, 150, 0)
        assert_same(shards("out/train")["data"], kept[:, 1:].reshape(-1, 3, 32, 32))
        assert manifest("out/test")["class_names"] == list("abcdefghij")
        assert "lost or gained a byte" in report("clean", "in", "-o", "clean")["notes"][0]
        assert snapshot("clean")["data_batch_1.bin"] == kept.tobytes()

    def test_a_hundred(self):
        fine = np.arange(400) % 100
        records = cifar(fine // 5, fine)
        assert (
            converted("-", input=gzip.compress(records.tobytes(), 1))["label"].tolist()
            == fine.tolist()
        )
        assert converted(write("a.bin", records), "--label", "coarse_label")["label"].max() == 19
        records[3, 0], records[8, 0], records[9, 1] = 7, 20, 100
        expected = [(3, "label-conflict"), (8, "label-range"), (9, "label-range")]
        assert found(report("check", write("a.bin", records), status=1)) == expected

    def test_other_bytes_of_that_size_are_no_cifar(self):
        noise = digits(50, shape=(3073,))[0]
        assert found(report("check", write("a.bin", noise), status=1)) == [(None, "unknown-format")]

    def test_the_python_edition_is_refused(self):
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as members:
            members.writestr("cifar-10-batches-py/data_batch_1", pickle.dumps({"labels": []}, 2))
        assert "binary edition" in messages(
            report("check", write("a.zip", archive.getvalue()), status=1)
        )
