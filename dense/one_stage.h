/* eigh for a matrix that fits a device's fast memory: to tridiagonal form in one kernel, then
 * divide and conquer, and back by matrix products. */
#ifndef KETLA_DENSE_ONE_STAGE_H
#define KETLA_DENSE_ONE_STAGE_H

#include "core/lane.h"

/* Whether this backend can do it and it is the fastest way, and up to which order. */
bool kt_one_stage_wins(kt_lane *lane, ketla_dtype dtype, int64_t order);
int64_t kt_largest_one_stage(kt_lane *lane, ketla_dtype dtype);

int64_t kt_one_stage_bytes(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t vectors);

/* Overwrites a, which is ready, safely scaled and whole, with the eigenvectors from number `first`
 * in their own columns. Gives all eigenvalues, ascending, in host scratch, or null if the backend
 * declines or does not converge. */
double *kt_one_stage(kt_lane *lane, ketla_matrix a, int64_t first, int64_t count);

#endif
