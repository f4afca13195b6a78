/* Everything that a run writes: OUT, --findings, --rejects and the report files. */
#ifndef SRC_OUTPUT_OUTPUTS_H
#define SRC_OUTPUT_OUTPUTS_H

#include "src/output/destination.h"
#include "src/output/side_file.h"
#include "src/results/run_result.h"

enum report_file {
    REPORT_JUNIT,
    REPORT_HTML,
    REPORT_FILES,
};

struct report_files {
    struct side_file files[REPORT_FILES];
    bool were_tried;
};

/* Start with a zeroed struct. */
struct outputs {
    bool has_destination;
    struct destination destination;
    struct side_file findings, rejects;
    struct buffer torn; /* Incomplete records. They go last in --rejects, to keep it aligned. */
};

bool outputs_open(struct outputs *outputs, const struct job *job, const struct input_list *inputs,
                  struct error *err);
/* Fails if an output would replace one of these further inputs. */
bool outputs_guard_inputs(const struct outputs *outputs, const struct input_list *inputs,
                          struct error *err);
/* If the data has failed, these two write --findings and --rejects, but not OUT. */
bool outputs_finish(struct outputs *outputs, const struct input_list *inputs,
                    const struct run_result *result, struct error *err);
bool outputs_publish(struct outputs *outputs, const struct run_result *result, struct error *err);
void outputs_close(struct outputs *outputs);

static inline bool outputs_are_wanted(const struct outputs *outputs)
{
    return outputs->has_destination || outputs->findings.name || outputs->rejects.name;
}

#endif
