/* The loader's C API. On a GPU, batches are compared with the CPU's. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"
#include "include/shardvet.h"
#include "kernels/compute.h"
#include "kernels/numeric/dtype.h"
#include "kernels/shogi/features_cpu.h"
#include "tests/unit/suites.h"

enum {
    RECORDS = 3779, /* In games.hcpe. */
    BATCH_SIZE = 100,
};

static char folder[32];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void make_shards(void)
{
    snprintf(folder, sizeof folder, "/tmp/shardvet-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    char *games = test_data_path("version-1/games");
    char *positions = test_data_path("games.hcpe");
    sv_options *options = sv_options_new();
    sv_options_set(options, "shard-records", "1000");
    sv_report *report = sv_convert((const char *[]){positions, games}, 2, folder, options);
    ck_assert_int_eq(sv_report_count(report, "written"), RECORDS + 3);
    sv_report_free(report);
    sv_options_free(options);
    free(positions);
    free(games);
}

static void remove_shards(void)
{
    ck_assert_int_eq(nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}

static sv_loader *started(const char *name, const char *value, const char *features)
{
    sv_options *options = sv_options_new();
    sv_options_set(options, name, value);
    sv_options_set(options, "shuffle", NULL);
    sv_options_set(options, "threads", "2");
    if (features)
        sv_options_set(options, "features", features);
    sv_loader *loader = sv_loader_open(folder, BATCH_SIZE, options);
    sv_options_free(options);
    ck_assert_msg(sv_loader_start(loader, 1) == SV_PASS, "%s", sv_loader_error(loader));
    return loader;
}

static sv_batch *next(sv_loader *loader)
{
    sv_batch *batch;
    ck_assert_msg(sv_loader_next(loader, &batch) == SV_PASS, "%s", sv_loader_error(loader));
    return batch;
}

static size_t size_of(const sv_tensor *tensor)
{
    size_t size = dtype_size(dtype_named(tensor->dtype));
    for (size_t i = 0; i < tensor->rank; i++)
        size *= (size_t)tensor->shape[i];
    return size;
}

START_TEST(batches_outlive_their_loader)
{
    struct buffer stored = {0};
    append_test_data(&stored, "games.hcpe");
    sv_loader *loader = sv_loader_open(folder, RECORDS, NULL);
    sv_batch *batch;
    ck_assert_int_eq(sv_loader_next(loader, &batch), SV_ERROR);
    ck_assert_int_eq(sv_loader_batches(loader), 2);
    ck_assert_int_eq(sv_loader_start(loader, 0), SV_PASS);
    ck_assert_ptr_null(sv_loader_error(loader));
    batch = next(loader);
    sv_loader_close(loader);

    size_t index = 0;
    while (strcmp(sv_batch_tensor(batch, index)->name, "score") != 0)
        index++;
    const sv_tensor *scores = sv_batch_tensor(batch, index);
    ck_assert_int_eq(scores->device, -1);
    for (size_t i = 0; i < RECORDS; i++)
        ck_assert_int_eq(((uint16_t *)scores->data)[i], load_le16(stored.data + 38 * i + 32));
    sv_batch_release(batch);
    buffer_free(&stored);
}

START_TEST(a_failure_to_open_sticks)
{
    sv_loader *loader = sv_loader_open(folder, 0, NULL);
    ck_assert_int_eq(sv_loader_start(loader, 0), SV_ERROR);
    ck_assert_ptr_nonnull(strstr(sv_loader_error(loader), "batch size"));
    sv_loader_close(loader);
    ck_assert_int_eq(sv_loader_start(NULL, 0), SV_ERROR);
}

/* Any bytes may lie in a shard whose checksums are right. */
START_TEST(every_width_gives_the_planes_of_the_definition)
{
    enum {
        COUNT = 131,
        VALUES = COUNT * BOARD_PLANES * SHOGI_SQUARES
    };
    static uint8_t bytes[COUNT * SHOGI_SQUARES];
    static _Alignas(64) float first[VALUES + 16], second[VALUES];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i * i * 2654435761U >> 13) & (i % 7 ? i % 3 ? 0 : 31 : 255);
    for (enum simd_level simd = 0; simd <= simd_best(); simd++) {
        const size_t count = simd % 2 ? COUNT : COUNT - 100;
        memset(first, 1, sizeof first);
        shogi_features_expand(
            simd, &(struct feature_job){count, bytes, bytes, bytes, first, .features2 = second});
        size_t wrong = 0;
        for (size_t i = 0; i < count * SHOGI_SQUARES; i++) {
            const size_t record = i / SHOGI_SQUARES, square = i % SHOGI_SQUARES;
            const uint64_t planes =
                feature_planes_at(bytes + record * SHOGI_SQUARES, bytes[record] & 1, (int)square);
            for (size_t plane = 0; plane < BOARD_PLANES; plane++)
                wrong += first[(record * BOARD_PLANES + plane) * SHOGI_SQUARES + square] !=
                         (float)(planes >> plane & 1);
        }
        ck_assert_int_eq(wrong, 0);
    }
}

/* The copies are only queued when their batch is released, and are waited for a few batches on.
 * The loop tries plain tensors and features, each with both ways to release a batch. */
START_TEST(queued_work_sees_the_batch_that_it_was_given)
{
    const char *features = _i % 2 ? "dlshogi" : NULL;
    sv_loader *on_gpu = started("device", "cuda", features);
    sv_loader *on_cpu = started("device", "cpu", features);
    struct buffer expected = {0};
    const size_t room = 8 * BATCH_SIZE * 48 * KIB;
    uint8_t *found = malloc(room);
    void *stream;
    ck_assert_int_eq(gpu_pin(found, room), GPU_OK);
    ck_assert_int_eq(gpu_create_stream(&stream), GPU_OK);
    for (uint64_t number = 1; number <= sv_loader_batches(on_gpu); number++) {
        sv_batch *batch = next(on_gpu);
        sv_batch *twin = next(on_cpu);
        for (size_t i = 0; sv_batch_tensor(twin, i); i++) {
            const sv_tensor *tensor = sv_batch_tensor(batch, i);
            ck_assert_int_eq(
                gpu_download(found + expected.size, tensor->data, size_of(tensor), stream), GPU_OK);
            buffer_append(&expected, sv_batch_tensor(twin, i)->data,
                          size_of(sv_batch_tensor(twin, i)));
        }
        if (_i < 2)
            sv_batch_release(batch);
        else
            sv_batch_release_after(batch, &stream, 1);
        sv_batch_release(twin);
        if (number % 8 != 0 && number < sv_loader_batches(on_gpu))
            continue;
        ck_assert_int_eq(gpu_wait(stream), GPU_OK);
        ck_assert(expected.size > 0 && memcmp(found, expected.data, expected.size) == 0);
        expected.size = 0;
    }
    ck_assert_ptr_null(next(on_gpu));
    sv_loader_close(on_gpu);
    sv_loader_close(on_cpu);
    gpu_destroy_stream(stream);
    gpu_unpin(found);
    free(found);
    buffer_free(&expected);
}

static void assert_copies_are_whole(const char *device)
{
    sv_loader *loader = started("device", device, "dlshogi");
    sv_loader *on_cpu = started("device", "cpu", "dlshogi");
    sv_batch *twin = next(on_cpu);
    sv_batch *batch = next(loader);
    sv_loader_close(loader);
    const char *problem = "";
    size_t index = 0;
    for (const sv_tensor *expected; (expected = sv_batch_tensor(twin, index)); index++) {
        sv_batch *copy = sv_batch_copy(batch, index, 0, &problem);
        ck_assert_msg(copy, "%s", problem);
        ck_assert_int_eq(sv_batch_tensor(copy, 0)->device, sv_batch_tensor(batch, index)->device);
        ck_assert_ptr_ne(sv_batch_tensor(copy, 0)->data, sv_batch_tensor(batch, index)->data);
        sv_batch *on_host = sv_batch_copy(copy, 0, 1, &problem);
        sv_batch_release_after(copy, NULL, 0);
        ck_assert_msg(on_host, "%s", problem);
        const sv_tensor *found = sv_batch_tensor(on_host, 0);
        ck_assert_str_eq(found->name, expected->name);
        ck_assert_uint_eq(size_of(found), size_of(expected));
        ck_assert(memcmp(found->data, expected->data, size_of(expected)) == 0);
        sv_batch_release(on_host);
    }
    ck_assert_ptr_null(sv_batch_copy(batch, index, 0, &problem));
    ck_assert_str_eq(problem, "there is no such tensor");
    sv_batch_release(batch);
    sv_batch_release(twin);
    sv_loader_close(on_cpu);
}

START_TEST(copies_on_the_host_are_whole)
{
    assert_copies_are_whole("cpu");
}

START_TEST(copies_on_the_gpu_are_whole)
{
    assert_copies_are_whole("cuda");
}

void add_loader_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, make_shards, remove_shards);
    tcase_add_test(tests, batches_outlive_their_loader);
    tcase_add_test(tests, a_failure_to_open_sticks);
    tcase_add_test(tests, copies_on_the_host_are_whole);
    tcase_add_test(tests, every_width_gives_the_planes_of_the_definition);
}

void add_loader_gpu_tests(TCase *tests)
{
    tcase_add_unchecked_fixture(tests, make_shards, remove_shards);
    tcase_add_loop_test(tests, queued_work_sees_the_batch_that_it_was_given, 0, 4);
    tcase_add_test(tests, copies_on_the_gpu_are_whole);
}
