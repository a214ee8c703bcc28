/* Sparse factorisations and solves. */
#include "tests/sparse/checked.h"

static ketla_report check_system(sparse_form form, host_sparse a, ketla_algorithm algorithm,
                                 ketla_algorithm expected) {
    ketla_report report = KETLA_REPORT_INIT;
    const ketla_sparse_factors *factors = factored(sparse_input(form, a), algorithm, &report);
    CHECK_EQUAL(report.algorithm, expected);
    CHECK(report.factored_on_host != 0);
    CHECK(report.entries >= a.rows);
    checked_solve(form.dtype, factors, a, 1);
    checked_solve(form.dtype, factors, a, 2 + sample_below(4));
    return report;
}

static void check_refusal(sparse_form form, host_sparse a, ketla_algorithm algorithm,
                          ketla_status status, const char *text) {
    ketla_sparse_factor_options options = {sizeof options, .algorithm = algorithm};
    ketla_sparse_factors *factors = (void *)&options;
    begin_case("by %s", ketla_algorithm_name(algorithm));
    CHECK_ERROR(
        ketla_sparse_factor(suite_context(), sparse_input(form, a), &factors, &options, NULL),
        status, text);
    CHECK(factors == NULL);
    end_case();
}

static host_sparse of_order_two(double complex a, double complex b, double complex c,
                                double complex d) {
    return sparse_of_dense(host_from_rows(2, 2, (const double complex[]){a, b, c, d}));
}

TEST(definite_and_general_systems_are_solved_in_every_form) {
    for (sparse_form form = {0}; each_form(&form);) {
        ketla_algorithm automatic = sample_below(2) ? KETLA_ALGORITHM_AUTO : KETLA_ALGORITHM_VENDOR;
        host_sparse definite = sample_dominant(form.dtype, 30, true);
        host_sparse general = sample_dominant(form.dtype, 30, false);
        CHECK(!check_system(form, definite, automatic, KETLA_ALGORITHM_CHOLESKY).fell_back);
        CHECK(!check_system(form, general, automatic, KETLA_ALGORITHM_LU).fell_back);
    }
}

TEST(either_factorisation_can_be_asked_for) {
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse a = sample_dominant(form.dtype, 100, true);
        check_system(form, a, KETLA_ALGORITHM_CHOLESKY, KETLA_ALGORITHM_CHOLESKY);
        check_system(form, a, KETLA_ALGORITHM_LU, KETLA_ALGORITHM_LU);
    }
}

/* On a square grid, with a phase on the links in one direction where the type is complex. */
static host_sparse shifted_laplacian(ketla_dtype dtype, int64_t side, double shift) {
    double complex link = ketla_dtype_is_complex(dtype) ? I : -1;
    host_sparse a = sparse_empty(side * side, side * side);
    for (int64_t i = 0; i < a.rows; i++) {
        sparse_append(&a, i, i, 4 - shift);
        if (i % side > 0) {
            sparse_append(&a, i, i - 1, link);
            sparse_append(&a, i - 1, i, conj(link));
        }
        if (i >= side) {
            sparse_append(&a, i, i - side, -1);
            sparse_append(&a, i - side, i, -1);
        }
    }
    return a;
}

/* A grid's factors have long rows and many rows that are independent; a band's have neither. */
TEST(large_grids_and_bands_are_solved) {
    for (setting at = {0}; each_type(&at);) {
        sparse_form form = plain_form(at.dtype, KETLA_CSR);
        host_sparse grid = shifted_laplacian(at.dtype, 70, 0);
        check_system(form, grid, KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_CHOLESKY);
        check_system(form, grid, KETLA_ALGORITHM_LU, KETLA_ALGORITHM_LU);
        check_system(form, sample_dominant(at.dtype, 5000, false), KETLA_ALGORITHM_AUTO,
                     KETLA_ALGORITHM_LU);
    }
}

TEST(an_indefinite_hermitian_matrix_falls_back_to_lu_unless_cholesky_is_asked_for) {
    for (sparse_form form = {0}; each_format(&form);) {
        const host_sparse matrices[] = {of_order_two(1, 2, 2, 1),
                                        shifted_laplacian(form.dtype, 12, 1.375)};
        for (int i = 0; i < COUNT_OF(matrices); i++) {
            host_sparse a = matrices[i];
            CHECK(check_system(form, a, KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_LU).fell_back);
            check_refusal(form, a, KETLA_ALGORITHM_CHOLESKY, KETLA_ERROR_NOT_DEFINITE, "definite");
        }
    }
}

