#include "src/output/gzip_file.h"

#include <libdeflate.h>
#include <zlib.h>

#include "formats/io/deflater.h"

enum {
    MAX_PIECES = 32,
};

struct piece {
    struct buffer plain, compressed;
    bool is_first, is_last;
    uint32_t crc;
};

static bool compress_piece(const void *owner, void *task, struct error *err)
{
    (void)owner;
    struct piece *piece = task;
    piece->compressed.size = 0;
    if (piece->is_first)
        gzip_append_header(&piece->compressed);
    deflate_piece(piece->plain.data, piece->plain.size, DEFLATE_QUICK, piece->is_last,
                  &piece->compressed);
    piece->crc = libdeflate_crc32(0, piece->plain.data, piece->plain.size);
    return !piece->compressed.failed || fail_memory(err);
}

static bool write_piece(void *owner, void *task, struct error *err)
{
    struct gzip_file *file = owner;
    struct piece *piece = task;
    file->crc = (uint32_t)crc32_combine(file->crc, piece->crc, (z_off_t)piece->plain.size);
    if (piece->is_last) {
        gzip_append_trailer(file->crc, file->plain_size, &piece->compressed);
        file->plain_size = file->crc = 0;
    }
    return (!piece->compressed.failed || fail_memory(err)) &&
           file_writer_put(file->writer, piece->compressed.data, piece->compressed.size, true, err);
}

static void free_piece(void *task)
{
    struct piece *piece = task;
    buffer_free(&piece->plain);
    buffer_free(&piece->compressed);
}

void gzip_file_start(struct gzip_file *file, struct file_writer *writer)
{
    static const struct task_ops ops = {sizeof(struct piece), compress_piece, write_piece,
                                        free_piece};
    *file = (struct gzip_file){
        .writer = writer, .pieces = task_queue_of(writer->writes.pool, &ops, file, MAX_PIECES)};
}

static bool submit(struct gzip_file *file, bool is_last, struct error *err)
{
    struct piece *piece = task_queue_next(&file->pieces, err);
    if (!piece)
        return false;
    buffer_hand_over(&file->filling, &piece->plain);
    piece->is_first = file->plain_size == piece->plain.size;
    piece->is_last = is_last;
    return task_queue_submit(&file->pieces, err);
}

bool gzip_file_write(struct gzip_file *file, const void *bytes, size_t size, struct error *err)
{
    for (size_t done = 0, step; done < size; done += step) {
        if (file->filling.size == DEFLATE_PIECE_SIZE && !submit(file, false, err))
            return false;
        step = min_u64(size - done, DEFLATE_PIECE_SIZE - file->filling.size);
        buffer_append(&file->filling, (const uint8_t *)bytes + done, step);
        file->plain_size += step;
        if (file->filling.failed)
            return fail_memory(err);
    }
    return true;
}

bool gzip_file_end(struct gzip_file *file, struct error *err)
{
    return submit(file, true, err) && task_queue_drain(&file->pieces, err);
}

void gzip_file_free(struct gzip_file *file)
{
    task_queue_close(&file->pieces);
    buffer_free(&file->filling);
}
