/* The plain text of YaneuraOu and of Stockfish: a line for each field, and then "e". They differ in
 * the key of the position. */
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
    struct line values[KEY_UNKNOWN]; /* Their text is NULL where there is no such line. */
    uint32_t first_line;
};

static inline bool entry_has(const struct text_entry *entry, enum entry_key key)
{
    return entry->values[key].text.at != NULL;
}

/* Without one of these it is no entry at all. */
static inline bool entry_key_frames(enum entry_key key)
{
    return key == KEY_POSITION || key == KEY_END;
}

/* A bit for each. If it lacks a key that frames it, only those count. */
unsigned entry_missing_keys(const struct text_entry *entry);

const char *entry_key_name(enum entry_key key, const char *position_key);

/* `line` is its first. Returns where it ends in the view, or 0 if that ends too soon. A key that
 * comes again starts the next entry, so that a lost "e" costs one. */
size_t cut_entry(struct lines *lines, struct line line, const char *position_key,
                 struct text_entry *entry);

struct entry_number {
    bool is_read;
    int value; /* 0 unless it is read. */
    struct misreading misreading;
    bool is_bad_result; /* A number, but none that a result has. */
};

/* The score, the ply or the result. */
struct entry_number read_entry_number(const struct text_entry *entry, enum entry_key key);

enum likeness check_entry_line(struct span line, const char *position_key);

#endif
