"""Spells Python's arguments as the program's."""

import functools
import math
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, ParamSpec, TypedDict, TypeVar

from shardvet._option_table import OPTIONS

StrPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Paths = StrPath | Iterable[StrPath]
Pairs = list[tuple[bytes, bytes | None]]
# A size of None matches any size.
Shape = Sequence[int | None] | int | str
# A name such as "float32", or a dtype of NumPy or PyTorch.
DType = Any

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class Expectation(TypedDict, total=False):
    """The rules of `expect` for one array. An end of `range` may be None."""

    shape: Shape
    dtype: DType
    range: tuple[float | None, float | None] | str
    sum: float
    axis: Literal["last"]
    tol: float
    values: Sequence[float] | str
    mask: str
    nan: bool | Literal["allow", "deny"]
    per_record: bool


def path_list(paths: Paths) -> tuple[bytes, ...]:
    if isinstance(paths, str | bytes | os.PathLike):
        return (os.fsencode(paths),)
    return tuple(map(os.fsencode, paths))


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def spell(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, bytes | os.PathLike) else str(value)


def spell_shape(shape: Any) -> str:
    if not is_list(shape):
        return spell(shape)
    return "x".join("*" if size is None else spell(size) for size in shape) or "scalar"


def spell_dtype(dtype: object) -> str:
    return getattr(dtype, "__name__", spell(dtype)).removeprefix("torch.")


def spell_rule(name: str, value: Any) -> str:
    if name == "shape":
        value = spell_shape(value)
    elif name == "dtype":
        value = spell_dtype(value)
    elif name == "mask":
        return f"mask={spell(value)}"
    elif name == "values" and is_list(value):
        value = "/".join(map(spell, value))
    elif name == "range" and is_list(value):
        low, high = value
        value = (
            f"{'' if low in (None, -math.inf) else low}..{'' if high in (None, math.inf) else high}"
        )
    return f"{name.replace('_', '-')}={spell(value).lower()}"


def spell_expectation(name: object, rules: object) -> str:
    if isinstance(rules, Mapping):
        rules = ",".join(spell_rule(*rule) for rule in rules.items() if rule[1] is not None)
    if not isinstance(rules, str):
        raise ValueError(f'expect[{name!r}] must be a dictionary, such as {{"range": (0, 1)}}')
    return f"{spell(name)}:{rules}"


def spellings(name: str, value: Any) -> Sequence[str | None]:
    """Returns a value for each time that the option is given."""
    placeholder = OPTIONS[name][0] if name in OPTIONS else None
    if value is None or value is False:
        return []
    if value is True:
        return [None]
    if placeholder in ("SHAPE", "HxW"):
        return [spell_shape(value)]
    if placeholder == "TYPE":
        return [spell_dtype(value)]
    if isinstance(value, Mapping) and placeholder == "NAME:RULES":
        return [spell_expectation(*item) for item in value.items()]
    if isinstance(value, Mapping):
        return [",".join(f"{spell(key)}={spell(item)}" for key, item in value.items())]
    items = list(map(spell, value)) if is_list(value) else [spell(value)]
    return [",".join(items)] if placeholder == "LIST" else items


def option_pairs(options: Mapping[str, object]) -> Pairs:
    return [
        (name.replace("_", "-").encode(), None if spelling is None else os.fsencode(spelling))
        for name, value in options.items()
        if value is not None
        for spelling in spellings(name, value)
    ]


def refusal(function: Callable[..., object], name: str, known: Collection[str]) -> ValueError:
    import difflib

    owners = OPTIONS[name][1] if name in OPTIONS else ()
    if function.__name__ in owners:
        return ValueError(f"{name} cannot be used with {function.__module__}")
    if owners:
        advice = f"it is an option of {', '.join(owners)}"
    elif nearest := difflib.get_close_matches(name.lower(), known, 1, 0.7):
        advice = f"did you mean {nearest[0]}?"
    else:
        advice = "help() lists them"
    return ValueError(f"{function.__name__} has no option {name}; {advice}")


def vets_keywords(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Makes an unknown keyword raise ValueError with advice, and not TypeError.

    Another command's option is accepted if it is None or False, which leaves it out.
    """
    code = function.__code__
    known = frozenset(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])

    @functools.wraps(function)
    def vetted(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        for name in [name for name in keywords if name not in known]:
            value = keywords.pop(name)
            name = name.replace("-", "_")
            if name in known:
                keywords[name] = value
            elif name not in OPTIONS or not (value is None or value is False):
                raise refusal(function, name, known)
        return function(*arguments, **keywords)

    return vetted
