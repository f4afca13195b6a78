"""TFRecord, against a writer of the test's own."""

import gzip
import lzma
import struct
import zlib
from itertools import accumulate

import numpy as np
import pytest
from PIL import Image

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
    read,
    refusal,
    report,
    simd_levels,
    tar_of,
    without_run,
    write,
    zip_of,
    zstd,
)

NAME = "a.tfrecord"


def crc_of_byte(crc):
    for _ in range(8):
        crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc


CRC_TABLE = [crc_of_byte(byte) for byte in range(256)]


def masked_crc(content):
    crc = 0xFFFFFFFF
    for byte in content:
        crc = crc >> 8 ^ CRC_TABLE[(crc ^ byte) & 255]
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def header(length):
    return struct.pack("<Q", length) + masked_crc(struct.pack("<Q", length))


def frame(payload):
    return header(len(payload)) + payload + masked_crc(payload)


def varint(number):
    number %= 2**64
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def nested(number, content):
    return varint(number * 8 + 2) + varint(len(content)) + content


class Encoded(bytes):
    """A Feature that is given as its bytes."""


def feature(value):
    if value is None or isinstance(value, Encoded):
        return value or b""
    values = value if isinstance(value, list) else [value]
    if values and isinstance(values[0], bytes):
        return nested(1, b"".join(nested(1, string) for string in values))
    values = np.ravel(value)
    if values.dtype.kind == "f":
        return nested(2, nested(1, values.astype("<f4").tobytes()))
    return nested(3, nested(1, b"".join(varint(int(number)) for number in values)))


def entries(pairs):
    return b"".join(nested(1, nested(1, name.encode()) + nested(2, body)) for name, body in pairs)


def example(features, sequences=None):
    steps = {
        name: b"".join(nested(1, feature(step)) for step in values)
        for name, values in (sequences or {}).items()
    }
    context = nested(1, entries((name, feature(value)) for name, value in features.items()))
    return context + (nested(2, entries(steps.items())) if steps else b"")


def framed(records):
    return [frame(example(r) if isinstance(r, dict) else r) for r in records]


def stored(records, name=NAME):
    return write(name, b"".join(framed(records)))


def photos(count=40, **more):
    return [
        {"image/encoded": picture(i), "image/class/label": LABELS[i], **more} for i in range(count)
    ]


def findings(records, *options, status=1):
    return found(report("check", stored(records), *options, status=status))


def test_the_writer_gives_the_standard_check_value():
    assert masked_crc(b"123456789") == struct.pack("<I", 0xC78AB0E5)


def in_tar(content):
    return tar_of({"data/part-0.tfrecord": content})


def in_zip(content):
    return zip_of({"part-0.tfrecord": content})


@pytest.mark.parametrize(
    "wrap", [bytes, gzip.compress, zlib.compress, zstd, lzma.compress, in_tar, in_zip]
)
def test_images_and_labels_reach_the_shards_from_any_wrapping(wrap):
    content = wrap(b"".join(framed(photos(300))))
    for source, options in ((write("data", content), {}), ("-", {"input": content})):
        document = report("check", source, **options)
        assert (document["records"], document["findings"]) == (300, [])
        tensors = converted(source, **options)
        assert set(tensors) == {"data", "label"}
        assert np.array_equal(tensors["data"], PIXELS[:300])
        assert np.array_equal(tensors["label"], LABELS[:300])


def test_every_form_of_the_crc_takes_every_length():
    payloads = [b"\xff" + noise(size, seed=size).tobytes() for size in range(70)]
    frames = framed(payloads)
    frames[33] = flipped(frames[33], 45)
    for simd in simd_levels():
        document = report("check", "-", "--simd", simd, input=b"".join(frames), status=1)
        assert set(found(document)) == {(33, "checksum"), (None, "unchecked")}


