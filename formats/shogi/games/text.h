/* What shogi's formats of text share. */
#ifndef FORMATS_SHOGI_GAMES_TEXT_H
#define FORMATS_SHOGI_GAMES_TEXT_H

#include <ctype.h>

#include "formats/common/lines.h"
#include "formats/shogi/games/format.h"
#include "formats/writer.h"

enum {
    /* Counts in hand stop here, so that a kind's count over both hands and the board fits a
     * byte. */
    MAX_HELD = 87,
};

/* Gives the last game a fault, whose message is the start of `text` in quotes, and then `why`. */
static inline void game_text_error(struct game_table *table, fault_set fault, size_t ply,
                                   uint32_t line, struct span text, const char *why)
{
    const struct quote quote = quote_of(text);
    game_error(table, fault, ply, line, "%s %s%s", quote.text, why, quote.hint);
}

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

/* The writer takes pieces of text. This function appends a game as it was stored, and adds it to
 * the piece before if it can. `last_piece` starts as SIZE_MAX, and is kept from call to call. */
void pack_stored_text(const struct game *game, size_t *last_piece, struct buffer *out);
/* Whatever is appended between these two calls becomes one piece. */
size_t begin_new_text(struct buffer *out);
void end_new_text(struct buffer *out, size_t begun);

/* Each is a format's `open_writer`. The second puts "/" between games. */
struct writer *open_text_writer(struct sink *sink);
struct writer *open_separating_writer(struct sink *sink);
/* Appends a rejected game so that any other may follow it, after a "/" if it `separates`. */
void copy_text(const struct game *game, bool separates, struct buffer *out);

#endif
