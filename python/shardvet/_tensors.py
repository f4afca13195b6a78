"""A batch's memory as NumPy arrays, or as tensors that DLPack hands over."""

import operator
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

from shardvet._library import native

if TYPE_CHECKING:
    from numpy.typing import NDArray

DLPACK_HOST = (1, 0)
DLPACK_CUDA = 2
DLPACK_VERSION = (1, 1)
UNNAMED_STREAM, LEGACY_STREAM, PER_THREAD_STREAM = -1, 1, 2

# The streams whose work must end before a batch's memory is reused. The key None stands for all of
# the GPU's streams. A value keeps its stream from being destroyed until the batch is released.
Streams = dict[int | None, object]


class Dtype(NamedTuple):
    name: str
    dlpack_code: int
    bits: int
    stored_as: str


DTYPES = {
    **{f"I{bits}": Dtype(f"int{bits}", 0, bits, f"<i{bits // 8}") for bits in (8, 16, 32, 64)},
    **{f"U{bits}": Dtype(f"uint{bits}", 1, bits, f"<u{bits // 8}") for bits in (8, 16, 32, 64)},
    **{f"F{bits}": Dtype(f"float{bits}", 2, bits, f"<f{bits // 8}") for bits in (16, 32, 64)},
    "BOOL": Dtype("bool", 6, 8, "|b1"),
    "BF16": Dtype("bfloat16", 4, 16, "<u2"),
    "F8_E4M3": Dtype("float8_e4m3fn", 10, 8, "|u1"),
    "F8_E5M2": Dtype("float8_e5m2", 12, 8, "|u1"),
}


class HostMemory:
    """An array's base, which keeps its batch from being reused."""

    def __init__(self, batch: object, dtype: str, shape: tuple[int, ...], address: int) -> None:
        self.batch = batch
        self.__array_interface__ = {
            "version": 3,
            "typestr": DTYPES[dtype].stored_as,
            "shape": shape,
            "data": (address, False),
        }


def host_array(batch: object, dtype: str, shape: tuple[int, ...], address: int) -> "NDArray[Any]":
    """The types that NumPy lacks are widened to float32, which holds them exactly."""
    # Imported late, as the command starts through this package and has no use for NumPy.
    import numpy as np

    array: NDArray[Any] = np.asarray(HostMemory(batch, dtype, shape, address))
    if dtype == "BF16":
        return (array.astype(np.uint32) << 16).view(np.float32)
    if dtype == "F8_E5M2":
        return (array.astype(np.uint16) << 8).view(np.float16).astype(np.float32)
    if dtype == "F8_E4M3":
        bits = array.astype(np.uint16)
        halves = ((bits & 0x80) << 8 | (bits & 0x7F) << 7).view(np.float16)
        return np.where(bits & 0x7F == 0x7F, np.float32("nan"), halves.astype(np.float32) * 256)
    return array


def calling_module() -> str:
    """The name of the module that has called our caller, if Python code has."""
    caller = sys._getframe(1).f_back
    return str(caller.f_globals.get("__name__")) if caller else ""


def reading_streams(stream: int | None, module: str) -> list[int | None]:
    """The streams on which a module that has named `stream` will read a tensor."""
    number = LEGACY_STREAM if stream is None else operator.index(stream)
    if not UNNAMED_STREAM <= number < 2**64:
        raise ValueError(f"stream must be None, -1 or a CUDA stream, and is {number}")
    package = module.partition(".")[0]
    # JAX names a stream that only waits for the data, and computes on another.
    if number == UNNAMED_STREAM or package == "jax":
        return [None]
    # PyTorch programs often take batches on a side stream and train on the default one, and
    # Tensor.record_stream protects only PyTorch's own memory.
    return [number, LEGACY_STREAM] if package == "torch" else [number]


def stream_owner(stream: int | None) -> object:
    """CuPy destroys a stream with its Python object, whereas PyTorch never destroys one."""
    if stream is None or stream <= PER_THREAD_STREAM or "cupy" not in sys.modules:
        return None
    current = sys.modules["cupy"].cuda.get_current_stream()
    return current if current.ptr == stream else None


class DeviceTensor:
    """A tensor on the GPU, for `torch.from_dlpack`, `cupy.from_dlpack` or `jax.dlpack.from_dlpack`.

    Its batch's memory is reused once all of the batch's tensors, and all made from them, are gone,
    and the work that was queued by then on the streams that took them has ended.
    """

    def __init__(
        self,
        batch: object,
        streams: Streams,
        index: int,
        dtype: str,
        shape: tuple[int, ...],
        device: int,
    ) -> None:
        self._batch, self._streams, self._index, self._device = batch, streams, index, device
        self._type = DTYPES[dtype]
        self.dtype: str = self._type.name
        self.shape: tuple[int, ...] = shape

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self._device

    def __dlpack__(
        self,
        stream: int | None = None,
        *,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """The data is complete already, so `stream` need not wait for it. The loader waits for
        `stream` instead, before it reuses the memory."""
        own = self.__dlpack_device__()
        wanted = own if dl_device is None else tuple(dl_device)
        if wanted not in (own, DLPACK_HOST):
            raise BufferError(f"{self!r} can go only to its own GPU or to the CPU, not to {wanted}")
        to_host = wanted == DLPACK_HOST
        if to_host and copy is not None and not copy:
            raise BufferError(f"{self!r} cannot go to the CPU without a copy")
        readers = reading_streams(stream, calling_module())

        batch, streams, index = self._batch, self._streams, self._index
        is_copied = to_host or bool(copy)
        if is_copied:
            (batch, streams, _), index = native.copy_tensor(batch, index, to_host), 0
        for reader in readers:
            streams[reader] = streams.get(reader) or stream_owner(reader)
        major, minor = max_version or (0, 0)
        version = min((major, minor), DLPACK_VERSION)
        return native.export_tensor(
            batch, index, self._type.dlpack_code, self._type.bits, version, is_copied
        )

    def __repr__(self) -> str:
        return f"<shardvet.DeviceTensor {self.dtype}{list(self.shape)} on cuda:{self._device}>"
