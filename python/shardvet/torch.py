"""The loader as a PyTorch dataset."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from shardvet._loader import Loader, whole_number
from shardvet._options import Paths, path_list
from shardvet._report import Error
from shardvet._tensors import DeviceTensor

try:
    import torch
    import torch.distributed as distributed
    from torch.utils.data import IterableDataset, get_worker_info
except ImportError:
    raise ImportError("shardvet.torch needs PyTorch: pip install torch") from None

__all__ = ["Dataset"]

MAX_RANKS_ON_A_MACHINE = 1024
EPOCH, IS_IN_WORKER = 0, 2  # The places in a start, which has the batch between them.


def is_distributed() -> bool:
    return bool(distributed.is_available() and distributed.is_initialized())


class Dataset(IterableDataset):
    """Yields whole batches, as dictionaries of tensors. The arguments are those of `Loader`.

    Use it by itself, or in a DataLoader with `batch_size=None`. By default, `rank` and `world_size`
    are those of torch.distributed at the time of each iteration.
    """

    def __init__(
        self,
        path: Paths,
        batch_size: int,
        device: object = "cpu",
        shuffle: bool = False,
        seed: int = 0,
        rank: int | None = None,
        world_size: int | None = None,
        features: str | None = None,
        *,
        targets: str | None = None,
        entering_king: bool = False,
        drop_last: bool = False,
        memory: int | str | None = None,
        threads: int | None = None,
    ) -> None:
        if (rank is None) != (world_size is None):
            raise ValueError("give both rank and world_size, or neither")
        self._arguments: dict[str, Any] = {
            "path": [os.path.abspath(folder) for folder in path_list(path)],
            "batch_size": batch_size,
            "shuffle": shuffle,
            "seed": seed,
            "features": features,
            "targets": targets,
            "entering_king": bool(entering_king),
            "drop_last": drop_last,
            "memory": memory,
            "threads": threads,
        }
        self._device = device
        self._given_share = None if rank is None or world_size is None else (rank, world_size)
        self._inherited_share = (0, 1)
        self._opened: tuple[object, Loader] | None = None
        # Where each rank's next iteration starts. A DataLoader's worker is a copy of the dataset
        # that lasts for one epoch, so this lies in memory that all copies share.
        self._starts = torch.zeros((MAX_RANKS_ON_A_MACHINE, 3), dtype=torch.int64).share_memory_()
        # A wrong argument raises now. This loader has no GPU, as the rank may not have chosen one.
        Loader(**self._arguments).close()

    def _share(self) -> tuple[int, int]:
        if self._given_share or not is_distributed():
            return self._given_share or self._inherited_share
        return distributed.get_rank(), distributed.get_world_size()

    def _start(self) -> Any:
        return self._starts[self._share()[0] % MAX_RANKS_ON_A_MACHINE]

    def _loader(self) -> Loader:
        """A loader does not survive a fork, so each process opens its own."""
        rank, world_size = self._share()
        key = (os.getpid(), rank, world_size)
        if not self._opened or self._opened[0] != key:
            loader = Loader(
                **self._arguments, device=self._device, rank=rank, world_size=world_size
            )
            self._opened = key, loader
        return self._opened[1]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_opened": None, "_inherited_share": self._share()}

    def __len__(self) -> int:
        return len(self._loader())

    def _set_start(self, epoch: int, batch: int) -> None:
        """Before the ranks exist, this holds for all of them."""
        starts = self._start() if self._share()[1] > 1 else self._starts
        starts[...] = torch.tensor([epoch, batch, False])

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next iteration's order. Without this, each iteration is the next epoch."""
        if whole_number("epoch", epoch, 0) != self._start()[EPOCH]:
            self._set_start(epoch, 0)

    @property
    def sampler(self) -> "Dataset":
        """Lightning calls `sampler.set_epoch`, and after some checkpoints restores nothing else."""
        return self

    def state_dict(self) -> dict[str, Any]:
        """As `Loader.state_dict`."""
        epoch, batch, is_in_worker = self._start().tolist()
        if is_in_worker and not get_worker_info():
            raise Error(
                "a DataLoader's worker has read ahead in this epoch, so the position is not known; "
                "use the dataset without a DataLoader, or save the state between epochs"
            )
        state = self._loader().state_dict()
        is_in_epoch = state["batch"] > 0 and (state["epoch"] + 1, 0) == (epoch, batch)
        return state if is_in_epoch else state | {"epoch": epoch, "batch": batch}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """As `Loader.load_state_dict`."""
        self._loader().load_state_dict(state)
        self._set_start(state["epoch"], state["batch"])

    def __iter__(self) -> Iterator[dict[str, Any]]:
        # The loader has threads of its own, so one worker is enough, and the order stays the same.
        worker = get_worker_info()
        if worker and worker.id > 0:
            return
        loader, start = self._loader(), self._start()
        epoch, batch, _ = start.tolist()
        loader.load_state_dict(loader.state_dict() | {"epoch": epoch, "batch": batch})
        start[...] = torch.tensor([epoch + 1, 0, worker is not None])
        for tensors in loader:
            yield {
                name: torch.from_dlpack(tensor)
                if isinstance(tensor, DeviceTensor)
                else torch.from_numpy(tensor)
                for name, tensor in tensors.items()
            }
        start[IS_IN_WORKER] = False
