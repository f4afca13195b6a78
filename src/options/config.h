/* Implements --config. The command decides which of a file's keys apply, so the settings are stored
 * as they were given, and each job builds its own options from them. */
#ifndef SRC_OPTIONS_CONFIG_H
#define SRC_OPTIONS_CONFIG_H

#include "src/options/options.h"

#define GENERAL_SECTION "shardvet"
/* This key, with this value, makes a file's paths start at the file's own folder. */
#define PATHS_KEY "relative-to"
#define PATHS_FROM_CONFIG "config"

struct setting {
    const struct option_info *option;
    char *value;       /* NULL for an option that takes none. */
    bool is_cleared;   /* The setting turns a switch off, or empties a list. */
    unsigned commands; /* The commands that it applies to. */
    unsigned layer;    /* A higher layer overrides a lower one. */
    unsigned line;
};

/* The setter of --config. The valid keys of a faulty file are kept, because a key such as `junit`
 * says where the mistake is to be reported. */
bool config_load(struct sv_options *options, const char *path, struct error *err);
/* Stores an option that was set directly, and so overrides every file. False if out of memory. */
bool config_keep_flag(struct sv_options *options, const struct option_info *option,
                      const char *value);

/* Returns the options for one command. Without a config file, that is `options` itself, which may
 * be NULL. The caller frees `*made`. */
const sv_options *config_apply(const sv_options *options, enum command command, sv_options **made);
/* Returns the setting of an option that applies to a command, or NULL. */
const struct setting *config_find(const sv_options *options, const struct option_info *option,
                                  enum command command);

static inline size_t setting_count(const struct buffer *settings)
{
    return BUFFER_COUNT(settings, struct setting);
}

static inline struct setting *setting_at(const struct buffer *settings, size_t index)
{
    return &BUFFER_ITEMS(settings, struct setting)[index];
}

/* Tells whether the option's value names a place on disk. --masks may also name a folder in each
 * split or in an archive, so its value counts only if `path` is a folder. */
bool option_takes_as_path(const struct option_info *option, const char *path);

void settings_free(struct buffer *settings);

/* Reads a whole text file that an editor or a shell has saved. The text has no byte-order mark and
 * no NUL. `limit` is a number of whole MiB. */
bool read_saved_text(const char *path, size_t limit, struct buffer *text, struct error *err);

#endif