def test_a_length_that_looks_like_gzip_is_a_length():
    payload = example({"text": b"x" * (0x088B1F - 26)})
    assert frame(payload)[:4] == b"\x1f\x8b\x08\x00"
    assert report("check", stored([payload]))["records"] == 1


@pytest.mark.parametrize("at", [0, 17, 280, 299])
def test_planted_faults_are_found_and_nothing_else(at):
    plants = [
        ("image-corrupt", {"image/encoded": b"no image at all"}),
        ("truncated", {"image/encoded": picture(0)[:100]}),
        ("missing-part", {"image/encoded": None}),
        ("missing-part", {"image/class/label": []}),
        ("label-range", {"image/class/label": 4}),
        ("label-range", {"image/class/label": -1}),
        ("wrong-type", {"image/class/label": 1.0}),
        ("wrong-type", {"image/encoded": 3}),
        ("wrong-type", {"weights": b"abc"}),
        ("shape-mismatch", {"image/class/label": [1, 2]}),
        ("shape-mismatch", {"image/encoded": [picture(0), picture(1)]}),
        ("shape-mismatch", {"weights": [0.5, 0.5]}),
        ("non-finite", {"weights": [0.5, np.nan, 0.5]}),
        ("value-sum", {"weights": [0.5, 0.5, 0.5]}),
    ]
    records = photos(300, weights=[0.5, 0.25, 0.25])
    cases = [(rule, records[at] | change) for rule, change in plants]
    cases += [
        ("missing-part", {k: v for k, v in records[at].items() if k != name})
        for name in records[at]
    ]
    cases += [("record-corrupt", example(records[at])[:-3]), ("record-corrupt", b"plain text")]
    frames = framed(records)
    offset = len(b"".join(frames[:at]))
    for rule, record in cases:
        frames[at] = framed([record])[0]
        options = ["--classes", 4, "--expect", "weights:sum=1"]
        document = report("check", "-", *options, input=b"".join(frames), status=1)
        assert found(document) == [(at, rule)], record
        assert document["findings"][0]["offset"] == offset


@pytest.mark.parametrize("at", [0, 20, 39])
@pytest.mark.parametrize(("byte", "is_lost"), [(1, True), (9, True), (50, False), (-1, False)])
def test_a_bad_crc_costs_one_record(at, byte, is_lost):
    frames = framed(photos())
    frames[at] = flipped(frames[at], byte % len(frames[at]))
    path = write("train.tfrecord-00000-of-00012", b"".join(frames))
    document = report("clean", path, "-o", "out.tfrecord")
    assert found(document) == [(at, "checksum")]
    assert (document["records"], document["lost_bytes"]) == (40, is_lost * len(frames[at]))
    assert read("out.tfrecord") == b"".join(frames[:at] + frames[at + 1 :])


@pytest.mark.parametrize("size", [1, 65536 - 5, 300000])
def test_the_next_record_is_found_after_a_stretch_of_anything(size):
    frames = framed(photos())
    for filling in (bytes(size), noise(size).tobytes()):
        path = write("train-00000-of-00002", b"".join([frames[0], filling, *frames[1:]]))
        document = report("check", path, status=1)
        assert found(document) == [(1, "checksum")]
        assert (document["records"], document["lost_bytes"]) == (41, size)


@pytest.mark.parametrize("left", [1, 11, 12, 100, -1])
def test_a_cut_keeps_the_whole_records(left):
    *whole, last = framed(photos())
    path = write(NAME, b"".join(whole) + last[:left])
    document = report("clean", path, "-o", "out.tfrecord.gz", "--rejects", "rejects")
    assert found(document) == [(39, "truncated")]
    assert document["lost_bytes"] == len(last[:left])
    assert gzip.decompress(read("out.tfrecord.gz")) == b"".join(whole)
    assert read("rejects") == last[:left]


def test_an_absurd_length_is_not_believed():
    frames = framed(photos())
    for length, expected in ((2**60, (41, "too-large")), (2**30, (6, "truncated"))):
        path = write(NAME, b"".join([*frames[:5], header(length), *frames[5:]]))
        document = report("check", path, status=1)
        assert (document["records"], found(document)) == (expected[0], [(5, expected[1])])


