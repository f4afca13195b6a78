#include "src/output/shard_set.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/common/saved_state.h"
#include "formats/common/splits.h"
#include "formats/io/walk.h"
#include "formats/shards/writer.h"
#include "src/output/listing.h"
#include "src/output/partial_shards.h"

#define DEFAULT_SHARD_SIZE (256 * MIB)

struct split {
    struct shard_section first;
    char *folder;
    struct shard_writer *writer;
};

static size_t split_count(const struct shard_set *set)
{
    return BUFFER_COUNT(&set->splits, struct split);
}

static struct split *split_at(const struct shard_set *set, size_t index)
{
    return &BUFFER_ITEMS(&set->splits, struct split)[index];
}

static bool fail_to_write(const struct shard_set *set, struct error *err)
{
    return fail_errno(err, "%s: cannot write", set->staging->name);
}

static void attach_resume_log(struct shard_set *set, const struct split *split)
{
    partial_shards_hand_over(set->staging, &set->resume_log, path_last_part(split->folder),
                             split->writer, &set->job->stopped);
    set->taken_over[split_count(set) - 1] = shard_writer_records(split->writer);
    shard_writer_observe(split->writer, partial_shards_note, &set->resume_log);
}

static bool add_split(struct shard_set *set, const struct shard_section *section, struct error *err)
{
    const struct sv_options *options = set->job->options;
    const struct shard_limits limits = {
        options->shard_size      ? options->shard_size
        : options->shard_records ? UINT64_MAX
                                 : DEFAULT_SHARD_SIZE,
        options->shard_records ? options->shard_records : UINT64_MAX,
        set->expected_records ? set->expected_records
                              : DEFAULT_SHARD_SIZE / max_u64(section->size / section->count, 1)};
    if (options->shard_size && options->shard_size < smallest_shard(section->schema))
        return fail(err, "--shard-size must be at least %s bytes, for a header and one record",
                    grouped(smallest_shard(section->schema)).text);
    if (split_count(set) == MAX_SPLITS)
        return fail(err, "the records name more than %d splits", MAX_SPLITS);
    struct split *split = buffer_extend(&set->splits, sizeof *split);
    if (!split)
        return fail_memory(err);
    *split = (struct split){
        .first = *section,
        .folder = path_join(set->staging->payload, section->split[0] ? section->split : UNSPLIT)};
    split->writer = split->folder ? shard_writer_open(split->folder, set->staging->name,
                                                      section->schema, limits, set->job->tasks)
                                  : NULL;
    if (!split->writer)
        return fail_memory(err);
    if (mkdir(split->folder, 0777) != 0)
        return fail_to_write(set, err);
    if (set->resume_log.is_open)
        attach_resume_log(set, split);
    return true;
}

static bool add_section(struct shard_set *set, size_t index, const struct shard_section *section,
                        const uint8_t *columns, struct error *err)
{
    const struct item item = {.bytes = columns,
                              .size = section->size,
                              .lane = (unsigned)index,
                              .records = section->count,
                              .schema = section->schema};
    return set->job->options->whole.shuffles
               ? shuffler_add(&set->shuffler, item, false, err)
               : shard_writer_add(split_at(set, index)->writer, columns, section->count, err);
}

/* Inputs with several splits are refused, as mixing their test set into new sides is a leak. */
static bool move_to_side(struct shard_set *set, struct shard_section *section, unsigned side,
                         struct error *err)
{
    const struct dataset_options *options = &set->job->options->whole;
    if (options->side_count == 0)
        return true;
    if (split_count(set) > 0 && strcmp(section->split, set->source_split.text) != 0)
        return fail(err,
                    "--split: the inputs have splits of their own (%s and %s); give just the one "
                    "to be split",
                    set->source_split.text[0] ? set->source_split.text : UNSPLIT,
                    section->split[0] ? section->split : UNSPLIT);
    memcpy(set->source_split.text, section->split, sizeof section->split);
    memcpy(section->split, options->sides[side].name.text, sizeof section->split);
    return true;
}

static void switch_to_input(struct shard_set *set, const struct input *input)
{
    set->first_serial = input == set->input ? set->first_serial : set->next_serial;
    set->input = input;
}

bool shard_set_add(struct shard_set *set, const struct input *input, unsigned side,
                   const struct buffer *sections, struct error *err)
{
    struct shard_section section;
    switch_to_input(set, input);
    for (size_t at = 0; at < sections->size; at += sizeof section + section.size) {
        uint8_t *columns = sections->data + at + sizeof section;
        memcpy(&section, sections->data + at, sizeof section);
        const int64_t next =
            section.schema ? shard_section_renumber(&section, columns, set->first_serial) : 0;
        set->next_serial = next > set->next_serial ? next : set->next_serial;
        if (!move_to_side(set, &section, side, err))
            return false;
        size_t index = 0;
        while (index < split_count(set) &&
               strcmp(split_at(set, index)->first.split, section.split) != 0)
            index++;
        if (section.schema && index == split_count(set) && !add_split(set, &section, err))
            return false;
        if (!section.schema || section.schema != split_at(set, index)->first.schema)
            set->has_mixed_schemas = true;
        else if (!add_section(set, index, &section, columns, err))
            return false;
    }
    return true;
}

