/* Writes a cleaned file. It collects the numbers of the kept rows, and the plug-in then copies
 * those with the file's groups and attributes. A file that loses nothing is copied byte by byte. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/arrays/hdf5/hdf5.h"
#include "formats/arrays/hdf5/helper.h"

/* The rows that are kept of one group, in the order of the output. */
struct kept_rows {
    struct spool numbers;
    uint64_t count;
    bool is_reordered;
    bool is_complete; /* All of the group's arrays have this many rows in the file. */
    uint64_t rows;
    struct buffer paths;       /* Strings: the datasets that have a row for each record. */
    struct buffer image_paths; /* Strings: the dataset of each record, if each has one. */
};

struct hdf5_writer {
    struct writer base;
    struct sink *sink;
    const struct dataset *dataset;
    const char *input; /* The reader's `name`, which is only compared. */
    char *name;
    struct spool source; /* Its descriptor is a copy of the input's. */
    struct spool_range range;
    bool is_truncated;
    struct kept_rows *groups;
    size_t group_count;
};

struct planned_change {
    const char *path;
    struct hdf5_change change;
};

void pack_row_numbers(const struct table *table, const struct selection *selection,
                      struct buffer *out)
{
    const struct column_batch *priv = table->priv;
    if (table->is_extra_array)
        return;
    buffer_append(out, &(uint64_t){(uint64_t)(priv->group - group_at(priv->reader, 0))},
                  sizeof(uint64_t));
    for (size_t i = selection->first; i < selection->end; i++) {
        if (selection_keeps(selection, i))
            buffer_append(out, &(uint64_t){table->first_record + i}, sizeof(uint64_t));
    }
}

static bool describe_group(struct kept_rows *kept, const struct column_reader *reader,
                           const struct array_group *group)
{
    kept->rows = group->rows;
    kept->is_complete = true;
    for (size_t i = 0; !group->is_extra_array && i < group_size(group); i++) {
        const struct array *array = array_at(reader, group_array_index(group, i));
        const struct hdf5_store *store = (const struct hdf5_store *)array->store;
        kept->is_complete &= array->rows == group->rows;
        for (size_t j = 0; store->images && j < array->rows; j++)
            strings_add(&kept->image_paths, store->images[j]->path);
        if (!store->images && !store->is_one_record)
            strings_add(&kept->paths, store->dataset->path);
    }
    return !kept->paths.failed && !kept->image_paths.failed;
}

static bool start(struct hdf5_writer *writer, const struct column_reader *reader, const char *name,
                  struct error *err)
{
    const struct hdf5_file *file = &((const struct hdf5_input *)reader->priv)->file;
    writer->dataset = reader->dataset;
    writer->input = reader->name;
    writer->range = (struct spool_range){file->start, file->size};
    writer->is_truncated = file->is_truncated;
    writer->source = (struct spool){.fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0)};
    writer->source.is_open = writer->source.fd >= 0;
    if (!writer->source.is_open)
        return fail_errno(err, "cannot open %s again", name);
    writer->name = strdup(name);
    writer->groups = calloc(group_count(reader) + 1, sizeof *writer->groups);
    bool has_memory = writer->name && writer->groups;
    for (; has_memory && writer->group_count < group_count(reader); writer->group_count++) {
        struct kept_rows *kept = &writer->groups[writer->group_count];
        kept->numbers.folder = writer->sink->scratch_folder;
        has_memory = describe_group(kept, reader, group_at(reader, writer->group_count));
    }
    return has_memory || fail_memory(err);
}

static bool add(struct writer *base, const struct reader *source, const char *name,
                const struct buffer *packed, struct error *err)
{
    struct hdf5_writer *writer = (struct hdf5_writer *)base;
    const struct column_reader *reader = (const struct column_reader *)source;
    if (packed->size == 0)
        return true;
    if (!writer->input && !start(writer, reader, name, err))
        return false;
    if (writer->input != reader->name)
        return fail(err, "%s cannot be joined to %s; clean HDF5 files to a folder, or use convert",
                    name, writer->name);
    struct kept_rows *kept = &writer->groups[load_le64(packed->data)];
    for (size_t at = sizeof(uint64_t); at < packed->size; at += sizeof(uint64_t))
        kept->is_reordered |= load_le64(packed->data + at) != kept->count++;
    return spool_append(&kept->numbers, packed->data + sizeof(uint64_t),
                        packed->size - sizeof(uint64_t), err);
}

static bool append_to_spool(void *spool, const void *bytes, size_t size, struct error *err)
{
    return spool_append(spool, bytes, size, err);
}

/* Crosses the kept images off the list, so that it names those to leave out. */
static bool cross_off(void *context, const void *bytes, size_t size, struct error *err)
{
    (void)err;
    const struct buffer *paths = context;
    for (size_t at = 0; at < size; at += sizeof(uint64_t))
        BUFFER_ITEMS(paths, char *)[load_le64((const uint8_t *)bytes + at)][0] = '\0';
    return true;
}

static int compare_changes(const void *a, const void *b)
{
    return strcmp(((const struct planned_change *)a)->path,
                  ((const struct planned_change *)b)->path);
}

