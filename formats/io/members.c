#include "formats/io/members.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* No compressor writes this many zeros in a row, so they are a part that was never written. */
#define HOLE_SIZE (256 * KIB)
/* A member is decoded in one step only if it is all in the window. */
#define FILE_READ_AHEAD MIB
#define PIPE_READ_AHEAD (128 * KIB)

enum {
    MAX_FALSE_STARTS = 64,
    MAX_CLOSING_ZEROS = 16, /* A sound member may end with this many zeros. */
};

enum stop {
    STOP_FULL,
    STOP_MEMBER_END,
    STOP_CUT,
    STOP_BROKEN,
    STOP_TOO_LARGE,
};

struct members {
    const struct codec *codec;
    void *decoder;
    struct source *source;
    enum {
        BETWEEN_MEMBERS,
        IN_LARGE_MEMBER,
        ENDED,
    } state;

    struct window stored;
    uint64_t productive_end; /* The stored bytes after this offset have produced no output yet. */

    uint64_t decoded;
    uint64_t started;    /* How many members have been begun. */
    uint64_t first_size; /* The decoded size of the first member, once a second has begun. */

    uint8_t *held;
    size_t held_size, held_used;

    const char *cause;
    struct damage damage; /* It is reported after the held bytes have been read. */
    uint64_t skipped;
    bool has_reported_damage;
};

struct members *members_open(const struct codec *codec, struct source *source, const uint8_t *head,
                             size_t head_size)
{
    struct members *members = calloc(1, sizeof *members);
    if (!members)
        return NULL;
    members->codec = codec;
    members->source = source;
    members->decoder = codec->open();
    members->held = malloc(MAX_HELD_MEMBER);
    if (window_open(&members->stored, source, head, head_size, codec == &gzip_codec) &&
        members->decoder && members->held)
        return members;
    members_close(members);
    return NULL;
}

void members_close(struct members *members)
{
    if (!members)
        return;
    if (members->decoder)
        members->codec->close(members->decoder);
    buffer_free(&members->stored.bytes);
    free(members->held);
    free(members);
}

static enum codec_status take_step(struct members *members, struct codec_step *step, size_t offered)
{
    const size_t room = step->out_size;
    step->in = window_next(&members->stored);
    step->in_size = offered;
    const enum codec_status status = members->codec->decode(members->decoder, step);
    members->stored.used += offered - step->in_size;
    members->cause = step->cause;
    members->decoded += room - step->out_size;
    if (step->out_size < room)
        members->productive_end = window_position(&members->stored);
    if (status == CODEC_NO_MEMORY)
        source_fail(members->source, ENOMEM);
    return status;
}

/* Zeros left by an unfinished download would decode to false data, so they may only end a
 * member. */
static enum stop finish_in_zeros(struct members *members, uint8_t *out)
{
    struct codec_step step = {.out = out};
    return take_step(members, &step, MAX_CLOSING_ZEROS) == CODEC_MEMBER_END ? STOP_MEMBER_END
                                                                            : STOP_CUT;
}

static enum stop decode(struct members *members, uint8_t *out, size_t size, size_t *produced)
{
    struct codec_step step = {.out = out, .out_size = size};
    for (;;) {
        size_t zeros = min_u64(members->stored.final_zeros, window_unused(&members->stored));
        zeros = members->source->ended && zeros <= MAX_CLOSING_ZEROS ? 0 : zeros;
        step.has_more = !members->source->ended && zeros < HOLE_SIZE;
        const enum codec_status status =
            take_step(members, &step, window_unused(&members->stored) - zeros);
        *produced = size - step.out_size;
        if (status == CODEC_NO_MEMORY)
            return STOP_CUT;
        if (status == CODEC_TOO_LARGE)
            return STOP_TOO_LARGE;
        if (status != CODEC_CONTINUE)
            return status == CODEC_BROKEN ? STOP_BROKEN : STOP_MEMBER_END;
        if (step.out_size == 0)
            return STOP_FULL;
        if (window_unused(&members->stored) > zeros)
            continue;
        if (!step.has_more)
            return zeros ? finish_in_zeros(members, out) : STOP_CUT;
        window_refill(&members->stored);
    }
}

