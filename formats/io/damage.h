/* A stretch of an input that yields no records. */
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
    bool fails_dataset;  /* Its extent is unknown, or its records have already gone on. */
    bool is_stray;       /* It lies beside the input, and has no place among its records. */
    char message[MESSAGE_SIZE];
};

/* One bad record at no known offset, which costs `lost_bytes` of the stored input. */
void damage_set(struct damage *damage, enum rule rule, uint64_t lost_bytes, const char *format, ...)
    PRINTF_LIKE(4);
/* `unit` is "record" or "game". Unless they `resume`, the gap runs to the end. */
void describe_gap(struct damage *damage, uint64_t offset, uint64_t size, bool resume,
                  const char *unit);
/* The same, where the units beside it are kept. */
void describe_clean_gap(struct damage *damage, uint64_t offset, uint64_t size, bool resume,
                        const char *unit);
/* Adds what `more` costs. The rule and the message stay. */
void damage_add(struct damage *damage, const struct damage *more);

#endif
