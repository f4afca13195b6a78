/* Diagnoses the problems of Python and its frameworks, and implements `diagnose`. */
#include "src/doctor/diagnosis.h"
#include "src/doctor/toolkits.h"

struct framework_case {
    const struct facts *facts;
    const struct framework_facts *own;
    const struct framework_info *info;
    struct buffer *problems;
};

static const char *const stage_activities[] = {
    [STAGE_START] = "being looked for",       [STAGE_IMPORT] = "being imported",
    [STAGE_BUILD] = "describing its build",   [STAGE_DEVICES] = "looking for GPUs",
    [STAGE_KERNEL] = "running a tiny kernel",
};

static struct problem new_problem(const struct framework_case *framework_case, const char *name)
{
    return (struct problem){.name = name, .gpu = NO_GPU, .framework = framework_case->info->module};
}

/* Always returns true, so that a find_ function can return its result. */
static bool add(const struct framework_case *framework_case, const struct problem *problem)
{
    buffer_append(framework_case->problems, problem, sizeof *problem);
    return true;
}

static bool find_wrong_backend(const struct framework_case *framework_case)
{
    const enum backend backend = framework_case->own->backend;
    if (backend != BACKEND_CPU && backend != BACKEND_ROCM)
        return false;
    struct problem problem = new_problem(framework_case, "cpu-only-build");
    error_set(&problem.message, "this is %s, which cannot use an NVIDIA GPU",
              backend == BACKEND_CPU ? "a CPU-only build" : "a build for AMD's ROCm");
    error_set(&problem.cure, "Install a build for CUDA in its place: %s.",
              framework_case->info->installation);
    return add(framework_case, &problem);
}

static bool find_old_driver(const struct framework_case *framework_case)
{
    const int driver = framework_case->facts->setup.driver_version;
    const bool is_compiler =
        framework_case->own->compiler_version > framework_case->own->cuda_version;
    const int toolkit =
        is_compiler ? framework_case->own->compiler_version : framework_case->own->cuda_version;
    if (!driver || driver_runs_toolkit(driver, toolkit))
        return false;
    struct problem problem = new_problem(framework_case, "driver-too-old");
    error_set(&problem.message, "it %s CUDA %s, and the driver supports only %s",
              is_compiler ? "compiles its kernels with" : "was built for",
              version_text(toolkit).text, version_text(driver).text);
    error_set(&problem.cure, "%s, or install %s for CUDA %s or earlier: %s.",
              driver_update(toolkit).message, is_compiler ? "NVRTC and a build" : "a build",
              version_text(driver).text, framework_case->info->installation);
    return add(framework_case, &problem);
}

static int code_toolkit(const struct framework_facts *own)
{
    return own->compiler_version ? own->compiler_version : own->cuda_version;
}

/* Without a list of architectures, the toolkit's version is only a hint. A kernel that ran
 * overrules it. */
static enum code_fit framework_fit(const struct framework_facts *own, int capability)
{
    if (capability == 0)
        return CODE_NATIVE;
    if (own->architectures[0])
        return architectures_fit(own->architectures, capability);
    if (own->kernel == OUTCOME_PASSED || !code_toolkit(own))
        return CODE_NATIVE;
    return toolkit_fit(code_toolkit(own), capability);
}

bool lists_no_code(const struct facts *facts, const struct framework_facts *framework)
{
    for (int i = 0; framework->architectures[0] && i < facts->gpu_count; i++) {
        if (framework_fit(framework, facts->gpus[i].model.capability) != CODE_NATIVE)
            return true;
    }
    return false;
}

static void add_missing_code(const struct framework_case *framework_case, int gpu,
                             enum code_fit fit)
{
    const struct framework_facts *own = framework_case->own;
    const int capability = framework_case->facts->gpus[gpu].model.capability;
    const int driver = framework_case->facts->setup.driver_version;
    const bool freezes = fit == CODE_PTX && driver >= code_toolkit(own);
    const char *effect = freezes ? "and then seem to freeze, for up to half an hour, while the "
                                   "driver compiles its PTX"
                         : fit == CODE_PTX ? "but the driver is too old to compile its PTX"
                                           : "but every kernel will fail";
    struct error has;
    if (own->architectures[0])
        error_set(&has, "it has %s", own->architectures);
    else
        error_set(&has, "it compiles with CUDA %s", version_text(code_toolkit(own)).text);

