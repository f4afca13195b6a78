#include "src/dataset/selector.h"

#include "base/files.h"
#include "base/text.h"
#include "src/dataset/repeats.h"

static const struct dataset_options *options_of(const struct selector *selector)
{
    return &selector->job->options->whole;
}

bool selector_begin(struct selector *selector, const struct job *job, struct error *err)
{
    selector->job = job;
    selector->decisions.spool.folder = selector->index.names.folder =
        selector->test_index.names.folder = job->options->temp_dir;
    selector->digests =
        spill_buckets_open(job->options->temp_dir, memory_budget(options_of(selector)) / 8);
    return (selector->digests && test_paths_find(&selector->test_paths, job)) || fail_memory(err);
}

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
static bool end_game(struct selector *selector, struct error *err)
{
    const struct dataset_options *options = options_of(selector);
    const size_t count = BUFFER_COUNT(&selector->game.decisions, decision);
    if (count == 0)
        return true;
    const uint64_t first = selector->decisions.count;
    decision *decisions = decisions_extend(&selector->decisions, count, err);
    const decision side = side_decision(options, selector->game.input_digest.low);
    for (size_t i = 0; decisions && i < count; i++)
        decisions[i] = BUFFER_ITEMS(&selector->game.decisions, decision)[i] | side;
    selector->game.decisions.size = 0;
    return decisions &&
           (!options->dedupe || !selector->game.is_unit || !selector->game.has_good ||
            repeats_add(selector->digests,
                        options->dedupe == DEDUPE_INPUTS ? selector->game.input_digest
                                                         : selector->game.whole_digest,
                        first, DECIDED_DUPLICATE | selector->game.rank << SPLIT_RANK_SHIFT, 0,
                        err));
}

static bool add_to_game(struct selector *selector, const struct input *input, bool is_unit,
                        const struct record_hash *hash, decision value, enum split_rank rank,
                        struct error *err)
{
    const bool goes_on = selector->game.decisions.size > 0 && input == selector->game.input &&
                         hash->game == selector->game.number && !hash->starts_game &&
                         BUFFER_COUNT(&selector->game.decisions, decision) < MAX_UNIT;
    if (!goes_on) {
        if (!end_game(selector, err))
            return false;
        selector->game.number = hash->game;
        selector->game.input = input;
        selector->game.is_unit = is_unit;
        selector->game.input_digest = selector->game.whole_digest = (struct digest){0};
        selector->game.has_good = false;
        selector->game.rank = rank;
    }
    if (value & DECIDED_GOOD) {
        selector->game.input_digest = digest_join(selector->game.input_digest, hash->input);
        selector->game.whole_digest = digest_join(selector->game.whole_digest, hash->whole);
        selector->game.has_good = true;
    }
    value |= goes_on && is_unit ? DECIDED_FOLLOWS : 0;
    buffer_append(&selector->game.decisions, &value, sizeof value);
    return !selector->game.decisions.failed || fail_memory(err);
}

static bool add_single(struct selector *selector, const struct record_hash *hash, decision flags,
                       struct error *err)
{
    decision *value =
        end_game(selector, err) ? decisions_extend(&selector->decisions, 1, err) : NULL;
    if (value)
        *value = flags | side_decision(options_of(selector),
                                       hash->game_hash ? hash->game_hash : hash->input.low);
    return value != NULL;
}

/* Queues the record's digests for comparison. Images are compared across splits without their
 * labels, because a test split may have none. */
static bool queue_digests(struct selector *selector, const struct record_hash *hash,
                          uint64_t ordinal, bool is_in_unit, bool is_in_test_set,
                          enum split_rank rank, struct error *err)
{
    const struct dataset_options *options = options_of(selector);
    const bool dedupes = options->dedupe && !is_in_unit;
    const unsigned of_input = (options->against.size && !is_in_test_set ? DECIDED_LEAK : 0) |
                              (dedupes && hash->label ? DECIDED_CONFLICT : 0) |
                              (dedupes && hash->is_picture ? DECIDED_SPLIT_LEAK : 0) |
                              (dedupes && options->dedupe == DEDUPE_INPUTS ? DECIDED_DUPLICATE : 0);
    /* The inversion keeps the two digests apart when a record consists only of its input. */
    const struct digest whole = {~hash->whole.low, hash->whole.high};
    return (!of_input || repeats_add(selector->digests, hash->input, ordinal,
                                     of_input | rank << SPLIT_RANK_SHIFT, hash->label, err)) &&
           (!dedupes || options->dedupe != DEDUPE_RECORDS ||
            repeats_add(selector->digests, whole, ordinal,
                        DECIDED_DUPLICATE | rank << SPLIT_RANK_SHIFT, 0, err));
}

