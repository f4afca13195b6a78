/* Assembles rows from chunks. The unit is a window: the rows of one slab, or a part of them if the
 * slab is very large. A worker that wants a whole window decodes it alone. Otherwise the window is
 * kept for others, and all who wait for it share the decoding of its chunks. */
#include <errno.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/text.h"
#include "base/waiting.h"
#include "formats/arrays/hdf5/stored.h"

/* Two windows of a dataset may be in memory at once. A slab of several windows is inflated once for
 * each of them. */
#define MAX_WINDOW (96 * MIB)

struct chunk_window {
    struct chunk_window *next;
    uint64_t first, end; /* Rows. */
    uint8_t *bytes;
    const struct hdf5_chunk *chunks; /* The stored chunks of its slab. */
    uint64_t chunk_count, started, ended;
    unsigned users;
    struct row_problem problem; /* That of the first bad chunk. */
    uint64_t bad_chunk;
};

static size_t first_chunk_from(const struct stored_dataset *dataset, uint64_t index)
{
    size_t low = 0;
    for (size_t high = dataset->layout.chunk_count; low < high;) {
        const size_t middle = (low + high) / 2;
        low = dataset->chunks[middle].index < index ? middle + 1 : low;
        high = dataset->chunks[middle].index < index ? high : middle;
    }
    return low;
}

static struct chunk_window window_at(const struct stored_dataset *dataset, uint64_t row)
{
    const uint64_t slab = row / dataset->layout.chunk_dims[0];
    const uint64_t top = slab * dataset->layout.chunk_dims[0];
    const uint64_t height = min_u64(dataset->layout.chunk_dims[0], dataset->layout.dims[0] - top);
    const uint64_t parts = height / max_u64(MAX_WINDOW / dataset->row_size, 1) + 1;
    const uint64_t step = (height + parts - 1) / parts, first = top + (row - top) / step * step;
    const size_t chunk = first_chunk_from(dataset, slab * dataset->chunks_per_slab);
    struct chunk_window window = {
        .first = first,
        .end = min_u64(first + step, top + height),
        .chunks = dataset->chunks + chunk,
        .chunk_count = first_chunk_from(dataset, (slab + 1) * dataset->chunks_per_slab) - chunk,
        .bad_chunk = UINT64_MAX};
    if (window.chunk_count < dataset->chunks_per_slab && dataset->layout.has_damaged_index)
        window.problem = (struct row_problem){dataset->file->is_truncated ? FAULT_TRUNCATED
                                                                          : FAULT_RECORD_CORRUPT,
                                              "is missing from a damaged index"};
    return window;
}

static void fill_unwritten(const struct stored_dataset *dataset, uint8_t *out, size_t size)
{
    const size_t item_size = dataset->layout.inline_size;
    if (item_size == 0)
        memset(out, 0, size);
    else
        copy_strided(out, item_size, dataset->inline_bytes, 0, size / item_size, item_size);
}

/* A box of elements, with the bytes between neighbours along each axis. */
struct box_copy {
    size_t rank, item_size;
    uint64_t sizes[HDF5_MAX_RANK], from_steps[HDF5_MAX_RANK], to_steps[HDF5_MAX_RANK];
};

static void copy_box(const struct box_copy *box, size_t axis, const uint8_t *from, uint8_t *to)
{
    if (axis + 1 == box->rank)
        copy_strided(to, box->to_steps[axis], from, box->from_steps[axis], box->sizes[axis],
                     box->item_size);
    for (uint64_t i = 0; axis + 1 < box->rank && i < box->sizes[axis]; i++)
        copy_box(box, axis + 1, from + i * box->from_steps[axis], to + i * box->to_steps[axis]);
}

