/* What the files of the simulated runtime share. All of it is used within a runtime_call. */
#ifndef TESTS_GPU_SIMULATOR_STATE_H
#define TESTS_GPU_SIMULATOR_STATE_H

#include <mutex>

#include "cuda_runtime.h"

/* Lasts for one call of the runtime. It holds the one lock, and writes the call to the log. */
class runtime_call
{
    std::lock_guard<std::mutex> guard;

  public:
    explicit runtime_call(const char *name);
};

/* Reads a number from the environment. */
long setting(const char *name, long otherwise);
/* Whether SIMULATED_NO_WORK drops a copy of so many bytes, or a kernel of so many threads. */
bool is_dropped(size_t amount);
/* Counts a call that can fail, and returns the error that SIMULATED_FAILURE has chosen for it. */
cudaError_t next_status();
/* Adds a line to the log, with the number of the calling thread's device. */
void log_line(const char *text);

/* Returns the calling thread's device, on which it makes a context if there is none. */
int use_current_device();

/* Adds work to a stream. The work runs only once something waits for it. */
cudaError_t enqueue(cudaStream_t handle, const std::function<void()> &work);
/* Runs what is queued on one stream, or on all streams of a device. */
void finish_stream(cudaStream_t handle);
void finish_device(int device);
int device_of_stream(cudaStream_t handle);

/* For the calls that CUDA names "potentially unsafe", such as cudaMalloc. If a capture forbids them
 * to this thread, the capture is invalidated and the result is an error. */
cudaError_t check_unsafe_call();

#endif
