#include "src/loader/packer.h"

#define PAGE (4 * KIB)

static void unpin(struct packer *packer)
{
    if (packer->pinned_size > 0)
        gpu_unpin(packer->pinned);
    free(packer->pinned);
    packer->pinned = NULL;
    packer->pinned_size = 0;
}

static bool prepare_gpu(struct packer *packer, size_t size, struct error *err)
{
    int status = packer->stream ? GPU_OK : gpu_use_device(packer->device);
    if (status == GPU_OK && !packer->stream)
        status = gpu_create_stream(&packer->stream);
    if (status == GPU_OK && size > packer->pinned_size) {
        size = ((size + (packer->pinned ? size / 8 : 0)) / PAGE + 1) * PAGE;
        unpin(packer);
        packer->pinned = aligned_alloc(PAGE, size);
        if (!packer->pinned)
            return fail_memory(err);
        status = gpu_pin(packer->pinned, size);
        packer->pinned_size = status == GPU_OK ? size : 0;
    }
    return status == GPU_OK || fail_gpu(err, status);
}

static bool send(const struct packer *packer, const struct parcel *parcel, sv_batch *batch,
                 struct error *err)
{
    int status = gpu_upload(batch->bytes, packer->pinned, parcel->host_size, packer->stream);
    if (status == GPU_OK && packer->features)
        status = packer->features->launch(parcel, batch->bytes, packer->stream);
    const int outcome = gpu_wait(packer->stream);
    status = status == GPU_OK ? outcome : status;
    return status == GPU_OK || fail_gpu(err, status);
}

static bool lay_out(struct packer *packer, const struct shuffle_window *window, uint64_t number)
{
    if (!window_pick(window, number, &packer->picks, &packer->plain))
        return false;
    if (!packer->features)
        return true;
    packer->features->lay_out(&packer->plain, &packer->featured);
    return !packer->featured.items.failed && buffer_reuse(&packer->plain_bytes, packer->plain.size);
}

sv_batch *packer_pack(struct packer *packer, const struct shuffle_window *window, uint64_t number,
                      struct error *err)
{
    const struct feature_set *features = packer->features;
    const struct parcel *parcel = features ? &packer->featured : &packer->plain;
    const bool is_on_gpu = packer->device != ON_HOST;
    if (!(lay_out(packer, window, number) || fail_memory(err)) ||
        (is_on_gpu && !prepare_gpu(packer, parcel->host_size, err)))
        return NULL;
    sv_batch *batch = pool_take(packer->pool, parcel, err);
    if (!batch)
        return NULL;
    uint8_t *host = is_on_gpu ? packer->pinned : batch->bytes;
    window_gather(window, &packer->picks, &packer->plain,
                  features ? packer->plain_bytes.data : host);
    if (features)
        features->fill(&packer->plain, packer->plain_bytes.data, parcel, host);
    if (features && !is_on_gpu)
        features->expand(packer->simd, parcel, host);
    if (!is_on_gpu || send(packer, parcel, batch, err))
        return batch;
    sv_batch_release(batch);
    return NULL;
}

void packer_free(struct packer *packer)
{
    unpin(packer);
    if (packer->stream)
        gpu_destroy_stream(packer->stream);
    buffer_free(&packer->picks);
    buffer_free(&packer->plain_bytes);
    buffer_free(&packer->plain.items);
    buffer_free(&packer->featured.items);
}
