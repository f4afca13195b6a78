/* Such records have no signature. So the first ones show which values each byte of each field's
 * numbers takes, and a record is unusual if it has others. Records are shifted if nearly all from
 * some place on are unusual, and exactly one other alignment makes them usual again. */
#include "formats/arrays/npy/struct_gaps.h"

#include "base/files.h"
#include "formats/io/spool.h"

#define MAX_SEARCHED_RECORD (64 * KIB)

enum {
    LEARNED_RECORDS = 256,
    FEWEST_LEARNED = 16,
    WINDOW = 16, /* So many records decide an alignment. */
    FEWEST_IN_WINDOW = 4,
    MAX_FAILED_SEARCHES = 64,
    WIDEST_NUMBER = 8,
    VARIED = 48, /* A byte that takes so many values may take any. */
};

struct usual_bytes {
    bool is_seen[WIDEST_NUMBER][256];
};

struct gap_finder {
    const struct struct_member *members;
    size_t member_count, record_size;
    struct usual_bytes *usual; /* One for each member. */
    uint8_t *window;
};

static void learn(struct gap_finder *finder, const uint8_t *record)
{
    for (size_t i = 0; i < finder->member_count; i++) {
        const struct struct_member *member = &finder->members[i];
        for (size_t at = 0; at < member->size; at++)
            finder->usual[i]
                .is_seen[at & (dtype_size(member->dtype) - 1)][record[member->offset + at]] = true;
    }
}

static void allow_varied_bytes(struct gap_finder *finder, size_t records)
{
    for (size_t i = 0; i < finder->member_count * WIDEST_NUMBER; i++) {
        bool *is_seen = finder->usual[i / WIDEST_NUMBER].is_seen[i % WIDEST_NUMBER];
        const struct struct_member *member = &finder->members[i / WIDEST_NUMBER];
        size_t count = 0;
        for (size_t byte = 0; byte < 256; byte++)
            count += is_seen[byte];
        if (count >= min_u64(VARIED, records * shape_elements(&member->shape) / 3))
            memset(is_seen, true, 256);
    }
}

static bool is_unusual(const struct gap_finder *finder, const uint8_t *record)
{
    for (size_t i = 0; i < finder->member_count; i++) {
        const struct struct_member *member = &finder->members[i];
        const size_t width = dtype_size(member->dtype);
        /* A single whole number may be a counter, which takes new values all the time. */
        const bool may_count = member->size == width && !dtype_is_float(member->dtype);
        for (size_t at = 0; !may_count && at < member->size; at++) {
            if (!finder->usual[i].is_seen[at & (width - 1)][record[member->offset + at]])
                return true;
        }
    }
    return false;
}

/* Stops counting above `most`. */
static size_t count_unusual(const struct gap_finder *finder, size_t shift, size_t records,
                            size_t most)
{
    size_t count = 0;
    for (size_t i = 0; i < records && count <= most; i++)
        count += is_unusual(finder, finder->window + shift + i * finder->record_size);
    return count;
}

/* The window starts with an unusual record. Returns where the next whole one starts, or 0. */
static size_t find_shift(const struct gap_finder *finder, size_t records)
{
    const size_t tolerated = records / 4;
    size_t best = 0;
    size_t fewest = tolerated + 1;
    bool is_tied = false;
    for (size_t shift = 1; shift < finder->record_size; shift++) {
        const size_t count = count_unusual(finder, shift, records, min_u64(fewest, tolerated));
        is_tied = count == fewest || (is_tied && count > fewest);
        best = count < fewest ? shift : best;
        fewest = min_u64(count, fewest);
    }
    return is_tied ? 0 : best;
}

static void search(struct gap_finder *finder, int fd, struct spool_range file,
                   const atomic_bool *cancelled, struct buffer *gaps)
{
    const size_t size = finder->record_size;
    size_t failures = 0;
    uint64_t earliest = 0;
    for (uint64_t at = 0, row = 0; failures < MAX_FAILED_SEARCHES && !*cancelled;) {
        const size_t held = read_at(fd, finder->window,
                                    min_u64((WINDOW + 1) * size, file.size - at), file.start + at) /
                            size;
        size_t usual = 0;
        while (usual < held && !is_unusual(finder, finder->window + usual * size))
            usual++;
        if (held <= FEWEST_IN_WINDOW)
            return;
        const size_t records = held - 1;
        const bool is_shifted =
            usual == 0 && 4 * count_unusual(finder, 0, records, records) >= 3 * records;
        const size_t shift = is_shifted ? find_shift(finder, records) : 0;
        failures += is_shifted && !shift;
        if (!shift) {
            const size_t passed = is_shifted ? records : max_u64(usual, 1);
            at += passed * size;
            row += passed;
            continue;
        }
        /* The records on both sides may look usual although they are part of the torn one. */
        const bool takes_last = at >= earliest + size;
        const struct struct_gap gap = {row - takes_last, at - takes_last * size, at + shift + size};
        buffer_append(gaps, &gap, sizeof gap);
        at = earliest = gap.end;
        row = gap.row + 1;
    }
}

void find_struct_gaps(const struct struct_layout *layout, int fd, uint64_t start, uint64_t size,
                      const atomic_bool *cancelled, struct buffer *gaps)
{
    const size_t records = min_u64(LEARNED_RECORDS, size / layout->record_size / 4);
    if (layout->record_size > MAX_SEARCHED_RECORD || records < FEWEST_LEARNED)
        return;
    struct gap_finder finder = {.members = BUFFER_ITEMS(&layout->members, struct struct_member),
                                .member_count =
                                    BUFFER_COUNT(&layout->members, struct struct_member),
                                .record_size = layout->record_size};
    finder.usual = calloc(finder.member_count, sizeof *finder.usual);
    finder.window = malloc((WINDOW + 1) * finder.record_size);
    gaps->failed |= !finder.usual || !finder.window;
    if (finder.usual && finder.window) {
        for (size_t i = 0;
             i < records && read_at(fd, finder.window, finder.record_size,
                                    start + i * finder.record_size) == finder.record_size;
             i++)
            learn(&finder, finder.window);
        allow_varied_bytes(&finder, records);
        search(&finder, fd, (struct spool_range){start, size}, cancelled, gaps);
    }
    free(finder.usual);
    free(finder.window);
}
