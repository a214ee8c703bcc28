/* Plain reference arithmetic, in complex double precision whatever the type under test. It uses
 * nothing of the library. Every result is a new matrix that lasts until the current case ends. */
#ifndef KETLA_TESTS_HOST_MATRIX_H
#define KETLA_TESTS_HOST_MATRIX_H

#include <complex.h>
#include <stdbool.h>

#include "ketla/types.h"

typedef struct host_matrix {
    int64_t rows, cols;
    double complex *data; /* column-major, without gaps */
} host_matrix;

#define AT(a, i, j) ((a).data[(i) + (j) * (a).rows])

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline ketla_scalar scalar_of(double complex value) {
    return ketla_complex(creal(value), cimag(value));
}

/* re + i im, also where a part is not finite. */
static inline double complex complex_of(double re, double im) {
    union {
        double parts[2];
        double complex value;
    } number = {{re, im}};
    return number.value;
}

host_matrix host_zeros(int64_t rows, int64_t cols);
host_matrix host_constant(int64_t rows, int64_t cols, double complex value);
host_matrix host_identity(int64_t order);
host_matrix host_from_rows(int64_t rows, int64_t cols, const double complex *entries);
host_matrix host_copy(host_matrix a);
host_matrix host_block(host_matrix a, int64_t row, int64_t col, int64_t rows, int64_t cols);
void host_set_block(host_matrix a, int64_t row, int64_t col, host_matrix block);

/* The values that a matrix of that type would hold. */
host_matrix host_rounded(host_matrix a, ketla_dtype dtype);

host_matrix host_adjoint(host_matrix a);
host_matrix host_scaled(double complex factor, host_matrix a);
host_matrix host_sum(double complex alpha, host_matrix x, double complex beta, host_matrix y);
host_matrix host_difference(host_matrix x, host_matrix y);
host_matrix host_product(host_matrix a, host_matrix b);

/* a diag(factors) and diag(factors) a, for a vector of factors. */
host_matrix host_scaled_columns(host_matrix a, host_matrix factors);
host_matrix host_scaled_rows(host_matrix factors, host_matrix a);

/* The triangle with its diagonal, and `other` in every other entry. */
host_matrix host_triangle(host_matrix a, ketla_triangle triangle, double complex other);

/* Each is NaN if an entry is. */
double host_norm_one(host_matrix a);
double host_norm_max(host_matrix a);
double host_norm_frobenius(host_matrix a);

/* The power of two that brings a's largest entry near 1, so that checks cannot overflow. */
double host_unit_scale(host_matrix a);

/* Whether shapes and entries are equal, counting NaN as equal to NaN. */
bool host_equal(host_matrix x, host_matrix y);

#endif
