#include "src/loader/packer.h"

#include <inttypes.h>

#define PAGE (4 * KIB)

int copy_stream_open(struct copy_stream *copy_stream)
{
    const int status = copy_stream->stream ? GPU_OK : gpu_create_stream(&copy_stream->stream);
    return status != GPU_OK || copy_stream->done ? status : gpu_create_event(&copy_stream->done);
}

int copy_stream_wait(const struct copy_stream *copy_stream, int status)
{
    int waited = gpu_record_event(copy_stream->done, copy_stream->stream);
    if (waited == GPU_OK)
        waited = gpu_wait_for_event(copy_stream->done);
    else
        gpu_wait(
            copy_stream->stream); /* A copy may be in flight, from memory that will be freed. */
    return status == GPU_OK ? waited : status;
}

void copy_stream_close(struct copy_stream *copy_stream)
{
    if (copy_stream->done)
        gpu_destroy_event(copy_stream->done);
    if (copy_stream->stream)
        gpu_destroy_stream(copy_stream->stream);
}

static bool pin_more(struct packer *packer, size_t size, struct error *err)
{
    size = (pool_capacity_for(packer->pool, size, packer->pinned != NULL) / PAGE + 1) * PAGE;
    struct pinned_buffer *added = malloc(sizeof *added);
    uint8_t *bytes = aligned_alloc(PAGE, size);
    const bool has_memory = added && bytes;
    const int status = has_memory ? gpu_pin(bytes, size) : GPU_OK;
    if (!has_memory || status != GPU_OK) {
        free(added);
        free(bytes);
        return has_memory ? fail_gpu(err, status) : fail_memory(err);
    }
    *added = (struct pinned_buffer){.bytes = bytes, .size = size, .outgrown = packer->pinned};
    packer->pinned = added;
    return true;
}

static bool prepare_gpu(struct packer *packer, size_t size, struct error *err)
{
    int status = packer->copy_stream.stream ? GPU_OK : gpu_use_device(packer->device);
    if (status == GPU_OK)
        status = copy_stream_open(&packer->copy_stream);
    if (status != GPU_OK)
        return fail_gpu(err, status);
    return (packer->pinned && size <= packer->pinned->size) || pin_more(packer, size, err);
}

static bool lay_out(struct packer *packer, const struct shuffle_window *window, uint64_t number)
{
    if (!window_pick(window, number, &packer->picks, &packer->plain))
        return false;
    if (!packer->features)
        return true;
    packer->features->lay_out(&packer->plain, packer->variations, &packer->feature_family);
    return !packer->feature_family.items.failed &&
           buffer_reuse(&packer->plain_bytes, packer->plain.size);
}

/* Writes the part of the batch that is made on the host. */
static bool fill(struct packer *packer, const struct shuffle_window *window, uint8_t *host,
                 struct error *err)
{
    const struct feature_set *features = packer->features;
    const struct feature_set *of_family =
        sources_schema(window->plan->sources)->family->shards->features;
    uint8_t *plain_bytes = features ? packer->plain_bytes.data : host;
    window_gather(window, &packer->picks, &packer->plain, plain_bytes);
    if (of_family)
        of_family->correct(&packer->plain, plain_bytes);
    if (!features)
        return true;
    const size_t filled =
        features->fill(&packer->plain, plain_bytes, &packer->feature_family, host);
    if (filled == packer->plain.records)
        return true;
    uint64_t record;
    const struct shard_block *block = window_locate(window, &packer->picks, filled, &record);
    return fail(err, "%s: %s: its record %" PRIu64 " %s", block->source->folder,
                block->shard->name.text, record, features->refusal);
}

static sv_batch *pack_on_host(struct packer *packer, const struct shuffle_window *window,
                              const struct tensor_batch *tensor_batch, struct error *err)
{
    sv_batch *batch = pool_take(packer->pool, tensor_batch, WHOLE_BATCH, err);
    if (!batch || !fill(packer, window, batch->bytes, err)) {
        sv_batch_release(batch);
        return NULL;
    }
    if (packer->features)
        packer->features->expand(packer->simd, tensor_batch, batch->bytes);
    return batch;
}

/* The device memory is taken last, because taking it may wait for the user's GPU work. */
static sv_batch *pack_on_gpu(struct packer *packer, const struct shuffle_window *window,
                             const struct tensor_batch *tensor_batch, struct error *err)
{
    if (!prepare_gpu(packer, tensor_batch->host_size, err) ||
        !fill(packer, window, packer->pinned->bytes, err))
        return NULL;
    sv_batch *batch = pool_take(packer->pool, tensor_batch, WHOLE_BATCH, err);
    if (!batch)
        return NULL;
    void *stream = packer->copy_stream.stream;
    int status = gpu_upload(batch->bytes, packer->pinned->bytes, tensor_batch->host_size, stream);
    if (status == GPU_OK && packer->features)
        status = packer->features->launch(tensor_batch, batch->bytes, stream);
    status = copy_stream_wait(&packer->copy_stream, status);
    if (status == GPU_OK || fail_gpu(err, status))
        return batch;
    sv_batch_release_after(batch, NULL, 0);
    return NULL;
}

sv_batch *packer_pack(struct packer *packer, const struct shuffle_window *window, uint64_t number,
                      struct error *err)
{
    const struct tensor_batch *tensor_batch =
        packer->features ? &packer->feature_family : &packer->plain;
    if (!(lay_out(packer, window, number) || fail_memory(err)))
        return NULL;
    return (packer->device == ON_HOST ? pack_on_host : pack_on_gpu)(packer, window, tensor_batch,
                                                                    err);
}

void packer_free(struct packer *packer)
{
    for (struct pinned_buffer *pinned = packer->pinned, *next; pinned; pinned = next) {
        next = pinned->outgrown;
        gpu_unpin(pinned->bytes);
        free(pinned->bytes);
        free(pinned);
    }
    copy_stream_close(&packer->copy_stream);
    buffer_free(&packer->picks);
    buffer_free(&packer->plain_bytes);
    buffer_free(&packer->plain.items);
    buffer_free(&packer->feature_family.items);
}
