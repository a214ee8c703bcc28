/* Cholesky factorisation, and triangular and general solves. */
#include "tests/dense/checked.h"

static const ketla_algorithm algorithms[] = {KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_VENDOR,
                                             KETLA_ALGORITHM_HOUSEHOLDER};
static const int64_t orders[] = {0, 1, 2, 17, 70};

TEST(cholesky_factors_either_triangle_in_every_layout) {
    for (setting at = {0}; each_setting(&at);) {
        checked_cholesky(at, sample_definite(at.dtype, 9), KETLA_LOWER);
        checked_cholesky(at, sample_definite(at.dtype, 9), KETLA_UPPER);
    }
}

TEST(cholesky_factors_every_order_and_scale) {
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(orders); i++) {
            host_matrix a = sample_definite(at.dtype, orders[i]);
            checked_cholesky(at, a, KETLA_LOWER);
            checked_cholesky(at, host_scaled(128 * huge_scale(at.dtype), a), KETLA_UPPER);
            checked_cholesky(at, host_scaled(tiny_scale(at.dtype), a), KETLA_LOWER);
        }
    }
    checked_cholesky(plain_setting(KETLA_F64), sample_definite(KETLA_F64, 400), KETLA_UPPER);
}

TEST(cholesky_names_the_minor_that_is_not_positive) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = sample_definite(at.dtype, 40);
        const ketla_matrix *factor = output(at, 40, 40);
        AT(a, 36, 36) = -1;
        CHECK_ERROR(ketla_cholesky(suite_context(), input(at, a), factor, NULL, NULL),
                    KETLA_ERROR_NOT_DEFINITE, "order 37");
        CHECK_ERROR(
            ketla_cholesky(suite_context(), input(at, host_zeros(40, 40)), factor, NULL, NULL),
            KETLA_ERROR_NOT_DEFINITE, "order 1");
    }
}

/* The variant's bits choose the upper triangle, a unit diagonal, and a solve in place. */
static void check_triangular(setting at, host_matrix a, host_matrix b, unsigned variant) {
    ketla_solve_triangular_options options = {sizeof options, (variant & 1U) != 0,
                                              (variant & 2U) != 0};
    bool in_place = (variant & 4U) != 0;
    begin_case("%s%s solve of order %d%s", options.unit_diagonal ? "unit " : "",
               options.triangle == KETLA_UPPER ? "upper" : "lower", (int)a.rows,
               in_place ? " in place" : "");
    a = host_rounded(host_triangle(a, options.triangle, 0), at.dtype);
    b = host_rounded(b, at.dtype);
    host_matrix stored = host_triangle(a, options.triangle, NAN);
    for (int64_t i = 0; options.unit_diagonal && i < a.rows; i++) {
        AT(a, i, i) = 1;
        AT(stored, i, i) = i % 2 ? NAN : 0;
    }
    const ketla_matrix *t = input(at, stored);
    const ketla_matrix *x = in_place ? input_output(at, b) : output(at, b.rows, b.cols);
    REQUIRE_OK(
        ketla_solve_triangular(suite_context(), t, in_place ? x : input(at, b), x, &options));
    check_solution(at.dtype, a, b, fetch(x));
    end_case();
}

/* Well conditioned, and so are its triangles. */
static host_matrix near_identity(ketla_dtype dtype, int64_t order) {
    return host_sum(2, host_identity(order), 0.3 / sqrt((double)larger(order, 1)),
                    sample_gaussian(dtype, order, order));
}

TEST(triangular_solves_read_one_triangle_in_every_layout) {
    for (setting at = {0}; each_setting(&at);) {
        for (unsigned variant = 0; variant < 8; variant++) {
            check_triangular(at, near_identity(at.dtype, 7), sample_gaussian(at.dtype, 7, 3),
                             variant);
        }
    }
}

static ketla_report checked_solve(setting at, host_matrix a, host_matrix b, request how,
                                  bool in_place) {
    begin_factorisation(in_place ? "solve in place" : "solve", a, how);
    a = host_rounded(a, at.dtype);
    b = host_rounded(b, at.dtype);
    ketla_solve_options options = {sizeof options, .algorithm = how.algorithm};
    ketla_report report = KETLA_REPORT_INIT;
    const ketla_matrix *source = input(at, a);
    const ketla_matrix *x = in_place ? input_output(at, b) : output(at, b.rows, b.cols);
    REQUIRE_OK(
        ketla_solve(suite_context(), source, in_place ? x : input(at, b), x, &options, &report));
    check_report(&report, how, report.rank);
    check_solution(at.dtype, a, b, fetch(x));
    end_case();
    return report;
}

static void check_each_solver(setting at, host_matrix a, host_matrix b) {
    for (int i = 0; i < COUNT_OF(algorithms); i++) {
        request how = {.algorithm = algorithms[i], .direct = a.rows > 0 && b.cols > 0};
        checked_solve(at, a, b, how, false);
    }
    check_triangular(at, a, b, 0);
    check_triangular(at, a, b, 1);
}

