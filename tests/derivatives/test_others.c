/* The derivatives of QR, LQ, the polar decomposition, the solves and the exponential. */
#include <math.h>

#include "tests/derivatives/rules.h"

TEST(each_matches_differences_in_any_layout) {
    for (setting at = {0}; each_setting(&at);) {
        for (operation what = QR; what < OPERATIONS; what++) {
            begin_case("operation %d", what);
            problem p = sample_problem(at.dtype, what);
            p.options.triangle = at.step % 2;
            p.options.unit_diagonal = at.step % 3 == 0;
            check_against_differences(at, &p);
            end_case();
        }
    }
}

TEST(factors_of_every_shape_match_differences) {
    const int64_t shapes[][2] = {{6, 6}, {4, 7}, {7, 4}, {1, 3}, {3, 1}};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 3 * COUNT_OF(shapes); i++) {
            begin_case("form %d", i);
            const int64_t *shape = shapes[i / 3];
            host_matrix values = host_constant(smaller(shape[0], shape[1]), 1, 40);
            problem p = problem_of(
                QR + i % 3, sample_with_singular_values(at.dtype, shape[0], shape[1], values));
            check_against_differences(at, &p);
            end_case();
        }
    }
}

static parts cotangents_of_product(host_matrix b, parts y) {
    return (parts){
        {host_product(b, host_adjoint(y.of[RIGHT])), host_product(host_adjoint(y.of[LEFT]), b)}};
}

static void check_product_s_tangent(setting at, problem *p, parts y, host_matrix da) {
    parts dy = y;
    REQUIRE_OK(push_forward(at, p, y, da, &dy));
    check_near("the product's tangent",
               host_sum(1, host_product(dy.of[LEFT], y.of[RIGHT]), 1,
                        host_product(y.of[LEFT], dy.of[RIGHT])),
               da, usual_error(at.dtype));
}

/* The rank is 3. With `early`, column 1 already depends on column 0. */
static host_matrix deficient_rows(ketla_dtype dtype, int64_t cols, bool early) {
    host_matrix rows = sample_gaussian(dtype, 3, cols);
    host_set_block(rows, 0, 0, host_scaled(3, host_identity(3)));
    if (early) {
        host_set_block(rows, 0, 3, host_block(rows, 0, 1, 3, 1));
        host_set_block(rows, 0, 1, host_block(rows, 0, 0, 3, 1));
    }
    return rows;
}

static host_matrix mirrored(operation what, host_matrix a) {
    return what == LQ ? host_adjoint(a) : a;
}

TEST(a_square_q_gives_the_product_s_derivative_at_any_rank) {
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 10; i++) {
            begin_case("form %d", i);
            host_matrix a = i < 8 ? host_product(sample_gaussian(at.dtype, 5, 3),
                                                 deficient_rows(at.dtype, 5 + i / 4 * 3, i / 2 % 2))
                                  : host_zeros(3, 4);
            problem p = problem_of(QR + i % 2, mirrored(QR + i % 2, a));
            host_matrix b = sample_direction(at.dtype, &p);
            parts y = evaluate(at, &p);
            host_matrix a_bar = {0};
            REQUIRE_OK(pull_back(at, &p, y, cotangents_of_product(b, y), &a_bar));
            check_near("a_bar", a_bar, b, usual_error(at.dtype));
            check_product_s_tangent(at, &p, y, b);
            CHECK_ERROR(pull_back(at, &p, y, sample_cotangents(at.dtype, y), &a_bar),
                        KETLA_ERROR_NO_DERIVATIVE, "gauge");
            end_case();
        }
    }
}

TEST(small_pivots_do_not_magnify_the_rounding_in_such_a_loss) {
    setting at = plain_setting(KETLA_C128);
    problem p =
        problem_of(QR, sample_with_singular_values(at.dtype, 8, 11, graded_values(8, 1e-12)));
    host_matrix b = sample_direction(at.dtype, &p);
    parts y = evaluate(at, &p);
    host_matrix a_bar = {0};
    REQUIRE_OK(pull_back(at, &p, y, cotangents_of_product(b, y), &a_bar));
    check_near("a_bar", a_bar, b, 1e-13);
}

TEST(a_tall_deficient_matrix_has_derivatives_that_keep_its_rank) {
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 4; i++) {
            begin_case("form %d", i);
            operation what = QR + i % 2;
            host_matrix left = sample_gaussian(at.dtype, 8, 3);
            host_matrix right = deficient_rows(at.dtype, 5, i / 2);
            problem p = problem_of(what, mirrored(what, host_product(left, right)));
            host_matrix da =
                mirrored(what, host_sum(1, host_product(sample_gaussian(at.dtype, 8, 3), right), 1,
                                        host_product(left, sample_gaussian(at.dtype, 3, 5))));
            host_matrix b = sample_direction(at.dtype, &p);
            parts y = evaluate(at, &p);
            host_matrix a_bar = {0};
            CHECK_ERROR(pull_back(at, &p, y, cotangents_of_product(b, y), &a_bar),
                        KETLA_ERROR_NO_DERIVATIVE, "constant_rank");
            p.options.constant_rank = 1;
            REQUIRE_OK(pull_back(at, &p, y, cotangents_of_product(b, y), &a_bar));
            CHECK_BOUND("the slope's error",
                        fabs(pairing((parts){{host_difference(a_bar, b)}}, (parts){{da}})),
                        usual_error(at.dtype) * host_norm_frobenius(da));
            CHECK_ERROR(pull_back(at, &p, y, sample_cotangents(at.dtype, y), &a_bar),
                        KETLA_ERROR_NO_DERIVATIVE, "gauge");
            check_product_s_tangent(at, &p, y, da);
            parts dy = y;
            CHECK_ERROR(push_forward(at, &p, y, b, &dy), KETLA_ERROR_NO_DERIVATIVE,
                        "raises the rank");
            p.options.broadening = 1e-3;
            REQUIRE_OK(pull_back(at, &p, y, sample_cotangents(at.dtype, y), &a_bar));
            end_case();
        }
    }
}

