#include "formats/chess/lc0/lc0.h"

#include <strings.h>

#include "base/files.h"
#include "base/text.h"

enum {
    SAMPLED_RECORDS = 8,
    USUAL_VERSION = 6,
    FEWEST_ENTRIES = 64, /* Fewer policy entries than this prove nothing. */
    MAX_BAD_ENTRIES = 16,
};

#define SMALLEST_SHARE 1e-30F /* A small integer, read as a float, is below this. */

/* Tells whether the file is named as Lc0 names its chunks: training.N.gz or game_N.gz. */
static bool names_chunk(const char *path)
{
    const char *name = path_last_part(path);
    const char *stem = text_starts_with(name, "game_") ? "game_" : "training.";
    const size_t digits =
        text_starts_with(name, stem) ? strspn(name + strlen(stem), "0123456789") : 0;
    return digits > 0 && strcasecmp(name + strlen(stem) + digits, ".gz") == 0;
}

enum probe_score lc0_probe_name(const char *name)
{
    return names_chunk(name) ? PROBE_SURE : text_ends_with(name, ".gz") ? PROBE_WEAK : PROBE_NONE;
}

/* Returns the version of the header at `at`, or 0 if no known header is there. */
static uint32_t version_at(const uint8_t *bytes, size_t size, size_t at)
{
    const uint32_t version = at + LC0_HEADER_SIZE <= size ? load_le32(bytes + at) : 0;
    return lc0_record_size(version) &&
                   lc0_input_format_index(lc0_stored_input_format(bytes + at, version)) <
                       LC0_INPUT_FORMATS
               ? version
               : 0;
}

/* Tells whether the bytes start with a header and with what looks like a policy. */
static bool starts_record(const uint8_t *bytes, size_t size)
{
    const uint32_t version = version_at(bytes, size, 0);
    const size_t start = lc0_policy_offset(version);
    const size_t count = version ? min_u64((size - start) / sizeof(float), LC0_MOVES) : 0;
    size_t illegals = 0;
    size_t zeros = 0;
    size_t shares = 0;
    for (size_t seen = 1; seen <= count; seen++) {
        const uint8_t *at = bytes + start + (seen - 1) * sizeof(float);
        illegals += load_le32(at) == lc0_mark_bits(LC0_MARK_MINUS_ONE) ||
                    load_le32(at) == lc0_mark_bits(LC0_MARK_NAN);
        zeros += load_le32(at) == 0;
        shares += lc0_load_float(at) >= SMALLEST_SHARE && lc0_load_float(at) <= 1;
        if (seen - illegals - zeros - shares > MAX_BAD_ENTRIES)
            return false;
    }
    /* Zeros are common in any file, so a policy with no illegal-move values must be perfect. */
    return count >= FEWEST_ENTRIES &&
           (2 * illegals > count || (shares > 0 && 2 * shares < count && zeros + shares == count));
}

/* Returns the first record from `first` on, or `size`. It cannot use the shared `resync`, which
 * reads a stream: detection has none, and a batch is framed in one view that must not move. */
static size_t find_record(const uint8_t *bytes, size_t size, size_t first, uint32_t version)
{
    for (size_t at = first; at < size; at++) {
        const uint8_t *found = memchr(bytes + at, (int)version, size - at);
        if (!found)
            break;
        at = (size_t)(found - bytes);
        if (version_at(bytes, size, at) == version && starts_record(found, size - at))
            return at;
    }
    return size;
}

/* Returns the first record that is followed by another, or by the end of the bytes. */
static size_t find_first_pair(const uint8_t *bytes, size_t size)
{
    size_t first = size;
    for (uint32_t version = LC0_FIRST_VERSION; version <= LC0_LAST_VERSION; version++) {
        const size_t step = lc0_record_size(version);
        size_t at = find_record(bytes, size, 0, version);
        while (at < first && at + step != size && version_at(bytes, size, at + step) != version)
            at = find_record(bytes, size, at + 1, version);
        first = min_u64(first, at);
    }
    return first;
}

enum probe_score lc0_probe(const struct probe_data *data)
{
    if (starts_record(data->head, data->size))
        return PROBE_SURE;
    return data->is_last_look && find_first_pair(data->head, data->size) < data->size ? PROBE_WEAK
                                                                                      : PROBE_NONE;
}

static struct lc0_dialect commonest_dialect(const uint8_t *bytes, size_t size)
{
    struct lc0_dialect best = {0, 1};
    size_t most = 0;
    for (uint32_t version = LC0_FIRST_VERSION; version <= LC0_LAST_VERSION; version++) {
        size_t counts[LC0_INPUT_FORMATS] = {0};
        for (size_t i = 0, at = 0; i < SAMPLED_RECORDS; i++, at += lc0_record_size(version)) {
            if (version_at(bytes, size, at) != version)
                continue;
            const uint32_t input_format = lc0_stored_input_format(bytes + at, version);
            /* A record after the first also confirms the size, so it wins a tie. */
            const size_t weight = ++counts[lc0_input_format_index(input_format)];
            if (weight > most || (weight == most && i > 0 && best.version != version)) {
                best = (struct lc0_dialect){version, input_format};
                most = weight;
            }
        }
    }
    return best;
}

struct lc0_dialect lc0_find_dialect(const uint8_t *bytes, size_t size)
{
    struct lc0_dialect dialect = commonest_dialect(bytes, size);
    if (!dialect.version) {
        const size_t first = find_first_pair(bytes, size);
        dialect = commonest_dialect(bytes + first, size - first);
    }
    return dialect.version ? dialect : (struct lc0_dialect){USUAL_VERSION, 1};
}

struct lc0_frame lc0_frame(const uint8_t *bytes, size_t size, uint32_t version)
{
    const size_t usual = lc0_record_size(version);
    const size_t own = lc0_record_size(version_at(bytes, size, 0));
    if (own && (own == size || version_at(bytes, size, own)))
        return (struct lc0_frame){own, false};
    if (usual >= size || version_at(bytes, size, usual))
        return (struct lc0_frame){usual, false};
    size = min_u64(size, LC0_FRAMING_LOOK);
    const size_t next = find_record(bytes, size, 1, version);
    const bool is_gap = next < size && next % usual != 0;
    return (struct lc0_frame){is_gap ? next : usual, is_gap};
}
