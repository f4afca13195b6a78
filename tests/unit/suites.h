#ifndef TESTS_UNIT_SUITES_H
#define TESTS_UNIT_SUITES_H

#include <check.h>

#include "base/buffer.h"

void add_base_tests(TCase *tests);
void add_inflater_tests(TCase *tests);
void add_range_tests(TCase *tests);
void add_kernel_tests(TCase *tests);
void add_replay_tests(TCase *tests);
void add_gpu_tests(TCase *tests);
void add_chess_tests(TCase *tests);
void add_chess_gpu_tests(TCase *tests);
void add_numeric_tests(TCase *tests);
void add_numeric_gpu_tests(TCase *tests);
void add_cast_tests(TCase *tests);
void add_engine_tests(TCase *tests);
void add_api_tests(TCase *tests);
void add_loader_tests(TCase *tests);
void add_loader_gpu_tests(TCase *tests);
void add_gate_tests(TCase *tests);
void add_doctor_tests(TCase *tests);

/* Of a file in tests/data, or in $SHARDVET_TEST_DATA where the build has moved. To be freed. */
char *test_data_path(const char *name);
void append_test_data(struct buffer *out, const char *name);

#endif
