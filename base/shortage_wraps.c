/* The linker's --wrap leads our calls here. CMakeLists.txt takes the names from this file.
 *
 * jansson's functions are wrapped one by one because its allocator belongs to the whole process,
 * which may use jansson too. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/shortage.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */
#define DECLARE(type, name, parameters)                                                            \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters

/* errno is cleared first, as jansson also fails for reasons that do not set it. */
#define RETURN_WATCHED(type, failure, call)                                                        \
    const int earlier = errno;                                                                     \
    errno = 0;                                                                                     \
    type result = (call);                                                                          \
    if (result == (failure))                                                                       \
        shortage_check_errno();                                                                    \
    errno = errno ? errno : earlier;                                                               \
    return result;

#define WRAP(type, name, failure, parameters, ...)                                                 \
    DECLARE(type, name, parameters)                                                                \
    {                                                                                              \
        RETURN_WATCHED(type, failure, __real_##name(__VA_ARGS__))                                  \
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

WRAP(json_t *, json_array, NULL, (void), )
WRAP(json_t *, json_object, NULL, (void), )
WRAP(json_t *, json_integer, NULL, (json_int_t value), value)
WRAP(json_t *, json_real, NULL, (double value), value)
WRAP(json_t *, json_string, NULL, (const char *text), text)
WRAP(json_t *, json_string_nocheck, NULL, (const char *text), text)
WRAP(json_t *, json_stringn, NULL, (const char *text, size_t size), text, size)
WRAP(json_t *, json_deep_copy, NULL, (const json_t *value), value)
WRAP(int, json_string_set, -1, (json_t *string, const char *text), string, text)
WRAP(int, json_string_setn, -1, (json_t *string, const char *text, size_t size), string, text, size)
WRAP(int, json_array_append_new, -1, (json_t *array, json_t *value), array, value)
WRAP(int, json_object_set_new, -1, (json_t *object, const char *key, json_t *value), object, key, value)
WRAP(int, json_object_set_new_nocheck, -1, (json_t *object, const char *key, json_t *value), object, key, value)
WRAP(int, json_object_setn_new_nocheck, -1, (json_t *object, const char *key, size_t size, json_t *value), object, key, size, value)
WRAP(int, json_object_update, -1, (json_t *object, json_t *other), object, other)
WRAP(int, json_object_update_missing, -1, (json_t *object, json_t *other), object, other)
WRAP(size_t, json_dumpb, 0, (const json_t *value, char *room, size_t size, size_t flags), value, room, size, flags)
WRAP(int, json_dump_callback, -1, (const json_t *value, json_dump_callback_t put, void *context, size_t flags), value, put, context, flags)
WRAP(json_t *, json_vpack_ex, NULL, (json_error_t *error, size_t flags, const char *format, va_list rest), error, flags, format, rest)
WRAP(int, json_vunpack_ex, -1, (json_t *root, json_error_t *error, size_t flags, const char *format, va_list rest), root, error, flags, format, rest)
WRAP(json_t *, json_vsprintf, NULL, (const char *format, va_list rest), format, rest)
/* clang-format on */

/* Returns what `call` does with the variable arguments, which it gets as `rest`. */
#define RETURN_WITH_REST(type, last, call)                                                         \
    va_list rest;                                                                                  \
    va_start(rest, last);                                                                          \
    type result = (call);                                                                          \
    va_end(rest);                                                                                  \
    return result;

DECLARE(json_t *, json_pack, (const char *format, ...)){
    RETURN_WITH_REST(json_t *, format, __wrap_json_vpack_ex(NULL, 0, format, rest))}

DECLARE(json_t *, json_sprintf, (const char *format, ...)){
    RETURN_WITH_REST(json_t *, format, __wrap_json_vsprintf(format, rest))}

DECLARE(int, json_unpack, (json_t * root, const char *format, ...)){
    RETURN_WITH_REST(int, format, __wrap_json_vunpack_ex(root, NULL, 0, format, rest))}

DECLARE(int, json_unpack_ex,
        (json_t * root, json_error_t *error, size_t flags, const char *format, ...)){
    RETURN_WITH_REST(int, format, __wrap_json_vunpack_ex(root, error, flags, format, rest))}

/* jansson leaves out the members that it has no memory for. */
DECLARE(json_t *, json_copy, (json_t * value))
{
    json_t *copy = __real_json_copy(value);
    if (!value || (copy && json_object_size(copy) == json_object_size(value) &&
                   json_array_size(copy) == json_array_size(value)))
        return copy;
    json_decref(copy);
    errno = ENOMEM;
    shortage_check_errno();
    return NULL;
}

/* jansson's parser overruns its buffer if that cannot grow, so it starts only if there is room for
 * a token as long as the text. The buffer doubles, and the old one lives until it is copied. */
DECLARE(json_t *, json_loadb, (const char *text, size_t size, size_t flags, json_error_t *error))
{
    void *volatile room = __wrap_malloc(3 * size + 1);
    if (!room) {
        if (error)
            *error = (json_error_t){.text = "out of memory"};
        return NULL;
    }
    free(room);
    RETURN_WATCHED(json_t *, NULL, __real_json_loadb(text, size, flags, error))
}

DECLARE(json_t *, json_loads, (const char *text, size_t flags, json_error_t *error))
{
    return __wrap_json_loadb(text, strlen(text), flags, error);
}

DECLARE(int, open64, (const char *path, int flags, ...))
{
    va_list rest;
    va_start(rest, flags);
    const int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0;
    va_end(rest);
    RETURN_WATCHED(int, -1, __real_open64(path, flags, mode))
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
