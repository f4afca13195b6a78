/* The linker's --wrap leads our calls here. CMakeLists.txt lists the same names. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/shortage.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */
#define WRAP(type, name, failure, parameters, ...)                                                 \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        type result = __real_##name(__VA_ARGS__);                                                  \
        if (result == (failure))                                                                   \
            shortage_heed_errno();                                                                 \
        return result;                                                                             \
    }

/* clang-format off */
WRAP(void *, malloc, NULL, (size_t size), size)
WRAP(void *, calloc, NULL, (size_t count, size_t size), count, size)
WRAP(void *, realloc, NULL, (void *memory, size_t size), memory, size)
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t size), alignment, size)
WRAP(char *, strdup, NULL, (const char *text), text)
WRAP(char *, strndup, NULL, (const char *text, size_t size), text, size)
WRAP(char *, realpath, NULL, (const char *path, char *room), path, room)
WRAP(DIR *, opendir, NULL, (const char *path), path)
WRAP(locale_t, newlocale, NULL, (int mask, const char *name, locale_t base), mask, name, base)
/* clang-format on */

int __real_open64(const char *path, int flags, ...);
int __wrap_open64(const char *path, int flags, ...);

int __wrap_open64(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0;
    va_end(rest);
    const int fd = __real_open64(path, flags, mode);
    if (fd < 0)
        shortage_heed_errno();
    return fd;
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
