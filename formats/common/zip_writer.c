/* libarchive and minizip can deflate only with zlib, which takes about four times as long. So this
 * file writes the records itself, as section 4.3 of PKWARE's APPNOTE gives them. A member's CRC
 * and sizes follow its data, so that the output may be a pipe. */
#include "formats/common/zip_writer.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/text.h"
#include "formats/io/archives/zip.h"
#include "formats/io/deflater.h"

/* A member of this size might pass 4 GiB when it is deflated. */
#define ZIP64_MEMBER_SIZE (4 * (uint64_t)GIB - 16 * MIB)

enum {
    PLAIN_VERSION = 20,
    ZIP64_VERSION = 45,
    MADE_ON_UNIX = 3 << 8,
    HAS_DESCRIPTOR = 1 << 3,
    HAS_UTF8_NAME = 1 << 11,
    METHOD_DEFLATE = 8,
    FIRST_DATE = 1 << 5 | 1, /* 1 January 1980. */
    FILE_MODE = 0100644,
    ZIP64_END_REST = 44, /* The record's size, less its first two fields. */
};

struct zip_member {
    bool is_deflated, is_zip64;
    bool is_ended_by_caller;
    uint32_t crc;
    uint64_t offset, size, stored_size;
};

struct zip_writer {
    byte_sink *sink;
    void *context;
    uint64_t position, member_count;
    struct zip_member member; /* The latest one. */
    uint64_t remaining;       /* The bytes that it still needs. */
    struct buffer name, plain, out, directory;
};

struct zip_writer *zip_writer_open(byte_sink *sink, void *context)
{
    struct zip_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct zip_writer){.sink = sink, .context = context};
    return writer;
}

void zip_writer_close(struct zip_writer *writer)
{
    if (!writer)
        return;
    buffer_free(&writer->name);
    buffer_free(&writer->plain);
    buffer_free(&writer->out);
    buffer_free(&writer->directory);
    free(writer);
}

/* A number that does not fit becomes all ones, which refers a reader to the Zip64 field. */
static void append_number(struct buffer *out, uint64_t number, size_t size)
{
    const uint64_t field = min_u64(number, UINT64_MAX >> (64 - 8 * size));
    buffer_append(out, &field, size);
}

static bool send_bytes(struct zip_writer *writer, const void *bytes, size_t size, struct error *err)
{
    writer->position += size;
    return size == 0 || writer->sink(writer->context, bytes, size, err);
}

static bool send_buffer(struct zip_writer *writer, struct buffer *buffer, struct error *err)
{
    const size_t size = buffer->size;
    buffer->size = 0;
    if (buffer->failed || writer->name.failed || writer->plain.failed)
        return fail_memory(err);
    return send_bytes(writer, buffer->data, size, err);
}

/* Appends the member's local header, or its entry in the directory. */
static void append_header(const struct zip_writer *writer, bool is_entry, struct buffer *out)
{
    const struct zip_member *member = &writer->member;
    const struct buffer *name = &writer->name;
    const unsigned version = member->is_zip64 ? ZIP64_VERSION : PLAIN_VERSION;
    const bool is_utf8 = utf8_prefix_size(name->data, name->size) == name->size;
    const uint64_t wide[] = {member->size, member->stored_size, member->offset};
    const size_t wide_size = (is_entry ? 3 : 2) * sizeof *wide;
    const uint64_t overflow = member->is_zip64 ? UINT64_MAX : 0;
    buffer_print(out, is_entry ? ZIP_ENTRY_SIGNATURE : ZIP_LOCAL_SIGNATURE);
    if (is_entry)
        append_number(out, MADE_ON_UNIX | version, 2);
    append_number(out, version, 2);
    append_number(out, HAS_DESCRIPTOR | (is_utf8 ? HAS_UTF8_NAME : 0), 2);
    append_number(out, member->is_deflated ? METHOD_DEFLATE : 0, 2);
    append_number(out, (uint32_t)FIRST_DATE << 16, 4);
    append_number(out, member->crc, 4);
    append_number(out, member->stored_size | overflow, 4);
    append_number(out, member->size | overflow, 4);
    append_number(out, name->size, 2);
    append_number(out, member->is_zip64 ? 4 + wide_size : 0, 2);
    if (is_entry) {
        append_number(out, 0, 6); /* The comment's size, the disk and the internal attributes. */
        append_number(out, (uint32_t)FILE_MODE << 16, 4);
        append_number(out, member->offset | overflow, 4);
    }
    buffer_append(out, name->data, name->size);
    if (member->is_zip64) {
        append_number(out, ZIP64_EXTRA_ID, 2);
        append_number(out, wide_size, 2);
        buffer_append(out, wide, wide_size);
    }
}

