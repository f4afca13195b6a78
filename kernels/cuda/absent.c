/* Replaces the .cu files in a build without the CUDA toolkit. */
#include "kernels/chess/check_cuda.h"
#include "kernels/cuda/runtime.h"
#include "kernels/numeric/numeric_cuda.h"
#include "kernels/shogi/check_cuda.h"
#include "kernels/shogi/features_cuda.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* NOLINTBEGIN(misc-unused-parameters) */
#define ABSENT(signature)                                                                          \
    int signature                                                                                  \
    {                                                                                              \
        return GPU_NOT_BUILT;                                                                      \
    }
#define ABSENT_LAUNCHER(name)                                                                      \
    ABSENT(                                                                                        \
        name(const void *job, const uint8_t *records, size_t count, uint8_t *marks, void *stream))

int gpu_runtime_version(void)
{
    return 0;
}

int gpu_driver_version(void)
{
    return 0;
}

const char *gpu_status_name(int status)
{
    return "no CUDA runtime";
}

bool gpu_is_capturing(void *stream)
{
    return false;
}

/* clang-format off */
ABSENT(gpu_describe(int index, struct gpu_model *model))
ABSENT(gpu_bus_id(int index, char *name, int size))
ABSENT(gpu_measure_memory(size_t *free_bytes, size_t *total_bytes))
ABSENT(gpu_count_devices(int *count))
ABSENT(gpu_current_device(int *index))
ABSENT(gpu_use_device(int index))
ABSENT(gpu_allocate(void **memory, size_t size))
ABSENT(gpu_release(void *memory))
ABSENT(gpu_pin(void *host, size_t size))
ABSENT(gpu_unpin(void *host))
ABSENT(gpu_create_stream(void **stream))
ABSENT(gpu_destroy_stream(void *stream))
ABSENT(gpu_upload(void *device, const void *host, size_t size, void *stream))
ABSENT(gpu_download(void *host, const void *device, size_t size, void *stream))
ABSENT(gpu_copy(void *to, const void *from, size_t size, void *stream))
ABSENT(gpu_wait(void *stream))
ABSENT(gpu_wait_for_all(void))
ABSENT(gpu_create_event(void **event))
ABSENT(gpu_destroy_event(void *event))
ABSENT(gpu_record_event(void *event, void *stream))
ABSENT(gpu_wait_for_event(void *event))
ABSENT(shogi_features_launch(const struct feature_job *job, void *stream))
ABSENT_LAUNCHER(gpu_self_test_launch)
ABSENT_LAUNCHER(numeric_blocks_launch)
ABSENT_LAUNCHER(numeric_rows_launch)
ABSENT_LAUNCHER(numeric_limits_launch)
ABSENT(gpu_marks_launch(struct gpu_records batch, struct gpu_marks *marks, void *stream))
ABSENT(chess_find_launch(const void *job, struct gpu_records batch, void *stream))
ABSENT(chess_count_launch(const void *job, struct gpu_records batch, void *stream))
ABSENT(shogi_find_launch(const void *job, struct gpu_records batch, void *stream))
ABSENT(shogi_count_launch(const void *job, struct gpu_records batch, void *stream))
/* clang-format on */
/* NOLINTEND(misc-unused-parameters) */
