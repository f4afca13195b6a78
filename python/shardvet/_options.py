"""Spells Python's arguments as the program's."""

import os
from collections.abc import Iterable, Mapping

StrPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Paths = StrPath | Iterable[StrPath]

SIZES = ("shape", "resize")
COMMA_LISTS = ("endings", "columns")

# The library passes over what a command has no use for, where the program refuses it.
OF_MERGE = {
    "baseline",
    "config",
    "drift",
    "force",
    "html",
    "junit",
    "max-bad",
    "min-records",
    "threads",
}
NOT_OF_CONVERT = {"features", "member", "python", "rank", "targets", "time-limit", "world-size"}
NOT_OF_CLEAN = NOT_OF_CONVERT | {"all-plies", "dtype", "fit", "layout", "normalize", "resize", "to"}
NOT_OF_CHECK = NOT_OF_CLEAN | {
    "resume",
    "sample",
    "seed",
    "shard-records",
    "shard-size",
    "shuffle",
    "skip-existing",
    "split",
}
NOT_OF_INIT = NOT_OF_CHECK | {"baseline", "config", "findings", "html", "junit", "part", "rejects"}
NOT_OF = {
    "check": NOT_OF_CHECK,
    "clean": NOT_OF_CLEAN,
    "convert": NOT_OF_CONVERT,
    "init": NOT_OF_INIT,
}


def path_list(paths: Paths) -> tuple[bytes, ...]:
    if isinstance(paths, str | bytes | os.PathLike):
        return (os.fsencode(paths),)
    return tuple(map(os.fsencode, paths))


def spell(value: object) -> bytes:
    return os.fsencode(value if isinstance(value, bytes | os.PathLike) else str(value))


def spellings(name: str, value: object) -> list[bytes | None]:
    """One for each time that the option is given."""
    if value is None or value is False:
        return []
    if value is True:
        return [None]
    if isinstance(value, Mapping):
        return [b",".join(spell(key) + b"=" + spell(item) for key, item in value.items())]
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return [spell(value)]
    if name in SIZES + COMMA_LISTS:
        return [(b"x" if name in SIZES else b",").join(map(spell, value))]
    return [spell(item) for item in value]


def option_pairs(options: Mapping[str, object]) -> list[tuple[bytes, bytes | None]]:
    return [
        (name.replace("_", "-").encode(), spelling)
        for name, value in options.items()
        for spelling in spellings(name, value)
    ]


def command_pairs(command: str, options: Mapping[str, object]) -> list[tuple[bytes, bytes | None]]:
    pairs = option_pairs(options)
    for name in (name.decode() for name, _ in pairs):
        if name not in OF_MERGE if command == "merge" else name in NOT_OF[command]:
            raise ValueError(f"{command} has no option --{name}")
    return pairs
