/* Tridiagonal matrices with clusters, splits and extreme entries. */
#include <float.h>

#include "tests/eigen/checked.h"

/* Inverse iteration may give up in a cluster, if it says so. */
static const question ITERATED = {KETLA_ALGORITHM_BISECTION, .vectors = true,
                                  .may_fall_back = true};

static void check_each_way(setting at, const char *name, tridiagonal t) {
    begin_case("%s", name);
    int64_t n = t.d.rows;
    checked_tridiagonal(at, t, all_values(KETLA_ALGORITHM_BISECTION));
    checked_tridiagonal(at, t, all_pairs(KETLA_ALGORITHM_DIVIDE));
    checked_tridiagonal(at, t, by_index(ITERATED, n / 3, n - 2));
    end_case();
}

TEST(repeated_values_and_zero_off_diagonals_are_ordinary) {
    enum { ORDER = 100 };
    for (setting at = {0}; each_real_type(&at);) {
        check_each_way(at, "zero", toeplitz(ORDER, 0, 0));
        check_each_way(at, "a multiple of the identity", toeplitz(ORDER, -3, 0));
        tridiagonal t = toeplitz(ORDER, 0, 0);
        for (int64_t i = 0; i < ORDER; i++) {
            t.d.data[i] = (double)sample_below(5) - 2;
        }
        check_each_way(at, "diagonal", t);
        t = toeplitz(ORDER, 0, 1);
        for (int64_t i = 1; i < ORDER - 1; i += 2) {
            t.e.data[i] = 0;
        }
        check_each_way(at, "equal blocks of order 2", t);
        t = sample_tridiagonal(ORDER);
        t.e.data[0] = t.e.data[31] = t.e.data[49] = t.e.data[50] = t.e.data[ORDER - 2] = 0;
        check_each_way(at, "split", t);
    }
}

TEST(clusters_of_any_width_have_orthogonal_vectors) {
    const double widths[] = {1e-30, 0.25, 4, 300, 1e4};
    for (setting at = {0}; each_real_type(&at);) {
        for (int i = 0; i < COUNT_OF(widths); i++) {
            begin_case("%g epsilon wide", widths[i]);
            check_each_way(at, "one cluster", toeplitz(130, 1, widths[i] * epsilon_of(at.dtype)));
            end_case();
        }
    }
}

TEST(graded_matrices_are_ordinary) {
    enum { ORDER = 120 };
    for (setting at = {0}; each_real_type(&at);) {
        const double lasts[] = {1e-12, tiny_scale(at.dtype) / 4096, huge_scale(at.dtype)};
        for (int i = 0; i < COUNT_OF(lasts); i++) {
            begin_case("from 1 to %g", lasts[i]);
            tridiagonal t = sample_tridiagonal(ORDER);
            t.d = host_scaled_rows(graded_values(ORDER, lasts[i]), t.d);
            t.e = host_scaled_rows(graded_values(ORDER - 1, lasts[i]), t.e);
            check_each_way(at, "graded", t);
            end_case();
        }
    }
}

TEST(entries_near_overflow_and_underflow_are_scaled) {
    for (setting at = {0}; each_real_type(&at);) {
        double huge = huge_scale(at.dtype);
        double tiny = tiny_scale(at.dtype);
        check_each_way(at, "huge", scaled_tridiagonal(64 * huge, sample_tridiagonal(70)));
        check_each_way(at, "tiny", scaled_tridiagonal(tiny, sample_tridiagonal(70)));
        check_each_way(at, "subnormal", toeplitz(70, 0, tiny / 128));
        check_each_way(at, "huge beside tiny", toeplitz(70, tiny, huge));
        check_each_way(at, "tiny beside huge", toeplitz(70, huge, tiny));
        question asked = all_pairs(KETLA_ALGORITHM_AUTO);
        checked_tridiagonal(at, scaled_tridiagonal(huge, clement(20)),
                            by_range(asked, 0, 8 * huge));
        checked_tridiagonal(at, scaled_tridiagonal(tiny, clement(20)),
                            by_range(asked, 0, 8 * tiny));
    }
}

/* The eigenvalues are 0 and twice the entry. */
TEST(only_a_wanted_value_that_overflows_is_an_error) {
    for (setting at = {0}; each_real_type(&at);) {
        double entry = 0.75 * (is_single(at.dtype) ? FLT_MAX : DBL_MAX);
        tridiagonal t = toeplitz(2, entry, entry);
        for (int divide = 0; divide <= 1; divide++) {
            ketla_algorithm algorithm = divide ? KETLA_ALGORITHM_DIVIDE : KETLA_ALGORITHM_BISECTION;
            ketla_tridiagonal_options options = {sizeof options, .algorithm = algorithm};
            CHECK_ERROR(ketla_tridiagonal_eigh(suite_context(), input(at, t.d), input(at, t.e),
                                               output(at, 2, 1), NULL, &options, NULL),
                        KETLA_ERROR_OVERFLOW, "overflow");
            checked_tridiagonal(at, t, by_index(all_pairs(algorithm), 0, 1));
        }
    }
}

static const double glues[] = {1, 1e-3, 1e-6, 1e-8, 1e-11, 1e-14, 0};

