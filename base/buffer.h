/* A growable array of bytes, also used for text and for arrays of structs. After one allocation
 * fails, all later ones fail too, so a caller may append freely and test `failed` once. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stdarg.h>

#include "base/bytes.h"

struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
};

/* Returns room for `size` more bytes without counting them as used, or NULL. */
void *buffer_reserve(struct buffer *buffer, size_t size);
/* Like buffer_reserve, but counts the bytes as used. */
void *buffer_extend(struct buffer *buffer, size_t size);
/* Forgets the contents and returns room for `size` bytes, or NULL. */
void *buffer_reuse(struct buffer *buffer, size_t size);

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_print(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));

/* Returns a string to be freed, or NULL. */
char *text_printf(const char *format, ...) PRINTF_LIKE(1);

/* Returns the contents as a string, valid until the next change. It is empty after a failure. */
const char *buffer_text(struct buffer *buffer);
/* Hands the contents over as a string to be freed, or NULL after a failure. */
char *buffer_take_text(struct buffer *buffer);

void buffer_free(struct buffer *buffer);

/* Gives the contents to `to` without copying them. `from` gets the memory of `to`, and is empty. */
static inline void buffer_hand_over(struct buffer *from, struct buffer *to)
{
    const struct buffer spare = *to;
    *to = *from;
    *from = spare;
    from->size = 0;
}

/* These treat a buffer as an array of `type`. */
#define BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define BUFFER_COUNT(buffer, type) ((buffer)->size / sizeof(type))

/* These treat a buffer as a list of strings, which it owns. */
void strings_add(struct buffer *list, const char *text);
void strings_sort(struct buffer *list);
/* Sorts the list and removes duplicates. */
void strings_sort_distinct(struct buffer *list);
/* The list must be sorted. */
bool strings_contain(const struct buffer *list, const char *text);
void strings_free(struct buffer *list);

static inline size_t strings_count(const struct buffer *list)
{
    return BUFFER_COUNT(list, char *);
}

static inline const char *strings_get(const struct buffer *list, size_t index)
{
    return BUFFER_ITEMS(list, char *)[index];
}

#endif
