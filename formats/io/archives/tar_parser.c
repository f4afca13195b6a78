#include "formats/io/archives/tar_parser.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

#include "base/shortage.h"

#define MAX_HEADER (16 * MIB)
#define MAX_ENTRY ((uint64_t)1 << 46)

enum {
    CHECKSUM_OFFSET = 148,
    CHECKSUM_SIZE = 8,
    MAGIC_OFFSET = 257,
};

/* libarchive is fed one block at a time, so that it never takes more than the header. */
struct tar_parser {
    tar_input *input;
    void *context;
    struct archive *archive;
    struct archive_entry *entry;
    /* In any other locale libarchive converts or normalises names. In this one it keeps their
     * bytes. */
    locale_t c_locale;
    uint64_t offset;
    uint8_t block[TAR_BLOCK];
    struct buffer blocks;
    bool is_started, has_pending_block, is_cut, is_past_header;
    uint64_t skipped;
};

static bool has_sound_checksum(const uint8_t *block)
{
    char digits[CHECKSUM_SIZE + 1] = {0};
    memcpy(digits, block + CHECKSUM_OFFSET, CHECKSUM_SIZE);
    const char *digit = digits + strspn(digits, " ");
    int stated = 0;
    for (; *digit >= '0' && *digit <= '7'; digit++)
        stated = stated * 8 + (*digit - '0');

    if (stated == 0 || (*digit && *digit != ' '))
        return false;

    int sum = CHECKSUM_SIZE * ' ';
    int high_bytes = 0; /* Some old tars summed signed bytes. */
    for (size_t i = 0; i < TAR_BLOCK; i++) {
        const uint8_t byte = i - CHECKSUM_OFFSET < CHECKSUM_SIZE ? 0 : block[i];
        sum += byte;
        high_bytes += byte >> 7;
    }
    return stated == sum || stated == sum - 256 * high_bytes;
}

bool starts_tar(const uint8_t *head, size_t size)
{
    static const char posix[] = "ustar";
    static const char gnu[] = "ustar  ";
    if (size >= MAGIC_OFFSET + sizeof gnu &&
        (memcmp(head + MAGIC_OFFSET, posix, sizeof posix) == 0 ||
         memcmp(head + MAGIC_OFFSET, gnu, sizeof gnu) == 0))
        return true;
    return size >= TAR_BLOCK && head[0] && has_sound_checksum(head);
}

static size_t read_block(struct tar_parser *parser)
{
    const size_t count = parser->input(parser->context, parser->block, TAR_BLOCK);
    buffer_append(&parser->blocks, parser->block, count);
    parser->is_cut = count < TAR_BLOCK;
    return count;
}

static la_ssize_t feed(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct tar_parser *parser = context;
    const bool has_block = parser->has_pending_block ||
                           (!parser->is_past_header && !parser->is_cut &&
                            parser->blocks.size < MAX_HEADER && read_block(parser) == TAR_BLOCK);
    parser->has_pending_block = false;
    *bytes = parser->block;
    return has_block ? (la_ssize_t)TAR_BLOCK : 0;
}

static la_int64_t count_skipped(struct archive *archive, void *context, la_int64_t size)
{
    (void)archive;
    struct tar_parser *parser = context;
    if (!parser->is_past_header || parser->skipped > MAX_ENTRY)
        return 0;
    parser->skipped += (uint64_t)size;
    return size;
}

struct tar_parser *tar_parser_open(tar_input *input, void *context)
{
    struct tar_parser *parser = calloc(1, sizeof *parser);
    if (!parser)
        return NULL;
    parser->input = input;
    parser->context = context;
    parser->archive = archive_read_new();
    parser->c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    if (parser->archive && parser->c_locale &&
        archive_read_support_format_tar(parser->archive) == ARCHIVE_OK)
        return parser;
    errno = ENOMEM;
    shortage_check_errno();
    tar_parser_close(parser);
    return NULL;
}

void tar_parser_close(struct tar_parser *parser)
{
    if (!parser)
        return;
    archive_read_free(parser->archive);
    if (parser->c_locale)
        freelocale(parser->c_locale);
    buffer_free(&parser->blocks);
    free(parser);
}

void tar_parser_move(struct tar_parser *parser, uint64_t offset)
{
    parser->offset = offset;
}

/* Reads what follows the first block of zeros. */
static void read_end(struct tar_parser *parser, struct damage *damage)
{
    uint8_t bytes[16 * KIB];
    uint64_t zeros = TAR_BLOCK;
    size_t count;
    while ((count = parser->input(parser->context, bytes, sizeof bytes)) > 0 &&
           all_zero(bytes, count))
        zeros += count;
    const size_t first = count > 0 && bytes[0] == 0 ? repeated_bytes(bytes, count) : 0;
    zeros += first;

    if (count > 0 && zeros >= 2 * TAR_BLOCK) {
        parser->offset += zeros;
        damage_set(damage, RULE_APPENDED_DATA, count - first,
                   "%s follows the tar's end blocks, from byte %" PRIu64
                   ", and loaders never read it",
                   starts_tar(bytes + first, count - first) ? "a second tar" : "more data",
                   parser->offset);
    } else if (count > 0) {
        damage_set(damage, RULE_CHECKSUM, TAR_BLOCK + count,
                   "the tar header at byte %" PRIu64
                   " is all zeros, so what follows cannot be found",
                   parser->offset);
        damage->fails_dataset = true;
    } else if (zeros < 2 * TAR_BLOCK) {
        damage_set(damage, RULE_TRUNCATED, 0,
                   "the tar breaks off inside its end blocks, at byte %" PRIu64,
                   parser->offset + zeros);
    }
}

