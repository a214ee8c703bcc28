/* QR and LQ. */
#include "tests/dense/checked.h"

static const ketla_algorithm algorithms[] = {KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_VENDOR,
                                             KETLA_ALGORITHM_HOUSEHOLDER, KETLA_ALGORITHM_CHOLESKY};

static void check_each_algorithm(setting at, host_matrix a, request how) {
    for (int i = 0; i < COUNT_OF(algorithms); i++) {
        how.algorithm = algorithms[i];
        checked_qr(at, a, how);
    }
}

static void check_thin_and_full(setting at, const char *name, host_matrix a) {
    begin_case("%s", name);
    check_each_algorithm(at, a, (request){.full = false});
    check_each_algorithm(at, a, (request){.full = true});
    end_case();
}

TEST(every_shape_factors_thin_and_full) {
    const shape shapes[] = {{7, 4},   {5, 1}, {96, 64}, {1, 1},  {5, 5},
                            {80, 80}, {4, 7}, {1, 5},   {64, 96}};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(shapes); i++) {
            host_matrix a = sample_gaussian(at.dtype, shapes[i].rows, shapes[i].cols);
            check_thin_and_full(at, "Gaussian", a);
            check_each_algorithm(at, a, (request){.mirrored = true, .full = i % 2 == 0});
        }
    }
}

TEST(every_layout_and_space_works) {
    for (setting at = {0}; each_setting(&at);) {
        check_each_algorithm(at, sample_gaussian(at.dtype, 19, 7), (request){.direct = true});
        check_each_algorithm(at, sample_gaussian(at.dtype, 6, 11), (request){.mirrored = true});
        checked_qr(at, sample_gaussian(at.dtype, 9, 4), (request){.full = true, .mirrored = true});
    }
}

TEST(forced_algorithms_run_without_fallback_on_ordinary_input) {
    const shape shapes[] = {{60, 20}, {400, 9}, {33, 33}, {50, 1}};
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int i = 0; i < COUNT_OF(shapes); i++) {
            host_matrix a = sample_with_singular_values(at.dtype, shapes[i].rows, shapes[i].cols,
                                                        graded_values(shapes[i].cols, 0.1));
            check_each_algorithm(at, a, (request){.direct = true});
        }
    }
}

TEST(a_single_column_gives_its_direction_and_length) {
    for (setting at = {0}; each_type(&at);) {
        double complex unit = ketla_dtype_is_complex(at.dtype) ? complex_of(0, 1) : 1;
        host_matrix a = host_from_rows(2, 1, (double complex[]){3 * unit, 4});
        for (int i = 0; i < COUNT_OF(algorithms); i++) {
            factors qr = checked_qr(at, a, (request){.algorithm = algorithms[i]});
            check_close("q", qr.left, host_scaled(0.2, a), 4 * epsilon_of(at.dtype));
            check_close("r", qr.right, host_constant(1, 1, 5), 20 * epsilon_of(at.dtype));
        }
    }
}

TEST(empty_matrices_are_ordinary) {
    for (setting at = {0}; each_type(&at);) {
        check_thin_and_full(at, "empty", host_zeros(0, 0));
        check_thin_and_full(at, "empty", host_zeros(0, 3));
        check_thin_and_full(at, "empty", host_zeros(3, 0));
    }
}

