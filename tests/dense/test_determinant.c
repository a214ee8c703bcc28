/* Determinants, against those that are known in closed form. */
#include "tests/dense/checked.h"

/* Compares with the determinant sign exp(log_modulus), which is not 0. */
static void check_determinant(setting at, host_matrix a, double complex sign, double log_modulus) {
    const ketla_matrix *given = input(at, a);
    ketla_scalar found;
    double logarithm = NAN;
    double bound = 1e-12 * (double)(a.rows + 1) + 1e-15 * fabs(log_modulus);
    REQUIRE_OK(ketla_slogdet(suite_context(), given, &found, &logarithm));
    CHECK_BOUND("sign", cabs(complex_of(found.re, found.im) - sign), bound);
    CHECK_BOUND("logarithm", fabs(logarithm - log_modulus), bound);
    if (log_modulus > log(DBL_MAX)) {
        CHECK_ERROR(ketla_det(suite_context(), given, &found), KETLA_ERROR_OVERFLOW, "slogdet");
        return;
    }
    REQUIRE_OK(ketla_det(suite_context(), given, &found));
    CHECK_BOUND("value", cabs(complex_of(found.re, found.im) - sign * exp(log_modulus)),
                2 * bound * exp(log_modulus));
}

static double complex unit_of(setting at) {
    return ketla_dtype_is_complex(at.dtype) ? I : -1;
}

static double complex power(double complex unit, int64_t n) {
    double complex product = 1;
    for (int64_t i = 0; i < n; i++) {
        product *= unit;
    }
    return product;
}

/* The second difference, times a unit, has the determinant (n + 1) unit^n. */
static host_matrix second_difference(setting at, int64_t n) {
    host_matrix a = host_scaled(2, host_identity(n));
    for (int64_t i = 1; i < n; i++) {
        AT(a, i, i - 1) = AT(a, i - 1, i) = -1;
    }
    return host_scaled(unit_of(at), a);
}

static host_matrix rotated_rows(host_matrix a) {
    host_matrix rotated = host_zeros(a.rows, a.cols);
    for (int64_t i = 0; i < a.rows; i++) {
        host_set_block(rotated, (i + 1) % a.rows, 0, host_block(a, i, 0, 1, a.cols));
    }
    return rotated;
}

TEST(the_sign_follows_the_order_of_the_rows_in_every_layout) {
    for (setting at = {0}; each_setting(&at);) {
        host_matrix a = second_difference(at, 6);
        for (int turns = 0; turns < 3; turns++, a = rotated_rows(a)) {
            check_determinant(at, a, power(unit_of(at), 6) * power(-1, turns), log(7));
        }
    }
}

TEST(every_order_has_a_determinant) {
    static const int64_t orders[] = {0, 1, 2, 3, 17, 150};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(orders); i++) {
            int64_t n = orders[i];
            check_determinant(at, rotated_rows(second_difference(at, n)),
                              power(unit_of(at), n) * power(-1, n - 1), log((double)n + 1));
        }
    }
}

static int largest_exponent(setting at) {
    return ketla_dtype_real(at.dtype) == KETLA_F32 ? 120 : 1000;
}

TEST(the_logarithm_neither_overflows_nor_underflows) {
    for (setting at = {0}; each_type(&at);) {
        for (int side = -1; side <= 1; side += 2) {
            int exponent = side * largest_exponent(at);
            check_determinant(at, host_scaled(ldexp(1, exponent), second_difference(at, 20)), 1,
                              log(21) + 20 * exponent * log(2));
        }
    }
}

/* The matrix of all ones, plus the identity, has the determinant n + 1. */
TEST(rows_and_columns_may_have_any_scales) {
    enum { N = 8 };
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = host_sum(1, host_constant(N, N, 1), 1, host_identity(N));
        host_matrix scales = host_zeros(N, 1);
        host_matrix roots = host_zeros(N, 1);
        for (int i = 0; i < N; i++) {
            int exponent = (i % 2 == 0 ? 1 : -1) * (largest_exponent(at) - i / 2 * 20);
            AT(scales, i, 0) = ldexp(1, exponent);
            AT(roots, i, 0) = ldexp(1, exponent / 2);
        }
        host_matrix banded = second_difference(at, N);
        check_determinant(at, host_scaled_rows(scales, a), 1, log(N + 1));
        check_determinant(at, host_scaled_columns(a, scales), 1, log(N + 1));
        check_determinant(at, host_scaled_rows(roots, host_scaled_columns(a, roots)), 1,
                          log(N + 1));
        check_determinant(at, host_scaled_rows(scales, banded), 1, log(N + 1));
        check_determinant(at, host_scaled_columns(banded, scales), 1, log(N + 1));
    }
}

