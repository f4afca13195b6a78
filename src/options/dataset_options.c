/* The options that act on a dataset as a whole. */
#include "src/options/options.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/numbers.h"

#define MIN_MEMORY MIB

SWITCH_SETTER(set_shuffle, whole.shuffles)
SWITCH_SETTER(set_fit_scores, whole.fits_scores)
SWITCH_SETTER(set_near, whole.matches_near)
SWITCH_SETTER(set_resume, whole.resumes)

static bool set_dedupe(struct sv_options *options, const char *value, struct error *err)
{
    const bool is_whole = !value || strcmp(value, "record") == 0;
    options->whole.dedupe = is_whole ? DEDUPE_RECORDS : DEDUPE_INPUTS;
    options->whole.averages = value && strcmp(value, "average") == 0;
    return is_whole || options->whole.averages || strcmp(value, "input") == 0 ||
           fail(err, "it must be record, input or average");
}

static bool set_against(struct sv_options *options, const char *value, struct error *err)
{
    strings_add(&options->whole.against, value);
    return !options->whole.against.failed || fail_memory(err);
}

static bool set_seed(struct sv_options *options, const char *value, struct error *err)
{
    return read_count(value, 0, &options->whole.seed, err);
}

static bool set_sample(struct sv_options *options, const char *value, struct error *err)
{
    return read_count(value, 1, &options->whole.sample, err);
}

static bool set_memory(struct sv_options *options, const char *value, struct error *err)
{
    return (parse_size(value, &options->whole.memory) && options->whole.memory >= MIN_MEMORY) ||
           fail(err, "it must be a size from 1M up, such as 512M");
}

static bool add_side(struct dataset_options *options, const char *text, size_t length,
                     struct error *err)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    const size_t name_length = strspn(text, letters);
    char number[32];
    double share;
    if (name_length == 0 || name_length >= SPLIT_SIZE || text[name_length] != '=' ||
        length - name_length > sizeof number)
        return fail(err,
                    "it must be like train=0.98,val=0.02, with names of letters, digits, _ and -");
    snprintf(number, sizeof number, "%.*s", (int)(length - name_length - 1),
             text + name_length + 1);
    const bool is_percent = parse_percent(number, &share);
    if (!(is_percent || parse_real(number, &share)) || !(share > 0))
        return fail(err, "\"%s\" is not a share above 0, such as 0.02 or 2%%", number);
    if (options->side_count == MAX_SPLITS)
        return fail(err, "there may be %d names at most", MAX_SPLITS);
    struct side *side = &options->sides[options->side_count++];
    snprintf(side->name.text, sizeof side->name.text, "%.*s", (int)name_length, text);
    side->bound = (side > options->sides ? side[-1].bound : 0) + (is_percent ? share / 100 : share);
    for (const struct side *other = options->sides; other < side; other++) {
        if (strcasecmp(other->name.text, side->name.text) == 0)
            return fail(err, "%s is named twice", side->name.text);
    }
    return true;
}

static bool set_split(struct sv_options *options, const char *value, struct error *err)
{
    const double rounding = 0.0011; /* Three shares of 0.333 must be accepted. */
    struct dataset_options *whole = &options->whole;
    whole->side_count = 0;
    for (const char *at = value;; at++) {
        at += strspn(at, " ");
        if (!add_side(whole, at, strcspn(at, ","), err))
            return false;
        at += strcspn(at, ",");
        if (!*at)
            break;
    }
    const double total = whole->sides[whole->side_count - 1].bound;
    if (whole->side_count < 2)
        return fail(err, "it needs two names or more; --sample takes one share");
    return fabs(total - 1) <= rounding ||
           fail(err, "the shares add up to %g, but must add up to 1", total);
}

const struct option_info dataset_option_table[] = {
    {"dedupe", NULL, DATASET_COMMANDS,
     "Find repeated records; only the first is written. --dedupe=input compares only the position "
     "or the image. --dedupe=average also gives each shogi position in shards the mean targets of "
     "its copies.",
     set_dedupe, OPTION_OF_CONTENT, OPTION_NEEDS_WHOLE | OPTION_MAY_HAVE_VALUE | OPTION_COMPARES},
    {"against", "PATH", DATASET_COMMANDS,
     "Find records whose position or image is in this test set; none is written.", set_against,
     OPTION_OF_CONTENT, OPTION_NEEDS_WHOLE | OPTION_REPEATS | OPTION_COMPARES},
    {"near", NULL, DATASET_COMMANDS,
     "Make --dedupe and --against also match images that were resized or encoded again.", set_near,
     OPTION_OF_CONTENT, OPTION_NEEDS_WHOLE | OPTION_COMPARES},
    {"fit-scores", NULL, COMMAND_CONVERT,
     "Fit the scale of each shogi input's scores to its results, and store the win rates in the "
     "shards.",
     set_fit_scores, OPTION_OF_CONTENT, OPTION_NEEDS_WHOLE},
    {"shuffle", NULL, WRITING_COMMANDS, "Write the records in a random order.", set_shuffle,
     OPTION_OF_CONTENT, OPTION_NEEDS_WHOLE},
    {"split", "SHARES", WRITING_COMMANDS,
     "Write one output for each name, as in train=0.98,val=0.02.", set_split, OPTION_OF_CONTENT,
     OPTION_NEEDS_WHOLE},
    {"sample", "N", WRITING_COMMANDS, "Write only N records, chosen at random.", set_sample,
     OPTION_OF_CONTENT, OPTION_NEEDS_WHOLE | OPTION_SELECTS},
    {"seed", "N", WRITING_COMMANDS, "For --shuffle, --split and --sample. Default: 0.", set_seed,
     OPTION_OF_CONTENT, 0},
    {"memory", "SIZE", DATASET_COMMANDS,
     "Memory that these options use before spilling to --temp-dir, and that threads share for "
     "large images. Default: 1GiB.",
     set_memory, OPTION_OF_RUN, 0},
    {"resume", NULL, WRITING_COMMANDS, "Continue a conversion to shards that was interrupted.",
     set_resume, OPTION_OF_RUN, 0},
    {0},
};
