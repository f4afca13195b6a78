/* Writes records in a format other than shards: one file or a mirror, for each side of a split. */
#ifndef SRC_OUTPUT_FILE_SET_H
#define SRC_OUTPUT_FILE_SET_H

#include "src/dataset/shuffler.h"
#include "src/output/file_sink.h"
#include "src/output/plan.h"
#include "src/output/split_batch.h"

struct side_files {
    struct file_sink sink;
    struct input *current;  /* Whose file is open. */
    size_t current_listing; /* Where its files start there. */
    struct writer *writer;  /* NULL for bare records. */
    struct buffer shuffled; /* Bare records that wait to be compressed. */
};

/* Starts as zeros. */
struct file_set {
    const struct job *job;
    const struct plan *plan;
    const struct input_list *inputs;
    struct side_files *sides;
    size_t side_count;
    struct shuffler shuffler;
};

/* The caller then starts each side's sink. */
bool file_set_open(struct file_set *set, const struct job *job, const struct plan *plan,
                   const struct input_list *inputs, struct error *err);
bool file_set_add(struct file_set *set, struct input *input, struct cut cut, const uint8_t *bytes,
                  struct error *err);
/* Lets an input's format remark on what each side has got of it, once all of it is written. */
void file_set_check(const struct file_set *set, struct input *input);
/* Takes back what has been written of the latest input, in a mirror. */
bool file_set_discard(struct file_set *set, const struct input *input, struct error *err);
/* Adds the files of a mirror to `listing`. */
bool file_set_finish(struct file_set *set, struct buffer *listing, struct error *err);
void file_set_close(struct file_set *set);

#endif
