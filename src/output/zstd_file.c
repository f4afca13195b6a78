/* The size is known only at the end. So libzstd writes a frame without one, 8 bytes into the file,
 * and its header is then replaced by one that is 8 bytes longer (RFC 8878, section 3.1.1.1). */
#include "src/output/zstd_file.h"

#include <errno.h>
#include <unistd.h>

#include "base/files.h"

enum {
    SHORT_HEADER_SIZE = 6, /* The magic number, the flags and the window. */
    FLAGS_OFFSET = 4,
    HAS_8_BYTE_SIZE = 0xc0,
    JOB_SIZE = 2 << 20,
    MAX_THREADS = 16, /* Each needs several times JOB_SIZE, and these outrun most disks. */
};

bool zstd_file_begin(struct zstd_file *file, int fd, unsigned threads)
{
    file->context = file->context ? file->context : ZSTD_createCCtx();
    file->fd = fd;
    file->plain_size = 0;
    errno = ENOMEM;
    if (!file->context || !buffer_reuse(&file->compressed, ZSTD_CStreamOutSize()))
        return false;
    ZSTD_CCtx_setParameter(file->context, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(file->context, ZSTD_c_contentSizeFlag, 0);
    ZSTD_CCtx_setParameter(file->context, ZSTD_c_nbWorkers,
                           (int)min_u64(max_u64(threads, 1), MAX_THREADS));
    ZSTD_CCtx_setParameter(file->context, ZSTD_c_jobSize, JOB_SIZE);
    return lseek(fd, sizeof file->plain_size, SEEK_SET) >= 0;
}

static bool compress(struct zstd_file *file, ZSTD_inBuffer in, ZSTD_EndDirective directive)
{
    size_t unflushed;
    do {
        ZSTD_outBuffer out = {file->compressed.data, file->compressed.size, 0};
        unflushed = ZSTD_compressStream2(file->context, &out, &in, directive);
        errno = ENOMEM;
        if (ZSTD_isError(unflushed) || !write_all(file->fd, out.dst, out.pos))
            return false;
    } while (directive == ZSTD_e_end ? unflushed > 0 : in.pos < in.size);
    return true;
}

bool zstd_file_write(struct zstd_file *file, const void *bytes, size_t size)
{
    if ((file->plain_size + size) / WRITEBACK_SIZE > file->plain_size / WRITEBACK_SIZE)
        start_writeback(file->fd);
    file->plain_size += size;
    return size == 0 || compress(file, (ZSTD_inBuffer){bytes, size, 0}, ZSTD_e_continue);
}

bool zstd_file_end(struct zstd_file *file)
{
    uint8_t header[SHORT_HEADER_SIZE + sizeof file->plain_size];
    if (!compress(file, (ZSTD_inBuffer){0}, ZSTD_e_end) ||
        read_at(file->fd, header, SHORT_HEADER_SIZE, sizeof file->plain_size) < SHORT_HEADER_SIZE)
        return false;
    header[FLAGS_OFFSET] |= HAS_8_BYTE_SIZE;
    memcpy(header + SHORT_HEADER_SIZE, &file->plain_size, sizeof file->plain_size);
    return write_at(file->fd, header, sizeof header, 0);
}

void zstd_file_free(struct zstd_file *file)
{
    ZSTD_freeCCtx(file->context);
    buffer_free(&file->compressed);
    file->context = NULL;
}
