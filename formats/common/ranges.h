/* Lets all workers cut one plain file into records whose sizes vary.
 *
 * A reader's first batch is as large as its own limits allow, and its size becomes the step. Each
 * later batch has the records that start in the next step of the stream, which is its range. Every
 * stream is cut in this way, so the batches are the same whoever cuts them.
 *
 * In a plain file, `claim` only hands out a range. The worker guesses where the range's first
 * record starts, and cuts from there with the reader's usual code, on a stream of its own. It then
 * waits for the range before, and cuts again if that one ended elsewhere. A wrong guess therefore
 * costs only time.
 *
 * A range is in doubt if it holds damage, the end of the file, or anything else that changes the
 * reader's state. The engine then rewinds the reader, whose `claim` cuts the next few batches. */
#ifndef FORMATS_COMMON_RANGES_H
#define FORMATS_COMMON_RANGES_H

#include "base/waiting.h"
#include "formats/reader.h"

#define NO_LIMIT UINT64_MAX

/* Calls of the first two overlap each other and `accept`, so they must not read what it changes. */
struct range_ops {
    /* Skips to where the first record from `start` on probably is. The stream begins up to
     * `look_back` bytes before `start`, and may be read only through its view. */
    void (*guess)(const struct reader *reader, struct stream *stream, uint64_t start,
                  struct batch *batch);
    size_t look_back;
    /* Fills the batch with the records that start before `limit`. Returns the offset of the next
     * record, or 0 if the range is in doubt. */
    uint64_t (*cut)(const struct reader *reader, struct stream *stream, uint64_t limit,
                    struct batch *batch);
    /* Optional. Takes each batch that `cut` has filled, in order, to number its lines or games.
     * Returns false without memory. */
    bool (*accept)(struct reader *reader, struct batch *batch);
    /* Optional. Is told that the reader's own stream has moved to another record. */
    void (*resume)(struct reader *reader);
};

struct ranges {
    const struct range_ops *ops; /* NULL if only `claim` can cut this input. */
    struct reader *reader;
    struct stream *stream;
    /* The next batch has the records that start before `limit`, which may be NO_LIMIT. */
    uint64_t limit, step;
    unsigned ordered_batches; /* `claim` cuts this many more batches itself. */
    bool is_parallel;

    /* While `is_parallel` is set, these belong to the range that starts at `turn`. */
    uint64_t position, next_record, stored_claimed;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t turn;
    bool is_in_doubt;
};

/* `ranges` must be a part of the reader. */
void ranges_init(struct ranges *ranges, struct reader *reader, struct stream *stream,
                 const struct range_ops *ops);

/* Begins a reader's `claim`. If it returns false, the reader cuts the batch itself, up to
 * `ranges->limit`, and then calls ranges_end_batch. */
bool ranges_claim(struct ranges *ranges, struct batch *batch);
/* Sets the batch's first record and stored bytes. Its records lie from `start` up to `end`, where
 * the next one starts. `end` is 0 if that is not known, or if the batch has been cut short. */
void ranges_end_batch(struct ranges *ranges, struct batch *batch, uint64_t start, uint64_t end);

/* Cuts a range that `claim` has handed out. It must be called for each, unless the job has stopped.
 * Afterwards the batch is either in doubt, or as `claim` would have made it. */
bool ranges_cut(struct ranges *ranges, struct batch *batch, struct error *err);

/* Returns how many records or bytes a batch may have, given the reader's usual limit. A range gets
 * more, so that it is seldom full before its end. */
static inline size_t range_capacity(uint64_t limit, size_t usual)
{
    return limit == NO_LIMIT ? usual : 2 * usual;
}

#endif
