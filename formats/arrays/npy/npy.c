/* NumPy's .npy. */
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/words.h"
#include "formats/arrays/npy/array_names.h"
#include "formats/arrays/npy/writer.h"
#include "formats/arrays/schema/role_names.h"

#define SEPARATORS "_-. "

enum {
    VAGUE_RANK = 2,
    LABEL_RANK = 3,
};

static enum probe_score probe(const struct probe_data *data)
{
    return starts_npy(data->head, data->size) ? PROBE_SURE : PROBE_NONE;
}

/* Returns the pair_key rank for a word of a file name, or -1 if it names no part of a record. */
static int rank_of(const char *word, const struct array_options *options)
{
    if (name_suggests_data(word) || is_chosen_by(options->data, word))
        return 0;
    if (label_hint(word) || name_suggests_mask(word) || is_chosen_by(options->label, word))
        return LABEL_RANK;
    return name_suggests_self_play(word) || field_expectation_named(word, options) ? 1 : -1;
}

/* Rates how well a word tells paired files apart: "labels" in image_labels, "x" in x_data. */
static int weight_of(const char *word, int rank)
{
    return rank < 0 ? -1 : rank == LABEL_RANK ? 2 : strcasecmp(word, "x") == 0;
}

/* Sets off an X or a Y that has no separator, as in Xtr, yHoldout or calibX. */
static void separate_axis(char stem[NAME_SIZE])
{
    const size_t length = strlen(stem);
    if (length < 3 || length + 1 == NAME_SIZE)
        return;
    const bool is_first = strchr("xXyY", stem[0]) &&
                          ((isupper((unsigned char)stem[1]) && islower((unsigned char)stem[2])) ||
                           is_one_of(stem + 1, WORDS("tr", "te", "ts", "va")));
    const bool is_last =
        strchr("XY", stem[length - 1]) &&
        (islower((unsigned char)stem[length - 2]) || isdigit((unsigned char)stem[length - 2]));
    if (!is_first && !is_last)
        return;
    const size_t at = is_first ? 1 : length - 1;
    memmove(stem + at + 1, stem + at, length - at + 1);
    stem[at] = '_';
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
    separate_axis(stem);
    const struct split_name split = split_in_name(stem, rest);
    int best = -1;
    for (const char *word = rest; *word; word += strcspn(word, SEPARATORS), word += *word != '\0') {
        /* --expect may name several words at once. */
        char part[NAME_SIZE];
        snprintf(part, sizeof part, "%s", word);
        strip_numbering(part);
        const bool is_expected = field_expectation_named(part, dataset->options) != NULL;
        /* A whole name such as legal_moves or game_id needs no further word. */
        if (word == rest && name_has_play_role(part) && abs(rank_of(part, dataset->options)) == 1) {
            *key = (struct pair_key){.rank = 1};
            snprintf(key->part, sizeof key->part, "%s", part);
            snprintf(key->key, sizeof key->key, "%.20s//%.100s", split.text, word + strlen(part));
            return true;
        }
        part[is_expected ? strlen(part) : strcspn(part, SEPARATORS)] = '\0';
        strip_numbering(part);
        const int rank = rank_of(part, dataset->options);
        if (rank < 0 || (!is_expected && weight_of(part, rank) < best))
            continue;
        best = weight_of(part, rank);
        *key = (struct pair_key){.rank = rank, .is_label = rank == LABEL_RANK};
        snprintf(key->part, sizeof key->part, "%s", part);
        snprintf(key->key, sizeof key->key, "%.20s/%.*s/%.100s", split.text, (int)(word - rest),
                 rest, word + strlen(part));
        if (is_expected)
            break;
    }
    if (best >= 0)
        return true;
    *key = (struct pair_key){.rank = VAGUE_RANK, .is_vague = true};
    snprintf(key->part, sizeof key->part, "%s", rest);
    strip_numbering(key->part);
    snprintf(key->key, sizeof key->key, "%.20s//%.100s", split.text, rest + strlen(key->part));
    return true;
}

const struct format npy_format = {
    .name = "npy",
    .summary = "one NumPy array, or several that are paired by name",
    .extensions = (const char *const[]){".npy", NULL},
    .family = &array_family,
    .probe = probe,
    .layout = {.pair = pair},
    .open = open_lone_arrays,
    .records = &stored_array_record_ops,
    .write = &(const struct write_ops){.open_writer = open_lone_array_writer},
    .priv = &(const struct array_format){.format_group = "npy",
                                         .is_preallocated = true,
                                         .pack = pack_rows},
};
