#include "formats/arrays/annotations/set_writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/csv/locator.h"
#include "formats/codecs/image.h"
#include "formats/io/name_words.h"

/* The image, the mask, the name and the text follow this in turn. A batch starts with one that has
 * no `image`, so that the writer knows of a set whose records are all dropped. */
struct packed_image {
    const struct dataset *dataset;
    const struct annotated_set *set;
    const struct set_writing *writing;
    const struct annotated_image *image;
    size_t image_size, mask_size, name_size, text_size;
    double width, height;
};

static size_t pack_cell(const struct table *table, size_t index, enum role role, struct buffer *out)
{
    const size_t field = schema_find_role(&table->schema, role);
    const struct cell *cell = field == NO_FIELD ? NULL : &table_column(table, field)->cells[index];
    if (cell && cell->bytes)
        buffer_append(out, cell->bytes, cell->size);
    return cell && cell->bytes ? cell->size : 0;
}

/* The name of an image that was not found comes from the annotations, and may lead anywhere. */
static void print_converted_name(const struct annotated_record *record, struct buffer *out)
{
    const struct annotated_image *image = record->image;
    const char *name =
        image->name + (image->image || !record->set->has_images ? record->set->folder_size : 0);
    char path[PATH_MAX];
    if (!join_normalised("", name, true, path) || *path == '/' || *path == '.' || !*path)
        snprintf(path, sizeof path, "image_%zu%.20s", (size_t)(image - record->set->images),
                 (const char *)path_without_extension(name).end);
    const char *stated = record->list && record->list->image_name ? record->list->image_name : "";
    const char *extension =
        image->image || !image->file ? (const char *)path_without_extension(path).end
        : image_name_class(stated)   ? (const char *)path_without_extension(stated).end
                                     : ".jpg";
    buffer_printf(out, "%.*s%s", (int)span_size(path_without_extension(path)), path, extension);
}

void pack_annotated_images(const struct table *table, const struct selection *selection,
                           struct buffer *out)
{
    const bool converts = converts_formats(table->dataset);
    const struct annotation_format *format =
        annotation_format_of(converts ? table->dataset->target : table->format);
    const struct packed_image blank = {table->dataset, table->priv,
                                       converts ? format->converting : format->copying,
                                       .image = NULL};
    buffer_append(out, &blank, sizeof blank);
    for (size_t i = 0; i < table->count; i++) {
        if (!selection_keeps(selection, i))
            continue;
        const struct annotated_record record = annotated_record_of(table, i);
        struct packed_image packed = blank;
        const size_t start = out->size;
        buffer_extend(out, sizeof packed);
        packed.image = record.image;
        packed.width = record.list ? record.list->width : 0;
        packed.height = record.list ? record.list->height : 0;
        packed.image_size = pack_cell(table, i, ROLE_DATA, out);
        packed.mask_size = converts ? 0 : pack_cell(table, i, ROLE_MASK, out);
        const size_t name_start = out->size;
        if (converts)
            print_converted_name(&record, out);
        buffer_append(out, "", 1);
        packed.name_size = out->size - name_start;
        if (record.list)
            packed.writing->print(&record, out);
        packed.text_size = out->size - name_start - packed.name_size;
        if (!out->failed)
            memcpy(out->data + start, &packed, sizeof packed);
    }
}

void set_path(struct set_writer *writer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    writer->path.size = 0;
    buffer_vprintf(&writer->path, format, args);
    va_end(args);
}

/* Returns how often the writer's path has been counted before. */
static uint64_t count_path(struct set_writer *writer)
{
    json_t **names = &writer->sink->written_names;
    *names = *names ? *names : json_object();
    const uint64_t count = count_at(*names, buffer_text(&writer->path));
    writer->path.failed |= json_object_set_new_nocheck(*names, buffer_text(&writer->path),
                                                       json_from_count(count + 1)) != 0;
    return count;
}

void make_path_unique(struct set_writer *writer)
{
    for (uint64_t count; !writer->path.failed && (count = count_path(writer)) > 0;)
        buffer_printf(&writer->path, "_%" PRIu64, count + 1);
}

bool write_at_path(struct set_writer *writer, struct span bytes, struct error *err)
{
    struct sink *sink = writer->sink;
    const char *path = buffer_text(&writer->path);
    return (!(writer->path.failed || writer->text.failed) || fail_memory(err)) &&
           sink->begin(sink, path, true, err) && sink->write(sink, bytes.at, span_size(bytes), err);
}

/* Two sets may have the same file, which is then written once. */
static bool copy_file(struct set_writer *writer, const struct written_image *image,
                      const struct catalog *catalog, const struct entry *entry, struct span bytes,
                      struct error *err)
{
    if (!entry)
        return true;
    set_path(writer, "%s%s%s", catalog->mirror, *catalog->mirror ? "/" : "", entry->name);
    buffer_append(&writer->sink->kept_files,
                  &(struct kept_file){catalog, entry, "", true, image->image->is_line_kept},
                  sizeof(struct kept_file));
    return ((entry->is_shared || catalog != writer->set->own_catalog) && count_path(writer) > 0) ||
           write_at_path(writer, bytes, err);
}

