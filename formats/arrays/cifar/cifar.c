/* The binary editions of CIFAR-10 and CIFAR-100. A record is one label, or a coarse and a fine one,
 * and then three planes of 32x32 pixels. */

#include <stdlib.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/family.h"
#include "formats/arrays/schema/role_names.h"
#include "formats/common/file_names.h"
#include "formats/common/fixed_reader.h"
#include "formats/io/unsupported_type.h"
#include "formats/writer.h"

#define GROUPING_SAMPLE_SIZE (8 * MIB)
#define MAX_NAMES_FILE (64 * KIB)

extern const struct format cifar10_format, cifar100_format;

enum {
    SIDE = 32,
    PIXELS = 3 * SIDE * SIDE,
    COARSE_CLASSES = 20,
    FINE_CLASSES = 100,
    MIN_EVIDENCE_RECORDS = 4,
    /* So many labels in range are no chance. Fewer will do if the file's size fits too. */
    EVIDENT_RECORDS = 64,
    EVIDENT_RECORDS_IF_SIZE_FITS = 16,
    NO_GROUP = UINT8_MAX,
};

struct cifar_reader {
    struct reader base;
    struct reader *records;
    const struct dataset *dataset;
    struct schema schema; /* The labels in their order, and then the pixels. */
    struct split_name split;
    uint8_t groups[FINE_CLASSES]; /* The coarse label of each fine one. */
};

static size_t label_count(const struct format *format)
{
    return format->record_size - PIXELS;
}

static unsigned classes_of(const struct format *format, size_t label)
{
    return label_count(format) == 1 ? 10 : label == 0 ? COARSE_CLASSES : FINE_CLASSES;
}

/* Returns the fraction of records, counted from byte `skip`, whose labels are in range. */
static double fraction_in_range(const struct format *format, const struct probe_data *data,
                                size_t skip)
{
    size_t fitting = 0;
    size_t count = 0;
    for (size_t at = skip; at + 2 <= data->size; at += format->record_size, count++)
        fitting +=
            data->head[at] < classes_of(format, 0) &&
            data->head[at + label_count(format) - 1] < classes_of(format, label_count(format) - 1);
    return count ? (double)fitting / (double)count : 0;
}

/* Tells whether the label bytes are in range far more often than two bytes among the pixels. */
static bool labels_stand_out(const struct format *format, const struct probe_data *data)
{
    const double elsewhere = (fraction_in_range(format, data, SIDE * SIDE / 2 + SIDE / 2) +
                              fraction_in_range(format, data, PIXELS / 2 + 1)) /
                             2;
    return data->size >= MIN_EVIDENCE_RECORDS * format->record_size &&
           fraction_in_range(format, data, 0) - elsewhere >= 0.5;
}

static bool size_fits(const struct format *format, const struct probe_data *data)
{
    const uint64_t size = data->is_whole ? data->size : data->file_size;
    return size > 0 && size % format->record_size == 0;
}

/* CIFAR has no signature. So the label bytes must be in range more often than other bytes are, or
 * the file's size or name must fit. */
static double evidence_for(const struct format *format, const struct probe_data *data)
{
    const char *name = path_last_part(data->name);
    const bool is_named =
        format == &cifar10_format
            ? text_starts_with(name, "data_batch") || text_starts_with(name, "test_batch")
            : strcasestr(data->name, "cifar-100") || strcasestr(data->name, "cifar100");
    const double fraction = fraction_in_range(format, data, 0);
    const bool fits = size_fits(format, data);
    return (is_named && strstr(name, ".bin")) || labels_stand_out(format, data) ||
                   (fits && fraction >= 0.5)
               ? fraction + fits + 0.5 * is_named
               : 0;
}

static bool is_evident(const struct format *format, const struct probe_data *data)
{
    const size_t needed = size_fits(format, data) ? EVIDENT_RECORDS_IF_SIZE_FITS : EVIDENT_RECORDS;
    return data->size >= needed * format->record_size && file_name_is_vague(data->name) &&
           fraction_in_range(format, data, 0) >= 0.9 && labels_stand_out(format, data);
}

static enum probe_score probe_as(const struct format *format, const struct format *other,
                                 const struct probe_data *data)
{
    if (!data->expects_data || all_zero(data->head, data->size) ||
        other_unsupported_type(data->head, data->size))
        return PROBE_NONE;
    const double evidence = evidence_for(format, data);
    if (evidence <= 0 || evidence < evidence_for(other, data))
        return PROBE_NONE;
    return is_evident(format, data) ? PROBE_SURE : PROBE_WEAK;
}

static bool is_python_edition(const char *name, const uint8_t *head, size_t size)
{
    return starts_pickle(head, size) && (strstr(name, "_batch") || strstr(name, "cifar"));
}

