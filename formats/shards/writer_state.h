/* What writer.c shares with takeover.c. */
#ifndef FORMATS_SHARDS_WRITER_STATE_H
#define FORMATS_SHARDS_WRITER_STATE_H

#include <xxhash.h>

#include "formats/shards/writer.h"

/* One tensor of the shard at hand. */
struct lane {
    uint64_t start, room, used;
    uint64_t next_start;
    XXH3_state_t *hash;
    struct buffer sums;
    uint64_t total_rows; /* Of the finished shards. */
    const uint8_t *from; /* What is left of the section, */
    size_t step_size;    /* and how much of that comes next. */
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
    uint64_t sum_of_blocks;
    size_t lane_count;
    struct lane lanes[];
};

/* The size of the shard at hand once it is finished. `rows` gets those of each tensor. */
uint64_t shard_measure(const struct shard_writer *writer, uint64_t *rows);
void shard_finish_block(struct shard_writer *writer);
/* One that `is_intact` has its header and its size already. */
bool shard_finish(struct shard_writer *writer, bool is_intact);

/* Of all that the shard at hand holds. */
uint64_t shard_running_sum(const struct shard_writer *writer);
/* Tells the observer, if there is one. */
bool shard_report_state(struct shard_writer *writer, uint64_t sum, bool is_finished);

#endif
