#include "src/output/provenance.h"

static json_t *sources_to_json(const struct input_list *inputs)
{
    json_t *sources = json_array();
    for (size_t i = 0; i < input_count(inputs); i++) {
        const struct input *input = input_at(inputs, i);
        if (!input->skipped)
            json_push(&sources, json_pack("{so ss? so so}", "name", json_from_bytes(input->name),
                                          "format", input->format ? input->format->name : NULL,
                                          "records", json_from_count(input->records), "written",
                                          json_from_count(input->written)));
    }
    return sources;
}

json_t *provenance_to_json(const struct job *job, const struct input_list *inputs,
                           const struct ledger *ledger, const char *split)
{
    json_t *dropped = json_object();
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const uint64_t count = ledger->tally.counts.rules[rule].dropped_records;
        if (count > 0)
            json_put(&dropped, rule_info(rule)->name, json_from_count(count));
    }
    json_t *provenance = json_pack("{so so so so}", "sources", sources_to_json(inputs), "options",
                                   options_to_json(job->options, true), "dropped", dropped, "stats",
                                   ledger_stats_to_json(ledger, job, split));
    const json_t *part = ledger->journal.part;
    if (part)
        json_put(&provenance, "part",
                 json_pack("{sO sO sO}", "index", json_object_get(part, "index"), "count",
                           json_object_get(part, "count"), "xxh3", json_object_get(part, "xxh3")));
    return provenance;
}
