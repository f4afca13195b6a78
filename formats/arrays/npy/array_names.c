#include "formats/arrays/npy/array_names.h"

#include <stdio.h>

#include "base/files.h"
#include "base/text.h"
#include "base/words.h"
#include "formats/arrays/schema/role_names.h"

#define SEPARATORS "_-./ "

bool is_chosen_by(const char *choice, const char *name)
{
    char rest[NAME_SIZE];
    return choice && (strcmp(choice, name) == 0 ||
                      (split_in_name(choice, rest).text[0] && strcmp(rest, name) == 0));
}

bool is_lookup_table(const char *name)
{
    const bool is_about_classes = strcasestr(name, "class") || strcasestr(name, "label") ||
                                  strcasestr(name, "target") || strcasestr(name, "feature");
    return is_one_of_any_case(name, WORDS("classes", "mean", "std", "class_weight", "class_weights",
                                          "class_counts")) ||
           (is_about_classes && text_ends_with(name, "names"));
}

/* True if the test accepts any of the words between the name's separators. */
static bool has_word(const char *name, bool (*is_wanted)(const char *word))
{
    char words[NAME_SIZE];
    char *rest = NULL;
    copy_name(words, name);
    for (char *word = strtok_r(words, SEPARATORS, &rest); word;
         word = strtok_r(NULL, SEPARATORS, &rest)) {
        strip_numbering(word);
        if (is_wanted(word))
            return true;
    }
    return false;
}

/* x_mean and y_mean say something about x and y, and are no further records. */
static bool names_property(const char *word)
{
    return is_one_of_any_case(
        word, WORDS("mean", "means", "mu", "std", "stds", "sigma", "var", "min", "max", "scale",
                    "range", "err", "error", "shape", "size", "sizes", "len", "lens", "length",
                    "lengths", "count", "counts", "weight", "weights", "name", "names", "path",
                    "paths", "ids", "idx", "index", "indices", "map", "mask", "masks", "grid",
                    "coord", "coords", "offset", "offsets", "pred", "preds"));
}

static bool names_labels(const char *word)
{
    return label_hint(word) != NOT_A_LABEL;
}

bool mentions_labels(const char *name)
{
    return names_labels(name) || (has_word(name, names_labels) && !has_word(name, names_property));
}

static bool is_data_name(const struct column_reader *reader, const char *name)
{
    return name_suggests_data(name) || is_chosen_by(reader->dataset->options->data, name);
}

static bool is_label_name(const struct column_reader *reader, const char *name)
{
    return names_labels(name) || name_suggests_mask(name) ||
           is_chosen_by(reader->dataset->options->label, name);
}

static bool is_role_name(const struct column_reader *reader, const char *name)
{
    return is_data_name(reader, name) || is_label_name(reader, name);
}

static bool are_in_one_split(const struct array *a, const struct array *b)
{
    return strcmp(a->split.text, b->split.text) == 0;
}

/* In `val` or `std_dev`, the word is a split only if another array differs in just that word. */
static bool is_surely_split(const struct column_reader *reader, const struct array *own)
{
    if (own->alias[0] &&
        (text_starts_with(own->split.text, "train") || text_starts_with(own->split.text, "test")))
        return true;
    for (size_t i = 0; i < array_count(reader); i++) {
        const struct array *other = array_at(reader, i);
        if (strcmp(other->alias, own->alias) == 0 && !are_in_one_split(other, own))
            return true;
    }
    return false;
}

/* What the names of one split's arrays share, such as "_holdout" or "calib_". */
struct affix {
    char text[NAME_SIZE];
    bool is_prefix;
};

/* Returns false if the name does not have the affix. */
static bool remove_affix(const struct affix *affix, const char *name, char rest[NAME_SIZE])
{
    const size_t length = strlen(affix->text);
    const size_t left = strlen(name) - min_u64(length, strlen(name));
    if (left == 0 || strncmp(affix->is_prefix ? name : name + left, affix->text, length) != 0)
        return false;
    snprintf(rest, NAME_SIZE, "%.*s", (int)left, affix->is_prefix ? name + length : name);
    return true;
}

/* Returns the labels that have the affix and are in the split of `data`, or NULL. */
static const struct array *find_labels(const struct column_reader *reader, const struct array *data,
                                       const struct affix *affix)
{
    char rest[NAME_SIZE];
    for (size_t i = 0; i < array_count(reader); i++) {
        const struct array *array = array_at(reader, i);
        if (array != data && array->shape.rank > 0 && are_in_one_split(array, data) &&
            remove_affix(affix, array->alias, rest) && is_label_name(reader, rest))
            return array;
    }
    return NULL;
}

/* An x and a y of equal rank may be coordinates, as x1 and y1 are. They count as data and labels
 * only if another split has an x of that rank. */
static bool look_like_records(const struct column_reader *reader, const struct array *data,
                              const struct array *labels, const struct affix *affix)
{
    char rest[NAME_SIZE];
    remove_affix(affix, data->alias, rest);
    if (data->shape.rank > labels->shape.rank || strcasecmp(rest, "x") != 0 ||
        (data->shape.rank > 1 && !shape_equal(&data->shape, &labels->shape)))
        return true;
    for (size_t i = 0; i < array_count(reader); i++) {
        const struct array *other = array_at(reader, i);
        if (strcmp(other->alias, rest) == 0 && other->shape.rank == data->shape.rank)
            return true;
    }
    return false;
}