struct shard_position shard_set_position(const struct shard_set *set)
{
    struct shard_position position = {.next_serial = set->next_serial};
    for (size_t i = 0; i < split_count(set); i++)
        position.records[i] = *shard_writer_added(split_at(set, i)->writer);
    return position;
}

/* A split's count is 0 until its writer exists. So the batch that starts a split is never skipped,
 * and supplies the writer's schema. */
bool shard_set_has_reached(const struct shard_set *set, const struct shard_position *position)
{
    bool has_reached = true;
    for (size_t i = 0; i < MAX_SPLITS; i++)
        has_reached &= position->records[i] <= set->taken_over[i];
    return has_reached;
}

void shard_set_advance(struct shard_set *set, const struct input *input,
                       const struct shard_position *position)
{
    switch_to_input(set, input);
    set->next_serial = position->next_serial;
    for (size_t i = 0; i < split_count(set); i++)
        *shard_writer_added(split_at(set, i)->writer) = position->records[i];
}

bool shard_set_count_side(struct shard_set *set, const struct family *family, unsigned side,
                          const void *stats)
{
    set->family = family;
    if (!set->side_stats[side])
        set->side_stats[side] = calloc(1, family->stats->size);
    return set->side_stats[side] && stats_merge(family, set->side_stats[side], stats);
}

static bool take_item(void *context, struct item item, struct error *err)
{
    const struct shard_set *set = context;
    struct shard_writer *writer = split_at(set, item.lane)->writer;
    shard_writer_expect(writer, set->shuffler.lanes[item.lane].units);
    return shard_writer_add(writer, item.bytes, item.records, err);
}

static json_t *provenance_of(const struct shard_set *set, const struct split *split,
                             const struct input_list *inputs, const struct run_result *result)
{
    const struct dataset_options *options = &set->job->options->whole;
    json_t *provenance = provenance_to_json(set->job, inputs, result, split->first.split);
    if (split->first.split[0])
        json_put(&provenance, "split", json_string(split->first.split));
    for (size_t i = 0; i < options->side_count; i++) {
        if (set->side_stats[i] && strcmp(options->sides[i].name.text, split->first.split) == 0)
            json_put(&provenance, "stats",
                     json_pack("{so}", set->family->name,
                               set->family->stats->to_json(set->side_stats[i], &set->job->dataset,
                                                           NULL)));
    }
    return provenance;
}

/* Moves the files of a single split up into OUT, or lists those of one split among several. */
static bool place_files(const struct shard_set *set, const struct split *split,
                        struct buffer *listing)
{
    const bool is_lone = split_count(set) == 1;
    struct buffer names = {0};
    bool placed = list_folder(split->folder, &names);
    for (size_t i = 0; placed && i < strings_count(&names); i++) {
        char *from = path_join(split->folder, strings_get(&names, i));
        char *to = path_join(is_lone ? set->staging->payload : path_last_part(split->folder),
                             strings_get(&names, i));
        placed = from && to && (!is_lone || rename(from, to) == 0);
        if (placed && !is_lone)
            listing_add(listing, to);
        free(from);
        free(to);
    }
    strings_free(&names);
    return placed && (!is_lone || rmdir(split->folder) == 0);
}

bool shard_set_finish(struct shard_set *set, const struct input_list *inputs,
                      const struct run_result *result, struct buffer *listing, struct error *err)
{
    if (set->has_mixed_schemas)
        return fail(err,
                    "the records differ in their fields, or in what is a label, so they cannot "
                    "share shards; convert the inputs apart, or give --classes or --label");
    if (!shuffler_drain(&set->shuffler, take_item, set, err))
        return false;
    for (size_t i = 0; i < split_count(set); i++) {
        struct split *split = split_at(set, i);
        if (*shard_writer_added(split->writer) != shard_writer_records(split->writer))
            return fail(
                err,
                "--resume: the inputs give fewer records than they did; start again without it");
        json_t *provenance = provenance_of(set, split, inputs, result);
        if (!provenance)
            return fail_memory(err);
        const bool finished = shard_writer_finish(split->writer, provenance, err) &&
                              (place_files(set, split, listing) || fail_to_write(set, err));
        json_decref(provenance);
        if (!finished)
            return false;
    }
    return true;
}

void shard_set_close(struct shard_set *set)
{
    for (size_t i = 0; i < split_count(set); i++) {
        shard_writer_close(split_at(set, i)->writer);
        free(split_at(set, i)->folder);
    }
    for (size_t i = 0; set->family && i < MAX_SPLITS; i++)
        stats_free(set->family, set->side_stats[i]);
    shuffler_free(&set->shuffler);
    resume_log_close(&set->resume_log);
    buffer_free(&set->splits);
}
