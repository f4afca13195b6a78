/* The state of one run of check, clean or convert. src/commands/run.c lists its steps. */
#ifndef SRC_PIPELINE_RUN_H
#define SRC_PIPELINE_RUN_H

#include "src/dataset/score_fit.h"
#include "src/output/outputs.h"
#include "src/pipeline/check_batch.h"
#include "src/pipeline/device.h"
#include "src/results/run_result.h"

/* A pass reads a list of inputs once. */
struct pass {
    unsigned needs; /* See enum pass_need. */
    const struct input_list *inputs;
    struct run_result *result;
    struct outputs *outputs; /* NULL for a pass that writes nothing. */
};

/* Set the job, and zero the rest. */
struct run {
    struct job job;
    struct input_list inputs;
    struct device device;
    struct run_result run_result;
    struct outputs outputs;
    const struct pass *pass;   /* The current pass, or NULL. */
    struct selector *selector; /* NULL unless options act on the whole dataset. */
    struct test_set *test_set; /* NULL without --against. */
    struct score_fit score_fit;
    struct report_files reports;
    _Atomic uint64_t listed_stamp; /* As in struct dataset. */
    uint64_t resumed_records;      /* The records that an earlier run had written. */
    bool has_prescanned;
    unsigned corrections; /* How many passes have read records with a wrong schema. */
};

/* pipeline.c reads, checks and writes all inputs on several threads, with results in input order.
 * On failure the job is stopped, and holds the reason. */
bool pipeline_run(struct run *run, const struct pass *pass);

#endif
