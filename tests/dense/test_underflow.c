/* Input on which a column's squared norm becomes subnormal on the way through a factorisation.
 * Reflectors that are formed without rescaling then lose their orthogonality. */
#include "tests/dense/checked.h"

static void check_factorisations(setting at, host_matrix a) {
    a = host_rounded(a, at.dtype);
    host_matrix values = host_singular_values(a);
    checked_qr(at, a, (request){.algorithm = KETLA_ALGORITHM_VENDOR});
    checked_qr(at, a, (request){.algorithm = KETLA_ALGORITHM_CHOLESKY});
    checked_svd(at, a, (request){.algorithm = KETLA_ALGORITHM_VENDOR, .values = values});
    checked_svd(at, a, (request){.algorithm = KETLA_ALGORITHM_BIDIAGONAL, .values = values});
    checked_svd(at, a, (request){.algorithm = KETLA_ALGORITHM_GRAM, .values = values});
}

/* Each step of a reduction leaves a constant matrix that is epsilon times the last. */
TEST(constant_matrices_give_orthonormal_factors) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int64_t order = 5; order < 140; order += 1 + order / 5) {
            begin_case("order %d", (int)order);
            host_matrix square = host_rounded(host_constant(order, order, 0.3), at.dtype);
            checked_eigh(at, square, (request){0});
            check_factorisations(at, square);
            check_factorisations(at, host_constant(3 * order + 1, order, 1));
            end_case();
        }
    }
}

/* LAPACK's SVD starts with a QR for these, and MKL has a kernel of its own for that. */
TEST(small_tall_constant_matrices_give_orthonormal_factors) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int64_t rows = 15; rows <= 21; rows++) {
            begin_case("%d rows", (int)rows);
            check_factorisations(at, host_constant(rows, rows / 2, 1));
            end_case();
        }
    }
}

TEST(columns_whose_squares_are_subnormal_give_orthonormal_factors) {
    enum { ORDER = 24 };
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int step = 0; step < 6; step++) {
            double size = is_single(at.dtype) ? pow(10, -19 - step) : pow(10, -154 - 2 * step);
            begin_case("half of the columns at %g", size);
            host_matrix scales = host_constant(ORDER, 1, size);
            host_set_block(scales, step % 2 * ORDER / 2, 0, host_constant(ORDER / 2, 1, 1));
            host_matrix a = sample_gaussian(at.dtype, ORDER, ORDER);
            check_factorisations(at, host_scaled_columns(a, scales));
            host_matrix hermitian = sample_hermitian(at.dtype, ORDER);
            hermitian = host_scaled_columns(host_scaled_rows(scales, hermitian), scales);
            checked_eigh(at, host_rounded(hermitian, at.dtype), (request){0});
            end_case();
        }
    }
}

/* The shapes lie on both sides of the sizes at which vendors change their kernels. */
TEST(a_column_of_subnormal_norm_gives_orthonormal_factors) {
    static const int64_t shapes[][2] = {{2, 2},  {20, 2},  {8, 20},  {24, 24}, {31, 8},  {32, 32},
                                        {33, 8}, {48, 48}, {64, 16}, {8, 70},  {600, 4}, {3000, 9}};
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int i = 0; i < COUNT_OF(shapes); i++) {
            int64_t rows = shapes[i][0], cols = shapes[i][1];
            begin_case("%d x %d", (int)rows, (int)cols);
            host_matrix scales = host_constant(cols, 1, 1);
            AT(scales, i % 2, 0) = ldexp(1, is_single(at.dtype) ? -140 : -1050);
            check_factorisations(
                at, host_scaled_columns(sample_gaussian(at.dtype, rows, cols), scales));
            end_case();
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constant_matrices_give_orthonormal_factors),
        cmocka_unit_test(small_tall_constant_matrices_give_orthonormal_factors),
        cmocka_unit_test(columns_whose_squares_are_subnormal_give_orthonormal_factors),
        cmocka_unit_test(a_column_of_subnormal_norm_gives_orthonormal_factors),
    };
    return RUN_SUITE(argc, argv, tests);
}
