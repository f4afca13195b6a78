/* One file, pipe or shard folder to be read. */
#ifndef SRC_ENGINE_INPUT_H
#define SRC_ENGINE_INPUT_H

#include <sys/stat.h>

#include "formats/reader.h"
#include "src/job.h"

#define STANDARD_INPUT "-"

struct input {
    char *path;
    char *name; /* Relative to the folder it was found in, or else the path's last part. */
    bool in_folder;
    bool is_shards;
    bool is_pipe;
    bool expects_data; /* If it is not data, that is a finding. */
    bool seems_data;   /* By its name or its bytes. */
    dev_t device;
    ino_t inode;
    uint64_t size;

    /* Opening settles one of these three. */
    const struct format *format;
    struct damage *damage;
    bool skipped;

    field_set fields;
    struct reader *reader;
    uint64_t records, bad, written;
};

struct input_list {
    struct buffer items;
    uint64_t left_out; /* Files in folders that are not among the items. */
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

/* What findings give as its member, or NULL. */
static inline const char *input_member(const struct input *input)
{
    return input->in_folder ? input->name : NULL;
}

/* A path as messages give it. */
static inline const char *path_for_people(const char *path)
{
    return strcmp(path, STANDARD_INPUT) == 0 ? "standard input" : path;
}

/* Does nothing if it is open, damaged or skipped. Fails only if the job cannot go on. */
bool input_open(struct input *input, const struct job *job, struct error *err);
void input_close(struct input *input);
bool input_set_damage(struct input *input, const struct damage *damage, struct error *err);

/* The reader's calls, with the path in their errors. Damage comes as one batch of no records. */
bool input_claim(struct input *input, struct batch *batch, struct error *err);
bool input_fetch(struct input *input, struct batch *batch, struct error *err);

/* Learns every input's format ahead of reading, in parallel. */
bool inputs_identify(struct input_list *list, struct job *job);
/* Once they are identified: fails if nothing among them even seems to be data. */
bool inputs_hold_data(const struct input_list *list, const struct job *job, struct error *err);
void inputs_free(struct input_list *list);

#endif