TEST(glued_wilkinson_matrices_give_all_pairs) {
    for (setting at = {0}; each_real_type(&at);) {
        for (int i = 0; i < COUNT_OF(glues); i++) {
            begin_case("glue %g", glues[i]);
            checked_tridiagonal(at, glued_wilkinson(13, glues[i]), all_pairs(KETLA_ALGORITHM_AUTO));
            checked_tridiagonal(at, glued_wilkinson(5, glues[i]), ITERATED);
            end_case();
        }
        checked_tridiagonal(at, glued_wilkinson(50, sqrt(epsilon_of(at.dtype))),
                            all_pairs(KETLA_ALGORITHM_DIVIDE));
        checked_tridiagonal(at, glued_wilkinson(10, 1e-9), all_pairs(KETLA_ALGORITHM_VENDOR));
    }
}

/* The lowest clusters have 25 values each, and the highest 50. */
TEST(subsets_may_cut_through_the_clusters_of_glued_wilkinson_matrices) {
    enum { COPIES = 25, ORDER = 21 * COPIES };
    for (setting at = {0}; each_real_type(&at);) {
        for (int i = 0; i < COUNT_OF(glues); i++) {
            begin_case("glue %g", glues[i]);
            tridiagonal t = glued_wilkinson(COPIES, glues[i]);
            question automatic = {.vectors = true, .may_fall_back = true};
            checked_tridiagonal(at, t, by_index(automatic, 20, 29));
            checked_tridiagonal(at, t, by_index(ITERATED, ORDER - 70, ORDER - 10));
            checked_tridiagonal(
                at, t, by_index(all_pairs(KETLA_ALGORITHM_DIVIDE), ORDER - 70, ORDER - 10));
            end_case();
        }
        checked_tridiagonal(at, glued_wilkinson(COPIES, 1e-7), by_range(ITERATED, 10, 11));
    }
}

TEST(inverse_iteration_copes_with_a_long_cluster) {
    question asked = {KETLA_ALGORITHM_BISECTION, .vectors = true};
    checked_tridiagonal(plain_setting(KETLA_F64), toeplitz(3000, 1, 1e-13),
                        by_index(asked, 0, 138));
}

/* LAPACK's sterf, which works on squares, is off by 0.014 here, with a success code. */
TEST(squares_that_underflow_do_not_spoil_the_large_values) {
    tridiagonal t = {
        host_from_rows(
            5, 1, (const double complex[]){0x1p-662, 0x1.8p-946, 0x1.8p-385, 0x1p-605, 0x1.8p-193}),
        host_from_rows(4, 1, (const double complex[]){-0x1p-901, 0x1p-460, 0.75, -0x1p-547})};
    setting at = plain_setting(KETLA_F64);
    checked_tridiagonal(at, t, all_values(KETLA_ALGORITHM_VENDOR));
    host_matrix a = host_zeros(5, 5);
    for (int64_t i = 0; i < 5; i++) {
        a.data[6 * i] = t.d.data[i];
        if (i < 4) {
            a.data[6 * i + 1] = a.data[6 * i + 5] = t.e.data[i];
        }
    }
    host_matrix lambda = host_from_rows(5, 1, (const double complex[]){-0.75, 0, 0, 0, 0.75});
    checked_hermitian(at, a, lambda, all_values(KETLA_ALGORITHM_VENDOR));
}

/* On this one LAPACK 3.11's stedc misses the bound on orthogonality many times over. */
TEST(weakly_coupled_pairs_near_plus_and_minus_one_have_orthogonal_vectors) {
    static const double complex d[] = {
        -0.7411, 0.7411, -2.538e-09, -0.839,  0.839,  9.816e-08, -1.118e-07,
        -0.7424, 0.7424, 1.361e-12,  -0.7434, 0.7434, 2.21e-06,  -1.947e-07,
        -0.7674, 0.7674, 1.393e-10,  -0.2409, 0.2407, 0.0001987, -2.443e-07,
        -0.3606, 0.3606, 9.819e-09,  -0.5834, 0.4609};
    static const double complex e[] = {-0.6714,   -3.836e-11, 5.501e-05, -0.5441,    -3.049e-05,
                                       3.915e-07, -0.0001396, 0.6699,    -1.395e-09, 1.394e-06,
                                       0.6688,    -0.001646,  3.534e-07, -5.644e-06, -0.6412,
                                       1.347e-05, -1.971e-10, 0.9702,    -0.02869,   -3.213e-07,
                                       2.903e-07, -0.9327,    0.000165,  2.222e-11,  0.7383};
    tridiagonal t = {host_from_rows(COUNT_OF(d), 1, d), host_from_rows(COUNT_OF(e), 1, e)};
    question asked = all_pairs(KETLA_ALGORITHM_DIVIDE);
    asked.may_fall_back = true;
    for (setting at = {0}; each_real_type(&at);) {
        checked_tridiagonal(at, t, asked);
        checked_tridiagonal(at, t, by_index(asked, 13, 26));
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repeated_values_and_zero_off_diagonals_are_ordinary),
        cmocka_unit_test(clusters_of_any_width_have_orthogonal_vectors),
        cmocka_unit_test(graded_matrices_are_ordinary),
        cmocka_unit_test(entries_near_overflow_and_underflow_are_scaled),
        cmocka_unit_test(only_a_wanted_value_that_overflows_is_an_error),
        cmocka_unit_test(glued_wilkinson_matrices_give_all_pairs),
        cmocka_unit_test(subsets_may_cut_through_the_clusters_of_glued_wilkinson_matrices),
        cmocka_unit_test(inverse_iteration_copes_with_a_long_cluster),
        cmocka_unit_test(squares_that_underflow_do_not_spoil_the_large_values),
        cmocka_unit_test(weakly_coupled_pairs_near_plus_and_minus_one_have_orthogonal_vectors),
    };
    return RUN_SUITE(argc, argv, tests);
}
