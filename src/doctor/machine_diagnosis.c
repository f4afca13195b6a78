/* Diagnoses the problems of the driver and the GPUs. */
#include "base/text.h"
#include "src/doctor/diagnosis.h"
#include "src/doctor/toolkits.h"

#define VISIBLE "CUDA_VISIBLE_DEVICES"
#define REBUILD "build shardvet again"

enum {
    OUT_OF_MEMORY = 2,
    INVALID_DEVICE = 101,
    FULL_PERCENT = 90, /* A GPU whose memory is in use beyond this share is reported as full. */
};

/* Explanations for statuses that gpu_explain only prints by name. */
static const struct known_status {
    int status;
    const char *name, *message, *cure;
} known_statuses[] = {
    {.status = 46,
     .name = "gpu-busy",
     .message = "the GPU is taken by another process, or closed to computing",
     .cure =
         "`nvidia-smi` shows who has it, and its compute mode. Wait for that process, or choose "
         "another GPU with " VISIBLE "."},
    {.status = 221,
     .name = "no-code",
     .message = "this build has only PTX for the GPU, and the driver's compiler is missing",
     .cure = "Reinstall the driver, which includes libnvidia-ptxjitcompiler."},
    {.status = 222,
     .name = "no-code",
     .message = "this build has only PTX for the GPU, of a toolkit newer than the driver",
     .cure = "Update the NVIDIA driver, or " REBUILD " with the GPU in CMAKE_CUDA_ARCHITECTURES."},
    {.status = 223,
     .name = "no-code",
     .message = "this build has only PTX for the GPU, and compiling that is switched off",
     .cure =
         "Unset CUDA_DISABLE_PTX_JIT, or " REBUILD " with the GPU in CMAKE_CUDA_ARCHITECTURES."},
    {.status = 802,
     .name = "driver-not-ready",
     .message = "the driver's services are not running yet",
     .cure =
         "Start them. On a machine with NVSwitch that is nvidia-fabricmanager, of the driver's own "
         "release."},
    {.status = 803,
     .name = "driver-mismatch",
     .message = "libcuda and the kernel module come from different drivers",
     .cure = "Reboot if the driver was just updated. Otherwise take the other libcuda out of "
             "LD_LIBRARY_PATH, or out of the container's image."},
    {.status = 804,
     .name = "driver-mismatch",
     .message = "libcuda is from a cuda-compat package that does not support this GPU",
     .cure = "Take the compat folder out of LD_LIBRARY_PATH and ld.so.conf, or update the driver."},
};

struct error driver_update(int toolkit)
{
    struct error words;
    const int release = least_driver_release(toolkit);
    if (release)
        error_set(&words, "Update the NVIDIA driver to release %d or later", release);
    else
        error_set(&words, "Update the NVIDIA driver to one for CUDA %s",
                  version_text(toolkit).text);
    return words;
}

static void cure_missing_driver(const struct facts *facts, struct problem *problem)
{
    if (facts->driver_release[0]) {
        error_set(&problem->message, "the NVIDIA kernel module is loaded, but there is no libcuda");
        error_set(&problem->cure,
                  "Install the libraries of driver %s. In a container, start it with `--gpus all`.",
                  facts->driver_release);
        return;
    }
    error_set(&problem->cure,
              "If this machine has an NVIDIA GPU, install the driver and reboot; the CUDA toolkit "
              "is not a driver. In a container, start it with `--gpus all`. shardvet itself needs "
              "no GPU.");
}

static void cure_unknown_status(int status, struct problem *problem)
{
    error_set(&problem->cure, "See whether `nvidia-smi` works, and look for Xid lines in `dmesg`. "
                              "A reboot clears a driver that is stuck.");
    for (size_t i = 0; i < COUNT_OF(known_statuses); i++) {
        const struct known_status *known = &known_statuses[i];
        if (known->status == status) {
            problem->name = known->name;
            error_set(&problem->message, "%s (CUDA error %d)", known->message, status);
            error_set(&problem->cure, "%s", known->cure);
        }
    }
}

static void cure_missing_code(const struct facts *facts, struct problem *problem)
{
    if (problem->gpu == NO_GPU) {
        error_set(&problem->cure, "Add the GPU to CMAKE_CUDA_ARCHITECTURES, and " REBUILD ".");
        return;
    }
    const int capability = facts->gpus[problem->gpu].model.capability;
    error_set(&problem->cure, "Use %s and -DCMAKE_CUDA_ARCHITECTURES=%d to " REBUILD ".",
              toolkits_text(capability).text, capability);
}

