#include "kernels/rules/tables.h"

const struct rule_info csv_rules[RULE_COUNT] = {
    [RULE_ROW_LENGTH] =
        {
            .name = "row-length",
            .severity = SEVERITY_ERROR,
            .summary = "A row has more or fewer fields than the table has columns.",
            .harm = "pandas fills a short row with NaN, and fails on a long one.",
            .cause = "A cut line, two writers at once, or a delimiter in a field without quotes.",
            .cure = DROP_THEM,
        },
    [RULE_WRONG_TYPE] =
        {
            .name = "wrong-type",
            .severity = SEVERITY_ERROR,
            .summary = "A cell or a field holds another kind of value than in the other records.",
            .harm = "The whole column turns into text, or parsing fails.",
            .cause = "A header repeated where files were joined, a row of totals, a second decimal "
                     "mark, a typing slip, or a changed writer.",
            .cure = DROP_THEM,
        },
    [RULE_BLANK_CELL] =
        {
            .name = "blank-cell",
            .severity = SEVERITY_WARNING,
            .summary = "A feature is blank or says NA, in a table that also has columns of text. "
                       "In Parquet, Arrow or JSON Lines, an image or a label is null.",
            .harm = "It loads as NaN, which spreads to the loss.",
            .cause = "A value that was not measured.",
            .cure = "Fill it in, or choose other --columns. `shardvet convert` drops these rows.",
            .widespread = "Fill the blanks in, or leave their columns out with --columns.",
        },
    [RULE_TEXT_COLUMN] =
        {
            .name = "text-column",
            .severity = SEVERITY_WARNING,
            .summary = "A column of a table holds text or row numbers, which are not features.",
            .harm = "A network cannot take text, and it memorises row numbers.",
            .cause = "Names, dates and categories, or an index that pandas saved.",
            .cure = "Choose the features with --columns, and carry an identifier along with --id.",
        },
};
