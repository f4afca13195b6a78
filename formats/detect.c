/* Chooses a file's format from its first bytes, once they are decompressed.
 *
 * Each format's `probe` gives the bytes one score. The first format that says PROBE_SURE wins.
 *
 * Formats of bare records, such as hcpe and psv, have no signature to probe for. Each of them
 * counts the records that decode instead, and gives points for how much of each is right. The most
 * points win, unless the format that the file's name suggests comes close. If under half of the
 * records decode, the count is repeated on more of the file. A file that is expected to be data is
 * first tried at other alignments, in case it has lost bytes. These searches are slow, so a format
 * such as CIFAR may say PROBE_SURE of the longer stretch before they begin.
 *
 * PROBE_WEAK counts only if no bare records are found. After that, the name alone is enough for a
 * file of a few records. A tie that the name does not break is an error that asks for --format. */
#include "formats/detect.h"

#include <stdio.h>

#include "base/text.h"
#include "formats/common/file_names.h"
#include "formats/common/fixed_reader.h"
#include "formats/io/archives/archive.h"
#include "formats/io/file_types.h"
#include "formats/io/unsupported_type.h"
#include "formats/registry.h"

#define MAX_LOOK_UNEXPECTED (64 * KIB) /* Replaces MAX_LOOK for a file that may be no data. */

enum {
    /* A wrong format decodes at most one record in 16, unless the right one has more points. */
    MAX_RECORDS_PER_DECODED = 10,
    /* In a file of this few records none may decode, so its name is believed. */
    FEW_RECORDS = 8,
    NAME_WINS_FROM_PERCENT = 80,
    MAX_POINTS_PER_BYTE = 4,
    TRIAL_SIZE = 160, /* So many bytes show which format is likely to get the most points. */
};

struct best_match {
    const struct format *best, *tied;
    struct decoded_count count;
    uint64_t named_points; /* The points of the format that the file's name suggests. */
};

static bool mostly_decodes(const struct decoded_count *count)
{
    return count->decoded > 0 && 2 * count->decoded >= count->is_checked;
}

static bool is_plausible(const struct format *format, const struct decoded_count *count,
                         size_t size)
{
    if (count->decoded == 1)
        return count->is_checked <= 2 && (!format->record_size || size % format->record_size == 0);
    return count->decoded > 1 && (count->neighbours_decode ||
                                  count->decoded * MAX_RECORDS_PER_DECODED >= count->is_checked);
}

static struct decoded_count count_start(const struct format *format, struct compute *compute,
                                        const struct buffer *head, size_t size)
{
    /* Vector code takes as long for a few records as for dozens. */
    struct compute portable = {.simd = SIMD_PORTABLE};
    return format->bare->count_decodable(format,
                                         size <= 2 * (size_t)TRIAL_SIZE ? &portable : compute,
                                         head->data, min_u64(size, head->size));
}

/* Returns the format that gets the most points in the first few records, or NULL. */
static const struct format *find_leader(const struct buffer *head, struct compute *compute)
{
    const struct format *leader = NULL;
    uint64_t most = 0;
    for (const struct format *const *format = all_formats; *format; format++) {
        const uint64_t points =
            (*format)->bare ? count_start(*format, compute, head, TRIAL_SIZE).points : 0;
        if (points > most) {
            leader = *format;
            most = points;
        }
    }
    return leader;
}

/* Tells whether the format's first records lose so many points that it cannot get `needed`, however
 * good the others are. That saves decoding all of the bytes in every wrong format. */
static bool falls_short(const struct format *format, struct compute *compute,
                        const struct buffer *head, uint64_t needed)
{
    const size_t spare_bytes = head->size - needed / MAX_POINTS_PER_BYTE;
    const size_t size = (spare_bytes / format->record_size * 5 / 4 + 3) * format->record_size;
    return size < head->size / 2 && count_start(format, compute, head, size).points +
                                            MAX_POINTS_PER_BYTE * (head->size - size) <
                                        needed;
}

