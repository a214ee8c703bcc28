/* Test matrices, and reference arithmetic on them that takes no more than n^2 steps. All results
 * last until the current case ends. */
#ifndef KETLA_TESTS_EIGEN_MATRICES_H
#define KETLA_TESTS_EIGEN_MATRICES_H

#include "tests/support/support.h"

typedef struct tridiagonal {
    host_matrix d, e;
} tridiagonal;

/* Its eigenvalues are diagonal - 2 |beside| cos(k pi / (n + 1)) for k from 1 to n. */
tridiagonal toeplitz(int64_t n, double diagonal, double beside);

/* Its eigenvalues are -(n - 1), -(n - 3), ..., n - 1. */
tridiagonal clement(int64_t n);

/* Copies of Wilkinson's W+ of order 21, joined by `glue`: clusters of `copies` or twice as many. */
tridiagonal glued_wilkinson(int64_t copies, double glue);

/* Entries uniform in (-1, 1). */
tridiagonal sample_tridiagonal(int64_t n);

tridiagonal scaled_tridiagonal(double factor, tridiagonal t);
tridiagonal rounded_tridiagonal(tridiagonal t, ketla_dtype dtype);

/* The power of two that brings the largest entry near 1. */
double tridiagonal_unit_scale(tridiagonal t);

/* These two need a matrix with entries of about 1. The first gives, for each real shift, the number
 * of eigenvalues that are at most that. */
int64_t *reference_counts(tridiagonal t, host_matrix shifts);
double reference_norm_two(tridiagonal t);

/* A column of `count` values from low to high, evenly spaced. */
host_matrix even_values(int64_t count, double low, double high);

/* A dense Hermitian matrix whose entry (i, j) is differences[n - 1 + i - j] + sums[i + j]. */
typedef struct toeplitz_hankel {
    host_matrix differences, sums;
} toeplitz_hankel;

/* F diag(values) Fh, with the values shuffled, where F is the matrix of the Fourier transform or,
 * for a real type, of Hartley's. Its blocks have full rank, as those of a random matrix do. */
toeplitz_hankel transformed_diagonal(ketla_dtype dtype, host_matrix values);

/* The same, written out. */
host_matrix dense_with_eigenvalues(ketla_dtype dtype, host_matrix values);

#endif
