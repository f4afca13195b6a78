#include "src/options/option_groups.h"

#include "base/words.h"
#include "src/options/array_options.h"

/* The options that most people need. They come first, and are left out of the groups below. */
static const char *const common_options[] = {"output", "record",  "python", "resize",
                                             "dedupe", "exclude", "ignore", "max-bad",
                                             "force",  "html",    "json"};

static const struct {
    const char *heading;
    const struct option_info *table;
} groups[] = {
    {.heading = "More options", .table = general_option_table},
    {.heading = "More options", .table = program_option_table},
    {.heading = "For the dataset as a whole", .table = dataset_option_table},
    {.heading = "For scripts and CI", .table = ci_option_table},
    {.heading = "Filters for shogi and chess", .table = game_option_table},
    {.heading = "For arrays, tables and images", .table = array_option_table},
};

static bool is_common(const struct option_info *option)
{
    return find_word(span_of_text(option->name), common_options, COUNT_OF(common_options),
                     EXACT_CASE) != NO_WORD;
}

/* Moves to the next option of any command, and sets `heading`. */
static bool advance(struct option_listing *listing)
{
    size_t index = listing->position++;
    if (index < COUNT_OF(common_options)) {
        listing->heading = "Common options";
        listing->option = any_option_named(common_options[index]);
        return true;
    }
    index -= COUNT_OF(common_options);
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        listing->heading = groups[i].heading;
        for (listing->option = groups[i].table; listing->option->name; listing->option++) {
            if (!is_common(listing->option) && index-- == 0)
                return true;
        }
    }
    return false;
}

bool next_listed_option(struct option_listing *listing, unsigned commands)
{
    const char *previous = listing->heading;
    while (advance(listing)) {
        listing->starts_group = !previous || strcmp(previous, listing->heading) != 0;
        if (listing->option->commands & commands)
            return true;
    }
    return false;
}
