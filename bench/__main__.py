"""Prints shardvet beside its peers, with the worst ratios first. docs/speed.md gives the method."""

import argparse
import json
import os
import re
import sys
from pathlib import Path

from bench import table
from bench.cases import all_cases
from bench.commands import COMMANDS
from bench.dataset import bench_large
from bench.gpu import bench_gpu, bench_gpu_loader
from bench.harness import GB, Bench
from bench.inputs import Store
from bench.matrix import Matrix, chosen
from bench.measure import Program, empty
from bench.memory import bench_memory
from bench.rescue import bench_rescue
from bench.scale import bench_scale

# These are not in the matrix, and run only when --only names them.
PARTS = {
    "rescue": bench_rescue,
    "scale": bench_scale,
    "memory": bench_memory,
    "large": bench_large,
    "gpu": bench_gpu,
    "gpu-loader": bench_gpu_loader,
}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="NAME[,NAME]",
        help=f"formats, or inputs from the table's first column; commands: {', '.join(COMMANDS)}; "
        f"or parts that otherwise do not run: {', '.join(PARTS)}",
    )
    style = parser.add_mutually_exclusive_group()
    style.add_argument("--json", action="store_true", help="print the matrix as JSON")
    style.add_argument("--markdown", action="store_true", help="print the matrix as Markdown")
    parser.add_argument("--program", type=Path, default=Path("build/shardvet"))
    parser.add_argument(
        "--folder", type=Path, default=Path("build/bench"), help="keeps the inputs between runs"
    )
    parser.add_argument("--rounds", type=int, default=3, help="the most rounds of each step")
    parser.add_argument("--size", type=float, default=1, help="multiplies the size of the inputs")
    return parser


def machine() -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{cpu[1] if cpu else 'unknown CPU'}, {len(os.sched_getaffinity(0))} cores"


def print_matrix(rows: list[table.Row], arguments: argparse.Namespace) -> None:
    if arguments.json:
        print(json.dumps({"machine": machine(), "rows": [row.to_dict() for row in rows]}, indent=1))
    else:
        render = table.as_markdown if arguments.markdown else table.as_text
        print(f"{machine()}\n\n{render(rows)}")


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_args()
    program, folder = Program(arguments.program.resolve()), arguments.folder.resolve()
    only = {name for names in arguments.only for name in names.split(",")}
    parts, only = [name for name in PARTS if name in only], only - PARTS.keys()
    families = all_cases(program)
    names = {name for cases in families.values() for c in cases for name in (c.name, c.format)}
    corpus = Path(path).resolve() if (path := os.environ.get("SHARDVET_CORPUS")) else None
    if unknown := only - names - COMMANDS.keys():
        parser.error(f"--only {min(unknown)} is unknown. The inputs are {', '.join(sorted(names))}")
    if not any(chosen(families, only)):
        parser.error("none of those commands applies to those inputs")
    if parts and (arguments.json or arguments.markdown):
        parser.error(f"--only {parts[0]} prints plain text only")
    if arguments.rounds < 1 or arguments.size <= 0:
        parser.error("--rounds and --size must be more than 0")
    if corpus and not corpus.is_dir():
        parser.error(f"SHARDVET_CORPUS is {corpus}, which is no folder")

    rows = []
    if only or not parts:
        matrix = Matrix(Store(program, folder, corpus), arguments.rounds, arguments.size)
        rows = table.worst_first(matrix.run(families, only))
        print_matrix(rows, arguments)
    size = int(arguments.size * GB)
    bench = Bench(program, folder, arguments.rounds, size, 10 * size)
    for name in parts:
        empty(bench.outputs)
        PARTS[name](bench)
    return int(any(row.problem for row in rows))


if __name__ == "__main__":
    sys.exit(main())
