/* Copies chosen rows of one dataset into another with the same type, chunks and filters. */
#include <stdlib.h>
#include <string.h>

#include "plugins/hdf5/plugin.h"

#define BLOCK_BYTES ((uint64_t)64 << 20)
/* One read takes rows that lie this close together, up to the second size. */
#define MAX_GAP_BYTES ((uint64_t)16 << 10)
#define SPAN_BYTES ((uint64_t)1 << 20)

enum {
    MAX_BLOCK_ROWS = 1 << 18,
    MAX_VARIABLE_ROWS = 256, /* A value of variable length may be a whole image. */
    CACHE_SLOTS = 65537,
};

struct row_copy {
    hid_t from, to, type;
    int rank;
    hsize_t dims[H5S_MAX_RANK], chunk_dims[H5S_MAX_RANK];
    bool is_chunked, is_variable;
    size_t row_size;
    const uint64_t *rows;
    uint64_t count;
};

struct move {
    uint64_t from, to;
};

static int compare_moves(const void *a, const void *b)
{
    const uint64_t left = ((const struct move *)a)->from, right = ((const struct move *)b)->from;
    return (left > right) - (left < right);
}

static bool transfer(const struct row_copy *copy, bool writes, uint64_t first, uint64_t count,
                     void *bytes)
{
    hsize_t start[H5S_MAX_RANK] = {first}, dims[H5S_MAX_RANK];
    memcpy(dims, copy->dims, sizeof dims);
    dims[0] = count;
    const hid_t space = H5Dget_space(writes ? copy->to : copy->from);
    const hid_t memory = H5Screate_simple(copy->rank, dims, NULL);
    const bool is_done =
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, dims, NULL) >= 0 &&
        (writes ? H5Dwrite(copy->to, copy->type, memory, space, H5P_DEFAULT, bytes)
                : H5Dread(copy->from, copy->type, memory, space, H5P_DEFAULT, bytes)) >= 0;
    if (writes && copy->is_variable)
        H5Dvlen_reclaim(copy->type, memory, H5P_DEFAULT, bytes);
    H5Sclose(memory);
    H5Sclose(space);
    return is_done;
}

/* A chunk of which no row is kept may be damaged, and must not be read. */
static bool skips_chunk(const struct row_copy *copy, uint64_t row, uint64_t later_row)
{
    return copy->is_chunked && later_row / copy->chunk_dims[0] - row / copy->chunk_dims[0] > 1;
}

/* Returns how many of the sorted moves can be served by one read into a buffer of SPAN_BYTES. */
static size_t count_close_rows(const struct row_copy *copy, const struct move *moves, size_t count)
{
    size_t close = 1;
    while (!copy->is_variable && close < count &&
           !skips_chunk(copy, moves[close - 1].from, moves[close].from) &&
           moves[close].from - moves[close - 1].from <= MAX_GAP_BYTES / copy->row_size &&
           moves[close].from - moves[0].from < SPAN_BYTES / copy->row_size)
        close++;
    return close;
}

/* The rows are read in the source's order, so that each chunk is inflated once for a block. */
static bool copy_block(const struct row_copy *copy, uint64_t first, size_t count)
{
    struct move *moves = malloc(count * sizeof *moves);
    char *bytes = calloc(count, copy->row_size);
    char *span = malloc(SPAN_BYTES);
    bool going = moves && bytes && span;
    if (!going)
        refuse("out of memory");
    for (size_t i = 0; going && i < count; i++)
        moves[i] = (struct move){copy->rows[first + i], i};
    if (going)
        qsort(moves, count, sizeof *moves, compare_moves);
    for (size_t i = 0, run; going && i < count; i += run) {
        for (run = 1; i + run < count && moves[i + run].from == moves[i].from + run &&
                      moves[i + run].to == moves[i].to + run;)
            run++;
        const size_t size = copy->row_size, close = count_close_rows(copy, moves + i, count - i);
        if (close <= run) {
            going = transfer(copy, false, moves[i].from, run, bytes + moves[i].to * size);
            continue;
        }
        run = close;
        going =
            transfer(copy, false, moves[i].from, moves[i + run - 1].from - moves[i].from + 1, span);
        for (const struct move *move = moves + i; going && move < moves + i + run; move++)
            memcpy(bytes + move->to * size, span + (move->from - moves[i].from) * size, size);
    }
    going = going && transfer(copy, true, first, count, bytes);
    free(span);
    free(bytes);
    free(moves);
    return going;
}

