/* Gathers the facts about a Python's frameworks by running probe.py. */
#include "src/doctor/facts.h"

#include <errno.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/files.h"
#include "src/doctor/diagnosis.h"
#include "src/options/options.h"

#define USUAL_TIME_LIMIT 60.0

/* Python's -c puts the current folder first on the module path, so a json.py among the data would
 * be run. This launcher removes that entry. */
static const char launcher[] = "import sys; sys.path[:] = filter(None, sys.path); "
                               "exec(compile(sys.argv[1], 'probe', 'exec'))";

enum {
    SECONDS_TO_OUTLIVE = 10,
};

/* The text of probe.py, from cmake/probe.cmake. */
extern const char doctor_probe[];

const struct framework_info framework_table[FRAMEWORK_COUNT] = {
    [FRAMEWORK_TORCH] = {.module = "torch",
                         .title = "PyTorch",
                         .installation =
                             "pytorch.org/get-started gives the pip command for each CUDA version"},
    [FRAMEWORK_CUPY] = {.module = "cupy",
                        .title = "CuPy",
                        .installation =
                            "the packages are cupy-cuda12x and cupy-cuda13x; keep only one"},
    [FRAMEWORK_TENSORFLOW] = {.module = "tensorflow",
                              .title = "TensorFlow",
                              .installation =
                                  "`pip install 'tensorflow[and-cuda]'` brings its CUDA libraries"},
    [FRAMEWORK_JAX] =
        {.module = "jax",
         .title = "JAX",
         .installation = "`pip install 'jax[cuda12]'` or 'jax[cuda13]' brings its CUDA libraries"},
};

struct probe_run {
    struct facts *facts;
    struct framework_facts *framework;
    const sv_options *options;
    double last_progress;
    bool is_cancelled;
};

static void take_line(void *opaque, const char *line)
{
    const struct probe_run *probe_run = opaque;
    take_answer(&probe_run->facts->python, probe_run->framework, line);
}

static bool should_stop(void *opaque)
{
    struct probe_run *probe_run = opaque;
    const sv_options *options = probe_run->options;
    const double now = clock_seconds();
    if (options->on_progress && now - probe_run->last_progress >= PROGRESS_SECONDS) {
        probe_run->last_progress = now;
        probe_run->is_cancelled = options->on_progress(options->progress_context, 0, 0, 0) != 0;
    }
    /* If the list of architectures shows that the kernel would freeze or fail, do not wait for
     * it. */
    return probe_run->is_cancelled || (probe_run->framework->stage == STAGE_KERNEL &&
                                       lists_no_code(probe_run->facts, probe_run->framework));
}

static void describe_failure(struct python_facts *python, const struct framework_facts *first)
{
    const struct child_result *child = &first->child;
    const struct child_line last = child_last_line(child, "");
    if (child->ending == CHILD_NOT_STARTED)
        snprintf(python->failure, sizeof python->failure, "cannot be run: %s",
                 errno_text(child->code).text);
    else if (child->ending == CHILD_TIMED_OUT)
        snprintf(python->failure, sizeof python->failure, "gave no answer within %g s",
                 python->time_limit);
    else
        snprintf(python->failure, sizeof python->failure,
                 "did not answer as Python 3.7 or later would (%s %d)%s%s",
                 child->ending == CHILD_KILLED ? "signal" : "exit status", child->code,
                 last.text[0] ? ": " : "", last.text);
}

bool python_ask(struct facts *facts, const sv_options *options, struct error *err)
{
    struct python_facts *python = &facts->python;
    struct probe_run probe_run = {.facts = facts, .options = options};
    const struct child_listener listener = {
        .take_line = take_line, .should_stop = should_stop, .context = &probe_run};
    python->path = options->python ? options->python : "python3";
    python->time_limit = options->time_limit > 0 ? options->time_limit : USUAL_TIME_LIMIT;
    char seconds[16];
    snprintf(seconds, sizeof seconds, "%d", (int)python->time_limit + SECONDS_TO_OUTLIVE);

    /* The frameworks run one at a time, because a GPU may admit only one process. */
    for (int i = 0; i < FRAMEWORK_COUNT && (i == 0 || python->version[0]); i++) {
        const char *words[] = {
            python->path, "-c", launcher, doctor_probe, framework_table[i].module, seconds, NULL};
        probe_run.framework = &python->frameworks[i];
        child_run(words, python->time_limit, &listener, &probe_run.framework->child);
        if (probe_run.is_cancelled)
            return fail(err, "interrupted");
    }
    if (python->version[0])
        return true;

    const struct child_result *child = &python->frameworks[0].child;
    if (!options->python && child->ending == CHILD_NOT_STARTED && child->code == ENOENT)
        python->path = NULL;
    else
        describe_failure(python, &python->frameworks[0]);
    return !options->python || fail(err, "--python %.1000s: it %s", python->path, python->failure);
}
