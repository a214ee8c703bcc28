/* Eigenvectors of a tridiagonal matrix whose eigenvalues are known. */
#ifndef KETLA_DENSE_TRIDIAGONAL_INVERSE_ITERATION_H
#define KETLA_DENSE_TRIDIAGONAL_INVERSE_ITERATION_H

#include "dense/tridiagonal/spectrum.h"

/* Writes the eigenvectors of these neighbouring values, which have been refined in double
 * precision. Returns false if they would miss a bound. */
bool kt_inverse_iteration(kt_lane *lane, const kt_tridiagonal *matrix, const double *values,
                          ketla_matrix z);

/* Returns whether so many vectors need inverse iteration even where divide and conquer would be
 * faster. */
static inline bool kt_needs_inverse_iteration(const kt_tridiagonal *matrix, int64_t count) {
    return count > 0 && !matrix->is_diagonal && kt_has_graded_vectors(matrix);
}

/* Given all values, finds the wanted vectors by inverse iteration if they need it, and returns
 * whether it has. It reports a fallback if scratch is too short, or the iteration fails. */
bool kt_iterate_if_graded(kt_lane *lane, const kt_tridiagonal *matrix, const double *values,
                          kt_selection wanted, ketla_matrix z, ketla_report *report);

#endif
