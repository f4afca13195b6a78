#include "src/dataset/intake.h"

#include "src/dataset/repeats.h"

#define MAX_UNSTORED_SIZE (256 * KIB)

static decision side_decision(const struct dataset_options *options, uint64_t hash)
{
    const double draw = options->side_count
                            ? (double)(random_draw(options->seed, DRAW_SPLIT, hash) >> 11) * 0x1p-53
                            : 0;
    decision side = 0;
    while (side + 1 < options->side_count && draw >= options->sides[side].bound)
        side++;
    return side << DECISION_SIDE_SHIFT;
}

/* The side depends on a hash of the game's positions, so that its copies go to the same side. */
static bool end_game(struct intake *intake, struct error *err)
{
    const struct dataset_options *options = intake->options;
    const size_t end = BUFFER_COUNT(&intake->decisions, decision);
    const size_t first = end - intake->game.length;
    if (first == end)
        return true;
    const decision side = side_decision(options, intake->game.input_digest.low);
    for (size_t i = first; i < end; i++)
        BUFFER_ITEMS(&intake->decisions, decision)[i] |= side;
    intake->game.length = 0;
    return !options->dedupe || !intake->game.is_unit || !intake->game.has_good ||
           repeats_add(intake->digests,
                       options->dedupe == DEDUPE_INPUTS ? intake->game.input_digest
                                                        : intake->game.whole_digest,
                       intake->first_ordinal + first,
                       DECIDED_DUPLICATE | intake->game.rank << SPLIT_RANK_SHIFT, 0, err);
}

/* Stores the decisions that come before the current game. */
static bool store_decisions(struct intake *intake, struct error *err)
{
    const size_t count = BUFFER_COUNT(&intake->decisions, decision) - intake->game.length;
    decision *decisions = BUFFER_ITEMS(&intake->decisions, decision);
    if (count == 0)
        return true;
    if (!decisions_write(intake->stored, intake->first_ordinal, count, decisions, err))
        return false;
    intake->decisions.size = intake->game.length * sizeof *decisions;
    memmove(decisions, decisions + count, intake->decisions.size);
    intake->first_ordinal += count;
    return true;
}

/* The buffer has room for the batch's decisions. */
static void append_decision(struct intake *intake, decision value)
{
    memcpy(intake->decisions.data + intake->decisions.size, &value, sizeof value);
    intake->decisions.size += sizeof value;
}

static bool add_to_game(struct intake *intake, const struct hashed_batch *batch,
                        const struct record_hash *hash, decision value, enum split_rank rank,
                        struct error *err)
{
    const bool goes_on = intake->game.length > 0 && batch->input == intake->game.input &&
                         hash->game == intake->game.number && !hash->starts_game &&
                         intake->game.length < MAX_UNIT;
    if (!goes_on) {
        if (!end_game(intake, err))
            return false;
        intake->game.number = hash->game;
        intake->game.input = batch->input;
        intake->game.is_unit = batch->keeps_games;
        intake->game.input_digest = intake->game.whole_digest = (struct digest){0};
        intake->game.has_good = false;
        intake->game.rank = rank;
    }
    if (value & DECIDED_GOOD) {
        intake->game.input_digest = digest_join(intake->game.input_digest, hash->input);
        intake->game.whole_digest = digest_join(intake->game.whole_digest, hash->whole);
        intake->game.has_good = true;
    }
    append_decision(intake, value | (goes_on && batch->keeps_games ? DECIDED_FOLLOWS : 0));
    intake->game.length++;
    return true;
}

static bool add_single(struct intake *intake, const struct record_hash *hash, decision flags,
                       struct error *err)
{
    if (intake->game.length > 0 && !end_game(intake, err))
        return false;
    append_decision(intake,
                    flags | side_decision(intake->options,
                                          hash->game_hash ? hash->game_hash : hash->input.low));
    return true;
}

/* Queues the record's digests for comparison. Images are compared across splits without their
 * labels, because a test split may have none. */
static bool queue_digests(const struct intake *intake, const struct record_hash *hash,
                          uint64_t ordinal, bool is_in_unit, bool is_in_test_set,
                          enum split_rank rank, struct error *err)
{
    const struct dataset_options *options = intake->options;
    const bool dedupes = options->dedupe && !is_in_unit;
    const unsigned of_input = (options->against.size && !is_in_test_set ? DECIDED_LEAK : 0) |
                              (dedupes && hash->label ? DECIDED_CONFLICT : 0) |
                              (dedupes && hash->is_picture ? DECIDED_SPLIT_LEAK : 0) |
                              (dedupes && options->dedupe == DEDUPE_INPUTS ? DECIDED_DUPLICATE : 0);
    /* The inversion keeps the two digests apart when a record consists only of its input. */
    const struct digest whole = {~hash->whole.low, hash->whole.high};
    return (!of_input || repeats_add(intake->digests, hash->input, ordinal,
                                     of_input | rank << SPLIT_RANK_SHIFT, hash->label, err)) &&
           (!dedupes || options->dedupe != DEDUPE_RECORDS ||
            repeats_add(intake->digests, whole, ordinal,
                        DECIDED_DUPLICATE | rank << SPLIT_RANK_SHIFT, 0, err));
}

