/* NumPy's .npy. */
#include <stdio.h>

#include "base/text.h"
#include "formats/arrays/roles.h"
#include "formats/columns/columns.h"
#include "formats/columns/lone_arrays.h"
#include "formats/columns/npy_header.h"

static enum match recognise(const struct glimpse *glimpse)
{
    return starts_npy(glimpse->head, glimpse->size) ? MATCH_SURE : MATCH_NONE;
}

/* Returns -1 for a word that names no part of a record. */
static int rank_of(const char *word, const struct array_options *options)
{
    if (name_suggests_data(word))
        return 0;
    if (label_hint(word) || name_suggests_mask(word) ||
        (options->label && strcmp(word, options->label) == 0))
        return 2;
    return name_suggests_self_play(word) || field_expectation_named(word, options) ? 1 : -1;
}

/* x_train.npy goes with y_train.npy, and state_7.npy with policy_7.npy. */
static bool pair(const char *name, const struct dataset *dataset, struct pair_key *key)
{
    const char *extension = strcasestr(name, ".npy");
    if (!extension || (extension[strlen(".npy")] && !codec_of_name(extension)))
        return false;
    char stem[NAME_SIZE];
    char rest[NAME_SIZE];
    snprintf(stem, sizeof stem, "%.*s", (int)(extension - name), name);
    const struct split_name split = split_in_name(stem, rest);
    /* All that follows a separator may be the word, or else only what precedes the next. */
    for (const char *word = rest; *word; word += strcspn(word, "_-. "), word += *word != '\0') {
        for (int is_short = 0; is_short <= 1; is_short++) {
            snprintf(key->part, sizeof key->part, "%.*s",
                     (int)(is_short ? strcspn(word, "_-. ") : strlen(word)), word);
            strip_numbering(key->part);
            key->rank = rank_of(key->part, dataset->options);
            key->seeks_partners = false;
            if (key->rank < 0)
                continue;
            snprintf(key->key, sizeof key->key, "%.20s/%.*s/%.100s", split.text, (int)(word - rest),
                     rest, word + strlen(key->part));
            return true;
        }
    }
    return false;
}

const struct format npy_format = {
    .name = "npy",
    .summary = "one NumPy array, or several that are paired by name",
    .extensions = (const char *const[]){".npy", NULL},
    .detail =
        &(const struct array_format){.kin = "npy", .is_preallocated = true, .pack = pack_rows},
    .recognise = recognise,
    .open = open_lone_arrays,
    .open_writer = open_lone_array_writer,
    .pair = pair,
    .copy = copy_rows,
    ARRAY_METHODS,
};