TEST(q_is_orthonormal_whatever_the_rank) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        check_thin_and_full(at, "zero", host_zeros(20, 8));
        check_thin_and_full(at, "ones", host_constant(20, 8, 1));
        check_thin_and_full(at, "wide of rank 3", sample_low_rank(at.dtype, 10, 24, 3));
        check_thin_and_full(at, "of rank 10", sample_low_rank(at.dtype, 40, 20, 10));
        host_matrix a = sample_low_rank(at.dtype, 7, 4, 2);
        host_set_block(a, 0, 1, host_zeros(7, 1));
        check_thin_and_full(at, "rank 2 with a zero column", a);
        for (int64_t j = 0; j < 12; j += 11) {
            a = sample_gaussian(at.dtype, 50, 12);
            host_set_block(a, 0, j, host_block(a, 0, 5, 50, 1));
            check_thin_and_full(at, "a repeated column", a);
            host_set_block(a, 0, j, host_zeros(50, 1));
            check_thin_and_full(at, "a zero column", a);
        }
        a = host_zeros(30, 10);
        host_set_block(a, 4, 0, sample_gaussian(at.dtype, 6, 10));
        check_thin_and_full(at, "fewer nonzero rows than columns", a);
    }
}

TEST(any_condition_number_keeps_the_bounds) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int decades = 0; decades <= 18; decades++) {
            begin_case("condition 1e%d", decades);
            host_matrix graded = graded_values(16, pow(10, -decades));
            host_matrix one_small = host_constant(16, 1, 1);
            one_small.data[15] = graded.data[15];
            for (int64_t rows = 24; rows <= 120; rows += 96) {
                check_each_algorithm(at, sample_with_singular_values(at.dtype, rows, 16, graded),
                                     (request){0});
                checked_qr(at, sample_with_singular_values(at.dtype, rows, 16, one_small),
                           (request){.algorithm = KETLA_ALGORITHM_CHOLESKY});
            }
            end_case();
        }
    }
}

/* Nearly singular, with nothing small on its diagonal to show it. */
static host_matrix kahan_matrix(int64_t order, double angle) {
    host_matrix a = host_zeros(order, order);
    for (int64_t i = 0; i < order; i++) {
        for (int64_t j = i; j < order; j++) {
            AT(a, i, j) = pow(sin(angle), (double)i) * (i == j ? 1 : -cos(angle));
        }
    }
    return a;
}

TEST(kahan_matrices_keep_the_bounds) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int64_t n = 12; n <= 96; n += 21) {
            begin_case("Kahan");
            host_matrix kahan = kahan_matrix(n, 1.2);
            host_matrix basis =
                sample_with_singular_values(at.dtype, 4 * n + 1, n, host_constant(n, 1, 1));
            request how = {.algorithm = KETLA_ALGORITHM_CHOLESKY};
            checked_qr(at, kahan, how);
            checked_qr(at, host_product(basis, kahan), how);
            end_case();
        }
    }
}

TEST(graded_rows_and_columns_keep_the_bounds) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int decades = 5; decades <= 35; decades += 10) {
            begin_case("over %d decades", decades);
            host_matrix a = sample_gaussian(at.dtype, 50, 12);
            double last = pow(10, -decades);
            check_thin_and_full(at, "rows", host_scaled_rows(graded_values(50, last), a));
            check_thin_and_full(at, "columns", host_scaled_columns(a, graded_values(12, last)));
            check_thin_and_full(at, "rising columns",
                                host_scaled_columns(a, graded_values(12, 1 / last)));
            end_case();
        }
    }
}

TEST(entries_near_overflow_and_underflow_are_scaled) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        host_matrix a = sample_gaussian(at.dtype, 30, 10);
        check_thin_and_full(at, "huge", host_scaled(huge_scale(at.dtype), a));
        check_thin_and_full(at, "tiny", host_scaled(tiny_scale(at.dtype), a));
        host_matrix scales = host_constant(10, 1, tiny_scale(at.dtype));
        scales.data[4] = huge_scale(at.dtype);
        check_thin_and_full(at, "one huge column among tiny", host_scaled_columns(a, scales));
    }
}