static void add_profile(struct value_profile *sum, struct value_profile profile)
{
    if (profile.max_values == 0)
        return;
    if (sum->records == 0 || profile.min_values < sum->min_values)
        sum->min_values = profile.min_values;
    sum->max_values = (uint32_t)max_u64(sum->max_values, profile.max_values);
    sum->records += profile.records;
    sum->with_fractions += profile.with_fractions;
}

static struct value_profile profile_of(const struct record_hash *hash)
{
    return (struct value_profile){hash->values, hash->values, 1, hash->has_fractions};
}

void intake_totals_add(struct intake_totals *sum, const struct intake_totals *totals)
{
    add_profile(&sum->profile, totals->profile);
    add_profile(&sum->test_profile, totals->test_profile);
    sum->records_outside_test_set += totals->records_outside_test_set;
    sum->test_records += totals->test_records;
    sum->has_left_out_test_set |= totals->has_left_out_test_set;
    sum->has_looks |= totals->has_looks;
    sum->has_units |= totals->has_units;
}

static bool is_in_game(const struct intake *intake, const struct hashed_batch *batch, size_t index)
{
    return !batch->is_test_set && batch->hashes[index].game >= 0 &&
           (batch->keeps_games || intake->options->side_count);
}

bool intake_can_cut_at(const struct intake *intake, const struct hashed_batch *batch, size_t count,
                       size_t index)
{
    const struct record_hash *hashes = batch->hashes;
    if (index == count)
        return !is_in_game(intake, batch, index - 1);
    return !is_in_game(intake, batch, index) || hashes[index].starts_game ||
           (index > 0 && hashes[index].game != hashes[index - 1].game);
}

static bool take_test_record(struct intake *intake, const struct hashed_batch *batch, size_t index,
                             struct error *err)
{
    if (batch->flags[index] != RECORD_IS_GOOD)
        return true;
    add_profile(&intake->totals.test_profile, profile_of(&batch->hashes[index]));
    intake->totals.test_records++;
    return repeats_add(intake->digests, batch->hashes[index].input, batch->first_ordinal + index,
                       IN_TEST_SET, 0, err) &&
           (!batch->looks ||
            near_copies_add(
                intake->near_keys, &batch->looks[index].look,
                (struct near_candidate){batch->first_ordinal + index, .is_test_set = true}, err));
}

static bool take_record(struct intake *intake, const struct hashed_batch *batch, size_t index,
                        struct error *err)
{
    const struct record_hash *hash = &batch->hashes[index];
    const enum split_rank own_rank = hash->split_rank ? hash->split_rank : batch->rank;
    const bool is_in_test_set = batch->flags[index] & RECORD_IS_OF_OTHER_SET;
    const bool is_left_out = is_in_test_set && own_rank < batch->min_rank_kept_apart;
    const bool is_good = batch->flags[index] & RECORD_IS_GOOD && !is_left_out;
    const decision flags = is_good ? DECIDED_GOOD : is_left_out ? DECIDED_UNSAMPLED : 0;
    const bool has_game = is_in_game(intake, batch, index);
    const bool is_in_unit = has_game && batch->keeps_games;
    const enum split_rank rank = is_in_test_set ? RANK_TEST : own_rank;
    if (is_good && !is_in_test_set)
        add_profile(&intake->totals.profile, profile_of(hash));
    intake->totals.has_left_out_test_set |= is_left_out;
    intake->totals.records_outside_test_set += !is_in_test_set;
    intake->totals.has_units |= is_in_unit;
    intake->totals.has_looks |= batch->looks != NULL;
    const struct near_candidate candidate = {batch->first_ordinal + index, rank,
                                             .may_leak = !is_in_test_set};
    if (is_good && batch->looks &&
        !near_copies_add(intake->near_keys, &batch->looks[index].look, candidate, err))
        return false;
    return (has_game ? add_to_game(intake, batch, hash, flags, rank, err)
                     : add_single(intake, hash, flags, err)) &&
           (!is_good || queue_digests(intake, hash, batch->first_ordinal + index, is_in_unit,
                                      is_in_test_set, rank, err));
}

bool intake_take(struct intake *intake, const struct hashed_batch *batch, size_t first, size_t end,
                 struct error *err)
{
    if (intake->decisions.size == 0)
        intake->first_ordinal = batch->first_ordinal + first;
    bool going =
        buffer_reserve(&intake->decisions, (end - first) * sizeof(decision)) || fail_memory(err);
    for (size_t i = first; going && i < end; i++)
        going = batch->is_test_set ? take_test_record(intake, batch, i, err)
                                   : take_record(intake, batch, i, err);
    return going && (intake->decisions.size < MAX_UNSTORED_SIZE || store_decisions(intake, err));
}

bool intake_flush(struct intake *intake, struct error *err)
{
    return end_game(intake, err) && store_decisions(intake, err);
}