static void add_to_profile(struct value_profile *profile, const struct record_hash *hash)
{
    if (hash->values == 0)
        return;
    if (profile->records == 0 || hash->values < profile->min_values)
        profile->min_values = hash->values;
    profile->max_values = (uint32_t)max_u64(profile->max_values, hash->values);
    profile->records++;
    profile->with_fractions += hash->has_fractions;
}

/* `member` is a file below the input's folder, or NULL. */
static bool is_of_other_set(const struct selector *selector, const struct input *input,
                            const char *member)
{
    if (!options_of(selector)->against.size)
        return false;
    char *joined = member ? path_join(input->path, member) : NULL;
    const enum file_owner owner =
        test_paths_owner(&selector->test_paths, joined ? joined : input->path);
    free(joined);
    return owner == (selector->stage == SELECTOR_READS_TEST_SET ? OWNER_DATA : OWNER_TEST_SET);
}

bool selector_describe_batch(const struct selector *selector, const struct input *input,
                             const struct batch *batch, const struct selection *selection,
                             struct record_hashes *hashed)
{
    const struct dataset_options *options = options_of(selector);
    const bool has_names = (options->dedupe || options->against.size) &&
                           batch_locate(batch, input->format, 0, 0).member;
    const bool is_folder = input->bundle && !input->archive;
    bool is_other = is_of_other_set(selector, input, NULL);
    uint8_t *flags = buffer_reuse(&hashed->flags, batch->count);
    hashed->names.size = 0;
    for (size_t i = 0; flags && i < batch->count; i++) {
        const char *name = has_names ? batch_locate(batch, input->format, i, 0).member : NULL;
        if (has_names)
            buffer_append(&hashed->names, name ? name : "", name ? strlen(name) + 1 : 1);
        is_other = is_folder ? is_of_other_set(selector, input, name) : is_other;
        flags[i] = (uint8_t)((selection_keeps(selection, i) ? RECORD_IS_GOOD : 0) |
                             (is_other ? RECORD_IS_OF_OTHER_SET : 0));
    }
    hashed->first_record = batch->first_record;
    hashed->split = split_named(batch->split);
    return flags && !hashed->names.failed;
}

/* Goes by the input's name, or else by the folder that the argument names or is in. Folders above
 * that one are not part of the dataset, so their names mean nothing. */
static enum split_rank rank_of_input(const struct input *input)
{
    const enum split_rank by_name =
        split_rank(input->bundle ? input->bundle->split : split_of_path(input->name).text);
    const char *start = input->argument;
    const char *end =
        input->member && !input->archive ? start + strlen(start) : path_last_part(start);
    while (end > start && end[-1] == '/')
        end--;
    const char *folder = end;
    while (folder > start && folder[-1] != '/')
        folder--;
    const enum split_rank by_folder =
        split_rank(split_of_folder(folder, (size_t)(end - folder)).text);
    return by_name ? by_name : by_folder ? by_folder : RANK_TRAINING;
}

static bool take_test_records(struct selector *selector, const struct record_hashes *hashed,
                              uint64_t first, struct error *err)
{
    const struct record_hash *hashes = BUFFER_ITEMS(&hashed->hashes, struct record_hash);
    bool going = true;
    for (size_t i = 0; going && i < hashed->flags.size; i++) {
        if (hashed->flags.data[i] != RECORD_IS_GOOD)
            continue;
        add_to_profile(&selector->test_profile, &hashes[i]);
        selector->test_records++;
        going = repeats_add(selector->digests, hashes[i].input, first + i, IN_TEST_SET, 0, err);
    }
    return going;
}

/* Tells whether the output keeps a record of the test set apart from the training data. */
static bool is_kept_apart(const struct selector *selector, const struct input *input,
                          enum split_rank rank)
{
    if (selector->output == OUTPUT_KEEPS_SPLITS)
        return !input->format->family->positions && rank > RANK_TRAINING;
    return selector->output == OUTPUT_KEEPS_FILES;
}

