"""Tars, zips, xz and the spool, below any format. Python, tar, zip and xz write the inputs."""

import gzip
import io
import json
import lzma
import os
import random
import shutil
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest

from tests.e2e.support import BUILD, found, good, read, report, run, write, zstd

TOOL = BUILD / "tests/archive_tool"
MIB = 1 << 20
LARGE = bytes(random.Random(1).choices(b"abcdefgh", k=50000)) * 100
FILES = {
    "a.txt": b"alpha" * 300,
    "d/empty": b"",
    "d/noise": random.Random(2).randbytes(3000),
    "猫/e\u0301té.png": b"decomposed and composed",
}
LONG_NAMES = {"x" * 90 + "/" + "y" * 90: b"long", "é" * 300: b"longer", "bad\udcff": b"bytes"}


def tool(*arguments, **options):
    result = run(*arguments, program=TOOL, **options)
    assert (result.returncode, result.stderr) == (0, b"")
    return [json.loads(line) for line in result.stdout.splitlines()]


def listed(content, command="list", **options):
    *members, end = tool(command, write("archive", content), **options)
    return members, end.get("damage")


def sound(members):
    files = [m for m in members if "damage" not in m and not m.get("folder") and m.get("file", 1)]
    return {m["name"]: (m["size"], m["crc"]) for m in files}


def faults(members):
    return {m["name"]: m["damage"]["rule"] for m in members if "damage" in m}


def sums(files):
    return {
        os.fsencode(name).decode(errors="backslashreplace"): (len(data), zlib.crc32(data))
        for name, data in files.items()
    }


def assert_holds(content, files, command="list", **options):
    members, damage = listed(content, command, **options)
    assert (sound(members), faults(members), damage) == (sums(files), {}, None)
    return members


def tar_of(files, *specials, format=tarfile.PAX_FORMAT, **options):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=format, **options) as tar:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
        for name, kind, target in specials:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, target
            tar.addfile(info)
    return out.getvalue()


