#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "include/shardvet.h"
#include "src/baseline/drift.h"
#include "tests/unit/suites.h"

/* A stored report, as if it had so many records and duplicates. `dedupe` is taken. */
static json_t *edited_report(int records, int errors, int warnings, json_t *dedupe)
{
    char *path = test_data_path("version-1/arrays-report.json");
    json_t *report = json_load_file(path, 0, NULL);
    free(path);
    ck_assert_ptr_nonnull(report);
    json_object_update_new(report, json_pack("{si s{s{si si}} s{s{so*}}}", "records", records,
                                             "rules", "duplicate", "errors", errors, "warnings",
                                             warnings, "run", "options", "dedupe", dedupe));
    return report;
}

static json_t *with_duplicates(int records, int duplicates)
{
    return edited_report(records, 0, duplicates, json_true());
}

/* Takes the reports. `note` is part of the last note, or NULL. */
static void expect_duplicates(json_t *report, json_t *baseline, const char *message,
                              const char *note)
{
    struct drift drift = {0};
    drift_measure(&drift, report, baseline, &(struct thresholds){0});
    ck_assert_str_eq(buffer_text(&drift.messages[MEASURE_DUPLICATES]), message);
    if (note)
        ck_assert_ptr_nonnull(
            strstr(strings_get(&drift.notes, strings_count(&drift.notes) - 1), note));
    drift_free(&drift);
    json_decref(report);
    json_decref(baseline);
}

START_TEST(a_rise_in_duplicates_is_drift)
{
    expect_duplicates(edited_report(10000, 1000, 2000, json_true()), with_duplicates(10000, 100),
                      "duplicates have become more common: 30% of the records repeat an earlier "
                      "one, and 1% in the baseline",
                      NULL);
    expect_duplicates(with_duplicates(100000, 50000), with_duplicates(10000, 100),
                      "duplicates have become more common: 50% of the records repeat an earlier "
                      "one, and 1% in the baseline",
                      NULL);
}
END_TEST

START_TEST(duplicates_may_fall_or_grow_with_the_sample)
{
    expect_duplicates(with_duplicates(10000, 100), with_duplicates(10000, 3000), "", NULL);
    expect_duplicates(with_duplicates(10000, 400), with_duplicates(10000, 100), "", NULL);
    expect_duplicates(with_duplicates(20, 3), with_duplicates(20, 0), "", NULL);
    /* n draws from m = 500,000 values leave m (1 - exp(-n / m)) distinct ones. */
    expect_duplicates(with_duplicates(500000, 183940), with_duplicates(10000, 99), "", NULL);
}
END_TEST

START_TEST(duplicates_need_the_same_dedupe_in_both_runs)
{
    expect_duplicates(with_duplicates(10000, 5000), edited_report(10000, 0, 0, NULL), "",
                      "only this run has --dedupe");
    expect_duplicates(edited_report(10000, 0, 0, NULL), with_duplicates(10000, 0), "",
                      "only the baseline has --dedupe");
    expect_duplicates(edited_report(10000, 0, 5000, json_string("input")),
                      with_duplicates(10000, 0), "", "differ in what --dedupe compares");
}
END_TEST

static sv_status check_games(const sv_options *options)
{
    char *path = test_data_path("games.psv");
    sv_report *report = sv_check(&(const char *){path}, 1, options);
    const sv_status status = sv_report_status(report);
    sv_report_free(report);
    free(path);
    return status;
}

START_TEST(the_library_takes_a_config_file)
{
    static const char text[] =
        "json = true\n[check]\nmin-records = 1000000\n[clean]\nmin-records = 1\n";
    char path[] = P_tmpdir "/shardvet-config-XXXXXX";
    const int fd = mkstemp(path);
    ck_assert(write_all(fd, text, strlen(text)));
    close(fd);
    sv_options *alone = sv_options_new();
    sv_options *overridden = sv_options_new();
    sv_options_set(alone, "config", path);
    sv_options_set(overridden, "min-records", "10");
    sv_options_set(overridden, "config", path);
    unlink(path);

    ck_assert_int_eq(check_games(alone), SV_FAIL);
    ck_assert_int_eq(check_games(overridden), SV_PASS);
    ck_assert_int_eq(sv_options_set(alone, "config", path), SV_ERROR);
    ck_assert_int_eq(check_games(alone), SV_ERROR);
    sv_options_free(alone);
    sv_options_free(overridden);
}
END_TEST

void add_gate_tests(TCase *tests)
{
    tcase_add_test(tests, a_rise_in_duplicates_is_drift);
    tcase_add_test(tests, duplicates_may_fall_or_grow_with_the_sample);
    tcase_add_test(tests, duplicates_need_the_same_dedupe_in_both_runs);
    tcase_add_test(tests, the_library_takes_a_config_file);
}