static enum probe_score probe_10(const struct probe_data *data)
{
    return is_python_edition(data->name, data->head, data->size)
               ? PROBE_SURE
               : probe_as(&cifar10_format, &cifar100_format, data);
}

static enum probe_score probe_100(const struct probe_data *data)
{
    return probe_as(&cifar100_format, &cifar10_format, data);
}

/* Maps each fine label to the coarse label that it most often has in the first records. */
static void infer_groups(struct cifar_reader *reader, struct stream *stream)
{
    const size_t size = cifar100_format.record_size;
    uint16_t counts[FINE_CLASSES][COARSE_CLASSES] = {0};
    size_t agreeing = 0;
    size_t total = 0;
    stream_peek(stream, GROUPING_SAMPLE_SIZE);
    for (size_t at = 0; at + size <= stream->ahead.size; at += size) {
        const uint8_t coarse = stream->ahead.data[at];
        const uint8_t fine = stream->ahead.data[at + 1];
        if (coarse >= COARSE_CLASSES || fine >= FINE_CLASSES)
            continue;
        total++;
        if (++counts[fine][coarse] >
            (reader->groups[fine] == NO_GROUP
                 ? 0
                 : counts[fine][reader->groups[fine]] - (reader->groups[fine] == coarse))) {
            reader->groups[fine] = coarse;
            agreeing++;
        }
    }
    if (10 * agreeing >= 9 * total)
        return;
    memset(reader->groups, NO_GROUP, sizeof reader->groups);
    add_note(&reader->base.notices, "The coarse labels do not group the fine ones as "
                                    "CIFAR-100's do, so they were not compared with each other.");
}

/* Reads the class names from a file beside the records, if it exists and names every class. Only
 * shards store the names, so an unreadable file is an error only when writing shards. */
static bool read_names(const struct opening *opening, const char *file, size_t classes,
                       json_t **list, struct error *err)
{
    const char *own = opening->archive ? opening->member : opening->place.path;
    struct buffer path = {0};
    buffer_printf(&path, "%.*s%s", own ? (int)(path_last_part(own) - own) : 0, own ? own : "",
                  file);
    const struct entry *entry =
        opening->archive ? catalog_find(opening->archive, buffer_text(&path)) : NULL;
    const struct place place = entry ? entry->place : (struct place){.path = buffer_text(&path)};
    const bool may_exist =
        opening->archive ? entry && !entry->damage && entry->kind == ENTRY_FILE : own != NULL;
    struct stream *stream = may_exist ? stream_open(&place, opening->dataset->cancelled) : NULL;
    struct buffer names = {0};
    bool ok = true;
    if (stream && !stream->source.is_pipe) {
        stream_peek(stream, MAX_NAMES_FILE);
        const struct dataset *dataset = opening->dataset;
        struct error cause;
        ok = read_class_names(stream->ahead.data, stream->ahead.size, &dataset->options->encoding,
                              &names, &cause) ||
             bytes_are_ascii(stream->ahead.data, stream->ahead.size) ||
             dataset->purpose != PURPOSE_SHARDS || dataset->classes_are_named_by_option ||
             fail(err, "%s: %s", buffer_text(&path), cause.message);
    }
    *list = strings_count(&names) == classes ? json_from_strings(&names) : NULL;
    strings_free(&names);
    stream_close(stream);
    buffer_free(&path);
    return ok;
}

static bool build_schema(struct cifar_reader *reader, const struct opening *opening,
                         struct error *err)
{
    static const char *const names[][2] = {{"label", "batches.meta.txt"},
                                           {"coarse_label", "coarse_label_names.txt"},
                                           {"fine_label", "fine_label_names.txt"}};
    const size_t labels = label_count(opening->format);
    struct schema *schema = &reader->schema;
    for (size_t i = 0; i < labels; i++)
        schema_add(schema, names[labels == 1 ? 0 : 1 + (i > 0)][0], FORM_DENSE, DTYPE_U8);
    size_t label;
    if (!schema_choose_label(schema, opening->dataset->options, NULL, &label, err))
        return false;
    struct field *pixels = schema_add(schema, "image", FORM_DENSE, DTYPE_U8);
    if (!pixels)
        return fail_memory(err);
    pixels->role = ROLE_DATA;
    pixels->shape = (struct shape){3, {3, SIDE, SIDE}};
    if (label != NO_FIELD) {
        field_at(schema, label)->role = ROLE_LABEL;
        field_at(schema, label)->classes = classes_of(opening->format, label);
        if (!read_names(opening, names[labels == 1 ? 0 : 1 + (label > 0)][1],
                        classes_of(opening->format, label), &schema->class_names, err))
            return false;
    }
    schema_finish(schema, opening->dataset->options);
    return true;
}