TEST(a_loss_may_use_the_columns_before_a_zero_pivot) {
    for (setting at = {0}; each_type(&at);) {
        problem p = problem_of(
            QR, host_product(sample_gaussian(at.dtype, 8, 3), deficient_rows(at.dtype, 5, false)));
        parts y = evaluate(at, &p);
        parts bar = sample_cotangents(at.dtype, y);
        host_set_block(bar.of[LEFT], 0, 3, host_zeros(8, 2));
        host_set_block(bar.of[RIGHT], 3, 0, host_zeros(2, 5));
        host_matrix a_bar = {0};
        CHECK_ERROR(pull_back(at, &p, y, bar, &a_bar), KETLA_ERROR_NO_DERIVATIVE,
                    "assume_invariant");
        p.options.assume_invariant = 1;
        REQUIRE_OK(pull_back(at, &p, y, bar, &a_bar));
        host_matrix da = sample_direction(at.dtype, &p);
        CHECK_BOUND("the slope's error",
                    fabs(pairing((parts){{a_bar}}, (parts){{da}}) -
                         pairing(bar, differences(at.dtype, &p, da))),
                    20 * usual_error(at.dtype));
    }
}

TEST(a_loss_of_r_alone_may_not_use_a_row_of_zeros) {
    for (setting at = {0}; each_type(&at);) {
        problem p = problem_of(QR, host_identity(3));
        AT(p.a, 2, 2) = 0;
        parts y = evaluate(at, &p);
        host_matrix a_bar = {0};
        CHECK_ERROR(pull_back(at, &p, y, (parts){.of[RIGHT] = host_identity(3)}, &a_bar),
                    KETLA_ERROR_NO_DERIVATIVE, "gauge");
        REQUIRE_OK(pull_back(at, &p, y, (parts){.of[RIGHT] = y.of[RIGHT]}, &a_bar));
        check_near("a_bar", a_bar, p.a, usual_error(at.dtype));
    }
}

TEST(singular_matrices_and_nan_are_refused) {
    for (setting at = {0}; each_type(&at);) {
        problem p = problem_of(POLAR, sample_low_rank(at.dtype, 6, 5, 4));
        parts y = evaluate(at, &p);
        host_matrix a_bar = {0};
        CHECK_ERROR(pull_back(at, &p, y, y, &a_bar), KETLA_ERROR_NO_DERIVATIVE, "singular value 4");
        for (operation what = SVD; what < OPERATIONS; what++) {
            begin_case("operation %d", what);
            p = sample_problem(at.dtype, what);
            y = evaluate(at, &p);
            parts bar = sample_cotangents(at.dtype, y);
            AT(bar.of[LEFT], 1, 0) = NAN;
            CHECK_ERROR(pull_back(at, &p, y, bar, &a_bar), KETLA_ERROR_NONFINITE, "_bar has");
            CHECK_ERROR(push_forward(at, &p, y, host_scaled(NAN, p.a), &bar), KETLA_ERROR_NONFINITE,
                        "non-finite");
            end_case();
        }
    }
}

/* At a multiple of the identity, the derivative is t exp(t a) da. */
TEST(the_exponential_takes_tangents_of_any_size) {
    for (setting at = {0}; each_type(&at);) {
        for (int exponent = -90; exponent <= 90; exponent += 90) {
            problem p = problem_of(EXPM, host_scaled(4, host_identity(4)));
            p.t = ketla_real(-2);
            host_matrix da = host_scaled(ldexp(1, exponent), sample_gaussian(at.dtype, 4, 4));
            parts dy = {{da}};
            REQUIRE_OK(push_forward(at, &p, dy, da, &dy));
            check_near("dy", dy.of[LEFT], host_scaled(-2 * exp(-8), da), usual_error(at.dtype));
        }
    }
}

TEST(empty_matrices_have_empty_derivatives) {
    setting at = plain_setting(KETLA_C128);
    for (operation what = SVD; what < OPERATIONS; what++) {
        problem p = problem_of(what, host_zeros(0, what == EIGH || what >= CHOLESKY ? 0 : 3));
        parts y = evaluate(at, &p);
        host_matrix a_bar = {0};
        REQUIRE_OK(pull_back(at, &p, y, y, &a_bar));
        REQUIRE_OK(push_forward(at, &p, y, p.a, &y));
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_matches_differences_in_any_layout),
        cmocka_unit_test(factors_of_every_shape_match_differences),
        cmocka_unit_test(a_square_q_gives_the_product_s_derivative_at_any_rank),
        cmocka_unit_test(small_pivots_do_not_magnify_the_rounding_in_such_a_loss),
        cmocka_unit_test(a_tall_deficient_matrix_has_derivatives_that_keep_its_rank),
        cmocka_unit_test(a_loss_may_use_the_columns_before_a_zero_pivot),
        cmocka_unit_test(a_loss_of_r_alone_may_not_use_a_row_of_zeros),
        cmocka_unit_test(singular_matrices_and_nan_are_refused),
        cmocka_unit_test(the_exponential_takes_tangents_of_any_size),
        cmocka_unit_test(empty_matrices_have_empty_derivatives),
    };
    return RUN_SUITE(argc, argv, tests);
}