def tar_infos(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as tar:
        return tar.getmembers()


def zip_of(files, method=zipfile.ZIP_DEFLATED, comment=b"", out=None):
    out = out or io.BytesIO()
    with zipfile.ZipFile(out, "w", method, compresslevel=1) as archive:
        archive.comment = comment
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def patched(content, offset, new):
    return content[:offset] + new + content[offset + len(new) :]


def flipped(content, offset):
    return patched(content, offset, bytes([content[offset] ^ 0x10]))


def with_field(content, offset, value, layout="<I"):
    """Changes the first entry of a zip's directory."""
    (start,) = struct.unpack("<I", content[-6:-2])
    return patched(content, start + offset, struct.pack(layout, value))


def with_tar_size(content, field):
    header = patched(patched(content[:512], 124, field), 148, b" " * 8)
    return patched(header, 148, b"%06o\0" % sum(header)) + content[512:]


def program_output(*command, files=FILES):
    if not shutil.which(command[0]):
        pytest.skip(f"no {command[0]} program")
    for name, data in files.items():
        write(f"tree/{name}", data)
    return subprocess.check_output(command, cwd="tree")


both_tar_readers = pytest.mark.parametrize("command", ["list", "stream"])


@both_tar_readers
@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("dialect", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_tar_names_keep_their_bytes(command, locale, dialect):
    files = FILES | LONG_NAMES
    assert_holds(tar_of(files, format=dialect), files, command, env={"LC_ALL": locale})


@pytest.mark.parametrize("dialect", ["v7", "oldgnu", "gnu", "ustar", "posix"])
def test_what_the_tar_program_writes(dialect):
    members = assert_holds(program_output("tar", "c", f"--format={dialect}", "."), FILES)
    assert {m["name"] for m in members if m["folder"]} == {"d", "猫"}
    assert all(m["plain"] and not m["spooled"] for m in members if not m["folder"])


@both_tar_readers
@pytest.mark.parametrize("pack", [gzip.compress, zstd, lzma.compress])
def test_a_compressed_tar(command, pack):
    assert_holds(pack(tar_of(FILES)), FILES, command)


@both_tar_readers
def test_a_global_pax_header_and_the_attributes_of_macos(command):
    files = {"._a": b"\0\5\26\7", "a": b"1"}
    assert_holds(tar_of(files, pax_headers={"comment": "a commit"}), files, command)


@both_tar_readers
def test_a_binary_size_and_an_absurd_one(command):
    files = {"a": b"12345"}
    assert_holds(with_tar_size(tar_of(files), b"\x80" + (5).to_bytes(11, "big")), files, command)
    absurd = with_tar_size(tar_of(files), b"\x80" + (1 << 62).to_bytes(11, "big"))
    members, damage = listed(absurd, command)
    assert (members, damage["rule"], damage["lost"]) == ([], "bad-header", len(absurd))


@both_tar_readers
@pytest.mark.parametrize(
    "dialect", ["--format=gnu", "--sparse-version=0.1", "--sparse-version=1.0"]
)
def test_sparse_members(command, dialect):
    with write("tree/holes", b"").open("wb") as file:
        for i in range(1, 40):
            file.seek(i * 65536)
            file.write(b"island %d" % i)
        file.truncate(3 * MIB)
    os.truncate(write("tree/void", b""), MIB)
    names = ["holes", "void", "a.txt"]
    content = program_output("tar", "cS", "--format=posix", dialect, *names)
    assert len(content) < MIB
    assert_holds(content, {name: read(f"tree/{name}") for name in names}, command)


@both_tar_readers
def test_a_sparse_bomb(command):
    os.truncate(write("tree/void", b""), 1 << 36)
    members, damage = listed(program_output("tar", "cS", "void", "a.txt"), command)
    assert (faults(members), list(sound(members)), damage) == (
        {"void": "too-large"},
        ["a.txt"],
        None,
    )


def test_standard_input_as_a_pipe_and_as_a_file_already_begun():
    assert sound(tool("list", "-", input=zip_of(FILES))[:-1]) == sums(FILES)
    with write("archive", b"junk" + tar_of(FILES)).open("rb", buffering=0) as file:
        file.seek(4)
        members = tool("list", "-", stdin=file)[:-1]
    assert sound(members) == sums(FILES)
    assert not any(member["spooled"] for member in members)


@pytest.mark.parametrize("pack", [tar_of, zip_of])
def test_names_are_tidied_or_refused(pack):
    long = "n" * 4096
    names = ["/abs", "./a//b/./c", "../up", "a/../b", "..dots..", long, long + "x"]
    members, _ = listed(pack(dict.fromkeys(names, b"x")))
    assert list(sound(members)) == ["abs", "a/b/c", "..dots..", long]
    assert faults(members) == {"../up": "unsafe-name", "a/../b": "unsafe-name", long: "too-large"}


def test_links():
    soft, hard = tarfile.SYMTYPE, tarfile.LNKTYPE
    good_links = [
        ("first", soft, "second"),
        ("second", soft, "./d/noise"),
        ("e/up", soft, "../d//noise"),
        ("through", soft, "folder/noise"),
        ("e/hard", hard, "./d/noise"),
    ]
    bad_links = {
        ("nowhere", soft, "d/nothing"): "unreadable",
        ("absolute", soft, "/a.txt"): "unreadable",
        ("out", soft, "../a.txt"): "unreadable",
        ("lost", hard, "gone"): "unreadable",
        ("pipe", tarfile.FIFOTYPE, ""): "unreadable",
        ("device", tarfile.CHRTYPE, ""): "unreadable",
        ("to_pipe", soft, "pipe"): "unreadable",
        ("ping", soft, "pong"): "link-cycle",
        ("pong", soft, "ping"): "link-cycle",
        ("d/top", soft, ".."): "link-cycle",
        ("d/here", soft, "."): "link-cycle",
    }
    quiet = [("folder", soft, "d"), ("a.txt", hard, "a.txt")]
    members, damage = listed(tar_of(FILES, *good_links, *bad_links, *quiet))
    assert sound(members) == sums(FILES | {link[0]: FILES["d/noise"] for link in good_links})
    assert (faults(members), damage) == ({link[0]: rule for link, rule in bad_links.items()}, None)


def test_links_in_a_zip():
    write("tree/a.txt", b"")
    Path("tree/link").symlink_to("a.txt")
    content = program_output("zip", "-qry", "../out.zip", ".") + read("out.zip")
    assert_holds(content, FILES | {"link": FILES["a.txt"]})


@both_tar_readers
def test_every_cut_of_a_tar_shows_once(command):
    content = tar_of(FILES)
    infos = tar_infos(content)
    end = infos[-1].offset_data + 512 + 1024
    for cut in [*range(512, end, 256), end - 1]:
        members, damage = listed(content[:cut], command)
        whole = {i.name: FILES[i.name] for i in infos if i.offset_data + i.size <= cut}
        assert sound(members) == sums(whole)
        damages = [m["damage"] for m in members if "damage" in m] + [damage] * bool(damage)
        assert [(d["rule"], d["fails"]) for d in damages] == [("truncated", False)]
    assert_holds(content[:end], FILES, command)


@both_tar_readers
@pytest.mark.parametrize("spoil", [flipped, lambda content, at: patched(content, at, bytes(512))])
def test_a_damaged_tar_header_fails_the_dataset(command, spoil):
    content = tar_of(FILES)
    offset = tar_infos(content)[2].offset
    members, damage = listed(spoil(content, offset), command)
    assert list(sound(members)) == ["a.txt", "d/empty"]
    assert (damage["rule"], damage["fails"]) == ("checksum", True)
    assert (damage["offset"], damage["lost"]) == (offset, len(content) - offset)


@both_tar_readers
def test_a_malformed_pax_header_spoils_its_member(command):
    members, damage = listed(
        tar_of({"é": b"1", "b": b"2"}).replace(b"11 path", b"99 path"), command
    )
    assert (list(faults(members).values()), list(sound(members))) == (["bad-header"], ["b"])
    assert damage is None


@both_tar_readers
def test_what_follows_the_end_of_a_tar(command):
    first, second = tar_of(FILES), tar_of({"more": b"data"})
    assert_holds(first + bytes(100001), FILES, command)
    members, damage = listed(first + second, command)
    assert (sound(members), damage["rule"], damage["fails"]) == (
        sums(FILES),
        "appended-data",
        False,
    )
    assert (damage["offset"], damage["lost"]) == (len(first), len(second))


@pytest.mark.parametrize("dialect", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_the_raw_bytes_of_entries(dialect):
    content = tar_of(FILES | LONG_NAMES, format=dialect)
    entries, _ = listed(gzip.compress(content), "stream")
    for entry, info in zip(entries, tar_infos(content), strict=True):
        raw = content[info.offset : info.offset_data + -(-info.size // 512) * 512]
        assert entry["offset"] == info.offset
        assert (entry["raw_size"], entry["raw_crc"]) == (len(raw), zlib.crc32(raw))


def test_the_tar_reader_reaches_the_checksum_of_its_stream():
    packed = gzip.compress(tar_of({"a": LARGE}) + bytes(MIB), 1)
    _, damage = listed(flipped(packed, len(packed) - 6), "stream")
    assert (damage["rule"], damage["fails"]) == ("checksum", True)
    _, damage = listed(packed[: len(packed) // 2], "stream")
    assert (damage["rule"], damage["fails"], damage["offset"]) == ("truncated", False, 0)
    assert damage["stored"] == pytest.approx(len(packed) // 2, rel=0.01)


def test_the_names_at_the_start_of_a_tar():
    content = tar_of({f"{i}é.cls": b"1" for i in range(20)})
    expected = [info.name for info in tar_infos(content) if info.offset_data <= 8192]
    assert [line["name"] for line in tool("names", write("a", content))] == expected
    assert tool("names", write("b", LARGE[:9000])) == []


@pytest.mark.parametrize("method", [0, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_zip_methods(method):
    files = FILES | {"more": LARGE[:200000]}
    content = zip_of(files, method)
    assert_holds(content, files)
    members, damage = listed(flipped(content, 50))
    assert (faults(members), damage) == ({"a.txt": "checksum"}, None)
    assert members[0].get("size", 0) == 0


@pytest.mark.parametrize("options", [[], ["-0"], ["-fz"], ["-fd"], ["-Z", "bzip2"]])
def test_what_the_zip_program_writes(options):
    program_output("zip", "-qr", *options, "../out.zip", ".")
    assert_holds(read("out.zip"), FILES)
    if not options:
        assert_holds(program_output("zip", "-qr", "-", "."), FILES)


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_rare_methods_with_their_sizes_after_the_data(method):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    content = zip_of(FILES, method, out=Pipe())
    assert b"PK\7\10" in content
    assert_holds(content, FILES)


@pytest.mark.parametrize("save", ["savez", "savez_compressed"])
def test_numpy_to_a_file_and_to_a_pipe(save):
    getattr(np, save)("a.npz", x=np.arange(999), y=np.eye(3))
    script = f"import sys, numpy; numpy.{save}(sys.stdout.buffer, x=range(999), y=1)"
    for content in (read("a.npz"), subprocess.check_output([sys.executable, "-c", script])):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            assert_holds(content, {name: archive.read(name) for name in ("x.npy", "y.npy")})


def test_ordinary_oddities_of_zips(monkeypatch):
    assert_holds(zip_of({}), {})
    assert_holds(b"#!/bin/sh\n" * 99 + zip_of(FILES) + bytes(100), FILES)
    assert_holds(zip_of(FILES, comment=b"PK\5\6" + b"not an end record" * 9), FILES)
    assert_holds(
        zip_of({"a.gz": gzip.compress(b"1"), "b": lzma.compress(b"2")}), {"a.gz": b"1", "b": b"2"}
    )
    assert_holds(zip_of({"a\\b": b"1"}), {"a\\b": b"1"})
    assert_holds(with_field(zip_of({"a\\b": b"1"}), 5, 0, "B"), {"a/b": b"1"})
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    assert b"PK\6\6" in zip_of(FILES)
    assert_holds(b"prefix" + zip_of(FILES), FILES)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("size", [4 * MIB, 4 * MIB + 1])
def test_a_wrong_crc_loses_a_small_member_and_fails_the_dataset_for_a_large_one(method, size):
    content = zip_of({"a": LARGE[:size]}, method)
    (member,) = assert_holds(content, {"a": LARGE[:size]})
    stored = zipfile.ZipFile(io.BytesIO(content)).getinfo("a").compress_size
    assert (member["plain"], member["consumed"]) == (False, stored)
    (member,), _ = listed(with_field(content, 16, 1))
    seen = [member["size"], *(member["damage"][key] for key in ("rule", "fails", "lost", "stored"))]
    assert seen == (
        [size, "checksum", True, 0, 0] if size > 4 * MIB else [0, "checksum", False, size, stored]
    )


def test_a_wrong_crc_beneath_gzip():
    (member,), _ = listed(with_field(zip_of({"a.gz": gzip.compress(LARGE, 0)}, 0), 16, 1))
    assert (member["damage"]["rule"], member["damage"]["fails"]) == ("checksum", True)


@pytest.mark.parametrize("size", [1000, len(LARGE)])
@pytest.mark.parametrize("error", [-1, 1])
def test_a_deflated_member_must_have_its_stated_size(size, error):
    content = with_field(zip_of({"a": LARGE[:size]}), 24, size + error)
    (member,), _ = listed(with_field(content, 16, zlib.crc32(LARGE[:size][: size + error])))
    assert member["damage"]["rule"] == "checksum"
    assert member["size"] <= size + error


@pytest.mark.parametrize(
    ("field", "rule"),
    [
        ((8, 1, "<H"), "unreadable"),
        ((10, 9, "<H"), "unreadable"),
        ((20, 1 << 30), "bad-header"),
        ((24, 1 << 30), "bad-header"),
        ((42, 1 << 30), "bad-header"),
        ((42, 1), "bad-header"),
        ((20, 200), "too-large"),
    ],
)
def test_a_bad_directory_entry_costs_its_own_member(field, rule):
    members, damage = listed(with_field(zip_of(FILES), *field))
    assert (faults(members), len(sound(members)), damage) == ({"a.txt": rule}, 3, None)


def test_members_that_share_their_data():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("a", b"data")
        archive.filelist *= 3
    members, _ = listed(out.getvalue())
    assert [m.get("damage", {}).get("rule") for m in members] == [None, "too-large", "too-large"]


def test_damage_to_a_zip_as_a_whole():
    content = zip_of(FILES)
    nested = zip_of({"inner.npz": content, "b": b"1"}, 0)
    for cut in (content[:-1], content[:100], content[:4], nested[: 39 + len(content)]):
        members, damage = listed(cut)
        assert (members, damage["rule"], damage["lost"]) == ([], "truncated", len(cut))
    for joined in (content + content, content + b"x" * len(content)):
        members, damage = listed(joined)
        assert (len(members), damage["rule"], damage["lost"]) == (4, "appended-data", len(content))
    members, damage = listed(flipped(content, content.rindex(b"PK\1\2")))
    assert (len(members), damage["rule"], damage["fails"]) == (3, "bad-header", True)
    assert listed(flipped(content, len(content) - 7))[1]["rule"] == "bad-header"
    assert listed(flipped(content, len(content) - 18))[1]["rule"] == "unreadable"


def test_the_stated_count_of_members_hides_none():
    content = zip_of(FILES)
    members, damage = listed(patched(content, len(content) - 14, struct.pack("<HH", 2, 2)))
    assert (len(members), damage["rule"]) == (4, "bad-header")


def test_a_count_of_members_that_has_wrapped_round():
    content = zip_of({str(i): b"" for i in range(66000)}, 0)
    end = content.rindex(b"PK\6\6")
    size, start = struct.unpack_from("<QQ", content, end + 40)
    content = content[:end] + b"PK\5\6" + struct.pack("<4x2H2I2x", 464, 464, size, start)
    members, damage = listed(content)
    assert [m["name"] for m in members] == zipfile.ZipFile(io.BytesIO(content)).namelist()
    assert (len(members), damage) == (66000, None)


def test_written_zips_are_sound_and_always_the_same():
    for name, data in FILES.items():
        write(name, data)
    settings = [{"TZ": "UTC+11", "LC_ALL": "C"}, {"TZ": "UTC-9", "LC_ALL": "C.UTF-8"}]
    first, second = (run("zip", *FILES, program=TOOL, env=env).stdout for env in settings)
    assert first == second
    with zipfile.ZipFile(io.BytesIO(first)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == FILES
        assert [info.compress_type for info in archive.infolist()] == [0, 8, 0, 8]
    with Path("/dev/full").open("wb") as full:
        assert b"No space" in run("zip", *FILES, program=TOOL, stdout=full).stderr


def test_xz_streams_padding_and_output():
    whole = good(2000).tobytes()
    write("tree/a", whole[:1001])
    first = program_output("xz", "-c", "-T2", "--block-size=300", "--check=sha256", "a")
    write("a.hcpe.xz", first + bytes(8) + lzma.compress(whole[1001:]) + bytes(4))
    assert found(report("clean", "a.hcpe.xz", "-o", "out.hcpe.xz")) == []
    assert lzma.decompress(read("out.hcpe.xz")) == whole


@pytest.mark.parametrize(("dictionary_code", "rule"), [(32, None), (36, "too-large")])
def test_the_memory_limit_of_xz(dictionary_code, rule):
    content = patched(lzma.compress(b"data"), 16, bytes([dictionary_code]))
    content = patched(content, 20, struct.pack("<I", zlib.crc32(content[12:20])))
    assert (listed(content, "spool")[1] or {}).get("rule") == rule


def test_zlib_streams():
    packed = zlib.compress(LARGE[:9000])
    (content,), damage = listed(packed, "zlib")
    assert (content["crc"], damage) == (zlib.crc32(LARGE[:9000]), None)
    assert listed(flipped(packed, len(packed) - 1), "zlib")[1]["rule"] == "checksum"


def test_the_spool_leaves_holes_and_nothing_behind():
    data = b"a" + bytes(20 * MIB) + b"b" + bytes(MIB)
    Path("temp").mkdir()
    content, end = tool("spool", write("a", zstd(data)), env={"TMPDIR": "temp"})
    assert (content["size"], content["crc"]) == (len(data), zlib.crc32(data))
    assert end["on_disk"] < MIB
    assert list(Path("temp").iterdir()) == []


def test_the_spool_names_its_folder_and_can_be_cancelled():
    write("a", gzip.compress(b"data"))
    message = run("spool", "a", program=TOOL, env={"TMPDIR": "missing"}).stderr
    assert b"in missing (--temp-dir" in message
    assert b"cancel" in run("spool", "-", "cancelled", program=TOOL, input=b"data").stderr
    assert b"cancel" in run("list", write("b", tar_of(FILES)), "cancelled", program=TOOL).stderr


def test_the_spool_refuses_a_bomb():
    bomb = zstd(bytes(16 * MIB)) * 10000
    (content,), damage = listed(bomb, "spool")
    assert (content["size"], damage["rule"], damage["stored"]) == (0, "too-large", len(bomb))


def test_the_spool_stops_at_damage_and_counts_the_rest():
    member = gzip.compress(FILES["d/noise"])
    (content,), damage = listed(member + flipped(member, 99) + member * 99, "spool")
    assert (content["size"], damage["rule"], damage["fails"]) == (3000, "checksum", False)
    assert damage["stored"] == 100 * len(member)

    packed = zstd(LARGE)
    assert listed(flipped(packed, len(packed) - 1), "spool")[1]["fails"]
    damage = tool("spool", "-", input=packed[:5000])[1]["damage"]
    assert (damage["rule"], damage["fails"], damage["stored"]) == ("truncated", False, 5000)


@pytest.mark.parametrize("method", [0, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA])
def test_no_damage_to_a_zip_goes_unseen(method):
    content = zip_of({name: data[:40] for name, data in FILES.items()}, method)
    expected = sound(listed(content)[0])
    for place in random.Random(method).sample(range(len(content)), 50):
        members, damage = listed(flipped(content, place))
        assert sound(members).items() <= expected.items()
        assert damage or faults(members) or sound(members) == expected
