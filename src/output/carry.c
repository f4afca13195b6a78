#include "src/output/carry.h"

#include <errno.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/codecs/image.h"
#include "formats/io/name_words.h"
#include "src/output/numbering.h"

#define COPY_STEP MIB
#define MAX_NAME_LIST GIB

enum {
    MAX_NAMED_FILES = 5,
};

struct carrier {
    struct file_sink *sink;
    const struct job *job;
    struct buffer bytes;
    struct buffer dropped; /* Every ending of the dropped records' paths, without the extension. */
    struct error *err;
};

static bool sees_all_records(const struct job *job)
{
    return !job_is_part(job) && !job->options->skips_existing;
}

static struct catalog *catalog_of(const struct input_list *inputs, size_t index)
{
    return BUFFER_ITEMS(&inputs->catalogs, struct catalog *)[index];
}

/* A link could lead to any private file, which would then be copied without ever being checked. */
static bool can_be_copied(const struct catalog *catalog, const struct entry *entry)
{
    if (catalog->is_archive || entry->damage || entry->parts)
        return !entry->damage;
    char *path = path_resolve(entry->place.path), *top = path_resolve(catalog->path);
    const bool is_inside = path && top && path_is_within(path, top);
    free(path);
    free(top);
    return is_inside;
}

static bool belongs_to_dataset(const struct entry *entry)
{
    return entry->left_as &&
           (entry->left_as->use == USE_DOCUMENT || entry->left_as->use == USE_NAME_LIST);
}

static bool is_taken_in(const char *folder, const char *subfolder, const char *name)
{
    char *path = text_printf("%s/%s/%s", folder, subfolder, name);
    const bool is_taken = path && access(path, F_OK) == 0;
    free(path);
    return is_taken;
}

static bool is_dropped(struct carrier *carrier, struct span name)
{
    span_take(&name, "./");
    span_take(&name, "/");
    char *text = strndup((const char *)name.at, span_size(name));
    carrier->dropped.failed |= !text;
    if (text && image_name_class(text))
        text[span_size(path_without_extension(text))] = '\0';
    const bool is_found = text && strings_contain(&carrier->dropped, text);
    free(text);
    return is_found;
}

/* Removes the lines that name a dropped record, wholly or by their first word. */
static void remove_dropped_lines(struct carrier *carrier)
{
    struct buffer *bytes = &carrier->bytes;
    const char *text = buffer_text(bytes);
    size_t kept = 0;
    for (size_t at = 0, length; at < bytes->size; at += length) {
        const char *line = text + at, *end = memchr(line, '\n', bytes->size - at);
        length = end ? (size_t)(end + 1 - line) : bytes->size - at;
        if (is_dropped(carrier, span_of(line, strcspn(line, "\r\n"))) ||
            is_dropped(carrier, span_of(line, strcspn(line, " \t,\r\n"))))
            continue;
        memmove(bytes->data + kept, line, length);
        kept += length;
    }
    bytes->size = kept;
}

static bool write_parts(struct carrier *carrier, const struct file_part *parts)
{
    struct sink *sink = &carrier->sink->base;
    bool going = true;
    for (const struct file_part *part = parts; going && part->text.at; part++)
        going = (part->is_kept && !*part->is_kept) ||
                sink->write(sink, part->text.at, span_size(part->text), carrier->err);
    return going;
}

static bool copy_bytes(struct carrier *carrier, const struct entry *entry, const char *name,
                       struct stream *stream)
{
    if (entry->parts)
        return write_parts(carrier, entry->parts);
    const bool is_list = entry->left_as && entry->left_as->use == USE_NAME_LIST;
    struct sink *sink = &carrier->sink->base;
    const bool is_rewritten =
        entry->left_as && entry->left_as->rewrite && sees_all_records(carrier->job);
    const uint64_t step = is_list || is_rewritten ? MAX_NAME_LIST : COPY_STEP;
    for (uint64_t count = step; count == step;) {
        carrier->bytes.size = 0;
        count = stream_append(stream, &carrier->bytes, step);
        if (is_list && count < step)
            remove_dropped_lines(carrier);
        if (is_rewritten && count < step)
            entry->left_as->rewrite(&carrier->bytes, name, sink->written_rows);
        if (carrier->bytes.failed || carrier->dropped.failed)
            return fail_memory(carrier->err);
        if (!sink->write(sink, carrier->bytes.data, carrier->bytes.size, carrier->err))
            return false;
    }
    struct damage damage;
    return stream_is_usable(stream, carrier->err) &&
           (!stream_take_damage(stream, &damage) ||
            fail(carrier->err, "%s cannot be copied: %s", entry->name, damage.message));
}

/* Two arguments may each bring a README. The first is kept, and so is one from an earlier run. */
static bool copy_file(struct carrier *carrier, const struct kept_file *file)
{
    const struct entry *entry = file->entry;
    struct file_sink *sink = carrier->sink;
    char *folder = path_join(file->catalog->mirror, file->folder);
    char *name = folder ? path_join(folder, entry->name) : NULL;
    free(folder);
    if (!name)
        return fail_memory(carrier->err);
    const bool exists =
        (belongs_to_dataset(entry) && is_taken_in(sink->staging->payload, sink->subfolder, name)) ||
        (carrier->job->options->skips_existing &&
         is_taken_in(sink->staging->target, sink->subfolder, name));
    struct stream *stream = exists ? NULL : stream_open(&entry->place, &carrier->job->stopped);
    const bool is_copied =
        exists || ((stream || fail_errno(carrier->err, "%s cannot be copied", entry->name)) &&
                   file_sink_begin_copy(sink, name, carrier->err) &&
                   copy_bytes(carrier, entry, name, stream) &&
                   (!entry->is_taken || entry_is_unchanged(entry, carrier->err)));
    stream_close(stream);
    free(name);
    return is_copied;
}

