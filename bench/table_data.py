"""Inputs in Parquet, Arrow, JSON Lines and HDF5, written by their usual libraries."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from bench.array_data import classes, fashion, noise, photographs
from bench.inputs import Order

FEATURES = {
    "image": {"_type": "Image"},
    "label": {"names": list("abcdefghij"), "_type": "ClassLabel"},
}
COLUMNS = 16
WIDTH = 256


def photo_table(order: Order) -> Any:
    import pyarrow as pa

    photos = photographs(order)
    count = order.count(sum(map(len, photos)) // len(photos), least=10)
    images = [{"bytes": photos[i % len(photos)], "path": f"{i}.jpg"} for i in range(count)]
    table = pa.table({"image": images, "label": np.arange(count) % 10})
    return table.replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": FEATURES}})}
    )


def as_parquet(order: Order, table: Any, **options: Any) -> Path:
    import pyarrow.parquet as pq

    pq.write_table(table, order.folder / "a.parquet", **options)
    return order.folder / "a.parquet"


def parquet_photos(order: Order) -> Path:
    options = {"compression": "none", "use_dictionary": False, "row_group_size": 100}
    return as_parquet(order, photo_table(order), **options)


def parquet_columns(order: Order) -> Path:
    import pyarrow as pa

    count = order.count(4 * COLUMNS, least=40)
    columns = {f"f{i}": values for i, values in enumerate(noise(COLUMNS, count))}
    return as_parquet(order, pa.table({**columns, "label": classes(count)}))


def list_table(order: Order) -> Any:
    import pyarrow as pa

    count = order.count(4 * WIDTH, least=40)
    offsets = np.arange(count + 1, dtype=np.int32) * WIDTH
    x = pa.ListArray.from_arrays(offsets, noise(count * WIDTH))
    return pa.table({"x": x, "label": classes(count)})


def parquet_lists(order: Order) -> Path:
    return as_parquet(order, list_table(order))


def arrow(order: Order) -> Path:
    import pyarrow as pa

    table = list_table(order)
    with pa.ipc.new_stream(str(order.folder / "a.arrow"), table.schema) as writer:
        writer.write_table(table, 1000)
    return order.folder / "a.arrow"


def json_lines(order: Order) -> Path:
    rows = zip(noise(200, 32).tolist(), classes(200).tolist(), strict=True)
    lines = (json.dumps({"x": x, "label": y, "text": f"row of class {y}"}) + "\n" for x, y in rows)
    return order.repeated("a.jsonl", "".join(lines).encode())


def hdf5(order: Order) -> Path:
    import h5py

    images, labels = fashion(order, order.count(440, least=100))
    with h5py.File(order.folder / "a.h5", "w") as file:
        file.create_dataset(
            "images", data=images, chunks=(64, *images.shape[1:]), compression="gzip"
        )
        file["labels"] = labels
    return order.folder / "a.h5"
