#include "src/dataset/selector.h"

#include "base/files.h"
#include "base/text.h"
#include "src/dataset/repeats.h"

static const struct dataset_options *options_of(const struct selector *selector)
{
    return &selector->job->options->whole;
}

/* The task for the middle of one batch. */
struct intake_task {
    struct intake intake;
    struct hashed_batch batch;
    size_t first, end;
};

static bool take_middle(const void *owner, void *opaque, struct error *err)
{
    (void)owner;
    struct intake_task *task = opaque;
    return intake_take(&task->intake, &task->batch, task->first, task->end, err) &&
           intake_flush(&task->intake, err);
}

static bool add_totals(void *owner, void *task, struct error *err)
{
    (void)err;
    intake_totals_add(&((struct selector *)owner)->intake.totals,
                      &((struct intake_task *)task)->intake.totals);
    return true;
}

static void free_intake_task(void *task)
{
    buffer_free(&((struct intake_task *)task)->intake.decisions);
}

static struct intake intake_for(const struct selector *selector, size_t part)
{
    return (struct intake){.options = options_of(selector),
                           .stored = &selector->decisions,
                           .digests = &selector->digests->parts[part],
                           .near_keys =
                               selector->near.keys ? &selector->near.keys->parts[part] : NULL};
}

bool selector_begin(struct selector *selector, const struct job *job, struct error *err)
{
    static const struct task_ops ops = {sizeof(struct intake_task), take_middle, add_totals,
                                        free_intake_task};
    const size_t memory = memory_budget(&job->options->whole);
    selector->job = job;
    selector->decisions.spool.folder = selector->index.names.folder =
        selector->test_index.names.folder = job->options->temp_dir;
    selector->intakes =
        task_queue_of(job->tasks, &ops, selector, spill_task_count(job->tasks, memory));
    selector->digests =
        spill_buckets_open(job->options->temp_dir, memory / 8, selector->intakes.capacity + 1);
    selector->near.looks[0].folder = selector->near.looks[1].folder = job->options->temp_dir;
    if (job->options->whole.matches_near)
        selector->near.keys =
            spill_buckets_open(job->options->temp_dir, memory / 8, selector->intakes.capacity + 1);
    if (!selector->digests || (job->options->whole.matches_near && !selector->near.keys))
        return fail_memory(err);
    selector->intake = intake_for(selector, selector->intakes.capacity);
    return test_paths_find(&selector->test_paths, job) || fail_memory(err);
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

static unsigned min_rank_kept_apart(const struct selector *selector, const struct input *input)
{
    if (selector->output == OUTPUT_KEEPS_FILES)
        return RANK_UNKNOWN;
    const bool keeps_splits =
        selector->output == OUTPUT_KEEPS_SPLITS && !input->format->family->positions;
    return (keeps_splits ? RANK_TRAINING : RANK_TEST) + 1;
}

static bool submit_middle(struct selector *selector, const struct hashed_batch *batch, size_t first,
                          size_t end, struct error *err)
{
    struct intake_task *task = task_queue_next(&selector->intakes, err);
    if (!task)
        return false;
    const struct buffer decisions = task->intake.decisions;
    *task = (struct intake_task){intake_for(selector, task_queue_next_index(&selector->intakes)),
                                 *batch, first, end};
    task->intake.decisions = decisions;
    return task_queue_submit(&selector->intakes, err);
}

bool selector_take(struct selector *selector, const struct input *input,
                   const struct format *target, const struct record_hashes *hashed,
                   struct error *err)
{
    const size_t min_task_records = 256;
    const bool is_test = selector->stage == SELECTOR_READS_TEST_SET;
    const size_t count = BUFFER_COUNT(&hashed->hashes, struct record_hash);
    struct record_index *index = is_test ? &selector->test_index : &selector->index;
    struct intake *intake = &selector->intake;
    const struct hashed_batch batch = {
        .input = input,
        .hashes = BUFFER_ITEMS(&hashed->hashes, struct record_hash),
        .looks = hashed->looks.size > 0 ? BUFFER_ITEMS(&hashed->looks, struct record_look) : NULL,
        .flags = hashed->flags.data,
        .first_ordinal = index->count,
        .is_test_set = is_test,
        .keeps_games = target && target->traits.keeps_games,
        .rank = hashed->split.text[0]                 ? split_rank(hashed->split.text)
                : selector->output == OUTPUT_IS_MIXED ? RANK_TRAINING
                                                      : rank_of_input(input),
        .min_rank_kept_apart = min_rank_kept_apart(selector, input)};
    if (!record_index_add(index, input, hashed->split.text, hashed->first_record, count,
                          &hashed->names, err) ||
        (selector->near.keys &&
         !near_copies_store(&selector->near, is_test, batch.looks, count, err)) ||
        (!is_test && !decisions_extend(&selector->decisions, count, err)))
        return false;
    size_t first = 0, end = count;
    while (first < end && !intake_can_cut_at(intake, &batch, count, first))
        first++;
    while (first < end && !intake_can_cut_at(intake, &batch, count, end))
        end--;
    if (end - first < min_task_records)
        return intake_take(intake, &batch, 0, count, err);
    return intake_take(intake, &batch, 0, first, err) && intake_flush(intake, err) &&
           submit_middle(selector, &batch, first, end, err) &&
           intake_take(intake, &batch, end, count, err);
}

bool selector_end_pass(struct selector *selector, struct error *err)
{
    return task_queue_drain(&selector->intakes, err) && intake_flush(&selector->intake, err);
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
    const struct value_profile *own = &selector->intake.totals.profile,
                               *test = &selector->intake.totals.test_profile;
    if (own->records == 0 || test->records == 0)
        return true;
    if (is_scaled(own, test) || is_scaled(test, own))
        return fail(err,
                    "--against: the values of the %s are fractions, and those of the %s whole "
                    "numbers, so no leak could be found; %s",
                    own->with_fractions ? "data" : "test set",
                    own->with_fractions ? "test set" : "data", cure);
    if (selector->near.keys ||
        (own->min_values <= test->max_values && test->min_values <= own->max_values))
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
    if (!selector_end_pass(selector, err))
        return false;
    if (selector->index.count > 0 && selector->intake.totals.records_outside_test_set == 0)
        return fail(
            err, "--against: every input is part of the test set, so there is nothing to compare; "
                 "--dedupe finds copies across the splits of one dataset");
    if (selector->intake.totals.has_left_out_test_set)
        add_note(notices, "The test set lies among the inputs, and this output would mix it with "
                          "them, so its records are filtered out.");
    if (options->matches_near && !selector->intake.totals.has_looks &&
        selector->intake.totals.profile.records > 0)
        return fail(err, "--near has nothing to act on: the data has no pictures");
    bool going = check_comparable(selector, notices, err) &&
                 decisions_seal(&selector->decisions, selector->job, err) &&
                 repeats_find(selector->digests, selector->job, &selector->decisions, err);
    spill_buckets_close(selector->digests);
    selector->digests = NULL;
    going = going && (!selector->near.keys ||
                      near_copies_find(&selector->near, selector->job, &selector->decisions, err));
    near_copies_free(&selector->near);
    going = going && decisions_apply(&selector->decisions, selector->job, err) &&
            (!selector->intake.totals.has_units ||
             decisions_edit_units(&selector->decisions, unify_game, NULL, err)) &&
            (!options->sample ||
             take_sample(&selector->decisions, selector->job->options,
                         selector->intake.totals.has_units ? "game" : "record", notices, err));
    selector->stage = SELECTOR_HAS_DECIDED;
    return going;
}

bool selector_read_decisions(const struct selector *selector, const struct input *input,
                             uint64_t before, size_t count, struct buffer *decisions,
                             struct error *err)
{
    const uint64_t first = selector_ordinal(selector, input, before);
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

struct origin selector_describe(const struct selector *selector, const struct input *input,
                                decision value, fault_set fault, struct buffer *out)
{
    const fault_set faults = faults_of_decision(value) & ~FAULT_LEFT_OUT;
    const bool is_in_test_set = fault == FAULT_LEAK && !(value & DECIDED_SPLIT_LEAK);
    const struct record_index *index = is_in_test_set ? &selector->test_index : &selector->index;
    const struct origin origin = {faults / 2 < fault && decision_origin(value) < index->count,
                                  is_in_test_set, decision_origin(value)};
    if (value & DECIDED_NEAR && fault >= FAULT_LEAK)
        buffer_printf(out, "its image looks like that of %s",
                      fault == FAULT_LEAK && !is_in_test_set ? "another split's " : "");
    else if (fault == FAULT_LEAK && !is_in_test_set)
        buffer_print(out, selector->intake.totals.has_units
                              ? "its game is also in another split, starting at "
                              : "it is also in another split, as ");
    else
        buffer_print(
            out, is_in_test_set            ? "its position or image is also that of "
                 : fault == FAULT_CONFLICT ? "it has the same image, and another label, as "
                 : selector->intake.totals.has_units ? "its game repeats the one that starts at "
                 : options_of(selector)->dedupe == DEDUPE_INPUTS
                     ? "its position or image is that of "
                     : "it repeats ");
    if (origin.is_known)
        record_index_print(index, origin.ordinal, input, out);
    else
        buffer_print(out, "an earlier record");
    return origin;
}

void selector_free(struct selector *selector)
{
    record_index_free(&selector->index);
    record_index_free(&selector->test_index);
    near_copies_free(&selector->near);
    copy_sums_free(&selector->sums);
    test_paths_free(&selector->test_paths);
    task_queue_close(&selector->intakes);
    buffer_free(&selector->intake.decisions);
    decisions_free(&selector->decisions);
    spill_buckets_close(selector->digests);
}
