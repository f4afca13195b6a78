#include <jansson.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/files.h"
#include "include/shardvet.h"
#include "tests/unit/suites.h"

static char folder[32];
static char *output;
static char *rules; /* 7 good records and 26 bad, by rules.tsv. */

static void set_up(void)
{
    snprintf(folder, sizeof folder, "/tmp/shardvet-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    output = path_join(folder, "out.psv");
    rules = test_data_path("rules.hcpe");
}

static void tear_down(void)
{
    unlink(output);
    ck_assert_int_eq(rmdir(folder), 0);
    free(output);
    free(rules);
}

static const char *const *inputs(void)
{
    return (const char *const *)&rules;
}

static void assert_report(sv_report *report, sv_status status, const char *text)
{
    ck_assert_int_eq(sv_report_status(report), status);
    ck_assert_msg(strstr(sv_report_text(report, 0), text), "%s", sv_report_text(report, 0));
    ck_assert_ptr_null(strchr(sv_report_text(report, 0), '\033'));
    ck_assert_ptr_nonnull(strstr(sv_report_json(report), "\"schema\": 1"));
    sv_report_free(report);
}

START_TEST(arrays_in_memory_are_checked_and_guarded)
{
    float x[] = {1, 2, 3, 4, 5, 6};
    int32_t y[] = {0, 2, 1};
    const sv_array arrays[] = {
        {"x", "F32", 2, (const int64_t[]){3, 2}, (const int64_t[]){4, 12}, x, 0},
        {"y", "int32", 1, (const int64_t[]){3}, NULL, y, 0}};
    sv_options *options = sv_options_new();
    sv_options_set(options, "classes", "3");
    sv_guard *guard = sv_guard_new(options);
    sv_report *report;
    for (int i = 0; i < 2; i++) {
        ck_assert_int_eq(sv_guard_check(guard, arrays, 2, &report), SV_PASS);
        ck_assert_ptr_null(report);
    }
    x[4] = NAN;
    assert_report(sv_check_arrays(arrays, 2, options), SV_FAIL, "record 1: error[non-finite]");
    ck_assert_int_eq(sv_guard_check(guard, arrays, 2, &report), SV_FAIL);
    assert_report(report, SV_FAIL, "record 1: error[non-finite]");
    ck_assert_int_eq(sv_guard_check(guard, arrays, 1, &report), SV_FAIL);
    assert_report(report, SV_FAIL, "\"y\" is missing");
    assert_report(sv_check_arrays(NULL, 0, NULL), SV_ERROR, "no arrays");
    assert_report(sv_check_arrays(&(sv_array){.dtype = "F33"}, 1, NULL), SV_ERROR, "dtype F33");
    assert_report(sv_check_arrays(&(sv_array){.dtype = "F32"}, 1, NULL), SV_ERROR, "has no data");
    sv_guard_free(guard);
    sv_options_free(options);
}
END_TEST

START_TEST(check_needs_no_options)
{
    sv_report *report = sv_check(inputs(), 1, NULL);
    ck_assert_int_eq(sv_report_count(report, "records"), 33);
    ck_assert_int_eq(sv_report_count(report, "bad"), 26);
    ck_assert_int_eq(sv_report_count(report, "verdict"), -1);
    ck_assert_ptr_nonnull(strchr(sv_report_text(report, 1), '\033'));
    assert_report(report, SV_FAIL, "26 of 33");
}
END_TEST

START_TEST(every_command_is_there)
{
    sv_options *options = sv_options_new();
    ck_assert_int_eq(sv_options_set(options, "max-bad", "26"), SV_PASS);
    ck_assert_int_eq(sv_options_set(options, "force", NULL), SV_PASS);
    assert_report(sv_convert(inputs(), 1, output, options), SV_PASS, "wrote 7 of 33");
    assert_report(sv_check((const char *const *)&output, 1, options), SV_PASS, "as psv");
    assert_report(sv_clean(inputs(), 1, output, options), SV_ERROR,
                  "clean keeps the input's format");
    assert_report(sv_show(rules, 21, options), SV_PASS, "uchifuzume");
    assert_report(sv_explain("nifu"), SV_PASS, "two unpromoted pawns");
    assert_report(sv_formats(), SV_PASS, "hcpe");
    sv_options_free(options);
}
END_TEST

START_TEST(a_bad_option_cannot_go_unnoticed)
{
    sv_options *options = sv_options_new();
    ck_assert_ptr_null(sv_options_error(options));
    ck_assert_int_eq(sv_options_set(options, "deny", "nifuu"), SV_ERROR);
    ck_assert_int_eq(sv_options_set(options, "threads", "1"), SV_PASS);
    ck_assert_ptr_nonnull(strstr(sv_options_error(options), "nifuu"));
    assert_report(sv_check(inputs(), 1, options), SV_ERROR, "nifuu");
    sv_options_free(options);
}
END_TEST

START_TEST(null_arguments_are_errors)
{
    assert_report(sv_check(NULL, 0, NULL), SV_ERROR, "no input");
    assert_report(sv_show(NULL, 0, NULL), SV_ERROR, "no input");
    assert_report(sv_clean(inputs(), 1, NULL, NULL), SV_ERROR, "no output");
    assert_report(NULL, SV_ERROR, "out of memory");
    ck_assert_int_eq(sv_options_set(NULL, "force", NULL), SV_ERROR);
}
END_TEST

static int cancel_at_the_end(void *caller, uint64_t records, uint64_t bytes, uint64_t total_bytes)
{
    ck_assert(pthread_equal(pthread_self(), *(pthread_t *)caller));
    return records == 33 && bytes == total_bytes;
}

START_TEST(a_cancelled_job_leaves_nothing)
{
    pthread_t caller = pthread_self();
    sv_options *options = sv_options_new();
    sv_options_set(options, "max-bad", "100%");
    sv_options_on_progress(options, cancel_at_the_end, &caller);
    assert_report(sv_convert(inputs(), 1, output, options), SV_ERROR, "interrupted");
    ck_assert_int_ne(access(output, F_OK), 0);
    sv_options_free(options);
}
END_TEST

static void *check_rules(void *options)
{
    return sv_check(inputs(), 1, options);
}

START_TEST(threads_share_options)
{
    pthread_t threads[8];
    sv_options *options = sv_options_new();
    sv_options_set(options, "exclude", "*.psv");
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, check_rules, options), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *report;
        pthread_join(threads[i], &report);
        assert_report(report, SV_FAIL, "26 of 33");
    }
    sv_options_free(options);
}
END_TEST

