#include "src/discover/discover.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/text.h"
#include "base/words.h"
#include "formats/io/archives/archive.h"
#include "formats/io/name_words.h"
#include "formats/io/walk.h"
#include "formats/shards/manifest.h"
#include "src/discover/own_files.h"

struct dir_lister {
    const struct job *job;
    struct catalog *catalog;
    const struct input *archive;
    struct nested_archives *nested_archives; /* NULL unless the archive is inside another. */
    struct buffer shard_folders;             /* Indices of catalog entries. */
    struct error *err;
};

static bool glob_matches(const char *glob, const char *path, const char *relative)
{
    path += text_starts_with(path, "./") ? 2 : 0;
    /* A glob may also give the path in the form that reports print. */
    if (strchr(glob, '/') && fnmatch(glob, path, FNM_LEADING_DIR | FNM_PATHNAME) == 0)
        return true;
    for (const char *tail = relative; tail; tail = strchr(tail, '/')) {
        tail += *tail == '/';
        if (fnmatch(glob, tail, FNM_LEADING_DIR) == 0)
            return true;
    }
    return false;
}

static bool matches(const struct buffer *globs, const char *path, const char *relative)
{
    size_t i = 0;
    while (i < strings_count(globs) && !glob_matches(strings_get(globs, i), path, relative))
        i++;
    return i < strings_count(globs);
}

static bool matches_an_entry(const char *glob, const struct catalog *catalog)
{
    bool is_found = false;
    for (size_t i = 0; !is_found && i < catalog_count(catalog); i++) {
        const struct entry *entry = catalog_at(catalog, i);
        const struct shard_name first_shard = shard_name(0);
        const char *name = entry->kind == ENTRY_SHARDS ? first_shard.text : "";
        char *relative = text_printf("%s%s%s%s%s", catalog->member ? catalog->member : "",
                                     catalog->member ? "/" : "", entry->name,
                                     *name && *entry->name ? "/" : "", name);
        char *path = relative ? path_join(catalog->path, relative) : NULL;
        is_found = !path || glob_matches(glob, path, relative);
        free(path);
        free(relative);
    }
    return is_found;
}

bool includes_have_matched(const struct input_list *list, const struct sv_options *options,
                           struct error *err)
{
    const size_t count = BUFFER_COUNT(&list->catalogs, struct catalog *);
    for (size_t i = 0; i < strings_count(&options->includes); i++) {
        const char *glob = strings_get(&options->includes, i);
        size_t j = 0;
        while (j < count &&
               !matches_an_entry(glob, BUFFER_ITEMS(&list->catalogs, struct catalog *)[j]))
            j++;
        if (j == count)
            return fail(err, "--include %.200s has nothing to act on: %s", glob,
                        count ? "it matches no file" : "no input is a folder or an archive");
    }
    return true;
}

bool is_excluded(const struct sv_options *options, const char *path, const char *relative)
{
    return matches(&options->excludes, path, relative);
}

static bool is_wanted(const struct sv_options *options, const char *path, const char *relative)
{
    return !is_excluded(options, path, relative) &&
           (!strings_count(&options->includes) || matches(&options->includes, path, relative));
}

/* A glob may name a shard folder, or the shards in it. */
static bool shards_are_wanted(const struct sv_options *options, const struct walk_entry *folder)
{
    char *path = path_join(folder->path, shard_name(0).text);
    char *relative = path_join(folder->relative, shard_name(0).text);
    const bool wanted =
        !folder->relative[0] || !path || !relative || is_wanted(options, path, relative);
    free(path);
    free(relative);
    return wanted;
}

static bool is_never_data(const struct walk_entry *folder)
{
    return is_one_of(path_last_part(folder->relative),
                     WORDS(".git", ".hg", ".svn", ".dvc", "lost+found"));
}

/* Returns the shard folder whose manifest or shard this file is, or NULL. */
static struct entry *owning_shards(const struct dir_lister *lister, const char *path)
{
    const char *name = path_last_part(path);
    if (strcmp(name, MANIFEST_NAME) != 0 && !text_ends_with(name, SHARD_EXTENSION))
        return NULL;
    for (size_t i = BUFFER_COUNT(&lister->shard_folders, size_t); i-- > 0;) {
        struct entry *folder =
            catalog_at(lister->catalog, BUFFER_ITEMS(&lister->shard_folders, size_t)[i]);
        const size_t length = strlen(folder->place.path);
        if (text_starts_with(path, folder->place.path) &&
            path + length + (path[length] == '/') == name)
            return folder;
    }
    return NULL;
}

