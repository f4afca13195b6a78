#include "src/loader/sources.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/files.h"
#include "formats/common/splits.h"
#include "formats/io/walk.h"
#include "src/options/dataset_settings.h"

static bool explain_missing_manifest(const char *folder, const struct error *problem,
                                     struct error *err)
{
    struct buffer names = {0};
    if (!list_folder(folder, &names))
        return fail_errno(err, "%s", folder);
    char *split = NULL;
    for (size_t i = 0; !split && i < min_u64(strings_count(&names), MAX_SPLITS); i++) {
        split = path_join(folder, strings_get(&names, i));
        if (split && !is_shard_folder(split)) {
            free(split);
            split = NULL;
        }
    }
    if (split)
        error_set(err, "%s has a folder for each split; give one of them, such as %s", folder,
                  split);
    else
        error_set(err, "%s: " MANIFEST_NAME " %s; the loader takes what `shardvet convert` writes",
                  folder, problem->message);
    free(split);
    strings_free(&names);
    return false;
}

/* Also checks the shard's size, so that a bad shard fails now and not hours into an epoch. */
static bool count_shard(struct shard_sources *sources, const struct shard_source *source,
                        const struct shard_entry *shard, struct error *err)
{
    const struct shard_schema *schema = &source->manifest.schema;
    char *path = path_join(source->folder, shard->name.text);
    struct stat status;
    const bool is_whole = (path || fail_memory(err)) &&
                          (stat(path, &status) == 0 || fail_errno(err, "%s", path)) &&
                          ((uint64_t)status.st_size == shard->bytes ||
                           fail(err, "%s: it has %" PRIu64 " bytes, and the manifest says %" PRIu64,
                                path, (uint64_t)status.st_size, shard->bytes));
    free(path);
    sources->records += shard->records;
    for (size_t i = 0; i < tensor_count(schema); i++) {
        const json_t *sums = json_object_get(shard->block_sums, tensor_at(schema, i)->name);
        sources->digest =
            digest_of(json_string_value(sums), json_string_length(sums), sources->digest).low;
    }
    return is_whole;
}

static bool are_alike(const struct tensor *a, const struct tensor *b)
{
    return strcmp(a->name, b->name) == 0 && strcmp(a->dtype, b->dtype) == 0 && a->kind == b->kind &&
           a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

/* Returns the name of a tensor that `other` lacks or has in another form, or NULL. */
static const char *find_unlike(const struct shard_schema *schema, const struct shard_schema *other)
{
    for (size_t i = 0; i < tensor_count(schema); i++) {
        if (shard_schema_find(other, tensor_at(schema, i)->name) == NO_TENSOR)
            return tensor_at(schema, i)->name;
    }
    for (size_t i = 0; i < tensor_count(schema); i++) {
        if (!are_alike(tensor_at(schema, i), tensor_at(other, i)))
            return tensor_at(schema, i)->name;
    }
    return NULL;
}

static bool has_same_member(const json_t *a, const json_t *b, const char *key)
{
    return json_object_get(a, key) == json_object_get(b, key) ||
           json_equal(json_object_get(a, key), json_object_get(b, key));
}

static bool can_join(const struct shard_source *first, const struct shard_source *other,
                     struct error *err)
{
    const struct manifest *a = &first->manifest, *b = &other->manifest;
    const bool a_has_more = tensor_count(&a->schema) > tensor_count(&b->schema);
    const char *tensor =
        a_has_more ? find_unlike(&a->schema, &b->schema) : find_unlike(&b->schema, &a->schema);
    if (tensor)
        return fail(err, "%s and %s cannot be loaded together, as they differ in the tensor \"%s\"",
                    first->folder, other->folder, tensor);
    const char *difference =
        !has_same_member(a->document, b->document, "family") ? "they hold different kinds of record"
        : !has_same_member(a->document, b->document, "class_names")
            ? "they number their classes differently; convert both with one --class-names"
        : !has_same_member(a->document, b->document, "columns") ? "they have different columns"
        : !has_same_member(json_object_get(a->document, "options"),
                           json_object_get(b->document, "options"), "normalize")
            ? "only one was converted with --normalize"
            : NULL;
    return !difference || fail(err, "%s and %s cannot be loaded together, as %s", first->folder,
                               other->folder, difference);
}

static bool add_source(struct shard_sources *sources, const char *folder, struct error *err)
{
    struct shard_source *source = &sources->items[sources->count++];
    struct error problem;
    /* The program may change its working folder between epochs. */
    source->folder = realpath(folder, NULL);
    if (!source->folder)
        return fail_errno(err, "%s", folder);
    if (!manifest_read(source->folder, &source->manifest, &problem))
        return explain_missing_manifest(folder, &problem, err);
    for (const struct shard_source *earlier = sources->items; earlier < source; earlier++) {
        if (strcmp(earlier->folder, source->folder) == 0)
            return fail(err, "%s is given twice", folder);
    }
    bool going = source == sources->items || can_join(sources->items, source, err);
    for (size_t i = 0; going && i < source->manifest.shard_count; i++)
        going = count_shard(sources, source, &source->manifest.shards[i], err);
    return going;
}

bool sources_open(struct shard_sources *sources, const char *const *folders, size_t count,
                  struct error *err)
{
    if (!folders || count == 0)
        return fail(err, "no shard folder was given");
    sources->items = calloc(count, sizeof *sources->items);
    bool going = sources->items || fail_memory(err);
    for (size_t i = 0; going && i < count; i++)
        going = add_source(sources, folders[i] ? folders[i] : "", err);
    return going;
}

uint64_t sources_sorted_classes(const struct shard_sources *sources)
{
    uint64_t classes = 0;
    for (size_t i = 0; i < sources->count; i++) {
        json_t *document = sources->items[i].manifest.document;
        json_t *label = NULL;
        json_unpack(document, "{s{s{so}}}", "stats", "arrays", "label", &label);
        const size_t counted = json_array_size(json_object_get(label, "counts"));
        if (label && !json_object_get(json_object_get(document, "options"), "shuffle"))
            classes = max_u64(classes, counted ? counted : UINT64_MAX);
    }
    return classes;
}

void sources_free(struct shard_sources *sources)
{
    for (size_t i = 0; i < sources->count; i++) {
        manifest_free(&sources->items[i].manifest);
        free(sources->items[i].folder);
    }
    free(sources->items);
}
