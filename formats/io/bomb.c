#include "formats/io/bomb.h"

#define MIN_BOMB_SIZE GIB
#define BOMB "refused as a compression bomb: "
#define ADVICE "; to read it even so, unpack it first"

enum {
    BOMB_RATIO = 1000,
    MEMBERS_ALWAYS_ALLOWED = 100000,
    MIN_BYTES_PER_MEMBER = 8,
};

bool is_bomb(uint64_t size, uint64_t stored_size)
{
    return size > MIN_BOMB_SIZE && size / BOMB_RATIO > stored_size;
}

void describe_bomb(struct damage *damage, uint64_t lost_bytes)
{
    damage_set(damage, RULE_TOO_LARGE, lost_bytes,
               "it unpacks to more than 1 GiB, at over %d times its stored size; if that is meant, "
               "unpack it first",
               BOMB_RATIO);
}

bool nested_archives_add(struct nested_archives *nested, uint64_t members, uint64_t size,
                         struct error *err)
{
    nested->members += members;
    nested->size += min_u64(size, UINT64_MAX - nested->size);
    if (is_bomb(nested->size, nested->stored_size))
        return fail(err,
                    BOMB "its archives unpack to more than 1 GiB, at over %d times its size" ADVICE,
                    BOMB_RATIO);
    return nested->members <=
               max_u64(MEMBERS_ALWAYS_ALLOWED, nested->stored_size / MIN_BYTES_PER_MEMBER) ||
           fail(err,
                BOMB "its archives have more than 100,000 members, and more than one for every %d "
                     "of its bytes" ADVICE,
                MIN_BYTES_PER_MEMBER);
}

bool bomb_guard_pass(struct bomb_guard *guard, size_t count, uint64_t size, uint64_t stored_size)
{
    guard->excess_bytes += size / BOMB_RATIO > stored_size ? count : 0;
    return !bomb_guard_has_tripped(guard);
}

bool refuse_bomb(struct error *err)
{
    return fail(err,
                BOMB "it unpacks to over %d times its stored size, and more than 64 MiB of that "
                     "hold no record" ADVICE,
                BOMB_RATIO);
}
