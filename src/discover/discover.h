/* Turns the job's arguments into a list of inputs, without reading their records. */
#ifndef SRC_DISCOVER_DISCOVER_H
#define SRC_DISCOVER_DISCOVER_H

#include "src/discover/input.h"

/* Also sets the job's total_bytes, and the class names that folders or --class-names give. */
bool discover_inputs(struct job *job, struct input_list *list, struct error *err);

/* pairing.c pairs the inputs that must be read together, such as images and their labels. A partner
 * that was not given as an argument is added to the list. */
bool pair_inputs(struct input_list *list, const struct job *job, struct error *err);

/* list_dir.c lists a folder or an archive, and flags the entries that --include and --exclude leave
 * out. */

/* These add a catalog to the list and return it. They return NULL if the job must stop. */
struct catalog *list_folder_entries(struct input_list *list, const struct job *job,
                                    const char *path, struct error *err);
/* The catalog has only that file. Its root is the file's folder, or the one above `annotations`. */
struct catalog *list_one_file(struct input_list *list, const struct job *job, const char *path,
                              const struct stat *status, struct error *err);
/* Sets `damage` if the archive itself is damaged, apart from any one member. */
struct catalog *list_archive_entries(struct input_list *list, const struct job *job,
                                     const struct input *archive, struct stream *stream,
                                     struct damage *damage, struct error *err);

/* Fails for a glob of --include that matches no file. */
bool includes_have_matched(const struct input_list *list, const struct sv_options *options,
                           struct error *err);
/* True if --exclude matches a file or a folder, by its path on disk or its relative name. */
bool is_excluded(const struct sv_options *options, const char *path, const char *relative);

#endif
