/* One file, pipe, archive member or folder to be read. */
#ifndef SRC_DISCOVER_INPUT_H
#define SRC_DISCOVER_INPUT_H

#include <sys/stat.h>

#include "base/json.h"
#include "formats/io/spool.h"
#include "formats/reader.h"
#include "formats/registry.h"
#include "src/job/job.h"

#define STANDARD_INPUT "-"

/* A hash of what a file began with, once decompressed, when it was first opened. */
struct first_bytes {
    size_t size;
    uint64_t hash;
};

struct input {
    const char *argument; /* That led to it. */
    char *path;           /* On disk. */
    char *member;         /* Its name in the archive or below the folder, or NULL. */
    char *name;           /* As in a mirror. */
    struct place place;
    const struct catalog *archive; /* That holds it, or NULL; */
    const char *entry_name;        /* and its name there. */
    struct buffer companions;
    const struct bundle *bundle;
    const char *bundle_root; /* Where its catalog lies in a mirror. */
    bool is_shards;
    bool is_pipe;
    bool stays_open;   /* After its last batch, for a writer that still needs its reader. */
    bool is_companion; /* Another input reads it. */
    bool expects_data; /* If it is not data, that is a finding. */
    bool seems_data;   /* By its name or its bytes. */
    dev_t device;
    ino_t inode;
    uint64_t size;
    struct file_version version; /* When it was listed. All zeros unless it is a file on disk. */
    struct first_bytes first_bytes;
    uint64_t serial;     /* For a trail: its number among the inputs that are not skipped. */
    uint64_t start, end; /* The cuts between which a part reads it; each is 0 for none. */

    /* Opening settles one of these three. */
    const struct format *format;
    struct damage *damage;
    bool skipped;

    struct stream *peeked;          /* A pipe that has been looked into. */
    struct spool spool;             /* Holds a pipe's bytes for a second pass, */
    struct damage *spooling_damage; /* up to this, or NULL. */

    field_set fields;
    bool is_voted; /* As in struct reader. */
    struct reader *reader;
    struct bomb_guard bomb_guard; /* Of its stream. */
    struct buffer scoped_findings;
    uint64_t records, games, bad, written;
};

/* What a part knows of the whole run. */
struct partition {
    bool is_taken;        /* The list's items are then the part's own, */
    struct buffer others; /* and these the rest, into which they may point. */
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
    uint64_t left_out;                      /* Files in folders that are not among the items. */
    struct buffer catalogs;                 /* Pointers. */
    struct spool spool;                     /* For archives. */
    struct nested_archives nested_archives; /* Of the latest archive that lies in no other. */
    struct buffer scoped_findings;          /* The survey's notes. */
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

/* Whether it takes the member too to tell it from other inputs. */
static inline bool input_is_inside_path(const struct input *input)
{
    return input->member && (input->archive || input->bundle);
}

struct input_title {
    char text[MESSAGE_SIZE];
};

/* As messages give it. */
struct input_title input_title(const struct input *input);

/* A path as messages give it. */
static inline const char *path_for_people(const char *path)
{
    return strcmp(path, STANDARD_INPUT) == 0 ? "standard input" : path;
}

/* Does nothing if it is open, damaged or skipped. Fails only if the job cannot go on. */
bool input_open(struct input *input, const struct job *job, struct error *err);
void input_close(struct input *input);
bool input_refuse_as_bomb(const struct input *input, struct error *err);
bool input_set_damage(struct input *input, const struct damage *damage, struct error *err);

/* The reader's calls, with the path in their errors. Damage comes as one batch of no records. */
bool input_claim(struct input *input, const struct job *job, struct batch *batch,
                 struct error *err);
bool input_fetch(struct input *input, struct batch *batch, struct error *err);

/* Learns every input's format ahead of reading, in parallel. */
bool inputs_identify(struct input_list *list, struct job *job);
/* Once they are identified: fails if nothing among them even seems to be data. */
bool inputs_hold_data(const struct input_list *list, const struct job *job, struct error *err);
bool inputs_can_be_reread(const struct input_list *list);
void input_free(struct input *input);
void inputs_free(struct input_list *list);

#endif
