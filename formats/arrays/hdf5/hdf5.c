#include "formats/arrays/hdf5/hdf5.h"

#include "formats/arrays/hdf5/helper.h"
#include "formats/common/file_names.h"
#include "formats/io/plugins.h"
#include "formats/io/unsupported_type.h"

#define SIGNATURE "\x89HDF\r\n\x1a\n"

enum {
    MIN_USER_BLOCK = 512,
};

extern const struct format hdf5_format;

/* Models, netCDF and AnnData are HDF5 too, so a file in a folder must be named like data. */
static enum probe_score probe(const struct probe_data *data)
{
    for (size_t at = 0; data->expects_data && at + strlen(SIGNATURE) <= data->size;
         at = at ? 2 * at : MIN_USER_BLOCK) {
        if (memcmp(data->head + at, SIGNATURE, strlen(SIGNATURE)) == 0)
            return PROBE_SURE;
    }
    return data->expects_data && is_named_as(&hdf5_format, data->name) &&
                   !has_better_explanation(data->head, data->size)
               ? PROBE_WEAK
               : PROBE_NONE;
}

static bool is_keras_model(const struct probe_data *data)
{
    return data->size > 0 &&
           (memmem(data->head, data->size, "keras_version", strlen("keras_version")) ||
            memmem(data->head, data->size, "model_weights", strlen("model_weights")));
}

static void free_input(void *priv)
{
    struct hdf5_input *input = priv;
    for (size_t i = 0; i < stored_count(&input->file); i++)
        free_unused_windows(stored_at(&input->file, i));
    buffer_free(&input->file.datasets);
    arena_free(&input->file.arena);
    free(input);
}

static bool read_structure(struct column_reader *reader, struct damage *damage, struct error *err)
{
    struct hdf5_input *input = calloc(1, sizeof *input);
    struct place place;
    if (!input)
        return fail_memory(err);
    reader->priv = input;
    reader->free_priv = free_input;
    reader->has_names = true;
    if (!spool_stream(&reader->spool, reader->container, &place, damage, err))
        return false;
    if (damage->records)
        return true;
    input->file = (struct hdf5_file){
        .fd = stream_is_plain_file(reader->container) ? reader->container->source.fd : place.spool,
        .start = place.start,
        .size = place.size,
        .cancelled = reader->dataset->cancelled};
    if (!list_hdf5_file(&input->file, reader->dataset, &reader->base.notices, damage, err))
        return false;
    if (!damage->records && stored_count(&input->file) == 0 && !reader->base.notices.size)
        damage_set(damage, RULE_EMPTY_FILE, 0, "the file has no datasets");
    return damage->records || form_hdf5_groups(reader, input, damage, err);
}

static bool open_hdf5(const struct opening *opening, struct reader **reader, struct damage *damage,
                      struct error *err)
{
    char path[PATH_MAX];
    if (find_plugin(HDF5_PLUGIN, path))
        return columns_open_lazily(opening, read_structure, reader, err);
    describe_missing_plugin(damage, "HDF5");
    return true;
}

const struct format hdf5_format = {
    .name = "hdf5",
    .summary = "HDF5 with parallel arrays, encoded images, or one sample in each file",
    .extensions = (const char *const[]){".h5", ".hdf5", NULL},
    .family = &array_family,
    .traits = {.has_late_schema = true, .lacks_own_bytes = true},
    .probe = probe,
    .layout = {.is_unrelated_file = is_keras_model},
    .open = open_hdf5,
    .records = &array_record_ops,
    .write = &(const struct write_ops){.open_writer = open_hdf5_writer},
    .priv = &(const struct array_format){.format_group = "hdf5",
                                         .is_preallocated = true,
                                         .pack = pack_row_numbers},
};
