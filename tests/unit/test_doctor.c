#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "include/shardvet.h"
#include "src/doctor/diagnosis.h"
#include "src/doctor/facts.h"
#include "src/doctor/toolkits.h"
#include "tests/unit/suites.h"

#define SET_TEXT(member, text) snprintf(member, sizeof(member), "%s", text)

static struct facts facts;
static struct gpu_facts *const gpu = &facts.gpus[0];
static struct framework_facts *const torch = &facts.python.frameworks[FRAMEWORK_TORCH];
static struct framework_facts *const cupy = &facts.python.frameworks[FRAMEWORK_CUPY];
static struct framework_facts *const jax = &facts.python.frameworks[FRAMEWORK_JAX];

static void add_gpu(int capability)
{
    facts.gpus[facts.gpu_count++] = (struct gpu_facts){.model = {"card", capability, 1000 * MIB},
                                                       .knows_free_memory = true,
                                                       .free_memory = 950 * MIB,
                                                       .kernel = OUTCOME_PASSED};
}

/* One H100 with a driver for CUDA 13.0, and a Python with no framework. */
static void start_healthy(void)
{
    facts = (struct facts){.setup = {13000, 13000, NULL},
                           .python = {.path = "python3", .version = "3.12.1", .time_limit = 60}};
    add_gpu(90);
    for (int i = 0; i < FRAMEWORK_COUNT; i++)
        facts.python.frameworks[i].stage = STAGE_DONE;
}

static void start_failed(int status, int driver_version)
{
    start_healthy();
    facts.runtime_status = facts.driver_status = status;
    facts.setup.driver_version = driver_version;
    facts.gpu_count = 0;
}

static void install(struct framework_facts *framework, int cuda_version, const char *architectures)
{
    *framework = (struct framework_facts){.is_installed = true,
                                          .stage = STAGE_DONE,
                                          .backend = BACKEND_CUDA,
                                          .cuda_version = cuda_version,
                                          .gpu_count = facts.gpu_count,
                                          .kernel = OUTCOME_PASSED};
    SET_TEXT(framework->architectures, architectures);
}

static void stop_at(struct framework_facts *framework, enum stage stage, enum child_ending ending)
{
    framework->stage = stage;
    framework->kernel = OUTCOME_NOT_RUN;
    framework->child.ending = ending;
    if (stage < STAGE_KERNEL)
        framework->gpu_count = 0;
    if (stage < STAGE_BUILD)
        framework->backend = BACKEND_UNKNOWN;
}

static void raise_at(struct framework_facts *framework, enum stage stage, const char *exception)
{
    stop_at(framework, stage, CHILD_EXITED);
    SET_TEXT(framework->exception, exception);
    if (stage == STAGE_KERNEL)
        framework->kernel = OUTCOME_FAILED;
}

/* `expected` lists the problems as "framework:name@gpu". `words` is in a message or a cure. */
static void expect(const char *expected, const char *words)
{
    struct buffer problems = {0}, names = {0}, texts = {0};
    diagnose(&facts, &problems);
    for (size_t i = 0; i < BUFFER_COUNT(&problems, struct problem); i++) {
        const struct problem *problem = &BUFFER_ITEMS(&problems, struct problem)[i];
        buffer_printf(&names, "%s%s%s%s", i ? " " : "",
                      problem->framework ? problem->framework : "", problem->framework ? ":" : "",
                      problem->name);
        if (problem->gpu != NO_GPU)
            buffer_printf(&names, "@%d", problem->gpu);
        buffer_printf(&texts, "%s\n%s\n", problem->message.message, problem->cure.message);
        ck_assert(problem->message.message[0] && problem->cure.message[0]);
    }
    ck_assert_str_eq(buffer_text(&names), expected);
    ck_assert_msg(strstr(buffer_text(&texts), words), "no \"%s\" in %s", words,
                  buffer_text(&texts));
    buffer_free(&problems);
    buffer_free(&names);
    buffer_free(&texts);
}

