/* An input's first byte chooses a variant of the target, by its low half, and what is done with it.
 * The rest is the file. A broken promise aborts. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "base/buffer.h"
#include "include/shardvet.h"

struct variant;

struct trial {
    const struct variant *variant;
    unsigned mode; /* From 0 to 15. */
    struct buffer bytes;
};

struct variant {
    const char *target;
    void (*run)(const struct trial *trial);
    const char *name;   /* Of its file, or of the stored folder that it changes. */
    const char *format; /* Or NULL, to have it detected. */
    /* Mends checksums, which would otherwise stop every mutation at the door. Optional. */
    void (*seal)(struct buffer *bytes);
};

/* Moves into a new folder, which is removed at exit. Returns false if there is no such target. */
bool fuzz_choose(const char *target);
void fuzz_one(const uint8_t *data, size_t size);

void try_data(const struct trial *trial);
void try_annotations(const struct trial *trial);
void try_manifest(const struct trial *trial);
void try_baseline(const struct trial *trial);
void try_part(const struct trial *trial);
void try_config(const struct trial *trial);
void try_answers(const struct trial *trial);
void try_resume(const struct trial *trial);

void seal_tfrecord(struct buffer *bytes);
void seal_tar(struct buffer *bytes);
void seal_zip(struct buffer *bytes);
void seal_png(struct buffer *bytes);
void seal_part(struct buffer *bytes);
void seal_resume_log(struct buffer *bytes);

/* Empties the working folder. */
void clear_folder(void);

#endif
