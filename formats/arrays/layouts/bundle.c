/* Lists the samples of one split with their classes or masks, in torchvision's order. */
#include "formats/arrays/layouts/search.h"

#include "base/files.h"
#include "base/text.h"
#include "formats/codecs/image.h"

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
    struct buffer arrays, masks; /* The entries of the .npy samples, and those of all masks. */
    uint64_t size;
};

const void *move_to_arena(struct search *search, struct buffer *buffer)
{
    const void *copy = arena_copy(&search->catalog->texts, buffer->data, buffer->size);
    search->failed |= buffer->failed;
    buffer_free(buffer);
    return copy;
}

static void add_finding(struct folder_lists *lists, const char *name, enum rule rule)
{
    buffer_append(&lists->findings, &(struct folder_finding){.name = name, .rule = rule},
                  sizeof(struct folder_finding));
}

/* `class_name` is NULL where there are no classes. */
static void add_image_files(struct search *search, struct folder_lists *lists,
                            const struct folder *folder, const char *class_name)
{
    for (size_t i = folder->first; i < folder->end; i++) {
        struct entry *entry = catalog_at(search->catalog, i);
        if (!search->is_sample[i])
            continue;
        const bool litter = is_litter(entry->name + folder->length);
        const bool is_loaded =
            search->has_array_samples || image_name_class(entry->name) == LOADED_IMAGE_NAME;
        /* Hidden files count only where torchvision's ImageFolder would load them. */
        if (litter && !(class_name && is_loaded))
            continue;
        entry->is_taken = true;
        if (class_name && !is_loaded) {
            add_finding(lists, entry->name, RULE_UNCHECKED);
            continue;
        }
        const struct image_file image_file = {
            .image = entry,
            .mask = search->masks ? search->masks->of_sample[i] : NULL,
            .class_name = class_name,
            .class_end = class_name && folder->length ? folder->length - 1 : 0,
            .is_litter = litter};
        buffer_append(&lists->image_files, &image_file, sizeof image_file);
        lists->size += entry->place.size;
        if (search->has_array_samples)
            entries_add(&lists->arrays, entry);
        if (image_file.mask)
            entries_add(&lists->masks, image_file.mask);
    }
}

static bool holds_files(const struct search *search, const struct folder *folder)
{
    for (size_t i = folder->first; i < folder->end; i++) {
        if (catalog_at(search->catalog, i)->kind == ENTRY_FILE)
            return true;
    }
    return false;
}

static void name_class(struct search *search, const char *name)
{
    if (!search->gathering->dataset->classes_are_named_by_option)
        strings_add(search->gathering->class_names, name);
}

static void add_class(struct search *search, struct folder_lists *lists,
                      const struct folder *folder)
{
    const char *path = arena_copy(&search->catalog->texts, folder->path, folder->length - 1);
    if (!path)
        return;
    const char *name = path + folder->name_start;
    if (is_system_name(name)) {
        add_finding(lists, path, RULE_HIDDEN_CLASS);
        return;
    }
    const unsigned parts = meaning_of(folder_name(folder)).parts;
    if (folder->samples == 0 && parts && !(parts & NAMES_OTHER) && holds_files(search, folder))
        return; /* It holds annotations or logs, and is no class. */
    const size_t before = lists->image_files.size;
    buffer_append(&lists->classes, (const void *)&name, sizeof name);
    name_class(search, name);
    add_image_files(search, lists, folder, name);
    if (lists->image_files.size == before && !folder->is_seen)
        add_finding(lists, path,
                    holds_files(search, folder) ? RULE_EMPTY_CLASS : RULE_EMPTY_FOLDER);
}

static void add_classes(struct search *search, struct folder_lists *lists,
                        const struct folder *folder)
{
    struct buffer children = {0};
    list_children(search, folder, &children);
    for (size_t i = 0; i < folder_count(&children); i++)
        add_class(search, lists, folder_at(&children, i));
    buffer_free(&children);
}

/* ImageNet comes as a tar for each class, inside the tar of the split. Returns NULL for others. */
static const char *class_of_archive(struct search *search)
{
    const char *name = path_last_part(search->gathering->name);
    if (!search->seeks_classes || !search->catalog->is_archive ||
        !is_wordnet_id(span_of_text(name)))
        return NULL;
    name_class(search, name);
    return name;
}

static void add_links(const struct search *search, struct folder_lists *lists,
                      const struct folder *folder, bool has_classes)
{
    for (size_t i = folder->first; i < folder->end; i++) {
        const struct entry *entry = catalog_at(search->catalog, i);
        if (entry->kind == ENTRY_CYCLE || (entry->kind == ENTRY_SEEN && has_classes))
            add_finding(lists, entry->name,
                        entry->kind == ENTRY_CYCLE ? RULE_LINK_CYCLE : RULE_REPEATED_NAME);
    }
}

