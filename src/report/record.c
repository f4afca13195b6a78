/* Builds the report of `show`. */
#include <stdlib.h>

#include "base/text.h"
#include "src/report/report.h"

#define PICTURE "picture"

static void print_values(struct buffer *out, json_t *values)
{
    const char *picture = json_string_value(json_object_get(values, PICTURE));
    if (picture)
        buffer_printf(out, "\n%s", picture);
    buffer_print(out, "\n");

    const char *name;
    json_t *value;
    json_object_foreach (values, name, value) {
        if (strcmp(name, PICTURE) == 0)
            continue;
        print_for_terminal(out, name);
        buffer_printf(out, "%*s", 8 - (int)min_u64(strlen(name), 7), "");
        if (json_is_string(value)) {
            print_for_terminal(out, json_string_value(value));
            buffer_print(out, "\n");
        } else if (json_is_object(json_array_get(value, 0))) {
            for (size_t i = 0; i < json_array_size(value); i++) {
                buffer_print(out, i ? "        " : "");
                print_json_line(out, json_array_get(value, i));
            }
        } else {
            print_json_line(out, value);
        }
    }
    buffer_print(out, json_object_size(values) ? "\n" : "");
}

static void print_lookup(struct buffer *out, const struct lookup *lookup)
{
    const struct input *input = lookup->search.input_result.input;
    const struct results *results = &lookup->search.batch_result.results;
    buffer_print(out, BOLD);
    print_place(out, &(struct finding){.path = input->path,
                                       .member = input->member,
                                       .split = lookup->search.split,
                                       .record = lookup->search.record,
                                       .offset = lookup->search.offset});
    buffer_printf(out, ", %s" PLAIN "\n", input->format->name);
    print_values(out, lookup->search.values);
    for (size_t i = 0; i < results->kept; i++)
        print_rule_and_message(out, results_finding(results, i));
    buffer_print(out, results->kept ? "" : "No findings.\n");
}

sv_report *report_lookup(const struct lookup *lookup)
{
    const struct input *input = lookup->search.input_result.input;
    const struct results *results = &lookup->search.batch_result.results;
    json_t *document = json_pack(
        "{si so ss so so si sO so}", "schema", REPORT_SCHEMA, "path", json_from_bytes(input->path),
        "format", input->format->name, "record", json_from_count(lookup->search.record), "offset",
        lookup->search.offset == NO_OFFSET ? json_null() : json_from_count(lookup->search.offset),
        "bad", results->counts.bad > 0, "fields", lookup->search.values, "findings",
        findings_to_json(results, LISTED_FINDINGS));
    if (lookup->search.split)
        json_put(&document, "split", json_from_bytes(lookup->search.split));
    struct buffer text = {0};
    print_lookup(&text, lookup);
    json_t *picture = json_object_get(lookup->search.values, PICTURE);
    char *plain = picture ? without_colour(json_string_value(picture)) : NULL;
    text.failed |= picture && json_string_set(picture, plain) != 0;
    free(plain);
    return report_new(SV_PASS, document, &text);
}
