#include "src/dataset/selector.h"

#include "base/files.h"
#include "base/text.h"
#include "src/dataset/repeats.h"
#include "src/dataset/sampling.h"

static const struct whole_options *options_of(const struct curator *curator)
{
    return &curator->job->options->whole;
}

bool curator_begin(struct curator *curator, const struct job *job, struct error *err)
{
    curator->job = job;
    curator->marks.spool.folder = curator->roll.names.folder = curator->test_roll.names.folder =
        job->options->temp_dir;
    curator->digests = piles_open(job->options->temp_dir, memory_budget(options_of(curator)) / 8);
    return (curator->digests && test_paths_find(&curator->test_paths, job)) || fail_memory(err);
}

static mark side_mark(const struct whole_options *options, uint64_t hash)
{
    const double draw = options->side_count
                            ? (double)(random_draw(options->seed, DRAW_SPLIT, hash) >> 11) * 0x1p-53
                            : 0;
    mark side = 0;
    while (side + 1 < options->side_count && draw >= options->sides[side].bound)
        side++;
    return side << MARK_SIDE_SHIFT;
}

/* A game is known by its positions, so that a copy of it lands on the same side. */
static bool end_game(struct curator *curator, struct error *err)
{
    const struct whole_options *options = options_of(curator);
    const size_t count = BUFFER_COUNT(&curator->game.marks, mark);
    const uint64_t first = curator->marks.count;
    mark *marks = marks_extend(&curator->marks, count, err);
    const mark side = side_mark(options, curator->game.input_digest.low);
    for (size_t i = 0; marks && i < count; i++)
        marks[i] = BUFFER_ITEMS(&curator->game.marks, mark)[i] | side;
    curator->game.marks.size = 0;
    return marks &&
           (!options->dedupe || !curator->game.is_unit || !curator->game.has_good ||
            repeats_add(curator->digests,
                        options->dedupe == DEDUPE_INPUTS ? curator->game.input_digest
                                                         : curator->game.whole_digest,
                        first, MARK_DUPLICATE | curator->game.rank << SPLIT_RANK_SHIFT, 0, err));
}

static bool leave_game(struct curator *curator, struct error *err)
{
    return curator->game.marks.size == 0 || end_game(curator, err);
}

static bool add_to_game(struct curator *curator, const struct input *input, bool is_unit,
                        const struct identity *identity, bool is_good, enum split_rank rank,
                        struct error *err)
{
    const bool goes_on = curator->game.marks.size > 0 && input == curator->game.input &&
                         identity->game == curator->game.number && !identity->starts_game &&
                         BUFFER_COUNT(&curator->game.marks, mark) < LONGEST_UNIT;
    if (!goes_on) {
        if (!leave_game(curator, err))
            return false;
        curator->game.number = identity->game;
        curator->game.input = input;
        curator->game.is_unit = is_unit;
        curator->game.input_digest = curator->game.whole_digest = (struct digest){0};
        curator->game.has_good = false;
        curator->game.rank = rank;
    }
    if (is_good) {
        curator->game.input_digest = digest_join(curator->game.input_digest, identity->input);
        curator->game.whole_digest = digest_join(curator->game.whole_digest, identity->whole);
        curator->game.has_good = true;
    }
    const mark value = (is_good ? MARK_GOOD : 0) | (goes_on && is_unit ? MARK_FOLLOWS : 0);
    buffer_append(&curator->game.marks, &value, sizeof value);
    return !curator->game.marks.failed || fail_memory(err);
}

static bool add_single(struct curator *curator, const struct identity *identity, bool is_good,
                       struct error *err)
{
    mark *value = leave_game(curator, err) ? marks_extend(&curator->marks, 1, err) : NULL;
    if (value)
        *value = (is_good ? MARK_GOOD : 0) |
                 side_mark(options_of(curator),
                           identity->game_hash ? identity->game_hash : identity->input.low);
    return value != NULL;
}

/* A picture has leaked into another split whatever its label, and a test split may have none. */
static bool ask_about(struct curator *curator, const struct identity *identity, uint64_t ordinal,
                      bool is_in_unit, bool is_in_test_set, enum split_rank rank, struct error *err)
{
    const struct whole_options *options = options_of(curator);
    const bool dedupes = options->dedupe && !is_in_unit;
    const unsigned of_input = (options->against.size && !is_in_test_set ? MARK_LEAK : 0) |
                              (dedupes && identity->label ? MARK_CONFLICT : 0) |
                              (dedupes && identity->is_picture ? MARK_SPLIT_LEAK : 0) |
                              (dedupes && options->dedupe == DEDUPE_INPUTS ? MARK_DUPLICATE : 0);
    /* A record that is its input alone must not be taken for a repeat of that. */
    const struct digest whole = {~identity->whole.low, identity->whole.high};
    return (!of_input || repeats_add(curator->digests, identity->input, ordinal,
                                     of_input | rank << SPLIT_RANK_SHIFT, identity->label, err)) &&
           (!dedupes || options->dedupe != DEDUPE_RECORDS ||
            repeats_add(curator->digests, whole, ordinal, MARK_DUPLICATE | rank << SPLIT_RANK_SHIFT,
                        0, err));
}