static void expect_none(void)
{
    expect("", "");
}

START_TEST(each_failure_to_start_has_its_own_cure)
{
    static const struct {
        int status, driver;
        const char *visible, *name, *words;
    } cases[] = {
        {35, 0, NULL, "no-driver", "install the driver"},
        {35, 0, "-1", "no-driver", "no NVIDIA driver"},
        {35, 12040, NULL, "driver-too-old", "580 or later, or build shardvet again with CUDA 12"},
        {34, 0, NULL, "stub-library", "stubs"},
        {100, 13000, "-1", "gpus-hidden", "CUDA_VISIBLE_DEVICES=-1"},
        {100, 13000, "", "gpus-hidden", "Unset CUDA_VISIBLE_DEVICES"},
        {101, 13000, "0,0", "gpus-hidden", "each once"},
        {101, 13000, NULL, "cuda-error", "(101)"},
        {100, 13000, NULL, "no-gpu", "/dev/nvidia"},
        {802, 13000, NULL, "driver-not-ready", "fabricmanager"},
        {803, 13000, NULL, "driver-mismatch", "Reboot"},
        {804, 13000, NULL, "driver-mismatch", "compat"},
        {999, 13000, NULL, "cuda-error", "(999)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start_failed(cases[i].status, cases[i].driver);
        facts.setup.visible_devices = cases[i].visible;
        expect(cases[i].name, cases[i].words);
    }
    start_failed(35, 0);
    SET_TEXT(facts.driver_release, "580.65.06");
    expect("no-driver", "libraries of driver 580.65.06");

    start_healthy();
    expect_none();
    facts.setup.runtime_version = 13020;
    expect_none();
}
END_TEST

START_TEST(a_driver_may_suit_the_frameworks_but_not_this_build)
{
    start_healthy();
    facts.runtime_status = 35;
    facts.setup.driver_version = 12040;
    install(torch, 12040, "sm_90");
    expect("driver-too-old", "this build needs 13");
    facts.runtime_status = GPU_NOT_BUILT;
    facts.setup.runtime_version = 0;
    expect("built-without-cuda", "nvcc");

    start_failed(35, 0);
    facts.runtime_status = GPU_NOT_BUILT;
    expect("no-driver", "");
}
END_TEST

START_TEST(an_invalid_entry_hides_the_later_gpus)
{
    static const char *const sound[] = {"0", "3", "0,", "0,-1", "GPU-8932f937", "MIG-GPU-89/1/0"};
    static const char *const faulty[] = {"0,7", "0,-1,1", "0, 1", "GPU-8932f937,GPU-0"};
    start_healthy();
    for (size_t i = 0; i < COUNT_OF(sound); i++) {
        facts.setup.visible_devices = sound[i];
        expect_none();
    }
    for (size_t i = 0; i < COUNT_OF(faulty); i++) {
        facts.setup.visible_devices = faulty[i];
        expect("gpus-hidden", "but CUDA sees 1");
    }
}
END_TEST

START_TEST(each_gpu_is_checked_apart)
{
    static const struct {
        int status;
        const char *name, *words;
    } cases[] = {
        {209, "no-code@1", "CUDA 12 or earlier and -DCMAKE_CUDA_ARCHITECTURES=70"},
        {221, "no-code@1", "ptxjitcompiler"},
        {222, "no-code@1", "newer than the driver"},
        {223, "no-code@1", "CUDA_DISABLE_PTX_JIT"},
        {46, "gpu-busy@1", "compute mode"},
        {2, "memory-full@1", "no room"},
        {GPU_WRONG_ANSWER, "wrong-answer@1", "Do not train"},
        {700, "cuda-error@1", "(700)"},
        {0, "", ""},
    };
    start_healthy();
    add_gpu(70);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        facts.gpus[1].status = cases[i].status;
        expect(cases[i].name, cases[i].words);
    }
}
END_TEST

