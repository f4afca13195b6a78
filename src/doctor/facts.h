/* All that `doctor` finds out, as plain data. Versions of CUDA are 1000 * major + 10 * minor, and
 * 0 where there is none or it is not known. */
#ifndef SRC_DOCTOR_FACTS_H
#define SRC_DOCTOR_FACTS_H

#include "kernels/cuda/inventory.h"
#include "kernels/cuda/startup.h"
#include "src/doctor/child.h"

enum {
    MAX_GPUS = 64,
};

enum outcome {
    OUTCOME_NOT_RUN,
    OUTCOME_PASSED,
    OUTCOME_FAILED,
};

struct gpu_facts {
    struct gpu_model model;
    bool knows_free_memory;
    size_t free_memory;
    int status; /* Of the first call that failed. */
    enum outcome kernel;
    double upload_rate, download_rate; /* Bytes a second; 0 if not measured. */
};

enum framework {
    FRAMEWORK_TORCH,
    FRAMEWORK_CUPY,
    FRAMEWORK_TENSORFLOW,
    FRAMEWORK_JAX,
    FRAMEWORK_COUNT,
};

/* The steps of probe.py, in order. */
enum stage {
    STAGE_START,
    STAGE_IMPORT,
    STAGE_BUILD,
    STAGE_DEVICES,
    STAGE_KERNEL,
    STAGE_DONE,
};

enum backend {
    BACKEND_UNKNOWN,
    BACKEND_CPU,
    BACKEND_ROCM,
    BACKEND_CUDA,
};

/* Its texts come from a foreign program, and may hold any bytes. */
struct framework_facts {
    bool is_installed;
    enum stage stage; /* The last that it began. */
    char version[64];
    enum backend backend;
    int cuda_version;
    int compiler_version;    /* Of one that compiles its kernels at run time. */
    char architectures[512]; /* "sm_80 sm_90a compute_90"; empty if it gives no list. */
    int gpu_count;           /* Known from STAGE_KERNEL on. */
    enum outcome kernel;
    char exception[512]; /* What ended `stage`, if anything was raised. */
    struct child_result child;
};

struct python_facts {
    const char *path;  /* NULL if there is none to ask. */
    char version[32];  /* Empty if it never answered. */
    char failure[640]; /* Why it never did. */
    double time_limit;
    struct framework_facts frameworks[FRAMEWORK_COUNT];
};

struct facts {
    struct gpu_setup setup;
    char driver_release[32]; /* Of the kernel module, as "580.65.06"; empty if none is seen. */
    /* What counting the GPUs gave. They differ where the driver works, but not with our runtime. */
    int runtime_status, driver_status;
    int gpu_count;
    struct gpu_facts gpus[MAX_GPUS];
    struct python_facts python;
};

struct framework_info {
    const char *module, *title;
    const char *installation; /* How to get a build for CUDA. */
};

extern const struct framework_info framework_table[FRAMEWORK_COUNT];

#endif
