"""Writes the Python functions that take the program's options, from the C table of options.

Usage, after a build: python -m scripts.python_signatures build/options.jsonl
"""

import json
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent.parent / "python/shardvet"
Option = dict[str, Any]

# The type of one value, by the placeholder that --help shows. Any other placeholder means a string.
TYPES = {
    "N": "int",
    "V": "int",
    "N|P%": "int | str",
    "SIZE": "int | str",
    "NAME|INDEX": "str | int",
    "FILE": "StrPath",
    "DIR": "StrPath",
    "PATH": "StrPath",
    "SHAPE": "Shape",
    "HxW": "Shape",
    "TYPE": "DType",
    "LIST": "str | int",
    "SHARES": "Mapping[str, float | str] | str",
    "nchw|nhwc": 'Literal["nchw", "nhwc"]',
}
# A dictionary can stand for all repetitions of these.
DICTIONARIES = {
    "NAME=VALUE": "Mapping[str, float | str]",
    "NAME:RULES": "Mapping[str, Expectation | str]",
}
EXAMPLES = {
    "SHAPE": "(28, 28)",
    "HxW": "(224, 224)",
    "SHARES": '{"train": 0.98, "val": 0.02}',
    "N|P%": '10 or "1%"',
    "NAME=VALUE": '{"scores": "off"}',
    "NAME:RULES": '{"policy": {"shape": (362,), "range": (0, 1), "sum": 1}}',
}
OUTCOMES = (
    "A wrong option raises ValueError, and a job that cannot be done raises Error. Bad data gives "
    "a report that is false."
)


@dataclass(frozen=True)
class Function:
    """`call` is the body, which gets all the arguments by name."""

    name: str
    command: str  # The function takes this command's options, apart from `refused`.
    parameters: tuple[str, ...]
    summary: str
    call: str
    keywords: tuple[str, ...] = ("progress",)
    refused: tuple[str, ...] = ()
    only: tuple[str, ...] = ()  # If this is not empty, the function takes no other options.
    returns: str = "Report"
    outcomes: str = OUTCOMES


# The type and the description of each keyword that is not one of the program's options.
KEYWORDS = {
    "progress": (
        "ProgressChoice",
        "A function that gets a `Progress` about ten times a second, or False for no progress. "
        "Default: a long job shows a bar in a terminal or a notebook.",
    ),
    "skip": (
        "bool | None",
        "Leave a bad batch out with a warning, and raise only if an epoch has no good batch.",
    ),
    "client": ("Client | None", "The cluster. Default: the current client."),
    "parts": ("int | None", "The number of parts. Default: one for each thread of the cluster."),
}
PATHS, OUTPUT, ANY_OUTPUT = "paths: Paths", "output: StrPath", "output: StrPath | None = None"


def command(name: str, summary: str, *parameters: str) -> Function:
    return Function(name, name, parameters, summary, f"run_command({name!r}, **locals())")


def on_dask(name: str, summary: str, *parameters: str) -> Function:
    keywords, refused = ("client", "parts", "progress"), ("findings", "rejects", "part", "resume")
    return Function(name, name, parameters, summary, f"run_{name}(**locals())", keywords, refused)


GUARD = Function(
    "guard",
    "check",
    ("loader: Iterable[Batch]",),
    "Yields the loader's batches unchanged, after checking each.",
    "run_guard(**locals())",
    keywords=("skip",),
    only=(
        *("classes", "class-names", "ignore-label", "label", "data", "id", "shape", "expect"),
        *("ignore", "warn", "deny", "config", "threads"),
    ),
    returns="Guard[Batch]",
    outcomes="It raises DataError instead of yielding a bad batch.",
)

