#include "src/pipeline/checkpoint.h"

#include "base/digest.h"

/* After it comes each set of statistics: its size in a word, and then its bytes in whole words. */
struct memo {
    struct counts counts;
    uint64_t has_output, stats_count;
    struct shard_tide tide;
    uint64_t side_records[MOST_SPLITS];
};

uint64_t recall_key(const struct run *run, const struct input *input, uint64_t ordinal,
                    const struct batch *batch)
{
    /* Skipped files may come and go, so an input's index would not do. */
    const uint64_t facts[] = {input->serial, ordinal,      batch->is_guess,    batch->first_record,
                              batch->offset, batch->count, batch->stored_bytes};
    return run->outputs.destination.shards.trail.is_open ? digest_of(facts, sizeof facts, 0).low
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
                           struct harvest *harvest)
{
    const struct memo *memo = BUFFER_ITEMS(value, struct memo);
    size_t at = sizeof *memo;
    harvest->stats.size = 0;
    for (size_t i = 0; i < memo->stats_count; i++) {
        void *stats =
            buffer_extend(i == 0 ? &harvest->stats : &harvest->side_stats, family->stats->size);
        if (!stats)
            return false;
        harvest->family = family;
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

bool recall_batch(const struct run *run, const struct account *account, struct batch *batch,
                  struct harvest *harvest)
{
    const struct shard_set *set = &run->outputs.destination.shards;
    if (set->trail.index.size == 0 || !account->input->format || batch->damage.records)
        return false;
    harvest_reset(harvest);
    struct buffer *value = &harvest->output;
    if (!trail_get(&set->trail, harvest->key, value) || value->size < sizeof(struct memo))
        return false;
    const struct memo *memo = BUFFER_ITEMS(value, struct memo);
    if (!shard_set_has_reached(set, &memo->tide) ||
        is_needed_in_words(run->job.options, &memo->counts) ||
        !take_all_stats(value, account->input->format->family, harvest))
        return false;
    harvest->tally.counts = memo->counts;
    harvest->is_recalled = true;
    batch->count = memo->counts.records;
    value->size = memo->has_output ? sizeof *memo : 0;
    return true;
}

void recall_commit(struct run *run, const struct input *input, const struct harvest *harvest)
{
    struct destination *destination = &run->outputs.destination;
    const struct memo *memo = BUFFER_ITEMS(&harvest->output, struct memo);
    if (harvest->output.size == 0)
        return;
    shard_set_advance(&destination->shards, input, &memo->tide);
    memcpy(destination->side_records, memo->side_records, sizeof memo->side_records);
}

bool recall_keep(struct run *run, const struct harvest *harvest, struct error *err)
{
    struct destination *destination = &run->outputs.destination;
    struct shard_set *set = &destination->shards;
    const struct family *family = harvest->family;
    /* A shuffle's records wait in temporary files, which die with the run. */
    if (!set->trail.is_open || set->has_misfits || run->job.options->whole.shuffles || !family)
        return true;
    struct memo memo = {harvest->tally.counts, harvest->output.size > 0,
                        .stats_count = 1 + harvest->side_stats.size / family->stats->size};
    if (memo.has_output) {
        memo.tide = shard_set_tide(set);
        memcpy(memo.side_records, destination->side_records, sizeof memo.side_records);
    }
    struct buffer value = {0};
    buffer_append(&value, &memo, sizeof memo);
    add_stats(&value, family, harvest->stats.data);
    for (size_t at = 0; at < harvest->side_stats.size; at += family->stats->size)
        add_stats(&value, family, harvest->side_stats.data + at);
    const bool is_kept = trail_put(&set->trail, harvest->key, &value) ||
                         fail_errno(err, "%s: cannot write", destination->stagings->name);
    buffer_free(&value);
    return is_kept;
}
