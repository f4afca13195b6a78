#include "src/doctor/toolkits.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/text.h"

/* Each row covers the capabilities from its own up to the next row's. */
static const struct generation {
    int capability;
    int first_toolkit; /* The first toolkit that supports it, or 0 if all in use do. */
    int last_major;    /* The last major version that supports it, or 0 if none has dropped it. */
} generations[] = {
    {.capability = 0, .last_major = 10},         {.capability = 35, .last_major = 11},
    {.capability = 50, .last_major = 12},        {.capability = 75, .first_toolkit = 10000},
    {.capability = 80, .first_toolkit = 11000},  {.capability = 90, .first_toolkit = 11080},
    {.capability = 100, .first_toolkit = 12080}, {.capability = 110, .first_toolkit = 13000},
    {.capability = 120, .first_toolkit = 12080}, {.capability = 130, .first_toolkit = 13000},
};

static const struct generation *generation_of(int capability)
{
    size_t row = COUNT_OF(generations) - 1;
    while (row > 0 && generations[row].capability > capability)
        row--;
    return &generations[row];
}

/* A final "a" ties a target to one architecture, and an "f" to one major version. */
static enum code_fit target_fit(const char *target, int capability)
{
    const bool is_ptx = text_starts_with(target, "compute_");
    if (!is_ptx && !text_starts_with(target, "sm_"))
        return CODE_NONE;
    const char *digits = strchr(target, '_') + 1;
    if (!is_digit(*digits))
        return CODE_NONE;
    char *suffix;
    const long built = strtol(digits, &suffix, 10);
    const bool crosses_majors = is_ptx && *suffix != 'f';
    if (built > capability || (*suffix == 'a' && built != capability) ||
        (!crosses_majors && built / 10 != capability / 10))
        return CODE_NONE;
    return is_ptx ? CODE_PTX : CODE_NATIVE;
}

enum code_fit architectures_fit(const char *architectures, int capability)
{
    enum code_fit best = CODE_NONE;
    for (const char *at = architectures; *at; at += strcspn(at, " ")) {
        at += strspn(at, " ");
        const enum code_fit fit = target_fit(at, capability);
        best = fit > best ? fit : best;
    }
    return best;
}

enum code_fit toolkit_fit(int toolkit, int capability)
{
    const struct generation *generation = generation_of(capability);
    if (generation->last_major && toolkit / 1000 > generation->last_major)
        return CODE_NONE;
    return toolkit < generation->first_toolkit ? CODE_PTX : CODE_NATIVE;
}

/* From CUDA 11 on, a driver also runs the later toolkits of its own major version. */
bool driver_runs_toolkit(int driver, int toolkit)
{
    return driver >= toolkit || (toolkit >= 11000 && driver / 1000 == toolkit / 1000);
}

int least_driver_release(int toolkit)
{
    const int major = toolkit / 1000;
    return major == 11 ? 450 : major == 12 ? 525 : major == 13 ? 580 : 0;
}

struct cuda_text version_text(int version)
{
    struct cuda_text result;
    snprintf(result.text, sizeof result.text, "%d.%d", version / 1000, version % 1000 / 10);
    return result;
}

struct cuda_text capability_text(int capability)
{
    struct cuda_text result;
    snprintf(result.text, sizeof result.text, "%d.%d", capability / 10, capability % 10);
    return result;
}

struct cuda_text toolkits_text(int capability)
{
    const struct generation *generation = generation_of(capability);
    struct cuda_text result;
    if (generation->last_major)
        snprintf(result.text, sizeof result.text, "CUDA %d or earlier", generation->last_major);
    else
        snprintf(result.text, sizeof result.text, "CUDA %.16s or later",
                 version_text(generation->first_toolkit).text);
    return result;
}
