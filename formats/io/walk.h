/* Lists the files below a folder, in byte order of their names, following links. */
#ifndef FORMATS_IO_WALK_H
#define FORMATS_IO_WALK_H

#include <sys/stat.h>

#include "base/buffer.h"
#include "base/error.h"

enum {
    MAX_FOLDER_DEPTH = 64,
};

struct walk_entry {
    const char *path;
    const char *relative; /* The path from the root. It is empty for the root itself. */
    struct stat status;
    bool is_folder;
    bool is_seen;  /* A folder that was entered under another name, and is not entered again. */
    bool is_cycle; /* It is a link to a folder that contains it. */
    int error;     /* The errno value of a failure to stat or list it. */
};

enum walk_verdict {
    WALK_CONTINUE,
    WALK_SKIP, /* Do not enter this folder. */
    WALK_STOP,
};

/* Visits the root and all below it. A folder that cannot be listed comes again, with `error`. */
typedef enum walk_verdict walk_visitor(void *context, const struct walk_entry *entry);

/* Also returns false if the visitor stops the walk. The visitor must then set `err`. */
bool walk_folder(const char *root, walk_visitor *visit, void *context, struct error *err);

/* Fills a list of strings with a folder's names, sorted. Failure leaves the cause in errno. */
bool list_folder(const char *path, struct buffer *names);

#endif
