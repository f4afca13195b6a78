/* A shogi record as the tensors of a shard. */
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "formats/common/record_hash.h"
#include "formats/shogi/notation.h"
#include "formats/shogi/shogi.h"
#include "kernels/shogi/prefilter.h"
#include "kernels/shogi/replay.h"
#include "kernels/shogi/stats.h"

struct __attribute__((packed, may_alias)) row {
    int64_t label;
    int64_t game;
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

#define COLUMN(key, member, type) ROW_COLUMN(key, struct row, member, type)

const struct tensor shogi_tensors[SHOGI_TENSOR_COUNT] = {
    {COLUMN("label", label, "I64")},
    {COLUMN("game", game, "I64"), .field = SHOGI_FIELD_GAME, .is_serial = true},
    {"policy_offsets", "I64", .size = 8, .kind = TENSOR_OFFSETS, .field = SHOGI_FIELD_VISITS},
    {"policy_visits", "I32", .size = 4, .kind = TENSOR_RAGGED, .field = SHOGI_FIELD_VISITS},
    {COLUMN("ply", ply, "I32"), .field = SHOGI_FIELD_PLY},
    {"policy_moves", "I16", .size = 2, .kind = TENSOR_RAGGED, .field = SHOGI_FIELD_VISITS},
    {"policy_labels", "I16", .size = 2, .kind = TENSOR_RAGGED, .field = SHOGI_FIELD_VISITS},
    {COLUMN("move", move, "I16")},
    {COLUMN("score", score, "I16")},
    {COLUMN("board", board, "U8"), .rank = 1, .shape = {SHOGI_SQUARES}},
    {COLUMN("hands", hands, "U8"), .rank = 2, .shape = {2, SHOGI_HAND_KINDS}},
    {COLUMN("turn", turn, "U8")},
    {COLUMN("result", result, "I8")},
    {COLUMN("known", known, "U8")},
    {COLUMN("ending", ending, "U8"), .field = SHOGI_FIELD_ENDING},
};

/* The tensors that are not dense. */
enum {
    OFFSETS,
    VISITS,
    MOVES,
    LABELS,
};

enum {
    CHUNK = 256,
    PREFILTERED_SIZE = SHOGI_MOVE_OFFSET + 2,
};

static const struct row *row_at(const struct records *records, size_t index)
{
    return (const struct row *)record_at(records, index);
}

/* Release 0.1 stored the marker for no score as if it were a score. */
static uint8_t known_in(const struct row *row)
{
    return row->score == SHOGI_SCORE_NONE ? row->known & (uint8_t)~SHOGI_KNOWS_SCORE : row->known;
}

static struct shogi_targets targets_of(const struct row *row)
{
    return (struct shogi_targets){.move = row->move,
                                  .score = row->score,
                                  .ply = (uint16_t)row->ply,
                                  .result = row->result,
                                  .known = known_in(row),
                                  .ending = row->ending};
}

void shogi_clear_markers(void *rows, size_t count)
{
    for (struct row *row = rows; row < (struct row *)rows + count; row++) {
        if (row->score == SHOGI_SCORE_NONE) {
            row->known = known_in(row);
            row->score = 0;
        }
    }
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

static size_t first_candidate(const struct records *records, size_t index)
{
    return load_le64(records->ragged[OFFSETS] + index * sizeof(int64_t)) -
           load_le64(records->ragged[OFFSETS]);
}

struct shogi_context shogi_row_context(const struct records *records, size_t index,
                                       field_set fields, struct buffer *room)
{
    const size_t first = records->ragged ? first_candidate(records, index) : 0;
    const size_t count =
        records->ragged ? min_u64(first_candidate(records, index + 1) - first, UINT16_MAX) : 0;
    uint8_t *bytes = buffer_reuse(room, count * SHOGI_CANDIDATE_SIZE);
    for (size_t i = 0; bytes && i < count; i++) {
        store_le16(bytes + i * SHOGI_CANDIDATE_SIZE,
                   load_le16(records->ragged[MOVES] + (first + i) * sizeof(int16_t)));
        store_le16(
            bytes + i * SHOGI_CANDIDATE_SIZE + sizeof(int16_t),
            (uint16_t)min_u64(load_le32(records->ragged[VISITS] + (first + i) * sizeof(int32_t)),
                              UINT16_MAX));
    }
    return (struct shogi_context){fields & SHOGI_FIELD_GAME ? row_at(records, index)->game
                                                            : NO_GAME,
                                  {bytes, bytes ? count : 0}};
}

/* Returns the first candidate whose label is not its move's, or the count. */
static size_t find_mislabelled(const struct records *records, size_t index,
                               struct shogi_candidates candidates)
{
    const shogi_label_table *labels = shogi_label_tables();
    const uint8_t *stored =
        records->ragged[LABELS] + first_candidate(records, index) * sizeof(int16_t);
    size_t i = 0;
    while (i < candidates.count && (int16_t)load_le16(stored + i * sizeof(int16_t)) ==
                                       shogi_label(labels, row_at(records, index)->turn,
                                                   (uint16_t)shogi_candidate_move(candidates, i)))
        i++;
    return i;
}

/* Scratch memory for checking the candidates of one batch. */
struct policy_check {
    struct shogi_replay replay;
    struct buffer room;
};

static fault_set policy_faults(const struct check_request *request, struct policy_check *check,
                               size_t index, const struct shogi_sample *sample, size_t *count)
{
    const struct shogi_candidates candidates =
        shogi_row_context(&request->records, index, 0, &check->room).candidates;
    *count = candidates.count;
    if (candidates.count == 0)
        return 0;
    shogi_replay_start(&check->replay, &sample->position, request->compute->simd);
    return shogi_replay_check(&check->replay, sample->targets.move, candidates) |
           (find_mislabelled(&request->records, index, candidates) < candidates.count
                ? SHOGI_LABEL_MISMATCH
                : 0);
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
    BAD_CODE_WEIGHT = 3, /* This is more than two kings count, and 81 times it still fits a byte. */
};

/* What each square's code adds to the piece counts. The lowest byte counts kings and bad codes. */
static uint64_t count_units[256];

static void build_count_units(void)
{
    for (int code = 1; code < 256; code++)
        count_units[code] =
            is_piece((uint8_t)code) ? shogi_count_unit(shogi_kind_of(code)) : BAD_CODE_WEIGHT;
}

static int find_bad_square(const uint8_t *board)
{
    for (int square = 0; square < SHOGI_SQUARES; square++) {
        if (board[square] != 0 && !is_piece(board[square]))
            return square;
    }
    return SHOGI_NO_SQUARE;
}

/* Finds the faults that a packed position could not even express. */
static fault_set layout_faults(const struct shogi_position *position)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_count_units);
    uint64_t piece_counts = 0;
#pragma GCC unroll 81
    for (int square = 0; square < SHOGI_SQUARES; square++)
        piece_counts += count_units[position->board[square]];
    if (position->turn > SHOGI_WHITE)
        return SHOGI_POSITION_CODE;
    if (shogi_count_of_kind(piece_counts, 0) != 2 || position->king[0] == SHOGI_SQUARES ||
        position->king[1] == SHOGI_SQUARES)
        return find_bad_square(position->board) == SHOGI_NO_SQUARE ? SHOGI_KING_SQUARE
                                                                   : SHOGI_POSITION_CODE;

