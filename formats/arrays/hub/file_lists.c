/* Reads the names of the images that a table of Parquet or JSON Lines lists, for discovery. */
#include "base/text.h"
#include "formats/arrays/hub/named_files.h"
#include "formats/common/file_names.h"
#include "formats/detect.h"

bool hub_may_list_files(const char *path)
{
    return text_ends_with(path, ".jsonl") || text_ends_with(path, ".parquet");
}

/* A table whose first batch names no image is read no further. */
static bool collect_names(struct reader *reader, const struct buffer *names, struct error *err)
{
    struct workspace workspace = {0};
    struct buffer scratch = {0};
    bool going = true;
    for (bool has_more = true; going && has_more;) {
        struct batch batch = {
            .scratch = &scratch, .workspace = &workspace, .forbids_speculation = true};
        going = reader->claim(reader, &batch, err) && reader->fetch(reader, &batch, err);
        has_more = !batch.last && names->size > 0;
    }
    workspace_free(&workspace);
    buffer_free(&scratch);
    return going && (!names->failed || fail_memory(err));
}

static void report_repeats(const struct entry *table, struct buffer *names, struct buffer *notices)
{
    size_t count = 0;
    const char *example = NULL;
    strings_sort(names);
    for (size_t i = 1; i < strings_count(names); i++) {
        const bool is_repeat = strcmp(strings_get(names, i - 1), strings_get(names, i)) == 0;
        count += is_repeat;
        example = is_repeat && !example ? strings_get(names, i) : example;
    }
    if (count == 0)
        return;
    add_whole_finding(notices, RULE_REPEATED_NAME,
                      "%.200s names a file again %s time%s, such as \"%.200s\"; that is usual for "
                      "captions, and --dedupe finds labels that conflict",
                      table->name, grouped(count).text, plural(count), example);
    notice_set_doubt(notices, true);
}

bool hub_list_files(const struct entry *table, struct gathering *gathering, struct file_list *list,
                    struct error *err)
{
    struct stream *stream = stream_open(&table->place, gathering->dataset->cancelled);
    if (!stream)
        return true; /* Opening it as an input reports the cause. */
    stream_peek(stream, FIRST_LOOK);
    const struct opening opening = {.format = format_of_file_name(table->name),
                                    .dataset = gathering->dataset,
                                    .stream = stream,
                                    .name = table->name,
                                    .file_names = &list->names};
    struct reader *reader = NULL;
    const bool is_listed = opening.format->open(&opening, &reader, &(struct damage){0}, err) &&
                           (!reader || collect_names(reader, &list->names, err));
    if (!reader)
        stream_close(stream);
    reader_close(reader);
    report_repeats(table, &list->names, gathering->notices);
    list->has_file_names = list->has_labels = true;
    return is_listed;
}
