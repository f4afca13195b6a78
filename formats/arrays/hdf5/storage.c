/* The rules about how a file's datasets are stored. */
#include "base/text.h"
#include "formats/arrays/hdf5/hdf5.h"

enum {
    MAX_RATIO = 2000, /* gzip cannot shrink anything by much more than half of this. */
    MANY_CHUNKS = 16,
    MANY_ROWS = 64,
};

/* Returns how many rows there are up to the last one that the file holds. */
static uint64_t stored_rows(const struct stored_dataset *dataset)
{
    const struct hdf5_dataset *layout = &dataset->layout;
    const uint64_t size = dataset->file->size;
    if (layout->storage == HDF5_CONTIGUOUS && dataset->row_size > 0)
        return min_u64(layout->dims[0], (size - min_u64(layout->offset, size)) / dataset->row_size);
    if (layout->chunk_count == 0 || dataset->chunks_per_slab == 0)
        return layout->has_damaged_index ? 0 : layout->dims[0];
    const uint64_t slab = dataset->chunks[layout->chunk_count - 1].index / dataset->chunks_per_slab;
    return slab < layout->dims[0] / layout->chunk_dims[0] ? (slab + 1) * layout->chunk_dims[0]
                                                          : layout->dims[0];
}

static void describe_end(const struct array *array, struct damage *damage)
{
    const struct hdf5_store *store = (const struct hdf5_store *)array->store;
    const struct stored_dataset *dataset = store->dataset;
    const bool is_lost = dataset->file->is_truncated || dataset->layout.storage == HDF5_CONTIGUOUS;
    const uint64_t first = store->base.whole_rows;
    damage_set(damage,
               is_lost                             ? RULE_TRUNCATED
               : dataset->layout.has_damaged_index ? RULE_RECORD_CORRUPT
                                                   : RULE_NEVER_WRITTEN,
               0, "the rows %s to %s of \"%s\" %s", grouped(first).text,
               grouped(array->rows - 1).text, array->name,
               is_lost                             ? "lie beyond the end of the file"
               : dataset->layout.has_damaged_index ? "are missing from a damaged index"
                                                   : "were never written, and read as zeros");
    damage->records = min_u64(array->rows - first, UINT32_MAX);
    damage->stored_bytes = store->base.stored_row_size * (double)damage->records;
}

static void report_gaps(struct column_reader *reader, const struct array *array,
                        const struct stored_dataset *dataset, uint64_t rows)
{
    const struct hdf5_dataset *layout = &dataset->layout;
    const bool is_chunked = layout->storage == HDF5_CHUNKED;
    const double wanted = !is_chunked ? 1
                                      : ceil((double)rows / (double)layout->chunk_dims[0]) *
                                            (double)dataset->chunks_per_slab;
    if (layout->has_damaged_index || layout->part_count == 0 || rows == 0 ||
        dataset->row_size == 0 ||
        (is_chunked ? (double)layout->chunk_count >= wanted : layout->storage != HDF5_UNWRITTEN))
        return;
    if (layout->chunk_count == 0)
        add_whole_finding(&reader->base.notices, RULE_NEVER_WRITTEN,
                          "\"%s\" was never written, and reads as its fill value", array->name);
    else
        add_whole_finding(&reader->base.notices, RULE_NEVER_WRITTEN,
                          "%.0f of the %.0f chunks of \"%s\" were never written, and read as its "
                          "fill value",
                          wanted - (double)layout->chunk_count, wanted, array->name);
    notice_set_doubt(&reader->base.notices, true);
}

static void report_slow_chunks(struct column_reader *reader, const struct array *array,
                               const struct stored_dataset *dataset)
{
    const uint64_t height = min_u64(dataset->layout.chunk_dims[0], array->rows);
    if (dataset->layout.storage == HDF5_CHUNKED && dataset->chunks_per_slab >= MANY_CHUNKS &&
        height >= MANY_ROWS && height * dataset->row_size >= 4 * MIB)
        add_whole_finding(&reader->base.notices, RULE_HARD_TO_LOAD,
                          "each record of \"%s\" is spread over %s chunks, which it shares with %s "
                          "others, so reading records at random is very slow; create the dataset "
                          "with chunks of whole records",
                          array->name, grouped(dataset->chunks_per_slab).text,
                          grouped(height - 1).text);
}

/* Returns the bytes that reading the array gives. */
static double judge_array(struct column_reader *reader, const struct array *array, bool has_records)
{
    struct hdf5_store *store = (struct hdf5_store *)array->store;
    const struct stored_dataset *dataset = store->dataset;
    if (store->images)
        return 0;
    const bool may_end_early =
        !store->is_one_record && (has_records || dataset->layout.storage == HDF5_CONTIGUOUS);
    const uint64_t rows = may_end_early ? stored_rows(dataset) : dataset->layout.dims[0];
    double stored =
        dataset->layout.storage == HDF5_CONTIGUOUS ? (double)rows * (double)dataset->row_size : 0;
    for (size_t i = 0; i < dataset->layout.chunk_count; i++)
        stored += dataset->chunks[i].size;
    store->base.whole_rows = store->is_one_record ? 1 : rows;
    store->base.stored_row_size = stored / (double)max_u64(store->base.whole_rows, 1);
    store->base.describe_end = describe_end;
    report_gaps(reader, array, dataset, rows);
    if (has_records && !store->is_one_record)
        report_slow_chunks(reader, array, dataset);
    return (double)rows * (double)max_u64(dataset->row_size, 1) +
           (double)dataset->layout.chunk_count * (double)dataset->chunk_size / MANY_CHUNKS;
}

void judge_storage(struct column_reader *reader, const struct hdf5_file *file,
                   struct damage *damage)
{
    double bytes = 0;
    bool has_lost_rows = false;
    for (size_t i = 0; i < group_count(reader); i++) {
        const struct array_group *group = group_at(reader, i);
        for (size_t j = 0; j < group_size(group); j++) {
            const struct array *array = array_at(reader, group_array_index(group, j));
            bytes += judge_array(reader, array, !group->is_extra_array);
            has_lost_rows |= array->store->whole_rows < array->rows;
        }
    }
    if (file->is_truncated && !has_lost_rows)
        add_notice(&reader->base.notices, SCOPE_STRAY, RULE_TRUNCATED, NULL,
                   "the file is shorter than its header says, so loaders cannot open it");
    if (bytes > (double)GIB + MAX_RATIO * (double)file->size)
        damage_set(
            damage, RULE_TOO_LARGE, 0,
            "its datasets claim %.3g bytes in a file of %s, so nearly all of them were never "
            "written; the limit is 1 GiB and 2,000 times the file's size",
            bytes, grouped(file->size).text);
}
