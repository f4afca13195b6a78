#include "formats/arrays/layouts/search.h"

static void count_entry(const struct search *search, struct folder *folder, size_t index)
{
    const char *rest = catalog_at(search->catalog, index)->name + folder->length;
    const bool counts = search->is_sample[index] && !is_litter(rest);
    folder->end = index + 1;
    folder->samples += counts;
    folder->own_samples += counts && !strchr(rest, '/');
}

struct folder folder_root(const struct search *search)
{
    struct folder root = {.path = ""};
    for (size_t i = 0; i < catalog_count(search->catalog); i++)
        count_entry(search, &root, i);
    return root;
}

void list_children(struct search *search, const struct folder *folder, struct buffer *children)
{
    struct folder *child = NULL;
    for (size_t i = folder->first; i < folder->end && !children->failed; i++) {
        const struct entry *entry = catalog_at(search->catalog, i);
        if (strlen(entry->name) <= folder->length ||
            (entry->damage && entry->damage->rule == RULE_UNSAFE_NAME))
            continue;
        const size_t end = folder->length + strcspn(entry->name + folder->length, "/");
        const bool is_itself = !entry->name[end];
        if (is_itself && (entry->kind == ENTRY_FILE || entry->kind == ENTRY_CYCLE))
            continue;
        if (!child || child->length != end + 1 || memcmp(child->path, entry->name, end) != 0) {
            child =
                entry->is_unwanted && !is_itself ? NULL : buffer_extend(children, sizeof *child);
            if (!child)
                continue;
            *child = (struct folder){.path = entry->name,
                                     .length = end + 1,
                                     .name_start = folder->length,
                                     .first = i,
                                     .end = i,
                                     .is_seen = is_itself && entry->kind == ENTRY_SEEN};
        }
        if (is_itself)
            child->end = i + 1;
        else
            count_entry(search, child, i);
    }
    search->failed |= children->failed;
}

void list_filled_children(struct search *search, const struct folder *folder,
                          struct buffer *children)
{
    size_t kept = 0;
    if (folder->own_samples < folder->samples)
        list_children(search, folder, children);
    for (size_t i = 0; i < folder_count(children); i++) {
        const struct folder *child = folder_at(children, i);
        if (child->samples > 0 && !is_system_name(child->path + child->name_start))
            *folder_at(children, kept++) = *child;
    }
    children->size = kept * sizeof(struct folder);
}

void leave_out_folder(struct search *search, const struct folder *folder)
{
    memset(search->is_sample + folder->first, 0, folder->end - folder->first);
}

/* Returns the next sample of a folder from `*index` on, and moves `*index` past it. */
static struct span next_stem(const struct search *search, const struct folder *folder,
                             size_t *index)
{
    while (*index < folder->end && !search->is_sample[*index])
        ++*index;
    return *index < folder->end ? path_stem(catalog_at(search->catalog, (*index)++)->name)
                                : span_of_text("");
}

bool holds_pairs(const struct search *search, const struct buffer *folders)
{
    if (folder_count(folders) != 2)
        return false;
    const struct folder *a = folder_at(folders, 0), *b = folder_at(folders, 1);
    bool are_pairs = a->samples == b->samples && a->samples > 1;
    for (size_t i = 0, in_a = a->first, in_b = b->first; are_pairs && i < a->samples; i++)
        are_pairs = spans_are_equal(next_stem(search, a, &in_a), next_stem(search, b, &in_b));
    return are_pairs;
}
