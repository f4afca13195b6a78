/* Writes any format but shards, as one file or one mirror for each side of --split. */
#ifndef SRC_OUTPUT_FILE_SET_H
#define SRC_OUTPUT_FILE_SET_H

#include "src/dataset/shuffler.h"
#include "src/output/file_sink.h"
#include "src/output/plan.h"

struct side_files {
    struct file_sink sink;
    struct input *current;      /* The input whose output file is open. */
    size_t current_listing;     /* Where its files start in the sink's listing. */
    struct writer *writer;      /* NULL if the format is just a run of records. */
    struct buffer uncompressed; /* These records wait for a task to compress them. */
};

/* Start with a zeroed struct. */
struct file_set {
    const struct job *job;
    const struct plan *plan;
    const struct input_list *inputs;
    struct side_files *sides;
    size_t side_count;
    struct shuffler shuffler;
    struct task_queue members;
};

/* The caller must then start each side's sink. */
bool file_set_open(struct file_set *set, const struct job *job, const struct plan *plan,
                   const struct input_list *inputs, struct error *err);
bool file_set_add(struct file_set *set, struct input *input, struct segment segment,
                  const uint8_t *bytes, struct error *err);
/* Adds bytes for a task to compress. There must be one side, whose format has no writer. Drain
 * `members` before the next input. */
bool file_set_compress(struct file_set *set, struct input *input, struct span bytes,
                       bool ends_member, struct error *err);
/* Once an input is written, lets its format check the copy on each side and add notices. */
void file_set_check(const struct file_set *set, struct input *input);
/* Removes the latest input's files from a mirror. */
bool file_set_discard(struct file_set *set, const struct input *input, struct error *err);
/* Adds the files of a mirror to `listing`. */
bool file_set_finish(struct file_set *set, struct buffer *listing, struct error *err);
void file_set_close(struct file_set *set);

#endif
