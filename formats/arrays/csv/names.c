#include "formats/arrays/csv/columns.h"

#include <inttypes.h>

#include "base/text.h"

#define ZERO_SAMPLE_SIZE (4 * KIB)

enum {
    /* Random bytes have one zero in 256, and a hole in a file is a single run of zeros. */
    MAX_BYTES_PER_ZERO_RUN = 16,
    MIN_ZERO_RUNS = 3,
};

bool has_scattered_zeros(struct span head)
{
    const size_t size = min_u64(span_size(head), ZERO_SAMPLE_SIZE);
    size_t runs = 0;
    for (size_t at = 1; at < size; at++)
        runs += head.at[at - 1] && !head.at[at];
    return runs >= MIN_ZERO_RUNS && runs * MAX_BYTES_PER_ZERO_RUN >= size;
}

static bool is_ascii(const char *text)
{
    return bytes_are_ascii((const uint8_t *)text, strlen(text));
}

bool needs_encoding(const struct columns *columns, const char *text)
{
    if (encoding_is_named(&columns->dialect.encoding) || is_ascii(text))
        return false;
    /* A short name can be valid by chance: the GBK for "cat" is also the UTF-8 for an accented e.
     */
    return columns->non_utf8_line || !text_is_utf8(text);
}

bool may_match_once_decoded(const struct columns *columns, const char *name)
{
    return columns->has_header && columns->non_utf8_line && !is_ascii(name);
}

bool refuse_undecoded(const struct columns *columns, uint64_t line, const char *text,
                      const char *purpose, struct error *err)
{
    return fail(err,
                "line %" PRIu64 ": \"%.100s\" cannot be %s, as line %" PRIu64
                " is not UTF-8; " NAME_THE_ENCODING,
                line, text, purpose, text_is_utf8(text) ? columns->non_utf8_line : line);
}

static bool name_can_be_stored(const struct columns *columns, size_t column, struct error *err)
{
    const char *name = name_of(columns, column);
    return !needs_encoding(columns, name) ||
           refuse_undecoded(columns, columns->header_line, name, "stored as a column's name", err);
}

bool column_names_can_be_stored(const struct columns *columns, struct error *err)
{
    for (size_t i = 0; columns->schema.columns && i < feature_count(columns); i++) {
        if (!name_can_be_stored(columns, feature_at(columns, i), err))
            return false;
    }
    for (enum part part = 0; part < PARTS; part++) {
        if (part != PART_SPLIT && columns->field_of_part[part] != NO_FIELD &&
            !name_can_be_stored(columns, columns->of_part[part], err))
            return false;
    }
    return true;
}
