#include "src/output/plan.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/text.h"
#include "formats/arrays/family.h"
#include "formats/common/file_names.h"
#include "formats/common/targets.h"
#include "formats/registry.h"
#include "src/options/array_options.h"
#include "src/output/listing.h"

static bool is_folder(const char *path)
{
    struct stat status;
    return text_ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

/* A user who gives one of these extensions does not expect a folder of shards. */
static bool names_another_file_type(const char *path)
{
    static const char *const extensions[] = {
        ".txt",
        ".json",
        ".pt",
        ".ki2",
    };
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (text_ends_with(path, extensions[i]))
            return true;
    }
    return false;
}

static bool refuse_extension(const char *output, struct error *err)
{
    return fail(err,
                "%s: its extension names no format that shardvet writes; use --to, or a "
                "plain folder name for shards",
                output);
}

static bool begin_convert(struct plan *plan, const struct job *job, struct error *err)
{
    const char *output = job->output;
    const bool folder = is_folder(output);
    plan->format = job->options->to || folder ? job->options->to : format_of_file_name(output);
    if (!plan->format && !folder && names_another_file_type(output))
        return refuse_extension(output, err);
    if (plan->format && plan->format->traits.has_objects && !folder &&
        names_another_file_type(output))
        return fail(err, "%s: %s is written as a folder with its images, so name a folder", output,
                    plan->format->name);
    /* Parquet and WebDataset are folders of shards, unless the name is that of one file. */
    const bool names_shards = plan->format && plan->format->write && plan->format->write->export &&
                              !format_of_file_name(output) && !codec_of_name(output);
    if (plan->format ? format_is_shards(plan->format) : folder || !codec_of_name(output))
        plan->kind = TO_SHARDS;
    else
        plan->kind = folder || names_shards || (plan->format && plan->format->traits.has_objects)
                         ? TO_MIRROR
                         : TO_FILE;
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
        any_data_file |= !input->is_shards && input->expects_data && !input->skipped;
        any_folder |= !input->skipped && (input->member || input_has_many_files(input));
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
    const struct dataset_options *whole = &job->options->whole;
    if (job->options->skips_existing &&
        (whole->dedupe || whole->sample || output_is_split_up(whole)))
        return fail(err,
                    "--skip-existing does not read old inputs, and --dedupe, --shuffle, --split "
                    "and --sample need them all");
    if (strcmp(job->output, "-") == 0)
        return fail(err, "the output cannot be standard output, as it appears whole or not at all");
    if (unsupported_compression(job->output) && !format_of_file_name(job->output) &&
        !is_folder(job->output))
        return fail(err, "%s: shardvet compresses to .gz, .zst, .xz and .bz2 only", job->output);
    if (!(job->command == COMMAND_CLEAN ? begin_clean(plan, job, inputs, err)
                                        : begin_convert(plan, job, err)))
        return false;
    plan->codec = plan->kind == TO_FILE ? codec_of_name(job->output) : NULL;
    return true;
}

static bool can_convert(const struct input *first, const struct input *input,
                        const struct format *target, struct error *err)
{
    const struct family *family = input->format->family;
    if (family != target->family)
        return fail(
            err, "%s: %s data cannot go into %s %s; %s", input_title(input).text, family->name,
            target->family->name, target->name,
            input == first
                ? "a plain folder name gets its shards, and `shardvet formats` lists its family"
                : "convert it by itself");
    if (target->traits.has_objects && !input->format->traits.has_objects)
        return fail(err, "%s: %s cannot become %s, which is written from coco, yolo or voc",
                    input_title(input).text, input->format->name, target->name);
    if (!family->convert->converts_between_formats && !target->traits.has_objects &&
        !target->traits.is_export && target != input->format && !format_is_shards(target))
        return fail(err,
                    "%s: %s cannot become %s; it is converted to shards, for which OUT is a plain "
                    "folder name, or with --to parquet or --to webdataset",
                    input_title(input).text, input->format->name, target->name);
    return !(target->write->needed_fields & ~input->fields) ||
           fail(err, "%s: %s cannot become %s, which needs fields that it lacks: %s",
                input_title(input).text, input->format->name, target->name,
                target->write->needed_fields & family->positions->move_field
                    ? "moves"
                    : "scores and results");
}

/* True if the output's extension names another format than the one that clean would write. */
static bool name_misleads(const char *output, const struct input *input)
{
    const struct format *named = format_of_file_name(output);
    return named && named != input->format && !is_named_as(input->format, output) &&
           !file_name_is_vague(output) && named != format_of_file_name(input->name) &&
           !(named->traits.is_archive &&
             named->write->open_writer == input->format->write->open_writer);
}

