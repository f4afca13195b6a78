/* Reads a zip's central directory. Neither of the usual libraries can do it for us.
 *
 * libarchive gives neither a member's offset nor its CRC. minizip stops, with no error, at the
 * member count that the end record states, so it lists 464 of the 66,000 members of a zip whose
 * count has wrapped round. It also reports nothing for joined zips, for data after the end, or for
 * a local header with another name, and it cannot locate a member that is packed with LZMA. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "formats/io/archives/zip.h"

enum {
    STORED = 0,
    DEFLATED = 8,
    FLAG_ENCRYPTED = 1 << 0,
    FLAG_UTF8 = 1 << 11,
    MADE_ON_UNIX = 3,
    BEST_DEFLATE_RATIO = 1032,
};

/* An entry of the directory. */
struct record {
    const uint8_t *name;
    size_t name_size;
    uint16_t flags, method;
    uint32_t crc;
    uint64_t size, stored_size, offset;
    bool is_from_unix, is_link;
};

struct zip_lister {
    struct lister *lister;
    struct zip_directory directory;
    struct archive_view view;
    uint64_t position;     /* The offset of the next entry in the directory. */
    struct buffer offsets; /* The sorted offsets of all local headers. */
    uint8_t *taken;        /* For each offset, whether a member already uses it. */
    struct buffer name;
};

static void read_zip64_fields(const uint8_t *extra, size_t size, struct record *record)
{
    while (size >= 4 && load_le16(extra) != ZIP64_EXTRA_ID) {
        const size_t length = min_u64(4 + load_le16(extra + 2), size);
        extra += length;
        size -= length;
    }
    size = size >= 4 ? min_u64(4 + load_le16(extra + 2), size) : 0;
    uint64_t *const fields[] = {&record->size, &record->stored_size, &record->offset};
    for (size_t i = 0, at = 4; i < COUNT_OF(fields) && at + sizeof(uint64_t) <= size; i++) {
        if (*fields[i] == UINT32_MAX) {
            *fields[i] = load_le64(extra + at);
            at += sizeof(uint64_t);
        }
    }
}

/* Returns false at the directory's end, and where it is broken. */
static bool next_record(struct zip_lister *zip, struct record *record)
{
    const uint64_t left = zip->directory.size - zip->position;
    const uint64_t start = zip->directory.start + zip->position;
    const uint8_t *bytes =
        left >= ZIP_ENTRY_SIZE ? lister_read(zip->lister, &zip->view, start, ZIP_ENTRY_SIZE) : NULL;
    if (!has_zip_signature(bytes, ZIP_ENTRY_SIGNATURE))
        return false;
    const size_t name_size = load_le16(bytes + 28);
    const size_t extra_size = load_le16(bytes + 30);
    const size_t size = ZIP_ENTRY_SIZE + name_size + extra_size + load_le16(bytes + 32);
    bytes = size <= left ? lister_read(zip->lister, &zip->view, start, size) : NULL;
    if (!bytes)
        return false;
    *record = (struct record){
        .name = bytes + ZIP_ENTRY_SIZE,
        .name_size = name_size,
        .flags = load_le16(bytes + 8),
        .method = load_le16(bytes + 10),
        .crc = load_le32(bytes + 16),
        .stored_size = load_le32(bytes + 20),
        .size = load_le32(bytes + 24),
        .offset = load_le32(bytes + 42),
        .is_from_unix = bytes[5] == MADE_ON_UNIX,
        .is_link = bytes[5] == MADE_ON_UNIX && S_ISLNK(load_le16(bytes + 40)),
    };
    read_zip64_fields(record->name + name_size, extra_size, record);
    record->offset = min_u64(min_u64(record->offset, zip->directory.start) + zip->directory.shift,
                             zip->directory.start);
    zip->position += size;
    return true;
}

