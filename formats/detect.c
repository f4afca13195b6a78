#include "formats/detect.h"

#include "base/text.h"
#include "formats/common/file_names.h"
#include "formats/io/archives/archive.h"
#include "formats/io/unsupported_type.h"
#include "formats/registry.h"

#define STRANGER_LOOK (64 * KIB)

enum {
    /* Wrong formats line up with at most one record in 16, unless a right one outbids them. */
    SPARSEST_BELIEVABLE = 10,
    /* A file of so few records may have none that decodes, and its name is then believed. */
    FEW_RECORDS = 8,
    NAME_WINS_FROM_PERCENT = 80,
};

struct best_match {
    const struct format *best, *tied;
    struct decoded_count decoded_count;
    uint64_t named_points;
};

static bool is_dense(const struct decoded_count *decoded_count)
{
    return decoded_count->decoded > 0 && 2 * decoded_count->decoded >= decoded_count->is_checked;
}

static bool is_believable(const struct format *format, const struct decoded_count *decoded_count,
                          size_t size)
{
    if (decoded_count->decoded == 1)
        return decoded_count->is_checked <= 2 &&
               (!format->record_size || size % format->record_size == 0);
    return decoded_count->decoded > 1 &&
           (decoded_count->neighbours_decode ||
            decoded_count->decoded * SPARSEST_BELIEVABLE >= decoded_count->is_checked);
}

size_t find_first_record(const struct format *format, const uint8_t *bytes, size_t size,
                         size_t likely)
{
    size = min_u64(size, FIRST_LOOK);
    struct compute portable = {.simd = SIMD_PORTABLE};
    size_t best = likely;
    uint64_t best_points = 0;
    for (size_t step = 0; format->bare && step < format->record_size; step++) {
        const size_t skip = (likely + step) % format->record_size;
        if (skip >= size)
            continue;
        const struct decoded_count decoded_count =
            format->bare->count_decodable(format, &portable, bytes + skip, size - skip);
        if (decoded_count.points > best_points) {
            best = skip;
            best_points = decoded_count.points;
        }
    }
    return min_u64(best, size);
}

static struct best_match find_best_match(const struct stream *stream, const struct format *named,
                                         struct compute *compute)
{
    const struct buffer *head = &stream->ahead;
    struct best_match best_match = {0};
    for (const struct format *const *format = all_formats; *format; format++) {
        if (!(*format)->bare)
            continue;
        const size_t skip = stream->before.damage.records
                                ? find_first_record(*format, head->data, head->size, 0)
                                : 0;
        struct decoded_count decoded_count = (*format)->bare->count_decodable(
            *format, compute, head->data + skip, head->size - skip);
        if (*format == named)
            best_match.named_points = decoded_count.points;
        else if (!is_believable(*format, &decoded_count, head->size - skip))
            continue;
        if (decoded_count.points > best_match.decoded_count.points)
            best_match = (struct best_match){*format, NULL, decoded_count, best_match.named_points};
        else if (decoded_count.points > 0 &&
                 decoded_count.points == best_match.decoded_count.points)
            best_match.tied = *format;
    }
    return best_match;
}

/* After a gap near the start, a format's records decode only out of step. They must then fill a
 * stretch, so that those of another size do not pass for them. */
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
            const struct decoded_count decoded_count =
                skip < size ? (*format)->bare->count_decodable(
                                  *format, compute, head->data + start + skip, size - skip)
                            : (struct decoded_count){0};
            if (decoded_count.decoded >= FEW_RECORDS && is_dense(&decoded_count) &&
                decoded_count.points > most) {
                best = *format;
                most = decoded_count.points;
            }
        }
    }
    return best;
}

static struct probe_data probe_data_of(const struct stream *stream,
                                       const struct detection *detection)
{
    return (struct probe_data){detection->name,
                               stream->ahead.data,
                               stream->ahead.size,
                               stream->drained,
                               stream->members ? 0 : stream->source.size,
                               detection->expects_data,
                               false};
}

