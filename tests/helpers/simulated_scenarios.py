"""Programs that use CUDA beside shardvet. test_guest.py runs each in a Python of its own,
on two simulated GPUs, in a folder with a.hcpe and the shards `numbers` and `games`."""

import sys
import types
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_int, c_size_t, c_void_p

import numpy as np
import pytest
import shardvet
from simulated_cuda import (
    CPU,
    CUDA,
    GLOBAL,
    LEGACY_STREAM,
    PER_THREAD_STREAM,
    RELAXED,
    THREAD_LOCAL,
    Capsule,
    call,
    capturing,
    current_device,
    end_capture,
    logged,
    made_by,
    new_stream,
    pinned,
    queue_download,
    read_late,
    runtime,
)

BATCHES, BATCH_SIZE = 40, 50
NUMBERS = np.arange(BATCHES * BATCH_SIZE, dtype=np.int32).reshape(BATCHES, BATCH_SIZE, 1)
UNSUPPORTED, INVALIDATED, IMPLICIT, CAPTURED_EVENT = 900, 901, 906, 907
STALLS = {"cudaDeviceSynchronize", "cudaFree", "cudaHostUnregister", "spin"}


def numbers(device="cuda"):
    return shardvet.Loader("numbers", BATCH_SIZE, device, threads=2)


def names_logged():
    return {name for name, _ in logged()}


def on_another_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def try_to_allocate(mode=GLOBAL):
    call("cudaThreadExchangeStreamCaptureMode", byref(c_int(mode)))
    return runtime.cudaMalloc(byref(c_void_p()), c_size_t(4))


def scenario_the_simulator_has_a_device_for_each_thread():
    call("cudaSetDevice", 1)
    assert (current_device(), on_another_thread(current_device)) == (1, 0)
    assert [key for key in logged() if key[0] == "context"] == [("context", 1)]
    event = made_by("cudaEventCreateWithFlags", 0)
    assert on_another_thread(runtime.cudaEventRecord, event, LEGACY_STREAM) == 400


def scenario_the_simulator_runs_work_only_when_it_is_waited_for():
    memory = made_by("cudaMalloc", c_size_t(4))
    seven = np.array([7], np.int32)
    call("cudaMemcpyAsync", memory, c_void_p(seven.ctypes.data), c_size_t(4), 1, LEGACY_STREAM)
    call("cudaStreamSynchronize", LEGACY_STREAM)
    first, second, blocking = new_stream(), new_stream(), new_stream(blocking=True)
    event, found = made_by("cudaEventCreateWithFlags", 0), pinned((3, 1), np.int32)
    queue_download(found[0], memory, first)
    call("cudaEventRecord", event, first)
    queue_download(found[1], memory, first)
    queue_download(found[2], memory, blocking)
    call("cudaStreamSynchronize", second)
    assert found.ravel().tolist() == [0, 0, 0]
    call("cudaStreamWaitEvent", second, event, 0)
    call("cudaStreamSynchronize", second)
    assert found.ravel().tolist() == [7, 0, 0]
    call("cudaEventRecord", event, LEGACY_STREAM)
    call("cudaEventSynchronize", event)
    assert found.ravel().tolist() == [7, 0, 7]


def scenario_the_simulator_enforces_the_rules_of_capture():
    stream, event = new_stream(blocking=True), made_by("cudaEventCreateWithFlags", 0)

    def wait_for_captured_event():
        call("cudaEventRecord", event, stream)
        return runtime.cudaEventSynchronize(event)

    for mode, action, status in (
        (GLOBAL, lambda: on_another_thread(try_to_allocate), UNSUPPORTED),
        (GLOBAL, lambda: on_another_thread(try_to_allocate, RELAXED), 0),
        (THREAD_LOCAL, lambda: on_another_thread(try_to_allocate), 0),
        (THREAD_LOCAL, try_to_allocate, UNSUPPORTED),
        (RELAXED, try_to_allocate, 0),
        (RELAXED, lambda: on_another_thread(runtime.cudaDeviceSynchronize), UNSUPPORTED),
        (RELAXED, lambda: runtime.cudaStreamSynchronize(stream), UNSUPPORTED),
        (RELAXED, lambda: runtime.cudaEventRecord(event, LEGACY_STREAM), IMPLICIT),
        (RELAXED, wait_for_captured_event, CAPTURED_EVENT),
    ):
        call("cudaStreamBeginCapture", stream, mode)
        assert (action(), end_capture(stream)) == (status, INVALIDATED if status else 0)