    unsigned most_held = 0;
    for (int index = 0; index < SHOGI_HAND_KINDS; index++) {
        const unsigned held =
            position->hands[SHOGI_BLACK][index] + position->hands[SHOGI_WHITE][index];
        piece_counts += held * shogi_count_unit(shogi_hand_kind(index));
        most_held |= held;
    }
    /* With small hands no count overflows its byte, and a surplus borrows that byte's top bit. */
    const uint64_t top_bits = UINT64_C(0x8080808080808080);
    return most_held >= 32 || ((SHOGI_FULL_PIECE_COUNTS + 2 - piece_counts) & top_bits)
               ? SHOGI_PIECE_COUNT
               : 0;
}

/* `needed` are the bits of `known` that the output cannot do without. */
static fault_set with_target_faults(fault_set faults, const struct row *row, unsigned needed,
                                    const shogi_label_table *labels)
{
    const struct shogi_targets targets = targets_of(row);
    faults |= shogi_targets_faults(&targets);
    if (row->label != shogi_label(labels, row->turn, row->move))
        faults |= SHOGI_LABEL_MISMATCH;
    if ((targets.known & needed) != needed)
        faults |= SHOGI_FIELD_MISSING;
    /* A position without any targets is not expected to have a move. */
    return row->known == 0 ? faults & ~(fault_set)SHOGI_MOVE_MISSING : faults;
}

