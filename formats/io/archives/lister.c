#include "formats/io/archives/lister.h"

#include <errno.h>

#include "base/files.h"

#define MIN_ARCHIVE_READ (4 * KIB)

const uint8_t *lister_read(struct lister *lister, struct archive_view *view, uint64_t offset,
                           size_t size)
{
    struct buffer *bytes = &view->bytes;
    if (atomic_load(lister->request->cancelled))
        lister->error = ECANCELED;
    if (lister->error)
        return NULL;
    if (bytes->data && offset >= view->start && offset + size <= view->start + bytes->size)
        return bytes->data + (offset - view->start);

    const size_t wanted =
        min_u64(max_u64(size, MIN_ARCHIVE_READ), lister->size - min_u64(offset, lister->size));
    uint8_t *room = buffer_reuse(bytes, wanted);
    errno = room ? 0 : ENOMEM;
    view->start = offset;
    bytes->size =
        room ? read_at(lister->source.fd, room, wanted, lister->source.start + offset) : 0;
    if (room && bytes->size >= size)
        return room;
    lister->error = errno ? errno : ENODATA;
    return NULL;
}

struct place lister_place(const struct lister *lister, uint64_t offset, uint64_t size)
{
    struct place place = lister->request->archive;
    place.is_part = true;
    place.start = lister->source.start + offset;
    place.stored_size = place.size = size;
    return place;
}

bool lister_may_unpack(struct lister *lister, struct listed_entry *entry, uint64_t size)
{
    /* The total is checked too, because a bomb could consist of many small members. */
    if (is_bomb(size, entry->place.stored_size) ||
        is_bomb(lister->spooled_bytes + size, lister->size)) {
        describe_bomb(&entry->damage, entry->place.stored_size);
        return false;
    }
    lister->spooled_bytes += size;
    return true;
}

/* Returns false if the name has a ".." part. */
static bool normalise_member_name(const char *name, struct buffer *tidy)
{
    tidy->size = 0;
    while (*name) {
        const char *part = name;
        const size_t length = take_path_part(&name);
        if (part_is_parent(part, length))
            return false;
        if (!part_is_current(part, length))
            append_path_part(tidy, part, length);
    }
    return true;
}

/* Sets the entry's damage if its name or kind is unusable. Returns the name to show. */
static const char *check_entry_name(struct listed_entry *entry, struct buffer *name)
{
    struct damage *damage = &entry->damage;
    const uint64_t lost = damage->records ? damage->lost_bytes : entry->place.stored_size;
    const size_t length = strlen(entry->name);
    if (length > MAX_MEMBER_NAME) {
        damage_set(damage, RULE_TOO_LARGE, lost, "its name has %zu bytes, and the limit is %d",
                   length, MAX_MEMBER_NAME);
        name->size = 0;
        buffer_append(name, entry->name, MAX_MEMBER_NAME);
    } else if (!normalise_member_name(entry->name, name)) {
        damage_set(
            damage, RULE_UNSAFE_NAME, lost,
            "its name has \"..\", which could lead out of the folder that it is unpacked in");
        return entry->name;
    } else if (name->size == 0 && entry->kind != MEMBER_FOLDER) {
        damage_set(damage, RULE_UNSAFE_NAME, lost, "it has no name");
        return ".";
    } else if (entry->kind == MEMBER_DEVICE) {
        damage_set(damage, RULE_UNREADABLE, lost, "this is a device or a pipe, not a file");
    } else if (entry->target && strlen(entry->target) > MAX_MEMBER_NAME) {
        damage_set(damage, RULE_TOO_LARGE, lost, "this link's target has over %d bytes",
                   MAX_MEMBER_NAME);
    }
    return buffer_text(name);
}

bool lister_add(struct lister *lister, struct listed_entry *entry)
{
    const char *name = check_entry_name(entry, &lister->name);
    const struct member member = {.name = name,
                                  .is_folder = entry->kind == MEMBER_FOLDER,
                                  .place = entry->place,
                                  .damage = entry->damage.records ? &entry->damage : NULL};
    if (lister->name.failed || !links_add(&lister->links, &member, entry->kind, entry->target))
        return fail_memory(lister->err);
    /* links_visit visits the links later. */
    if (!member.damage && (is_link(entry->kind) || !*name))
        return true;
    return lister->request->visit(lister->request->context, &member, lister->err);
}
