/* The diagonal similarity that gives a square matrix its least Frobenius norm. */
#ifndef KETLA_DENSE_EIG_LEAST_NORM_H
#define KETLA_DENSE_EIG_LEAST_NORM_H

#include "core/lane.h"

/* `sizes` has log2 |a(i, j)| column by column, and minus infinity for a zero. Writes the x for
 * which the entries a(i, j) 2^(x[j] - x[i]) have about the least sum of squares. Both arrays are on
 * the host. */
void kt_find_least_norm(kt_lane *lane, int64_t order, const double *sizes, double *x);

#endif
