/* The records here have ten bytes each. A test cuts a range early by cutting the range before it
 * from within the guess, so that it needs no threads. */
#include <stdio.h>

#include "formats/common/ranges.h"
#include "tests/unit/suites.h"

#define RECORD ((uint64_t)10)
#define FIRST_BATCH (10 * RECORD)

static struct {
    struct reader reader;
    struct ranges ranges;
    FILE *file;
    atomic_bool cancelled;
    struct buffer scratch[2];
    struct batch batches[2];
    uint64_t guess_error, doubtful_offset;
    unsigned guesses, cuts;
} test;

static void guess(const struct reader *reader, struct stream *stream, uint64_t start,
                  struct batch *batch)
{
    (void)reader;
    (void)batch;
    ck_assert_uint_eq(stream->offset, start);
    stream_skip(stream, test.guess_error);
    test.guesses++;
    struct error err;
    ck_assert(ranges_cut(&test.ranges, &test.batches[0], &err));
}

static uint64_t cut(const struct reader *reader, struct stream *stream, uint64_t limit,
                    struct batch *batch)
{
    (void)reader;
    test.cuts++;
    batch->offset = stream->offset;
    for (uint8_t record[RECORD]; stream->offset < limit; batch->count++) {
        if (stream->offset == test.doubtful_offset)
            return 0;
        stream_read(stream, record, RECORD);
    }
    return stream->offset;
}

/* Opens a file, and ends its first batch. */
static void begin(size_t size)
{
    static const struct range_ops ops = {.guess = guess, .cut = cut};
    static const uint8_t zeros[10 * FIRST_BATCH];
    memset(&test, 0, sizeof test);
    test.file = tmpfile();
    ck_assert(test.file && fwrite(zeros, 1, size, test.file) == size && fflush(test.file) == 0);
    const struct place place = {
        .is_spooled = true, .spool = fileno(test.file), .is_part = true, .size = size};
    test.reader.stream = stream_open(&place, &test.cancelled);
    ck_assert(test.reader.stream);
    ranges_init(&test.ranges, &test.reader, test.reader.stream, &ops);
    struct batch first = {.count = FIRST_BATCH / RECORD};
    ck_assert(!ranges_claim(&test.ranges, &first));
    ranges_end_batch(&test.ranges, &first, 0, FIRST_BATCH);
}

static void cut_second_range_first(void)
{
    for (size_t i = 0; i < 2; i++) {
        test.batches[i].scratch = &test.scratch[i];
        ck_assert(ranges_claim(&test.ranges, &test.batches[i]));
    }
    struct error err;
    ck_assert(ranges_cut(&test.ranges, &test.batches[1], &err));
    ck_assert_uint_eq(test.guesses, 1);
}

static void end(void)
{
    stream_close(test.reader.stream);
    fclose(test.file);
    buffer_free(&test.scratch[0]);
    buffer_free(&test.scratch[1]);
}

START_TEST(a_wrong_guess_costs_only_another_cut)
{
    begin(10 * FIRST_BATCH);
    test.guess_error = (uint64_t)_i;
    cut_second_range_first();
    ck_assert_uint_eq(test.cuts, _i ? 3 : 2);
    for (size_t i = 0; i < 2; i++) {
        ck_assert(!test.batches[i].is_in_doubt);
        ck_assert_uint_eq(test.batches[i].offset, (i + 1) * FIRST_BATCH);
        ck_assert_uint_eq(test.batches[i].first_record, (i + 1) * 10);
        ck_assert_uint_eq(test.batches[i].count, 10);
    }
    end();
}
END_TEST

START_TEST(a_doubt_discards_later_ranges_and_leaves_them_to_the_reader)
{
    begin(10 * FIRST_BATCH);
    test.doubtful_offset = FIRST_BATCH + 3 * RECORD;
    cut_second_range_first();
    for (size_t i = 0; i < 2; i++)
        ck_assert(test.batches[i].is_in_doubt && test.batches[i].count == 0);
    test.reader.rewind_to(&test.reader, 0, 0);
    ck_assert_uint_eq(test.reader.stream->offset, FIRST_BATCH);
    ck_assert_uint_eq(test.ranges.limit, 2 * FIRST_BATCH);
    ck_assert(!ranges_claim(&test.ranges, &(struct batch){0}));
    end();
}
END_TEST

START_TEST(the_end_of_a_file_is_left_to_the_reader)
{
    begin(3 * FIRST_BATCH);
    for (size_t i = 0; i < 2; i++) {
        struct batch batch = {.scratch = &test.scratch[i]};
        struct error err;
        ck_assert(ranges_claim(&test.ranges, &batch) && ranges_cut(&test.ranges, &batch, &err));
        ck_assert(batch.is_in_doubt == (i == 1));
    }
    ck_assert_uint_eq(test.guesses, 0);
    end();
    begin(2 * FIRST_BATCH);
    ck_assert(!ranges_claim(&test.ranges, &(struct batch){0}));
    end();
}
END_TEST

START_TEST(a_cancelled_job_does_not_wait_for_its_turn)
{
    begin(10 * FIRST_BATCH);
    ck_assert(!ranges_claim(&test.ranges, &(struct batch){.forbids_speculation = true}));
    for (size_t i = 0; i < 2; i++)
        ck_assert(ranges_claim(&test.ranges, &test.batches[i]));
    test.cancelled = true;
    struct error err;
    ck_assert(ranges_cut(&test.ranges, &test.batches[1], &err) && test.batches[1].is_in_doubt);
    end();
}
END_TEST

void add_range_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_wrong_guess_costs_only_another_cut, 0, (int)RECORD + 1);
    tcase_add_test(tests, a_doubt_discards_later_ranges_and_leaves_them_to_the_reader);
    tcase_add_test(tests, the_end_of_a_file_is_left_to_the_reader);
    tcase_add_test(tests, a_cancelled_job_does_not_wait_for_its_turn);
}
