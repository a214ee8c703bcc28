/* The unit of the error bounds in docs/accuracy.md, which the fast paths' guards work against. */
#ifndef KETLA_CORE_BOUNDS_H
#define KETLA_CORE_BOUNDS_H

#include <math.h>

#include "core/view.h"

/* N epsilon for a rows x cols matrix. The bounds are 30 of these, and at most 1e-2. */
static inline double kt_rounding_unit(ketla_dtype dtype, int64_t rows, int64_t cols) {
    return fmin((double)kt_max(rows, cols) * kt_epsilon(dtype), 1e-2 / 30);
}

/* The random vectors that probe a Q for orthonormality, and the share of the bounds' 30 units that
 * they accept. */
enum { KT_PROBES = 4, KT_ACCEPTED_DEFECT = 12 };

/* Judges the sum of the squares of (I - Q^H Q) X, for so many uniform random columns X. Over their
 * variance, it estimates the squared Frobenius norm of I - Q^H Q. */
static inline bool kt_probes_pass(ketla_dtype dtype, int64_t size, int64_t probes, double squares) {
    double variance = (double)probes * (ketla_dtype_is_complex(dtype) ? 2.0 : 1.0) / 3;
    return sqrt(squares / variance) <= KT_ACCEPTED_DEFECT * kt_rounding_unit(dtype, size, 1);
}

#endif
