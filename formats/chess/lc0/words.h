/* An Lc0 record or row in words. Squares and moves are in real colours, with no transform. */
#ifndef FORMATS_CHESS_LC0_WORDS_H
#define FORMATS_CHESS_LC0_WORDS_H

#include "formats/chess/lc0/records.h"

/* For an index below LC0_MOVES, in a record that has a position. */
unsigned lc0_real_move(const struct lc0_record *record, unsigned index);

void lc0_describe(const struct format *format, const struct records *records, size_t index,
                  fault_set fault, struct buffer *out);
json_t *lc0_show(const struct format *format, const struct records *records, size_t index);

#endif
