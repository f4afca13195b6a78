from collections.abc import Callable

_Pairs = list[tuple[bytes, bytes | None]]
# Name, dtype, shape, address and device.
_Tensor = tuple[str, str, tuple[int, ...], int, int]
# The owner of the memory, the streams that may use it (see _tensors.py), and the tensors.
_Batch = tuple[object, dict[int | None, object], list[_Tensor]]

version: str

def run(
    command: str,
    paths: tuple[bytes, ...],
    output: bytes | None,
    options: _Pairs,
    on_progress: Callable[[int, int, int], object] | None,
    extras: int,
    /,
) -> tuple[bytes, bytes, bytes | None, int]: ...
def loader_open(folder: bytes, batch_size: int, options: _Pairs, /) -> tuple[object, int]: ...
def loader_start(loader: object, epoch: int, /) -> None: ...
def loader_next(loader: object, /) -> _Batch | None: ...
def loader_close(loader: object, /) -> None: ...
def copy_tensor(batch: object, index: int, to_host: bool, /) -> _Batch: ...
def export_tensor(
    batch: object,
    index: int,
    type_code: int,
    bits: int,
    version: tuple[int, int],
    is_copied: bool,
    /,
) -> object: ...
