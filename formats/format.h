/* A format is one way to store a family's records. Each is one `struct format`, which registry.c
 * lists. */
#ifndef FORMATS_FORMAT_H
#define FORMATS_FORMAT_H

#include <stdlib.h>

#include "formats/family.h"

struct bundle;
struct damage;
struct folder_summary;
struct gathering;
struct opening;
struct sink;
struct pair_key;
struct reader;
struct stream;
struct writer;

/* The start of a file, once decompressed. */
struct probe_data {
    const char *name;
    const uint8_t *head;
    size_t size;
    bool is_whole;      /* The head is the whole file. */
    uint64_t file_size; /* 0 where it is not known. */
    bool expects_data;  /* The file was asked for, or is named like data. */
    bool is_last_look;  /* No format has been sure of the file. */
};

/* How sure a format is that a file is its own. The highest score wins, and of equal ones the format
 * that the registry lists first. */
enum probe_score {
    PROBE_NONE = 0,
    PROBE_WEAK = 25, /* It counts only if the file holds no bare records either. */
    PROBE_SURE = 100,
};

struct severity_override {
    enum rule rule;
    enum severity severity;
};

/* Makes a format's `severities` from pairs such as {RULE_PADDING, SEVERITY_ERROR}. */
#define SEVERITIES_OF(...)                                                                         \
    {                                                                                              \
        __VA_ARGS__,                                                                               \
        {                                                                                          \
            NO_RULE, SEVERITY_OFF                                                                  \
        }                                                                                          \
    }

/* A request to check one batch, and to add its good records to the statistics. */
struct check_request {
    struct compute *compute;
    const struct format *source;
    struct records records;
    fault_set *faults;   /* Gets one entry for each record. */
    fault_set uncounted; /* A record with one of these faults stays out of the statistics. */
    void *stats;
    struct buffer *notices; /* Its `failed` also reports any other lack of memory. */
    const struct game_filters *filters;
    const struct format *target; /* NULL when nothing is written. */
    field_set fields;            /* The fields that the input has. */
    /* NULL, or each record's DATASET_FAULTS, which it gets before it is counted. */
    const fault_set *presets;
    bool is_recount;      /* The records have been checked, and only statistics are wanted. */
    bool will_be_decoded; /* The records will be decoded, even if there is no target. */
    /* Lets the check filter out the rest of a game that has lost a record. It starts as zeros, and
     * sees an input's batches in turn. NULL unless `game-sequence` is an error in the output. */
    void *game_cutter;
    /* Optional. A check on the GPU may point this to a list of the places where `faults` changes.
     */
    const struct gpu_marks **marks;
};

static inline fault_set preset_of(const struct check_request *request, size_t index)
{
    return request->presets ? request->presets[index] : 0;
}

/* Where a record lies, beyond its number. */
struct location {
    const char *member; /* The file or archive member that is the record, or NULL. */
    uint64_t offset;
    uint64_t game;      /* From 0. It counts only if there is a `ply`. */
    uint64_t ply, line; /* From 1, or 0 for none. */
};

/* What can be done with records that have been read. Related formats share one of these. */
struct record_ops {
    void (*check)(const struct check_request *request);
    /* Says why the record has `fault`, which is a single bit. */
    void (*describe)(const struct format *format, const struct records *records, size_t index,
                     fault_set fault, struct buffer *out);
    /* Gives the record's values by name. The text under "picture" is printed as it is. */
    json_t *(*show)(const struct format *format, const struct records *records, size_t index);

    /* The rest are optional. */
    /* Replaces `show` for the HTML page. It may append a PNG, and add to the page's `example`. */
    json_t *(*show_example)(const struct records *records, size_t index, struct buffer *png,
                            json_t **example);
    /* Appends the name of a picture's class number `which`. Returns false if it has no more. */
    bool (*print_class)(const struct records *records, size_t index, size_t which,
                        struct buffer *out);
    /* Adds what it knows of where `fault` lies, or of where the record lies if that is 0. */
    void (*locate)(const struct records *records, size_t index, fault_set fault,
                   struct location *place);
    /* Gives the faults that a record has only because another has them. They get no finding. */
    fault_set (*inherited_faults)(const struct records *records, size_t index);
    /* Appends a record as it is stored, if `records` holds it in another form. */
    void (*copy)(const struct records *records, size_t index, struct buffer *out);
    /* Returns where the input has the records, if `bytes` are exactly what it stores for all of
     * them, and otherwise NO_OFFSET. Only records that lack `bytes` of their own need this. */
    uint64_t (*find_stored)(const struct records *records, const struct buffer *bytes);
    /* Fills in the family's samples. The sample of an undecodable record is meaningless. */
    void (*decode)(const struct compute *compute, const struct records *records, size_t first,
                   size_t count, void *samples);
};

/* How many of a file's first records decode in a format of bare records. Records hardly ever decode
 * by chance, but another format's bytes line up with ours now and then, so one proves little. */
struct decoded_count {
    size_t is_checked;
    size_t decoded;
    bool first_decodes, last_decodes;
    bool neighbours_decode;
    uint64_t points; /* Each record adds its size, weighed by how much of it is right. */
};