TEST(cholesky_is_not_applied_to_a_matrix_that_is_not_hermitian) {
    for (sparse_form form = {0}; each_format(&form);) {
        const host_sparse matrices[] = {of_order_two(4, 1, 0, 4), of_order_two(4, 0, 1, 4),
                                        of_order_two(4, 1, 1.03125, 4), of_order_two(4, I, I, 4),
                                        of_order_two(4 + I, 1, 1, 4)};
        for (int i = 0; i < (ketla_dtype_is_complex(form.dtype) ? COUNT_OF(matrices) : 3); i++) {
            check_system(form, matrices[i], KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_LU);
            check_refusal(form, matrices[i], KETLA_ALGORITHM_CHOLESKY, KETLA_ERROR_NOT_DEFINITE,
                          "Hermitian");
        }
    }
}

TEST(a_matrix_that_is_hermitian_to_rounding_takes_cholesky) {
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse a = of_order_two(4, 1, 1 + epsilon_of(form.dtype), 4);
        check_system(form, a, KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_CHOLESKY);
    }
}

TEST(zero_and_tiny_diagonals_are_pivoted_around) {
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse rotated = sample_dominant(form.dtype, 90, false);
        for (int64_t k = 0; k < rotated.count; k++) {
            rotated.entries[k].row = (rotated.entries[k].row + 40) % 90;
        }
        const host_sparse matrices[] = {rotated, of_order_two(0, 1, 1, 0), of_order_two(2, 1, 1, 0),
                                        of_order_two(0x1p-70, 1, 2, 1), of_order_two(-2, 0, 0, -3)};
        for (int i = 0; i < COUNT_OF(matrices); i++) {
            check_system(form, matrices[i], KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_LU);
        }
    }
}

TEST(a_singular_matrix_is_refused) {
    host_sparse stored_zero = of_order_two(1, 0, 0, 0);
    sparse_append(&stored_zero, 1, 1, 0);
    const host_sparse matrices[] = {sparse_empty(1, 1),
                                    sparse_empty(4, 4),
                                    of_order_two(1, 1, 0, 0),
                                    of_order_two(1, 0, 1, 0),
                                    of_order_two(1, 2, 2, 4),
                                    of_order_two(1, 2, 4, 8),
                                    stored_zero};
    for (sparse_form form = {0}; each_format(&form);) {
        for (int i = 0; i < COUNT_OF(matrices); i++) {
            begin_case("matrix %d", i);
            check_refusal(form, matrices[i], KETLA_ALGORITHM_AUTO, KETLA_ERROR_SINGULAR,
                          "singular");
            check_refusal(form, matrices[i], KETLA_ALGORITHM_LU, KETLA_ERROR_SINGULAR, "singular");
            check_refusal(form, matrices[i], KETLA_ALGORITHM_CHOLESKY, KETLA_ERROR_NOT_DEFINITE,
                          "a is not");
            end_case();
        }
    }
}

TEST(nan_and_inf_are_refused_in_a_and_in_b) {
    const double complex spoilers[] = {NAN, -INFINITY, complex_of(1, NAN)};
    for (sparse_form form = {0}; each_format(&form);) {
        setting at = plain_setting(form.dtype);
        host_sparse a = of_order_two(2, 1, 1, 2);
        const ketla_sparse_factors *factors = factored(sparse_input(form, a), 0, NULL);
        for (int i = 0; i < (ketla_dtype_is_complex(form.dtype) ? 3 : 2); i++) {
            check_refusal(form, of_order_two(2, 1, spoilers[i], 2), KETLA_ALGORITHM_AUTO,
                          KETLA_ERROR_NONFINITE, "non-finite");
            const ketla_matrix *b = input(at, host_constant(2, 1, spoilers[i]));
            CHECK_ERROR(
                ketla_sparse_solve(suite_context(), factors, b, output(at, 2, 1), NULL, NULL),
                KETLA_ERROR_NONFINITE, "non-finite");
        }
        checked_solve(form.dtype, factors, a, 1);
    }
}