def scenario_no_command_changes_the_current_device():
    call("cudaSetDevice", 1)
    assert shardvet.check("a.hcpe", device="cuda:0")["run"]["device"] == "cuda"
    assert current_device() == 1
    shardvet.convert("a.hcpe", "converted", device="cuda:0")
    assert current_device() == 1
    runtime.sv_doctor.restype = c_void_p
    runtime.sv_report_free(c_void_p(runtime.sv_doctor(None)))
    assert current_device() == 1


def scenario_a_loader_on_another_gpu_leaves_the_current_device():
    found = pinned(NUMBERS.shape, np.int32)
    with numbers("cuda:1") as loader:
        for index, batch in enumerate(loader):
            batch["data"].__dlpack__()
            found[index] = np.from_dlpack(batch["data"], device="cpu")
            assert current_device() == 0
    del batch
    assert (current_device(), logged()["context", 1]) == (0, 1)
    assert np.array_equal(found, NUMBERS)


def scenario_a_loader_makes_no_context_on_another_gpu():
    for batch in numbers("cuda:1"):
        batch["data"].__dlpack__(copy=True)
    del batch
    assert [key for key in logged() if key[0] == "context"] == [("context", 1)]


def scenario_cuda_means_the_current_device():
    call("cudaSetDevice", 1)
    assert next(iter(numbers()))["data"].__dlpack_device__() == (CUDA, 1)
    assert shardvet.check("a.hcpe", device="cuda")["run"]["device"] == "cuda"
    assert ("context", 0) not in logged()


def late_work_sees_its_batch(queued_on, **options):
    found = pinned(NUMBERS.shape, np.int32)
    loader = numbers()
    logged()
    for index, batch in enumerate(loader):
        read_late(batch["data"], found[index], queued_on, **options)
    calls = logged()
    call("cudaStreamSynchronize", queued_on)
    assert np.array_equal(found, NUMBERS)
    assert calls["cudaMalloc", 0] < BATCHES / 2
    return {name for name, _ in calls}


def scenario_a_batch_is_reused_only_after_the_work_on_its_stream():
    assert not STALLS & late_work_sees_its_batch(new_stream())
    assert not STALLS & late_work_sees_its_batch(LEGACY_STREAM, stream=None)
    assert not STALLS & late_work_sees_its_batch(PER_THREAD_STREAM)
    assert not STALLS & late_work_sees_its_batch(new_stream(), copy=True)


def scenario_a_consumer_that_names_no_stream_is_safe_too():
    assert "cudaDeviceSynchronize" in late_work_sees_its_batch(new_stream(), stream=-1)


def work_on_another_stream_sees_its_batch(module_name, used):
    module = {"__name__": module_name}
    exec("def take(tensor, stream): return tensor.__dlpack__(stream=stream)", module)
    named, found = new_stream(), pinned(NUMBERS.shape, np.int32)
    for index, batch in enumerate(numbers()):
        capsule = Capsule(module["take"](batch["data"], named.value))
        queue_download(found[index], capsule.data, used)
    call("cudaStreamSynchronize", used)
    assert np.array_equal(found, NUMBERS)


def scenario_jax_may_work_on_another_stream_than_it_names():
    work_on_another_stream_sees_its_batch("jax._src.dlpack", new_stream())


def scenario_pytorch_may_take_a_batch_on_a_side_stream_and_use_it_on_the_default_one():
    work_on_another_stream_sees_its_batch("torch.utils.dlpack", LEGACY_STREAM)
    assert "cudaDeviceSynchronize" not in names_logged()


def scenario_every_stream_that_took_a_batch_is_waited_for():
    streams = [new_stream() for _ in range(3)]
    found = pinned((len(streams), *NUMBERS.shape), np.int32)
    epoch = iter(numbers())
    for index in range(BATCHES):
        held = [next(epoch)["data"]]
        for stream, array in zip(streams, found, strict=True):
            read_late(held[0], array[index], stream)
        on_another_thread(held.clear)
    call("cudaDeviceSynchronize")
    assert (found == NUMBERS).all()


