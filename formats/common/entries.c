#include "formats/common/entries.h"

const char *entry_key_name(enum entry_key key, const char *position_key)
{
    static const char *const names[KEY_UNKNOWN] = {NULL, "move", "score", "ply", "result", "e"};
    return key == KEY_POSITION ? position_key : names[key];
}

unsigned entry_missing_keys(const struct text_entry *entry)
{
    const unsigned framing = 1U << KEY_POSITION | 1U << KEY_END;
    unsigned missing = 0;
    for (enum entry_key key = KEY_POSITION; key < KEY_UNKNOWN; key++)
        missing |= (unsigned)!entry_has(entry, key) << key;
    return missing & framing ? missing & framing : missing;
}

/* This does not use find_word: one name depends on the format, and the loop, which runs for every
 * line, is faster. */
static enum entry_key take_key(struct span *rest, const char *position_key)
{
    const struct span word = take_word(rest);
    *rest = span_trim(*rest);
    enum entry_key key = KEY_POSITION;
    while (key < KEY_UNKNOWN && !span_is(word, entry_key_name(key, position_key)))
        key++;
    return key;
}

size_t cut_entry(struct lines *lines, struct line line, const char *position_key,
                 struct text_entry *entry)
{
    *entry = (struct text_entry){.first_line = line.number};
    do {
        const enum entry_key key = take_key(&line.text, position_key);
        if (key == KEY_UNKNOWN)
            continue;
        if (entry_has(entry, key))
            return line.offset;
        entry->values[key] = line;
        if (key == KEY_END)
            return pass_blank_lines(lines) ? lines->used : 0;
    } while (next_line(lines, &line));
    return lines->view.is_last ? lines->used : 0;
}

struct entry_number read_entry_number(const struct text_entry *entry, enum entry_key key)
{
    static const struct {
        int least, most;
        const char *why;
    } ranges[KEY_UNKNOWN] = {
        [KEY_SCORE] = {INT16_MIN, INT16_MAX, "is no score from -32,768 to 32,767"},
        [KEY_PLY] = {0, UINT16_MAX, "is no ply from 0 to 65,535"},
        [KEY_RESULT] = {-1, 1, "is no result, which is 1 (won), 0 (draw) or -1 (lost)"},
    };
    int64_t value;
    if (!entry_has(entry, key))
        return (struct entry_number){0};
    const struct span text = entry->values[key].text;
    const bool is_number = read_integer(text, &value);
    if (is_number && value >= ranges[key].least && value <= ranges[key].most)
        return (struct entry_number){.is_read = true, .value = (int)value};
    return (struct entry_number){.error = {text, ranges[key].why},
                                 .is_bad_result = is_number && key == KEY_RESULT};
}

/* A position line proves nothing, because a file of only those is another format. */
enum line_match check_entry_line(struct span line, const char *position_key)
{
    if (is_comment(line))
        return LINE_NEUTRAL;
    const enum entry_key key = take_key(&line, position_key);
    return key == KEY_UNKNOWN    ? LINE_FOREIGN
           : key == KEY_POSITION ? LINE_FITTING
                                 : LINE_DISTINCTIVE;
}
