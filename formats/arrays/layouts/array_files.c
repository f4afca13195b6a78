/* The layout `array-files`: each .npy file is one record. Elsewhere the first dimension of a file
 * counts its records, so this file decides which of the two is meant. */
#include "formats/arrays/layouts/search.h"

#include <ctype.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/npy/array.h"

#define HEADER_BYTES KIB /* The header of an array of plain numbers is never longer. */

enum {
    MAX_PROBED_FILES = 8,
    MIN_PICTURE_SIDE = 8,
    MIN_SQUARE_SIDE = 16,
    MIN_DOUBTFUL_FILES = 8, /* Fewer files than this are too few records to train on. */
};

static bool read_header(struct search *search, const struct entry *entry, struct array_kind *kind)
{
    struct buffer bytes = {0};
    struct array array = {0};
    struct damage damage;
    const char *head = read_start(search, entry, HEADER_BYTES, &bytes);
    const bool is_read = !search->failed &&
                         npy_parse((const uint8_t *)head, bytes.size, &array, &damage) &&
                         array_holds_plain_numbers(&array);
    if (is_read)
        *kind = (struct array_kind){
            .is_array = true, .dtype = part_at(&array, 0)->dtype, .shape = array.shape};
    search->failed |= array.parts.failed;
    array_free(&array);
    buffer_free(&bytes);
    return is_read;
}

/* The field gets the dtype that most files have, and a shape if nine in ten have it. */
void describe_arrays(struct search *search, const struct buffer *entries, struct array_kind *kind)
{
    struct buffer shapes = {0};
    size_t of_dtype[DTYPE_COUNT] = {0}, lead = 0, of_shape = 0;
    *kind = (struct array_kind){.is_array = true};
    for (size_t i = 0; i < entries_count(entries) && !*search->gathering->dataset->cancelled; i++) {
        struct array_kind own;
        if (!read_header(search, entries_at(entries, i), &own))
            continue;
        of_dtype[own.dtype]++;
        buffer_append(&shapes, &own.shape, sizeof own.shape);
        /* This is Boyer and Moore's search for a majority. */
        kind->shape = lead ? kind->shape : own.shape;
        lead = shape_equal(&kind->shape, &own.shape) ? lead + 1 : lead - 1;
    }
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
        kind->dtype = of_dtype[dtype] > of_dtype[kind->dtype] ? dtype : kind->dtype;
    const size_t count = BUFFER_COUNT(&shapes, struct shape);
    for (size_t i = 0; i < count; i++)
        of_shape += shape_equal(&kind->shape, &BUFFER_ITEMS(&shapes, struct shape)[i]);
    kind->has_shape = count > 0 && 10 * of_shape >= 9 * count;
    search->failed |= shapes.failed;
    buffer_free(&shapes);
}

static bool is_named_as_batch(const char *path)
{
    const struct span stem = path_stem(path);
    return name_has_word(stem, WORDS("x", "y", "xs", "ys", "shard", "batch", "chunk", "part",
                                     "images", "labels", "masks", "targets", "features", "state",
                                     "states", "boards", "planes", "obs", "policy", "policies",
                                     "value", "values")) ||
           (meaning_of(stem).split && !strpbrk(path_last_part(path), "0123456789"));
}

static bool is_one_picture(const struct shape *shape)
{
    const struct geometry geometry = shape_geometry(shape);
    if (shape->rank == 2)
        return geometry.height == geometry.width && geometry.width >= MIN_SQUARE_SIDE;
    return geometry.is_picture && geometry.channels <= 4 && geometry.channels != 2 &&
           min_u64(geometry.height, geometry.width) >= MIN_PICTURE_SIDE;
}

/* The folders of runs or generations are numbered, as run1 and run2 are, and hold batches. */
static bool may_name_class(struct span name)
{
    const struct name_meaning meaning = meaning_of(name);
    const bool is_numbered = isdigit(name.end[-1]) && !isdigit(*name.at) && !is_wordnet_id(name);
    return !meaning.split && !(meaning.parts & ~NAMES_OTHER) &&
           (!is_numbered || name_has_word(name, WORDS("class", "c")));
}