static struct best_match find_best_match(const struct stream *stream, const struct format *named,
                                         struct compute *compute)
{
    const struct buffer *head = &stream->ahead;
    const bool is_aligned = !stream->before.damage.records;
    const struct format *leader = is_aligned ? find_leader(head, compute) : NULL;
    const struct decoded_count of_leader =
        leader ? count_start(leader, compute, head, head->size) : (struct decoded_count){0};
    const uint64_t to_beat =
        leader && is_plausible(leader, &of_leader, head->size) ? of_leader.points : 0;
    struct best_match match = {0};
    for (const struct format *const *format = all_formats; *format; format++) {
        const uint64_t needed = *format == named ? to_beat * NAME_WINS_FROM_PERCENT / 100 : to_beat;
        if (!(*format)->bare || (*format != leader && falls_short(*format, compute, head, needed)))
            continue;
        const size_t skip = is_aligned ? 0 : find_first_record(*format, head->data, head->size, 0);
        const struct decoded_count count =
            *format == leader ? of_leader
                              : (*format)->bare->count_decodable(
                                    *format, compute, head->data + skip, head->size - skip);
        if (*format == named)
            match.named_points = count.points;
        else if (!is_plausible(*format, &count, head->size - skip))
            continue;
        if (count.points > match.count.points)
            match = (struct best_match){
                .best = *format, .count = count, .named_points = match.named_points};
        else if (count.points > 0 && count.points == match.count.points)
            match.tied = *format;
    }
    return match;
}

/* Finds the format of a file that has lost bytes near its start, so that its records are
 * misaligned. They must fill half of a 1 KiB stretch, which records of another size do not. */
static const struct format *find_shifted(const struct stream *stream, struct compute *compute)
{
    const size_t stretch = KIB;
    const struct buffer *head = &stream->ahead;
    const struct format *best = NULL;
    uint64_t most = 0;
    for (size_t start = 0; !best && start < min_u64(head->size, FIRST_LOOK); start += stretch) {
        const size_t size = min_u64(stretch, head->size - start);
        for (const struct format *const *format = all_formats; *format; format++) {
            const size_t skip =
                (*format)->bare ? find_first_record(*format, head->data + start, size, 0) : size;
            const struct decoded_count count =
                skip < size ? (*format)->bare->count_decodable(
                                  *format, compute, head->data + start + skip, size - skip)
                            : (struct decoded_count){0};
            if (count.decoded >= FEW_RECORDS && mostly_decodes(&count) && count.points > most) {
                best = *format;
                most = count.points;
            }
        }
    }
    return best;
}

static struct probe_data probe_data_of(const struct stream *stream, const struct detection *file)
{
    return (struct probe_data){.name = file->name,
                               .head = stream->ahead.data,
                               .size = stream->ahead.size,
                               .is_whole = stream->drained,
                               .file_size = stream->members ? 0 : stream->source.size,
                               .expects_data = file->expects_data};
}

/* Returns the format with the highest score, or NULL if none scores at least `least`. */
static const struct format *best_probe(const struct stream *stream, const struct detection *file,
                                       enum probe_score least)
{
    struct probe_data data = probe_data_of(stream, file);
    data.is_last_look = least == PROBE_WEAK;
    const struct format *best = NULL;
    for (const struct format *const *format = all_formats; *format && data.size > 0; format++) {
        const enum probe_score score = (*format)->probe ? (*format)->probe(&data) : PROBE_NONE;
        if (score == PROBE_SURE)
            return *format;
        if (score >= least) {
            best = *format;
            least = score + 1;
        }
    }
    return best;
}

/* Asks the formats whose records have a fixed size, but nothing to decode. They need to see many.
 */
static const struct format *find_evident(const struct stream *stream, const struct detection *file)
{
    const struct probe_data data = probe_data_of(stream, file);
    const struct format *const *format = all_formats;
    while (*format &&
           !((*format)->record_size && (*format)->probe && (*format)->probe(&data) == PROBE_SURE))
        format++;
    return *format;
}

bool starts_self_play(const struct probe_data *data)
{
    const struct format *const *format = all_formats;
    while (*format && !((*format)->traits.is_self_play && (*format)->probe(data) == PROBE_SURE))
        format++;
    return *format != NULL;
}

/* Bare records have no magic number, so a few begin with another format's by chance. */
static bool is_bare_records(const struct stream *stream, const struct detection *file)
{
    const struct best_match raw = find_best_match(
        stream, file->forced ? file->forced : format_of_file_name(file->name), file->compute);
    return raw.count.first_decodes && mostly_decodes(&raw.count);
}

