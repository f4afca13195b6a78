/* What writer.c shares with reopen.c. */
#ifndef FORMATS_SHARDS_WRITER_STATE_H
#define FORMATS_SHARDS_WRITER_STATE_H

#include "base/digest.h"
#include "formats/shards/writer.h"

/* The part of the current shard's file that holds one tensor. */
struct region {
    uint64_t start, room, used;
    uint64_t next_start;
    XXH3_state_t *hash;
    struct buffer sums;
    uint64_t total_rows; /* The rows in the finished shards. */
    const uint8_t *from; /* The next bytes of the section that is being added. */
    size_t step_size;    /* How many of those bytes are appended next. */
};

struct shard_writer {
    const char *folder;
    const struct shard_schema *schema;
    struct shard_limits limits;
    bool has_ragged;
    uint64_t total_records, added_records;
    json_t *finished_shards;
    struct buffer scratch;
    shard_observer *observer;
    void *observer_context;

    int fd;
    uint64_t records;
    uint64_t *rows; /* The length of each tensor's first dimension. */
    uint64_t sum_of_blocks;
    size_t region_count;
    struct region regions[];
};

/* Returns the size that the current shard has once finished, and fills in `rows`. */
uint64_t shard_measure(struct shard_writer *writer);
void shard_finish_block(struct shard_writer *writer);
/* `is_intact` says that the file already has its header and its final size. */
bool shard_finish(struct shard_writer *writer, bool is_intact);

/* Returns a checksum of everything that the current shard holds. */
uint64_t shard_running_sum(const struct shard_writer *writer);
/* Tells the observer, if there is one. */
bool shard_report_state(struct shard_writer *writer, uint64_t sum, bool is_finished);

#endif
