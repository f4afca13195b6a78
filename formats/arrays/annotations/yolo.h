/* YOLO: each image has a text file with a row for each object, and a YAML file names the splits and
 * the classes. The rules are those of Ultralytics. */
#ifndef FORMATS_ARRAYS_ANNOTATIONS_YOLO_H
#define FORMATS_ARRAYS_ANNOTATIONS_YOLO_H

#include "formats/arrays/annotations/annotated_set.h"

enum {
    YOLO_BOX_NUMBERS = 5, /* A class, a centre and a size. */
    YOLO_SPLITS = 3,
};

/* It is the `priv` of a set. */
struct yolo_task {
    size_t keypoints, keypoint_numbers; /* Both are 0 unless the rows are poses. */
    bool has_boxes;                     /* Most of the files that were probed have plain boxes. */
};

struct yolo_path {
    const char *text;
    struct span stored; /* Where the file spells it. */
};

/* What data.yaml or Darknet's obj.data says. All text is in the catalog's arena. */
struct yolo_config {
    struct entry *entry;
    struct span text;
    struct yolo_path root;             /* The value of `path`. */
    struct buffer splits[YOLO_SPLITS]; /* The yolo_paths of train, val and test. */
    struct class_list classes;
    struct yolo_task task;
    struct buffer notices; /* These count only if the file turns out to describe labels. */
    bool is_darknet;
    const char *names_file; /* Darknet's list of classes, or NULL. */
};

extern const char *const yolo_split_keys[YOLO_SPLITS];

struct finder;

/* yolo_config.c: returns false for a file that is no such description. Free `config` anyway. */
bool read_yolo_config(struct finder *finder, struct entry *entry, struct yolo_config *config);
void yolo_config_free(struct yolo_config *config);

/* yolo_rows.c */
bool read_yolo_objects(const struct annotated_record *record, const struct source *source,
                       struct error *err);
/* Returns how many numbers the first row of a text has, or 0 if it is no row of YOLO labels. */
size_t count_first_row(const char *text);

/* yolo_layout.c: appends the path of an image's label file. */
void print_label_path(struct buffer *out, const char *image);

/* yolo_writer.c */
extern const struct set_writing yolo_converting;
/* Appends a text in YAML's double quotes. */
void print_yaml_text(struct buffer *out, const char *text);
bool write_yolo_config(struct sink *sink, const struct folder_summary *summary, struct error *err);

#endif
