"""Parquet and Arrow IPC as tables: their values, their damage, and cleaning them."""

import gzip
import io
import resource
import shutil
import struct

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.e2e.columnar import flip, ipc, parquet, photos, rules, tensors, with_features
from tests.e2e.support import (
    CORPUS,
    PROGRAM,
    SANITIZED,
    found,
    needs_corpus,
    peak_memory,
    read,
    refusal,
    report,
    run,
    without_run,
    write,
    zip_of,
)

ROWS = 300
rng = np.random.default_rng(0)
VALUES = {
    "x": rng.random((ROWS, 2, 3), np.float32),
    "small": rng.integers(-100, 100, ROWS, np.int8),
    "huge": rng.integers(2**62, 2**63, ROWS, np.int64),
    "flag": rng.random(ROWS) < 0.5,
    "label": rng.integers(0, 5, ROWS, np.int32),
}
WORDS = [f"a word that is longer than a view {i % 7}"[i % 2 * 30 :] for i in range(ROWS)]


def mixed():
    columns = {name: pa.array(values) for name, values in VALUES.items() if name != "x"}
    x = pa.array(VALUES["x"].tolist(), pa.list_(pa.list_(pa.float32())))
    return pa.table({"x": x, **columns, "word": WORDS})


def numbers(rows=100_000):
    values = np.random.default_rng(1).random((3, rows))
    return pa.table({"a": values[0], "b": values[1], "c": values[2], "row": np.arange(rows)})


def by_duckdb(table):
    duckdb.from_arrow(table).write_parquet("a.parquet")
    return "a.parquet"


def by_polars(method, name):
    def save(table):
        getattr(pl.from_arrow(table), method)(name)
        return name

    return save


def with_dictionary(table):
    table = table.set_column(5, "word", table["word"].dictionary_encode())
    return table.set_column(1, "small", table["small"].dictionary_encode())


