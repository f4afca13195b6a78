/* The options as people meet them: in --help, the man page and the shell's completion. */
#ifndef SRC_OPTIONS_OPTION_GROUPS_H
#define SRC_OPTIONS_OPTION_GROUPS_H

#include "src/options/commands.h"

#define TAGLINE "finds bad records in training data, and writes the good ones"
#define ABOUT_INPUTS                                                                               \
    "An INPUT is a file, a folder, an archive, or - for standard input. Its content decides its "  \
    "format. Options that name a RULE or a GLOB may be repeated."
#define ABOUT_STATUS "0 passed or written, 1 the data failed, 2 could not do the job."

struct option_group {
    const char *title; /* NULL where the group before goes on. */
    const struct option_info *table;
};

/* Ends with an entry that has no table. */
extern const struct option_group option_groups[];

#endif
