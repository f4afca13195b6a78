#include "formats/chess/san.h"

#include "formats/chess/fen.h"
#include "formats/chess/notation.h"

static const uint8_t type_of_letter[256] = {['N'] = CHESS_KNIGHT,
                                            ['B'] = CHESS_BISHOP,
                                            ['R'] = CHESS_ROOK,
                                            ['Q'] = CHESS_QUEEN,
                                            ['K'] = CHESS_KING};

static bool is_file(unsigned byte)
{
    return byte - 'a' < 8;
}

static bool is_rank(unsigned byte)
{
    return byte - '1' < 8;
}

static bool is_mark(unsigned byte)
{
    return byte == '+' || byte == '#' || byte == '!' || byte == '?';
}

/* `names_origin` tells that the word has a whole origin and no piece, as in e2e4. */
static bool read_san(struct span word, struct chess_san *san, bool *names_origin)
{
    *san = (struct chess_san){.origins = UINT64_MAX, .type = type_of_letter[*word.at]};
    word.at += san->type || *word.at == 'P';
    if (span_size(word) > 2 && !is_rank(word.end[-1])) {
        san->promotion = type_of_letter[*--word.end & ~' '];
        word.end -= word.end[-1] == '=';
        if (!san->promotion || san->promotion == CHESS_KING)
            return false;
    }
    if (span_size(word) < 2 || !is_file(word.end[-2]) || !is_rank(word.end[-1]))
        return false;
    word.end -= 2;
    san->to = (unsigned)(8 * (word.end[1] - '1') + word.end[0] - 'a');
    if (is_file(span_byte(word, 0)))
        san->origins = CHESS_FILE_A << (*word.at++ - 'a');
    else if (san->type == CHESS_PAWN)
        san->origins = CHESS_FILE_A << san->to % 8;
    *names_origin = false;
    if (is_rank(span_byte(word, 0))) {
        san->origins &= CHESS_RANK_1 << 8 * (*word.at++ - '1');
        *names_origin = san->type == CHESS_PAWN;
    }
    return word.at == word.end || (span_size(word) == 1 && (*word.at == 'x' || *word.at == '-'));
}

static unsigned move_in_coordinates(const struct chess_position *position, struct chess_san san)
{
    const unsigned move = chess_move((unsigned)trailing_zeros(san.origins), san.to,
                                     san.promotion ? CHESS_PROMOTION : CHESS_NORMAL,
                                     san.promotion ? san.promotion - CHESS_KNIGHT : 0);
    uint16_t read;
    read_uci(span_of_text(chess_move_word(move).text), position, &read);
    return read;
}

static unsigned castling_move(const struct chess_position *position, bool is_short)
{
    const unsigned king = chess_king(position, position->turn);
    const uint64_t below = chess_bit(king) - 1;
    const uint64_t rook =
        position->castling & chess_back_rank(position->turn) & (is_short ? ~below : below);
    return rook ? chess_move(king, (unsigned)trailing_zeros(rook), CHESS_CASTLING, 0)
                : CHESS_NO_MOVE;
}

_Static_assert((CHESS_SYNTAX | CHESS_MOVE_ILLEGAL) <= UINT32_MAX, "a played_move holds its fault");

static struct played_move refuse(uint32_t fault, const char *why)
{
    return (struct played_move){.fault = fault, .why = why};
}

struct played_move play_word(const struct chess_kernels *kernels, struct span word,
                             struct chess_position *position)
{
    while (span_size(word) > 1 && is_mark(word.end[-1]))
        word.end--;
    struct chess_san san;
    bool names_origin = false;
    const bool is_san = read_san(word, &san, &names_origin);
    unsigned move;
    unsigned faults;
    if (is_san && !names_origin) {
        const struct chess_played played = kernels->play_san(position, &san);
        move = played.move;
        faults = played.faults;
    } else {
        const bool is_short = span_is(word, "O-O") || span_is(word, "0-0");
        if (span_is(word, "--") || span_is(word, "Z0") || span_is(word, "0000"))
            return refuse(CHESS_MOVE_ILLEGAL, "is a null move, which no game has");
        if (!is_san && !is_short && !span_is(word, "O-O-O") && !span_is(word, "0-0-0"))
            return refuse(CHESS_SYNTAX, "is no move like Nf3 or g1f3");
        move = is_san ? move_in_coordinates(position, san) : castling_move(position, is_short);
        faults = kernels->step(position, move);
        move = faults & CHESS_MOVE_ILLEGAL ? CHESS_NO_MOVE : move;
    }
    if (move == CHESS_SEVERAL_MOVES)
        return refuse(CHESS_MOVE_ILLEGAL, "fits several legal moves");
    if (move == CHESS_NO_MOVE)
        return refuse(CHESS_MOVE_ILLEGAL, position->turn == CHESS_WHITE
                                              ? "is no legal move for White"
                                              : "is no legal move for Black");
    return (struct played_move){.move = (uint16_t)move, .transient_faults = (uint16_t)faults};
}

static bool singles_out(const struct chess_position *position, unsigned move, uint64_t origins)
{
    const struct chess_san san = {origins, chess_type_on(position, chess_move_from(move)),
                                  chess_move_to(move), CHESS_PAWN};
    return chess_find_san(position, chess_king_attack_info(position, position->turn), san) == move;
}

static void print_plain_move(struct buffer *out, const struct chess_position *position,
                             unsigned move)
{
    const unsigned from = chess_move_from(move);
    const unsigned to = chess_move_to(move);
    const unsigned type = chess_type_on(position, from);
    const struct chess_word origin = chess_square_word(from);
    const bool captures =
        type == CHESS_PAWN ? from % 8 != to % 8 : chess_occupied(position) >> to & 1;
    if (type == CHESS_PAWN) {
        buffer_append(out, origin.text, captures);
    } else {
        buffer_append(out, &CHESS_PIECE_LETTERS[type], 1);
        if (!singles_out(position, move, UINT64_MAX)) {
            const bool file_tells = singles_out(position, move, CHESS_FILE_A << from % 8);
            const bool rank_tells = singles_out(position, move, CHESS_RANK_1 << (from & 56));
            buffer_append(out, origin.text, file_tells || !rank_tells);
            buffer_append(out, origin.text + 1, !file_tells);
        }
    }
    buffer_append(out, "x", captures);
    buffer_append(out, chess_square_word(to).text, 2);
    if (chess_move_kind(move) == CHESS_PROMOTION)
        buffer_printf(out, "=%c", "NBRQ"[chess_move_promotion(move)]);
}

void print_san(struct buffer *out, struct chess_position *position, unsigned move)
{
    if (chess_move_kind(move) == CHESS_CASTLING)
        buffer_print(out, chess_move_to(move) > chess_move_from(move) ? "O-O" : "O-O-O");
    else
        print_plain_move(out, position, move);
    chess_play(position, move);
    const struct chess_attack_info attack_info = chess_king_attack_info(position, position->turn);
    if (attack_info.attackers)
        buffer_print(out, chess_has_legal_move(position, attack_info) ? "+" : "#");
}

const char *game_result_word(int for_white)
{
    return for_white > 0 ? "1-0" : for_white < 0 ? "0-1" : "1/2-1/2";
}

bool read_game_result(struct span word, int *for_white)
{
    *for_white = span_is(word, "1-0") - span_is(word, "0-1");
    return *for_white || span_is(word, "1/2-1/2") || span_is(word, "½-½");
}
