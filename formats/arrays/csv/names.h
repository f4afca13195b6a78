/* Tells when a table's text cannot be used until --encoding names its encoding. Checking and
 * copying need only its ASCII bytes, but a name that is stored or matched must be UTF-8. */
#ifndef FORMATS_ARRAYS_CSV_NAMES_H
#define FORMATS_ARRAYS_CSV_NAMES_H

#include "formats/arrays/csv/columns.h"

#define NAME_THE_ENCODING "name the file's encoding with --encoding, such as gbk, cp932 or cp1252"

/* True if zero bytes are spread over the start of the text, as in UTF-16 and UTF-32. */
bool has_scattered_zeros(struct span head);

/* True if a cell is not known to be UTF-8. */
bool needs_encoding(const struct columns *columns, const char *text);
/* True if a name that an option gives may be in the header, in another encoding. */
bool may_match_once_decoded(const struct columns *columns, const char *name);
/* Always fails, and asks for --encoding. `purpose` completes "cannot be ...". */
bool refuse_undecoded(const struct columns *columns, uint64_t line, const char *text,
                      const char *purpose, struct error *err);
/* Fails if a column name that the shards' manifest would store is not known to be UTF-8. */
bool column_names_can_be_stored(const struct columns *columns, struct error *err);

#endif
