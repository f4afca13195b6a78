/* Tells whether a table lists image files, and finds a file that it gives two labels. */
#ifndef FORMATS_ARRAYS_CSV_MANIFEST_H
#define FORMATS_ARRAYS_CSV_MANIFEST_H

#include "formats/arrays/csv/columns.h"

/* By its text alone. */
bool preview_lists_images(const struct csv_preview *preview);
/* Gives a column PART_PATH, and sets the anchor, if the table is a manifest. */
bool find_path_column(struct columns *columns, const struct csv_preview *preview,
                      const struct opening *opening, struct error *err);
/* Whether a column's name suggests files. */
bool is_path_name(const char *name);
/* Whether each file should have one label, as it need not where the rows are boxes. */
bool expects_one_label(const struct columns *columns);

/* Remembers the label of the row whose cells the splitter holds. If its file had another,
 * `*conflict` gets a message from the arena. Returns false without memory. */
bool recall_label(json_t *labels, const struct columns *columns, const struct splitter *cells,
                  uint64_t line, struct arena *arena, const char **conflict);

#endif
