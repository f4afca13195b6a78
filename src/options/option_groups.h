/* The order and the headings of the options in --help, the man page and the bash completion. */
#ifndef SRC_OPTIONS_OPTION_GROUPS_H
#define SRC_OPTIONS_OPTION_GROUPS_H

#include "src/options/commands.h"

#define TAGLINE "finds bad records in training data, and writes the good ones"
#define ABOUT_INPUTS                                                                               \
    "An INPUT is a file, a folder, an archive, or - for standard input. Its content decides its "  \
    "format. Options that name a RULE or a GLOB may be repeated."
#define ABOUT_STATUS "0 passed or written, 1 the data failed, 2 could not do the job."

/* A place in the list of options. Start with a zeroed one. */
struct option_listing {
    const struct option_info *option;
    const char *heading;
    bool starts_group; /* The previous option had another heading. */
    size_t position;
};

/* Moves to the next option that one of `commands` has. Returns false at the end. */
bool next_listed_option(struct option_listing *listing, unsigned commands);

#endif
