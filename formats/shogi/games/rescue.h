/* Finds where sound games resume in a binary format. */
#ifndef FORMATS_SHOGI_GAMES_RESCUE_H
#define FORMATS_SHOGI_GAMES_RESCUE_H

#include "formats/shogi/games/format.h"

enum {
    MAX_START = 64, /* What `starts_game` looks at. */
};

/* Looks from `from` on for a run of sound games. Returns false if there is none within MAX_GAME
 * bytes or before a break; `*start` is then where it stopped looking. `first` is the run's first
 * game. */
bool find_sound_run(const struct game_format *format, struct stream *stream, size_t from,
                    size_t *start, struct soundness *first);

#endif
