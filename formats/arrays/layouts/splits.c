/* Finds the folder that holds the dataset, and the splits in it. */
#include "formats/arrays/layouts/search.h"

#include "base/files.h"

static bool is_split_name(struct span name)
{
    const struct name_meaning meaning = meaning_of(name);
    return meaning.split && !(meaning.parts & NAMES_OTHER);
}

static bool is_extras_name(struct span name)
{
    return (meaning_of(name).parts & ~NAMES_IMAGES) == NAMES_EXTRAS;
}

/* Counts the folders that are splits. Names such as trainA and testA count only if every folder has
 * one, because "bullet train" and "test tube" are classes. */
static size_t count_splits(const struct buffer *folders)
{
    size_t plain = 0, mentions = 0;
    unsigned ranks = 0;
    for (size_t i = 0; i < folder_count(folders); i++) {
        const struct span name = folder_name(folder_at(folders, i));
        const enum split_rank rank = meaning_of(name).split;
        plain += is_split_name(name);
        mentions += rank != RANK_UNKNOWN;
        ranks |= 1U << rank;
    }
    return mentions == folder_count(folders) && count_bits(ranks) > 1 ? mentions : plain;
}

/* Tells whether the folders are splits. Next to "bus" and "car", "train" is a class instead. */
static bool are_splits(const struct buffer *folders)
{
    const size_t count = folder_count(folders), splits = count_splits(folders);
    bool holds_folders = false;
    for (size_t i = 0; i < count; i++)
        holds_folders |= folder_at(folders, i)->own_samples == 0 &&
                         is_split_name(folder_name(folder_at(folders, i)));
    return splits > 0 && 2 * splits >= count && count <= MAX_SPLITS &&
           (splits > 1 || count == 1 || holds_folders);
}

/* True for a folder that is surely no class, as it is named "images", "Dataset" or "train". */
static bool holds_dataset(const struct folder *folder, const struct folder *parent)
{
    const struct span name = folder_name(folder);
    const struct name_meaning meaning = meaning_of(name);
    const bool has_most = 2 * folder->samples > parent->samples;
    if (meaning.parts & (NAMES_OTHER | NAMES_EXTRAS))
        return !(meaning.parts & NAMES_EXTRAS) && has_most && folder->own_samples == 0;
    return meaning.parts || meaning.split || name_has_word(name, WORDS("data", "dataset"));
}

static void leave_out_extras_in(struct search *search, const struct folder *folder, int depth,
                                bool has_other_data)
{
    struct buffer children = {0};
    list_filled_children(search, folder, &children);
    bool has_dataset = has_other_data || 2 * folder->own_samples > folder->samples;
    for (size_t i = 0; i < folder_count(&children); i++)
        has_dataset |= holds_dataset(folder_at(&children, i), folder);
    /* Among many folders, "train" or "label" is more likely one of the classes. */
    const bool may_be_classes = folder_count(&children) > MAX_LAYOUT_DEPTH;
    for (size_t i = 0; !may_be_classes && i < folder_count(&children); i++) {
        const struct folder *child = folder_at(&children, i);
        if (has_dataset && is_extras_name(folder_name(child)))
            leave_out_folder(search, child);
        else if (depth < MAX_LAYOUT_DEPTH)
            leave_out_extras_in(search, child, depth + 1, has_other_data);
    }
    buffer_free(&children);
}

/* Folders such as Examples and plots hold no records if the dataset lies beside them. */
void leave_out_extras(struct search *search, bool has_other_data)
{
    const struct folder root = folder_root(search);
    leave_out_extras_in(search, &root, 0, has_other_data);
}

/* Descends through folders that only wrap the dataset, as an archive's top folder does. If it finds
 * neither splits nor classes, it stays where it is. */
static struct folder unwrap(struct search *search, struct folder folder)
{
    struct folder inner = folder;
    for (int depth = 0; depth < MAX_LAYOUT_DEPTH; depth++) {
        struct buffer children = {0};
        list_filled_children(search, &inner, &children);
        const bool is_dataset =
            folder_count(&children) > 1 ||
            (count_splits(&children) == 1 && !is_split_name(folder_name(&inner)));
        const bool descends =
            folder_count(&children) == 1 && !is_dataset && 2 * inner.own_samples <= inner.samples;
        folder = is_dataset ? inner : folder;
        inner = descends ? *folder_at(&children, 0) : inner;
        buffer_free(&children);
        if (!descends)
            break;
    }
    return folder;
}

static void add_split(struct search *search, const struct folder *named)
{
    const struct span name = folder_name(named);
    const struct folder folder = unwrap(search, *named);
    struct buffer children = {0};
    list_filled_children(search, &folder, &children);
    if (!is_split_name(name) && count_splits(&children) > 1 && are_splits(&children))
        search_refuse(search,
                      "%.*s lies beside splits and has splits of its own, so it may be a second "
                      "copy of the dataset; give it by itself, or leave it out with --exclude",
                      FOLDER_PATH(named));
    buffer_free(&children);
    add_bundle(search, named, &folder, split_of_text(name.at, span_size(name)));
}

void add_splits(struct search *search)
{
    const struct folder top = folder_root(search);
    if (top.samples == 0)
        return;
    const struct folder root = unwrap(search, top);
    struct buffer children = {0};
    list_filled_children(search, &root, &children);
    const bool has_splits = are_splits(&children) && 2 * root.own_samples <= root.samples;
    for (size_t i = 0; has_splits && i < folder_count(&children); i++) {
        /* A folder such as ground_truth is no split, and its files count as unread. */
        const struct name_meaning meaning = meaning_of(folder_name(folder_at(&children, i)));
        if (meaning.split || !meaning.parts || meaning.parts & ~(NAMES_MASKS | NAMES_TARGETS))
            add_split(search, folder_at(&children, i));
    }
    buffer_free(&children);
    const struct span name = span_of_text(path_last_part(search->gathering->name));
    if (!has_splits)
        add_bundle(search, &root, &root,
                   split_of_text(name.at, is_split_name(name) ? span_size(name) : 0));
}
