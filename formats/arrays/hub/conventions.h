/* What Parquet, Arrow and JSON Lines share once a row has become a sample. */
#ifndef FORMATS_ARRAYS_HUB_CONVENTIONS_H
#define FORMATS_ARRAYS_HUB_CONVENTIONS_H

#include "formats/arrays/samples/inferred_schema.h"

/* boxes.c: true for a field such as objects.bbox, and for the classes beside it. */
bool is_name_of_boxes(struct span name);
bool is_name_of_box_classes(struct span name, struct span boxes);
/* Replaces an image's boxes and their classes by the fields that shards have, in which a box is its
 * corners in pixels. */
void read_box_lists(struct sample *sample, const struct conventions *conventions);
/* Chooses the form of the boxes that fits the most images. */
void choose_hub_conventions(const struct item_counts *counts, const struct array_options *options,
                            struct conventions *conventions);

#endif
