/* eigh in one stage:
 *
 *   reduce          A = Q T Q^H, which is one kernel for a matrix that fits a device's fast memory
 *   divide          T = Z diag(w) Z^H
 *   transform_back  V = Q Z, by matrix products */
#ifndef KETLA_DENSE_EIGH_ONE_STAGE_H
#define KETLA_DENSE_EIGH_ONE_STAGE_H

#include "dense/tridiagonal/spectrum.h"

/* These return whether the backend has this algorithm and it is the fastest, and the largest order
 * for which that can be so. */
bool kt_one_stage_wins(kt_lane *lane, ketla_dtype dtype, int64_t order);
int64_t kt_largest_one_stage(kt_lane *lane, ketla_dtype dtype);

int64_t kt_one_stage_bytes(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t vectors);

/* Overwrites a, which is ready, safely scaled and whole, with the wanted eigenvectors in their own
 * columns. Returns all eigenvalues, ascending, in host scratch, or null if the backend declines or
 * does not converge. */
double *kt_one_stage(kt_lane *lane, ketla_matrix a, kt_selection wanted);

#endif