/* True if the rows from `first` on are exactly those of one row of the source's chunks. */
static bool has_whole_chunks(const struct row_copy *copy, uint64_t first)
{
    const uint64_t height = copy->chunk_dims[0];
    bool is_whole = copy->is_chunked && !copy->is_variable && first + height <= copy->count &&
                    copy->rows[first] % height == 0;
    for (uint64_t i = 1; is_whole && i < height; i++)
        is_whole = copy->rows[first + i] == copy->rows[first] + i;
    return is_whole;
}

static bool copy_chunks(const struct row_copy *copy, uint64_t first)
{
    hsize_t corner[H5S_MAX_RANK] = {0};
    bool going = true;
    do {
        struct hdf5_chunk chunk;
        corner[0] = copy->rows[first];
        if (!locate_chunk(copy->from, corner, &chunk))
            continue;
        void *bytes = malloc(chunk.size);
        going = (bytes || refuse("out of memory")) &&
                H5Dread_chunk(copy->from, H5P_DEFAULT, corner, &chunk.skipped_filters, bytes) >= 0;
        corner[0] = first;
        going = going && H5Dwrite_chunk(copy->to, H5P_DEFAULT, chunk.skipped_filters, corner,
                                        chunk.size, bytes) >= 0;
        free(bytes);
    } while (going && next_corner(corner, copy->chunk_dims, copy->dims, 1, copy->rank));
    return going;
}

static bool copy_all_rows(const struct row_copy *copy)
{
    const uint64_t height = copy->chunk_dims[0];
    uint64_t block = copy->is_variable ? MAX_VARIABLE_ROWS : BLOCK_BYTES / copy->row_size;
    block = block > MAX_BLOCK_ROWS ? MAX_BLOCK_ROWS : block;
    block = copy->is_variable ? block : block < height ? height : block / height * height;
    bool going = true;
    for (uint64_t first = 0, count; going && first < copy->count; first += count) {
        note_progress();
        const bool is_whole = has_whole_chunks(copy, first);
        count = is_whole ? height : block < copy->count - first ? block : copy->count - first;
        going = is_whole ? copy_chunks(copy, first) : copy_block(copy, first, count);
    }
    return going;
}

/* Reads the source's shape, and returns the shape of the copy. */
static hid_t measure(struct row_copy *copy, hid_t creation)
{
    const hid_t space = H5Dget_space(copy->from);
    hsize_t most[H5S_MAX_RANK];
    copy->rank = H5Sget_simple_extent_dims(space, copy->dims, most);
    H5Sclose(space);
    copy->is_chunked = H5Pget_layout(creation) == H5D_CHUNKED;
    if (copy->is_chunked)
        H5Pget_chunk(creation, H5S_MAX_RANK, copy->chunk_dims);
    copy->is_variable = has_variable_length(copy->type);
    copy->row_size = H5Tget_size(copy->type);
    for (int axis = 1; axis < copy->rank; axis++)
        copy->row_size *= copy->dims[axis];
    copy->dims[0] = copy->count;
    if (most[0] != H5S_UNLIMITED)
        most[0] = copy->count > copy->chunk_dims[0] || !copy->is_chunked ? copy->count
                                                                         : copy->chunk_dims[0];
    return H5Screate_simple(copy->rank, copy->dims, most);
}

hid_t copy_rows(hid_t source, hid_t output, const char *path, const uint64_t *rows, uint64_t count)
{
    struct row_copy copy = {.from = H5Dopen2(source, path, H5P_DEFAULT),
                            .chunk_dims = {1},
                            .rows = rows,
                            .count = count};
    const hid_t creation = H5Dget_create_plist(copy.from), stored_type = H5Dget_type(copy.from);
    const hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    copy.type = H5Tcopy(stored_type);
    const hid_t space = measure(&copy, creation);
    /* The cache of chunks can be sized only when a dataset is opened. */
    H5Pset_chunk_cache(access, CACHE_SLOTS, 2 * copy.chunk_dims[0] * copy.row_size + (1 << 20), 1);
    H5Dclose(copy.from);
    copy.from = H5Dopen2(source, path, access);
    copy.to = H5Dcreate2(output, path, copy.type, space, H5P_DEFAULT, creation, access);
    const bool is_copied = copy.to >= 0 && (copy.row_size == 0 || copy_all_rows(&copy));
    H5Sclose(space);
    H5Tclose(copy.type);
    H5Tclose(stored_type);
    H5Pclose(access);
    H5Pclose(creation);
    H5Dclose(copy.from);
    return is_copied ? copy.to : H5I_INVALID_HID;
}