TEST(a_factor_alone_is_the_one_that_both_would_give) {
    const shape shapes[] = {{40, 12}, {12, 12}, {12, 20}};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(shapes) * COUNT_OF(algorithms); i++) {
            shape size = shapes[i / COUNT_OF(algorithms)];
            request how = {.algorithm = algorithms[i % COUNT_OF(algorithms)]};
            host_matrix a = sample_gaussian(at.dtype, size.rows, size.cols);
            host_set_block(a, 0, 0, sample_definite(at.dtype, 12));
            factors both = checked_qr(at, a, how);

            begin_factorisation("one factor of the qr", a, how);
            ketla_qr_options options = KETLA_QR_OPTIONS_INIT;
            options.algorithm = how.algorithm;
            const ketla_matrix *q = output(at, size.rows, 12);
            const ketla_matrix *r = output(at, 12, size.cols);
            REQUIRE_OK(ketla_qr(suite_context(), input(at, a), q, NULL, &options, NULL));
            REQUIRE_OK(ketla_qr(suite_context(), input(at, a), NULL, r, &options, NULL));
            double bound = residual_bound(at.dtype, larger(size.rows, size.cols));
            check_close("q", fetch(q), both.left, bound);
            check_close("r", fetch(r), both.right, bound * host_norm_one(a));
            end_case();
        }
    }
}

TEST(r_alone_has_the_singular_values_of_an_ill_conditioned_matrix) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int i = 0; i < 8 * COUNT_OF(algorithms); i++) {
            int decades = 2 * (i / COUNT_OF(algorithms) + 1);
            ketla_qr_options options = KETLA_QR_OPTIONS_INIT;
            options.algorithm = algorithms[i % COUNT_OF(algorithms)];
            begin_case("70x14 by %s, condition 1e%d", ketla_algorithm_name(options.algorithm),
                       decades);
            host_matrix sigma = graded_values(14, pow(10, -decades));
            host_matrix a = sample_with_singular_values(at.dtype, 70, 14, sigma);
            const ketla_matrix *r = output(at, 14, 14);
            REQUIRE_OK(ketla_qr(suite_context(), input(at, a), NULL, r, &options, NULL));
            check_values(at.dtype, 70, host_singular_values(fetch(r)), sigma, 1);
            end_case();
        }
    }
}

TEST(matrices_of_several_blocks_factor) {
    setting real = plain_setting(KETLA_F64);
    begin_case("f64");
    check_each_algorithm(real, sample_gaussian(KETLA_F64, 600, 300), (request){.direct = true});
    check_each_algorithm(real, sample_gaussian(KETLA_F64, 5000, 70), (request){.direct = true});
    checked_qr(real, sample_with_singular_values(KETLA_F64, 600, 300, graded_values(300, 1e-14)),
               (request){.algorithm = KETLA_ALGORITHM_CHOLESKY});
    checked_qr(real, sample_gaussian(KETLA_F64, 590, 530),
               (request){.algorithm = KETLA_ALGORITHM_HOUSEHOLDER, .full = true, .direct = true});
    end_case();
    begin_case("c64");
    check_each_algorithm(plain_setting(KETLA_C64), sample_gaussian(KETLA_C64, 301, 333),
                         (request){0});
    end_case();
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_factors_thin_and_full),
        cmocka_unit_test(every_layout_and_space_works),
        cmocka_unit_test(forced_algorithms_run_without_fallback_on_ordinary_input),
        cmocka_unit_test(a_single_column_gives_its_direction_and_length),
        cmocka_unit_test(empty_matrices_are_ordinary),
        cmocka_unit_test(q_is_orthonormal_whatever_the_rank),
        cmocka_unit_test(any_condition_number_keeps_the_bounds),
        cmocka_unit_test(kahan_matrices_keep_the_bounds),
        cmocka_unit_test(graded_rows_and_columns_keep_the_bounds),
        cmocka_unit_test(entries_near_overflow_and_underflow_are_scaled),
        cmocka_unit_test(a_factor_alone_is_the_one_that_both_would_give),
        cmocka_unit_test(r_alone_has_the_singular_values_of_an_ill_conditioned_matrix),
        cmocka_unit_test(matrices_of_several_blocks_factor),
    };
    return RUN_SUITE(argc, argv, tests);
}
