/* Gathers the facts about the driver and the GPUs. */
#include "src/doctor/facts.h"

#include "base/clock.h"
#include "kernels/cuda/queue.h"
#include "src/job/gpu_threads.h"

enum {
    TIMED_COPIES = 32,
};

void gpus_list(struct facts *facts)
{
    int count = 0;
    int status = gpu_count_devices(&count);
    if (status == GPU_OK && count == 0)
        status = GPU_NO_DEVICE;
    facts->setup = gpu_current_setup();
    facts->runtime_status = facts->driver_status = status;
    facts->gpu_count = status != GPU_OK ? 0 : count < MAX_GPUS ? count : MAX_GPUS;
    for (int i = 0; i < facts->gpu_count; i++)
        facts->gpus[i].status = gpu_describe(i, &facts->gpus[i].model);
    driver_read_release(facts, "/proc/driver/nvidia/version");

    /* A driver that this build cannot use may still suit the frameworks. */
    if (status == GPU_NOT_BUILT) {
        facts->driver_status = driver_list_gpus(facts);
    } else if (status == GPU_INSUFFICIENT_DRIVER && facts->setup.driver_version > 0) {
        const int own_status = driver_list_gpus(facts);
        if (own_status == GPU_OK || own_status == GPU_NO_DEVICE)
            facts->driver_status = own_status;
    }
}

typedef int copier(void *to, const void *from, size_t size, void *stream);

static int copy_and_wait(copier *copy, void *to, const void *from, int times, void *stream)
{
    int status = GPU_OK;
    for (int i = 0; i < times && status == GPU_OK; i++)
        status = copy(to, from, GPU_QUEUE_MEMORY, stream);
    return status == GPU_OK ? gpu_wait(stream) : status;
}

static int time_copies(copier *copy, void *to, const void *from, void *stream, double *rate)
{
    /* The first copy is not timed, as it wakes the PCIe link. */
    int status = copy_and_wait(copy, to, from, 1, stream);
    const double started = clock_seconds();
    if (status == GPU_OK)
        status = copy_and_wait(copy, to, from, TIMED_COPIES, stream);
    const double seconds = clock_seconds() - started;
    if (status == GPU_OK && seconds > 0)
        *rate = (double)(TIMED_COPIES * GPU_QUEUE_MEMORY) / seconds;
    return status;
}

static int measure_copy_rates(int index, struct gpu_facts *gpu)
{
    struct gpu_queue queue;
    int status = gpu_queue_open(&queue, index) ? GPU_OK : queue.status;
    if (status == GPU_OK) {
        memset(queue.host, 0x5a, GPU_QUEUE_MEMORY);
        status = time_copies(gpu_upload, queue.device, queue.host, queue.stream, &gpu->upload_rate);
    }
    if (status == GPU_OK)
        status =
            time_copies(gpu_download, queue.host, queue.device, queue.stream, &gpu->download_rate);
    gpu_queue_close(&queue);
    return status;
}

static int test_gpu(int index, struct gpu_facts *gpu)
{
    size_t total = 0;
    int status = gpu_use_device(index);
    if (status == GPU_OK)
        status = gpu_measure_memory(&gpu->free_memory, &total);
    if (status != GPU_OK)
        return status;
    gpu->knows_free_memory = true;
    gpu->model.memory = max_u64(total, gpu->free_memory);

    status = gpu_self_test(index);
    gpu->kernel = status == GPU_OK ? OUTCOME_PASSED : OUTCOME_FAILED;
    return status == GPU_OK ? measure_copy_rates(index, gpu) : status;
}

static void *test_each(void *opaque)
{
    struct facts *facts = opaque;
    for (int i = 0; i < facts->gpu_count; i++) {
        if (facts->gpus[i].status == GPU_OK)
            facts->gpus[i].status = test_gpu(i, &facts->gpus[i]);
    }
    return NULL;
}

/* The tests run on a separate thread, so that the caller's current device does not change. */
bool gpus_test(struct facts *facts, struct error *err)
{
    return facts->runtime_status != GPU_OK || run_on_new_thread(test_each, facts) ||
           fail_errno(err, "cannot start a thread");
}