/* A mask without an image is reported with the first split that it may belong to. */
static void add_unpaired_masks(const struct masks *masks, struct folder_lists *lists,
                               const char *split)
{
    for (size_t i = 0; i < mask_count(masks); i++) {
        struct entry *mask = mask_at(masks, i)->entry;
        if (mask->is_claimed || mask->is_unwanted)
            continue;
        const enum split_rank own = split_of_folders(mask->name);
        if (own && *split && own != meaning_of(span_of_text(split)).split)
            continue;
        mask->is_claimed = true;
        add_finding(lists, mask->name, RULE_MISSING_PART);
    }
}

static void describe_fields(struct search *search, const struct folder_lists *lists,
                            struct image_folder *image_folder)
{
    const char *split = image_folder->base.split;
    image_folder->has_masks =
        search->masks && (lists->masks.size > 0 || !split_may_lack_labels(split));
    image_folder->has_masks_apart = search->masks && search->masks->catalog != search->catalog;
    if (lists->arrays.size > 0)
        describe_arrays(search, &lists->arrays, &image_folder->sample_kind);
    if (lists->masks.size > 0 && text_ends_with(entries_at(&lists->masks, 0)->name, ".npy"))
        describe_arrays(search, &lists->masks, &image_folder->mask_kind);
    search->failed |= lists->arrays.failed || lists->masks.failed;
    search->catalog->has_labels |= image_folder->has_masks || image_folder->has_labels;
    search->gathering->layouts |= image_folder->has_labels ? LAYOUT_BIT(LAYOUT_CLASS_FOLDERS) : 0;
}

static bool has_pairs(struct search *search, const struct folder *folder)
{
    struct buffer children = {0};
    list_filled_children(search, folder, &children);
    const bool answer = holds_pairs(search, &children);
    buffer_free(&children);
    return answer;
}

void add_bundle(struct search *search, const struct folder *named, const struct folder *folder,
                struct split_name split)
{
    struct arena *texts = &search->catalog->texts;
    const struct dataset *dataset = search->gathering->dataset;
    struct folder_lists lists = {0};
    /* The subfolders of a folder such as DIV2K_train_LR are scales. */
    const bool has_classes = !name_has_word(folder_name(named), WORDS("lr", "hr")) &&
                             has_class_folders(search, folder, split.text);
    const char *only_class = has_classes ? NULL : class_of_archive(search);
    if (has_classes)
        add_classes(search, &lists, folder);
    else
        add_image_files(search, &lists, folder, only_class);
    if (only_class)
        split = split_in_name(path_last_part(search->catalog->path), NULL);
    add_links(search, &lists, named, has_classes);
    if (search->masks)
        add_unpaired_masks(search->masks, &lists, split.text);

    struct image_folder image_folder = {
        .base = {.folder = arena_copy(texts, named->path, named->length - (named->length > 0)),
                 .split = split.text[0] ? arena_copy(texts, split.text, strlen(split.text)) : NULL,
                 .size = lists.size},
        .catalog = search->catalog,
        .root = arena_copy(texts, folder->path, folder->length - (folder->length > 0)),
        .image_count = BUFFER_COUNT(&lists.image_files, struct image_file),
        .class_count = strings_count(&lists.classes),
        .finding_count = BUFFER_COUNT(&lists.findings, struct folder_finding),
        .all_classes = dataset->classes_are_named_by_option ? NULL : &dataset->class_names,
        .has_labels = has_classes || only_class,
        .has_pairs = !has_classes && has_pairs(search, folder),
        .is_imagenet = only_class || (lists.classes.size > 0 &&
                                      is_wordnet_id(span_of_text(strings_get(&lists.classes, 0)))),
    };
    describe_fields(search, &lists, &image_folder);
    if (image_folder.image_count > 0)
        qsort(lists.image_files.data, image_folder.image_count, sizeof(struct image_file),
              compare_image_files);
    image_folder.image_files = move_to_arena(search, &lists.image_files);
    image_folder.classes = (const char *const *)move_to_arena(search, &lists.classes);
    image_folder.findings = move_to_arena(search, &lists.findings);
    buffer_free(&lists.arrays);
    buffer_free(&lists.masks);
    const void *kept = arena_copy(texts, &image_folder, sizeof image_folder);
    buffer_append(&search->gathering->bundles, (const void *)&kept, sizeof kept);
}
