/* What the chess formats of text share. Records are cut in turn, and parsed in parallel. */
#ifndef FORMATS_CHESS_TEXT_H
#define FORMATS_CHESS_TEXT_H

#include "formats/chess/common.h"
#include "formats/chess/fen.h"
#include "formats/reader.h"

/* What parsing one record finds. Starts as zeros, but for the first two. */
struct parse {
    field_set fields; /* That its file has. */
    fault_set wanted; /* The first such fault is put into words, in `message` if there is one. */
    struct buffer *message;
    struct chess_sample sample;
    fault_set faults;
    uint32_t wanted_line, position_line, move_line; /* In the record, from 0. */
};

/* A format's `priv`. */
struct chess_text {
    /* Takes the rest of the record that starts with `first`, and returns where it ends in the view,
     * or 0 if that ends too soon. */
    size_t (*cut)(struct lines *lines, struct line first);
    void (*parse)(struct view record, struct parse *parse);
};

/* Without any text, `why` is the whole message. */
void parse_complain(struct parse *parse, fault_set fault, uint32_t line,
                    struct misreading misreading);

bool chess_text_open(const struct opening *opening, struct reader **opened, struct damage *damage,
                     struct error *err);

extern const struct record_ops chess_text_record_ops;

#endif
