#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>

void *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (buffer->failed || size > SIZE_MAX / 4 - buffer->size) {
        buffer->failed = true;
        return NULL;
    }
    /* One spare byte is always there for a string's terminator. */
    size_t needed = buffer->size + size + 1;
    if (needed > buffer->capacity) {
        size_t capacity = needed > 2 * buffer->capacity ? needed : 2 * buffer->capacity;
        uint8_t *data = realloc(buffer->data, capacity);
        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
    }
    return buffer->data + buffer->size;
}

void *buffer_extend(struct buffer *buffer, size_t size)
{
    void *room = buffer_reserve(buffer, size);
    if (room)
        buffer->size += size;
    return room;
}

void *buffer_reuse(struct buffer *buffer, size_t size)
{
    buffer->size = 0;
    return buffer_extend(buffer, size);
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    void *room = size ? buffer_extend(buffer, size) : NULL;
    if (room)
        memcpy(room, bytes, size);
}

void buffer_print(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list args)
{
    char line[256];
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(line, sizeof line, format, args);
    char *room = length > 0 ? buffer_extend(buffer, (size_t)length) : NULL;
    if (room && (size_t)length < sizeof line)
        memcpy(room, line, (size_t)length);
    else if (room)
        vsnprintf(room, (size_t)length + 1, format, again);
    va_end(again);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buffer_vprintf(buffer, format, args);
    va_end(args);
}

char *text_printf(const char *format, ...)
{
    struct buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    return buffer_take_text(&text);
}

const char *buffer_text(struct buffer *buffer)
{
    char *end = buffer_reserve(buffer, 0);
    if (!end)
        return "";
    *end = '\0';
    return (const char *)buffer->data;
}

char *buffer_take_text(struct buffer *buffer)
{
    buffer_text(buffer);
    if (buffer->failed) {
        buffer_free(buffer);
        return NULL;
    }
    char *text = (char *)buffer->data;
    *buffer = (struct buffer){0};
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void strings_add(struct buffer *list, const char *text)
{
    char **slot = buffer_reserve(list, sizeof *slot);
    if (slot && (*slot = strdup(text)) != NULL)
        list->size += sizeof *slot;
    else
        list->failed = true;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(struct buffer *list)
{
    if (list->size > 0)
        qsort(list->data, strings_count(list), sizeof(char *), compare_strings);
}

void strings_sort_distinct(struct buffer *list)
{
    strings_sort(list);
    char **strings = BUFFER_ITEMS(list, char *);
    size_t kept = 0;
    for (size_t i = 0; i < strings_count(list); i++) {
        if (kept > 0 && strcmp(strings[kept - 1], strings[i]) == 0)
            free(strings[i]);
        else
            strings[kept++] = strings[i];
    }
    list->size = kept * sizeof *strings;
}

bool strings_contain(const struct buffer *list, const char *text)
{
    return list->size > 0 &&
           bsearch(&text, list->data, strings_count(list), sizeof(char *), compare_strings);
}

void strings_free(struct buffer *list)
{
    for (size_t i = 0; i < strings_count(list); i++)
        free(BUFFER_ITEMS(list, char *)[i]);
    buffer_free(list);
}
