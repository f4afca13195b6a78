/* Finds the score in a comment of PGN, as match runners, TCEC and Lichess write it. */
#include "formats/chess/games/games.h"
#include "formats/common/lines.h"

enum {
    LONGEST_MATE = 999,
};

static int mate_score(int sign, int64_t plies)
{
    return sign * (CHESS_MAX_SCORE - (int)min_u64((uint64_t)plies, LONGEST_MATE));
}

static int take_sign(struct span *rest)
{
    const int sign = span_byte(*rest, 0) == '-' ? -1 : 1;
    rest->at += sign < 0 || span_byte(*rest, 0) == '+';
    return sign;
}

static bool take_count(struct span *rest, int64_t *count)
{
    return is_digit(span_byte(*rest, 0)) && take_integer(rest, count);
}

/* Takes a number of pawns as centipawns, or a mate in plies such as -M6. */
static ALWAYS_INLINE bool take_score(struct span *rest, int *score)
{
    const int sign = take_sign(rest);
    const bool is_mate = span_take(rest, "M");
    int64_t value;
    if (!take_count(rest, &value))
        return false;
    if (is_mate) {
        *score = mate_score(sign, value);
        return true;
    }
    value *= 100;
    if (span_take(rest, ".")) {
        for (int unit = 10; is_digit(span_byte(*rest, 0)); unit /= 10)
            value += unit * (*rest->at++ - '0');
    }
    *score = sign * (int)min_u64((uint64_t)value, INT16_MAX);
    return true;
}

static bool skip_past(struct span *rest, const char *text)
{
    const uint8_t *found = memmem(rest->at, span_size(*rest), text, strlen(text));
    rest->at = found ? found + strlen(text) : rest->at;
    return found != NULL;
}

/* Lichess counts a mate in moves of the side that gives it. */
static struct pgn_score read_eval(struct span rest, unsigned turn)
{
    struct pgn_score score = {.kind = NEXT_SCORE};
    if (!span_take(&rest, "#"))
        return take_score(&rest, &score.value) ? score : (struct pgn_score){0};
    const int sign = take_sign(&rest);
    int64_t moves;
    if (!take_count(&rest, &moves) || moves == 0)
        return (struct pgn_score){0};
    score.value = mate_score(sign, 2 * moves - ((sign > 0) == (turn == CHESS_WHITE)));
    return score;
}

struct pgn_score read_pgn_score(struct span comment, unsigned turn)
{
    struct pgn_score score = {.kind = MOVERS_SCORE};
    struct span rest = span_trim(comment);
    /* CCRL puts the move that was expected first. */
    if (span_starts(rest, "("))
        take_word(&rest), rest = span_trim(rest);
    const struct span start = rest;
    /* A comment such as 1/2 or 1/2-1/2 has no decimal point, and is no score with a depth. */
    if (take_score(&rest, &score.value) && span_byte(rest, 0) == '/' &&
        is_digit(span_byte(rest, 1)) &&
        (!is_digit(*start.at) || *start.at == '0' || rest.at - start.at > 2))
        return score;
    rest = comment;
    if (skip_past(&rest, "[%eval"))
        return read_eval(span_trim(rest), turn);
    score.kind = WHITES_SCORE;
    return skip_past(&rest, "wv=") && take_score(&rest, &score.value) ? score
                                                                      : (struct pgn_score){0};
}
