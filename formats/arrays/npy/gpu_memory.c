#include "formats/arrays/npy/gpu_memory.h"

static void *legacy_stream(void)
{
    return (void *)GPU_LEGACY_STREAM; /* NOLINT(performance-no-int-to-ptr): CUDA's convention. */
}

/* Copies the range from the array's lowest element to its highest, so that the strides still hold.
 */
static bool copy_to_host(sv_array *given, struct arena *arena, struct error *err)
{
    struct array array;
    const bool is_usable = array_from_memory(given, &array, err);
    int64_t start = 0, end = (int64_t)(given->strides ? array.item_size : array.file_size);
    const bool is_empty = array.file_size == 0;
    array_free(&array);
    given->is_on_gpu = 0;
    if (!is_usable || is_empty)
        return is_usable;
    for (size_t i = 0; given->strides && i < given->rank; i++)
        *(given->strides[i] < 0 ? &start : &end) += (given->shape[i] - 1) * given->strides[i];
    uint8_t *copy = arena_allocate(arena, (size_t)(end - start));
    if (!copy)
        return fail_memory(err);
    int status = gpu_download(copy, (const uint8_t *)given->data + start, (size_t)(end - start),
                              legacy_stream());
    status = status == GPU_OK ? gpu_wait(legacy_stream()) : status;
    given->data = copy - start;
    return status == GPU_OK || fail(err, "\"%s\" cannot be read from the GPU: %s",
                                    given->name ? given->name : "data", gpu_status_name(status));
}

bool host_copies_make(struct host_copies *copies, struct memory_input *input, struct error *err)
{
    buffer_append(&copies->arrays, input->arrays, input->count * sizeof *input->arrays);
    sv_array *arrays = BUFFER_ITEMS(&copies->arrays, sv_array);
    bool going = !copies->arrays.failed || fail_memory(err);
    for (size_t i = 0; going && i < input->count; i++)
        going = !arrays[i].is_on_gpu || copy_to_host(&arrays[i], &copies->data, err);
    input->arrays = arrays;
    return going;
}

void host_copies_free(struct host_copies *copies)
{
    buffer_free(&copies->arrays);
    arena_free(&copies->data);
}

static bool begin_scan(struct gpu_scan *scan)
{
    static const uint8_t zero;
    int device;
    if (gpu_current_device(&device) != GPU_OK)
        return false;
    if (device != scan->device)
        gpu_scan_free(scan);
    scan->device = device;
    scan->is_begun = (scan->mark || gpu_allocate((void **)&scan->mark, 1) == GPU_OK) &&
                     gpu_upload(scan->mark, &zero, 1, legacy_stream()) == GPU_OK;
    return scan->is_begun;
}

bool gpu_scan_add(struct gpu_scan *scan, const struct value_limits *limits, const void *values,
                  size_t count)
{
    return count == 0 ||
           ((uintptr_t)values % dtype_size(limits->dtype) == 0 &&
            (scan->is_begun || begin_scan(scan)) &&
            numeric_limits_launch(limits, values, count, scan->mark, legacy_stream()) == GPU_OK);
}

bool gpu_scan_finish(struct gpu_scan *scan)
{
    uint8_t mark = 1;
    const bool is_begun = scan->is_begun;
    scan->is_begun = false;
    return !is_begun || (gpu_download(&mark, scan->mark, 1, legacy_stream()) == GPU_OK &&
                         gpu_wait(legacy_stream()) == GPU_OK && mark == 0);
}

void gpu_scan_free(struct gpu_scan *scan)
{
    if (scan->mark)
        gpu_release(scan->mark);
    scan->mark = NULL;
}
