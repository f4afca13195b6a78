/* Holds all that `doctor` finds out, as plain data. A CUDA version is 1000 * major + 10 * minor, or
 * 0 if there is none or it is unknown. */
#ifndef SRC_DOCTOR_FACTS_H
#define SRC_DOCTOR_FACTS_H

#include "include/shardvet.h"
#include "kernels/cuda/runtime.h"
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
    int status; /* The status of the first call that failed, or GPU_OK. */
    enum outcome kernel;
    double upload_rate, download_rate; /* In bytes per second, or 0 if not measured. */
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

/* The texts come from another program, so they can contain any bytes. */
struct framework_facts {
    bool is_installed;
    enum stage stage; /* The last stage that probe.py began. */
    char version[64];
    enum backend backend;
    int cuda_version;
    int compiler_version;    /* The CUDA version of its run-time compiler, if it uses one. */
    char architectures[512]; /* Such as "sm_80 sm_90a compute_90", or empty if unknown. */
    int gpu_count;           /* This is valid from STAGE_KERNEL on. */
    enum outcome kernel;
    char exception[512]; /* The exception that ended `stage`, if any. */
    struct child_result child;
};

struct python_facts {
    const char *path;  /* NULL if no Python was found. */
    char version[32];  /* Empty if the Python never answered. */
    char failure[640]; /* The reason why it never answered. */
    double time_limit;
    struct framework_facts frameworks[FRAMEWORK_COUNT];
};

struct facts {
    struct gpu_setup setup;
    char driver_release[32]; /* The kernel module's release, such as "580.65.06", or empty. */
    /* The statuses from counting the GPUs. They differ if the driver works, but not with our CUDA
     * runtime. */
    int runtime_status, driver_status;
    int gpu_count;
    struct gpu_facts gpus[MAX_GPUS];
    struct python_facts python;
};

struct framework_info {
    const char *module, *title;
    const char *installation; /* Tells the user how to get a build for CUDA. */
};

extern const struct framework_info framework_table[FRAMEWORK_COUNT];

/* Gathers the facts about the driver and lists the GPUs. It creates no CUDA context. */
void gpus_list(struct facts *facts);
/* Measures each GPU's memory, runs a test kernel and times copies, if our CUDA runtime works. From
 * then on the process holds a context on each GPU. */
bool gpus_test(struct facts *facts, struct error *err);

/* Gathers the facts about the frameworks by running probe.py in the Python of the options, or else
 * in python3 from PATH. Call gpus_list first. Fails if the job is cancelled, or if a Python that
 * the user named gives no answer. */
bool python_ask(struct facts *facts, const sv_options *options, struct error *err);

/* answers.c: updates the facts from a line of probe.py. The lines of a framework are ignored. */
void take_answer(struct python_facts *python, struct framework_facts *framework, const char *line);

/* driver.c: asks libcuda for its version and the GPUs' models. Returns the status that a CUDA
 * runtime compatible with this driver would give. */
int driver_list_gpus(struct facts *facts);

/* Fills in the driver's release from the kernel module's version file at `path`, if it names
 * one. */
void driver_read_release(struct facts *facts, const char *path);

#endif
