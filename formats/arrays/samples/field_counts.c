#include "formats/arrays/samples/field_counts.h"

static bool has_value(const struct item *item)
{
    return item && item->cell.bytes;
}

static bool have_one_kind(const struct item *a, const struct item *b)
{
    return has_value(a) && a->form == b->form && a->dtype == b->dtype;
}

bool have_one_shape(const struct item *a, const struct item *b)
{
    if (!have_one_kind(a, b))
        return false;
    const struct shape own = item_shape(a);
    const struct shape other = item_shape(b);
    return shape_equal(&own, &other);
}

void count_fields(struct field_counts *field_counts, size_t voters)
{
    /* Boyer and Moore's vote finds the majority if there is one. The kind comes first. */
    for (int of_shape = 0; of_shape < 2; of_shape++) {
        for (size_t i = 0, lead = 0; i < voters; i++) {
            const struct item *item = field_counts->items[i];
            if (of_shape ? !have_one_kind(item, field_counts->usual) : !has_value(item))
                continue;
            field_counts->usual = lead ? field_counts->usual : item;
            lead = (of_shape ? have_one_shape : have_one_kind)(item, field_counts->usual)
                       ? lead + 1
                       : lead - 1;
        }
    }
    for (size_t i = 0; i < voters; i++) {
        const struct item *item = field_counts->items[i];
        field_counts->mentions += item != NULL;
        field_counts->values += has_value(item);
        field_counts->of_kind += have_one_kind(item, field_counts->usual);
        field_counts->of_shape += have_one_shape(item, field_counts->usual);
        field_counts->images += has_value(item) && item->may_be_image;
    }
}
