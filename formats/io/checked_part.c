#include "formats/io/source.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/files.h"
#include "formats/io/members.h"

#define READ_SIZE (128 * KIB)
#define MAX_STEP (16 * MIB)
#define HUGE_PAGE (2 * MIB)
/* The memory for large parts, shared by all threads. It keeps a check under 128 MiB. */
#define MEMORY_BUDGET (88 * MIB)

static atomic_size_t budget_used;

static const char too_long[] = "it holds more than its stated size";
static const char too_short[] = "it holds less than its stated size";

struct checked_part {
    int fd;
    struct place place;
    uint64_t stored_read, given;
    uint32_t crc;
    uint32_t deflated_crc; /* The CRC-32 of the stored bytes that have been read, if deflated. */
    bool ends_exactly;     /* The deflate stream has ended with the last stored byte. */
    int error;
    const char *fault;

    uint8_t *held; /* The whole part, if it is small, or if it is sound and has reserved memory. */
    size_t reserved; /* How much of MEMORY_BUDGET it has reserved. */

    void *inflater;
    bool is_inflated;
    struct buffer stored;
    size_t stored_used;
};

struct checked_part *checked_part_open(int fd, const struct place *place)
{
    struct checked_part *part = malloc(sizeof *part);
    if (part)
        *part = (struct checked_part){.fd = fd, .place = *place};
    return part;
}

/* A large part has its own pages, so that they return to the system at once. */
static void free_held(struct checked_part *part)
{
    if (part->reserved && part->held)
        munmap(part->held, part->reserved);
    else
        free(part->held);
    budget_used -= part->reserved;
    part->held = NULL;
    part->reserved = 0;
}

void checked_part_close(struct checked_part *part)
{
    if (!part)
        return;
    if (part->inflater)
        deflate_codec.close(part->inflater);
    buffer_free(&part->stored);
    free_held(part);
    free(part);
}

static void set_fault(struct checked_part *part, const char *fault)
{
    part->fault = fault;
    part->error = EBADMSG;
}

/* `bytes` is NULL if its allocation failed. */
static bool read_stored(struct checked_part *part, uint8_t *bytes, size_t size)
{
    if (!bytes)
        part->error = ENOMEM;
    else if (read_at(part->fd, bytes, size, part->place.start + part->stored_read) < size)
        part->error = errno ? errno : ENODATA;
    else if (part->place.packing == PACKING_DEFLATE)
        part->deflated_crc = libdeflate_crc32(part->deflated_crc, bytes, size);
    part->stored_read += size;
    return !part->error;
}

static void verify_crc(struct checked_part *part)
{
    if (!part->error && part->place.has_crc && part->crc != part->place.crc)
        set_fault(part, CRC_FAULT);
}

static void inflate_whole(struct checked_part *part)
{
    /* No compressor is so wasteful that the data would end later than this. */
    const size_t stored_size = min_u64(part->place.stored_size, MAX_STEP);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    uint8_t *stored = inflater && part->held ? malloc(stored_size + 1) : NULL;
    if (read_stored(part, stored, stored_size)) {
        size_t used = 0;
        const enum libdeflate_result result = libdeflate_deflate_decompress_ex(
            inflater, stored, stored_size, part->held, part->place.size, &used, NULL);
        part->ends_exactly = used == part->place.stored_size;
        if (result != LIBDEFLATE_SUCCESS)
            set_fault(part, result == LIBDEFLATE_SHORT_OUTPUT         ? too_short
                            : result == LIBDEFLATE_INSUFFICIENT_SPACE ? too_long
                                                                      : "it does not inflate");
    }
    free(stored);
    libdeflate_free_decompressor(inflater);
}

static void read_whole(struct checked_part *part)
{
    if (part->place.packing == PACKING_DEFLATE)
        inflate_whole(part);
    else
        read_stored(part, part->held, part->place.size);
    part->crc = part->error ? 0 : libdeflate_crc32(0, part->held, part->place.size);
    verify_crc(part);
}

