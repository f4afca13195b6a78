/* NumPy's .npz: a zip of .npy files. */
#include <errno.h>
#include <libdeflate.h>
#include <stdio.h>

#include "base/text.h"
#include "formats/arrays/npy/writer.h"
#include "formats/arrays/schema/role_names.h"
#include "formats/io/archives/archive.h"

enum {
    /* Further members are closed, and opened again when they are read. */
    MAX_KEPT_OPEN = 16,
    LOCAL_NAME_LENGTH = 26,
    LOCAL_NAME = 30,
};

/* A file named .zip is read as an archive of separate .npy files. */
static bool may_be_npz(const struct probe_data *data)
{
    return archive_kind_of(data->head, data->size) == ARCHIVE_ZIP &&
           !strcasestr(data->name, ".zip");
}

struct span first_npz_member(const struct probe_data *data)
{
    const size_t end = may_be_npz(data) && data->size > LOCAL_NAME
                           ? (size_t)LOCAL_NAME + load_le16(data->head + LOCAL_NAME_LENGTH)
                           : SIZE_MAX;
    return end <= data->size ? (struct span){data->head + LOCAL_NAME, data->head + end}
                             : (struct span){data->head, data->head};
}

static enum probe_score probe(const struct probe_data *data)
{
    const struct span name = first_npz_member(data);
    const bool starts_with_npy = span_size(name) >= strlen(".npy") &&
                                 memcmp(name.end - strlen(".npy"), ".npy", strlen(".npy")) == 0 &&
                                 !memchr(name.at, '/', span_size(name));
    return starts_with_npy || (may_be_npz(data) && strcasestr(data->name, ".npz")) ? PROBE_SURE
                                                                                   : PROBE_NONE;
}

/* An unreadable member fails the dataset, unless it is a pickle that is not named like records. */
static void report_member(struct column_reader *reader, const struct array *array,
                          const struct damage *damage)
{
    char rest[NAME_SIZE];
    split_in_name(array->name, rest);
    const bool is_apart = damage->rule == RULE_PICKLE && !label_hint(rest) &&
                          !name_suggests_data(rest) && !name_suggests_self_play(rest);
    add_notice(&reader->base.notices, is_apart ? SCOPE_STRAY : SCOPE_WHOLE, damage->rule, NULL,
               "%s: %s", array->file, damage->message);
}

/* Returns true if the member can be read. A member that is not .npy is copied as bytes. */
static bool peek_member(struct stream *stream, struct array *array, struct damage *damage)
{
    stream_peek(stream, sizeof NPY_MAGIC);
    array->ends_file = true;
    if (text_ends_with(array->file, ".npy") || stream->before.damage.records ||
        starts_npy(stream->ahead.data, stream->ahead.size))
        return npy_peek(stream, array, damage);
    array->shape = (struct shape){1, {array->place.size}};
    array->item_size = 1;
    return array_measure(array, damage);
}

/* Lets all workers read a large stored member at once. A stream verifies a small member before it
 * gives any of it, and a large one only at its end, as the workers do. */
static bool read_in_parallel(struct column_reader *reader, struct array *array,
                             const struct stream *stream)
{
    const struct place *place = &array->place;
    if (place->packing != PACKING_NONE || !place->has_crc || place->size <= MAX_HELD_MEMBER ||
        place->size != array->data_start + array->rows * array->row_size || array->is_fortran ||
        stream_has_damage(stream) || in_prescan(reader->dataset) || reader->dataset->may_resume)
        return false;
    array->is_plain = array->adds_up_crc = true;
    array->crc = libdeflate_crc32(0, stream->ahead.data, array->data_start);
    array->fd = place->is_spooled ? place->spool : reader->container->source.fd;
    array->file_start = place->start;
    array->file_size = place->size;
    reader->base.add_up = add_up_crcs;
    return true;
}