static void take_likeness(struct likeness *likeness, const struct identity *identity)
{
    if (identity->values == 0)
        return;
    if (likeness->records == 0 || identity->values < likeness->fewest_values)
        likeness->fewest_values = identity->values;
    likeness->most_values = (uint32_t)max_u64(likeness->most_values, identity->values);
    likeness->records++;
    likeness->with_fractions += identity->has_fractions;
}

/* `member` is a file below the folder that the input's path names, or NULL. */
static bool is_of_other_set(const struct curator *curator, const struct input *input,
                            const char *member)
{
    if (!test_paths_overlap(&curator->test_paths))
        return false;
    char *joined = member ? path_join(input->path, member) : NULL;
    const enum file_owner owner =
        test_paths_owner(&curator->test_paths, joined ? joined : input->path);
    free(joined);
    return owner == (curator->stage == CURATOR_READS_TEST_SET ? OWNER_DATA : OWNER_TEST_SET);
}

bool curator_describe_batch(const struct curator *curator, const struct input *input,
                            const struct batch *batch, const struct selection *selection,
                            struct sightings *sightings)
{
    const struct whole_options *options = options_of(curator);
    const bool has_names = (options->dedupe || options->against.size) &&
                           batch_locate(batch, input->format, 0, 0).member;
    const bool is_folder = input->bundle && !input->archive;
    bool is_other = is_of_other_set(curator, input, NULL);
    uint8_t *flags = buffer_reuse(&sightings->flags, batch->count);
    sightings->names.size = 0;
    for (size_t i = 0; flags && i < batch->count; i++) {
        const char *name = has_names ? batch_locate(batch, input->format, i, 0).member : NULL;
        if (has_names)
            buffer_append(&sightings->names, name ? name : "", name ? strlen(name) + 1 : 1);
        is_other = is_folder ? is_of_other_set(curator, input, name) : is_other;
        flags[i] = (uint8_t)((selection_keeps(selection, i) ? RECORD_IS_GOOD : 0) |
                             (is_other ? RECORD_IS_OF_OTHER_SET : 0));
    }
    sightings->first_record = batch->first_record;
    sightings->split = split_named(batch->split);
    return flags && !sightings->names.failed;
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

static bool take_test_records(struct curator *curator, const struct sightings *sightings,
                              uint64_t first, struct error *err)
{
    const struct identity *identities = BUFFER_ITEMS(&sightings->identities, struct identity);
    bool going = true;
    for (size_t i = 0; going && i < sightings->flags.size; i++) {
        if (sightings->flags.data[i] != RECORD_IS_GOOD)
            continue;
        take_likeness(&curator->test_likeness, &identities[i]);
        curator->test_records++;
        going = repeats_add(curator->digests, identities[i].input, first + i, IN_TEST_SET, 0, err);
    }
    return going;
}

bool curator_take(struct curator *curator, const struct input *input, const struct format *target,
                  const struct sightings *sightings, struct error *err)
{
    const bool is_test = curator->stage == CURATOR_READS_TEST_SET;
    const bool keeps_games = target && target->traits.keeps_games;
    const struct identity *identities = BUFFER_ITEMS(&sightings->identities, struct identity);
    const size_t count = BUFFER_COUNT(&sightings->identities, struct identity);
    struct roll *roll = is_test ? &curator->test_roll : &curator->roll;
    const uint64_t first = roll->count;
    bool going = roll_add(roll, input, sightings->split.text, sightings->first_record, count,
                          &sightings->names, err);
    if (is_test)
        return going && take_test_records(curator, sightings, first, err);
    const enum split_rank input_rank = sightings->split.text[0] ? split_rank(sightings->split.text)
                                       : curator->joins_inputs  ? RANK_TRAINING
                                                                : rank_of_input(input);
    for (size_t i = 0; going && i < count; i++) {
        const struct identity *identity = &identities[i];
        const bool is_good = sightings->flags.data[i] & RECORD_IS_GOOD;
        const bool is_in_test_set = sightings->flags.data[i] & RECORD_IS_OF_OTHER_SET;
        const bool is_in_game =
            identity->game >= 0 && (keeps_games || options_of(curator)->side_count);
        const enum split_rank rank = is_in_test_set         ? RANK_TEST
                                     : identity->split_rank ? identity->split_rank
                                                            : input_rank;
        if (is_good && !is_in_test_set)
            take_likeness(&curator->likeness, identity);
        going = (is_in_game ? add_to_game(curator, input, keeps_games, identity, is_good, rank, err)
                            : add_single(curator, identity, is_good, err)) &&
                (!is_good || ask_about(curator, identity, first + i, is_in_game && keeps_games,
                                       is_in_test_set, rank, err));
        curator->ranks |= 1U << rank;
        curator->records_outside_test_set += !is_in_test_set;
        curator->has_units |= is_in_game && keeps_games;
    }
    return going;
}

/* Openings always repeat, so a game has leaked only if all of it has. */
static void unify(void *context, mark *unit, size_t count)
{
    (void)context;
    const mark details = ((mark)1 << MARK_ORIGIN_SHIFT) - 1;
    const mark duplicate = unit[0] & MARK_DUPLICATE;
    const mark first = unit[0];
    if (first & MARK_SPLIT_LEAK) {
        for (size_t i = 0; i < count; i++) {
            unit[i] = (unit[i] & details & ~(mark)(MARK_LEAK | MARK_SPLIT_LEAK)) |
                      (unit[i] & MARK_GOOD ? (first & ~details) | MARK_LEAK | MARK_SPLIT_LEAK : 0);
        }
        return;
    }
    bool has_leaked = true;
    for (size_t i = 0; i < count; i++)
        has_leaked &= !(unit[i] & MARK_GOOD) || unit[i] & MARK_LEAK;
    /* A leak in its first record has taken the place of the duplicate's origin. */
    const mark origin = unit[0] & MARK_LEAK ? ~details : unit[0] & ~details;
    for (size_t i = 0; i < count; i++) {
        if (!(unit[i] & MARK_GOOD))
            unit[i] &= ~duplicate;
        else
            unit[i] = has_leaked ? unit[i] | duplicate
                                 : (unit[i] & details & ~(mark)MARK_LEAK) | duplicate | origin;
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
static bool could_have_leaked(const struct curator *curator, struct buffer *remarks,
                              struct error *err)
{
    static const char cure[] = "compare the two as they were before any conversion changed them";
    const struct likeness *own = &curator->likeness, *test = &curator->test_likeness;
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
    remark_note(remarks, "No record of the test set has the size of one in the data, and a "
                         "resized copy is not found as a leak.");
    return true;
}

bool curator_decide(struct curator *curator, struct buffer *remarks, struct error *err)
{
    const struct whole_options *options = options_of(curator);
    const size_t memory = memory_budget(options);
    if (curator->roll.count > 0 && curator->records_outside_test_set == 0)
        return fail(
            err, "--against: every input is part of the test set, so there is nothing to compare; "
                 "--dedupe finds copies across the splits of one dataset");
    bool going = could_have_leaked(curator, remarks, err) && leave_game(curator, err) &&
                 marks_seal(&curator->marks, memory, err) &&
                 repeats_find(curator->digests, curator->ranks, curator->job, &curator->marks, err);
    piles_close(curator->digests);
    curator->digests = NULL;
    going = going && marks_apply(&curator->marks, memory, err) &&
            (!curator->has_units || marks_edit_units(&curator->marks, unify, NULL, err)) &&
            (!options->sample || take_sample(&curator->marks, curator->job->options,
                                             curator->has_units ? "game" : "record", remarks, err));
    curator->stage = CURATOR_HAS_DECIDED;
    return going;
}

static bool refuse_change(const struct input *input, struct error *err)
{
    return fail(err, "%s: it changed between the two passes that these options need",
                input_title(input).text);
}

bool curator_read_marks(const struct curator *curator, const struct input *input, uint64_t before,
                        size_t count, struct buffer *marks, struct error *err)
{
    const uint64_t first = roll_start_of(&curator->roll, input) + before;
    /* A guess at an input's batches may run past its records. */
    const uint64_t end = roll_start_of(&curator->roll, input + 1);
    const size_t known = first < end ? min_u64(count, end - first) : 0;
    mark *room = buffer_reuse(marks, count * sizeof *room);
    if (!room)
        return fail_memory(err);
    memset(room + known, 0, (count - known) * sizeof *room);
    return marks_read(&curator->marks, first, known, room, err);
}

bool curator_confirm(const struct curator *curator, const struct input *input, uint64_t count,
                     struct error *err)
{
    return roll_start_of(&curator->roll, input) + count ==
               roll_start_of(&curator->roll, input + 1) ||
           refuse_change(input, err);
}

void curator_describe(const struct curator *curator, const struct input *input, mark value,
                      fault_set fault, struct buffer *out)
{
    const fault_set faults = faults_of_mark(value) & ~FAULT_LEFT_OUT;
    const bool is_in_test_set = fault == FAULT_LEAK && !(value & MARK_SPLIT_LEAK);
    const struct roll *roll = is_in_test_set ? &curator->test_roll : &curator->roll;
    if (fault == FAULT_LEAK && !is_in_test_set)
        buffer_print(out, curator->has_units ? "its game is also in another split, starting at "
                                             : "it is also in another split, as ");
    else
        buffer_print(out, is_in_test_set ? "its position or image is also that of "
                          : fault == FAULT_CONFLICT
                              ? "it has the same image, and another label, as "
                          : curator->has_units ? "its game repeats the one that starts at "
                          : options_of(curator)->dedupe == DEDUPE_INPUTS
                              ? "its position or image is that of "
                              : "it repeats ");
    if (faults < 2 * fault && mark_origin(value) < roll->count)
        roll_print(roll, mark_origin(value), input, out);
    else
        buffer_print(out, "an earlier record");
}

void curator_free(struct curator *curator)
{
    roll_free(&curator->roll);
    roll_free(&curator->test_roll);
    test_paths_free(&curator->test_paths);
    buffer_free(&curator->game.marks);
    marks_free(&curator->marks);
    piles_close(curator->digests);
}
