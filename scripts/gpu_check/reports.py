"""Usage: reports PROGRAM WORK [DATA...]

Checks real and damaged data on the CPU and on the GPU, and fails if any result differs.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from scripts.gpu_check.programs import ROOT

DATA = ROOT / "tests/data"
# The GPU checks these itself, so a run that stays on the CPU compares nothing.
REAL_FILES = [
    *(DATA / name for name in ("games.hcpe", "rules.hcpe", "handicap.hcpe", "games.psv")),
    *(DATA / name for name in ("ordinary_nnue.psv", "gen_d3.bin")),
    ROOT / "samples/selfplay.hcpe",
]
DAMAGED_SIZE = 8 << 20  # More than two of the GPU's batches.
BYTES_FOR_A_FLIP = 2000


def run(program: str, *arguments: object) -> dict[str, Any]:
    command = [program, *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"{' '.join(command)} ended with {done.returncode}: {done.stderr.decode()}")
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def damaged_files(program: str, folder: Path) -> list[Path]:
    rng = np.random.default_rng(1)
    sources = [DATA / name for name in ("games.hcpe", "games.psv", "gen_d3.bin")]
    for source, name in ((sources[0], "sound.hcp"), (sources[2], "sound.bf")):
        run(program, "convert", source, "-o", folder / name)
        sources.append(folder / name)
    files = [folder / f"damaged{source.suffix}" for source in sources]
    for source, file in zip(sources, files, strict=True):
        content = np.tile(np.fromfile(source, np.uint8), DAMAGED_SIZE // source.stat().st_size)
        places = rng.integers(len(content), size=len(content) // BYTES_FOR_A_FLIP)
        content[places] ^= 1 << rng.integers(8, size=len(places), dtype=np.uint8)
        content.tofile(file)

    sound = sources[0].read_bytes()
    (folder / "torn.hcpe").write_bytes(sound * 20 + b"torn" + sound * 30)
    half, single, double = (rng.normal(size=(3000, 200)).astype(t) for t in ("f2", "f4", "f8"))
    half[7, 0], single[1500, 3], double[2999, 199] = np.inf, np.nan, -np.inf
    np.savez(folder / "damaged.npz", half=half, single=single, double=double)
    return [*files, folder / "torn.hcpe", folder / "damaged.npz"]


def results_on(program: str, device: str, data: Path, output: Path | None) -> tuple[Any, Any]:
    """Returns the report's `run`, and all that must not depend on the device."""
    report = run(program, "check", data, "--device", device)
    circumstances = report.pop("run")
    if not output:
        return circumstances, report
    findings = output.with_name("findings.jsonl")
    options = ("--device", device, "--max-bad", "100%", "--findings", findings, "--force")
    run(program, "clean", data, "-o", output, *options)
    return circumstances, (report, findings.read_bytes(), output.read_bytes())


def main() -> None:
    program, work, *more = sys.argv[1:]
    folder = Path(work, "reports")
    folder.mkdir()
    damaged = damaged_files(program, folder)
    problems, on_gpu_count = [], 0
    inputs = [*REAL_FILES, *damaged, *map(Path, more)]
    for data in inputs:
        output = folder / f"clean{data.suffix}" if data in damaged else None
        _, expected = results_on(program, "cpu", data, output)
        circumstances, found = results_on(program, "cuda", data, output)
        on_gpu_count += circumstances["device"] == "cuda"
        if found != expected:
            problems.append(f"{data}: the results differ")
        if circumstances["device"] != "cuda" and data in REAL_FILES + damaged:
            problems.append(f"{data}: the GPU was not used")
        if data in damaged and expected[0]["verdict"] != "fail":
            problems.append(f"{data}: the damage was not found")
        problems += [f"{data}: {warning}" for warning in circumstances["warnings"]]
    print(
        f"Of {len(inputs)} inputs, {len(damaged)} were damaged. The GPU worked on {on_gpu_count}."
    )
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
