#include "src/output/file_sink.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "src/output/listing.h"

#define PACKED_AT_ONCE (8 * MIB)

static bool fail_to_write(const struct file_sink *sink, struct error *err)
{
    return fail_errno(err, "%s: cannot write", sink->staging->name);
}

static bool fail_to_pack(const struct file_sink *sink, struct error *err)
{
    *err = sink->packer_error;
    return sink->has_packer_failed ? false : fail_memory(err);
}

static la_ssize_t write_packed(struct archive *packer, void *context, const void *bytes,
                               size_t size)
{
    (void)packer;
    struct file_sink *sink = context;
    /* After a failure the bytes are dropped, so that libarchive can finish and free its memory. */
    sink->has_packer_failed =
        sink->has_packer_failed ||
        !file_writer_put(&sink->writer, bytes, size, false, &sink->packer_error);
    return (la_ssize_t)size;
}

static bool start_packer(struct file_sink *sink, const struct codec *codec)
{
    struct archive *packer = sink->packer = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    if (entry)
        archive_entry_set_filetype(entry, AE_IFREG);
    const bool started = packer && entry &&
                         archive_write_add_filter_by_name(packer, codec->name) == ARCHIVE_OK &&
                         archive_write_set_options(packer, "compression-level=1") == ARCHIVE_OK &&
                         archive_write_set_format_raw(packer) == ARCHIVE_OK &&
                         archive_write_set_bytes_in_last_block(packer, 1) == ARCHIVE_OK &&
                         archive_write_open(packer, sink, NULL, write_packed, NULL) == ARCHIVE_OK &&
                         archive_write_header(packer, entry) == ARCHIVE_OK;
    archive_entry_free(entry);
    return started;
}

static bool end_file(struct file_sink *sink, struct error *err)
{
    if (sink->packer &&
        (archive_write_close(sink->packer) != ARCHIVE_OK || sink->has_packer_failed))
        return fail_to_pack(sink, err);
    archive_write_free(sink->packer);
    sink->packer = NULL;
    if ((sink->is_zstd && !(zstd_file_end(&sink->zstd) || fail_to_write(sink, err))) ||
        (sink->is_gzip && !gzip_file_end(&sink->gzip, err)))
        return false;
    sink->is_gzip = sink->is_zstd = false;
    return file_writer_end(&sink->writer, err);
}

bool file_sink_end(struct file_sink *sink, struct error *err)
{
    return end_file(sink, err) && task_queue_drain(&sink->writer.writes, err);
}

enum compression {
    COMPRESS_BY_NAME,
    COMPRESS_ZSTD_ONLY, /* The caller applies any other compression that the name asks for. */
    COMPRESS_NOTHING,
};

static bool begin_file(struct file_sink *sink, const char *name, enum compression compression,
                       struct error *err)
{
    if (sink->is_one_file && sink->writer.is_open)
        return fail(
            err,
            "%s: the output is several files, so it must be a folder; end its name with a slash",
            sink->staging->name);
    if (!end_file(sink, err) ||
        !file_writer_begin(&sink->writer, sink->is_one_file ? "" : name, err))
        return false;
    if (!sink->is_one_file)
        listing_add(&sink->listing, name);
    const struct codec *codec = sink_codec(&sink->base, name);
    sink->is_zstd = codec == &zstd_codec && compression != COMPRESS_NOTHING;
    if (sink->is_zstd)
        return file_writer_create(&sink->writer, err) &&
               (zstd_file_begin(&sink->zstd, sink->writer.fd, sink->threads) ||
                fail_to_write(sink, err));
    if (compression != COMPRESS_BY_NAME || !codec)
        return true;
    /* The file gets a single compressed member, because streaming readers such as WebDataset's stop
     * after the first. */
    sink->is_gzip = codec == &gzip_codec;
    return sink->is_gzip || start_packer(sink, codec) ||
           fail(err, "%s: cannot start compressing with %s", sink->staging->name, codec->name);
}

static bool begin_in_subfolder(struct file_sink *sink, const char *name,
                               enum compression compression, struct error *err)
{
    char *relative = path_join(sink->subfolder, name);
    const bool begun =
        (relative || fail_memory(err)) && begin_file(sink, relative, compression, err);
    free(relative);
    return begun;
}

static bool begin(struct sink *base, const char *name, bool packs, struct error *err)
{
    return begin_in_subfolder((struct file_sink *)base, name,
                              packs ? COMPRESS_BY_NAME : COMPRESS_ZSTD_ONLY, err);
}

