"""WebDataset, against Python's tarfile."""

import gzip
import io
import json
import lzma
import pickle
import subprocess
import tarfile

import numpy as np
import pytest
from PIL import Image

from tests.e2e.arrays import npy
from tests.e2e.pictures import noise, saved
from tests.e2e.samples import (
    CORPUS,
    LABELS,
    PIXELS,
    converted,
    flipped,
    needs_corpus,
    picture,
    rows,
)
from tests.e2e.support import (
    found,
    good,
    read,
    refusal,
    report,
    run,
    tar_of,
    without_run,
    write,
    zip_of,
    zstd,
)

NAME = "a.tar"


def tarred(members, style=tarfile.PAX_FORMAT, **attributes):
    """A member's content is bytes, or else a kind of entry in a list."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=style) as tar:
        for name, content in members:
            member = tarfile.TarInfo(name).replace(**attributes)
            if isinstance(content, list):
                member.type, member.linkname, content = content[0], "0000.png", b""
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return file.getvalue()


def streamed(path):
    with tarfile.open(path, "r|*") as tar:
        return [(member.name, tar.extractfile(member).read()) for member in tar]


def photos(count=40, **more):
    return [{"cls": b"%d" % LABELS[i], "png": picture(i), **more} for i in range(count)]


def members_of(samples, key="{:04}"):
    return [
        (f"{key.format(i)}.{field}", content)
        for i, sample in enumerate(samples)
        for field, content in sample.items()
        if content is not None
    ]


def stored(samples, name=NAME):
    return write(name, tarred(members_of(samples)))


def findings(samples, *options, status=1):
    return found(report("check", stored(samples), *options, status=status))


def in_zip(content):
    return zip_of({"0.tar": content})


def in_tar(content):
    return tar_of({"shards/0.tar": content})


@pytest.mark.parametrize("wrap", [bytes, gzip.compress, zstd, lzma.compress, in_zip, in_tar])
def test_images_and_labels_reach_the_shards_from_any_wrapping(wrap):
    content = wrap(tarred(members_of(photos(300)), mtime=1.5))
    for source, options in ((write("data", content), {}), ("-", {"input": content})):
        document = report("check", source, **options)
        assert (document["records"], document["findings"]) == (300, [])
        tensors = converted(source, **options)
        assert set(tensors) == {"data", "label"}
        assert np.array_equal(tensors["data"], PIXELS[:300])
        assert np.array_equal(tensors["label"], LABELS[:300])


@pytest.mark.parametrize("at", [0, 280, 299])
def test_planted_faults_are_found_and_nothing_else(at):
    text = gzip.compress(b"a caption")
    plants = [
        ("image-corrupt", {"png": b"no image at all"}),
        ("truncated", {"png": picture(0)[:100]}),
        ("missing-part", {"png": None}),
        ("missing-part", {"cls": None}),
        ("missing-part", {"json": None}),
        ("missing-part", {"png": [tarfile.LNKTYPE]}),
        ("missing-part", {"cls": [tarfile.SYMTYPE]}),
        ("repeated-name", {"PNG": picture(1)}),
        ("label-range", {"cls": b"4"}),
        ("label-range", {"cls": b"-1"}),
        ("wrong-type", {"cls": b"cat"}),
        ("wrong-type", {"cls": b"1.0"}),
        ("wrong-type", {"cls": b""}),
        ("record-corrupt", {"json": b'{"a": '}),
        ("record-corrupt", {"txt.gz": gzip.compress(b"caf\xe9")}),
        ("checksum", {"txt.gz": flipped(text, len(text) - 6)}),
        ("truncated", {"txt.gz": text[:-3]}),
    ]
    samples = photos(300, json=b"{}", **{"txt.gz": text})
    blocks = [tarred(members_of([sample], f"{i:04}"))[:4096] for i, sample in enumerate(samples)]
    for rule, change in plants:
        planted = tarred(members_of([samples[at] | change], f"{at:04}")).rstrip(b"\0")
        blocks[at] = planted + bytes(-len(planted) % 512)
        content = b"".join(blocks) + bytes(1024)
        document = report("check", "-", "--classes", 4, input=content, status=1)
        assert found(document) == [(at, rule)], change
        assert document["findings"][0]["offset"] == 4096 * at
        assert document["findings"][0]["member"] in (f"{at:04}", f"{at:04}.png")


@pytest.mark.parametrize("style", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_what_loaders_pass_over_is_passed_over(style):
    folder = "./v1.0/" + "long" * 40
    members = [(folder, [tarfile.DIRTYPE]), ("__meta__/a.json", b"?"), ("README", b"Hello")]
    for i in range(40):
        key = f"{folder}/{39 - i}"
        members += [(f"{key}.CLS", b" +%d\n" % LABELS[i]), (f"._{i}.png", b"\0\5\26\7")]
        members += [("v1.0/.hidden", b"?"), (f"{key}.png", picture(i))]
    members[-4] = (f"{folder}/0.CLS", b"oops")
    content = tarred(members, style)
    document = report("clean", write(NAME, content + bytes(50000)), "-o", "out.tar")
    assert (document["records"], found(document)) == (40, [(39, "wrong-type")])
    with tarfile.open(NAME) as tar:
        assert document["findings"][0]["offset"] == tar.getmember(members[-4][0]).offset
    assert streamed("out.tar") == [m for m in members[3:-4] if m[0].startswith(folder)]


def test_members_that_are_not_adjacent():
    members = members_of(photos())
    members[11], members[12] = members[12], members[11]
    expected = [(record, "missing-part") for record in (5, 6, 7, 8)]
    assert found(report("check", write(NAME, tarred(members)), status=1)) == expected
    for count in (20, 300):
        by_field = sorted(members_of(photos(count)), key=lambda member: member[0][-3:])
        document = report("check", write(NAME, tarred(by_field)), status=1)
        assert document["rules"]["missing-part"]["errors"] == document["records"] == 2 * count


def test_a_dot_in_the_stem_and_a_resource_fork():
    members = members_of(photos(), "set/{:04}")
    members[6:8] = [("set/22.05.cls", b"1"), ("set/22.05.png", picture(0))]
    members.insert(21, ("set/._0010.png", b"\0\5\26\7"))
    document = report("check", write(NAME, tarred(members)), status=1)
    missing = [(record, "missing-part") for record in (3, 10, 12)]
    assert sorted(found(document)) == sorted([*missing, (11, "litter")])
    assert set(converted(NAME)) == {"data", "label"}


@pytest.mark.parametrize(
    ("end", "whole"), [(0, 30), (100, 30), (512, 30), (1024, 30), (1600, 30), (2048, 31)]
)
def test_a_cut_costs_the_sample_that_it_meets(end, whole):
    members = members_of(photos())
    document = report("clean", write(NAME, tarred(members)[: 30 * 2048 + end]), "-o", "out.tgz")
    assert found(document) == [(whole, "truncated")]
    assert streamed("out.tgz") == members[: 2 * whole]
    report("check", "out.tgz")


def test_what_silently_ends_a_shard_is_an_error():
    content = tarred(members_of(photos()))
    packed = gzip.compress(content)
    for damaged, rule in (
        (flipped(content, 30 * 2048 + 2), "checksum"),
        (content + content, "appended-data"),
        (flipped(packed, len(packed) - 6), "checksum"),
    ):
        document = report("check", write(NAME, damaged), status=1)
        assert [name for _, name in found(document)] == [rule]
        assert document["lost_bytes"] > 0


def test_an_image_may_be_of_any_kind():
    samples = photos()
    for i in range(0, 40, 2):
        samples[i] |= {"png": None, "bmp": picture(i, "BMP")}
    assert np.array_equal(converted(stored(samples))["data"], PIXELS[:40])
    stored(photos(3, png=None, tiff=picture(0, "TIFF")), "b.tar")
    assert len(converted(NAME, "b.tar")["data"]) == 43


@pytest.mark.parametrize(("field", "options"), [("seg.png", []), ("tiff", ["--label", "tiff"])])
def test_masks(field, options):
    def mask(pixels):
        return saved(Image.fromarray(pixels), field.split(".")[-1])

    samples = photos(cls=None, **{field: mask(noise(8, 6, below=4))})
    assert np.array_equal(converted(stored(samples), *options)["mask"][7], noise(8, 6, below=4))
    samples[7][field] = mask(noise(6, 6, below=4))
    samples[9][field] = mask(noise(8, 6, below=5))
    assert findings(samples, "--classes", 4, *options) == [
        (7, "shape-mismatch"),
        (9, "label-range"),
    ]


def test_json_is_read_as_python_writes_it():
    texts = [{"a": np.nan, "b": -np.inf, "c": 'half "\ud83d\\'}, {"\0": 10**30}, "text", None]
    samples = photos(json=b"\xef\xbb\xbf{}")
    for sample, value in zip(samples, texts, strict=False):
        sample["json"] = json.dumps(value).encode()
    assert findings(samples, status=0) == []
    assert [bytes(row) for row in rows(converted(NAME), "json")] == [s["json"] for s in samples]


def test_options_choose_the_label_and_the_id():
    samples = photos()
    for i, sample in enumerate(samples):
        meta = {"label": i % 3, "kind": ("dog", "cat")[i % 2], "score": i + 0.5, "serial": f"s{i}"}
        sample |= {"json": json.dumps(meta).encode(), "txt": b"%d\n" % (i % 2)}
    stored(samples)
    assert np.array_equal(converted(NAME)["label"], LABELS[:40])
    for choice in ("json", "label", "json.label"):
        assert converted(NAME, "--label", choice)["label"][:4].tolist() == [0, 1, 2, 0]
    assert converted(NAME, "--label", "kind")["label"].tolist() == [1, 0] * 20
    assert converted(NAME, "--label", "txt")["label"].tolist() == [0, 1] * 20
    assert converted(NAME, "--label", "score")["target"][3] == 3.5
    assert "label" not in converted(NAME, "--label", "none")
    assert bytes(rows(converted(NAME, "--id", "serial"), "id")[5]) == b"s5"
    assert bytes(rows(converted(NAME, "--id", "__key__"), "id")[5]) == b"0005"
    assert "cls, json, png, txt" in refusal("check", NAME, "--label", "colour")
    samples[8]["json"] = b'{"label": NaN}'
    samples[9]["json"] = b'{"label": 0.5}'
    assert findings(samples, "--label", "label") == [(8, "missing-part"), (9, "label-range")]
    assert "label" not in converted(stored([sample | {"cls": None} for sample in samples]))


def test_pickles_stay_opaque_and_a_late_field_is_kept():
    samples = photos(300, pyd=pickle.dumps([1]))
    samples[299]["txt"] = "café".encode()
    assert findings(samples, status=0) == [(None, "unchecked")]
    tensors = converted(NAME)
    assert bytes(rows(tensors, "pyd")[0]) == pickle.dumps([1])
    assert [bytes(row).decode() for row in rows(tensors, "txt")[-2:]] == ["", "café"]


def test_a_rare_image_is_decoded_and_does_not_stop_a_conversion():
    samples = photos()
    samples[20]["thumb.png"] = picture(0)
    samples[30]["thumb.png"] = picture(0)[:100]
    assert findings(samples) == [(30, "truncated")]
    thumbs = [bytes(row) for row in rows(converted(NAME), "thumb.png")]
    assert thumbs == [b""] * 20 + [picture(0)] + [b""] * 18


def test_gzipped_fields_and_their_limit():
    samples = [{"cls": b"1", "png.gz": gzip.compress(picture(i)) + bytes(3)} for i in range(20)]
    samples[3]["png.gz"] = gzip.compress(picture(3)[:50]) + gzip.compress(picture(3)[50:])
    assert np.array_equal(converted(stored(samples))["data"], PIXELS[:20])
    samples[5]["png.gz"] = gzip.compress(bytes(2**20)) * 4000
    assert (5, "too-large") in findings(samples)


def test_too_many_members():
    samples = photos()
    samples[30] |= {f"f{i}.txt": b"" for i in range(4100)}
    assert findings(samples) == [(30, "too-large")]


@pytest.mark.parametrize("store", [np.array, np.asfortranarray, lambda a: a.astype(">f4")])
def test_npy_fields(store):
    arrays = PIXELS[:40].astype(np.float32)
    samples = [{"cls": b"%d" % LABELS[i], "npy": npy(store(arrays[i]))} for i in range(40)]
    assert np.array_equal(converted(stored(samples))["data"], arrays)
    samples[0]["npy"] = npy(arrays[0, :7])
    samples[3]["npy"] = npy(store(np.where(arrays[3] == arrays[3, 1, 2, 0], np.nan, arrays[3])))
    samples[5]["npy"] = npy(PIXELS[5])
    samples[7]["npy"] = samples[7]["npy"][:-1]
    samples[9]["npy"] = npy(np.array([{}]))
    samples[11]["npy"] = b"no array at all"
    samples[13]["npy"] = npy(arrays[13] + 300)
    assert findings(samples, "--expect", "npy:range=0..255") == [
        (0, "shape-mismatch"),
        (3, "non-finite"),
        (5, "wrong-type"),
        (7, "truncated"),
        (9, "pickle"),
        (11, "record-corrupt"),
        (13, "value-range"),
    ]


def test_npy_fields_of_any_length_and_as_labels():
    samples = [
        {"audio.npy": npy(np.ones(i + 1, np.int16)), "label.npy": npy(np.eye(4)[LABELS[i]])}
        for i in range(40)
    ]
    tensors = converted(stored(samples))
    assert np.array_equal(tensors["label"], LABELS[:40])
    assert rows(tensors, "audio.npy")[2] == [1, 1, 1]
    assert findings(photos(npy=npy(np.array(["a", "b"]))), status=0) == [(None, "unchecked")]


def test_a_sparse_member():
    array = np.zeros(2**18, np.uint8)
    array[-1] = 7
    write("0.cls", b"0")
    with open("0.npy", "wb") as file:
        file.write(npy(array)[:128])
        file.seek(127 + len(array))
        file.write(b"\7")
    subprocess.run(["tar", "cSf", NAME, "0.cls", "0.npy"], check=True)
    assert np.array_equal(converted(NAME)["data"][0], array)


def test_shards_are_joined_unless_two_samples_would_fuse():
    stored(photos(), "data/0.tar")
    stored(photos(), "data/1.tar")
    report("clean", "data", "-o", "out.tar")
    assert streamed("out.tar") == members_of(photos()) * 2
    report("clean", "data", "-o", "mirror/")
    assert streamed("mirror/1.tar") == members_of(photos())
    write("data/1.tar", tarred(members_of(photos(1), "0039")))
    assert '"0039" would become adjacent' in refusal("clean", "data", "-o", "fused.tar")


def test_shards_must_have_the_same_fields():
    stored(photos(txt=b"a"), "data/0.tar")
    stored(photos(), "data/1.tar")
    assert found(report("check", "data", status=1)) == [(None, "schema-mismatch")]


def test_threads_change_nothing():
    samples = photos(400)
    samples[390]["cls"] = None
    stored(samples)
    one, many = (without_run(report("check", NAME, "--threads", n, status=1)) for n in (1, 5))
    assert one == many
    assert report("show", NAME, "--record", 399)["fields"]["member"] == "0399.png"


def formats_in(members, **attributes):
    """A sound hcpe file lies beside the tar, so that there is a report whatever the tar holds."""
    write("data/a.hcpe", good(10))
    write("data/b.tar", tarred(members, **attributes))
    document = json.loads(run("check", "data", "--json").stdout)
    return {entry["format"] for entry in document["inputs"]}


def numbered(*patterns):
    return [pattern.format(i) for pattern in patterns for i in range(8)]


@pytest.mark.parametrize(
    "names",
    [
        numbered("cat/{}.png", "dog/{}.png"),
        numbered("train/cat.{}.jpg", "train/dog.{}.jpg"),
        numbered("images/{}.jpg", "masks/{}.png"),
        numbered("labels/{}.txt", "images/{}.jpg"),
        numbered("{}.hcpe", "{}.psv", "{}.txt"),
        [*numbered("data_batch_{}.bin"), "batches.meta.txt"],
        numbered("{}.npz"),
        numbered("{}.csv"),
        numbered("{}.tfrecord", "{}.idx"),
        numbered("{}.tar", "{}.json"),
        ["train-images.idx3-ubyte", "train-labels.idx1-ubyte"],
        ["x_train.npy", "y_train.npy"],
        ["train.x.npy", "train.y.npy", "test.x.npy", "test.y.npy"],
        ["part-0.x.npy", "part-0.y.npy"],
        ["README.txt", "LICENSE.txt"],
        numbered("cat.{}.jpg", "dog.{}.jpg"),
        numbered("{}.npy"),
        numbered("{}.jpg", "{}.xml"),
        numbered("train/a{}_jpg.rf.5f3.jpg", "train/a{}_jpg.rf.5f3.txt"),
        numbered("VOC/Annotations/2007_{}.xml", "VOC/JPEGImages/2007_{}.jpg"),
    ],
)
def test_other_tars_are_read_as_folders(names):
    assert "webdataset" not in formats_in([(name, picture(0)) for name in names])


@pytest.mark.parametrize(
    "names",
    [
        numbered("{}.txt.gz"),
        numbered("{}.cls"),
        numbered("{}.input.npy", "{}.output.npy"),
        numbered("{}.flac", "{}.json"),
        ["one.jpg", "one.json"],
        ["sample000.input.npy", "sample000.output.npy"],
    ],
)
def test_tars_of_samples_are_shards(names):
    assert "webdataset" in formats_in([(name, b"1") for name in names])


def format_of(name, members):
    document = json.loads(run("check", write(name, tarred(members)), "--json").stdout)
    return {entry["format"] for entry in document["inputs"]}


@pytest.mark.parametrize(
    ("name", "key", "is_shard"),
    [
        ("train-000003.tar", "{:06}", True),
        ("imagenet1k-validation-00.tar", "n01440764_{}", True),
        ("00012.tar", "./{}", True),
        ("shard7.tar", "{}", True),
        ("n01440764.tar", "n01440764_{}", False),
        ("ILSVRC2012_img_val.tar", "ILSVRC2012_val_{:08}", False),
        ("class_001.tar", "{}", False),
        ("train-000003.tar", "cat/{}", False),
    ],
)
def test_images_alone_are_a_shard_if_named_like_one(name, key, is_shard):
    members = members_of([{"png": picture(i)} for i in range(8)], key)
    assert (format_of(name, members) == {"webdataset"}) == is_shard


@pytest.mark.parametrize(
    ("field", "content"), [("npy", npy(np.ones((9, 5)))), ("txt", b"words"), ("json", b"{}")]
)
def test_a_shard_of_one_field_is_read(field, content):
    write(NAME, tarred(members_of([{field: content}] * 12, "{:06}")))
    assert report("check", NAME)["records"] == 12


def test_boxes_beside_images_are_no_captions():
    for text, is_shard in ((b"3 0.5 0.25 0.1 1.0\n", False), (b"3 cats on 1 mat", True)):
        members = members_of([{"png": picture(0), "txt": text}] * 8)
        assert (format_of(NAME, members) == {"webdataset"}) == is_shard


@pytest.mark.parametrize("label", ["cls", "json"])
@pytest.mark.parametrize(
    "keys",
    [
        numbered("cat.{}"),
        numbered("train/cat.{}", "train/dog.{}"),
        [f"cat.{i}" for i in range(600)],
        [f"{1700 + i}.{i * 37}" for i in range(8)],
        [f"www{i}.{name}.com" for i, name in enumerate("abcdefgh")],
    ],
)
def test_dots_in_every_key_are_named_as_the_cause(keys, label):
    fields = (("png", picture(0)), (label, b"1"))
    write(NAME, tarred([(f"{key}.{field}", content) for key in keys for field, content in fields]))
    document = report("check", NAME, status=1)
    assert document["records"] == len({key.split(".")[0] for key in keys})
    assert "splits a name at its first dot" in " ".join(f["message"] for f in document["findings"])


@pytest.mark.parametrize("count", [1, 2, 9])
@pytest.mark.parametrize(
    "fields", [("0.png", "1.png"), ("left.png", "right.png"), ("view0.png", "view1.png", "png")]
)
def test_dots_in_fields_are_ordinary(fields, count):
    stored([dict.fromkeys(fields, picture(0))] * count)
    assert report("check", NAME, "--format", "webdataset")["findings"] == []


def test_the_librarys_own_shards_are_known_by_their_owner():
    members = [("0.png", picture(0))]
    assert "webdataset" in formats_in(members, uname="bigdata", mtime=1.5)
    assert report("check", write(NAME, tarred(members)), "--format", "webdataset")["records"] == 1


def test_a_tar_of_other_data_is_not_cleaned_to_a_tar():
    write(NAME, tarred([("0.hcpe", good(10).tobytes())]))
    assert "clean keeps the input's format, hcpe" in refusal("clean", NAME, "-o", "out.tar")
    report("clean", NAME, "-o", "out")
    assert read("out/0.hcpe") == good(10).tobytes()


@needs_corpus
def test_real_shards():
    path = CORPUS / "webdataset/sample.tgz"
    assert report("check", path)["findings"] == []
    tensors = converted(path)
    assert np.bincount(tensors["label"]).tolist() == [7, 12, 7, 11, 12, 6, 10, 14, 2, 9]
    images = [Image.open(io.BytesIO(content)) for _, content in streamed(path)[1::2]]
    assert np.array_equal(tensors["data"], images)

    path = CORPUS / "webdataset/compressed.tar"
    assert report("clean", path, "-o", "out.tar")["findings"] == []
    texts = [gzip.decompress(content) for _, content in streamed("out.tar")]
    assert len(texts) == 3
    assert [bytes(row) for row in rows(converted(path), "txt.gz")] == texts
