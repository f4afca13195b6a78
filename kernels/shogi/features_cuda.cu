/* Computes the input planes on the GPU, with one block for each position. Each thread first handles
 * one square, and then neighbouring threads write neighbouring floats. */
#include "kernels/shogi/features_cuda.h"

#include <cuda_runtime.h>

#include "kernels/shogi/move.h"

static constexpr unsigned block_threads = 128;

static __global__ void __launch_bounds__(block_threads) features_kernel(const feature_job job)
{
    __shared__ uint64_t planes[SHOGI_SQUARES];
    __shared__ uint64_t hand_planes;

    const size_t record = blockIdx.x;
    const unsigned thread = threadIdx.x;
    const int turn = job.turns[record] & 1;
    float *policy = job.policies ? job.policies + record * SHOGI_LABELS : nullptr;
    if (thread < SHOGI_SQUARES)
        planes[thread] =
            feature_planes_at(job.boards + record * SHOGI_SQUARES, turn, static_cast<int>(thread));
    if (thread == block_threads - 1)
        hand_planes = feature_hand_planes(job.hands + record * 2 * SHOGI_HAND_KINDS, turn);
    __syncthreads();

    bool is_in_check = false;
    for (const uint64_t of_square : planes)
        is_in_check |= feature_shows_check(of_square);
    const uint64_t flat_planes = hand_planes | uint64_t{is_in_check} << CHECK_PLANE;

    float *features1 = job.features1 + record * BOARD_PLANES * SHOGI_SQUARES;
    float *features2 = job.features2 + record * feature_flat_planes(&job) * SHOGI_SQUARES;
    for (unsigned i = thread; i < BOARD_PLANES * SHOGI_SQUARES; i += block_threads)
        features1[i] = planes[i % SHOGI_SQUARES] >> (i / SHOGI_SQUARES) & 1 ? 1.0F : 0.0F;
    for (unsigned i = thread; i < FLAT_PLANES * SHOGI_SQUARES; i += block_threads)
        features2[i] = flat_planes >> (i / SHOGI_SQUARES) & 1 ? 1.0F : 0.0F;
    for (unsigned i = thread; i < (feature_flat_planes(&job) - FLAT_PLANES) * SHOGI_SQUARES;
         i += block_threads)
        features2[FLAT_PLANES * SHOGI_SQUARES + i] =
            job.entering_planes[record] >> (i / SHOGI_SQUARES) & 1 ? 1.0F : 0.0F;
    if (!policy)
        return;

    /* The same thread writes a label's zero and its probability, so no barrier is needed. */
    for (unsigned label = thread; label < SHOGI_LABELS; label += block_threads)
        policy[label] = 0;
    for (uint32_t i = job.policy_starts[record]; i < job.policy_starts[record + 1]; i++) {
        if (job.policy_labels[i] % block_threads == thread)
            policy[job.policy_labels[i]] = job.policy_probabilities[i];
    }
}

int shogi_features_launch(const feature_job *job, void *stream)
{
    void *arguments[] = {const_cast<feature_job *>(job)};
    return cudaLaunchKernel(features_kernel, dim3(static_cast<unsigned>(job->count)),
                            dim3(block_threads), arguments, 0, static_cast<cudaStream_t>(stream));
}
