/* The simulated runtime's streams, events and graph capture, after the CUDA Runtime API's rules.
 *
 * Work runs as late as those rules allow: only when the host waits for it, or for other work that
 * depends on it. So a missing wait gives wrong bytes every time. */
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "state.h"

namespace
{

struct stream;

/* The first `count` pieces of work that were ever queued on a stream. */
struct progress {
    std::shared_ptr<stream> of;
    uint64_t count = 0;
};

struct task {
    std::vector<progress> waits_for;
    std::function<void()> work;
};

struct capture {
    cudaStreamCaptureMode mode;
    std::thread::id thread;
    const stream *origin;
    bool is_invalidated = false;
    std::vector<std::shared_ptr<stream>> joined{};
};

struct stream {
    int device = 0;
    bool is_legacy = false;
    bool is_blocking = false; /* It takes turns with the legacy default stream. */
    bool is_destroyed = false;
    std::deque<task> queue;
    uint64_t done = 0;
    std::shared_ptr<capture> capturing;
};

enum : uintptr_t {
    legacy_handle = 1,
    per_thread_handle = 2,
};

/* A number is never used twice, so that the use of a destroyed stream is always noticed. */
std::map<uintptr_t, std::shared_ptr<stream>> streams;
uintptr_t last_number = 0x1000;
std::map<int, uintptr_t> legacy_numbers;
thread_local std::map<int, uintptr_t> per_thread_numbers;
thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

uintptr_t add_stream(bool is_legacy, bool is_blocking)
{
    const auto made = streams[++last_number] = std::make_shared<stream>();
    made->device = use_current_device();
    made->is_legacy = is_legacy;
    made->is_blocking = is_blocking;
    return last_number;
}

std::shared_ptr<stream> stream_of(cudaStream_t handle)
{
    auto number = reinterpret_cast<uintptr_t>(handle);
    if (number <= per_thread_handle) {
        const bool is_legacy = number <= legacy_handle;
        uintptr_t &own = (is_legacy ? legacy_numbers : per_thread_numbers)[use_current_device()];
        number = own = own ? own : add_stream(is_legacy, !is_legacy);
    }
    const auto found = streams.find(number);
    if (found == streams.end() || found->second->is_destroyed) {
        std::fputs("simulated CUDA: a stream was used that does not exist\n", stderr);
        std::abort(); /* CUDA leaves this undefined, and may crash too. */
    }
    return found->second;
}

progress end_of(const std::shared_ptr<stream> &own)
{
    return {own, own->done + own->queue.size()};
}

/* After a simulated fault, the work is dropped. */
void run_until(const progress &goal, bool does_work)
{
    while (goal.of && goal.of->done < goal.count) {
        const task next = std::move(goal.of->queue.front());
        goal.of->queue.pop_front();
        goal.of->done++;
        for (const progress &earlier : next.waits_for)
            run_until(earlier, does_work);
        if (does_work && next.work)
            next.work();
    }
}

cudaError_t wait_for(const progress &goal)
{
    const cudaError_t status = next_status();
    run_until(goal, status == cudaSuccess);
    return status;
}

bool take_turns(const stream &one, const stream &other)
{
    return one.device == other.device &&
           ((one.is_legacy && other.is_blocking) || (one.is_blocking && other.is_legacy));
}

cudaError_t invalidate(capture &spoiled, cudaError_t status)
{
    spoiled.is_invalidated = true;
    return status;
}

/* The legacy stream is unusable while a blocking stream is capturing. */
capture *implicit_capture(const stream &own)
{
    for (const auto &[number, other] : streams) {
        if (other->capturing && take_turns(own, *other))
            return other->capturing.get();
    }
    return nullptr;
}

cudaError_t add_task(const std::shared_ptr<stream> &own, task added)
{
    if (own->capturing)
        return own->capturing->is_invalidated ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
    if (capture *other = implicit_capture(*own))
        return invalidate(*other, cudaErrorStreamCaptureImplicit);
    if (const cudaError_t status = next_status())
        return status;
    for (const auto &[number, other] : streams) {
        if (take_turns(*own, *other))
            added.waits_for.push_back(end_of(other));
    }
    own->queue.push_back(std::move(added));
    return cudaSuccess;
}

} // namespace

struct simulated_event {
    int device;
    bool is_blocking;
    progress recorded{};
    std::shared_ptr<capture> captured{}; /* Set if it was last recorded during a capture. */
};

cudaError_t enqueue(cudaStream_t handle, const std::function<void()> &work)
{
    return add_task(stream_of(handle), {{}, work});
}

void finish_stream(cudaStream_t handle)
{
    run_until(end_of(stream_of(handle)), true);
}

void finish_device(int device)
{
    for (const auto &[number, own] : streams) {
        if (own->device == device)
            run_until(end_of(own), true);
    }
}

int device_of_stream(cudaStream_t handle)
{
    return stream_of(handle)->device;
}

