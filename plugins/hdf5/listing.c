/* Sends the description of each dataset of a file, and of each link that leads to none. */
#include <stdlib.h>
#include <string.h>

#include "plugins/hdf5/plugin.h"

enum {
    MAX_MISSING_CHUNKS = 1 << 19, /* Seeking a chunk that was never written takes time too. */
    CHUNKS_PER_STEP = 1024,
};

struct listing {
    size_t links;
    hsize_t user_block;
    bool has_usual_addresses; /* Heap cells have the size that shardvet knows. */
    struct hdf5_dataset dataset;
    struct hdf5_part parts[HDF5_MAX_PARTS];
    uint8_t inline_bytes[HDF5_MAX_INLINE];
    struct hdf5_chunk *chunks;
};

static bool list_chunks(struct listing *listing, hid_t id, hid_t space, const hsize_t *dims,
                        const hsize_t *chunk_dims)
{
    struct hdf5_dataset *dataset = &listing->dataset;
    hsize_t stored = 0, corner[HDF5_MAX_RANK] = {0};
    dataset->has_damaged_index = H5Dget_num_chunks(id, space, &stored) < 0;
    library_error();
    size_t capacity = 0;
    bool has_more = H5Sget_simple_extent_npoints(space) > 0;
    for (uint64_t index = 0;
         has_more && (dataset->has_damaged_index || dataset->chunk_count < stored); index++) {
        if (dataset->chunk_count == HDF5_MAX_CHUNKS)
            return refuse("it has more than the limit of 67,108,864 chunks");
        if (index - dataset->chunk_count > MAX_MISSING_CHUNKS)
            return refuse("more than the limit of 524,288 chunks are missing among the others");
        if (dataset->chunk_count == capacity) {
            capacity = 2 * capacity + 16;
            struct hdf5_chunk *grown = realloc(listing->chunks, capacity * sizeof *grown);
            if (!grown)
                return refuse("its list of chunks does not fit in memory");
            listing->chunks = grown;
        }
        if (index % CHUNKS_PER_STEP == 0)
            note_progress();
        listing->chunks[dataset->chunk_count].index = index;
        dataset->chunk_count += locate_chunk(id, corner, &listing->chunks[dataset->chunk_count]);
        has_more = next_corner(corner, chunk_dims, dims, 0, (int)dataset->rank);
    }
    dataset->has_damaged_index |= dataset->chunk_count != stored;
    return true;
}

static bool describe_chunks(struct listing *listing, hid_t id, hid_t space, hid_t creation,
                            const hsize_t *dims)
{
    struct hdf5_dataset *dataset = &listing->dataset;
    hsize_t chunk_dims[H5S_MAX_RANK];
    const int filters = H5Pget_nfilters(creation);
    if (H5Pget_chunk(creation, H5S_MAX_RANK, chunk_dims) != (int)dataset->rank || filters < 0 ||
        filters > HDF5_MAX_FILTERS)
        return refuse("its chunks do not fit its shape, or have too many filters");
    dataset->storage = HDF5_CHUNKED;
    for (uint32_t axis = 0; axis < dataset->rank; axis++)
        dataset->chunk_dims[axis] = chunk_dims[axis];
    for (; dataset->filter_count < (uint32_t)filters; dataset->filter_count++)
        dataset->filters[dataset->filter_count] = (uint32_t)H5Pget_filter2(
            creation, dataset->filter_count, NULL, &(size_t){0}, NULL, 0, NULL, NULL);
    return list_chunks(listing, id, space, dims, chunk_dims);
}