TEST(general_solves_work_in_every_layout_and_in_place) {
    for (setting at = {0}; each_setting(&at);) {
        for (int i = 0; i < 2 * COUNT_OF(algorithms); i++) {
            checked_solve(at, sample_gaussian(at.dtype, 8, 8), sample_gaussian(at.dtype, 8, 3),
                          (request){.algorithm = algorithms[i / 2], .direct = true}, i % 2);
        }
    }
}

TEST(every_order_and_count_of_columns_is_solved) {
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(orders); i++) {
            host_matrix a = near_identity(at.dtype, orders[i]);
            check_each_solver(at, a, sample_gaussian(at.dtype, orders[i], 1));
            check_each_solver(at, a, sample_gaussian(at.dtype, orders[i], 33));
            check_each_solver(at, a, host_zeros(orders[i], i % 2));
        }
    }
    check_each_solver(plain_setting(KETLA_F64), near_identity(KETLA_F64, 400),
                      sample_gaussian(KETLA_F64, 400, 70));
}

TEST(systems_near_overflow_and_underflow_are_solved) {
    for (setting at = {0}; each_type(&at);) {
        double huge = huge_scale(at.dtype);
        double tiny = tiny_scale(at.dtype);
        const double scales[][2] = {{huge, huge}, {tiny, tiny}, {1, huge}, {tiny, 1}, {huge, 1e9}};
        for (int i = 0; i < COUNT_OF(scales); i++) {
            begin_case("a at %g, b at %g", scales[i][0], scales[i][1]);
            check_each_solver(at, host_scaled(scales[i][0], near_identity(at.dtype, 10)),
                              host_scaled(scales[i][1], sample_gaussian(at.dtype, 10, 2)));
            end_case();
        }
    }
}

TEST(ill_conditioned_systems_keep_the_residual_bound) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix sigma = graded_values(30, 10 * epsilon_of(at.dtype));
        for (int i = 0; i < COUNT_OF(algorithms); i++) {
            checked_solve(at, sample_with_singular_values(at.dtype, 30, 30, sigma),
                          sample_gaussian(at.dtype, 30, 2), (request){.algorithm = algorithms[i]},
                          false);
        }
    }
}

/* Partial pivoting doubles its last column at every step. */
static host_matrix wilkinson_matrix(int64_t order) {
    host_matrix a = host_triangle(host_constant(order, order, -1), KETLA_LOWER, 0);
    for (int64_t i = 0; i < order; i++) {
        AT(a, i, i) = AT(a, i, order - 1) = 1;
    }
    return a;
}

TEST(growing_pivots_make_the_solve_fall_back) {
    for (setting at = {0}; each_type(&at);) {
        for (int64_t n = 10; n <= 160; n *= 2) {
            host_matrix b = sample_gaussian(at.dtype, n, 2);
            ketla_report report = checked_solve(at, wilkinson_matrix(n), b, (request){0}, n == 80);
            CHECK(n < 40 || (report.fell_back && report.algorithm == KETLA_ALGORITHM_HOUSEHOLDER));
        }
    }
}

TEST(singular_systems_are_refused_with_b_intact) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = near_identity(at.dtype, 6);
        host_set_block(a, 0, 3, host_zeros(6, 1));
        const ketla_matrix *singular = input(at, a);
        const ketla_matrix *b = input(at, sample_gaussian(at.dtype, 6, 2));
        CHECK_ERROR(ketla_solve_triangular(suite_context(), singular, b, b, NULL),
                    KETLA_ERROR_SINGULAR, "singular");
        for (int i = 0; i < COUNT_OF(algorithms); i++) {
            ketla_solve_options options = {sizeof options, .algorithm = algorithms[i]};
            CHECK_ERROR(ketla_solve(suite_context(), singular, b, b, &options, NULL),
                        KETLA_ERROR_SINGULAR, "singular");
        }
    }
}

TEST(a_solution_that_overflows_is_an_error) {
    for (setting at = {0}; each_type(&at);) {
        const ketla_matrix *a = input(at, host_scaled(0x1p-40, near_identity(at.dtype, 4)));
        const ketla_matrix *b = input(at, host_constant(4, 1, huge_scale(at.dtype)));
        const ketla_matrix *x = output(at, 4, 1);
        CHECK_ERROR(ketla_solve_triangular(suite_context(), a, b, x, NULL), KETLA_ERROR_OVERFLOW,
                    "overflow");
        CHECK_ERROR(ketla_solve(suite_context(), a, b, x, NULL, NULL), KETLA_ERROR_OVERFLOW,
                    "overflow");
    }
}