static bool names_other_format(const char *output, const struct format *target)
{
    return target && target->family->convert->converts_between_formats &&
           format_in_family(target->family, output) && !is_named_as(target, output) &&
           !file_name_is_vague(output);
}

static bool complete_file_clean(const struct job *job, const struct input *first,
                                const struct input *input, struct error *err)
{
    if (input->format != first->format)
        return fail(err,
                    "%s is %s and %s is %s, and one file cannot hold both; clean to a folder, "
                    "or use convert",
                    input_title(first).text, first->format->name, input_title(input).text,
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
        const struct input *input = input_at(inputs, i);
        if ((!input->format && !input->is_companion) || input->bundle)
            continue;
        char *name = plan_mirror_name(plan, input);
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

static bool check_fits_plan(const struct plan *plan, const struct job *job,
                            const struct input *first, const struct input *input, struct error *err)
{
    if (!plan_encoding(plan, input).target->write)
        return fail(err, "%s: shardvet reads %s and cannot write it; convert it to shards",
                    input_title(input).text, plan_encoding(plan, input).target->name);
    if (plan_exports(plan))
        return can_convert(first, input, plan->format, err);
    if (plan->kind == TO_MIRROR && input_is_stdin(input))
        return fail(err, "%s: standard input has no name to keep in a folder; name a file",
                    job->output);
    if (job->command == COMMAND_CLEAN && plan->kind == TO_SHARDS && !input->is_shards)
        return fail(err, "%s is among shards; clean it alone, or use convert", input->path);
    if (plan->format && !can_convert(first, input, plan->format, err))
        return false;
    if (plan->kind == TO_FILE && input_has_many_files(input))
        return fail(
            err,
            "%s: %s is several files, so the output must be a folder; end its name with a slash",
            job->output, input_title(input).text);
    const char *idle =
        plan->kind == TO_SHARDS ? NULL : first_conversion_option(&job->options->arrays);
    if (idle && input->format->family == &array_family)
        return fail(err, "--%s applies to shards, and %s is not a plain folder name", idle,
                    job->output);
    if (plan->kind != TO_FILE)
        return true;
    if (!plan->format && !complete_file_clean(job, first, input, err))
        return false;
    if (job->options->to && names_other_format(job->output, plan->format))
        return fail(err, "%s: its extension says %s, and --to says %s", job->output,
                    format_in_family(plan->format->family, job->output)->name, plan->format->name);
    return !((first->fields ^ input->fields) &
             plan_encoding(plan, input).target->write->uniform_fields) ||
           fail(err,
                "%s and %s cannot share a file, as only one of them has moves; write to a folder",
                input_title(first).text, input_title(input).text);
}

/* ".bin" and "plain" mean one format for shogi and another for chess. */
static const struct format *choose_format(const struct plan *plan, const struct job *job,
                                          const struct family *family)
{
    if (plan->kind == TO_SHARDS)
        return family->shards->format;
    if (!plan->format || plan->format->family == family)
        return plan->format;
    const struct format *to = job->options->to;
    const bool is_extension =
        to && strcmp(to->name, to->extensions[0] ? to->extensions[0] + 1 : "") == 0;
    const struct format *same_extension =
        !to || is_extension ? format_in_family(family, to ? to->extensions[0] : job->output) : NULL;
    return same_extension ? same_extension : plan->format;
}

/* Some names, such as X.gz and X.tar, mean a format only once the input's family is known. */
static bool choose_target(struct plan *plan, const struct job *job, const struct family *family,
                          struct error *err)
{
    const struct format *to = job->options->to;
    const struct format *own =
        family->convert->target_for && plan->kind == TO_FILE && (!to || to->family == family)
            ? family->convert->target_for(job->output)
            : NULL;
    plan->format = own ? own : choose_format(plan, job, family);
    return plan->format || job->command == COMMAND_CLEAN || plan->kind != TO_FILE ||
           refuse_extension(job->output, err);
}

/* A mirror keeps each record in its own input's file, so only a single file can be shuffled. */
static bool can_shuffle(const struct plan *plan, const struct job *job, const struct input *first,
                        const struct input *input, struct error *err)
{
    return !job->options->whole.shuffles || !plan_mirrors_inputs(plan) ||
           (input == first && !input->bundle && !input->is_shards) ||
           fail(err,
                "%s: --shuffle cannot mix records among the files of a folder; write one file, or "
                "convert to shards",
                job->output);
}

/* Adds the fields that --dedupe=average and --fit-scores fill, which only shards have. */
static bool add_target_fields(const struct plan *plan, const struct job *job,
                              const struct input *input, field_set *fields, struct error *err)
{
    const struct dataset_options *options = &job->options->whole;
    const char *option = options->averages ? "--dedupe=average" : "--fit-scores";
    const struct position_ops *positions = input->format->family->positions;
    const struct target_ops *targets = positions ? positions->targets : NULL;
    if (!options->averages && !options->fits_scores)
        return true;
    if (!targets)
        return fail(err, "%s applies to shogi data, and %s is %s", option, input_title(input).text,
                    input->format->name);
    *fields |= targets->value_fields | (options->averages ? targets->policy_fields : 0);
    return plan->kind == TO_SHARDS ||
           fail(err, "%s makes fractional targets, which only shards can hold; convert to a folder",
                option);
}

/* Inputs that all have the target's format are copied, unless an option asks for more. */
static bool choose_export(struct plan *plan, const struct job *job, const struct input_list *inputs,
                          struct error *err)
{
    const struct sv_options *options = job->options;
    const struct array_options *arrays = &options->arrays;
    const struct format *export =
        plan->format && plan->format->write ? plan->format->write->export : NULL;
    bool exports = arrays->resize.height || options->shard_size || options->shard_records ||
                   (plan->kind == TO_MIRROR && options->whole.shuffles);
    for (size_t i = 0; i < input_count(inputs); i++) {
        const struct format *format = input_at(inputs, i)->format;
        /* Self-play formats have tars of their own. */
        export = format && format->family != &array_family ? NULL : export;
        exports |= format && format != plan->format;
    }
    plan->format = export && exports ? export : plan->format;
    if (arrays->fits_short_side &&
        (!plan_exports(plan) || arrays->resize.height != arrays->resize.width))
        return fail(err, "--fit short needs one size, as in --resize 256, and --to parquet or --to "
                         "webdataset, whose images may differ in shape");
    if (!plan_exports(plan))
        return true;
    if (arrays->has_dtype || arrays->normalize || arrays->layout)
        return fail(err, "--%s applies to raw pixels in shards, and %s keeps images encoded",
                    first_conversion_option(arrays), export->name);
    return !(options->skips_existing || job_is_part(job)) ||
           fail(err,
                "--%s cannot number the files of --to %s; convert each part to a folder of its own",
                options->skips_existing ? "skip-existing" : "part", export->name);
}

bool plan_complete(struct plan *plan, const struct job *job, const struct input_list *inputs,
                   struct error *err)
{
    const struct input *first = NULL;
    field_set fields = 0;
    if (!choose_export(plan, job, inputs, err))
        return false;
    for (size_t i = 0; i < input_count(inputs); i++) {
        const struct input *input = input_at(inputs, i);
        if (!input->format)
            continue;
        first = first ? first : input;

        if (!choose_target(plan, job, first->format->family, err) ||
            !check_fits_plan(plan, job, first, input, err) ||
            !can_shuffle(plan, job, first, input, err) ||
            !add_target_fields(plan, job, input, &fields, err))
            return false;
        fields |= input->fields;
        if (input->format->record_size)
            plan->expected_records += input->size / input->format->record_size;
    }
    if (plan_mirrors_inputs(plan))
        return names_are_distinct(plan, job, inputs, err);
    if (plan->kind == TO_SHARDS && first && first->format->family->shards->tensors)
        plan->schema = shard_schema(first->format->family, fields);
    return !plan->schema.tensors.failed || fail_memory(err);
}

struct encoding plan_encoding(const struct plan *plan, const struct input *input)
{
    const struct format *target = plan->format ? plan->format : input->format;
    const bool is_unpacked =
        plan->kind == TO_MIRROR && input->is_shards && target->family->convert->target_for;
    const struct codec *codec = plan->kind == TO_MIRROR ? codec_of_name(input->name) : plan->codec;
    return (struct encoding){
        .target = is_unpacked ? target->family->convert->target_for(NULL) : target,
        .codec = codec && codec->compress ? codec : NULL,
        .schema = plan->schema.family ? &plan->schema : NULL,
    };
}

char *plan_mirror_name(const struct plan *plan, const struct input *input)
{
    if (input->bundle)
        return strdup(input->bundle_root);
    if (!plan->format || !plan->format->family->convert->converts_between_formats ||
        !plan->format->extensions[0])
        return strdup(input->name);
    const struct codec *codec = codec_of_name(input->name);
    return text_printf("%.*s%s%s", (int)file_name_stem(input->name), input->name,
                       plan->format->extensions[0], codec ? codec->extension : "");
}
