/* Turns a member's bytes into a field's value, as its extension says. */
#ifndef FORMATS_ARRAYS_WEBDATASET_DECODING_H
#define FORMATS_ARRAYS_WEBDATASET_DECODING_H

#include "base/json.h"
#include "formats/arrays/samples/sample.h"
#include "formats/arrays/samples/sample_reader.h"

/* Each takes an item that holds a member's bytes as text, and whose name has a terminator. It
 * either gives the item its value, or calls refuse_item. */
void inflate_item(struct sample *sample, struct item *item);
void decode_number(struct sample *sample, struct item *item);
void decode_text(struct sample *sample, struct item *item);
void decode_npy(struct sample *sample, struct item *item);

/* The dtypes in which a file's JSON numbers are held. Both are zero until they are chosen. */
struct json_dtypes {
    enum dtype label, id;
};

/* Chooses the dtypes that hold the numbers of most samples exactly. */
struct json_dtypes choose_json_dtypes(const struct sample *samples, size_t count);
/* Adds items for the keys that --label and --id name. */
void decode_json(struct sample *sample, struct item *item, struct json_dtypes dtypes);

/* Converts an item to a number if it is decimal text, and returns true if it was. */
bool try_number(struct sample *sample, struct item *item);

/* fields.c turns the tar members that have the same key into a sample. */

/* Choices that are made from a file's first samples, and apply to all of its samples. */
struct conventions {
    /* If each sample has one image, it is the same field whether it is a jpg or a png. This is its
     * most common name, or else empty. */
    struct item_name image_field;
    struct json_dtypes json_dtypes;
};

struct conventions find_conventions(const struct sample *samples, size_t count);

void parse_members(struct framed record, const struct conventions *conventions,
                   struct sample *sample);

/* python_json.c parses JSON as Python does. Python also takes a byte-order mark, NaN, infinities,
 * whole numbers beyond 64 bits, U+0000 in keys and halves of surrogate pairs, all of which jansson
 * refuses. */

/* NaN and the infinities become null. Unless `needs_values`, whole numbers may be rounded, which is
 * quicker. Returns NULL and fills `error` on failure; without memory, its text may be empty. */
json_t *python_json_parse(const char *text, size_t size, bool needs_values, json_error_t *error);

/* Returns the digits of a whole number that int64 cannot hold, or NULL for any other value. */
const char *python_json_big_integer(const json_t *value);
/* True if a string had U+0000 or half of a surrogate pair, which has been replaced by U+FFFF. */
bool python_json_is_altered(const json_t *string);

#endif
