#include "src/discover/data_files.h"

#include "base/files.h"
#include "base/text.h"
#include "formats/common/file_names.h"
#include "formats/detect.h"
#include "formats/io/file_types.h"
#include "formats/io/name_words.h"
#include "src/discover/description.h"

enum {
    MAX_PROBED_FILES = 16, /* Bounds the files that are opened to learn what a folder holds. */
};

bool test_first_bytes(const struct job *job, const struct entry *entry,
                      bool (*test)(const struct probe_data *probe))
{
    struct stream *stream = stream_open(&entry->place, &job->stopped);
    if (!stream)
        return false;
    const struct detection detection = {
        .name = entry->name, .expects_data = true, .compute = &(struct compute){.simd = job->simd}};
    const struct probe_data probe = peek_probe_data(stream, &detection, 16 * FIRST_LOOK);
    const bool answer = probe.size > 0 && test(&probe);
    stream_close(stream);
    return answer;
}

bool is_format_of_weights(const char *path)
{
    return text_ends_with(path, ".safetensors") || text_ends_with(path, ".h5") ||
           text_ends_with(path, ".hdf5");
}

/* Only the file's own name counts, because self-play data lies in folders named after models. */
static bool may_be_weights(const char *path)
{
    return (file_name_is_vague(path) || is_format_of_weights(path)) &&
           is_named_as_weights(path_last_part(path));
}

bool is_named_as_records(const char *path)
{
    const struct format *named = format_of_file_name(path);
    return named && !may_be_weights(path) &&
           !(named->traits.is_incidental && is_named_as_log(path));
}

struct neighbours find_neighbours(const struct job *job, const struct catalog *catalog)
{
    struct neighbours neighbours = {.has_samples = catalog->has_samples};
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const struct entry *entry = catalog_at(catalog, i);
        const bool is_free = entry->kind == ENTRY_FILE && !entry->is_unwanted && !entry->is_taken;
        const struct format *named = is_free ? format_of_file_name(entry->name) : NULL;
        if (!named || may_be_weights(entry->name) || file_name_is_vague(entry->name))
            continue;
        neighbours.has_tables |= named->traits.is_incidental;
        neighbours.has_games |= named->family->positions != NULL;
        neighbours.has_arrays |= !named->family->positions && !named->traits.is_incidental;
    }
    for (size_t i = 0, probed = 0; neighbours.has_tables && i < catalog_count(catalog); i++) {
        const struct entry *entry = catalog_at(catalog, i);
        if (entry->kind == ENTRY_FILE && !entry->is_unwanted && !entry->damage &&
            file_name_may_be_self_play(entry->name) && probed++ < MAX_PROBED_FILES)
            neighbours.has_games |= test_first_bytes(job, entry, starts_self_play);
    }
    return neighbours;
}

bool is_weights_beside_data(const struct neighbours *neighbours, const struct entry *entry)
{
    return is_format_of_weights(entry->name) && may_be_weights(entry->name) &&
           (neighbours->has_samples || neighbours->has_games || neighbours->has_arrays ||
            neighbours->has_tables);
}

bool is_named_as_data(const struct job *job, const struct neighbours *neighbours,
                      const struct entry *entry)
{
    const struct sv_options *options = job->options;
    const char *name = path_last_part(entry->name);
    const struct format *named = format_of_file_name(name);
    const bool is_asked_for =
        strings_count(&options->includes) || (named && options->format == named);
    if (entry->listed || (is_asked_for && (named || options->format)))
        return true;
    /* Home-made records have no extension of their own. */
    if (options->arrays.records.members.size > 0 && !named)
        return !file_type_of_name(name) && !is_litter(entry->name) && strchr(name, '.') &&
               !text_ends_with(name, ".txt");
    if (!named || !named->traits.is_incidental)
        return file_name_suggests_data(name) && !(file_name_is_vague(name) && may_be_weights(name));
    /* A table beside self-play data is a log, and one beside images is read only if it lists them.
     * Kaggle's sample_submission.csv is no training data either. */
    return !neighbours->has_samples && !neighbours->has_games && !is_litter(entry->name) &&
           !(neighbours->has_arrays && is_named_as_log(name)) && !strcasestr(name, "submission");
}