static bool describe_storage(struct listing *listing, hid_t id, hid_t type, hid_t space,
                             hid_t creation, const hsize_t *dims)
{
    struct hdf5_dataset *dataset = &listing->dataset;
    const H5D_layout_t layout = H5Pget_layout(creation);
    const bool is_variable = listing->parts[0].is_variable;
    dataset->storage = HDF5_UNWRITTEN;
    if (is_variable && (layout == H5D_COMPACT || !listing->has_usual_addresses))
        dataset->part_count = 0;
    if (dataset->part_count == 0)
        return true;
    dataset->item_size = is_variable ? HDF5_HEAP_CELL : H5Tget_size(type);
    if (layout == H5D_COMPACT) {
        const hssize_t count = H5Sget_simple_extent_npoints(space);
        if (count < 0 || (uint64_t)count > HDF5_MAX_INLINE / dataset->item_size)
            return refuse("it is too large to be stored in its header");
        dataset->storage = HDF5_COMPACT;
        dataset->inline_size = (uint64_t)count * dataset->item_size;
        return H5Dread(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, listing->inline_bytes) >= 0;
    }
    H5D_fill_value_t fill;
    if (!is_variable && dataset->item_size <= HDF5_MAX_INLINE &&
        H5Pfill_value_defined(creation, &fill) >= 0 && fill == H5D_FILL_VALUE_USER_DEFINED &&
        H5Pget_fill_value(creation, type, listing->inline_bytes) >= 0)
        dataset->inline_size = dataset->item_size;
    if (layout == H5D_CHUNKED)
        return describe_chunks(listing, id, space, creation, dims);
    if (H5Dget_storage_size(id) > 0) {
        dataset->storage = HDF5_CONTIGUOUS;
        dataset->offset = H5Dget_offset(id);
    }
    return true;
}

static bool send_dataset(struct listing *listing, hid_t id, hid_t creation, const char *path)
{
    struct hdf5_dataset *dataset = &listing->dataset;
    const hid_t type = H5Dget_type(id), space = H5Dget_space(id);
    hsize_t dims[H5S_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(space, dims, NULL);
    *dataset = (struct hdf5_dataset){.rank = (uint32_t)rank, .user_block = listing->user_block};
    bool is_sound = type >= 0 && rank >= 0 &&
                    (rank <= HDF5_MAX_RANK || refuse("it has more than the limit of 7 dimensions"));
    for (int axis = 0; is_sound && axis < rank; axis++)
        dataset->dims[axis] = dims[axis];
    dataset->part_count = is_sound ? describe_type(type, listing->parts) : 0;
    const bool has_values = is_sound && H5Sget_simple_extent_type(space) != H5S_NULL;
    is_sound = has_values ? describe_storage(listing, id, type, space, creation, dims) : is_sound;
    if (has_values && is_sound) {
        send_message(HDF5_DATASET, "%s", path);
        send_bytes(dataset, sizeof *dataset);
        send_bytes(listing->parts, dataset->part_count * sizeof *listing->parts);
        send_bytes(listing->inline_bytes, dataset->inline_size);
        send_bytes(listing->chunks, dataset->chunk_count * sizeof *listing->chunks);
    }
    H5Sclose(space);
    H5Tclose(type);
    return is_sound;
}

static bool list_object(struct listing *listing, hid_t root, const char *path)
{
    const hid_t id = H5Oopen(root, path, H5P_DEFAULT);
    bool is_sound = id >= 0;
    if (is_sound && H5Iget_type(id) == H5I_DATASET) {
        const hid_t creation = H5Dget_create_plist(id);
        if (creation < 0)
            is_sound = false;
        else if (H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0)
            send_message(HDF5_EXTERNAL, "%s", path);
        else
            is_sound = send_dataset(listing, id, creation, path);
        H5Pclose(creation);
    }
    H5Oclose(id);
    return is_sound;
}

static herr_t visit(hid_t root, const char *path, const H5L_info_t *link, void *context)
{
    struct listing *listing = context;
    note_progress();
    library_error();
    if (++listing->links > HDF5_MAX_LINKS || strlen(path) >= HDF5_MAX_PATH) {
        refuse("it has more than the limit of 4,194,304 links, or a path of over 4,095 bytes");
        return -1;
    }
    if (link->type == H5L_TYPE_SOFT && H5Oexists_by_name(root, path, H5P_DEFAULT) <= 0)
        send_message(HDF5_DANGLING, "%s", path);
    else if (link->type != H5L_TYPE_SOFT && link->type != H5L_TYPE_HARD)
        send_message(HDF5_EXTERNAL, "%s", path);
    else if (link->type == H5L_TYPE_HARD && !list_object(listing, root, path))
        send_message(HDF5_UNREADABLE, "\"%.200s\" cannot be read: %s", path, library_error());
    library_error();
    return 0;
}

bool list_file(hid_t file)
{
    static struct listing listing;
    const hid_t creation = H5Fget_create_plist(file);
    size_t address_size = 0, length_size = 0;
    H5Pget_sizes(creation, &address_size, &length_size);
    H5Pget_userblock(creation, &listing.user_block);
    H5Pclose(creation);
    listing.links = 0;
    listing.has_usual_addresses = address_size == 8 && length_size == 8;
    return H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, &listing) >= 0;
}
