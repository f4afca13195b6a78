#include "src/output/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/io/walk.h"

#define PAYLOAD_NAME "new"
#define REPLACED_NAME "old"
#define RESUME_NAME "resume"

enum {
    OPEN_FOLDERS = 16,
    LOCK_ATTEMPTS = 8,
};

bool staging_locate(struct staging *staging, const char *name, struct error *err)
{
    staging->name = name;
    staging->target = path_resolve(name);
    if (!staging->target)
        return errno == ENOENT ? fail(err, "%s: the folder for it does not exist", name)
                               : fail_errno(err, "%s: cannot write", name);
    staging->folder = text_printf("%s" STAGING_SUFFIX, staging->target);
    staging->payload = staging->folder ? path_join(staging->folder, PAYLOAD_NAME) : NULL;
    staging->resume_folder = staging->payload ? path_join(staging->folder, RESUME_NAME) : NULL;
    return staging->resume_folder || fail_memory(err);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_staged(const struct staging *staging, const char *name)
{
    char path[PATH_MAX];
    if ((size_t)snprintf(path, sizeof path, "%s/%s", staging->folder, name) >= sizeof path)
        return;
    /* Try unlink first, as nftw needs memory and the run may be ending for lack of it. */
    for (int attempt = 0; attempt < 2 && unlink(path) != 0 && errno != ENOENT; attempt++)
        nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static bool is_ours_or_empty(const char *folder)
{
    struct stat status;
    struct buffer names = {0};
    const bool usable = lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
                        list_folder(folder, &names) &&
                        (strings_count(&names) == 0 || strings_contain(&names, LOCK_NAME));
    strings_free(&names);
    return usable;
}

/* Succeeds without setting `locked` if the last holder has just removed the lock file. */
static bool try_lock(struct staging *staging, const char *path, struct error *err)
{
    const bool created = mkdir(staging->folder, 0777) == 0;
    if (!created && errno != EEXIST)
        return fail_errno(err, "%s: cannot write", staging->name);
    if (!created && !is_ours_or_empty(staging->folder) && access(staging->folder, F_OK) == 0)
        return fail(err, "%s is in the way, and shardvet did not make it", staging->folder);

    const int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0) {
        const int cause = errno;
        rmdir(staging->folder);
        errno = cause;
        return cause == ENOENT || fail_errno(err, "%s: cannot write", staging->name);
    }
    /* On a file system without locks, the process that created the folder owns it. */
    if (flock(fd, LOCK_EX | LOCK_NB) != 0 && (errno == EWOULDBLOCK || !created)) {
        close(fd);
        return fail(err, "%s: another shardvet is writing it (in %s)", staging->name,
                    staging->folder);
    }
    struct stat held;
    struct stat named;
    staging->lock = fd;
    staging->locked =
        fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
    if (!staging->locked)
        close(fd);
    return true;
}

bool staging_lock(struct staging *staging, struct error *err)
{
    char *path = path_join(staging->folder, LOCK_NAME);
    bool going = path || fail_memory(err);
    for (int attempt = 0; going && !staging->locked; attempt++)
        going = attempt < LOCK_ATTEMPTS ? try_lock(staging, path, err)
                                        : fail(err, "cannot lock %s", staging->folder);
    free(path);
    return going;
}

void staging_clear(const struct staging *staging)
{
    remove_staged(staging, PAYLOAD_NAME);
    remove_staged(staging, REPLACED_NAME);
}

bool staging_begin(struct staging *staging, struct error *err)
{
    if (!staging_lock(staging, err))
        return false;
    remove_staged(staging, RESUME_NAME);
    staging_clear(staging);
    return true;
}

static int sync_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return sync_path(path);
}

bool staging_sync(const struct staging *staging, struct error *err)
{
    const int status = nftw(staging->payload, sync_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    errno = status > 0 ? status : errno;
    return status == 0 || fail_errno(err, "%s: cannot write", staging->name);
}

static bool rename_as(const struct staging *staging, unsigned flags)
{
    return renameat2(AT_FDCWD, staging->payload, AT_FDCWD, staging->target, flags) == 0;
}

/* For file systems that cannot exchange two names. */
static bool replace_in_two_steps(const struct staging *staging)
{
    char *aside = path_join(staging->folder, REPLACED_NAME);
    bool replaced = aside && rename(staging->target, aside) == 0;
    if (replaced && rename(staging->payload, staging->target) != 0) {
        const int cause = errno;
        rename(aside, staging->target);
        errno = cause;
        replaced = false;
    }
    free(aside);
    return replaced;
}

static bool move_into_place(const struct staging *staging, bool replace)
{
    struct stat status;
    if (rename_as(staging, RENAME_NOREPLACE))
        return true;
    const bool exists = lstat(staging->target, &status) == 0;
    if (exists && replace && S_ISDIR(status.st_mode))
        return rename_as(staging, RENAME_EXCHANGE) || replace_in_two_steps(staging);
    errno = EEXIST;
    return (!exists || replace || S_ISDIR(status.st_mode)) &&
           rename(staging->payload, staging->target) == 0;
}

bool staging_publish(const struct staging *staging, bool replace, struct error *err)
{
    if (!move_into_place(staging, replace))
        return fail_errno(err, "%s: cannot put the output in place", staging->name);
    char *parent = path_join(staging->folder, "..");
    if (parent)
        sync_path(parent);
    free(parent);
    return true;
}

void staging_end(struct staging *staging)
{
    if (staging->locked && !staging->is_kept) {
        remove_staged(staging, RESUME_NAME);
        staging_clear(staging);
        remove_staged(staging, LOCK_NAME);
    }
    if (staging->locked) {
        close(staging->lock);
        rmdir(staging->folder);
    }
    free(staging->target);
    free(staging->folder);
    free(staging->payload);
    free(staging->resume_folder);
    *staging = (struct staging){0};
}
