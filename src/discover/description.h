/* What discovery has understood about the files of a dataset, and which of them nobody reads. */
#ifndef SRC_DISCOVER_DESCRIPTION_H
#define SRC_DISCOVER_DESCRIPTION_H

#include "formats/common/saved_state.h"
#include "formats/io/catalog.h"
#include "formats/io/dataset_layouts.h"
#include "formats/io/file_types.h"

#define UNREAD_LABELS "labels" /* The kind of the files that seem to hold labels. */

struct input_list;
struct job;

/* The files of one kind that are not read. */
struct file_group {
    char *kind;
    uint64_t files, bytes;
    struct buffer examples; /* The paths of the first few, as strings. */
    char *meaning;          /* Completes "this is ..." for the first example. */
    bool is_data;           /* They hold records or labels for certain. */
};

/* Starts as zeros. */
struct description {
    unsigned layouts;     /* Has a bit for each dataset_layout. */
    bool is_complete;     /* The files that are not read have been counted. */
    struct buffer unread; /* An array of struct file_group, the largest first. */
    struct buffer copied; /* The same, for the parts of the data that are only copied. */
};

extern const struct coding as_description;

static inline size_t file_group_count(const struct buffer *groups)
{
    return BUFFER_COUNT(groups, struct file_group);
}

static inline struct file_group *file_group_at(const struct buffer *groups, size_t index)
{
    return &BUFFER_ITEMS(groups, struct file_group)[index];
}

/* Counts the files that are not read, and adds the findings of `unread-data` to the list's
 * notices. The inputs' formats must be known. Returns false without memory. */
bool description_complete(struct input_list *list, const struct job *job);
void description_free(struct description *description);

/* left_out.c says what a file is that no format and no layout reads. `by_bytes` is the type that
 * its first bytes show, or NULL. */
const struct file_type *classify_left_out(const struct catalog *catalog, const struct entry *entry,
                                          const struct file_type *by_bytes);
/* The type of images that no layout reads. A few of them are taken for plots. */
extern const struct file_type stray_image_type;
/* These tell from a file's own name that it is probably no training data. */
bool is_format_of_weights(const char *path);
bool is_named_as_weights(const char *path);
/* PyTorch's examples name their checkpoints .pth.tar, and those are no archives of data. */
bool is_named_as_checkpoint(const char *path);
bool is_named_as_log(const char *path);

#endif