static struct span parent_name(const char *path)
{
    struct span name = path_folders(path);
    name.end -= span_size(name) > 0;
    const uint8_t *slash = memrchr(name.at, '/', span_size(name));
    return (struct span){slash ? slash + 1 : name.at, name.end};
}

/* Tells whether the files lie in folders that are named like classes, or beside masks. */
static bool have_labels(const struct buffer *arrays, bool has_masks)
{
    size_t folders = 0;
    struct span previous = span_of_text("");
    for (size_t i = 0; !has_masks && i < entries_count(arrays); i++) {
        const struct span name = parent_name(entries_at(arrays, i)->name);
        if (span_size(name) == 0 || !may_name_class(name))
            return false;
        folders += span_size(name) != span_size(previous) ||
                   memcmp(name.at, previous.at, span_size(name)) != 0;
        previous = name;
    }
    return has_masks || (folders > 1 && entries_count(arrays) >= 2 * folders);
}

static bool are_samples(struct search *search, const struct buffer *arrays,
                        const struct entry *mask)
{
    const size_t count = entries_count(arrays);
    size_t probed = 0, pictures = 0, batches = 0;
    struct array_kind kind;
    for (size_t i = 0; i < count; i++) {
        if (is_named_as_batch(entries_at(arrays, i)->name))
            return false;
    }
    for (size_t i = 0; i < count; i += step_for(count, MAX_PROBED_FILES)) {
        if (!read_header(search, entries_at(arrays, i), &kind))
            continue;
        probed++;
        pictures += is_one_picture(&kind.shape);
        batches += kind.shape.rank > 3;
    }
    const bool has_masks = mask && (!text_ends_with(mask->name, ".npy") ||
                                    (read_header(search, mask, &kind) && kind.shape.rank > 1));
    if (probed == 0 || batches > 0)
        return false;
    if (2 * pictures > probed || have_labels(arrays, has_masks))
        return true;
    for (size_t i = 0; count >= MIN_DOUBTFUL_FILES && i < count; i++)
        entries_at(arrays, i)->may_be_one_record = true;
    return false;
}

bool find_array_files(struct search *search)
{
    struct buffer arrays = {0}, others = {0};
    const struct entry *mask = NULL;
    size_t images = 0;
    for (size_t i = 0; i < catalog_count(search->catalog); i++) {
        const struct entry *entry = catalog_at(search->catalog, i);
        const bool is_array = is_free_file(entry) && text_ends_with(entry->name, ".npy");
        if (!is_array && !(search->is_sample[i] && arrays.size + others.size > 0)) {
            images += search->is_sample[i];
            continue;
        }
        const unsigned parts =
            meaning_of(parent_name(entry->name)).parts | meaning_of(path_stem(entry->name)).parts;
        const bool is_mask = parts & (NAMES_MASKS | NAMES_TARGETS);
        mask = is_mask ? entry : mask;
        images += !is_array && !is_mask;
        /* Statistics and settings lie beside the records, under names without a number. */
        const bool is_extra =
            name_has_word(path_stem(entry->name), WORDS("mean", "std", "classes"));
        if (is_array && !is_extra && !is_litter(entry->name))
            entries_add(is_mask ? &others : &arrays, entry);
    }
    const bool may_guess = !search->options->dataset_layouts && !search->options->labels_file &&
                           entries_count(&arrays) > max_u64(images, 1);
    const bool is_found = is_stated(search, LAYOUT_ARRAY_FILES)
                              ? arrays.size + others.size > 0
                              : may_guess && are_samples(search, &arrays, mask);
    if (is_found) {
        memset(search->is_sample, 0, catalog_count(search->catalog));
        buffer_append(&arrays, others.data, others.size);
        for (size_t i = 0; i < entries_count(&arrays); i++)
            search->is_sample[entries_at(&arrays, i) - catalog_at(search->catalog, 0)] = true;
        search->gathering->layouts |= LAYOUT_BIT(LAYOUT_ARRAY_FILES);
    }
    search->failed |= arrays.failed || others.failed;
    buffer_free(&arrays);
    buffer_free(&others);
    return is_found;
}