static bool add_member(void *context, const struct member *member, struct error *err)
{
    struct column_reader *reader = context;
    if (member->is_folder)
        return true;
    struct array array = {.file = strdup(member->name), .place = member->place};
    if (!array.file)
        return fail_memory(err);
    array.place.is_wanted_whole = reader->wants_whole_members;
    char name[2 * NAME_SIZE];
    const size_t extension = text_ends_with(member->name, ".npy") ? strlen(".npy") : 0;
    snprintf(name, sizeof name, "%.*s", (int)(strlen(member->name) - extension), member->name);
    copy_name(array.name, name);

    struct damage damage = member->damage ? *member->damage : (struct damage){0};
    for (size_t i = 0; i < array_count(reader); i++) {
        if (strcmp(array_at(reader, i)->name, array.name) == 0)
            damage_set(&damage, RULE_REPEATED_NAME, 0,
                       "two members have this name, and NumPy loads only the last");
    }
    struct stream *stream =
        damage.records ? NULL : stream_open(&array.place, reader->dataset->cancelled);
    const bool is_sound = stream && peek_member(stream, &array, &damage);
    errno = stream ? stream->source.error : damage.records ? 0 : errno;
    const bool ok = ((stream || damage.records) && !is_process_failure(errno)) ||
                    fail_errno(err, "cannot read %s", member->name);
    /* The reader's own spool is gone by the time that the output is written. */
    const bool lasts =
        !(array.place.is_spooled && reader->spool.is_open && array.place.spool == reader->spool.fd);
    if (is_sound && lasts && !array.is_fortran)
        array.excerpt = excerpt_begin(stream, array.data_start);
    if (is_sound && !read_in_parallel(reader, &array, stream) &&
        array_count(reader) < MAX_KEPT_OPEN)
        array_attach(&array, stream);
    else
        stream_close(stream);
    if (ok && is_sound)
        return columns_add(reader, &array, err);
    if (ok)
        report_member(reader, &array, &damage);
    array_free(&array);
    return ok;
}

bool list_npz(struct column_reader *reader, struct damage *damage, struct error *err)
{
    struct listing_request request = {.spool = &reader->spool,
                                      .visit = add_member,
                                      .context = reader,
                                      .cancelled = reader->dataset->cancelled};
    reader->has_names = true;
    return spool_stream(&reader->spool, reader->container, &request.archive, damage, err) &&
           (damage->records || archive_list(&request, damage, err));
}

static bool list(struct column_reader *reader, const struct opening *opening, struct damage *damage,
                 struct error *err)
{
    reader->container = opening->stream;
    return list_npz(reader, damage, err);
}

static bool open_npz(const struct opening *opening, struct reader **reader, struct damage *damage,
                     struct error *err)
{
    return columns_open(opening, list, reader, damage, err);
}

static bool write_to_zip(void *zip, const void *bytes, size_t size, struct error *err)
{
    return zip_writer_write(zip, bytes, size, err);
}

static bool emit_member(struct column_writer *writer, struct kept_array *kept,
                        struct zip_writer *zip, struct error *err)
{
    const struct array *array = &kept->array;
    /* A member gets wide sizes only if its content needs them. */
    if (kept->original.exists && kept->original.size < max_u64(array->place.size, UINT32_MAX))
        return zip_writer_begin(zip, array->file, array->place.size, true, err) &&
               excerpt_send(&kept->original, writer->name, emit_bytes, writer, err) &&
               zip_writer_count(zip, array->place.size, kept->original.size, array->place.crc, err);
    struct buffer header = {0};
    if (array->type)
        npy_print_header(array, &header);
    const bool ok =
        (!header.failed || fail_memory(err)) &&
        zip_writer_begin(zip, array->file, header.size + kept->size, is_deflated(kept), err) &&
        zip_writer_write(zip, header.data, header.size, err) &&
        (is_deflated(kept) ? send_rows(writer, kept, write_to_zip, zip, err)
                           : emit_rows(writer, kept, err) &&
                                 zip_writer_count(zip, kept->size, kept->size, kept->crc, err));
    buffer_free(&header);
    return ok;
}

static bool emit(struct column_writer *writer, struct error *err)
{
    struct zip_writer *zip = zip_writer_open(emit_bytes, writer);
    bool ok = (zip || fail_memory(err)) && emit_file(writer, writer->name, true, err);
    for (size_t i = 0; ok && i < writer->count; i++)
        ok = emit_member(writer, &writer->arrays[i], zip, err);
    ok = ok && zip_writer_finish(zip, err);
    zip_writer_close(zip);
    return ok;
}

struct writer *open_npz_writer(struct sink *sink)
{
    return column_writer_open(sink, emit);
}

const struct format npz_format = {
    .name = "npz",
    .summary = "named NumPy arrays",
    .extensions = (const char *const[]){".npz", NULL},
    .family = &array_family,
    .traits = {.is_archive = true},
    .probe = probe,
    .open = open_npz,
    .records = &stored_array_record_ops,
    .write = &(const struct write_ops){.open_writer = open_npz_writer},
    .priv = &(const struct array_format){.format_group = "npz",
                                         .is_preallocated = true,
                                         .pack = pack_rows},
};
