/* Lists the files below a folder, in byte order of their names, following links. */
#ifndef FORMATS_IO_WALK_H
#define FORMATS_IO_WALK_H

#include <sys/stat.h>

#include "base/buffer.h"
#include "base/error.h"

enum {
    DEEPEST_FOLDER = 64,
};

struct walk_entry {
    const char *path;
    const char *relative; /* To the root, for which it is empty. */
    struct stat status;
    bool is_folder;
    bool is_seen;  /* A folder that was entered under another name, and is not entered again. */
    bool is_cycle; /* Such a folder that holds this link to it. */
    int error;     /* Why it could not be looked at or listed. */
};

enum walk_verdict {
    WALK_ON,
    WALK_PAST, /* Do not enter this folder. */
    WALK_STOP,
};

/* Sees each file and folder, the root too; a folder it cannot list comes again with `error`. */
typedef enum walk_verdict walk_visitor(void *context, const struct walk_entry *entry);

/* Returns false if the visitor stopped it, which is then the visitor's to explain. */
bool walk_folder(const char *root, walk_visitor *visit, void *context, struct error *err);

/* Fills a list of strings with a folder's names, sorted. Failure leaves the cause in errno. */
bool list_folder(const char *path, struct buffer *names);

#endif
