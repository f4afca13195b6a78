/* Pairs samples and masks in rounds. Each round makes a key of every name that is still free, and
 * pairs a sample with the only mask that has its key. The rounds go from strict keys to loose. */
#include "formats/arrays/layouts/search.h"

#include <ctype.h>

#include "base/text.h"

enum {
    MAX_SUFFIX_WORDS = 3,
};

struct round {
    enum {
        BY_PATH,    /* The paths are equal, once the sample has lost `dropped_folders`. */
        BY_FOLDERS, /* The folders are equal, apart from words such as "images" and "masks". */
        BY_SPLIT,   /* The folders name the same split. */
    } folders;
    size_t dropped_folders;
    bool is_loose; /* The files' names are compared without such words too. */
};

struct pairing {
    struct search *search;
    struct masks *masks;
    struct buffer samples; /* A struct mask for each sample. */
    size_t pairs;
    struct buffer key;
};

struct span without_suffix(const char *name, const char *suffix)
{
    struct span stem = path_without_extension(name);
    const size_t length = suffix ? strlen(suffix) : 0;
    if (suffix && text_ends_with(name, suffix))
        return span_of(name, strlen(name) - length);
    const bool fits =
        span_size(stem) > length && (!suffix || !memcmp(stem.end - length, suffix, length));
    return span_of(name, fits ? span_size(stem) - length : 0);
}

static struct span last_part(struct span path)
{
    const uint8_t *slash = memrchr(path.at, '/', span_size(path));
    return (struct span){slash ? slash + 1 : path.at, path.end};
}

/* Returns the end of a name from its last separator on, if a letter follows that. */
static struct span last_word(struct span path)
{
    const struct span name = last_part(path);
    const uint8_t *at = name.end;
    while (at > name.at && !strchr("_-. ", at[-1]))
        at--;
    const bool is_word = at > name.at + 1 && at < name.end && !isdigit(*at);
    return (struct span){is_word ? at - 1 : name.end, name.end};
}

static bool ends_with_word(struct span path, struct span word)
{
    return spans_are_equal(last_word(path), word);
}

/* Removes an ending that most names share, such as CamVid's _L or DRIVE's _manual1. */
static void remove_common_ending(struct buffer *files)
{
    struct mask *items = BUFFER_ITEMS(files, struct mask);
    const size_t count = BUFFER_COUNT(files, struct mask);
    for (size_t words = 0; count > 1 && words < MAX_SUFFIX_WORDS; words++) {
        const struct span word = last_word(items[count / 2].name);
        size_t sharing = 0;
        for (size_t i = 0; i < count; i++)
            sharing += ends_with_word(items[i].name, word);
        for (size_t i = 0; 4 * sharing > 3 * count && i < count; i++)
            items[i].name.end -= ends_with_word(items[i].name, word) ? span_size(word) : 0;
    }
}

/* Returns NULL if the file has too few folders for this round. */
static const char *key_of(struct pairing *pairing, struct span path, const struct round *round,
                          size_t dropped_folders)
{
    struct buffer *key = &pairing->key;
    const struct span name = last_part(path);
    struct span folders = {path.at, name.at};
    for (size_t i = 0; i < dropped_folders; i++) {
        if (span_size(folders) == 0)
            return NULL;
        folders.at = (const uint8_t *)memchr(folders.at, '/', span_size(folders)) + 1;
    }
    key->size = 0;
    if (round->folders == BY_PATH)
        buffer_append(key, folders.at, span_size(folders));
    else
        buffer_printf(key, "%d/", (int)meaning_of(folders).split);
    if (round->folders == BY_FOLDERS)
        print_other_words(key, folders);
    buffer_print(key, "/");
    if (round->is_loose)
        print_other_words(key, name);
    else
        buffer_append(key, name.at, span_size(name));
    return buffer_text(key);
}

/* Maps each key to its mask's index, or to -1 if several masks have it. */
static json_t *index_masks(struct pairing *pairing, const struct round *round)
{
    json_t *index = json_object();
    for (size_t i = 0; index && i < mask_count(pairing->masks); i++) {
        const struct mask *mask = mask_at(pairing->masks, i);
        if (mask->entry->is_claimed)
            continue;
        const char *key = key_of(pairing, mask->name, round, 0);
        /* Of x.jpg and x.png, the second is the likelier mask. */
        const bool is_known = json_object_get(index, key) != NULL;
        if (is_known && round->folders == BY_PATH && !text_ends_with(mask->entry->name, ".png"))
            continue;
        const bool is_shared = is_known && round->folders != BY_PATH;
        pairing->search->failed |=
            json_object_set_new_nocheck(index, key, json_integer(is_shared ? -1 : (json_int_t)i)) !=
            0;
    }
    pairing->search->failed |= !index;
    return index;
}

/* Returns false if no sample that is still free has a key in this round. */
static bool pair_round(struct pairing *pairing, struct round round)
{
    struct masks *masks = pairing->masks;
    if (pairing->pairs == mask_count(masks))
        return false;
    json_t *index = index_masks(pairing, &round);
    bool has_keys = false;
    for (size_t i = 0; i < BUFFER_COUNT(&pairing->samples, struct mask); i++) {
        const struct mask *sample = &BUFFER_ITEMS(&pairing->samples, struct mask)[i];
        struct entry **own =
            &masks->of_sample[sample->entry - catalog_at(pairing->search->catalog, 0)];
        const char *key =
            *own ? NULL : key_of(pairing, sample->name, &round, round.dropped_folders);
        const json_t *found = key ? json_object_get(index, key) : NULL;
        has_keys |= key != NULL;
        if (!found || json_integer_value(found) < 0)
            continue;
        struct entry *mask = mask_at(masks, (size_t)json_integer_value(found))->entry;
        *own = mask->is_claimed ? NULL : mask;
        pairing->pairs += !mask->is_claimed;
        mask->is_claimed = true;
    }
    json_decref(index);
    return has_keys;
}

size_t pair_masks(struct search *search, struct masks *masks)
{
    struct pairing pairing = {.search = search, .masks = masks};
    for (size_t i = 0; i < catalog_count(search->catalog); i++) {
        struct entry *entry = catalog_at(search->catalog, i);
        if (!search->is_sample[i] || is_litter(entry->name))
            continue;
        const enum split_rank split = masks->split ? split_of_folders(entry->name) : RANK_UNKNOWN;
        const struct mask sample = {entry,
                                    without_suffix(entry->name, search->options->image_suffix)};
        if (!split || split == masks->split)
            buffer_append(&pairing.samples, &sample, sizeof sample);
    }
    for (size_t dropped = 0; !masks->is_guessed && dropped <= MAX_LAYOUT_DEPTH &&
                             pair_round(&pairing, (struct round){BY_PATH, dropped, false});)
        dropped++;
    for (int is_loose = 0; is_loose <= masks->is_guessed; is_loose++) {
        if (is_loose) {
            remove_common_ending(&pairing.samples);
            remove_common_ending(&masks->items);
        }
        pair_round(&pairing, (struct round){BY_FOLDERS, 0, is_loose});
        pair_round(&pairing, (struct round){BY_SPLIT, 0, is_loose});
    }
    search->failed |= pairing.samples.failed || pairing.key.failed;
    buffer_free(&pairing.samples);
    buffer_free(&pairing.key);
    return pairing.pairs;
}
