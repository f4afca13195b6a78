#include "src/report/report.h"

#include <stdlib.h>

#include "base/shortage.h"
#include "base/text.h"

#define NO_MEMORY "out of memory"

struct sv_report {
    sv_status status;
    json_t *document;
    json_t *with_examples; /* See report_with_examples. May be NULL. */
    char *coloured, *plain;
    char *page; /* May be NULL. */
    uint64_t stamp;
    _Atomic(char *) json; /* It is made on first use, because it can be large. */
};

char *without_colour(const char *text)
{
    struct buffer plain = {0};
    while (*text) {
        const size_t length = strcspn(text, "\033");
        buffer_append(&plain, text, length);
        text += length;
        text += *text ? strcspn(text, "m") + 1 : 0;
    }
    return buffer_take_text(&plain);
}

sv_report *report_new(sv_status status, json_t *document, struct buffer *text)
{
    char *coloured = buffer_take_text(text);
    char *plain = coloured ? without_colour(coloured) : NULL;
    sv_report *report = document && plain ? malloc(sizeof *report) : NULL;
    if (report) {
        *report = (sv_report){
            .status = status, .document = document, .coloured = coloured, .plain = plain};
        return report;
    }
    json_decref(document);
    free(coloured);
    free(plain);
    return NULL;
}

json_t *report_document(sv_status status)
{
    static const char *const verdicts[] = {"pass", "fail", "error"};
    return json_pack("{si ss}", "schema", REPORT_SCHEMA, "verdict", verdicts[status]);
}

sv_report *report_error(json_t *document, const char *message)
{
    json_t *whole = report_document(SV_ERROR);
    json_put(&whole, "message", json_from_bytes(message));
    if (document)
        json_object_update_missing(whole, document);
    json_decref(document);

    struct buffer text = {0};
    buffer_print(&text, RED "shardvet:" PLAIN " ");
    print_for_terminal(&text, message);
    buffer_print(&text, "\n");
    return report_new(SV_ERROR, whole, &text);
}

sv_report *report_late_error(sv_report *report, const char *message)
{
    struct error whole;
    const bool has_output = sv_report_count(report, "written") > 0;
    error_set(&whole, "%s%s", message, has_output ? "; the output itself was written" : "");
    sv_report *failure =
        report_error(report ? json_deep_copy(report->document) : NULL, whole.message);
    sv_report_free(report);
    return failure;
}

sv_report *report_unless_short(sv_report *report, unsigned start)
{
    struct error shortage;
    return shortage_since(start, &shortage) ? report_late_error(report, shortage.message) : report;
}

void report_add_examples(sv_report *report, json_t *findings)
{
    if (report)
        report->with_examples = json_copy(report->document);
    json_put(report ? &report->with_examples : &(json_t *){NULL}, "findings", findings);
}

void report_add_page(sv_report *report, char *page)
{
    report->page = page;
}

void report_add_stamp(sv_report *report, uint64_t stamp)
{
    if (report)
        report->stamp = stamp;
}

const json_t *report_with_examples(const sv_report *report)
{
    if (!report)
        return NULL;
    return report->with_examples ? report->with_examples : report->document;
}

const char *report_warning(const sv_report *report)
{
    const json_t *run = report ? json_object_get(report->document, "run") : NULL;
    return json_string_value(json_array_get(json_object_get(run, "warnings"), 0));
}

sv_status sv_report_status(const sv_report *report)
{
    return report ? report->status : SV_ERROR;
}

int64_t sv_report_count(const sv_report *report, const char *name)
{
    const json_t *value = report && name ? json_object_get(report->document, name) : NULL;
    return json_is_integer(value) ? json_integer_value(value) : -1;
}

const char *sv_report_json(const sv_report *report)
{
    if (report && !report->json) {
        struct buffer text = {0};
        struct buffer inert = {0};
        print_json_document(&text, report->document);
        const char *whole = buffer_text(&text);
        print_json_without_commands(&inert, whole, strlen(whole));
        inert.failed |= text.failed;
        buffer_free(&text);
        char *json = buffer_take_text(&inert);
        if (!atomic_compare_exchange_strong(&((sv_report *)report)->json, &(char *){NULL}, json))
            free(json);
    }
    if (report && report->json)
        return report->json;
    return "{\"schema\": 1, \"verdict\": \"error\", \"message\": \"" NO_MEMORY "\"}\n";
}

const char *sv_report_text(const sv_report *report, int colour)
{
    if (!report)
        return "shardvet: " NO_MEMORY "\n";
    return colour ? report->coloured : report->plain;
}

const char *sv_report_html(const sv_report *report)
{
    return report ? report->page : NULL;
}

uint64_t sv_report_stamp(const sv_report *report)
{
    return report ? report->stamp : 0;
}

void sv_report_free(sv_report *report)
{
    if (!report)
        return;
    json_decref(report->document);
    json_decref(report->with_examples);
    free(report->coloured);
    free(report->plain);
    free(report->page);
    free(report->json);
    free(report);
}
