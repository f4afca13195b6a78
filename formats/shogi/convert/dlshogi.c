/* The small targets are made on the host, so that every device gives the same bits. */
#include "formats/shogi/shogi.h"

#include <math.h>

#include "kernels/shogi/features_cpu.h"
#include "kernels/shogi/features_cuda.h"
#include "kernels/shogi/move.h"
#include "kernels/shogi/sample.h"

static void add_list(struct tensor_batch *out, const char *name, size_t item_size, uint64_t count)
{
    tensor_batch_add(out, &(struct tensor){.name = name, .dtype = "", .size = item_size}, count,
                     true);
}

static void add_floats(struct tensor_batch *out, const char *name, size_t rank, uint64_t length)
{
    const size_t size = length * (rank == 3 ? SHOGI_SQUARES : 1) * sizeof(float);
    tensor_batch_add(
        out,
        &(struct tensor){
            .name = name, .dtype = "F32", .rank = rank, .shape = {length, 9, 9}, .size = size},
        out->records, false);
}

static void lay_out(const struct tensor_batch *plain, unsigned variations, struct tensor_batch *out)
{
    const size_t count = plain->records;
    const struct tensor_batch_item *visits = tensor_batch_find(plain, "policy_visits");
    tensor_batch_begin(out, count);
    add_list(out, "board", SHOGI_SQUARES, count);
    add_list(out, "hands", 2 * SHOGI_HAND_KINDS, count);
    add_list(out, "turn", 1, count);
    tensor_batch_add(out,
                     &(struct tensor){.name = "label", .dtype = "I64", .size = sizeof(int64_t)},
                     count, false);
    tensor_batch_add(out, &(struct tensor){.name = "known", .dtype = "U8", .size = 1}, count,
                     false);
    if (variations & FEATURES_OF_ENTERING_KINGS)
        add_list(out, "entering", sizeof(uint64_t), count);
    if (!(variations & FEATURES_OF_POLICY_ALONE)) {
        add_floats(out, "result", 1, 1);
        add_floats(out, "value", 1, 1);
        tensor_batch_add(out,
                         &(struct tensor){.name = "score", .dtype = "I16", .size = sizeof(int16_t)},
                         count, false);
    }
    if (visits) {
        add_list(out, "starts", sizeof(uint32_t), count + 1);
        add_list(out, "shares", sizeof(float), (uint64_t)visits->shape[0] + count);
        add_list(out, "labels", sizeof(uint16_t), (uint64_t)visits->shape[0] + count);
    }
    out->host_size = out->size;
    add_floats(out, "features1", 3, BOARD_PLANES);
    add_floats(out, "features2", 3,
               variations & FEATURES_OF_ENTERING_KINGS ? MAX_FLAT_PLANES : FLAT_PLANES);
    if (visits)
        add_floats(out, "policy", 1, SHOGI_LABELS);
}

/* Release 0.1 stored the marker for no score as if it were a score. */
static void clear_markers(const struct tensor_batch *plain, uint8_t *bytes)
{
    int16_t *scores = tensor_batch_data(plain, bytes, "score");
    uint8_t *known = tensor_batch_data(plain, bytes, "known");
    for (size_t i = 0; i < plain->records; i++) {
        if (scores[i] == SHOGI_SCORE_NONE) {
            scores[i] = 0;
            known[i] &= (uint8_t)~SHOGI_KNOWS_SCORE;
        }
    }
}

static bool is_label(int64_t value)
{
    return value >= 0 && value < SHOGI_LABELS;
}

/* A record without visits gives all probability to its only candidate, or else to its move. Shards
 * that were written with rules ignored may repeat a candidate, or have one with no label. */
