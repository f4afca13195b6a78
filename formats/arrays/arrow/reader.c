/* Cuts the row groups of a file into batches. */
#include "formats/arrays/arrow/reader.h"

#include "base/text.h"

#define BYTES_PER_LEAF (64 * KIB) /* Each column of a batch costs time, however short it is. */
#define MAX_BATCH_BYTES (8 * MIB)

enum {
    MAX_ROWS_WITH_TEXT = 4096,
};

static bool enter_group(struct arrow_reader *reader)
{
    const struct leaves *leaves = &reader->leaves;
    size_t most = table_capacity(reader->dataset, 1);
    for (size_t i = 0; i < leaf_count(leaves); i++)
        most = leaf_at(leaves, i)->storage.kind > STORED_BITS ? min_u64(most, MAX_ROWS_WITH_TEXT)
                                                              : most;
    if (leaves->has_bytes || reader->files.is_list_of_files)
        most = min_u64(most, MAX_TABLE_IMAGES);
    const uint64_t bytes =
        min_u64(max_u64(leaf_count(leaves) * BYTES_PER_LEAF, TABLE_BYTES), MAX_BATCH_BYTES);
    reader->group = row_group_open(reader->plugin, reader->file, reader->next_group++, bytes, most);
    reader->next_row = 0;
    return reader->group != NULL;
}

static void leave_group(struct arrow_reader *reader)
{
    reader->group_start +=
        reader->group->rows == UNKNOWN_ROWS ? reader->next_row : reader->group->rows;
    row_group_release(reader->group);
    reader->group = NULL;
}

static uint64_t bytes_of_rows(const struct arrow_reader *reader, uint64_t rows)
{
    return (uint64_t)((double)reader->size * (double)rows / (double)max_u64(reader->rows, 1));
}

static void describe_problem(const struct arrow_reader *reader, const struct row_batch *own,
                             struct batch *batch)
{
    const struct arrow_problem *problem = &own->problem;
    const bool is_parquet = reader->container == CONTAINER_PARQUET;
    const uint64_t rows = is_parquet ? own->group->rows - own->first_row : problem->row_count;
    const uint64_t bytes = is_parquet ? bytes_of_rows(reader, rows)
                           : rows     ? 0
                                      : reader->size - min_u64(reader->position, reader->size);
    if (rows > 0)
        damage_set(&batch->damage, rule_of_problem(problem), bytes,
                   "the rows %s to %s are lost: %s", grouped(batch->first_record).text,
                   grouped(batch->first_record + rows - 1).text, problem->message);
    else
        damage_set(&batch->damage, rule_of_problem(problem), bytes,
                   "the last %s bytes are lost: %s", grouped(bytes).text,
                   problem->kind == PROBLEM_TRUNCATED ? "the file ends inside a record batch"
                                                      : problem->message);
    batch->damage.records = max_u64(rows, 1);
    batch->damage.stored_bytes = (double)bytes;
    batch->damage.fails_dataset = problem->kind == PROBLEM_UNSUPPORTED;
    batch->stored_bytes = bytes;
}

static bool decode(const struct arrow_reader *reader, struct row_batch *own, struct batch *batch,
                   struct error *err)
{
    row_batch_decode(own);
    if (own->problem.kind == PROBLEM_OF_PROCESS)
        return fail(err, "%s", own->problem.message);
    const bool has_rows = own->rows != NULL;
    batch->count = has_rows ? own->count : 0;
    batch->stored_bytes = has_rows ? batch->stored_bytes : 0;
    batch->is_decoded = batch->count > 0;
    if (own->problem.kind)
        describe_problem(reader, own, batch);
    return true;
}

static void release_batch(void *priv)
{
    row_batch_release(priv);
}

