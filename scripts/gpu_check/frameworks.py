"""Usage: frameworks CHECK WORK [DEVICE]

Feeds the loader's batches to one framework, and compares what it computes from them with what NumPy
computes from the CPU's batches. The GPU is kept behind the host, and every batch is dropped while
work on it is still queued. So memory that the loader reuses too early gives a wrong result.
With the DEVICE cpu, only this program's own logic is tried.
"""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shardvet

from scripts.gpu_check.programs import ROOT
from scripts.gpu_check.steps import cannot_run

Batch = dict[str, Any]
# Whole numbers this small add up exactly in float32, in any order.
WEIGHTS = np.random.default_rng(1).integers(1, 256, 62 * 81).astype(np.float32)


def summarise(tensors: Batch, weights: Any, matrix: Any) -> list[Any]:
    """Works in every framework. The product of matrices delays all that follows it."""
    zero = (matrix @ matrix).sum()
    planes = [tensors[name].reshape(len(tensors[name]), -1) for name in ("features1", "features2")]
    sums = [((rows + zero) * weights[: rows.shape[1]]).sum(1) for rows in planes]
    return sums + [tensors[name] + zero for name in ("label", "known", "result", "value")]


@dataclass(frozen=True)
class Trial:
    shards: Path
    device: str

    def loader(self, device: str | None = None) -> shardvet.Loader:
        """With two threads it has few buffers, and so reuses each many times."""
        return shardvet.Loader(
            self.shards, 64, device or self.device, shuffle=True, features="dlshogi", threads=2
        )

    def matrix(self) -> Any:
        return np.zeros((4096, 4096) if self.device == "cuda" else (2, 2), np.float32)

    def compare(
        self,
        title: str,
        take: Callable[[Any], Any],
        compute: Callable[[Batch], list[Any]],
        to_numpy: Callable[[Any], Any],
        batches: Iterable[Batch] | None = None,
    ) -> None:
        found = [
            compute({name: take(tensor) for name, tensor in batch.items()})
            for batch in (self.loader() if batches is None else batches)
        ]
        for index, (arrays, batch) in enumerate(zip(found, self.loader("cpu"), strict=True)):
            expected = summarise(batch, WEIGHTS, np.zeros((1, 1), np.float32))
            if not all(map(np.array_equal, map(to_numpy, arrays), expected)):
                sys.exit(f"{title}: batch {index} differs from the CPU's")
        print(f"{title}: {len(found)} batches agree")


def check_numpy(trial: Trial) -> None:
    if np.lib.NumpyVersion(np.__version__) < "2.1.0":
        cannot_run("NumPy takes tensors from a GPU only from version 2.1 on")
    trial.compare(
        "copied to the host",
        lambda tensor: np.from_dlpack(tensor, device="cpu"),
        lambda tensors: summarise(tensors, WEIGHTS, np.zeros((1, 1), np.float32)),
        np.asarray,
    )


def torch_inputs(trial: Trial) -> tuple[Any, Any]:
    import torch

    if trial.device == "cuda" and not torch.cuda.is_available():
        cannot_run(f"PyTorch {torch.__version__} finds no GPU")
    weights, matrix = (torch.tensor(a, device=trial.device) for a in (WEIGHTS, trial.matrix()))
    return weights, matrix


def from_torch(tensor: Any) -> Any:
    return tensor.cpu().numpy()


def captured_in_mid_epoch(trial: Trial) -> Iterable[Batch]:
    """Takes the batches in tens during captures, which keeps the loader's workers busy."""
    import torch

    counter = torch.zeros(1, device="cuda")
    loader = trial.loader()
    epoch = iter(loader)
    for start in range(0, len(loader), 10):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            counter += 1
            taken = [next(epoch) for _ in range(min(10, len(loader) - start))]
        graph.replay()
        while taken:
            yield taken.pop(0)


