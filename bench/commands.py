"""What each command of the matrix runs, and what it is compared with."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

from bench import array_peers
from bench.inputs import Case, Peer
from bench.measure import Program
from bench.timing import Step

CAT = Peer("cat", partial(array_peers.tool, "cat"))


@dataclass(frozen=True)
class Comparison:
    command: str
    program: Step | None
    python: Step | None
    peer_name: str
    peer: tuple[Step, ...]  # Their costs are added.
    target: float | None = None
    cost: Literal["cpu", "wall", "written_bytes"] = "cpu"
    has_serial_share: bool = False
    # The target holds only for a run that takes this long.
    least_seconds: float = 0
    two_processes: Step | None = None
    # The disk may limit a run that writes, so it need only gain as much as two processes do.
    writes: bool = False

    @property
    def steps(self) -> list[Step]:
        return [s for s in (*self.peer, self.program, self.python, self.two_processes) if s]


def flags(options: Mapping[str, object]) -> list[str]:
    """Spells the Python package's options as the program's."""
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
    ]


@dataclass(frozen=True)
class Subject:
    """One case at one size. It makes the steps that read its input."""

    program: Program
    case: Case
    family: str
    source: Path
    small_source: Path
    scratch: Path

    @property
    def outputs(self) -> Path:
        return self.scratch / "outputs"

    @cached_property
    def records(self) -> int:
        """Finding this out also brings the input into the page cache."""
        return int(
            self.program.report("check", self.source, "--device=cpu", *flags(self.case.options))[
                "records"
            ]
        )

    @cached_property
    def shards(self) -> tuple[Path, int]:
        folder = self.scratch / "shards"
        options = [
            "--to=shards",
            "--device=cpu",
            *flags({**self.case.options, **self.case.convert_options}),
        ]
        return folder, self.program.report("convert", self.source, "-o", folder, *options)[
            "written"
        ]

    def job(self, command: str, *paths: Path, **options: object) -> tuple[Step, Step]:
        """The job through the program, and through Python. `paths` are the input and the output."""
        options = {
            "device": "cpu",
            "threads": 1,
            **(self.case.options if paths[0] == self.source else {}),
        } | options
        output = [f"--output={path}" for path in paths[1:]]
        arguments = [command, str(paths[0]), *output, *flags(options)]
        name = " ".join(arguments)

        def in_python() -> dict[str, Any]:
            package = self.program.package()
            try:
                return {
                    "records": getattr(package, command)(*paths, **options).raise_for_errors()[
                        "records"
                    ]
                }
            except package.Error as error:
                raise RuntimeError(error) from None

        return Step(name, partial(self.program.report, *arguments)), Step(
            f"Python {name}", in_python
        )

    def check(self, **options: object) -> tuple[Step, Step]:
        return self.job("check", self.source, **options)

    def clean(self, **options: object) -> tuple[Step, Step]:
        return self.job("clean", self.source, self.outputs / self.source.name, **options)

    def convert(self, output: str = "out", **options: object) -> tuple[Step, Step]:
        options = {"to": "shards", **self.case.convert_options, **options}
        return self.job("convert", self.source, self.outputs / output, **options)

    def epoch(self, **options: object) -> Step:
        folder, records = self.shards

        def run() -> dict[str, Any]:
            package = self.program.package()
            # Shards of a dataset with splits lie in one folder for each split.
            for manifest in folder.rglob("manifest.json"):
                try:
                    size = array_peers.BATCH_SIZE
                    with package.Loader(manifest.parent, size, threads=1, **options) as loader:
                        for _ in loader:
                            pass
                except package.Error as error:
                    raise RuntimeError(error) from None
            return {"records": records}

        return Step(f"epoch {options}", run)

    def peer(self, peer: Peer, source: Path | None = None) -> Step:
        path = source or (self.small_source if peer.is_slow else self.source)
        records = self.records
        return Step(
            f"{peer.name} {path}", lambda: {"records": peer.run(path, self.outputs) or records}
        )

    def beside(self, command: str, ours: tuple[Step | None, Step], peer: Peer) -> Comparison:
        steps = (self.peer(peer),)
        return Comparison(command, *ours, peer.name, steps, peer.target, has_serial_share=True)

    def check_and_copy(self, source: Path) -> tuple[Step, Step]:
        return self.check()[0], self.peer(Peer("cp", array_peers.copy), source)


def check(s: Subject) -> list[Comparison]:
    return [s.beside("check", s.check(), s.case.peers.get("check", CAT))]


def clean(s: Subject) -> list[Comparison]:
    peer = s.check_and_copy(s.source)
    return [Comparison("clean", *s.clean(), "check + cp", peer, 1 / 1.5, has_serial_share=True)]


def convert(s: Subject) -> list[Comparison]:
    name, peer = "check + cp of the shards", s.check_and_copy(s.shards[0])
    return [Comparison("convert", *s.convert(), name, peer, has_serial_share=True)]


def shard_check(s: Subject) -> list[Comparison]:
    ours = s.job("check", s.shards[0])
    return [Comparison("shard-check", *ours, "check of the source", s.check()[:1], 0.5)]


def loader(command: str, shuffle: bool, s: Subject) -> list[Comparison]:
    folder, records = s.shards
    peer = Peer("NumPy's mmap", partial(array_peers.mapped_epoch, shuffle, records))
    step = replace(s.peer(peer, folder), name=f"mmap {shuffle}")
    target = 0.7 if s.family == "arrays" else None
    return [Comparison(command, None, s.epoch(shuffle=shuffle), peer.name, (step,), target)]


def features(command: str, entering_king: bool, s: Subject) -> list[Comparison]:
    ours = (None, s.epoch(shuffle=True, features="dlshogi", entering_king=entering_king))
    return [replace(s.beside(command, ours, s.case.peers["features"]), has_serial_share=False)]


def in_memory(s: Subject) -> list[Comparison]:
    def check_array(x: Any, y: Any) -> None:
        s.program.package().check((x, y), classes=10, threads=1).raise_for_errors()

    return [beside_numpy("in-memory", s, lambda batches: check_array(*batches[0]), None)]


def guard(s: Subject) -> list[Comparison]:
    def run(batches: array_peers.Batches) -> None:
        for _ in s.program.package().guard(batches, classes=10, threads=1):
            pass

    return [replace(beside_numpy("guard", s, run, array_peers.GUARDED_ROWS), target=1)]


def beside_numpy(
    command: str, s: Subject, ours: Callable[[array_peers.Batches], None], rows: int | None
) -> Comparison:
    batches = array_peers.batches_in_memory(s.source, rows)
    records = sum(len(y) for _, y in batches)

    def step(name: str, work: Callable[[array_peers.Batches], None]) -> Step:
        def run() -> dict[str, Any]:
            work(batches)
            return {"records": records}

        return Step(f"{name} {command}", run)

    peer = step("NumPy", array_peers.check_batches)
    return Comparison(command, None, step("Python", ours), "isfinite, min and max", (peer,))


def detect(s: Subject) -> list[Comparison]:
    """Detection takes under a fifth of the run if the ratio is over 0.8."""
    told = s.check(format=s.case.format)[:1]
    return [Comparison("detect", *s.check(), "check --format", told, 0.8, least_seconds=0.05)]


def resize(s: Subject) -> list[Comparison]:
    return [s.beside("resize", s.convert(), s.case.peers["resize"])]


def write_gz(s: Subject) -> list[Comparison]:
    ours = s.job("clean", s.source, s.outputs / f"{s.source.name}.gz")
    gzip = Peer("gzip -6", partial(array_peers.compress, "gzip -6 -c"), 4)
    igzip = Peer("igzip -3", partial(array_peers.compress, "igzip -3 -c"))
    speeds = [replace(s.beside("write-gz", ours, p), has_serial_share=False) for p in (gzip, igzip)]
    size = replace(speeds[0], command="write-gz, size", cost="written_bytes", target=1 / 1.05)
    return [*speeds, size]


def dedupe(s: Subject) -> list[Comparison]:
    ours = s.clean(dedupe=True, max_bad="100%")
    if "dedupe" in s.case.peers:
        return [s.beside("dedupe", ours, s.case.peers["dedupe"])]
    return [Comparison("dedupe", *ours, "plain clean", s.clean()[:1], has_serial_share=True)]


def near(s: Subject) -> list[Comparison]:
    ours = s.check(dedupe=True, near=True)
    return [s.beside("near", ours, s.case.peers["near"])]


def convert_with(option: str, value: object, s: Subject) -> list[Comparison]:
    ours = s.convert("out", **{option: value})
    return [Comparison(option, *ours, "plain convert", s.convert()[:1], has_serial_share=True)]


def targets(command: str, options: Mapping[str, object], s: Subject) -> list[Comparison]:
    return [s.beside(command, s.convert("out", **options), s.case.peers[command])]


def together(*steps: Step) -> Step:
    def run() -> dict[str, Any]:
        with ThreadPoolExecutor(len(steps)) as pool:
            return {"records": sum(pool.map(lambda step: step.run()["records"], steps))}

    return Step(" & ".join(step.name for step in steps), run)


def threads(s: Subject) -> list[Comparison]:
    def scaling(name: str, one: Step, two: Step, other: Step) -> Comparison:
        comparison = Comparison(f"threads, {name}", two, None, "one thread", (one,), 1.75, "wall")
        return replace(comparison, two_processes=together(one, other), writes=name == "convert")

    return [
        scaling("check", s.check()[0], s.check(threads=2)[0], s.check()[0]),
        scaling("convert", s.convert()[0], s.convert(threads=2)[0], s.convert("other")[0]),
    ]


COMMANDS: dict[str, Callable[[Subject], list[Comparison]]] = {
    "check": check,
    "clean": clean,
    "convert": convert,
    "shard-check": shard_check,
    "loader": partial(loader, "loader", False),
    "detect": detect,
    "loader-shuffle": partial(loader, "loader-shuffle", True),
    "features": partial(features, "features", False),
    "in-memory": in_memory,
    "guard": guard,
    "resize": resize,
    "write-gz": write_gz,
    "dedupe": dedupe,
    "near": near,
    "shuffle": partial(convert_with, "shuffle", True),
    "split": partial(convert_with, "split", "train=0.9,val=0.1"),
    "average": partial(targets, "average", {"dedupe": "average"}),
    "fit-scores": partial(targets, "fit-scores", {"fit_scores": True}),
    "entering-king": partial(features, "entering-king", True),
    "threads": threads,
}
