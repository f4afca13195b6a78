"""Parquet, Arrow and HDF5 files, written and read back by their usual libraries."""

import io
import json
import os
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image
from safetensors.numpy import load_file

NAMES = ["cat", "dog", "owl"]
IMAGE = {"_type": "Image"}
CLASS = {"names": NAMES, "_type": "ClassLabel"}
FILE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])


def pixels(seed, size=(24, 32)):
    return np.random.default_rng(seed).integers(0, 256, (*size, 3), np.uint8)


def encoded(array, kind="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(array).save(file, kind, **options)
    return file.getvalue()


def decoded(content):
    return np.asarray(Image.open(io.BytesIO(content)))


def with_features(table, **features):
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    return table.replace_schema_metadata(metadata)


def photos(count=20, start=0, names=NAMES, **changes):
    """A table as `datasets` writes it. `changes` maps a column to new values for some rows."""
    numbers = range(start, start + count)
    columns = {
        "image": [{"bytes": encoded(pixels(i)), "path": f"{i}.png"} for i in numbers],
        "label": [i % 3 for i in numbers],
    }
    for name, values in changes.items():
        for row, value in values.items():
            columns[name][row] = value
    schema = pa.schema([("image", FILE), ("label", pa.int64())])
    return with_features(pa.table(columns, schema), image=IMAGE, label=CLASS | {"names": names})


def parquet(name, table, **options):
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    pq.write_table(table, name, **options)
    return name


def ipc(table, opener=pa.ipc.new_stream, rows=None, **options):
    sink = io.BytesIO()
    with opener(sink, table.schema, **options) as writer:
        writer.write_table(table, rows)
    return sink.getvalue()


def hdf5(name, options=None, **arrays):
    with h5py.File(name, "w") as file:
        for key, array in arrays.items():
            file.create_dataset(key, data=array, **(options or {}))
    return name


def hub():
    """The `datasets` library, which is kept off the network and out of the home folder."""
    os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HOME": os.path.abspath("hub-home")}
    import datasets

    datasets.disable_progress_bars()
    return datasets


def loaded(*arguments, **options):
    return hub().load_dataset(*arguments, cache_dir=os.path.abspath("hub-cache"), **options)


def flip(name, offset):
    with open(name, "r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ 0x10]))


def rules(document):
    return {finding["rule"] for finding in document["findings"]}


def tensors(folder):
    """The tensors of a folder with one shard."""

    (shard,) = Path(folder).rglob("*.safetensors")
    return load_file(shard)
