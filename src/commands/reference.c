/* The `explain` and `formats` commands, which print the rule table and the format registry. */
#include "base/shortage.h"
#include "base/text.h"
#include "src/doctor/topics.h"
#include "src/report/report.h"

enum {
    LABEL_WIDTH = 10,
    NAME_WIDTH = 19,
    SEVERITY_WIDTH = 9,
};

static json_t *rule_to_json(enum rule rule)
{
    const struct rule_info *info = rule_info(rule);
    json_t *exceptions = json_object();
    for (const struct format *const *format = all_formats; *format; format++) {
        const enum severity severity = default_severity(*format, rule);
        if (severity != info->severity)
            json_put(&exceptions, (*format)->name, json_string(severity_name(severity)));
    }
    return json_pack("{ss ss so ss ss ss ss}", "name", info->name, "severity",
                     severity_name(info->severity), "severity_by_format", exceptions, "summary",
                     info->summary, "harm", info->harm, "cause", info->cause, "cure", info->cure);
}

static void print_labelled(struct buffer *out, const char *label, const char *text)
{
    buffer_printf(out, BOLD "%-*s" PLAIN, LABEL_WIDTH, label);
    print_wrapped(out, text, LABEL_WIDTH);
}

static void print_rule_in_full(struct buffer *out, enum rule rule)
{
    const struct rule_info *info = rule_info(rule);
    struct buffer severities = {0};
    for (const struct format *const *format = all_formats; *format; format++) {
        const enum severity severity = default_severity(*format, rule);
        if (severity != info->severity)
            buffer_printf(&severities, "%s in %s, ", severity_name(severity), (*format)->name);
    }
    buffer_printf(&severities, "%s%s", severity_name(info->severity),
                  severities.size ? " elsewhere" : "");

    buffer_printf(out, BOLD "%s" PLAIN "\n", info->name);
    print_wrapped(out, info->summary, 0);
    buffer_print(out, "\n");
    print_labelled(out, "Severity", buffer_text(&severities));
    print_labelled(out, "Harm", info->harm);
    print_labelled(out, "Cause", info->cause);
    print_labelled(out, "Cure", info->cure);
    buffer_free(&severities);
}

static void print_rule_in_brief(struct buffer *out, enum rule rule)
{
    const struct rule_info *info = rule_info(rule);
    bool varies = false;
    for (const struct format *const *format = all_formats; *format; format++)
        varies |= default_severity(*format, rule) != info->severity;
    buffer_printf(out, BOLD "%-*s" PLAIN "%-*s", NAME_WIDTH, info->name, SEVERITY_WIDTH,
                  varies ? "varies" : severity_name(info->severity));
    print_wrapped(out, info->summary, NAME_WIDTH + SEVERITY_WIDTH);
}

static sv_report *explain(const char *name)
{
    const enum rule chosen = name ? rule_named(name) : RULE_COUNT;
    if (name && chosen == RULE_COUNT && is_topic(name))
        return report_topic(name);
    if (name && chosen == RULE_COUNT) {
        struct error err;
        error_set(&err, "there is no rule \"%.200s\"; %s", name, advise_on_rule(name).text);
        return report_error(NULL, err.message);
    }
    struct buffer text = {0};
    json_t *rules = json_array();
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        if (name && rule != chosen)
            continue;
        (name ? print_rule_in_full : print_rule_in_brief)(&text, rule);
        json_push(&rules, rule_to_json(rule));
    }
    buffer_print(&text,
                 name ? "" : "\n`shardvet explain RULE` gives the harm, the cause and the cure.\n");
    if (!name)
        print_topic_names(&text);
    return report_new(SV_PASS,
                      json_pack("{si so so}", "schema", REPORT_SCHEMA, "rules", rules, "topics",
                                name ? json_array() : topics_to_json()),
                      &text);
}

sv_report *sv_explain(const char *name)
{
    const unsigned start = shortage_count();
    return report_unless_short(explain(name), start);
}

sv_report *sv_formats(void)
{
    const int extensions_width = 24;
    struct buffer text = {0};
    json_t *formats = json_array();
    for (const struct format *const *at = all_formats; *at; at++) {
        const struct format *format = *at;
        const bool is_repeat = format != format_named(format->name);
        json_t *extensions = json_array();
        const size_t line = text.size;
        buffer_printf(&text, BOLD "%-12s" PLAIN, format->name);
        const size_t start = text.size;
        for (const char *const *extension = format->extensions; *extension; extension++) {
            buffer_printf(&text, "%s ", *extension);
            json_push(&extensions, json_string(*extension));
        }
        buffer_printf(&text, "%*s%s\n",
                      extensions_width - (int)min_u64(text.size - start, extensions_width), "",
                      format->summary);
        text.size = is_repeat ? line : text.size;
        json_push(&formats,
                  json_pack("{ss ss so ss}", "name", format->name, "family", format->family->name,
                            "extensions", extensions, "summary", format->summary));
    }
    buffer_print(&text, "\nAll are read and written. Files may be compressed with gzip, zstd or "
                        "xz, and may\nlie in tars and zips.\n");
    return report_new(SV_PASS, json_pack("{si so}", "schema", REPORT_SCHEMA, "formats", formats),
                      &text);
}