def test_reading_goes_on_after_a_damaged_gzip_member():
    frames = framed(photos())
    content = b"".join(frames)
    members = [gzip.compress(content[at : at + 3000]) for at in range(0, len(content), 3000)]
    members[1] = flipped(members[1], len(members[1]) - 6)
    ends = list(accumulate(map(len, frames)))
    kept = [f for f, end in zip(frames, ends, strict=True) if end <= 3000 or end - len(f) >= 6000]
    path = write("a.tfrecord.gz", b"".join(members))
    document = report("clean", path, "-o", "out.tfrecord", "--max-bad", "90%")
    assert [rule for _, rule in found(document)] == ["checksum"]
    assert read("out.tfrecord") == b"".join(kept)


def test_files_that_are_named_like_records_and_are_none():
    stored(photos(), "data/a.tfrecord-00000-of-00003")
    write("data/a.tfrecord-00001-of-00003", b"")
    write("data/a.tfrecord-00002-of-00003", b"<html>Not found</html>")
    write("data/a.tfrecord.index", b"0 250\n250 250\n")
    document = report("check", "data", status=1)
    assert [rule for _, rule in found(document)] == ["empty-file", "unknown-format"]
    assert document["skipped"] == 1


def test_all_that_the_wire_format_allows():
    unknown = varint(9 * 8) + varint(300) + varint(10 * 8 + 1) + bytes(8) + nested(11, b"?")
    numbers = Encoded(nested(3, b"\x08" + varint(-5) + nested(1, varint(2**40)) + unknown))
    floats = b"\x0d" + struct.pack("<f", 1.5)
    floats = Encoded(feature(b"replaced") + nested(2, floats) + unknown + feature([2.5]))
    records = [
        example({"n": [-5, 2**40], "f": [1.5, 2.5]}),
        example({"f": floats, "n": numbers}) + unknown,
        example({"n": b"replaced", "f": [1.5, 2.5]}) + example({"n": [-5, 2**40]}),
    ]
    tensors = converted(stored(records))
    assert tensors["n"].tolist() == [[-5, 2**40]] * 3
    assert tensors["f"].tolist() == [[1.5, 2.5]] * 3


def test_every_piece_of_a_list_is_checked():
    in_pieces = {"x": Encoded(feature([np.nan]) + feature([2.5]))}
    assert findings([{"x": [1.5, 2.5]}] * 20 + [in_pieces]) == [(20, "non-finite")]


def test_optional_features_and_lists_of_any_length_are_no_faults():
    records = photos(400, fare=2.5)
    for i, record in enumerate(records):
        record["image/object/bbox/xmin"] = [0.5] * (3 if i == 350 else 1)
        record["tokens"] = list(range(i % 5))
        record["company"] = None if i % 3 else b"Acme"
        record["tract"] = 7 if i == 399 else None
    records[300]["fare"] = None
    del records[301]["fare"]
    records[398]["note"] = [b"late", b"r"]
    assert findings(records, status=0) == []
    tensors = converted(NAME)
    assert rows(tensors, "tokens") == [record["tokens"] for record in records]
    assert rows(tensors, "fare")[299:303] == [[2.5], [], [], [2.5]]
    assert rows(tensors, "tract")[-2:] == [[], [7]]
    assert bytes(rows(tensors, "note")[398]) == b"later"
    assert rows(tensors, "note.lengths")[398] == [4, 1]


def test_sequences_keep_their_steps_and_their_frames_are_decoded():
    def clip(i, frames):
        return example({"label": i % 2, "x": 1}, {"x": [[1.0, 2.0]] * (i + 1), "frames": frames})

    records = [clip(i, [picture(i), picture(i + 1)]) for i in range(6)]
    tensors = converted(stored(records))
    assert rows(tensors, "x.sequence")[1] == [1, 2, 1, 2]
    assert rows(tensors, "x.sequence.steps")[2] == [2, 2, 2]
    records[2] = clip(2, [picture(0), picture(1)[:90]])
    records[4] = clip(4, [picture(0), 5])
    assert findings(records) == [(2, "truncated"), (4, "wrong-type")]


