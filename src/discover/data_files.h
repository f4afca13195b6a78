/* Decides from their names which files of a folder are expected to hold records. */
#ifndef SRC_DISCOVER_DATA_FILES_H
#define SRC_DISCOVER_DATA_FILES_H

#include "formats/io/catalog.h"
#include "src/job/job.h"

/* What else a folder or an archive holds. */
struct neighbours {
    bool has_samples; /* Each of some files is one record. */
    bool has_games;   /* Some files hold self-play data. */
    bool has_arrays;  /* Some files hold arrays, and are neither tables nor weights. */
    bool has_tables;
};

struct neighbours find_neighbours(const struct job *job, const struct catalog *catalog);

/* True for a name with the extension of a format, unless it is that of a log or of weights. */
bool is_named_as_records(const char *path);
/* Such a file gets a finding if it turns out not to be data. Any other is still read if its bytes
 * show that it is. */
bool is_named_as_data(const struct job *job, const struct neighbours *neighbours,
                      const struct entry *entry);
/* A model in safetensors looks like data by its bytes too, so it is left out by its name. */
bool is_weights_beside_data(const struct neighbours *neighbours, const struct entry *entry);

/* Applies a test to the file's first bytes. */
bool test_first_bytes(const struct job *job, const struct entry *entry,
                      bool (*test)(const struct probe_data *probe));

#endif
