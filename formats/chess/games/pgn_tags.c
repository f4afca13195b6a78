/* Reads the tag pairs of a PGN game. */
#include "base/words.h"
#include "formats/chess/games/games.h"
#include "formats/common/lines.h"

static bool is_line_end(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

static bool is_in_name(uint8_t byte)
{
    return byte > '"' && byte != ']' && byte != '[';
}

static const uint8_t *skip_spaces(const uint8_t *at, const uint8_t *end)
{
    while (at < end && (*at == ' ' || *at == '\t'))
        at++;
    return at;
}

/* Real values hold bare quotes and brackets, so a value ends at the line's last `"]`, or at one
 * that another tag follows. */
static bool take_value(struct span *rest, struct span *value)
{
    const uint8_t *at = rest->at;
    *value = (struct span){at, NULL};
    for (; at < rest->end && !is_line_end(*at); at++) {
        const uint8_t *bracket = *at == '"' ? skip_spaces(at + 1, rest->end) : rest->end;
        if (bracket == rest->end || *bracket != ']')
            continue;
        value->end = at;
        rest->at = bracket + 1;
        if (span_starts((struct span){skip_spaces(rest->at, rest->end), rest->end}, "["))
            break;
    }
    return value->end != NULL;
}

static bool is_named(struct span name, const char *text)
{
    return span_size(name) == strlen(text) &&
           strncasecmp((const char *)name.at, text, span_size(name)) == 0;
}

static unsigned rating_of(struct span value)
{
    int64_t rating;
    return read_integer(value, &rating) && rating > 0
               ? (unsigned)min_u64((uint64_t)rating, UINT16_MAX)
               : 0;
}

bool take_pgn_tag(struct span *rest, struct pgn_tags *tags)
{
    struct span name = {.at = skip_spaces(rest->at + 1, rest->end)};
    name.end = name.at;
    while (name.end < rest->end && is_in_name(*name.end))
        name.end++;
    rest->at = skip_spaces(name.end, rest->end);
    struct span value;
    if (!span_take(rest, "\"") || !take_value(rest, &value)) {
        while (rest->at < rest->end && !is_line_end(*rest->at))
            rest->at++;
        return false;
    }
    value = span_trim(value);
    tags->has_event |= is_named(name, "Event");
    if (is_named(name, "FEN"))
        tags->fen = value;
    else if (is_named(name, "Variant"))
        tags->variant = value;
    else if (is_named(name, "Result"))
        tags->result = value;
    else if (is_named(name, "Termination"))
        tags->termination = value;
    else if (is_named(name, "WhiteElo"))
        tags->ratings[CHESS_WHITE] = rating_of(value);
    else if (is_named(name, "BlackElo"))
        tags->ratings[CHESS_BLACK] = rating_of(value);
    return true;
}

static bool is_any_of(struct span value, const char *const *names)
{
    return find_word(value, names, SIZE_MAX, ANY_CASE) != NO_WORD;
}

bool is_chess_variant(struct span variant)
{
    return span_size(variant) == 0 ||
           is_any_of(variant, WORDS("Standard", "Chess", "Classical", "Normal", "From Position",
                                    "Chess960", "Chess 960", "Fischerandom", "Fischerrandom",
                                    "Fischer Random", "FRC", "DFRC"));
}

static bool mentions(struct span text, const char *part)
{
    return text.at && memmem(text.at, span_size(text), part, strlen(part));
}

enum ending pgn_ending(const struct pgn_tags *tags, struct span last_comment, enum winner winner)
{
    if (is_any_of(tags->termination, WORDS("time forfeit")))
        return ENDING_TIME;
    if (is_any_of(tags->termination, WORDS("illegal move", "rules infraction")))
        return ENDING_ILLEGAL_MOVE;
    if (is_any_of(tags->termination, WORDS("abandoned", "unterminated", "stalled connection")))
        return ENDING_INTERRUPTION;
    if (winner != WINNER_NOBODY)
        return winner == WINNER_UNKNOWN ? ENDING_UNKNOWN : ENDING_RESIGNATION;
    return mentions(last_comment, "repetition") ? ENDING_REPETITION
           : mentions(last_comment, "fifty") || mentions(last_comment, "50-move")
               ? ENDING_MOVE_LIMIT
               : ENDING_DRAW;
}