/* Packs the positions, because the vector prefilter is faster than the plain rules. */
static void check_chunk(const struct check_request *request, struct policy_check *policy,
                        size_t first, size_t count)
{
    static const struct shogi_layout layout = {PREFILTERED_SIZE, SHOGI_HCP, SHOGI_APERY_MOVE};
    static const struct shogi_position two_kings = {.board = {SHOGI_KING, SHOGI_KING + 16},
                                                    .king = {0, 1}};
    const struct row *rows = row_at(&request->records, first);
    struct compute on_cpu = {.simd = request->compute->simd};
    struct shogi_sample samples[CHUNK];
    uint8_t packed[CHUNK * PREFILTERED_SIZE] = {0};
    fault_set prefiltered[CHUNK];
    fault_set *faults = request->faults + first;

    for (size_t i = 0; i < count; i++) {
        read_row(&rows[i], &samples[i]);
        faults[i] = layout_faults(&samples[i].position);
        if (faults[i])
            samples[i].position = two_kings;
        store_le16(packed + i * PREFILTERED_SIZE + SHOGI_MOVE_OFFSET, rows[i].move);
    }
    shogi_pack_all(&on_cpu, &layout, samples, count, packed);
    shogi_find_faults(&on_cpu, &layout, packed, count, prefiltered);

    const shogi_label_table *labels = shogi_label_tables();
    struct shogi_stats *stats = request->stats;
    const unsigned needed =
        shogi_marks_no_score(request->target) ? SHOGI_KNOWS_RESULT : SHOGI_KNOWS_BOTH;
    for (size_t i = 0; i < count; i++) {
        if (faults[i])
            continue;
        size_t candidates = 0;
        prefiltered[i] |=
            policy ? policy_faults(request, policy, first + i, &samples[i], &candidates) : 0;
        faults[i] = with_target_faults(prefiltered[i], &rows[i], needed, labels) |
                    preset_of(request, first + i);
        if (!(faults[i] & request->uncounted) &&
            position_is_filtered(request->filters, &samples[i].targets))
            faults[i] |= SHOGI_FILTERED;
        if (faults[i] & request->uncounted)
            continue;
        shogi_count_sample(stats, &stats->outcomes.sums, labels, rows[i].turn, &samples[i].targets);
        stats->candidates += candidates;
    }
}

static void check_rows(const struct check_request *request)
{
    struct policy_check *policy = request->records.ragged ? calloc(1, sizeof *policy) : NULL;
    for (size_t first = 0; first < request->records.count; first += CHUNK)
        check_chunk(request, policy, first, min_u64(CHUNK, request->records.count - first));
    request->notices->failed |= request->records.ragged && (!policy || policy->room.failed);
    if (policy)
        buffer_free(&policy->room);
    free(policy);
}