static void fill_policies(const struct tensor_batch *plain, const uint8_t *from,
                          const struct tensor_batch *out, uint8_t *bytes)
{
    const int64_t *moves = tensor_batch_data(plain, from, "label");
    const int64_t *offsets = tensor_batch_data(plain, from, "policy_offsets");
    const int32_t *visits = tensor_batch_data(plain, from, "policy_visits");
    const int16_t *candidates = tensor_batch_data(plain, from, "policy_labels");
    uint32_t *starts = tensor_batch_data(out, bytes, "starts");
    uint16_t *labels = tensor_batch_data(out, bytes, "labels");
    float *shares = tensor_batch_data(out, bytes, "shares");
    uint64_t by_label[SHOGI_LABELS] = {0};
    uint32_t end = starts[0] = 0;
    for (size_t record = 0; record < plain->records; record++) {
        uint64_t total = 0;
        for (int64_t i = offsets[record]; i < offsets[record + 1]; i++) {
            if (!is_label(candidates[i]) || visits[i] <= 0)
                continue;
            if (by_label[candidates[i]] == 0)
                labels[end++] = (uint16_t)candidates[i];
            by_label[candidates[i]] += (uint64_t)visits[i];
            total += (uint64_t)visits[i];
        }
        const bool has_one_candidate =
            offsets[record + 1] - offsets[record] == 1 && is_label(candidates[offsets[record]]);
        const int64_t only = has_one_candidate ? candidates[offsets[record]] : moves[record];
        if (total == 0 && is_label(only)) {
            labels[end++] = (uint16_t)only;
            total = by_label[only] = 1;
        }
        for (uint32_t i = starts[record]; i < end; i++) {
            shares[i] = (float)by_label[labels[i]] / (float)total;
            by_label[labels[i]] = 0;
        }
        starts[record + 1] = end;
    }
}

/* Returns the index of the first record that has no value target, or the count. */
static size_t fill_values(const struct tensor_batch *plain, const uint8_t *from,
                          const struct tensor_batch *out, uint8_t *bytes)
{
    const int8_t *outcomes = tensor_batch_data(plain, from, "result");
    const int16_t *scores = tensor_batch_data(plain, from, "score");
    const uint8_t *known = tensor_batch_data(plain, from, "known");
    const float *stored_values = tensor_batch_data(plain, from, "value");
    const float *mean_results = tensor_batch_data(plain, from, "mean_result");
    float *results = tensor_batch_data(out, bytes, "result");
    float *values = tensor_batch_data(out, bytes, "value");
    memcpy(tensor_batch_data(out, bytes, "score"), scores, plain->records * sizeof *scores);
    for (size_t i = 0; i < plain->records; i++) {
        const struct shogi_values targets =
            stored_values ? (struct shogi_values){1, stored_values[i], mean_results[i]}
                          : shogi_values_of(scores[i], outcomes[i], known[i], 0);
        if (isnan(targets.value))
            return i;
        results[i] = targets.result;
        values[i] = targets.value;
    }
    return plain->records;
}

/* Returns one side's planes about a declared win: whether its king is in the enemy's three ranks,
 * how many more pieces it needs there, and how many more points. Side 0 is to move. */
static uint64_t entering_planes_of(const uint8_t *board, const uint8_t *hands, int turn, int side)
{
    const int colour = side ^ turn;
    const int needed_pieces = 10, counted_points = 20, first_major_in_hand = 5;
    int pieces = needed_pieces, points = colour == SHOGI_BLACK ? 28 : 27;
    uint64_t planes = 0;
    for (int i = 0; i < SHOGI_HAND_KINDS; i++)
        points -= hands[SHOGI_HAND_KINDS * colour + i] * (i < first_major_in_hand ? 1 : 5);
    for (int i = 0; i < 3 * 9; i++) {
        const int piece = feature_piece(board, turn, i / 3 * 9 + i % 3 + 6 * side);
        const int type = shogi_type_of(piece);
        if (!piece || shogi_side_of(piece) != side)
            continue;
        planes |= type == SHOGI_KING;
        pieces -= type != SHOGI_KING;
        const int unpromoted = type > SHOGI_KING ? type - SHOGI_KING : type;
        points -= type == SHOGI_KING                                       ? 0
                  : unpromoted == SHOGI_BISHOP || unpromoted == SHOGI_ROOK ? 5
                                                                           : 1;
    }
    if (pieces >= 0 && pieces < needed_pieces)
        planes |= UINT64_C(2) << pieces;
    if (points >= 0 && points < counted_points)
        planes |= UINT64_C(2) << (needed_pieces + points);
    return planes;
}

