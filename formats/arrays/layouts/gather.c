/* Finds the splits and the classes in a folder, and orders its images as torchvision does. */
#include <stdlib.h>

#include "base/files.h"
#include "base/words.h"
#include "formats/arrays/layouts/gather.h"
#include "formats/codecs/image.h"

enum {
    MAX_WRAPPING_FOLDERS = 8,
};

struct gatherer {
    struct gathering *gathering;
    struct catalog *catalog;
    struct folder_view view;
    struct masks *masks; /* Or NULL. */
    bool failed;
};

/* The subfolders of one folder, which may be classes or splits. */
struct subfolders {
    struct buffer all;
    size_t with_images, splits;
    const struct folder *last; /* The last one that has images. */
};

static bool is_hidden(const struct folder *folder)
{
    return is_system_name(folder->path + folder->name_start);
}

static struct split_name split_of(const struct folder *folder)
{
    return split_of_folder(folder->path + folder->name_start, folder_name_length(folder));
}

static struct subfolders subfolders_of(struct gatherer *gatherer, const struct folder *folder)
{
    struct subfolders subfolders = {0};
    list_children(&gatherer->view, folder, &subfolders.all);
    gatherer->failed |= subfolders.all.failed;
    for (size_t i = 0; i < folder_count(&subfolders.all); i++) {
        const struct folder *child = folder_at(&subfolders.all, i);
        if (child->images == 0 || is_hidden(child))
            continue;
        subfolders.with_images++;
        subfolders.splits += split_of(child).text[0] != '\0';
        subfolders.last = child;
    }
    return subfolders;
}

/* Descends through folders that only wrap the dataset, as an archive's top folder does. */
static struct folder unwrap(struct gatherer *gatherer, struct folder folder)
{
    struct folder inner = folder;
    for (int depth = 0; depth < MAX_WRAPPING_FOLDERS; depth++) {
        struct subfolders subfolders = subfolders_of(gatherer, &inner);
        const bool is_dataset =
            subfolders.with_images > 1 ||
            (subfolders.splits == 1 && !(inner.length && split_of(&inner).text[0]));
        const bool descends = subfolders.with_images == 1 && !is_dataset &&
                              inner.own_images <= subfolders.last->images;
        folder = is_dataset ? inner : folder;
        inner = descends ? *subfolders.last : inner;
        buffer_free(&subfolders.all);
        if (!descends)
            break;
    }
    return folder;
}

/* Tells whether the subfolders are splits. Next to "bus" and "car", "train" is a class instead. */
static bool are_splits(const struct subfolders *subfolders)
{
    bool holds_folders = false;
    for (size_t i = 0; i < folder_count(&subfolders->all); i++) {
        const struct folder *child = folder_at(&subfolders->all, i);
        holds_folders |= child->images > 0 && child->own_images == 0 && split_of(child).text[0];
    }
    return subfolders->splits > 0 && 2 * subfolders->splits >= subfolders->with_images &&
           subfolders->with_images <= MAX_SPLITS &&
           (subfolders->splits > 1 || subfolders->with_images == 1 || holds_folders);
}

static int compare_spans(const char *a, size_t a_length, const char *b, size_t b_length)
{
    const int order = memcmp(a, b, min_u64(a_length, b_length));
    return order ? order : (a_length > b_length) - (a_length < b_length);
}

/* Orders by class, then by the whole path of the folder, and then by name. */
static int compare_image_files(const void *left, const void *right)
{
    const struct image_file *a = left;
    const struct image_file *b = right;
    const char *a_name = path_last_part(a->image->name);
    const char *b_name = path_last_part(b->image->name);
    int order = compare_spans(a->image->name, a->class_end, b->image->name, b->class_end);
    if (order == 0)
        order = compare_spans(
            a->image->name, (size_t)(a_name - a->image->name) - (a_name > a->image->name),
            b->image->name, (size_t)(b_name - b->image->name) - (b_name > b->image->name));
    order = order ? order : strcmp(a_name, b_name);
    return order ? order : (a->image > b->image) - (a->image < b->image);
}

/* The lists of one image folder while they are being filled. */
struct folder_lists {
    struct buffer image_files, classes, findings;
    uint64_t size;
};

static void add_finding(struct folder_lists *lists, const char *name, enum rule rule)
{
    buffer_append(&lists->findings, &(struct folder_finding){.name = name, .rule = rule},
                  sizeof(struct folder_finding));
}

/* `class_name` is NULL where there are no classes. */
static void add_image_files(struct gatherer *gatherer, struct folder_lists *lists,
                            const struct folder *folder, const char *class_name)
{
    for (size_t i = folder->first; i < folder->end; i++) {
        struct entry *entry = catalog_at(gatherer->catalog, i);
        if (!gatherer->view.is_image[i])
            continue;
        const bool litter = is_litter(entry->name + folder->length);
        const bool is_loaded = image_name_class(entry->name) == LOADED_IMAGE_NAME;
        /* Hidden files count only where torchvision's ImageFolder would load them. */
        if (litter && !(class_name && is_loaded))
            continue;
        entry->is_taken = true;
        if (class_name && !is_loaded) {
            add_finding(lists, entry->name, RULE_UNCHECKED);
            continue;
        }
        const struct image_file image_file = {.image = entry,
                                              .class_name = class_name,
                                              .class_end = class_name ? folder->length - 1 : 0,
                                              .is_litter = litter};
        buffer_append(&lists->image_files, &image_file, sizeof image_file);
        lists->size += entry->place.size;
    }
}

