/* Gathers a tar's members into samples. */
#ifndef FORMATS_ARRAYS_WEBDATASET_GATHERING_H
#define FORMATS_ARRAYS_WEBDATASET_GATHERING_H

#include "formats/arrays/samples/sample_reader.h"
#include "formats/io/archives/tar_stream.h"

/* Starts as zeros. */
struct gatherer {
    struct tar_stream *tar;
    /* What has been read, and belongs to no sample yet. */
    bool has_step;
    enum tar_step step;
    struct tar_entry entry;
    struct damage damage;
    uint64_t next_offset; /* Where the last member that was taken ends. */

    struct buffer key;
    size_t last_member_count;
    bool has_remarked;          /* On a field that cannot be checked. */
    bool has_left_first_member; /* Of the compressed stream. */
};

/* As a sample reader's `frame`. */
bool gather_sample(struct gatherer *gatherer, struct sample_reader *reader, struct stretch *stretch,
                   struct error *err);
void gatherer_free(struct gatherer *gatherer);

/* Lasts as long as its record. */
struct sample_member {
    const char *name;
    const uint8_t *data;
    size_t size;
    const char *problem; /* Why it has no data, or NULL; */
    enum rule rule;      /* and the rule that this breaks. */
};

/* Takes the first member off a record's notes. Returns false if none is left. */
bool take_member(struct framed *record, struct sample_member *member);

#endif
