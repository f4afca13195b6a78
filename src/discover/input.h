/* An input is one file, pipe, archive member, shard folder or folder of images to be read. */
#ifndef SRC_DISCOVER_INPUT_H
#define SRC_DISCOVER_INPUT_H

#include <sys/stat.h>

#include "base/json.h"
#include "formats/io/spool.h"
#include "formats/reader.h"
#include "formats/registry.h"
#include "src/discover/description.h"
#include "src/job/job.h"

#define STANDARD_INPUT "-"

/* A hash of a file's first decompressed bytes, taken when it was first opened. */
struct first_bytes {
    size_t size;
    uint64_t hash;
};

struct input {
    const char *argument; /* The job's argument that led to this input. */
    char *path;           /* The path on disk. */
    char *member;         /* Its name in the archive or below the folder, or NULL. */
    char *name;           /* Its relative path in a mirror. */
    struct place place;
    const struct catalog *archive; /* The archive that holds it, or NULL. */
    const char *entry_name;        /* Its name in that archive. */
    /* Its entry in a folder or an archive, or NULL. */
    const struct catalog *catalog;
    struct entry *entry;
    struct buffer companions;
    const struct memory_input *memory; /* Set if it is no file, but arrays in memory. */
    const struct bundle *bundle;
    const char *bundle_root; /* The bundle's root folder in a mirror. */
    bool is_shards;
    bool is_pipe;
    bool stays_open;   /* A writer still needs its reader after the last batch. */
    bool is_companion; /* It is read together with another input, as labels are. */
    bool expects_data; /* It gets a finding if it turns out not to be data. */
    bool seems_data;   /* Its name or its bytes suggest that it is data. */
    dev_t device;
    ino_t inode;
    uint64_t size;
    struct file_version version; /* As it was listed. Zero unless it is a file on disk. */
    struct first_bytes first_bytes;
    uint64_t serial;     /* Its number among the unskipped inputs, for --resume. */
    uint64_t start, end; /* The bytes that this --part reads. 0 means no bound. */

    /* Opening the input sets one of these three. */
    const struct format *format;
    struct damage *damage;
    bool skipped;
    bool is_guessed; /* It has not been opened yet, and `format` is only what it starts like. */

    struct stream *peeked;          /* A pipe that detection has already opened. */
    struct spool spool;             /* A copy of a pipe's bytes, for a second pass. */
    struct damage *spooling_damage; /* What cut that copy short, or NULL. */

    field_set fields;
    bool has_inferred_schema; /* As in struct reader. */
    struct reader *reader;
    struct bomb_guard bomb_guard;
    struct buffer notices;
    uint64_t records, games, bad, written;
    double score_scale; /* What --fit-scores has found, or 0. */
};

/* What a --part run knows about the whole dataset. */
struct partition {
    bool is_taken;        /* The list now holds only this part's inputs. */
    struct buffer others; /* The remaining inputs, which those may point into. */
    uint64_t first_input, all_inputs;
    json_t *fingerprint;
    void *prescan[FAMILY_COUNT];
    bool prescan_names_classes;
};

static inline bool job_is_part(const struct job *job)
{
    return job->options->part_count > 0 && job->command & DATASET_COMMANDS;
}

struct input_list {
    struct buffer items;
    uint64_t left_out;                      /* Counts the files in folders that are not items. */
    struct annotated_set *annotated_sets;   /* The first of a list, or NULL. */
    struct buffer catalogs;                 /* Pointers to struct catalog. */
    struct spool spool;                     /* Holds unpacked archives. */
    struct nested_archives nested_archives; /* Counts within the latest top-level archive. */
    struct buffer notices;                  /* The notes that discovery made. */
    struct description description;
    struct partition partition;
};

static inline size_t input_count(const struct input_list *list)
{
    return BUFFER_COUNT(&list->items, struct input);
}

static inline struct input *input_at(const struct input_list *list, size_t index)
{
    return &BUFFER_ITEMS(&list->items, struct input)[index];
}

static inline bool input_is_stdin(const struct input *input)
{
    return strcmp(input->path, STANDARD_INPUT) == 0;
}

static inline bool input_has_many_files(const struct input *input)
{
    return input->bundle || input->companions.size > 0;
}

/* True if the path alone does not identify the input, so that its member must be named too. */
static inline bool input_is_inside_path(const struct input *input)
{
    return input->member && (input->archive || input->bundle);
}

struct input_title {
    char text[MESSAGE_SIZE];
};

/* Returns the input's name for use in messages. */
struct input_title input_title(const struct input *input);

static inline const char *display_path(const char *path)
{
    return strcmp(path, STANDARD_INPUT) == 0 ? "standard input" : path;
}

/* Does nothing if the input is open, damaged or skipped. Fails only if the job must stop. */
bool input_open(struct input *input, const struct job *job, struct error *err);
void input_close(struct input *input);
bool input_refuse_as_bomb(const struct input *input, struct error *err);
bool input_set_damage(struct input *input, const struct damage *damage, struct error *err);

/* These call the reader, and put the input's name in its errors. An input that could not be opened
 * yields one batch, which has the damage and no records. */
bool input_claim(struct input *input, const struct job *job, struct batch *batch,
                 struct error *err);
/* Must follow each input_claim that allows speculation. It may wait for the batches before. */
bool input_cut(struct input *input, struct batch *batch, struct error *err);
bool input_fetch(struct input *input, struct batch *batch, struct error *err);

/* Detects the formats of all inputs in parallel, before any record is read. */
bool inputs_identify(struct input_list *list, struct job *job);
/* Fails if no input even seems to be data. The formats must have been detected. */
bool inputs_hold_data(struct input_list *list, const struct job *job, struct error *err);
bool inputs_can_be_reread(const struct input_list *list);
void input_free(struct input *input);
void inputs_free(struct input_list *list);

/* changes.c notices inputs that have changed since they were listed. */

enum input_change {
    INPUT_UNCHANGED,
    INPUT_GROWN, /* The file is larger, and its first bytes are the same. */
    INPUT_REWRITTEN,
};

/* An input that is not a single file on disk always counts as unchanged. */
enum input_change input_change(const struct input *input, const struct job *job);
bool entry_is_unchanged(const struct entry *entry, struct error *err);
bool refuse_changed(const char *path, struct error *err);

/* Fails if an archive, a paired file or a shard folder has changed. With `every_file`, it fails if
 * any file that was read has changed or grown. Use that when one pass relies on another. */
bool inputs_confirm_unchanged(const struct input_list *list, bool every_file, struct error *err);

#endif
