/* Reads positions in SFEN, and moves as USI spells them. */
#ifndef FORMATS_SHOGI_GAMES_SFEN_H
#define FORMATS_SHOGI_GAMES_SFEN_H

#include "formats/shogi/games/text.h"

/* Takes a board, a side, hands and a move number, which is 0 if it is left out. The position is yet
 * to be settled. */
struct misreading take_sfen(struct span *rest, struct shogi_position *position, uint16_t *number);
/* Gives a ply of the last game its move, or the game a complaint. */
void read_usi_move(struct game_table *table, struct span word, size_t index, struct ply *ply);

#endif
