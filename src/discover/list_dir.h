/* Lists a folder or an archive, and marks what --include and --exclude leave out. */
#ifndef SRC_DISCOVER_LIST_DIR_H
#define SRC_DISCOVER_LIST_DIR_H

#include "src/discover/input.h"

/* These add a catalog to the list. They return NULL if the job cannot go on. */
struct catalog *list_folder_entries(struct input_list *list, const struct job *job,
                                    const char *path, struct error *err);
/* `damage` tells of what is lost beyond the members. */
struct catalog *list_archive_entries(struct input_list *list, const struct job *job,
                                     const struct input *archive, struct stream *stream,
                                     struct damage *damage, struct error *err);

/* Whether --exclude names a file or a folder, by its path on disk or its relative name. */
bool is_excluded(const struct sv_options *options, const char *path, const char *relative);

#endif
