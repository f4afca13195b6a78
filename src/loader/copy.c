/* Implements sv_batch_copy, which copies one tensor of a batch. */
#include "kernels/numeric/dtype.h"
#include "src/job/gpu_threads.h"
#include "src/loader/packer.h"

struct copying {
    const sv_tensor *source;
    struct pool *pool; /* The pool that the copy comes from. */
    size_t content;
    sv_batch *copy;
    struct error *err;
};

/* Lays out a batch that has only this tensor, and returns the tensor's size in bytes. */
static size_t lay_out(const sv_tensor *source, struct tensor_batch *tensor_batch)
{
    struct tensor row = {.name = source->name,
                         .dtype = source->dtype,
                         .rank = source->rank - 1,
                         .size = dtype_size(dtype_named(source->dtype))};
    for (size_t i = 0; i < row.rank; i++) {
        row.shape[i] = (uint64_t)source->shape[1 + i];
        row.size *= row.shape[i];
    }
    tensor_batch_add(tensor_batch, &row, (uint64_t)source->shape[0], false);
    return (size_t)source->shape[0] * row.size;
}

static bool copy_bytes(const sv_tensor *to, const sv_tensor *from, size_t size, struct error *err)
{
    if (from->device == ON_HOST) {
        memcpy(to->data, from->data, size);
        return true;
    }
    struct copy_stream copy_stream = {0};
    int status = copy_stream_open(&copy_stream);
    if (status == GPU_OK)
        status =
            copy_stream_wait(&copy_stream, (to->device == ON_HOST ? gpu_download : gpu_copy)(
                                               to->data, from->data, size, copy_stream.stream));
    copy_stream_close(&copy_stream);
    return status == GPU_OK || fail_gpu(err, status);
}

static void make_copy(void *context)
{
    struct copying *copying = context;
    struct tensor_batch tensor_batch = {0};
    const size_t size = lay_out(copying->source, &tensor_batch);
    sv_batch *copy = !tensor_batch.items.failed || fail_memory(copying->err)
                         ? pool_take(copying->pool, &tensor_batch, copying->content, copying->err)
                         : NULL;
    buffer_free(&tensor_batch.items);
    if (copy && copy_bytes(sv_batch_tensor(copy, 0), copying->source, size, copying->err))
        copying->copy = copy;
    else
        sv_batch_release_after(copy, NULL, 0);
}

sv_batch *sv_batch_copy(const sv_batch *batch, size_t index, int to_host, const char **problem)
{
    static _Thread_local struct error err;
    const sv_tensor *source = sv_batch_tensor(batch, index);
    if (problem)
        *problem = err.message;
    if (!source || !pool_is_usable(batch->pool)) {
        error_set(&err, source ? "a batch does not survive a fork" : "there is no such tensor");
        return NULL;
    }
    struct pool *own = to_host ? pool_open(ON_HOST, false) : NULL;
    struct copying copying = {.source = source,
                              .pool = to_host ? own : batch->pool,
                              .content = batch->content == WHOLE_BATCH ? index + 1 : batch->content,
                              .err = &err};
    if (!copying.pool)
        (void)fail_memory(&err);
    else if (source->device == ON_HOST)
        make_copy(&copying);
    else if (!run_on_gpu(source->device, make_copy, &copying))
        error_set_errno(&err, "cannot start a thread");
    pool_close(own);
    return copying.copy;
}
