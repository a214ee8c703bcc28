/* The small eigenvalues of a graded tridiagonal matrix. */
#ifndef KETLA_DENSE_TRIDIAGONAL_GRADING_H
#define KETLA_DENSE_TRIDIAGONAL_GRADING_H

#include "dense/tridiagonal/spectrum.h"

/* Takes ascending eigenvalues from number `first` that are good to epsilon times the norm, and
 * makes the small ones as good as relative errors of epsilon in the entries allow, plus a
 * tolerance. It does nothing for most matrices. */
void kt_refine_values(kt_lane *lane, const kt_tridiagonal *matrix, ketla_dtype precision,
                      double tolerance, int64_t first, int64_t count, double *values);

#endif
