#include "kernels/rules/tables.h"

const struct rule_info dataset_rules[RULE_COUNT] = {
    [RULE_DUPLICATE] =
        {
            .name = "duplicate",
            .severity = SEVERITY_WARNING,
            .summary = "A record repeats an earlier one. This is checked only with --dedupe.",
            .harm = "The repeated record has more weight in training than the others.",
            .cause = "Files that were copied or joined twice, workers with one seed, or common "
                     "openings.",
            .cure = "`shardvet clean --dedupe` keeps only the first.",
        },
    [RULE_NEAR_DUPLICATE] =
        {
            .name = "near-duplicate",
            .severity = SEVERITY_WARNING,
            .summary = "An image looks like an earlier one. This is checked only with --near.",
            .harm = "The image has more weight in training than the others.",
            .cause = "One photo that was scraped in two sizes, or frames of one video.",
            .cure = "`shardvet clean --dedupe --near` keeps only the first.",
        },
    [RULE_LEAK] =
        {
            .name = "leak",
            .severity = SEVERITY_ERROR,
            .summary = "A training record is also in the test set of --against or, with --dedupe, "
                       "in a validation or test split. For board positions this is a warning, "
                       "because openings always repeat.",
            .harm = "The test set then rewards memorisation, and its scores are too good.",
            .cause = "Splitting after copies were made, or two datasets with one source.",
            .cure = "`shardvet clean` with the same option drops the training copy, whatever the "
                    "severity.",
        },
};
