"""The simulated CUDA runtime, as a framework in the same process would use it. A test imports this
in a Python of its own, which has the simulated build of shardvet and SIMULATED_LOG set."""

import ctypes
import os
from collections import Counter
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_int32, c_size_t, c_uint64, c_void_p, py_object
from pathlib import Path

import numpy as np
import shardvet._native

CPU, CUDA = 1, 2
LEGACY_STREAM, PER_THREAD_STREAM = c_void_p(1), c_void_p(2)
GLOBAL, THREAD_LOCAL, RELAXED = range(3)
DEVICE_TO_HOST = 2

runtime = ctypes.CDLL(shardvet._native.__file__)
pointer_of = ctypes.pythonapi.PyCapsule_GetPointer
pointer_of.argtypes, pointer_of.restype = (py_object, c_char_p), c_void_p


def call(name, *arguments):
    status = getattr(runtime, name)(*arguments)
    assert status == 0, (name, status)


def made_by(name, *arguments):
    handle = c_void_p()
    call(name, byref(handle), *arguments)
    return handle


def new_stream(blocking=False):
    return made_by("cudaStreamCreateWithFlags", int(not blocking))


def current_device():
    index = c_int(-1)
    call("cudaGetDevice", byref(index))
    return index.value


def logged():
    """Takes the log's lines so far, as counts of (name, device)."""
    path = Path(os.environ["SIMULATED_LOG"])
    path.touch()
    lines = path.replace("taken.log").read_text().splitlines()
    return Counter((name, int(device)) for name, device in map(str.split, lines))


def end_capture(stream):
    return runtime.cudaStreamEndCapture(stream, byref(c_void_p()))


@contextmanager
def capturing(stream):
    """In the strictest mode, which is PyTorch's default."""
    call("cudaStreamBeginCapture", stream, GLOBAL)
    yield
    assert end_capture(stream) == 0, "the capture was invalidated"


def pinned(shape, dtype):
    array = np.zeros(shape, dtype)
    call("cudaHostRegister", c_void_p(array.ctypes.data), c_size_t(array.nbytes), 0)
    return array


def queue_download(array, address, stream):
    size = c_size_t(array.nbytes)
    call("cudaMemcpyAsync", c_void_p(array.ctypes.data), address, size, DEVICE_TO_HOST, stream)


class Capsule:
    """Reads a capsule by the offsets of dlpack.h."""

    def __init__(self, capsule):
        self.capsule = capsule
        self.is_versioned = "dltensor_versioned" in repr(capsule)
        start = pointer_of(capsule, b"dltensor_versioned" if self.is_versioned else b"dltensor")
        tensor = start + 32 * self.is_versioned
        self.data = c_void_p(c_void_p.from_address(tensor).value)
        self.device = (c_int32 * 2).from_address(tensor + 8)
        if self.is_versioned:
            self.version = tuple((c_int32 * 2).from_address(start))
            self.flags = c_uint64.from_address(start + 24).value


def read_late(tensor, array, queued_on, **options):
    """Queues a copy of the tensor into the pinned array and lets go at once, as PyTorch would."""
    capsule = Capsule(tensor.__dlpack__(**{"stream": queued_on.value} | options))
    queue_download(array, capsule.data, queued_on)