WRITERS = {
    "pyarrow": lambda table: parquet("a.parquet", table),
    "groups": lambda table: parquet("a.parquet", table, row_group_size=70, data_page_version="2.0"),
    "dictionary": lambda table: write("a.arrow", ipc(with_dictionary(table), rows=64)),
    "duckdb": by_duckdb,
    "polars": by_polars("write_parquet", "a.parquet"),
    "polars-ipc": by_polars("write_ipc", "a.arrow"),
    "stream": lambda table: write("a.arrow", ipc(table, rows=33)),
    "feather": lambda table: write(
        "a.feather", ipc(table, pa.ipc.new_file, options=pa.ipc.IpcWriteOptions(compression="lz4"))
    ),
    "gzipped": lambda table: write("a.arrow.gz", gzip.compress(ipc(table))),
    "zipped": lambda table: write("a.zip", zip_of({"a.parquet": read(parquet("b", table))})),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_the_values_are_those_that_were_written(writer):
    document = report("convert", WRITERS[writer](mixed()), "-o", "out")
    assert document["findings"] == []
    shard = tensors("out")
    for name, values in VALUES.items():
        assert np.array_equal(shard["data" if name == "x" else name], values)
    assert shard["word"].tobytes() == "".join(WORDS).encode()
    assert np.diff(shard["word_offsets"]).tolist() == list(map(len, WORDS))


@pytest.mark.parametrize("writer", WRITERS)
def test_clean_keeps_the_schema_and_the_good_rows(writer):
    table = mixed()
    labels = VALUES["label"].copy()
    labels[[0, 71, 72, ROWS - 1]] = 9
    name = WRITERS[writer](table.set_column(4, "label", pa.array(labels)))
    document = report("clean", name, "-o", "out/", "--classes", 5, "--max-bad", "5%")
    assert found(document) == [(row, "label-range") for row in (0, 71, 72, ROWS - 1)]

    def load(path):
        content = gzip.decompress(read(path)) if path.endswith(".gz") else read(path)
        if content.startswith(b"PAR1"):
            return pq.read_table(io.BytesIO(content), page_checksum_verification=True)
        opener = pa.ipc.open_file if content.startswith(b"ARROW1") else pa.ipc.open_stream
        return opener(content).read_all()

    before = load("b" if writer == "zipped" else str(name))
    after = load("out/a.parquet" if writer == "zipped" else f"out/{name}")
    assert after.schema.equals(before.schema)
    assert after.to_pylist() == [row for row in before.to_pylist() if row["label"] != 9]


def test_what_clean_writes_has_page_checksums():
    report("clean", parquet("a.parquet", numbers(1000), compression="none"), "-o", "b.parquet")
    flip("b.parquet", 500)
    with pytest.raises(OSError, match="CRC"):
        pq.read_table("b.parquet", page_checksum_verification=True)


def test_shuffle_split_and_joining_keep_each_row_once():
    parquet("d/a.parquet", numbers(500).slice(0, 200))
    parquet("d/b.parquet", numbers(500).slice(200))
    report("clean", "d", "-o", "o.parquet", "--shuffle", "--split", "train=80%,val=20%")
    rows = [pq.read_table(f"o.{side}.parquet")["row"].to_pylist() for side in ("train", "val")]
    assert rows[0] != sorted(rows[0])
    assert sorted(rows[0] + rows[1]) == list(range(500))
    parquet("d/c.parquet", pa.table({"other": [1.5]}))
    assert "columns differ" in refusal("clean", "d", "-o", "p.parquet")


@pytest.mark.parametrize("threads", [1, 3])
def test_a_damaged_page_costs_only_its_rows(threads):
    options = {"compression": "none", "use_dictionary": False, "max_rows_per_page": 1000}
    parquet("a.parquet", numbers(), write_page_checksum=True, **options)
    flip("a.parquet", read("a.parquet").index(struct.pack("<d", numbers()["b"][54_321].as_py())))
    document = report(
        "clean", "a.parquet", "-o", "b.parquet", "--max-bad", "2%", "--threads", threads
    )
    assert (document["bad"], rules(document)) == (1000, {"checksum"})
    assert '54,000 to 54,999 are lost: in "b"' in document["findings"][0]["message"]
    kept = [row for row in range(100_000) if row // 1000 != 54]
    assert pq.read_table("b.parquet").equals(numbers().take(kept))


def test_other_damage_costs_the_rest_of_its_row_group_at_any_thread_count():
    parquet("a.parquet", numbers(200_000), row_group_size=50_000, use_dictionary=False)
    start = pq.read_metadata("a.parquet").row_group(1).column(2).data_page_offset
    content = bytearray(read("a.parquet"))
    content[start : start + 16] = b"\xff" * 16
    write("a.parquet", bytes(content))
    documents = [report("check", "a.parquet", "--threads", threads, status=1) for threads in (1, 4)]
    assert without_run(documents[0]) == without_run(documents[1])
    assert (documents[0]["records"], documents[0]["bad"]) == (200_000, 50_000)
    assert "the rows 50,000 to 99,999 are lost" in documents[0]["findings"][0]["message"]


def test_damage_in_two_columns_of_a_large_row_group_is_reported_once_at_any_thread_count():
    options = {"use_dictionary": False, "compression": "none", "max_rows_per_page": 1000}
    table = numbers(600_000)
    content = bytearray(read(parquet("a.parquet", table, **options)))
    for column, row in (("a", 400_000), ("b", 200_000)):
        end = content.index(struct.pack("<2d", *table[column][row : row + 2].to_pylist()))
        content[end - 120 : end] = b"\xff" * 120  # This is the page's header.
    write("a.parquet", bytes(content))
    documents = [
        report("clean", "a.parquet", "-o", f"{n}.parquet", "--max-bad", "99%", "--threads", n)
        for n in (1, 2, 8)
    ]
    assert [len(document["findings"]) for document in documents] == [1, 1, 1]
    assert documents[0]["findings"] == documents[1]["findings"] == documents[2]["findings"]
    kept = documents[0]["written"]
    assert 100_000 < kept <= 200_000
    assert documents[0]["bad"] == 600_000 - kept
    for threads in (1, 2, 8):
        assert pq.read_table(f"{threads}.parquet").equals(table.slice(0, kept))


def test_a_long_column_of_small_pages_is_not_held_in_memory():
    def peak(rows):
        table = pa.table({"x": np.arange(rows, dtype=np.float64)})
        parquet("a.parquet", table, row_group_size=rows, **options)
        return peak_memory("check", "a.parquet", "--threads", 1)

    options = {"use_dictionary": False, "compression": "none", "max_rows_per_page": 1000}
    assert peak(4_000_000) < peak(400_000) + 10_000_000


def test_show_does_not_hold_the_rows_before_its_record():
    parquet("a.parquet", numbers(2_000_000), row_group_size=2_000_000, use_dictionary=False)
    first, last = (peak_memory("show", "a.parquet", "--record", n) for n in (0, 1_999_999))
    assert last < first + 30_000_000


def test_a_table_with_a_column_for_each_pixel():
    values = np.random.default_rng(0).random((3072, 40))
    values[3000, 7] = np.inf
    table = pa.table({f"p{i}": column for i, column in enumerate(values)})
    assert found(report("check", parquet("a.parquet", table), status=1)) == [(7, "non-finite")]


def test_a_cut_file_is_named_as_such():
    write("a.parquet", read(parquet("b", numbers(100)))[:-9])
    assert found(report("check", "a.parquet", status=1)) == [(None, "truncated")]
    write("p.parquet", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n")
    assert "Git LFS" in str(report("check", "p.parquet", status=1)["findings"])


def test_a_cut_stream_keeps_its_whole_batches():
    content = ipc(numbers(100), rows=25)
    inside = report("check", write("a.arrow", content[:-100]), status=1)
    assert (inside["records"], found(inside)) == (76, [(75, "truncated")])
    between = report("check", write("a.arrow", ipc(numbers(100).slice(0, 50), rows=25)[:-8]))
    assert (between["records"], found(between)) == (50, [(None, "truncated")])
    assert rules(report("check", write("a.arrow", content * 2), status=1)) == {"record-corrupt"}
    footless = write("f.arrow", ipc(numbers(100), pa.ipc.new_file, 25)[:-20])
    assert rules(report("clean", footless, "-o", "g.arrow", "--max-bad", "5%")) == {"truncated"}
    assert pa.ipc.open_file("g.arrow").read_all().equals(numbers(100))


def test_a_batch_with_wild_offsets_is_lost_and_the_next_is_read():
    content = ipc(pa.table({"word": ["a" * 1234, "b", "c", "d"]}), rows=2)
    write("a.arrow", content.replace(struct.pack("<i", 1234), struct.pack("<i", 2**30), 1))
    document = report("check", "a.arrow", status=1)
    assert (document["records"], document["bad"]) == (4, 2)


def test_nulls_in_optional_columns_are_ordinary_wherever_they_first_occur():
    late = [1.5] * 99_999 + [None]
    parquet("a.parquet", numbers().append_column("extra", pa.array(late)))
    assert report("check", "a.parquet")["findings"] == []
    report("convert", "a.parquet", "-o", "out")
    assert len(tensors("out")["extra"]) == 99_999


def test_rules_for_numbers_apply_to_every_column():
    rows = VALUES["x"].reshape(ROWS, 6).tolist()
    rows[7], rows[200][2] = rows[7][:5], float("inf")
    table = pa.table({"x": rows, "w": [float("nan") if i == 9 else 1.0 for i in range(ROWS)]})
    document = report("check", parquet("a.parquet", table), status=1)
    assert found(document) == [(7, "shape-mismatch"), (9, "non-finite"), (200, "non-finite")]


def test_a_tensor_must_have_the_shape_of_its_feature():
    rows = [[[1, 2], [3, 4]], [[1, 2], [3]], [[1, 2, 3, 4]], [[5, 6], [7, 8]]]
    feature = {"shape": [2, 2], "dtype": "int64", "_type": "Array2D"}
    parquet("a.parquet", with_features(pa.table({"board": rows}), board=feature))
    assert found(report("check", "a.parquet", status=1)) == [(i, "shape-mismatch") for i in (1, 2)]


def test_an_index_counts_the_columns_in_their_order():
    parquet("a.parquet", pa.table({"z": [0.5, 1.5], "m": [0.1, 0.2], "a": [0, 7]}))
    document = report("check", "a.parquet", "--label", "-1", "--classes", 3, status=1)
    assert found(document)[0] == (1, "label-range")


def test_a_type_that_cannot_be_decoded_is_named():
    parquet("a.parquet", pa.table({"price": pa.array([1, 2]).cast(pa.decimal128(22, 2))}))
    assert rules(report("check", "a.parquet")) == {"unchecked"}


def test_a_pipe_is_read():
    assert report("check", "-", input=read(parquet("a", photos())))["records"] == 20


def test_a_program_without_its_plug_ins_reports_the_files_as_unread():
    shutil.copy(PROGRAM, "shardvet")
    parquet("d/a.parquet", photos())
    write("d/b.h5", b"\x89HDF\r\n\x1a\n" + bytes(100))
    document = report("check", "d", program="./shardvet", status=1)
    assert [finding["rule"] for finding in document["findings"]] == ["unread-data"] * 2
    assert "no plug-in" in document["findings"][0]["message"]


@pytest.mark.parametrize("writer", ["groups", "dictionary", "polars-ipc", "feather"])
def test_no_damage_crashes_or_stalls_a_check(writer):
    content, damage = read(WRITERS[writer](mixed())), np.random.default_rng(5)
    for number in range(150):
        spoiled = bytearray(content)
        # The descriptions of the data lie at both ends.
        at = int(damage.integers(-1500, 1500)) % len(content)
        spoiled[at : at + 4] = damage.choice([b"\xff\xff\xff\x7f", damage.bytes(4), b"\1\0\0\1"])
        write(f"d/{number}.{'parquet' if writer == 'groups' else 'arrow'}", bytes(spoiled))

    def limit_memory():
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    result = run("check", "d", "--threads", 2, preexec_fn=limit_memory)
    assert result.returncode == 1, result.stderr


@needs_corpus
def test_the_real_files_have_their_verdicts():
    faulty = {"datapage_v1-corrupt-checksum": "checksum", "float16_nonzeros_and_nans": "non-finite"}
    for path in sorted((CORPUS / "vision/parquet").glob("*.parquet")):
        document = report("check", path, status=int(path.stem in faulty))
        assert document["records"] == pq.read_table(path).num_rows
        assert path.stem not in faulty or faulty[path.stem] in rules(document)
    assert report("check", CORPUS / "vision/arrow")["records"] == 13
    folder = CORPUS / "vision/huggingface"
    assert report("check", folder / "lerobot-pusht")["records"] == 161
    assert report("check", folder / "imagefolder-csv")["records"] == 1
    boxes = report("check", folder / "made-bccd", status=1)
    assert found(boxes) == [(1, "box-size"), (2, "box-size")]
