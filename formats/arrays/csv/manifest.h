/* Handles manifests, which are tables that list image files. */
#ifndef FORMATS_ARRAYS_CSV_MANIFEST_H
#define FORMATS_ARRAYS_CSV_MANIFEST_H

#include "formats/arrays/csv/columns.h"

/* Decides from the text alone, without looking for the files. */
bool preview_lists_images(const struct csv_preview *preview);
/* If the table is a manifest, sets its PART_PATH column and its base folder. */
bool find_path_column(struct columns *columns, const struct csv_preview *preview,
                      const struct opening *opening, struct error *err);
/* True if a column's name suggests that it holds file names. */
bool is_path_name(const char *name);
/* True if each file should have one label. That is not so if the rows are bounding boxes. */
bool expects_one_label(const struct columns *columns);

/* Remembers the label of the row in `cells`. If an earlier row gave its file another label,
 * `*conflict` gets a message in the arena. Returns false without memory. */
bool check_label_conflict(json_t *labels, const struct columns *columns,
                          const struct splitter *cells, uint64_t line, struct arena *arena,
                          const char **conflict);

#endif
