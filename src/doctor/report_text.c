#include <stdio.h>

#include "base/text.h"
#include "src/doctor/reports.h"
#include "src/doctor/toolkits.h"
#include "src/report/report.h"

enum {
    LABEL_WIDTH = 12,
};

static const char *const outcomes[] = {"kernel not run", "kernel passed", "kernel failed"};

/* Prints a labelled row and empties `text`. Much of the text comes from other programs, so it is
 * made safe for a terminal here. */
static void print_row(struct buffer *out, const char *label, struct buffer *text)
{
    struct buffer safe = {0};
    print_for_terminal(&safe, buffer_text(text));
    buffer_printf(out, BOLD "%-*s" PLAIN, LABEL_WIDTH, label);
    print_wrapped(out, buffer_text(&safe), LABEL_WIDTH);
    out->failed |= text->failed || safe.failed;
    buffer_free(&safe);
    buffer_free(text);
}

static void print_driver(struct buffer *out, const struct facts *facts)
{
    const struct gpu_setup *setup = &facts->setup;
    struct buffer row = {0};
    if (setup->runtime_version)
        buffer_printf(&row, "%s, built with CUDA %s", sv_version(),
                      version_text(setup->runtime_version).text);
    else
        buffer_printf(&row, "%s, built without CUDA", sv_version());
    print_row(out, "shardvet", &row);

    if (facts->driver_release[0])
        buffer_printf(&row, "release %s, ", facts->driver_release);
    if (setup->driver_version)
        buffer_printf(&row, "for CUDA up to %s", version_text(setup->driver_version).text);
    else
        buffer_print(&row, "none that works");
    if (setup->visible_devices)
        buffer_printf(&row, "; CUDA_VISIBLE_DEVICES=%s", setup->visible_devices);
    print_row(out, "Driver", &row);
}

static void print_gpu(struct buffer *out, const struct gpu_facts *gpu, int index)
{
    const struct gpu_model *model = &gpu->model;
    struct buffer row = {0};
    char label[24];
    snprintf(label, sizeof label, "GPU %d", index);
    if (model->capability)
        buffer_printf(&row, "%s, compute capability %s", model->name,
                      capability_text(model->capability).text);
    else
        buffer_print(&row, "does not answer");
    print_row(out, label, &row);

    buffer_printf(&row, "%s MiB", grouped(model->memory / MIB).text);
    if (gpu->knows_free_memory)
        buffer_printf(&row, ": %s used, %s free",
                      grouped(model->memory / MIB - gpu->free_memory / MIB).text,
                      grouped(gpu->free_memory / MIB).text);
    print_row(out, "", &row);

    buffer_print(&row, outcomes[gpu->kernel]);
    if (gpu->download_rate > 0)
        buffer_printf(&row, "; copies %.1f GB/s to the GPU, %.1f GB/s back", gpu->upload_rate / 1e9,
                      gpu->download_rate / 1e9);
    print_row(out, "", &row);
}

static void describe_cuda_build(struct buffer *row, const struct framework_facts *framework)
{
    buffer_printf(row, ", for CUDA %s",
                  framework->cuda_version ? version_text(framework->cuda_version).text
                                          : "of an unknown version");
    if (framework->compiler_version)
        buffer_printf(row, "; compiles its kernels with CUDA %s",
                      version_text(framework->compiler_version).text);
    else
        buffer_printf(row, "; architectures %s",
                      framework->architectures[0] ? framework->architectures : "unknown");
    if (framework->stage >= STAGE_KERNEL)
        buffer_printf(row, "; sees %d GPU%s", framework->gpu_count,
                      plural((uint64_t)framework->gpu_count));
    buffer_printf(row, "; %s", outcomes[framework->kernel]);
}

static void print_framework(struct buffer *out, const struct framework_facts *framework,
                            const char *title)
{
    struct buffer row = {0};
    if (!framework->is_installed)
        buffer_print(&row, framework->stage == STAGE_DONE ? "not installed" : "unknown");
    else if (framework->stage == STAGE_IMPORT)
        buffer_print(&row, "installed, but did not load");
    else
        buffer_print(&row, framework->version[0] ? framework->version : "an unknown version");
    if (framework->backend == BACKEND_CUDA)
        describe_cuda_build(&row, framework);
    else if (framework->backend != BACKEND_UNKNOWN)
        buffer_print(&row, framework->backend == BACKEND_CPU ? ", for the CPU only" : ", for ROCm");
    print_row(out, title, &row);
}

static void print_python(struct buffer *out, const struct python_facts *python)
{
    struct buffer row = {0};
    if (python->path)
        buffer_printf(&row, "%s, %s", python->path,
                      python->version[0] ? python->version : "which gave no answer");
    else
        buffer_print(&row, "none on PATH, so no framework was checked; --python names one");
    print_row(out, "Python", &row);
    for (int i = 0; python->version[0] && i < FRAMEWORK_COUNT; i++)
        print_framework(out, &python->frameworks[i], framework_table[i].title);
}

static void print_problem(struct buffer *out, const struct problem *problem)
{
    struct buffer row = {0};
    buffer_print(out, "\n");
    if (problem->framework)
        buffer_printf(out, "%s: ", problem->framework);
    if (problem->gpu != NO_GPU)
        buffer_printf(out, "GPU %d: ", problem->gpu);
    buffer_printf(out, RED "problem[%s]" PLAIN "\n", problem->name);
    buffer_print(&row, problem->message.message);
    print_row(out, "  Found", &row);
    buffer_print(&row, problem->cure.message);
    print_row(out, "  Cure", &row);
}

void print_doctor_report(struct buffer *out, const struct facts *facts,
                         const struct buffer *problems)
{
    const size_t count = BUFFER_COUNT(problems, struct problem);
    if (count)
        buffer_printf(out, RED "FAIL" PLAIN ": %zu problem%s found\n\n", count, plural(count));
    else
        buffer_print(out, GREEN "PASS" PLAIN ": no problem found\n\n");
    print_driver(out, facts);
    for (int i = 0; i < facts->gpu_count; i++)
        print_gpu(out, &facts->gpus[i], i);
    print_python(out, &facts->python);
    for (size_t i = 0; i < count; i++)
        print_problem(out, &BUFFER_ITEMS(problems, struct problem)[i]);
    if (!count)
        buffer_print(out, "\nIf training still fails, check its data: shardvet check DATA\n");
}
