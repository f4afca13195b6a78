#include "base/text.h"
#include "formats/arrays/csv/manifest.h"
#include "formats/arrays/csv/names.h"
#include "formats/arrays/csv/reader.h"
#include "formats/arrays/csv/tables.h"
#include "formats/arrays/csv/writer.h"
#include "formats/arrays/family.h"
#include "formats/common/file_names.h"
#include "formats/io/unsupported_type.h"

#define TEXT_LOOK (4 * KIB)

enum {
    /* Random bytes have one control character in ten. */
    SPARSEST_CONTROLS = 32,
};

static bool is_another_kind_of_file(const struct glimpse *glimpse)
{
    const size_t size = min_u64(glimpse->size, TEXT_LOOK);
    const char *lookalike = other_lookalike(glimpse->head, size);
    return (lookalike && !text_starts_with(lookalike, "text")) ||
           container_lookalike(glimpse->head, size);
}

static bool is_plain_text(const struct glimpse *glimpse)
{
    const struct text_bytes text = {glimpse->head, min_u64(glimpse->size, TEXT_LOOK)};
    size_t at;
    const struct text_encoding encoding = encoding_of_text(text, NULL, &at);
    size_t controls = 0;
    for (; at + unit_size(&encoding) <= text.size; at += unit_size(&encoding)) {
        const uint32_t unit = unit_at(&encoding, text.bytes + at);
        controls += unit < ' ' && (unit < '\t' || unit > '\r');
    }
    return controls * SPARSEST_CONTROLS <= text.size / unit_size(&encoding) &&
           !is_another_kind_of_file(glimpse);
}

/* Asks a question of the table that the glimpse starts. */
static bool ask(const struct glimpse *glimpse, bool (*question)(const struct table_sample *sample))
{
    struct table_sample sample = {0};
    struct error ignored;
    const bool is_table = sample_read(&sample, (struct text_bytes){glimpse->head, glimpse->size},
                                      glimpse->is_whole, NULL, &ignored) &&
                          sample.width > 0;
    if (is_table)
        sample_find_header(&sample);
    const bool answer = is_table && question(&sample);
    sample_free(&sample);
    return answer;
}

static bool is_clearly_a_table(const struct table_sample *sample)
{
    if (sample->width < 2 || sample_count(sample) + sample->has_header < 2 ||
        4 * sample->misfits > sample_count(sample))
        return false;
    /* Arrays in JSON have commas and numbers too. */
    const char first = *sample_cell(sample, 0, 0);
    if (first == '{' || first == '[' || (sample->dialect.delimiter == ' ' && sample->width < 3))
        return false;
    for (size_t column = 0; column < sample->width; column++) {
        const enum content content = column_content(sample, column, 0);
        if (content != CONTENT_BLANK && content != CONTENT_TEXT)
            return true;
    }
    return false;
}

static enum match recognise(const struct glimpse *glimpse)
{
    const struct format *named = format_of_file_name(glimpse->name);
    /* A log beside other data is not expected to be data, whatever its name. */
    if (!glimpse->expects_data || (named && named != &csv_format))
        return MATCH_NONE;
    /* The reader either has an --encoding for zero bytes, or asks for one. */
    if (!is_plain_text(glimpse))
        return named && has_scattered_zeros((struct text_bytes){glimpse->head, glimpse->size}) &&
                       !is_another_kind_of_file(glimpse)
                   ? MATCH_WEAK
                   : MATCH_NONE;
    return named ? MATCH_SURE : ask(glimpse, is_clearly_a_table) ? MATCH_WEAK : MATCH_NONE;
}

static bool lists_files(const struct glimpse *glimpse)
{
    /* Kaggle's sample of a submission lists the test images, and says nothing about the rest. */
    return !strcasestr(glimpse->name, "submission") && is_plain_text(glimpse) &&
           ask(glimpse, sample_lists_images);
}

const struct format csv_format = {
    .name = "csv",
    .summary = "a table of pixels or features, or a list of image files",
    .extensions = (const char *const[]){".csv", ".tsv", NULL},
    .family = &array_family,
    .traits = {.is_text = true, .is_incidental = true},
    .probe = recognise,
    .layout = {.lists_files = lists_files},
    .open = csv_reader_open,
    .records = &array_record_ops,
    .write = &(const struct write_ops){.open_writer = csv_writer_open},
    .detail = &(const struct array_format){.kin = "csv", .pack = pack_csv_rows},
};
