#include "kernels/cuda/startup.h"

#include <stdlib.h>

#include "kernels/cuda/lane.h"

/* CUDA gives one status for a driver that is missing and one that is too old. */
static bool blame_driver(struct error *err)
{
    int driver = gpu_driver_version();
    if (driver == 0)
        return fail(err, "no NVIDIA driver is installed");
    return fail(err,
                "the NVIDIA driver is too old: it supports CUDA %d.%d, and this build needs %d",
                driver / 1000, driver % 1000 / 10, gpu_runtime_version() / 1000);
}

static bool explain_status(int status, struct error *err)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    switch (status) {
    case GPU_NOT_BUILT:
        return fail(err, "this shardvet was built without the CUDA toolkit");
    case GPU_INSUFFICIENT_DRIVER:
        return blame_driver(err);
    case GPU_STUB_LIBRARY:
        return fail(err, "libcuda is the toolkit's stub, not a driver; take its stubs folder out "
                         "of LD_LIBRARY_PATH");
    case GPU_NO_DEVICE:
        if (visible)
            return fail(err, "no GPU is visible with CUDA_VISIBLE_DEVICES=%s", visible);
        return fail(err, "the NVIDIA driver finds no GPU");
    case GPU_NO_KERNEL_IMAGE:
        return fail(err, "this build has no code for the GPU's architecture");
    default:
        return fail(err, "CUDA failed with %s (%d)", gpu_status_name(status), status);
    }
}

static bool run_self_test(int device_index, struct error *err)
{
    const uint8_t question[] = {0x5a, 0x00, 0xc3};
    const uint8_t expected[] = {0xa5, 0xff, 0x3c};
    uint8_t answer[sizeof question];

    struct gpu_lane lane;
    bool ran = gpu_lane_open(&lane, device_index) &&
               gpu_lane_screen(&lane, gpu_self_test_launch, NULL, question, sizeof question,
                               sizeof question, answer);
    int status = lane.status;
    gpu_lane_close(&lane);
    if (!ran)
        return explain_status(status, err);
    if (memcmp(answer, expected, sizeof answer) != 0)
        return fail(err, "the GPU gave a wrong answer to a test kernel");
    return true;
}

bool gpu_start(int device_index, struct error *err)
{
    int count;
    int status = gpu_count_devices(&count);
    if (status != GPU_OK || count == 0)
        return explain_status(status == GPU_OK ? GPU_NO_DEVICE : status, err);
    if (device_index >= count)
        return fail(err, "there is no GPU %d; the last is %d", device_index, count - 1);
    return run_self_test(device_index, err);
}
