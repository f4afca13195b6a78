/* One run of check, clean or convert, from arguments to verdict. */
#ifndef SRC_ENGINE_RUN_H
#define SRC_ENGINE_RUN_H

#include "src/engine/device.h"
#include "src/engine/ledger.h"
#include "src/output/outputs.h"
#include "src/report/files.h"

/* Starts as zeros, but for the job. */
struct run {
    struct job job;
    struct input_list inputs;
    struct device device;
    struct ledger ledger;
    struct outputs outputs;
    struct curator *curator;   /* NULL unless options act on the whole dataset. */
    struct test_set *test_set; /* Of --against, or NULL. */
    struct report_files reports;
    _Atomic uint64_t listed_stamp; /* As in struct dataset. */
    uint64_t resumed_records;      /* That an earlier run had written. */
};

/* With SV_ERROR the reason is in the job. */
sv_status run_dataset(struct run *run);
/* Discards any output that was not published. */
void run_free(struct run *run);

#endif
