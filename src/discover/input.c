#include "src/discover/input.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "formats/common/fixed_reader.h"
#include "formats/common/ranges.h"
#include "formats/common/splits.h"
#include "formats/detect.h"
#include "formats/registry.h"
#include "formats/shards/reader.h"
#include "src/job/thread_pool.h"

struct input_title input_title(const struct input *input)
{
    struct input_title title;
    const char *member = input_is_inside_path(input) ? input->member : NULL;
    snprintf(title.text, sizeof title.text, "%s%s%s", display_path(input->path), member ? ": " : "",
             member ? member : "");
    return title;
}

static bool fail_for_input(const struct input *input, const struct error *cause, struct error *err)
{
    return fail(err, "%s: %s", input_title(input).text, cause->message);
}

bool input_refuse_as_bomb(const struct input *input, struct error *err)
{
    struct error cause;
    return refuse_bomb(&cause) || fail_for_input(input, &cause, err);
}

static struct damage *copy_damage(const struct damage *damage)
{
    struct damage *copy = malloc(sizeof *copy);
    if (copy)
        *copy = *damage;
    return copy;
}

bool input_set_damage(struct input *input, const struct damage *damage, struct error *err)
{
    input->skipped = !input->expects_data && !input->seems_data;
    if (input->skipped && input->entry && !input->entry->left_as)
        input->entry->left_as = classify_left_out(input->catalog, input->entry, NULL);
    if (input->skipped)
        return true;
    input->damage = copy_damage(damage);
    return input->damage || fail_memory(err);
}

static bool open_format(struct input *input, const struct job *job, const struct format *format,
                        struct stream *stream, struct damage *damage, struct error *err)
{
    if (!format->open) {
        input->reader = fixed_reader_open(stream, format, job->simd);
        return input->reader || fail_memory(err);
    }
    input->seems_data = true;
    const struct listed_files *listed = input->entry ? input->entry->listed : NULL;
    /* A table such as labels.csv has the split of the folder whose images it lists. */
    const struct split_name own = split_of_path(input->name);
    const struct split_name split = own.text[0] || !listed ? own : split_of_path(listed->base);
    const struct opening opening = {.format = format,
                                    .dataset = &job->dataset,
                                    .stream = stream,
                                    .place = input->place,
                                    .name = input->name,
                                    .split = split.text[0] ? split.text : NULL,
                                    .archive = input->archive,
                                    .member = input->entry_name,
                                    .companions = &input->companions,
                                    .listed = listed,
                                    .memory = input->memory,
                                    .bundle = input->bundle};
    if (!format->open(&opening, &input->reader, damage, err))
        return false;
    /* All bytes of a file that cannot be opened count as lost. */
    if (!input->reader && stream) {
        damage->lost_bytes = max_u64(input->size, stream->source.position);
        damage->stored_bytes = (double)damage->lost_bytes;
    }
    return true;
}

/* Copies a pipe to a temporary file, so that more than one pass can read it. */
static bool spool_pipe(struct input *input, const struct job *job, struct stream **stream,
                       struct error *err)
{
    struct damage damage;
    input->spool.folder = job->options->temp_dir;
    if (!spool_stream(&input->spool, *stream, &input->place, &damage, err))
        return false;
    input->is_pipe = false;
    input->size = input->place.size;
    input->spooling_damage = damage.records ? copy_damage(&damage) : NULL;
    if (damage.records && !input->spooling_damage)
        return fail_memory(err);
    stream_close(*stream);
    *stream = stream_open(&input->place, &job->stopped);
    if (*stream)
        stream_peek(*stream, MAX_LOOK);
    return *stream || fail_errno(err, "cannot open");
}

static bool open_stream(struct input *input, const struct job *job, struct damage *damage,
                        struct error *err)
{
    struct stream *stream =
        input->peeked ? input->peeked : stream_open(&input->place, &job->stopped);
    input->peeked = NULL;
    if (!stream) {
        if (is_process_failure(errno))
            return fail_errno(err, "cannot open");
        describe_read_failure(damage, errno, input->size);
        return true;
    }

