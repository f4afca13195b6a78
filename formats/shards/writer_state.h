/* What writer.c shares with transfer.c and reopen.c. */
#ifndef FORMATS_SHARDS_WRITER_STATE_H
#define FORMATS_SHARDS_WRITER_STATE_H

#include "base/digest.h"
#include "base/task_queue.h"
#include "formats/shards/writer.h"

/* The part of the current shard's file that holds one tensor. */
struct region {
    uint64_t start, room;
    uint64_t used; /* This includes the bytes that tasks have yet to write. */
    uint64_t next_start;
    uint64_t written;
    uint64_t sum; /* The checksum of what has been written of the latest block. */
    struct buffer sums;
    uint64_t total_rows; /* The rows in the finished shards. */
    const uint8_t *from; /* The next bytes of the section that is being added. */
    size_t step_size;    /* How many of those bytes are appended next. */
};

struct shard_writer {
    const char *folder, *title;
    const struct shard_schema *schema;
    struct shard_limits limits;
    bool has_ragged;
    uint64_t total_records, added_records;
    json_t *finished_shards;
    struct buffer scratch;
    shard_observer *observer;
    void *observer_context;

    struct task_queue steps, move_reads, move_writes, closes;
    XXH3_state_t **hashes; /* Each block that tasks may be writing has one for each tensor. */

    int fd;
    uint64_t records, written_records;
    uint64_t *rows; /* The length of each tensor's first dimension. */
    uint64_t sum_of_blocks;
    size_t region_count;
    struct region regions[];
};

/* Reports the cause that errno holds. */
static inline bool shard_fail_to_write(const struct shard_writer *writer, struct error *err)
{
    return fail_errno(err, "%s: cannot write", writer->title);
}

/* Returns the size that the current shard has once finished, and fills in `rows`. */
uint64_t shard_measure(struct shard_writer *writer);
/* `is_intact` says that the file already has its header and its final size. */
bool shard_finish(struct shard_writer *writer, bool is_intact, struct error *err);

/* These are in transfer.c. */

/* Returns false if out of memory. */
bool shard_transfer_open(struct shard_writer *writer, struct task_pool *pool);
void shard_transfer_close(struct shard_writer *writer);
/* Returns each tensor's hash for the block that holds a record of the current shard. */
XXH3_state_t **shard_hashes_of(const struct shard_writer *writer, uint64_t record);
/* Has a task write and hash each region's next `step_size` bytes, which belong to one block. */
bool shard_append(struct shard_writer *writer, size_t count, struct error *err);
/* Moves the regions to fit their new rooms, which have either all grown or all shrunk. It leaves no
 * write unfinished. */
bool shard_rearrange(struct shard_writer *writer, bool growing, struct error *err);
/* Has a task cut the file to `size`, unless that is 0, and close it. */
bool shard_close_file(struct shard_writer *writer, uint64_t size, struct error *err);
/* Stores the regions' checksums as those of a whole block. */
void shard_finish_block(struct shard_writer *writer);
/* Returns a checksum of everything that has been written to the current shard. */
uint64_t shard_running_sum(const struct shard_writer *writer);

/* Tells the observer, if there is one, what has been written. */
bool shard_report_state(struct shard_writer *writer, uint64_t sum, bool is_finished,
                        struct error *err);

#endif