bool selector_take(struct selector *selector, const struct input *input,
                   const struct format *target, const struct record_hashes *hashed,
                   struct error *err)
{
    const bool is_test = selector->stage == SELECTOR_READS_TEST_SET;
    const bool keeps_games = target && target->traits.keeps_games;
    const struct record_hash *hashes = BUFFER_ITEMS(&hashed->hashes, struct record_hash);
    const size_t count = BUFFER_COUNT(&hashed->hashes, struct record_hash);
    struct record_index *index = is_test ? &selector->test_index : &selector->index;
    const uint64_t first = index->count;
    bool going = record_index_add(index, input, hashed->split.text, hashed->first_record, count,
                                  &hashed->names, err);
    if (is_test)
        return going && take_test_records(selector, hashed, first, err);
    const enum split_rank input_rank = hashed->split.text[0] ? split_rank(hashed->split.text)
                                       : selector->output == OUTPUT_IS_MIXED ? RANK_TRAINING
                                                                             : rank_of_input(input);
    for (size_t i = 0; going && i < count; i++) {
        const struct record_hash *hash = &hashes[i];
        const bool is_in_test_set = hashed->flags.data[i] & RECORD_IS_OF_OTHER_SET;
        const bool is_left_out =
            is_in_test_set &&
            !is_kept_apart(selector, input, hash->split_rank ? hash->split_rank : input_rank);
        const bool is_good = hashed->flags.data[i] & RECORD_IS_GOOD && !is_left_out;
        const decision flags = is_good ? DECIDED_GOOD : is_left_out ? DECIDED_UNSAMPLED : 0;
        const bool is_in_game =
            hash->game >= 0 && (keeps_games || options_of(selector)->side_count);
        const enum split_rank rank = is_in_test_set     ? RANK_TEST
                                     : hash->split_rank ? hash->split_rank
                                                        : input_rank;
        if (is_good && !is_in_test_set)
            add_to_profile(&selector->profile, hash);
        going = (is_in_game ? add_to_game(selector, input, keeps_games, hash, flags, rank, err)
                            : add_single(selector, hash, flags, err)) &&
                (!is_good || queue_digests(selector, hash, first + i, is_in_game && keeps_games,
                                           is_in_test_set, rank, err));
        selector->has_left_out_test_set |= is_left_out;
        selector->ranks |= 1U << rank;
        selector->records_outside_test_set += !is_in_test_set;
        selector->has_units |= is_in_game && keeps_games;
    }
    return going;
}

/* Gives all records of a game the same flags. Openings always repeat, so a game has leaked into the
 * test set only if all of its positions have. */
static void unify_game(void *context, decision *unit, size_t count)
{
    (void)context;
    const decision details = ((decision)1 << DECISION_ORIGIN_SHIFT) - 1;
    const decision duplicate = unit[0] & DECIDED_DUPLICATE;
    const decision first = unit[0];
    if (first & DECIDED_SPLIT_LEAK) {
        for (size_t i = 0; i < count; i++) {
            unit[i] =
                (unit[i] & details & ~(decision)(DECIDED_LEAK | DECIDED_SPLIT_LEAK)) |
                (unit[i] & DECIDED_GOOD ? (first & ~details) | DECIDED_LEAK | DECIDED_SPLIT_LEAK
                                        : 0);
        }
        return;
    }
    bool has_leaked = true;
    for (size_t i = 0; i < count; i++)
        has_leaked &= !(unit[i] & DECIDED_GOOD) || unit[i] & DECIDED_LEAK;
    /* If the first record has leaked, its origin is the leak's, and the duplicate's is unknown. */
    const decision origin = unit[0] & DECIDED_LEAK ? ~details : unit[0] & ~details;
    for (size_t i = 0; i < count; i++) {
        if (!(unit[i] & DECIDED_GOOD))
            unit[i] &= ~duplicate;
        else
            unit[i] = has_leaked
                          ? unit[i] | duplicate
                          : (unit[i] & details & ~(decision)DECIDED_LEAK) | duplicate | origin;
    }
}

/* True if only `one` looks normalized. A black image still has whole numbers after that, so a
 * majority is enough. Short records are exempt, as a table's row may be whole by chance. */
static bool is_scaled(const struct value_profile *one, const struct value_profile *other)
{
    const uint32_t min_image_values = 64;
    return one->min_values >= min_image_values && one->with_fractions > one->records / 2 &&
           other->with_fractions == 0;
}

