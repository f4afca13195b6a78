#include "src/output/side_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/common/file_names.h"
#include "src/output/guard.h"

/* Returns standard output or error if the name leads there, or else -1. */
static int standard_stream(const char *name)
{
    struct stat named;
    struct stat stream;
    if (strcmp(name, "-") == 0)
        return STDOUT_FILENO;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && stat(name, &named) == 0; fd++) {
        if (fstat(fd, &stream) == 0 && stream.st_dev == named.st_dev &&
            stream.st_ino == named.st_ino)
            return fd;
    }
    return -1;
}

static bool begins_with(const char *path, const char *start)
{
    struct buffer head = {0};
    const bool found =
        read_file_head(path, strlen(start), &head) && text_starts_with(buffer_text(&head), start);
    buffer_free(&head);
    return found;
}

/* An empty file or an earlier report needs no --force, so that a check can be run twice. */
static bool is_replaceable(const struct side_file *file, const char *start,
                           const struct stat *status, const struct input_list *inputs)
{
    const struct input *input = find_input_by_inode(inputs, status);
    return (!input || !input->expects_data) &&
           (status->st_size == 0 || (start && begins_with(file->name, start)));
}

/* If an option's value is forgotten before a glob, the first data file takes its place. */
static bool may_be_data(const char *name)
{
    return file_name_suggests_data(path_last_part(name)) || file_name_suggests_archive(name);
}

bool side_file_locate(struct side_file *file, const char *name, const char *start,
                      const struct job *job, const struct input_list *inputs, struct error *err)
{
    struct stat status;
    file->name = name;
    if (!name || strcmp(name, "-") == 0)
        return true;
    const bool exists = stat(name, &status) == 0;
    if ((exists && S_ISDIR(status.st_mode)) || text_ends_with(name, "/"))
        return fail(err, "%s is a folder, and a file is needed", name);
    if (exists && S_ISBLK(status.st_mode))
        return fail(err, "%s is a disk, and a file is needed", name);
    if (exists && (!S_ISREG(status.st_mode) || standard_stream(name) >= 0))
        return S_ISCHR(status.st_mode) || guard_file(name, &status, inputs, err);

    if (unsupported_compression(name))
        return fail(err, "%s: shardvet compresses to .gz, .zst, .xz and .bz2 only", name);
    file->codec = codec_of_name(name);
    const bool replaceable = exists && is_replaceable(file, start, &status, inputs);
    file->replaces = replaceable || job->options->force;
    /* Findings and reports may be written among the inputs, as no run mistakes them for data. */
    const bool is_harmless = start && (!exists || replaceable);
    if (!staging_locate(&file->staging, name, err) ||
        (!is_harmless && !guard_input_folders(&file->staging, job, err)))
        return false;
    return replaceable ||
           (guard_inputs(&file->staging, inputs, err) &&
            (!(start && exists && may_be_data(name)) ||
             fail(err, "%s is named like data, and a report never replaces that", name)) &&
            (!exists || file->replaces || fail(err, "%s exists; --force replaces it", name)));
}

bool side_file_locate_report(struct side_file *file, const char *name, const char *start,
                             const struct job *job, const struct input_list *inputs,
                             struct error *err)
{
    static const struct input_list none;
    struct stat status;
    if (!side_file_locate(file, name, start, job, inputs ? inputs : &none, err))
        return false;
    if (file->staging.target && !guard_named_paths(&file->staging, job, err))
        return false;
    if (inputs || !name || stat(name, &status) != 0 || S_ISCHR(status.st_mode) ||
        standard_stream(name) >= 0 || begins_with(name, start))
        return true;
    return file->staging.target && status.st_size == 0
               ? guard_input_folders(&file->staging, job, err)
               : fail(err, "%s may be an input", name);
}

/* A named pipe with no reader fails at once, as waiting for one could not be cancelled. */
static int open_stream(const char *name)
{
    const int standard = standard_stream(name);
    if (standard >= 0)
        return fcntl(standard, F_DUPFD_CLOEXEC, 0);
    const int fd = open(name, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0)
        fcntl(fd, F_SETFL, 0);
    return fd;
}

bool side_file_open(struct side_file *file, struct error *err)
{
    if (!file->name)
        return true;
    if (file->staging.target && !staging_begin(&file->staging, err))
        return false;
    file->fd = file->staging.target ? create_file(file->staging.payload) : open_stream(file->name);
    file->is_open = file->fd >= 0;
    if (!file->is_open && errno == ENXIO)
        return fail(err, "%s: nothing reads from it; start the reader first", file->name);
    return (file->is_open &&
            (file->codec != &zstd_codec || zstd_file_begin(&file->zstd, file->fd, 1))) ||
           fail_errno(err, "%s: cannot write", file->name);
}

static bool put(struct side_file *file, const struct buffer *bytes, struct error *err)
{
    if (file->codec == &zstd_codec)
        return zstd_file_write(&file->zstd, bytes->data, bytes->size) ||
               fail_errno(err, "%s: cannot write", file->name);
    if (file->codec) {
        file->compressed.size = 0;
        file->codec->compress(bytes->data, bytes->size, &file->compressed);
        bytes = &file->compressed;
    }
    if (bytes->failed)
        return fail_memory(err);
    return write_all(file->fd, bytes->data, bytes->size) ||
           fail_errno(err, "%s: cannot write", file->name);
}

bool side_file_write(struct side_file *file, const struct buffer *bytes, struct error *err)
{
    if (bytes->failed)
        return fail_memory(err);
    if (!file->is_open || bytes->size == 0)
        return true;
    if (!file->is_logged_json)
        return put(file, bytes, err);
    struct buffer inert = {0};
    print_json_without_commands(&inert, (const char *)bytes->data, bytes->size);
    const bool written = put(file, &inert, err);
    buffer_free(&inert);
    return written;
}

bool side_file_finish(struct side_file *file, struct error *err)
{
    if (!file->is_open)
        return true;
    /* Even an empty compressed file needs one member. */
    if (file->codec && file->compressed.size == 0 && !put(file, &(struct buffer){0}, err))
        return false;
    if (file->codec == &zstd_codec && !zstd_file_end(&file->zstd))
        return fail_errno(err, "%s: cannot write", file->name);
    file->is_open = false;
    if (close(file->fd) != 0)
        return fail_errno(err, "%s: cannot write", file->name);
    return !file->staging.target || staging_sync(&file->staging, err);
}

bool side_file_publish(struct side_file *file, struct error *err)
{
    return !file->staging.target || staging_publish(&file->staging, file->replaces, err);
}

void side_file_close(struct side_file *file)
{
    if (file->is_open)
        close(file->fd);
    file->is_open = false;
    buffer_free(&file->compressed);
    zstd_file_free(&file->zstd);
    staging_end(&file->staging);
}
