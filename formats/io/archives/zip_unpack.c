/* Unpacks one member with libarchive, which reads it as if it were a whole zip. The local header is
 * rebuilt from the directory's entry, because the member's own header may lack the sizes. */
#include <archive.h>
#include <errno.h>
#include <libdeflate.h>

#include "formats/io/archives/zip.h"

enum {
    ZIP64_VERSION = 45,
    METHOD_FLAGS = 0x6,
    NAME_SIZE = 1,
    EXTRA_SIZE = 20,
    HEADER_SIZE = ZIP_LOCAL_SIZE + NAME_SIZE + EXTRA_SIZE,
};

struct member_stream {
    struct lister *lister;
    uint8_t header[HEADER_SIZE];
    bool is_started;
    uint64_t position, end;
};

static void make_header(uint8_t *header, const struct place *place, uint16_t method, uint16_t flags)
{
    memcpy(header, ZIP_LOCAL_SIGNATURE, sizeof ZIP_LOCAL_SIGNATURE);
    store_le16(header + 4, ZIP64_VERSION);
    store_le16(header + 6, flags & METHOD_FLAGS);
    store_le16(header + 8, method);
    memcpy(header + 14, &place->crc, sizeof place->crc);
    store_le64(header + 18, UINT64_MAX); /* Both sizes are in the extra field. */
    store_le16(header + 26, NAME_SIZE);
    store_le16(header + 28, EXTRA_SIZE);
    header[ZIP_LOCAL_SIZE] = 'x';
    uint8_t *extra = header + ZIP_LOCAL_SIZE + NAME_SIZE;
    store_le16(extra, ZIP64_EXTRA_ID);
    store_le16(extra + 2, EXTRA_SIZE - 4);
    store_le64(extra + 4, place->size);
    store_le64(extra + 12, place->stored_size);
}

static la_ssize_t read_next_block(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct member_stream *member = context;
    if (!member->is_started) {
        member->is_started = true;
        *bytes = member->header;
        return HEADER_SIZE;
    }
    const size_t size = min_u64(member->end - member->position, UNPACK_CHUNK);
    *bytes = lister_read(member->lister, &member->lister->view, member->position, size);
    member->position += size;
    return *bytes ? (la_ssize_t)size : ARCHIVE_FATAL;
}

static bool copy_to_spool(struct archive *archive, struct lister *lister,
                          struct listed_entry *entry, uint16_t method)
{
    struct spool *spool = lister->request->spool;
    const struct place *place = &entry->place;
    const uint64_t start = spool->size;
    uint8_t bytes[UNPACK_CHUNK];
    uint64_t size = 0;
    uint32_t crc = 0;
    la_ssize_t count;
    while ((count = archive_read_data(archive, bytes, sizeof bytes)) > 0 &&
           (size += (size_t)count) <= place->size) {
        if (atomic_load(lister->request->cancelled))
            return fail(lister->err, "cancelled");
        if (!spool_append(spool, bytes, (size_t)count, lister->err))
            return false;
        crc = libdeflate_crc32(crc, bytes, (size_t)count);
    }
    if (size == place->size && crc == place->crc) {
        const bool is_open = spool_append(spool, bytes, 0, lister->err);
        entry->place = spool_place(spool, start);
        return is_open;
    }
    if (count < 0 && archive_errno(archive) == ENOMEM)
        return fail_memory(lister->err);
    const char *cause = count < 0 ? archive_error_string(archive) : NULL;
    if (cause && strstr(cause, "Unsupported ZIP compression"))
        damage_set(&entry->damage, RULE_UNREADABLE, place->stored_size,
                   "it is packed by zip method %u, which is not read; unpack the zip first",
                   method);
    else
        damage_set(&entry->damage, RULE_CHECKSUM, place->stored_size,
                   "this zip member is damaged (%s), so none of it is used",
                   cause ? cause : "its size or CRC-32 does not match");
    return spool_rewind(spool, start, lister->err);
}

bool zip_unpack(struct lister *lister, struct listed_entry *entry, uint16_t method, uint16_t flags)
{
    const uint64_t start = entry->place.start - lister->source.start;
    struct member_stream member = {
        .lister = lister, .position = start, .end = start + entry->place.stored_size};
    make_header(member.header, &entry->place, method, flags);
    struct archive *archive = archive_read_new();
    struct archive_entry *header;
    /* The header is our own, so only a lack of memory or a failed read can make this fail. */
    const bool is_open =
        archive && archive_read_support_format_zip_streamable(archive) == ARCHIVE_OK &&
        archive_read_open(archive, &member, NULL, read_next_block, NULL) == ARCHIVE_OK &&
        archive_read_next_header(archive, &header) == ARCHIVE_OK;
    bool ok = true;
    if (is_open)
        ok = copy_to_spool(archive, lister, entry, method);
    else if (!lister->error)
        ok = fail_memory(lister->err);
    archive_read_free(archive);
    return ok;
}