static void place_chunk(const struct stored_dataset *dataset, const struct chunk_window *window,
                        uint64_t index, const uint8_t *from)
{
    const struct hdf5_dataset *layout = &dataset->layout;
    struct box_copy box = {layout->rank, .item_size = layout->item_size};
    uint64_t from_step = layout->item_size, to_step = layout->item_size;
    uint8_t *to = window->bytes;
    for (size_t axis = layout->rank; axis-- > 0;) {
        const uint64_t side = layout->chunk_dims[axis];
        const uint64_t across = (layout->dims[axis] + side - 1) / side;
        const uint64_t corner = index % across * side;
        index /= across;
        box.sizes[axis] =
            axis ? min_u64(side, layout->dims[axis] - corner) : window->end - window->first;
        box.from_steps[axis] = from_step;
        box.to_steps[axis] = to_step;
        from += axis ? 0 : (window->first - corner) * from_step;
        to += axis ? corner * to_step : 0;
        from_step *= side;
        to_step *= layout->dims[axis];
    }
    /* Elements that are neighbours on both sides are copied as one. */
    for (size_t last = box.rank - 1;
         last > 0 && box.from_steps[last] == box.item_size && box.to_steps[last] == box.item_size;
         last--, box.rank--)
        box.item_size *= box.sizes[last];
    copy_box(&box, 0, from, to);
}

static struct row_problem decode_into(struct chunk_decoder *decoder,
                                      const struct stored_dataset *dataset,
                                      const struct chunk_window *window, uint64_t number)
{
    const struct hdf5_chunk *chunk = &window->chunks[number];
    const bool is_window = dataset->chunks_per_slab == 1 &&
                           window->end - window->first == dataset->layout.chunk_dims[0] &&
                           dataset->chunk_size == dataset->layout.chunk_dims[0] * dataset->row_size;
    struct row_problem problem = {0};
    const uint8_t *values =
        decode_chunk(decoder, dataset, chunk, is_window ? window->bytes : NULL, &problem);
    if (values && !is_window)
        place_chunk(dataset, window, chunk->index, values);
    return problem;
}

static void note_problem(struct chunk_window *window, uint64_t number, struct row_problem problem)
{
    if (problem.cause && number < window->bad_chunk) {
        window->problem = problem;
        window->bad_chunk = number;
    }
}

static void begin_window(const struct stored_dataset *dataset, struct chunk_window *window,
                         uint8_t *bytes)
{
    window->bytes = bytes;
    if (window->chunk_count < dataset->chunks_per_slab)
        fill_unwritten(dataset, bytes, (window->end - window->first) * dataset->row_size);
}

void free_unused_windows(struct stored_dataset *dataset)
{
    for (struct chunk_window **link = &dataset->windows; *link;) {
        struct chunk_window *window = *link;
        if (window->users) {
            link = &window->next;
            continue;
        }
        *link = window->next;
        free(window);
    }
}

/* The caller holds the lock. Returns NULL without memory. */
static struct chunk_window *join_window(struct stored_dataset *dataset,
                                        const struct chunk_window *wanted)
{
    struct chunk_window *window = dataset->windows;
    while (window && window->first != wanted->first)
        window = window->next;
    if (window)
        return window;
    free_unused_windows(dataset);
    window = malloc(sizeof *window + (wanted->end - wanted->first) * dataset->row_size);
    if (!window)
        return NULL;
    *window = *wanted;
    begin_window(dataset, window, (uint8_t *)(window + 1));
    window->next = dataset->windows;
    return dataset->windows = window;
}

