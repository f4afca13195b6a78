#include "formats/common/tar_writer.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/files.h"
#include "formats/io/spool.h"

#define MAX_HELD (4 * MIB)

struct tar_writer {
    struct sink *sink;
    const char *file_name;
    struct archive *archive;
    struct buffer names;
    const char *name; /* The current member's name, or NULL before the first. */
    /* A header needs the member's size, so its bytes wait in memory, and on disk if it is large. */
    struct spool spool;
    struct buffer held;
    bool has_failed;
    struct error failure;
};

/* This callback never fails, because libarchive would then leak memory. */
static la_ssize_t take_bytes(struct archive *archive, void *context, const void *bytes, size_t size)
{
    (void)archive;
    struct tar_writer *writer = context;
    writer->has_failed =
        writer->has_failed || !writer->sink->write(writer->sink, bytes, size, &writer->failure);
    return (la_ssize_t)size;
}

struct tar_writer *tar_writer_open(struct sink *sink, const char *name)
{
    struct tar_writer *writer = malloc(sizeof *writer);
    if (!writer)
        return NULL;
    *writer = (struct tar_writer){.sink = sink,
                                  .file_name = name,
                                  .archive = archive_write_new(),
                                  .spool.folder = sink->scratch_folder};
    if (writer->archive && archive_write_set_format_gnutar(writer->archive) == ARCHIVE_OK &&
        archive_write_open(writer->archive, writer, NULL, take_bytes, NULL) == ARCHIVE_OK)
        return writer;
    tar_writer_close(writer);
    return NULL;
}

void tar_writer_close(struct tar_writer *writer)
{
    if (!writer)
        return;
    writer->has_failed = true;
    archive_write_free(writer->archive);
    strings_free(&writer->names);
    spool_close(&writer->spool);
    buffer_free(&writer->held);
    free(writer);
}

static bool check_status(const struct tar_writer *writer, bool is_done, struct error *err)
{
    if (writer->has_failed)
        return fail(err, "%s", writer->failure.message);
    return is_done || fail(err, "%s cannot be put into a tar", writer->name);
}

static bool put(struct tar_writer *writer, const void *bytes, size_t size, struct error *err)
{
    return check_status(writer,
                        archive_write_data(writer->archive, bytes, size) == (la_ssize_t)size, err);
}

static bool end_member(struct tar_writer *writer, struct error *err)
{
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        return fail_memory(err);
    archive_entry_copy_pathname(entry, writer->name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)(writer->spool.size + writer->held.size));
    bool going =
        check_status(writer, archive_write_header(writer->archive, entry) == ARCHIVE_OK, err);
    archive_entry_free(entry);

    uint8_t bytes[64 * KIB];
    for (uint64_t at = 0; going && at < writer->spool.size; at += sizeof bytes) {
        const size_t size = min_u64(sizeof bytes, writer->spool.size - at);
        going = (read_at(writer->spool.fd, bytes, size, at) == size ||
                 fail_errno(err, "cannot read a temporary file")) &&
                put(writer, bytes, size, err);
    }
    going = going && put(writer, writer->held.data, writer->held.size, err);
    writer->held.size = 0;
    return going && (writer->spool.size == 0 || spool_rewind(&writer->spool, 0, err));
}

bool tar_writer_begin(struct tar_writer *writer, const char *name, struct error *err)
{
    if (!(writer->name ? end_member(writer, err)
                       : writer->sink->begin(writer->sink, writer->file_name, true, err)))
        return false;
    strings_add(&writer->names, name);
    if (writer->names.failed)
        return fail_memory(err);
    writer->name = strings_get(&writer->names, strings_count(&writer->names) - 1);
    return true;
}

bool tar_writer_add(struct tar_writer *writer, const void *bytes, size_t size, struct error *err)
{
    if (writer->held.size >= MAX_HELD) {
        if (!spool_append(&writer->spool, writer->held.data, writer->held.size, err))
            return false;
        writer->held.size = 0;
    }
    buffer_append(&writer->held, bytes, size);
    return !writer->held.failed || fail_memory(err);
}

bool tar_writer_finish(struct tar_writer *writer, struct error *err)
{
    strings_sort(&writer->names);
    for (size_t i = 1; i < strings_count(&writer->names); i++) {
        const char *name = strings_get(&writer->names, i);
        if (strcmp(strings_get(&writer->names, i - 1), name) == 0)
            return fail(
                err,
                "two inputs would both become %s in the tar; give the folder that holds them both",
                name);
    }
    return end_member(writer, err) &&
           check_status(writer, archive_write_close(writer->archive) == ARCHIVE_OK, err);
}
