#include "kernels/rules/tables.h"

const struct rule_info dataset_rules[RULE_COUNT] = {
    [RULE_DUPLICATE] =
        {
            "duplicate",
            SEVERITY_WARNING,
            .summary = "A record repeats an earlier one. It is sought only with --dedupe.",
            .harm = "It weighs more than the others.",
            .cause = "Files that were copied or joined twice, workers with one seed, or common "
                     "openings.",
            .cure = "`shardvet clean --dedupe` keeps only the first.",
        },
    [RULE_LEAK] =
        {
            "leak",
            SEVERITY_ERROR,
            .summary = "A record is also in the test set of --against, or with --dedupe in a "
                       "validation or test split. For "
                       "positions it is a warning, as openings always repeat.",
            .harm = "The test set then measures memory, and scores too well.",
            .cause = "Splitting after copies were made, or two datasets with one source.",
            .cure = "`shardvet clean` with the same option drops the training copy, whatever the "
                    "severity.",
        },
};
