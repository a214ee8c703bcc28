/* The choices that depend on how much scratch an SVD may take. */
#ifndef KETLA_DENSE_SVD_SCRATCH_H
#define KETLA_DENSE_SVD_SCRATCH_H

#include "core/lane.h"

/* Returns the type that the Gram SVD works in: double precision, where that is fast and fits. */
ketla_dtype kt_gram_dtype(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols);

/* A stored matrix's subspace iteration takes no block wider than this share of its order. */
enum { KT_LEAST_ORDER_PER_VECTOR = 3 };

/* Returns the most scratch that it takes on a tall matrix, for the SVD or eigh. */
int64_t kt_subspace_bytes(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols,
                          int64_t width);

#endif
