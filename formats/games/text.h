/* What formats of games as text share. */
#ifndef FORMATS_GAMES_TEXT_H
#define FORMATS_GAMES_TEXT_H

#include "formats/common/lines.h"
#include "formats/games/format.h"
#include "formats/writer.h"

/* Gives the last game a fault, whose message is the start of `text` in quotes, and then `why`. */
static inline void game_text_error(struct game_table *table, fault_set fault, size_t ply,
                                   uint32_t line, struct span text, const char *why)
{
    const struct quote quote = quote_of(text);
    game_error(table, fault, ply, line, "%s %s%s", quote.text, why, quote.hint);
}

/* The writer takes pieces of text. This function appends a game as it was stored, and adds it to
 * the piece before if it can. `last_piece` starts as SIZE_MAX, and is kept from call to call. */
void pack_stored_text(const struct game *game, size_t *last_piece, struct buffer *out);
/* Whatever is appended between these two calls becomes one piece. */
size_t begin_new_text(struct buffer *out);
void end_new_text(struct buffer *out, size_t begun);
/* Takes the first of the packed pieces. Returns false if there is none. */
bool take_text_piece(struct span *packed, struct span *text, bool *is_new);

/* Each is a format's `open_writer`. The second puts "/" between games. */
struct writer *open_text_writer(struct sink *sink);
struct writer *open_separating_writer(struct sink *sink);
/* Appends a rejected game so that any other may follow it, after a "/" if it `separates`. */
void copy_text(const struct game *game, bool separates, struct buffer *out);

#endif