TEST(scaling_does_not_flush_a_small_pivot) {
    for (setting at = {0}; each_type(&at);) {
        double size = is_single(at.dtype) ? 0x1p80 : 0x1p660;
        host_matrix a = host_identity(2);
        AT(a, 0, 0) = size;
        AT(a, 1, 1) = 1 / size;
        const ketla_matrix *matrix = input(at, a);
        const ketla_matrix *b = input(at, host_constant(2, 1, 1));
        const ketla_matrix *x = output(at, 2, 1);
        for (int general = 0; general < 2; general++) {
            REQUIRE_OK(general ? ketla_solve(suite_context(), matrix, b, x, NULL, NULL)
                               : ketla_solve_triangular(suite_context(), matrix, b, x, NULL));
            check_close("a x", host_product(a, fetch(x)), host_constant(2, 1, 1),
                        4 * epsilon_of(at.dtype));
        }
        REQUIRE_OK(ketla_cholesky(suite_context(), matrix, NULL, NULL, NULL));
    }
}

TEST(tiny_matrices_are_factored_and_solved_in_every_layout) {
    for (setting at = {0}; each_setting(&at);) {
        for (int64_t n = 1; n <= 8; n++) {
            checked_cholesky(at, sample_definite(at.dtype, n), n % 2 ? KETLA_LOWER : KETLA_UPPER);
            checked_solve(at, sample_gaussian(at.dtype, n, n), sample_gaussian(at.dtype, n, 9 - n),
                          (request){0}, n % 3 == 0);
        }
    }
}

/* `steep` has no very small pivot, and yet its inverse has an entry near 2^120. */
TEST(tiny_systems_have_the_safeguards_of_large_ones) {
    for (setting at = {0}; each_type(&at);) {
        const ketla_matrix *b = input(at, sample_gaussian(at.dtype, 3, 1)), *x = output(at, 3, 1);
        host_matrix a =
            host_product(sample_gaussian(at.dtype, 3, 2), sample_gaussian(at.dtype, 2, 3));
        CHECK_ERROR(ketla_solve(suite_context(), input(at, a), b, x, NULL, NULL),
                    KETLA_ERROR_SINGULAR, "singular");
        host_matrix steep = host_sum(0x1p-15 - 1, host_identity(8), 1,
                                     host_triangle(host_constant(8, 8, 1), KETLA_UPPER, 0));
        if (is_single(at.dtype)) {
            CHECK_ERROR(ketla_solve(suite_context(), input(at, steep),
                                    input(at, host_constant(8, 1, 0x1p30)), output(at, 8, 1), NULL,
                                    NULL),
                        KETLA_ERROR_OVERFLOW, "overflow");
        }
        a = host_identity(3);
        AT(a, 2, 0) = NAN;
        CHECK_ERROR(ketla_solve(suite_context(), input(at, a), b, x, NULL, NULL),
                    KETLA_ERROR_NONFINITE, "row 2, column 0");
        AT(a, 2, 0) = 2;
        CHECK_ERROR(ketla_cholesky(suite_context(), input(at, a), output(at, 3, 3), NULL, NULL),
                    KETLA_ERROR_NOT_DEFINITE, "order 3");
    }
}

TEST(a_tiny_system_solves_a_column_near_underflow_beside_an_ordinary_one) {
    host_matrix b = sample_gaussian(KETLA_C128, 3, 2);
    for (int64_t i = 0; i < 3; i++) {
        AT(b, i, 1) *= 0x1p-1010;
    }
    checked_solve(plain_setting(KETLA_C128),
                  host_scaled(0x1p-38, sample_gaussian(KETLA_C128, 3, 3)), b, (request){0}, false);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cholesky_factors_either_triangle_in_every_layout),
        cmocka_unit_test(cholesky_factors_every_order_and_scale),
        cmocka_unit_test(cholesky_names_the_minor_that_is_not_positive),
        cmocka_unit_test(triangular_solves_read_one_triangle_in_every_layout),
        cmocka_unit_test(general_solves_work_in_every_layout_and_in_place),
        cmocka_unit_test(every_order_and_count_of_columns_is_solved),
        cmocka_unit_test(systems_near_overflow_and_underflow_are_solved),
        cmocka_unit_test(ill_conditioned_systems_keep_the_residual_bound),
        cmocka_unit_test(growing_pivots_make_the_solve_fall_back),
        cmocka_unit_test(singular_systems_are_refused_with_b_intact),
        cmocka_unit_test(a_solution_that_overflows_is_an_error),
        cmocka_unit_test(scaling_does_not_flush_a_small_pivot),
        cmocka_unit_test(tiny_matrices_are_factored_and_solved_in_every_layout),
        cmocka_unit_test(tiny_systems_have_the_safeguards_of_large_ones),
        cmocka_unit_test(a_tiny_system_solves_a_column_near_underflow_beside_an_ordinary_one),
    };
    return RUN_SUITE(argc, argv, tests);
}