bool file_sink_begin_copy(struct file_sink *sink, const char *name, struct error *err)
{
    return begin_in_subfolder(sink, name, COMPRESS_NOTHING, err) &&
           file_writer_create(&sink->writer, err);
}

static bool write_bytes(struct sink *base, const void *bytes, size_t size, struct error *err)
{
    struct file_sink *sink = (struct file_sink *)base;
    const uintptr_t start = (uintptr_t)bytes;
    if (sink->is_zstd)
        return zstd_file_write(&sink->zstd, bytes, size) || fail_to_write(sink, err);
    if (sink->is_gzip)
        return gzip_file_write(&sink->gzip, bytes, size, err);
    if (!sink->packer)
        return file_writer_put(
            &sink->writer, bytes, size,
            start >= (uintptr_t)sink->lent.at && start + size <= (uintptr_t)sink->lent.end, err);
    for (size_t done = 0; done < size; done += PACKED_AT_ONCE) {
        const size_t count = min_u64(size - done, PACKED_AT_ONCE);
        if (archive_write_data(sink->packer, (const uint8_t *)bytes + done, count) !=
                (la_ssize_t)count ||
            sink->has_packer_failed)
            return fail_to_pack(sink, err);
    }
    return true;
}

static bool make_folder(struct sink *base, const char *name, struct error *err)
{
    const struct file_sink *sink = (struct file_sink *)base;
    char *relative = path_join(sink->subfolder, name);
    char *path = relative ? create_parent_folders(sink->staging->payload, relative) : NULL;
    free(relative);
    const bool made = (path && (mkdir(path, 0777) == 0 || errno == EEXIST)) ||
                      fail_errno(err, "%s: cannot write %s", sink->staging->name, name);
    free(path);
    return made;
}

static bool seek(struct sink *base, uint64_t offset, struct error *err)
{
    return file_writer_seek(&((struct file_sink *)base)->writer, offset, err);
}

static bool take_back(struct sink *base, const char *name, int *fd, struct error *err)
{
    struct file_sink *sink = (struct file_sink *)base;
    char *relative = sink->is_one_file ? strdup("") : path_join(sink->subfolder, name);
    *fd = -1;
    const bool is_begun =
        (relative || fail_memory(err)) && file_writer_take_back(&sink->writer, relative, fd, err);
    free(relative);
    return is_begun;
}

void file_sink_start(struct file_sink *sink, const struct staging *staging, bool is_one_file,
                     const char *subfolder, struct task_pool *pool, unsigned threads)
{
    *sink = (struct file_sink){.base = {.is_folder = !is_one_file,
                                        .scratch_folder = staging->folder,
                                        .name = staging->name,
                                        .begin = begin,
                                        .write = write_bytes,
                                        .make_folder = make_folder,
                                        .seek = seek,
                                        .take_back = take_back},
                               .staging = staging,
                               .is_one_file = is_one_file,
                               .subfolder = subfolder,
                               .threads = threads};
    file_writer_start(&sink->writer, staging, pool);
    gzip_file_start(&sink->gzip, &sink->writer);
}

bool file_sink_retract(struct file_sink *sink, size_t start, struct error *err)
{
    bool removed = file_sink_end(sink, err);
    for (size_t at = start; removed && at < sink->listing.size;
         at += strlen((const char *)sink->listing.data + at) + 1) {
        char *path = path_join(sink->staging->payload, (const char *)sink->listing.data + at);
        removed = (path && unlink(path) == 0) || fail_to_write(sink, err);
        free(path);
    }
    sink->listing.size = start;
    return removed;
}

bool file_sink_finish(struct file_sink *sink, struct error *err)
{
    if (sink->listing.failed)
        return fail_memory(err);
    const size_t listed = sink->listing.size;
    if (listed > 0 && !(begin(&sink->base, LISTING_NAME, false, err) &&
                        write_bytes(&sink->base, sink->listing.data, listed, err)))
        return false;
    sink->listing.size = listed;
    return file_sink_end(sink, err);
}

void file_sink_close(struct file_sink *sink)
{
    sink->has_packer_failed = true;
    archive_write_free(sink->packer);
    gzip_file_free(&sink->gzip);
    file_writer_close(&sink->writer);
    buffer_free(&sink->base.kept_files);
    json_decref(sink->base.written_names);
    json_decref(sink->base.written_rows);
    buffer_free(&sink->listing);
    zstd_file_free(&sink->zstd);
}
