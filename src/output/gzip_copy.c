#include "src/output/gzip_copy.h"

#include <libdeflate.h>

#include "formats/io/members.h"

struct sending {
    struct file_set *set;
    struct input *input;
    const size_t *size; /* This points to the size of the batch that is being read again. */
    size_t sent;
};

bool gzip_copy_suits(const struct file_set *set, const struct input *input)
{
    const struct job *job = set->job;
    const struct encoding encoding = plan_encoding(set->plan, input);
    return job->command == COMMAND_CLEAN && !output_is_split_up(&job->options->whole) &&
           !job->options->skips_existing && !job_is_part(job) && encoding.codec == &gzip_codec &&
           encoding.target == input->format && !encoding.target->write->open_writer &&
           input->reader && input->reader->stream && input->reader->stream->members;
}

void gzip_copy_begin(struct gzip_copy *copy, const struct stream *stream)
{
    copy->noted = excerpt_begin(stream, 0);
    copy->is_possible = copy->noted.exists;
}

void gzip_copy_after_claim(struct gzip_copy *copy, const struct stream *stream, bool is_last)
{
    /* Only a gzip file of one member can be copied. */
    if (members_first_size(stream->members) != UINT64_MAX)
        copy->is_possible = false;
    if (is_last) {
        copy->original = original_of(stream);
        copy->input_size = stream->offset;
    }
}

static uint64_t find_stored(const struct batch *batch, const struct format *format,
                            const struct buffer *plain)
{
    const struct records records = batch_records(batch, format);
    if (format->records->find_stored)
        return format->records->find_stored(&records, plain);
    const bool is_same = batch->offset != NO_OFFSET && plain->size > 0 &&
                         plain->size == record_start(&records, records.count) &&
                         memcmp(plain->data, records.bytes, plain->size) == 0;
    return is_same ? batch->offset : NO_OFFSET;
}

struct unchanged_batch gzip_copy_examine(struct gzip_copy *copy, const struct batch *batch,
                                         const struct format *format, const struct buffer *plain)
{
    const uint64_t offset = copy->is_possible ? find_stored(batch, format, plain) : NO_OFFSET;
    if (offset != NO_OFFSET)
        return (struct unchanged_batch){true, offset,
                                        libdeflate_crc32(0, plain->data, plain->size)};
    copy->is_possible = false;
    return (struct unchanged_batch){0};
}

static bool compress_again(void *context, const void *bytes, size_t size, struct error *err)
{
    struct sending *sending = context;
    for (size_t done = 0, step; done < size; done += step) {
        step = min_u64(size - done, *sending->size - sending->sent);
        sending->sent += step;
        const bool ends_member = sending->sent == *sending->size;
        if (!file_set_compress(sending->set, sending->input,
                               span_of((const uint8_t *)bytes + done, step), ends_member, err))
            return false;
        sending->size += ends_member;
        sending->sent = ends_member ? 0 : sending->sent;
    }
    return true;
}

static bool write_noted(struct gzip_copy *copy, struct file_set *set, struct input *input,
                        struct error *err)
{
    struct sending sending = {set, input, BUFFER_ITEMS(&copy->sizes, size_t), 0};
    const struct excerpt noted = copy->noted;
    copy->is_possible = false;
    copy->noted = (struct excerpt){0};
    return noted.size == 0 ||
           excerpt_send(&noted, input_title(input).text, compress_again, &sending, err);
}

bool gzip_copy_add(struct gzip_copy *copy, struct file_set *set, struct input *input,
                   struct unchanged_batch unchanged, const struct buffer *output, struct error *err)
{
    if (unchanged.exists && copy->noted.exists && unchanged.offset == copy->noted.size) {
        excerpt_extend(&copy->noted, output->size, unchanged.crc);
        buffer_append(&copy->sizes, &output->size, sizeof output->size);
        return !copy->sizes.failed || fail_memory(err);
    }
    return write_noted(copy, set, input, err) &&
           (unchanged.exists
                ? file_set_compress(set, input, span_of(output->data, output->size), true, err)
                : file_set_add(set, input, (struct segment){.size = output->size}, output->data,
                               err));
}

bool gzip_copy_finish(struct gzip_copy *copy, struct file_set *set, struct input *input,
                      struct error *err)
{
    if (!copy->original.exists || copy->noted.size == 0 || copy->noted.size != copy->input_size)
        return write_noted(copy, set, input, err) && task_queue_drain(&set->members, err);
    return file_set_add(set, input, (struct segment){0}, NULL, err) &&
           excerpt_send(&copy->original, input_title(input).text, write_to_sink,
                        &set->sides->sink.base, err);
}
