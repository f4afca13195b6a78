/* What shogi's formats of text share. */
#ifndef FORMATS_SHOGI_GAMES_TEXT_H
#define FORMATS_SHOGI_GAMES_TEXT_H

#include <ctype.h>

#include "formats/games/text.h"
#include "formats/shogi/games/games.h"

enum {
    /* Counts in hand stop here, so that a kind's count over both hands and the board fits a
     * byte. */
    MAX_HELD = 87,
};

/* Comments go with the game after them, and a file's last comments with its last game. Given where
 * a game's own lines end, this returns where the game ends, or 0 if the view ends too soon. */
static inline size_t end_after_last_comments(struct view view, size_t end)
{
    struct lines rest = {.view = view, .used = end};
    struct line line;
    if (end == 0 || (end < view.size && isalnum(view.bytes[end])) ||
        next_uncommented_line(&rest, &line))
        return end;
    if (view.is_last)
        return view.size;
    /* The start of a line that the view cuts short may already show that it is no comment. */
    const struct span cut = span_trim(span_of(view.bytes + rest.used, view.size - rest.used));
    return span_size(cut) > 0 && *cut.at != '#' ? end : 0;
}

/* sfen.c reads positions in SFEN, and moves as USI spells them. */

/* Takes a board, a side, hands and a move number, which is 0 if it is left out. The caller must
 * still pass the position to shogi_check_parsed_position. */
struct text_error take_sfen(struct span *rest, struct shogi_position *position, uint16_t *number);
/* Gives a ply of the last game its move, or else gives the game an error. */
void read_usi_move(struct game_table *table, struct span word, size_t index, struct ply *ply);

#endif
