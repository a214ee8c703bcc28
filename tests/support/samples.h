/* Seeded test matrices. Each holds values that its type represents exactly, and lasts until the
 * current case ends. Every test starts from the same seed. */
#ifndef KETLA_TESTS_SAMPLES_H
#define KETLA_TESTS_SAMPLES_H

#include "tests/support/host_matrix.h"

void seed_samples(uint64_t seed);

/* Uniform in (0, 1), and from 0 to bound - 1. */
double sample_uniform(void);
int64_t sample_below(int64_t bound);

host_matrix sample_gaussian(ketla_dtype dtype, int64_t rows, int64_t cols);
host_matrix sample_low_rank(ketla_dtype dtype, int64_t rows, int64_t cols, int64_t rank);
host_matrix sample_hermitian(ketla_dtype dtype, int64_t order);

/* Hermitian, with eigenvalues from 1 down to 0.1. */
host_matrix sample_definite(ketla_dtype dtype, int64_t order);

/* U diag(values) Vh and U diag(values) Uh, for random unitary U and V. */
host_matrix sample_with_singular_values(ketla_dtype dtype, int64_t rows, int64_t cols,
                                        host_matrix values);
host_matrix sample_with_eigenvalues(ketla_dtype dtype, host_matrix values);

/* A column that falls geometrically from 1 to `last`. */
host_matrix graded_values(int64_t count, double last);

/* Factors that take entries of order 1 near overflow, leaving room for the norms of a small matrix,
 * or so near underflow that epsilon times them is subnormal. */
double huge_scale(ketla_dtype dtype);
double tiny_scale(ketla_dtype dtype);

#endif
