/* libarchive writes the zip. minizip would give other bytes, and it seeks back to each header, so
 * it could not write to a pipe. */
#include "formats/common/zip_writer.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

struct zip_writer {
    byte_sink *sink;
    void *context;
    struct archive *archive;
    /* libarchive marks a name as UTF-8 if the locale is. A system may lack `utf8_locale`. */
    locale_t c_locale, utf8_locale;
    uint64_t remaining; /* The bytes that the current member still needs. */
    struct error *err;  /* Set only during a call. While it is NULL, output is dropped. */
    bool sink_failed;
};

/* This callback never fails, because libarchive would then leak memory. */
static la_ssize_t write_to_sink(struct archive *archive, void *context, const void *bytes,
                                size_t size)
{
    (void)archive;
    struct zip_writer *writer = context;
    if (writer->err && !writer->sink_failed)
        writer->sink_failed = !writer->sink(writer->context, bytes, size, writer->err);
    return (la_ssize_t)size;
}

struct zip_writer *zip_writer_open(byte_sink *sink, void *context)
{
    struct zip_writer *writer = malloc(sizeof *writer);
    if (!writer)
        return NULL;
    *writer = (struct zip_writer){
        .sink = sink,
        .context = context,
        .archive = archive_write_new(),
        .c_locale = newlocale(LC_CTYPE_MASK, "C", NULL),
        .utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL),
    };
    if (writer->archive && writer->c_locale &&
        archive_write_set_format_zip(writer->archive) == ARCHIVE_OK &&
        archive_write_set_bytes_per_block(writer->archive, 0) == ARCHIVE_OK &&
        archive_write_open(writer->archive, writer, NULL, write_to_sink, NULL) == ARCHIVE_OK)
        return writer;
    zip_writer_close(writer);
    return NULL;
}

void zip_writer_close(struct zip_writer *writer)
{
    if (!writer)
        return;
    archive_write_free(writer->archive);
    if (writer->c_locale)
        freelocale(writer->c_locale);
    if (writer->utf8_locale)
        freelocale(writer->utf8_locale);
    free(writer);
}

static bool end_call(struct zip_writer *writer, bool succeeded)
{
    struct error *err = writer->err;
    writer->err = NULL;
    if (writer->sink_failed || succeeded)
        return !writer->sink_failed;
    const char *cause = archive_error_string(writer->archive);
    return fail(err, "cannot write the zip: %s", cause ? cause : "out of memory");
}

static bool check_member_is_complete(const struct zip_writer *writer, struct error *err)
{
    return writer->remaining == 0 ||
           fail(err, "a zip member lacks %" PRIu64 " of its bytes", writer->remaining);
}

static bool write_header(struct zip_writer *writer, const char *name, uint64_t size)
{
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        return false;
    const locale_t previous =
        uselocale(writer->utf8_locale ? writer->utf8_locale : writer->c_locale);
    if (mbstowcs(NULL, name, 0) == (size_t)-1)
        uselocale(writer->c_locale);
    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)size);
    const bool written = archive_write_header(writer->archive, entry) == ARCHIVE_OK;
    uselocale(previous);
    archive_entry_free(entry);
    return written;
}

bool zip_writer_begin(struct zip_writer *writer, const char *name, uint64_t size, bool deflated,
                      struct error *err)
{
    if (!check_member_is_complete(writer, err))
        return false;
    writer->err = err;
    writer->remaining = size;
    const int status = deflated ? archive_write_zip_set_compression_deflate(writer->archive)
                                : archive_write_zip_set_compression_store(writer->archive);
    return end_call(writer, status == ARCHIVE_OK && write_header(writer, name, size));
}

bool zip_writer_write(struct zip_writer *writer, const void *bytes, size_t size, struct error *err)
{
    if (size > writer->remaining)
        return fail(err, "a zip member got more bytes than were stated");
    writer->err = err;
    writer->remaining -= size;
    bool written = true;
    for (size_t done = 0; written && done < size; done += GIB) {
        const size_t count = min_u64(size - done, GIB);
        written = archive_write_data(writer->archive, (const uint8_t *)bytes + done, count) ==
                  (la_ssize_t)count;
    }
    return end_call(writer, written);
}

bool zip_writer_finish(struct zip_writer *writer, struct error *err)
{
    if (!check_member_is_complete(writer, err))
        return false;
    writer->err = err;
    return end_call(writer, archive_write_close(writer->archive) == ARCHIVE_OK);
}
