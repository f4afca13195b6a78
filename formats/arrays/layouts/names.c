#include "formats/arrays/layouts/search.h"

#include <ctype.h>
#include <strings.h>

/* Returns 0 for a word that adds no meaning, such as "dataset". */
static unsigned part_of(struct span word)
{
    if (word_is_one_of(word, WORDS("image", "images", "img", "imgs", "input", "inputs", "photos",
                                   "pictures", "pics", "frames", "rgb", "sat", "original",
                                   "originals", "jpegimages")))
        return NAMES_IMAGES;
    if (word_is_one_of(word, WORDS("mask", "masks", "label", "labels", "annot", "annots",
                                   "annotation", "annotations", "ann", "trimap", "trimaps",
                                   "segmentation", "segmentations", "lbl", "msk")))
        return NAMES_MASKS;
    if (word_is_one_of(word, WORDS("gt", "gts", "groundtruth", "truth", "target", "targets", "seg",
                                   "segs", "output", "outputs", "manual", "lr", "hr", "noisy")))
        return NAMES_TARGETS;
    if (word_is_one_of(word, EXTRAS_WORDS))
        return NAMES_EXTRAS;
    if (word_is_one_of(word, WORDS("part", "batch", "chunk", "shard", "fold")))
        return NAMES_SHARE;
    const bool is_filler =
        isdigit(*word.at) ||
        word_is_one_of(word, WORDS("set", "data", "dataset", "split", "prepped", "raw", "all",
                                   "dir", "jpeg", "jpg", "png", "npy", "resized", "processed",
                                   "files", "ground", "ilsvrc"));
    return is_filler ? 0 : NAMES_OTHER;
}

/* Takes a split's word from the start of a word, which may go on as in "trainannot". nnU-Net writes
 * Tr and Ts, and datasets for retrieval test on a query and a gallery. */
static enum split_rank take_split(struct span *word)
{
    static const struct {
        const char *text;
        enum split_rank rank;
    } splits[] = {
        {"training", RANK_TRAINING}, {"train", RANK_TRAINING},   {"testing", RANK_TEST},
        {"test", RANK_TEST},         {"tr", RANK_TRAINING},      {"validation", RANK_VALIDATION},
        {"ts", RANK_TEST},           {"valid", RANK_VALIDATION}, {"val", RANK_VALIDATION},
        {"dev", RANK_VALIDATION},    {"eval", RANK_VALIDATION},  {"query", RANK_TEST},
        {"gallery", RANK_TEST}};
    for (size_t i = 0; i < COUNT_OF(splits); i++) {
        const size_t length = strlen(splits[i].text);
        if (length > span_size(*word) ||
            strncasecmp((const char *)word->at, splits[i].text, length) != 0)
            continue;
        const struct span rest = {word->at + length, word->end};
        if (span_size(rest) == 0 || (length > 2 && part_of(rest) != NAMES_OTHER)) {
            *word = rest;
            return splits[i].rank;
        }
    }
    return RANK_UNKNOWN;
}

struct name_meaning meaning_of(struct span name)
{
    struct name_meaning meaning = {0};
    struct span word;
    while (take_name_word(&name, &word)) {
        const enum split_rank split = take_split(&word);
        meaning.split = split ? split : meaning.split;
        meaning.parts |= span_size(word) > 0 ? part_of(word) : 0;
    }
    return meaning;
}

enum split_rank split_of_folders(const char *path)
{
    return meaning_of(path_folders(path)).split;
}

void print_other_words(struct buffer *out, struct span name)
{
    struct span word;
    while (take_name_word(&name, &word)) {
        take_split(&word);
        if (span_size(word) == 0 || !(isdigit(*word.at) || part_of(word) == NAMES_OTHER))
            continue;
        for (; word.at < word.end; word.at++)
            buffer_append(
                out, &(uint8_t){*word.at >= 'A' && *word.at <= 'Z' ? *word.at | 0x20 : *word.at},
                1);
        buffer_print(out, " ");
    }
}

bool is_wordnet_id(struct span name)
{
    const size_t digits = 8;
    bool fits = span_take(&name, "n") && span_size(name) == digits;
    for (; fits && name.at < name.end; name.at++)
        fits = isdigit(*name.at);
    return fits;
}
