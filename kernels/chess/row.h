/* Defines the row in which shards hold a chess record. */
#ifndef KERNELS_CHESS_ROW_H
#define KERNELS_CHESS_ROW_H

#include "kernels/chess/position.h"

/* A square holds 0, or 1 plus the piece's type, plus CHESS_ROW_BLACK for a piece of Black's. */
struct __attribute__((packed, may_alias)) chess_row {
    int64_t game;
    int32_t ply, clock, fullmove;
    uint16_t move;
    int16_t score;
    uint8_t rook_files[2]; /* Zeros, unless the rights are those of Chess960. */
    uint8_t board[CHESS_SQUARES];
    uint8_t turn, castling;
    int8_t en_passant, result;
    uint8_t known;
};

enum {
    CHESS_ROW_BLACK = 8,
    CHESS_ROW_CODE_BITS = 4,
};

/* The bits of `known`. */
enum {
    CHESS_KNOWS_SCORE = 1,
    CHESS_KNOWS_RESULT = 2,
    CHESS_KNOWS_MOVE = 4,
    CHESS_KNOWS_PLY = 8,
};

#endif
