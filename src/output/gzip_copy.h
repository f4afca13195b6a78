/* `clean` copies a gzip file of records if it loses nothing, and so need not compress it. Until
 * that is known, unchanged batches are only noted as an excerpt. If a later one changes, they are
 * read again, and compressed as they would have been. */
#ifndef SRC_OUTPUT_GZIP_COPY_H
#define SRC_OUTPUT_GZIP_COPY_H

#include "formats/io/excerpt.h"
#include "src/output/file_set.h"

/* The state of one input. It starts as zeros. */
struct gzip_copy {
    atomic_bool is_possible;
    struct excerpt noted, original;
    uint64_t input_size;
    struct buffer sizes; /* The size of each noted batch, as a size_t. */
};

/* Describes a batch's output if that is the batch's own bytes, and is not compressed yet. */
struct unchanged_batch {
    bool exists;
    uint64_t offset;
    uint32_t crc;
};

bool gzip_copy_suits(const struct file_set *set, const struct input *input);
/* Call the next two functions while no other thread uses the input's stream. The first follows the
 * opening of the input, and the second follows each claim. */
void gzip_copy_begin(struct gzip_copy *copy, const struct stream *stream);
void gzip_copy_after_claim(struct gzip_copy *copy, const struct stream *stream, bool is_last);
/* Any worker may call this with a batch's output before compression. */
struct unchanged_batch gzip_copy_examine(struct gzip_copy *copy, const struct batch *batch,
                                         const struct format *format, const struct buffer *plain);

/* This function takes the input's batches in order, and replaces file_set_add for them. */
bool gzip_copy_add(struct gzip_copy *copy, struct file_set *set, struct input *input,
                   struct unchanged_batch unchanged, const struct buffer *output,
                   struct error *err);
bool gzip_copy_finish(struct gzip_copy *copy, struct file_set *set, struct input *input,
                      struct error *err);

#endif