    struct problem problem = new_problem(framework_case, freezes ? "ptx-only" : "no-code");
    problem.gpu = gpu;
    error_set(&problem.message,
              "it has no machine code for compute capability %s (%s). It may report the GPU as "
              "available, %s",
              capability_text(capability).text, has.message, effect);
    error_set(&problem.cure, "Install a build with code for sm_%d, which takes %s: %s.%s",
              capability, toolkits_text(capability).text, framework_case->info->installation,
              freezes ? " Or wait once, with CUDA_CACHE_MAXSIZE=4294967296 and a home folder that "
                        "lasts, so that the result is kept."
                      : "");
    add(framework_case, &problem);
}

static bool is_first_of_its_kind(const struct facts *facts, int gpu)
{
    int first = 0;
    while (facts->gpus[first].model.capability != facts->gpus[gpu].model.capability)
        first++;
    return first == gpu;
}

static bool find_missing_code(const struct framework_case *framework_case)
{
    const struct facts *facts = framework_case->facts;
    bool found = false;
    for (int i = 0; i < facts->gpu_count; i++) {
        const enum code_fit fit =
            framework_fit(framework_case->own, facts->gpus[i].model.capability);
        if (fit != CODE_NATIVE && is_first_of_its_kind(facts, i)) {
            add_missing_code(framework_case, i, fit);
            found = true;
        }
    }
    return found;
}

static bool sees_no_gpu(const struct framework_facts *own)
{
    return own->backend == BACKEND_CUDA && own->gpu_count == 0 &&
           (own->stage > STAGE_DEVICES || (own->stage == STAGE_DEVICES && own->exception[0]));
}

/* Finds a message about a library that failed to load. Some frameworks load their libraries late,
 * and only log the failure before they fall back to the CPU. */
static struct child_line find_load_error(const struct framework_facts *own)
{
    static const char *const signs[] = {"cannot open shared object", "undefined symbol",
                                        "could not load", "unable to load", "cannot dlopen"};
    struct child_line line = {""};
    for (size_t i = 0; i < COUNT_OF(signs) && !line.text[0]; i++) {
        if (strcasestr(own->exception, signs[i]))
            memcpy(line.text, own->exception, sizeof line.text - 1);
        else if (sees_no_gpu(own))
            line = child_last_line(&own->child, signs[i]);
    }
    return line;
}

static bool find_load_failure(const struct framework_case *framework_case)
{
    const struct framework_facts *own = framework_case->own;
    const bool is_early = own->exception[0] && own->stage <= STAGE_BUILD;
    const struct child_line load_error = find_load_error(own);
    /* Without a working driver every framework fails to load libcuda, which is no new problem. */
    if (!is_early && (!load_error.text[0] || framework_case->facts->driver_status != GPU_OK))
        return false;
    const char *words = is_early ? own->exception : load_error.text;
    struct problem problem = new_problem(framework_case, "load-failure");
    error_set(&problem.message, "%s fails to load: %s",
              own->stage <= STAGE_IMPORT ? "it" : "one of its libraries", words);
    if (strstr(words, "libcuda.so"))
        error_set(&problem.cure, "libcuda is part of the NVIDIA driver, so mend that first.");
    else
        error_set(&problem.cure,
                  "Try without LD_LIBRARY_PATH, which can put another CUDA's libraries first. "
                  "Then install it afresh in an empty environment: %s.",
                  framework_case->info->installation);
    return add(framework_case, &problem);
}

static bool probe_has_finished(const struct framework_facts *own)
{
    return own->stage == STAGE_DONE || own->exception[0];
}

static bool find_hang(const struct framework_case *framework_case)
{
    const struct framework_facts *own = framework_case->own;
    if (probe_has_finished(own) || own->child.ending != CHILD_TIMED_OUT)
        return false;
    struct problem problem = new_problem(framework_case, "hang");
    error_set(&problem.message, "it was still %s after %g s", stage_activities[own->stage],
              framework_case->facts->python.time_limit);
    error_set(&problem.cure, "%s",
              own->stage < STAGE_DEVICES
                  ? "A first import from a slow disk can take this long, so try a higher "
                    "--time-limit. `python -X importtime` shows where an import stops."
                  : "The driver may be compiling PTX, for want of code for this GPU: with "
                    "CUDA_DISABLE_PTX_JIT=1 that fails at once, and a newer build cures it. If "
                    "`nvidia-smi` hangs too, reboot.");
    return add(framework_case, &problem);
}

