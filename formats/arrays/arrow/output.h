/* Connects one of the plug-in's writers to a sink. */
#ifndef FORMATS_ARRAYS_ARROW_OUTPUT_H
#define FORMATS_ARRAYS_ARROW_OUTPUT_H

#include "formats/arrays/arrow/plugin.h"
#include "formats/writer.h"

struct sink_output {
    struct sink *sink;
    bool has_failed;
    struct error failure;
};

static inline bool write_output(void *context, const void *bytes, size_t size)
{
    struct sink_output *output = context;
    output->has_failed =
        output->has_failed || !output->sink->write(output->sink, bytes, size, &output->failure);
    return !output->has_failed;
}

/* Words the failure of one of the plug-in's calls, and returns false. */
static inline bool fail_to_encode(const struct sink_output *output,
                                  const struct arrow_problem *problem, struct error *err)
{
    return output->has_failed
               ? fail(err, "%s", output->failure.message)
               : fail(err, "%s cannot be written: %s", output->sink->name, problem->message);
}

#endif