struct probe_data peek_probe_data(struct stream *stream, const struct detection *file, size_t size)
{
    stream_peek(stream, FIRST_LOOK);
    const struct codec *codec =
        stream->members ? NULL : codec_of_bytes(stream->ahead.data, stream->ahead.size);
    /* Probing costs more than reading a small file, so it is skipped if the name agrees. */
    const bool is_doubtful = codec && codec != codec_of_name(file->name);
    const struct format *certain = is_doubtful ? best_probe(stream, file, PROBE_SURE) : NULL;
    if (codec && !(certain && certain->traits.may_look_compressed) &&
        !(is_doubtful && is_bare_records(stream, file)))
        stream_decompress(stream, codec);
    stream_peek(stream, size);
    /* Only the names of its members tell whether a tar is an archive or a WebDataset shard. */
    if (archive_kind_of(stream->ahead.data, stream->ahead.size) == ARCHIVE_TAR)
        stream_peek(stream, MAX_LOOK);
    return probe_data_of(stream, file);
}

const struct format *guess_chunk_format(struct stream *stream, const struct detection *file)
{
    stream_peek(stream, FIRST_LOOK);
    const struct buffer *stored = &stream->ahead;
    void *decoder =
        codec_of_bytes(stored->data, stored->size) == &gzip_codec ? gzip_codec.open() : NULL;
    if (!decoder)
        return NULL;
    uint8_t head[FIRST_LOOK];
    struct codec_step step = {
        .in = stored->data, .in_size = stored->size, .out = head, .out_size = sizeof head};
    gzip_codec.restart(decoder);
    const bool is_full = gzip_codec.decode(decoder, &step) == CODEC_CONTINUE && step.out_size == 0;
    gzip_codec.close(decoder);
    const struct stream inflated = {.ahead = {.data = head, .size = sizeof head}};
    const struct format *format = is_full ? best_probe(&inflated, file, PROBE_SURE) : NULL;
    return format && format->traits.is_self_play && !format->traits.is_archive ? format : NULL;
}

bool detect_archive(struct stream *stream, const struct detection *file)
{
    const struct probe_data data = peek_probe_data(stream, file, FIRST_LOOK);
    const enum archive_kind kind = archive_kind_of(data.head, data.size);
    /* A zip is read from its end, so anything may come before it. */
    const bool may_be_zip = text_ends_with(file->name, ".zip") && data.size > 0 &&
                            !other_unsupported_type(data.head, data.size);
    return (kind != NO_ARCHIVE || may_be_zip) &&
           !(file->forced && file->forced->traits.is_archive) &&
           !best_probe(stream, file, PROBE_SURE) &&
           (kind == ARCHIVE_TAR || !is_bare_records(stream, file));
}

static const struct format *refuse(struct stream *stream, enum rule rule, const char *lead,
                                   const char *reason, struct damage *damage)
{
    damage_set(damage, rule, stream->source.position, "%s%s", lead, reason);
    damage->stored_bytes = (double)source_stored_position(&stream->source);
    source_abandon(&stream->source, damage);
    return NULL;
}

static const struct format *refuse_unrecognised(struct stream *stream, const char *name,
                                                struct damage *damage)
{
    const struct buffer *head = &stream->ahead;
    const char *unsupported_type = other_unsupported_type(head->data, head->size);
    if (starts_pickle(head->data, head->size))
        return refuse(stream, RULE_PICKLE, "", "this is a Python pickle, which is never loaded",
                      damage);
    const struct file_type *named = file_type_of_name(name);
    if (named && !has_better_explanation(head->data, head->size))
        unsupported_type = named->meaning;
    if (unsupported_type)
        return refuse(stream, RULE_UNKNOWN_FORMAT, "this is ", unsupported_type, damage);
    const char *reason =
        all_zero(head->data, head->size)
            ? "it starts with nothing but zeros, like a file that was never written"
            : "its first bytes match no known format";
    return refuse(stream, RULE_UNKNOWN_FORMAT, reason,
                  " (if only its start is damaged, --format reads the rest)", damage);
}

/* Tells whether the file is so short that it may be a few bad records, or part of one. */
static bool name_is_enough(const struct format *named, const struct buffer *head)
{
    if (!named || !named->record_size || other_unsupported_type(head->data, head->size))
        return false;
    return head->size < named->record_size ||
           (head->size % named->record_size == 0 && head->size <= FEW_RECORDS * named->record_size);
}

