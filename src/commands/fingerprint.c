#include "src/commands/fingerprint.h"

#include <inttypes.h>
#include <stdlib.h>

json_t *sum_of_json(const json_t *value)
{
    char *text = json_to_text(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENSURE_ASCII);
    json_t *sum = text ? json_string(shard_sum_of((uint8_t *)text, strlen(text)).text) : NULL;
    free(text);
    return sum;
}

static json_t *take_sum(json_t *value)
{
    json_t *sum = sum_of_json(value);
    json_decref(value);
    return sum;
}

static json_t *sum_of_inputs(const struct input_list *list)
{
    struct buffer text = {0};
    for (size_t i = 0; i < input_count(list); i++) {
        const struct input *input = input_at(list, i);
        /* The top folder's name is left out, because it may be a mount point. */
        const bool is_root = !input->member && (input->bundle || input->is_shards);
        buffer_printf(&text, "%s%c%" PRIu64 " %s\n", is_root ? "" : input->name, 0, input->size,
                      input->format ? input->format->name : "");
    }
    json_t *sum = text.failed ? NULL : json_string(shard_sum_of(text.data, text.size).text);
    buffer_free(&text);
    return sum;
}

static json_t *sum_of_options(const struct run *run)
{
    static const char *const paths[] = {"class-names", "labels-file", "root", "masks"};
    const struct plan *plan = &run->outputs.destination.plan;
    json_t *options = options_to_json(run->job.options, true);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (json_object_get(options, paths[i]))
            json_put(&options, paths[i], json_true());
    }
    return take_sum(json_pack("[i i s o]", (int)run->job.command, (int)plan->kind,
                              plan->format ? plan->format->name : "", options));
}

json_t *fingerprint_of(const struct run *run)
{
    const struct dataset *dataset = &run->job.dataset;
    return json_pack("{ss so so so}", "release", sv_version(), "inputs",
                     sum_of_inputs(&run->inputs), "options", sum_of_options(run), "classes",
                     take_sum(json_pack("[o o]", json_from_strings(&dataset->class_names),
                                        json_from_count(dataset->first_outlier))));
}

const char *fingerprint_difference(const json_t *a, const json_t *b)
{
    static const char *const aspects[][2] = {
        {"release", "came from another release of shardvet"},
        {"options", "had another command, kind of output or options"},
        {"inputs", "had other inputs, by their names, order or sizes"},
        {"classes", "found other classes"},
    };
    for (size_t i = 0; i < COUNT_OF(aspects); i++) {
        if (!json_equal(json_object_get(a, aspects[i][0]), json_object_get(b, aspects[i][0])))
            return aspects[i][1];
    }
    return NULL;
}
