/* All that a run writes: OUT, --findings and --rejects. */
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

/* Starts as zeros. */
struct report_files {
    struct side_file files[REPORT_FILES];
    bool were_tried;
};

/* Starts as zeros. */
struct outputs {
    bool has_destination;
    struct destination destination;
    struct side_file findings, rejects;
    struct buffer torn; /* Goes last among the rejects, where it misaligns nothing. */
};

bool outputs_open(struct outputs *outputs, const struct job *job, const struct input_list *inputs,
                  struct error *err);
/* Fails if it would replace one of these further inputs. */
bool outputs_spare(const struct outputs *outputs, const struct input_list *inputs,
                   struct error *err);
/* When the data failed, these two leave OUT alone; the other files then tell why. */
bool outputs_finish(struct outputs *outputs, const struct input_list *inputs,
                    const struct run_result *run_result, struct error *err);
bool outputs_publish(struct outputs *outputs, const struct run_result *run_result,
                     struct error *err);
void outputs_close(struct outputs *outputs);

static inline bool outputs_are_wanted(const struct outputs *outputs)
{
    return outputs->has_destination || outputs->findings.name || outputs->rejects.name;
}

#endif