static bool holds_files(const struct gatherer *gatherer, const struct folder *folder)
{
    for (size_t i = folder->first; i < folder->end; i++) {
        if (catalog_at(gatherer->catalog, i)->kind == ENTRY_FILE)
            return true;
    }
    return false;
}

static void add_class(struct gatherer *gatherer, struct folder_lists *lists,
                      const struct folder *folder)
{
    const char *path = arena_copy(&gatherer->catalog->texts, folder->path, folder->length - 1);
    if (!path)
        return;
    if (is_hidden(folder)) {
        add_finding(lists, path, RULE_HIDDEN_CLASS);
        return;
    }
    const char *name = path + folder->name_start;
    const size_t before = lists->image_files.size;
    buffer_append(&lists->classes, (const void *)&name, sizeof name);
    if (!gatherer->gathering->dataset->classes_are_named_by_option)
        strings_add(gatherer->gathering->class_names, name);
    add_image_files(gatherer, lists, folder, name);
    /* A subfolder of other files, such as annotations, suggests that this is no ImageFolder. */
    if (lists->image_files.size == before && !folder->is_seen)
        add_finding(lists, path,
                    holds_files(gatherer, folder) ? RULE_EMPTY_CLASS : RULE_EMPTY_FOLDER);
}

/* Moves a buffer's contents into the arena of the catalog. */
static const void *move_to_arena(struct gatherer *gatherer, struct buffer *buffer)
{
    const void *copy = arena_copy(&gatherer->catalog->texts, buffer->data, buffer->size);
    gatherer->failed |= buffer->failed;
    buffer_free(buffer);
    return copy;
}

static void add_links(struct gatherer *gatherer, struct folder_lists *lists,
                      const struct folder *folder, bool has_classes)
{
    for (size_t i = folder->first; i < folder->end; i++) {
        const struct entry *entry = catalog_at(gatherer->catalog, i);
        if (entry->kind == ENTRY_CYCLE || (entry->kind == ENTRY_SEEN && has_classes))
            add_finding(lists, entry->name,
                        entry->kind == ENTRY_CYCLE ? RULE_LINK_CYCLE : RULE_REPEATED_NAME);
    }
}

/* ImageFolder needs a class folder even for images that have no class. */
static bool is_placeholder_class(const struct folder *folder, const struct split_name *split)
{
    const char *const names[] = {"images",    "imgs",       "unknown",
                                 "unlabeled", "unlabelled", split->text};
    const struct span name = span_of(folder->path + folder->name_start, folder_name_length(folder));
    return find_word(name, names, COUNT_OF(names), ANY_CASE) != NO_WORD;
}

static void add_image_folder(struct gatherer *gatherer, const struct folder *named,
                             struct split_name split)
{
    struct arena *texts = &gatherer->catalog->texts;
    const struct dataset *dataset = gatherer->gathering->dataset;
    const struct folder folder = split.text[0] ? unwrap(gatherer, *named) : *named;
    struct subfolders subfolders = subfolders_of(gatherer, &folder);
    struct folder_lists lists = {0};
    const bool has_classes = !gatherer->masks && !options_deny_label(dataset->options) &&
                             subfolders.with_images > 0 && 2 * folder.own_images <= folder.images &&
                             !(split.text[0] && subfolders.with_images == 1 &&
                               is_placeholder_class(subfolders.last, &split));
    for (size_t i = 0; has_classes && i < folder_count(&subfolders.all); i++)
        add_class(gatherer, &lists, folder_at(&subfolders.all, i));
    if (!has_classes)
        add_image_files(gatherer, &lists, &folder, NULL);
    add_links(gatherer, &lists, named, has_classes);
    buffer_free(&subfolders.all);

