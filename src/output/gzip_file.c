#include "src/output/gzip_file.h"

#include <errno.h>
#include <libdeflate.h>

#include "base/files.h"
#include "formats/io/deflater.h"
#include "src/job/thread_pool.h"

void gzip_file_begin(struct gzip_file *file, int fd, unsigned threads)
{
    file->fd = fd;
    file->plain_size = file->filling = file->crc = 0;
    file->piece_count = threads > 1 ? min_u64(threads, MAX_GZIP_THREADS) + 1 : 1;
    gzip_append_header(&file->pieces[0].compressed);
}

static void *compress_piece(void *context)
{
    struct gzip_piece *piece = context;
    deflate_piece(piece->plain.data, piece->plain.size, DEFLATE_QUICK, false, &piece->compressed);
    return NULL;
}

static void wait_for(struct gzip_piece *piece)
{
    if (piece->has_thread)
        pthread_join(piece->thread, NULL);
    piece->has_thread = false;
}

/* Moves on to the oldest piece, and writes it so that it can be filled again. */
static bool write_oldest(struct gzip_file *file)
{
    file->filling = (file->filling + 1) % file->piece_count;
    struct gzip_piece *piece = &file->pieces[file->filling];
    wait_for(piece);
    const size_t size = piece->compressed.size;
    piece->plain.size = piece->compressed.size = 0;
    errno = ENOMEM;
    return !piece->compressed.failed && write_all(file->fd, piece->compressed.data, size);
}

bool gzip_file_write(struct gzip_file *file, const void *bytes, size_t size)
{
    file->plain_size += size;
    for (const uint8_t *at = bytes; size > 0;) {
        struct gzip_piece *piece = &file->pieces[file->filling];
        const size_t count = min_u64(size, DEFLATE_PIECE_SIZE - piece->plain.size);
        file->crc = libdeflate_crc32(file->crc, at, count);
        buffer_append(&piece->plain, at, count);
        if (piece->plain.failed) {
            errno = ENOMEM;
            return false;
        }
        at += count;
        size -= count;
        if (piece->plain.size < DEFLATE_PIECE_SIZE)
            break;
        piece->has_thread =
            file->piece_count > 1 && start_threads(&piece->thread, 1, compress_piece, piece);
        if (!piece->has_thread)
            compress_piece(piece);
        if (!write_oldest(file))
            return false;
    }
    return true;
}

bool gzip_file_end(struct gzip_file *file)
{
    struct gzip_piece *last = &file->pieces[file->filling];
    deflate_piece(last->plain.data, last->plain.size, DEFLATE_QUICK, true, &last->compressed);
    gzip_append_trailer(file->crc, file->plain_size, &last->compressed);
    for (size_t i = 0; i < file->piece_count; i++) {
        if (!write_oldest(file))
            return false;
    }
    return true;
}

void gzip_file_free(struct gzip_file *file)
{
    for (size_t i = 0; i < COUNT_OF(file->pieces); i++) {
        wait_for(&file->pieces[i]);
        buffer_free(&file->pieces[i].plain);
        buffer_free(&file->pieces[i].compressed);
    }
}
