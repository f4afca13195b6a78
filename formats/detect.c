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

struct auction {
    const struct format *best, *tied;
    struct bid bid;
    uint64_t named_points;
};

static bool is_dense(const struct bid *bid)
{
    return bid->decoded > 0 && 2 * bid->decoded >= bid->examined;
}

static bool is_believable(const struct format *format, const struct bid *bid, size_t size)
{
    if (bid->decoded == 1)
        return bid->examined <= 2 && (!format->record_size || size % format->record_size == 0);
    return bid->decoded > 1 &&
           (bid->neighbours_decode || bid->decoded * SPARSEST_BELIEVABLE >= bid->examined);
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
        const struct bid bid =
            format->bare->count_decodable(format, &portable, bytes + skip, size - skip);
        if (bid.points > best_points) {
            best = skip;
            best_points = bid.points;
        }
    }
    return min_u64(best, size);
}

static struct auction hold_auction(const struct stream *stream, const struct format *named,
                                   struct compute *compute)
{
    const struct buffer *head = &stream->ahead;
    struct auction auction = {0};
    for (const struct format *const *format = all_formats; *format; format++) {
        if (!(*format)->bare)
            continue;
        const size_t skip = stream->before.damage.records
                                ? find_first_record(*format, head->data, head->size, 0)
                                : 0;
        struct bid bid = (*format)->bare->count_decodable(*format, compute, head->data + skip,
                                                          head->size - skip);
        if (*format == named)
            auction.named_points = bid.points;
        else if (!is_believable(*format, &bid, head->size - skip))
            continue;
        if (bid.points > auction.bid.points)
            auction = (struct auction){*format, NULL, bid, auction.named_points};
        else if (bid.points > 0 && bid.points == auction.bid.points)
            auction.tied = *format;
    }
    return auction;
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
            const struct bid bid =
                skip < size ? (*format)->bare->count_decodable(
                                  *format, compute, head->data + start + skip, size - skip)
                            : (struct bid){0};
            if (bid.decoded >= FEW_RECORDS && is_dense(&bid) && bid.points > most) {
                best = *format;
                most = bid.points;
            }
        }
    }
    return best;
}

static struct glimpse glimpse_of(const struct stream *stream, const struct detection *detection)
{
    return (struct glimpse){detection->name,
                            stream->ahead.data,
                            stream->ahead.size,
                            stream->drained,
                            stream->members ? 0 : stream->source.size,
                            detection->expects_data,
                            false};
}

static const struct format *recognise(const struct stream *stream,
                                      const struct detection *detection, enum match least)
{
    struct glimpse glimpse = glimpse_of(stream, detection);
    glimpse.is_last_look = least == MATCH_WEAK;
    const struct format *best = NULL;
    for (const struct format *const *format = all_formats; *format && glimpse.size > 0; format++) {
        const enum match match = (*format)->probe ? (*format)->probe(&glimpse) : MATCH_NONE;
        if (match == MATCH_SURE)
            return *format;
        if (match >= least) {
            best = *format;
            least = match + 1;
        }
    }
    return best;
}

bool starts_self_play(const struct glimpse *glimpse)
{
    const struct format *const *format = all_formats;
    while (*format && !((*format)->traits.is_self_play && (*format)->probe(glimpse) == MATCH_SURE))
        format++;
    return *format != NULL;
}

/* Bare records have no magic number, so a few begin with that of another format. */
static bool is_bare_records(const struct stream *stream, const struct detection *detection)
{
    const struct auction raw = hold_auction(
        stream, detection->forced ? detection->forced : format_of_file_name(detection->name),
        detection->compute);
    return raw.bid.first_decodes && is_dense(&raw.bid);
}

struct glimpse detect_glimpse(struct stream *stream, const struct detection *detection, size_t size)
{
    stream_peek(stream, FIRST_LOOK);
    const struct codec *codec =
        stream->members ? NULL : codec_of_bytes(stream->ahead.data, stream->ahead.size);
    /* Where the name agrees there is no doubt, and looking costs more than a small file does. */
    const bool is_doubtful = codec && codec != codec_of_name(detection->name);
    const struct format *signed_format =
        is_doubtful ? recognise(stream, detection, MATCH_SURE) : NULL;
    if (codec && !(signed_format && signed_format->traits.may_look_compressed) &&
        !(is_doubtful && is_bare_records(stream, detection)))
        stream_decompress(stream, codec);
    stream_peek(stream, size);
    /* Only its members' names tell what a tar is. */
    if (archive_kind_of(stream->ahead.data, stream->ahead.size) == ARCHIVE_TAR)
        stream_peek(stream, LONGEST_LOOK);
    return glimpse_of(stream, detection);
}

