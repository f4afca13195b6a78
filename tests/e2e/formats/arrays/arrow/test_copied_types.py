"""`clean` keeps the types and the values of all columns, whichever rows it drops or moves."""

import datetime
import decimal
import os

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.e2e.support import read, refusal, report

ROWS = 9000
LONG = "a text that is longer than a view"
SIZES = ["small", "medium", "unused", "large"]
VALUES = {
    pa.bool_(): lambda i: i % 3 == 0,
    pa.int8(): lambda i: i % 100,
    pa.null(): lambda i: None,
    pa.timestamp("ms", "UTC"): lambda i: i,
    pa.date32(): lambda i: datetime.date(2020, 1, 1 + i % 28),
    pa.decimal128(12, 2): lambda i: decimal.Decimal(i) / 4,
    pa.binary(3): lambda i: b"%03d" % (i % 999),
    pa.string(): lambda i: "é" * (i % 4),
    pa.large_string(): str,
    pa.string_view(): lambda i: f"{LONG} {i}"[i % 2 * 30 :],
    pa.list_(pa.int16()): lambda i: [1, 2, i][: i % 4],
    pa.large_list(pa.list_(pa.string())): lambda i: [[str(i), None], None, []][: i % 4],
    pa.list_(pa.struct({"a": pa.bool_(), "b": pa.string()})): lambda i: [{"a": i % 2 == 0}],
    pa.map_(pa.string(), pa.int32()): lambda i: [(str(k), i) for k in range(i % 3)],
    pa.dictionary(pa.int32(), pa.string()): lambda i: f"word {i % 50}",
    pa.list_(pa.dictionary(pa.int32(), pa.string())): lambda i: [f"tag {i % 5}"] * (i % 3),
    pa.uuid(): lambda i: i.to_bytes(16, "little"),
}


def all_types():
    """Every seventh row has a NaN, and is dropped. Other rows have nulls."""
    columns = {
        f"c{n}": pa.array([None if i % 11 == n % 11 else value(i) for i in range(ROWS)], kind)
        for n, (kind, value) in enumerate(VALUES.items())
    }
    rows = np.arange(ROWS)
    codes = pa.array(np.array([3, 0, 1], np.int8)[rows % 3])
    columns["size"] = pa.DictionaryArray.from_arrays(codes, SIZES, ordered=True)
    columns["pair"] = pa.FixedSizeListArray.from_arrays(np.arange(2.0 * ROWS), 2)
    return pa.table({"row": rows, "x": np.where(rows % 7, rows, np.nan), **columns})


def save(name, table):
    if name.endswith(".parquet"):
        pq.write_table(table, name, row_group_size=5000)
        return
    with (pa.ipc.new_file if name.endswith(".feather") else pa.ipc.new_stream)(
        name, table.schema
    ) as writer:
        writer.write_table(table, max_chunksize=5000)


def load(name):
    if name.endswith(".parquet"):
        return pq.read_table(name)
    return (pa.ipc.open_file if name.endswith(".feather") else pa.ipc.open_stream)(name).read_all()


def assert_cleans(name, table, *options):
    save(name, table)
    for threads in (1, 3):
        output = f"{threads}-{name}"
        report("clean", name, "-o", output, "--max-bad", "20%", "--threads", threads, *options)
    assert read(f"1-{name}") == read(f"3-{name}")
    source, cleaned = load(name), load(f"1-{name}")
    cleaned.validate(full=True)
    assert cleaned.schema == source.schema
    rows = cleaned.to_pylist()
    ordered = sorted(rows, key=lambda row: row["row"])
    assert ordered == [row for row in source.to_pylist() if row["row"] % 7]
    assert (rows != ordered) == ("--shuffle" in options)
    return cleaned


@pytest.mark.parametrize("options", [(), ("--shuffle",)])
@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.feather"])
def test_all_types_at_any_thread_count(name, options):
    cleaned = assert_cleans(name, all_types(), *options)
    assert {tuple(chunk.dictionary.to_pylist()) for chunk in cleaned["size"].chunks} == {
        tuple(SIZES)
    }


@pytest.mark.parametrize("options", [(), ("--shuffle",)])
def test_a_union(options):
    table = all_types().slice(0, 300).select(["row", "x"])
    kinds = pa.array(np.arange(300, dtype=np.int8) % 2)
    union = pa.UnionArray.from_sparse(kinds, [pa.array(range(300)), pa.array([LONG] * 300)])
    assert_cleans("a.arrow", table.append_column("either", union), *options)


def test_views_and_large_dictionaries_are_not_copied_for_each_row():
    texts = [f"{LONG} {i}" for i in range(20_000)]
    pl.DataFrame({"x": np.arange(20_000.0), "text": texts}).write_ipc("a.arrow")
    pd.DataFrame({"x": np.arange(20_000.0), "text": pd.Categorical(texts)}).to_parquet("a.parquet")
    for name, reader in (("a.arrow", pl.read_ipc), ("a.parquet", pl.read_parquet)):
        report("clean", name, "-o", f"out-{name}", "--shuffle")
        assert os.path.getsize(f"out-{name}") < 2 * os.path.getsize(name)
        assert reader(f"out-{name}").sort("x")["text"].to_list() == texts


def test_dictionaries_that_differ_and_have_narrow_indices():
    def batch(first):
        words = [f"word {first + i}" for i in range(100)]
        column = pa.DictionaryArray.from_arrays(np.arange(100, dtype=np.int8), words)
        return pa.table({"x": np.arange(first, first + 100.0), "word": column})

    table = pa.concat_tables([batch(0), batch(100)])
    save("a.arrow", table)
    report("clean", "a.arrow", "-o", "b.arrow")
    assert load("b.arrow").to_pylist() == table.to_pylist()
    assert "indices of int8" in refusal("clean", "a.arrow", "-o", "c.arrow", "--shuffle")
