#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/shortage.h"
#include "formats/shards/manifest.h"
#include "src/doctor/facts.h"
#include "src/doctor/reports.h"
#include "src/options/config.h"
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
    char *path = create_parent_folders(".", name);
    insist(path && write_new_file(path, bytes), "the harness can write", NULL);
    free(path);
}

static void vet_report(const sv_report *report)
{
    json_t *document = json_loads(sv_report_json(report), JSON_ALLOW_NUL, NULL);
    const char *text = sv_report_text(report, 0);
    insist(report && document, "the report is JSON", report);
    insist(!strchr(text, '\033') && !strchr(text, '\r'), "no text drives the terminal", report);
    insist(shortage_count() == 0, "a small input needs little memory", report);
    json_decref(document);
}

static sv_options *plain_options(const char *format, bool denies)
{
    sv_options *options = sv_options_new();
    sv_options_set(options, "threads", "1");
    sv_options_set(options, "device", "cpu");
    if (format)
        sv_options_set(options, "format", format);
    if (format && strcmp(format, "struct") == 0)
        sv_options_set(options, "struct",
                       "obs:uint8[2,1,1],legal_moves:bool[2],pi:float32[2],z:float32");
    if (denies)
        sv_options_set(options, "deny", "warnings");
    return options;
}

/* What is written has no bad record, and as many records as was said. */
static void rewrite(const char *input, const char *output, const char *to, const char *format,
                    unsigned mode)
{
    static const char *const extras[8] = {[3] = "dedupe", [4] = "stats", [6] = "shuffle"};
    sv_options *options = plain_options(format, mode % 8 == 2);
    sv_options_set(options, "max-bad", "100%");
    if (extras[mode % 8])
        sv_options_set(options, extras[mode % 8], NULL);
    if (mode % 8 == 4)
        sv_options_set(options, "html", "page.html");
    if (to)
        sv_options_set(options, "to", to);
    sv_report *report = (to ? sv_convert : sv_clean)(&input, 1, output, options);
    sv_options_free(options);
    vet_report(report);
    if (sv_report_status(report) != SV_PASS) {
        insist(access(output, F_OK) != 0, "a failure writes nothing", report);
    } else {
        options = plain_options(to ? NULL : format, mode % 8 == 2);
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
        /* The rules of self-play depend on most records, so the shards of garbage may fail. */
        const bool to_shards = (trial->mode % 8 == 1 || trial->mode % 8 == 5) &&
                               strcmp(variant->target, "struct") != 0;
        rewrite(variant->format ? input : "in", to_shards ? "shards" : output,
                to_shards ? "shards" : NULL, variant->format, trial->mode);
        return;
    }
    sv_options *options = plain_options(NULL, false);
    sv_report *report =
        sv_show(strchr(variant->name, '/') ? "in" : input, trial->mode / 8, options);
    vet_report(report);
    sv_report_free(report);
    sv_options_free(options);
}

/* The trial's file replaces one of a small dataset that is sound. */
void try_annotations(const struct trial *trial)
{
#define PICTURE "P2 10 10 99 " ROWS ROWS ROWS ROWS ROWS
#define ROWS "0 10 20 30 40 50 60 70 80 90 5 15 25 35 45 55 65 75 85 95 "
    static const char *const files[][3] = {
        {"coco", "a.pgm", PICTURE},
        {"yolo", "images/train/a.pgm", PICTURE},
        {"yolo", "labels/train/a.txt", "0 .5 .5 .2 .2"},
        {"yolo", "data.yaml", "train: images/train\nval: train.txt\nnames: [a, b]"},
        {"yolo", "images/other/b.pgm",
         "P2 10 10 98 " ROWS ROWS ROWS ROWS "1 2 3 4 5 6 7 8 9 9 90 80 70 60 50 40 30 20 10 0"},
        {"yolo", "train.txt", "./images/other/b.pgm"},
        {"voc", "JPEGImages/a.pgm", PICTURE},
        {"voc", "Annotations/a.xml",
         "<annotation><size><width>10</width><height>10</height></size><object><name>a</"
         "name><bndbox>"
         "<xmin>1</xmin><ymin>1</ymin><xmax>5</xmax><ymax>5</ymax></bndbox></object></"
         "annotation>"}};
    static const char *const targets[16] = {
        [1] = "shards", [5] = "coco", [9] = "yolo", [13] = "voc"};
    char name[64];
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        snprintf(name, sizeof name, "in/%s", files[i][1]);
        if (strcmp(files[i][0], trial->variant->target) == 0 &&
            strcmp(files[i][1], trial->variant->name) != 0)
            put_file(name,
                     &(struct buffer){.data = (uint8_t *)files[i][2], .size = strlen(files[i][2])});
    }
    if (!targets[trial->mode]) {
        try_data(trial);
        return;
    }
    snprintf(name, sizeof name, "in/%s", trial->variant->name);
    put_file(name, &trial->bytes);
    rewrite("in", "out", targets[trial->mode], NULL, 0);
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
        rewrite("in", "out", "shards", NULL, trial->mode);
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

