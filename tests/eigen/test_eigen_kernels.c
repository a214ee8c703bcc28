/* Each kernel of the eigensolvers once, at orders small enough for compute-sanitizer's racecheck.
 */
#include "tests/eigen/checked.h"

TEST(bisection_and_inverse_iteration_keep_the_bounds) {
    for (setting at = {0}; each_real_type(&at);) {
        checked_tridiagonal(at, sample_tridiagonal(70), all_values(KETLA_ALGORITHM_BISECTION));
        checked_tridiagonal(at, clement(70), by_range(all_pairs(KETLA_ALGORITHM_BISECTION), 0, 6));
    }
    /* CUDA's counts take the matrix in tiles of 1024 rows. */
    checked_tridiagonal(plain_setting(KETLA_F32), sample_tridiagonal(1030),
                        by_index(all_values(KETLA_ALGORITHM_BISECTION), 500, 502));
}

/* The first matrix deflates by small weights, the second by rotations, and the third not at all. */
TEST(divide_and_conquer_keeps_the_bounds) {
    question pairs = all_pairs(KETLA_ALGORITHM_DIVIDE);
    for (setting at = {0}; each_real_type(&at);) {
        checked_tridiagonal(at, sample_tridiagonal(131), by_index(pairs, 60, 70));
        checked_tridiagonal(at, glued_wilkinson(4, 1e-10), pairs);
        checked_tridiagonal(at, clement(67), pairs);
    }
    checked_tridiagonal(plain_setting(KETLA_F64), clement(67), all_values(KETLA_ALGORITHM_DIVIDE));
}

/* On CUDA, order 165 leaves room for several sweeps at once, their reflectors are applied by
 * several blocks of threads in a row, and a panel of c128 takes two. */
static void check_both_stages(ketla_dtype dtype) {
    setting at = plain_setting(dtype);
    host_matrix lambda = even_values(dtype == KETLA_C64 ? 101 : 165, -1, 2);
    question asked = all_pairs(KETLA_ALGORITHM_TWO_STAGE);
    asked.overwrite = ketla_dtype_is_complex(dtype);
    host_matrix a = dense_with_eigenvalues(dtype, lambda);
    checked_hermitian(at, a, lambda, is_single(dtype) ? by_index(asked, 4, 7) : asked);
    if (dtype == KETLA_F32) {
        checked_hermitian(at, a, lambda, all_values(KETLA_ALGORITHM_TWO_STAGE));
    }
}

/* Each type is a test, so that a sanitizer can run them side by side. */
TEST(both_stages_and_their_reversal_keep_the_bounds_in_f32) {
    check_both_stages(KETLA_F32);
}

TEST(both_stages_and_their_reversal_keep_the_bounds_in_f64) {
    check_both_stages(KETLA_F64);
}

TEST(both_stages_and_their_reversal_keep_the_bounds_in_c64) {
    check_both_stages(KETLA_C64);
}

TEST(both_stages_and_their_reversal_keep_the_bounds_in_c128) {
    check_both_stages(KETLA_C128);
}

/* Three tiles, with groups of columns that are not full. */
TEST(the_one_stage_reduction_keeps_the_bounds) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix lambda = even_values(67, -1, 2);
        checked_hermitian(at, dense_with_eigenvalues(at.dtype, lambda), lambda,
                          all_values(KETLA_ALGORITHM_ONE_STAGE));
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bisection_and_inverse_iteration_keep_the_bounds),
        cmocka_unit_test(divide_and_conquer_keeps_the_bounds),
        cmocka_unit_test(both_stages_and_their_reversal_keep_the_bounds_in_f32),
        cmocka_unit_test(both_stages_and_their_reversal_keep_the_bounds_in_f64),
        cmocka_unit_test(both_stages_and_their_reversal_keep_the_bounds_in_c64),
        cmocka_unit_test(both_stages_and_their_reversal_keep_the_bounds_in_c128),
        cmocka_unit_test(the_one_stage_reduction_keeps_the_bounds),
    };
    return RUN_SUITE(argc, argv, tests);
}
