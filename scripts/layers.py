"""Checks that every #include points to the same layer or to an earlier one."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# A file belongs to the layer of its folder. A single file is listed apart from
# its folder where its job is to name the parts that come before it.
LAYERS = """
    include/
    base/

    kernels/simd/
    kernels/cuda/
    kernels/
    kernels/rules/
    kernels/rules.c
    kernels/numeric/
    kernels/pixels/
    kernels/shogi/
    kernels/chess/
    kernels/lc0/
    kernels/go/
    kernels/cuda/absent.c

    formats/io/
    formats/io/archives/
    formats/codecs/
    formats/
    formats/common/
    formats/shards/
    formats/games/
    formats/shogi/
    formats/shogi/positions/
    formats/shogi/games/
    formats/shogi/convert/
    formats/shogi/family.c
    formats/chess/
    formats/chess/stockfish/
    formats/chess/bullet/
    formats/chess/games/
    formats/chess/conversion.c
    formats/chess/family.c
    formats/chess/lc0/
    formats/arrays/schema/
    formats/arrays/
    formats/arrays/roles/
    formats/arrays/convert/
    formats/arrays/steps/
    formats/arrays/family.c
    formats/arrays/samples/
    formats/arrays/npy/
    formats/arrays/csv/
    formats/arrays/cifar/
    formats/arrays/tfrecord/
    formats/arrays/export/
    formats/arrays/webdataset/
    formats/arrays/hdf5/
    formats/arrays/hub/
    formats/arrays/arrow/
    formats/arrays/json/
    formats/arrays/layouts/
    formats/arrays/annotations/
    formats/go/
    formats/registry.c
    formats/detect.c

    src/options/
    src/job/
    src/discover/
    src/results/
    src/dataset/
    src/output/
    src/baseline/
    src/pipeline/
    src/report/html/
    src/report/
    src/doctor/
    src/loader/
    src/commands/
    src/cli/
    src/cli/manual/

    python/native/
    plugins/arrow/
    plugins/hdf5/
""".split()  # noqa: SIM905


def layer_of(path: str) -> str | None:
    """A new folder has no layer until it is listed."""
    folder = f"{Path(path).parent}/"
    return path if path in LAYERS else folder if folder in LAYERS else None


def problems_of(path: str) -> list[str]:
    own = layer_of(path)
    if own is None:
        return [f"{path}: its folder is not among the layers of scripts/layers.py"]
    included = re.findall(r'^#include "([^"]+/[^"]+)"', (ROOT / path).read_text(), re.MULTILINE)
    return [
        f"{path}: it includes {other}, which is in a later layer than {own}"
        for other in included
        if (layer := layer_of(other)) is None or LAYERS.index(layer) > LAYERS.index(own)
    ]


def main() -> int:
    tops = sorted({layer.split("/")[0] for layer in LAYERS})
    paths = sorted(p for top in tops for p in (ROOT / top).rglob("*.*"))
    sources = [str(p.relative_to(ROOT)) for p in paths if p.suffix in (".c", ".h", ".cu", ".cpp")]
    problems = [problem for path in sources for problem in problems_of(path)]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
