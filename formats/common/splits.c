#include "formats/common/splits.h"

#include <stdio.h>
#include <strings.h>

#include "base/files.h"
#include "base/numbers.h"
#include "base/words.h"

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_letter(char c)
{
    return is_lower(c) || is_upper(c);
}

struct word {
    const char *split; /* NULL if there is none. */
    size_t start, end;
};

static bool is_word_edge(const char *name, size_t length, size_t at)
{
    return at == 0 || at == length || !is_letter(name[at - 1]) || !is_letter(name[at]) ||
           (is_lower(name[at - 1]) && is_upper(name[at]));
}

static struct word find_split_word(const char *name, size_t length)
{
    static const char *const words[][2] = {
        {"train", "train"}, {"training", "training"}, {"data_batch", "train"},
        {"test", "test"},   {"testing", "testing"},   {"t10k", "test"},
        {"val", "val"},     {"valid", "valid"},       {"validation", "validation"},
        {"dev", "dev"},     {"eval", "eval"},
    };
    const bool is_axis = length == 4 && strchr("xXyY", name[0]) && name[1] == '_' && name[2] == 't';
    if (is_axis && (name[3] == 'r' || name[3] == 'e'))
        return (struct word){name[3] == 'r' ? "train" : "test", 2, length};
    for (size_t start = 0; start < length; start++) { /* Xtrain is a habit from MATLAB. */
        const bool follows_axis = start == 1 && strchr("xXyY", name[0]);
        for (size_t i = 0;
             (follows_axis || is_word_edge(name, length, start)) && i < COUNT_OF(words); i++) {
            const size_t end = start + strlen(words[i][0]);
            if (end <= length && strncasecmp(name + start, words[i][0], end - start) == 0 &&
                is_word_edge(name, length, end))
                return (struct word){words[i][1], start, end};
        }
    }
    return (struct word){0};
}

struct split_name split_in_name(const char *name, char rest[NAME_SIZE])
{
    struct word word = find_split_word(name, strlen(name));
    struct split_name split;
    snprintf(split.text, sizeof split.text, "%s", word.split ? word.split : "");
    if (word.split && word.start > 0 && strchr("_-./ ", name[word.start - 1]))
        word.start--;
    else if (word.split && name[word.end] && strchr("_-./ ", name[word.end]))
        word.end++;
    if (rest)
        snprintf(rest, NAME_SIZE, "%.*s%s", (int)word.start, name, name + word.end);
    return split;
}

static bool is_filler(const char *text, size_t length)
{
    static const char *const fillers[] = {"",    "set",   "data", "images", "imgs",
                                          "img", "split", "seg",  "dataset"};
    while (length > 0 && !is_letter(text[0]))
        text++, length--;
    while (length > 0 && !is_letter(text[length - 1]))
        length--;
    return find_word(span_of(text, length), fillers, COUNT_OF(fillers), ANY_CASE) != NO_WORD;
}

struct split_name split_of_folder(const char *name, size_t length)
{
    const struct word word = find_split_word(name, length);
    if (word.split && is_filler(name, word.start) && is_filler(name + word.end, length - word.end))
        return split_of_text((const uint8_t *)name, length);
    return (struct split_name){""};
}

struct split_name split_of_path(const char *path)
{
    struct split_name split = {""};
    const char *name = path_last_part(path);
    for (const char *at = path; at < name; at += strcspn(at, "/") + 1) {
        const struct split_name folder = split_of_folder(at, strcspn(at, "/"));
        split = folder.text[0] ? folder : split;
    }
    return split.text[0] ? split : split_in_name(name, NULL);
}

struct split_name split_of_text(const uint8_t *text, size_t size)
{
    struct split_name split = {""};
    for (size_t i = 0; i < min_u64(size, SPLIT_SIZE - 1); i++) {
        const char c = (char)text[i];
        split.text[i] = (char)(is_letter(c) || is_digit(c) || (c == '-' && i > 0) ? c : '_');
    }
    return split;
}

struct split_name split_named(const char *name)
{
    return split_of_text((const uint8_t *)name, name ? strlen(name) : 0);
}

enum split_rank split_rank(const char *split)
{
    if (!split || !*split)
        return RANK_UNKNOWN;
    if (strcasestr(split, "train"))
        return RANK_TRAINING;
    if (strcasestr(split, "test"))
        return RANK_TEST;
    return strcasestr(split, "val") || strcasestr(split, "dev") ? RANK_VALIDATION : RANK_TRAINING;
}

bool split_may_lack_labels(const char *split)
{
    return split && (strcasestr(split, "test") || strcasestr(split, "pred"));
}