def scenario_a_cupy_stream_is_kept_until_its_batch_is_released():
    class Stream:
        def __init__(self):
            self.ptr = new_stream().value

        def __del__(self):
            call("cudaStreamDestroy", c_void_p(self.ptr))

    current = [Stream()]
    cuda = types.SimpleNamespace(get_current_stream=lambda: current[0])
    sys.modules["cupy"] = types.SimpleNamespace(cuda=cuda)
    capsule = next(iter(numbers()))["data"].__dlpack__(stream=current[0].ptr)
    logged()
    current.clear()
    assert "cudaStreamDestroy" not in names_logged()
    del capsule
    assert {"cudaEventRecord", "cudaStreamDestroy"} <= names_logged()


def scenario_nothing_is_freed_in_mid_epoch():
    for folder in ("numbers", "games"):
        loader = shardvet.Loader(folder, 3, "cuda", threads=2)
        logged()
        held = []
        for batch in loader:
            held.append(batch)
            if len(held) == 30:
                held.clear()
        assert not STALLS & names_logged()
        del batch, held
        iter(loader)
        assert "cudaFree" in names_logged()
        loader.close()


def scenario_all_device_memory_is_freed_in_the_end():
    stream = new_stream()
    with shardvet.Loader("games", 3, "cuda") as loader:
        kept = [batch["label"].__dlpack__(stream=stream.value, copy=True) for batch in loader][::9]
    del kept
    calls = logged()
    for made, freed in (
        ("cudaMalloc", "cudaFree"),
        ("cudaHostRegister", "cudaHostUnregister"),
        ("cudaEventCreateWithFlags", "cudaEventDestroy"),
    ):
        assert calls[made, 0] == calls[freed, 0] > 0


def scenario_a_capture_survives_all_that_shardvet_does():
    found = pinned(NUMBERS.shape, np.int32)
    work, captured = new_stream(), new_stream()
    with capturing(captured):
        with numbers() as loader:
            for _ in range(2):
                for index, batch in enumerate(loader):
                    read_late(batch["data"], found[index], work)
        del batch
        report = shardvet.check("a.hcpe", device="cuda")
    call("cudaStreamSynchronize", work)
    assert np.array_equal(found, NUMBERS)
    assert (report["run"]["device"], report["run"]["warnings"]) == ("cuda", [])


def scenario_a_batch_may_be_released_while_its_stream_is_capturing():
    """The legacy stream cannot be used either, while a blocking stream is capturing."""
    for blocking in (False, True):
        found = pinned(NUMBERS.shape, np.int32)
        captured = new_stream(blocking)
        used = LEGACY_STREAM if blocking else captured
        epoch = iter(numbers())
        for index in range(BATCHES):
            batch = next(epoch)
            read_late(batch["data"], found[index], used)
            with capturing(captured):
                del batch
        call("cudaStreamSynchronize", used)
        assert np.array_equal(found, NUMBERS)


def scenario_the_arguments_of_dlpack_are_honoured():
    tensor = next(iter(numbers()))["data"]
    plain = Capsule(tensor.__dlpack__())
    assert not plain.is_versioned
    assert not Capsule(tensor.__dlpack__(max_version=(0, 8))).is_versioned
    for asked, given in (((1, 0), (1, 0)), ((1, 3), (1, 1)), ((2, 0), (1, 1))):
        view = Capsule(tensor.__dlpack__(max_version=asked, dl_device=(CUDA, 0), copy=False))
        assert (view.version, view.flags, view.data.value) == (given, 0, plain.data.value)

    for options, device in (({"copy": True}, (CUDA, 0)), ({"dl_device": (CPU, 0)}, (CPU, 0))):
        copy = Capsule(tensor.__dlpack__(max_version=(1, 0), **options))
        assert (tuple(copy.device), copy.flags) == (device, 2)
        assert copy.data.value != plain.data.value
    np.from_dlpack(tensor, device="cpu")[:] = -1
    assert np.array_equal(np.from_dlpack(tensor, device="cpu"), NUMBERS[0])

    for options, error in (
        ({"dl_device": (CPU, 0), "copy": False}, BufferError),
        ({"dl_device": (CUDA, 1)}, BufferError),
        ({"dl_device": (10, 0)}, BufferError),
        ({"stream": -2}, ValueError),
        ({"stream": 2**64}, ValueError),
        ({"stream": "default"}, TypeError),
    ):
        with pytest.raises(error):
            tensor.__dlpack__(**options)


if __name__ == "__main__":
    globals()[f"scenario_{sys.argv[1]}"]()