/* Finds the shortest affix that leaves a name of data, and that labels have too. */
static bool find_affix(const struct column_reader *reader, const struct array *data,
                       struct affix *affix)
{
    const size_t size = strlen(data->alias);
    char rest[NAME_SIZE];
    if (data->shape.rank == 0 || name_suggests_data(data->alias) || names_labels(data->alias))
        return false;
    for (size_t length = 1; length < size; length++) {
        for (int is_prefix = 0; is_prefix < 2; is_prefix++) {
            affix->is_prefix = is_prefix;
            snprintf(affix->text, sizeof affix->text, "%.*s", (int)length,
                     is_prefix ? data->alias : data->alias + size - length);
            if (!remove_affix(affix, data->alias, rest) || !is_data_name(reader, rest) ||
                has_word(affix->text, names_property))
                continue;
            const struct array *labels = find_labels(reader, data, affix);
            if (labels && look_like_records(reader, data, labels, affix))
                return true;
        }
    }
    return false;
}

/* The affix of x_train_raw, or of a file's only pair, sets nothing apart and so names no split. */
static bool has_other_records(const struct column_reader *reader, const struct array *data)
{
    struct affix affix;
    for (size_t i = 0; i < array_count(reader); i++) {
        const struct array *other = array_at(reader, i);
        if (other != data && (!data->split.text[0] || are_in_one_split(other, data)) &&
            (is_role_name(reader, other->alias) || find_affix(reader, other, &affix)))
            return true;
    }
    return false;
}

static struct split_name split_of_affix(struct split_name outer, const struct affix *affix)
{
    char text[SPLIT_SIZE + NAME_SIZE];
    int length = snprintf(text, sizeof text, "%s%s%s", outer.text, outer.text[0] ? "_" : "",
                          affix->text + strspn(affix->text, SEPARATORS));
    while (length > 0 && strchr(SEPARATORS, text[length - 1]))
        length--;
    return split_of_text((const uint8_t *)text, (size_t)length);
}

/* Data and labels that share an affix are a split, together with the other arrays that have it. */
static void take_affix(struct column_reader *reader, const struct array *data,
                       const struct affix *affix)
{
    const struct split_name outer = data->split;
    const bool is_split = has_other_records(reader, data);
    const bool is_whole_word =
        strchr(SEPARATORS, affix->text[affix->is_prefix ? strlen(affix->text) - 1 : 0]) != NULL;
    char rest[NAME_SIZE];
    for (size_t i = 0; i < array_count(reader); i++) {
        struct array *array = array_at(reader, i);
        if ((is_split && strcmp(array->split.text, outer.text) != 0) ||
            !remove_affix(affix, array->alias, rest) ||
            !(is_whole_word || is_role_name(reader, rest)))
            continue;
        copy_name(array->alias, rest);
        if (is_split)
            array->split = split_of_affix(outer, affix);
    }
}

/* The groups around an HDF5 dataset say nothing of its role, unless they alone tell it apart. */
static void drop_group_names(struct column_reader *reader)
{
    for (size_t i = 0; i < array_count(reader); i++) {
        struct array *array = array_at(reader, i);
        const char *last = path_last_part(array->alias);
        bool is_unique =
            array->store && *last && !strstr(array->alias, "info") && !strstr(array->alias, "meta");
        for (size_t j = 0; is_unique && j < array_count(reader); j++)
            is_unique = i == j || !are_in_one_split(array, array_at(reader, j)) ||
                        strcmp(last, path_last_part(array_at(reader, j)->alias)) != 0;
        if (is_unique)
            memmove(array->alias, last, strlen(last) + 1);
    }
}

void read_array_names(struct column_reader *reader)
{
    for (size_t i = 0; i < array_count(reader); i++) {
        struct array *array = array_at(reader, i);
        array->split = split_in_name(array->name, array->alias);
    }
    for (size_t i = 0; i < array_count(reader); i++) {
        struct array *array = array_at(reader, i);
        if (!reader->has_names) {
            array->split = (struct split_name){""};
            strip_numbering(array->alias);
            if (array->part[0])
                copy_name(array->alias, array->part);
        } else if (array->split.text[0] && !is_surely_split(reader, array)) {
            array->split = (struct split_name){""};
            copy_name(array->alias, array->name);
        }
    }
    for (size_t i = 0; i < array_count(reader); i++) {
        char *alias = array_at(reader, i)->alias;
        if (!alias[0])
            copy_name(alias, role_name(ROLE_DATA));
        if (is_one_of(alias, WORDS("set_x", "set_y")) || text_starts_with(alias, "set_x_") ||
            text_starts_with(alias, "set_y_"))
            memmove(alias, alias + strlen("set_"), strlen(alias) - strlen("set_") + 1);
    }
    drop_group_names(reader);
    struct affix affix;
    for (size_t i = 0; reader->has_names && i < array_count(reader); i++) {
        if (find_affix(reader, array_at(reader, i), &affix))
            take_affix(reader, array_at(reader, i), &affix);
    }
}
