#include "src/report/html/markup.h"

#include <inttypes.h>

enum {
    MAX_HEAD = 500,
    MAX_TAIL = 100,
    MAX_ITEMS = 8,
};

/* Returns the length of the direction mark at `text`, or 0. print_for_terminal keeps these marks,
 * but they reorder what a browser shows. */
static size_t direction_mark(const char *text)
{
    static const char *const marks[] = {"\xe2\x80\x8e", "\xe2\x80\x8f", "\xd8\x9c"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (text_starts_with(text, marks[i]))
            return strlen(marks[i]);
    }
    return 0;
}

static void escape(struct buffer *out, const char *text, size_t size)
{
    struct buffer piece = {0}, safe = {0};
    buffer_append(&piece, text, size);
    print_for_terminal(&safe, buffer_text(&piece));
    size_t spelled = 0;
    for (const char *at = buffer_text(&safe); *at; at++) {
        spelled = spelled > 1 ? spelled - 1 : direction_mark(at);
        if (spelled)
            buffer_printf(out, "\\x%02x", (uint8_t)*at);
        else if (strchr("<>&\"'", *at))
            buffer_printf(out, "&#%d;", *at);
        else
            buffer_append(out, at, 1);
    }
    out->failed |= piece.failed || safe.failed;
    buffer_free(&piece);
    buffer_free(&safe);
}

static size_t character_start(const char *text, size_t at)
{
    while (at > 0 && ((uint8_t)text[at] & 0xc0) == 0x80)
        at--;
    return at;
}

void html_between(struct buffer *out, const char *before, const char *text, const char *after)
{
    const size_t size = strlen(text);
    size_t rest = 0;
    buffer_print(out, before);
    if (size > MAX_HEAD + MAX_TAIL) {
        escape(out, text, character_start(text, MAX_HEAD));
        buffer_print(out, "&hellip;");
        rest = character_start(text, size - MAX_TAIL);
    }
    escape(out, text + rest, size - rest);
    buffer_print(out, after);
}

void html_count(struct buffer *out, uint64_t count, const char *unit)
{
    buffer_printf(out, "%s %s%s", grouped(count).text, unit, plural(count));
}

void html_percent(struct buffer *out, double share)
{
    const double percent = 100 * share;
    if (percent > 0 && percent < 0.01)
        buffer_print(out, "&lt;0.01%");
    else if (percent > 99.9 && percent < 100)
        buffer_print(out, "&gt;99.9%");
    else
        buffer_printf(out, "%.*f%%",
                      percent == 0 || percent >= 100 ? 0
                      : percent < 1                  ? 2
                                                     : 1,
                      percent);
}

static void print_scalar(struct buffer *out, const json_t *value)
{
    if (json_is_integer(value))
        buffer_printf(out, "%lld", (long long)json_integer_value(value));
    else if (json_is_real(value))
        buffer_printf(out, "%.5g", json_real_value(value));
    else if (json_is_string(value))
        html_between(out, "<bdi>", text_of(value), "</bdi>");
    else
        buffer_print(out, "&ndash;");
}

/* An item may be a pair, such as a move and its share. */
static void print_list(struct buffer *out, const json_t *list)
{
    for (size_t i = 0; i < min_u64(json_array_size(list), MAX_ITEMS); i++) {
        const json_t *item = json_array_get(list, i);
        buffer_print(out, i ? ", " : "");
        print_scalar(out, json_is_array(item) ? json_array_get(item, 0) : item);
        if (json_is_array(item)) {
            buffer_print(out, "&nbsp;(");
            print_scalar(out, json_array_get(item, 1));
            buffer_print(out, ")");
        }
    }
    if (json_array_size(list) > MAX_ITEMS)
        buffer_printf(out, " and %s more", grouped(json_array_size(list) - MAX_ITEMS).text);
}

static void print_flat(struct buffer *out, const json_t *value)
{
    if (json_array_size(value) > 0)
        print_list(out, value);
    else
        print_scalar(out, value);
}

void html_value(struct buffer *out, const json_t *value)
{
    const char *key;
    json_t *item;
    size_t shown = 0;
    if (!json_is_object(value))
        print_flat(out, value);
    json_object_foreach ((json_t *)value, key, item) {
        if (shown == MAX_ITEMS)
            break;
        html_between(out, shown++ ? " <i>" : "<i>", key, "</i>&nbsp;");
        print_flat(out, item);
    }
}

void html_place(struct buffer *out, const json_t *place)
{
    const char *path = text_at(place, "path"), *member = text_at(place, "member");
    html_between(out, "<bdi>", strcmp(path, "-") == 0 ? "standard input" : path, "</bdi>");
    if (!text_ends_with(path, member))
        html_between(out, ": <bdi>", member, "</bdi>");
    if (*text_at(place, "split"))
        html_between(out, ", <bdi>", text_at(place, "split"), "</bdi>");
    static const char *const numbers[] = {"record", "game", "ply", "line"};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (json_is_integer(json_object_get(place, numbers[i])))
            buffer_printf(out, ", %s&nbsp;%" PRIu64, numbers[i], count_at(place, numbers[i]));
    }
}

void html_rule_badge(struct buffer *out, const char *rule, bool is_error)
{
    html_between(out, is_error ? "<b class=\"badge error\">" : "<b class=\"badge warning\">", rule,
                 "</b>");
}
