#include "src/loader/sender.h"

int sender_open(struct sender *sender)
{
    const int status = sender->stream ? GPU_OK : gpu_create_stream(&sender->stream);
    return status != GPU_OK || sender->done ? status : gpu_create_event(&sender->done);
}

int sender_wait(const struct sender *sender, int status)
{
    int waited = gpu_record_event(sender->done, sender->stream);
    if (waited == GPU_OK)
        waited = gpu_wait_for_event(sender->done);
    else
        gpu_wait(sender->stream); /* A copy may be in flight, from memory that will be freed. */
    return status == GPU_OK ? waited : status;
}

void sender_close(struct sender *sender)
{
    if (sender->done)
        gpu_destroy_event(sender->done);
    if (sender->stream)
        gpu_destroy_stream(sender->stream);
}
