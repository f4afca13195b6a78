#include "src/commands/part.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "formats/shards/manifest.h"
#include "src/commands/fingerprint.h"
#include "src/results/journal.h"

#define MAX_PART GIB

enum {
    PART_VERSION = 2,
};

static const char *const command_names[] = {"check", "clean", "convert"};
static const char *const purpose_names[] = {"check", "copy", "shards"};

static const struct coding as_command = ENUM_OF(command_names);
static const struct coding as_purpose = ENUM_OF(purpose_names);
static const struct coding as_strings = ITEMS_OF(char *, &as_text, UINT64_MAX);

static const struct state_member state_members[] = {
    MEMBER("command", struct part_state, command, &as_command),
    MEMBER("purpose", struct part_state, purpose, &as_purpose),
    MEMBER("arguments", struct part_state, arguments, &as_strings),
    MEMBER("all_inputs", struct part_state, all_inputs, &as_count),
    MEMBER("left_out", struct part_state, left_out, &as_count),
    MEMBER("description", struct part_state, description, &as_description),
    MEMBER("remarks", struct part_state, notices, &as_notices),
    MEMBER("class_names", struct part_state, class_names, &as_strings),
    MEMBER("classes_are_named_by_option", struct part_state, classes_are_named_by_option, &as_flag),
    MEMBER("census", struct part_state, prescan, &as_totals),
    MEMBER("first_input", struct part_state, first_input, &as_count),
    MEMBER("judged", struct part_state, checked, &as_totals),
};
static const struct coding as_state = STRUCT_OF(state_members);

static json_t *save_state(const struct run *run)
{
    const struct job *job = &run->job;
    const struct partition *partition = &run->inputs.partition;
    struct part_state state = {
        .command = job->command == COMMAND_CHECK   ? PART_CHECKS
                   : job->command == COMMAND_CLEAN ? PART_CLEANS
                                                   : PART_CONVERTS,
        .purpose = job->dataset.purpose,
        .arguments = {.data = (uint8_t *)job->arguments,
                      .size = job->argument_count * sizeof(char *)},
        .all_inputs = partition->all_inputs,
        .left_out = run->inputs.left_out,
        .description = run->inputs.description,
        .notices = run->inputs.notices,
        .class_names =
            partition->prescan_names_classes ? (struct buffer){0} : job->dataset.class_names,
        .classes_are_named_by_option = job->dataset.classes_are_named_by_option,
        .first_input = partition->first_input};
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        state.prescan[i] = partition->prescan[i];
        state.checked[i] = run->run_result.journal.checked[i];
    }
    return state_save(&as_state, &state);
}

static json_t *list_or_none(json_t *list)
{
    return list ? json_incref(list) : json_array();
}

static bool write_part_file(const struct staging *staging, json_t *part, struct error *err)
{
    struct buffer text = {0};
    print_json_document(&text, part);
    char *path = text.failed ? NULL : path_join(staging->payload, PART_FILE_NAME);
    const bool is_written =
        (path || fail_memory(err)) &&
        (text.size <= MAX_PART ||
         fail(err, "%s: " PART_FILE_NAME " would be over 1 GiB; use more parts", staging->name)) &&
        (write_new_file(path, &text) || fail_errno(err, "%s: cannot write", staging->name));
    free(path);
    buffer_free(&text);
    return is_written;
}

bool part_finish(struct run *run, struct error *err)
{
    const struct sv_options *options = run->job.options;
    struct journal *journal = &run->run_result.journal;
    struct destination *destination = &run->outputs.destination;
    if (!job_is_part(&run->job))
        return true;
    journal->part = json_pack(
        "{ss si so so sO so so so so}", "generator", SHARD_GENERATOR, "version", PART_VERSION,
        "index", json_from_count(options->part_index), "count",
        json_from_count(options->part_count), "fingerprint", run->inputs.partition.fingerprint,
        "options", options_to_json(options, true), "state", save_state(run), "policies",
        list_or_none(journal->policies), "entries", list_or_none(journal->entries));
    json_put(&journal->part, "xxh3", sum_of_json(journal->part));
    if (!journal->part)
        return fail_memory(err);
    if (!run->outputs.has_destination)
        return true;
    if (destination->plan.kind == TO_SHARDS)
        return write_part_file(destination->stagings, journal->part, err);
    /* A part with no good record still writes its file, so that it does not seem to be missing. */
    struct side_files *side = destination->files.sides;
    struct sink *sink = &side->sink.base;
    return destination->plan.kind != TO_FILE || side->current || sink->begin(sink, "", false, err);
}

static bool unpack(struct part *part, json_t *saved, struct error *problem)
{
    if (json_integer_value(json_object_get(saved, "version")) > PART_VERSION)
        return fail(problem, "needs a newer shardvet");
    part->sum = json_incref(json_object_get(saved, "xxh3"));
    json_object_del(saved, "xxh3");
    json_t *sum = sum_of_json(saved);
    const bool is_whole = json_equal(sum, part->sum);
    json_decref(sum);
    if (!is_whole)
        return fail(problem, "is damaged: it fails its checksum; run that part again");

    json_int_t index = 0;
    json_int_t count = 0;
    json_t *state;
    const bool is_sound =
        json_unpack(saved, "{sI sI so so so so so}", "index", &index, "count", &count,
                    "fingerprint", &part->fingerprint, "options", &part->options, "state", &state,
                    "policies", &part->policies, "entries", &part->entries) == 0 &&
        index >= 0 && index < count && count <= MAX_PARTS &&
        state_load(&as_state, &part->state, state) && strings_count(&part->state.arguments) > 0;
    part->index = (uint64_t)index;
    part->count = (uint64_t)count;
    return is_sound || fail(problem, "holds what this shardvet does not know");
}

static bool read_document(const char *path, struct part *part, struct error *problem)
{
    if (!read_json_file(path, MAX_PART, &part->document, problem))
        return false;
    json_t *report = part->document;
    json_t *saved =
        json_object_get(report, "fingerprint") ? report : json_object_get(report, "part");
    const char *message = json_string_value(json_object_get(report, "message"));
    if (message)
        return fail(problem, "is the report of a job that could not be done (%.500s)", message);
    return json_object_get(saved, "fingerprint")
               ? unpack(part, saved, problem)
               : fail(problem, "is not the report of a part, which --part I/N --json prints");
}

bool part_read(const char *path, struct part *part, struct error *err)
{
    struct stat status;
    struct error problem;
    if (stat(path, &status) != 0)
        return fail_errno(err, "%s", path);
    part->is_folder = S_ISDIR(status.st_mode);
    if (S_ISREG(status.st_mode) && status.st_size == 0)
        return fail(err, "%s is empty, so its job has not finished", path);
    if (part->is_folder && is_staging_folder(path))
        return fail(err, "%s is unfinished: its job is still running, or was killed", path);
    char *file = part->is_folder ? path_join(path, PART_FILE_NAME) : strdup(path);
    const bool is_read =
        (file || fail_memory(err)) &&
        (access(file, F_OK) == 0 || errno != ENOENT ||
         fail(err, "%s has no " PART_FILE_NAME ", so it is not the shard folder of a part",
              path)) &&
        (read_document(file, part, &problem) || fail(err, "%s %s", file, problem.message));
    free(file);
    return is_read;
}

void part_free(struct part *part)
{
    json_decref(part->document);
    json_decref(part->sum);
    strings_free(&part->state.arguments);
    strings_free(&part->state.class_names);
    description_free(&part->state.description);
    notices_free(&part->state.notices);
    totals_free(part->state.prescan);
    totals_free(part->state.checked);
    *part = (struct part){0};
}
