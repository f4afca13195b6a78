#include "src/output/file_sink.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "src/output/listing.h"

#define WRITEBACK_SIZE (8 * MIB)
#define PENDING_SIZE (64 * KIB)

static bool fail_to_write(const struct file_sink *sink, struct error *err)
{
    if (sink->packer)
        errno = sink->packer_error ? sink->packer_error : ENOMEM;
    return fail_errno(err, "%s: cannot write", sink->staging->name);
}

static bool write_out(struct file_sink *sink, const void *bytes, size_t size)
{
    if (!(sink->is_zstd   ? zstd_file_write(&sink->zstd, bytes, size)
          : sink->is_gzip ? gzip_file_write(&sink->gzip, bytes, size)
                          : write_all(sink->fd, bytes, size)))
        return false;
    sink->unflushed += size;
    if (sink->unflushed >= WRITEBACK_SIZE) {
        start_writeback(sink->fd);
        sink->unflushed = 0;
    }
    return true;
}

static bool flush(struct file_sink *sink)
{
    const size_t size = sink->pending.size;
    sink->pending.size = 0;
    return write_out(sink, sink->pending.data, size);
}

/* Buffers small writes, because shuffled records come one at a time. */
static bool put(struct file_sink *sink, const void *bytes, size_t size)
{
    if (sink->pending.size + size > PENDING_SIZE || !buffer_reserve(&sink->pending, size))
        return flush(sink) && write_out(sink, bytes, size);
    buffer_append(&sink->pending, bytes, size);
    return true;
}

static la_ssize_t write_packed(struct archive *packer, void *context, const void *bytes,
                               size_t size)
{
    (void)packer;
    struct file_sink *sink = context;
    /* After a failure the bytes are dropped, so that libarchive can finish and free its memory. */
    if (!sink->packer_error && !put(sink, bytes, size))
        sink->packer_error = errno;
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

bool file_sink_end(struct file_sink *sink, struct error *err)
{
    if (sink->packer && (archive_write_close(sink->packer) != ARCHIVE_OK || sink->packer_error))
        return fail_to_write(sink, err);
    archive_write_free(sink->packer);
    sink->packer = NULL;
    if (sink->is_open && !(flush(sink) && (!sink->is_zstd || zstd_file_end(&sink->zstd)) &&
                           (!sink->is_gzip || gzip_file_end(&sink->gzip))))
        return fail_to_write(sink, err);
    sink->is_gzip = sink->is_zstd = false;
    const bool was_open = sink->is_open;
    sink->is_open = false;
    return !was_open || close_written(&sink->fd) || fail_to_write(sink, err);
}

enum compression {
    COMPRESS_BY_NAME,
    COMPRESS_ZSTD_ONLY, /* The caller applies any other compression that the name asks for. */
    COMPRESS_NOTHING,
};

static bool begin_file(struct file_sink *sink, const char *name, enum compression compression,
                       struct error *err)
{
    if (sink->is_one_file && sink->is_open)
        return fail(
            err,
            "%s: the output is several files, so it must be a folder; end its name with a slash",
            sink->staging->name);
    if (!file_sink_end(sink, err))
        return false;
    char *path = sink->is_one_file ? strdup(sink->staging->payload)
                                   : create_parent_folders(sink->staging->payload, name);
    sink->fd = path ? create_file(path) : -1;
    sink->is_open = sink->fd >= 0;
    if (!sink->is_open)
        error_set_errno(err, "%s: cannot write%s%s", sink->staging->name,
                        sink->is_one_file ? "" : " ", sink->is_one_file ? "" : name);
    free(path);
    if (!sink->is_open)
        return false;
    if (!sink->is_one_file)
        listing_add(&sink->listing, name);
    const struct codec *codec = sink_codec(&sink->base, name);
    sink->is_zstd = codec == &zstd_codec && compression != COMPRESS_NOTHING;
    if (sink->is_zstd)
        return zstd_file_begin(&sink->zstd, sink->fd, sink->threads) || fail_to_write(sink, err);
    if (compression != COMPRESS_BY_NAME || !codec)
        return true;
    /* The file gets a single compressed member, because streaming readers such as WebDataset's stop
     * after the first. */
    sink->is_gzip = codec == &gzip_codec;
    if (sink->is_gzip)
        gzip_file_begin(&sink->gzip, sink->fd, sink->threads);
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
    return begin_in_subfolder(sink, name, COMPRESS_NOTHING, err);
}

static bool write_bytes(struct sink *base, const void *bytes, size_t size, struct error *err)
{
    struct file_sink *sink = (struct file_sink *)base;
    if (!sink->packer)
        return put(sink, bytes, size) || fail_to_write(sink, err);
    for (size_t done = 0; done < size; done += WRITEBACK_SIZE) {
        const size_t count = min_u64(size - done, WRITEBACK_SIZE);
        if (archive_write_data(sink->packer, (const uint8_t *)bytes + done, count) !=
                (la_ssize_t)count ||
            sink->packer_error)
            return fail_to_write(sink, err);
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
    struct file_sink *sink = (struct file_sink *)base;
    return (flush(sink) && lseek(sink->fd, (off_t)offset, SEEK_SET) >= 0) ||
           fail_to_write(sink, err);
}

static bool take_back(struct sink *base, const char *name, int *fd, struct error *err)
{
    struct file_sink *sink = (struct file_sink *)base;
    char *path = sink->is_one_file
                     ? strdup(sink->staging->payload)
                     : text_printf("%s/%s/%s", sink->staging->payload, sink->subfolder, name);
    const int fresh = path && flush(sink) && unlink(path) == 0 ? create_file(path) : -1;
    const bool is_begun = fresh >= 0 || fail_to_write(sink, err);
    free(path);
    *fd = is_begun ? sink->fd : -1;
    sink->fd = is_begun ? fresh : sink->fd;
    return is_begun;
}

void file_sink_start(struct file_sink *sink, const struct staging *staging, bool is_one_file,
                     const char *subfolder, unsigned threads)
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
                               .fd = -1,
                               .threads = threads};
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
    sink->packer_error = ECANCELED;
    archive_write_free(sink->packer);
    if (sink->is_open)
        close(sink->fd);
    buffer_free(&sink->base.kept_files);
    buffer_free(&sink->listing);
    buffer_free(&sink->pending);
    gzip_file_free(&sink->gzip);
    zstd_file_free(&sink->zstd);
}
