/* A shogi record as the tensors of a shard. */
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "formats/common/record_hash.h"
#include "formats/shogi/notation.h"
#include "formats/shogi/shogi.h"
#include "kernels/shogi/replay.h"
#include "kernels/shogi/row.h"
#include "kernels/shogi/stats.h"

#define COLUMN(key, member, type) ROW_COLUMN(key, struct shogi_row, member, type)

const struct tensor shogi_tensors[SHOGI_TENSOR_COUNT] = {
    {COLUMN("label", label, "I64")},
    {COLUMN("game", game, "I64"), .field = SHOGI_FIELD_GAME, .is_serial = true},
    {"policy_offsets", "I64", .size = 8, .kind = TENSOR_OFFSETS, .field = SHOGI_FIELD_VISITS},
    {"policy_visits", "I32", .size = 4, .kind = TENSOR_RAGGED, .field = SHOGI_FIELD_VISITS},
    {COLUMN("ply", ply, "I32"), .field = SHOGI_FIELD_PLY},
    {COLUMN("copies", values.copies, "I32"), .field = SHOGI_FIELD_VALUES},
    {COLUMN("value", values.value, "F32"), .field = SHOGI_FIELD_VALUES},
    {COLUMN("mean_result", values.result, "F32"), .field = SHOGI_FIELD_VALUES},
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

static const struct shogi_row *row_at(const struct records *records, size_t index)
{
    return (const struct shogi_row *)record_at(records, index);
}

/* Release 0.1 stored the marker for no score as if it were a score. */
static uint8_t known_in(const struct shogi_row *row)
{
    return row->score == SHOGI_SCORE_NONE ? row->known & (uint8_t)~SHOGI_KNOWS_SCORE : row->known;
}

static struct shogi_targets targets_of(const struct shogi_row *row)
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
    for (struct shogi_row *row = rows; row < (struct shogi_row *)rows + count; row++) {
        if (row->score == SHOGI_SCORE_NONE) {
            row->known = known_in(row);
            row->score = 0;
        }
    }
}

/* Reads all of the position but the squares of the kings. */
static void read_pieces(const struct shogi_row *row, struct shogi_position *position)
{
    memcpy(position->board, row->board, sizeof row->board);
    memcpy(position->hands, row->hands, sizeof row->hands);
    position->turn = row->turn;
}