def bare(count=40, dtype=np.uint8, **sizes):
    pixels = PIXELS.astype(dtype)
    return [{"image_raw": pixels[i].tobytes(), "label": LABELS[i], **sizes} for i in range(count)]


@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ({"height": 8, "width": 6, "depth": 3}, []),
        ({"height": 8, "width": 6}, []),
        ({}, ["--shape", "8x6x3"]),
        ({}, ["--shape", "8x6"]),
    ],
)
def test_bare_pixels_are_held_against_their_shape(sizes, options):
    records = bare(**sizes)
    assert np.array_equal(converted(stored(records), *options)["data"], PIXELS[:40])
    records[0]["image_raw"] += b"\0"
    records[9]["image_raw"] = bytes(144)
    assert set(findings(records, *options)) == {(0, "shape-mismatch"), (9, "constant-image")}


def test_bare_pixels_of_no_stated_shape_or_type():
    records = bare()
    records[5]["image_raw"] = bytes(range(100))
    assert findings(records) == [(5, "shape-mismatch")]
    records = bare(dtype=np.float32, height=8, width=6, depth=3)
    assert findings(records, status=0) == [(None, "unchecked")]
    assert np.array_equal(
        converted(NAME, "--expect", "image_raw:dtype=float32")["data"], PIXELS[:40]
    )
    for record in records:
        record["image_raw"] = b"\x08\x01\x12\x0c\x12\x02\x08\x08" + record["image_raw"]
    assert findings(records, status=0) == [(None, "unchecked")]


def test_shape_applies_to_image_files_and_flat_numbers():
    records = photos()
    records[3]["image/encoded"] = saved(Image.fromarray(noise(9, 9, 3)), "PNG")
    assert findings(records, status=0) == []
    assert findings(records, "--shape", "8x6") == [(3, "shape-mismatch")]
    flat = stored([{"grid": PIXELS[i, ..., 0] / 4, "label": LABELS[i]} for i in range(40)])
    assert np.array_equal(converted(flat, "--shape", "8x6")["data"], PIXELS[:40, ..., 0] / 4)


def test_masks():
    name = "image/segmentation/class/encoded"
    records = photos(**{name: saved(Image.fromarray(noise(8, 6, below=4)), "PNG")})
    assert np.array_equal(converted(stored(records))["mask"][7], noise(8, 6, below=4))
    records[7][name] = saved(Image.fromarray(noise(6, 6, below=4)), "PNG")
    assert findings(records) == [(7, "shape-mismatch")]


def test_options_choose_the_label_and_the_id():
    records = photos()
    for i, record in enumerate(records):
        record |= {"animal": (b"dog", b"cat")[i % 2], "serial": 100 + i, "weight": i + 0.5}
    stored(records)
    for choice in ("animal", "0"):
        tensors = converted(NAME, "--label", choice, "--id", "serial")
        assert tensors["label"].tolist() == [1, 0] * 20
        assert tensors["id"].tolist() == list(range(100, 140))
    assert converted(NAME, "--label", "-1")["target"][3] == 3.5
    assert "label" not in converted(NAME, "--label", "none")
    assert "animal, image/class/label" in refusal("check", NAME, "--label", "colour")
    assert "--id colour" in refusal("check", NAME, "--id", "colour")


def test_several_labels_to_a_record_are_targets():
    records = [{"x": [0.5, 1.0], "labels": list(range(i % 4))} for i in range(40)]
    assert rows(converted(stored(records)), "target") == [record["labels"] for record in records]


def test_labels_from_one_get_a_warning():
    records = [{"image/encoded": picture(i), "image/class/label": LABELS[i] + 1} for i in range(99)]
    assert findings(records, status=0) == [(None, "labels-one-based")]


