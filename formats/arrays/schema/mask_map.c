#include "formats/arrays/schema/mask_map.h"

#include <stdlib.h>

#include "base/encoding.h"
#include "base/files.h"
#include "base/numbers.h"

#define MAX_COLOUR_FILE MIB
#define HEX_DIGITS "0123456789abcdefABCDEF"

/* It is one colour, or a range of greys. */
struct colour_range {
    uint32_t first, last;
    uint8_t number;
};

static bool is_grey(uint32_t colour)
{
    return colour == (colour & UINT8_MAX) * GREY_COLOUR;
}

static const struct colour_range *find_range(const struct mask_map *map, uint32_t colour)
{
    const struct colour_range *ranges = BUFFER_ITEMS(&map->ranges, struct colour_range);
    for (size_t i = 0; i < BUFFER_COUNT(&map->ranges, struct colour_range); i++) {
        if (colour == ranges[i].first ||
            (is_grey(colour) && colour > ranges[i].first && colour <= ranges[i].last))
            return &ranges[i];
    }
    return NULL;
}

int mask_map_find(const struct mask_map *map, uint32_t colour)
{
    const struct colour_range *range = find_range(map, colour);
    return range ? range->number : map->has_colours ? -1 : (int)(colour & UINT8_MAX);
}

static bool take_byte(const char **text, uint32_t *value)
{
    char *end;
    const unsigned long number = strtoul(*text, &end, 10);
    if (!is_digit(**text) || number > UINT8_MAX)
        return false;
    *text = end;
    *value = (uint32_t)number;
    return true;
}

static bool take_hex_colour(const char **text, uint32_t *colour)
{
    const size_t digits = 6;
    if (**text != '#' || strspn(*text + 1, HEX_DIGITS) != digits)
        return false;
    *colour = (uint32_t)strtoul(*text + 1, NULL, 16);
    *text += 1 + digits;
    return true;
}

static bool add_range(struct mask_map *map, struct colour_range range, struct error *err)
{
    if (find_range(map, range.first) || find_range(map, range.last))
        return fail(err, "it lists #%06x twice",
                    find_range(map, range.first) ? range.first : range.last);
    buffer_append(&map->ranges, &range, sizeof range);
    return !map->ranges.failed || fail_memory(err);
}

static bool add_pairs(struct mask_map *map, const char *text, struct error *err)
{
    for (;; text++) {
        uint32_t first = 0, last = 0, number;
        text += strspn(text, " ");
        const bool is_colour = take_hex_colour(&text, &first);
        bool is_read = is_colour || take_byte(&text, &first);
        last = first;
        if (is_read && !is_colour && strncmp(text, "..", 2) == 0) {
            text += 2;
            is_read = take_byte(&text, &last) && last >= first;
        }
        if (!is_read || *text++ != '=' || !take_byte(&text, &number) || (*text && *text != ','))
            return fail(err, "it must be like 255=1, 128..255=1 or #ff0000=1, with numbers up to "
                             "255, or name a file of colours");
        const uint32_t unit = is_colour ? 1 : GREY_COLOUR;
        map->has_colours |= is_colour;
        if (!add_range(map, (struct colour_range){first * unit, last * unit, (uint8_t)number}, err))
            return false;
        if (!*text)
            return true;
    }
}

/* Finds #RRGGBB, or else the last three of a run of numbers, as an index may come first. */
static bool find_colour(const char *line, uint32_t *colour)
{
    static const char separators[] = " \t,;:()[]\"";
    size_t run = 0;
    for (const char *at = line; *at; at += strspn(at, separators)) {
        const char *end = at + strcspn(at, separators);
        uint32_t value;
        if (take_hex_colour(&at, colour))
            return true;
        const bool is_number = take_byte(&at, &value) && at == end;
        if (!is_number && run >= 3)
            break;
        run = is_number ? run + 1 : 0;
        *colour = is_number ? (*colour << 8 | value) & 0xffffff : 0;
        at = end;
    }
    return run >= 3;
}

static bool add_lines(struct mask_map *map, char *text, struct error *err)
{
    size_t classes = 0, lines = 0;
    for (char *line; (line = strsep(&text, "\n"));) {
        uint32_t colour = 0;
        lines++;
        line[strcspn(line, "\r")] = '\0';
        const bool is_comment = line[0] == '#' && strspn(line + 1, HEX_DIGITS) != 6;
        const bool has_colour = !is_comment && find_colour(line, &colour);
        if (!has_colour && classes > 0 && !is_comment && line[strspn(line, " \t,;")])
            return fail(err, "line %zu has no colour, such as 128 64 0 or #804000", lines);
        if (has_colour && classes > UINT8_MAX)
            return fail(err, "the file has more than 256 colours");
        if (has_colour &&
            !add_range(map, (struct colour_range){colour, colour, (uint8_t)classes++}, err))
            return false;
    }
    map->has_colours = true;
    return classes > 0 || fail(err, "no line has a colour, such as 128 64 0 or #804000");
}

bool mask_map_add(struct mask_map *map, const char *text, struct error *err)
{
    if (strchr(text, '=') && (is_digit(*text) || *text == '#'))
        return add_pairs(map, text, err);
    struct buffer content = {0};
    bool is_read =
        (read_file_head(text, MAX_COLOUR_FILE + 1, &content) ||
         fail_errno(err, "it is no list such as 255=1, and cannot be read as a file")) &&
        (content.size <= MAX_COLOUR_FILE || fail(err, "the file has more than the limit of 1 MiB"));
    struct span lines = span_of(buffer_text(&content), content.size);
    skip_byte_order_mark(&lines);
    is_read =
        is_read && (content.failed ? fail_memory(err) : add_lines(map, (char *)lines.at, err));
    buffer_free(&content);
    return is_read;
}
