/* Tars in which adjacent members with one key make a sample. */
#ifndef FORMATS_ARRAYS_WEBDATASET_WEBDATASET_H
#define FORMATS_ARRAYS_WEBDATASET_WEBDATASET_H

#include "base/json.h"
#include "formats/arrays/samples/sample_reader.h"
#include "formats/format.h"
#include "formats/io/archives/tar_stream.h"
#include "formats/writer.h"

extern const struct format webdataset_format;

/* naming.c parses a member's name, which gives its sample, its field and its type. */

/* Returns the length of the key in KEY.FIELD, or 0 for a name that loaders skip. */
size_t key_length(const char *name);
/* True for the ._NAME that macOS puts beside a file. */
bool is_resource_fork(const char *name);

enum content {
    CONTENT_OPAQUE,
    CONTENT_PICKLE,
    CONTENT_NUMBER,
    CONTENT_TEXT,
    CONTENT_JSON,
    CONTENT_NPY,
    CONTENT_IMAGE,
};

struct field_type {
    enum content content;
    bool is_gzipped;
    size_t prefix_length; /* The length before the extensions, such as 3 for seg.png. */
};

struct field_type type_of_field(const char *field);

/* recognition.c tells a WebDataset shard from other tars. */
enum probe_score probe_webdataset(const struct probe_data *data);

/* dotted_keys.c finds shards whose keys were meant to have dots. */

/* Starts as zeros. */
struct dotted_keys {
    uint64_t members, dotted_members;
    struct buffer last_fields; /* Strings: the fields of the last sample whose fields had dots. */
    char example[NAME_SIZE];
};

/* Counts a sample, of which only the notes are read. Returns false without memory. */
bool count_dotted_keys(struct dotted_keys *seen, struct framed record, size_t members);
/* Adds a finding if most members have such keys. */
void report_dotted_keys(const struct dotted_keys *seen, struct buffer *notices);

/* gathering.c gathers a tar's members into samples. */

/* Starts as zeros. */
struct gatherer {
    struct tar_stream *tar;
    /* The entry that has been read ahead, and belongs to no sample yet. */
    bool has_step;
    enum tar_step step;
    struct tar_entry entry;
    struct damage damage;
    uint64_t next_offset; /* Where the last member that was taken ends. */

    struct buffer key;
    size_t last_member_count;
    struct dotted_keys dotted_keys;
    bool has_reported_unchecked;
    bool has_left_first_member; /* An entry lay beyond the first gzip member or xz stream. */
};

/* The sample reader's `frame` and `free`. */
bool gather_sample(struct sample_reader *reader, struct record_chunk *chunk, struct error *err);
void free_gatherer(struct sample_reader *reader);

/* ranges.c */
extern const struct range_ops tar_range_ops;

/* Its pointers are valid as long as its record is. */
struct sample_member {
    const char *name;
    const uint8_t *data;
    size_t size;
    const char *problem; /* Why it has no data, or NULL. */
    enum rule rule;      /* The rule that `problem` breaks. */
};

/* Removes the first member from a record's notes. Returns false if none is left. */
bool take_member(struct framed *record, struct sample_member *member);

/* decoding.c and json_field.c turn a member's bytes into a field's value. */

/* Each takes an item that holds a member's bytes as text, and whose name has a terminator. It
 * either gives the item its value, or calls refuse_item. */
void inflate_item(struct sample *sample, struct item *item);
void decode_number(struct sample *sample, struct item *item);
void decode_text(struct sample *sample, struct item *item);

/* Chooses the dtype that holds the labels or the ids of most samples exactly. */
enum dtype choose_json_dtype(const struct item_counts *counts, enum role role);
/* Adds items for the keys that --label and --id name. */
void decode_json(struct sample *sample, struct item *item, const struct conventions *conventions);

/* Converts an item to a number if it is decimal text, and returns true if it was. */
bool try_number(struct sample *sample, struct item *item);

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

/* fields.c turns the tar members that have the same key into a sample. */

struct webdataset_reader {
    struct sample_reader base;
    struct gatherer gatherer;
};

/* The sample reader's `choose_conventions` and `parse`. */
void choose_conventions(const struct item_counts *counts, const struct array_options *options,
                        struct conventions *conventions);
void parse_members(const struct sample_reader *base, struct framed record, struct sample *sample);

/* writer.c writes the kept samples' own tar bytes. It refuses to put two samples with one key side
 * by side, where they would be read as one. */
void pack_samples(const struct table *table, const struct selection *selection, struct buffer *out);
struct writer *sample_writer_open(struct sink *sink);

#endif
