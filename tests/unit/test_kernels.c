/* Every device must find exactly the faults of shogi_record_faults, which the end-to-end tests hold
 * to cshogi. */
#include <stdlib.h>

#include "formats/shogi/shogi.h"
#include "tests/unit/damage.h"
#include "tests/unit/devices.h"
#include "tests/unit/suites.h"

enum {
    MAX_BATCH = 5000,
    DAMAGED_RECORDS = 1000000, /* For each layout. */
};

static void assert_agreement(const struct shogi_layout *layout)
{
    static uint64_t expected[MAX_BATCH];
    static uint64_t found[MAX_BATCH];
    const struct shogi_decoder *decoder = &shogi_codebook(layout->packing)->decoder;
    struct damager damager = damager_open(layout->size);
    uint32_t faults_seen = 0;
    size_t faultless = 0;

    for (size_t done = 0, count; done < DAMAGED_RECORDS; done += count) {
        count = 1 + random_below(&damager, MAX_BATCH);
        uint8_t *records = damaged_records(&damager, layout, count);
        for (size_t i = 0; i < count; i++) {
            expected[i] = shogi_record_faults(decoder, layout, records + i * layout->size);
            faults_seen |= expected[i];
            faultless += expected[i] == 0;
        }
        for (enum simd_level level = 0; level <= simd_best(); level++) {
            shogi_find_faults(&(struct compute){.simd = level}, layout, records, count, found);
            ck_assert_msg(memcmp(found, expected, count * sizeof *found) == 0,
                          "%s differs after %zu records", simd_name(level), done);
        }
        free(records);
    }
    const uint32_t of_moves = SHOGI_MOVE_MISSING | SHOGI_MOVE_RANGE | SHOGI_MOVE_ILLEGAL;
    ck_assert_uint_eq(faults_seen | (layout->move == SHOGI_NO_MOVE ? of_moves : 0),
                      SHOGI_RESULT_RANGE - 1);
    ck_assert_uint_gt(faultless, DAMAGED_RECORDS / 20);
    buffer_free(&damager.sound);
}

START_TEST(cpu_paths_agree_on_damaged_records)
{
    assert_agreement(&test_layouts[_i]);
}
END_TEST

START_TEST(the_gpu_agrees_on_damaged_records)
{
    const struct format *formats[LAYOUT_COUNT] = {&hcpe_format, &psv_format, &hcp_format};
    const struct shogi_layout *layout = &test_layouts[_i];
    const size_t count = GPU_QUEUE_INPUT_BYTES / layout->size;
    struct damager damager = damager_open(layout->size);
    uint8_t *records = damaged_records(&damager, layout, count);
    assert_gpu_checks_alike(formats[_i], records, count);
    free(records);
    buffer_free(&damager.sound);
}
END_TEST

static size_t count_marked(enum simd_level level, const struct shogi_layout *layout,
                           const uint8_t *records, size_t count)
{
    static uint8_t marks[MAX_BATCH];
    size_t marked = 0;
    shogi_prefilter(&(struct compute){.simd = level}, layout, records, count, marks);
    for (size_t i = 0; i < count; i++)
        marked += marks[i] == SHOGI_NEEDS_FULL_CHECK;
    return marked;
}

START_TEST(prefilters_mark_almost_nothing_in_ordinary_data)
{
    const struct shogi_layout *layout = &test_layouts[_i];
    struct damager damager = damager_open(0);
    struct buffer value_only = {0};
    size_t count;
    uint8_t *records = sound_records(&damager, layout, &count);
    append_test_data(&value_only, "ordinary_nnue.psv");
    for (enum simd_level level = 0; level <= simd_best(); level++) {
        ck_assert_uint_lt(count_marked(level, layout, records, count), count / 100);
        ck_assert_uint_lt(count_marked(level, &test_layouts[1], value_only.data, 1000), 10);
    }
    free(records);
    buffer_free(&value_only);
    buffer_free(&damager.sound);
}
END_TEST

START_TEST(cpu_paths_unpack_and_pack_alike)
{
    enum {
        COUNT = 100000
    };
    const struct shogi_layout *layout = &test_layouts[_i];
    const struct shogi_decoder *decoder = &shogi_codebook(layout->packing)->decoder;
    struct damager damager = damager_open(7);
    uint8_t *records = damaged_records(&damager, layout, COUNT);
    struct shogi_sample *samples = calloc(COUNT, sizeof *samples);

    for (enum simd_level level = 0; level <= simd_best(); level++) {
        const struct compute compute = {.simd = level};
        size_t differences = 0;
        shogi_unpack_all(&compute, layout, records, COUNT, samples);
        for (size_t i = 0; i < COUNT; i++) {
            struct shogi_position expected;
            struct shogi_unpack_notes notes;
            uint8_t packed[SHOGI_PACKED_SIZE];
            const uint8_t *record = records + i * layout->size;
            const uint32_t faults = shogi_unpack(decoder, record, &expected, &notes);
            if (faults & SHOGI_UNDECODABLE)
                continue;
            differences += memcmp(&samples[i].position, &expected, sizeof expected) != 0;
            shogi_pack_all(&compute, layout, &samples[i], 1, packed);
            differences +=
                shogi_unpack(decoder, packed, &expected, &notes) != (faults & SHOGI_HANDICAP);
            differences += memcmp(&samples[i].position, &expected, sizeof expected) != 0;
        }
        ck_assert_uint_eq(differences, 0);
    }
    free(samples);
    free(records);
    buffer_free(&damager.sound);
}
END_TEST

void add_kernel_tests(TCase *tests)
{
    tcase_add_loop_test(tests, cpu_paths_agree_on_damaged_records, 0, LAYOUT_COUNT);
    tcase_add_loop_test(tests, prefilters_mark_almost_nothing_in_ordinary_data, 0, LAYOUT_COUNT);
    tcase_add_loop_test(tests, cpu_paths_unpack_and_pack_alike, 0, LAYOUT_COUNT);
}

void add_gpu_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_gpu_agrees_on_damaged_records, 0, LAYOUT_COUNT);
}