# Each module has a docstring, imports and functions. ruff removes the imports that are not used.
MODULES = {
    "_commands.py": (
        "The program's commands.",
        "from shardvet._guard import Batch, Guard, run_guard\n"
        "from shardvet._memory import Data\nfrom shardvet._run import run_command",
        [
            command("check", "Reads files or arrays, and changes nothing.", "paths: Paths | Data"),
            GUARD,
            command("clean", "Writes the good records in their own format.", PATHS, OUTPUT),
            command(
                "convert",
                "Writes the good records as shards, or in the format of `to` or of the extension.",
                PATHS,
                OUTPUT,
            ),
            command(
                "init",
                "If the data passes, writes a config (by default shardvet.ini) and a baseline.",
                PATHS,
                ANY_OUTPUT,
            ),
            command(
                "merge",
                "Joins the JSON reports or the shard folders of jobs that had the option `part`.",
                "parts: Paths",
                ANY_OUTPUT,
            ),
        ],
    ),
    "dask.py": (
        "Runs the parts of a job on a Dask cluster, and merges them.\n\nThe workers need shardvet "
        "too, and must see the inputs and the output's folder at the same paths.\n",
        "from shardvet._dask import Client, run_check, run_convert\n\n"
        '__all__ = ["check", "convert"]',
        [
            on_dask("check", "Does what shardvet.check does, on a cluster.", PATHS),
            on_dask(
                "convert",
                "Converts to shards. The parts lie in a temporary folder beside the output.",
                PATHS,
                OUTPUT,
            ),
        ],
    ),
}
NOTICE = "# Made by scripts/python_signatures.py from the tables in src/options/. Do not edit.\n"
IMPORTS = """
from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal

from shardvet._options import DType, Expectation, Paths, Shape, StrPath, vets_keywords
from shardvet._progress import ProgressChoice
from shardvet._report import Report
"""


def keyword(name: str) -> str:
    return name.replace("-", "_")


def annotation(option: Option) -> str:
    placeholder = option["placeholder"]
    if not placeholder:
        return "bool | str | None" if option["may_have_value"] else "bool | None"
    one = TYPES.get(placeholder, "str")
    several = f"Iterable[{one}]" if option["repeats"] else None
    return " | ".join(filter(None, [DICTIONARIES.get(placeholder), one, several, "None"]))


def description(option: Option) -> str:
    """Returns the text of --help, with options spelled as keywords."""
    text = re.sub(r"`?--([\w-]+)(?:=| (?=\w+`))(\w+)`?", r'--\1="\2"', option["help"])
    text = re.sub(r'--([\w-]+)(="\w+")?', lambda flag: f"`{keyword(flag[1])}{flag[2] or ''}`", text)
    text = text.replace("OUT's", "the output's").replace("Flags", "Keywords")
    example = EXAMPLES.get(option["placeholder"])
    return f"{text} In Python: {example}." if example else text


def paragraph(text: str, first: int, later: int) -> str:
    return textwrap.fill(
        text, 100, initial_indent=" " * first, subsequent_indent=" " * later, break_on_hyphens=False
    )


def definition(function: Function, options: list[Option]) -> str:
    keywords = {name: KEYWORDS[name] for name in function.keywords} | {
        keyword(option["name"]): (annotation(option), description(option))
        for option in options
        if function.command in option["commands"]
        and option["name"] not in function.refused
        and option["name"] in (function.only or [option["name"]])
    }
    parameters = [f"{name}: {kind} = None" for name, (kind, _) in keywords.items()]
    entries = [paragraph(f"{name}: {text}", 8, 12) for name, (_, text) in keywords.items()]
    return "\n".join(
        [
            "\n@vets_keywords",
            f"def {function.name}({', '.join([*function.parameters, '*', *parameters])},",
            f") -> {function.returns}:",
            f'    """{function.summary}\n\n{paragraph(function.outcomes, 4, 4)}\n\n    Args:',
            *entries,
            f'    """\n    return {function.call}\n',
        ]
    )


def option_table(options: list[Option]) -> str:
    rows = {
        keyword(option["name"]): (option["placeholder"], tuple(option["commands"]))
        for option in options
    }
    filters = tuple(option["name"] for option in options if option["filters"])
    return (
        f'"""What Python needs to know of the program\'s options."""\n\n{NOTICE}\n'
        "# The placeholder that --help shows, and the commands, for each keyword.\n"
        f"OPTIONS: dict[str, tuple[str | None, tuple[str, ...]]] = {rows}\n"
        f"# These options ask for good records to be left out.\nFILTERS = {filters}\n"
    )


def tidied(name: str, source: str) -> str:
    for action in (["format"], ["check", "--fix-only", "--select=F401,I"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *action, "-q", f"--stdin-filename={PACKAGE / name}"]
        source = subprocess.check_output(ruff, input=source, text=True, cwd=PACKAGE.parent.parent)
    return source


def sources(table: Path) -> dict[Path, str]:
    options = [json.loads(line) for line in table.read_text().splitlines()]
    texts = {"_option_table.py": option_table(options)}
    for name, (docstring, imports, functions) in MODULES.items():
        definitions = "".join(definition(function, options) for function in functions)
        texts[name] = f'"""{docstring}"""\n\n{NOTICE}{IMPORTS}{imports}\n{definitions}'
    return {PACKAGE / name: tidied(name, text) for name, text in texts.items()}


if __name__ == "__main__":
    for path, source in sources(Path(sys.argv[1])).items():
        path.write_text(source)
