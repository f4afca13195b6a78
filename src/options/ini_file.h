/* Reads the keys and values of a config file, each with its line number. */
#ifndef SRC_OPTIONS_INI_FILE_H
#define SRC_OPTIONS_INI_FILE_H

#include "base/error.h"

/* The section and the key are in lower case, with - in place of _. */
struct ini_entry {
    const char *section; /* Empty before the first heading. */
    const char *key;     /* NULL if the line is a heading. */
    const char *value;   /* Without quotes or a comment. NULL if the key stands alone. */
    unsigned line;
    bool continues; /* The line is indented, and gives one more value of the key above it. */
};

typedef bool ini_callback(void *context, const struct ini_entry *entry, struct error *err);

/* Reads to the end even after a mistake. Fails with the first one, which starts with its line. */
bool ini_read(const char *text, ini_callback *callback, void *context, struct error *err);

#endif