static int compare_offsets(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static bool collect_offsets(struct zip_lister *zip)
{
    for (struct record record; next_record(zip, &record);)
        buffer_append(&zip->offsets, &record.offset, sizeof record.offset);
    buffer_append(&zip->offsets, &(uint64_t){UINT64_MAX}, sizeof(uint64_t));
    zip->position = 0;
    zip->taken = calloc(BUFFER_COUNT(&zip->offsets, uint64_t) + 1, 1);
    if (zip->offsets.failed || !zip->taken)
        return false;
    qsort(zip->offsets.data, BUFFER_COUNT(&zip->offsets, uint64_t), sizeof(uint64_t),
          compare_offsets);
    return true;
}

static size_t first_offset_after(const struct zip_lister *zip, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = BUFFER_COUNT(&zip->offsets, uint64_t); low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (BUFFER_ITEMS(&zip->offsets, uint64_t)[middle] <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns where the data starts, or 0 if this member's local header is not there. */
static uint64_t find_data(struct zip_lister *zip, const struct record *record)
{
    const size_t size = ZIP_LOCAL_SIZE + record->name_size;
    if (size > zip->directory.start - record->offset)
        return 0;
    const uint8_t *local = lister_read(zip->lister, &zip->lister->view, record->offset, size);
    if (!has_zip_signature(local, ZIP_LOCAL_SIGNATURE) ||
        load_le16(local + 26) != record->name_size ||
        memcmp(local + ZIP_LOCAL_SIZE, record->name, record->name_size) != 0)
        return 0;
    return record->offset + size + load_le16(local + 28);
}

static bool sizes_fit(const struct record *record, uint64_t start, uint64_t end)
{
    if (start > end || record->stored_size > end - start)
        return false;
    if (record->method == STORED)
        return record->size == record->stored_size;
    return record->method != DEFLATED || record->size / BEST_DEFLATE_RATIO <= record->stored_size;
}

/* Sets either the entry's place or its damage. */
static void locate(struct zip_lister *zip, const struct record *record, struct listed_entry *entry)
{
    const size_t next = first_offset_after(zip, record->offset);
    const uint64_t limit =
        min_u64(BUFFER_ITEMS(&zip->offsets, uint64_t)[next], zip->directory.start);
    const uint64_t room = zip->taken[next] ? 0 : limit - record->offset;
    const uint64_t start = find_data(zip, record);
    struct damage *damage = &entry->damage;
    entry->place = lister_place(zip->lister, record->offset, room);
    if (!start && !zip->taken[next])
        damage_set(damage, RULE_BAD_HEADER, room,
                   "the zip's directory puts it at byte %" PRIu64
                   ", where there is no header of that name",
                   record->offset);
    else if (record->flags & FLAG_ENCRYPTED)
        damage_set(damage, RULE_UNREADABLE, room,
                   "it is encrypted; unpack the zip with its password first");
    else if (!sizes_fit(record, start, zip->directory.start))
        damage_set(damage, RULE_BAD_HEADER, room,
                   "it is said to have %" PRIu64 " bytes, stored in %" PRIu64
                   ", which the zip cannot hold",
                   record->size, record->stored_size);
    else if (zip->taken[next] || start + record->stored_size > limit)
        damage_set(damage, RULE_TOO_LARGE, room, "it overlaps another member, as in a zip bomb");
    zip->taken[next] |= start != 0;
    zip->lister->listed_bytes += room;
    if (damage->records)
        return;
    entry->place = lister_place(zip->lister, start, record->stored_size);
    entry->place.size = record->size;
    entry->place.packing = record->method == DEFLATED && record->stored_size + record->size > 0
                               ? PACKING_DEFLATE
                               : PACKING_NONE;
    entry->place.has_crc = true;
    entry->place.crc = record->crc;
}

/* Some Windows programs separate folders with backslashes, which become slashes here. In Shift_JIS
 * the same byte may be the second half of a character, and then it stays. */
static const char *name_of(const struct record *record, struct buffer *name)
{
    name->size = 0;
    buffer_append(name, record->name, record->name_size);
    if (record->is_from_unix || memchr(record->name, '/', record->name_size))
        return buffer_text(name);
    for (size_t i = 0; i < name->size; i++) {
        if (name->data[i] == '\\' &&
            (i == 0 || name->data[i - 1] < 0x80 || record->flags & FLAG_UTF8))
            name->data[i] = '/';
    }
    return buffer_text(name);
}

/* A link's data is its target. `target` has room for one byte more than is allowed, and a zero. */
static void read_target(struct lister *lister, struct listed_entry *entry, char *target)
{
    struct source source;
    size_t size = 0;
    if (source_open(&source, &entry->place, lister->request->cancelled))
        size = source_read(&source, (uint8_t *)target, MAX_MEMBER_NAME + 1);
    else
        source.error = errno;
    if (is_process_failure(source.error))
        lister->error = source.error;
    else if (source.error)
        source_describe_failure(&source, &entry->damage, entry->place.stored_size);
    source_close(&source);
    target[size] = '\0';
    entry->target = target;
}

static bool add_record(struct zip_lister *zip, const struct record *record)
{
    struct lister *lister = zip->lister;
    char target[MAX_MEMBER_NAME + 2];
    struct listed_entry entry = {.name = name_of(record, &zip->name)};
    if (zip->name.failed)
        return fail_memory(lister->err);
    const size_t length = strlen(entry.name);
    const bool is_folder = length > 0 && entry.name[length - 1] == '/' && record->size == 0;
    entry.kind = is_folder ? MEMBER_FOLDER : record->is_link ? MEMBER_SYMBOLIC_LINK : MEMBER_FILE;
    locate(zip, record, &entry);
    if (length < record->name_size && !entry.damage.records)
        damage_set(&entry.damage, RULE_UNSAFE_NAME, record->stored_size,
                   "its name holds a zero byte");

    const bool needs_unpacking = record->method != STORED && record->method != DEFLATED;
    if (needs_unpacking && !is_folder && !entry.damage.records &&
        lister_may_unpack(lister, &entry, record->size) &&
        !zip_unpack(lister, &entry, record->method, record->flags))
        return false;
    if (entry.kind == MEMBER_SYMBOLIC_LINK && !entry.damage.records)
        read_target(lister, &entry, target);
    return lister->error || lister_add(lister, &entry);
}

static bool add_records(struct zip_lister *zip)
{
    struct lister *lister = zip->lister;
    uint64_t count = 0;
    for (struct record record; next_record(zip, &record); count++) {
        if (!add_record(zip, &record))
            return false;
    }
    /* Writers without zip64 let the count wrap round, or leave it at its largest. */
    const uint64_t stated = zip->directory.count;
    const bool count_agrees =
        count == stated ||
        (count > UINT16_MAX && (stated == UINT16_MAX || stated == (uint16_t)count));
    if (zip->position < zip->directory.size || !count_agrees) {
        damage_set(lister->damage, RULE_BAD_HEADER, zip->directory.size - zip->position,
                   "the zip's directory is broken: it should list %" PRIu64 " members, and %" PRIu64
                   " can be read",
                   stated, count);
        lister->damage->fails_dataset = true;
    }
    return true;
}

bool list_zip(struct lister *lister)
{
    struct zip_lister zip = {.lister = lister};
    if (!zip_find_directory(lister, &zip.directory))
        return true;
    const bool ok = collect_offsets(&zip) ? add_records(&zip) : fail_memory(lister->err);
    buffer_free(&zip.name);
    free(zip.taken);
    buffer_free(&zip.offsets);
    buffer_free(&zip.view.bytes);
    return ok;
}