bool detect_archive(struct stream *stream, const struct detection *detection)
{
    const struct glimpse glimpse = detect_glimpse(stream, detection, FIRST_LOOK);
    const enum archive_kind kind = archive_kind_of(glimpse.head, glimpse.size);
    /* A zip is read from its end, so anything may come before it. */
    const bool may_be_zip = text_ends_with(detection->name, ".zip") && glimpse.size > 0 &&
                            !other_lookalike(glimpse.head, glimpse.size);
    return (kind != NO_ARCHIVE || may_be_zip) &&
           !(detection->forced && detection->forced->traits.is_archive) &&
           !recognise(stream, detection, MATCH_SURE) &&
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
    const char *lookalike = other_lookalike(head->data, head->size);
    if (starts_pickle(head->data, head->size))
        return refuse(stream, RULE_PICKLE, "", "this is a Python pickle, which is never loaded",
                      damage);
    if (lookalike)
        return refuse(stream, RULE_UNKNOWN_FORMAT, "this is ", lookalike, damage);
    const char *reason = all_zero(head->data, head->size)
                             ? "it starts with nothing but zeros, as a file that was never filled"
                             : "its first bytes match no known format";
    return refuse(stream, RULE_UNKNOWN_FORMAT, reason,
                  " (if only its start is damaged, --format reads the rest)", damage);
}

static const struct format *refuse_tie(struct stream *stream, const struct auction *auction,
                                       struct damage *damage)
{
    struct buffer names = {0};
    buffer_printf(&names, "%s or %s; --format says which", auction->best->name,
                  auction->tied->name);
    refuse(stream, RULE_UNKNOWN_FORMAT, "this could be ", buffer_text(&names), damage);
    buffer_free(&names);
    return NULL;
}

/* Whether a file in which nothing decodes is a few bad records, or part of one. */
static bool name_is_enough(const struct format *named, const struct buffer *head)
{
    if (!named || !named->record_size || other_lookalike(head->data, head->size))
        return false;
    return head->size < named->record_size ||
           (head->size % named->record_size == 0 && head->size <= FEW_RECORDS * named->record_size);
}

/* An extension that other programs use too says nothing of a file that was not asked for. */
static const struct format *format_suggested(const struct detection *detection)
{
    const struct format *named = format_of_file_name(detection->name);
    return named && named->layout.is_namesake && !detection->expects_data ? NULL : named;
}

static const struct format *choose_format(struct stream *stream, const struct detection *detection,
                                          struct damage *damage, bool *is_data)
{
    const struct buffer *head = &stream->ahead;
    const struct format *named = format_suggested(detection);
    const struct format *signed_format = recognise(stream, detection, MATCH_SURE);
    if (signed_format)
        return signed_format;
    const char *container = container_lookalike(head->data, head->size);
    struct auction auction = hold_auction(stream, named, detection->compute);
    if (container && !auction.bid.first_decodes)
        return refuse(stream, RULE_UNKNOWN_FORMAT, "this is ", container, damage);
    /* A bare record may begin as a pickle does, but then it and nearly all others decode. */
    if (starts_pickle(head->data, head->size) &&
        !(auction.bid.first_decodes && is_dense(&auction.bid)))
        return refuse_unrecognised(stream, damage);
    const struct format *shifted = is_dense(&auction.bid) || !detection->expects_data
                                       ? NULL
                                       : find_shifted(stream, detection->compute);
    if (shifted)
        return shifted;
    if (!is_dense(&auction.bid)) {
        const size_t seen = head->size;
        stream_peek(stream, detection->expects_data ? LONGEST_LOOK : STRANGER_LOOK);
        if (head->size > seen)
            auction = hold_auction(stream, named, detection->compute);
    }

    const struct format *likely = auction.best ? NULL : recognise(stream, detection, MATCH_WEAK);
    if (likely)
        return likely;
    /* Part of a record may be a whole one of a related format, but not of another game. */
    if (name_is_enough(named, head) && (!auction.best || (head->size < named->record_size &&
                                                          auction.best->family == named->family)))
        return named;
    if (!auction.best)
        return refuse_unrecognised(stream, damage);
    /* So may the start of a game. */
    if (named && named->traits.is_of_games && auction.best->family == named->family &&
        auction.best->record_size == head->size)
        return named;
    if (100 * auction.named_points >= NAME_WINS_FROM_PERCENT * auction.bid.points)
        return named;
    *is_data = true;
    return auction.tied ? refuse_tie(stream, &auction, damage) : auction.best;
}

const struct format *detect_format(struct stream *stream, const struct detection *detection,
                                   struct damage *damage, bool *is_data)
{
    *is_data = false;
    detect_glimpse(stream, detection, FIRST_LOOK);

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
