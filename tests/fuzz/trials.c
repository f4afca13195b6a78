#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/shortage.h"
#include "formats/shards/manifest.h"
#include "src/config/config.h"
#include "tests/fuzz/fuzz.h"

#define STORED TEST_DATA "/version-1/"

static void insist(bool holds, const char *promise, const sv_report *report)
{
    if (holds)
        return;
    fprintf(stderr, "BROKEN PROMISE: %s\n%s", promise, report ? sv_report_text(report, 0) : "");
    abort();
}

static void put_file(const char *name, const struct buffer *bytes)
{
    char *path = make_way(".", name);
    insist(path && write_new_file(path, bytes), "the harness can write", NULL);
    free(path);
}

static void vet_report(const sv_report *report)
{
    json_t *document = json_loads(sv_report_json(report), JSON_ALLOW_NUL, NULL);
    const char *text = sv_report_text(report, 0);
    insist(report && document, "the report is JSON", report);
    insist(!strchr(text, '\033') && !strchr(text, '\r'), "no text drives the terminal", report);
    insist(shortage_mark() == 0, "a small input needs little memory", report);
    json_decref(document);
}

static sv_options *plain_options(const char *format, bool denies)
{
    sv_options *options = sv_options_new();
    sv_options_set(options, "threads", "1");
    sv_options_set(options, "device", "cpu");
    if (format)
        sv_options_set(options, "format", format);
    if (denies)
        sv_options_set(options, "deny", "warnings");
    return options;
}

/* What is written has no bad record, and as many records as was said. */
static void rewrite(const char *input, const char *output, bool to_shards, const char *format,
                    unsigned mode)
{
    static const char *const extras[8] = {[3] = "dedupe", [4] = "stats", [6] = "shuffle"};
    sv_options *options = plain_options(format, mode % 8 == 2);
    sv_options_set(options, "max-bad", "100%");
    if (extras[mode % 8])
        sv_options_set(options, extras[mode % 8], NULL);
    if (mode % 8 == 4)
        sv_options_set(options, "html", "page.html");
    sv_report *report = (to_shards ? sv_convert : sv_clean)(&input, 1, output, options);
    sv_options_free(options);
    vet_report(report);
    if (sv_report_status(report) != SV_PASS) {
        insist(access(output, F_OK) != 0, "a failure writes nothing", report);
    } else {
        options = plain_options(to_shards ? NULL : format, mode % 8 == 2);
        sv_report *again = sv_check(&output, 1, options);
        insist(sv_report_status(again) == SV_PASS, "what is written passes", again);
        /* hcpe3 keeps the move of a dropped ply, to go on with its game. */
        const int64_t surplus =
            sv_report_count(again, "records") - sv_report_count(report, "written");
        insist(surplus == 0 || (surplus > 0 && strstr(output, ".hcpe3")),
               "what is written is all there", again);
        sv_report_free(again);
        sv_options_free(options);
    }
    sv_report_free(report);
}

void try_data(const struct trial *trial)
{
    const struct variant *variant = trial->variant;
    char input[64];
    char output[64];
    snprintf(input, sizeof input, "in/%s", variant->name);
    snprintf(output, sizeof output, "%s", variant->format ? variant->name : "out/");
    put_file(input, &trial->bytes);
    if (trial->mode % 8 != 7) {
        const bool to_shards = trial->mode % 8 == 1 || trial->mode % 8 == 5;
        rewrite(variant->format ? input : "in", to_shards ? "shards" : output, to_shards,
                variant->format, trial->mode);
        return;
    }
    sv_options *options = plain_options(NULL, false);
    sv_report *report =
        sv_show(strchr(variant->name, '/') ? "in" : input, trial->mode / 8, options);
    vet_report(report);
    sv_report_free(report);
    sv_options_free(options);
}

static void load(const char *folder, bool has_features)
{
    sv_options *options = plain_options(NULL, false);
    sv_options_set(options, "shuffle", NULL);
    if (has_features)
        sv_options_set(options, "features", "dlshogi");
    sv_loader *loader = sv_loader_open(folder, 2, options);
    sv_batch *batch;
    sv_loader_start(loader, 0);
    while (!sv_loader_error(loader) && sv_loader_next(loader, &batch) == SV_PASS && batch)
        sv_batch_release(batch);
    sv_loader_close(loader);
    sv_options_free(options);
}

void try_manifest(const struct trial *trial)
{
    char shard[512];
    snprintf(shard, sizeof shard, STORED "%s/shard-00000.safetensors", trial->variant->name);
    put_file("in/" MANIFEST_NAME, &trial->bytes);
    insist(symlink(shard, "in/shard-00000.safetensors") == 0, "the harness can link", NULL);
    if (trial->mode % 8 == 7)
        load("in", trial->mode > 8);
    else
        rewrite("in", "out", true, NULL, trial->mode);
}

void try_baseline(const struct trial *trial)
{
    char input[512];
    snprintf(input, sizeof input, STORED "%s", trial->variant->name);
    put_file("baseline.json", &trial->bytes);
    sv_options *options = plain_options(NULL, false);
    sv_options_set(options, "baseline", "baseline.json");
    sv_options_set(options, trial->mode % 2 ? "html" : "junit", "report");
    sv_report *report = sv_check((const char *[]){input}, 1, options);
    vet_report(report);
    sv_report_free(report);
    sv_options_free(options);
}

void try_part(const struct trial *trial)
{
    put_file("part.json", &trial->bytes);
    sv_options *options = plain_options(NULL, false);
    sv_options_set(options, trial->mode % 2 ? "html" : "junit", "report");
    sv_report *report = sv_merge((const char *[]){"part.json"}, 1, NULL, options);
    vet_report(report);
    sv_report_free(report);
    sv_options_free(options);
}

/* No job is run, as the file could tell it to write anywhere. Every option's parser is reached. */
void try_config(const struct trial *trial)
{
    sv_options *options = plain_options(NULL, trial->mode % 2);
    sv_options *made;
    put_file("a.ini", &trial->bytes);
    const bool is_taken = sv_options_set(options, "config", "a.ini") == SV_PASS;
    insist(is_taken == !sv_options_error(options), "a refusal has a reason", NULL);
    json_decref(options_to_json(config_apply(options, 1U << trial->mode % 4, &made), false));
    sv_options_free(made);
    sv_options_free(options);
}