static bool carry_record(struct carrier *carrier, struct kept_file file)
{
    struct entry *entry = (struct entry *)file.entry;
    if (file.is_line_kept)
        *file.is_line_kept = true;
    else
        entry->keeping_splits++;
    if (entry->is_kept)
        return true;
    entry->is_kept = true;
    bool going = file.is_written || copy_file(carrier, &file);
    for (file.entry = entry->next_sidecar; going && file.entry;
         file.entry = file.entry->next_sidecar)
        going = !can_be_copied(file.catalog, file.entry) || copy_file(carrier, &file);
    return going;
}

/* A split that is a folder gets every image that is written there. */
static bool check_shared_folder(const struct entry *entry, struct error *err)
{
    return entry->keeping_splits >= entry->folder_splits ||
           fail(err,
                "%.200s cannot be dropped from one split alone, because that split is a whole "
                "folder and another split keeps the image; give each split its own folder or list "
                "of images",
                entry->name);
}

static void list_dropped(struct carrier *carrier, const struct catalog *catalog)
{
    bool has_lists = false;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct file_type *type = catalog_at(catalog, i)->left_as;
        has_lists |= type && type->use == USE_NAME_LIST;
    }
    strings_free(&carrier->dropped);
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct entry *entry = catalog_at(catalog, i);
        const bool is_dropped =
            has_lists && entry->is_taken && !entry->is_kept && !entry->is_claimed;
        char *stem = is_dropped
                         ? strndup(entry->name, span_size(path_without_extension(entry->name)))
                         : NULL;
        carrier->dropped.failed |= is_dropped && !stem;
        for (const char *tail = stem; tail; tail = strchr(tail, '/')) {
            tail += *tail == '/';
            strings_add(&carrier->dropped, tail);
        }
        free(stem);
    }
    strings_sort(&carrier->dropped);
}

static bool carry_documents(struct carrier *carrier, const struct catalog *catalog)
{
    bool going = true;
    list_dropped(carrier, catalog);
    for (size_t i = 0; going && catalog->mirror && i < catalog_count(catalog); i++) {
        const struct entry *entry = catalog_at(catalog, i);
        if (belongs_to_dataset(entry) && can_be_copied(catalog, entry))
            going = copy_file(
                carrier, &(struct kept_file){.catalog = catalog, .entry = entry, .folder = ""});
    }
    return going;
}

bool carry_files(struct file_sink *sink, const struct input_list *inputs, const struct job *job,
                 struct error *err)
{
    struct carrier carrier = {.sink = sink, .job = job, .err = err};
    const struct buffer *kept = &sink->base.kept_files;
    bool going = (!kept->failed || fail_memory(err)) && file_sink_end(sink, err);
    going = going && (!sees_all_records(job) || inputs->catalogs.size == 0 ||
                      close_numbering_gaps(sink, err));
    for (size_t i = 0; going && i < BUFFER_COUNT(kept, struct kept_file); i++)
        going = !job->stopped && carry_record(&carrier, BUFFER_ITEMS(kept, struct kept_file)[i]);
    for (size_t i = 0; going && sees_all_records(job) && i < BUFFER_COUNT(kept, struct kept_file);
         i++)
        going = check_shared_folder(BUFFER_ITEMS(kept, struct kept_file)[i].entry, err);
    for (size_t i = 0; going && i < BUFFER_COUNT(&inputs->catalogs, struct catalog *); i++)
        going = carry_documents(&carrier, catalog_of(inputs, i));
    /* The next side of --split keeps other records. */
    for (size_t i = 0; !kept->failed && i < BUFFER_COUNT(kept, struct kept_file); i++) {
        const struct kept_file file = BUFFER_ITEMS(kept, struct kept_file)[i];
        ((struct entry *)file.entry)->is_kept = false;
        ((struct entry *)file.entry)->keeping_splits = 0;
        if (file.is_line_kept)
            *file.is_line_kept = false;
    }
    buffer_free(&carrier.bytes);
    strings_free(&carrier.dropped);
    return going;
}

void print_left_behind(struct buffer *out, const struct input_list *inputs)
{
    struct buffer names = {0};
    uint64_t count = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&inputs->catalogs, struct catalog *); i++) {
        const struct catalog *catalog = catalog_of(inputs, i);
        for (size_t j = 0; catalog->mirror && j < catalog_count(catalog); j++) {
            const struct entry *entry = catalog_at(catalog, j);
            if (!entry->left_as || entry->is_unwanted ||
                ((belongs_to_dataset(entry) || entry->is_sidecar) && can_be_copied(catalog, entry)))
                continue;
            if (count++ < MAX_NAMED_FILES)
                buffer_printf(&names, "%s%.100s", names.size ? ", " : "", entry->name);
        }
    }
    if (count > MAX_NAMED_FILES)
        buffer_printf(&names, " and %s more", grouped(count - MAX_NAMED_FILES).text);
    if (count > 0)
        buffer_printf(out, "%s file%s left behind: %s.", grouped(count).text,
                      count == 1 ? " was" : "s were", buffer_text(&names));
    out->failed |= names.failed;
    buffer_free(&names);
}
