"""check and the loader on a GPU. scripts/gpu-check runs these too, on hosts that lack cshogi."""

import os
import resource
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.harness import GB, MB, Bench, judged
from bench.measure import Program, Work, best_rates

TEST_DATA = Path(__file__).resolve().parents[1] / "tests/data"
# Each file is made from a small one. The host's work does not depend on which records it has.
HOST_INPUTS = {
    "hcpe": ("games.hcpe", ".hcpe"),
    "psv": ("games.psv", ".psv"),
    "chess-bin": ("gen_d3.bin", ".bin"),
    "bullet": ("gen_d3.bin", ".bf"),
}
GPU_BATCH_BYTES = 3584 << 10
MOST_HOST_TIME = 1.5


def cpu_seconds(work: Callable[[], object]) -> float:
    """The CPU time that this process and its children spend on `work`."""

    def spent() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = spent()
    work()
    return spent() - start


def read_in_batches(path: Path) -> None:
    buffer = bytearray(GPU_BATCH_BYTES)
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass


def repeated_input(bench: Bench, name: str) -> Path:
    source, extension = HOST_INPUTS[name]
    path = bench.folder / f"host{extension}"
    bench.shardvet.work("convert", TEST_DATA / source, "-o", path, "--force")()
    records = path.read_bytes()
    piece = records * (min(bench.size, 64 * MB) // len(records) + 1)
    with path.open("wb") as file:
        for _ in range(max(1, round(bench.size / len(piece)))):
            file.write(piece)
    return path


def time_host(bench: Bench, simulated: Program) -> None:
    """The simulated runtime drops its kernels and copies, which leaves the host's own work."""
    print("\ncheck with a GPU that costs nothing, one thread, CPU seconds")
    run = partial(
        subprocess.run,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"SIMULATED_NO_WORK": "1"},
        check=True,
    )
    for name in HOST_INPUTS:
        path = repeated_input(bench, name)
        works: dict[str, Callable[[], object]] = {
            "cat": partial(run, ["cat", path]),
            "read": partial(read_in_batches, path),
            "check": partial(
                run, simulated.command("check", path, "--device", "cuda", "--threads", 1)
            ),
        }
        rounds = [list(map(cpu_seconds, works.values())) for _ in range(bench.rounds)]
        cat, read, check = map(min, zip(*rounds, strict=True))
        path.unlink()
        ratio = check / min(cat, read)
        print(
            f"  {name:<10} cat {cat:.3f}   read {read:.3f}   check {check:.3f}{ratio:7.2f}x"
            + judged(f"at most {MOST_HOST_TIME}x", ratio <= MOST_HOST_TIME),
            flush=True,
        )


def time_check(bench: Bench) -> None:
    print("\ncheck by device, all threads, seconds with start-up (H100 target at 8 GB: 1.0)")
    for size in (bench.size // 1000, bench.size // 10, bench.size, 8 * bench.size):
        source = bench.hcpe(size)
        # auto does not follow cuda, after which the GPU still counts as busy for a moment.
        works = {
            device: bench.shardvet.work("check", source, "--device", device)
            for device in ("cuda", "cpu", "auto")
        }
        records = works["cpu"]()
        rates = best_rates(works, bench.rounds, bench.outputs)
        times = "".join(f"{device:>7} {records / rate:.3f}" for device, rate in rates.items())
        verdict = judged("auto within 15%", 1.15 * rates["auto"] >= max(rates.values()))
        print(f"  {size / GB:6g} GB{times}{verdict}", flush=True)


def time_features(bench: Bench) -> None:
    folder = bench.shards(2 * bench.size)
    epoch = bench.epoch(folder, 4096, device="cuda", shuffle=True, features="dlshogi", memory="8G")
    rate = best_rates({"loader": epoch}, bench.rounds, bench.outputs)["loader"]
    print(f"\ndlshogi's features on the device: {rate / 1e6:.1f} M/s{judged('20', rate >= 20e6)}")


def load_with_safetensors(folder: Path) -> int:
    import torch
    from safetensors.torch import load_file

    files = sorted(folder.glob("*.safetensors"))
    records = sum(len(load_file(file, device="cuda")["label"]) for file in files)
    torch.cuda.synchronize()
    return records


def time_plain_shards(bench: Bench) -> None:
    folder = bench.shards(2 * bench.size)
    works: dict[str, Work] = {
        "safetensors.torch.load_file": partial(load_with_safetensors, folder),
        "loader": bench.epoch(folder, 65536, device="cuda"),
    }
    size = sum(file.stat().st_size for file in folder.iterdir())
    unit = ("GB/s", size / GB / works["loader"]())
    bench.compare("plain shards to the device", works, {"loader": 3}, unit)


def has_gpu(bench: Bench, title: str) -> bool:
    is_usable = bench.shardvet.can("check", bench.hcpe(MB), "--device", "cuda")
    if not is_usable:
        print(f"\n{title}: SKIPPED, as there is no usable GPU")
    return is_usable


def bench_gpu(bench: Bench) -> None:
    simulated = bench.shardvet.path.parent / "tests/shardvet_simulated"
    if simulated.exists():
        time_host(bench, Program(simulated))
    else:
        print(f"\ncheck with a GPU that costs nothing: SKIPPED, as there is no {simulated}")
    if has_gpu(bench, "check by device"):
        time_check(bench)


def bench_gpu_loader(bench: Bench) -> None:
    if has_gpu(bench, "loader to the device"):
        time_features(bench)
        time_plain_shards(bench)