def check_guard(matrix: Any) -> None:
    """The bad label is written late and on a side stream, so the guard must wait for it."""
    import torch

    def batches() -> Iterable[tuple[Any, Any]]:
        for number in range(6):
            labels = torch.arange(1024, device="cuda") % 10
            labels[7] += (matrix @ matrix).sum().long() + 10 * (number == 4)
            yield torch.rand(1024, 3, 8, 8, device="cuda"), labels

    guarded = shardvet.guard(batches(), classes=10, skip=True)
    with torch.cuda.stream(torch.cuda.Stream()):
        if (len(list(guarded)), guarded.skipped) != (5, 1):
            sys.exit("the guard did not skip exactly the bad batch")
    print("guard: it found the bad label")


def check_torch(trial: Trial) -> None:
    import torch

    weights, matrix = torch_inputs(trial)

    def compute(tensors: Batch) -> list[Any]:
        return summarise(tensors, weights, matrix)

    def take_copy(tensor: Any) -> Any:
        return torch.from_dlpack(tensor.__dlpack__(copy=True))

    trial.compare("default stream", torch.from_dlpack, compute, from_torch)
    trial.compare("copy=True", take_copy, compute, from_torch)
    if trial.device != "cuda":
        return
    with torch.cuda.stream(torch.cuda.Stream()):
        trial.compare("side stream", torch.from_dlpack, compute, from_torch)
    batches = captured_in_mid_epoch(trial)
    trial.compare("graph capture", torch.from_dlpack, compute, from_torch, batches)

    check_guard(matrix)
    last = torch.cuda.device_count() - 1
    torch.cuda.set_device(last)
    taken = torch.from_dlpack(next(iter(trial.loader()))["label"])
    shardvet.check(ROOT / "tests/data/games.hcpe", device="cuda:0")
    if (taken.device.index, torch.cuda.current_device()) != (last, last):
        sys.exit(f"GPU {last} was the current device, and was not used or did not stay so")
    print("current device: " + ("kept" if last > 0 else "not tried, as there is only one GPU"))


def check_torch_compile(trial: Trial) -> None:
    """This mode captures CUDA graphs, and does so again for the short batch that ends an epoch."""
    import torch

    weights, matrix = torch_inputs(trial)
    compiled = torch.compile(summarise, mode="reduce-overhead", dynamic=False, fullgraph=True)

    def compute(tensors: Batch) -> list[Any]:
        torch.compiler.cudagraph_mark_step_begin()
        return [tensor.clone() for tensor in compiled(tensors, weights, matrix)]

    for title in ("while it compiles", "once it is compiled"):
        trial.compare(title, torch.from_dlpack, compute, from_torch)


def check_cupy(trial: Trial) -> None:
    import cupy

    if not cupy.is_available():
        cannot_run(f"CuPy {cupy.__version__} finds no GPU")
    weights, matrix = cupy.asarray(WEIGHTS), cupy.asarray(trial.matrix())
    cupy.cuda.Device().synchronize()

    def compute(tensors: Batch) -> list[Any]:
        return summarise(tensors, weights, matrix)

    trial.compare("default stream", cupy.from_dlpack, compute, cupy.asnumpy)
    with cupy.cuda.Stream(non_blocking=True):
        trial.compare("side stream", cupy.from_dlpack, compute, cupy.asnumpy)


def check_jax(trial: Trial) -> None:
    import jax

    if trial.device == "cuda" and jax.default_backend() != "gpu":
        cannot_run(f"JAX {jax.__version__} finds no GPU")
    weights, matrix = jax.numpy.asarray(WEIGHTS), jax.numpy.asarray(trial.matrix())
    for title, function in (("eager", summarise), ("jit", jax.jit(summarise))):
        compute = partial(function, weights=weights, matrix=matrix)
        trial.compare(title, jax.dlpack.from_dlpack, compute, np.asarray)


CHECKS = {
    "numpy": check_numpy,
    "torch": check_torch,
    "torch-compile": check_torch_compile,
    "cupy": check_cupy,
    "jax": check_jax,
}


def main() -> None:
    check, work, *device = sys.argv[1:]
    shards = Path(work, f"shards-for-{check}")
    shardvet.convert(ROOT / "tests/data/games.hcpe", shards).raise_for_errors()
    CHECKS[check](Trial(shards, device[0] if device else "cuda"))


if __name__ == "__main__":
    main()
