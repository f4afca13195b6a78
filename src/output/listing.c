#include "src/output/listing.h"

#include <errno.h>
#include <stdlib.h>

#include "base/files.h"
#include "formats/io/walk.h"
#include "formats/shards/manifest.h"

struct owner_check {
    const char *name;
    struct buffer ours;
    struct error *err;
};

void listing_add(struct buffer *listing, const char *relative)
{
    buffer_append(listing, relative, strlen(relative) + 1);
}

bool listing_read(const char *folder, struct buffer *entries)
{
    struct buffer listing = {0};
    char *path = path_join(folder, LISTING_NAME);
    const bool is_read = path && read_file_head(path, MAX_LISTING, &listing);
    const char *text = is_read ? buffer_text(&listing) : "";
    for (size_t at = 0; is_read && !listing.failed && at < listing.size;
         at += strlen(text + at) + 1)
        strings_add(entries, text + at);
    const bool has_memory = !listing.failed && !entries->failed;
    buffer_free(&listing);
    free(path);
    return is_read && has_memory;
}

/* If the manifest is damaged, all consecutively numbered shards count as ours. */
static void add_shards(const char *folder, struct buffer *ours)
{
    struct manifest manifest;
    struct error problem;
    struct buffer names = {0};
    const bool has_manifest = manifest_read(folder, &manifest, &problem);
    list_folder(folder, &names);
    for (size_t i = 0;
         has_manifest ? i < manifest.shard_count : strings_contain(&names, shard_name(i).text); i++)
        strings_add(ours, shard_name(i).text);
    strings_add(ours, MANIFEST_NAME);
    strings_free(&names);
    manifest_free(&manifest);
}

static enum walk_verdict check_entry(void *context, const struct walk_entry *entry)
{
    const struct owner_check *check = context;
    struct stat itself;
    const bool is_plain =
        !entry->error && lstat(entry->path, &itself) == 0 && !S_ISLNK(itself.st_mode);
    if (is_plain && (entry->is_folder || strings_contain(&check->ours, entry->relative)))
        return WALK_CONTINUE;
    error_set(check->err,
              "%s holds %s, which shardvet did not write; choose a new or an empty folder",
              check->name, *entry->relative ? entry->relative : "files that cannot be listed");
    return WALK_STOP;
}

bool folder_is_all_ours(const char *folder, const char *name, struct error *err)
{
    struct owner_check check = {name, {0}, err};
    if (is_shard_folder(folder))
        add_shards(folder, &check.ours);
    else if (listing_read(folder, &check.ours))
        strings_add(&check.ours, LISTING_NAME);
    char *part = path_join(folder, PART_FILE_NAME);
    if (part && file_names_generator(part))
        strings_add(&check.ours, PART_FILE_NAME);
    free(part);
    strings_sort(&check.ours);
    const bool ours = walk_folder(folder, check_entry, &check, err);
    strings_free(&check.ours);
    return ours;
}
