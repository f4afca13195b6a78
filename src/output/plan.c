#include "src/output/plan.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/registry.h"
#include "src/output/listing.h"

#define DEFAULT_SHARD_SIZE (256 * MIB)

static bool is_folder(const char *path)
{
    struct stat status;
    return text_ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

/* Whoever asks for one of these does not expect a folder of shards by that name. */
static bool names_another_file_type(const char *path)
{
    static const char *const extensions[] = {
        SHARD_EXTENSION, ".hcpe3", ".pack", ".binpack", ".csa", ".kif",     ".sfen", ".txt",
        ".json",         ".jsonl", ".csv",  ".npy",     ".npz", ".parquet", ".h5",   ".pt",
    };
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (text_ends_with(path, extensions[i]))
            return true;
    }
    return codec_of_name(path) != NULL;
}

static bool begin_convert(struct plan *plan, const struct job *job, struct error *err)
{
    const char *output = job->output;
    const bool folder = is_folder(output);
    plan->format = job->options->to || folder ? job->options->to : format_of_file_name(output);
    if (!plan->format && !folder && names_another_file_type(output))
        return fail(err,
                    "%s: its extension names no format that shardvet writes; use --to, or a "
                    "plain folder name for shards",
                    output);
    if (!plan->format || format_is_shards(plan->format))
        plan->kind = TO_SHARDS;
    else
        plan->kind = folder ? TO_MIRROR : TO_FILE;
    return true;
}

static bool begin_clean(struct plan *plan, const struct job *job, const struct input_list *inputs,
                        struct error *err)
{
    const struct input *shards = NULL;
    bool any_data_file = false;
    bool any_folder = false;
    for (size_t i = 0; i < input_count(inputs); i++) {
        const struct input *input = input_at(inputs, i);
        shards = input->is_shards ? input : shards;
        any_data_file |= !input->is_shards && input->expects_data;
        any_folder |= input->in_folder;
    }
    if (shards && any_data_file)
        return fail(err, "%s is a shard folder among other inputs; clean it alone, or use convert",
                    shards->path);
    const bool names_file = format_of_file_name(job->output) || codec_of_name(job->output);
    if (shards && names_file && !is_folder(job->output))
        return fail(err, "%s: clean keeps shards as shards; convert writes other formats",
                    job->output);
    plan->kind = shards                                                  ? TO_SHARDS
                 : is_folder(job->output) || (any_folder && !names_file) ? TO_MIRROR
                                                                         : TO_FILE;
    return true;
}

bool plan_begin(struct plan *plan, const struct job *job, const struct input_list *inputs,
                struct error *err)
{
    if (strcmp(job->output, "-") == 0)
        return fail(err, "the output cannot be standard output, as it appears whole or not at all");
    if (foreign_wrapping(job->output) && !is_folder(job->output))
        return fail(err, "%s: shardvet compresses to .gz, .zst and .xz only", job->output);
    if (!(job->command == COMMAND_CLEAN ? begin_clean(plan, job, inputs, err)
                                        : begin_convert(plan, job, err)))
        return false;
    plan->codec = plan->kind == TO_FILE ? codec_of_name(job->output) : NULL;
    return true;
}

static bool can_convert(const struct input *input, const struct format *target, struct error *err)
{
    return (input->format->family == target->family && !(target->needed_fields & ~input->fields)) ||
           fail(err, "%s: %s cannot become %s, which needs fields that it lacks",
                path_for_people(input->path), input->format->name, target->name);
}

/* Whether cleaning to this name would give a file that is not what its extension says. */
static bool name_misleads(const char *output, const struct input *input)
{
    const struct format *named = format_of_file_name(output);
    return named && named != input->format && !file_name_is_vague(output) &&
           named != format_of_file_name(input->name);
}

static bool complete_file_clean(const struct job *job, const struct input *first,
                                const struct input *input, struct error *err)
{
    if (input->format != first->format)
        return fail(err,
                    "%s is %s and %s is %s, and one file cannot hold both; clean to a folder, "
                    "or use convert",
                    path_for_people(first->path), first->format->name, path_for_people(input->path),
                    input->format->name);
    return input != first || !name_misleads(job->output, input) ||
           fail(err, "%s: clean keeps the input's format, %s; convert changes it", job->output,
                input->format->name);
}

