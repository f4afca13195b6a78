/* Works out how the files of a folder or an archive are laid out. search.c tries each layout in
 * turn, and each layout is one file. A sample is a file that is one record: an image, or an array
 * in the layout `array-files`. */
#ifndef FORMATS_ARRAYS_LAYOUTS_SEARCH_H
#define FORMATS_ARRAYS_LAYOUTS_SEARCH_H

#include "formats/arrays/classes.h"
#include "formats/arrays/layouts/image_folder.h"
#include "formats/io/name_words.h"

enum {
    MAX_LAYOUT_DEPTH = 8, /* Folders that lie deeper say nothing about the layout. */
};

struct search {
    struct gathering *gathering;
    struct catalog *catalog;
    const struct array_options *options;
    bool *is_sample; /* One for each entry. */
    bool has_array_samples;
    struct masks *masks; /* NULL unless the samples have masks. */
    bool seeks_classes;
    /* A lack of memory sets `failed`. search_refuse() sets both. */
    bool failed, is_refused;
};

/* These return false if the job must stop. Every free image starts as a sample. */
bool search_begin(struct search *search, struct gathering *gathering);
bool search_end(struct search *search);
bool is_decodable_image(const char *name);

/* Ends the job, because the files can be read in two ways. The message gives the options. */
void search_refuse(struct search *search, const char *format, ...) PRINTF_LIKE(2);

static inline bool is_stated(const struct search *search, enum dataset_layout layout)
{
    return search->options->dataset_layouts & LAYOUT_BIT(layout);
}

/* True for a file that nothing has taken or described yet, and that the options do not leave out.
 */
bool is_free_file(const struct entry *entry);
/* Replaces `out` with up to `size` bytes from the start of a file, and returns them as a string. */
const char *read_start(struct search *search, const struct entry *entry, size_t size,
                       struct buffer *out);

/* Each of these returns false if the files are not laid out that way. */
bool find_masks(struct search *search);       /* masks.c */
bool find_tables(struct search *search);      /* tables.c */
bool find_array_files(struct search *search); /* array_files.c */

void masks_free(struct search *search);

/* sidecars.c describes the files that share a sample's name, and the lists of samples' names. */
void find_sidecars(struct search *search);
/* Returns the sample beside an entry that has the same name apart from the extension, or NULL. */
struct entry *sample_of_same_name(const struct search *search, size_t index);

/* folders.c views the flat list of a catalog as nested folders. A folder is a range of entries,
 * because a sorted catalog keeps its contents together. */
struct folder {
    /* Has `length` bytes with a final slash, and no terminator. The root has 0. */
    const char *path;
    size_t length;
    size_t name_start; /* Where the folder's own name begins in `path`. */
    size_t first, end;
    size_t samples;     /* Counts those at any depth, outside hidden folders. */
    size_t own_samples; /* Counts those directly inside. */
    bool is_seen;       /* The folder is a link to one that is listed elsewhere. */
};

struct folder folder_root(const struct search *search);
/* Appends the folders directly inside `folder`, even if an archive has no entries for them. */
void list_children(struct search *search, const struct folder *folder, struct buffer *children);
/* Like list_children, but leaves out those that are hidden or have no samples. */
void list_filled_children(struct search *search, const struct folder *folder,
                          struct buffer *children);
/* True for two folders whose samples have the same names, apart from their extensions. */
bool holds_pairs(const struct search *search, const struct buffer *folders);
/* Makes the files of a folder no samples. */
void leave_out_folder(struct search *search, const struct folder *folder);

static inline size_t folder_count(const struct buffer *folders)
{
    return BUFFER_COUNT(folders, struct folder);
}

static inline struct folder *folder_at(const struct buffer *folders, size_t index)
{
    return &BUFFER_ITEMS(folders, struct folder)[index];
}

static inline struct span folder_name(const struct folder *folder)
{
    return span_of(folder->path + folder->name_start,
                   folder->length ? folder->length - 1 - folder->name_start : 0);
}

