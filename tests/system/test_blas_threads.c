/* A context with two threads runs the BLAS on two, though OMP_NUM_THREADS is 1. */
#include <dirent.h>

#include "tests/support/support.h"

static int running_threads(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    assert_non_null(tasks);
    for (const struct dirent *task; (task = readdir(tasks)) != NULL;) {
        count += task->d_name[0] != '.';
    }
    closedir(tasks);
    return count;
}

/* The matrices are too small for Ketla's own loops to start a thread. */
TEST(a_product_starts_a_second_thread_in_this_builds_blas) {
    enum { ORDER = 200 };
    static double a[ORDER * ORDER], c[ORDER * ORDER];
    ketla_context_options options = KETLA_CONTEXT_OPTIONS_INIT;
    options.threads = 2;
    ketla_context *context = use_context(NULL, &options);
    ketla_matrix factor = ketla_col_major(KETLA_F64, a, ORDER, ORDER);
    ketla_matrix product = ketla_col_major(KETLA_F64, c, ORDER, ORDER);
    int before = running_threads();
    REQUIRE_OK(ketla_gemm(context, ketla_real(1), &factor, &factor, ketla_real(0), &product));
    CHECK(running_threads() > before);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_product_starts_a_second_thread_in_this_builds_blas)};
    return RUN_SUITE(argc, argv, tests);
}
