/* Writes the page's head, the verdict, the notes and the options, and calls the other sections. */
#include "src/report/html/page.h"

#include <locale.h>

#include "src/report/html/markup.h"
#include "src/results/dataset_json.h"
#include "src/results/verdict_text.h"

enum {
    MAX_NOTES = 50,
    MAX_OPTIONS = 50,
};

static void print_head(struct buffer *out, const char *verdict)
{
    buffer_printf(
        out,
        HTML_START
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<title>%s: shardvet report</title>\n<style>\n%s</style>\n</head>\n<body>\n",
        verdict, html_style);
}

static void print_totals(struct buffer *out, const json_t *report)
{
    static const struct {
        const char *key, *title;
    } totals[] = {
        {"records", "Records"},       {"games", "Games"},           {"bad", "Bad"},
        {"warned", "With warnings"},  {"filtered", "Filtered out"}, {"written", "Written"},
        {"skipped", "Files skipped"}, {"lost_bytes", "Bytes lost"}};
    buffer_print(out, "<dl class=\"totals\">");
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        const uint64_t count = count_at(report, totals[i].key);
        if (count > 0)
            buffer_printf(out, "<div><dt>%s</dt><dd>%s</dd></div>", totals[i].title,
                          grouped(count).text);
    }
    if (count_at(report, "bad") > 0 && count_at(report, "records") > 0) {
        buffer_print(out, "<div><dt>Share that is bad</dt><dd>");
        html_percent(out, (double)count_at(report, "bad") / (double)count_at(report, "records"));
        buffer_print(out, "</dd></div>");
    }
    buffer_print(out, "</dl>");
}

static void print_inputs(struct buffer *out, const json_t *inputs)
{
    const json_t *first = json_array_get(inputs, 0);
    if (!first)
        return;
    buffer_print(out, "<p class=\"soft\">");
    html_place(out, first);
    if (*text_at(first, "format"))
        html_between(out, " (", text_at(first, "format"), ")");
    if (json_array_size(inputs) > 1) {
        buffer_print(out, " and ");
        html_count(out, json_array_size(inputs) - 1, "more input");
    }
    buffer_print(out, "</p>");
}

static void print_verdict(struct buffer *out, const json_t *report, const char *verdict)
{
    struct buffer outcome = {0};
    buffer_printf(out, "<header class=\"card %s\"><h1><b>%s</b> ",
                  strcmp(verdict, "PASS") == 0 ? "pass" : "error", verdict);
    if (strcmp(verdict, "ERROR") == 0) {
        html_between(out, "The job could not be done</h1><p>", text_at(report, "message"), "</p>");
    } else {
        print_verdict_text(&outcome, text_at(report, "reason"), count_at(report, "bad"),
                           count_at(report, "records"));
        html_between(out, "", buffer_text(&outcome), "</h1>");
    }
    out->failed |= outcome.failed;
    buffer_free(&outcome);
    print_inputs(out, json_object_get(report, "inputs"));
    print_totals(out, report);
    buffer_print(out, "</header>\n");
}

static void print_dataset(struct buffer *out, const json_t *report)
{
    struct buffer rows = {0};
    describe_dataset(&rows, report);
    if (rows.size > 0)
        buffer_print(out, "<section id=\"dataset\"><h2>Dataset</h2><dl class=\"card fields\">");
    for (size_t i = 0; i + 1 < strings_count(&rows); i += 2) {
        html_between(out, "<dt>", strings_get(&rows, i), "</dt>");
        html_between(out, "<dd>", strings_get(&rows, i + 1), "</dd>");
    }
    buffer_print(out, rows.size > 0 ? "</dl></section>\n" : "");
    out->failed |= rows.failed;
    strings_free(&rows);
}

static void print_notes(struct buffer *out, const json_t *notes)
{
    if (json_array_size(notes) == 0)
        return;
    buffer_print(out, "<section id=\"notes\"><h2>Notes</h2><div class=\"card rows\">");
    for (size_t i = 0; i < min_u64(json_array_size(notes), MAX_NOTES); i++)
        html_between(out, "<p>", text_of(json_array_get(notes, i)), "</p>");
    if (json_array_size(notes) > MAX_NOTES)
        buffer_printf(out, "<p class=\"soft\">and %zu more</p>",
                      json_array_size(notes) - MAX_NOTES);
    buffer_print(out, "</div></section>\n");
}

static void print_run(struct buffer *out, const json_t *run)
{
    const char *name;
    json_t *value;
    size_t shown = 0;
    html_between(out, "<footer>shardvet ", text_at(run, "version"), "");
    json_object_foreach (json_object_get(run, "options"), name, value) {
        if (shown++ == MAX_OPTIONS)
            break;
        html_between(out, " &middot; --", name, " ");
        if (*text_of(value) || json_is_array(value))
            html_value(out, value);
    }
    const char *warning = text_of(json_array_get(json_object_get(run, "warnings"), 0));
    if (*warning)
        html_between(out, "<p>", warning, "</p>");
    buffer_print(out, "</footer>\n");
}

void print_html_page(struct buffer *out, const json_t *report, const json_t *baseline,
                     const json_t *examples)
{
    const char *stored = text_at(report, "verdict");
    const char *verdict = strcmp(stored, "pass") == 0   ? "PASS"
                          : strcmp(stored, "fail") == 0 ? "FAIL"
                                                        : "ERROR";
    /* The calling program may use a locale with a decimal comma, which SVG does not accept. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        out->failed = true;
        return;
    }
    const locale_t earlier = uselocale(plain);
    print_head(out, verdict);
    print_verdict(out, report, verdict);
    buffer_print(out, "<main>\n");
    print_dataset(out, report);
    print_notes(out, json_object_get(report, "notes"));
    html_rules(out, report, examples);
    html_places(out, report, examples);
    html_records(out, examples);
    html_distributions(out, report, baseline);
    html_samples(out, examples);
    buffer_print(out, "</main>\n");
    print_run(out, json_object_get(report, "run"));
    buffer_print(out, "</body>\n</html>\n");
    uselocale(earlier);
    freelocale(plain);
}
