#include "formats/arrays/samples/inferred_schema.h"

static bool has_value(const struct item *item)
{
    return item && item->cell.bytes;
}

static bool have_same_kind(const struct item *a, const struct item *b)
{
    return has_value(a) && a->form == b->form && a->dtype == b->dtype;
}

bool have_same_shape(const struct item *a, const struct item *b)
{
    if (!have_same_kind(a, b))
        return false;
    const struct shape own = item_shape(a);
    const struct shape other = item_shape(b);
    return shape_equal(&own, &other);
}

void count_fields(struct field_counts *counts, size_t sample_count)
{
    /* Boyer and Moore's majority algorithm finds the usual kind, and then the usual shape. */
    for (int of_shape = 0; of_shape < 2; of_shape++) {
        for (size_t i = 0, lead = 0; i < sample_count; i++) {
            const struct item *item = counts->items[i];
            if (of_shape ? !have_same_kind(item, counts->usual) : !has_value(item))
                continue;
            counts->usual = lead ? counts->usual : item;
            lead = (of_shape ? have_same_shape : have_same_kind)(item, counts->usual) ? lead + 1
                                                                                      : lead - 1;
        }
    }
    for (size_t i = 0; i < sample_count; i++) {
        const struct item *item = counts->items[i];
        counts->mentions += item != NULL;
        counts->values += has_value(item);
        counts->of_kind += have_same_kind(item, counts->usual);
        counts->of_shape += have_same_shape(item, counts->usual);
        counts->images += has_value(item) && item->may_be_image;
    }
}