static void fill_entering_planes(const struct tensor_batch *out, uint8_t *bytes)
{
    const uint8_t *boards = tensor_batch_data(out, bytes, "board");
    const uint8_t *hands = tensor_batch_data(out, bytes, "hands");
    const uint8_t *turns = tensor_batch_data(out, bytes, "turn");
    uint64_t *planes = tensor_batch_data(out, bytes, "entering");
    for (size_t i = 0; planes && i < out->records; i++) {
        planes[i] = 0;
        for (int side = 0; side < 2; side++)
            planes[i] |= entering_planes_of(boards + i * SHOGI_SQUARES,
                                            hands + i * 2 * SHOGI_HAND_KINDS, turns[i] & 1, side)
                         << ENTERING_PLANES_OF_A_SIDE * side;
    }
}

static size_t fill(const struct tensor_batch *plain, const uint8_t *from,
                   const struct tensor_batch *out, uint8_t *bytes)
{
    static const struct tensor copied[] = {{"board", .size = SHOGI_SQUARES},
                                           {"hands", .size = 2 * SHOGI_HAND_KINDS},
                                           {"turn", .size = 1},
                                           {"known", .size = 1},
                                           {"label", .size = sizeof(int64_t)}};
    for (const struct tensor *tensor = copied; tensor < copied + COUNT_OF(copied); tensor++)
        memcpy(tensor_batch_data(out, bytes, tensor->name),
               tensor_batch_data(plain, from, tensor->name), plain->records * tensor->size);
    fill_entering_planes(out, bytes);
    if (tensor_batch_find(out, "policy"))
        fill_policies(plain, from, out, bytes);
    return tensor_batch_find(out, "value") ? fill_values(plain, from, out, bytes) : plain->records;
}

static struct feature_job job_of(const struct tensor_batch *batch, uint8_t *bytes)
{
    return (struct feature_job){.count = batch->records,
                                .boards = tensor_batch_data(batch, bytes, "board"),
                                .hands = tensor_batch_data(batch, bytes, "hands"),
                                .turns = tensor_batch_data(batch, bytes, "turn"),
                                .entering_planes = tensor_batch_data(batch, bytes, "entering"),
                                .features1 = tensor_batch_data(batch, bytes, "features1"),
                                .features2 = tensor_batch_data(batch, bytes, "features2"),
                                .policies = tensor_batch_data(batch, bytes, "policy"),
                                .policy_starts = tensor_batch_data(batch, bytes, "starts"),
                                .policy_labels = tensor_batch_data(batch, bytes, "labels"),
                                .policy_probabilities = tensor_batch_data(batch, bytes, "shares")};
}

static void expand(enum simd_level simd, const struct tensor_batch *batch, uint8_t *bytes)
{
    const struct feature_job job = job_of(batch, bytes);
    shogi_features_expand(simd, &job);
}

static int launch(const struct tensor_batch *batch, uint8_t *device_bytes, void *stream)
{
    const struct feature_job job = job_of(batch, device_bytes);
    return shogi_features_launch(&job, stream);
}

const struct feature_set dlshogi_features = {
    .name = "dlshogi",
    .lay_out = lay_out,
    .fill = fill,
    .expand = expand,
    .launch = launch,
    .correct = clear_markers,
    .refusal = "has neither a score nor a result, so it has no value target; to train the policy "
               "alone, set "
               "the option targets to \"policy\"",
};
