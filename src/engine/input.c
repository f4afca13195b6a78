#include "src/engine/input.h"

#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "formats/detect.h"
#include "formats/fixed_reader.h"
#include "formats/registry.h"
#include "formats/shards/reader.h"
#include "src/engine/crew.h"

static bool blame(const struct input *input, const struct error *cause, struct error *err)
{
    return fail(err, "%s: %s", path_for_people(input->path), cause->message);
}

bool input_set_damage(struct input *input, const struct damage *damage, struct error *err)
{
    input->skipped = !input->expects_data && !input->seems_data;
    if (input->skipped)
        return true;
    input->damage = malloc(sizeof *input->damage);
    if (!input->damage)
        return fail_memory(err);
    *input->damage = *damage;
    return true;
}

static bool open_stream(struct input *input, const struct job *job, struct damage *damage,
                        struct error *err)
{
    struct stream *stream = stream_open(
        &(struct place){.path = input_is_stdin(input) ? NULL : input->path}, &job->stopped);
    if (!stream) {
        if (is_our_failure(errno))
            return fail_errno(err, "cannot open");
        describe_read_failure(damage, errno, input->size);
        return true;
    }

    /* --format says how to read data, and does not turn a folder's README into it. */
    const struct format *forced = input->format ? input->format : job->options->format;
    const struct detection detection = {input->name,
                                        input->format || input->expects_data ? forced : NULL,
                                        input->expects_data, &(struct compute){.simd = job->simd}};
    bool is_data;
    const struct format *format = detect_format(stream, &detection, damage, &is_data);
    input->seems_data |= is_data;
    errno = stream->source.error;
    bool going = !is_our_failure(errno) || fail_errno(err, "cannot read");
    if (going && format) {
        input->reader = fixed_reader_open(stream, forced ? forced : format);
        going = input->reader || fail_memory(err);
    }
    if (!input->reader)
        stream_close(stream);
    return going;
}

static bool open_reader(struct input *input, const struct job *job, struct error *err)
{
    const struct format *forced = job->options->format;
    if (forced && format_is_shards(forced) != input->is_shards && input->expects_data)
        return fail(err, "--format %s does not fit, as this is %s", forced->name,
                    input->is_shards ? "a shard folder" : "no shard folder");
    struct damage damage = {0};
    if (input->is_shards && !shard_reader_open(input->path, &input->reader, &damage, err))
        return false;
    if (!input->is_shards && !(forced && format_is_shards(forced)) &&
        !open_stream(input, job, &damage, err))
        return false;
    if (input->format && (!input->reader || input->reader->format != input->format))
        return fail(err, "it changed while it was being read");
    if (!input->reader)
        return input_set_damage(input, &damage, err);
    input->format = input->reader->format;
    input->fields = input->reader->fields;
    return true;
}

bool input_open(struct input *input, const struct job *job, struct error *err)
{
    struct error cause;
    return input->reader || input->damage || input->skipped || open_reader(input, job, &cause) ||
           blame(input, &cause, err);
}

void input_close(struct input *input)
{
    if (input->reader)
        input->reader->close(input->reader);
    input->reader = NULL;
}

bool input_claim(struct input *input, struct batch *batch, struct error *err)
{
    struct error cause;
    if (input->reader)
        return input->reader->claim(input->reader, batch, &cause) || blame(input, &cause, err);
    batch->last = true;
    batch->stored_bytes = input->size;
    if (input->damage) {
        batch->damage = *input->damage;
        batch->stored_bytes = (uint64_t)input->damage->stored_bytes;
    }
    return true;
}

bool input_fetch(struct input *input, struct batch *batch, struct error *err)
{
    struct error cause;
    return !input->reader || input->reader->fetch(input->reader, batch, &cause) ||
           blame(input, &cause, err);
}

struct identification {
    struct input_list *list;
    struct job *job;
    atomic_size_t next;
};

static void identify_some(void *context)
{
    struct identification *work = context;
    struct error err;
    for (size_t i = work->next++; i < input_count(work->list) && !work->job->stopped;
         i = work->next++) {
        struct input *input = input_at(work->list, i);
        if (!input_open(input, work->job, &err))
            job_stop(work->job, &err);
        else if (input->reader && input->reader->reopenable)
            input_close(input);
    }
}

static void watch_identification(void *context)
{
    job_report_progress(((struct identification *)context)->job, false);
}

bool inputs_identify(struct input_list *list, struct job *job)
{
    struct identification work = {list, job, 0};
    struct error err;
    if (input_count(list) > 0 && !crew_run((unsigned)min_u64(job->threads, input_count(list)),
                                           identify_some, watch_identification, &work, &err))
        job_stop(job, &err);
    return !job->stopped;
}

bool inputs_hold_data(const struct input_list *list, const struct job *job, struct error *err)
{
    const struct input *refused = NULL;
    for (size_t i = 0; i < input_count(list); i++) {
        const struct input *input = input_at(list, i);
        if (input->format || input->seems_data)
            return true;
        if (!refused && input->damage)
            refused = input;
    }
    if (refused)
        return fail(err, "%s: %s", path_for_people(refused->path), refused->damage->message);
    const uint64_t skipped = input_count(list) + list->left_out;
    return fail(err, "%s: no file of a known format (%s skipped); `shardvet formats` lists them",
                job->arguments[0], grouped(skipped).text);
}

void inputs_free(struct input_list *list)
{
    for (size_t i = 0; i < input_count(list); i++) {
        struct input *input = input_at(list, i);
        input_close(input);
        free(input->path);
        free(input->name);
        free(input->damage);
    }
    buffer_free(&list->items);
}
