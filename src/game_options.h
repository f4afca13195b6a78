/* The options that filter shogi positions and games. */
#ifndef SRC_GAME_OPTIONS_H
#define SRC_GAME_OPTIONS_H

#include "src/options.h"

extern const struct option_info game_option_table[];

#endif