static const struct format *recognise(const struct stream *stream,
                                      const struct detection *detection, enum probe_score least)
{
    struct probe_data probe_data = probe_data_of(stream, detection);
    probe_data.is_last_look = least == PROBE_WEAK;
    const struct format *best = NULL;
    for (const struct format *const *format = all_formats; *format && probe_data.size > 0;
         format++) {
        const enum probe_score probe_score =
            (*format)->probe ? (*format)->probe(&probe_data) : PROBE_NONE;
        if (probe_score == PROBE_SURE)
            return *format;
        if (probe_score >= least) {
            best = *format;
            least = probe_score + 1;
        }
    }
    return best;
}

bool starts_self_play(const struct probe_data *probe_data)
{
    const struct format *const *format = all_formats;
    while (*format &&
           !((*format)->traits.is_self_play && (*format)->probe(probe_data) == PROBE_SURE))
        format++;
    return *format != NULL;
}

/* Bare records have no magic number, so a few begin with that of another format. */
static bool is_bare_records(const struct stream *stream, const struct detection *detection)
{
    const struct best_match raw = find_best_match(
        stream, detection->forced ? detection->forced : format_of_file_name(detection->name),
        detection->compute);
    return raw.decoded_count.first_decodes && is_dense(&raw.decoded_count);
}

struct probe_data peek_probe_data(struct stream *stream, const struct detection *detection,
                                  size_t size)
{
    stream_peek(stream, FIRST_LOOK);
    const struct codec *codec =
        stream->members ? NULL : codec_of_bytes(stream->ahead.data, stream->ahead.size);
    /* Where the name agrees there is no doubt, and looking costs more than a small file does. */
    const bool is_doubtful = codec && codec != codec_of_name(detection->name);
    const struct format *signed_format =
        is_doubtful ? recognise(stream, detection, PROBE_SURE) : NULL;
    if (codec && !(signed_format && signed_format->traits.may_look_compressed) &&
        !(is_doubtful && is_bare_records(stream, detection)))
        stream_decompress(stream, codec);
    stream_peek(stream, size);
    /* Only its members' names tell what a tar is. */
    if (archive_kind_of(stream->ahead.data, stream->ahead.size) == ARCHIVE_TAR)
        stream_peek(stream, MAX_LOOK);
    return probe_data_of(stream, detection);
}

bool detect_archive(struct stream *stream, const struct detection *detection)
{
    const struct probe_data probe_data = peek_probe_data(stream, detection, FIRST_LOOK);
    const enum archive_kind kind = archive_kind_of(probe_data.head, probe_data.size);
    /* A zip is read from its end, so anything may come before it. */
    const bool may_be_zip = text_ends_with(detection->name, ".zip") && probe_data.size > 0 &&
                            !other_unsupported_type(probe_data.head, probe_data.size);
    return (kind != NO_ARCHIVE || may_be_zip) &&
           !(detection->forced && detection->forced->traits.is_archive) &&
           !recognise(stream, detection, PROBE_SURE) &&
           (kind == ARCHIVE_TAR || !is_bare_records(stream, detection));
}

static const struct format *refuse(struct stream *stream, enum rule rule, const char *lead,
                                   const char *reason, struct damage *damage)
{
    damage_set(damage, rule, stream->source.position, "%s%s", lead, reason);
    damage->stored_bytes = (double)source_stored_position(&stream->source);
    source_abandon(&stream->source, damage);
    return NULL;
}

static const struct format *refuse_unrecognised(struct stream *stream, struct damage *damage)
{
    const struct buffer *head = &stream->ahead;
    const char *unsupported_type = other_unsupported_type(head->data, head->size);
    if (starts_pickle(head->data, head->size))
        return refuse(stream, RULE_PICKLE, "", "this is a Python pickle, which is never loaded",
                      damage);
    if (unsupported_type)
        return refuse(stream, RULE_UNKNOWN_FORMAT, "this is ", unsupported_type, damage);
    const char *reason = all_zero(head->data, head->size)
                             ? "it starts with nothing but zeros, as a file that was never filled"
                             : "its first bytes match no known format";
    return refuse(stream, RULE_UNKNOWN_FORMAT, reason,
                  " (if only its start is damaged, --format reads the rest)", damage);
}

static const struct format *refuse_tie(struct stream *stream, const struct best_match *best_match,
                                       struct damage *damage)
{
    struct buffer names = {0};
    buffer_printf(&names, "%s or %s; --format says which", best_match->best->name,
                  best_match->tied->name);
    refuse(stream, RULE_UNKNOWN_FORMAT, "this could be ", buffer_text(&names), damage);
    buffer_free(&names);
    return NULL;
}