static enum stop hold_member(struct members *members)
{
    members->stored.retaining = true;
    members->stored.retained_from = members->stored.used;
    members->held_used = 0;
    members->codec->restart(members->decoder);
    return decode(members, members->held, MAX_HELD_MEMBER, &members->held_size);
}

/* Rewinds to `skip` bytes past the start of the member just tried, if that is still retained. */
static void drop_member(struct members *members, size_t skip)
{
    if (members->stored.retaining)
        members->stored.used = members->stored.retained_from + skip;
    members->stored.retaining = false;
    members->held_size = 0;
}

static bool at_magic(const struct members *members)
{
    return members->codec->starts_member(window_next(&members->stored));
}

/* Stops at the start of a member that decodes. The `resync` of the formats cannot serve here,
 * because it searches the decompressed bytes that this file produces. */
static bool find_sound_member(struct members *members)
{
    for (int false_starts = 0; false_starts < MAX_FALSE_STARTS;) {
        if (!window_has(&members->stored, CODEC_MAGIC_SIZE))
            return false;
        if (!at_magic(members)) {
            members->stored.used++;
            continue;
        }
        enum stop stop = hold_member(members);
        bool sound = members->stored.retaining && stop != STOP_BROKEN &&
                     (stop != STOP_CUT || members->held_size > 0);
        drop_member(members, sound ? 0 : 1);
        if (sound)
            return true;
        false_starts++;
    }
    return false;
}

static void give_up(struct members *members, struct damage *damage)
{
    damage->lost_bytes += window_unused(&members->stored);
    damage->stored_bytes += (double)window_unused(&members->stored);
    members->stored.used = members->stored.bytes.size;
    source_abandon(members->source, damage);
    members->state = ENDED;
}

/* Moves to the next sound member, and counts the bytes from `start` up to it as lost. */
static void skip_damage(struct members *members, uint64_t start)
{
    const bool resumes = find_sound_member(members);
    members->productive_end = window_position(&members->stored);
    members->damage.lost_bytes = members->productive_end - start;
    members->damage.stored_bytes = (double)members->damage.lost_bytes;
    if (!resumes)
        give_up(members, &members->damage);
    if (members->skipped > members->damage.lost_bytes)
        members->damage.lost_bytes = members->skipped;
}

static void end_early(struct members *members)
{
    const uint64_t lost = window_position(&members->stored) - members->productive_end;
    if (members->source->error)
        source_describe_failure(members->source, &members->damage, lost);
    else
        damage_set(&members->damage, RULE_TRUNCATED, lost,
                   "the %s stream breaks off after byte %" PRIu64 " of the file",
                   members->codec->name, members->productive_end);
    give_up(members, &members->damage);
}

static void refuse_member(struct members *members)
{
    damage_set(&members->damage, RULE_TOO_LARGE,
               window_position(&members->stored) - members->productive_end,
               "the %s data is not read, as %s", members->codec->name, members->cause);
    give_up(members, &members->damage);
}

/* True if the bytes decode without an error, to the member's end or for 16 KiB of output. */
static bool begins_soundly(const struct codec *codec, void *decoder, const uint8_t *bytes,
                           size_t size)
{
    uint8_t out[16 * KIB];
    struct codec_step step = {.in = bytes, .in_size = size, .out = out, .out_size = sizeof out};
    enum codec_status status = CODEC_CONTINUE;
    codec->restart(decoder);
    while (status == CODEC_CONTINUE && step.in_size > 0 && step.out_size > 0)
        status = codec->decode(decoder, &step);
    return status == CODEC_MEMBER_END || (status == CODEC_CONTINUE && step.out_size == 0);
}

