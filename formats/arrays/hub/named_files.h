/* Image files that a row of Parquet, Arrow or JSON Lines names, as in Hugging Face's imagefolder.
 */
#ifndef FORMATS_ARRAYS_HUB_NAMED_FILES_H
#define FORMATS_ARRAYS_HUB_NAMED_FILES_H

#include "formats/arrays/csv/file_list.h"
#include "formats/arrays/csv/locator.h"
#include "formats/arrays/samples/sample.h"
#include "formats/writer.h"

/* The clue of a text that names an image file which is not opened. */
#define CLUE_UNOPENED_FILE 0x80

struct named_files {
    struct locator locator;
    bool is_list_of_files;    /* Texts that name images are opened. */
    struct buffer *collected; /* As `file_names` in struct opening. */
};

void named_files_begin(struct named_files *files, const struct opening *opening);
/* Replaces the item's value by the image file at `path`. A URL is never fetched. */
void load_named_image(struct named_files *files, struct sample *sample, struct item *item,
                      struct span path);
/* Does that for each text of the sample that names an image, unless the sample holds one itself. */
void load_named_images(struct named_files *files, struct sample *sample);

/* A packed batch starts with the files that its kept records name. The writer takes those, so that
 * they are copied with a folder, and gets the rest of the batch. */
void pack_named_files(const struct table *table, const struct selection *selection,
                      struct buffer *out);
struct buffer take_named_files(struct sink *sink, const struct buffer *packed);

/* file_lists.c: these are like csv_may_list_files and csv_list_files. */
bool hub_may_list_files(const char *path);
bool hub_list_files(const struct entry *table, struct gathering *gathering, struct file_list *list,
                    struct error *err);

#endif