bool copy_pictures(struct set_writer *writer, const struct written_image *image, struct error *err)
{
    return copy_file(writer, image, writer->set->catalog, image->image->image, image->bytes, err) &&
           copy_file(writer, image, writer->set->catalog, image->image->mask, image->mask, err);
}

static void print_without_dropped(const struct annotated_record *record, struct buffer *text)
{
    const struct object_list *list = record->list;
    struct span rest = list->text;
    for (size_t n = 0; n < list->count; n++) {
        const struct object *object = &list->items[n];
        if (!object->is_dropped)
            continue;
        buffer_append(text, rest.at, (size_t)(object->stored.at - rest.at));
        rest.at = object->stored.end;
    }
    buffer_append(text, rest.at, span_size(rest));
}

static bool copy_files(struct set_writer *writer, const struct written_image *image,
                       struct error *err)
{
    const struct annotated_set *set = writer->set;
    return copy_pictures(writer, image, err) &&
           copy_file(writer, image,
                     set->base.format == &voc_format ? set->own_catalog : set->catalog,
                     image->image->file, image->text, err);
}

const struct set_writing file_copying = {print_without_dropped, copy_files, NULL};

size_t written_class_count(const struct dataset *dataset, const struct annotated_set *set)
{
    return dataset->class_numbers ? strings_count(&dataset->class_names)
                                  : max_u64(max_u64(set->classes.count, dataset->options->classes),
                                            dataset->box_classes);
}

void print_class_name(struct buffer *out, const struct dataset *dataset,
                      const struct annotated_set *set, size_t number)
{
    if (dataset->class_numbers && number < strings_count(&dataset->class_names))
        print_as_utf8(out, strings_get(&dataset->class_names, number));
    else if (set->classes.names && number < set->classes.count)
        print_as_utf8(out, set->classes.names[number]);
    else
        buffer_printf(out, "%zu", number);
}

void print_decimal(struct buffer *out, double number, int decimals)
{
    const double largest = 1e11;
    char text[32], *at = text + sizeof text;
    double scaled = fmin(fabs(number), largest);
    for (int i = 0; i < decimals; i++)
        scaled *= 10;
    uint64_t digits = (uint64_t)(scaled + 0.5);
    const bool is_negative = number < 0 && digits > 0;
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
        if (place == decimals && place > 0)
            *--at = '.';
        *--at = (char)('0' + digits % 10);
    }
    if (is_negative)
        *--at = '-';
    buffer_append(out, at, (size_t)(text + sizeof text - at));
}

static struct span take_bytes(struct span *packed, size_t size)
{
    const uint8_t *start = packed->at;
    return span_of(start, span_skip(packed, size));
}

static bool add(struct writer *base, const struct reader *reader, const char *name,
                const struct buffer *packed, struct error *err)
{
    (void)reader, (void)name;
    struct set_writer *writer = (struct set_writer *)base;
    bool going = true;
    for (struct span rest = span_of(packed->data, packed->size); going && span_size(rest) > 0;) {
        struct packed_image header;
        memcpy(&header, take_bytes(&rest, sizeof header).at, sizeof header);
        writer->dataset = header.dataset;
        writer->set = header.set;
        writer->writing = header.writing;
        struct written_image image = {
            .image = header.image, .width = header.width, .height = header.height};
        image.bytes = take_bytes(&rest, header.image_size);
        image.mask = take_bytes(&rest, header.mask_size);
        const char *converted = (const char *)take_bytes(&rest, header.name_size).at;
        image.text = take_bytes(&rest, header.text_size);
        if (!header.image)
            continue;
        image.stem = path_without_extension(converted);
        image.extension = (const char *)image.stem.end;
        going = writer->writing->add(writer, &image, err);
        writer->image_count++;
    }
    return going;
}

static bool finish(struct writer *base, struct error *err)
{
    struct set_writer *writer = (struct set_writer *)base;
    return !writer->writing || !writer->writing->finish || writer->writing->finish(writer, err);
}

static void close_writer(struct writer *base)
{
    struct set_writer *writer = (struct set_writer *)base;
    buffer_free(&writer->path);
    buffer_free(&writer->text);
    buffer_free(&writer->kept_images);
    buffer_free(&writer->kept_objects);
    for (size_t i = 0; i < COUNT_OF(writer->spools); i++)
        spool_close(&writer->spools[i]);
    free(writer);
}

struct writer *open_set_writer(struct sink *sink)
{
    struct set_writer *writer = malloc(sizeof *writer);
    if (writer)
        *writer = (struct set_writer){
            .base = {.add = add, .finish = finish, .close = close_writer},
            .sink = sink,
            .spools = {{.folder = sink->scratch_folder}, {.folder = sink->scratch_folder}}};
    return writer ? &writer->base : NULL;
}
