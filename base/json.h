/* Helpers for jansson. A value that cannot be allocated is NULL, and so is its container. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <jansson.h>

#include "base/buffer.h"

/* Makes a string from bytes that need not be UTF-8, such as a path. */
json_t *json_from_bytes(const char *text);
json_t *json_from_strings(const struct buffer *strings);
json_t *json_from_count(uint64_t count);
json_t *json_from_counts(const uint64_t *counts, size_t length);
/* Gives JSON's null for NaN and infinity, which JSON cannot express. */
json_t *json_from_real(double value);

/* A value that is missing or has another type reads as "" or 0. */
const char *text_of(const json_t *value);
uint64_t count_of(const json_t *value);

static inline const char *text_at(const json_t *object, const char *key)
{
    return text_of(json_object_get(object, key));
}

static inline uint64_t count_at(const json_t *object, const char *key)
{
    return count_of(json_object_get(object, key));
}

/* These take ownership of `value`. On failure they free the container and set it to NULL. */
void json_push(json_t **array, json_t *value);
void json_put(json_t **object, const char *key, json_t *value);
/* Frees `text`, which must be UTF-8. */
void json_put_text(json_t **object, const char *key, struct buffer *text);

/* Returns a string to be freed, or NULL. Use it in place of json_dumps, which may garble a key when
 * memory runs out. */
char *json_to_text(const json_t *value, size_t flags);

/* Prints only ASCII, so that text from the data cannot control a terminal. */
void print_json_line(struct buffer *out, const json_t *value);
/* Prints one line for each member of the object, and for each object in a member's array. */
void print_json_document(struct buffer *out, json_t *object);

#endif
