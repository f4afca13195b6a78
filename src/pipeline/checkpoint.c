#include "src/pipeline/checkpoint.h"

#include "base/digest.h"

/* Each set of statistics follows, as a 64-bit size and then its bytes, padded to whole words. */
struct checkpoint {
    struct counts counts;
    uint64_t has_output, stats_count;
    struct shard_position position;
    uint64_t side_records[MAX_SPLITS];
};

uint64_t checkpoint_key(const struct run *run, const struct input *input, uint64_t ordinal,
                        const struct batch *batch)
{
    /* Skipped files may appear or vanish between runs, so the serial replaces the input's index. */
    const uint64_t facts[] = {input->serial,       ordinal,       batch->is_speculative,
                              batch->first_record, batch->offset, batch->count,
                              batch->stored_bytes};
    return run->outputs.destination.shards.resume_log.is_open
               ? digest_of(facts, sizeof facts, 0).low
               : 0;
}

static size_t in_words(size_t size)
{
    return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

/* Statistics without pointers are copied as bytes, which is far faster than JSON. */
static void add_stats(struct buffer *out, const struct family *family, const void *stats)
{
    json_t *saved = family->stats->free ? stats_save(family, stats) : NULL;
    char *text = saved ? json_to_text(saved, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    const uint64_t size = text ? strlen(text) : family->stats->size;
    out->failed |= family->stats->free && !text;
    buffer_append(out, &size, sizeof size);
    buffer_append(out, text ? text : stats, size);
    buffer_append(out, &(uint64_t){0}, in_words(size) - size);
    free(text);
    json_decref(saved);
}

static bool take_stats(const struct buffer *value, size_t *at, const struct family *family,
                       void *zeros)
{
    const uint64_t size = value->size > *at ? load_le64(value->data + *at) : UINT64_MAX;
    if (size >= value->size - *at || in_words(size) >= value->size - *at)
        return false;
    const char *bytes = (const char *)value->data + *at + sizeof size;
    *at += sizeof size + in_words(size);
    if (!family->stats->free)
        return size == family->stats->size && memcpy(zeros, bytes, size);
    json_t *saved = json_loadb(bytes, size, JSON_DECODE_ANY, NULL);
    const bool is_loaded = saved && stats_load(family, zeros, saved);
    json_decref(saved);
    return is_loaded;
}

static bool take_all_stats(const struct buffer *value, const struct family *family,
                           struct batch_result *result)
{
    const struct checkpoint *checkpoint = BUFFER_ITEMS(value, struct checkpoint);
    size_t at = sizeof *checkpoint;
    result->stats.size = 0;
    for (size_t i = 0; i < checkpoint->stats_count; i++) {
        void *stats =
            buffer_extend(i == 0 ? &result->stats : &result->side_stats, family->stats->size);
        if (!stats)
            return false;
        result->family = family;
        if (!take_stats(value, &at, family, memset(stats, 0, family->stats->size)))
            return false;
    }
    return true;
}

/* These options write their files afresh, and a checkpoint holds only counts of findings. */
static bool needs_messages(const struct sv_options *options, const struct counts *counts)
{
    return (options->findings || options->rejects || options_want_page(options)) &&
           !all_zero((const uint8_t *)counts->rules, sizeof counts->rules);
}

bool checkpoint_restore(const struct run *run, const struct input_result *input_result,
                        struct batch *batch, struct batch_result *result)
{
    const struct shard_set *set = &run->outputs.destination.shards;
    if (set->resume_log.index.size == 0 || !input_result->input->format || batch->damage.records)
        return false;
    batch_result_reset(result);
    struct buffer *value = &result->output;
    if (!resume_log_get(&set->resume_log, result->key, value) ||
        value->size < sizeof(struct checkpoint))
        return false;
    const struct checkpoint *checkpoint = BUFFER_ITEMS(value, struct checkpoint);
    if (!shard_set_has_reached(set, &checkpoint->position) ||
        needs_messages(run->job.options, &checkpoint->counts) ||
        !take_all_stats(value, input_result->input->format->family, result))
        return false;
    result->results.counts = checkpoint->counts;
    result->is_restored = true;
    batch->count = checkpoint->counts.records;
    value->size = checkpoint->has_output ? sizeof *checkpoint : 0;
    return true;
}

void checkpoint_commit(struct run *run, const struct input *input,
                       const struct batch_result *result)
{
    struct destination *destination = &run->outputs.destination;
    const struct checkpoint *checkpoint = BUFFER_ITEMS(&result->output, struct checkpoint);
    if (result->output.size == 0)
        return;
    shard_set_advance(&destination->shards, input, &checkpoint->position);
    memcpy(destination->side_records, checkpoint->side_records, sizeof checkpoint->side_records);
}

bool checkpoint_prepare(const struct run *run, struct batch_result *result)
{
    const struct family *family = result->family;
    struct buffer *value = &result->checkpoint;
    value->size = 0;
    /* Shuffled records wait in temporary files, which are lost when the run is killed. */
    if (!result->key || result->is_restored || result->is_discarded || !family ||
        run->job.options->whole.shuffles)
        return true;
    const struct checkpoint checkpoint = {.counts = result->results.counts,
                                          .has_output = result->output.size > 0,
                                          .stats_count =
                                              1 + result->side_stats.size / family->stats->size};
    buffer_append(value, &checkpoint, sizeof checkpoint);
    add_stats(value, family, result->stats.data);
    for (size_t at = 0; at < result->side_stats.size; at += family->stats->size)
        add_stats(value, family, result->side_stats.data + at);
    return !value->failed;
}

bool checkpoint_save(struct run *run, const struct batch_result *result, struct error *err)
{
    struct destination *destination = &run->outputs.destination;
    struct shard_set *set = &destination->shards;
    struct checkpoint *checkpoint = BUFFER_ITEMS(&result->checkpoint, struct checkpoint);
    if (result->checkpoint.size == 0 || set->has_mixed_schemas)
        return true;
    if (checkpoint->has_output) {
        checkpoint->position = shard_set_position(set);
        memcpy(checkpoint->side_records, destination->side_records,
               sizeof checkpoint->side_records);
    }
    return resume_log_put_later(&set->resume_log, result->key, &result->checkpoint) ||
           fail_errno(err, "%s: cannot write", destination->stagings->name);
}
