/* Seeded sparse matrices. Unless said otherwise, entries are in random order and may repeat. */
#ifndef KETLA_TESTS_SPARSE_PATTERNS_H
#define KETLA_TESTS_SPARSE_PATTERNS_H

#include "tests/sparse/host_sparse.h"

/* Each part has a modulus from 1/4 to 1, and all the digits of the type. */
double complex sample_value(ketla_dtype dtype);

/* Each part is one of -3 to 3 but 0, so that long sums are exact in any order. */
double complex sample_small_integer(ketla_dtype dtype);

/* So many stored entries anywhere; none if an extent is 0. */
host_sparse sample_sparse(ketla_dtype dtype, int64_t rows, int64_t cols, int64_t count);

/* Up to 2 `width` entries in each row, within `width` of the diagonal. */
host_sparse sample_banded(ketla_dtype dtype, int64_t order, int64_t width);

/* Strictly diagonally dominant, with a positive diagonal, and so definite if it is Hermitian. No
 * position is repeated. */
host_sparse sample_dominant(ketla_dtype dtype, int64_t order, bool hermitian);

/* Small integers in at least so many entries, in order. Rows have a few entries or thousands, and
 * there are long runs of empty ones, at both ends too. */
host_sparse sample_uneven(ketla_dtype dtype, int64_t count);

/* The same positions in the same order, with values from that source. */
host_sparse with_values(host_sparse a, ketla_dtype dtype, double complex (*source)(ketla_dtype));

host_matrix sample_integer_matrix(ketla_dtype dtype, int64_t rows, int64_t cols);

/* Ones in the first row, the first column and the diagonal. Its square is full. */
host_sparse arrow_matrix(int64_t order);

#endif
