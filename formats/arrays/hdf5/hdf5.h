/* The format `hdf5`. Its datasets become the arrays of a column reader, as those of an npz do. */
#ifndef FORMATS_ARRAYS_HDF5_HDF5_H
#define FORMATS_ARRAYS_HDF5_HDF5_H

#include "formats/arrays/hdf5/stored.h"
#include "formats/arrays/npy/reader.h"
#include "formats/writer.h"

/* A column reader's `priv`. */
struct hdf5_input {
    struct hdf5_file file;
    bool is_one_record; /* The whole file is one sample. */
};

/* The store of an array. */
struct hdf5_store {
    struct array_store base;
    struct stored_dataset *dataset;
    bool is_one_record;
    /* Instead of one dataset, an array may be made of many that each hold an image file. */
    struct stored_dataset **images;
};

/* arrays.c: adds the file's datasets to the reader, and groups them. */
bool form_hdf5_groups(struct column_reader *reader, struct hdf5_input *input, struct damage *damage,
                      struct error *err);

/* recognition.c guesses how a file is laid out. */
/* True if the dataset's bytes are one image file. */
bool holds_one_image(struct stored_dataset *dataset);
/* True if its values of variable length, or of a fixed size, are image files. */
bool holds_images(struct stored_dataset *dataset);
bool looks_like_one_sample(const struct hdf5_file *file);
/* Returns a dataset if the file has a numbered group for each episode or sample, or else NULL. */
const struct stored_dataset *find_episodes(const struct hdf5_file *file);

/* storage.c: reports what was never written or is slow to load, and sets where each array ends.
 * It sets `damage` if the file claims far more than it holds. */
void judge_storage(struct column_reader *reader, const struct hdf5_file *file,
                   struct damage *damage);

/* writer.c */
void pack_row_numbers(const struct table *table, const struct selection *selection,
                      struct buffer *out);
struct writer *open_hdf5_writer(struct sink *sink);

#endif