TEST(entries_near_overflow_and_underflow_are_solved_for) {
    for (sparse_form form = {0}; each_format(&form);) {
        setting at = plain_setting(form.dtype);
        double huge = huge_scale(form.dtype);
        double tiny = tiny_scale(form.dtype);
        const double scales[][2] = {{huge, huge}, {tiny, tiny}, {1, huge}, {tiny, 1}};
        for (int i = 0; i < 2 * COUNT_OF(scales); i++) {
            const double *scale = scales[i / 2];
            begin_case("a times %g, b times %g", scale[0], scale[1]);
            host_sparse a = sample_dominant(form.dtype, 25, i % 2 == 0);
            host_matrix b = sample_integer_matrix(form.dtype, 25, 2);
            const ketla_sparse *scaled = sparse_input(form, sparse_scaled(scale[0], a));
            const ketla_matrix *x = output(at, 25, 2);
            REQUIRE_OK(ketla_sparse_solve(suite_context(), factored(scaled, 0, NULL),
                                          input(at, host_scaled(scale[1], b)), x, NULL, NULL));
            check_residual(form.dtype, a, host_scaled(scale[0] / scale[1], fetch(x)), b);
            end_case();
        }
    }
}

TEST(columns_of_b_may_differ_vastly_in_scale_or_be_zero) {
    for (setting at = {0}; each_type(&at);) {
        host_sparse a = sample_dominant(at.dtype, 25, at.step % 2 == 0);
        double large = sqrt(huge_scale(at.dtype)) * 0x1p30;
        host_matrix scales = host_from_rows(3, 1, (const double complex[]){large, 0, 1 / large});
        host_matrix b = host_scaled_columns(sample_integer_matrix(at.dtype, 25, 3), scales);
        const ketla_matrix *x = output(at, 25, 3);
        const ketla_sparse *matrix = sparse_input(sample_form(at.dtype), a);
        REQUIRE_OK(ketla_sparse_solve(suite_context(), factored(matrix, 0, NULL), input(at, b), x,
                                      NULL, NULL));
        check_residual(at.dtype, a, fetch(x), b);
    }
}

TEST(a_solution_that_overflows_is_an_error) {
    for (setting at = {0}; each_type(&at);) {
        host_sparse a = sparse_scaled(tiny_scale(at.dtype), of_order_two(2, 1, 0, 2));
        const ketla_sparse *matrix = sparse_input(sample_form(at.dtype), a);
        const ketla_matrix *b = input(at, host_constant(2, 1, huge_scale(at.dtype)));
        CHECK_ERROR(ketla_sparse_solve(suite_context(), factored(matrix, 0, NULL), b,
                                       output(at, 2, 1), NULL, NULL),
                    KETLA_ERROR_OVERFLOW, "overflow");
    }
}

TEST(orders_zero_and_one_and_no_columns_are_ordinary) {
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse none = sparse_empty(0, 0);
        checked_solve(form.dtype, factored(sparse_input(form, none), 0, NULL), none, 2);
        host_sparse four = sparse_of_dense(host_constant(1, 1, 4));
        check_system(form, four, KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_CHOLESKY);
        check_system(form, sparse_scaled(-1, four), KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_LU);
        checked_solve(form.dtype, factored(sparse_input(form, four), 0, NULL), four, 0);
    }
}

TEST(many_columns_are_solved_for_at_once) {
    const int64_t counts[] = {31, 32, 33, 300};
    for (setting at = {0}; each_type(&at);) {
        host_sparse a = sample_dominant(at.dtype, 60, at.step % 2 == 0);
        const ketla_sparse_factors *factors =
            factored(sparse_input(sample_form(at.dtype), a), KETLA_ALGORITHM_AUTO, NULL);
        for (int i = 0; i < COUNT_OF(counts); i++) {
            checked_solve(at.dtype, factors, a, counts[i]);
        }
    }
}

TEST(x_may_be_the_very_view_that_b_is) {
    for (setting at = {0}; each_setting(&at);) {
        host_sparse a = sample_dominant(at.dtype, 15, sample_below(2) == 0);
        const ketla_sparse *matrix = sparse_input(plain_form(at.dtype, KETLA_CSC), a);
        host_matrix b = sample_gaussian(at.dtype, 15, 3);
        const ketla_matrix *both = input_output(at, b);
        REQUIRE_OK(
            ketla_sparse_solve(suite_context(), factored(matrix, 0, NULL), both, both, NULL, NULL));
        check_residual(at.dtype, a, fetch(both), b);
    }
}

