/* Finds a zip's directory by way of the records at its end. */
#include <inttypes.h>

#include "formats/io/archives/zip.h"

enum {
    END_SIZE = 22,
    LOCATOR_SIZE = 20,
    END64_SIZE = 56,
    MAX_TAIL = END_SIZE + UINT16_MAX,
};

#define END_SIGNATURE "PK\5\6"

struct end {
    uint64_t start; /* The offset of the first end record, where the directory ends. */
    uint64_t stop;  /* The offset just past the zip's comment. */
    uint64_t count, directory_size, directory_offset;
    bool is_split;
};

static bool signature_at(struct lister *lister, uint64_t offset, const char *signature)
{
    return offset + ZIP_SIGNATURE_SIZE <= lister->size &&
           has_zip_signature(lister_read(lister, &lister->view, offset, ZIP_SIGNATURE_SIZE),
                             signature);
}

static struct end parse_end(struct lister *lister, const uint8_t *record, uint64_t offset)
{
    struct end end = {.start = offset,
                      .stop = offset + END_SIZE + load_le16(record + 20),
                      .count = load_le16(record + 10),
                      .directory_size = load_le32(record + 12),
                      .directory_offset = load_le32(record + 16),
                      .is_split = load_le16(record + 4) != 0};
    const size_t zip64_size = END64_SIZE + LOCATOR_SIZE;
    const uint8_t *zip64 = offset >= zip64_size
                               ? lister_read(lister, &lister->view, offset - zip64_size, zip64_size)
                               : NULL;
    if (!has_zip_signature(zip64, "PK\6\6") || !has_zip_signature(zip64 + END64_SIZE, "PK\6\7"))
        return end;
    return (struct end){.start = offset - zip64_size,
                        .stop = end.stop,
                        .count = load_le64(zip64 + 32),
                        .directory_size = load_le64(zip64 + 40),
                        .directory_offset = load_le64(zip64 + 48),
                        .is_split = load_le32(zip64 + 16) != 0};
}

static bool leads_to_directory(struct lister *lister, const struct end *end)
{
    if (end->directory_size > end->start ||
        end->directory_offset > end->start - end->directory_size)
        return false;
    if (end->directory_size == 0)
        return end->count == 0 && end->directory_offset == 0;
    return signature_at(lister, end->start - end->directory_size, ZIP_ENTRY_SIGNATURE);
}

static void report_truncation(struct lister *lister)
{
    damage_set(lister->damage, RULE_TRUNCATED, lister->size,
               "the zip breaks off at byte %" PRIu64
               ", before the directory that lists its members",
               lister->size);
}

/* Bytes before a zip are usually a program that unpacks it. But if they are a zip themselves,
 * either two were joined, or the end record is that of a member, in a zip that was cut. */
static bool accept_prefix(struct lister *lister, uint64_t shift)
{
    if (shift == 0 || !signature_at(lister, 0, ZIP_LOCAL_SIGNATURE))
        return true;
    if (shift < END_SIZE || !signature_at(lister, shift - END_SIZE, END_SIGNATURE)) {
        report_truncation(lister);
        return false;
    }
    damage_set(lister->damage, RULE_APPENDED_DATA, shift,
               "a second zip starts at byte %" PRIu64 ", and loaders never read the first", shift);
    return true;
}

static bool accept_end(struct lister *lister, const struct end *end,
                       const struct archive_view *tail, struct zip_directory *directory)
{
    const uint64_t start = end->start - end->directory_size;
    *directory = (struct zip_directory){.start = start,
                                        .size = end->directory_size,
                                        .count = end->count,
                                        .shift = start - end->directory_offset};
    const uint64_t stop = min_u64(end->stop, lister->size);
    if (!all_zero(tail->bytes.data + (stop - tail->start), lister->size - stop))
        damage_set(lister->damage, RULE_APPENDED_DATA, lister->size - stop,
                   "more data follows the zip's end, from byte %" PRIu64
                   ", and loaders never read it",
                   stop);
    return accept_prefix(lister, directory->shift);
}

/* Searches backwards for the end record. The zip's comment may contain the signature too, so a
 * record counts only if it leads to a directory. */
static bool search_tail(struct lister *lister, const struct archive_view *tail,
                        struct zip_directory *directory)
{
    struct end broken = {0};
    for (size_t past = tail->bytes.size; past >= END_SIZE; past--) {
        const uint8_t *record = tail->bytes.data + past - END_SIZE;
        if (!has_zip_signature(record, END_SIGNATURE))
            continue;
        const struct end end = parse_end(lister, record, tail->start + past - END_SIZE);
        if (!end.is_split && leads_to_directory(lister, &end))
            return accept_end(lister, &end, tail, directory);
        if (end.stop == lister->size)
            broken = end;
    }
    if (broken.is_split)
        damage_set(lister->damage, RULE_UNREADABLE, lister->size,
                   "this is one piece of a split zip; `zip -s 0 FILE --out WHOLE` joins them");
    else if (broken.stop)
        damage_set(lister->damage, RULE_BAD_HEADER, lister->size,
                   "the zip's end record states a directory of %" PRIu64 " bytes at byte %" PRIu64
                   ", which is not there",
                   broken.directory_size, broken.directory_offset);
    else
        report_truncation(lister);
    return false;
}

bool zip_find_directory(struct lister *lister, struct zip_directory *directory)
{
    struct archive_view tail = {0};
    const size_t size = min_u64(lister->size, MAX_TAIL);
    const bool found = lister_read(lister, &tail, lister->size - size, size) &&
                       search_tail(lister, &tail, directory);
    buffer_free(&tail.bytes);
    return found;
}
