#include "src/output/numbering.h"

#include <inttypes.h>

#include "base/files.h"
#include "formats/arrays/hub/folders.h"
#include "src/output/listing.h"

/* Returns the count of the shard's series, and then raises it by one if `adds` is set. */
static uint64_t count_in_series(json_t *counts, const struct shard_number *shard, bool adds)
{
    const char *key = (const char *)shard->series.at;
    const uint64_t count = count_of(json_object_getn(counts, key, span_size(shard->series)));
    if (adds)
        json_object_setn_new_nocheck(counts, key, span_size(shard->series),
                                     json_from_count(count + 1));
    return count;
}

static bool rename_file(const struct file_sink *sink, const char *from, const char *to,
                        struct error *err)
{
    char *old_path = text_printf("%s/%s/%s", sink->staging->payload, sink->subfolder, from);
    char *new_path = text_printf("%s/%s/%s", sink->staging->payload, sink->subfolder, to);
    const bool is_renamed = (old_path && new_path && rename_unless_taken(old_path, new_path)) ||
                            fail_errno(err, "%s: cannot write %s", sink->staging->name, to);
    free(old_path);
    free(new_path);
    return is_renamed;
}

/* `names` maps each old name to the new one. */
static void update_listing(struct file_sink *sink, const json_t *names)
{
    struct buffer listing = {.failed = sink->listing.failed};
    const int lead = (int)strlen(sink->subfolder) + (sink->subfolder[0] != '\0');
    for (size_t at = 0; at < sink->listing.size;) {
        const char *path = (const char *)sink->listing.data + at,
                   *new_name = text_at(names, path + lead);
        buffer_append(&listing, path, (size_t)lead);
        listing_add(&listing, *new_name ? new_name : path + lead);
        at += strlen(path) + 1;
    }
    buffer_free(&sink->listing);
    sink->listing = listing;
}

bool close_numbering_gaps(struct file_sink *sink, struct error *err)
{
    if (!sink->base.written_rows)
        return true;
    json_t *totals = json_object(), *numbers = json_object(), *names = json_object();
    json_t *written = json_object(), *rows;
    const char *name;
    struct shard_number shard;
    json_object_foreach (sink->base.written_rows, name, rows) {
        if (read_shard_number(name, &shard))
            count_in_series(totals, &shard, true);
    }
    bool going = true;
    json_object_foreach (sink->base.written_rows, name, rows) {
        const bool has_gaps =
            read_shard_number(name, &shard) && count_in_series(totals, &shard, false) < shard.total;
        char *new_name =
            !has_gaps
                ? strdup(name)
                : text_printf("%.*s%.*" PRIu64 "-of-%.*" PRIu64 "%s", (int)span_size(shard.series),
                              name, shard.digits, count_in_series(numbers, &shard, true),
                              shard.digits, count_in_series(totals, &shard, false), shard.rest);
        going = going &&
                ((new_name && json_object_set_nocheck(written, new_name, rows) == 0 &&
                  json_object_set_new_nocheck(names, name, json_string_nocheck(new_name)) == 0) ||
                 fail_memory(err)) &&
                (strcmp(new_name, name) == 0 || rename_file(sink, name, new_name, err));
        free(new_name);
    }
    update_listing(sink, names);
    json_decref(sink->base.written_rows);
    sink->base.written_rows = written;
    json_decref(totals);
    json_decref(numbers);
    json_decref(names);
    return going;
}
