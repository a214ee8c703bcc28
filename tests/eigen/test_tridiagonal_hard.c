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

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repeated_values_and_zero_off_diagonals_are_ordinary),
        cmocka_unit_test(clusters_of_any_width_have_orthogonal_vectors),
        cmocka_unit_test(graded_matrices_are_ordinary),
        cmocka_unit_test(entries_near_overflow_and_underflow_are_scaled),
        cmocka_unit_test(only_a_wanted_value_that_overflows_is_an_error),
        cmocka_unit_test(glued_wilkinson_matrices_give_all_pairs),
        cmocka_unit_test(inverse_iteration_copes_with_a_long_cluster),
        cmocka_unit_test(squares_that_underflow_do_not_spoil_the_large_values),
        cmocka_unit_test(subsets_may_cut_through_the_clusters_of_glued_wilkinson_matrices),
    };
    return RUN_SUITE(argc, argv, tests);
}