static bool add_walked(struct dir_lister *lister, const struct walk_entry *walked,
                       struct entry entry)
{
    struct damage damage;
    errno = walked->error;
    if (walked->error && (is_process_failure(errno) || !walked->relative[0]))
        return fail_errno(lister->err, "%s: cannot read", walked->path);
    if (walked->error)
        describe_read_failure(&damage, walked->error, 0);
    else
        damage_set(&damage, RULE_UNREADABLE, 0, "this is a pipe or a device, not a file");
    /* An unreadable folder may hide any amount of data, so it fails the dataset. */
    damage.fails_dataset = walked->is_folder;

    const bool is_file = !walked->error && S_ISREG(walked->status.st_mode);
    entry.name = walked->relative;
    entry.place = (struct place){.path = walked->path,
                                 .size = is_file ? (uint64_t)walked->status.st_size : 0};
    entry.damage = walked->error || !(is_file || walked->is_folder) ? &damage : NULL;
    entry.device = walked->status.st_dev;
    entry.inode = walked->status.st_ino;
    if (is_file)
        entry.version = version_of(&walked->status);
    return (catalog_add(lister->catalog, &entry) && !lister->shard_folders.failed) ||
           fail_memory(lister->err);
}

static enum walk_verdict visit_folder(struct dir_lister *lister, const struct walk_entry *folder)
{
    const struct sv_options *options = lister->job->options;
    const bool is_root = !folder->relative[0];
    if (!is_root &&
        (is_staging_folder(folder->path) || is_excluded(options, folder->path, folder->relative)))
        return WALK_SKIP;
    const bool is_entered =
        !folder->error && !folder->is_seen && (is_root || !is_never_data(folder));
    struct entry entry = {.kind = folder->is_cycle  ? ENTRY_CYCLE
                                  : folder->is_seen ? ENTRY_SEEN
                                                    : ENTRY_FOLDER};
    if (is_entered && is_shard_folder(folder->path) && shards_are_wanted(options, folder)) {
        const size_t index = catalog_count(lister->catalog);
        buffer_append(&lister->shard_folders, &index, sizeof index);
        entry.kind = ENTRY_SHARDS;
    }
    if (!add_walked(lister, folder, entry))
        return WALK_STOP;
    return is_entered ? WALK_CONTINUE : WALK_SKIP;
}

static enum walk_verdict visit(void *context, const struct walk_entry *walked)
{
    struct dir_lister *lister = context;
    if (lister->job->stopped)
        return WALK_STOP;
    if (walked->is_folder)
        return visit_folder(lister, walked);
    struct entry *shards = owning_shards(lister, walked->path);
    if (shards)
        shards->place.size += (uint64_t)walked->status.st_size;
    if (shards && strcmp(path_last_part(walked->path), MANIFEST_NAME) == 0)
        shards->version = version_of(&walked->status);
    if (shards || strcmp(path_last_part(walked->relative), LISTING_NAME) == 0)
        return WALK_CONTINUE;
    const struct entry entry = {
        .is_unwanted = !is_wanted(lister->job->options, walked->path, walked->relative)};
    return add_walked(lister, walked, entry) ? WALK_CONTINUE : WALK_STOP;
}

static struct catalog *new_catalog(struct input_list *list, const char *path, struct error *err)
{
    struct catalog *catalog = calloc(1, sizeof *catalog);
    if (catalog)
        buffer_append(&list->catalogs, (const void *)&catalog, sizeof(void *));
    if (list->catalogs.failed) {
        free(catalog);
        catalog = NULL;
    }
    if (catalog)
        catalog->path = arena_copy(&catalog->texts, path, strlen(path));
    return (catalog && catalog->path) || fail_memory(err) ? catalog : NULL;
}

struct catalog *list_folder_entries(struct input_list *list, const struct job *job,
                                    const char *path, struct error *err)
{
    struct dir_lister lister = {.job = job, .catalog = new_catalog(list, path, err), .err = err};
    const bool listed = lister.catalog && walk_folder(path, visit, &lister, err);
    buffer_free(&lister.shard_folders);
    return listed ? lister.catalog : NULL;
}

