"""Checks, cleans and converts training data, and loads shards onto the CPU or the GPU."""

from shardvet._commands import check, clean, convert, guard, init, merge
from shardvet._findings import Finding
from shardvet._library import native
from shardvet._loader import Loader
from shardvet._progress import Progress
from shardvet._report import DataError, DroppedRecordsWarning, Error, Report
from shardvet._tensors import DeviceTensor

__all__ = [
    "DataError",
    "DeviceTensor",
    "DroppedRecordsWarning",
    "Error",
    "Finding",
    "Loader",
    "Progress",
    "Report",
    "check",
    "clean",
    "convert",
    "guard",
    "init",
    "merge",
]
__version__: str = native.version
del native
