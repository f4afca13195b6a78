/* Finds values of variable length. A cell has a value's length, the address of a collection in the
 * file's global heap, and the number of an object in it. No checksum covers any of this. */
#include <errno.h>

#include "base/files.h"
#include "formats/arrays/hdf5/stored.h"

#define MAX_COLLECTION (MAX_RECORD + MIB)
#define MAX_BATCH_BYTES (2 * GIB)

enum {
    HEADER_SIZE = 16, /* Of a collection, and of an object. Each has its size in the second half. */
};

/* The collection that was read last, which most likely holds the next value too. */
struct heap_reader {
    const struct stored_dataset *dataset;
    struct arena *arena;
    uint64_t address, bytes_read;
    const uint8_t *bytes;
    size_t size, next;
    struct row_problem problem;
};

static bool refuse(struct heap_reader *heap, enum array_fault fault, const char *cause)
{
    heap->problem = (struct row_problem){fault, cause};
    return false;
}

static bool load_collection(struct heap_reader *heap, uint64_t address)
{
    const struct hdf5_file *file = heap->dataset->file;
    const uint64_t at =
        min_u64(min_u64(address, file->size) + heap->dataset->layout.user_block, file->size);
    uint8_t header[HEADER_SIZE];
    heap->bytes = NULL;
    if (file->size - at < HEADER_SIZE ||
        read_at(file->fd, header, HEADER_SIZE, file->start + at) < HEADER_SIZE)
        return refuse(heap, FAULT_TRUNCATED, "lies beyond the end of the file");
    const uint64_t size = min_u64(load_le64(header + 8), file->size - at);
    if (memcmp(header, "GCOL\1", 5) != 0 || size < HEADER_SIZE)
        return refuse(heap, FAULT_RECORD_CORRUPT, "points to something that is no heap");
    if (size > MAX_COLLECTION || (heap->bytes_read += size) > MAX_BATCH_BYTES)
        return refuse(heap, FAULT_TOO_LARGE, "lies in a heap of more than the limit of 1 GiB");
    uint8_t *bytes = arena_allocate(heap->arena, size);
    if (!bytes || read_at(file->fd, bytes, size, file->start + at) < size)
        return refuse(heap, FAULT_UNREADABLE, "cannot be read from the disk");
    heap->address = address;
    heap->bytes = bytes;
    heap->size = size;
    heap->next = HEADER_SIZE;
    return true;
}

/* Searches from the object after the last one found, and then from the start. */
static bool find_object(struct heap_reader *heap, uint32_t number, uint64_t size, struct cell *cell)
{
    for (int round = 0; round < 2; round++) {
        for (size_t at = round ? HEADER_SIZE : heap->next;
             at + HEADER_SIZE <= heap->size && load_le16(heap->bytes + at) != 0;) {
            const uint8_t *object = heap->bytes + at;
            const uint64_t own = load_le64(object + 8);
            if (own > heap->size - at - HEADER_SIZE)
                break;
            at += HEADER_SIZE + (own + 7) / 8 * 8;
            if (load_le16(object) == number && own == size) {
                heap->next = at;
                *cell = (struct cell){.bytes = object + HEADER_SIZE, .size = size};
                return true;
            }
        }
    }
    return refuse(heap, heap->dataset->file->is_truncated ? FAULT_TRUNCATED : FAULT_RECORD_CORRUPT,
                  "is not in the heap that it points to");
}

static bool resolve(struct heap_reader *heap, const uint8_t *stored, struct cell *cell)
{
    const uint64_t size = load_le32(stored) * max_u64(heap->dataset->parts->number_size, 1);
    const uint64_t address = load_le64(stored + 4);
    *cell = (struct cell){.bytes = (const uint8_t *)""};
    return size == 0 ||
           (((heap->bytes && heap->address == address) || load_collection(heap, address)) &&
            find_object(heap, load_le32(stored + 12), size, cell));
}

void resolve_heap_cells(const struct stored_dataset *dataset, const uint8_t *stored,
                        size_t per_record, struct table *table, struct cell *cells)
{
    const struct hdf5_part *part = dataset->parts;
    struct heap_reader heap = {.dataset = dataset, .arena = &table->arena};
    struct buffer joined = {0};
    for (size_t i = 0; i < table->count; i++) {
        const bool is_copied = per_record != 1 || part->is_big_endian;
        bool is_found = true;
        joined.size = 0;
        for (size_t j = 0; is_found && j < per_record; j++) {
            is_found = resolve(&heap, stored + (i * per_record + j) * HDF5_HEAP_CELL, &cells[i]) &&
                       (joined.size <= MAX_RECORD ||
                        refuse(&heap, FAULT_TOO_LARGE, "has more than the limit of 1 GiB"));
            if (is_found && is_copied)
                buffer_append(&joined, cells[i].bytes, cells[i].size);
        }
        if (part->is_big_endian && joined.size > 0)
            swap_bytes(joined.data, joined.size, part->number_size);
        if (is_copied)
            cells[i] = (struct cell){(uint8_t *)arena_copy(&table->arena, joined.data, joined.size),
                                     .size = joined.size};
        if (!is_found)
            table_fault(table, i, heap.problem.fault, "the value in \"%.200s\" %s", dataset->path,
                        heap.problem.cause);
    }
    table->arena.failed |= joined.failed;
    buffer_free(&joined);
}

size_t peek_heap_cell(const struct stored_dataset *dataset, const uint8_t *stored, uint8_t *out,
                      size_t size)
{
    struct arena arena = {0};
    struct heap_reader heap = {.dataset = dataset, .arena = &arena};
    struct cell cell;
    size = resolve(&heap, stored, &cell) ? min_u64(size, cell.size) : 0;
    memcpy(out, cell.bytes, size);
    arena_free(&arena);
    return size;
}