cudaError_t check_unsafe_call()
{
    cudaError_t status = cudaSuccess;
    for (const auto &[number, own] : streams) {
        capture *going = own->capturing.get();
        if (!going || thread_mode == cudaStreamCaptureModeRelaxed)
            continue;
        if (going->thread == std::this_thread::get_id()
                ? going->mode != cudaStreamCaptureModeRelaxed
                : going->mode == cudaStreamCaptureModeGlobal &&
                      thread_mode == cudaStreamCaptureModeGlobal)
            status = invalidate(*going, cudaErrorStreamCaptureUnsupported);
    }
    return status;
}

/* It conflicts with a capture on any of the device's streams, whatever the thread's mode. */
cudaError_t cudaDeviceSynchronize()
{
    const runtime_call call(__func__);
    const int device = use_current_device();
    for (const auto &[number, own] : streams) {
        if (own->capturing && own->device == device)
            return invalidate(*own->capturing, cudaErrorStreamCaptureUnsupported);
    }
    log_line("spin");
    finish_device(device);
    return next_status();
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *handle, unsigned flags)
{
    const runtime_call call(__func__);
    if (const cudaError_t status = next_status())
        return status;
    const uintptr_t number = add_stream(false, !(flags & cudaStreamNonBlocking));
    *handle = reinterpret_cast<cudaStream_t>(number); /* NOLINT(performance-no-int-to-ptr) */
    return cudaSuccess;
}

/* Work that is still queued is done later, as usual. */
cudaError_t cudaStreamDestroy(cudaStream_t handle)
{
    const runtime_call call(__func__);
    const auto own = stream_of(handle);
    const cudaError_t status = next_status();
    own->is_destroyed = true;
    if (own->queue.empty() || status != cudaSuccess) {
        run_until(end_of(own), false);
        streams.erase(reinterpret_cast<uintptr_t>(handle));
    }
    return status;
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle)
{
    const runtime_call call(__func__);
    const auto own = stream_of(handle);
    if (own->capturing)
        return invalidate(*own->capturing, cudaErrorStreamCaptureUnsupported);
    if (capture *other = implicit_capture(*own))
        return invalidate(*other, cudaErrorStreamCaptureImplicit);
    if (const cudaError_t status = check_unsafe_call())
        return status;
    log_line("spin");
    return wait_for(end_of(own));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    const runtime_call call(__func__);
    const cudaError_t status = next_status();
    if (status == cudaSuccess)
        *event = new simulated_event{use_current_device(), (flags & cudaEventBlockingSync) != 0};
    return status;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    const runtime_call call(__func__);
    delete event;
    return next_status();
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle)
{
    const runtime_call call(__func__);
    const auto own = stream_of(handle);
    if (own->device != event->device)
        return cudaErrorInvalidResourceHandle;
    const cudaError_t status = add_task(own, {});
    if (status == cudaSuccess) {
        event->recorded = end_of(own);
        event->captured = own->capturing;
    }
    return status;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    const runtime_call call(__func__);
    if (event->captured)
        return invalidate(*event->captured, cudaErrorCapturedEvent);
    if (const cudaError_t status = check_unsafe_call())
        return status;
    if (!event->is_blocking)
        log_line("spin");
    return wait_for(event->recorded);
}

/* Waiting for an event of an ongoing capture draws the stream into that capture. No stream is ever
 * joined back here, so such a capture ends with an error. */
cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned /*flags*/)
{
    const runtime_call call(__func__);
    const auto own = stream_of(handle);
    if (own->capturing && own->capturing != event->captured)
        return invalidate(*own->capturing, cudaErrorStreamCaptureIsolation);
    if (!event->captured || own->capturing)
        return add_task(own, {{event->recorded}, {}});
    if (!event->captured->origin)
        return cudaErrorInvalidValue;
    own->capturing = event->captured;
    own->capturing->joined.push_back(own);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode)
{
    const runtime_call call(__func__);
    const auto own = stream_of(handle);
    if (own->is_legacy)
        return cudaErrorStreamCaptureUnsupported;
    if (own->capturing)
        return cudaErrorIllegalState;
    own->capturing =
        std::make_shared<capture>(capture{mode, std::this_thread::get_id(), own.get()});
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t *graph)
{
    const runtime_call call(__func__);
    const auto own = stream_of(handle);
    const auto ended = own->capturing;
    *graph = nullptr;
    if (!ended || ended->origin != own.get())
        return cudaErrorIllegalState;
    if (ended->mode != cudaStreamCaptureModeRelaxed && ended->thread != std::this_thread::get_id())
        return cudaErrorStreamCaptureWrongThread;
    const bool has_forked = !ended->joined.empty();
    for (const auto &other : ended->joined)
        other->capturing = nullptr;
    ended->joined.clear();
    ended->origin = nullptr;
    own->capturing = nullptr;
    return ended->is_invalidated ? cudaErrorStreamCaptureInvalidated
           : has_forked          ? cudaErrorStreamCaptureUnjoined
                                 : cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus *status)
{
    const runtime_call call(__func__);
    const auto own = stream_of(handle);
    *status = !own->capturing                  ? cudaStreamCaptureStatusNone
              : own->capturing->is_invalidated ? cudaStreamCaptureStatusInvalidated
                                               : cudaStreamCaptureStatusActive;
    return !own->capturing && implicit_capture(*own) ? cudaErrorStreamCaptureImplicit : cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode)
{
    std::swap(*mode, thread_mode);
    return cudaSuccess;
}
