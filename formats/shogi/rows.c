#include "formats/shogi/rows.h"

#include <inttypes.h>
#include <pthread.h>

#include "formats/shogi/evidence.h"
#include "formats/shogi/notation.h"
#include "formats/shogi/shogi.h"
#include "kernels/shogi/screen.h"
#include "kernels/shogi/stats.h"

struct __attribute__((packed, may_alias)) row {
    int64_t label;
    int32_t ply;
    uint16_t move;
    int16_t score;
    uint8_t board[SHOGI_SQUARES];
    uint8_t hands[2][SHOGI_HAND_KINDS];
    uint8_t turn;
    int8_t result;
    uint8_t known;
    uint8_t ending;
};

#define COLUMN(member, type)                                                                       \
    .name = #member, .dtype = (type), .row_offset = offsetof(struct row, member),                  \
    .size = sizeof((struct row *)NULL)->member

const struct tensor shogi_tensors[SHOGI_TENSOR_COUNT] = {
    {COLUMN(label, "I64")},
    {COLUMN(ply, "I32"), .field = SHOGI_FIELD_PLY},
    {COLUMN(move, "I16")},
    {COLUMN(score, "I16")},
    {COLUMN(board, "U8"), .rank = 1, .shape = {SHOGI_SQUARES}},
    {COLUMN(hands, "U8"), .rank = 2, .shape = {2, SHOGI_HAND_KINDS}},
    {COLUMN(turn, "U8")},
    {COLUMN(result, "I8")},
    {COLUMN(known, "U8")},
    {COLUMN(ending, "U8"), .field = SHOGI_FIELD_ENDING},
};

enum {
    CHUNK = 256,
    SCREENED_SIZE = SHOGI_MOVE_OFFSET + 2,
};

static const struct row *row_at(const struct records *records, size_t index)
{
    return (const struct row *)record_at(records, index);
}

static struct shogi_targets targets_of(const struct row *row)
{
    return (struct shogi_targets){row->move,   row->score, (uint16_t)row->ply,
                                  row->result, row->known, row->ending};
}

static void read_row(const struct row *row, struct shogi_sample *sample)
{
    struct shogi_position *position = &sample->position;
    memcpy(position->board, row->board, sizeof row->board);
    memcpy(position->hands, row->hands, sizeof row->hands);
    position->turn = row->turn;
    for (int side = SHOGI_BLACK; side <= SHOGI_WHITE; side++) {
        const uint8_t *king = memchr(row->board, shogi_piece(side, SHOGI_KING), SHOGI_SQUARES);
        position->king[side] = (uint8_t)(king ? king - row->board : SHOGI_SQUARES);
    }
    sample->targets = targets_of(row);
}

static bool is_piece(uint8_t code)
{
    return (uint8_t)((code & ~shogi_piece(SHOGI_WHITE, 0)) - 1) < SHOGI_LAST_TYPE;
}

static uint8_t count_piece(const uint8_t *board, int piece)
{
    uint8_t count = 0;
    for (int square = 0; square < SHOGI_SQUARES; square++)
        count += board[square] == piece;
    return count;
}

enum {
    STRANGE_WEIGHT = 3, /* More than both kings, and 81 of them still fit a byte. */
};

/* What each byte on a board adds to a census. Its lowest byte weighs kings and what is no piece. */
static uint64_t census_units[256];

static void build_census_units(void)
{
    for (int code = 1; code < 256; code++)
        census_units[code] =
            is_piece((uint8_t)code) ? shogi_census_unit(shogi_kind_of(code)) : STRANGE_WEIGHT;
}

static int find_strange_square(const uint8_t *board)
{
    for (int square = 0; square < SHOGI_SQUARES; square++) {
        if (board[square] != 0 && !is_piece(board[square]))
            return square;
    }
    return SHOGI_NO_SQUARE;
}