static void describe_failure(const struct tar_parser *parser, struct damage *damage)
{
    const size_t size = parser->blocks.size;
    const char *cause = archive_error_string(parser->archive);
    if (parser->is_cut)
        damage_set(damage, RULE_TRUNCATED, size, "the tar breaks off at byte %" PRIu64 ", %s",
                   parser->offset + size,
                   size ? "inside a header" : "without its end blocks, so members may be missing");
    else if (!parser->is_past_header && !has_sound_checksum(parser->block) &&
             (size == TAR_BLOCK || starts_tar(parser->block, TAR_BLOCK)))
        damage_set(damage, RULE_CHECKSUM, size,
                   "the tar header at byte %" PRIu64
                   " has a wrong checksum, so what follows cannot be found",
                   parser->offset + size - TAR_BLOCK);
    else
        damage_set(damage, RULE_BAD_HEADER, size,
                   "the tar header at byte %" PRIu64
                   " cannot be used (%s), so what follows cannot be found",
                   parser->offset,
                   parser->is_past_header || !cause ? "it states an absurd size" : cause);
    damage->fails_dataset = !parser->is_cut;
}

static enum entry_kind kind_of(struct archive_entry *entry)
{
    if (archive_entry_hardlink(entry))
        return MEMBER_HARD_LINK;
    switch (archive_entry_filetype(entry)) {
    case AE_IFREG:
        return MEMBER_FILE;
    case AE_IFDIR:
        return MEMBER_FOLDER;
    case AE_IFLNK:
        return MEMBER_SYMBOLIC_LINK;
    default:
        return MEMBER_DEVICE;
    }
}

bool tar_parser_next_extent(struct tar_parser *parser, uint64_t *offset, uint64_t *size)
{
    la_int64_t start;
    la_int64_t length;
    const bool found = archive_entry_sparse_next(parser->entry, &start, &length) == ARCHIVE_OK;
    *offset = (uint64_t)start;
    *size = (uint64_t)length;
    return found;
}

static bool sizes_agree(struct tar_parser *parser, const struct tar_header *header)
{
    uint64_t stored = header->is_sparse ? 0 : header->size;
    for (uint64_t offset, size;
         header->is_sparse && tar_parser_next_extent(parser, &offset, &size);)
        stored += size;
    archive_entry_sparse_reset(parser->entry);
    return stored <= header->padded_size && header->padded_size - stored < TAR_BLOCK;
}

static void describe_entry(struct tar_parser *parser, struct tar_header *header)
{
    struct archive_entry *entry = parser->entry;
    const enum entry_kind kind = kind_of(entry);
    const char *name = archive_entry_pathname(entry);
    const char *target =
        kind == MEMBER_HARD_LINK ? archive_entry_hardlink(entry) : archive_entry_symlink(entry);
    *header = (struct tar_header){
        .name = name ? name : "",
        .kind = kind,
        .target = kind == MEMBER_SYMBOLIC_LINK && !target ? "" : target,
        .offset = parser->offset,
        .size = kind == MEMBER_FILE ? (uint64_t)archive_entry_size(entry) : 0,
        .padded_size = parser->skipped,
        .is_sparse = kind == MEMBER_FILE && archive_entry_sparse_reset(entry) > 0,
        .blocks = &parser->blocks,
    };
}

static bool parse_header(struct tar_parser *parser, struct tar_header *header,
                         struct damage *damage)
{
    struct archive *archive = parser->archive;
    parser->has_pending_block = true;
    if (!parser->is_started &&
        archive_read_open2(archive, parser, NULL, feed, count_skipped, NULL) != ARCHIVE_OK)
        return false;
    parser->is_started = true;
    const int status = archive_read_next_header(archive, &parser->entry);
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
        return false;
    /* Its other warnings concern names that it could not convert, or metadata that we ignore. */
    const char *warning = status == ARCHIVE_WARN ? archive_error_string(archive) : NULL;
    const bool is_malformed = warning && strstr(warning, "pax extended");

    parser->is_past_header = true;
    parser->skipped = 0;
    if (archive_read_data_skip(archive) != ARCHIVE_OK || parser->skipped > MAX_ENTRY)
        return false;
    describe_entry(parser, header);
    if (is_malformed)
        damage_set(damage, RULE_BAD_HEADER, header->padded_size, "its pax header is malformed");
    else if (header->kind == MEMBER_FILE && !sizes_agree(parser, header))
        damage_set(damage, RULE_BAD_HEADER, header->padded_size,
                   "its header states sizes that disagree");
    return true;
}

enum tar_step tar_parser_next(struct tar_parser *parser, struct tar_header *header,
                              struct damage *damage)
{
    damage->records = 0;
    parser->blocks.size = 0;
    parser->is_past_header = false;
    const bool is_whole = read_block(parser) == TAR_BLOCK;
    bool parsed = false;
    if (is_whole && all_zero(parser->block, TAR_BLOCK)) {
        read_end(parser, damage);
    } else {
        const locale_t usual = uselocale(parser->c_locale);
        parsed =
            is_whole && has_sound_checksum(parser->block) && parse_header(parser, header, damage);
        uselocale(usual);
        if (!parsed)
            describe_failure(parser, damage);
    }
    damage->offset = parser->offset;
    if (parser->blocks.failed || (!parsed && archive_errno(parser->archive) == ENOMEM))
        return TAR_FAILED;
    parser->offset += parser->blocks.size + parser->skipped;
    return parsed ? TAR_ENTRY : TAR_END;
}

void describe_cut_entry(struct damage *damage, const struct tar_header *header, uint64_t present)
{
    damage_set(damage, RULE_TRUNCATED, present,
               "the tar breaks off %" PRIu64 " bytes into a member of %" PRIu64, present,
               header->size);
    damage->offset = header->offset;
}
