#include "src/commands/batch_guard.h"

#include "base/words.h"
#include "formats/arrays/npy/batch_limits.h"

struct sv_guard {
    const sv_options *options;
    struct buffer limits;
    struct gpu_scan gpu_scan;
    bool uses_prefilter;
};

/* Any other option may make a rule stricter than the prefilter, or ask for a file. */
static bool prefilter_knows(const struct sv_options *options)
{
    json_t *given = options_to_json(options, false);
    bool knows = given != NULL;
    const char *name;
    json_t *value;
    json_object_foreach (given, name, value) {
        knows &= is_one_of(name,
                           WORDS("classes", "class-names", "ignore-label", "label", "data", "id",
                                 "expect", "shape", "ignore", "warn", "threads", "simd", "config"));
    }
    json_decref(given);
    return knows;
}

bool guard_learn(struct sv_guard *guard, struct run *run)
{
    struct input *input = input_at(&run->inputs, 0);
    struct error err;
    guard->uses_prefilter = prefilter_knows(run->job.options);
    return (input_open(input, &run->job, &err) &&
            (batch_limits_learn(&guard->limits, input->reader) || fail_memory(&err))) ||
           job_stop(&run->job, &err);
}

int sv_current_gpu(void)
{
    int index;
    return gpu_current_device(&index) == GPU_OK ? index : -1;
}

sv_guard *sv_guard_new(const sv_options *options)
{
    sv_guard *guard = calloc(1, sizeof *guard);
    if (guard)
        guard->options = options;
    return guard;
}

sv_status sv_guard_check(sv_guard *guard, const sv_array *arrays, size_t count, sv_report **report)
{
    struct memory_input input = {.arrays = arrays, .count = arrays ? count : 0};
    struct error change;
    *report = NULL;
    if (guard->uses_prefilter && batch_limits_pass(&guard->limits, &input, &guard->gpu_scan))
        return SV_PASS;
    input.change =
        batch_limits_find_change(&guard->limits, &input, &change) ? change.message : NULL;
    sv_report *made = check_memory(&input, guard->options, guard);
    const sv_status status = sv_report_status(made);
    if (status == SV_PASS)
        sv_report_free(made);
    else
        *report = made;
    return status;
}

void sv_guard_free(sv_guard *guard)
{
    if (!guard)
        return;
    buffer_free(&guard->limits);
    gpu_scan_free(&guard->gpu_scan);
    free(guard);
}
