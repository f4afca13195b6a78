/* Says why a shogi record has a fault. */
#include "base/text.h"
#include "formats/shogi/notation.h"
#include "formats/shogi/shogi.h"
#include "kernels/shogi/legality.h"

static void describe_kings(const struct shogi_position *position, struct buffer *out)
{
    for (int side = SHOGI_BLACK; side <= SHOGI_WHITE; side++) {
        int kings = 0;
        for (int square = 0; square < SHOGI_SQUARES; square++)
            kings += position->board[square] == shogi_piece(side, SHOGI_KING);
        if (kings > 1) {
            buffer_printf(out, "%s has %d kings", shogi_side_name(side), kings);
            return;
        }
    }
    for (int side = SHOGI_BLACK; side <= SHOGI_WHITE; side++) {
        if (position->king[side] >= SHOGI_SQUARES) {
            buffer_printf(out, "%s's king is on square %d, and the last is 80%s",
                          shogi_side_name(side), position->king[side],
                          position->king[side] == SHOGI_SQUARES ? " (81 means no king)" : "");
            return;
        }
    }
    buffer_printf(out, "both kings are on %s", shogi_square_word(position->king[0]).text);
}

static void describe_code(int bits_used, struct buffer *out)
{
    if (bits_used > 8 * SHOGI_PACKED_SIZE)
        buffer_printf(out, "the position needs %d bits, and has 256", bits_used);
    else
        buffer_printf(out, "the code at bit %d of the position stands for no piece", bits_used);
}

static void describe_piece_counts(uint64_t piece_counts, struct buffer *out)
{
    const char *lead = "the position has ";
    for (int kind = SHOGI_PAWN; kind <= SHOGI_GOLD; kind++) {
        int count = shogi_count_of_kind(piece_counts, kind);
        int full = shogi_count_of_kind(SHOGI_FULL_PIECE_COUNTS, kind);
        if (count != full) {
            buffer_printf(out, "%s%d %s%s (a set has %d)", lead, count, shogi_type_name(kind),
                          plural((uint64_t)count), full);
            lead = ", ";
        }
    }
}

static void describe_handicap(const struct shogi_position *position, struct buffer *out)
{
    const uint64_t box = SHOGI_FULL_PIECE_COUNTS - shogi_piece_counts(position);
    const char *lead = "a handicap position without ";
    for (int kind = SHOGI_PAWN; kind <= SHOGI_GOLD; kind++) {
        int count = shogi_count_of_kind(box, kind);
        if (count > 0) {
            buffer_printf(out, "%s%d %s%s", lead, count, shogi_type_name(kind),
                          plural((uint64_t)count));
            lead = ", ";
        }
    }
}

static void describe_dead_piece(const uint8_t *board, struct buffer *out)
{
    int square = shogi_find_dead_piece(board);
    buffer_printf(out, "%s's %s on %s can never move",
                  shogi_side_name(shogi_side_of(board[square])),
                  shogi_type_name(shogi_type_of(board[square])), shogi_square_word(square).text);
}

static void describe_nifu(const uint8_t *board, struct buffer *out)
{
    int side = shogi_find_nifu(board, SHOGI_BLACK) >= 0 ? SHOGI_BLACK : SHOGI_WHITE;
    int file = shogi_find_nifu(board, side);
    buffer_printf(out, "%s has %d unpromoted pawns on file %d", shogi_side_name(side),
                  shogi_pawns_on_file(board, side, file), file + 1);
}

static void describe_illegal_move(const struct shogi_position *position, unsigned move,
                                  struct buffer *out)
{
    static const char *const reasons[] = {
        [SHOGI_LEGAL] = "is legal",
        [SHOGI_DROP_PROMOTES] = "promotes on a drop",
        [SHOGI_DROP_NOT_HELD] = "drops a piece that is not in hand",
        [SHOGI_DROP_ON_PIECE] = "drops on an occupied square",
        [SHOGI_DROP_NIFU] = "drops a second pawn on its file (nifu)",
        [SHOGI_DROP_PAWN_MATE] = "mates by a pawn drop (uchifuzume)",
        [SHOGI_FROM_EMPTY] = "moves from an empty square",
        [SHOGI_FROM_OPPONENT] = "moves the opponent's piece",
        [SHOGI_NOT_ITS_PATTERN] = "is not a move of the ",
        [SHOGI_PATH_BLOCKED] = "passes through a piece",
        [SHOGI_TAKES_OWN_PIECE] = "takes the mover's own piece",
        [SHOGI_TAKES_KING] = "takes the king",
        [SHOGI_CANNOT_PROMOTE] = "promotes a ",
        [SHOGI_PROMOTES_OUTSIDE_ZONE] = "promotes outside the last three ranks",
        [SHOGI_ENDS_DEAD] = "leaves a piece where it can never move",
        [SHOGI_KING_ATTACKED] = "leaves the mover's king in check",
    };
    enum shogi_legality ruling = shogi_move_legality(position, move);
    buffer_printf(out, "%s %s", shogi_move_word(move).text, reasons[ruling]);
    if (ruling == SHOGI_NOT_ITS_PATTERN || ruling == SHOGI_CANNOT_PROMOTE)
        buffer_print(out, shogi_type_name(shogi_type_of(position->board[shogi_move_from(move)])));
}

static void describe_move_range(unsigned stored, struct buffer *out)
{
    buffer_printf(out, "0x%04x is no move: origin %d, destination %d%s%s", stored,
                  shogi_move_from(stored), shogi_move_to(stored),
                  stored >> 14 & 1 ? ", bit 14 set" : "", stored >> 15 ? ", bit 15 set" : "");
}

