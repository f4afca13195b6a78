/* What the reader and the writer of Leela Zero's chunks share. */
#ifndef FORMATS_GO_LEELAZERO_CHUNK_H
#define FORMATS_GO_LEELAZERO_CHUNK_H

#include "formats/go/leelazero.h"
#include "formats/io/excerpt.h"
#include "formats/writer.h"

struct chunk_reader {
    struct reader base;
    const struct dataset *dataset;
    const char *name;       /* The address of this name tells one input from another. */
    struct excerpt excerpt; /* It is empty, and lies at the stream's start. */
    const struct leela_form *form;
    struct schema schema;
    struct split_name split;
    uint64_t next_record;
    uint64_t next_line;     /* Counted from 1, and 0 if it is not known. */
    struct buffer previous; /* The last record of the previous batch, if there is one. */
};

/* Where a batch's records come from. */
struct leela_origin {
    uint64_t offset;
    bool is_whole; /* They are the stream's bytes from `offset` on, with none added or left out. */
    uint32_t crc;  /* The CRC-32 of the records, once they are packed. */
    struct excerpt original; /* It can exist only if the records end the stream. */
};

/* A table's `priv`. */
struct chunk_batch {
    const struct check_request *request; /* Set while the batch is checked. */
    struct leela_origin origin;
    struct span previous;
    uint64_t first_line;
    uint32_t line_counts[]; /* The number of lines in each record. */
};

/* leelazero_writer.c has the format's `pack` and `open_writer`. */
void pack_leela_records(const struct table *table, const struct selection *selection,
                        struct buffer *out);
struct writer *open_leela_writer(struct sink *sink);

#endif
