/* One run of check, clean or convert, from arguments to verdict. */
#ifndef SRC_PIPELINE_RUN_H
#define SRC_PIPELINE_RUN_H

#include "src/output/outputs.h"
#include "src/pipeline/check_batch.h"
#include "src/pipeline/device.h"
#include "src/results/run_result.h"

/* One reading of some inputs. */
struct pass {
    unsigned needs; /* See enum pass_need. */
    const struct input_list *inputs;
    struct run_result *result;
    struct outputs *outputs; /* NULL for a pass that writes nothing. */
};

/* Starts as zeros, but for the job. */
struct run {
    struct job job;
    struct input_list inputs;
    struct device device;
    struct run_result run_result;
    struct outputs outputs;
    const struct pass *pass;   /* The one under way, or NULL. */
    struct selector *selector; /* NULL unless options act on the whole dataset. */
    struct test_set *test_set; /* Of --against, or NULL. */
    struct report_files reports;
    _Atomic uint64_t listed_stamp; /* As in struct dataset. */
    uint64_t resumed_records;      /* That an earlier run had written. */
};

#endif
