/* --config. Which of a file's keys count depends on the command, so every setting is kept as it
 * was given, and each job gets options that are made from them anew. */
#ifndef SRC_OPTIONS_CONFIG_H
#define SRC_OPTIONS_CONFIG_H

#include "src/options/options.h"

struct setting {
    const struct option_info *option;
    char *value;       /* NULL for an option that takes none. */
    bool is_cleared;   /* A switch that is off, or a list that is empty. */
    unsigned commands; /* That it applies to. */
    unsigned layer;    /* A higher one overrides a lower. */
    unsigned line;
};

/* The setter of --config. What is sound in a faulty file is kept, to report the fault by. */
bool config_load(struct sv_options *options, const char *path, struct error *err);
/* Keeps an option that is set outright. Returns false without memory. */
bool config_keep_flag(struct sv_options *options, const struct option_info *option,
                      const char *value);

/* The options for one command: `options` itself, which may be NULL, if it names no file. The
 * caller frees `*made`. */
const sv_options *config_apply(const sv_options *options, enum command command, sv_options **made);
/* What the files say of an option for a command, or NULL. */
const struct setting *config_find(const sv_options *options, const struct option_info *option,
                                  enum command command);

void settings_free(struct buffer *settings);

#endif
