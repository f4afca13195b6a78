/* `clean` copies a COCO file as it is, less the dropped images and annotations. */
#include <errno.h>

#include "base/files.h"
#include "formats/arrays/annotations/coco.h"
#include "formats/arrays/annotations/set_writer.h"

#define COPY_STEP MIB

struct copier {
    struct set_writer *writer;
    const struct source *source;
    uint64_t start; /* The writer's `text` holds the file's bytes from here on. */
    uint64_t next;  /* All before this has been copied or left out. */
    struct error *err;
};

/* The text has a byte for each of the image's annotations, which says whether it is kept. */
static void print_kept(const struct annotated_record *record, struct buffer *text)
{
    for (size_t i = 0; i < record->list->count; i++)
        buffer_append(text, &(bool){!record->list->items[i].is_dropped}, sizeof(bool));
}

static bool *flags_of(struct buffer *flags, size_t count)
{
    if (flags->size == 0 && buffer_extend(flags, count + 1))
        memset(flags->data, 0, flags->size);
    return flags->failed ? NULL : BUFFER_ITEMS(flags, bool);
}

static bool add(struct set_writer *writer, const struct written_image *image, struct error *err)
{
    const struct coco_index *index = writer->set->priv;
    bool *images = index ? flags_of(&writer->kept_images, index->image_count) : NULL;
    bool *objects = index ? flags_of(&writer->kept_objects, index->annotation_count) : NULL;
    if (images && objects) {
        images[image->image->number] = true;
        size_t place = 0;
        for (uint32_t i = index->images[image->image->number].first_annotation; i != NO_ANNOTATION;
             i = index->annotations[i].next)
            objects[i] = !writer->set->has_objects || span_byte(image->text, place++);
    }
    return copy_pictures(writer, image, err);
}

static bool copy_up_to(struct copier *copier, uint64_t end)
{
    struct buffer *window = &copier->writer->text;
    struct sink *sink = copier->writer->sink;
    while (copier->next < end) {
        if (copier->next >= copier->start + window->size) {
            const size_t size = min_u64(COPY_STEP, copier->source->size - copier->next);
            if (!buffer_reuse(window, size))
                return fail_memory(copier->err);
            window->size = read_at(copier->source->fd, window->data, size,
                                   copier->source->start + copier->next);
            copier->start = copier->next;
            if (window->size < size || size == 0)
                return fail(copier->err, "%s cannot be read again",
                            copier->writer->set->base.folder);
        }
        const size_t size = min_u64(end, copier->start + window->size) - copier->next;
        if (!sink->write(sink, window->data + (copier->next - copier->start), size, copier->err))
            return false;
        copier->next += size;
    }
    return true;
}

static struct coco_element element_at(const struct coco_index *index, bool is_image, size_t place)
{
    return is_image ? index->images[place].element
                    : (struct coco_element){index->annotations[place].offset,
                                            index->annotations[place].size};
}

static bool copy_array(struct copier *copier, bool has_images)
{
    struct set_writer *writer = copier->writer;
    const struct coco_index *index = writer->set->priv;
    const size_t count = has_images ? index->image_count : index->annotation_count;
    const bool *is_kept =
        flags_of(has_images ? &writer->kept_images : &writer->kept_objects, count);
    bool going = (is_kept || fail_memory(copier->err)) &&
                 (count == 0 || copy_up_to(copier, element_at(index, has_images, 0).offset));
    for (size_t i = 0, kept = 0; going && i < count; i++) {
        const struct coco_element element = element_at(index, has_images, i);
        copier->next = element.offset;
        going = !is_kept[i] ||
                ((kept++ == 0 || writer->sink->write(writer->sink, ",", 1, copier->err)) &&
                 copy_up_to(copier, element.offset + element.size));
        copier->next = element.offset + element.size;
    }
    return going;
}

static bool finish(struct set_writer *writer, struct error *err)
{
    const struct annotated_set *set = writer->set;
    const struct coco_index *index = set->priv;
    if (!index)
        return true;
    struct stream *stream = stream_open(&set->source, writer->dataset->cancelled);
    if (!stream)
        return fail_errno(err, "%s cannot be read again", set->base.folder);
    struct copier copier = {writer, &stream->source, 0, index->start, err};
    const bool images_come_first = index->annotation_count == 0 ||
                                   index->images[0].element.offset < index->annotations[0].offset;
    const char *top = set->own_catalog->mirror;
    writer->text.size = 0;
    set_path(writer, "%s%s%s", top, *top ? "/" : "", set->base.folder);
    const bool is_copied =
        write_at_path(writer, span_of_text(""), err) && copy_array(&copier, images_come_first) &&
        copy_array(&copier, !images_come_first) && copy_up_to(&copier, set->source.size);
    stream_close(stream);
    return is_copied;
}

const struct set_writing coco_copying = {print_kept, add, finish};
