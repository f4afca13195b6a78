#include "formats/arrays/tfrecord/tfrecord.h"

#include <stdio.h>

#include "base/files.h"
#include "formats/arrays/family.h"
#include "formats/common/file_names.h"
#include "formats/detect.h"
#include "formats/io/unsupported_type.h"
#include "formats/writer.h"

/* Bytes in view are copied twice, and the rest of a large record only once. */
#define VIEW_STEP (64 * KIB)

/* The name of the only field of a record that is not an Example. */
static const char payload_name[] = "payload";

static bool starts_with_frame(const uint8_t *head, size_t size)
{
    return size >= FRAME_HEADER_SIZE && crc_follows(SIMD_PORTABLE, head, sizeof(uint64_t));
}

static bool is_in_zlib(const uint8_t *head, size_t size)
{
    if (size < CODEC_MAGIC_SIZE || !zlib_codec.starts_member(head) || starts_with_frame(head, size))
        return false;
    uint8_t header[FRAME_HEADER_SIZE];
    struct codec_step step = {
        .in = head, .in_size = min_u64(size, FIRST_LOOK), .out = header, .out_size = sizeof header};
    void *decoder = zlib_codec.open();
    if (decoder) {
        zlib_codec.decode(decoder, &step);
        zlib_codec.close(decoder);
    }
    return starts_with_frame(header, sizeof header - step.out_size);
}

static enum probe_score probe(const struct probe_data *data)
{
    const uint8_t *head = data->head;
    const size_t size = data->size;
    if (starts_with_frame(head, size) || is_in_zlib(head, size))
        return PROBE_SURE;
    /* The first record may be damaged. Shards are often named like train-00000-of-01024. */
    const bool is_likely = format_of_file_name(data->name) == &tfrecord_format
                               ? !other_unsupported_type(head, size)
                               : strstr(path_last_part(data->name), "-of-") &&
                                     find_frame(SIMD_PORTABLE, head, size) < size;
    return is_likely ? PROBE_WEAK : PROBE_NONE;
}

static void parse(const struct sample_reader *reader, struct framed record, struct sample *sample)
{
    const struct conventions *conventions = &reader->inferred.conventions;
    const uint8_t *payload = record.bytes + FRAME_HEADER_SIZE;
    const size_t size = record.size - FRAME_HEADER_SIZE - FRAME_FOOTER_SIZE;
    if (!crc_follows(reader->dataset->simd, payload, size)) {
        sample_report(sample, RULE_CHECKSUM, "the record's %zu bytes fail their CRC", size);
        return;
    }
    /* Among opaque records, an Example is parsed only to be counted, and gets no findings. */
    struct table *table = sample->table;
    sample->table = conventions->is_opaque ? NULL : table;
    const char *problem = parse_example(payload, size, sample);
    sample->table = table;
    sample->is_opaque = problem != NULL;
    if (conventions->is_opaque) {
        sample->items.size = 0;
        sample->is_discarded = false;
        sample_add(sample, &(struct item){payload_name, strlen(payload_name), .form = FORM_TEXT,
                                          .cell = {.bytes = payload, .size = size}});
    } else if (problem) {
        sample_report(sample, RULE_RECORD_CORRUPT, "it is no Example, as the other records are: %s",
                      problem);
    } else {
        prepare_pictures(sample, conventions);
    }
}

static void choose_conventions(const struct item_counts *counts,
                               const struct array_options *options, struct conventions *conventions)
{
    conventions->is_opaque = counts->opaque_samples > counts->named_samples;
    if (conventions->is_opaque)
        snprintf(conventions->unchecked, sizeof conventions->unchecked,
                 "the records are no Examples or SequenceExamples, so only their CRCs are checked");
    else
        find_bare_pixels(counts, options, conventions);
}

static bool open_tfrecord(const struct opening *opening, struct reader **reader,
                          struct damage *damage, struct error *err)
{
    static const struct sample_methods methods = {
        .reader_size = sizeof(struct sample_reader),
        .inference = {.is_lenient = true, .choose_conventions = choose_conventions},
        .frame = read_frame,
        .parse = parse,
        .check = check_videos,
        .ranges = &frame_range_ops,
    };
    (void)damage;
    struct stream *stream = opening->stream;
    if (!stream->members && is_in_zlib(stream->ahead.data, stream->ahead.size))
        stream_decompress(stream, &zlib_codec);
    stream->view_step = VIEW_STEP;
    return sample_reader_open(&methods, opening, reader, err);
}

const struct format tfrecord_format = {
    .name = "tfrecord",
    .summary = "TensorFlow's records of Examples or SequenceExamples, with both CRCs",
    .extensions = (const char *const[]){".tfrecord", ".tfrecords", NULL},
    .family = &array_family,
    .traits = {.may_look_compressed = true},
    .probe = probe,
    .open = open_tfrecord,
    .records = &array_record_ops,
    .write = &(const struct write_ops){.open_writer = plain_writer_open},
    .priv = &(const struct array_format){.format_group = "tfrecord", .has_samples = true},
};
