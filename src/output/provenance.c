#include "src/output/shard_set.h"

static json_t *sources_to_json(const struct input_list *inputs)
{
    json_t *sources = json_array();
    for (size_t i = 0; i < input_count(inputs); i++) {
        const struct input *input = input_at(inputs, i);
        if (!input->skipped)
            json_push(&sources,
                      json_pack("{so ss? so so so*}", "name", json_from_bytes(input->name),
                                "format", input->format ? input->format->name : NULL, "records",
                                json_from_count(input->records), "written",
                                json_from_count(input->written), "score_scale",
                                input->score_scale > 0 ? json_real(input->score_scale) : NULL));
    }
    return sources;
}

static void shorten_path(json_t *value)
{
    const char *path = json_string_value(value);
    if (!path || path[0] != '/')
        return;
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    size_t start = end - 1;
    while (start > 0 && path[start - 1] != '/')
        start--;
    json_string_setn(value, path + start, end - start);
}

/* Absolute paths are cut to their last part, so that the mount point does not affect a manifest. */
static json_t *portable_options(const struct sv_options *given)
{
    static const char *const paths[] = {"class-names", "labels-file", "root",
                                        "masks",       "mask-map",    "against"};
    json_t *options = options_to_json(given, true);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        json_t *value = json_object_get(options, paths[i]);
        shorten_path(value);
        for (size_t j = 0; j < json_array_size(value); j++)
            shorten_path(json_array_get(value, j));
    }
    return options;
}

json_t *provenance_to_json(const struct job *job, const struct input_list *inputs,
                           const struct run_result *result, const char *split)
{
    json_t *dropped = json_object();
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const uint64_t count = result->results.counts.rules[rule].dropped_records;
        if (count > 0)
            json_put(&dropped, rule_info(rule)->name, json_from_count(count));
    }
    json_t *provenance = json_pack("{so so so so}", "sources", sources_to_json(inputs), "options",
                                   portable_options(job->options), "dropped", dropped, "stats",
                                   run_result_stats_to_json(result, job, split));
    const json_t *part = result->journal.part;
    if (part)
        json_put(&provenance, "part",
                 json_pack("{sO sO sO}", "index", json_object_get(part, "index"), "count",
                           json_object_get(part, "count"), "xxh3", json_object_get(part, "xxh3")));
    return provenance;
}
