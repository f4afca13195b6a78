/* All that a run writes: OUT, --findings and --rejects. */
#ifndef SRC_OUTPUT_OUTPUTS_H
#define SRC_OUTPUT_OUTPUTS_H

#include "src/engine/examine.h"
#include "src/output/destination.h"
#include "src/output/side_file.h"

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
bool outputs_write(struct outputs *outputs, struct input *input, const struct harvest *harvest,
                   struct error *err);
/* When the data failed, these two leave OUT alone; the other files then tell why. */
bool outputs_finish(struct outputs *outputs, const struct input_list *inputs,
                    const struct ledger *ledger, struct error *err);
bool outputs_publish(struct outputs *outputs, const struct ledger *ledger, struct error *err);
void outputs_close(struct outputs *outputs);

static inline bool outputs_are_wanted(const struct outputs *outputs)
{
    return outputs->has_destination || outputs->findings.name || outputs->rejects.name;
}

#endif
