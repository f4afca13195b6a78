/* The options that filter positions and games. */
#include "src/options/options.h"

#include "base/words.h"

SWITCH_SETTER(set_drop_draws, filters.drops_draws)
SWITCH_SETTER(set_drop_in_check, filters.drops_in_check)
SWITCH_SETTER(set_drop_tactical, filters.drops_tactical)
SWITCH_SETTER(set_all_plies, filters.keeps_all_plies)

static bool set_min_ply(struct sv_options *options, const char *value, struct error *err)
{
    return read_count(value, 0, &options->filters.min_ply, err);
}

static bool set_max_ply(struct sv_options *options, const char *value, struct error *err)
{
    return read_count(value, 1, &options->filters.max_ply, err);
}

static bool set_max_score(struct sv_options *options, const char *value, struct error *err)
{
    const bool is_read = read_count(value, 0, &options->filters.score_bound, err);
    options->filters.score_bound++;
    return is_read;
}

static bool set_drop_repeats(struct sv_options *options, const char *value, struct error *err)
{
    (void)value, (void)err;
    options->filters.drops_repeats = true;
    return true;
}

static bool set_min_pieces(struct sv_options *options, const char *value, struct error *err)
{
    return read_count(value, 0, &options->filters.min_pieces, err);
}

static bool set_min_moves(struct sv_options *options, const char *value, struct error *err)
{
    return read_count(value, 0, &options->filters.min_moves, err);
}

static bool set_min_rating(struct sv_options *options, const char *value, struct error *err)
{
    return read_count(value, 0, &options->filters.min_rating, err);
}

static bool refuse_ending(struct error *err)
{
    struct buffer names = {0};
    for (enum ending ending = 0; ending < ENDINGS; ending++)
        buffer_printf(&names, "%s%s", ending ? ", " : "", ending_names[ending]);
    error_set(err, "it must be a list of these: %s", buffer_text(&names));
    buffer_free(&names);
    return false;
}

static bool set_endings(struct sv_options *options, const char *value, struct error *err)
{
    for (const char *at = value;; at++) {
        const size_t length = strcspn(at, ",");
        const size_t ending = find_word(span_of(at, length), ending_names, ENDINGS, EXACT_CASE);
        if (ending == NO_WORD)
            return refuse_ending(err);
        options->filters.endings |= 1U << ending;
        at += length;
        if (!*at)
            return true;
    }
}

const struct option_info game_option_table[] = {
    {"min-ply", "N", DATASET_COMMANDS, "Leave out positions before move N. The first move is 1.",
     set_min_ply, OPTION_OF_CONTENT, OPTION_FILTERS},
    {"max-ply", "N", DATASET_COMMANDS, "Leave out positions after move N.", set_max_ply,
     OPTION_OF_CONTENT, OPTION_FILTERS},
    {"max-score", "N", DATASET_COMMANDS, "Leave out positions whose score is above N or below -N.",
     set_max_score, OPTION_OF_CONTENT, OPTION_FILTERS},
    {"drop-draws", NULL, DATASET_COMMANDS, "Leave out drawn games.", set_drop_draws,
     OPTION_OF_CONTENT, OPTION_FILTERS},
    {"drop-repeats", NULL, DATASET_COMMANDS,
     "Leave out shogi moves that return to a board of the last 16 plies.", set_drop_repeats,
     OPTION_OF_CONTENT, OPTION_FILTERS},
    {"drop-in-check", NULL, DATASET_COMMANDS,
     "Leave out chess positions in which the side to move is in check.", set_drop_in_check,
     OPTION_OF_CONTENT, OPTION_FILTERS},
    {"drop-tactical", NULL, DATASET_COMMANDS,
     "Leave out chess positions whose move captures or promotes.", set_drop_tactical,
     OPTION_OF_CONTENT, OPTION_FILTERS},
    {"min-pieces", "N", DATASET_COMMANDS,
     "Leave out chess positions with fewer pieces, counting pawns and kings.", set_min_pieces,
     OPTION_OF_CONTENT, OPTION_FILTERS},
    {"min-moves", "N", DATASET_COMMANDS, "Leave out games of fewer moves.", set_min_moves,
     OPTION_OF_CONTENT, OPTION_FILTERS},
    {"min-rating", "N", DATASET_COMMANDS,
     "Leave out games unless both players are rated this high.", set_min_rating, OPTION_OF_CONTENT,
     OPTION_SELECTS},
    {"endings", "LIST", DATASET_COMMANDS,
     "Keep only games that end so: resign, declaration, repetition, move-limit, draw, time, "
     "illegal, perpetual-check, interrupted or unknown.",
     set_endings, OPTION_OF_CONTENT, OPTION_REPEATS | OPTION_FILTERS},
    {"all-plies", NULL, COMMAND_CONVERT,
     "Also write plies that have no candidates, and those that have no score, as 0.", set_all_plies,
     OPTION_OF_CONTENT, 0},
    {0},
};