    /* --format applies only to files that should be data, and not to a folder's README. */
    const struct format *forced = input->format ? input->format : job->options->format;
    const struct detection detection = {.name = input->name,
                                        .forced =
                                            input->format || input->expects_data ? forced : NULL,
                                        .expects_data = input->expects_data,
                                        .compute = &(struct compute){.simd = job->simd}};
    bool is_data;
    const struct format *format = detect_format(stream, &detection, damage, &is_data);
    format = format && forced ? forced : format;
    input->seems_data |= is_data;
    if (!format && !input->expects_data && !input->seems_data && input->entry)
        input->entry->left_as =
            classify_left_out(input->catalog, input->entry,
                              file_type_of_bytes(stream->ahead.data, stream->ahead.size));
    if (format && !input->first_bytes.size) {
        const size_t size = min_u64(stream->ahead.size, FIRST_LOOK);
        input->first_bytes = (struct first_bytes){size, digest_of(stream->ahead.data, size, 0).low};
    }
    errno = stream->source.error;
    bool going = !is_process_failure(errno) || fail_errno(err, "cannot read");
    if (going && format && input->is_pipe &&
        (job->reads_twice || (format->family->prescan && job->command & WRITING_COMMANDS)))
        going = spool_pipe(input, job, &stream, err);
    if (going && format && !stream_is_plain_file(stream)) {
        /* One batch of arrays may hold a record of 1 GiB. */
        input->bomb_guard =
            (struct bomb_guard){format->family->has_large_records ? 2 * GIB : MAX_EXCESS_BYTES, 0};
        stream->bomb_guard = &input->bomb_guard;
    }
    if (going && format)
        going = open_format(input, job, format, stream, damage, err);
    if (!input->reader)
        stream_close(stream);
    return going;
}

static bool open_reader(struct input *input, const struct job *job, struct error *err)
{
    const struct format *forced = job->options->format;
    if (forced && format_is_shards(forced) != input->is_shards && input->expects_data)
        return fail(err, "--format %s does not fit, as this is %s", forced->name,
                    input->is_shards ? "a shard folder" : "not a shard folder");
    const struct format *guess = input->is_guessed ? input->format : NULL;
    input->format = guess ? NULL : input->format;
    input->is_guessed = false;
    struct damage damage = {0};
    if (input->is_shards &&
        !shard_reader_open(input->path, &job->dataset, &input->reader, &damage, err))
        return false;
    const bool has_stream = !input->is_shards && !input->bundle && !input->memory;
    if (!has_stream && !input->is_shards &&
        !open_format(input, job, input->format, NULL, &damage, err))
        return false;
    if (has_stream && !(forced && format_is_shards(forced)) &&
        !open_stream(input, job, &damage, err))
        return false;
    if (input->format && !input->reader && damage.rule == RULE_UNREADABLE)
        return fail(err, "%s", damage.message);
    if (input->format && (!input->reader || input->reader->format != input->format))
        return fail(err, "it changed while it was being read");
    if (!input->reader)
        return input_set_damage(input, &damage, err);
    if (guess && guess != input->reader->format)
        return fail(err, "it starts as %s, and turns out to be %s", guess->name,
                    input->reader->format->name);
    input->format = input->reader->format;
    input->fields = input->reader->fields;
    if (input->entry && input->entry->may_be_one_record && job->command & WRITING_COMMANDS)
        add_notice(
            &input->reader->notices, SCOPE_IF_ALTERED, RULE_COUNT, NULL,
            "it is unclear whether this file is one record or has a record in each row; "
            "pass --dataset-layout array-files for the first, or --dataset-layout data-files "
            "for the second");
    input->has_inferred_schema = input->reader->has_inferred_schema;
    if ((input->start || input->end) && !fixed_reader_can_be_cut(input->reader))
        return fail(err, "it changed while it was being read");
    if (input->start || input->end)
        fixed_reader_confine(input->reader, input->start, input->end);
    return !(job->options->rejects && input->format->traits.lacks_own_bytes) ||
           fail(err, "its records have no bytes of their own for --rejects; --findings lists them");
}

bool input_open(struct input *input, const struct job *job, struct error *err)
{
    struct error cause;
    const bool is_open =
        input->reader || input->damage || input->skipped || open_reader(input, job, &cause);
    return bomb_guard_has_tripped(&input->bomb_guard)
               ? input_refuse_as_bomb(input, err)
               : is_open || fail_for_input(input, &cause, err);
}

void input_close(struct input *input)
{
    reader_close(input->reader);
    input->reader = NULL;
}

static void copy_reader_notices(struct input *input)
{
    const struct damage *damage = input->spooling_damage;
    notices_copy(&input->notices, &input->reader->notices);
    /* The reader has usually reported a truncation already, so the finding is added only once. */
    if (damage)
        add_notice(&input->notices, damage->fails_dataset ? SCOPE_WHOLE : SCOPE_WHOLE_ONCE,
                   damage->rule, NULL, "%s", damage->message);
}

bool input_claim(struct input *input, const struct job *job, struct batch *batch, struct error *err)
{
    struct error cause;
    if (input->reader) {
        const bool is_claimed = input->reader->claim(input->reader, batch, &cause);
        if (bomb_guard_has_tripped(&input->bomb_guard))
            return input_refuse_as_bomb(input, err);
        if (!is_claimed)
            return fail_for_input(input, &cause, err);
        batch->excess_bytes = input->bomb_guard.excess_bytes;
        input->bomb_guard.excess_bytes = 0;
        batch->last |= in_prescan(&job->dataset) && input->reader->prescan_is_brief;
        if (batch->last)
            copy_reader_notices(input);
        return true;
    }
    batch->last = true;
    batch->stored_bytes = input->is_companion ? 0 : input->size;
    if (input->damage) {
        batch->damage = *input->damage;
        batch->stored_bytes = (uint64_t)input->damage->stored_bytes;
    }
    return true;
}