static bool send_piece(struct zip_writer *writer, bool is_last, struct error *err)
{
    deflate_piece(writer->plain.data, writer->plain.size, DEFLATE_NORMAL, is_last, &writer->out);
    writer->plain.size = 0;
    writer->member.stored_size += writer->out.size;
    return send_buffer(writer, &writer->out, err);
}

static bool end_member(struct zip_writer *writer, struct error *err)
{
    const struct zip_member *member = &writer->member;
    if (writer->member_count == 0)
        return true;
    if (writer->remaining > 0)
        return fail(err, "a zip member lacks %" PRIu64 " of its bytes", writer->remaining);
    if (member->is_deflated && !member->is_ended_by_caller && !send_piece(writer, true, err))
        return false;
    append_header(writer, true, &writer->directory);
    buffer_print(&writer->out, "PK\7\10");
    append_number(&writer->out, member->crc, 4);
    append_number(&writer->out, member->stored_size, member->is_zip64 ? 8 : 4);
    append_number(&writer->out, member->size, member->is_zip64 ? 8 : 4);
    return send_buffer(writer, &writer->out, err);
}

bool zip_writer_begin(struct zip_writer *writer, const char *name, uint64_t size, bool deflated,
                      struct error *err)
{
    if (!end_member(writer, err))
        return false;
    if (strlen(name) > UINT16_MAX)
        return fail(err, "a zip member's name may have at most 65,535 bytes");
    writer->member_count++;
    writer->remaining = size;
    writer->member =
        (struct zip_member){.is_deflated = deflated,
                            .is_zip64 = size >= ZIP64_MEMBER_SIZE || writer->position >= UINT32_MAX,
                            .offset = writer->position,
                            .size = size,
                            .stored_size = deflated ? 0 : size};
    writer->name.size = 0;
    buffer_print(&writer->name, name);
    append_header(writer, false, &writer->out);
    return send_buffer(writer, &writer->out, err);
}

bool zip_writer_write(struct zip_writer *writer, const void *bytes, size_t size, struct error *err)
{
    if (size > writer->remaining)
        return fail(err, "a zip member got more bytes than were stated");
    if (size == 0)
        return true;
    writer->remaining -= size;
    writer->member.crc = libdeflate_crc32(writer->member.crc, bytes, size);
    if (!writer->member.is_deflated)
        return send_bytes(writer, bytes, size, err);
    for (size_t done = 0, count; done < size; done += count) {
        if (writer->plain.size == DEFLATE_PIECE_SIZE && !send_piece(writer, false, err))
            return false;
        count = min_u64(size - done, DEFLATE_PIECE_SIZE - writer->plain.size);
        buffer_append(&writer->plain, (const uint8_t *)bytes + done, count);
    }
    return true;
}

bool zip_writer_count(struct zip_writer *writer, uint64_t size, uint64_t stored_size, uint32_t crc,
                      struct error *err)
{
    struct zip_member *member = &writer->member;
    if (size != writer->remaining || (!member->is_zip64 && stored_size >= UINT32_MAX))
        return fail(err, "a zip member's bytes do not fit its stated size");
    writer->remaining = 0;
    writer->position += stored_size;
    member->stored_size += member->is_deflated ? stored_size : 0;
    member->crc = (uint32_t)crc32_combine(member->crc, crc, (z_off_t)size);
    member->is_ended_by_caller = true;
    return true;
}

bool zip_writer_finish(struct zip_writer *writer, struct error *err)
{
    if (!end_member(writer, err))
        return false;
    struct buffer *out = &writer->directory;
    const uint64_t start = writer->position, size = out->size, count = writer->member_count;
    if (count >= UINT16_MAX || start + size >= UINT32_MAX) {
        const uint64_t fields[] = {0, count, count, size, start}; /* The 0 is two disk numbers. */
        buffer_print(out, "PK\6\6");
        append_number(out, ZIP64_END_REST, 8);
        append_number(out, MADE_ON_UNIX | ZIP64_VERSION, 2);
        append_number(out, ZIP64_VERSION, 2);
        buffer_append(out, fields, sizeof fields);
        buffer_print(out, "PK\6\7");
        append_number(out, 0, 4); /* The disk and the offset of that record. */
        append_number(out, start + size, 8);
        append_number(out, 1, 4); /* The number of disks. */
    }
    buffer_print(out, "PK\5\6");
    append_number(out, 0, 4); /* Two disk numbers. */
    append_number(out, count, 2);
    append_number(out, count, 2);
    append_number(out, size, 4);
    append_number(out, start, 4);
    append_number(out, 0, 2); /* The comment's size. */
    return send_buffer(writer, out, err);
}