def test_files_must_agree_where_their_own_records_do():
    stored(photos(weights=[0.5, 0.5], boxes=[1.0]), "data/0.tfrecord")
    stored(photos(1, weights=[0.5, 0.5], boxes=[1.0, 2.0]), "data/1.tfrecord")
    assert rows(converted("data"), "boxes")[-2:] == [[1], [1, 2]]
    for other in (photos(weights=[0.5] * 3), photos()):
        stored(other, "data/1.tfrecord")
        assert found(report("check", "data", status=1)) == [(None, "schema-mismatch")]
    stored(photos(30, weights=[1, 2]), "data/1.tfrecord")
    assert [entry["bad"] for entry in report("check", "data", status=1)["inputs"]] == [0, 30]


def test_other_payloads_are_carried_along_unchecked():
    payloads = [b"line %d" % i for i in range(30)] + [example({"a": 1})]
    assert findings(payloads, status=0) == [(None, "unchecked")]
    assert [bytes(row) for row in rows(converted(NAME), "payload")] == payloads


def test_too_many_features():
    records = photos()
    records[1] |= {f"f{i}": i for i in range(4100)}
    assert findings(records) == [(1, "too-large")]


def test_threads_change_nothing_and_show_finds_a_far_record():
    frames = framed({"x": [i / 7, 1.0], "label": i % 3} for i in range(100)) * 400
    frames[30000] = flipped(frames[30000], 20)
    write(NAME, b"".join(frames))
    one, many = (without_run(report("check", NAME, "--threads", n, status=1)) for n in (1, 5))
    assert one == many
    assert found(one) == [(30000, "checksum")]
    assert report("show", NAME, "--record", 30008)["fields"]["label"] == 2


@needs_corpus
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("mnist-first200.tfrecord", 200),
        ("data_tfrecord-00000-of-00012.gz", 424),
        ("example.tfrecord", 4),
        ("sequence_example.tfrecord", 4),
    ],
)
def test_real_files_pass_and_the_writer_frames_as_they_do(name, count):
    path = CORPUS / "tfrecord" / name
    document = report("clean", path, "-o", "out.tfrecord")
    assert (document["written"], document["findings"]) == (count, [])
    content = gzip.decompress(read(path)) if name.endswith(".gz") else read(path)
    assert read("out.tfrecord") == content
    assert content.startswith(frame(content[12:][: int.from_bytes(content[:8], "little")]))
    assert converted(path)


@needs_corpus
def test_real_values():
    mnist = converted(CORPUS / "tfrecord/mnist-first200.tfrecord", "--shape", "28x28")
    assert np.bincount(mnist["label"]).tolist() == [14, 34, 20, 15, 21, 17, 16, 23, 21, 19]
    assert (mnist["data"].shape, mnist["data"].min()) == ((200, 28, 28), -0.5)
    taxi = converted(CORPUS / "tfrecord/data_tfrecord-00000-of-00012.gz")
    for name, missing in (
        ("company", 131),
        ("dropoff_census_tract", 118),
        ("dropoff_latitude", 13),
    ):
        assert rows(taxi, name).count([]) == missing


def test_files_that_are_joined_have_one_schema():
    write("even.tfrecord", b"".join(framed({"label": [0], "tags": [i, 1]} for i in range(300))))
    write("odd.tfrecord", b"".join(framed({"label": [1], "tags": [7] * i} for i in (1, 2, 3))))
    document = report("clean", "even.tfrecord", "odd.tfrecord", "-o", "joined.tfrecord")
    assert found(document) == [(0, "shape-mismatch"), (2, "shape-mismatch")]
    assert report("check", "joined.tfrecord")["records"] == 301
    write("twin.tfrecord", read("even.tfrecord"))
    assert report("clean", "even.tfrecord", "twin.tfrecord", "-o", NAME)["written"] == 600
