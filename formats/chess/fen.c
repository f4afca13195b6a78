#include "formats/chess/fen.h"

#include "formats/chess/notation.h"

static bool read_board(struct span word, struct chess_position *position)
{
    static const char letters[] = CHESS_PIECE_LETTERS;
    for (unsigned rank = 8; rank-- > 0;) {
        unsigned file = 0;
        for (; word.at < word.end && *word.at != '/' && file < 8; word.at++) {
            const char *letter = is_digit(*word.at) || !*word.at ? NULL : strchr(letters, *word.at);
            const unsigned piece = letter ? (unsigned)(letter - letters) : 0;
            if (letter)
                chess_put(position, 8 * rank + file++, piece / CHESS_TYPES, piece % CHESS_TYPES);
            else if (*word.at >= '1' && *word.at <= '8')
                file += *word.at - '0';
            else
                return false;
        }
        if (file != 8 || (rank > 0 && !span_take(&word, "/")))
            return false;
    }
    return word.at == word.end;
}

/* Returns the corner if there is no rook on that side of the king. */
static uint64_t outermost_rook(const struct chess_position *position, unsigned side,
                               bool is_king_side)
{
    const uint64_t home = position->by_side[side] & chess_back_rank(side);
    const uint64_t before_king = (position->by_type[CHESS_KING] & home) - 1;
    const uint64_t rooks =
        position->by_type[CHESS_ROOK] & home & (is_king_side ? ~before_king : before_king);
    if (!rooks)
        return chess_back_rank(side) & (is_king_side ? CHESS_FILE_H : CHESS_FILE_A);
    return chess_bit((unsigned)(is_king_side ? highest_bit(rooks) : trailing_zeros(rooks)));
}

static bool read_rights(struct span word, struct chess_position *position)
{
    for (const uint8_t *at = word.at; !span_is(word, "-") && at < word.end; at++) {
        const unsigned side = *at >= 'a';
        const int letter = side ? *at - 'a' + 'A' : *at;
        if (letter == 'K' || letter == 'Q')
            position->castling |= outermost_rook(position, side, letter == 'K');
        else if (letter >= 'A' && letter <= 'H')
            position->castling |= chess_bit(56 * side + (unsigned)(letter - 'A'));
        else
            return false;
    }
    return word.at < word.end;
}

static bool take_square(struct span *rest, unsigned *square)
{
    const unsigned file = (unsigned)(span_byte(*rest, 0) - 'a');
    const unsigned rank = (unsigned)(span_byte(*rest, 1) - '1');
    if (file >= 8 || rank >= 8)
        return false;
    *square = 8 * rank + file;
    rest->at += 2;
    return true;
}

static bool read_en_passant(struct span word, struct chess_position *position)
{
    unsigned square = CHESS_NO_SQUARE;
    const bool is_read =
        (span_take(&word, "-") || take_square(&word, &square)) && word.at == word.end;
    position->en_passant = (uint8_t)square;
    return is_read;
}

static bool read_counter(struct span word, uint16_t *counter)
{
    int64_t value = *counter;
    const bool is_read =
        word.at == word.end || (read_integer(word, &value) && value >= 0 && value <= UINT16_MAX);
    *counter = (uint16_t)value;
    return is_read;
}

struct text_error read_fen(struct span text, struct chess_sample *sample)
{
    struct chess_position position = {0};
    const struct span whole = span_trim(text);
    struct span word = take_word(&text);
    if (!read_board(word, &position))
        return (struct text_error){word, "is no board of 8 ranks and 8 files"};
    word = take_word(&text);
    position.turn = span_is(word, "b");
    if (!position.turn && !span_is(word, "w"))
        return (struct text_error){whole, "does not go on with w or b"};
    if (!read_rights(word = take_word(&text), &position))
        return (struct text_error){word, "is not the FEN's castling rights"};
    if (!read_en_passant(word = take_word(&text), &position))
        return (struct text_error){word, "is not the FEN's en-passant square"};
    sample->fullmove = 1;
    if (!read_counter(word = take_word(&text), &position.clock) ||
        !read_counter(word = take_word(&text), &sample->fullmove))
        return (struct text_error){word, "is no counter from 0 to 65,535"};
    if (span_size(span_trim(text)))
        return (struct text_error){span_trim(text), "follows the FEN"};
    sample->position = position;
    return (struct text_error){0};
}

bool read_uci(struct span word, const struct chess_position *position, uint16_t *move)
{
    static const char promotions[] = "nbrq";
    unsigned from;
    unsigned to;
    *move = CHESS_NO_MOVE;
    if (span_is(word, "0000") || span_is(word, "(none)"))
        return true;
    if (!take_square(&word, &from) || !take_square(&word, &to) || span_size(word) > 1)
        return false;
    const char *promotion = span_size(word) ? strchr(promotions, *word.at | 0x20) : NULL;
    unsigned kind = chess_kind_between(position, from, to);
    if (kind != CHESS_CASTLING && position->by_type[CHESS_KING] >> from & 1 &&
        from == 4U + 56 * position->turn && (to == from + 2 || to + 2 == from)) {
        to = to > from ? from + 3 : from - 4;
        kind = CHESS_CASTLING;
    }
    kind = promotion ? CHESS_PROMOTION : kind == CHESS_PROMOTION ? CHESS_NORMAL : kind;
    *move =
        (uint16_t)chess_move(from, to, kind, promotion ? (unsigned)(promotion - promotions) : 0);
    return promotion || !span_size(word);
}

bool read_points(struct span word, int *result)
{
    *result =
        (span_is(word, "1.0") || span_is(word, "1")) - (span_is(word, "0.0") || span_is(word, "0"));
    return *result || span_is(word, "0.5") || span_is(word, "1/2");
}
