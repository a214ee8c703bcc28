/* A host with a 32-bit BLAS and LAPACK of its own, which have the same names as Ketla's 64-bit
 * ones. It loads them after the CPU backend or, with $KETLA_TEST_HOST_BLAS_FIRST, before. Pivots
 * show a mix-up, because they are arrays of integers. */
#include <dlfcn.h>
#include <stdlib.h>

#include "tests/support/support.h"

enum { ORDER = 200, RIGHT_SIDES = 3, LAPACK_COLUMN_MAJOR = 102, GUARD = -7 };

typedef int32_t host_solver(int layout, int32_t order, int32_t right_sides, double complex *a,
                            int32_t lda, int32_t *pivots, double complex *b, int32_t ldb);

/* The global scope is where a library that the host links would be. */
static void *load_host_lapack(void) {
    return dlopen("liblapacke.so.3", RTLD_NOW | RTLD_GLOBAL);
}

static void check_solution(const char *whose, host_matrix a, host_matrix b, host_matrix x) {
    CHECK_BOUND(whose, host_norm_one(host_difference(host_product(a, x), b)),
                residual_bound(KETLA_C128, ORDER) * host_norm_one(a) * host_norm_one(x));
}

static void solve_with_host(host_matrix a, host_matrix b) {
    if (load_host_lapack() == NULL) {
        skip_because("this machine has no 32-bit LAPACKE: %s", dlerror());
    }
    void *symbol = dlsym(RTLD_DEFAULT, "LAPACKE_zgesv_work");
    assert_non_null(symbol);
    host_solver *solve = NULL;
    memcpy(&solve, &symbol, sizeof solve);

    /* 64-bit pivots would fill the second half too. */
    int32_t pivots[2 * ORDER];
    for (int i = 0; i < COUNT_OF(pivots); i++) {
        pivots[i] = GUARD;
    }
    host_matrix factors = host_copy(a), x = host_copy(b);
    CHECK_EQUAL(
        solve(LAPACK_COLUMN_MAJOR, ORDER, RIGHT_SIDES, factors.data, ORDER, pivots, x.data, ORDER),
        0);
    bool pivots_are_sound = true;
    for (int i = 0; i < ORDER; i++) {
        pivots_are_sound &= pivots[i] > i && pivots[i] <= ORDER && pivots[ORDER + i] == GUARD;
    }
    CHECK(pivots_are_sound);
    check_solution("the host's residual", a, b, x);
}

static void solve_with_ketla(host_matrix a, host_matrix b) {
    setting at = plain_setting(KETLA_C128);
    const ketla_matrix *x = output(at, ORDER, RIGHT_SIDES);
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_solve(suite_context(), input(at, a), input(at, b), x, NULL, &report));
    /* The fallback has no pivots, and would hide the fault. */
    CHECK(!report.fell_back);
    check_solution("Ketla's residual", a, b, fetch(x));
}

TEST(host_and_ketla_both_solve_with_pivots) {
    host_matrix a = sample_gaussian(KETLA_C128, ORDER, ORDER);
    host_matrix b = sample_gaussian(KETLA_C128, ORDER, RIGHT_SIDES);
    for (int round = 0; round < 2; round++) {
        solve_with_ketla(a, b);
        solve_with_host(a, b);
    }
}

int main(int argc, char **argv) {
    if (getenv("KETLA_TEST_HOST_BLAS_FIRST") != NULL) {
        (void)load_host_lapack();
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(host_and_ketla_both_solve_with_pivots)};
    return RUN_SUITE(argc, argv, tests);
}
