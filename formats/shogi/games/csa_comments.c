/* What CSA's comments hold: scores, floodgate's ratings and summary, and AobaZero's searches. */
#include <math.h>

#include "formats/shogi/games/csa.h"

#define SCORE_SCALE 756.0864962951762 /* dlshogi converts win rates to scores with this. */

enum {
    /* This is one more than can be legal, so that the check reports a longer list. */
    MAX_CANDIDATES = SHOGI_MAX_MOVES + 1,
};

static void read_score(struct csa_game *csa, struct span text)
{
    int64_t score;
    if (!read_integer(take_word(&text), &score))
        return;
    score = score > INT16_MAX ? INT16_MAX : score < -INT16_MAX ? -INT16_MAX : score;
    csa->last_ply->score = (int16_t)(csa->last_side == SHOGI_BLACK ? score : -score);
    csa->last_ply->has_score = true;
}

static void read_rating(struct span text, unsigned *rating)
{
    const uint8_t *colon = memrchr(text.at, ':', span_size(text));
    text.at = colon ? colon + 1 : text.at;
    int64_t value;
    if (take_integer(&text, &value) && value > 0)
        *rating = (unsigned)min_u64((uint64_t)value, UINT16_MAX);
}

/* strtod would follow the locale of a program that links the library. */
static bool read_win_rate(struct span text, double *rate)
{
    int64_t whole;
    if (!is_digit(span_byte(text, 0)) || !take_integer(&text, &whole))
        return false;
    double digits = (double)whole;
    double unit = 1;
    for (span_take(&text, "."); is_digit(span_byte(text, 0)); text.at++) {
        if (unit < 1e15) {
            digits = 10 * digits + (*text.at - '0');
            unit *= 10;
        }
    }
    *rate = digits / unit;
    return text.at == text.end && *rate <= 1;
}

static int16_t score_of(double rate)
{
    if (rate == 0 || rate == 1)
        return rate == 0 ? -SHOGI_MATE_SCORE : SHOGI_MATE_SCORE;
    return (int16_t)(-SCORE_SCALE * log(1 / rate - 1));
}

/* A count may end in a letter. */
static bool read_visits(struct span text, int64_t *visits)
{
    return take_integer(&text, visits) && *visits >= 0 && span_size(text) <= 1;
}

/* An unreadable candidate gets the move 0, which makes only its own ply bad. */
static void read_candidates(struct csa_game *csa, struct span text)
{
    uint16_t moves[MAX_CANDIDATES];
    int64_t visits[MAX_CANDIDATES];
    int64_t most = UINT16_MAX;
    size_t count = 0;
    for (; text.at < text.end && count < MAX_CANDIDATES; count++) {
        struct csa_move move;
        const bool is_move = read_csa_move(span_trim(take_until(&text, ',')), &move);
        const bool has_visits = read_visits(span_trim(take_until(&text, ',')), &visits[count]);
        moves[count] = is_move && has_visits ? encode_csa_move(&csa->position, move) : 0;
        visits[count] = has_visits ? visits[count] : 0;
        most = visits[count] > most ? visits[count] : most;
    }
    uint8_t *bytes = arena_allocate(&csa->table->arena, count * SHOGI_CANDIDATE_SIZE);
    csa->last_ply->candidates = bytes;
    csa->last_ply->candidate_count = (uint16_t)(bytes ? count : 0);
    for (size_t i = 0; bytes && i < count; i++, bytes += SHOGI_CANDIDATE_SIZE) {
        store_le16(bytes, moves[i]);
        store_le16(bytes + sizeof(uint16_t), (uint16_t)(visits[i] * UINT16_MAX / most));
    }
}

static void read_search(struct csa_game *csa, struct span text)
{
    double rate;
    if (read_win_rate(take_until(&text, ','), &rate)) {
        csa->last_ply->score = score_of(rate);
        csa->last_ply->has_score = true;
    }
    if (span_starts(text, "r="))
        take_until(&text, ',');
    int64_t total;
    if (read_visits(take_until(&text, ','), &total)) {
        csa->has_searches = true;
        read_candidates(csa, text);
    }
}

void read_csa_comment(struct csa_game *csa, struct span text)
{
    const bool follows_move = csa->last_ply && !csa->ending;
    if (follows_move && span_take(&text, "**"))
        read_score(csa, text);
    else if (follows_move && span_take(&text, "v="))
        read_search(csa, text);
    else if (span_take(&text, "black_rate:"))
        read_rating(text, &csa->game->ratings[SHOGI_BLACK]);
    else if (span_take(&text, "white_rate:"))
        read_rating(text, &csa->game->ratings[SHOGI_WHITE]);
    else if (span_take(&text, "summary:"))
        csa->summary = (struct line){text, csa->line.offset, csa->line.number};
}
