#include "src/options/option_groups.h"

#include "src/options/array_options.h"
#include "src/options/ci_options.h"
#include "src/options/dataset_options.h"
#include "src/options/game_options.h"

const struct option_group option_groups[] = {
    {"Options", program_option_table},
    {NULL, general_option_table},
    {"For the dataset as a whole", whole_option_table},
    {"For scripts and CI", ci_option_table},
    {"Filters for shogi and chess", game_option_table},
    {"For arrays, tables and images", array_option_table},
    {0},
};
