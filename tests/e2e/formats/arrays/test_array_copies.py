"""`clean` writes rows straight into place, and copies compressed arrays that lose nothing."""

import gzip
import io
import lzma
import struct
import zipfile
import zlib
from functools import cache

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from tests.e2e.arrays import assert_same, floats, idx, npy
from tests.e2e.support import (
    CORPUS,
    bad_disk,
    found,
    impure_gzips,
    named_gzip,
    needs_corpus,
    only_member,
    read,
    refusal,
    report,
    tar_of,
    write,
    zip_of,
)

ROWS = 10000  # They make ten batches, and a count that loses a digit with a row.
LOSSES = {
    "none": [],
    "first": [0],
    "last": [-1],
    "middle": range(3000, 5000),
    "end": range(-2000, 0),
}


@cache
def sound(seed=0):
    return floats(ROWS, 128, seed=seed)


def arrays(lost=(), seed=0):
    x = sound(seed).copy()
    x[list(lost), 5] = np.nan
    return {"x": x, "y": np.arange(ROWS) % 10}


def kept(named):
    return {name: a[~np.isnan(named["x"]).any(1)] for name, a in named.items()}


def save(name, named):
    if name.endswith(".safetensors"):
        save_file(named, name)
    elif name.endswith(".npz"):
        method = zipfile.ZIP_DEFLATED if "deflated" in name else zipfile.ZIP_STORED
        with zipfile.ZipFile(name, "w", method, compresslevel=1) as archive:
            for key, array in named.items():
                archive.writestr(f"{key}.npy", npy(array))
    else:
        write(name, named_gzip(npy(named["x"])) if name.endswith(".gz") else npy(named["x"]))
    return name


def load(name):
    if name.endswith(".safetensors"):
        return load_file(name)
    if name.endswith(".npz"):
        return dict(np.load(name))
    file = io.BytesIO(only_member(read(name)) if name.endswith(".gz") else read(name))
    array = np.load(file)
    assert file.read() == b""
    return {"x": array}


def assert_holds(name, expected):
    loaded = load(name)
    assert len(loaded) == (1 if ".npy" in name else len(expected))
    for key, array in loaded.items():
        assert_same(array, expected[key])


def compressed(name):
    """The compressed bytes of a gzip, or of each member of a zip."""
    content = read(name)
    if name.endswith(".gz"):
        return [content]
    members = []
    with zipfile.ZipFile(name) as archive:
        for info in archive.infolist():
            lengths = struct.unpack_from("<2H", content, info.header_offset + 26)
            members.append(content[info.header_offset + 30 + sum(lengths) :][: info.compress_size])
    return members


COMPRESSED = ["deflated.npz", "a.npy.gz"]
NAMES = ["a.npy", "stored.npz", "a.safetensors", *COMPRESSED]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("loss", LOSSES)
def test_the_output_is_right_wherever_rows_are_lost(name, loss):
    named = arrays(LOSSES[loss])
    save(name, named)
    for threads in (1, 3):
        report("clean", name, "-o", f"{threads}{name}", "--threads", threads, "--max-bad", "50%")
    assert read(f"1{name}") == read(f"3{name}")
    assert_holds(f"1{name}", kept(named))
    if name in COMPRESSED:
        assert (compressed(f"1{name}") == compressed(name)) == (loss == "none")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "losses", [((), ()), (range(1024, ROWS), range(1024))], ids=["all", "half"]
)
def test_joined_files_are_not_taken_for_the_first(name, losses):
    first, second = arrays(losses[0]), arrays(losses[1], seed=1)
    inputs = save(f"1{name}", first), save(f"2{name}", second)
    report("clean", *inputs, "-o", name, "--max-bad", "100%")
    assert_holds(name, {k: np.concatenate([kept(first)[k], kept(second)[k]]) for k in first})


@pytest.mark.parametrize("name", NAMES)
def test_options_still_act_on_sound_arrays(name):
    named = arrays()
    named["x"][-1], named["y"][-1] = named["x"][0], named["y"][0]
    save(name, named)
    report("clean", name, "-o", f"deduped-{name}", "--dedupe")
    assert_holds(f"deduped-{name}", {key: array[:-1] for key, array in named.items()})
    report("clean", name, "-o", f"shuffled-{name}", "--shuffle")
    report("clean", name, "-o", "sides/", "--split", "train=0.5,val=0.5")
    sides = [load(f"sides/{side}/{name}")["x"] for side in ("train", "val")]
    for moved in (load(f"shuffled-{name}")["x"], np.concatenate(sides)):
        assert not np.array_equal(moved, named["x"])
        assert_same(np.sort(moved, axis=0), np.sort(named["x"], axis=0))


def test_a_header_that_shrinks_moves_the_rows():
    """With this field's name, the header fits into 128 bytes only if the count has four digits."""
    rows = arrays([-1])["x"].view([("x" * 41, "f4", 128)])[:, 0]
    report("clean", write("a.npy", npy(rows)), "-o", "short.npy")
    report("clean", "a.npy", "-o", "long.npy", "--ignore", "non-finite")
    assert len(read("long.npy")) - len(read("short.npy")) == rows.itemsize + 64
    assert_same(np.load("short.npy"), rows[:-1])


def test_only_a_pure_gzip_is_copied():
    content = npy(sound()[:2000])
    for why, packed in {
        **impure_gzips(content),
        "trailing data": named_gzip(content + b"more"),
        "Fortran order": named_gzip(npy(np.asfortranarray(sound()[:2000]))),
    }.items():
        write("a.npy.gz", packed)
        report("clean", "a.npy.gz", "-o", "b.npy.gz", "--force", "--max-bad", "100%")
        assert only_member(read("b.npy.gz")) == content, why
        assert b"original" not in read("b.npy.gz")[:20], why