START_TEST(a_card_is_nearly_full_under_a_tenth_free)
{
    start_healthy();
    gpu->free_memory = 100 * MIB;
    expect_none();
    gpu->free_memory = 99 * MIB;
    expect("memory-full@0", "99 of 1,000 MiB are free");
    expect("memory-full@0", "memory pool looks the same");

    install(torch, 13000, "sm_90");
    raise_at(torch, STAGE_KERNEL, "RuntimeError: CUDA error: out of memory");
    expect("memory-full@0", "");
    raise_at(torch, STAGE_DEVICES, "RuntimeError: CUDA_ERROR_OUT_OF_MEMORY");
    expect("memory-full@0", "");
    install(torch, 13000, "sm_90");
    raise_at(torch, STAGE_KERNEL, "RuntimeError: CUDA error: out of memory");
    gpu->knows_free_memory = false;
    expect("torch:kernel-failure", "out of memory");
}
END_TEST

START_TEST(code_fits_as_nvidia_documents)
{
    static const struct {
        const char *architectures;
        int capability;
        enum code_fit fit;
    } cases[] = {
        {"sm_80", 80, CODE_NATIVE},
        {"sm_80", 89, CODE_NATIVE},
        {"sm_86", 80, CODE_NONE},
        {"sm_80 sm_86", 90, CODE_NONE},
        {"sm_70 compute_70", 80, CODE_PTX},
        {"compute_80 sm_80", 80, CODE_NATIVE},
        {"compute_80", 80, CODE_PTX},
        {"sm_75 compute_75", 70, CODE_NONE},
        {"sm_90a", 90, CODE_NATIVE},
        {"sm_100a compute_100a", 103, CODE_NONE},
        {"sm_100f", 103, CODE_NATIVE},
        {"compute_100f", 120, CODE_NONE},
        {"sm_100", 120, CODE_NONE},
        {"sm_120", 121, CODE_NATIVE},
        {" gfx90a sm_ sm_x sm_99999999999999999999 compute_-1 ", 90, CODE_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_msg(architectures_fit(cases[i].architectures, cases[i].capability) ==
                          cases[i].fit,
                      "%s on %d", cases[i].architectures, cases[i].capability);
}
END_TEST

START_TEST(a_build_without_code_for_the_card_is_foretold)
{
    start_healthy();
    gpu->model.capability = 80;
    install(torch, 10020, "sm_37 sm_50 sm_60 sm_70 sm_75 compute_37");
    expect("torch:ptx-only@0", "seem to freeze");
    stop_at(torch, STAGE_KERNEL, CHILD_TIMED_OUT);
    expect("torch:ptx-only@0", "sm_80, which takes CUDA 11.0 or later");
    ck_assert(lists_no_code(&facts, torch));

    install(torch, 10020, "sm_70 sm_75");
    raise_at(torch, STAGE_KERNEL, "RuntimeError: no kernel image is available");
    expect("torch:no-code@0", "every kernel will fail");

    facts.setup.driver_version = 12020;
    install(torch, 12080, "sm_70 compute_70");
    expect("torch:no-code@0", "too old to compile its PTX");

    install(torch, 12080, "sm_80 sm_90");
    expect_none();
    ck_assert(!lists_no_code(&facts, torch));
    add_gpu(70);
    add_gpu(70);
    add_gpu(120);
    expect("torch:no-code@1 torch:no-code@3", "sm_70, which takes CUDA 12 or earlier");
}
END_TEST

START_TEST(without_a_list_the_toolkit_tells)
{
    start_healthy();
    gpu->model.capability = 120;
    install(jax, 12030, "");
    expect_none();
    stop_at(jax, STAGE_KERNEL, CHILD_TIMED_OUT);
    expect("jax:ptx-only@0", "CUDA 12.8 or later");
    ck_assert(!lists_no_code(&facts, jax));
    jax->cuda_version = 12080;
    expect("jax:hang", "CUDA_DISABLE_PTX_JIT");

    start_healthy();
    gpu->model.capability = 70;
    install(cupy, 12090, "");
    raise_at(cupy, STAGE_KERNEL, "NVRTCError: invalid value for --gpu-architecture");
    expect("cupy:kernel-failure", "--gpu-architecture");
    cupy->compiler_version = 13000;
    expect("cupy:no-code@0", "compiles with CUDA 13.0");
}
END_TEST

START_TEST(a_framework_needs_a_driver_of_its_major_version)
{
    start_healthy();
    facts.setup = (struct gpu_setup){12000, 12020, NULL};
    install(torch, 11080, "sm_90");
    expect_none();
    install(torch, 12080, "sm_90");
    expect_none();
    install(torch, 13000, "sm_90");
    raise_at(torch, STAGE_DEVICES, "RuntimeError: The NVIDIA driver on your system is too old");
    expect("torch:driver-too-old", "release 580 or later, or install a build for CUDA 12.2");

    install(torch, 12020, "sm_90");
    install(cupy, 12090, "");
    cupy->compiler_version = 13000;
    expect("cupy:driver-too-old", "compiles its kernels with CUDA 13.0");
    ck_assert(!driver_runs_toolkit(10010, 10020));
}
END_TEST

START_TEST(a_build_for_no_nvidia_gpu_is_caught)
{
    start_healthy();
    *torch = (struct framework_facts){true, STAGE_DONE, .backend = BACKEND_CPU};
    *jax = (struct framework_facts){true, STAGE_DONE, .backend = BACKEND_ROCM};
    expect("torch:cpu-only-build jax:cpu-only-build", "CPU-only");
    expect("torch:cpu-only-build jax:cpu-only-build", "ROCm");
}
END_TEST

START_TEST(a_library_may_fail_to_load_at_any_stage)
{
    for (enum stage stage = STAGE_IMPORT; stage <= STAGE_KERNEL; stage++) {
        start_healthy();
        install(torch, 13000, "sm_90");
        raise_at(torch, stage, "OSError: libcudnn.so.9: cannot open shared object file");
        expect("torch:load-failure", "libcudnn.so.9");
    }
    SET_TEXT(torch->architectures, "sm_80");
    expect("torch:no-code@0 torch:load-failure", "");

    install(torch, 13000, "sm_90");
    SET_TEXT(torch->child.stderr_tail, "W Could not load dynamic library 'libcublas.so'\nbye\n");
    expect_none();
    torch->gpu_count = 0;
    expect("torch:load-failure", "libcublas.so");
    SET_TEXT(torch->child.stderr_tail, "hello\nusing the CPU\n\n");
    expect("torch:gpus-unseen", "has 1: using the CPU");
}
END_TEST

START_TEST(a_missing_driver_is_not_blamed_on_the_frameworks)
{
    start_failed(35, 0);
    install(torch, 13000, "sm_90");
    raise_at(torch, STAGE_DEVICES, "OSError: libcuda.so.1: cannot open shared object file");
    install(jax, 12090, "");
    expect("no-driver", "");
    raise_at(torch, STAGE_IMPORT, "ImportError: libcuda.so.1: cannot open shared object file");
    expect("no-driver torch:load-failure", "part of the NVIDIA driver");
}
END_TEST

START_TEST(hangs_crashes_and_wrong_answers_name_their_stage)
{
    start_healthy();
    install(torch, 0, "");
    stop_at(torch, STAGE_IMPORT, CHILD_TIMED_OUT);
    expect("torch:hang", "still being imported after 60 s");

    install(torch, 13000, "sm_90");
    stop_at(torch, STAGE_DEVICES, CHILD_KILLED);
    torch->child.code = 11;
    expect("torch:crash", "signal 11 while it was looking for GPUs");
    stop_at(torch, STAGE_IMPORT, CHILD_EXITED);
    torch->child.code = 0;
    expect("torch:crash", "exit status 0");

    install(torch, 13000, "sm_90");
    torch->child.ending = CHILD_KILLED;
    expect_none();
    torch->child.ending = CHILD_TIMED_OUT;
    expect_none();
    torch->kernel = OUTCOME_FAILED;
    expect("torch:kernel-failure", "wrong answer");
}
END_TEST

START_TEST(a_python_that_is_absent_is_no_problem)
{
    start_healthy();
    facts.python = (struct python_facts){0};
    expect_none();
    facts.python = (struct python_facts){.path = "python3", .failure = "gave no answer"};
    expect("python-failure", "python3 gave no answer");
}
END_TEST

static void expect_release(const char *banner, const char *release)
{
    char path[] = "/tmp/shardvet-banner-XXXXXX";
    const int fd = mkstemp(path);
    ck_assert(write_all(fd, banner, strlen(banner)));
    close(fd);
    start_healthy();
    driver_read_release(&facts, path);
    unlink(path);
    ck_assert_str_eq(facts.driver_release, release);
}

START_TEST(the_release_is_read_from_either_banner)
{
    expect_release("NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19 "
                   "01:15:15 UTC 2023\nGCC version:  gcc version 11.4.0\n",
                   "535.104.05");
    expect_release("NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  560.35  Release\n",
                   "560.35");
    expect_release("NVRM version: 2023\nGCC version:  gcc version 11.4.0\n", "");
    expect_release("", "");
}
END_TEST

static int cancel(void *context, uint64_t records, uint64_t bytes, uint64_t total_bytes)
{
    (void)context, (void)records, (void)bytes, (void)total_bytes;
    return 1;
}

static void expect_error(sv_options *options, const char *words)
{
    sv_report *report = sv_doctor(options);
    ck_assert_int_eq(sv_report_status(report), SV_ERROR);
    ck_assert_ptr_nonnull(strstr(sv_report_text(report, 0), words));
    sv_report_free(report);
}

START_TEST(the_library_reports_why_it_could_not_ask)
{
    sv_options *options = sv_options_new();
    sv_options_set(options, "python", "/dev/null/python");
    expect_error(options, "cannot be run");
    sv_options_set(options, "time-limit", "0");
    expect_error(options, "--time-limit 0");
    sv_options_free(options);

    options = sv_options_new();
    sv_options_on_progress(options, cancel, NULL);
    expect_error(options, "interrupted");
    sv_options_free(options);
}
END_TEST

void add_doctor_tests(TCase *tests)
{
    tcase_add_test(tests, each_failure_to_start_has_its_own_cure);
    tcase_add_test(tests, a_driver_may_suit_the_frameworks_but_not_this_build);
    tcase_add_test(tests, an_invalid_entry_hides_the_later_gpus);
    tcase_add_test(tests, each_gpu_is_checked_apart);
    tcase_add_test(tests, a_card_is_nearly_full_under_a_tenth_free);
    tcase_add_test(tests, code_fits_as_nvidia_documents);
    tcase_add_test(tests, a_build_without_code_for_the_card_is_foretold);
    tcase_add_test(tests, without_a_list_the_toolkit_tells);
    tcase_add_test(tests, a_framework_needs_a_driver_of_its_major_version);
    tcase_add_test(tests, a_build_for_no_nvidia_gpu_is_caught);
    tcase_add_test(tests, a_library_may_fail_to_load_at_any_stage);
    tcase_add_test(tests, a_missing_driver_is_not_blamed_on_the_frameworks);
    tcase_add_test(tests, hangs_crashes_and_wrong_answers_name_their_stage);
    tcase_add_test(tests, a_python_that_is_absent_is_no_problem);
    tcase_add_test(tests, the_release_is_read_from_either_banner);
    tcase_add_test(tests, the_library_reports_why_it_could_not_ask);
}
