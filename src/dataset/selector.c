#include "src/dataset/selector.h"

#include "base/files.h"
#include "base/text.h"
#include "src/dataset/repeats.h"
#include "src/dataset/sampling.h"

static const struct whole_options *options_of(const struct selector *selector)
{
    return &selector->job->options->whole;
}

bool selector_begin(struct selector *selector, const struct job *job, struct error *err)
{
    selector->job = job;
    selector->decisions.spool.folder = selector->record_index.names.folder =
        selector->test_record_index.names.folder = job->options->temp_dir;
    selector->digests =
        spill_buckets_open(job->options->temp_dir, memory_budget(options_of(selector)) / 8);
    return (selector->digests && test_paths_find(&selector->test_paths, job)) || fail_memory(err);
}

static decision side_decision(const struct whole_options *options, uint64_t hash)
{
    const double draw = options->side_count
                            ? (double)(random_draw(options->seed, DRAW_SPLIT, hash) >> 11) * 0x1p-53
                            : 0;
    decision side = 0;
    while (side + 1 < options->side_count && draw >= options->sides[side].bound)
        side++;
    return side << DECISION_SIDE_SHIFT;
}

/* A game is known by its positions, so that a copy of it lands on the same side. */
static bool end_game(struct selector *selector, struct error *err)
{
    const struct whole_options *options = options_of(selector);
    const size_t count = BUFFER_COUNT(&selector->game.decisions, decision);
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

static bool leave_game(struct selector *selector, struct error *err)
{
    return selector->game.decisions.size == 0 || end_game(selector, err);
}

static bool add_to_game(struct selector *selector, const struct input *input, bool is_unit,
                        const struct record_hash *record_hash, decision value, enum split_rank rank,
                        struct error *err)
{
    const bool goes_on = selector->game.decisions.size > 0 && input == selector->game.input &&
                         record_hash->game == selector->game.number && !record_hash->starts_game &&
                         BUFFER_COUNT(&selector->game.decisions, decision) < MAX_UNIT;
    if (!goes_on) {
        if (!leave_game(selector, err))
            return false;
        selector->game.number = record_hash->game;
        selector->game.input = input;
        selector->game.is_unit = is_unit;
        selector->game.input_digest = selector->game.whole_digest = (struct digest){0};
        selector->game.has_good = false;
        selector->game.rank = rank;
    }
    if (value & DECIDED_GOOD) {
        selector->game.input_digest = digest_join(selector->game.input_digest, record_hash->input);
        selector->game.whole_digest = digest_join(selector->game.whole_digest, record_hash->whole);
        selector->game.has_good = true;
    }
    value |= goes_on && is_unit ? DECIDED_FOLLOWS : 0;
    buffer_append(&selector->game.decisions, &value, sizeof value);
    return !selector->game.decisions.failed || fail_memory(err);
}

static bool add_single(struct selector *selector, const struct record_hash *record_hash,
                       decision flags, struct error *err)
{
    decision *value =
        leave_game(selector, err) ? decisions_extend(&selector->decisions, 1, err) : NULL;
    if (value)
        *value = flags | side_decision(options_of(selector), record_hash->game_hash
                                                                 ? record_hash->game_hash
                                                                 : record_hash->input.low);
    return value != NULL;
}

/* A picture has leaked into another split whatever its label, and a test split may have none. */
static bool ask_about(struct selector *selector, const struct record_hash *record_hash,
                      uint64_t ordinal, bool is_in_unit, bool is_in_test_set, enum split_rank rank,
                      struct error *err)
{
    const struct whole_options *options = options_of(selector);
    const bool dedupes = options->dedupe && !is_in_unit;
    const unsigned of_input = (options->against.size && !is_in_test_set ? DECIDED_LEAK : 0) |
                              (dedupes && record_hash->label ? DECIDED_CONFLICT : 0) |
                              (dedupes && record_hash->is_picture ? DECIDED_SPLIT_LEAK : 0) |
                              (dedupes && options->dedupe == DEDUPE_INPUTS ? DECIDED_DUPLICATE : 0);
    /* A record that is its input alone must not be taken for a repeat of that. */
    const struct digest whole = {~record_hash->whole.low, record_hash->whole.high};
    return (!of_input ||
            repeats_add(selector->digests, record_hash->input, ordinal,
                        of_input | rank << SPLIT_RANK_SHIFT, record_hash->label, err)) &&
           (!dedupes || options->dedupe != DEDUPE_RECORDS ||
            repeats_add(selector->digests, whole, ordinal,
                        DECIDED_DUPLICATE | rank << SPLIT_RANK_SHIFT, 0, err));
}

static void take_likeness(struct likeness *likeness, const struct record_hash *record_hash)
{
    if (record_hash->values == 0)
        return;
    if (likeness->records == 0 || record_hash->values < likeness->fewest_values)
        likeness->fewest_values = record_hash->values;
    likeness->most_values = (uint32_t)max_u64(likeness->most_values, record_hash->values);
    likeness->records++;
    likeness->with_fractions += record_hash->has_fractions;
}

/* `member` is a file below the folder that the input's path names, or NULL. */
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
                             struct record_hashes *record_hashes)
{
    const struct whole_options *options = options_of(selector);
    const bool has_names = (options->dedupe || options->against.size) &&
                           batch_locate(batch, input->format, 0, 0).member;
    const bool is_folder = input->bundle && !input->archive;
    bool is_other = is_of_other_set(selector, input, NULL);
    uint8_t *flags = buffer_reuse(&record_hashes->flags, batch->count);
    record_hashes->names.size = 0;
    for (size_t i = 0; flags && i < batch->count; i++) {
        const char *name = has_names ? batch_locate(batch, input->format, i, 0).member : NULL;
        if (has_names)
            buffer_append(&record_hashes->names, name ? name : "", name ? strlen(name) + 1 : 1);
        is_other = is_folder ? is_of_other_set(selector, input, name) : is_other;
        flags[i] = (uint8_t)((selection_keeps(selection, i) ? RECORD_IS_GOOD : 0) |
                             (is_other ? RECORD_IS_OF_OTHER_SET : 0));
    }
    record_hashes->first_record = batch->first_record;
    record_hashes->split = split_named(batch->split);
    return flags && !record_hashes->names.failed;
}