/* A damaged length makes a member extend over the following ones, which looks like truncation. */
static bool contains_another_member(const struct members *members)
{
    if (!members->stored.retaining || members->source->error)
        return false;
    void *decoder = members->codec->open();
    bool found = false;
    int tries = 0;
    for (size_t at = members->stored.retained_from + 1;
         decoder && !found && tries < MAX_FALSE_STARTS &&
         at + CODEC_MAGIC_SIZE <= members->stored.bytes.size;
         at++) {
        if (!members->codec->starts_member(members->stored.bytes.data + at))
            continue;
        tries++;
        found = begins_soundly(members->codec, decoder, members->stored.bytes.data + at,
                               members->stored.bytes.size - at);
    }
    if (decoder)
        members->codec->close(decoder);
    return found;
}

/* Stops at a run of zeros, because only `decode` can tell whether they are a hole. */
static void read_ahead(struct members *members)
{
    struct window *stored = &members->stored;
    const size_t wanted = members->source->is_pipe ? PIPE_READ_AHEAD : FILE_READ_AHEAD;
    if (window_unused(stored) >= wanted / 2)
        return;
    while (window_unused(stored) < wanted && stored->final_zeros <= MAX_CLOSING_ZEROS &&
           window_refill(stored))
        continue;
}

/* The fast path. If it fails, read_member decodes step by step and describes any damage. */
static bool hold_whole_member(struct members *members)
{
    if (!members->codec->decode_whole)
        return false;
    read_ahead(members);
    /* A large file is usually one member, on which the attempt would be wasted. */
    if (members->started == 1 && !members->source->ended)
        return false;
    struct codec_step step = {.in = window_next(&members->stored),
                              .in_size = window_unused(&members->stored),
                              .out = members->held,
                              .out_size = MAX_HELD_MEMBER};
    if (!members->codec->decode_whole(&step))
        return false;
    members->stored.used = members->stored.bytes.size - step.in_size;
    members->held_used = 0;
    members->held_size = MAX_HELD_MEMBER - step.out_size;
    members->decoded += members->held_size;
    if (members->held_size > 0)
        members->productive_end = window_position(&members->stored);
    return true;
}

static void read_member(struct members *members)
{
    const uint64_t productive_end = members->productive_end;
    const uint64_t start = window_position(&members->stored);
    const enum stop stop = hold_member(members);
    if (stop == STOP_BROKEN || (stop == STOP_CUT && contains_another_member(members))) {
        damage_set(&members->damage, RULE_CHECKSUM, 0,
                   "the %s data from byte %" PRIu64
                   " of the file is damaged (%s), so none of that member is used",
                   members->codec->name, start,
                   stop == STOP_CUT ? "it never ends" : members->cause);
        members->skipped = members->held_size;
        drop_member(members, 1);
        skip_damage(members, productive_end);
    } else if (stop == STOP_CUT) {
        end_early(members);
    } else if (stop == STOP_TOO_LARGE) {
        refuse_member(members);
    } else if (stop == STOP_FULL) {
        members->state = IN_LARGE_MEMBER;
    } else if (members->held_size > 0) {
        members->productive_end = window_position(&members->stored);
    }
    members->stored.retaining = false;
}

static void skip_padding(struct members *members)
{
    struct window *stored = &members->stored;
    const size_t unit = members->codec->padding_unit;
    size_t zeros = 0;
    while (unit && zeros < members->codec->max_padding && window_has(stored, zeros + unit) &&
           all_zero(window_next(stored) + zeros, unit))
        zeros += unit;
    if (window_has(stored, zeros + CODEC_MAGIC_SIZE) &&
        members->codec->starts_member(window_next(stored) + zeros))
        stored->used += zeros;
}

