/* Lists a folder or an archive, and flags the entries that --include and --exclude leave out. */
#ifndef SRC_DISCOVER_LIST_DIR_H
#define SRC_DISCOVER_LIST_DIR_H

#include "src/discover/input.h"

/* These add a catalog to the list and return it. They return NULL if the job must stop. */
struct catalog *list_folder_entries(struct input_list *list, const struct job *job,
                                    const char *path, struct error *err);
/* Sets `damage` if the archive itself is damaged, apart from any one member. */
struct catalog *list_archive_entries(struct input_list *list, const struct job *job,
                                     const struct input *archive, struct stream *stream,
                                     struct damage *damage, struct error *err);

/* True if --exclude matches a file or a folder, by its path on disk or its relative name. */
bool is_excluded(const struct sv_options *options, const char *path, const char *relative);

#endif
