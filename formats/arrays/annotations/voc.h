/* Pascal VOC: each image has an XML file, and lists in ImageSets name the images of each split. */
#ifndef FORMATS_ARRAYS_ANNOTATIONS_VOC_H
#define FORMATS_ARRAYS_ANNOTATIONS_VOC_H

#include "formats/arrays/annotations/annotated_set.h"

/* voc_objects.c */
bool read_voc_objects(const struct annotated_record *record, const struct source *source,
                      struct error *err);

/* voc_writer.c */
extern const struct set_writing voc_converting;

#endif