struct catalog *list_one_file(struct input_list *list, const struct job *job, const char *path,
                              const struct stat *status, struct error *err)
{
    char *whole = path_resolve_folders(path);
    const char *name = whole ? path_last_part(whole) : "";
    const char *folder =
        whole && name > whole + 1 ? memrchr(whole, '/', (size_t)(name - 1 - whole)) : NULL;
    const bool goes_up =
        folder &&
        word_is_one_of(span_of(folder, (size_t)(name - folder)), WORDS("/annotations/")) &&
        (text_ends_with(name, ".json") || text_ends_with(name, ".xml"));
    name = goes_up ? folder + 1 : name;
    /* The paths stay as the user wrote them, if they can. */
    const bool is_written_out =
        text_ends_with(path, name) &&
        (strlen(path) == strlen(name) || path[strlen(path) - strlen(name) - 1] == '/');
    const char *full = is_written_out ? path : whole;
    const int size = whole ? (int)(strlen(full) - strlen(name)) : 0;
    char *root = size ? text_printf("%.*s", size - (size > 1), full) : strdup(".");
    struct dir_lister lister = {
        .job = job, .catalog = whole && root ? new_catalog(list, root, err) : NULL, .err = err};
    const bool is_listed =
        (lister.catalog || fail_memory(err)) &&
        add_walked(&lister, &(struct walk_entry){.path = full, .relative = name, .status = *status},
                   (struct entry){0});
    free(root);
    free(whole);
    return is_listed ? lister.catalog : NULL;
}

static bool visit_member(void *context, const struct member *member, struct error *err)
{
    const struct dir_lister *lister = context;
    const struct input *archive = lister->archive;
    const struct sv_options *options = lister->job->options;
    char *path = path_join(archive->path, member->name);
    char *relative = path_join(archive->member ? archive->member : "", member->name);
    const struct entry entry = {.name = member->name,
                                .place = member->place,
                                .damage = member->damage,
                                .device = archive->device,
                                .inode = archive->inode,
                                .kind = member->is_folder ? ENTRY_FOLDER : ENTRY_FILE,
                                .is_unwanted =
                                    path && relative &&
                                    (member->is_folder ? is_excluded(options, path, relative)
                                                       : !is_wanted(options, path, relative))};
    const bool is_left_out = (member->is_folder && entry.is_unwanted) ||
                             strcmp(path_last_part(member->name), LISTING_NAME) == 0;
    const bool added = path && relative && (is_left_out || catalog_add(lister->catalog, &entry));
    free(path);
    free(relative);
    return (added || fail_memory(err)) &&
           (!lister->nested_archives ||
            nested_archives_add(lister->nested_archives, 1, member->damage ? 0 : member->place.size,
                                err));
}

/* Unpacking keeps only the last member of each name, so the earlier ones count as damaged. */
static bool flag_repeated_names(struct catalog *catalog, struct error *err)
{
    for (size_t i = 0; i + 1 < catalog_count(catalog); i++) {
        struct entry *entry = catalog_at(catalog, i);
        if (entry->kind != ENTRY_FILE || entry->damage ||
            strcmp(entry->name, catalog_at(catalog, i + 1)->name) != 0)
            continue;
        struct damage *damage = arena_allocate(&catalog->texts, sizeof *damage);
        if (!damage)
            return fail_memory(err);
        damage_set(damage, RULE_REPEATED_NAME, entry->place.size,
                   "a later member has the same name, and replaces this one");
        entry->damage = damage;
    }
    return true;
}

struct catalog *list_archive_entries(struct input_list *list, const struct job *job,
                                     const struct input *archive, struct stream *stream,
                                     struct damage *damage, struct error *err)
{
    struct catalog *catalog = new_catalog(list, archive->path, err);
    struct dir_lister lister = {.job = job,
                                .catalog = catalog,
                                .archive = archive,
                                .nested_archives = archive->archive ? &list->nested_archives : NULL,
                                .err = err};
    struct listing_request request = {.spool = &list->spool,
                                      .visit = visit_member,
                                      .context = &lister,
                                      .cancelled = &job->stopped};
    struct damage listing = {0};
    if (!catalog || !spool_stream(&list->spool, stream, &request.archive, damage, err))
        return NULL;
    if (!lister.nested_archives)
        list->nested_archives = (struct nested_archives){
            .stored_size = max_u64(archive->size, stream->source.position)};
    else if (!nested_archives_add(&list->nested_archives, 0, request.archive.size, err))
        return NULL;
    catalog->is_archive = true;
    catalog->version = archive->version;
    catalog->member = archive->archive
                          ? arena_copy(&catalog->texts, archive->member, strlen(archive->member))
                          : NULL;
    /* The members outlive the archive's own input, so they must not point into it. */
    if (request.archive.path)
        request.archive.path = catalog->path;
    if (request.archive.size > 0 && !archive_list(&request, &listing, err))
        return NULL;
    /* Damaged compression also truncates the archive, so only that cause is reported. */
    if (!damage->records)
        *damage = listing;
    else
        damage->fails_dataset |= listing.fails_dataset;
    catalog_sort(catalog);
    return flag_repeated_names(catalog, err) ? catalog : NULL;
}
