/* The hashes by which duplicates and leaks are found, whichever formats hold the records. */
#ifndef FORMATS_COMMON_RECORD_HASH_H
#define FORMATS_COMMON_RECORD_HASH_H

#include "base/digest.h"
#include "kernels/pixels/look.h"

#define NO_GAME INT64_C(-1)

struct record_hash {
    struct digest input; /* Covers the position or the image. */
    struct digest whole; /* Covers everything that the output keeps. */
    int64_t game;        /* Neighbouring records of one game share this; or NO_GAME. */
    uint64_t game_hash;  /* Not 0 if a game's records may be scattered. */
    bool starts_game;    /* A game starts here, although `game` has not changed. */
    bool has_fractions;  /* The input has values that are not whole bytes. */
    bool is_picture;
    uint8_t split_rank; /* An enum split_rank, if the record itself names its split. */
    uint32_t values;    /* The number of input values, or 0 if that tells nothing. */
    uint64_t label;     /* Not 0 for an image that should have only one label. */
};

/* What --near compares. */
struct record_look {
    struct look look;
    uint64_t pixels; /* A part of the record's `input` digest. */
};

#endif
