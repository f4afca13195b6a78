#include "formats/arrays/csv/file_list.h"

#include <errno.h>

#include "base/files.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/arrays/csv/csv.h"
#include "formats/arrays/schema/role_names.h"
#include "formats/common/file_names.h"
#include "formats/detect.h"
#include "formats/io/name_words.h"

#define PREVIEW_SIZE (256 * KIB)

enum {
    MAX_SOUGHT_COLUMNS = 64,
};

static bool is_text_list(const char *path)
{
    return text_ends_with(path, ".txt") || text_ends_with(path, ".lst");
}

/* A model's predictions, a sample submission and a list of splits name images too, and give no
 * labels. */
bool csv_may_list_files(const char *path)
{
    return (is_named_as(&csv_format, path) || is_text_list(path)) &&
           !strcasestr(path_last_part(path), "submission") &&
           !name_has_word(path_stem(path),
                          WORDS("predictions", "preds", "results", "log", "partition"));
}

/* Rates how likely a column is to name files, from 0 (it does not) to 4. */
static int rate_column(const struct csv_preview *preview, size_t column,
                       const struct array_options *options)
{
    const char *name = column_name(preview, column);
    const enum content content = column_content(preview, column, 0);
    uint64_t index;
    if (options->data)
        return strcasecmp(name, options->data) == 0 ||
               (parse_count(options->data, &index) && index == column);
    if (content == CONTENT_FILE)
        return strcasestr(name, "mask") ? 3 : 4;
    if (is_path_name(name))
        return 3;
    const bool is_id = name_has_word(span_of_text(name), WORDS("id", "name", "uid")) ||
                       (column == 0 && preview->width <= 2);
    return label_hint(name) != NOT_A_LABEL ? 0 : is_id ? 2 : content == CONTENT_TEXT;
}

/* Returns the column with the highest rating of those that name a known file, or NO_COLUMN. */
static size_t choose_file_column(const struct csv_preview *preview,
                                 const struct array_options *options, const struct file_list *list)
{
    size_t best = NO_COLUMN;
    int best_rating = 0;
    for (size_t column = 0; column < min_u64(preview->width, MAX_SOUGHT_COLUMNS); column++) {
        const int rating = rate_column(preview, column, options);
        for (size_t row = 0; rating > best_rating && row < preview_count(preview); row++) {
            if (list->is_known_file(list->context, preview_cell(preview, row, column))) {
                best = column;
                best_rating = rating;
            }
        }
    }
    /* If none of the first files exists, the table still lists files, which are then missing. */
    for (size_t column = 0; best == NO_COLUMN && column < preview->width; column++) {
        if (preview->width <= 3 && column_content(preview, column, 0) == CONTENT_FILE &&
            !strstr(preview_cell(preview, 0, column), "://"))
            best = column;
    }
    return best;
}

static bool read_names(struct stream *stream, const struct csv_preview *preview,
                       struct file_list *list, struct error *err)
{
    struct framer framer = {stream, preview->dialect, .line = preview->body_line};
    struct splitter cells = {0};
    struct row row;
    struct damage damage;
    const uint8_t *bytes;
    stream_skip(stream, preview->body_start);
    for (enum framing_step step;
         (step = framer_next(&framer, &row, &bytes, &damage)) != FRAMED_END;) {
        /* A stray quote may have joined several rows, which the reader takes one by one. */
        if (step == FRAMED_ROW && row.lines > 1)
            framer_keep_first_line(&framer, &row);
        if (step == FRAMED_ROW && !row.is_blank && !row.is_unclosed &&
            splitter_read(&cells, &preview->dialect, bytes, &row) > list->column)
            strings_add(&list->names, splitter_cell(&cells, list->column));
    }
    const bool is_read =
        splitter_is_sound(&cells, err) && (!list->names.failed || fail_memory(err));
    splitter_free(&cells);
    return is_read;
}

/* True for a line such as "a.jpg -1 1 -1" or "a.jpg cat 0 10 63 58". */
static bool has_several_values(const struct csv_preview *preview)
{
    const char *label = preview_cell(preview, 0, 1);
    return preview->width > 2 || (strchr(label, ' ') && !label[strspn(label, "0123456789+-. ")]);
}

static bool describe_table(struct csv_preview *preview, const char *path,
                           const struct array_options *options, struct file_list *list)
{
    preview_find_header(preview);
    list->column = preview_count(preview) ? choose_file_column(preview, options, list) : NO_COLUMN;
    if (list->column == NO_COLUMN)
        return false;
    list->has_file_names = column_content(preview, list->column, 0) == CONTENT_FILE;
    list->has_labels = preview->width > 1;
    /* A text file is a table only if each line has a path and then a label. */
    if (is_text_list(path) && !(list->has_file_names && list->has_labels && list->column == 0 &&
                                column_content(preview, 1, 0) != CONTENT_FILE))
        return false;
    list->has_several_values = is_text_list(path) && !options->label && has_several_values(preview);
    struct buffer names = {0};
    for (size_t column = 0; column < preview->width; column++) {
        list->has_boxes |= is_box_name(column_name(preview, column));
        strings_add(&names, column_name(preview, column));
    }
    list->has_boxes &= !find_box_columns(&names, (size_t[BOX_COLUMNS]){0}, &(enum box_form){0});
    strings_free(&names);
    return true;
}

bool csv_list_files(const struct entry *table, const struct dataset *dataset,
                    struct file_list *list, struct error *err)
{
    struct stream *stream = stream_open(&table->place, dataset->cancelled);
    if (!stream)
        return !is_process_failure(errno) || fail_errno(err, "cannot open");
    const struct detection file = {.name = table->name, .compute = &(struct compute){0}};
    const struct probe_data head = peek_probe_data(stream, &file, PREVIEW_SIZE);
    struct csv_preview preview = {0};
    bool going = head.size == 0 || stream->before.damage.records ||
                 preview_read(&preview, span_of(head.head, head.size), head.is_whole,
                              &dataset->options->encoding, err);
    if (going && preview.width > 0 && describe_table(&preview, table->name, dataset->options, list))
        going = read_names(stream, &preview, list, err);
    going = going && stream_is_usable(stream, err);
    preview_free(&preview);
    stream_close(stream);
    return going;
}
