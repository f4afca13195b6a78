/* Shows the first records that have findings, each as a card with its board or thumbnail, and
 * the first pictures of each class. */
#include "src/report/html/boards.h"

enum {
    MAX_CARDS = 12,
    MAX_FINDINGS = 8,
    MAX_FIELDS = 40,
    MAX_OPEN_FIELDS = 7,
    MAX_CLASSES = 40,
    MAX_SAMPLES = 3,
};

static void print_image(struct buffer *out, const char *title, const char *png)
{
    static const char base64[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    if (*png && !png[strspn(png, base64)])
        buffer_printf(out, "<img alt=\"%s\" src=\"data:image/png;base64,%s\">", title, png);
}

static void print_picture(struct buffer *out, const json_t *record)
{
    const json_t *fields = json_object_get(record, "fields");
    const char *family = text_at(record, "family"), *png = text_at(record, "thumbnail");
    const bool is_pair = *text_at(record, "original");
    buffer_print(out, is_pair ? "<div class=\"beside\">" : "");
    if (*png)
        print_image(out, "The record's picture", png);
    else if (strcmp(family, "shogi") == 0)
        html_shogi_board(out, fields);
    else if (strcmp(family, "arrays") == 0)
        html_go_board(out, fields, count_at(record, "side"));
    else if (json_object_get(fields, "fen"))
        html_chess_board(out, fields);
    print_image(out, "The picture that it repeats", text_at(record, "original"));
    buffer_print(out, is_pair ? "</div>" : "");
}

/* The card's heading shows the member. The picture shows the objects and the lists of stones. */
static bool is_shown_elsewhere(const char *name, const json_t *value)
{
    return strcmp(name, "member") == 0 ||
           (json_is_array(value) && (strcmp(name, "objects") == 0 || strcmp(name, "own") == 0 ||
                                     strcmp(name, "opponent") == 0));
}

static void print_fields(struct buffer *out, json_t *fields)
{
    const char *name;
    json_t *value;
    size_t count = 0;
    buffer_print(out, "<dl class=\"fields\">");
    json_object_foreach (fields, name, value) {
        if (is_shown_elsewhere(name, value) || count++ >= MAX_FIELDS)
            continue;
        if (count == MAX_OPEN_FIELDS + 1)
            buffer_print(out, "</dl><details><summary>More fields</summary><dl class=\"fields\">");
        html_between(out, "<dt><bdi>", name, "</bdi></dt><dd>");
        html_value(out, value);
        buffer_print(out, "</dd>");
    }
    buffer_print(out, "</dl>");
    if (count > MAX_FIELDS)
        buffer_printf(out, "<small>and %s more</small>", grouped(count - MAX_FIELDS).text);
    buffer_print(out, count > MAX_OPEN_FIELDS ? "</details>" : "");
}

/* True for a record, such as a row of a table, whose values say enough without a picture. */
static bool has_values(const json_t *record)
{
    const json_t *fields = json_object_get(record, "fields");
    return strcmp(text_at(record, "family"), "arrays") == 0 &&
           json_object_size(fields) > (json_object_get(fields, "member") != NULL);
}

static void print_card(struct buffer *out, const json_t *record)
{
    const json_t *findings = json_object_get(record, "findings");
    buffer_print(out, "<article class=\"card\"><h3><small>");
    html_place(out, json_array_get(findings, 0));
    buffer_print(out, "</small></h3>");
    const size_t size = out->size;
    print_picture(out, record);
    if (out->size == size && !has_values(record))
        buffer_print(out, "<p class=\"blank soft\">This record cannot be drawn</p>");
    for (size_t i = 0; i < min_u64(json_array_size(findings), MAX_FINDINGS); i++) {
        const json_t *finding = json_array_get(findings, i);
        buffer_print(out, "<p>");
        html_rule_badge(out, text_at(finding, "rule"),
                        strcmp(text_at(finding, "severity"), "error") == 0);
        html_between(out, " <bdi>", text_at(finding, "message"), "</bdi></p>");
    }
    print_fields(out, json_object_get(record, "fields"));
    buffer_print(out, "</article>\n");
}

void html_samples(struct buffer *out, const json_t *examples)
{
    const json_t *classes = json_object_get(examples, "samples");
    if (json_array_size(classes) == 0)
        return;
    buffer_print(
        out, "<section id=\"samples\"><h2>First pictures of each class</h2><div class=\"grid\">\n");
    for (size_t i = 0; i < min_u64(json_array_size(classes), MAX_CLASSES); i++) {
        const json_t *thumbnails = json_object_get(json_array_get(classes, i), "thumbnails");
        html_between(out, "<div class=\"card\"><h3><bdi>",
                     text_at(json_array_get(classes, i), "class"),
                     "</bdi></h3><div class=\"beside\">");
        for (size_t j = 0; j < min_u64(json_array_size(thumbnails), MAX_SAMPLES); j++)
            print_image(out, "A picture of the class", text_of(json_array_get(thumbnails, j)));
        buffer_print(out, "</div></div>\n");
    }
    buffer_print(out, "</div></section>\n");
}

void html_records(struct buffer *out, const json_t *examples)
{
    const json_t *records = json_object_get(examples, "records");
    if (json_array_size(records) == 0)
        return;
    buffer_print(out, "<section id=\"records\"><h2>First records with findings</h2>"
                      "<div class=\"grid\">\n");
    for (size_t i = 0; i < min_u64(json_array_size(records), MAX_CARDS); i++)
        print_card(out, json_array_get(records, i));
    buffer_print(out, "</div></section>\n");
}
