/* Decodes a .npy file that is one item of a sample. */
#ifndef FORMATS_ARRAYS_NPY_SAMPLE_ITEM_H
#define FORMATS_ARRAYS_NPY_SAMPLE_ITEM_H

#include "formats/arrays/samples/sample.h"

/* Replaces the item's bytes with the file's numbers, or calls refuse_item. */
void decode_npy(struct sample *sample, struct item *item);

#endif