static void read_row(const struct shogi_row *row, struct shogi_sample *sample)
{
    struct shogi_position *position = &sample->position;
    read_pieces(row, position);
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

/* Writes `count` of the block's candidates from `first` on, in the form that hcpe3 has. */
static void join_candidates(const struct records *records, size_t first, size_t count,
                            uint8_t *restrict bytes)
{
    const uint8_t *moves = records->ragged[MOVES] + first * sizeof(int16_t);
    const uint8_t *visits = records->ragged[VISITS] + first * sizeof(int32_t);
    for (size_t i = 0; i < count; i++) {
        const uint32_t stored = load_le32(visits + i * sizeof(int32_t));
        const uint32_t limited = stored >> 16 ? UINT32_MAX : stored;
        const uint32_t candidate = load_le16(moves + i * sizeof(int16_t)) | limited << 16;
        memcpy(bytes + i * SHOGI_CANDIDATE_SIZE, &candidate, sizeof candidate);
    }
}

static size_t candidate_count(const struct records *records, size_t index)
{
    return min_u64(first_candidate(records, index + 1) - first_candidate(records, index),
                   UINT16_MAX);
}

static void count_candidates(struct shogi_stats *stats, const struct records *records, size_t index)
{
    uint8_t bytes[SHOGI_MAX_MOVES * SHOGI_CANDIDATE_SIZE];
    const size_t count = candidate_count(records, index);
    stats->candidates += count;
    if (count == 0 || !policy_is_measured(count << 16 | row_at(records, index)->move) ||
        count > SHOGI_MAX_MOVES)
        return;
    join_candidates(records, first_candidate(records, index), count, bytes);
    shogi_measure_policy(&stats->policies, (struct shogi_candidates){bytes, count});
}

struct shogi_context shogi_row_context(const struct records *records, size_t index,
                                       field_set fields, struct buffer *room)
{
    const size_t count = records->ragged ? candidate_count(records, index) : 0;
    uint8_t *bytes = buffer_reuse(room, count * SHOGI_CANDIDATE_SIZE);
    if (bytes && count > 0)
        join_candidates(records, first_candidate(records, index), count, bytes);
    return (struct shogi_context){fields & SHOGI_FIELD_GAME ? row_at(records, index)->game
                                                            : NO_GAME,
                                  {bytes, bytes ? count : 0}};
}

/* Returns the first candidate whose label is not its move's, or the count. */
static size_t find_mislabelled(const struct records *records, size_t index,
                               const shogi_label_table *labels)
{
    const size_t start = first_candidate(records, index) * sizeof(int16_t);
    const size_t count = candidate_count(records, index);
    const uint8_t *moves = records->ragged[MOVES] + start;
    const uint8_t *stored = records->ragged[LABELS] + start;
    const int turn = row_at(records, index)->turn;
    size_t i = 0;
    while (i < count && (int16_t)load_le16(stored + i * sizeof(int16_t)) ==
                            shogi_label(labels, turn, load_le16(moves + i * sizeof(int16_t))))
        i++;
    return i;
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

/* Finds the faults in the set of pieces. All but SHOGI_HANDICAP make the position undecodable. */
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
    const uint64_t lacking = SHOGI_FULL_PIECE_COUNTS + 2 - piece_counts;
    if (most_held >= 32 || (lacking & top_bits))
        return SHOGI_PIECE_COUNT;
    return lacking ? SHOGI_HANDICAP : 0;
}

/* Checks the position and the move of a row that the prefilter has left undecided. */
static fault_set full_faults(const struct shogi_row *row)
{
    struct shogi_sample sample;
    read_row(row, &sample);
    const fault_set faults = layout_faults(&sample.position);
    if (faults & SHOGI_UNDECODABLE)
        return faults;
    return faults | shogi_position_faults(&sample.position) |
           shogi_move_faults(&sample.position, row->move);
}

/* Scratch memory for checking the candidates of one batch. */
struct policy_check {
    struct shogi_replay replay;
    struct buffer room;
    uint16_t legal_move; /* The move that was played in the replay's position, or 0 unless legal. */
};

/* Plays the last row's move, and tells whether that leads to this row, as it does within a game.
 * Without AVX-512, that is much quicker than starting again. */
static bool advance_replay(struct policy_check *check, const struct shogi_row *row)
{
    const struct shogi_position *position = &check->replay.position;
    if (!check->legal_move || !check->replay.is_prefiltered || check->replay.simd >= SIMD_AVX512 ||
        position->turn == row->turn)
        return false;
    shogi_replay_play(&check->replay, check->legal_move);
    return memcmp(position->board, row->board, sizeof row->board) == 0 &&
           memcmp(position->hands, row->hands, sizeof row->hands) == 0;
}

static void start_replay(struct shogi_replay *replay, enum simd_level simd,
                         const struct shogi_row *row, const struct shogi_row_marks *marks,
                         size_t lane)
{
    struct shogi_sample sample;
    if (marks->marks[lane] == SHOGI_NEEDS_FULL_CHECK) {
        read_row(row, &sample);
        shogi_replay_start(replay, &sample.position, simd);
        return;
    }
    read_pieces(row, &sample.position);
    for (int side = SHOGI_BLACK; side <= SHOGI_WHITE; side++)
        sample.position.king[side] = marks->kings[side][lane];
    shogi_replay_start_sound(replay, &sample.position, simd);
}

/* Adds the faults of the candidates to those of a group's decodable rows. */
static void check_candidates(const struct check_request *request, struct policy_check *check,
                             size_t first, size_t count, const struct shogi_row_marks *marks)
{
    const struct records *records = &request->records;
    const shogi_label_table *labels = shogi_label_tables();
    const size_t start = first_candidate(records, first);
    const size_t total = first_candidate(records, first + count) - start;
    uint8_t *bytes = buffer_reuse(&check->room, total * SHOGI_CANDIDATE_SIZE);
    if (!bytes)
        return;
    join_candidates(records, start, total, bytes);
    for (size_t i = first; i < first + count; i++) {
        const struct shogi_candidates candidates = {bytes + (first_candidate(records, i) - start) *
                                                                SHOGI_CANDIDATE_SIZE,
                                                    candidate_count(records, i)};
        if (candidates.count == 0 || (request->faults[i] & SHOGI_UNDECODABLE))
            continue;
        const struct shogi_row *row = row_at(records, i);
        if (!advance_replay(check, row))
            start_replay(&check->replay, request->compute->simd, row, marks, i - first);
        if (find_mislabelled(records, i, labels) < candidates.count)
            request->faults[i] |= SHOGI_LABEL_MISMATCH;
        const fault_set faults = shogi_replay_check(&check->replay, row->move, candidates);
        check->legal_move = faults ? 0 : row->move;
        request->faults[i] |= faults;
    }
}

/* `needed` are the bits of `known` that the output cannot do without. */
static fault_set with_target_faults(fault_set faults, const struct shogi_row *row, unsigned needed,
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

static bool has_bad_values(const struct shogi_row *row)
{
    const struct shogi_values values = row->values;
    const bool has_none = row->known == 0 && isnan(values.value) && isnan(values.result);
    const bool are_rates =
        values.value >= 0 && values.value <= 1 && values.result >= 0 && values.result <= 1;
    return values.copies < 1 || values.copies > INT32_MAX || !(has_none || are_rates);
}

/* Adds the faults of the targets, and counts the good rows. */
static void finish_rows(const struct check_request *request, size_t first, size_t count)
{
    const shogi_label_table *labels = shogi_label_tables();
    const fault_set uncounted = request->uncounted;
    const struct game_filters *filters =
        filters_positions(request->filters) ? request->filters : NULL;
    const unsigned needed =
        shogi_marks_no_score(request->target) ? SHOGI_KNOWS_RESULT : SHOGI_KNOWS_BOTH;
    struct shogi_stats *stats = request->stats;
    struct outcome_sums sums = stats->outcomes.sums;
    const struct shogi_row *row = row_at(&request->records, first);
    for (size_t i = first; i < first + count; i++, row++) {
        fault_set faults = request->faults[i];
        if (faults & SHOGI_UNDECODABLE)
            continue;
        const struct shogi_targets targets = targets_of(row);
        faults = with_target_faults(faults, row, needed, labels) | preset_of(request, i);
        if (request->fields & SHOGI_FIELD_VALUES && has_bad_values(row))
            faults |= SHOGI_RESULT_RANGE;
        if (filters && !(faults & uncounted) && position_is_filtered(filters, &targets))
            faults |= SHOGI_FILTERED;
        request->faults[i] = faults;
        if (faults & uncounted)
            continue;
        shogi_count_sample(stats, &sums, labels, row->turn, &targets);
        if (request->records.ragged)
            count_candidates(stats, &request->records, i);
    }
    stats->outcomes.sums = sums;
}

static void check_rows(const struct check_request *request)
{
    struct policy_check *policy = request->records.ragged ? calloc(1, sizeof *policy) : NULL;
    for (size_t first = 0; first < request->records.count; first += SHOGI_ROW_GROUP) {
        const size_t count = min_u64(SHOGI_ROW_GROUP, request->records.count - first);
        const struct shogi_row *rows = row_at(&request->records, first);
        struct shogi_row_marks marks;
        shogi_prefilter_rows(request->compute->simd, rows, count, &marks);
        for (size_t i = 0; i < count; i++)
            request->faults[first + i] =
                marks.marks[i] == SHOGI_NEEDS_FULL_CHECK ? full_faults(&rows[i]) : marks.marks[i];
        if (policy)
            check_candidates(request, policy, first, count, &marks);
        finish_rows(request, first, count);
    }
    request->notices->failed |= request->records.ragged && (!policy || policy->room.failed);
    if (policy)
        buffer_free(&policy->room);
    free(policy);
}

static struct shogi_details details_of(const struct records *records, size_t index,
                                       struct buffer *room)
{
    const struct shogi_row *row = row_at(records, index);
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

static void describe_bad_value(const struct shogi_row *row, struct buffer *out)
{
    const int square = find_bad_square(row->board);
    if (square == SHOGI_NO_SQUARE)
        buffer_printf(out, "the turn is %d, and must be 0 or 1", row->turn);
    else
        buffer_printf(out, "the board has %d on %s, which is no piece", row->board[square],
                      shogi_square_word(square).text);
}

static void describe_bad_values(struct shogi_values values, struct buffer *out)
{
    buffer_printf(out,
                  "it has the value %g and the mean result %g, which must lie from 0 to 1, for %d "
                  "copies, which must be 1 or more",
                  values.value, values.result, (int32_t)values.copies);
}

static void describe_row(const struct format *format, const struct records *records, size_t index,
                         fault_set fault, struct buffer *out)
{
    (void)format;
    const struct shogi_row *row = row_at(records, index);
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
    else if (fault == SHOGI_RESULT_RANGE && abs(row->result) <= 1)
        describe_bad_values(row->values, out);
    else if (fault == SHOGI_PIECE_COUNT)
        buffer_print(out, "board and hands hold more of some piece than a set has");
    else if (fault == SHOGI_LABEL_MISMATCH &&
             row->label == shogi_label(shogi_label_tables(), row->turn, row->move))
        buffer_printf(out, "the label of candidate %zu is not its move's",
                      find_mislabelled(records, index, shogi_label_tables()) + 1);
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
    if (!has_bad_values(row_at(records, index))) {
        const struct shogi_values stored = row_at(records, index)->values;
        json_put(&values, "copies", json_from_count(stored.copies));
        if (!isnan(stored.value)) {
            json_put(&values, "value", json_real(stored.value));
            json_put(&values, "mean_result", json_real(stored.result));
        }
    }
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
    struct shogi_row *rows = buffer_extend(out, count * sizeof *rows);
    for (size_t i = 0; rows && i < count; i++) {
        const struct shogi_sample *sample = (const struct shogi_sample *)samples + i;
        struct shogi_row *row = &rows[i];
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
    ((struct shogi_row *)(rows->data + rows->size) - 1)->game = context.game;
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
    .record_size = sizeof(struct shogi_row),
    .fields = SHOGI_FIELD_TARGETS | SHOGI_FIELD_PLY | SHOGI_FIELD_ENDING | SHOGI_FIELD_GAME |
              SHOGI_FIELD_VISITS | SHOGI_FIELD_VALUES,
    .records =
        &(const struct record_ops){
            .check = check_rows, .describe = describe_row, .show = show_row, .decode = decode_rows},
    .write = &(const struct write_ops){.encode = encode_rows, .unwritable = SHOGI_UNENCODABLE},
};
