/* Array records on their way into shards and back. */
#ifndef FORMATS_ARRAYS_SHARDS_H
#define FORMATS_ARRAYS_SHARDS_H

#include "formats/arrays/table.h"
#include "formats/shards/layout.h"

extern const struct shard_codec array_shard_codec;

/* Fills a schema of zeros from the dataset's recipe. Returns false without memory. */
bool describe_shards(struct shard_schema *schema, const struct dataset *dataset,
                     const struct buffer *class_names, json_t *columns, bool with_answers);
/* Appends a section for each run of kept records in one split. */
void pack_for_shards(const struct table *table, const struct selection *selection,
                     struct buffer *out);

#endif