static struct shogi_details details_of(const struct records *records, size_t index,
                                       struct buffer *room)
{
    const struct row *row = row_at(records, index);
    struct shogi_details details = {
        .candidates = shogi_row_context(records, index, 0, room).candidates,
        .fields = SHOGI_FIELD_TARGETS,
        .stored_move = row->move,
        .stored_result = row->result,
        .valid_results = "1, 0 or -1",
    };
    read_row(row, &details.sample);
    details.has_position = layout_faults(&details.sample.position) != SHOGI_POSITION_CODE;
    return details;
}

static void describe_bad_value(const struct row *row, struct buffer *out)
{
    const int square = find_bad_square(row->board);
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
    struct buffer room = {0};
    const struct shogi_details details = details_of(records, index, &room);
    if (room.failed)
        out->failed = true;
    else if (fault == SHOGI_POSITION_CODE)
        describe_bad_value(row, out);
    else if (fault == SHOGI_KING_SQUARE)
        buffer_printf(out, "the board has %d Black and %d White kings",
                      count_piece(row->board, shogi_piece(SHOGI_BLACK, SHOGI_KING)),
                      count_piece(row->board, shogi_piece(SHOGI_WHITE, SHOGI_KING)));
    else if (fault == SHOGI_PIECE_COUNT)
        buffer_print(out, "board and hands hold more of some piece than a set has");
    else if (fault == SHOGI_LABEL_MISMATCH &&
             row->label == shogi_label(shogi_label_tables(), row->turn, row->move))
        buffer_printf(out, "the label of candidate %zu is not its move's",
                      find_mislabelled(records, index, details.candidates) + 1);
    else if (fault == SHOGI_LABEL_MISMATCH)
        buffer_printf(out, "the label is %" PRId64 ", and the move's is %d", row->label,
                      shogi_label(shogi_label_tables(), row->turn, row->move));
    else
        shogi_describe_fault(&details, fault, out);
    buffer_free(&room);
}

static json_t *show_row(const struct format *format, const struct records *records, size_t index)
{
    (void)format;
    struct buffer room = {0};
    const struct shogi_details details = details_of(records, index, &room);
    json_t *values = shogi_show(&details);
    buffer_free(&room);
    return values;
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

void shogi_add_row(const struct shogi_sample *sample, struct shogi_context context,
                   struct buffer *rows, struct buffer *ragged)
{
    const shogi_label_table *labels = shogi_label_tables();
    const uint64_t count = context.candidates.count;
    encode_rows(NULL, sample, 1, rows);
    buffer_append(&ragged[OFFSETS], &count, sizeof count);
    uint32_t *visits = buffer_extend(&ragged[VISITS], count * sizeof *visits);
    uint16_t *moves = buffer_extend(&ragged[MOVES], count * sizeof *moves);
    int16_t *move_labels = buffer_extend(&ragged[LABELS], count * sizeof *move_labels);
    if (rows->failed || !visits || !moves || !move_labels)
        return;
    ((struct row *)(rows->data + rows->size) - 1)->game = context.game;
    for (size_t i = 0; i < count; i++) {
        visits[i] = shogi_candidate_visits(context.candidates, i);
        moves[i] = (uint16_t)shogi_candidate_move(context.candidates, i);
        move_labels[i] = (int16_t)shogi_label(labels, sample->position.turn, moves[i]);
    }
}

const struct format shogi_shard_format = {
    .name = "shards",
    .summary = "a folder of safetensors files and a manifest, ready for upload",
    .extensions = (const char *const[]){NULL},
    .family = &shogi_family,
    .traits = {.lacks_own_bytes = true},
    .record_size = sizeof(struct row),
    .fields = SHOGI_FIELD_TARGETS | SHOGI_FIELD_PLY | SHOGI_FIELD_ENDING | SHOGI_FIELD_GAME |
              SHOGI_FIELD_VISITS,
    .records =
        &(const struct record_ops){
            .check = check_rows, .describe = describe_row, .show = show_row, .decode = decode_rows},
    .write = &(const struct write_ops){.encode = encode_rows, .unwritable = SHOGI_UNENCODABLE},
};
