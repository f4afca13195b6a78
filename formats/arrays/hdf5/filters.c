/* Reads a chunk, and undoes its filters. */
#include <errno.h>
#include <libdeflate.h>
#include <lzf.h>

#include "base/files.h"
#include "formats/arrays/hdf5/stored.h"

enum {
    FILTER_GZIP = 1,
    FILTER_SHUFFLE = 2,
    FILTER_FLETCHER = 3,
    CHECKSUM_SIZE = 4,
    FLETCHER_MODULUS = 65535,
};

bool filter_is_known(uint32_t filter)
{
    return (filter >= FILTER_GZIP && filter <= FILTER_FLETCHER) || filter == HDF5_FILTER_LZF;
}

/* The sums are of big-endian words, and a last single byte is the high half of one. */
static bool passes_fletcher(const uint8_t *bytes, size_t size)
{
    const size_t block = 64 * KIB; /* The sums of so many bytes cannot overflow. */
    uint64_t first = 0, second = 0;
    for (size_t at = 0; at < size; first %= FLETCHER_MODULUS, second %= FLETCHER_MODULUS) {
        for (const size_t end = min_u64(at + block, size); at < end; at += 2) {
            first += (unsigned)bytes[at] << 8 | (at + 1 < size ? bytes[at + 1] : 0);
            second += first;
        }
    }
    return load_le16(bytes + size) % FLETCHER_MODULUS == first &&
           load_le16(bytes + size + 2) % FLETCHER_MODULUS == second;
}

/* Returns the size of the result, or 0 if the bytes are damaged. */
static size_t undo_filter(struct chunk_decoder *decoder, uint32_t filter, size_t item_size,
                          struct span in, uint8_t *out, size_t room)
{
    size_t size = span_size(in);
    if (filter == HDF5_FILTER_LZF)
        return lzf_decompress(in.at, (unsigned)size, out, (unsigned)room);
    if (filter == FILTER_GZIP)
        return libdeflate_zlib_decompress(decoder->inflater, in.at, size, out, room, &size) ==
                       LIBDEFLATE_SUCCESS
                   ? size
                   : 0;
    if (size > room)
        return 0;
    transpose(in.at, item_size, size / item_size, 1, out);
    memcpy(out + size - size % item_size, in.end - size % item_size, size % item_size);
    return size;
}

static const uint8_t *refuse(struct row_problem *problem, enum array_fault fault, const char *cause)
{
    *problem = (struct row_problem){fault, cause};
    return NULL;
}

static const uint8_t *undo_filters(struct chunk_decoder *decoder,
                                   const struct stored_dataset *dataset, uint32_t applied,
                                   struct span bytes, uint8_t *place, struct row_problem *problem)
{
    for (size_t spare = 1; applied; applied &= ~(1U << highest_bit(applied))) {
        const uint32_t filter = dataset->layout.filters[highest_bit(applied)];
        if (filter == FILTER_FLETCHER) {
            if (span_size(bytes) < CHECKSUM_SIZE ||
                !passes_fletcher(bytes.at, span_size(bytes) - CHECKSUM_SIZE))
                return refuse(problem, FAULT_CHECKSUM, "fails its Fletcher-32 checksum");
            bytes.end -= CHECKSUM_SIZE;
            continue;
        }
        const bool is_in_place = place && count_bits(applied) == 1;
        const size_t room =
            dataset->chunk_size + (is_in_place ? 0 : HDF5_MAX_FILTERS * CHECKSUM_SIZE);
        uint8_t *out = is_in_place ? place : buffer_reuse(&decoder->buffers[spare], room);
        decoder->error = out ? decoder->error : ENOMEM;
        const size_t size =
            out ? undo_filter(decoder, filter, dataset->layout.item_size, bytes, out, room) : 0;
        if (size == 0)
            return refuse(problem, FAULT_RECORD_CORRUPT, "cannot be decompressed");
        bytes = span_of(out, size);
        spare = !spare;
    }
    if (span_size(bytes) != dataset->chunk_size)
        return refuse(problem, FAULT_RECORD_CORRUPT, "has another size than its shape needs");
    return place && bytes.at != place ? memcpy(place, bytes.at, dataset->chunk_size) : bytes.at;
}

const uint8_t *decode_chunk(struct chunk_decoder *decoder, const struct stored_dataset *dataset,
                            const struct hdf5_chunk *chunk, uint8_t *place,
                            struct row_problem *problem)
{
    const struct hdf5_file *file = dataset->file;
    uint32_t applied = 0;
    for (uint32_t i = 0; i < dataset->layout.filter_count; i++) {
        const bool is_idle =
            dataset->layout.filters[i] == FILTER_SHUFFLE && dataset->layout.item_size == 1;
        applied |= is_idle ? 0 : ~chunk->skipped_filters & 1U << i;
    }
    if (chunk->offset > file->size || chunk->size > file->size - chunk->offset)
        return refuse(problem, FAULT_TRUNCATED, "lies beyond the end of the file");
    uint8_t *bytes = place && !applied && chunk->size == dataset->chunk_size
                         ? place
                         : buffer_reuse(&decoder->buffers[0], chunk->size);
    if (applied && !decoder->inflater)
        decoder->inflater = libdeflate_alloc_decompressor();
    errno = ENOMEM;
    if (bytes && (decoder->inflater || !applied) &&
        read_at(file->fd, bytes, chunk->size, file->start + chunk->offset) == chunk->size)
        return undo_filters(decoder, dataset, applied, span_of(bytes, chunk->size), place, problem);
    decoder->error = is_process_failure(errno) ? errno : decoder->error;
    return refuse(problem, FAULT_UNREADABLE, "cannot be read from the disk");
}

void chunk_decoder_free(struct chunk_decoder *decoder)
{
    buffer_free(&decoder->buffers[0]);
    buffer_free(&decoder->buffers[1]);
    libdeflate_free_decompressor(decoder->inflater);
}