/* Fails if one set was resized or normalized and the other not, as no leak could then be found. */
static bool check_comparable(const struct selector *selector, struct buffer *notices,
                             struct error *err)
{
    static const char cure[] = "compare the two as they were before any conversion changed them";
    const struct value_profile *own = &selector->profile, *test = &selector->test_profile;
    if (own->records == 0 || test->records == 0)
        return true;
    if (is_scaled(own, test) || is_scaled(test, own))
        return fail(err,
                    "--against: the values of the %s are fractions, and those of the %s whole "
                    "numbers, so no leak could be found; %s",
                    own->with_fractions ? "data" : "test set",
                    own->with_fractions ? "test set" : "data", cure);
    if (own->min_values <= test->max_values && test->min_values <= own->max_values)
        return true;
    if (own->min_values == own->max_values && test->min_values == test->max_values)
        return fail(err,
                    "--against: a record has %s values in the data and %s in the test set, "
                    "so no leak could be found; %s",
                    grouped(own->max_values).text, grouped(test->max_values).text, cure);
    add_note(notices, "No record of the test set has the size of one in the data, and a "
                      "resized copy is not found as a leak.");
    return true;
}

bool selector_decide(struct selector *selector, struct buffer *notices, struct error *err)
{
    const struct dataset_options *options = options_of(selector);
    const size_t memory = memory_budget(options);
    if (selector->index.count > 0 && selector->records_outside_test_set == 0)
        return fail(
            err, "--against: every input is part of the test set, so there is nothing to compare; "
                 "--dedupe finds copies across the splits of one dataset");
    if (selector->has_left_out_test_set)
        add_note(notices, "The test set lies among the inputs, and this output would mix it with "
                          "them, so its records are filtered out.");
    bool going =
        check_comparable(selector, notices, err) && end_game(selector, err) &&
        decisions_seal(&selector->decisions, memory, err) &&
        repeats_find(selector->digests, selector->ranks, selector->job, &selector->decisions, err);
    spill_buckets_close(selector->digests);
    selector->digests = NULL;
    going =
        going && decisions_apply(&selector->decisions, memory, err) &&
        (!selector->has_units ||
         decisions_edit_units(&selector->decisions, unify_game, NULL, err)) &&
        (!options->sample || take_sample(&selector->decisions, selector->job->options,
                                         selector->has_units ? "game" : "record", notices, err));
    selector->stage = SELECTOR_HAS_DECIDED;
    return going;
}

bool selector_read_decisions(const struct selector *selector, const struct input *input,
                             uint64_t before, size_t count, struct buffer *decisions,
                             struct error *err)
{
    const uint64_t first = record_index_start_of(&selector->index, input) + before;
    /* A speculative batch may run past the input's last record. */
    const uint64_t end = record_index_start_of(&selector->index, input + 1);
    const size_t known = first < end ? min_u64(count, end - first) : 0;
    decision *room = buffer_reuse(decisions, count * sizeof *room);
    if (!room)
        return fail_memory(err);
    memset(room + known, 0, (count - known) * sizeof *room);
    return decisions_read(&selector->decisions, first, known, room, err);
}

bool selector_confirm(const struct selector *selector, const struct input *input, uint64_t count,
                      struct error *err)
{
    return record_index_start_of(&selector->index, input) + count ==
               record_index_start_of(&selector->index, input + 1) ||
           fail(err, "%s: it changed between the two passes that these options need",
                input_title(input).text);
}

void selector_describe(const struct selector *selector, const struct input *input, decision value,
                       fault_set fault, struct buffer *out)
{
    const fault_set faults = faults_of_decision(value) & ~FAULT_LEFT_OUT;
    const bool is_in_test_set = fault == FAULT_LEAK && !(value & DECIDED_SPLIT_LEAK);
    const struct record_index *index = is_in_test_set ? &selector->test_index : &selector->index;
    if (fault == FAULT_LEAK && !is_in_test_set)
        buffer_print(out, selector->has_units ? "its game is also in another split, starting at "
                                              : "it is also in another split, as ");
    else
        buffer_print(out, is_in_test_set ? "its position or image is also that of "
                          : fault == FAULT_CONFLICT
                              ? "it has the same image, and another label, as "
                          : selector->has_units ? "its game repeats the one that starts at "
                          : options_of(selector)->dedupe == DEDUPE_INPUTS
                              ? "its position or image is that of "
                              : "it repeats ");
    if (faults < 2 * fault && decision_origin(value) < index->count)
        record_index_print(index, decision_origin(value), input, out);
    else
        buffer_print(out, "an earlier record");
}

void selector_free(struct selector *selector)
{
    record_index_free(&selector->index);
    record_index_free(&selector->test_index);
    test_paths_free(&selector->test_paths);
    buffer_free(&selector->game.decisions);
    decisions_free(&selector->decisions);
    spill_buckets_close(selector->digests);
}
