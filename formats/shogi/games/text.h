/* What shogi's formats of text share. */
#ifndef FORMATS_SHOGI_GAMES_TEXT_H
#define FORMATS_SHOGI_GAMES_TEXT_H

#include "formats/common/lines.h"
#include "formats/shogi/games/format.h"

enum {
    /* Counts in hand stop here, so that a census of both hands and the board fits in a byte. */
    MAX_HELD = 87,
};

/* Gives the last game a fault, whose message is the start of `text` in quotes, and then `why`. */
static inline void complain_of_text(struct game_table *table, fault_set fault, size_t ply,
                                    uint32_t line, struct span text, const char *why)
{
    const struct quote quote = quote_of(text);
    game_complain(table, fault, ply, line, "%s %s%s", quote.text, why, quote.hint);
}

/* sfen.c reads positions in SFEN, and moves as USI spells them. */

/* Takes a board, a side, hands and a move number, which is 0 if it is left out. The position is yet
 * to be settled. */
struct misreading take_sfen(struct span *rest, struct shogi_position *position, uint16_t *number);
/* Gives a ply of the last game its move, or the game a complaint. */
void read_usi_move(struct game_table *table, struct span word, size_t index, struct ply *ply);

#endif