/* L U has the determinant 1 for unit triangular factors, and is exact for these entries. */
static host_matrix banded_product(setting at, int64_t n) {
    host_matrix factor = host_identity(n);
    host_matrix signs = sample_gaussian(at.dtype, n, n);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = larger(j - 3, 0); i < smaller(j + 4, n); i++) {
            AT(factor, i, j) = i == j                       ? 1
                               : creal(AT(signs, i, j)) > 0 ? 0.1875
                                                            : 0.25 * unit_of(at);
        }
    }
    return host_product(host_triangle(factor, KETLA_LOWER, 0),
                        host_triangle(factor, KETLA_UPPER, 0));
}

TEST(a_band_may_be_scaled_on_both_sides) {
    enum { N = 60 };
    for (setting at = {0}; each_type(&at);) {
        for (int draw = 0; draw < 10; draw++) {
            host_matrix scales = sample_gaussian(at.dtype, N, 2);
            double exponents = 0;
            for (int i = 0; i < 2 * N; i++) {
                double exponent = round(0.48 * largest_exponent(at) * tanh(creal(scales.data[i])));
                scales.data[i] = ldexp(1, (int)exponent);
                exponents += exponent;
            }
            host_matrix a = host_scaled_rows(host_block(scales, 0, 0, N, 1), banded_product(at, N));
            check_determinant(at, host_scaled_columns(a, host_block(scales, 0, 1, N, 1)), 1,
                              exponents * log(2));
        }
    }
}

TEST(a_triangular_matrix_gives_the_product_of_its_diagonal) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = host_scaled(1e9, sample_gaussian(at.dtype, 80, 80));
        for (int64_t i = 0; i < a.rows; i++) {
            AT(a, i, i) = 0.5;
        }
        check_determinant(at, host_triangle(a, KETLA_LOWER, 0), 1, 80 * log(0.5));
        check_determinant(at, host_triangle(a, KETLA_UPPER, 0), 1, 80 * log(0.5));
    }
}

/* Wilkinson's matrix doubles its last column in each step of LU, and has the determinant 2^(n-1).
 * Adding half the last column to its neighbour keeps that, and makes LU cancel the two. */
TEST(growing_pivots_do_not_spoil_it) {
    enum { N = 91 };
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = host_triangle(host_identity(N), KETLA_UPPER, -1);
        for (int64_t i = 0; i < N; i++) {
            AT(a, i, N - 1) = 1;
            AT(a, i, N - 2) += 0.5;
        }
        check_determinant(at, host_scaled(unit_of(at), a), power(unit_of(at), N), (N - 1) * log(2));
    }
}

TEST(a_singular_matrix_gives_zero) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix holed = sample_gaussian(at.dtype, 40, 40);
        host_set_block(holed, 0, 17, host_zeros(40, 1));
        host_matrix uneven = host_copy(holed);
        AT(uneven, 3, 5) = 1e20;
        const host_matrix cases[] = {uneven, host_zeros(3, 3), host_constant(5, 5, 1), holed,
                                     host_adjoint(holed)};
        for (int i = 0; i < COUNT_OF(cases); i++) {
            ketla_scalar sign;
            ketla_scalar value;
            double logarithm = 0;
            REQUIRE_OK(ketla_slogdet(suite_context(), input(at, cases[i]), &sign, &logarithm));
            REQUIRE_OK(ketla_det(suite_context(), input(at, cases[i]), &value));
            CHECK(sign.re == 0 && sign.im == 0 && isinf(logarithm) && logarithm < 0);
            CHECK(value.re == 0 && value.im == 0);
        }
    }
}

TEST(bad_input_is_named) {
    setting at = plain_setting(KETLA_F64);
    host_matrix a = host_identity(3);
    ketla_scalar value;
    CHECK_ERROR(ketla_det(suite_context(), input(at, a), NULL), KETLA_ERROR_ARGUMENT, "result");
    CHECK_ERROR(ketla_slogdet(suite_context(), input(at, a), &value, NULL), KETLA_ERROR_ARGUMENT,
                "log_modulus");
    CHECK_ERROR(ketla_det(suite_context(), input(at, host_zeros(2, 3)), &value),
                KETLA_ERROR_ARGUMENT, "square");
    AT(a, 1, 2) = NAN;
    CHECK_ERROR(ketla_det(suite_context(), input(at, a), &value), KETLA_ERROR_NONFINITE,
                "row 1, column 2");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sign_follows_the_order_of_the_rows_in_every_layout),
        cmocka_unit_test(every_order_has_a_determinant),
        cmocka_unit_test(the_logarithm_neither_overflows_nor_underflows),
        cmocka_unit_test(rows_and_columns_may_have_any_scales),
        cmocka_unit_test(a_band_may_be_scaled_on_both_sides),
        cmocka_unit_test(a_triangular_matrix_gives_the_product_of_its_diagonal),
        cmocka_unit_test(growing_pivots_do_not_spoil_it),
        cmocka_unit_test(a_singular_matrix_gives_zero),
        cmocka_unit_test(bad_input_is_named),
    };
    return RUN_SUITE(argc, argv, tests);
}
