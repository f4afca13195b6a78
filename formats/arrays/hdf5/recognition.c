/* No convention says what an HDF5 file's datasets mean, so this file guesses it. */
#include "base/files.h"
#include "base/numbers.h"
#include "base/words.h"
#include "formats/arrays/hdf5/hdf5.h"
#include "formats/arrays/schema/role_names.h"

enum {
    HEAD_SIZE = 64,
    MIN_IMAGE_FILE = 32,
    MAX_PROBED_ROWS = 32,
    MIN_SAMPLE_SIDE = 16,
    MIN_EPISODES = 2,
};

static bool holds_bytes(const struct stored_dataset *dataset)
{
    const struct hdf5_part *part = dataset->parts;
    return dataset->layout.part_count == 1 &&
           (part->kind >= HDF5_TEXT || (part->kind == HDF5_UNSIGNED && part->number_size == 1));
}

/* The signatures of BMP and PNM are so short that plain bytes have them by chance. */
static bool starts_image(const uint8_t *head, size_t size)
{
    const char *kind = size >= MIN_IMAGE_FILE ? image_kind_of(head, size) : NULL;
    return kind && is_one_of(kind, WORDS("JPEG", "PNG", "WebP", "TIFF", "GIF"));
}

bool holds_one_image(struct stored_dataset *dataset)
{
    const struct hdf5_dataset *layout = &dataset->layout;
    if (!holds_bytes(dataset) || dataset->parts->is_variable || layout->rank > 1 ||
        (layout->dims[0] > 1 && layout->item_size > 1) || dataset->row_size > MAX_RECORD ||
        layout->dims[0] > MAX_RECORD)
        return false;
    struct buffer head = {0};
    const uint64_t rows = min_u64(layout->dims[0], HEAD_SIZE);
    uint8_t *bytes = buffer_reuse(&head, rows * dataset->row_size);
    const bool is_image = bytes &&
                          read_dataset_rows(dataset, 0, rows, bytes, (struct row_owner){0}) &&
                          starts_image(bytes, head.size);
    free_unused_windows(dataset);
    buffer_free(&head);
    return is_image;
}

bool holds_images(struct stored_dataset *dataset)
{
    const struct hdf5_dataset *layout = &dataset->layout;
    const bool is_variable = holds_bytes(dataset) && dataset->parts->is_variable;
    if (!holds_bytes(dataset) || dataset->row_size != layout->item_size ||
        dataset->row_size > MAX_RECORD || (!is_variable && dataset->row_size < MIN_IMAGE_FILE))
        return false;
    struct buffer row = {0};
    uint8_t head[HEAD_SIZE], *bytes = buffer_reuse(&row, dataset->row_size);
    bool has_image = false;
    for (uint64_t i = 0; bytes && !has_image && i < layout->dims[0];
         i += layout->dims[0] / MAX_PROBED_ROWS + 1)
        has_image =
            read_dataset_rows(dataset, i, 1, bytes, (struct row_owner){0}) &&
            (is_variable ? starts_image(head, peek_heap_cell(dataset, bytes, head, HEAD_SIZE))
                         : starts_image(bytes, row.size));
    buffer_free(&row);
    return has_image;
}

static struct shape shape_of(const struct stored_dataset *dataset)
{
    struct shape shape = {.rank = dataset->layout.rank};
    memcpy(shape.dims, dataset->layout.dims, shape.rank * sizeof *shape.dims);
    return shape;
}

static bool is_list_of(const struct stored_dataset *dataset, uint64_t length)
{
    return dataset->layout.rank > 0 && dataset->layout.dims[0] == length &&
           dataset->row_size == dataset->layout.item_size;
}

/* The largest dataset must look like one picture, and nothing may have one value for each of its
 * rows. It must also be named like a picture, or have a single label beside it. */
bool looks_like_one_sample(const struct hdf5_file *file)
{
    const struct stored_dataset *largest = NULL;
    struct shape shape = {.rank = 1};
    for (size_t i = 0; i < stored_count(file); i++) {
        const struct shape own = shape_of(stored_at(file, i));
        if (shape_elements(&own) > shape_elements(&shape)) {
            largest = stored_at(file, i);
            shape = own;
        }
    }
    const struct geometry geometry = shape_geometry(&shape);
    if (!largest || shape.rank < 2)
        return false;
    bool has_single_label = false;
    for (size_t i = 0; i < stored_count(file); i++) {
        const struct stored_dataset *other = stored_at(file, i);
        if (is_list_of(other, shape.dims[0]) && shape.dims[0] > MAX_CHANNELS)
            return false;
        has_single_label |= other->layout.rank == 0 && label_hint(path_last_part(other->path));
    }
    const bool is_picture = geometry.is_picture && geometry.channels <= MAX_CHANNELS &&
                            min_u64(geometry.height, geometry.width) >= MIN_SAMPLE_SIDE;
    return has_single_label ||
           (is_picture &&
            is_one_of_any_case(path_last_part(largest->path),
                               WORDS("image", "img", "rgb", "depth", "density", "mask", "label",
                                     "color", "colors", "frame", "slice")));
}

/* Returns where the path's first folder that ends in a digit ends, or NULL. */
static const char *after_numbered_group(const char *path)
{
    const char *slash = strchr(path, '/');
    while (slash && (slash == path || !is_digit(slash[-1])))
        slash = strchr(slash + 1, '/');
    return slash;
}

const struct stored_dataset *find_episodes(const struct hdf5_file *file)
{
    const struct stored_dataset *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < stored_count(file); i++) {
        const char *path = stored_at(file, i)->path, *member = after_numbered_group(path);
        if (!member || split_in_name(path, NULL).text[0] != '\0')
            continue;
        first = first ? first : stored_at(file, i);
        count += strcmp(member, after_numbered_group(first->path)) == 0;
    }
    return count >= MIN_EPISODES ? first : NULL;
}