def test_a_change_of_compression_acts():
    named = {"x": sound()[:300]}
    for name in ("b.npy", "b.npy.xz"):
        report("clean", save("a.npy.gz", named), "-o", name)
    assert read("b.npy") == lzma.decompress(read("b.npy.xz")) == npy(named["x"])
    report("clean", save("deflated.npz", named), "-o", "b.npz.gz")
    write("b.npz", gzip.decompress(read("b.npz.gz")))
    assert compressed("b.npz") == compressed("deflated.npz")


def test_paired_files_are_copied_or_written_together():
    images, labels = (sound() > 0).astype(np.uint8), arrays()["y"].astype(np.uint8)
    names = ("train-images-idx2-ubyte.gz", "train-labels-idx1-ubyte.gz")
    labels[-1] = 10
    for name, array in zip(names, (images, labels), strict=True):
        write(f"in/{name}", named_gzip(idx(array)))
    report("clean", "in", "-o", "all/", "--classes", 11)
    report("clean", "in", "-o", "most/", "--classes", 10)
    for name, array in zip(names, (images, labels), strict=True):
        assert read(f"all/{name}") == read(f"in/{name}")
        assert only_member(read(f"most/{name}")) == idx(array[:-1])


@pytest.mark.parametrize("rows", [100, ROWS], ids=["held", "streamed"])
def test_only_a_pure_member_is_copied(rows):
    content = npy(sound()[:rows])
    stream = zlib.compress(content, 1, wbits=-15)
    with zipfile.ZipFile("a.npz", "w") as archive:
        archive.writestr("x.npy", stream + b"garbage")
        member = archive.getinfo("x.npy")
        member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, len(content)
        member.CRC = zlib.crc32(content)
    write("b.npz", zip_of({"x.npy": content + b"more"}))
    write("c.npz", zip_of({"x.npy": npy(np.asfortranarray(sound()[:rows]))}))
    for name in ("a.npz", "b.npz", "c.npz"):
        report("clean", name, "-o", "out.npz", "--force")
        inflater = zlib.decompressobj(-15)
        assert inflater.decompress(compressed("out.npz")[0]) == content
        assert inflater.unused_data == b""


@pytest.mark.parametrize("name", COMPRESSED)
@pytest.mark.parametrize("loss", ["none", "last"])
def test_arrays_from_archives_and_pipes(name, loss):
    named = arrays(LOSSES[loss])
    content = read(save(name, named))
    for archive, pack in (("a.tar", tar_of), ("a.zip", zip_of)):
        report("clean", write(archive, pack({name: content})), "-o", "out/", "--force")
        assert_holds(f"out/{name}", kept(named))
    report("clean", "-", "-o", f"piped-{name}", input=content)
    assert_holds(f"piped-{name}", kept(named))
    with open(name, "rb") as file:
        report("clean", "-", "-o", f"redirected-{name}", stdin=file)
    assert_holds(f"redirected-{name}", kept(named))


@pytest.mark.parametrize("loss", ["none", "last"])
def test_bytes_that_change_after_their_check_are_never_written(loss):
    save("deflated.npz", arrays(LOSSES[loss]))
    message = refusal("clean", "deflated.npz", "-o", "b.npz", env=bad_disk("unsteady"))
    assert "changed while it was being read" in message


def test_a_false_size_makes_no_large_file():
    size = 2**50
    header = (
        f'{{"x":{{"dtype":"U8","shape":[{size // 8},8],"data_offsets":[0,{size}]}},'
        f'"table":{{"dtype":"U8","shape":[3],"data_offsets":[{size},{size + 3}]}}}}'
    ).encode()
    rows = np.random.default_rng(0).bytes(800000)
    write("a.safetensors", struct.pack("<Q", len(header)) + header + rows)
    document = report("clean", "a.safetensors", "-o", "b.safetensors", status=1)
    assert {rule for _, rule in found(document)} == {"truncated"}


@needs_corpus
def test_katagos_own_file_is_copied():
    source = str(CORPUS / "go/katago/selfplay_len19.npz")
    report("clean", source, "-o", "b.npz")
    assert compressed("b.npz") == compressed(source)
    assert_holds("b.npz", dict(np.load(source)))


@pytest.mark.parametrize("where", ["header", "first row", "last row"])
def test_workers_verify_a_large_stored_member_together(where):
    content = bytearray(read(save("stored.npz", arrays())))
    start = content.index(b"\x93NUMPY")
    at = start + {"header": 126, "first row": 128, "last row": 124 + sound().nbytes}[where]
    content[at] = ord("\t") if where == "header" else content[at] ^ 1
    write("a.npz", bytes(content))
    with pytest.raises(zipfile.BadZipFile, match="CRC"):
        load("a.npz")
    tolerant = ("--max-bad", "100%")
    checked = report("check", "a.npz", "--threads", 1, *tolerant, status=1)
    assert found(checked) == [(None, "checksum")]
    for arguments in (
        ("check", "--threads", 4),
        ("clean", "-o", "b.npz"),
        ("convert", "-o", "shards", "--dedupe"),
        ("convert", "-o", "shards", "--resume"),
    ):
        assert report(*arguments, "a.npz", *tolerant, status=1)["findings"] == checked["findings"]


def test_a_member_with_a_bad_sector_cannot_be_verified():
    save("stored.npz", arrays())
    document = report(
        "check", "stored.npz", "--max-bad", "100%", env=bad_disk("bad-sector"), status=1
    )
    assert found(document) == [(None, "unreadable")]
