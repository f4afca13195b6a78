/* What .npy and IDX share: each file is one array, and either may hold the other's labels. */
#include <errno.h>
#include <stdio.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/npy/writer.h"
#include "formats/detect.h"

static void name_after_file(const struct column_reader *reader, struct array *array,
                            const char *path)
{
    const char *name = path_last_part(path);
    const struct codec *codec = codec_of_name(name);
    char stem[NAME_MAX + 1];
    snprintf(stem, sizeof stem, "%.*s",
             (int)(strlen(name) - (codec ? strlen(codec->extension) : 0)), name);
    if (text_ends_with(stem, ".npy"))
        stem[strlen(stem) - strlen(".npy")] = '\0';
    copy_name(array->name, *stem && strcmp(stem, "-") != 0 ? stem : role_name(ROLE_DATA));
    struct pair_key key;
    if (reader->base.format->layout.pair(name, reader->dataset, &key) && !key.is_vague)
        copy_name(array->part, key.part);
}

static bool peek_header(struct stream *stream, bool is_npy, struct array *array,
                        struct damage *damage)
{
    array->ends_file = true;
    if (!(is_npy ? npy_peek(stream, array, damage) : idx_peek(stream, array, damage)))
        return false;
    if (stream->members && !array->is_fortran)
        array->excerpt = excerpt_begin(stream, array->data_start);
    return true;
}

/* Records without their labels are of no use, so a companion's fault fails the dataset. */
static bool add_companion(struct column_reader *reader, const struct companion *companion,
                          struct error *err)
{
    struct stream *stream = stream_open(&companion->place, reader->dataset->cancelled);
    struct array array = {.file = strdup(companion->name)};
    struct damage damage;
    if (!stream)
        describe_read_failure(&damage, errno, 0);
    bool ok =
        stream || !is_process_failure(errno) || fail_errno(err, "cannot open %s", companion->name);
    name_after_file(reader, &array, companion->name);
    array.is_label = companion->is_labels_file;
    array.is_paired = array.is_label || array.part[0];
    if (stream) {
        const struct probe_data probe_data = peek_probe_data(
            stream, &(struct detection){companion->name, .compute = &(struct compute){0}},
            FIRST_LOOK);
        const bool is_npy = starts_npy(probe_data.head, probe_data.size) ||
                            strcasestr(path_last_part(companion->name), ".npy");
        array_attach(&array, stream);
        array.is_label |= !is_npy;
        array.parts.failed = !array.file;
        if (peek_header(stream, is_npy, &array, &damage))
            return columns_add(reader, &array, err);
    }
    add_whole_finding(&reader->base.notices, damage.rule, "%s: %s", companion->name,
                      damage.message);
    array_free(&array);
    return ok;
}

static void note_unpaired_file(struct column_reader *reader, const struct opening *opening,
                               const struct array *array, bool is_npy)
{
    const char *name = path_last_part(opening->name);
    if (reader->dataset->options->label)
        return;
    if (!is_npy && !array->is_label)
        add_note(&reader->base.notices,
                 "No labels were found beside %s; --labels-file FILE names them.", name);
    else if ((array->is_label || array->part[0]) && reader->dataset->purpose == PURPOSE_COPY)
        add_note(&reader->base.notices,
                 "%s is cleaned by itself. If another file goes with it row by row, give both, "
                 "or they no longer line up.",
                 name);
}

static bool list(struct column_reader *reader, const struct opening *opening, struct damage *damage,
                 struct error *err)
{
    const size_t companions = BUFFER_COUNT(opening->companions, struct companion);
    const bool is_npy = opening->format == &npy_format;
    struct array array = {0};
    name_after_file(reader, &array, opening->name);
    array.is_paired = array.part[0] || companions <= 1;
    if (!peek_header(opening->stream, is_npy, &array, damage)) {
        array_free(&array);
        return true;
    }
    array.is_label =
        !is_npy && companions == 0 && (array.shape.rank == 1 || strcmp(array.part, "labels") == 0);
    bool ok = columns_add(reader, &array, err);
    if (ok)
        array_attach(array_at(reader, 0), opening->stream);
    for (size_t i = 0; ok && i < companions; i++)
        ok = add_companion(reader, &BUFFER_ITEMS(opening->companions, struct companion)[i], err);
    if (ok && companions == 0)
        note_unpaired_file(reader, opening, &array, is_npy);
    return ok;
}

bool open_lone_arrays(const struct opening *opening, struct reader **reader, struct damage *damage,
                      struct error *err)
{
    return columns_open(opening, list, reader, damage, err);
}

static bool emit_array(struct column_writer *writer, struct kept_array *kept, struct error *err)
{
    const struct array *array = &kept->array;
    const char *name = array->file ? array->file : writer->name;
    if (kept->original.exists && !writer->is_measuring)
        return emit_file(writer, name, false, err) &&
               excerpt_send(&kept->original, name, emit_bytes, writer, err);
    const bool is_idx = strlen(array->type) == 1;
    struct buffer header = {0};
    if (is_idx)
        idx_print_header(array, &header);
    else
        npy_print_header(array, &header);
    const bool ok = (!header.failed || fail_memory(err)) &&
                    (!is_idx || array->shape.dims[0] <= UINT32_MAX ||
                     fail(err, "%s: IDX cannot count so many records", writer->name)) &&
                    emit_file(writer, name, true, err) &&
                    emit_bytes(writer, header.data, header.size, err) &&
                    emit_rows(writer, kept, err);
    buffer_free(&header);
    return ok;
}

static bool emit(struct column_writer *writer, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < writer->count; i++)
        ok = emit_array(writer, &writer->arrays[i], err);
    return ok;
}

struct writer *open_lone_array_writer(struct sink *sink)
{
    return column_writer_open(sink, emit);
}
