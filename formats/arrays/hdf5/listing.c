/* Receives the plug-in's list of a file's datasets. A damaged file may have made it send anything,
 * so each size is verified. */
#include "base/text.h"
#include "formats/arrays/hdf5/helper.h"
#include "formats/arrays/hdf5/stored.h"

enum {
    MAX_LINK_FINDINGS = 20,
};

struct receiver {
    struct hdf5_file *file;
    struct helper *helper;
    struct buffer *notices;
    size_t link_findings;
    char text[HDF5_MAX_PATH];
};

static const void *receive_array(struct receiver *receiver, uint64_t count, size_t size)
{
    void *bytes = arena_allocate(&receiver->file->arena, count * size);
    return bytes && helper_read(receiver->helper, bytes, count * size) ? bytes : NULL;
}

static uint64_t bytes_in(const uint64_t *dims, size_t rank, uint64_t item_size)
{
    struct shape shape = {rank + 1, {item_size}};
    memcpy(shape.dims + 1, dims, rank * sizeof *dims);
    return shape_elements(&shape);
}

static bool parts_fit(const struct stored_dataset *dataset)
{
    const uint64_t item_size = dataset->layout.item_size;
    for (size_t i = 0; i < dataset->layout.part_count; i++) {
        const struct hdf5_part *part = &dataset->parts[i];
        const bool has_numbers = part->kind < HDF5_TEXT;
        if (part->kind > HDF5_OPAQUE || part->rank > HDF5_MAX_RANK || part->size == 0 ||
            part->size > item_size || part->offset > item_size - part->size ||
            !memchr(part->name, 0, sizeof part->name) ||
            (has_numbers ? part->number_size > 8 || count_bits(part->number_size) != 1
                         : part->number_size || part->is_big_endian) ||
            (part->is_variable ? item_size != HDF5_HEAP_CELL || dataset->layout.part_count > 1
                               : has_numbers && bytes_in(part->dims, part->rank,
                                                         part->number_size) != part->size))
            return false;
    }
    return true;
}

static bool chunks_fit(struct stored_dataset *dataset)
{
    const struct hdf5_dataset *layout = &dataset->layout;
    struct shape grid = {layout->rank, {1}};
    dataset->chunk_size = bytes_in(layout->chunk_dims, layout->rank, layout->item_size);
    if (layout->rank == 0 || dataset->chunk_size == 0)
        return false;
    for (size_t axis = 1; axis < layout->rank; axis++)
        grid.dims[axis] = layout->dims[axis] / layout->chunk_dims[axis] +
                          (layout->dims[axis] % layout->chunk_dims[axis] > 0);
    dataset->chunks_per_slab = shape_elements(&grid);
    for (size_t i = 1; i < layout->chunk_count; i++) {
        if (dataset->chunks[i].index <= dataset->chunks[i - 1].index)
            return false;
    }
    return true;
}

/* Returns what keeps the dataset from being read, or NULL. */
static const char *measure(struct stored_dataset *dataset)
{
    struct hdf5_dataset *layout = &dataset->layout;
    layout->dims[0] = layout->rank ? layout->dims[0] : 1;
    layout->item_size = layout->part_count ? layout->item_size : 1;
    dataset->row_size =
        bytes_in(layout->dims + 1, layout->rank - (layout->rank > 0), layout->item_size);
    const uint64_t size = bytes_in(layout->dims, 1, dataset->row_size);
    if (!parts_fit(dataset) || layout->storage > HDF5_UNWRITTEN ||
        (layout->storage == HDF5_CHUNKED ? !chunks_fit(dataset) : layout->chunk_count > 0) ||
        (layout->storage == HDF5_COMPACT
             ? layout->inline_size != size
             : layout->inline_size && layout->inline_size != layout->item_size))
        return "has a header that contradicts itself";
    return dataset->chunk_size > MAX_RECORD ? "has chunks of more than the limit of 1 GiB" : NULL;
}

