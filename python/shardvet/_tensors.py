"""A batch's memory as NumPy arrays, or as tensors that DLPack hands over."""

from typing import TYPE_CHECKING, Any, NamedTuple

from shardvet._library import native

if TYPE_CHECKING:
    from numpy.typing import NDArray

DLPACK_CUDA = 2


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


class DeviceTensor:
    """A tensor on the GPU, for `torch.from_dlpack`, `cupy.from_dlpack` or `jax.dlpack.from_dlpack`.

    Its batch's memory is reused once all of the batch's tensors, and all made from them, are gone.
    """

    def __init__(
        self, batch: object, index: int, dtype: str, shape: tuple[int, ...], device: int
    ) -> None:
        self._batch, self._index, self._device = batch, index, device
        self._type = DTYPES[dtype]
        self.dtype: str = self._type.name
        self.shape: tuple[int, ...] = shape

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self._device

    def __dlpack__(
        self,
        stream: object = None,
        *,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """The data is complete already, so no stream has to wait for it."""
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("take the tensor where it is, and let your framework copy it")
        return native.export_tensor(
            self._batch, self._index, self._type.dlpack_code, self._type.bits
        )

    def __repr__(self) -> str:
        return f"<shardvet.DeviceTensor {self.dtype}{list(self.shape)} on cuda:{self._device}>"
