/* The options for scripts and CI. */
#include "src/options/options.h"

#include <stdlib.h>

#include "src/options/config.h"

TEXT_SETTER(set_baseline, ci.baseline)
TEXT_SETTER(set_junit, ci.junit)

static bool set_drift(struct sv_options *options, const char *value, struct error *err)
{
    return thresholds_add(&options->ci.thresholds, value, err);
}

static bool set_min_records(struct sv_options *options, const char *value, struct error *err)
{
    return read_count(value, 0, &options->ci.min_records, err);
}

const struct option_info ci_option_table[] = {
    {"config", "FILE", EXCEPT_INIT(READING_COMMANDS | COMMAND_MERGE),
     "Take options from an INI file. Flags override it.", config_load, OPTION_OF_RUN,
     OPTION_REPEATS},
    {"baseline", "FILE", EXCEPT_INIT(VERDICT_COMMANDS),
     "Fail if the data has drifted from this JSON report of a good run.", set_baseline,
     OPTION_OF_RUN, OPTION_NEEDS_WHOLE},
    {"drift", "NAME=VALUE", VERDICT_COMMANDS,
     "How far a measure may drift, or off: schema, results, labels, classes, scores, "
     "correlation, duplicates, channels, samples, candidates, entropy or length.",
     set_drift, OPTION_OF_RUN, OPTION_REPEATS | OPTION_NEEDS_WHOLE},
    {"min-records", "N", VERDICT_COMMANDS, "Fail with fewer good records than this.",
     set_min_records, OPTION_OF_RUN, OPTION_NEEDS_WHOLE},
    {"junit", "FILE", EXCEPT_INIT(VERDICT_COMMANDS), "Write the report as JUnit XML too.",
     set_junit, OPTION_OF_RUN, 0},
    {0},
};
