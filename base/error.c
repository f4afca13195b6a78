#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/files.h"

void error_set(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
}

void error_set_errno(struct error *err, const char *format, ...)
{
    const struct errno_text cause = errno_text(errno);

    /* Leave room for the cause, however long the path is. */
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message - sizeof cause, format, args);
    va_end(args);

    size_t used = strlen(err->message);
    snprintf(err->message + used, sizeof err->message - used, ": %s", cause.text);
}