    struct image_file *image_files = BUFFER_ITEMS(&lists.image_files, struct image_file);
    struct image_folder image_folder = {
        .base = {.folder = arena_copy(texts, named->path, named->length - (named->length > 0)),
                 .split = split.text[0] ? arena_copy(texts, split.text, strlen(split.text)) : NULL,
                 .size = lists.size},
        .catalog = gatherer->catalog,
        .root = arena_copy(texts, folder.path, folder.length - (folder.length > 0)),
        .image_count = BUFFER_COUNT(&lists.image_files, struct image_file),
        .class_count = strings_count(&lists.classes),
        .all_classes = dataset->classes_are_named_by_option ? NULL : &dataset->class_names,
        .has_masks = gatherer->masks != NULL,
        .has_masks_apart = gatherer->masks && gatherer->masks->catalog != gatherer->catalog,
    };
    if (image_folder.image_count > 0)
        qsort(image_files, image_folder.image_count, sizeof *image_files, compare_image_files);
    if (gatherer->masks)
        masks_match(gatherer->masks, image_folder.base.split, image_files,
                    image_folder.image_count);
    image_folder.finding_count = BUFFER_COUNT(&lists.findings, struct folder_finding);
    image_folder.image_files = move_to_arena(gatherer, &lists.image_files);
    image_folder.classes = (const char *const *)move_to_arena(gatherer, &lists.classes);
    image_folder.findings = move_to_arena(gatherer, &lists.findings);
    const void *kept = arena_copy(texts, &image_folder, sizeof image_folder);
    buffer_append(&gatherer->gathering->bundles, (const void *)&kept, sizeof kept);
}

/* Reports the masks that have no image. Call this after all images have been matched. */
static void add_unmatched_masks(struct gatherer *gatherer)
{
    const struct buffer *bundles = &gatherer->gathering->bundles;
    for (size_t i = 0;
         i < BUFFER_COUNT(bundles, struct image_folder *) && !gatherer->catalog->texts.failed;
         i++) {
        struct image_folder *image_folder = BUFFER_ITEMS(bundles, struct image_folder *)[i];
        struct buffer findings = {0};
        buffer_append(&findings, image_folder->findings,
                      image_folder->finding_count * sizeof *image_folder->findings);
        masks_list_unmatched(gatherer->masks, image_folder->base.split, &findings);
        image_folder->finding_count = BUFFER_COUNT(&findings, struct folder_finding);
        image_folder->findings = move_to_arena(gatherer, &findings);
    }
}

/* Tells whether the images are a dataset, and not just a few plots beside other data. */
static bool images_are_data(const struct gatherer *gatherer, const struct folder *root,
                            const struct subfolders *subfolders)
{
    size_t others = 0;
    double balance = 0;
    for (size_t i = 0; i < catalog_count(gatherer->catalog); i++) {
        const struct entry *entry = catalog_at(gatherer->catalog, i);
        const bool is_other =
            entry->kind == ENTRY_SHARDS || (entry->kind == ENTRY_FILE && !entry->is_unwanted &&
                                            gatherer->gathering->is_other_data(entry->name));
        others += is_other;
        balance += (gatherer->view.is_image[i] - is_other) * (double)entry->place.size;
    }
    return root->images > 0 &&
           (others == 0 || gatherer->masks ||
            (root->images > others && (subfolders->with_images > 1 || balance > 0)));
}

static void add_image_folders(struct gatherer *gatherer)
{
    const struct folder top = folder_root(&gatherer->view);
    const struct folder root = top.images ? unwrap(gatherer, top) : top;
    struct subfolders subfolders = subfolders_of(gatherer, &root);
    const bool are_data = images_are_data(gatherer, &root, &subfolders);
    const bool has_splits =
        are_data && are_splits(&subfolders) && 2 * root.own_images <= root.images;
    for (size_t i = 0; has_splits && i < folder_count(&subfolders.all); i++) {
        const struct folder *child = folder_at(&subfolders.all, i);
        if (child->images > 0 && !is_hidden(child))
            add_image_folder(gatherer, child,
                             split_of_text((const uint8_t *)child->path + child->name_start,
                                           folder_name_length(child)));
    }
    const char *name = path_last_part(gatherer->gathering->name);
    if (are_data && !has_splits)
        add_image_folder(gatherer, &root, split_of_folder(name, strlen(name)));
    buffer_free(&subfolders.all);
}

bool gather_image_folders(struct gathering *gathering)
{
    const struct array_options *options = gathering->dataset->options;
    struct catalog *catalog = gathering->catalog;
    struct masks masks = {0};
    bool *is_image = calloc(catalog_count(catalog) + 1, sizeof *is_image);
    struct gatherer gatherer = {.gathering = gathering,
                                .catalog = catalog,
                                .view = {.catalog = catalog, .is_image = is_image},
                                .masks = options->masks ? &masks : NULL};
    gatherer.failed = !is_image || (options->masks && !masks_open(&masks, gathering));
    for (size_t i = 0; !gatherer.failed && i < catalog_count(catalog); i++) {
        const struct entry *entry = catalog_at(catalog, i);
        is_image[i] = entry->kind == ENTRY_FILE && !entry->is_unwanted && !entry->is_taken &&
                      image_name_class(entry->name) &&
                      !(entry->damage && entry->damage->rule == RULE_UNSAFE_NAME) &&
                      (!options->masks || masks_admit_image(&masks, entry->name));
    }
    if (!gatherer.failed)
        add_image_folders(&gatherer);
    if (!gatherer.failed && options->masks)
        add_unmatched_masks(&gatherer);
    masks_close(&masks);
    free(is_image);
    return !gatherer.failed && !masks.failed && !catalog->texts.failed &&
           !gathering->bundles.failed;
}
