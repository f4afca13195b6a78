from collections.abc import Callable

_Pairs = list[tuple[bytes, bytes | None]]
_Arrays = list[tuple[str | None, object]]
# Name, dtype, shape, address and device.
_Tensor = tuple[str, str, tuple[int, ...], int, int]
# The owner of the memory, the streams that may use it (see _tensors.py), and the tensors.
_Batch = tuple[object, dict[int | None, object], list[_Tensor]]
# The JSON, the text, the HTML page and the stamp of the inputs.
_Report = tuple[bytes, bytes, bytes | None, int]

version: str

def run(
    command: str,
    inputs: tuple[bytes, ...] | _Arrays,
    output: bytes | None,
    options: _Pairs,
    on_progress: Callable[[int, int, int], object] | None,
    extras: int,
    /,
) -> _Report: ...
def current_gpu() -> int: ...
def guard_open(options: _Pairs, /) -> object: ...
def guard_check(guard: object, arrays: _Arrays, /) -> _Report | None: ...
def loader_open(
    folders: tuple[bytes, ...], batch_size: int, options: _Pairs, /
) -> tuple[object, int, int]: ...
def loader_start(loader: object, epoch: int, batch: int, /) -> None: ...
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