/* Gives a folder's path to "%.*s". */
#define FOLDER_PATH(folder) (int)min_u64((folder)->length - 1, 200), (folder)->path

/* names.c reads the names that people give to the parts of a dataset. */
enum name_part {
    NAMES_IMAGES = 1,  /* images, JPEGImages, input */
    NAMES_MASKS = 2,   /* masks, labels, trainannot */
    NAMES_TARGETS = 4, /* gt, target: these may hold masks, or photos. */
    NAMES_EXTRAS = 8,  /* examples, plots */
    NAMES_SHARE = 16,  /* part, batch, fold */
    NAMES_OTHER = 32,  /* A word that names no part, and so may name a class. */
};

struct name_meaning {
    unsigned parts;
    enum split_rank split;
};

struct name_meaning meaning_of(struct span name);
/* Returns the split that the folders of a path name. The last such folder decides. */
enum split_rank split_of_folders(const char *path);
/* Appends the words of a name that name no part of a dataset, in lower case. */
void print_other_words(struct buffer *out, struct span name);
/* True for WordNet's names, such as n01440764, which ImageNet's classes have. */
bool is_wordnet_id(struct span name);

/* splits.c finds the splits, and makes an input of each. */
void leave_out_extras(struct search *search, bool has_other_data);
void add_splits(struct search *search);

/* class_folders.c tells whether the subfolders of a split are classes. It may refuse. */
bool has_class_folders(struct search *search, const struct folder *folder, const char *split);

/* bundle.c makes the input of one split. Its samples lie in `folder`, which is `named` or lies
 * below it. */
void add_bundle(struct search *search, const struct folder *named, const struct folder *folder,
                struct split_name split);
/* Moves a buffer's contents into the arena of the catalog. */
const void *move_to_arena(struct search *search, struct buffer *buffer);

/* array_files.c: describes a field from the headers of its .npy files. */
void describe_arrays(struct search *search, const struct buffer *entries, struct array_kind *kind);

/* mask_pairs.c finds each sample's mask by its name. */
struct masks {
    struct catalog *catalog;  /* The catalog that holds the masks. */
    struct buffer items;      /* An array of struct mask. */
    bool is_guessed;          /* No option says where they are, or how their names end. */
    enum split_rank split;    /* The split that the path of --masks names, if any. */
    struct entry **of_sample; /* For each entry of the samples' catalog: its mask, or NULL. */
};

struct mask {
    struct entry *entry;
    struct span name; /* Its path below the folder of --masks, without extension and suffix. */
};

/* Returns a name without its extension and `suffix`, which may be NULL or include the extension.
 * The result is empty if the name lacks the suffix. */
struct span without_suffix(const char *name, const char *suffix);
/* Fills `of_sample`, and returns the number of pairs. */
size_t pair_masks(struct search *search, struct masks *masks);

static inline size_t mask_count(const struct masks *masks)
{
    return BUFFER_COUNT(&masks->items, struct mask);
}

static inline struct mask *mask_at(const struct masks *masks, size_t index)
{
    return &BUFFER_ITEMS(&masks->items, struct mask)[index];
}

/* mask_looks.c decodes a few of the image files in a list of entries, and tells whether they have
 * few values in large areas, as masks do and photos do not. */
bool files_look_like_masks(struct search *search, const struct buffer *entries);
bool folder_looks_like_masks(struct search *search, const struct folder *folder);

static inline void entries_add(struct buffer *entries, const struct entry *entry)
{
    buffer_append(entries, (const void *)&entry, sizeof(void *));
}

static inline size_t entries_count(const struct buffer *entries)
{
    return BUFFER_COUNT(entries, void *);
}

static inline struct entry *entries_at(const struct buffer *entries, size_t index)
{
    return BUFFER_ITEMS(entries, struct entry *)[index];
}

/* Returns a step that visits at most `limit` of `count` items, spread over all of them. */
static inline size_t step_for(size_t count, size_t limit)
{
    return count / (limit + 1) + 1;
}

#endif
