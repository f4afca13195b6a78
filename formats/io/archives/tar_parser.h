/* Reads a tar's headers and its end. The data between them is the caller's to read or pass over. */
#ifndef FORMATS_IO_ARCHIVES_TAR_PARSER_H
#define FORMATS_IO_ARCHIVES_TAR_PARSER_H

#include "formats/io/archives/entry.h"
#include "formats/io/damage.h"

#define TAR_BLOCK ((size_t)512)

/* Whether the bytes start with a header, which may be cut or damaged if it has the magic. */
bool starts_tar(const uint8_t *head, size_t size);

/* Falls short only where the input ends. */
typedef size_t tar_input(void *context, uint8_t *bytes, size_t size);

/* Its pointers last until the next step. */
struct tar_header {
    const char *name; /* As the tar has it. */
    enum entry_kind kind;
    const char *target; /* Of a link, or NULL. */
    uint64_t offset;    /* Of its first block, which may be that of a pax or a long-name header. */
    uint64_t size;
    uint64_t padded_size; /* What lies between this header and the next. */
    bool is_sparse;
    /* All the header's blocks. The caller may append to them. */
    struct buffer *blocks;
};

enum tar_step {
    TAR_ENTRY, /* Any damage is this entry's alone. */
    TAR_END,   /* Any damage also costs all that the input still holds, which it does not count. */
    TAR_FAILED,
};

struct tar_parser;

/* Returns NULL without memory. */
struct tar_parser *tar_parser_open(tar_input *input, void *context);
void tar_parser_close(struct tar_parser *parser);

/* The input must have moved on by the last header's `padded_size`. Fails only without memory. */
enum tar_step tar_parser_next(struct tar_parser *parser, struct tar_header *header,
                              struct damage *damage);
/* Gives the next stretch that a sparse file stores. They lie in order, back to back. */
bool tar_parser_next_extent(struct tar_parser *parser, uint64_t *offset, uint64_t *size);

/* For an entry of which only `present` bytes of data are there. */
void describe_cut_entry(struct damage *damage, const struct tar_header *header, uint64_t present);

#endif
