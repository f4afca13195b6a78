/* Turns a member's bytes into a field's value, as its extension says. */
#ifndef FORMATS_ARRAYS_WEBDATASET_DECODING_H
#define FORMATS_ARRAYS_WEBDATASET_DECODING_H

#include "formats/arrays/samples/sample.h"

/* Each takes an item that holds a member's bytes as text, and whose name has a terminator. It
 * leaves the item with its value, or complains and leaves it refused. */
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

/* Makes a number of an item that is decimal text, and returns whether it was. */
bool try_number(struct sample *sample, struct item *item);

#endif
