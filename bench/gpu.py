"""check and the loader on a GPU. scripts/gpu-check runs these too, on hosts that lack cshogi."""

from functools import partial
from pathlib import Path

from bench.harness import GB, MB, Bench, judged
from bench.measure import Work, best_rates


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
    if has_gpu(bench, "check by device"):
        time_check(bench)


def bench_gpu_loader(bench: Bench) -> None:
    if has_gpu(bench, "loader to the device"):
        time_features(bench)
        time_plain_shards(bench)
