/* What the parts of the KIF format share. A KIF game is built as a CSA game is. */
#ifndef FORMATS_SHOGI_GAMES_KIF_H
#define FORMATS_SHOGI_GAMES_KIF_H

#include "formats/shogi/games/csa.h"

#define KIF_ENCODING "CP932"

/* kif_words.c has KIF's words, in UTF-8. */

/* The list ends with a NULL name. If several endings fit a game, the first is written. */
extern const struct csa_ending kif_endings[];
/* `is_short` asks for one character, as in a diagram. */
const char *kif_piece_name(int type, bool is_short);
/* Both take a number from 1 to 9. */
const char *kif_file_name(int number);
const char *kif_rank_name(int number);

/* These three return 0 if the text does not start with such a word. */
int take_kif_piece(struct span *rest);
int take_kif_digit(struct span *rest);
int take_kif_count(struct span *rest); /* It reads up to 19, as in 十八. */
/* Also removes full-width spaces. */
struct span kif_trim(struct span text);

/* kif_setup.c: each returns NULL, or what is wrong. */
const char *set_kif_handicap(struct span name, struct shogi_position *position);
const char *read_kif_rank(struct span row, int rank, struct shogi_position *position);
const char *read_kif_hand(struct span pieces, uint8_t *hand);

/* kif_parse.c */
size_t parse_kif_game(struct game_table *table, struct view view);

/* kif_write.c */
void write_kif_game(const struct game *game, const struct ply *plies, struct buffer *out);
struct writer *open_kif_writer(struct sink *sink);

#endif
