/* The tables of options, behind sv_options_set, --help, reports and manifests. */
#ifndef SRC_OPTIONS_OPTIONS_H
#define SRC_OPTIONS_OPTIONS_H

#include "base/error.h"
#include "formats/arrays/schema/options.h"
#include "formats/common/game_options.h"
#include "include/shardvet.h"
#include "src/options/ci_settings.h"
#include "src/options/dataset_settings.h"
#include "src/options/loader_settings.h"
#include "src/options/policy.h"

enum command {
    COMMAND_CHECK = 1,
    COMMAND_CLEAN = 2,
    COMMAND_CONVERT = 4,
    COMMAND_SHOW = 8,
    COMMAND_EXPLAIN = 16,
    COMMAND_FORMATS = 32,
    COMMAND_MERGE = 64,
    COMMAND_DOCTOR = 128,

    WRITING_COMMANDS = COMMAND_CLEAN | COMMAND_CONVERT,
    DATASET_COMMANDS = COMMAND_CHECK | WRITING_COMMANDS,
    VERDICT_COMMANDS = DATASET_COMMANDS | COMMAND_MERGE,
    READING_COMMANDS = DATASET_COMMANDS | COMMAND_SHOW,
    ALL_COMMANDS =
        READING_COMMANDS | COMMAND_EXPLAIN | COMMAND_FORMATS | COMMAND_MERGE | COMMAND_DOCTOR,
};

enum {
    MAX_PARTS = 100000,
};

enum device_choice {
    DEVICE_UNCHOSEN, /* The CPU. The program puts DEVICE_AUTO in its place. */
    DEVICE_AUTO,
    DEVICE_CPU,
    DEVICE_CUDA,
};

/* How much bad data passes. */
struct gate {
    enum {
        GATE_DEFAULT,
        GATE_COUNT,
        GATE_PERCENT,
    } kind;
    uint64_t count;
    double percent;
};

/* Zero is the default of every member. */
struct sv_options {
    const struct format *format, *to;
    struct buffer includes, excludes;
    enum device_choice device;
    int device_index; /* With DEVICE_CUDA: a number, or CURRENT_GPU. */
    unsigned threads;
    bool simd_is_chosen;
    enum simd_level simd;
    char *findings, *html, *rejects, *temp_dir, *member, *python;
    double time_limit;
    struct array_options arrays;
    struct game_filters filters;
    struct whole_options whole;
    struct rule_choices rules;
    struct gate gate;
    struct ci_options ci;
    struct loader_options loader;
    uint64_t shard_size, shard_records;
    uint64_t part_index, part_count;
    bool force, skips_existing;

    json_t *given; /* Each option's text, by name. */
    sv_progress *on_progress;
    void *progress_context;
    struct error error;
};

enum option_trait {
    OPTION_REPEATS = 1,
    /* Without one of these, another command would see other records or findings. */
    OPTION_SHAPES_READING = 2,
    OPTION_CHOOSES_FILES = 4,
    OPTION_NEEDS_WHOLE = 8,     /* It cannot be applied to one part of a dataset. */
    OPTION_MAY_HAVE_VALUE = 16, /* After "=" only. It has no placeholder. */
    OPTION_COMPARES = 32,       /* It brings findings about records among others. */
    OPTION_FILTERS = 64,
};

struct option_info {
    const char *name;
    const char *placeholder; /* NULL for an option that takes no value. */
    unsigned commands;
    const char *help;
    bool (*set)(struct sv_options *options, const char *value, struct error *err);
    enum {
        OPTION_OF_RUN,     /* Changes how the job runs, and so stays out of manifests. */
        OPTION_OF_CONTENT, /* Changes what is written. */
        OPTION_OF_RULES,   /* The same, and is recorded through rule_choices. */
    } reach;
    unsigned traits;
};

extern const struct option_info general_option_table[];
/* Ends with NULL, and each table with an entry that has no name. */
extern const struct option_info *const option_tables[];

/* These return NULL if there is none. */
const struct option_info *option_named(const struct option_info *table, const char *name);
const struct option_info *library_option_named(const char *name);

/* For the setters of options whose value is any text, and a count. */
bool replace_text(char **text, const char *value, struct error *err);
bool read_count(const char *value, uint64_t least, uint64_t *count, struct error *err);

json_t *options_to_json(const struct sv_options *options, bool content_only);

#endif
