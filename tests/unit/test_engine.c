#include "src/engine/device.h"
#include "tests/unit/suites.h"

START_TEST(the_gpu_pays_only_for_long_kernel_bound_jobs)
{
    ck_assert(gpu_would_pay(0.02, 0.004, 0.7));   /* Five seconds, mostly in the kernel. */
    ck_assert(!gpu_would_pay(0.02, 0.05, 0.7));   /* Done by the time that CUDA has started. */
    ck_assert(!gpu_would_pay(0.02, 0.004, 0.02)); /* Waiting for the disk, or for gzip. */
    ck_assert(!gpu_would_pay(10, 0.99, 0.9));     /* Nearly over. */
    ck_assert(!gpu_would_pay(0.1, 0, 0.9));       /* A pipe that has only just begun. */
    ck_assert(gpu_would_pay(2, 0, 0.9));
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

void add_engine_tests(TCase *tests)
{
    tcase_add_test(tests, the_gpu_pays_only_for_long_kernel_bound_jobs);
    tcase_add_test(tests, the_first_reason_to_stop_stands);
}