static const struct remedy {
    const char *name, *cure;
} remedies[] = {
    [TROUBLE_NOT_BUILT] = {.name = "built-without-cuda",
                           .cure =
                               "It can list GPUs, but neither test nor use them. Put the toolkit's "
                               "nvcc on PATH, and " REBUILD "."},
    [TROUBLE_NO_DRIVER] = {.name = "no-driver", .cure = ""},
    [TROUBLE_OLD_DRIVER] = {.name = "driver-too-old", .cure = ""},
    [TROUBLE_STUB] =
        {.name = "stub-library",
         .cure = "The stub is only for linking. Remove every folder named stubs from "
                 "LD_LIBRARY_PATH and ld.so.conf, and any libcuda.so.1 that links into one."},
    [TROUBLE_HIDDEN] = {.name = "gpus-hidden",
                        .cure = "Unset " VISIBLE
                                ", or list GPUs that `nvidia-smi -L` shows, each once. "
                                "Under a scheduler, ask for a GPU in the job."},
    [TROUBLE_NO_GPU] = {.name = "no-gpu",
                        .cure = "See whether `nvidia-smi -L` lists one, and whether you may open "
                                "/dev/nvidia*. In a container, start it with `--gpus all`."},
    [TROUBLE_NO_CODE] = {.name = "no-code", .cure = ""},
    [TROUBLE_WRONG_ANSWER] =
        {.name = "wrong-answer",
         .cure = "Do not train on this GPU. Undo any overclocking, reboot, and look "
                 "for Xid lines in `dmesg` and ECC errors in `nvidia-smi -q`."},
    [TROUBLE_OTHER] = {.name = "cuda-error", .cure = ""},
};

static void diagnose_status(const struct facts *facts, int status, int gpu, struct buffer *problems)
{
    struct problem problem = {.gpu = gpu};
    const enum gpu_trouble trouble = gpu_explain(status, &facts->setup, &problem.message);
    problem.name = remedies[trouble].name;
    error_set(&problem.cure, "%s", remedies[trouble].cure);
    if (trouble == TROUBLE_NO_DRIVER)
        cure_missing_driver(facts, &problem);
    if (trouble == TROUBLE_OLD_DRIVER)
        error_set(&problem.cure, "%s, or " REBUILD " with CUDA %d.",
                  driver_update(facts->setup.runtime_version).message,
                  facts->setup.driver_version / 1000);
    if (trouble == TROUBLE_NO_CODE)
        cure_missing_code(facts, &problem);
    if (trouble == TROUBLE_OTHER)
        cure_unknown_status(status, &problem);
    buffer_append(problems, &problem, sizeof problem);
}

/* Counts the entries of CUDA_VISIBLE_DEVICES. A negative entry ends the list on purpose, so
 * "0,1,-1" has two. */
static int count_entries(const char *list)
{
    int count = 0;
    for (int seen = 0; *list; list += strcspn(list, ",")) {
        list += strspn(list, ", ");
        seen += *list != '\0';
        count = *list && *list != '-' ? seen : count;
    }
    return count;
}

static void diagnose_visibility(const struct facts *facts, struct buffer *problems)
{
    const char *visible = facts->setup.visible_devices;
    const int named = visible ? count_entries(visible) : 0;
    if (named <= facts->gpu_count || facts->gpu_count == MAX_GPUS)
        return;
    struct problem problem = {.name = remedies[TROUBLE_HIDDEN].name, .gpu = NO_GPU};
    error_set(&problem.message,
              VISIBLE "=%.1000s names %d GPUs, but CUDA sees %d: an entry that is not valid hides "
                      "all that follow it",
              visible, named, facts->gpu_count);
    error_set(&problem.cure, "%s", remedies[TROUBLE_HIDDEN].cure);
    buffer_append(problems, &problem, sizeof problem);
}

bool is_nearly_full(const struct gpu_facts *gpu)
{
    return gpu->status == OUT_OF_MEMORY ||
           (gpu->knows_free_memory &&
            100 * gpu->free_memory < (100 - FULL_PERCENT) * gpu->model.memory);
}

static void diagnose_memory(const struct gpu_facts *gpu, int index, struct buffer *problems)
{
    struct problem problem = {.name = "memory-full", .gpu = index};
    if (gpu->status == OUT_OF_MEMORY)
        error_set(&problem.message, "the card has no room even for a test kernel");
    else
        error_set(&problem.message, "the card is nearly full: %s of %s MiB are free",
                  grouped(gpu->free_memory / MIB).text, grouped(gpu->model.memory / MIB).text);
    error_set(&problem.cure,
              "`nvidia-smi` shows who holds the memory. End that process, or choose another GPU "
              "with " VISIBLE ". A framework's memory pool looks the same, even when idle: "
              "TensorFlow and JAX take most of the card at once, and PyTorch and CuPy keep what "
              "they free. Set TF_FORCE_GPU_ALLOW_GROWTH=true or "
              "XLA_PYTHON_CLIENT_PREALLOCATE=false, or call torch.cuda.empty_cache().");
    buffer_append(problems, &problem, sizeof problem);
}

void diagnose_machine(const struct facts *facts, struct buffer *problems)
{
    /* CUDA gives this status if CUDA_VISIBLE_DEVICES names a GPU twice. */
    const bool is_misnamed = facts->driver_status == INVALID_DEVICE && facts->setup.visible_devices;
    if (facts->driver_status != GPU_OK)
        diagnose_status(facts, is_misnamed ? GPU_NO_DEVICE : facts->driver_status, NO_GPU,
                        problems);
    else
        diagnose_visibility(facts, problems);
    if (facts->runtime_status != facts->driver_status && facts->setup.driver_version > 0)
        diagnose_status(facts, facts->runtime_status, NO_GPU, problems);

    for (int i = 0; i < facts->gpu_count; i++) {
        const struct gpu_facts *gpu = &facts->gpus[i];
        if (gpu->status != GPU_OK && gpu->status != OUT_OF_MEMORY)
            diagnose_status(facts, gpu->status, i, problems);
        if (is_nearly_full(gpu))
            diagnose_memory(gpu, i, problems);
    }
}