/* By its name, or else by the folder that the argument names or lies in. Folders above that one are
 * no part of the dataset, and may be called anything. */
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

static bool take_test_records(struct selector *selector, const struct record_hashes *record_hashes,
                              uint64_t first, struct error *err)
{
    const struct record_hash *hashes = BUFFER_ITEMS(&record_hashes->hashes, struct record_hash);
    bool going = true;
    for (size_t i = 0; going && i < record_hashes->flags.size; i++) {
        if (record_hashes->flags.data[i] != RECORD_IS_GOOD)
            continue;
        take_likeness(&selector->test_likeness, &hashes[i]);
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
                   const struct format *target, const struct record_hashes *record_hashes,
                   struct error *err)
{
    const bool is_test = selector->stage == SELECTOR_READS_TEST_SET;
    const bool keeps_games = target && target->traits.keeps_games;
    const struct record_hash *hashes = BUFFER_ITEMS(&record_hashes->hashes, struct record_hash);
    const size_t count = BUFFER_COUNT(&record_hashes->hashes, struct record_hash);
    struct record_index *record_index =
        is_test ? &selector->test_record_index : &selector->record_index;
    const uint64_t first = record_index->count;
    bool going = record_index_add(record_index, input, record_hashes->split.text,
                                  record_hashes->first_record, count, &record_hashes->names, err);
    if (is_test)
        return going && take_test_records(selector, record_hashes, first, err);
    const enum split_rank input_rank = record_hashes->split.text[0]
                                           ? split_rank(record_hashes->split.text)
                                       : selector->output == OUTPUT_IS_MIXED ? RANK_TRAINING
                                                                             : rank_of_input(input);
    for (size_t i = 0; going && i < count; i++) {
        const struct record_hash *record_hash = &hashes[i];
        const bool is_in_test_set = record_hashes->flags.data[i] & RECORD_IS_OF_OTHER_SET;
        const bool is_left_out =
            is_in_test_set &&
            !is_kept_apart(selector, input,
                           record_hash->split_rank ? record_hash->split_rank : input_rank);
        const bool is_good = record_hashes->flags.data[i] & RECORD_IS_GOOD && !is_left_out;
        const decision flags = is_good ? DECIDED_GOOD : is_left_out ? DECIDED_UNSAMPLED : 0;
        const bool is_in_game =
            record_hash->game >= 0 && (keeps_games || options_of(selector)->side_count);
        const enum split_rank rank = is_in_test_set            ? RANK_TEST
                                     : record_hash->split_rank ? record_hash->split_rank
                                                               : input_rank;
        if (is_good && !is_in_test_set)
            take_likeness(&selector->likeness, record_hash);
        going =
            (is_in_game ? add_to_game(selector, input, keeps_games, record_hash, flags, rank, err)
                        : add_single(selector, record_hash, flags, err)) &&
            (!is_good || ask_about(selector, record_hash, first + i, is_in_game && keeps_games,
                                   is_in_test_set, rank, err));
        selector->has_left_out_test_set |= is_left_out;
        selector->ranks |= 1U << rank;
        selector->records_outside_test_set += !is_in_test_set;
        selector->has_units |= is_in_game && keeps_games;
    }
    return going;
}

/* Openings always repeat, so a game has leaked only if all of it has. */
static void unify(void *context, decision *unit, size_t count)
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
    /* A leak in its first record has taken the place of the duplicate's origin. */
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

/* A black picture stays whole when it is normalized, and a table's row may be so by chance. */
static bool is_scaled(const struct likeness *one, const struct likeness *other)
{
    const uint32_t smallest_picture = 64;
    return one->fewest_values >= smallest_picture && one->with_fractions > one->records / 2 &&
           other->with_fractions == 0;
}

/* A test set that was resized or normalized would let everything pass. */
static bool could_have_leaked(const struct selector *selector, struct buffer *scoped_findings,
                              struct error *err)
{
    static const char cure[] = "compare the two as they were before any conversion changed them";
    const struct likeness *own = &selector->likeness, *test = &selector->test_likeness;
    if (own->records == 0 || test->records == 0)
        return true;
    if (is_scaled(own, test) || is_scaled(test, own))
        return fail(err,
                    "--against: the values of the %s are fractions, and those of the %s whole "
                    "numbers, so no leak could be found; %s",
                    own->with_fractions ? "data" : "test set",
                    own->with_fractions ? "test set" : "data", cure);
    if (own->fewest_values <= test->most_values && test->fewest_values <= own->most_values)
        return true;
    if (own->fewest_values == own->most_values && test->fewest_values == test->most_values)
        return fail(err,
                    "--against: a record has %s values in the data and %s in the test set, "
                    "so no leak could be found; %s",
                    grouped(own->most_values).text, grouped(test->most_values).text, cure);
    add_scoped_note(scoped_findings,
                    "No record of the test set has the size of one in the data, and a "
                    "resized copy is not found as a leak.");
    return true;
}

bool selector_decide(struct selector *selector, struct buffer *scoped_findings, struct error *err)
{
    const struct whole_options *options = options_of(selector);
    const size_t memory = memory_budget(options);
    if (selector->record_index.count > 0 && selector->records_outside_test_set == 0)
        return fail(
            err, "--against: every input is part of the test set, so there is nothing to compare; "
                 "--dedupe finds copies across the splits of one dataset");
    if (selector->has_left_out_test_set)
        add_scoped_note(scoped_findings,
                        "The test set lies among the inputs, and this output would mix it with "
                        "them, so its records are filtered out.");
    bool going =
        could_have_leaked(selector, scoped_findings, err) && leave_game(selector, err) &&
        decisions_seal(&selector->decisions, memory, err) &&
        repeats_find(selector->digests, selector->ranks, selector->job, &selector->decisions, err);
    spill_buckets_close(selector->digests);
    selector->digests = NULL;
    going =
        going && decisions_apply(&selector->decisions, memory, err) &&
        (!selector->has_units || decisions_edit_units(&selector->decisions, unify, NULL, err)) &&
        (!options->sample ||
         take_sample(&selector->decisions, selector->job->options,
                     selector->has_units ? "game" : "record", scoped_findings, err));
    selector->stage = SELECTOR_HAS_DECIDED;
    return going;
}

static bool refuse_change(const struct input *input, struct error *err)
{
    return fail(err, "%s: it changed between the two passes that these options need",
                input_title(input).text);
}

bool selector_read_decisions(const struct selector *selector, const struct input *input,
                             uint64_t before, size_t count, struct buffer *decisions,
                             struct error *err)
{
    const uint64_t first = record_index_start_of(&selector->record_index, input) + before;
    /* A guess at an input's batches may run past its records. */
    const uint64_t end = record_index_start_of(&selector->record_index, input + 1);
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
    return record_index_start_of(&selector->record_index, input) + count ==
               record_index_start_of(&selector->record_index, input + 1) ||
           refuse_change(input, err);
}

void selector_describe(const struct selector *selector, const struct input *input, decision value,
                       fault_set fault, struct buffer *out)
{
    const fault_set faults = faults_of_decision(value) & ~FAULT_LEFT_OUT;
    const bool is_in_test_set = fault == FAULT_LEAK && !(value & DECIDED_SPLIT_LEAK);
    const struct record_index *record_index =
        is_in_test_set ? &selector->test_record_index : &selector->record_index;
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
    if (faults < 2 * fault && decision_origin(value) < record_index->count)
        record_index_print(record_index, decision_origin(value), input, out);
    else
        buffer_print(out, "an earlier record");
}

void selector_free(struct selector *selector)
{
    record_index_free(&selector->record_index);
    record_index_free(&selector->test_record_index);
    test_paths_free(&selector->test_paths);
    buffer_free(&selector->game.decisions);
    decisions_free(&selector->decisions);
    spill_buckets_close(selector->digests);
}
