#include "base/text.h"
#include "base/words.h"
#include "src/results/dataset_json.h"

enum {
    MAX_LISTED_ITEMS = 8,
};

struct writer_of_rows {
    const json_t *dataset, *image_stats;
    struct buffer *rows;
    struct buffer text;
    size_t items; /* How many the current row has. */
};

static bool lists(const json_t *list, const char *word)
{
    size_t i = 0;
    while (i < json_array_size(list) && strcmp(text_of(json_array_get(list, i)), word) != 0)
        i++;
    return i < json_array_size(list);
}

/* Starts the next item of the row. Returns false once the row is full. */
static bool begin_item(struct writer_of_rows *writer, const char *separator)
{
    if (writer->items > 0 && writer->items <= MAX_LISTED_ITEMS)
        buffer_printf(&writer->text, "%s%s", separator,
                      writer->items == MAX_LISTED_ITEMS ? "..." : "");
    return writer->items++ < MAX_LISTED_ITEMS;
}

/* An empty row is left out. `guess` names the fact as `guessed` does, or is NULL. */
static void end_row(struct writer_of_rows *writer, const char *title, const char *guess)
{
    if (writer->text.size > 0) {
        if (guess && lists(json_object_get(writer->dataset, "guessed"), guess))
            buffer_print(&writer->text, " (guessed)");
        strings_add(writer->rows, title);
        strings_add(writer->rows, buffer_text(&writer->text));
    }
    writer->rows->failed |= writer->text.failed;
    writer->text.size = writer->items = 0;
}

static void print_texts(struct writer_of_rows *writer, const json_t *list, const char *separator,
                        const char *suffix)
{
    for (size_t i = 0; i < json_array_size(list) && begin_item(writer, separator); i++)
        buffer_printf(&writer->text, "%.100s%s", text_of(json_array_get(list, i)), suffix);
}

static void print_field(struct buffer *out, const json_t *field)
{
    const json_t *shape = json_object_get(field, "shape");
    const char *type = text_at(field, "type"), *source = text_at(field, "source");
    if (strcmp(source, "folder names") == 0) {
        buffer_print(out, "the names of the folders");
        return;
    }
    if (strcmp(source, "files") == 0 && strcmp(type, "text") == 0)
        buffer_print(out, "the paths of the files");
    else if (strcmp(source, "files") == 0)
        buffer_printf(out, "%.20s %ss", type,
                      strcmp(text_at(field, "role"), "mask") == 0 ? "mask" : "file");
    else
        buffer_printf(out, "\"%.100s\": %.20s", text_at(field, "name"), type);
    for (size_t i = 0; i < min_u64(json_array_size(shape), MAX_RANK); i++)
        buffer_printf(out, "%s%llu", i ? "x" : " of ",
                      (unsigned long long)count_of(json_array_get(shape, i)));
    if (strcmp(text_at(field, "role"), "target") == 0)
        buffer_print(out, ", as values to predict");
    if (strcmp(text_at(field, "role"), "labels") == 0)
        buffer_print(out, ", as lists of classes");
}

static void print_fields(struct writer_of_rows *writer, const char *const *roles)
{
    const json_t *fields = json_object_get(writer->dataset, "fields");
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        if (is_one_of(text_at(field, "role"), roles) && begin_item(writer, "; "))
            print_field(&writer->text, field);
    }
}

static void print_objects(struct writer_of_rows *writer)
{
    static const char *const parts[] = {"polygons", "masks", "keypoints"};
    const json_t *objects = json_object_get(writer->dataset, "objects");
    if (!objects || !begin_item(writer, "; "))
        return;
    const uint64_t count = count_at(objects, "count");
    buffer_printf(&writer->text, "%s box%s", grouped(count).text, count == 1 ? "" : "es");
    for (size_t i = 0, shown = 0; i < COUNT_OF(parts); i++) {
        if (json_is_true(json_object_get(objects, parts[i])))
            buffer_printf(&writer->text, "%s%s", shown++ ? " and " : ", with ", parts[i]);
    }
}

