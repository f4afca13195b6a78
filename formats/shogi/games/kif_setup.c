/* The lines that place a KIF game's pieces. */
#include "formats/shogi/games/kif.h"

/* Each lists the squares, as in CSA, from which White's pieces are taken. */
static const struct {
    const char *name, *squares;
} handicaps[] = {
    {"平手", ""},
    {"香落ち", "11"},
    {"右香落ち", "91"},
    {"両香落ち", "1191"},
    {"角落ち", "22"},
    {"飛車落ち", "82"},
    {"飛香落ち", "8211"},
    {"二枚落ち", "8222"},
    {"三枚落ち", "822211"},
    {"四枚落ち", "82221191"},
    {"五枚落ち", "8222119181"},
    {"左五枚落ち", "8222119121"},
    {"六枚落ち", "822211912181"},
    {"八枚落ち", "8222119121813171"},
    {"十枚落ち", "82221191218131714161"},
};

const char *set_kif_handicap(struct span name, struct shogi_position *position)
{
    for (size_t i = 0; i < COUNT_OF(handicaps); i++) {
        if (span_size(name) && !span_is(name, handicaps[i].name))
            continue;
        *position = *standard_opening();
        for (const char *at = handicaps[i].squares; *at; at += 2)
            position->board[csa_square((const uint8_t *)at)] = 0;
        position->turn = *handicaps[i].squares ? SHOGI_WHITE : SHOGI_BLACK;
        return NULL;
    }
    return "names a handicap that shardvet does not know, and no diagram shows it";
}

const char *read_kif_rank(struct span row, int rank, struct shogi_position *position)
{
    const char *malformed = "is no rank of 9 squares, each like v歩 or ・";
    row.at++;
    for (int file = 8; file >= 0; file--) {
        row = span_trim(row);
        const int side = span_take(&row, "v") || span_take(&row, "V");
        span_take(&row, "^");
        const int type = take_kif_piece(&row);
        if (!type && !span_take(&row, "・"))
            return malformed;
        position->board[9 * file + rank] = (uint8_t)(type ? shogi_piece(side, type) : 0);
    }
    return span_starts(row, "|") ? NULL : malformed;
}

const char *read_kif_hand(struct span pieces, uint8_t *hand)
{
    span_take(&pieces, "なし");
    while (span_size(pieces = kif_trim(pieces))) {
        const int type = take_kif_piece(&pieces);
        if (!type || type >= SHOGI_KING)
            return "does not list pieces in hand, like 角 歩十五";
        uint8_t *held = &hand[shogi_hand_index(type)];
        *held = (uint8_t)min_u64((uint64_t)*held + max_u64((uint64_t)take_kif_count(&pieces), 1),
                                 MAX_HELD);
    }
    return NULL;
}
