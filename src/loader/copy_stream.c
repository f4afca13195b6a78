#include "src/loader/copy_stream.h"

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
