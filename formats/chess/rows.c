#include "formats/chess/common.h"

struct __attribute__((packed, may_alias)) row {
    int64_t game;
    int32_t ply, clock, fullmove;
    uint16_t move;
    int16_t score;
    uint8_t board[CHESS_SQUARES];
    uint8_t turn, castling;
    int8_t en_passant, result;
    uint8_t known;
};

#define COLUMN(key, member, type) ROW_COLUMN(key, struct row, member, type)

const struct tensor chess_tensors[CHESS_TENSOR_COUNT] = {
    {COLUMN("game", game, "I64"), .field = CHESS_FIELD_GAME, .is_serial = true},
    {COLUMN("ply", ply, "I32"), .field = CHESS_FIELD_PLY},
    {COLUMN("clock", clock, "I32")},
    {COLUMN("fullmove", fullmove, "I32")},
    {COLUMN("move", move, "I16"), .field = CHESS_FIELD_MOVE},
    {COLUMN("score", score, "I16")},
    {COLUMN("board", board, "U8"), .rank = 1, .shape = {CHESS_SQUARES}},
    {COLUMN("turn", turn, "U8")},
    {COLUMN("castling", castling, "U8")},
    {COLUMN("en_passant", en_passant, "I8")},
    {COLUMN("result", result, "I8")},
    {COLUMN("known", known, "U8")},
};

enum {
    KNOWS_SCORE = 1,
    KNOWS_RESULT = 2,
    KNOWS_MOVE = 4,
    KNOWS_PLY = 8,
    BLACK_PIECE = 8,
};

static const struct row *row_at(const struct records *records, size_t index)
{
    return (const struct row *)record_at(records, index);
}

void chess_add_row(const struct chess_sample *sample, field_set fields, int64_t game,
                   struct buffer *rows)
{
    const struct chess_position *position = &sample->position;
    const struct chess_targets *targets = &sample->targets;
    struct row row = {
        .game = game,
        .ply = targets->ply,
        .clock = position->clock,
        .fullmove = sample->fullmove,
        .move = sample->move,
        .score = (int16_t)(targets->is_skipped ? 0 : targets->score),
        .turn = position->turn,
        .en_passant = (int8_t)(position->en_passant < CHESS_NO_SQUARE ? position->en_passant : -1),
        .result = targets->result,
        .known = (targets->is_skipped ? 0 : KNOWS_SCORE) | KNOWS_RESULT |
                 (fields & CHESS_FIELD_MOVE ? KNOWS_MOVE : 0) |
                 (fields & CHESS_FIELD_PLY ? KNOWS_PLY : 0)};
    for (uint64_t left = chess_occupied(position); left; left &= left - 1) {
        const unsigned square = (unsigned)trailing_zeros(left);
        row.board[square] = (uint8_t)(1 + chess_type_on(position, square) +
                                      BLACK_PIECE * (position->by_side[CHESS_BLACK] >> square & 1));
    }
    row.castling = (uint8_t)chess_rights_bits(position->castling);
    buffer_append(rows, &row, sizeof row);
}

field_set chess_row_fields(const struct records *records, size_t index, field_set fields)
{
    const unsigned known = row_at(records, index)->known;
    return fields & ~(field_set)((known & KNOWS_MOVE ? 0 : CHESS_FIELD_MOVE) |
                                 (known & KNOWS_PLY ? 0 : CHESS_FIELD_PLY));
}

int64_t chess_row_game(const struct records *records, size_t index)
{
    return row_at(records, index)->game;
}

/* Returns false if the row has a value that a sample cannot hold. */
static bool read_row(const struct row *row, struct chess_sample *sample)
{
    const bool is_skipped = !(row->known & KNOWS_SCORE);
    uint64_t by_code[2 * BLACK_PIECE] = {0};
    unsigned codes = 0;
    for (unsigned square = 0; square < CHESS_SQUARES; square++) {
        by_code[row->board[square] % COUNT_OF(by_code)] |= chess_bit(square);
        codes |= row->board[square];
    }
    *sample = (struct chess_sample){
        .position = {.clock = (uint16_t)row->clock,
                     .turn = row->turn & 1,
                     .en_passant =
                         row->en_passant < 0 ? CHESS_NO_SQUARE : row->en_passant % CHESS_SQUARES},
        .targets = {(int16_t)(is_skipped ? CHESS_SKIP_SCORE : row->score), (uint16_t)row->ply,
                    row->result, is_skipped},
        .move = row->move,
        .fullmove = (uint16_t)row->fullmove};
    struct chess_position *position = &sample->position;
    for (unsigned type = 0; type < CHESS_TYPES; type++) {
        position->by_type[type] = by_code[1 + type] | by_code[1 + type + BLACK_PIECE];
        position->by_side[CHESS_WHITE] |= by_code[1 + type];
        position->by_side[CHESS_BLACK] |= by_code[1 + type + BLACK_PIECE];
    }
    position->castling = chess_rights_of(row->castling);
    return codes < COUNT_OF(by_code) && chess_occupied(position) == ~by_code[0] &&
           row->turn <= CHESS_BLACK && row->castling < 16 && row->en_passant >= -1 &&
           row->en_passant < CHESS_SQUARES &&
           (uint32_t)(row->ply | row->clock | row->fullmove) <= UINT16_MAX;
}

static void check(const struct check_request *request)
{
    const struct chess_kernels *kernels = chess_kernels(request->compute->simd);
    /* A file has moves in all of its records or in none. */
    const field_set needed =
        request->target ? request->target->write->uniform_fields & request->fields : 0;
    struct chess_counter counter = chess_counter_begin(request);
    for (size_t i = 0; i < request->records.count; i++) {
        struct chess_sample sample;
        const unsigned faults = read_row(row_at(&request->records, i), &sample)
                                    ? kernels->sample_faults(&sample)
                                    : CHESS_POSITION_CODE;
        counter.ignored =
            chess_ignored_faults(chess_row_fields(&request->records, i, request->fields) | needed);
        request->faults[i] =
            chess_counter_add(&counter, faults, sample.position.turn, sample.targets);
    }
    counter.ignored = 0;
    chess_counter_end(&counter);
}

static void describe(const struct format *format, const struct records *records, size_t index,
                     fault_set fault, struct buffer *out)
{
    if (fault == CHESS_POSITION_CODE)
        buffer_print(out, "the board, the turn, the rights or a counter has an invalid value");
    else
        chess_describe(format, records, index, fault, out);
}

static void decode(const struct compute *compute, const struct records *records, size_t first,
                   size_t count, void *samples)
{
    (void)compute;
    for (size_t i = 0; i < count; i++) {
        read_row(row_at(records, first + i), (struct chess_sample *)samples + i);
        chess_normalise((struct chess_sample *)samples + i);
    }
}

const struct format chess_shard_format = {
    .name = "shards",
    .summary = "a folder of safetensors files and a manifest, ready for upload",
    .extensions = (const char *const[]){NULL},
    .family = &chess_family,
    .traits = {.lacks_own_bytes = true},
    .record_size = sizeof(struct row),
    .fields = CHESS_STOCKFISH_FIELDS | CHESS_FIELD_GAME,
    .records =
        &(const struct record_ops){
            .check = check, .describe = describe, .show = chess_show, .decode = decode},
    .write = &(const struct write_ops){.unwritable = CHESS_UNENCODABLE},
    .severities =
        (const struct severity_override[])SEVERITIES_OF({RULE_TOO_MANY_CHECKERS, SEVERITY_WARNING}),
};
