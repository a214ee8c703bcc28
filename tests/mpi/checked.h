/* Factorisations on the test's grid that check their results, as those of tests/dense/checked.h do.
 * Each operand takes the next layout. Call them inside a case of their own. */
#ifndef KETLA_TESTS_MPI_CHECKED_H
#define KETLA_TESTS_MPI_CHECKED_H

#include "tests/mpi/spread.h"

factors checked_spread_qr(ketla_dtype dtype, host_matrix a, bool full);

/* `count` is the capacity, and the pairs must be those from number `first` on. */
factors checked_spread_eigh(ketla_dtype dtype, host_matrix a, ketla_eigh_options options,
                            int64_t first, int64_t count);

factors checked_spread_svd(ketla_dtype dtype, host_matrix a, ketla_truncation truncation,
                           ketla_algorithm algorithm);

#endif
