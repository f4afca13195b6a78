#include "formats/stream/members.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define READ_SIZE (128 * KIB)
/* Stored bytes kept so that the search for the next member can start inside a broken one. */
#define MOST_RETAINED (2 * LARGEST_HELD_MEMBER)

enum {
    MOST_FALSE_STARTS = 64,
};

enum stop {
    STOP_FULL,
    STOP_MEMBER_END,
    STOP_CUT,
    STOP_BROKEN,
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

    struct buffer stored;
    size_t stored_used;
    bool retaining;
    size_t retained_from;

    uint8_t *held;
    size_t held_size, held_used;

    const char *cause;
    struct damage damage; /* Comes after the held bytes. */
    uint64_t skipped;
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
    members->held = malloc(LARGEST_HELD_MEMBER);
    buffer_append(&members->stored, head, head_size);
    if (members->decoder && members->held && !members->stored.failed)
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
    buffer_free(&members->stored);
    free(members->held);
    free(members);
}

static size_t unused(const struct members *members)
{
    return members->stored.size - members->stored_used;
}

static uint64_t stored_position(const struct members *members)
{
    return members->source->position - unused(members);
}

static void run_out_of_memory(struct members *members)
{
    members->source->error = ENOMEM;
    members->source->ended = true;
}

static bool refill(struct members *members)
{
    struct buffer *stored = &members->stored;
    if (members->source->ended)
        return false;
    members->retaining &= stored->size - members->retained_from <= MOST_RETAINED;
    size_t spent = members->retaining ? members->retained_from : members->stored_used;
    if (spent > 0)
        memmove(stored->data, stored->data + spent, stored->size - spent);
    stored->size -= spent;
    members->stored_used -= spent;
    members->retained_from = 0;

    uint8_t *room = buffer_reserve(stored, READ_SIZE);
    if (!room)
        run_out_of_memory(members);
    size_t count = source_read(members->source, room, READ_SIZE);
    stored->size += count;
    return count > 0;
}

static bool have_bytes(struct members *members, size_t count)
{
    while (unused(members) < count) {
        if (!refill(members))
            return false;
    }
    return true;
}

static enum stop decode(struct members *members, uint8_t *out, size_t size, size_t *produced)
{
    struct codec_step step = {.out = out, .out_size = size};
    for (;;) {
        step.in = members->stored.data + members->stored_used;
        step.in_size = unused(members);
        enum codec_status status = members->codec->decode(members->decoder, &step);
        members->stored_used = members->stored.size - step.in_size;
        members->cause = step.cause;
        *produced = size - step.out_size;
        if (status == CODEC_NO_MEMORY) {
            run_out_of_memory(members);
            return STOP_CUT;
        }
        if (status != CODEC_GOING)
            return status == CODEC_BROKEN ? STOP_BROKEN : STOP_MEMBER_END;
        if (step.out_size == 0)
            return STOP_FULL;
        if (!have_bytes(members, 1))
            return STOP_CUT;
    }
}

static enum stop hold_member(struct members *members)
{
    members->retaining = true;
    members->retained_from = members->stored_used;
    members->held_used = 0;
    members->codec->restart(members->decoder);
    return decode(members, members->held, LARGEST_HELD_MEMBER, &members->held_size);
}

/* Goes back to `skip` bytes past the start of the member just tried, if that is still there. */
static void drop_member(struct members *members, size_t skip)
{
    if (members->retaining)
        members->stored_used = members->retained_from + skip;
    members->retaining = false;
    members->held_size = 0;
}

static bool at_magic(const struct members *members)
{
    return members->codec->starts_member(members->stored.data + members->stored_used);
}

/* Stops at the start of a member that decodes. */
static bool find_sound_member(struct members *members)
{
    for (int false_starts = 0; false_starts < MOST_FALSE_STARTS;) {
        if (!have_bytes(members, CODEC_MAGIC_SIZE))
            return false;
        if (!at_magic(members)) {
            members->stored_used++;
            continue;
        }
        enum stop stop = hold_member(members);
        bool sound = members->retaining && stop != STOP_BROKEN &&
                     (stop != STOP_CUT || members->held_size > 0);
        drop_member(members, sound ? 0 : 1);
        if (sound)
            return true;
        false_starts++;
    }
    return false;
}

static void give_up(struct members *members)
{
    members->damage.lost_bytes += unused(members);
    members->damage.stored_bytes += (double)unused(members);
    source_abandon(members->source, &members->damage);
    members->state = ENDED;
}

/* `cause` is NULL for bytes that do not even begin a member. */
static void skip_damage(struct members *members, uint64_t start, const char *cause)
{
    const char *name = members->codec->name;
    members->skipped = cause ? members->held_size : 0;
    drop_member(members, 1);
    bool resumes = find_sound_member(members);
    uint64_t length = stored_position(members) - start;
    if (cause)
        damage_set(&members->damage, RULE_CHECKSUM, length,
                   "the %s data from byte %" PRIu64 " of the file is damaged (%s), so none of that "
                   "member is used",
                   name, start, cause);
    else
        damage_set(&members->damage, RULE_UNREADABLE, length,
                   "what follows the %s member, from byte %" PRIu64 " of the file, is not %s", name,
                   start, name);
    if (!resumes)
        give_up(members);
    if (members->skipped > members->damage.lost_bytes)
        members->damage.lost_bytes = members->skipped;
}

static void end_early(struct members *members)
{
    if (members->source->error)
        describe_read_failure(&members->damage, members->source->error, 0);
    else
        damage_set(&members->damage, RULE_TRUNCATED, 0,
                   "the %s stream is cut off at byte %" PRIu64 " of the file", members->codec->name,
                   members->source->position);
    give_up(members);
}

static void start_member(struct members *members)
{
    /* Tapes and some copying tools pad files with zeros. */
    members->retaining = false;
    while (have_bytes(members, 1) && members->stored.data[members->stored_used] == 0)
        members->stored_used++;
    if (unused(members) == 0 && !members->source->error) {
        members->state = ENDED;
        return;
    }
    const uint64_t start = stored_position(members);
    if (!have_bytes(members, CODEC_MAGIC_SIZE)) {
        end_early(members);
        return;
    }
    if (!at_magic(members)) {
        members->held_used = 0;
        skip_damage(members, start, NULL);
        return;
    }
    enum stop stop = hold_member(members);
    if (stop == STOP_BROKEN)
        skip_damage(members, start, members->cause);
    else if (stop == STOP_CUT)
        end_early(members);
    else if (stop == STOP_FULL)
        members->state = IN_LARGE_MEMBER;
    members->retaining = false;
}

static size_t continue_large_member(struct members *members, uint8_t *bytes, size_t size)
{
    size_t produced;
    enum stop stop = decode(members, bytes, size, &produced);
    if (stop == STOP_MEMBER_END) {
        members->state = BETWEEN_MEMBERS;
    } else if (stop == STOP_CUT) {
        end_early(members);
    } else if (stop == STOP_BROKEN) {
        damage_set(&members->damage, RULE_CHECKSUM, 0,
                   "the %s data is damaged (%s) somewhere before byte %" PRIu64 " of the file, so "
                   "no record read from it can be trusted",
                   members->codec->name, members->cause, stored_position(members));
        members->damage.fails_dataset = true;
        give_up(members);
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
