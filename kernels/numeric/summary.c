#include "kernels/numeric/cpu.h"
#include "kernels/numeric/numeric_cuda.h"

enum {
    /* Planes with fewer bytes are joined into one block, because folding the lanes for each would
     * cost more than copying them. */
    SHORTEST_LONE_PLANE = 4096,
    SMALLEST_GPU_RUN = 4096,
    MAX_SUMS_PER_LAUNCH = 1024,
};

static double clamped(double value, double low, double high)
{
    return value < low ? low : value > high ? high : value;
}

void moments_merge(struct moments *into, const struct moments *from)
{
    if (from->count == 0)
        return;
    if (into->count == 0) {
        *into = *from;
        return;
    }
    const double share = (double)from->count / (double)(into->count + from->count);
    const double step = from->mean - into->mean;
    const double mean =
        is_finite(step) ? into->mean + step * share : into->mean * (1 - share) + from->mean * share;
    into->squares += from->squares + step * (step * share * (double)into->count);
    into->count += from->count;
    into->min = from->min < into->min ? from->min : into->min;
    into->max = from->max > into->max ? from->max : into->max;
    into->mean = clamped(mean, into->min, into->max);
}

static struct block_plan block_plan_of(struct numbers numbers, struct channels channels)
{
    const size_t size = dtype_size(numbers.dtype), most = BLOCK_BYTES / size;
    struct block_plan block_plan = {.dtype = numbers.dtype,
                                    .interleaved = channels.count,
                                    .records = 1,
                                    .planes = 1,
                                    .plane = numbers.count,
                                    .blocks_per_plane = 1,
                                    .planes_per_block = 1};
    if (channels.count > 1 && channels.plane > 1) {
        block_plan.interleaved = 1;
        block_plan.records = numbers.count / (channels.count * channels.plane);
        block_plan.planes = channels.count;
        block_plan.plane = channels.plane;
        if (block_plan.plane * size < SHORTEST_LONE_PLANE)
            block_plan.planes_per_block = most / block_plan.plane;
    }
    if (block_plan.plane > most)
        block_plan.blocks_per_plane = (block_plan.plane + most - 1) / most;
    return block_plan;
}

static size_t block_count(const struct block_plan *block_plan)
{
    const size_t groups =
        (block_plan->records + block_plan->planes_per_block - 1) / block_plan->planes_per_block;
    return groups * block_plan->planes * block_plan->blocks_per_plane;
}

static void sum_on_cpu(enum simd_level simd, const uint8_t *bytes,
                       const struct block_plan *block_plan, const struct plane_block *block,
                       const struct frame *frames, struct sums *sums)
{
    _Alignas(64) uint8_t joined[BLOCK_BYTES];
    const size_t size = dtype_size(block_plan->dtype), run_size = block->run_length * size;
    struct numbers numbers = {.dtype = block_plan->dtype,
                              .bytes = bytes + block->first * size,
                              .count = block->runs * block->run_length};
    if (block->runs > 1) {
        for (size_t run = 0; run < block->runs; run++)
            memcpy(joined + run * run_size, numbers.bytes + run * block->run_stride * size,
                   run_size);
        numbers.bytes = joined;
    }
    numeric_kernels_for(simd)->sum_block(numbers, block_plan->interleaved, frames, sums);
}

/* Returns the sum of squared distances from the mean. */
static double squared_deviations(enum dtype dtype, const struct sums *sums)
{
    if (!is_short_integer(dtype))
        return sums->squares - sums->sum * (sums->sum / sums->count);
    const int64_t sum = (int64_t)sums->sum;
    return (double)((int64_t)sums->count * (int64_t)sums->squares - sum * sum) / sums->count;
}

/* True if the squares overflowed, or if the variance would lose over 24 bits to cancellation. */
static bool needs_frame(enum dtype dtype, const struct sums *sums)
{
    return !is_short_integer(dtype) && sums->min < sums->max &&
           (!is_finite(sums->squares) || squared_deviations(dtype, sums) < sums->squares * 0x1p-24);
}

/* Centres the values on the middle of their range. The sum of squares then exceeds the squared
 * deviations by a factor smaller than the count. */
static struct frame frame_for(const struct sums *sums)
{
    const double scale = sums->min < -0x1p480 || sums->max > 0x1p480 ? 0x1p-540 : 1;
    return (struct frame){.scale = scale, .origin = (sums->min * scale + sums->max * scale) / 2};
}

/* Adding 0 turns -0 into +0, because devices disagree about which of the two is the minimum. */
static struct moments moments_of(enum dtype dtype, const struct sums *sums, struct frame frame)
{
    if (sums->count == 0)
        return (struct moments){0};
    struct moments moments = {.count = (uint64_t)sums->count,
                              .min = sums->min + 0,
                              .max = sums->max + 0,
                              .mean = sums->min + 0,
                              .squares = 0};
    if (sums->min < sums->max) {
        const double unit = 1 / frame.scale;
        const double mean = (frame.origin + sums->sum / sums->count) * unit;
        moments.mean = clamped(mean, moments.min, moments.max);
        moments.squares = clamped(squared_deviations(dtype, sums), 0, INFINITY) * unit * unit;
    }
    return moments;
}