/* An IPC file tells its rows and its size only as it is read. Returns false at its end. */
static bool advance_in_ipc(struct arrow_reader *reader, const struct row_batch *own,
                           struct batch *batch)
{
    if (batch->count > 0) {
        batch->stored_bytes = own->rows->position - min_u64(reader->position, own->rows->position);
        reader->position += batch->stored_bytes;
    }
    reader->next_row += batch->count + own->problem.row_count;
    if (batch->count > 0 || own->problem.row_count > 0)
        return true;
    if (!own->problem.kind)
        batch->stored_bytes = reader->size - min_u64(reader->position, reader->size);
    if (reader->lacks_end && !own->problem.kind && reader->container == CONTAINER_IPC_FILE)
        add_notice(&reader->base.notices, SCOPE_STRAY, RULE_TRUNCATED, NULL,
                   "the file has no footer, so loaders cannot open it");
    if (reader->lacks_end && !own->problem.kind && reader->container == CONTAINER_IPC_STREAM) {
        add_whole_finding(
            &reader->base.notices, RULE_TRUNCATED,
            "the stream has no end marker, so it may have been cut between two record "
            "batches, which loaders do not notice");
        notice_set_doubt(&reader->base.notices, true);
    }
    return false;
}

static struct table *begin_table(const struct arrow_reader *reader, struct batch *batch)
{
    return table_begin(batch, reader->base.format, reader->dataset, &reader->inferred.schema,
                       reader->split.text);
}

static bool claim_rows(struct arrow_reader *reader, struct batch *batch, struct error *err)
{
    struct row_group *group = reader->group;
    const bool is_counted = group->rows != UNKNOWN_ROWS;
    struct row_batch own = {
        .group = group,
        .first_row = reader->next_row,
        .count = is_counted ? min_u64(group->part.batch_rows, group->rows - reader->next_row) : 0};
    group->users++;
    batch->first_record = reader->group_start + reader->next_row;
    batch->count = own.count;
    batch->stored_bytes = bytes_of_rows(reader, batch->count);
    /* Workers decode small row groups at once, and the batches of a shared one. A search for one
     * record fetches no other batch, so a shared row group would keep all earlier ones in memory.
     */
    const bool is_shared = group->part.is_shared && !batch->forbids_speculation;
    const bool can_wait = own.count == group->rows || (is_shared && row_batch_prepare(&own));
    const bool decodes_now = !can_wait || !reader->has_schema || reader->dataset->may_resume;
    bool going = (!decodes_now || decode(reader, &own, batch, err)) &&
                 (reader->has_schema || batch->count == 0 || find_arrow_schema(reader, &own, err));
    struct table *table = going ? begin_table(reader, batch) : NULL;
    void *kept = table ? arena_copy(&table->arena, &own, sizeof own) : NULL;
    if (!kept) {
        row_batch_release(&own);
        return going && fail_memory(err);
    }
    table->priv = kept;
    table->release_priv = release_batch;
    table->first_record = batch->first_record;
    batch->is_decoded = batch->count > 0;
    if (is_counted ? (reader->next_row += own.count) == group->rows
                   : !advance_in_ipc(reader, &own, batch))
        leave_group(reader);
    return true;
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    struct arrow_reader *reader = (struct arrow_reader *)base;
    const size_t groups = reader->plugin->group_count(reader->file);
    batch->offset = NO_OFFSET;
    if (reader->group && reader->group->is_lost)
        leave_group(reader);
    while (!reader->group && reader->next_group < groups) {
        if (reader->plugin->group_rows(reader->file, reader->next_group) == 0)
            reader->next_group++;
        else if (!enter_group(reader))
            return fail_memory(err);
    }
    if (reader->group && !claim_rows(reader, batch, err))
        return false;
    batch->last = !reader->group && reader->next_group == groups;
    if (batch->last && reader->group_start == 0 && !batch->damage.records)
        add_whole_finding(&reader->base.notices, RULE_HARD_TO_LOAD,
                          "the file has no rows, and `datasets` raises on such a shard");
    return true;
}

static bool fetch(struct reader *base, struct batch *batch, struct error *err)
{
    struct arrow_reader *reader = (struct arrow_reader *)base;
    if (!batch->is_decoded)
        return true;
    struct table *table = table_of(batch);
    struct row_batch *own = table->priv;
    if (!own->is_decoded && !decode(reader, own, batch, err))
        return false;
    return batch->count == 0 ||
           (table_set_count(table, batch->count) && fill_arrow_table(reader, table)) ||
           fail_memory(err);
}

void begin_arrow_reading(struct arrow_reader *reader)
{
    reader->base.claim = claim;
    reader->base.fetch = fetch;
}
