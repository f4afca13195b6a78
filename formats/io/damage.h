/* Describes a range of an input that yields no records. */
#ifndef FORMATS_IO_DAMAGE_H
#define FORMATS_IO_DAMAGE_H

#include "kernels/rules.h"

#define NO_OFFSET UINT64_MAX
#define MESSAGE_SIZE 512

struct damage {
    uint64_t records; /* How many bad records it counts as; 0 when there is no damage. */
    enum rule rule;
    uint64_t offset;
    uint64_t lost_bytes;
    double stored_bytes; /* How much of the input as it lies on disk is lost. */
    bool fails_dataset;  /* Its extent is unknown, or its records have already been used. */
    bool is_stray;       /* It is in a file beside the input, so it has no record number. */
    char message[MESSAGE_SIZE];
};

/* Describes damage at no known offset that counts as one bad record. */
void damage_set(struct damage *damage, enum rule rule, uint64_t lost_bytes, const char *format, ...)
    PRINTF_LIKE(4);
/* `unit` is "record" or "game". If `resume` is false, the gap runs to the end of the input. */
void describe_gap(struct damage *damage, uint64_t offset, uint64_t size, bool resume,
                  const char *unit);
/* Like describe_gap, for a gap that does not cost the record or game on each side. */
void describe_clean_gap(struct damage *damage, uint64_t offset, uint64_t size, bool resume,
                        const char *unit);
/* Adds the losses of `more` to `damage`, which keeps its rule and message. */
void damage_add(struct damage *damage, const struct damage *more);

#endif