/* What a packed position could not even express. */
static fault_set layout_faults(const struct shogi_position *position)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_census_units);
    uint64_t census = 0;
#pragma GCC unroll 81
    for (int square = 0; square < SHOGI_SQUARES; square++)
        census += census_units[position->board[square]];
    if (position->turn > SHOGI_WHITE)
        return SHOGI_POSITION_CODE;
    if (shogi_census_count(census, 0) != 2 || position->king[0] == SHOGI_SQUARES ||
        position->king[1] == SHOGI_SQUARES)
        return find_strange_square(position->board) == SHOGI_NO_SQUARE ? SHOGI_KING_SQUARE
                                                                       : SHOGI_POSITION_CODE;

    unsigned most_held = 0;
    for (int index = 0; index < SHOGI_HAND_KINDS; index++) {
        const unsigned held =
            position->hands[SHOGI_BLACK][index] + position->hands[SHOGI_WHITE][index];
        census += held * shogi_census_unit(shogi_hand_kind(index));
        most_held |= held;
    }
    /* With small hands no count overflows its byte, and a surplus borrows that byte's top bit. */
    const uint64_t top_bits = UINT64_C(0x8080808080808080);
    return most_held >= 32 || ((SHOGI_FULL_CENSUS + 2 - census) & top_bits) ? SHOGI_PIECE_COUNT : 0;
}

static fault_set with_target_faults(fault_set faults, const struct row *row,
                                    const shogi_label_table *labels)
{
    const struct shogi_targets targets = targets_of(row);
    faults |= shogi_targets_faults(&targets);
    if (row->label != shogi_label(labels, row->turn, row->move))
        faults |= SHOGI_LABEL_MISMATCH;
    if ((row->known & SHOGI_KNOWS_BOTH) != SHOGI_KNOWS_BOTH)
        faults |= SHOGI_FIELD_MISSING;
    /* A bare position never had a move to lose. */
    return row->known == 0 ? faults & ~(fault_set)SHOGI_MOVE_MISSING : faults;
}

/* Packing the positions lets the vector screen judge them, which is quicker than the plain rules.
 */
static void check_chunk(const struct check_request *request, size_t first, size_t count)
{
    static const struct shogi_layout layout = {SCREENED_SIZE, SHOGI_HCP, SHOGI_APERY_MOVE};
    static const struct shogi_position two_kings = {.board = {SHOGI_KING, SHOGI_KING + 16},
                                                    .king = {0, 1}};
    const struct row *rows = row_at(&request->records, first);
    struct compute on_cpu = {.simd = request->compute->simd};
    struct shogi_sample samples[CHUNK];
    uint8_t packed[CHUNK * SCREENED_SIZE] = {0};
    fault_set screened[CHUNK];
    fault_set *faults = request->faults + first;

    for (size_t i = 0; i < count; i++) {
        read_row(&rows[i], &samples[i]);
        faults[i] = layout_faults(&samples[i].position);
        if (faults[i])
            samples[i].position = two_kings;
        store_le16(packed + i * SCREENED_SIZE + SHOGI_MOVE_OFFSET, rows[i].move);
    }
    shogi_pack_all(&on_cpu, &layout, samples, count, packed);
    shogi_find_faults(&on_cpu, &layout, packed, count, screened);

    const shogi_label_table *labels = shogi_label_tables();
    struct shogi_stats *stats = request->stats;
    for (size_t i = 0; i < count; i++) {
        if (faults[i])
            continue;
        faults[i] = with_target_faults(screened[i], &rows[i], labels);
        if (!(faults[i] & request->uncounted))
            shogi_count_sample(stats, &stats->sums, labels, rows[i].turn, &samples[i].targets);
    }
}

static void check_rows(const struct check_request *request)
{
    for (size_t first = 0; first < request->records.count; first += CHUNK)
        check_chunk(request, first, min_u64(CHUNK, request->records.count - first));
}

