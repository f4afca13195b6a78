/* Starts CUDA, tests the device, and explains why it cannot be used. */
#ifndef KERNELS_CUDA_STARTUP_H
#define KERNELS_CUDA_STARTUP_H

#include "base/error.h"

enum {
    GPU_WRONG_ANSWER = -2, /* This status is ours, and no CUDA call returns it. */
};

enum gpu_trouble {
    TROUBLE_NOT_BUILT,
    TROUBLE_NO_DRIVER,
    TROUBLE_OLD_DRIVER,
    TROUBLE_STUB,
    TROUBLE_HIDDEN,
    TROUBLE_NO_GPU,
    TROUBLE_NO_CODE,
    TROUBLE_WRONG_ANSWER,
    TROUBLE_OTHER,
};

/* The facts needed to tell apart different causes of the same CUDA status. */
struct gpu_setup {
    int runtime_version, driver_version;
    const char *visible_devices; /* NULL if CUDA_VISIBLE_DEVICES is not set. */
};

struct gpu_setup gpu_current_setup(void);
/* Writes a message for a status other than GPU_OK to `err`, and returns its cause. The result
 * depends only on the arguments. */
enum gpu_trouble gpu_explain(int status, const struct gpu_setup *setup, struct error *err);

/* Runs a test kernel on the device and checks its output. Returns a status. */
int gpu_self_test(int device_index);

/* Starts CUDA and runs a test kernel, because only that proves the device usable. On failure `err`
 * names the cause. Like gpu_self_test, it changes the calling thread's device. */
bool gpu_start(int device_index, struct error *err);

#endif
