#include "kernels/cuda/startup.h"

#include <stdlib.h>

#include "kernels/cuda/queue.h"

struct gpu_setup gpu_current_setup(void)
{
    return (struct gpu_setup){.runtime_version = gpu_runtime_version(),
                              .driver_version = gpu_driver_version(),
                              .visible_devices = getenv("CUDA_VISIBLE_DEVICES")};
}

/* CUDA gives the same status for a missing driver and for one that is too old. */
static enum gpu_trouble explain_driver_status(const struct gpu_setup *setup, struct error *err)
{
    const int driver = setup->driver_version;
    if (driver == 0) {
        error_set(err, "no NVIDIA driver is installed");
        return TROUBLE_NO_DRIVER;
    }
    error_set(err, "the NVIDIA driver is too old: it supports CUDA %d.%d, and this build needs %d",
              driver / 1000, driver % 1000 / 10, setup->runtime_version / 1000);
    return TROUBLE_OLD_DRIVER;
}

enum gpu_trouble gpu_explain(int status, const struct gpu_setup *setup, struct error *err)
{
    switch (status) {
    case GPU_NOT_BUILT:
        error_set(err, "this shardvet was built without the CUDA toolkit");
        return TROUBLE_NOT_BUILT;
    case GPU_INSUFFICIENT_DRIVER:
        return explain_driver_status(setup, err);
    case GPU_STUB_LIBRARY:
        error_set(err, "libcuda is the toolkit's stub, not a driver; take its stubs folder out "
                       "of LD_LIBRARY_PATH");
        return TROUBLE_STUB;
    case GPU_NO_DEVICE:
        if (!setup->visible_devices) {
            error_set(err, "the NVIDIA driver finds no GPU");
            return TROUBLE_NO_GPU;
        }
        error_set(err, "no GPU is visible with CUDA_VISIBLE_DEVICES=%s", setup->visible_devices);
        return TROUBLE_HIDDEN;
    case GPU_NO_KERNEL_IMAGE:
        error_set(err, "this build has no code for the GPU's architecture");
        return TROUBLE_NO_CODE;
    case GPU_WRONG_ANSWER:
        error_set(err, "the GPU gave a wrong answer to a test kernel");
        return TROUBLE_WRONG_ANSWER;
    default:
        error_set(err, "CUDA failed with %s (%d)",
                  setup->runtime_version ? gpu_status_name(status) : "an error", status);
        return TROUBLE_OTHER;
    }
}

int gpu_self_test(int device_index)
{
    const uint8_t question[] = {0x5a, 0x00, 0xc3};
    const uint8_t expected[] = {0xa5, 0xff, 0x3c};
    uint8_t answer[sizeof question];

    struct gpu_queue queue;
    bool ran = gpu_queue_open(&queue, device_index);
    if (ran) {
        memcpy(queue.host, question, sizeof question);
        ran = gpu_queue_run(&queue, gpu_self_test_launch, NULL, queue.host, sizeof question,
                            sizeof question, answer);
    }
    int status = queue.status;
    gpu_queue_close(&queue);
    return ran && memcmp(answer, expected, sizeof answer) != 0 ? GPU_WRONG_ANSWER : status;
}

bool gpu_start(int device_index, struct error *err)
{
    int count;
    int status = gpu_count_devices(&count);
    if (status == GPU_OK && count > 0 && device_index >= count)
        return fail(err, "there is no GPU %d; the last is %d", device_index, count - 1);
    if (status == GPU_OK)
        status = count > 0 ? gpu_self_test(device_index) : GPU_NO_DEVICE;
    if (status != GPU_OK) {
        const struct gpu_setup setup = gpu_current_setup();
        gpu_explain(status, &setup, err);
    }
    return status == GPU_OK;
}