static int run_another_job_without_descriptors(void *failures, uint64_t records, uint64_t bytes,
                                               uint64_t total_bytes)
{
    (void)records;
    struct rlimit limit;
    pthread_t thread;
    void *report;
    if (bytes < total_bytes || total_bytes == 0)
        return 0;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    pthread_create(&thread, NULL, check_rules, NULL);
    pthread_join(thread, &report);
    setrlimit(RLIMIT_NOFILE, &limit);
    *(int *)failures += sv_report_status(report) == SV_ERROR;
    sv_report_free(report);
    return 0;
}

START_TEST(one_jobs_shortage_is_its_own)
{
    int failures = 0;
    sv_options *options = sv_options_new();
    sv_options_on_progress(options, run_another_job_without_descriptors, &failures);
    assert_report(sv_check(inputs(), 1, options), SV_FAIL, "26 of 33");
    ck_assert_int_gt(failures, 0);
    sv_options_free(options);
}
END_TEST

START_TEST(the_hosts_json_allocator_is_left_alone)
{
    json_malloc_t before, after;
    json_get_alloc_funcs(&before, NULL);
    assert_report(sv_check(inputs(), 1, NULL), SV_FAIL, "26 of 33");
    json_get_alloc_funcs(&after, NULL);
    ck_assert(before == after);
}
END_TEST

void add_api_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, check_needs_no_options);
    tcase_add_test(tests, arrays_in_memory_are_checked_and_guarded);
    tcase_add_test(tests, every_command_is_there);
    tcase_add_test(tests, a_bad_option_cannot_go_unnoticed);
    tcase_add_test(tests, null_arguments_are_errors);
    tcase_add_test(tests, a_cancelled_job_leaves_nothing);
    tcase_add_test(tests, threads_share_options);
    tcase_add_test(tests, one_jobs_shortage_is_its_own);
    tcase_add_test(tests, the_hosts_json_allocator_is_left_alone);
}
