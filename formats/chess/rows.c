#include "formats/chess/common.h"

#define COLUMN(key, member, type) ROW_COLUMN(key, struct chess_row, member, type)

const struct tensor chess_tensors[CHESS_TENSOR_COUNT] = {
    {COLUMN("game", game, "I64"), .field = CHESS_FIELD_GAME, .is_serial = true},
    {COLUMN("ply", ply, "I32"), .field = CHESS_FIELD_PLY},
    {COLUMN("clock", clock, "I32")},
    {COLUMN("fullmove", fullmove, "I32")},
    {COLUMN("move", move, "I16"), .field = CHESS_FIELD_MOVE},
    {COLUMN("score", score, "I16")},
    {COLUMN("rook_files", rook_files, "U8"), .rank = 1, .shape = {2}, .field = CHESS_FIELD_960},
    {COLUMN("board", board, "U8"), .rank = 1, .shape = {CHESS_SQUARES}},
    {COLUMN("turn", turn, "U8")},
    {COLUMN("castling", castling, "U8")},
    {COLUMN("en_passant", en_passant, "I8")},
    {COLUMN("result", result, "I8")},
    {COLUMN("known", known, "U8")},
};

static const struct chess_row *row_at(const struct records *records, size_t index)
{
    return (const struct chess_row *)record_at(records, index);
}

/* Returns the bits K, Q, k and q for rooks on any file. */
static uint8_t wings_of(const struct chess_position *position)
{
    unsigned wings = 0;
    for (unsigned side = CHESS_WHITE; side <= CHESS_BLACK; side++) {
        const uint64_t rooks = position->castling & chess_back_rank(side);
        const uint64_t below = (position->by_type[CHESS_KING] & position->by_side[side]) - 1;
        wings |= (unsigned)(((rooks & ~below) != 0) | ((rooks & below) != 0) << 1) << 2 * side;
    }
    return (uint8_t)wings;
}

static bool is_960(const struct chess_row *row)
{
    return row->rook_files[CHESS_WHITE] | row->rook_files[CHESS_BLACK];
}

void chess_add_row(const struct chess_sample *sample, field_set fields, int64_t game,
                   struct buffer *rows)
{
    const struct chess_position *position = &sample->position;
    const struct chess_targets *targets = &sample->targets;
    const bool has_result = targets->result != CHESS_NO_RESULT;
    struct chess_row row = {
        .game = game,
        .ply = targets->ply,
        .clock = position->clock,
        .fullmove = sample->fullmove,
        .move = sample->move,
        .score = (int16_t)(targets->is_skipped ? 0 : targets->score),
        .turn = position->turn,
        .en_passant = (int8_t)(position->en_passant < CHESS_NO_SQUARE ? position->en_passant : -1),
        .result = (int8_t)(has_result ? targets->result : 0),
        .known = (targets->is_skipped ? 0 : CHESS_KNOWS_SCORE) |
                 (has_result ? CHESS_KNOWS_RESULT : 0) |
                 (fields & CHESS_FIELD_MOVE ? CHESS_KNOWS_MOVE : 0) |
                 (fields & CHESS_FIELD_PLY ? CHESS_KNOWS_PLY : 0)};
    for (uint64_t left = chess_occupied(position); left; left &= left - 1) {
        const unsigned square = (unsigned)trailing_zeros(left);
        row.board[square] =
            (uint8_t)(1 + chess_type_on(position, square) +
                      CHESS_ROW_BLACK * (position->by_side[CHESS_BLACK] >> square & 1));
    }
    row.castling = (uint8_t)chess_rights_bits(position->castling);
    if (fields & CHESS_FIELD_960 && chess_nonstandard_rights(position) &&
        !chess_invalid_rights(position)) {
        row.rook_files[CHESS_WHITE] = (uint8_t)position->castling;
        row.rook_files[CHESS_BLACK] = (uint8_t)(position->castling >> 56);
        row.castling = wings_of(position);
    }
    buffer_append(rows, &row, sizeof row);
}

static field_set fields_of(const struct chess_row *row, field_set fields)
{
    return fields & ~(field_set)((row->known & CHESS_KNOWS_MOVE ? 0 : CHESS_FIELD_MOVE) |
                                 (row->known & CHESS_KNOWS_PLY ? 0 : CHESS_FIELD_PLY));
}

field_set chess_row_fields(const struct records *records, size_t index, field_set fields)
{
    return fields_of(row_at(records, index), fields);
}

int64_t chess_row_game(const struct records *records, size_t index)
{
    return row_at(records, index)->game;
}

static struct chess_targets targets_of(const struct chess_row *row)
{
    const bool is_skipped = !(row->known & CHESS_KNOWS_SCORE);
    return (struct chess_targets){
        (int16_t)(is_skipped ? CHESS_SKIP_SCORE : row->score), (uint16_t)row->ply,
        (int8_t)(row->known & CHESS_KNOWS_RESULT ? row->result : CHESS_NO_RESULT), is_skipped};
}

