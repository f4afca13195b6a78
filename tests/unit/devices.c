#include "tests/unit/devices.h"

#include <stdlib.h>

#include "kernels/cuda/records.h"
#include "kernels/filters.h"
#include "tests/unit/damage.h"
#include "tests/unit/suites.h"

enum {
    MOST_WITH_PRESETS = 20000,
};

/* Checks the batch twice, so that the second check adds to statistics that are not zeros. */
static void check_twice(const struct format *format, struct check_request *request)
{
    request->faults = malloc(request->records.count * sizeof *request->faults);
    request->stats = calloc(1, format->family->stats->size);
    memset(request->faults, 0xff, request->records.count * sizeof *request->faults);
    format->records->check(request);
    format->records->check(request);
}

static void assert_same_check(const struct format *format, struct gpu_queue *queue,
                              struct check_request on_gpu)
{
    struct check_request on_cpu = on_gpu;
    on_cpu.compute = &(struct compute){.simd = simd_best()};
    on_gpu.compute = &(struct compute){.gpu = queue};
    const uint64_t before = queue->batches_done;
    check_twice(format, &on_cpu);
    check_twice(format, &on_gpu);
    ck_assert_uint_eq(queue->batches_done - before, 2);
    const size_t count = on_gpu.records.count;
    ck_assert_msg(memcmp(on_gpu.faults, on_cpu.faults, count * sizeof(fault_set)) == 0,
                  "the faults of %zu records differ", count);
    ck_assert_msg(memcmp(on_gpu.stats, on_cpu.stats, format->family->stats->size) == 0,
                  "the statistics of %zu records differ", count);
    free(on_cpu.faults);
    free(on_cpu.stats);
    free(on_gpu.faults);
    free(on_gpu.stats);
}

void assert_gpu_checks_alike(const struct format *format, const uint8_t *records, size_t count)
{
    /* These lie on both sides of the sizes of a block, and of a full list of marks. */
    static const size_t counts[] = {1, 127, 129, 1023, 2048, 2049, 3001, MOST_WITH_PRESETS};
    static fault_set presets[MOST_WITH_PRESETS];
    const struct fault_table *faults = &format->family->faults;
    const struct game_filters none = {0};
    const struct game_filters some = {.max_ply = 90, .score_bound = 900, .drops_draws = true};
    const size_t size = format->record_size;
    struct damager random = {.state = 1};
    struct gpu_queue queue;
    ck_assert(gpu_queue_open(&queue, 0));
    for (size_t i = 0; i < MOST_WITH_PRESETS; i++)
        presets[i] = random_below(&random, 5) ? 0 : FAULT_DUPLICATE << random_below(&random, 4);

    for (size_t i = 0; i < 4 * COUNT_OF(counts); i++)
        assert_same_check(
            format, &queue,
            (struct check_request){
                .records = {.bytes = records + i * size, .count = counts[i / 4], .size = size},
                .uncounted = faults->undecodable | faults->filtered | FAULT_LEFT_OUT,
                .filters = i & 1 ? &some : &none,
                .fields = format->fields,
                .presets = i & 2 ? presets : NULL});

    /* A full batch arrives in pieces, as it does from a file. */
    memcpy(queue.host, records, count * size);
    for (size_t done = 0, piece = gpu_piece_records(size); done < count; done += piece)
        format->bare->begin_on_gpu(format, &queue, min_u64(piece, count - done));
    ck_assert_uint_eq(queue.begun_records, count);
    assert_same_check(
        format, &queue,
        (struct check_request){.records = {.bytes = queue.host, .count = count, .size = size},
                               .filters = &none});
    gpu_queue_close(&queue);
}