bool input_cut(struct input *input, struct batch *batch, struct error *err)
{
    struct error cause;
    return !batch->is_unread || !input->reader->ranges ||
           ranges_cut(input->reader->ranges, batch, &cause) || fail_for_input(input, &cause, err);
}

bool input_fetch(struct input *input, struct batch *batch, struct error *err)
{
    struct error cause;
    return !input->reader || !input->reader->fetch || batch->is_in_doubt ||
           input->reader->fetch(input->reader, batch, &cause) || fail_for_input(input, &cause, err);
}

struct identification {
    struct input_list *list;
    struct job *job;
    atomic_size_t next;
};

/* Opening a small gzip inflates all of it, which takes half as long as checking a chunk. A plain
 * `clean` needs only the format before its one pass, and can do with a guess. */
static bool guess_format(struct input *input, const struct job *job)
{
    if (job->command != COMMAND_CLEAN || job->reads_twice || job_is_part(job) ||
        job->options->skips_existing || job->options->format || input->format || input->damage ||
        input->skipped || input->is_pipe || input->peeked || input->is_shards ||
        codec_of_name(input->name) != &gzip_codec)
        return false;
    struct stream *stream = stream_open(&input->place, &job->stopped);
    const struct detection detection = {.name = input->name, .expects_data = input->expects_data};
    input->format = stream ? guess_chunk_format(stream, &detection) : NULL;
    stream_close(stream);
    return input->is_guessed = input->format != NULL;
}

static void identify_some(void *context)
{
    struct identification *work = context;
    struct error err;
    for (size_t i = work->next++; i < input_count(work->list) && !work->job->stopped;
         i = work->next++) {
        struct input *input = input_at(work->list, i);
        if (guess_format(input, work->job))
            continue;
        if (!input_open(input, work->job, &err))
            job_stop(work->job, &err);
        else if (!input->is_pipe)
            input_close(input);
    }
}

bool inputs_identify(struct input_list *list, struct job *job)
{
    struct identification work = {list, job, 0};
    struct error err;
    if (input_count(list) > 0 &&
        !thread_pool_run(job, (unsigned)min_u64(job->threads, input_count(list)), identify_some,
                         NULL, &work, &err))
        job_stop(job, &err);
    return !job->stopped;
}

bool inputs_hold_data(struct input_list *list, const struct job *job, struct error *err)
{
    const struct input *refused = NULL;
    if (list->partition.is_taken)
        return true;
    for (size_t i = 0; i < input_count(list); i++) {
        const struct input *input = input_at(list, i);
        if (input->format || input->seems_data)
            return true;
        if (!refused && input->damage)
            refused = input;
    }
    if (refused)
        return fail(err, "%s: %s", input_title(refused).text, refused->damage->message);
    if (!description_complete(list, job))
        return fail_memory(err);
    if (list->description.unread.size > 0) {
        const struct file_group *group = file_group_at(&list->description.unread, 0);
        return fail(err, "%s: none of its files can be read (%s: %s file%s); %s is %s",
                    job->arguments[0], group->kind, grouped(group->files).text,
                    plural(group->files), strings_get(&group->examples, 0), group->meaning);
    }
    const uint64_t skipped = input_count(list) + list->left_out;
    return fail(err, "%s: no file of a known format (%s skipped); `shardvet formats` lists them",
                job->arguments[0], grouped(skipped).text);
}

bool inputs_can_be_reread(const struct input_list *list)
{
    for (size_t i = 0; i < input_count(list); i++) {
        if (input_at(list, i)->is_pipe)
            return false;
    }
    return true;
}

void input_free(struct input *input)
{
    input_close(input);
    stream_close(input->peeked);
    spool_close(&input->spool);
    notices_free(&input->notices);
    buffer_free(&input->companions);
    free(input->path);
    free(input->member);
    free(input->name);
    free(input->damage);
    free(input->spooling_damage);
}

void inputs_free(struct input_list *list)
{
    for (size_t i = 0; i < input_count(list); i++)
        input_free(input_at(list, i));
    buffer_free(&list->items);
    for (size_t i = 0; i < BUFFER_COUNT(&list->partition.others, struct input); i++)
        input_free(&BUFFER_ITEMS(&list->partition.others, struct input)[i]);
    buffer_free(&list->partition.others);
    json_decref(list->partition.fingerprint);
    totals_free(list->partition.prescan);
    for (size_t i = 0; i < BUFFER_COUNT(&list->catalogs, struct catalog *); i++) {
        catalog_free(BUFFER_ITEMS(&list->catalogs, struct catalog *)[i]);
        free(BUFFER_ITEMS(&list->catalogs, struct catalog *)[i]);
    }
    buffer_free(&list->catalogs);
    spool_close(&list->spool);
    notices_free(&list->notices);
    description_free(&list->description);
}
