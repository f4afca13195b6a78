#include "base/files.h"
#include "base/numbers.h"
#include "base/text.h"
#include "base/words.h"
#include "tests/unit/suites.h"

START_TEST(counts_are_digits_that_fit)
{
    static const char *const refused[] = {
        "", "-1", "+1", "1 ", "1e3", "9223372036854775808", "99999999999999999999"};
    uint64_t count;
    ck_assert(parse_count("9223372036854775807", &count));
    ck_assert_uint_eq(count, INT64_MAX);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        ck_assert_msg(!parse_count(refused[i], &count), "took %s", refused[i]);
}
END_TEST

START_TEST(sizes_take_binary_and_decimal_units)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } sizes[] = {{"4096", 4096},       {"12B", 12},           {"1k", 1024},
                 {"1kB", 1000},        {"256MiB", 268435456}, {"1.5G", 1610612736},
                 {"2 GB", 2000000000}, {"1Ti", 1099511627776}};
    static const char *const refused[] = {"",   "M",   "-1M",   "1iB",
                                          "1X", "1MM", "1..5G", "99999999999T"};
    uint64_t bytes;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        ck_assert_msg(parse_size(sizes[i].text, &bytes), "refused %s", sizes[i].text);
        ck_assert_uint_eq(bytes, sizes[i].bytes);
    }
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        ck_assert_msg(!parse_size(refused[i], &bytes), "took %s", refused[i]);
}
END_TEST

START_TEST(percentages_run_from_0_to_100)
{
    static const char *const refused[] = {"%", ".%", "5", "100.1%", "-1%", "nan%", "1%%"};
    double percent;
    ck_assert(parse_percent(".25%", &percent));
    ck_assert(percent == 0.25);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        ck_assert_msg(!parse_percent(refused[i], &percent), "took %s", refused[i]);
}
END_TEST

START_TEST(text_cannot_drive_a_terminal)
{
    struct buffer out = {0};
    print_for_terminal(&out, "棋譜\033[2J\n\xc2\x9b\xff\xed\xa0\x80");
    ck_assert_str_eq(buffer_text(&out), "棋譜\\x1b[2J\\x0a\\xc2\\x9b\\xff\\xed\\xa0\\x80");
    buffer_free(&out);
}
END_TEST

START_TEST(a_folder_does_not_hold_its_namesakes)
{
    ck_assert(path_is_within("/data/a", "/data"));
    ck_assert(path_is_within("/data", "/data"));
    ck_assert(path_is_within("/data", "/"));
    ck_assert(!path_is_within("/data-clean", "/data"));
}
END_TEST

START_TEST(only_whole_words_are_found)
{
    const char *const *words = WORDS("set", "", "split", "subset");
    ck_assert_uint_eq(find_word(span_of("splits", 5), words, 4, EXACT_CASE), 2);
    ck_assert_uint_eq(find_word(span_of_text(""), words, 4, EXACT_CASE), 1);
    ck_assert_uint_eq(find_word(span_of_text("subset"), words, 3, EXACT_CASE), NO_WORD);
    ck_assert_uint_eq(find_word(span_of("set\0", 4), words, 4, ANY_CASE), NO_WORD);
    ck_assert(is_one_of_any_case("SubSet", words));
    ck_assert(!is_one_of("SubSet", words));
    ck_assert(!is_one_of("sub", words));
    ck_assert(!is_one_of("sets", words));
}
END_TEST

void add_base_tests(TCase *tests)
{
    tcase_add_test(tests, counts_are_digits_that_fit);
    tcase_add_test(tests, sizes_take_binary_and_decimal_units);
    tcase_add_test(tests, percentages_run_from_0_to_100);
    tcase_add_test(tests, text_cannot_drive_a_terminal);
    tcase_add_test(tests, a_folder_does_not_hold_its_namesakes);
    tcase_add_test(tests, only_whole_words_are_found);
}
