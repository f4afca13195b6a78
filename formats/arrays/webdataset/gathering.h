/* Gathers a tar's members into samples. */
#ifndef FORMATS_ARRAYS_WEBDATASET_GATHERING_H
#define FORMATS_ARRAYS_WEBDATASET_GATHERING_H

#include "formats/arrays/samples/sample_reader.h"
#include "formats/io/archives/tar_stream.h"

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
    bool has_reported_unchecked;
    bool has_left_first_member; /* An entry lay beyond the first gzip member or xz stream. */
};

/* A sample reader's `frame`. */
bool gather_sample(struct gatherer *gatherer, struct sample_reader *reader,
                   struct record_chunk *chunk, struct error *err);
void gatherer_free(struct gatherer *gatherer);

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

#endif
