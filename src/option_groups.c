#include "src/option_groups.h"

#include "src/array_options.h"
#include "src/ci_options.h"
#include "src/game_options.h"
#include "src/whole_options.h"

const struct option_group option_groups[] = {
    {"Options", program_option_table},
    {NULL, general_option_table},
    {"For the dataset as a whole", whole_option_table},
    {"For scripts and CI", ci_option_table},
    {"Filters for shogi and chess", game_option_table},
    {"For arrays, tables and images", array_option_table},
    {0},
};
