#include "formats/io/damage.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void damage_set(struct damage *damage, enum rule rule, uint64_t lost_bytes, const char *format, ...)
{
    *damage = (struct damage){
        .records = 1,
        .rule = rule,
        .offset = NO_OFFSET,
        .lost_bytes = lost_bytes,
        .stored_bytes = (double)lost_bytes,
    };
    va_list args;
    va_start(args, format);
    vsnprintf(damage->message, sizeof damage->message, format, args);
    va_end(args);
}

void damage_add(struct damage *damage, const struct damage *more)
{
    damage->lost_bytes += more->lost_bytes;
    damage->stored_bytes += more->stored_bytes;
    damage->fails_dataset |= more->fails_dataset;
}

void describe_gap(struct damage *damage, uint64_t offset, uint64_t size, bool resume,
                  const char *unit)
{
    if (resume)
        damage_set(damage, RULE_GAP, size,
                   "bytes %" PRIu64 " to %" PRIu64
                   " are lost, with the %s on each side of the damage; sound %ss resume after them",
                   offset, offset + size - 1, unit, unit);
    else
        describe_clean_gap(damage, offset, size, false, unit);
    damage->offset = offset;
}

void describe_clean_gap(struct damage *damage, uint64_t offset, uint64_t size, bool resume,
                        const char *unit)
{
    damage_set(damage, RULE_GAP, size, "bytes %" PRIu64 " to %" PRIu64 "%s hold no sound %s%s",
               offset, offset + size - 1, resume ? "" : ", the last,", unit,
               resume ? "; reading resumes after them" : "");
    damage->offset = offset;
}