/* The offsets of rows count from the first list. */
static bool list_changes(const struct hdf5_writer *writer, struct buffer *changes,
                         struct error *err)
{
    uint64_t offset = 0;
    for (struct kept_rows *kept = writer->groups; kept < writer->groups + writer->group_count;
         offset += kept->numbers.size, kept++) {
        if (kept->image_paths.size > 0 &&
            !spool_send(&kept->numbers, (struct spool_range){0, kept->numbers.size}, cross_off,
                        &kept->image_paths, err))
            return false;
        const bool has_images = kept->image_paths.size > 0;
        const struct buffer *paths = has_images ? &kept->image_paths : &kept->paths;
        for (size_t i = 0; i < strings_count(paths); i++) {
            const struct planned_change planned = {strings_get(paths, i),
                                                   {0, has_images, offset, kept->count}};
            buffer_append(changes, &planned, *planned.path ? sizeof planned : 0);
        }
    }
    if (changes->size > 0)
        qsort(changes->data, BUFFER_COUNT(changes, struct planned_change),
              sizeof(struct planned_change), compare_changes);
    return !changes->failed || fail_memory(err);
}

static bool write_plan(const struct hdf5_writer *writer, struct spool *plan, struct error *err)
{
    struct buffer changes = {0}, head = {0}, paths = {0};
    bool going = list_changes(writer, &changes, err);
    const uint64_t count = BUFFER_COUNT(&changes, struct planned_change);
    const uint64_t lists = sizeof count + count * sizeof(struct hdf5_change);
    uint64_t texts = lists;
    for (size_t i = 0; i < writer->group_count; i++)
        texts += writer->groups[i].numbers.size;
    buffer_append(&head, &count, sizeof count);
    for (size_t i = 0; i < count; i++) {
        struct planned_change planned = BUFFER_ITEMS(&changes, struct planned_change)[i];
        planned.change.path = texts + paths.size;
        planned.change.rows += lists;
        buffer_append(&head, &planned.change, sizeof planned.change);
        buffer_append(&paths, planned.path, strlen(planned.path) + 1);
    }
    going = going && (!(head.failed || paths.failed) || fail_memory(err)) &&
            spool_append(plan, head.data, head.size, err);
    for (size_t i = 0; going && i < writer->group_count; i++) {
        const struct spool *numbers = &writer->groups[i].numbers;
        going =
            spool_send(numbers, (struct spool_range){0, numbers->size}, append_to_spool, plan, err);
    }
    going = going && spool_append(plan, paths.data, paths.size, err);
    buffer_free(&changes);
    buffer_free(&head);
    buffer_free(&paths);
    return going;
}

static bool make_copy(const struct hdf5_writer *writer, const struct spool *plan,
                      struct spool *output, struct error *err)
{
    const struct hdf5_request request = {HDF5_COPY, writer->range.start, writer->range.size};
    struct helper *helper = helper_ask(writer->dataset, request,
                                       (int[]){writer->source.fd, plan->fd, output->fd}, 3, err);
    if (!helper)
        return false;
    enum hdf5_message_kind kind;
    char text[HDF5_MAX_PATH];
    const bool is_alive = helper_read_message(helper, &kind, text);
    helper_release(helper, is_alive && kind == HDF5_END);
    struct stat status;
    if (!is_alive || kind != HDF5_END)
        return fail(err, "%s cannot be written as HDF5: %.300s; convert makes shards of it",
                    writer->name, is_alive ? text : "the HDF5 library has crashed on it");
    if (fstat(output->fd, &status) != 0)
        return fail_errno(err, "cannot read a temporary file");
    output->size = (uint64_t)status.st_size;
    return true;
}

static bool finish(struct writer *base, struct error *err)
{
    const struct hdf5_writer *writer = (struct hdf5_writer *)base;
    struct sink *sink = writer->sink;
    if (!writer->input)
        return true;
    bool is_unchanged = !writer->is_truncated;
    for (size_t i = 0; i < writer->group_count; i++) {
        const struct kept_rows *kept = &writer->groups[i];
        is_unchanged &= (kept->paths.size == 0 && kept->image_paths.size == 0) ||
                        (kept->is_complete && !kept->is_reordered && kept->count == kept->rows);
    }
    if (!sink->begin(sink, writer->name, true, err))
        return false;
    if (is_unchanged)
        return spool_send(&writer->source, writer->range, write_to_sink, sink, err);
    struct spool plan = {.folder = sink->scratch_folder}, output = plan;
    const bool is_written =
        write_plan(writer, &plan, err) && spool_append_hole(&output, 0, err) &&
        make_copy(writer, &plan, &output, err) &&
        spool_send(&output, (struct spool_range){0, output.size}, write_to_sink, sink, err);
    spool_close(&plan);
    spool_close(&output);
    return is_written;
}

static void close_writer(struct writer *base)
{
    struct hdf5_writer *writer = (struct hdf5_writer *)base;
    for (size_t i = 0; i < writer->group_count; i++) {
        spool_close(&writer->groups[i].numbers);
        strings_free(&writer->groups[i].paths);
        strings_free(&writer->groups[i].image_paths);
    }
    spool_close(&writer->source);
    free(writer->groups);
    free(writer->name);
    free(writer);
}

struct writer *open_hdf5_writer(struct sink *sink)
{
    struct hdf5_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct hdf5_writer){{add, finish, close_writer}, .sink = sink};
    return writer ? &writer->base : NULL;
}
