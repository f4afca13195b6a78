/* Notices inputs that have changed since they were listed. */
#ifndef SRC_DISCOVER_CHANGES_H
#define SRC_DISCOVER_CHANGES_H

#include "src/discover/input.h"

enum input_change {
    INPUT_UNCHANGED,
    INPUT_GROWN, /* The file is larger, and its first bytes are the same. */
    INPUT_REWRITTEN,
};

/* An input that is not a single file on disk always counts as unchanged. */
enum input_change input_change(const struct input *input, const struct job *job);
bool refuse_changed(const char *path, struct error *err);

/* Fails if an archive, a paired file or a shard folder has changed. With `every_file`, it fails if
 * any file that was read has changed or grown. Use that when one pass relies on another. */
bool inputs_confirm_unchanged(const struct input_list *list, bool every_file, struct error *err);

#endif