static bool claim(struct reader *base, struct batch *batch, struct error *err)
{
    const struct cifar_reader *reader = (struct cifar_reader *)base;
    batch->wanted_size =
        table_capacity(reader->dataset, base->format->record_size) * base->format->record_size;
    return reader->records->claim(reader->records, batch, err);
}

/* Checks the label that is not trained on. The array family checks the other one. */
static void check_other_label(const struct cifar_reader *reader, struct table *table, size_t index,
                              const uint8_t *record)
{
    const size_t other = field_at(&reader->schema, 0)->role == ROLE_LABEL;
    const struct field *label = field_at(&reader->schema, other);
    const unsigned classes = classes_of(&cifar100_format, other);
    if (record[other] >= classes)
        table_fault(table, index, FAULT_LABEL_RANGE, "%s %d is outside 0..%u", label->name,
                    record[other], classes - 1);
    else if (record[0] < COARSE_CLASSES && record[1] < FINE_CLASSES &&
             reader->groups[record[1]] != NO_GROUP && reader->groups[record[1]] != record[0])
        table_fault(table, index, FAULT_LABEL_CONFLICT,
                    "fine label %d has the coarse label %d here, and %d in other records",
                    record[1], record[0], reader->groups[record[1]]);
}

static bool fetch(struct reader *base, struct batch *batch, struct error *err)
{
    const struct cifar_reader *reader = (struct cifar_reader *)base;
    const size_t size = base->format->record_size;
    if (!reader->records->fetch(reader->records, batch, err))
        return false;
    struct table *table =
        table_begin(batch, base->format, reader->dataset, &reader->schema, reader->split.text);
    if (!table || !table_set_count(table, batch->count))
        return fail_memory(err);
    for (size_t i = 0; i < field_count(&reader->schema); i++) {
        const size_t width = field_size(field_at(&reader->schema, i));
        uint8_t *values = arena_allocate(&table->arena, batch->count * width);
        if (!values)
            return fail_memory(err);
        copy_strided(values, width, batch->bytes + i, size, batch->count, width);
        table_column(table, i)->values = values;
    }
    for (size_t i = 0; base->format == &cifar100_format &&
                       !options_deny_label(reader->dataset->options) && i < batch->count;
         i++)
        check_other_label(reader, table, i, batch->bytes + i * size);
    return true;
}

static void close_reader(struct reader *base)
{
    struct cifar_reader *reader = (struct cifar_reader *)base;
    reader_close(reader->records);
    schema_free(&reader->schema);
    free(reader);
}

static bool open_cifar(const struct opening *opening, struct reader **opened, struct damage *damage,
                       struct error *err)
{
    const struct buffer *head = &opening->stream->ahead;
    if (is_python_edition(opening->name, head->data, head->size)) {
        damage_set(damage, RULE_PICKLE, 0,
                   "this is CIFAR's Python edition, a pickle, which is never loaded; download the "
                   "binary edition");
        return true;
    }
    struct cifar_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return fail_memory(err);
    reader->base = (struct reader){
        .format = opening->format, .claim = claim, .fetch = fetch, .close = close_reader};
    reader->dataset = opening->dataset;
    reader->split = split_named(opening->split);
    memset(reader->groups, NO_GROUP, sizeof reader->groups);
    if (opening->format == &cifar100_format)
        infer_groups(reader, opening->stream);
    const bool has_schema = build_schema(reader, opening, err);
    reader->base.prescan_is_brief = !prescan_needs_records(opening->dataset, &reader->schema);
    reader->records =
        has_schema ? fixed_reader_open(opening->stream, opening->format, opening->dataset->simd)
                   : NULL;
    *opened = reader->records ? &reader->base : NULL;
    if (!*opened)
        reader_close(&reader->base);
    return *opened || (has_schema && fail_memory(err));
}

const struct format cifar10_format = {
    .name = "cifar10",
    .summary = "CIFAR-10's binary batches",
    .extensions = (const char *const[]){".bin", NULL},
    .family = &array_family,
    .record_size = 1 + PIXELS,
    .probe = probe_10,
    .open = open_cifar,
    .records = &array_record_ops,
    .write = &(const struct write_ops){.open_writer = plain_writer_open},
    .priv = &(const struct array_format){.format_group = "cifar10", .is_preallocated = true},
};

const struct format cifar100_format = {
    .name = "cifar100",
    .summary = "CIFAR-100's binary files",
    .extensions = (const char *const[]){".bin", NULL},
    .family = &array_family,
    .record_size = 2 + PIXELS,
    .probe = probe_100,
    .open = open_cifar,
    .records = &array_record_ops,
    .write = &(const struct write_ops){.open_writer = plain_writer_open},
    .priv = &(const struct array_format){.format_group = "cifar100", .is_preallocated = true},
};
