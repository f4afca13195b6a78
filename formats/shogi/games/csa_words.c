/* CSA's names for pieces, squares, moves and endings. */
#include "formats/shogi/games/csa.h"

const char csa_piece_names[SHOGI_LAST_TYPE + 1][3] = {
    "", "FU", "KY", "KE", "GI", "KA", "HI", "KI", "OU", "TO", "NY", "NK", "NG", "UM", "RY"};

/* If several endings fit a game, the first is written. */
const struct csa_ending csa_endings[] = {
    {"%TORYO", ENDING_RESIGNATION, LOSER_TO_MOVE},
    {"%TSUMI", ENDING_RESIGNATION, LOSER_TO_MOVE},
    {"%TIME_UP", ENDING_TIME, LOSER_TO_MOVE},
    {"%ILLEGAL_MOVE", ENDING_ILLEGAL_MOVE, LOSER_TO_MOVE},
    {"%+ILLEGAL_ACTION", ENDING_ILLEGAL_MOVE, LOSER_BLACK},
    {"%-ILLEGAL_ACTION", ENDING_ILLEGAL_MOVE, LOSER_WHITE},
    {"%KACHI", ENDING_DECLARATION, LOSER_LAST_MOVED},
    {"%HIKIWAKE", ENDING_DRAW, LOSER_NOBODY},
    {"%SENNICHITE", ENDING_REPETITION, LOSER_NOBODY},
    {"%JISHOGI", ENDING_MOVE_LIMIT, LOSER_NOBODY},
    {"%MAX_MOVES", ENDING_MOVE_LIMIT, LOSER_NOBODY},
    {"%CHUDAN", ENDING_INTERRUPTION, LOSER_UNKNOWN},
    {"%ERROR", ENDING_INTERRUPTION, LOSER_UNKNOWN},
    {"%MATTA", ENDING_INTERRUPTION, LOSER_UNKNOWN},
    {"%FUZUMI", ENDING_UNKNOWN, LOSER_UNKNOWN},
    {0},
};

/* A summary names the loser itself. shardvet adds the last two, so that every ending has a
 * reason. */
const struct csa_ending csa_reasons[] = {
    {"toryo", .ending = ENDING_RESIGNATION},
    {"kachi", .ending = ENDING_DECLARATION},
    {"time up", .ending = ENDING_TIME},
    {"sennichite", .ending = ENDING_REPETITION},
    {"oute_sennichite", .ending = ENDING_PERPETUAL_CHECK},
    {"max_moves", .ending = ENDING_MOVE_LIMIT},
    {"abnormal", .ending = ENDING_INTERRUPTION},
    {"illegal move", .ending = ENDING_ILLEGAL_MOVE},
    {"illegal kachi", .ending = ENDING_ILLEGAL_MOVE},
    {"uchifuzume", .ending = ENDING_ILLEGAL_MOVE},
    {"oute_kaihimore", .ending = ENDING_ILLEGAL_MOVE},
    {"draw", .ending = ENDING_DRAW},
    {"unknown", .ending = ENDING_UNKNOWN},
    {0},
};

int csa_type(const uint8_t *name)
{
    /* At most one name matches, and a sum has no branch to mispredict. */
    int found = 0;
    for (int type = SHOGI_PAWN; type <= SHOGI_LAST_TYPE; type++)
        found += type * (load_le16(name) == load_le16((const uint8_t *)csa_piece_names[type]));
    return found;
}

int csa_square(const uint8_t *digits)
{
    const unsigned file = digits[0] - (unsigned)'1';
    const unsigned rank = digits[1] - (unsigned)'1';
    return file < 9 && rank < 9 ? (int)(9 * file + rank) : SHOGI_NO_SQUARE;
}

bool read_csa_move(struct span text, struct csa_move *move)
{
    if (span_size(text) != CSA_MOVE_SIZE)
        return false;
    *move = (struct csa_move){csa_square(text.at), csa_square(text.at + 2), csa_type(text.at + 4)};
    return (move->from != SHOGI_NO_SQUARE || span_starts(text, "00")) &&
           move->to != SHOGI_NO_SQUARE && move->type;
}

uint16_t encode_csa_move(const struct shogi_position *position, struct csa_move move)
{
    if (move.from == SHOGI_NO_SQUARE)
        return move.type < SHOGI_KING ? (uint16_t)(move.to | (SHOGI_DROP_ORIGIN + move.type) << 7)
                                      : 0;
    const uint16_t code = (uint16_t)(move.to | move.from << 7);
    const int piece = position->board[move.from];
    if (shogi_type_of(piece) == move.type || !piece || shogi_side_of(piece) != position->turn)
        return code;
    return shogi_type_of(piece) + SHOGI_PROMOTED == move.type ? code | SHOGI_APERY_PROMOTES : 0;
}

enum winner csa_winner(enum csa_loser loser, int turn)
{
    switch (loser) {
    case LOSER_NOBODY:
        return WINNER_NOBODY;
    case LOSER_UNKNOWN:
        return WINNER_UNKNOWN;
    case LOSER_TO_MOVE:
        return winner_of(-1, turn);
    case LOSER_LAST_MOVED:
        return winner_of(1, turn);
    default:
        return winner_of(-1, (int)loser);
    }
}

const struct csa_ending *best_csa_ending(const struct csa_ending *endings, enum winner winner,
                                         enum ending reason, int turn)
{
    const struct csa_ending *best = NULL;
    for (const struct csa_ending *ending = endings; ending->name; ending++) {
        if (csa_winner(ending->loser, turn) == winner &&
            (!best || (best->ending != reason && ending->ending == reason)))
            best = ending;
    }
    return best;
}
