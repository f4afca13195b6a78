/* Lets all workers gather the samples of one plain tar. */
#include "formats/arrays/webdataset/webdataset.h"

/* Skips to the first block that is a header, if there is one. */
static void skip_to_header(struct stream *stream)
{
    size_t skipped = -stream->offset % TAR_BLOCK;
    for (;; skipped = TAR_BLOCK) {
        const struct view view = stream_view(stream, skipped + TAR_BLOCK);
        if (view.size < skipped + TAR_BLOCK)
            return;
        stream_skip(stream, skipped);
        if (starts_tar(view.bytes + skipped, TAR_BLOCK))
            return;
    }
}

/* Returns where the first sample from `start` on begins among the entries of `tar`, or 0. The key
 * before the first entry is not known, so that entry begins a sample if it has `first_field`. */
static uint64_t find_sample(struct tar_stream *tar, uint64_t start, const char *first_field)
{
    struct buffer key = {0};
    struct tar_entry entry;
    struct damage damage;
    struct error ignored;
    uint64_t found = 0;
    while (!found && tar_stream_next(tar, &entry, &damage, &ignored) == TAR_ENTRY) {
        const size_t size = key_length(entry.name);
        const bool begins_sample = key.data
                                       ? size != key.size || memcmp(entry.name, key.data, size) != 0
                                       : strcmp(entry.name + size, first_field) == 0;
        found = begins_sample && entry.offset >= start ? entry.offset : 0;
        key.size = 0;
        buffer_append(&key, entry.name, size);
    }
    buffer_free(&key);
    return found;
}

/* A tar_stream consumes what it reads, so it gets a stream of its own. */
static void guess(const struct reader *base, struct stream *stream, uint64_t start,
                  struct batch *batch)
{
    (void)batch;
    /* The reader has read ahead to the first member of a sample. */
    const char *name = ((const struct webdataset_reader *)base)->gatherer.entry.name;
    skip_to_header(stream);
    struct stream ahead =
        stream_fork(stream, stream->offset, stream->source.size, &(struct buffer){0});
    struct tar_stream *tar = tar_stream_open(&ahead, MAX_RECORD);
    const uint64_t found = tar ? find_sample(tar, start, name + key_length(name)) : 0;
    tar_stream_close(tar);
    const size_t skipped = found ? found - stream->offset : 0;
    stream_skip(stream, min_u64(skipped, stream_view(stream, skipped).size));
}

static uint64_t cut(const struct reader *base, struct stream *stream, uint64_t limit,
                    struct batch *batch)
{
    const struct gatherer *gatherer = &((const struct webdataset_reader *)base)->gatherer;
    struct webdataset_reader own = {
        .base.stream = stream, .gatherer.has_reported_unchecked = gatherer->has_reported_unchecked};
    const uint64_t start = stream->offset;
    const uint64_t end = cut_samples(base, &own.base, limit, batch);
    free_gatherer(&own.base);
    return batch->offset == start ? end : 0;
}

/* Every member of an accepted sample has a note. */
static bool accept(struct reader *base, struct batch *batch)
{
    struct gatherer *gatherer = &((struct webdataset_reader *)base)->gatherer;
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < batch->count; i++) {
        const struct framed record = framed_in_table(table_of(batch), i);
        struct framed rest = record;
        gatherer->last_member_count = 0;
        for (struct sample_member member; take_member(&rest, &member);)
            gatherer->last_member_count++;
        has_memory = count_dotted_keys(&gatherer->dotted_keys, record, gatherer->last_member_count);
    }
    return has_memory;
}

static void resume(struct reader *base)
{
    struct gatherer *gatherer = &((struct webdataset_reader *)base)->gatherer;
    gatherer->has_step = false;
    tar_stream_follow(gatherer->tar);
}

/* The guess looks back for a pax header that begins before the range. */
const struct range_ops tar_range_ops = {
    .guess = guess, .look_back = 4 * KIB, .cut = cut, .accept = accept, .resume = resume};
