/* Why the job could not be done. Faults in the data are findings, not errors. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/bytes.h"

struct error {
    char message[2048];
};

void error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* Appends the text of the current errno. */
void error_set_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* These evaluate to false, so that a function can end with `return fail(err, ...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_errno(...) (error_set_errno(__VA_ARGS__), false)
#define fail_memory(err) fail(err, "out of memory")

#endif
