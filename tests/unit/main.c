/* CK_RUN_CASE=NAME runs one group. The gpu group needs no Python, so it suits a bare GPU host. */
#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"
#include "kernels/cuda/startup.h"
#include "tests/unit/suites.h"

char *test_data_path(const char *name)
{
    const char *folder = getenv("SHARDVET_TEST_DATA");
    return path_join(folder ? folder : TEST_DATA, name);
}

void append_test_data(struct buffer *out, const char *name)
{
    struct buffer bytes = {0};
    char *path = test_data_path(name);
    ck_assert_msg(read_file_head(path, MIB, &bytes), "cannot read %s", path);
    buffer_append(out, bytes.data, bytes.size);
    buffer_free(&bytes);
    free(path);
}

static void add_group(Suite *suite, const char *name, void (*add_tests)(TCase *))
{
    TCase *tests = tcase_create(name);
    add_tests(tests);
    suite_add_tcase(suite, tests);
}

static void add_all_gpu_tests(TCase *tests)
{
    add_gpu_tests(tests);
    add_chess_gpu_tests(tests);
    add_numeric_gpu_tests(tests);
    add_loader_gpu_tests(tests);
}

int main(void)
{
    Suite *suite = suite_create("shardvet");
    add_group(suite, "base", add_base_tests);
    add_group(suite, "inflater", add_inflater_tests);
    add_group(suite, "ranges", add_range_tests);
    add_group(suite, "kernels", add_kernel_tests);
    add_group(suite, "replay", add_replay_tests);
    add_group(suite, "chess", add_chess_tests);
    add_group(suite, "numeric", add_numeric_tests);
    add_group(suite, "casts", add_cast_tests);
    add_group(suite, "engine", add_engine_tests);
    add_group(suite, "api", add_api_tests);
    add_group(suite, "loader", add_loader_tests);
    add_group(suite, "gate", add_gate_tests);
    add_group(suite, "doctor", add_doctor_tests);
    struct error cause;
    if (gpu_start(0, &cause))
        add_group(suite, "gpu", add_all_gpu_tests);
    else
        printf("SKIPPED gpu: %s\n", cause.message);

    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK); /* CUDA does not survive a fork. */
    srunner_run_all(runner, CK_NORMAL);
    const int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