/* Merges a block's `plain` sums into the summary. If a channel needs a frame, the block is first
 * summed again on the CPU. */
static void add_block(struct summary *summary, enum simd_level simd, const uint8_t *bytes,
                      const struct block_plan *block_plan, const struct plane_block *block,
                      const struct sums *plain)
{
    struct frame frames[MAX_CHANNELS];
    struct sums framed[MAX_CHANNELS];
    bool again = false;
    for (size_t i = 0; i < block_plan->interleaved; i++) {
        const bool needed = needs_frame(block_plan->dtype, &plain[i]);
        frames[i] = needed ? frame_for(&plain[i]) : (struct frame){.scale = 1, .origin = 0};
        again |= needed;
    }
    if (again)
        sum_on_cpu(simd, bytes, block_plan, block, frames, framed);
    summary->non_finite += block->runs * block->run_length;
    for (size_t i = 0; i < block_plan->interleaved; i++) {
        const struct moments moments =
            moments_of(block_plan->dtype, again ? &framed[i] : &plain[i], frames[i]);
        moments_merge(&summary->channels[block->channel + i], &moments);
        summary->non_finite -= moments.count;
    }
}

static bool suits_gpu(const struct compute *compute, struct numbers numbers)
{
    return compute->gpu && numbers.count * dtype_size(numbers.dtype) >= SMALLEST_GPU_RUN;
}

/* Adds as many blocks from `first` on as fit in the GPU queue's buffer. Returns their number, or 0
 * on failure. */
static size_t add_blocks_on_gpu(struct summary *summary, const struct compute *compute,
                                const uint8_t *bytes, const struct block_plan *block_plan,
                                size_t first)
{
    struct sums sums[MAX_SUMS_PER_LAUNCH];
    const size_t size = dtype_size(block_plan->dtype), start = block_at(block_plan, first).first;
    const size_t most =
        min_u64(block_count(block_plan) - first, COUNT_OF(sums) / block_plan->interleaved);
    size_t count = 0, span = 0;
    for (; count < most; count++) {
        const struct plane_block block = block_at(block_plan, first + count);
        const size_t end = block.first + (block.runs - 1) * block.run_stride + block.run_length;
        if ((end - start) * size > GPU_QUEUE_INPUT_BYTES)
            break;
        span = (end - start) * size;
    }
    const struct numeric_blocks_job job = {
        .block_plan = *block_plan, .first_block = first, .first_element = start};
    if (!gpu_queue_run(compute->gpu, numeric_blocks_launch, &job, bytes + start * size, span,
                       count * block_plan->interleaved * sizeof *sums, (uint8_t *)sums))
        return 0;
    for (size_t i = 0; i < count; i++) {
        const struct plane_block block = block_at(block_plan, first + i);
        add_block(summary, compute->simd, bytes, block_plan, &block,
                  &sums[i * block_plan->interleaved]);
    }
    return count;
}

struct summary numeric_summarize(struct compute *compute, struct numbers numbers,
                                 struct channels channels)
{
    struct summary summary = {0};
    if (numbers.count == 0)
        return summary;
    const struct block_plan block_plan = block_plan_of(numbers, channels);
    const size_t blocks = block_count(&block_plan);
    size_t done = 0;
    for (size_t added = suits_gpu(compute, numbers); added > 0 && done < blocks; done += added)
        added = add_blocks_on_gpu(&summary, compute, numbers.bytes, &block_plan, done);
    for (; done < blocks; done++) {
        const struct plane_block block = block_at(&block_plan, done);
        struct sums sums[MAX_CHANNELS];
        sum_on_cpu(compute->simd, numbers.bytes, &block_plan, &block, NULL, sums);
        add_block(&summary, compute->simd, numbers.bytes, &block_plan, &block, sums);
    }
    return summary;
}

void numeric_row_sums(struct compute *compute, struct numbers numbers, size_t width, double *sums)
{
    if (width == 0)
        return;
    const struct numeric_rows_job job = {.dtype = numbers.dtype, .width = width};
    const size_t row_size = width * dtype_size(numbers.dtype);
    while (suits_gpu(compute, numbers)) {
        const size_t most =
            min_u64(GPU_QUEUE_INPUT_BYTES / row_size, GPU_QUEUE_OUTPUT_BYTES / sizeof *sums);
        const size_t rows = min_u64(numbers.count / width, most);
        if (!gpu_queue_run(compute->gpu, numeric_rows_launch, &job, numbers.bytes, rows * row_size,
                           rows * sizeof *sums, (uint8_t *)sums))
            break;
        numbers.bytes += rows * row_size;
        numbers.count -= rows * width;
        sums += rows;
    }
    numeric_kernels_for(compute->simd)->sum_rows(numbers, width, sums);
}
