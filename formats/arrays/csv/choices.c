#include "formats/arrays/csv/columns.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/numbers.h"

enum {
    MAX_LISTED_NAMES = 12,
};

void list_name(struct buffer *list, size_t *count, const char *name)
{
    if (*count < MAX_LISTED_NAMES)
        buffer_printf(list, "%s\"%.100s\"", *count ? ", " : "", name);
    else if (*count == MAX_LISTED_NAMES)
        buffer_print(list, ", ...");
    ++*count;
}

static size_t find_named(const struct columns *columns, const char *name)
{
    size_t found = NO_COLUMN;
    for (size_t i = 0; i < columns->width; i++) {
        if (strcmp(name_of(columns, i), name) == 0)
            return i;
        if (found == NO_COLUMN && strcasecmp(name_of(columns, i), name) == 0)
            found = i;
    }
    return found;
}

bool choose_column(const struct columns *columns, const char *option, const char *choice,
                   size_t *column, struct error *err)
{
    *column = find_named(columns, choice);
    uint64_t number;
    const bool from_end = *choice == '-';
    if (*column == NO_COLUMN && parse_count(choice + from_end, &number))
        *column = from_end ? columns->width - number : number;
    if (*column < columns->width)
        return true;
    *column = NO_COLUMN;
    if (may_match_once_decoded(columns, choice))
        return fail(err,
                    "--%s %.200s: the name cannot be matched with the header, as line %" PRIu64
                    " is not UTF-8; " NAME_THE_ENCODING,
                    option, choice, columns->non_utf8_line);
    struct buffer names = {0};
    for (size_t i = 0, count = 0; columns->has_header && i < columns->width; i++)
        list_name(&names, &count, name_of(columns, i));
    error_set(err, "--%s %.200s: there is no such column; the indices run from 0 to %zu, and %s%s",
              option, choice, columns->width - 1,
              columns->has_header ? "the names are " : "there is no header", buffer_text(&names));
    buffer_free(&names);
    return false;
}

static bool add_feature(struct columns *columns, size_t column, bool *is_chosen, struct error *err)
{
    if (content_in(columns, column) == CONTENT_LIST && !has_part(columns, PART_LIST))
        columns->of_part[PART_LIST] = column;
    else if (!is_chosen[column] && column != columns->of_part[PART_LIST])
        buffer_append(&columns->features, &column, sizeof column);
    is_chosen[column] = true;
    return !has_part(columns, PART_LIST) || feature_count(columns) == 0 ||
           fail(err, "--columns: \"%.200s\" holds a whole list of numbers, so it must stand alone",
                name_of(columns, columns->of_part[PART_LIST]));
}

static bool parse_range(char *text, uint64_t *first, uint64_t *last)
{
    char *dash = strchr(text, '-');
    if (!dash)
        return false;
    *dash = '\0';
    const bool is_range = parse_count(text, first) && parse_count(dash + 1, last);
    *dash = '-';
    return is_range;
}

static bool add_choice(struct columns *columns, char *choice, bool *is_chosen, struct error *err)
{
    uint64_t first;
    uint64_t last;
    if (find_named(columns, choice) != NO_COLUMN || !parse_range(choice, &first, &last)) {
        size_t column;
        if (!choose_column(columns, "columns", choice, &column, err))
            return false;
        if (column == columns->of_part[PART_LABEL])
            return fail(err, "--columns %.200s: that is the label", choice);
        return add_feature(columns, column, is_chosen, err);
    }
    if (first > last || last >= columns->width)
        return fail(err, "--columns %.200s: a range must run upwards, within 0-%zu", choice,
                    columns->width - 1);
    for (size_t column = first; column <= last; column++) {
        if (!is_part_column(columns, column) && !add_feature(columns, column, is_chosen, err))
            return false;
    }
    return true;
}

static bool add_choices(struct columns *columns, char *list, bool *is_chosen, struct error *err)
{
    /* Try the whole text as one name first, because a name may contain a comma. */
    if (find_named(columns, list) != NO_COLUMN)
        return add_choice(columns, list, is_chosen, err);
    char *rest = NULL;
    for (char *choice = strtok_r(list, ",", &rest); choice; choice = strtok_r(NULL, ",", &rest)) {
        if (!add_choice(columns, choice + strspn(choice, " "), is_chosen, err))
            return false;
    }
    return true;
}

bool choose_features(struct columns *columns, const struct buffer *choices, struct error *err)
{
    bool *is_chosen = calloc(columns->width, sizeof *is_chosen);
    bool ok = is_chosen || fail_memory(err);
    for (size_t i = 0; ok && i < strings_count(choices); i++) {
        char *list = strdup(strings_get(choices, i));
        ok = list ? add_choices(columns, list, is_chosen, err) : fail_memory(err);
        free(list);
    }
    free(is_chosen);
    return ok && (feature_count(columns) > 0 || has_part(columns, PART_LIST) ||
                  fail(err, "--columns names no feature"));
}
