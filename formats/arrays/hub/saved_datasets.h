/* The JSON files that `datasets` writes beside its shards. */
#ifndef FORMATS_ARRAYS_HUB_SAVED_DATASETS_H
#define FORMATS_ARRAYS_HUB_SAVED_DATASETS_H

#include "formats/io/grouping.h"

/* If the entry is such a file, this checks what it names, and has `clean` bring it up to date. */
void inspect_saved_dataset(struct gathering *gathering, struct entry *entry);
/* Returns the start of a file, which is empty if it cannot be read. */
struct span read_document(const struct entry *entry, const struct gathering *gathering,
                          struct buffer *text);

#endif