static struct shogi_evidence gather_evidence(const struct row *row)
{
    struct shogi_evidence evidence = {
        .fields = SHOGI_FIELD_TARGETS,
        .stored_move = row->move,
        .stored_result = row->result,
        .valid_results = "1, 0 or -1",
    };
    read_row(row, &evidence.sample);
    evidence.has_position = layout_faults(&evidence.sample.position) != SHOGI_POSITION_CODE;
    return evidence;
}

static void describe_strange_value(const struct row *row, struct buffer *out)
{
    const int square = find_strange_square(row->board);
    if (square == SHOGI_NO_SQUARE)
        buffer_printf(out, "the turn is %d, and must be 0 or 1", row->turn);
    else
        buffer_printf(out, "the board has %d on %s, which is no piece", row->board[square],
                      shogi_square_word(square).text);
}

static void describe_row(const struct format *format, const struct records *records, size_t index,
                         fault_set fault, struct buffer *out)
{
    (void)format;
    const struct row *row = row_at(records, index);
    const struct shogi_evidence evidence = gather_evidence(row);
    if (fault == SHOGI_POSITION_CODE)
        describe_strange_value(row, out);
    else if (fault == SHOGI_KING_SQUARE)
        buffer_printf(out, "the board has %d Black and %d White kings",
                      count_piece(row->board, shogi_piece(SHOGI_BLACK, SHOGI_KING)),
                      count_piece(row->board, shogi_piece(SHOGI_WHITE, SHOGI_KING)));
    else if (fault == SHOGI_PIECE_COUNT)
        buffer_print(out, "board and hands hold more of some piece than a set has");
    else if (fault == SHOGI_LABEL_MISMATCH)
        buffer_printf(out, "the label is %" PRId64 ", and the move's is %d", row->label,
                      shogi_label(shogi_label_tables(), row->turn, row->move));
    else
        shogi_describe_fault(&evidence, fault, out);
}

static json_t *show_row(const struct format *format, const struct records *records, size_t index)
{
    (void)format;
    const struct shogi_evidence evidence = gather_evidence(row_at(records, index));
    return shogi_show(&evidence);
}

static void decode_rows(const struct compute *compute, const struct records *records, size_t first,
                        size_t count, void *samples)
{
    (void)compute;
    for (size_t i = 0; i < count; i++)
        read_row(row_at(records, first + i), (struct shogi_sample *)samples + i);
}

static void encode_rows(const struct compute *compute, const void *samples, size_t count,
                        struct buffer *out)
{
    (void)compute;
    const shogi_label_table *labels = shogi_label_tables();
    struct row *rows = buffer_extend(out, count * sizeof *rows);
    for (size_t i = 0; rows && i < count; i++) {
        const struct shogi_sample *sample = (const struct shogi_sample *)samples + i;
        struct row *row = &rows[i];
        row->label = shogi_label(labels, sample->position.turn, sample->targets.move);
        row->ply = sample->targets.ply;
        row->move = sample->targets.move;
        row->score = sample->targets.score;
        memcpy(row->board, sample->position.board, sizeof row->board);
        memcpy(row->hands, sample->position.hands, sizeof row->hands);
        row->turn = sample->position.turn;
        row->result = sample->targets.result;
        row->known = sample->targets.known;
        row->ending = sample->targets.ending;
    }
}

const struct format shogi_shard_format = {
    .name = "shards",
    .summary = "a folder of safetensors files and a manifest, ready for upload",
    .extensions = (const char *const[]){NULL},
    .family = &shogi_family,
    .record_size = sizeof(struct row),
    .fields = SHOGI_FIELD_TARGETS | SHOGI_FIELD_PLY | SHOGI_FIELD_ENDING,
    .unwritable = SHOGI_UNENCODABLE,
    .lacks_own_bytes = true,
    .check = check_rows,
    .describe = describe_row,
    .show = show_row,
    .decode = decode_rows,
    .encode = encode_rows,
};
