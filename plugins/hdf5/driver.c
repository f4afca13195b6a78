/* A file driver for the library. It ignores names, so no link in a file can open another file. */
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "plugins/hdf5/plugin.h"

#if H5_VERSION_GE(1, 14, 0)
#include <H5FDdevelop.h>
#endif

#define MAX_ADDRESS (((haddr_t)1 << 62) - 1)

struct driven_file {
    H5FD_t base;
    struct file_range range;
    bool hides_end;
    haddr_t allocated;
};

static const struct driven_file *next_file; /* The only file that may be opened now, or NULL. */
static struct hdf5_chunk *sought_chunk;     /* If it is set, raw data is located and not read. */

static H5FD_t *open_file(const char *name, unsigned flags, hid_t access, haddr_t max_address)
{
    (void)name, (void)flags, (void)access, (void)max_address;
    struct driven_file *file = next_file ? malloc(sizeof *file) : NULL;
    if (file)
        *file = *next_file;
    return (H5FD_t *)file;
}

static herr_t close_file(H5FD_t *file)
{
    free(file);
    return 0;
}

static haddr_t get_allocated(const H5FD_t *file, H5FD_mem_t type)
{
    (void)type;
    return ((const struct driven_file *)file)->allocated;
}

static herr_t set_allocated(H5FD_t *file, H5FD_mem_t type, haddr_t address)
{
    (void)type;
    ((struct driven_file *)file)->allocated = address;
    return 0;
}

static haddr_t get_end(const H5FD_t *base, H5FD_mem_t type)
{
    (void)type;
    const struct driven_file *file = (const struct driven_file *)base;
    return file->hides_end ? MAX_ADDRESS : file->range.size;
}

static herr_t read_file(H5FD_t *base, H5FD_mem_t type, hid_t transfer, haddr_t address, size_t size,
                        void *bytes)
{
    (void)transfer;
    const struct file_range *range = &((struct driven_file *)base)->range;
    if (sought_chunk && type == H5FD_MEM_DRAW) {
        sought_chunk->offset = address;
        sought_chunk->size = (uint32_t)size;
        return 0;
    }
    const uint64_t left = address < range->size ? range->size - address : 0;
    const size_t present = left < size ? left : size;
    for (size_t done = 0; done < present;) {
        const ssize_t count = pread(range->fd, (char *)bytes + done, present - done,
                                    (off_t)(range->start + address + done));
        if (count <= 0)
            return -1;
        done += (size_t)count;
    }
    memset((char *)bytes + present, 0, size - present);
    return 0;
}

static herr_t write_file(H5FD_t *base, H5FD_mem_t type, hid_t transfer, haddr_t address,
                         size_t size, const void *bytes)
{
    (void)type, (void)transfer;
    struct file_range *range = &((struct driven_file *)base)->range;
    for (size_t done = 0; done < size;) {
        const ssize_t count =
            pwrite(range->fd, (const char *)bytes + done, size - done, (off_t)(address + done));
        if (count <= 0) {
            refuse("a temporary file cannot be written; the disk may be full");
            return -1;
        }
        done += (size_t)count;
    }
    range->size = address + size > range->size ? address + size : range->size;
    return 0;
}

/* The library calls this only for a file that it writes. */
static herr_t set_end(H5FD_t *base, hid_t transfer, hbool_t is_closing)
{
    (void)transfer, (void)is_closing;
    struct driven_file *file = (struct driven_file *)base;
    file->range.size = file->allocated;
    return ftruncate(file->range.fd, (off_t)file->allocated);
}

static hid_t access_list(void)
{
    static const H5FD_class_t driver = {
#if H5_VERSION_GE(1, 14, 0)
        .version = H5FD_CLASS_VERSION,
        .value = 511,
#endif
        .name = "shardvet",
        .maxaddr = MAX_ADDRESS,
        .fc_degree = H5F_CLOSE_STRONG,
        .open = open_file,
        .close = close_file,
        .get_eoa = get_allocated,
        .set_eoa = set_allocated,
        .get_eof = get_end,
        .read = read_file,
        .write = write_file,
        .truncate = set_end,
        .fl_map = H5FD_FLMAP_DICHOTOMY
    };
    static hid_t access;
    if (!access) {
        access = H5Pcreate(H5P_FILE_ACCESS);
        H5Pset_driver(access, H5FDregister(&driver), NULL);
    }
    return access;
}

hid_t open_source(struct file_range range, bool *is_truncated)
{
    struct driven_file wanted = {.range = range};
    next_file = &wanted;
    hid_t file = H5Fopen("source", H5F_ACC_RDONLY, access_list());
    const char *cause = file < 0 ? library_error() : "";
    *is_truncated = wanted.hides_end = strstr(cause, "truncated file") != NULL;
    if (*is_truncated)
        file = H5Fopen("source", H5F_ACC_RDONLY, access_list());
    if (file < 0) {
        char kept[512];
        snprintf(kept, sizeof kept, "%s", cause);
        refuse(kept);
    }
    next_file = NULL;
    return file;
}

hid_t create_output(int fd, hid_t creation)
{
    next_file = &(struct driven_file){.range.fd = fd};
    const hid_t file = H5Fcreate("output", H5F_ACC_TRUNC, creation, access_list());
    next_file = NULL;
    return file;
}

/* H5Dget_chunk_info would do, but it walks the whole index for each chunk. */
bool locate_chunk(hid_t dataset, const hsize_t *corner, struct hdf5_chunk *chunk)
{
    char unused;
    chunk->size = 0;
    sought_chunk = chunk;
    const herr_t status =
        H5Dread_chunk(dataset, H5P_DEFAULT, corner, &chunk->skipped_filters, &unused);
    sought_chunk = NULL;
    if (status < 0)
        library_error();
    return status >= 0 && chunk->size > 0;
}

bool next_corner(hsize_t *corner, const hsize_t *chunk_dims, const hsize_t *dims, int first,
                 int rank)
{
    for (int axis = rank - 1; axis >= first; axis--) {
        corner[axis] += chunk_dims[axis];
        if (corner[axis] < dims[axis])
            return true;
        corner[axis] = 0;
    }
    return false;
}
