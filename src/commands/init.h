/* The parts of `shardvet init`, which turns the report of a check into a config. */
#ifndef SRC_COMMANDS_INIT_H
#define SRC_COMMANDS_INIT_H

#include "src/job/job.h"

/* Does the whole command. It takes only the arguments, the output and the options from the job. */
sv_report *init_run(const struct job *job);

#define CONFIG_START "# Written by `shardvet init`."

/* What the check has guessed or found. If stating them all changes how the data is read, init tries
 * to leave out one of them, in this order. */
enum fact_kind {
    FACT_LABEL,
    FACT_CLASSES,
    FACT_FIELDS,
    FACT_DATA,
    FACT_LAYOUT,
    FACTS,
};

/* A fact is stated as the values of one option. */
struct fact {
    const char *option;
    const char *meaning;  /* The comment above the key. */
    struct buffer values; /* A list of strings. It is empty if the data has no such fact. */
    bool is_left_out;
};

struct facts {
    struct fact all[FACTS];
    struct buffer class_list; /* The text of the file that `class-names` names, if it is a fact. */
    bool has_all_classes;     /* The data seems to have every class that it ever will. */
};

/* init_facts.c takes the facts that the options do not state yet from a check's JSON report.
 * `class_list` is the name that the list of classes will have. Returns false without memory. */
bool facts_from_report(struct facts *facts, const json_t *report, const struct sv_options *given,
                       const char *class_list);
void facts_free(struct facts *facts);

/* init_config.c writes the config's text. */
struct config_plan {
    const char *path;
    const char *baseline; /* Its name in the config's folder. */
    const char *command;  /* The command that checks the data with the config. */
    const struct sv_options *given;
    const struct facts *facts;
    const struct buffer *own_files; /* Globs for init's files, if they lie inside an input. */
};

/* Tells whether a config file can give the option this value. */
bool config_can_hold(const char *option, const char *value);
/* Fails for a value that a config file cannot hold. */
bool print_config(struct buffer *out, const struct config_plan *plan, struct error *err);

#endif