static void describe_wrong_move(const struct shogi_position *position, unsigned move,
                                struct buffer *out)
{
    if (shogi_move_is_missing(move))
        buffer_printf(out, "%u (%s) is no move", move, shogi_move_word(move).text);
    else if (!shogi_move_in_range(move))
        describe_move_range(move, out);
    else
        describe_illegal_move(position, move, out);
}

static void describe_candidates(const struct shogi_details *details, fault_set fault,
                                struct buffer *out)
{
    const struct shogi_candidates candidates = details->candidates;
    if (fault == SHOGI_VISITS_ZERO) {
        buffer_printf(out, "all %zu candidates have 0 visits", candidates.count);
        return;
    }
    const size_t index = fault == SHOGI_CANDIDATE_ILLEGAL
                             ? shogi_find_illegal_candidate(&details->sample.position, candidates)
                             : shogi_find_repeated_candidate(candidates);
    const unsigned move = shogi_candidate_move(candidates, index);
    buffer_printf(out, "candidate %zu of %zu: ", index + 1, candidates.count);
    if (fault == SHOGI_CANDIDATE_ILLEGAL)
        describe_wrong_move(&details->sample.position, move, out);
    else
        buffer_printf(out, "%s is listed twice",
                      shogi_move_in_range(move) ? shogi_move_word(move).text : "it");
}

static void describe_ending(const struct shogi_targets *targets, struct buffer *out)
{
    const unsigned ending = targets->ending;
    if (ending & ~(unsigned)SHOGI_ENDING_FLAGS)
        buffer_printf(out, "the result's flags 0x%02x include unassigned bits", ending);
    else if (ending & (ending - 1))
        buffer_printf(out, "the result's flags 0x%02x give several reasons for the end", ending);
    else
        buffer_print(out, ending == SHOGI_ENDED_BY_DECLARATION
                              ? "the game is flagged as won by declaration, but drawn"
                              : "the game is flagged as ended by the move limit, but has a winner");
}

static void describe_position_fault(const struct shogi_details *details, fault_set fault,
                                    struct buffer *out)
{
    const struct shogi_position *position = &details->sample.position;
    switch (fault) {
    case SHOGI_KING_SQUARE:
        describe_kings(position, out);
        break;
    case SHOGI_POSITION_CODE:
        describe_code(details->bits_used, out);
        break;
    case SHOGI_PIECE_COUNT:
        describe_piece_counts(details->piece_counts, out);
        break;
    case SHOGI_HANDICAP:
        describe_handicap(position, out);
        break;
    case SHOGI_HAND_ORDER:
        buffer_print(out, "the pieces in hand are stored out of order");
        break;
    case SHOGI_ONE_KING:
        buffer_printf(out, "%s has no king",
                      shogi_side_name(position->king[SHOGI_BLACK] < SHOGI_SQUARES));
        break;
    case SHOGI_REPETITION:
        buffer_print(out, "this position occurs for the fourth time, and play goes on");
        break;
    case SHOGI_NO_RESULT:
        buffer_print(out, "the game has no result");
        break;
    case SHOGI_GAME_EMPTY:
        buffer_print(out, "the game has no moves");
        break;
    case SHOGI_DEAD_PIECE:
        describe_dead_piece(position->board, out);
        break;
    case SHOGI_NIFU:
        describe_nifu(position->board, out);
        break;
    case SHOGI_KING_CAPTURABLE:
        buffer_printf(out, "%s is in check with %s to move", shogi_side_name(1 - position->turn),
                      shogi_side_name(position->turn));
        break;
    default:
        buffer_printf(out, "%d pieces check %s's king", shogi_checkers(position, position->turn),
                      shogi_side_name(position->turn));
    }
    if ((fault & (SHOGI_POSITION_CODE | SHOGI_PIECE_COUNT)) && details->ends_in_zeros)
        buffer_print(out, "; it ends in zeros, as handicap positions written before 2024 do");
}

void shogi_describe_fault(const struct shogi_details *details, fault_set fault, struct buffer *out)
{
    const struct shogi_targets *targets = &details->sample.targets;
    switch (fault) {
    case SHOGI_MOVE_MISSING:
        buffer_printf(out, "the move is %d (%s), which is no policy target", targets->move,
                      shogi_move_word(targets->move).text);
        break;
    case SHOGI_MOVE_RANGE:
        describe_move_range(details->stored_move, out);
        break;
    case SHOGI_MOVE_ILLEGAL:
        describe_wrong_move(&details->sample.position, targets->move, out);
        break;
    case SHOGI_CANDIDATE_ILLEGAL:
    case SHOGI_CANDIDATE_REPEATED:
    case SHOGI_VISITS_ZERO:
        describe_candidates(details, fault, out);
        break;
    case SHOGI_RESULT_RANGE:
        buffer_printf(out, "the result is %d, and must be %s", details->stored_result,
                      details->valid_results);
        break;
    case SHOGI_RESULT_FLAGS:
        describe_ending(targets, out);
        break;
    case SHOGI_SCORE_RANGE:
        buffer_print(out, "the score is -32768, which cannot be negated");
        break;
    case SHOGI_SCORE_MARKER:
        buffer_printf(out, "the score is %d, YaneuraOu's marker for %s", targets->score,
                      targets->score == SHOGI_SCORE_NONE ? "no score" : "infinity");
        break;
    case SHOGI_SCORE_RESULT:
        buffer_printf(out, "the score is %d, a mate, but the side to move %s", targets->score,
                      targets->result > 0 ? "won" : "lost");
        break;
    case SHOGI_PADDING:
        buffer_printf(out, "the padding byte is 0x%02x", details->padding);
        break;
    case SHOGI_FIELD_MISSING:
        buffer_printf(out, "the record has no %s",
                      targets->known & SHOGI_KNOWS_SCORE ? "result" : "score");
        break;
    default:
        describe_position_fault(details, fault, out);
    }
}
