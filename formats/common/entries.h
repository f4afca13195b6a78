/* Reads the plain text of YaneuraOu and of Stockfish, in which an entry is a line for each field,
 * and then "e". The two differ only in the key of the position line. */
#ifndef FORMATS_COMMON_ENTRIES_H
#define FORMATS_COMMON_ENTRIES_H

#include "formats/common/lines.h"

enum entry_key {
    KEY_POSITION,
    KEY_MOVE,
    KEY_SCORE,
    KEY_PLY,
    KEY_RESULT,
    KEY_END,
    KEY_UNKNOWN,
};

struct text_entry {
    struct line values[KEY_UNKNOWN]; /* A missing line has a NULL text. */
    uint32_t first_line;
};

static inline bool entry_has(const struct text_entry *entry, enum entry_key key)
{
    return entry->values[key].text.at != NULL;
}

/* An entry that lacks one of these keys is a syntax error, not just incomplete. */
static inline bool entry_key_is_required(enum entry_key key)
{
    return key == KEY_POSITION || key == KEY_END;
}

/* Returns a bit for each missing key, or for only the required ones if any of those is missing. */
unsigned entry_missing_keys(const struct text_entry *entry);

const char *entry_key_name(enum entry_key key, const char *position_key);

/* Reads the entry that starts with `line`. Returns where it ends in the view, or 0 if the view ends
 * too soon. A repeated key starts the next entry, so that a lost "e" spoils only one. */
size_t cut_entry(struct lines *lines, struct line line, const char *position_key,
                 struct text_entry *entry);

struct entry_number {
    bool is_read;
    int value; /* 0 unless it is read. */
    struct text_error error;
    bool is_bad_result; /* The text is a number, but not 1, 0 or -1. */
};

/* `key` is KEY_SCORE, KEY_PLY or KEY_RESULT. */
struct entry_number read_entry_number(const struct text_entry *entry, enum entry_key key);

enum line_match check_entry_line(struct span line, const char *position_key);

#endif
