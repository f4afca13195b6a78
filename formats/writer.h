/* Writes the files of a format that needs more than its records one after another. */
#ifndef FORMATS_WRITER_H
#define FORMATS_WRITER_H

#include "formats/reader.h"

/* The file of a record that has been kept. */
struct kept_file {
    const struct catalog *catalog;
    const struct entry *entry;
    const char *folder; /* The output has this between the catalog's mirror and the entry's name. */
    bool is_written; /* Otherwise the file itself must be copied too, and not only its sidecars. */
    bool *is_line_kept; /* The flag of the list's line that names the record, or NULL. */
};

/* Where a writer's files go. */
struct sink {
    bool is_folder;
    struct buffer kept_files; /* A writer to a folder appends a struct kept_file for each. */
    json_t *written_names; /* Writers may count names here, to keep them apart. It may be NULL. */
    json_t *written_rows;  /* Writers of Parquet and Arrow add each file's rows. It may be NULL. */
    const char *scratch_folder;
    const char *name; /* The name of the whole output. */
    /* Ends the previous file and starts one. `name` is relative, and is ignored if the output is
     * one file. If `compresses` is set, the sink compresses as the name says; otherwise the caller
     * does. */
    bool (*begin)(struct sink *sink, const char *name, bool compresses, struct error *err);
    bool (*write)(struct sink *sink, const void *bytes, size_t size, struct error *err);
    bool (*make_folder)(struct sink *sink, const char *name, struct error *err);

    /* These two need a current file that is not compressed. */
    /* Makes the next write start at `offset`, which may lie beyond the end. */
    bool (*seek)(struct sink *sink, uint64_t offset, struct error *err);
    /* Starts the current file, whose name is `name`, again. The caller gets a descriptor from
     * which it can read the old content, and must close it. A failure gives -1. */
    bool (*take_back)(struct sink *sink, const char *name, int *fd, struct error *err);
};

/* Notes how many rows a finished file has. */
static inline bool note_written_rows(struct sink *sink, const char *name, uint64_t rows,
                                     struct error *err)
{
    sink->written_rows = sink->written_rows ? sink->written_rows : json_object();
    return json_object_set_new_nocheck(sink->written_rows, name, json_from_count(rows)) == 0 ||
           fail_memory(err);
}

/* This is a byte_sink whose context is a `struct sink`. */
static inline bool write_to_sink(void *sink, const void *bytes, size_t size, struct error *err)
{
    return ((struct sink *)sink)->write(sink, bytes, size, err);
}

/* Returns the compression that a file of this name gets, or NULL. */
static inline const struct codec *sink_codec(const struct sink *sink, const char *name)
{
    name = sink->is_folder ? name : sink->name;
    return codec_of_name(name) ? codec_of_name(name) : codec_of_tar_name(name);
}

struct folder_summary {
    const struct dataset *dataset;
    const struct annotated_set *annotated_sets;
    const struct buffer *sides; /* The subfolders that --split has made, as strings. */
};

/* One writer serves one input, or all inputs that go into the same file. */
struct writer {
    /* Takes what the family's `convert` made of one batch. `name` is the input's. */
    bool (*add)(struct writer *writer, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err);
    bool (*finish)(struct writer *writer, struct error *err); /* Optional. */
    void (*close)(struct writer *writer);
};

/* Writes the first reader's `preamble`, the records, and then the format's `final_zeros`. */
struct writer *plain_writer_open(struct sink *sink);

#endif
