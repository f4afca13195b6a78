/* What the chess text formats share. `claim` only finds where a batch ends, and `fetch` cuts it
 * into records and parses them. */
#ifndef FORMATS_CHESS_TEXT_H
#define FORMATS_CHESS_TEXT_H

#include "formats/chess/common.h"
#include "formats/chess/fen.h"
#include "formats/reader.h"

/* The request to parse one record, and its result. The members after `message` start as zeros. */
struct parse {
    field_set fields; /* The fields that the file has. */
    fault_set wanted; /* The first such fault is described in `message`, unless that is NULL. */
    struct buffer *message;
    struct chess_sample sample;
    fault_set faults;
    uint32_t wanted_line, position_line, move_line; /* Counted from 0 within the record. */
};

/* A format's `priv`. */
struct chess_text {
    /* Takes the rest of the record that starts with `first`. Returns where it ends in the view, or
     * 0 if the view ends too soon. NULL if a record is one line. */
    size_t (*cut)(struct lines *lines, struct line first);
    void (*parse)(struct view record, struct parse *parse);
    /* Tells whether a line ends its record, wherever that began. Only needed with `cut`. */
    bool (*ends_record)(struct span line);
};

/* Adds a fault. If the error has no text, its `why` is the whole message. */
void parse_add_fault(struct parse *parse, fault_set fault, uint32_t line, struct text_error error);

bool chess_text_open(const struct opening *opening, struct reader **opened, struct damage *damage,
                     struct error *err);

extern const struct record_ops chess_text_record_ops;

#endif