static bool receive_dataset(struct receiver *receiver)
{
    struct hdf5_file *file = receiver->file;
    struct stored_dataset *dataset = arena_zeros(&file->arena, sizeof *dataset);
    const struct hdf5_dataset *layout = dataset ? &dataset->layout : NULL;
    if (!dataset || !helper_read(receiver->helper, &dataset->layout, sizeof *layout) ||
        layout->rank > HDF5_MAX_RANK || layout->part_count > HDF5_MAX_PARTS ||
        layout->filter_count > HDF5_MAX_FILTERS || layout->inline_size > HDF5_MAX_INLINE ||
        layout->chunk_count > min_u64(HDF5_MAX_CHUNKS, file->size))
        return false;
    dataset->file = file;
    dataset->path = arena_copy(&file->arena, receiver->text, strlen(receiver->text));
    dataset->parts = receive_array(receiver, layout->part_count, sizeof *dataset->parts);
    dataset->inline_bytes = receive_array(receiver, layout->inline_size, 1);
    dataset->chunks = receive_array(receiver, layout->chunk_count, sizeof *dataset->chunks);
    if (!dataset->path || !dataset->parts || !dataset->inline_bytes || !dataset->chunks)
        return false;
    const char *problem = measure(dataset);
    size_t known = 0;
    while (known < layout->filter_count && filter_is_known(layout->filters[known]))
        known++;
    if (problem)
        add_whole_finding(receiver->notices, RULE_BAD_HEADER, "\"%.200s\" %s", dataset->path,
                          problem);
    else if (known == layout->filter_count)
        buffer_append(&file->datasets, (const void *)&dataset, sizeof(void *));
    else if (receiver->link_findings++ < MAX_LINK_FINDINGS)
        add_whole_finding(receiver->notices, RULE_UNREAD_DATA,
                          "\"%.200s\" needs the filter %u, which shardvet does not have; it reads "
                          "gzip, LZF, shuffle and Fletcher-32",
                          dataset->path, layout->filters[known]);
    return true;
}

static const char *advice_for(const char *cause)
{
    return strstr(cause, "already open for write")
               ? "; its writer is still running or was killed, and `h5clear -s` resets that mark"
           : strstr(cause, "version")
               ? "; it is damaged, or a newer HDF5 wrote it with libver=\"latest\""
           : strstr(cause, "bad object header") ? "; its writer may have been killed"
                                                : "";
}

static void report_link(struct receiver *receiver, enum hdf5_message_kind kind)
{
    const char *text = receiver->text;
    if (kind == HDF5_TRUNCATED)
        receiver->file->is_truncated = true;
    else if (receiver->link_findings++ >= MAX_LINK_FINDINGS && kind != HDF5_UNREADABLE)
        return;
    else if (kind == HDF5_DANGLING)
        add_whole_finding(receiver->notices, RULE_MISSING_PART,
                          "the link \"%.200s\" leads to nothing in this file", text);
    else if (kind == HDF5_EXTERNAL)
        add_whole_finding(receiver->notices, RULE_UNREAD_DATA,
                          "\"%.200s\" takes its values from other files, which are never opened "
                          "from here, and a missing one reads as zeros; check those files instead",
                          text);
    else if (receiver->link_findings <= 2 * MAX_LINK_FINDINGS)
        add_whole_finding(receiver->notices,
                          receiver->file->is_truncated ? RULE_TRUNCATED : RULE_BAD_HEADER, "%s%s",
                          text, receiver->file->is_truncated ? "" : advice_for(text));
}

bool list_hdf5_file(struct hdf5_file *file, const struct dataset *dataset, struct buffer *notices,
                    struct damage *damage, struct error *err)
{
    const struct hdf5_request request = {HDF5_LIST, file->start, file->size};
    struct receiver receiver = {file, helper_ask(dataset, request, &file->fd, 1, err),
                                .notices = notices};
    if (!receiver.helper)
        return false;
    enum hdf5_message_kind kind = HDF5_DATASET;
    bool is_alive = true;
    while (is_alive && (is_alive = helper_read_message(receiver.helper, &kind, receiver.text)) &&
           kind != HDF5_END && kind != HDF5_FAILURE) {
        if (kind == HDF5_DATASET)
            is_alive = receive_dataset(&receiver);
        else
            report_link(&receiver, kind);
    }
    helper_release(receiver.helper,
                   is_alive && kind == HDF5_END && !receiver.link_findings && !file->is_truncated);
    if (file->arena.failed || file->datasets.failed || *dataset->cancelled)
        return fail_memory(err);
    if (file->is_truncated && !(is_alive && kind == HDF5_END))
        damage_set(damage, RULE_TRUNCATED, 0,
                   "the file is shorter than its header says, and its list of datasets is lost");
    else if (!is_alive)
        damage_set(damage, RULE_BAD_HEADER, 0,
                   "its structure is so damaged that the HDF5 library crashes or never ends on it");
    else if (kind == HDF5_FAILURE)
        damage_set(damage, RULE_BAD_HEADER, 0, "it cannot be read as HDF5: %.300s%s", receiver.text,
                   advice_for(receiver.text));
    return true;
}
