/* Hugging Face's folders: numbered shards, dataset cards, and what save_to_disk writes. */
#ifndef FORMATS_ARRAYS_HUB_FOLDERS_H
#define FORMATS_ARRAYS_HUB_FOLDERS_H

#include "base/json.h"
#include "formats/common/dataset.h"
#include "formats/io/grouping.h"

/* The parts of a name such as data/train-00001-of-00003-9a1b.parquet. */
struct shard_number {
    struct span series; /* All before the number. */
    uint64_t number, total;
    int digits;
    const char *rest; /* All after the total. */
};

/* Returns false unless it is the name of a numbered shard of Parquet or Arrow. */
bool read_shard_number(const char *path, struct shard_number *shard);

/* Returns the rows of a Parquet file, or -1 if they cannot be told. */
typedef int64_t row_counter(const struct entry *entry, const struct dataset *dataset);

/* Reports missing shards and wrong counts, and says what the folder's other files are. */
bool inspect_hub_folders(struct gathering *gathering, row_counter *count_rows);

/* cards.c reads the YAML at the top of a README.md. `rows` has the rows of each Parquet file by its
 * path, which starts where the card's `name` does. A split with a file of -1 rows is passed over.
 */
bool card_has_counts(struct span text);
void compare_card(struct span text, const char *name, json_t *rows, struct buffer *notices);
void update_card(struct buffer *text, const char *name, json_t *rows);

#endif
