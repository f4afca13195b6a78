#include "formats/arrays/csv/csv.h"
#include "base/text.h"
#include "formats/arrays/family.h"
#include "formats/common/file_names.h"
#include "formats/io/unsupported_type.h"

#define TEXT_SAMPLE_SIZE (4 * KIB)

enum {
    /* Text has at most one control character in this many. Random bytes have one in ten. */
    CHARACTERS_PER_CONTROL = 32,
};

static bool is_another_kind_of_file(const struct probe_data *data)
{
    const size_t size = min_u64(data->size, TEXT_SAMPLE_SIZE);
    const char *type = other_unsupported_type(data->head, size);
    return (type && !text_starts_with(type, "text")) ||
           container_unsupported_type(data->head, size);
}

static bool is_plain_text(const struct probe_data *data)
{
    const struct span text = span_of(data->head, min_u64(data->size, TEXT_SAMPLE_SIZE));
    size_t at;
    const struct text_encoding encoding = encoding_of_text(text, NULL, &at);
    size_t controls = 0;
    for (; at + unit_size(&encoding) <= span_size(text); at += unit_size(&encoding)) {
        const uint32_t unit = unit_at(&encoding, text.at + at);
        controls += unit < ' ' && (unit < '\t' || unit > '\r');
    }
    return controls * CHARACTERS_PER_CONTROL <= span_size(text) / unit_size(&encoding) &&
           !is_another_kind_of_file(data);
}

/* Parses the first rows of the probed bytes, and applies `test` to them. */
static bool test_first_rows(const struct probe_data *data,
                            bool (*test)(const struct csv_preview *preview))
{
    struct csv_preview preview = {0};
    struct error ignored;
    const bool is_csv =
        preview_read(&preview, span_of(data->head, data->size), data->is_whole, NULL, &ignored) &&
        preview.width > 0;
    if (is_csv)
        preview_find_header(&preview);
    const bool answer = is_csv && test(&preview);
    preview_free(&preview);
    return answer;
}

static bool is_clearly_csv(const struct csv_preview *preview)
{
    if (preview->dialect.is_path_list)
        return preview_lists_images(preview);
    if (preview->width < 2 || preview_count(preview) + preview->has_header < 2 ||
        4 * preview->wrong_width_rows > preview_count(preview))
        return false;
    /* Arrays in JSON have commas and numbers too. */
    const char first = *preview_cell(preview, 0, 0);
    if (first == '{' || first == '[' || (preview->dialect.delimiter == ' ' && preview->width < 3))
        return false;
    for (size_t column = 0; column < preview->width; column++) {
        const enum content content = column_content(preview, column, 0);
        if (content != CONTENT_BLANK && content != CONTENT_TEXT)
            return true;
    }
    return false;
}

static enum probe_score probe(const struct probe_data *data)
{
    const struct format *named = format_of_file_name(data->name);
    /* A log file beside other data is not taken for CSV, whatever its name. */
    if (!data->expects_data || (named && named != &csv_format))
        return PROBE_NONE;
    /* Text with many zero bytes is likely UTF-16. The reader asks for --encoding if it needs
     * one. */
    if (!is_plain_text(data))
        return named && has_scattered_zeros(span_of(data->head, data->size)) &&
                       !is_another_kind_of_file(data)
                   ? PROBE_WEAK
                   : PROBE_NONE;
    return named ? PROBE_SURE : test_first_rows(data, is_clearly_csv) ? PROBE_WEAK : PROBE_NONE;
}

const struct format csv_format = {
    .name = "csv",
    .summary = "a table of pixels or features, or a list of image files",
    .extensions = (const char *const[]){".csv", ".tsv", NULL},
    .family = &array_family,
    .traits = {.is_text = true, .is_incidental = true},
    .probe = probe,
    .open = csv_reader_open,
    .records = &array_record_ops,
    .write = &(const struct write_ops){.open_writer = csv_writer_open},
    .priv = &(const struct array_format){.format_group = "csv", .pack = pack_csv_rows},
};