static void print_image_sizes(struct writer_of_rows *writer)
{
    static const char *const sides[] = {"width", "height"};
    const json_t *width = json_object_get(writer->image_stats, "width");
    const json_t *height = json_object_get(writer->image_stats, "height");
    const bool vary = count_at(width, "min") < count_at(width, "max") ||
                      count_at(height, "min") < count_at(height, "max");
    for (size_t i = 0; vary && i < COUNT_OF(sides) && begin_item(writer, "; "); i++) {
        const json_t *side = json_object_get(writer->image_stats, sides[i]);
        buffer_printf(&writer->text, "%s %s", sides[i], grouped(count_at(side, "min")).text);
        if (count_at(side, "min") < count_at(side, "max"))
            buffer_printf(&writer->text, " to %s, median %s", grouped(count_at(side, "max")).text,
                          grouped(count_at(side, "median")).text);
    }
    end_row(writer, "Sizes", NULL);
}

static void print_roles(struct writer_of_rows *writer)
{
    print_texts(writer, json_object_get(writer->dataset, "positions"), "; ", " positions");
    print_fields(writer, WORDS("data", "position"));
    const bool has_data = writer->items > 0;
    if (!has_data)
        print_fields(writer, WORDS("plain"));
    end_row(writer, "Data", "data");
    print_image_sizes(writer);
    print_fields(writer, WORDS("label", "labels", "target", "mask"));
    print_objects(writer);
    if (writer->items == 0 && json_array_size(json_object_get(writer->dataset, "fields")) > 0 &&
        !lists(json_object_get(writer->dataset, "guessed"), "self-play"))
        buffer_print(&writer->text, "none");
    end_row(writer, "Labels", "labels");
    static const char *const of_play[][2] = {{"policy", "Policy"},
                                             {"value", "Value"},
                                             {"legal_moves", "Legal moves"},
                                             {"action", "Action"},
                                             {"game", "Game"}};
    for (size_t i = 0; i < COUNT_OF(of_play); i++) {
        print_fields(writer, WORDS(of_play[i][0]));
        end_row(writer, of_play[i][1], "self-play");
    }
    print_fields(writer, has_data ? WORDS("plain", "id") : WORDS("id"));
    end_row(writer, "Other fields", NULL);
}

void describe_dataset(struct buffer *rows, const json_t *report)
{
    const json_t *dataset = json_object_get(report, "dataset");
    struct writer_of_rows writer = {
        .dataset = dataset,
        .image_stats =
            json_object_get(json_object_get(json_object_get(report, "stats"), "arrays"), "images"),
        .rows = rows};
    for (enum dataset_layout layout = 0; layout < DATASET_LAYOUTS; layout++) {
        if (lists(json_object_get(dataset, "layouts"), layout_texts[layout].name) &&
            begin_item(&writer, "; "))
            buffer_print(&writer.text, layout_texts[layout].summary);
    }
    end_row(&writer, "Layout", "layout");
    const json_t *splits = json_object_get(dataset, "splits");
    for (size_t i = 0; i < json_array_size(splits) && begin_item(&writer, ", "); i++)
        buffer_printf(&writer.text, "%.100s (%s)", text_at(json_array_get(splits, i), "name"),
                      grouped(count_at(json_array_get(splits, i), "records")).text);
    end_row(&writer, "Splits", NULL);
    print_roles(&writer);
    const json_t *classes = json_object_get(dataset, "classes");
    const json_t *names = json_object_get(classes, "names");
    if (json_is_object(classes))
        buffer_printf(&writer.text, "%s%s", grouped(count_at(classes, "count")).text,
                      json_array_size(names) ? ": " : "");
    print_texts(&writer, names, ", ", "");
    end_row(&writer, "Classes", "classes");
    print_texts(&writer, json_object_get(dataset, "not_checked"), "; ", "");
    end_row(&writer, "Not checked", NULL);
    if (*text_at(dataset, "baseline"))
        buffer_printf(&writer.text, "compared with %.200s", text_at(dataset, "baseline"));
    else if (dataset && strcmp(text_at(report, "verdict"), "pass") == 0 &&
             !json_object_get(report, "part"))
        buffer_print(&writer.text, "none was compared");
    end_row(&writer, "Baseline", NULL);
    buffer_free(&writer.text);
}
