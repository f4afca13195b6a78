/* The keys and values of an INI file, each with its line. inih parses; this makes up for what it
 * would misread silently. */
#ifndef SRC_OPTIONS_INI_FILE_H
#define SRC_OPTIONS_INI_FILE_H

#include "base/error.h"

struct ini_entry {
    const char *section; /* Empty before the first. In lower case, as the key is. */
    const char *key;     /* With - for _. NULL for a section's heading. */
    const char *value;   /* Without quotes or a comment. NULL for a key that stands alone. */
    unsigned line;
    bool continues; /* An indented line, which is one more value of the key above. */
};

struct ini_listener {
    bool (*take)(void *context, const struct ini_entry *entry, struct error *err);
    /* A line that gives such a key a value continues no other, however it is indented. */
    bool (*is_key)(const char *key);
    void *context;
};

/* Goes on to the end, and fails with the first error, which starts with its line. */
bool ini_read(const char *text, const struct ini_listener *listener, struct error *err);

#endif