static bool find_crash(const struct framework_case *framework_case)
{
    const struct framework_facts *own = framework_case->own;
    const struct child_result *child = &own->child;
    if (probe_has_finished(own) || child->ending == CHILD_STOPPED)
        return false;
    const struct child_line last = child_last_line(child, "");
    struct problem problem = new_problem(framework_case, "crash");
    error_set(&problem.message, "Python ended with %s %d while it was %s%s%s",
              child->ending == CHILD_KILLED   ? "signal"
              : child->ending == CHILD_EXITED ? "exit status"
                                              : "errno",
              child->code, stage_activities[own->stage], last.text[0] ? ": " : "", last.text);
    error_set(&problem.cure,
              "`python -X faulthandler` shows where. Libraries of two CUDA versions in one process "
              "are the usual cause, so try without LD_LIBRARY_PATH, and then install it afresh in "
              "an empty environment: %s.",
              framework_case->info->installation);
    return add(framework_case, &problem);
}

/* True if the framework ran out of memory on a full GPU, which diagnose_machine already reports. */
static bool failed_on_full_gpu(const struct framework_case *framework_case)
{
    const char *exception = framework_case->own->exception;
    bool is_any_full = false;
    for (int i = 0; i < framework_case->facts->gpu_count; i++)
        is_any_full |= is_nearly_full(&framework_case->facts->gpus[i]);
    return is_any_full && strcasestr(exception, "memory");
}

static bool find_unseen_gpus(const struct framework_case *framework_case)
{
    const struct framework_facts *own = framework_case->own;
    if (!sees_no_gpu(own) || framework_case->facts->gpu_count == 0)
        return false;
    const struct child_line last = child_last_line(&own->child, "");
    const char *reason = own->exception[0] ? own->exception : last.text;
    struct problem problem = new_problem(framework_case, "gpus-unseen");
    error_set(&problem.message, "it finds no GPU, though the driver has %d%s%s",
              framework_case->facts->gpu_count, *reason ? ": " : "", reason);
    error_set(&problem.cure,
              "Look for a setting that keeps it on the CPU, as JAX_PLATFORMS does JAX. Otherwise a "
              "library is missing or of another version: %s.",
              framework_case->info->installation);
    return add(framework_case, &problem);
}

static bool find_failed_kernel(const struct framework_case *framework_case)
{
    const struct framework_facts *own = framework_case->own;
    if (own->kernel != OUTCOME_FAILED)
        return false;
    struct problem problem = new_problem(framework_case, "kernel-failure");
    error_set(&problem.message, "a tiny kernel %s%s",
              own->exception[0] ? "failed: " : "gave a wrong answer", own->exception);
    error_set(&problem.cure,
              "No data of yours was involved. If the GPU passed shardvet's own kernel, install the "
              "framework afresh in an empty environment: %s.",
              framework_case->info->installation);
    return add(framework_case, &problem);
}

static void diagnose_framework(const struct facts *facts, enum framework which,
                               struct buffer *problems)
{
    /* Only the first of these that applies is reported, because it probably causes the later
     * ones. */
    static bool (*const symptoms[])(const struct framework_case *) = {
        find_hang, find_crash, failed_on_full_gpu, find_unseen_gpus, find_failed_kernel};
    const struct framework_facts *own = &facts->python.frameworks[which];
    const struct framework_case framework_case = {
        .facts = facts, .own = own, .info = &framework_table[which], .problems = problems};
    if (find_wrong_backend(&framework_case))
        return;
    /* Neither an old driver nor missing code stops an import. */
    const bool is_loaded = own->stage > STAGE_BUILD;
    const bool is_driver_to_blame = find_old_driver(&framework_case) && is_loaded;
    const bool is_code_to_blame = find_missing_code(&framework_case) && is_loaded;
    bool is_explained =
        is_driver_to_blame || find_load_failure(&framework_case) || is_code_to_blame;
    for (size_t i = 0; i < COUNT_OF(symptoms) && !is_explained; i++)
        is_explained = symptoms[i](&framework_case);
}

static void diagnose_python(const struct python_facts *python, struct buffer *problems)
{
    struct problem problem = {.name = "python-failure", .gpu = NO_GPU};
    error_set(&problem.message, "%s %s", python->path, python->failure);
    error_set(&problem.cure, "Name the Python that you train with: --python PATH.");
    buffer_append(problems, &problem, sizeof problem);
}

void diagnose(const struct facts *facts, struct buffer *problems)
{
    diagnose_machine(facts, problems);
    if (facts->python.failure[0])
        diagnose_python(&facts->python, problems);
    for (int i = 0; facts->python.version[0] && i < FRAMEWORK_COUNT; i++)
        diagnose_framework(facts, i, problems);
}