/* Adds the next record. One that does not decode has no points. */
static inline void decoded_count_add(struct decoded_count *decoded_count, uint64_t points)
{
    const bool decodes = points > 0;
    decoded_count->first_decodes |= decodes && decoded_count->is_checked == 0;
    decoded_count->neighbours_decode |= decodes && decoded_count->last_decodes;
    decoded_count->last_decodes = decodes;
    decoded_count->is_checked++;
    decoded_count->decoded += decodes;
    decoded_count->points += points;
}

/* For records of a fixed size with no header or signature. Such a file is recognised by its
 * records, can be read on after bytes were lost, and can be cut among the parts of a job. */
struct bare_record_ops {
    struct decoded_count (*count_decodable)(const struct format *format, struct compute *compute,
                                            const uint8_t *head, size_t size);
    /* Finds at least the undecodable records. */
    void (*find_faults)(const struct format *format, struct compute *compute,
                        const uint8_t *records, size_t count, fault_set *faults);
    bool (*is_sound)(const struct format *format, const uint8_t *record);
    /* Optional. Calls gpu_begin_records with the format's kernel. */
    void (*begin_on_gpu)(const struct format *format, struct gpu_queue *queue, size_t count);
};

enum {
    MAX_FINAL_ZEROS = 1024,
};

/* Every member is optional. With none, the kept records are written one after another. */
struct write_ops {
    /* For files that hold more than their records. */
    struct writer *(*open_writer)(struct sink *sink);
    /* Writes a file about all that `convert` has written into a folder. */
    bool (*describe_folder)(struct sink *sink, const struct folder_summary *summary,
                            struct error *err);
    /* Stands for this format when other data is converted to it; see arrays/convert/export.h. */
    const struct format *export;
    /* Appends the family's samples, none of which is unwritable. */
    void (*encode)(const struct compute *compute, const void *samples, size_t count,
                   struct buffer *out);
    /* Replaces `encode` when the records come from a file of this same format. */
    void (*rewrite)(const struct selection *selection, struct buffer *out);
    fault_set unwritable;     /* A sample with one of these faults cannot be encoded. */
    field_set needed_fields;  /* A source must have these fields to be converted to this format. */
    field_set uniform_fields; /* A file has each of these in all of its records, or in none. */
    size_t game_cutter_size;  /* See check_request. It is 0 unless `game-sequence` applies. */
    size_t final_zeros;       /* A file ends with so many zero bytes. */
};

/* How a format's files are found in a folder. Every member is optional. */
struct layout_ops {
    /* Scores a file's name, for a format that has no extension of its own. */
    enum probe_score (*probe_name)(const char *name);
    /* Tells whether an unrecognised file is an empty or damaged one of this format. */
    bool (*is_ruined_file)(const struct stream *stream, const char *name);
    /* Tells whether a file with this format's extension is another program's, and so is no data. */
    bool (*is_unrelated_file)(const struct probe_data *probe_data);
    /* Makes inputs of many files from a folder's files. Returns false if the job must stop. */
    bool (*gather)(struct gathering *gathering);
    /* Adds findings about what `clean` has written of such an input to one side of the output.
     * `writer` is NULL if nothing went there, and `side` is empty without --split. */
    void (*check_copy)(const struct bundle *bundle, const struct writer *writer, const char *side,
                       struct buffer *notices);
    /* Tells whether a file of this name is read in step with others, as labels are with images. */
    bool (*pair)(const char *name, const struct dataset *dataset, struct pair_key *key);
};

struct format_traits {
    bool is_text;
    bool is_archive;          /* Its files are tars or zips. */
    bool may_look_compressed; /* A file may begin like a compressed one, so probe it first. */
    bool is_incidental;       /* Logs and notes have this format too. */
    bool is_self_play; /* It holds self-play data under names that do not say so, such as X.gz. */
    bool has_known_schema; /* Its arrays hold the positions of a game. */
    bool is_of_games;      /* It is read and written through a `struct game_format`. */
    bool has_game_lengths; /* A game's length is known when its positions are checked. */
    bool needs_every_ply;  /* A game cannot be written with some of its positions left out. */
    bool keeps_games;     /* --dedupe, --shuffle and --split treat each of its games as one unit. */
    bool has_objects;     /* It is a folder of images and boxes, and converts to the others. */
    bool is_export;       /* One writer takes all inputs, and divides them among its files. */
    bool has_late_schema; /* The roles of its fields are not known until records are read. */
    bool lacks_own_bytes; /* A record is no run of bytes, so --rejects has nothing to write. */
};

struct format {
    const char *name;
    const char *summary;
    const char *const *extensions; /* Ends with NULL. */
    const struct family *family;
    struct format_traits traits;
    size_t record_size; /* 0 if it varies. The reader then says where each record starts. */
    field_set fields;

    /* Scores the start of a file. A format of bare records has `bare` instead. */
    enum probe_score (*probe)(const struct probe_data *probe_data);
    const struct bare_record_ops *bare;
    struct layout_ops layout;
    /* Sets either `reader` or `damage`, and returns false only if the job cannot go on. It may be
     * NULL if a file holds nothing but records of `record_size`. */
    bool (*open)(const struct opening *opening, struct reader **reader, struct damage *damage,
                 struct error *err);

    const struct record_ops *records;
    const struct write_ops *write;              /* NULL if the format cannot be written. */
    const struct severity_override *severities; /* Replace the rules' defaults, or NULL. */
    const void *priv;                           /* Only the family's own code reads this. */
};

#endif