/* Wilkinson's matrix, on which partial pivoting doubles the last column at each step, and one with
 * a diagonal that is just large enough for threshold pivoting to prefer it. */
static host_sparse growing_matrix(int64_t order, double diagonal) {
    host_sparse a = sparse_empty(order, order);
    for (int64_t i = 0; i < order; i++) {
        for (int64_t j = 0; j < order; j++) {
            sparse_append(&a, i, j, j == order - 1 ? 1 : i == j ? diagonal : i > j ? -1 : 0);
        }
    }
    return a;
}

TEST(pivot_growth_never_gives_a_wrong_answer_with_a_success_code) {
    for (setting at = {0}; each_type(&at);) {
        sparse_form form = plain_form(at.dtype, KETLA_CSR);
        check_system(form, growing_matrix(40, 1), KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_LU);
        check_system(form, growing_matrix(30, 0.125), KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_LU);

        host_sparse a = growing_matrix(200, 1);
        host_matrix b = sample_gaussian(at.dtype, 200, 1);
        const ketla_matrix *x = output(at, 200, 1);
        ketla_status status = ketla_sparse_solve(
            suite_context(), factored(sparse_input(form, a), 0, NULL), input(at, b), x, NULL, NULL);
        if (status == KETLA_OK) {
            check_residual(at.dtype, a, fetch(x), b);
        } else {
            CHECK_ERROR(status, KETLA_ERROR_NO_CONVERGENCE, "residual");
        }
    }
}

TEST(factors_outlive_their_matrix_and_context_and_give_the_same_bits) {
    for (setting at = {0}; each_type(&at);) {
        host_sparse a = sample_dominant(at.dtype, 300, at.step % 2 == 0);
        host_matrix b = sample_gaussian(at.dtype, 300, 2);
        const ketla_matrix *first = output(at, 300, 2);
        ketla_sparse_factors *factors = NULL;
        begin_case("a context that ends");
        const ketla_sparse *matrix = sparse_input(plain_form(at.dtype, KETLA_CSR), a);
        REQUIRE_OK(ketla_sparse_factor(use_context(NULL, NULL), matrix, &factors, NULL, NULL));
        REQUIRE_OK(ketla_sparse_solve(suite_context(), factors, input(at, b), first, NULL, NULL));
        end_case();
        const ketla_matrix *second = output(at, 300, 2);
        REQUIRE_OK(ketla_sparse_solve(suite_context(), factors, input(at, b), second, NULL, NULL));
        check_residual(at.dtype, a, fetch(second), b);
        check_close("the second solution", fetch(second), fetch(first), 0);
        REQUIRE_OK(ketla_sparse_factors_free(suite_context(), factors));
    }
    REQUIRE_OK(ketla_sparse_factors_free(suite_context(), NULL));
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(definite_and_general_systems_are_solved_in_every_form),
        cmocka_unit_test(either_factorisation_can_be_asked_for),
        cmocka_unit_test(large_grids_and_bands_are_solved),
        cmocka_unit_test(
            an_indefinite_hermitian_matrix_falls_back_to_lu_unless_cholesky_is_asked_for),
        cmocka_unit_test(cholesky_is_not_applied_to_a_matrix_that_is_not_hermitian),
        cmocka_unit_test(a_matrix_that_is_hermitian_to_rounding_takes_cholesky),
        cmocka_unit_test(zero_and_tiny_diagonals_are_pivoted_around),
        cmocka_unit_test(a_singular_matrix_is_refused),
        cmocka_unit_test(nan_and_inf_are_refused_in_a_and_in_b),
        cmocka_unit_test(entries_near_overflow_and_underflow_are_solved_for),
        cmocka_unit_test(columns_of_b_may_differ_vastly_in_scale_or_be_zero),
        cmocka_unit_test(a_solution_that_overflows_is_an_error),
        cmocka_unit_test(orders_zero_and_one_and_no_columns_are_ordinary),
        cmocka_unit_test(many_columns_are_solved_for_at_once),
        cmocka_unit_test(x_may_be_the_very_view_that_b_is),
        cmocka_unit_test(pivot_growth_never_gives_a_wrong_answer_with_a_success_code),
        cmocka_unit_test(factors_outlive_their_matrix_and_context_and_give_the_same_bits),
    };
    return RUN_SUITE(argc, argv, tests);
}