/* Collects each bit of the squares' codes in a bitboard. Returns false if a code has more bits. */
static bool read_planes(const uint8_t *board, uint64_t *planes)
{
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    const uint64_t bytes_to_top_bits = UINT64_C(0x0102040810204080);
    uint64_t all = 0;
    for (unsigned first = 0; first < CHESS_SQUARES; first += 8) {
        const uint64_t rank = load_le64(board + first);
        all |= rank;
        for (int bit = 0; bit < CHESS_ROW_CODE_BITS; bit++)
            planes[bit] |= (rank >> bit & each_byte) * bytes_to_top_bits >> 56 << first;
    }
    return !(all & each_byte * 0xf0);
}

/* Returns false if the row has a value that a sample cannot hold. */
static bool read_row(const struct chess_row *row, struct chess_sample *sample)
{
    uint64_t planes[CHESS_ROW_CODE_BITS] = {0};
    const bool codes_fit = read_planes(row->board, planes);
    *sample = (struct chess_sample){
        .position = {.clock = (uint16_t)row->clock,
                     .turn = row->turn & 1,
                     .en_passant =
                         row->en_passant < 0 ? CHESS_NO_SQUARE : row->en_passant % CHESS_SQUARES},
        .targets = targets_of(row),
        .move = row->move,
        .fullmove = (uint16_t)row->fullmove};
    struct chess_position *position = &sample->position;
    for (unsigned type = 0; type < CHESS_TYPES; type++) {
        uint64_t pieces = UINT64_MAX;
        for (int bit = 0; bit < CHESS_ROW_CODE_BITS - 1; bit++)
            pieces &= (1 + type) >> bit & 1 ? planes[bit] : ~planes[bit];
        position->by_type[type] = pieces;
        position->by_side[CHESS_WHITE] |= pieces & ~planes[CHESS_ROW_CODE_BITS - 1];
        position->by_side[CHESS_BLACK] |= pieces & planes[CHESS_ROW_CODE_BITS - 1];
    }
    position->castling =
        is_960(row) ? row->rook_files[CHESS_WHITE] | (uint64_t)row->rook_files[CHESS_BLACK] << 56
                    : chess_rights_of(row->castling);
    return codes_fit && (!is_960(row) || row->castling == wings_of(position)) &&
           chess_occupied(position) == (planes[0] | planes[1] | planes[2] | planes[3]) &&
           row->turn <= CHESS_BLACK && row->castling < 16 && row->en_passant >= -1 &&
           row->en_passant < CHESS_SQUARES &&
           (uint32_t)(row->ply | row->clock | row->fullmove) <= UINT16_MAX;
}

/* Writes the faults of at most CHESS_PREFILTER_GROUP rows. */
static void find_faults(enum simd_level simd, const struct chess_row *rows, size_t count,
                        field_set fields, fault_set *faults)
{
    const struct chess_prefilters *prefilters = chess_prefilters(simd);
    uint64_t undecided = prefilters && count == CHESS_PREFILTER_GROUP
                             ? prefilters->prefilter_rows(rows, faults)
                             : UINT64_MAX >> (CHESS_PREFILTER_GROUP - count);
    for (size_t i = 0; fields & CHESS_FIELD_960 && i < count; i++)
        undecided |= (uint64_t)is_960(&rows[i]) << i;
    for (; undecided; undecided &= undecided - 1) {
        const int i = trailing_zeros(undecided);
        struct chess_sample sample;
        faults[i] = read_row(&rows[i], &sample) ? chess_kernels(simd)->sample_faults(&sample)
                                                : CHESS_POSITION_CODE;
        faults[i] = is_960(&rows[i]) ? chess_with_960((unsigned)faults[i], &sample) : faults[i];
        if (!(rows[i].known & CHESS_KNOWS_RESULT))
            faults[i] &= ~(fault_set)CHESS_RESULT_RANGE;
    }
}

static void check_all(const struct check_request *request)
{
    /* A file has moves in all of its records or in none. */
    const field_set needed =
        request->target ? request->target->write->uniform_fields & request->fields : 0;
    struct chess_counter counter = chess_counter_begin(request);
    const field_set fields = request->fields;
    for (size_t first = 0; first < request->records.count; first += CHESS_PREFILTER_GROUP) {
        const size_t count = min_u64(CHESS_PREFILTER_GROUP, request->records.count - first);
        const struct chess_row *rows = row_at(&request->records, first);
        fault_set *faults = request->faults + first;
        find_faults(request->compute->simd, rows, count, fields, faults);
        for (size_t i = 0; i < count; i++) {
            counter.ignored = chess_ignored_faults(fields_of(&rows[i], fields) | needed);
            faults[i] =
                chess_counter_add(&counter, faults[i], rows[i].turn & 1, targets_of(&rows[i]));
        }
    }
    counter.ignored = 0;
    chess_counter_end(&counter);
}

static void check(const struct check_request *request)
{
    chess_filter_and_check(request, check_all);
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
    .record_size = sizeof(struct chess_row),
    .fields = CHESS_STOCKFISH_FIELDS | CHESS_FIELD_GAME | CHESS_FIELD_960 | CHESS_FIELD_GAPS,
    .records =
        &(const struct record_ops){
            .check = check, .describe = describe, .show = chess_show, .decode = decode},
    .write = &(const struct write_ops){.unwritable = CHESS_UNENCODABLE},
    .severities =
        (const struct severity_override[])SEVERITIES_OF({RULE_TOO_MANY_CHECKERS, SEVERITY_WARNING}),
};
