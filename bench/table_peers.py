"""The usual readers of Parquet, Arrow, JSON Lines and HDF5, as `Peer.run` wants them."""

import os
from pathlib import Path

import numpy as np

HDF5_ROWS = 4096


def decode_with_datasets(source: Path, outputs: Path) -> None:
    """The table is read directly, which spares `datasets` the writing of its cache."""
    os.environ["HF_HUB_OFFLINE"] = "1"
    import datasets
    import pyarrow.parquet as pq

    for row in datasets.Dataset(pq.read_table(source, use_threads=False), fingerprint="bench"):
        row["image"].load()


def read_parquet(source: Path, outputs: Path) -> None:
    import pyarrow.parquet as pq

    for _ in pq.ParquetFile(source).iter_batches(use_threads=False):
        pass


def read_arrow(source: Path, outputs: Path) -> None:
    import pyarrow as pa

    for batch in pa.ipc.open_stream(pa.memory_map(str(source))):
        batch.validate(full=True)
        values = batch["x"].flatten().to_numpy()
        values.min()
        values.max()


def read_json_lines(source: Path, outputs: Path) -> None:
    os.environ["POLARS_MAX_THREADS"] = "1"
    import polars

    polars.read_ndjson(source)


def check_hdf5(source: Path, outputs: Path) -> None:
    import h5py

    with h5py.File(source) as file:
        for start in range(0, len(file["labels"]), HDF5_ROWS):
            images = file["images"][start : start + HDF5_ROWS]
            np.bincount(file["labels"][start : start + HDF5_ROWS])
            images.min()
            images.max()