/* Copies some rows of a shared window, and sets the problem in `wanted`. */
static void read_shared(struct chunk_decoder *decoder, struct stored_dataset *dataset,
                        struct chunk_window *wanted, uint64_t first, uint64_t count, uint8_t *out)
{
    struct hdf5_file *file = dataset->file;
    pthread_mutex_lock(&file->lock);
    struct chunk_window *window = join_window(dataset, wanted);
    if (!window) {
        pthread_mutex_unlock(&file->lock);
        decoder->error = ENOMEM;
        return;
    }
    for (window->users++; window->started < window->chunk_count && !*file->cancelled;) {
        const uint64_t number = window->started++;
        pthread_mutex_unlock(&file->lock);
        const struct row_problem problem = decode_into(decoder, dataset, window, number);
        pthread_mutex_lock(&file->lock);
        note_problem(window, number, problem);
        if (++window->ended == window->chunk_count)
            pthread_cond_broadcast(&file->changed);
    }
    while (window->ended < window->chunk_count && !decoder->error)
        decoder->error =
            wait_unless_cancelled(&file->changed, &file->lock, file->cancelled) ? 0 : ECANCELED;
    wanted->problem = window->problem;
    pthread_mutex_unlock(&file->lock);
    if (!decoder->error && !wanted->problem.cause)
        memcpy(out, window->bytes + (first - window->first) * dataset->row_size,
               count * dataset->row_size);
    pthread_mutex_lock(&file->lock);
    window->users--;
    pthread_mutex_unlock(&file->lock);
}

static void report_window(const struct stored_dataset *dataset, const struct chunk_window *window,
                          struct row_owner owner, uint64_t skipped, uint64_t count)
{
    const uint64_t height = dataset->layout.chunk_dims[0], top = window->first / height * height;
    const uint64_t last = min_u64(top + height, dataset->layout.dims[0]) - 1;
    for (uint64_t i = 0; owner.table && i < (owner.is_one_record ? 1 : count); i++)
        table_fault(owner.table, owner.index + (owner.is_one_record ? 0 : skipped + i),
                    window->problem.fault, "a chunk with the rows %s to %s of \"%.200s\" %s",
                    grouped(top).text, grouped(last).text, dataset->path, window->problem.cause);
}

static bool read_chunked(struct stored_dataset *dataset, uint64_t first, uint64_t count,
                         uint8_t *out, struct row_owner owner)
{
    struct chunk_decoder decoder = {0};
    for (uint64_t done = 0, step; done < count && !decoder.error; done += step) {
        struct chunk_window window = window_at(dataset, first + done);
        uint8_t *to = out + done * dataset->row_size;
        step = min_u64(count - done, window.end - first - done);
        if (step < window.end - window.first) {
            read_shared(&decoder, dataset, &window, first + done, step, to);
        } else {
            begin_window(dataset, &window, to);
            for (uint64_t i = 0; i < window.chunk_count; i++)
                note_problem(&window, i, decode_into(&decoder, dataset, &window, i));
        }
        if (window.problem.cause) {
            memset(to, 0, step * dataset->row_size);
            report_window(dataset, &window, owner, done, step);
        }
    }
    chunk_decoder_free(&decoder);
    errno = decoder.error;
    return !decoder.error;
}

bool read_dataset_rows(struct stored_dataset *dataset, uint64_t first, uint64_t count, uint8_t *out,
                       struct row_owner owner)
{
    const struct hdf5_file *file = dataset->file;
    const uint64_t start = first * dataset->row_size, size = count * dataset->row_size;
    if (size == 0)
        return true;
    if (dataset->layout.storage == HDF5_CHUNKED)
        return read_chunked(dataset, first, count, out, owner);
    if (dataset->layout.storage == HDF5_COMPACT)
        memcpy(out, dataset->inline_bytes + start, size);
    if (dataset->layout.storage == HDF5_UNWRITTEN)
        fill_unwritten(dataset, out, size);
    if (dataset->layout.storage != HDF5_CONTIGUOUS)
        return true;
    const uint64_t at = min_u64(min_u64(dataset->layout.offset, file->size) + start, file->size);
    errno = 0;
    const size_t present = read_at(file->fd, out, min_u64(size, file->size - at), file->start + at);
    const int cause = errno;
    memset(out + present, 0, size - present);
    for (uint64_t i = present / dataset->row_size; owner.table && i < count; i++)
        table_fault(owner.table, owner.index + (owner.is_one_record ? 0 : i),
                    cause ? FAULT_UNREADABLE : FAULT_TRUNCATED, "\"%.200s\" %s", dataset->path,
                    cause ? "cannot be read from the disk" : "goes on beyond the end of the file");
    errno = cause;
    return present == size || !is_process_failure(cause);
}
