/* Parses a tar's headers and end blocks. The caller reads or skips the data between them. */
#ifndef FORMATS_IO_ARCHIVES_TAR_PARSER_H
#define FORMATS_IO_ARCHIVES_TAR_PARSER_H

#include "formats/io/archives/entry.h"
#include "formats/io/damage.h"

#define TAR_BLOCK ((size_t)512)

/* True if the bytes start with a header. One that has the magic may be truncated or damaged. */
bool starts_tar(const uint8_t *head, size_t size);

/* Returns fewer than `size` bytes only at the end of the input. */
typedef size_t tar_input(void *context, uint8_t *bytes, size_t size);

/* Its pointers are valid until the next call of tar_parser_next. */
struct tar_header {
    const char *name; /* Exactly as stored. */
    enum entry_kind kind;
    const char *target; /* A link's target, or NULL. */
    uint64_t offset;    /* Where the header starts, including any pax or long-name blocks. */
    uint64_t size;
    uint64_t padded_size; /* The number of bytes between this header and the next. */
    bool is_sparse;
    /* All the header's blocks. The caller may append to them. */
    struct buffer *blocks;
};

enum tar_step {
    TAR_ENTRY, /* Any damage affects only this entry. */
    TAR_END,   /* Any damage also loses the rest of the input, which the caller must count. */
    TAR_FAILED,
};

struct tar_parser;

/* Returns NULL without memory. */
struct tar_parser *tar_parser_open(tar_input *input, void *context);
void tar_parser_close(struct tar_parser *parser);
/* Says that the input has moved to the header at `offset`. */
void tar_parser_move(struct tar_parser *parser, uint64_t offset);

/* The input must have moved on by the last header's `padded_size`. Fails only without memory. */
enum tar_step tar_parser_next(struct tar_parser *parser, struct tar_header *header,
                              struct damage *damage);
/* Gives the next extent of a sparse file. The extents are stored in order, without gaps. */
bool tar_parser_next_extent(struct tar_parser *parser, uint64_t *offset, uint64_t *size);

/* Describes a truncated entry, of whose data only `present` bytes exist. */
void describe_cut_entry(struct damage *damage, const struct tar_header *header, uint64_t present);

#endif
