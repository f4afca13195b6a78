/* The layout `class-folders`: each subfolder is a class, as torchvision's ImageFolder has it. */
#include "formats/arrays/layouts/search.h"

#define OR_STATE_CLASSES "pass --dataset-layout class-folders if it is a class"

/* ImageFolder needs a class folder even for images that have no class. */
static bool is_placeholder(const struct folder *folder, const char *split)
{
    const struct span name = folder_name(folder);
    const unsigned parts = meaning_of(name).parts;
    return parts & NAMES_IMAGES || word_is_one_of(name, WORDS(split, "data", "dataset")) ||
           word_is_one_of(name, WORDS("unknown", "unlabeled", "unlabelled"));
}

/* One folder alone is a wrapper, such as an archive's top folder. Beside an empty one, it is a
 * class whose neighbour has lost its images. */
static bool has_empty_folder(struct search *search, const struct folder *folder)
{
    struct buffer children = {0};
    bool is_found = false;
    list_children(search, folder, &children);
    for (size_t i = 0; i < folder_count(&children); i++) {
        const struct folder *child = folder_at(&children, i);
        is_found |= child->samples == 0 && child->end == child->first + 1 &&
                    catalog_at(search->catalog, child->first)->kind == ENTRY_FOLDER &&
                    !is_system_name(child->path + child->name_start);
    }
    buffer_free(&children);
    return is_found;
}

static bool has_folder_named(const struct buffer *folders, struct span name)
{
    size_t i = 0;
    while (i < folder_count(folders) && !spans_are_equal(folder_name(folder_at(folders, i)), name))
        i++;
    return i < folder_count(folders);
}

static bool have_same_names(const struct buffer *folders, const struct buffer *others)
{
    bool are_same = folder_count(folders) == folder_count(others);
    for (size_t i = 0; are_same && i < folder_count(folders); i++)
        are_same =
            spans_are_equal(folder_name(folder_at(folders, i)), folder_name(folder_at(others, i)));
    return are_same;
}

/* The classes may lie one level deeper: in each folder, or in the one that has most samples. */
static void refuse_deeper_classes(struct search *search, const struct folder *folder,
                                  const struct buffer *children)
{
    struct buffer first = {0};
    size_t alike = 0, flat = 0;
    const struct folder *largest = NULL, *copy = NULL;
    for (size_t i = 0; i < folder_count(children); i++) {
        const struct folder *child = folder_at(children, i);
        struct buffer own = {0};
        struct buffer *inner = i == 0 ? &first : &own;
        list_filled_children(search, child, inner);
        const bool has_folders = folder_count(inner) > 1 && child->own_samples == 0;
        alike += has_folders && have_same_names(inner, &first);
        flat += !has_folders;
        largest = has_folders && 4 * child->samples > 3 * folder->samples ? child : largest;
        if (has_folders && has_folder_named(children, folder_name(folder_at(inner, 0))) &&
            has_folder_named(children, folder_name(folder_at(inner, 1))))
            copy = child;
        buffer_free(&own);
    }
    if (alike == folder_count(children))
        search_refuse(search,
                      "%.*s and %.*s have the same subfolders, so either level may be the classes; "
                      "give such folders as the inputs if their subfolders are, or pass "
                      "--dataset-layout class-folders if they are; --masks names one that holds "
                      "masks, and --label none reads all as images",
                      FOLDER_PATH(folder_at(children, 0)), FOLDER_PATH(folder_at(children, 1)));
    else if (copy)
        search_refuse(
            search,
            "%.*s has subfolders that are named like the folders beside it, so it may be a second "
            "copy of the dataset; give it by itself, or " OR_STATE_CLASSES,
            FOLDER_PATH(copy));
    else if (2 * flat < folder_count(children))
        search_refuse(search,
                      "%.*s and most folders beside it hold only subfolders, so either level may "
                      "be the classes; "
                      "pass --dataset-layout class-folders if the upper level is, or --label none",
                      FOLDER_PATH(folder_at(children, 0)));
    else if (largest && flat + 1 == folder_count(children))
        search_refuse(search,
                      "%.*s has subfolders and most of the files, unlike the folders beside it; "
                      "give it by itself if it is the dataset, or " OR_STATE_CLASSES,
                      FOLDER_PATH(largest));
    buffer_free(&first);
}

/* "mask" is a class beside "no_mask", so a folder of that name must also look like masks. */
static bool is_part_of_dataset(struct search *search, const struct folder *folder)
{
    const unsigned parts = meaning_of(folder_name(folder)).parts;
    return (parts & (NAMES_IMAGES | NAMES_EXTRAS | NAMES_SHARE) && !(parts & NAMES_OTHER)) ||
           (parts & (NAMES_MASKS | NAMES_TARGETS) && folder_looks_like_masks(search, folder));
}

/* Blurred and sharp images may be two classes, or the inputs and targets of one task. */
static void refuse_pairs(struct search *search, const struct buffer *children)
{
    const char *const *words =
        WORDS("low", "high", "blur", "blurry", "blurred", "sharp", "haze", "hazy", "clear", "left",
              "right", "depth", "clean", "noise", "rain", "rainy", "norain", "before", "after",
              "lq", "hq", "source");
    if (holds_pairs(search, children) &&
        (name_has_word(folder_name(folder_at(children, 0)), words) ||
         name_has_word(folder_name(folder_at(children, 1)), words)))
        search_refuse(search,
                      "%.*s and %.*s have files of the same names, which may be pairs; pass "
                      "--label none if they are, or --dataset-layout class-folders if the folders "
                      "are classes",
                      FOLDER_PATH(folder_at(children, 0)), FOLDER_PATH(folder_at(children, 1)));
}

static bool are_classes(struct search *search, const struct folder *folder,
                        const struct buffer *children)
{
    const struct folder *part = NULL;
    size_t named = 0, parts = 0;
    refuse_deeper_classes(search, folder, children);
    for (size_t i = 0; i < folder_count(children); i++) {
        const struct folder *child = folder_at(children, i);
        const unsigned words = meaning_of(folder_name(child)).parts;
        const bool is_part = is_part_of_dataset(search, child);
        named += words && !(words & NAMES_OTHER);
        parts += is_part;
        part = is_part ? child : part;
    }
    if (part && folder_count(children) > parts + 1 && named < folder_count(children))
        search_refuse(search,
                      "%.*s is named like a part of a dataset, and lies among classes; leave it "
                      "out with --exclude, or " OR_STATE_CLASSES,
                      FOLDER_PATH(part));
    const bool may_be_classes = !part && named < folder_count(children);
    if (may_be_classes)
        refuse_pairs(search, children);
    return may_be_classes;
}

bool has_class_folders(struct search *search, const struct folder *folder, const char *split)
{
    if (!search->seeks_classes || 2 * folder->own_samples > folder->samples)
        return false;
    struct buffer children = {0};
    list_filled_children(search, folder, &children);
    bool has_classes = folder_count(&children) > 0;
    if (folder_count(&children) == 1)
        has_classes =
            !is_placeholder(folder_at(&children, 0), split) &&
            (*split || is_stated(search, LAYOUT_CLASS_FOLDERS) || has_empty_folder(search, folder));
    else if (has_classes && !is_stated(search, LAYOUT_CLASS_FOLDERS))
        has_classes = are_classes(search, folder, &children);
    buffer_free(&children);
    return has_classes;
}
