"""Checks, cleans and converts training data, and loads shards onto the CPU or the GPU."""

from shardvet._commands import check, clean, convert, init, merge
from shardvet._guard import guard
from shardvet._library import native
from shardvet._loader import Loader
from shardvet._report import DataError, Error, Finding, Report
from shardvet._tensors import DeviceTensor

__all__ = [
    "DataError",
    "DeviceTensor",
    "Error",
    "Finding",
    "Loader",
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
