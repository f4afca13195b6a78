"""Hands arrays in memory to the C library, without copying them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from shardvet._library import native
from shardvet._tensors import DLPACK_CUDA, DLPACK_HOST, DLPACK_VERSION, LEGACY_STREAM

# A name, or None for a single array, and a capsule that keeps the array's memory alive.
Arrays = list[tuple[str | None, object]]


class HasDlpack(Protocol):
    def __dlpack_device__(self) -> Any: ...


class HasArray(Protocol):
    def __array__(self) -> Any: ...


Data = HasDlpack | HasArray | memoryview | Sequence[Any] | Mapping[str, Any]

DLPACK_PINNED = 3
FOREIGN_DTYPE = 2  # `isbuiltin` has this value for the types of ml_dtypes, such as bfloat16.
MAX_FIELDS_IN_LIST = 16


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def holds_data(given: Any) -> bool:
    """Tells data in memory from one path or several."""
    if isinstance(given, Mapping | list | tuple):
        return not all(map(is_path, given.values() if isinstance(given, Mapping) else given))
    if is_path(given):
        return False
    if hasattr(given, "__array__") and getattr(getattr(given, "dtype", None), "kind", "") in [
        *"OSU"
    ]:
        return False
    if hasattr(given, "__dlpack__") or hasattr(given, "__array__"):
        return True
    try:
        memoryview(given).release()
    except TypeError:
        return False
    return True


def dlpack_capsule(tensor: Any) -> object:
    """A tensor on any device other than the current GPU is copied to the host."""
    if getattr(tensor, "requires_grad", False):
        tensor = tensor.detach()
    kind, index = tensor.__dlpack_device__()
    if kind == DLPACK_CUDA and index == native.current_gpu():
        return tensor.__dlpack__(stream=LEGACY_STREAM)
    if kind not in (DLPACK_HOST[0], DLPACK_PINNED):
        if not hasattr(tensor, "cpu"):
            return tensor.__dlpack__(max_version=DLPACK_VERSION, dl_device=DLPACK_HOST, copy=True)
        tensor = tensor.cpu()
    return tensor.__dlpack__()


def joined(outer: str | None, inner: object) -> str:
    return str(inner) if outer is None else f"{outer}.{inner}"


def add_as_numpy(arrays: Arrays, name: str | None, value: Any) -> None:
    # Imported late, as the command starts through this package and has no use for NumPy.
    import numpy as np

    array = np.asarray(value)
    if array.dtype == object and all(isinstance(item, str) for item in array.flat):
        array = array.astype(str)
    if array.dtype.isbuiltin == FOREIGN_DTYPE:
        array = array.astype(np.float32)
    if array.dtype.names:
        for field in array.dtype.names:
            add(arrays, joined(name, field), array[field])
    elif array.dtype == object:
        raise TypeError(f'"{name or "data"}" holds Python objects, and no array of numbers or text')
    else:
        arrays.append((name, array.__array_struct__))


def holds_arrays(items: list[Any] | tuple[Any, ...]) -> bool:
    return any(
        isinstance(item, Mapping) or getattr(item, "ndim", hasattr(item, "__dlpack__"))
        for item in items
    )


def holds_fields(name: str | None, items: list[Any] | tuple[Any, ...]) -> bool:
    """Tells a sequence of arrays, such as (x, y), from one array that is written as a list."""
    if isinstance(items, tuple) and (name is None or hasattr(items, "_fields")):
        has_arrays = True
    else:
        has_arrays = holds_arrays(items)
    if has_arrays and len(items) > MAX_FIELDS_IN_LIST and not hasattr(items, "_fields"):
        raise TypeError(
            f'"{name or "data"}" is a sequence of {len(items)} items, each of which would be read '
            "as a field; stack the samples into one array, or give the fields as a dictionary"
        )
    return has_arrays


def add(arrays: Arrays, name: str | None, value: Any) -> None:
    if (
        hasattr(value, "__array_struct__")
        and value.dtype.isbuiltin == 1
        and not value.dtype.hasobject
    ):
        arrays.append((name, value.__array_struct__))
    elif hasattr(value, "__dlpack__") and not hasattr(value, "__array_struct__"):
        arrays.append((name, dlpack_capsule(value)))
    elif isinstance(value, Mapping) or hasattr(value, "columns"):
        for key, item in value.items():
            add(arrays, joined(name, key), item)
    elif isinstance(value, tuple | list) and holds_fields(name, value):
        keys = getattr(value, "_fields", ("x", "y") if name is None else ())
        for index, item in enumerate(value):
            add(arrays, joined(name, keys[index] if index < len(keys) else index), item)
    elif value is not None:
        add_as_numpy(arrays, name, value)


def arrays_of(data: object) -> Arrays:
    """The items of a tuple are named x, y, 2, 3 and so on. Nested names are joined by dots."""
    arrays: Arrays = []
    add(arrays, None, data)
    return arrays