static void start_member(struct members *members)
{
    const struct codec *codec = members->codec;
    members->stored.retaining = false;
    skip_padding(members);
    if (window_has(&members->stored, CODEC_MAGIC_SIZE) && at_magic(members)) {
        if (++members->started == 2)
            members->first_size = members->decoded;
        if (!hold_whole_member(members))
            read_member(members);
        return;
    }
    const bool only_padding_is_left =
        !window_has(&members->stored, codec->max_padding + 1) &&
        all_zero(window_next(&members->stored), window_unused(&members->stored));
    if (members->source->error) {
        end_early(members);
    } else if (only_padding_is_left) {
        members->state = ENDED;
    } else {
        damage_set(&members->damage,
                   window_unused(&members->stored) < CODEC_MAGIC_SIZE ? RULE_TRUNCATED
                                                                      : RULE_UNREADABLE,
                   0, "what follows the %s member, from byte %" PRIu64 " of the file, is %s",
                   codec->name, window_position(&members->stored),
                   *window_next(&members->stored) ? "not another" : "zeros");
        members->held_used = members->held_size = 0;
        skip_damage(members, members->productive_end);
    }
}

static size_t continue_large_member(struct members *members, uint8_t *bytes, size_t size)
{
    size_t produced;
    enum stop stop = decode(members, bytes, size, &produced);
    if (stop == STOP_MEMBER_END) {
        members->productive_end = window_position(&members->stored);
        members->state = BETWEEN_MEMBERS;
    } else if (stop == STOP_CUT) {
        end_early(members);
    } else if (stop == STOP_TOO_LARGE) {
        refuse_member(members);
    } else if (stop == STOP_BROKEN) {
        damage_set(&members->damage, RULE_CHECKSUM, 0,
                   "the %s data is damaged (%s) somewhere before byte %" PRIu64 " of the file, so "
                   "no record read from it can be trusted",
                   members->codec->name, members->cause, window_position(&members->stored));
        members->damage.fails_dataset = true;
        give_up(members, &members->damage);
    }
    return produced;
}

size_t members_read(struct members *members, uint8_t *bytes, size_t size, struct damage *damage,
                    uint64_t *skipped)
{
    size_t done = 0;
    while (done < size) {
        if (members->held_used < members->held_size) {
            size_t count = min_u64(size - done, members->held_size - members->held_used);
            memcpy(bytes + done, members->held + members->held_used, count);
            members->held_used += count;
            done += count;
        } else if (members->damage.records) {
            *damage = members->damage;
            *skipped = members->skipped;
            members->damage.records = 0;
            members->skipped = 0;
            members->has_reported_damage = true;
            break;
        } else if (members->state == IN_LARGE_MEMBER) {
            done += continue_large_member(members, bytes + done, size - done);
        } else if (members->state == BETWEEN_MEMBERS) {
            start_member(members);
        } else {
            break;
        }
    }
    return done;
}

bool members_take_whole(struct members *members, struct buffer *whole)
{
    if (members->state != BETWEEN_MEMBERS || members->damage.records || !members->source->ended ||
        members->source->error || window_unused(&members->stored) > 0 ||
        members->decoded != members->held_size)
        return false;
    *whole = (struct buffer){
        .data = members->held, .size = members->held_size, .capacity = MAX_HELD_MEMBER};
    members->held = NULL;
    members->held_used = members->held_size = 0;
    members->state = ENDED;
    return true;
}

const struct window *members_sole_gzip(const struct members *members)
{
    const struct source *source = members->source;
    const bool is_sound = members->state != IN_LARGE_MEMBER && !members->damage.records &&
                          !members->has_reported_damage && !source->error;
    return is_sound && members->codec == &gzip_codec && members->started == 1 && source->ended &&
                   members->productive_end == source->position
               ? &members->stored
               : NULL;
}

uint64_t members_first_size(const struct members *members)
{
    return members->started > 1 ? members->first_size : UINT64_MAX;
}

const struct codec *members_codec(const struct members *members)
{
    return members->codec;
}

double members_stored_ratio(const struct members *members)
{
    return members->decoded ? (double)members->productive_end / (double)members->decoded : 1;
}

void members_abandon(struct members *members, struct damage *damage)
{
    const size_t unread = members->held_size - min_u64(members->held_used, members->held_size);
    damage->lost_bytes += unread;
    damage->stored_bytes += (double)unread * members_stored_ratio(members);
    members->held_used = members->held_size;
    if (members->damage.records)
        damage_add(damage, &members->damage);
    members->damage.records = 0;
    give_up(members, damage);
}