/* Whether a file in which nothing decodes is a few bad records, or part of one. */
static bool name_is_enough(const struct format *named, const struct buffer *head)
{
    if (!named || !named->record_size || other_unsupported_type(head->data, head->size))
        return false;
    return head->size < named->record_size ||
           (head->size % named->record_size == 0 && head->size <= FEW_RECORDS * named->record_size);
}

/* An extension that other programs use too says nothing of a file that was not asked for. */
static const struct format *format_suggested(const struct detection *detection)
{
    const struct format *named = format_of_file_name(detection->name);
    return named && named->layout.is_unrelated_file && !detection->expects_data ? NULL : named;
}

static const struct format *choose_format(struct stream *stream, const struct detection *detection,
                                          struct damage *damage, bool *is_data)
{
    const struct buffer *head = &stream->ahead;
    const struct format *named = format_suggested(detection);
    const struct format *signed_format = recognise(stream, detection, PROBE_SURE);
    if (signed_format)
        return signed_format;
    const char *container = container_unsupported_type(head->data, head->size);
    struct best_match best_match = find_best_match(stream, named, detection->compute);
    if (container && !best_match.decoded_count.first_decodes)
        return refuse(stream, RULE_UNKNOWN_FORMAT, "this is ", container, damage);
    /* A bare record may begin as a pickle does, but then it and nearly all others decode. */
    if (starts_pickle(head->data, head->size) &&
        !(best_match.decoded_count.first_decodes && is_dense(&best_match.decoded_count)))
        return refuse_unrecognised(stream, damage);
    const struct format *shifted = is_dense(&best_match.decoded_count) || !detection->expects_data
                                       ? NULL
                                       : find_shifted(stream, detection->compute);
    if (shifted)
        return shifted;
    if (!is_dense(&best_match.decoded_count)) {
        const size_t seen = head->size;
        stream_peek(stream, detection->expects_data ? MAX_LOOK : STRANGER_LOOK);
        if (head->size > seen)
            best_match = find_best_match(stream, named, detection->compute);
    }

    const struct format *likely = best_match.best ? NULL : recognise(stream, detection, PROBE_WEAK);
    if (likely)
        return likely;
    /* Part of a record may be a whole one of a related format, but not of another game. */
    if (name_is_enough(named, head) &&
        (!best_match.best ||
         (head->size < named->record_size && best_match.best->family == named->family)))
        return named;
    if (!best_match.best)
        return refuse_unrecognised(stream, damage);
    /* So may the start of a game. */
    if (named && named->traits.is_of_games && best_match.best->family == named->family &&
        best_match.best->record_size == head->size)
        return named;
    if (100 * best_match.named_points >= NAME_WINS_FROM_PERCENT * best_match.decoded_count.points)
        return named;
    *is_data = true;
    return best_match.tied ? refuse_tie(stream, &best_match, damage) : best_match.best;
}

const struct format *detect_format(struct stream *stream, const struct detection *detection,
                                   struct damage *damage, bool *is_data)
{
    *is_data = false;
    peek_probe_data(stream, detection, FIRST_LOOK);

    const struct format *format = NULL;
    if (stream->ahead.size == 0)
        refuse(stream, RULE_EMPTY_FILE, stream->members ? "once decompressed, " : "",
               "the file is empty", damage);
    else
        format = detection->forced ? detection->forced
                                   : choose_format(stream, detection, damage, is_data);
    if (format)
        return format;

    /* Damage explains bytes that make no sense better than they explain themselves. */
    struct damage met;
    for (const struct format *const *other = all_formats; *other; other++)
        *is_data |= (*other)->layout.is_ruined_file &&
                    (*other)->layout.is_ruined_file(stream, detection->name);
    if (stream_take_damage(stream, &met)) {
        *is_data |= stream->members && stream->ahead.size == 0;
        met.lost_bytes = damage->lost_bytes;
        met.stored_bytes = damage->stored_bytes;
        met.fails_dataset |= damage->fails_dataset;
        met.offset = NO_OFFSET;
        *damage = met;
    }
    return NULL;
}
