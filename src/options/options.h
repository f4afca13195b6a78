/* The options of a job, and the tables that sv_options_set, --help and reports read. */
#ifndef SRC_OPTIONS_OPTIONS_H
#define SRC_OPTIONS_OPTIONS_H

#include "base/buffer.h"
#include "base/error.h"
#include "formats/arrays/schema/options.h"
#include "formats/common/game_options.h"
#include "include/shardvet.h"
#include "src/options/dataset_settings.h"
#include "src/options/measures.h"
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
    COMMAND_INIT = 256,

    WRITING_COMMANDS = COMMAND_CLEAN | COMMAND_CONVERT,
    DATASET_COMMANDS = COMMAND_CHECK | WRITING_COMMANDS | COMMAND_INIT,
    VERDICT_COMMANDS = DATASET_COMMANDS | COMMAND_MERGE,
    READING_COMMANDS = DATASET_COMMANDS | COMMAND_SHOW,
    ALL_COMMANDS =
        READING_COMMANDS | COMMAND_EXPLAIN | COMMAND_FORMATS | COMMAND_MERGE | COMMAND_DOCTOR,
};

/* init takes the options of check, except those that name other reports or split the work. */
#define EXCEPT_INIT(commands) ((commands) & ~COMMAND_INIT)

enum {
    MAX_PARTS = 100000,
};

#define PROGRESS_SECONDS 0.1 /* The usual time between calls of the progress callback. */

enum device_choice {
    DEVICE_UNCHOSEN, /* This means the CPU. The program replaces it with DEVICE_AUTO. */
    DEVICE_AUTO,
    DEVICE_CPU,
    DEVICE_CUDA,
};

/* The limit that --max-bad sets. */
struct gate {
    enum {
        GATE_DEFAULT,
        GATE_COUNT,
        GATE_PERCENT,
    } kind;
    uint64_t count;
    double percent;
};

/* The options for scripts and CI. */
struct ci_options {
    char *baseline, *junit;
    struct thresholds thresholds;
    uint64_t min_records;
    struct buffer config_paths; /* The paths, as strings. */
    struct buffer settings;     /* A struct setting for each config key and each flag. */
};

/* The options that only the loader has. */
struct loader_options {
    uint64_t rank, world_size;
    const struct family *feature_family; /* The family that --features chose, or NULL. */
    bool wants_policy_alone, wants_entering_kings, drops_last;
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
    struct dataset_options whole;
    struct rule_choices rules;
    struct gate gate;
    struct ci_options ci;
    struct loader_options loader;
    uint64_t shard_size, shard_records;
    uint64_t part_index, part_count;
    bool force, skips_existing;

    json_t *given; /* The text of each given option, by name. */
    unsigned extras;
    sv_progress *on_progress;
    void *progress_context;
    struct error error;
};

static inline bool options_want_page(const struct sv_options *options)
{
    return options->html || options->extras & SV_EXTRA_HTML;
}

enum option_trait {
    OPTION_REPEATS = 1,
    /* A suggested command must repeat these two kinds, or it would see other records or
     * findings. */
    OPTION_AFFECTS_READING = 2,
    OPTION_CHOOSES_FILES = 4,
    OPTION_NEEDS_WHOLE = 8,     /* It cannot be applied to one part of a dataset. */
    OPTION_MAY_HAVE_VALUE = 16, /* The value may only follow "=". There is no placeholder. */
    OPTION_COMPARES = 32,       /* It reports records by comparing them with others. */
    OPTION_FILTERS = 64,
    OPTION_SELECTS = 128, /* It leaves good records out, but suggested commands omit it. */
};

struct option_info {
    const char *name;
    const char *placeholder; /* NULL for an option that takes no value. */
    unsigned commands;
    const char *help;
    bool (*set)(struct sv_options *options, const char *value, struct error *err);
    enum {
        OPTION_OF_RUN,     /* It changes how the job runs, so manifests omit it. */
        OPTION_OF_CONTENT, /* It changes what is written. */
        OPTION_OF_RULES,   /* Likewise, but it is stored in struct rule_choices. */
    } reach;
    unsigned traits;
};

extern const struct option_info general_option_table[], dataset_option_table[], game_option_table[],
    ci_option_table[], loader_option_table[];
/* The list ends with NULL, and each table ends with an entry that has no name. */
extern const struct option_info *const option_tables[];

/* These return NULL for an unknown name. */
const struct option_info *option_named(const struct option_info *table, const char *name);
const struct option_info *library_option_named(const char *name);

/* Helpers for setters. The first replaces `*text` with a copy of the value. */
bool replace_text(char **text, const char *value, struct error *err);
bool read_count(const char *value, uint64_t least, uint64_t *count, struct error *err);

/* These define the setter of an option that stores any text, and of a switch. */
#define TEXT_SETTER(name, member)                                                                  \
    static bool name(struct sv_options *options, const char *value, struct error *err)             \
    {                                                                                              \
        return replace_text(&options->member, value, err);                                         \
    }
#define SWITCH_SETTER(name, member)                                                                \
    static bool name(struct sv_options *options, const char *value, struct error *err)             \
    {                                                                                              \
        (void)value, (void)err;                                                                    \
        options->member = true;                                                                    \
        return true;                                                                               \
    }

json_t *options_to_json(const struct sv_options *options, bool content_only);

#endif
