"""Batches from shard folders."""

import operator
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from shardvet._library import native
from shardvet._options import Paths, option_pairs, path_list
from shardvet._report import Error
from shardvet._tensors import DeviceTensor, host_array


@contextmanager
def own_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise Error(str(error)) from None


def whole_number(name: str, value: int, least: int) -> int:
    if not least <= operator.index(value) < 2**64:
        raise ValueError(f"{name} must be from {least} to 2**64 - 1, and is {value}")
    return operator.index(value)


def close_quietly(handle: object) -> None:
    # At exit, a daemon thread may be in the middle of a call.
    with suppress(RuntimeError):
        native.loader_close(handle)


class Loader:
    """Yields a dictionary of tensors for each batch. Each iteration is the next epoch.

    The tensors are NumPy arrays on the CPU, and DeviceTensor with `device="cuda"` or `"cuda:N"`.
    As in PyTorch, "cuda" is the calling thread's current device.
    Each rank gets `records // world_size` records, so only the last batch may be short.
    """

    def __init__(
        self,
        path: Paths,
        batch_size: int,
        device: object = "cpu",
        shuffle: bool = False,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
        features: str | None = None,
        *,
        targets: str | None = None,
        entering_king: bool = False,
        drop_last: bool = False,
        memory: int | str | None = None,
        threads: int | None = None,
    ) -> None:
        if str(device) == "auto":
            raise ValueError("device must be cpu, cuda or cuda:N")
        if not 0 <= rank < world_size:
            raise ValueError(
                f"rank must be from 0 to world_size - 1, and is {rank} of {world_size}"
            )
        options = {
            "device": str(device),
            "shuffle": bool(shuffle),
            "seed": seed,
            "rank": rank,
            "world_size": world_size,
            "features": features,
            "targets": targets,
            "entering_king": bool(entering_king),
            "drop_last": bool(drop_last),
            "memory": memory,
            "threads": threads,
        }
        size = whole_number("batch_size", batch_size, 1)
        with own_errors():
            self._handle, self._batches, order = native.loader_open(
                path_list(path), size, option_pairs(options)
            )
        self._order = f"{order:016x}"
        self._start = (0, 0)  # The epoch and the batch with which the next iteration starts.
        self._position: tuple[int, int] | None = None  # Those of the next batch, in an epoch.
        self._iterations = 0
        # Also at exit, so that no worker is in CUDA while that shuts down.
        self._close = weakref.finalize(self, close_quietly, self._handle)

    def __len__(self) -> int:
        """The batches of an epoch, on this rank and every other."""
        return self._batches

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next iteration's order, as when training resumes. The first is 0."""
        if whole_number("epoch", epoch, 0) != self._start[0]:
            self._start = (operator.index(epoch), 0)

    @property
    def sampler(self) -> "Sampler":
        return Sampler(self)

    def state_dict(self) -> dict[str, Any]:
        """Says how far the loader has come. It is the same on every rank."""
        epoch, batch = self._position or self._start
        return {"epoch": epoch, "batch": batch, "order": self._order}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next iteration goes on with the batches that would have followed that state."""
        if state["order"] != self._order:
            raise ValueError(
                "the state is from a loader with other shards, or another batch_size, shuffle, "
                "seed, world_size or memory, so its batches cannot be given again; "
                f"set_epoch({state['epoch']!r}) starts its epoch from the beginning"
            )
        self._iterations += 1
        self._position = None
        self._start = (
            whole_number("epoch", state["epoch"], 0),
            whole_number("batch", state["batch"], 0),
        )

    def _begin(self, epoch: int, batch: int) -> None:
        with own_errors():
            native.loader_start(self._handle, epoch, batch)
        self._position, self._start = (epoch, batch), (epoch + 1, 0)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        self._begin(*self._start)
        self._iterations += 1
        return Epoch(self, self._iterations)

    def close(self) -> None:
        """Stops the workers. Batches that are still held stay valid."""
        self._close()

    def __enter__(self) -> "Loader":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Sampler:
    """Lightning calls `sampler.set_epoch`, and after some checkpoints restores nothing else. It may
    have begun the iteration by then."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def set_epoch(self, epoch: int) -> None:
        loader = self._loader
        if not loader._position:
            loader.set_epoch(epoch)
        elif loader._position[0] < epoch:
            loader._begin(epoch, 0)


class Epoch(Iterator[dict[str, Any]]):
    """No generator, which would hold on to the last batch and end for good at Ctrl-C."""

    def __init__(self, loader: Loader, iteration: int) -> None:
        self._loader, self._iteration = loader, iteration

    def __next__(self) -> dict[str, Any]:
        if self._iteration != self._loader._iterations:
            raise Error("a later iteration of this loader has begun; use a loader for each")
        try:  # own_errors() would take a tenth of a small batch's time.
            given = native.loader_next(self._loader._handle)
        except RuntimeError as error:
            raise Error(str(error)) from None
        if given is None:
            raise StopIteration
        epoch, number = self._loader._position or (0, 0)
        is_last = number + 1 == self._loader._batches
        self._loader._position = None if is_last else (epoch, number + 1)
        batch, streams, tensors = given
        return {
            name: host_array(batch, dtype, shape, address)
            if device < 0
            else DeviceTensor(batch, streams, index, dtype, shape, device)
            for index, (name, dtype, shape, address, device) in enumerate(tensors)
        }