/* The lines are a framework's answers, its last words and the driver's banner. */
void try_answers(const struct trial *trial)
{
    static const int capabilities[] = {35, 75, 90, 120};
    struct facts *facts = calloc(1, sizeof *facts);
    char *text =
        strndup(trial->bytes.size ? (const char *)trial->bytes.data : "", trial->bytes.size);
    insist(facts && text, "the harness has memory", NULL);
    struct framework_facts *framework = &facts->python.frameworks[trial->mode % FRAMEWORK_COUNT];
    facts->python.path = "python3";
    facts->setup.driver_version = 12040;
    facts->gpu_count = 1;
    facts->gpus[0].model.capability = capabilities[trial->mode / FRAMEWORK_COUNT];
    framework->child.ending = trial->bytes.size % CHILD_NOT_STARTED;
    snprintf(framework->child.stderr_tail, sizeof framework->child.stderr_tail, "%s", text);
    put_file("banner", &trial->bytes);
    driver_read_release(facts, "banner");
    for (char *rest = text; rest;)
        take_answer(&facts->python, framework, strsep(&rest, "\n"));
    sv_report *report = report_facts(facts);
    vet_report(report);
    sv_report_free(report);
    free(text);
    free(facts);
}

static int cancel_once_begun(void *context, uint64_t records, uint64_t bytes, uint64_t total)
{
    (void)context, (void)bytes, (void)total;
    return records > 0;
}

/* Every four bytes of the input give a place in a file, and a byte for it or a cut. */
static void spoil(const char *path, const uint8_t *edit, bool seals)
{
    struct buffer bytes = {0};
    if (read_file_head(path, MIB, &bytes) && bytes.size > 0) {
        const size_t place = bytes.size - 1 - load_le16(edit) % bytes.size;
        bytes.data[place] = edit[2];
        bytes.size = edit[3] >> 4 == 15 ? place : bytes.size;
        if (seals)
            seal_resume_log(&bytes);
        unlink(path);
        put_file(path, &bytes);
    }
    buffer_free(&bytes);
}

/* A resume log with forged checksums may mislead the run, and still must not crash it. */
void try_resume(const struct trial *trial)
{
    char input[512];
    char shard[128];
    snprintf(input, sizeof input, STORED "%s", trial->variant->name);
    const char *const inputs[] = {input, input, input};
    const bool forges = trial->mode % 2;
    sv_options *options = plain_options(NULL, false);
    sv_options_set(options, "resume", NULL);
    sv_options_set(options, "shard-records", "4");
    sv_options_on_progress(options, cancel_once_begun, NULL);
    sv_report_free(sv_convert(inputs, COUNT_OF(inputs), "out", options));
    insist(access("out.partial/resume/trail", F_OK) == 0, "a cancelled run leaves a resume log",
           NULL);
    for (size_t at = 0; at + 4 <= min_u64(trial->bytes.size, 64); at += 4) {
        const uint8_t *edit = trial->bytes.data + at;
        snprintf(shard, sizeof shard, "out.partial/new/shard-%05d.safetensors", edit[3] % 4);
        spoil(edit[3] & 8 ? shard : "out.partial/resume/trail", edit, forges && !(edit[3] & 8));
    }
    sv_options_on_progress(options, NULL, NULL);
    sv_report *report = sv_convert(inputs, COUNT_OF(inputs), "out", options);
    vet_report(report);
    if (!forges) {
        sv_report *again = sv_check((const char *[]){"out"}, 1, NULL);
        insist(sv_report_status(report) == SV_PASS, "damage costs only time", report);
        insist(sv_report_status(again) == SV_PASS &&
                   sv_report_count(again, "records") == sv_report_count(report, "records"),
               "what is resumed is whole", again);
        sv_report_free(again);
    }
    sv_report_free(report);
    sv_options_free(options);
}
