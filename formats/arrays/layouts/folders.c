#include "formats/arrays/layouts/gather.h"

#include "base/files.h"
#include "base/text.h"
#include "base/words.h"

bool is_system_name(const char *name)
{
    static const char *const names[] = {"__MACOSX", "__pycache__", "@eaDir", "lost+found"};
    const struct span part = span_of(name, strcspn(name, "/"));
    return name[0] == '.' || find_word(part, names, COUNT_OF(names), EXACT_CASE) != NO_WORD;
}

bool is_litter(const char *relative)
{
    const char *name = path_last_part(relative);
    for (const char *at = relative; at < name; at += strcspn(at, "/") + 1) {
        if (is_system_name(at))
            return true;
    }
    return text_starts_with(name, "._");
}

static void count_entry(const struct folder_view *view, struct folder *folder, size_t index)
{
    const char *rest =
        view->is_image[index] ? catalog_at(view->catalog, index)->name + folder->length : NULL;
    folder->end = index + 1;
    folder->images += rest && !is_litter(rest);
    folder->own_images += rest && !is_litter(rest) && !strchr(rest, '/');
}

struct folder folder_root(const struct folder_view *view)
{
    struct folder root = {.path = ""};
    for (size_t i = 0; i < catalog_count(view->catalog); i++)
        count_entry(view, &root, i);
    return root;
}

void list_children(const struct folder_view *view, const struct folder *folder,
                   struct buffer *children)
{
    struct folder *child = NULL;
    for (size_t i = folder->first; i < folder->end && !children->failed; i++) {
        const struct entry *entry = catalog_at(view->catalog, i);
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
        count_entry(view, child, i);
    }
}
