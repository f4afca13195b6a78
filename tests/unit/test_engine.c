#include "src/output/encoder.h"
#include "src/pipeline/check_batch.h"
#include "src/pipeline/device.h"
#include "tests/unit/suites.h"

START_TEST(the_gpu_pays_only_for_long_kernel_bound_jobs)
{
    ck_assert(gpu_would_save_time(0.02, 0.004, 0.7)); /* Five seconds, mostly in the kernel. */
    ck_assert(!gpu_would_save_time(0.02, 0.05, 0.7)); /* Done by the time that CUDA has started. */
    ck_assert(!gpu_would_save_time(0.02, 0.004, 0.02)); /* Waiting for the disk, or for gzip. */
    ck_assert(!gpu_would_save_time(10, 0.99, 0.9));     /* Nearly over. */
    ck_assert(!gpu_would_save_time(0.1, 0, 0.9));       /* A pipe that has only just begun. */
    ck_assert(gpu_would_save_time(2, 0, 0.9));
}
END_TEST

START_TEST(the_first_reason_to_stop_stands)
{
    struct job job = {0};
    job_stop(&job, &(struct error){"disk full"});
    job_stop(&job, &(struct error){"cancelled"});
    ck_assert_str_eq(job.error.message, "disk full");
}
END_TEST

/* A format of words of any length, where one that starts with a capital is bad. */
static void check_words(const struct check_request *request)
{
    for (size_t i = 0; i < request->records.count; i++)
        request->faults[i] = *record_at(&request->records, i) < 'a';
}

static void copy_words(const struct conversion *conversion, struct buffer *out)
{
    selection_copy(&conversion->selection, out);
}

static void describe_word(const struct format *format, const struct records *records, size_t index,
                          fault_set fault, struct buffer *out)
{
    (void)format, (void)fault;
    buffer_append(out, record_at(records, index), records_size(records, index, 1));
}

START_TEST(records_may_vary_in_size)
{
    const struct family family = {.faults = {.rules = (const enum rule[]){RULE_NIFU}, .count = 1},
                                  .stats = &(const struct stats_ops){.size = 1},
                                  .shards = &(const struct shard_ops){0},
                                  .convert = &(const struct convert_ops){.convert = copy_words}};
    const struct format words = {
        .family = &family,
        .records = &(const struct record_ops){.check = check_words, .describe = describe_word},
        .write = &(const struct write_ops){0}};
    const struct sv_options options = {0};
    const struct input_result input_result = {
        .input = &(struct input){.path = "words", .format = &words},
        .target = &words,
        .policy = policy_for(&options.rules, &words, NULL, &words, false)};
    uint8_t bytes[] = "aBADlongerXYz";
    const struct batch batch = {.bytes = bytes,
                                .count = 5,
                                .starts = (const uint32_t[]){0, 1, 4, 10, 12, 13},
                                .offset = 100};
    struct batch_checker batch_checker = {.wants_rejects = true};
    struct batch_result batch_result = {0};
    struct encoder encoder = {0};

    ck_assert(check_batch(&batch_checker, &options, &input_result, &input_result.results, &batch,
                          &batch_result));
    const struct selection selection = {batch_records(&batch, &words),
                                        BUFFER_ITEMS(&batch_checker.faults, fault_set),
                                        input_result.policy.dropped, .end = batch.count};
    ck_assert(encode_records(&encoder, &(struct conversion){&words, &words, .selection = selection},
                             NULL, &batch_result.output));
    ck_assert_str_eq(buffer_text(&batch_result.output), "alongerz");
    ck_assert_str_eq(buffer_text(&batch_result.rejects), "BADXY");
    ck_assert_uint_eq(results_finding(&batch_result.results, 1)->offset, 110);
    ck_assert_str_eq(results_finding(&batch_result.results, 1)->message, "XY");
    batch_checker_free(&batch_checker);
    batch_result_free(&batch_result);
    encoder_free(&encoder);
}
END_TEST

void add_engine_tests(TCase *tests)
{
    tcase_add_test(tests, records_may_vary_in_size);
    tcase_add_test(tests, the_gpu_pays_only_for_long_kernel_bound_jobs);
    tcase_add_test(tests, the_first_reason_to_stop_stands);
}
