#include "src/results/hints.h"

#include "base/text.h"
#include "formats/registry.h"

enum {
    MIN_RECORDS = 8, /* Among fewer records, chance alone may make a fault look widespread. */
};

void append_note(struct buffer *notes, struct buffer *text)
{
    while (text->size > 0 && text->data[text->size - 1] == ' ')
        text->size--;
    bool known = text->size == 0;
    for (size_t i = 0; !known && i < strings_count(notes); i++)
        known = strcmp(strings_get(notes, i), buffer_text(text)) == 0;
    if (!known)
        strings_add(notes, buffer_text(text));
    notes->failed |= text->failed;
    buffer_free(text);
}

static uint64_t errors_of(const struct counts *counts, enum rule rule)
{
    return counts->rules[rule].findings[SEVERITY_ERROR];
}

static uint64_t errors_with_same_hint(const struct counts *counts, enum rule rule)
{
    uint64_t errors = 0;
    for (enum rule other = 0; other < RULE_COUNT; other++) {
        if (rule_info(other)->widespread == rule_info(rule)->widespread)
            errors += errors_of(counts, other);
    }
    return errors;
}

/* Returns the rule with a hint that rejects at least half of the records, or RULE_COUNT. */
static enum rule find_widespread(const struct counts *counts)
{
    enum rule top = RULE_COUNT;
    uint64_t most = 0;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        if (rule_info(rule)->widespread && errors_of(counts, rule) > most) {
            top = rule;
            most = errors_of(counts, rule);
        }
    }
    const bool is_widespread = top != RULE_COUNT && counts->framed >= MIN_RECORDS &&
                               2 * errors_with_same_hint(counts, top) >= counts->framed;
    return is_widespread ? top : RULE_COUNT;
}

/* Returns whether the rule's hint is new. */
static bool note_hinted(struct hints *hints, enum rule rule)
{
    if (rule == RULE_COUNT || hints->by_rule[rule])
        return false;
    for (enum rule other = 0; other < RULE_COUNT; other++)
        hints->by_rule[other] |= rule_info(other)->widespread == rule_info(rule)->widespread;
    return true;
}

static void print_widespread(struct buffer *out, const struct counts *counts, enum rule rule)
{
    buffer_printf(out, "%s rejects %s of %s records. %s", rule_info(rule)->name,
                  grouped(errors_of(counts, rule)).text, grouped(counts->framed).text,
                  rule_info(rule)->widespread);
}

/* In a format that cannot be resynchronised, the only sign of an extra or missing byte is an
 * incomplete last record. */
static bool may_be_shifted(const struct format *format, const struct counts *counts)
{
    return format->record_size && !format->bare && !format_is_shards(format) &&
           errors_of(counts, RULE_TRUNCATED) > 0;
}

void hint_about_input(struct hints *hints, struct buffer *notes, const struct input *input,
                      const struct counts *counts, const void *stats)
{
    if (!input->format || counts->bad == 0)
        return;
    const struct family *family = input->format->family;
    const enum rule widespread = find_widespread(counts);
    struct buffer text = {0};
    buffer_printf(&text, "%s: ", input_title(input).text);

    bool is_new = note_hinted(hints, widespread);
    if (stats && family->stats->diagnose && family->stats->diagnose(stats, &text)) {
        is_new = !hints->diagnosis;
        hints->diagnosis = true;
    } else if (widespread != RULE_COUNT) {
        print_widespread(&text, counts, widespread);
    } else if (may_be_shifted(input->format, counts)) {
        is_new = !hints->shift;
        hints->shift = true;
        buffer_print(&text, "the last record is torn. If the file was not cut, but lost or gained "
                            "a byte on the way, every record after that is misread, even where its "
                            "label is in range. Fetch the file again.");
    }
    text.size = is_new ? text.size : 0;
    append_note(notes, &text);
}

void hint_about_all(struct hints *hints, struct buffer *notes, const struct counts *counts)
{
    const enum rule widespread = find_widespread(counts);
    struct buffer text = {0};
    if (note_hinted(hints, widespread))
        print_widespread(&text, counts, widespread);
    append_note(notes, &text);
}