static bool reserve_memory(struct checked_part *part)
{
    if (part->place.size > MEMORY_BUDGET || part->place.stored_size > MAX_STEP)
        return false;
    const size_t reserved = (part->place.size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    size_t taken = budget_used;
    while (taken + reserved + part->place.stored_size <= MEMORY_BUDGET && !part->reserved)
        part->reserved =
            atomic_compare_exchange_weak(&budget_used, &taken, taken + reserved) * reserved;
    return part->reserved > 0;
}

/* libdeflate is the fastest inflater, but cannot stream. Other threads decide whether it has
 * the memory, so a faulty part is streamed after all, to make its findings repeatable. */
static void try_to_hold(struct checked_part *part)
{
    part->place.is_wanted_whole = false;
    if (part->place.packing != PACKING_DEFLATE || !reserve_memory(part))
        return;
    void *pages =
        mmap(NULL, part->reserved, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages != MAP_FAILED) {
        madvise(pages, part->reserved, MADV_HUGEPAGE);
        struct checked_part trial = {.fd = part->fd, .place = part->place, .held = pages};
        part->held = pages;
        read_whole(&trial);
        if (!trial.error) {
            part->deflated_crc = trial.deflated_crc;
            part->ends_exactly = trial.ends_exactly;
            return;
        }
    }
    free_held(part);
}

static size_t read_held(struct checked_part *part, uint8_t *bytes, size_t size)
{
    if (!part->held) {
        part->held = malloc(part->place.size + 1);
        read_whole(part);
    }
    if (part->error || !part->held)
        return 0;
    memcpy(bytes, part->held + part->given, size);
    return size;
}

static size_t inflate_some(struct checked_part *part, uint8_t *bytes, size_t size)
{
    struct buffer *stored = &part->stored;
    if (part->stored_used == stored->size) {
        const size_t count = min_u64(READ_SIZE, part->place.stored_size - part->stored_read);
        part->inflater = part->inflater ? part->inflater : deflate_codec.open();
        part->stored_used = 0;
        if (!read_stored(part, part->inflater ? buffer_reuse(stored, count) : NULL, count))
            return 0;
    }
    struct codec_step step = {.in = stored->data + part->stored_used,
                              .in_size = stored->size - part->stored_used,
                              .out = bytes,
                              .out_size = size,
                              .has_more = part->stored_read < part->place.stored_size};
    const enum codec_status status = deflate_codec.decode(part->inflater, &step);
    part->stored_used = stored->size - step.in_size;
    part->is_inflated = status == CODEC_MEMBER_END;
    part->ends_exactly = part->is_inflated && step.in_size == 0 && !step.has_more;
    if (status == CODEC_NO_MEMORY)
        part->error = ENOMEM;
    else if (status == CODEC_BROKEN)
        set_fault(part, step.cause);
    else if (status == CODEC_CONTINUE && stored->size == 0 && step.out_size == size)
        set_fault(part, "its deflated data never ends");
    return size - step.out_size;
}

static void verify_end(struct checked_part *part)
{
    uint8_t surplus;
    while (part->place.packing == PACKING_DEFLATE && !part->is_inflated && !part->error) {
        if (inflate_some(part, &surplus, 1) > 0)
            set_fault(part, too_long);
    }
    verify_crc(part);
}

static size_t read_large(struct checked_part *part, uint8_t *bytes, size_t size)
{
    size_t count = 0;
    if (part->place.packing == PACKING_DEFLATE)
        count = inflate_some(part, bytes, size);
    else if (read_stored(part, bytes, size))
        count = size;
    part->crc = libdeflate_crc32(part->crc, bytes, count);
    if (part->given + count == part->place.size)
        verify_end(part);
    else if (part->is_inflated)
        set_fault(part, too_short);
    return count;
}

size_t checked_part_read(struct checked_part *part, uint8_t *bytes, size_t size, int *error)
{
    size = min_u64(min_u64(size, MAX_STEP), part->place.size - part->given);
    const bool is_small = part->place.size <= MAX_HELD_MEMBER;
    if (!is_small && part->place.is_wanted_whole)
        try_to_hold(part);
    const size_t count =
        is_small || part->held ? read_held(part, bytes, size) : read_large(part, bytes, size);
    part->given += count;
    *error = part->error;
    return count;
}

bool checked_part_is_sound_deflate(const struct checked_part *part, uint32_t *deflated_crc)
{
    *deflated_crc = part->deflated_crc;
    return part->ends_exactly && !part->error && part->given == part->place.size;
}

const char *checked_part_fault(const struct checked_part *part)
{
    return part->fault;
}

bool checked_part_failed_late(const struct checked_part *part)
{
    return part->fault && part->given > 0;
}
