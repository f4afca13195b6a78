#include "formats/io/archives/lister.h"

#include <stdlib.h>

#include "base/files.h"
#include "base/text.h"

enum {
    MAX_HOPS = 40, /* Linux has the same limit. */
    MAX_STEPS = 1024,
};

struct node {
    size_t name; /* An offset in `texts`, so it grows in the archive's order. The target follows. */
    enum entry_kind kind;
    bool is_damaged;
    struct place place;
};

enum outcome {
    ARRIVED,
    OUTSIDE,
    ENDLESS,
};

struct search {
    const struct links *links;
    const struct node **sorted; /* By name, and then in the archive's order. */
    size_t count;
    struct buffer path;
    const struct node *found; /* The member that `path` names, or NULL. */
    int hops, steps;
};

bool links_add(struct links *links, const struct member *member, enum entry_kind kind,
               const char *target)
{
    const struct node node = {.name = links->texts.size,
                              .kind = kind,
                              .is_damaged = member->damage != NULL,
                              .place = member->place};
    buffer_append(&links->nodes, &node, sizeof node);
    buffer_append(&links->texts, member->name, strlen(member->name) + 1);
    if (is_link(kind) && !member->damage) {
        buffer_append(&links->texts, target, strlen(target) + 1);
        links->has_any = true;
    }
    return !links->nodes.failed && !links->texts.failed;
}

static const char *name_of(const struct search *search, const struct node *node)
{
    return (const char *)search->links->texts.data + node->name;
}

static const char *target_of(const struct search *search, const struct node *link)
{
    const char *name = name_of(search, link);
    return name + strlen(name) + 1;
}

static int compare_with(const struct search *search, const struct node *node, const char *name,
                        size_t order)
{
    const int difference = strcmp(name_of(search, node), name);
    return difference ? difference : (node->name > order) - (node->name < order);
}

static int compare_nodes(const void *left, const void *right, void *search)
{
    const struct node *other = *(const struct node *const *)right;
    return compare_with(search, *(const struct node *const *)left, name_of(search, other),
                        other->name);
}

/* Returns how many nodes sort before `search->path` at position `order` of the archive. */
static size_t rank_of_path(struct search *search, size_t order)
{
    const char *path = buffer_text(&search->path);
    size_t low = 0;
    for (size_t high = search->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_with(search, search->sorted[middle], path, order) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Finds the last member of that name before `order`, as later members replace earlier ones. */
static const struct node *find_path(struct search *search, size_t order)
{
    const size_t rank = rank_of_path(search, order);
    const struct node *node = rank > 0 ? search->sorted[rank - 1] : NULL;
    return node && strcmp(name_of(search, node), buffer_text(&search->path)) == 0 ? node : NULL;
}

/* A folder need have no entry of its own. */
static bool path_is_folder(struct search *search)
{
    if (search->found)
        return search->found->kind == MEMBER_FOLDER;
    buffer_print(&search->path, "/");
    const size_t rank = rank_of_path(search, 0);
    return rank < search->count &&
           text_starts_with(name_of(search, search->sorted[rank]), buffer_text(&search->path));
}

static void climb(struct search *search)
{
    const char *path = buffer_text(&search->path);
    const char *slash = strrchr(path, '/');
    search->path.size = slash ? (size_t)(slash - path) : 0;
    search->found = NULL;
}

/* Moves `search->path` from the link to its target. The target of a hard link is an earlier member,
 * named from the archive's root. */
static enum outcome follow(struct search *search, const struct node *link)
{
    const bool is_hard = link->kind == MEMBER_HARD_LINK;
    const char *rest = target_of(search, link);
    if (++search->hops > MAX_HOPS)
        return ENDLESS;
    if (!is_hard && *rest == '/')
        return OUTSIDE;
    if (is_hard)
        search->path.size = 0;
    climb(search);

    enum outcome outcome = ARRIVED;
    while (*rest && outcome == ARRIVED) {
        const char *part = rest;
        const size_t length = take_path_part(&rest);
        if (++search->steps > MAX_STEPS)
            return ENDLESS;
        if (part_is_parent(part, length)) {
            outcome = search->path.size > 0 ? ARRIVED : OUTSIDE;
            climb(search);
        } else if (!part_is_current(part, length)) {
            append_path_part(&search->path, part, length);
            search->found = find_path(search, is_hard ? link->name : SIZE_MAX);
            if (search->found && is_link(search->found->kind) && !search->found->is_damaged)
                outcome = follow(search, search->found);
        }
    }
    return outcome;
}

/* Sets `damage` unless the link points to a sound file, or to a folder that does not hold it. */
static void resolve(struct search *search, const struct node *link, struct damage *damage)
{
    const char *name = name_of(search, link);
    const char *target = target_of(search, link);
    search->path.size = 0;
    search->hops = search->steps = 0;
    buffer_print(&search->path, name);
    const enum outcome outcome = follow(search, link);
    const char *path = buffer_text(&search->path);
    if (outcome == ENDLESS)
        damage_set(damage, RULE_LINK_CYCLE, 0, "this link is part of a cycle of links, through %s",
                   target);
    else if (outcome == OUTSIDE)
        damage_set(damage, RULE_UNREADABLE, 0, "this link leads out of the archive, to %s", target);
    else if (search->found && search->found->is_damaged)
        damage_set(damage, RULE_UNREADABLE, 0,
                   "this link leads to a member that cannot be read, %s", target);
    else if (search->found && search->found->kind == MEMBER_FILE)
        return;
    else if (*target && (!*path || path_is_within(name, path)))
        damage_set(damage, RULE_LINK_CYCLE, 0, "this link leads to a folder above it, %s", target);
    else if (!*target || !path_is_folder(search))
        damage_set(damage, RULE_UNREADABLE, 0, "this link leads nowhere, as the archive has no %s",
                   target);
}

static bool visit_link(struct search *search, const struct node *link,
                       const struct listing_request *request, struct error *err)
{
    struct damage damage = {0};
    struct member member = {.name = name_of(search, link), .place = link->place};
    resolve(search, link, &damage);
    if (search->path.failed)
        return fail_memory(err);
    if (atomic_load(request->cancelled))
        return fail(err, "cancelled");
    if (damage.records)
        member.damage = &damage;
    else if (search->found && search->found->kind == MEMBER_FILE)
        member.place = search->found->place;
    else
        return true;
    return request->visit(request->context, &member, err);
}

bool links_visit(const struct links *links, const struct listing_request *request,
                 struct error *err)
{
    if (!links->has_any)
        return true;
    const struct node *nodes = BUFFER_ITEMS(&links->nodes, struct node);
    struct search search = {.links = links, .count = BUFFER_COUNT(&links->nodes, struct node)};
    search.sorted = calloc(search.count, sizeof(const struct node *));
    if (!search.sorted)
        return fail_memory(err);
    for (size_t i = 0; i < search.count; i++)
        search.sorted[i] = &nodes[i];
    qsort_r(search.sorted, search.count, sizeof(const struct node *), compare_nodes, &search);

    bool ok = true;
    for (size_t i = 0; ok && i < search.count; i++) {
        if (is_link(nodes[i].kind) && !nodes[i].is_damaged)
            ok = visit_link(&search, &nodes[i], request, err);
    }
    buffer_free(&search.path);
    free(search.sorted);
    return ok;
}
