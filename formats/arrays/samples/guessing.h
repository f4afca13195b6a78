/* Guesses a schema from the first records of an input. formats/arrays/pools.h says how the guess is
 * verified. */
#ifndef FORMATS_ARRAYS_SAMPLES_GUESSING_H
#define FORMATS_ARRAYS_SAMPLES_GUESSING_H

#include "formats/arrays/samples/inferred_schema.h"

enum {
    MAX_SAMPLED_RECORDS = 256,
};

struct first_records;

/* Parses up to MAX_SAMPLED_RECORDS, each into the sample that add_first_record returns. It is
 * called again whenever the conventions change. */
typedef void first_parser(const void *context, struct first_records *first);
struct sample *add_first_record(struct first_records *first, const struct dataset *dataset);

schema_chooser choose_sample_schema;
/* Takes the schema that an earlier pass has settled for this pool, or else guesses one. */
bool find_schema(struct inferred_schema *inferred, const struct pool_key *key,
                 const struct dataset *dataset, first_parser *parse, const void *context,
                 struct error *err);
/* Reports what the schema leaves unchecked, and decides how much a prescan must read. */
void adopt_schema(struct reader *reader, const struct inferred_schema *inferred,
                  const struct dataset *dataset);

#endif
