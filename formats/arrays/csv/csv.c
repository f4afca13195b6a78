#include "formats/arrays/csv/csv.h"
#include "base/text.h"
#include "formats/arrays/csv/manifest.h"
#include "formats/arrays/csv/names.h"
#include "formats/arrays/family.h"
#include "formats/common/file_names.h"
#include "formats/io/unsupported_type.h"

#define TEXT_LOOK (4 * KIB)

enum {
    /* Random bytes have one control character in ten. */
    SPARSEST_CONTROLS = 32,
};

static bool is_another_kind_of_file(const struct probe_data *probe_data)
{
    const size_t size = min_u64(probe_data->size, TEXT_LOOK);
    const char *unsupported_type = other_unsupported_type(probe_data->head, size);
    return (unsupported_type && !text_starts_with(unsupported_type, "text")) ||
           container_unsupported_type(probe_data->head, size);
}

static bool is_plain_text(const struct probe_data *probe_data)
{
    const struct span text = span_of(probe_data->head, min_u64(probe_data->size, TEXT_LOOK));
    size_t at;
    const struct text_encoding encoding = encoding_of_text(text, NULL, &at);
    size_t controls = 0;
    for (; at + unit_size(&encoding) <= span_size(text); at += unit_size(&encoding)) {
        const uint32_t unit = unit_at(&encoding, text.at + at);
        controls += unit < ' ' && (unit < '\t' || unit > '\r');
    }
    return controls * SPARSEST_CONTROLS <= span_size(text) / unit_size(&encoding) &&
           !is_another_kind_of_file(probe_data);
}

/* Asks a question of the table that the glimpse starts. */
static bool ask(const struct probe_data *probe_data,
                bool (*question)(const struct csv_preview *preview))
{
    struct csv_preview preview = {0};
    struct error ignored;
    const bool is_csv = preview_read(&preview, span_of(probe_data->head, probe_data->size),
                                     probe_data->is_whole, NULL, &ignored) &&
                        preview.width > 0;
    if (is_csv)
        preview_find_header(&preview);
    const bool answer = is_csv && question(&preview);
    preview_free(&preview);
    return answer;
}

static bool is_clearly_csv(const struct csv_preview *preview)
{
    if (preview->width < 2 || preview_count(preview) + preview->has_header < 2 ||
        4 * preview->misfits > preview_count(preview))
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

static enum probe_score probe(const struct probe_data *probe_data)
{
    const struct format *named = format_of_file_name(probe_data->name);
    /* A log beside other data is not expected to be data, whatever its name. */
    if (!probe_data->expects_data || (named && named != &csv_format))
        return PROBE_NONE;
    /* The reader either has an --encoding for zero bytes, or asks for one. */
    if (!is_plain_text(probe_data))
        return named && has_scattered_zeros(span_of(probe_data->head, probe_data->size)) &&
                       !is_another_kind_of_file(probe_data)
                   ? PROBE_WEAK
                   : PROBE_NONE;
    return named ? PROBE_SURE : ask(probe_data, is_clearly_csv) ? PROBE_WEAK : PROBE_NONE;
}

static bool lists_files(const struct probe_data *probe_data)
{
    /* Kaggle's sample of a submission lists the test images, and says nothing about the rest. */
    return !strcasestr(probe_data->name, "submission") && is_plain_text(probe_data) &&
           ask(probe_data, preview_lists_images);
}

const struct format csv_format = {
    .name = "csv",
    .summary = "a table of pixels or features, or a list of image files",
    .extensions = (const char *const[]){".csv", ".tsv", NULL},
    .family = &array_family,
    .traits = {.is_text = true, .is_incidental = true},
    .probe = probe,
    .layout = {.lists_files = lists_files},
    .open = csv_reader_open,
    .records = &array_record_ops,
    .write = &(const struct write_ops){.open_writer = csv_writer_open},
    .priv = &(const struct array_format){.format_group = "csv", .pack = pack_csv_rows},
};