/* Returns the format that the name suggests. An extension that other programs use too counts
 * only if the file is expected to be data. */
static const struct format *format_suggested(const struct detection *file)
{
    const struct format *named = format_of_file_name(file->name);
    return named && named->layout.is_unrelated_file && !file->expects_data ? NULL : named;
}

static const struct format *choose_format(struct stream *stream, const struct detection *file,
                                          struct damage *damage, bool *is_data)
{
    const struct buffer *head = &stream->ahead;
    const struct format *named = format_suggested(file);
    const struct format *certain = best_probe(stream, file, PROBE_SURE);
    if (certain)
        return certain;
    const char *container = container_unsupported_type(head->data, head->size);
    /* Spreadsheets and PyTorch's files are zips, so the name says more than the bytes. */
    if (container && archive_kind_of(head->data, head->size) && file_type_of_name(file->name))
        container = file_type_of_name(file->name)->meaning;
    struct best_match match = find_best_match(stream, named, file->compute);
    if (container && !match.count.first_decodes)
        return refuse(stream, RULE_UNKNOWN_FORMAT, "this is ", container, damage);
    /* A bare record may begin as a pickle does, but then it and nearly all others decode. */
    if (starts_pickle(head->data, head->size) &&
        !(match.count.first_decodes && mostly_decodes(&match.count)))
        return refuse_unrecognised(stream, file->name, damage);
    if (!mostly_decodes(&match.count)) {
        const size_t seen = head->size;
        stream_peek(stream, file->expects_data ? MAX_LOOK : MAX_LOOK_UNEXPECTED);
        const struct format *evident = find_evident(stream, file);
        if (evident)
            return evident;
        const struct format *shifted =
            file->expects_data ? find_shifted(stream, file->compute) : NULL;
        if (shifted)
            return shifted;
        if (head->size > seen)
            match = find_best_match(stream, named, file->compute);
    }

    const struct format *likely = match.best ? NULL : best_probe(stream, file, PROBE_WEAK);
    if (likely)
        return likely;
    /* A cut record may decode as a shorter record of the same family, so the name wins. */
    if (name_is_enough(named, head) &&
        (!match.best || (head->size < named->record_size && match.best->family == named->family)))
        return named;
    if (!match.best)
        return refuse_unrecognised(stream, file->name, damage);
    /* The start of a cut game may likewise decode as one whole record. */
    if (named && named->traits.is_of_games && match.best->family == named->family &&
        match.best->record_size == head->size)
        return named;
    if (100 * match.named_points >= NAME_WINS_FROM_PERCENT * match.count.points)
        return named;
    *is_data = true;
    if (!match.tied)
        return match.best;
    char names[128];
    snprintf(names, sizeof names, "%s or %s; --format says which", match.best->name,
             match.tied->name);
    return refuse(stream, RULE_UNKNOWN_FORMAT, "this could be ", names, damage);
}

const struct format *detect_format(struct stream *stream, const struct detection *file,
                                   struct damage *damage, bool *is_data)
{
    *is_data = false;
    peek_probe_data(stream, file, FIRST_LOOK);

    const struct format *format = NULL;
    if (stream->ahead.size == 0)
        refuse(stream, RULE_EMPTY_FILE, stream->members ? "once decompressed, " : "",
               "the file is empty", damage);
    else
        format = file->forced ? file->forced : choose_format(stream, file, damage, is_data);
    if (format)
        return format;

    /* If the stream is damaged, that explains the unknown bytes, so it is reported instead. */
    struct damage stream_damage;
    for (const struct format *const *other = all_formats; *other; other++)
        *is_data |=
            (*other)->layout.is_ruined_file && (*other)->layout.is_ruined_file(stream, file->name);
    if (stream_take_damage(stream, &stream_damage)) {
        *is_data |= stream->members && stream->ahead.size == 0;
        stream_damage.lost_bytes = damage->lost_bytes;
        stream_damage.stored_bytes = damage->stored_bytes;
        stream_damage.fails_dataset |= damage->fails_dataset;
        stream_damage.offset = NO_OFFSET;
        *damage = stream_damage;
    }
    return NULL;
}
