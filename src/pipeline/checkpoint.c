#include "src/pipeline/checkpoint.h"

#include "base/digest.h"

/* After it comes each set of statistics: its size in a word, and then its bytes in whole words. */
struct checkpoint {
    struct counts counts;
    uint64_t has_output, stats_count;
    struct shard_position position;
    uint64_t side_records[MAX_SPLITS];
};

uint64_t checkpoint_key(const struct run *run, const struct input *input, uint64_t ordinal,
                        const struct batch *batch)
{
    /* Skipped files may come and go, so an input's index would not do. */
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

/* Statistics that own no memory are copied, which is far quicker. */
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
                           struct batch_result *batch_result)
{
    const struct checkpoint *checkpoint = BUFFER_ITEMS(value, struct checkpoint);
    size_t at = sizeof *checkpoint;
    batch_result->stats.size = 0;
    for (size_t i = 0; i < checkpoint->stats_count; i++) {
        void *stats = buffer_extend(i == 0 ? &batch_result->stats : &batch_result->side_stats,
                                    family->stats->size);
        if (!stats)
            return false;
        batch_result->family = family;
        if (!take_stats(value, &at, family, memset(stats, 0, family->stats->size)))
            return false;
    }
    return true;
}

/* The earlier run may not have had these options, and their files are written anew. */
static bool is_needed_in_words(const struct sv_options *options, const struct counts *counts)
{
    return (options->findings || options->rejects || options->html) &&
           !all_zero((const uint8_t *)counts->rules, sizeof counts->rules);
}

bool checkpoint_restore(const struct run *run, const struct input_result *input_result,
                        struct batch *batch, struct batch_result *batch_result)
{
    const struct shard_set *set = &run->outputs.destination.shards;
    if (set->resume_log.index.size == 0 || !input_result->input->format || batch->damage.records)
        return false;
    batch_result_reset(batch_result);
    struct buffer *value = &batch_result->output;
    if (!resume_log_get(&set->resume_log, batch_result->key, value) ||
        value->size < sizeof(struct checkpoint))
        return false;
    const struct checkpoint *checkpoint = BUFFER_ITEMS(value, struct checkpoint);
    if (!shard_set_has_reached(set, &checkpoint->position) ||
        is_needed_in_words(run->job.options, &checkpoint->counts) ||
        !take_all_stats(value, input_result->input->format->family, batch_result))
        return false;
    batch_result->results.counts = checkpoint->counts;
    batch_result->is_restored = true;
    batch->count = checkpoint->counts.records;
    value->size = checkpoint->has_output ? sizeof *checkpoint : 0;
    return true;
}

void checkpoint_commit(struct run *run, const struct input *input,
                       const struct batch_result *batch_result)
{
    struct destination *destination = &run->outputs.destination;
    const struct checkpoint *checkpoint = BUFFER_ITEMS(&batch_result->output, struct checkpoint);
    if (batch_result->output.size == 0)
        return;
    shard_set_advance(&destination->shards, input, &checkpoint->position);
    memcpy(destination->side_records, checkpoint->side_records, sizeof checkpoint->side_records);
}

bool checkpoint_save(struct run *run, const struct batch_result *batch_result, struct error *err)
{
    struct destination *destination = &run->outputs.destination;
    struct shard_set *set = &destination->shards;
    const struct family *family = batch_result->family;
    /* A shuffle's records wait in temporary files, which die with the run. */
    if (!set->resume_log.is_open || set->has_misfits || run->job.options->whole.shuffles || !family)
        return true;
    struct checkpoint checkpoint = {batch_result->results.counts, batch_result->output.size > 0,
                                    .stats_count =
                                        1 + batch_result->side_stats.size / family->stats->size};
    if (checkpoint.has_output) {
        checkpoint.position = shard_set_position(set);
        memcpy(checkpoint.side_records, destination->side_records, sizeof checkpoint.side_records);
    }
    struct buffer value = {0};
    buffer_append(&value, &checkpoint, sizeof checkpoint);
    add_stats(&value, family, batch_result->stats.data);
    for (size_t at = 0; at < batch_result->side_stats.size; at += family->stats->size)
        add_stats(&value, family, batch_result->side_stats.data + at);
    const bool is_kept = resume_log_put(&set->resume_log, batch_result->key, &value) ||
                         fail_errno(err, "%s: cannot write", destination->stagings->name);
    buffer_free(&value);
    return is_kept;
}