static bool names_are_distinct(const struct plan *plan, const struct job *job,
                               const struct input_list *inputs, struct error *err)
{
    struct buffer names = {0};
    strings_add(&names, LISTING_NAME);
    for (size_t i = 0; i < input_count(inputs); i++) {
        if (!input_at(inputs, i)->format)
            continue;
        char *name = plan_mirror_name(plan, input_at(inputs, i));
        names.failed |= !name;
        strings_add(&names, name ? name : "");
        free(name);
    }
    strings_sort(&names);
    bool distinct = !names.failed || fail_memory(err);
    for (size_t i = 1; distinct && i < strings_count(&names); i++) {
        if (strcmp(strings_get(&names, i - 1), strings_get(&names, i)) == 0)
            distinct = fail(err,
                            "%s: two inputs would both become %s; give the folder that holds "
                            "them both, or write one file",
                            job->output, strings_get(&names, i));
    }
    strings_free(&names);
    return distinct;
}

static bool size_shards(struct plan *plan, const struct sv_options *options, struct error *err)
{
    const uint64_t smallest = SHARD_HEADER_SIZE + plan->schema.record_bytes;
    const uint64_t size = options->shard_size      ? options->shard_size
                          : options->shard_records ? UINT64_MAX
                                                   : DEFAULT_SHARD_SIZE;
    if (size < smallest)
        return fail(err, "--shard-size must be at least %s bytes, for a header and one record",
                    grouped(smallest).text);
    plan->records_per_shard = min_u64((size - SHARD_HEADER_SIZE) / plan->schema.record_bytes,
                                      options->shard_records ? options->shard_records : UINT64_MAX);
    return true;
}

static bool admit(const struct plan *plan, const struct job *job, const struct input *first,
                  const struct input *input, struct error *err)
{
    if (plan->kind == TO_MIRROR && input_is_stdin(input))
        return fail(err, "%s: standard input has no name to keep in a folder; name a file",
                    job->output);
    if (job->command == COMMAND_CLEAN && plan->kind == TO_SHARDS && !input->is_shards)
        return fail(err, "%s is among shards; clean it alone, or use convert", input->path);
    if (plan->format)
        return can_convert(input, plan->format, err);
    return plan->kind != TO_FILE || complete_file_clean(job, first, input, err);
}

bool plan_complete(struct plan *plan, const struct job *job, const struct input_list *inputs,
                   struct error *err)
{
    const struct input *first = NULL;
    field_set fields = 0;
    for (size_t i = 0; i < input_count(inputs); i++) {
        const struct input *input = input_at(inputs, i);
        if (!input->format)
            continue;
        first = first ? first : input;
        if (plan->kind == TO_SHARDS)
            plan->format = first->format->family->shard_format;
        if (!admit(plan, job, first, input, err))
            return false;
        fields |= input->fields;
        if (input->format->record_size)
            plan->expected_records += input->size / input->format->record_size;
    }
    if (plan->kind == TO_MIRROR)
        return names_are_distinct(plan, job, inputs, err);
    if (plan->kind != TO_SHARDS || !first)
        return true;
    plan->schema = shard_schema(first->format->family, fields);
    return size_shards(plan, job->options, err);
}

struct encoding plan_encoding(const struct plan *plan, const struct input *input)
{
    return (struct encoding){
        .source = input->format,
        .target = plan->format ? plan->format : input->format,
        .codec = plan->kind == TO_MIRROR ? codec_of_name(input->name) : plan->codec,
        .schema = plan->kind == TO_SHARDS ? &plan->schema : NULL,
    };
}

char *plan_mirror_name(const struct plan *plan, const struct input *input)
{
    if (!plan->format)
        return strdup(input->name);
    const struct codec *codec = codec_of_name(input->name);
    char *name;
    return asprintf(&name, "%.*s%s%s", (int)file_name_stem(input->name), input->name,
                    plan->format->extensions[0], codec ? codec->extension : "") < 0
               ? NULL
               : name;
}
