#include "formats/arrays/layouts/search.h"

#include <errno.h>
#include <stdio.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/codecs/image.h"
#include "formats/io/file_types.h"

void search_refuse(struct search *search, const char *format, ...)
{
    if (search->failed)
        return;
    struct error reason;
    va_list args;
    va_start(args, format);
    vsnprintf(reason.message, sizeof reason.message, format, args);
    va_end(args);
    error_set(search->gathering->err, "%s: %s", search->catalog->path, reason.message);
    search->failed = search->is_refused = true;
}

bool is_free_file(const struct entry *entry)
{
    return entry->kind == ENTRY_FILE && !entry->is_unwanted && !entry->is_taken &&
           !entry->left_as && !(entry->damage && entry->damage->rule == RULE_UNSAFE_NAME);
}

const char *read_start(struct search *search, const struct entry *entry, size_t size,
                       struct buffer *out)
{
    out->size = 0;
    errno = 0;
    struct stream *stream =
        entry->damage ? NULL : stream_open(&entry->place, search->gathering->dataset->cancelled);
    if (stream)
        stream_append(stream, out, size);
    const int cause = stream ? stream->source.error : errno;
    stream_close(stream);
    if (is_process_failure(cause))
        search_refuse(search, "cannot read %s: %s", entry->name, errno_text(cause).text);
    const char *text = buffer_text(out);
    search->failed |= out->failed;
    return text;
}

bool is_decodable_image(const char *name)
{
    const enum image_name name_class = image_name_class(name);
    return name_class == LOADED_IMAGE_NAME ||
           (name_class == SKIPPED_IMAGE_NAME && !file_type_of_name(name));
}

static bool is_other_data(const struct search *search, size_t index)
{
    const struct entry *entry = catalog_at(search->catalog, index);
    return entry->kind == ENTRY_SHARDS || (is_free_file(entry) && !search->is_sample[index] &&
                                           search->gathering->is_other_data(entry->name));
}

static size_t count_other_data(const struct search *search)
{
    size_t count = 0;
    for (size_t i = 0; i < catalog_count(search->catalog); i++)
        count += is_other_data(search, i);
    return count;
}

/* Tells whether the images are a dataset, and not just plots beside other data. They must outnumber
 * those files, and lie in several folders or take more bytes. */
static bool images_are_data(const struct search *search)
{
    const size_t others = count_other_data(search);
    if (others == 0 || search->gathering->skips_tables ||
        search->options->dataset_layouts & ~LAYOUT_BIT(LAYOUT_DATA_FILES))
        return true;
    const char *first = NULL;
    bool are_spread = false;
    double balance = 0;
    for (size_t i = 0; i < catalog_count(search->catalog); i++) {
        const struct entry *entry = catalog_at(search->catalog, i);
        balance += (search->is_sample[i] - is_other_data(search, i)) * (double)entry->place.size;
        if (!search->is_sample[i])
            continue;
        first = first ? first : entry->name;
        are_spread |= strncmp(first, entry->name, span_size(path_folders(entry->name))) != 0;
    }
    return folder_root(search).samples > others && (are_spread || balance > 0);
}

static bool allows(const struct search *search, enum dataset_layout layout)
{
    return !(search->options->dataset_layouts & ~LAYOUT_BIT(LAYOUT_ARRAY_FILES)) ||
           is_stated(search, layout);
}

static void refuse_empty_labels(struct search *search)
{
    const struct catalog *catalog = search->catalog;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct entry *folder = catalog_at(catalog, i);
        if (folder->kind != ENTRY_FOLDER || folder->is_unwanted ||
            meaning_of(span_of_text(path_last_part(folder->name))).parts != NAMES_MASKS)
            continue;
        bool is_empty = true;
        for (size_t j = i + 1; is_empty && j < catalog_count(catalog) &&
                               text_starts_with(catalog_at(catalog, j)->name, folder->name);
             j++)
            is_empty = catalog_at(catalog, j)->kind == ENTRY_FOLDER;
        if (is_empty)
            search_refuse(search,
                          "%.200s is named like labels and holds no files; pass --label none if "
                          "the images have no labels",
                          folder->name);
    }
}

/* A layout with labels or masks proves that the images are data. Class folders come last, because
 * the folders of every other layout would pass for classes. */
static void choose_layout(struct search *search)
{
    const struct array_options *options = search->options;
    const struct gathering *gathering = search->gathering;
    const bool may_have_labels = !options_deny_label(options);
    const bool seeks_masks = !gathering->skips_images && !options->root && may_have_labels &&
                             allows(search, LAYOUT_MASKS);
    const bool seeks_tables =
        !gathering->skips_tables && !search->has_array_samples && allows(search, LAYOUT_TABLE);
    const bool is_found = options->masks ? find_masks(search)
                                         : (seeks_masks && find_masks(search)) ||
                                               (seeks_tables && find_tables(search));
    search->seeks_classes = !is_found && may_have_labels && allows(search, LAYOUT_CLASS_FOLDERS);
    if (!gathering->skips_images &&
        (is_found || search->has_array_samples || images_are_data(search)))
        add_splits(search);
    if (!is_found && !search->catalog->has_labels && !search->has_array_samples &&
        gathering->bundles.size > 0) {
        search->gathering->layouts |= LAYOUT_BIT(LAYOUT_IMAGES);
        if (may_have_labels && !options->dataset_layouts)
            refuse_empty_labels(search);
    }
}

bool search_begin(struct search *search, struct gathering *gathering)
{
    struct catalog *catalog = gathering->catalog;
    *search = (struct search){.gathering = gathering,
                              .catalog = catalog,
                              .options = gathering->dataset->options,
                              .is_sample = calloc(catalog_count(catalog) + 1, sizeof(bool))};
    if (!search->is_sample)
        return fail_memory(gathering->err);
    for (size_t i = 0; i < catalog_count(catalog); i++)
        search->is_sample[i] = is_free_file(catalog_at(catalog, i)) &&
                               is_decodable_image(catalog_at(catalog, i)->name);
    return true;
}

bool search_end(struct search *search)
{
    struct gathering *gathering = search->gathering;
    masks_free(search);
    free(search->is_sample);
    return !search->is_refused &&
           (!(search->failed || search->catalog->texts.failed || gathering->bundles.failed) ||
            fail_memory(gathering->err));
}

bool gather_image_folders(struct gathering *gathering)
{
    struct search search;
    if (gathering->is_one_file)
        return true;
    if (!search_begin(&search, gathering))
        return false;
    search.has_array_samples = !gathering->skips_images && find_array_files(&search);
    if (!is_stated(&search, LAYOUT_CLASS_FOLDERS))
        leave_out_extras(&search, count_other_data(&search) > 0);
    choose_layout(&search);
    find_sidecars(&search);
    return search_end(&search);
}
